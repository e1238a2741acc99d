use serde_json::json;
use turnwise_flow::{Fault, Format, HeaderRow, Json, Layout, Style};
use turnwise_tables::Stop;

use crate::{refused, rows, written};

fn csv(text: impl AsRef<[u8]>) -> Result<Json, Fault> {
    rows(text, Format::Csv, &Layout::default())
}

fn with_header(header: HeaderRow) -> Layout {
    Layout { header: Some(header), ..Layout::default() }
}

fn with_columns(names: &[&str]) -> Layout {
    Layout { columns: names.iter().map(ToString::to_string).collect(), ..Layout::default() }
}

#[test]
fn a_table_as_people_save_it_reads_like_a_clean_one() {
    let clean = json!([{ "id": "007", "name": "Zoë" }, { "id": "7312345678901234567", "name": "王" }]);
    let table = "id,name\n007,Zoë\n7312345678901234567,王\n";
    let unicode_text = format!("\u{FEFF}{}", table.replace(',', "\t").replace('\n', "\r\n"));
    let saved = [
        table.trim_end().to_owned(),
        format!("\u{FEFF}{table}"),
        table.replace('\n', "\r\n"),
        table.replace('\n', "\r"),
        table.replace('\n', "\r\r\n"),
        table.replace(',', ";"),
        table.replace(',', "\t"),
        table.replace(',', "|"),
        table.replace('\n', ",\n"),
        table.replace("id,name", " id , name "),
        format!("sep=;\r\n{}", table.replace(',', ";")),
        format!("\n\n{}", table.replace('\n', "\n,\n  \n")),
        format!("Customers\n{table}"),
        format!("Customers,\n{table}"),
        format!("\"Customers, 2024\"\nPrivate\n\n{table}"),
        format!("Customers, 2024;\r\n;\r\n{}", table.replace(',', ";").replace('\n', "\r\n")),
    ];
    for text in saved {
        assert_eq!(csv(&text), Ok(clean.clone()), "{text:?}");
    }
    assert_eq!(csv(unicode_text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), Ok(clean));
}

#[test]
fn what_stands_above_the_header_is_kept_as_the_title() {
    let text = "Sales\nExported:,2024-03-01\n\nid,a,b,c\n1,\"two\nlines\",x,y\n\n2,w,x,y\n";
    let table = turnwise_tables::read(text.as_bytes(), Format::Csv, &Layout::default(), &Stop::default()).unwrap();
    assert_eq!(table.title, "Sales\nExported: 2024-03-01");
    assert_eq!(table.columns, ["id", "a", "b", "c"]);
    assert_eq!(table.rows.iter().map(|row| row.number).collect::<Vec<_>>(), [5, 8]);
}

#[test]
fn a_delimiter_in_the_text_of_cells_does_not_mislead() {
    assert_eq!(csv("item;price\ntea;1,5\nmilk;2,25\n").unwrap()[1], json!({ "item": "milk", "price": "2,25" }));
    assert_eq!(csv("id,tags\n1,a;b;c\n2,d;e;f\n").unwrap()[1], json!({ "id": "2", "tags": "d;e;f" }));
    assert_eq!(csv("command\nls\nls | wc\ncd; ls\npwd\n").unwrap()[1], json!({ "command": "ls | wc" }));
    let unquoted = "quote\tby\n\"Hello\" he said\tAnn\n";
    assert_eq!(rows(unquoted, Format::Tsv, &Layout::default()).unwrap()[0]["quote"], "\"Hello\" he said");
    assert_eq!(csv(""), Ok(json!([])));
    assert_eq!(csv("id,name\n"), Ok(json!([])));
}

#[test]
fn what_is_unclear_is_refused_with_the_field_that_settles_it() {
    let semicolon = Layout { delimiter: Some(b';'), ..Layout::default() };
    let ragged = Layout { ragged: true, ..Layout::default() };
    let cases = [
        (
            "name;price, net\ntea;1,5\n",
            ["`;`", "`delimiter`"],
            semicolon.clone(),
            json!({ "name": "tea", "price, net": "1,5" }),
        ),
        ("question\nwell, why\nso, how\n", ["row 2", "`header`"], semicolon, json!({ "question": "well, why" })),
        (
            "1,Ann\n2,Bob\n",
            ["row 1", "`header`"],
            with_header(HeaderRow::Present(false)),
            json!({ "A": "1", "B": "Ann" }),
        ),
        ("Staff\n\nname\nAnn\n", ["row 3", "`header`"], with_header(HeaderRow::Number(3)), json!({ "name": "Ann" })),
        (
            "a,b,a\n1,2,3\n",
            ["A and C", "`columns`"],
            with_columns(&["a", "b", "c"]),
            json!({ "a": "1", "b": "2", "c": "3" }),
        ),
        (
            ",a,b\n0,x,y\n",
            ["column A", "`columns`"],
            with_columns(&["n", "a", "b"]),
            json!({ "n": "0", "a": "x", "b": "y" }),
        ),
        ("a,b\n\n1\n2,3\n", ["row 3", "`ragged`"], ragged.clone(), json!({ "a": "1", "b": "" })),
        ("a,b\r\n1,2,3\r\n", ["row 2", "`ragged`"], ragged, json!({ "a": "1", "b": "2", "C": "3" })),
    ];
    for (text, saying, settled, first_row) in cases {
        refused(csv(text), &saying);
        assert_eq!(rows(text, Format::Csv, &settled).unwrap()[0], first_row, "{text:?}");
    }
    refused(csv("name,\nAnn,x\nBob,y\n"), &["row 1", "row 2", "`header`"]);
    refused(rows("a,b\n1,2\n", Format::Csv, &with_columns(&["a"])), &["2 columns"]);
    refused(rows("\na,b\n", Format::Csv, &with_header(HeaderRow::Number(1))), &["row 1", "blank"]);
}

