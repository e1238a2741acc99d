//! The value of a sheet's cell.

use calamine::{DataRef, ExcelDateTime, ExcelDateTimeType};
use turnwise_flow::Json;

use super::ROUNDED_FROM;

/// Below this, a floating-point number holds every whole number.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
const DAY_MILLIS: u64 = 86_400_000;
/// The days from Excel's first to the year 10000.
const DAYS: f64 = 2_958_466.0;

pub(super) enum Cell {
    Exact(Json),
    /// The digits that are left of a number that had more than Excel keeps.
    Rounded(String),
}

/// `format` is the cell's number format, such as `0.00`.
pub(super) fn cell(data: &DataRef, format: &str, is_1904: bool) -> Cell {
    Cell::Exact(match data {
        DataRef::Empty => "".into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.as_str().into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Bool(truth) => (*truth).into(),
        DataRef::Int(whole) => (*whole).into(),
        DataRef::Error(error) => error.to_string().into(),
        DataRef::DateTime(moment) if (0.0..DAYS).contains(&moment.as_f64()) => date_text(moment, is_1904).into(),
        DataRef::DateTime(other) => return number(other.as_f64(), ""),
        DataRef::Float(value) => return number(*value, format),
    })
}

fn number(value: f64, format: &str) -> Cell {
    let size = value.abs();
    // A quantity in scientific notation is not meant to have all its digits.
    if value.fract() != 0.0 || (size >= ROUNDED_FROM && format.contains("E+")) {
        return Cell::Exact(value.into());
    }
    // Excel makes the 16th digit a zero, so a number that has one is as another program wrote it.
    if size >= EXACT || (size >= ROUNDED_FROM && value % 10.0 == 0.0) {
        return Cell::Rounded(value.to_string());
    }
    let whole = value as i64;
    // Codes and ids keep their leading zeros in a format such as `00000`.
    let width = format.len();
    let is_code = width > 1 && format.bytes().all(|byte| byte == b'0');
    Cell::Exact(if is_code { format!("{whole:0width$}").into() } else { whole.into() })
}

/// As `2024-03-01`, `2024-03-01T09:30:00` or `09:30:00`.
fn date_text(moment: &ExcelDateTime, is_1904: bool) -> String {
    let millis = (moment.as_f64() * DAY_MILLIS as f64).round() as u64;
    let days = millis / DAY_MILLIS;
    if days == 0 || moment.is_duration() {
        return clock_text(millis);
    }
    let (year, month, day, ..) =
        ExcelDateTime::new(days as f64, ExcelDateTimeType::DateTime, is_1904).to_ymd_hms_milli();
    match millis % DAY_MILLIS {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        time => format!("{year:04}-{month:02}-{day:02}T{}", clock_text(time)),
    }
}

fn clock_text(millis: u64) -> String {
    let seconds = millis / 1000;
    let clock = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    match millis % 1000 {
        0 => clock,
        fraction => format!("{clock}.{fraction:03}"),
    }
}
