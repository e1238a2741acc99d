//! The steps `read` and `write`, the `rows` of an `each`, and tables as batches.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{Place, eventually, id};

fn output(place: &Place, options: &str) -> Value {
    place.run(format!("run flow.yaml --json {options}").trim()).ok().line()["output"].take()
}

fn names_in(place: &Place, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(place.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

const LABEL: &str = r#"
steps:
  - { id: tickets, kind: read, path: tickets.csv }
  - id: label
    kind: each
    items: up.tickets.rows
    collect: settled
    do:
      kind: exec
      command: test {item.id} != 001; printf '{"team":"%s"}' {item.text}
      schema: { type: object, properties: { team: { type: string } } }
  - { kind: write, path: out/labelled.xlsx, rows: up.label.rows }
  - { kind: read, path: out/labelled.xlsx }
"#;

fn with_tickets() -> Place {
    let place = Place::new(LABEL);
    place.write("tickets.csv", "\u{FEFF}Open tickets\r\n\r\nid;text\r\n001;lost\r\n002;=legal\r\n");
    place
}

#[test]
fn a_table_is_read_labelled_and_written_with_the_errors_of_its_rows() {
    let table = output(&with_tickets(), "");
    assert_eq!(table["columns"], json!(["id", "text", "team", "error"]));
    assert_eq!(table["rows"][1], json!({ "id": "002", "text": "=legal", "team": "=legal", "error": "" }));
    assert!(table["rows"][0]["error"].as_str().unwrap().contains("status 1"), "{table}");
}

#[test]
fn a_dry_run_reads_what_is_there_and_writes_nothing() {
    let place = with_tickets();
    let run = id(&place.run("run flow.yaml --dry-run --json").ok().line());
    assert!(!place.path("out").exists());
    let shown = place.run(&format!("show {run} --json")).ok().stdout;
    assert!(shown.contains("=legal"), "{shown}");
    fs::remove_file(place.path("tickets.csv")).unwrap();
    place.run("run flow.yaml --dry-run").fails("tickets.csv does not exist");
}

#[test]
fn each_kind_of_result_finds_its_columns() {
    let rows = |items: &str, body: &str| {
        output(&Place::new(&format!("steps: [{{ kind: each, items: {items}, do: {body} }}]")), "")["rows"].take()
    };
    assert_eq!(rows("[a]", "{ kind: exec, command: 'echo {item}!' }"), json!([{ "item": "a", "output": "a!" }]));
    assert_eq!(rows("[{n: 1}]", "{ kind: transform, expr: 'item.n + 1' }"), json!([{ "n": 1, "output": 2 }]));
    let mapped = rows("[{n: 1, k: x}]", "{ kind: transform, mappings: { n: '{{ item.n * 5 }}' }, template: hi }");
    assert_eq!(mapped, json!([{ "n": 5, "k": "x", "output": "hi" }]));
    let large = rows("[{n: 1}]", r#"{ kind: transform, expr: '{"long": "x" * 5000}' }"#);
    assert_eq!(large, json!([{ "n": 1, "long": "x".repeat(5000) }]));
}

#[test]
fn text_and_data_come_back_as_they_were_written() {
    let place = Place::new(
        r#"
        steps:
          - { kind: write, path: "{input.file}", data: { id: 7312345678901234567, version: "3.10", said: ["{input.said}", no, null] } }
          - { id: data, kind: read, path: "{input.file}" }
          - { kind: write, path: "{run.dir}/note.md", text: "{{ up.data.data.said[0] }}\r\n" }
          - { id: note, kind: read, path: "{last.path}" }
          - { kind: transform, expr: "[up.data.data, up.note.text]" }"#,
    );
    let data = json!({ "id": 7_312_345_678_901_234_567_u64, "version": "3.10", "said": ["{input.file}", "no", null] });
    for file in ["a.json", "a.YAML"] {
        assert_eq!(
            output(&place, &format!("-i file={file} -i said={{input.file}}")),
            json!([data, "{input.file}\r\n"])
        );
    }
    place.run("run flow.yaml -i file=a.md -i said=x").fails("`format`");
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let place = Place::new("steps: [{ kind: read, path: '{input.file}', timeout: 60s }]");
    place.write("gbk.txt", b"ok\n\xc4\xe3\n");
    place.write("broken.json", "{\n\"a\": }");
    place.write("broken.yaml", "a: 1\na: 2\n");
    assert!(Command::new("mkfifo").arg(place.path("pipe")).status().unwrap().success());
    for (file, why) in [
        ("gbk.txt", "`encoding`"),
        ("broken.json", "line 2"),
        ("broken.yaml", "line 2"),
        ("pipe", "not a plain file"),
        (".dsh/turnwise/turnwise.db-shm", "own store"),
        (".dsh", "`glob`"),
        ("*.md", "`glob`"),
        ("old.xls", "save it as xlsx"),
    ] {
        place.run(&format!("run flow.yaml -i file={file}")).fails(why).fails(file);
    }
    place.write("ids.yaml", "id: 123456789012345678901234\nprice: 1.50\n");
    assert_eq!(output(&place, "-i file=ids.yaml")["data"], json!({ "id": "123456789012345678901234", "price": 1.5 }));
}

#[test]
fn a_glob_lists_files_in_order_and_takes_a_value_as_a_name() {
    let place = Place::new("steps: [{ kind: read, glob: 'docs/{input.folder}/**/*.{md,txt}' }]");
    for file in ["[a]*/z.md", "[a]*/b/c.txt", "[a]*/.git/d.md", "[a]*/.e.md", "[a]*/f.md/g.rs", "ab/h.md"] {
        place.write(&format!("docs/{file}"), "");
    }
    symlink(".", place.path("docs/[a]*/loop")).unwrap();
    assert_eq!(output(&place, "-i folder=[a]*"), json!({ "files": ["docs/[a]*/b/c.txt", "docs/[a]*/z.md"] }));
    assert_eq!(output(&place, "-i folder=none"), json!({ "files": [] }));
    place.run("run flow.yaml -i folder=..").fails("would change the folder of `glob`");
}

#[test]
fn a_file_is_replaced_whole_and_keeps_its_mode_and_its_links() {
    let place =
        Place::new("steps: [{ kind: write, path: 'out/{input.to}', format: csv, rows: input.rows | fromjson }]");
    place.write("out/a", "old");
    fs::set_permissions(place.path("out/a"), Permissions::from_mode(0o640)).unwrap();
    symlink(place.path("out/a"), place.path("out/link")).unwrap();
    place.run(r#"run flow.yaml -i to=a -i rows=[{"n":1},2]"#).fails("row 2");
    assert_eq!(place.read("out/a"), "old");
    let written = output(&place, r#"-i to=link -i rows=[{"n":1}]"#);
    assert_eq!([&written["bytes"], &written["count"]], [4, 1]);
    assert_eq!(place.read("out/a"), "n\n1\n");
    assert_eq!(fs::metadata(place.path("out/a")).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(place.path("out/link").is_symlink());
    assert_eq!(names_in(&place, "out"), ["a", "link"]);

    let outside = tempfile::tempdir().unwrap();
    fs::write(outside.path().join("file"), "kept").unwrap();
    symlink(outside.path(), place.path("out/folder")).unwrap();
    symlink(outside.path().join("file"), place.path("out/file")).unwrap();
    fs::set_permissions(place.path("out/a"), Permissions::from_mode(0o444)).unwrap();
    for (to, why) in
        [("folder/new", "leads out"), ("file", "leads out"), ("../a", "change the folder"), ("a", "read-only")]
    {
        place.run(&format!("run flow.yaml -i to={to} -i rows=[]")).fails(why);
    }
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(outside.path().join("file")).unwrap(), "kept");
}

/// The value is gigabytes long only once it is written out, so the write lasts until it is ended.
const LONG_WRITE: &str = r#"
steps:
  - { kind: transform, expr: '["x" * 2000] * 1000' }
  - { kind: write, path: out/a.json, data: "[last] * 2000" }
"#;

#[test]
fn a_write_that_times_out_or_is_stopped_or_killed_leaves_the_old_file() {
    let place = Place::new(&LONG_WRITE.replace("kind: write", "kind: write, timeout: 200ms"));
    place.write("out/a.json", "old");
    place.run("run flow.yaml").fails("timed out");
    assert_eq!(names_in(&place, "out"), ["a.json"]);

    place.write("flow.yaml", LONG_WRITE);
    let has_draft = || eventually("the draft", || (names_in(&place, "out").len() == 2).then_some(()));
    let started = place.start("run flow.yaml");
    has_draft();
    place.run(&format!("stop {}", place.run_that_is("running"))).ok();
    started.finish();
    assert_eq!(names_in(&place, "out"), ["a.json"]);

    let started = place.start("run flow.yaml");
    has_draft();
    drop(started);
    assert_eq!(place.read("out/a.json"), "old");
    place.write("flow.yaml", LONG_WRITE.replace("[last] * 2000", "last | length"));
    place.run(&format!("resume {} --flow flow.yaml", place.run_that_is("paused"))).ok();
    assert_eq!(place.read("out/a.json"), "1000\n");
}

#[test]
fn check_names_what_cannot_work() {
    for (steps, why) in [
        ("{ kind: read }", "`path`"),
        ("{ kind: read, path: a.csv, sheet: May }", "`sheet` has no meaning for csv"),
        ("{ kind: read, path: a.csv, header: 0 }", "count from 1"),
        ("{ kind: read, path: a.csv, delimiter: ab }", "cannot be a delimiter"),
        ("{ kind: read, glob: '*', format: csv }", "only lists"),
        ("{ kind: read, path: a.csv }, { kind: transform, expr: last.text }", "has no `text`"),
        ("{ kind: write, path: a.csv }", "`text`, `data` or `rows`"),
        ("{ kind: write, path: a.csv, text: a, rows: last }", "only one"),
        ("{ kind: write, path: a.md, rows: last }", "`format`"),
        ("{ kind: write, path: a.csv, rows: up.none.rows }", "none"),
        ("{ kind: write, path: a.md, text: '{secret.KEY}' }", "secrets go only"),
    ] {
        let done = Place::new(&format!("steps: [{steps}]")).run("check flow.yaml");
        assert!(done.code == Some(1) && (done.stderr + &done.stdout).contains(why), "{steps}");
    }
}

#[test]
fn a_batch_takes_a_table_and_types_its_cells_by_their_inputs() {
    let place = Place::new(
        r#"
        inputs: { code: { type: string }, count: { type: integer, default: 9 }, urgent: { type: boolean } }
        steps: [{ kind: input }]"#,
    );
    let inputs = |options: &str| -> Value {
        let lines = place.run(&format!("run flow.yaml --json --batch {options}")).ok().lines();
        lines.into_iter().map(|mut line| line["output"].take()).collect()
    };
    let expected =
        json!([{ "code": "007", "count": 3, "urgent": true }, { "code": "1.10", "count": 9, "urgent": false }]);
    let table = "Orders\n\ncode;count;urgent\n007;3;TRUE\n;;\n1.10;;false\n";
    place.write("a.csv", table);
    let unicode_text = format!("\u{FEFF}{}", table.replace(';', "\t"));
    place.write("a.txt", unicode_text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    place.write("convert.yaml", "steps: [{ kind: read, path: a.csv }, { kind: write, path: a.xlsx, rows: last.rows }]");
    place.run("run convert.yaml").ok();
    for file in ["a.csv", "a.txt", "a.xlsx"] {
        assert_eq!(inputs(file), expected, "{file}");
    }
    place.write("b.csv", "007,3,true\n");
    place.run("run flow.yaml --batch b.csv").fails("`--header`");
    assert_eq!(inputs("b.csv --header false --columns code,count,urgent")[0], expected[0]);
    place.write("c.csv", "code,count,urgent\na,1,true\n\nb,many,true\n");
    place.run("run flow.yaml --batch c.csv").fails("c.csv:4: ").fails("`count`");
}

#[test]
fn a_long_table_passes_whole_through_the_store_a_calculator_and_an_each() {
    let place = Place::new(
        r#"
        steps:
          - { kind: read, path: in.csv }
          - { kind: transform, expr: 'last.rows | rejectattr("n", "eq", "0") | list' }
          - { kind: each, items: last, do: { kind: transform, mappings: { twice: "{{ item.n | int * 2 }}" } } }
          - { kind: write, path: out.csv, rows: last.rows }"#,
    );
    place.write("in.csv", (0..4500).fold("n,note\n".to_owned(), |text, n| text + &format!("{n},\"é\n\"\"\"\n")));
    assert_eq!(output(&place, "")["count"], 4499);
    let expected =
        (1..4500).fold("n,note,twice\n".to_owned(), |text, n| text + &format!("{n},\"é\n\"\"\",{}\n", n * 2));
    assert!(place.read("out.csv") == expected);
}

#[test]
fn the_result_of_a_called_flow_finds_its_columns_and_a_reply_does_not_replace_the_items_text() {
    let place = Place::new("steps: [{ kind: each, items: [{ text: asked }], do: { kind: call, flow: inner } }]");
    for (step, row) in [
        ("{ kind: exec, command: echo said }", json!({ "text": "asked", "output": "said" })),
        ("{ kind: transform, constants: { text: said } }", json!({ "text": "asked", "output": "said" })),
        (
            "{ kind: transform, constants: { n: 1 }, template: said }",
            json!({ "text": "asked", "n": 1, "output": "said" }),
        ),
    ] {
        place.write(".turnwise/inner.yaml", format!("steps: [{step}]"));
        assert_eq!(output(&place, "")["rows"], json!([row]), "{step}");
    }
}

#[test]
fn a_fork_writes_the_rows_that_the_past_run_read() {
    let place = with_tickets();
    let past = place.run("run flow.yaml --json").ok().line();
    fs::remove_file(place.path("tickets.csv")).unwrap();
    fs::remove_dir_all(place.path("out")).unwrap();
    let fork = place.run(&format!("fork {} write --json", id(&past))).ok().line();
    assert_eq!(fork["output"]["rows"], past["output"]["rows"]);
}
