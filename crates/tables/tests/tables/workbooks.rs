use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{Format as CellFormat, Formula, Workbook, Worksheet};
use serde_json::json;
use turnwise_flow::{Fault, Format, Json, Layout, Style};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{refused, rows, written};

fn workbook(fill: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet());
    workbook.save_to_buffer().unwrap()
}

fn xlsx(bytes: &[u8]) -> Result<Json, Fault> {
    rows(bytes, Format::Xlsx, &Layout::default())
}

fn with_part(workbook: &[u8], name: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    let mut old = ZipArchive::new(Cursor::new(workbook)).unwrap();
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let mut part = old.by_index(index).unwrap();
        let mut text = String::new();
        part.read_to_string(&mut text).unwrap();
        let own_name = part.name().unwrap().into_owned();
        new.start_file(&own_name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        new.write_all(if own_name == name { change(&text) } else { text }.as_bytes()).unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn dates_ids_and_formulas_read_as_people_see_them() {
    let cells = [
        (45352.0, "dd/mm/yyyy", json!("2024-03-01")),
        (45352.395833333336, "yyyy-mm-dd hh:mm", json!("2024-03-01T09:30:00")),
        (45352.99999999999, "yyyy-mm-dd hh:mm", json!("2024-03-02")),
        (0.5, "h:mm", json!("12:00:00")),
        (1.5, "[h]:mm", json!("36:00:00")),
        (123456789012345.0, "General", json!(123_456_789_012_345_u64)),
        (1234567890123456.0, "0", json!(1_234_567_890_123_456_u64)),
        (501.0, "00000", json!("00501")),
        (0.25, "0%", json!(0.25)),
    ];
    let bytes = workbook(|sheet| {
        sheet.merge_range(1, 1, 1, 3, "Orders of March", &CellFormat::new()).unwrap();
        sheet.write_row(3, 1, ["value ", "twice", "note"]).unwrap();
        for (row, (number, format, _)) in (4..).step_by(2).zip(&cells) {
            sheet.write_number_with_format(row, 1, *number, &CellFormat::new().set_num_format(*format)).unwrap();
            sheet.write_formula(row, 2, Formula::new("=1+1").set_result("2")).unwrap();
        }
    });
    let expected = cells.iter().map(|(.., value)| json!({ "value": value, "twice": 2, "note": "" })).collect();
    assert_eq!(xlsx(&bytes), Ok(expected));
}

#[test]
fn an_id_that_excel_has_rounded_is_refused() {
    let bytes = workbook(|sheet| {
        sheet.write(0, 0, "id").unwrap().write(1, 0, 110101199003071000.0).unwrap();
    });
    refused(xlsx(&bytes), &["A2", "110101199003071000", "`rounded`"]);
    let layout = Layout { rounded: true, ..Layout::default() };
    assert_eq!(rows(&bytes, Format::Xlsx, &layout), Ok(json!([{ "id": "110101199003071000" }])));
}

#[test]
fn a_formula_that_was_never_worked_out_is_not_taken_for_an_empty_cell() {
    let bytes = workbook(|sheet| {
        sheet.write(0, 0, "sum").unwrap().write_formula(1, 0, "=1+1").unwrap();
    });
    let bytes = with_part(&bytes, "xl/worksheets/sheet1.xml", |xml| xml.replace("<v>0</v>", "<v></v>"));
    refused(xlsx(&bytes), &["A2", "formula"]);
}

#[test]
fn one_of_several_sheets_must_be_chosen_but_empty_and_hidden_ones_do_not_count() {
    let with_sheets = |names: &[&str]| {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().set_name("Empty").unwrap();
        for name in names {
            let sheet = workbook.add_worksheet().set_name(*name).unwrap().set_hidden(*name == "Lists");
            sheet.write_column(0, 0, ["from", name]).unwrap();
        }
        workbook.save_to_buffer().unwrap()
    };
    assert_eq!(xlsx(&with_sheets(&["Lists", "May"])), Ok(json!([{ "from": "May" }])));
    let two = with_sheets(&["May", "June"]);
    refused(xlsx(&two), &["`May`, `June`", "`sheet`"]);
    let sheet = |name: &str| rows(&two, Format::Xlsx, &Layout { sheet: Some(name.into()), ..Layout::default() });
    assert_eq!(sheet("june"), Ok(json!([{ "from": "June" }])));
    refused(sheet("July"), &["`July`", "`June`"]);
}

#[test]
fn what_is_no_workbook_or_unpacks_too_far_is_refused() {
    refused(xlsx(b"id,name\n"), &["not an xlsx workbook"]);
    let bytes = written(&json!([{ "a": 1 }]), Format::Xlsx, &Style::default()).unwrap();
    refused(xlsx(&bytes[..bytes.len() / 2]), &["damaged"]);
    let bomb = with_part(&bytes, "xl/styles.xml", |xml| xml.to_owned() + &" ".repeat(17 << 20));
    refused(xlsx(&bomb), &["unpacks", "styles.xml"]);
}

#[test]
fn a_workbook_gets_no_formula_and_loses_no_digit_or_character() {
    let table = json!([{ "formula": "=1+1", "id": 7_312_345_678_901_234_567_u64, "long": "x".repeat(32_767) }]);
    let bytes = written(&table, Format::Xlsx, &Style::default()).unwrap();
    with_part(&bytes, "xl/worksheets/sheet1.xml", |xml| {
        assert!(xml.contains("=1+1") && !xml.contains("<f>"));
        String::new()
    });
    assert_eq!(xlsx(&bytes), Ok(json!([{ "formula": "=1+1", "id": "7312345678901234567", "long": table[0]["long"] }])));
    let too_long = json!([{ "note": "" }, { "note": "😀".repeat(16_384) }]);
    refused(written(&too_long, Format::Xlsx, &Style::default()), &["`note`", "row 2", "32767"]);
    let too_wide = json!([(0..16_385).map(|index| (format!("c{index}"), Json::Null)).collect::<Json>()]);
    refused(written(&too_wide, Format::Xlsx, &Style::default()), &["16384 columns"]);
}
