mod delimited;
mod round_trip;
mod workbooks;

use turnwise_flow::{Fault, Format, Json, Layout, Style, Value};
use turnwise_tables::Stop;

fn rows(bytes: impl AsRef<[u8]>, format: Format, layout: &Layout) -> Result<Json, Fault> {
    let table = turnwise_tables::read(bytes.as_ref(), format, layout, &Stop::default())?;
    table.rows.into_iter().map(|row| row.fields.into_json()).collect()
}

fn written(rows: &Json, format: Format, style: &Style) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    turnwise_tables::write(&Value::from(rows.clone()), format, style, &mut bytes, &Stop::default()).map(|_| bytes)
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, Fault>, saying: &[&str]) {
    let message = result.expect_err(saying[0]).message;
    assert!(saying.iter().all(|part| message.contains(part)), "{saying:?} in: {message}");
}
