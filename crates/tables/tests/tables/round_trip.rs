//! `read` gives back what `write` was given, for seeded tables of awkward cells.

use fastrand::Rng;
use serde_json::json;
use turnwise_flow::{Format, Json, Layout, Map, Style, file};

use crate::{rows, written};

const PIECES: [&str; 40] = [
    "",
    "a",
    "Title",
    "two words",
    " ",
    ",",
    ";",
    "\t",
    "|",
    "\"",
    "'",
    "\n",
    "\r\n",
    "\r",
    "=",
    "+",
    "-",
    "@",
    "1",
    "007",
    "1.10",
    "1e3",
    "2024-03-01",
    "7312345678901234567",
    "TRUE",
    "null",
    "sep=",
    "_x000D_",
    "<b>&amp;",
    "\u{1}",
    "\u{FEFF}",
    "é",
    "你好",
    "😀",
    "#",
    ": ",
    "yes",
    "~",
    "0x1F",
    "<<",
];

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(1..4)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn typed(rng: &mut Rng) -> Json {
    match rng.u8(..8) {
        0 => json!(rng.i64(-999_999_999_999_999..=999_999_999_999_999)),
        1 => json!(rng.f64() + 0.001),
        2 => json!(rng.bool()),
        3 => json!(6.02e23),
        _ => json!(text(rng)),
    }
}

fn table(rng: &mut Rng, name: impl Fn(&mut Rng) -> String, cell: impl Fn(&mut Rng) -> Json) -> Json {
    let names: Vec<String> = (0..rng.usize(1..5)).map(|_| name(rng)).collect();
    (0..rng.usize(1..6)).map(|_| names.iter().map(|name| (name.clone(), cell(rng))).collect::<Map>()).collect()
}

fn name(rng: &mut Rng) -> String {
    std::iter::repeat_with(|| text(rng)).find(|name| !name.trim().is_empty()).unwrap()
}

#[test]
fn text_comes_back_from_csv_and_tsv() {
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let table = table(rng, name, |rng| text(rng).into());
        let format = if rng.bool() { Format::Csv } else { Format::Tsv };
        let delimiter = (format == Format::Csv && rng.bool()).then_some(b';');
        let bytes = written(&table, format, &Style { delimiter, bom: rng.bool(), ..Style::default() }).unwrap();
        assert_eq!(
            rows(&bytes, format, &Layout::default()),
            Ok(table),
            "seed {seed}: {:?}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn values_come_back_from_json_lines_and_yaml() {
    for seed in 0..500 {
        let table = table(&mut Rng::with_seed(seed), name, typed);
        let bytes = written(&table, Format::Jsonl, &Style::default()).unwrap();
        assert_eq!(rows(bytes, Format::Jsonl, &Layout::default()).as_ref(), Ok(&table), "seed {seed}");
        let yaml = file::print_value(&table);
        assert_eq!(file::read_foreign(&yaml), Ok(table), "seed {seed}: {yaml}");
    }
}

#[test]
fn values_come_back_from_a_workbook() {
    for seed in 0..100 {
        let mut table = table(&mut Rng::with_seed(seed), |rng| name(rng).trim().to_owned(), typed);
        // A sheet cannot tell a row of empty cells from a blank row.
        table.as_array_mut().unwrap().retain(|row| row.as_object().unwrap().values().any(|cell| cell != ""));
        let bytes = written(&table, Format::Xlsx, &Style::default()).unwrap();
        assert_eq!(rows(bytes, Format::Xlsx, &Layout::default()), Ok(table), "seed {seed}");
    }
}