#[test]
fn a_stray_quote_swallows_no_rows() {
    refused(csv("id,note\n1,ok\n2,\"never closed\n3,lost\n"), &["line 3", "quote"]);
    refused(csv("id,note\n1,\"Hello\" he said\n"), &["line 2", "quote"]);
    assert_eq!(csv("id,note\n1,a 5\" disk\n").unwrap()[0]["note"], "a 5\" disk");
}

#[test]
fn text_that_is_not_unicode_needs_its_encoding() {
    let gbk = b"name\n\xc4\xe3\xba\xc3\n";
    refused(csv(gbk), &["line 2", "`encoding`"]);
    refused(csv(b"a\0,\0b\0\n\0"), &["line 1", "`encoding`"]);
    let layout = Layout { encoding: Some(encoding_rs::GBK), ..Layout::default() };
    assert_eq!(rows(gbk, Format::Csv, &layout), Ok(json!([{ "name": "你好" }])));
}

#[test]
fn no_cell_becomes_a_formula() {
    let cells = ["=1+1", "+a", "-", "@x", "'=1", "-5", "+1.5e3", "'tis", "a;=1"];
    let table: Json = cells.iter().map(|cell| json!({ "=h": cell })).collect();
    let text = String::from_utf8(written(&table, Format::Csv, &Style::default()).unwrap()).unwrap();
    assert_eq!(text, "'=h\n'=1+1\n'+a\n'-\n'@x\n''=1\n-5\n+1.5e3\n'tis\n\"a;=1\"\n");
    assert_eq!(csv(text), Ok(table));
}

#[test]
fn rows_are_written_under_all_their_keys_or_the_chosen_ones() {
    let table = json!([{ "id": 1, "error": "no" }, { "id": 2, "tags": ["a"], "ok": true, "note": null }]);
    let text = |style| String::from_utf8(written(&table, Format::Csv, &style).unwrap()).unwrap();
    assert_eq!(text(Style::default()), "id,tags,ok,note,error\n1,,,,no\n2,\"[\"\"a\"\"]\",true,,\n");
    let style = Style { columns: vec!["ok".into(), "id".into()], delimiter: Some(b';'), bom: true };
    assert_eq!(text(style), "\u{FEFF}ok;id\n;1\ntrue;2\n");
    refused(written(&json!([{ "a": 1 }, "loose"]), Format::Csv, &Style::default()), &["row 2", "loose"]);
    refused(written(&json!({ "a": 1 }), Format::Csv, &Style::default()), &["not a list"]);
}

#[test]
fn json_lines_keep_long_ids_and_name_a_broken_line() {
    let lines = "\u{FEFF}{\"id\": 123456789012345678901234}\r\n\r\n{\"id\": 7312345678901234567}\r\n";
    let read = rows(lines, Format::Jsonl, &Layout::default());
    assert_eq!(read, Ok(json!([{ "id": "123456789012345678901234" }, { "id": 7_312_345_678_901_234_567_u64 }])));
    refused(rows("{}\n\n{\"a\": }\n", Format::Jsonl, &Layout::default()), &["line 3"]);
}

#[test]
fn a_small_file_cannot_stand_for_a_huge_table() {
    let header = format!("{},b\n", "a".repeat(1 << 20));
    refused(csv(header + &"1,2\n".repeat(1000)), &["MiB"]);
}

#[test]
fn reading_and_writing_end_when_they_are_stopped() {
    let stop = Stop::default();
    stop.ask();
    assert_eq!(turnwise_tables::read(b"a\n1\n", Format::Csv, &Layout::default(), &stop).unwrap_err().code, "cancelled");
    for format in [Format::Csv, Format::Jsonl, Format::Xlsx] {
        let result = turnwise_tables::write(&json!([{ "a": 1 }]).into(), format, &Style::default(), Vec::new(), &stop);
        assert_eq!(result.unwrap_err().code, "cancelled");
    }
}
