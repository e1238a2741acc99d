//! How dsh-pipeline writes times and optional fields.

use jiff::Timestamp;
use turnwise_flow::Json;
use turnwise_machine::Millis;

pub fn iso(at: Millis) -> String {
    format!("{:.3}", Timestamp::from_millisecond(at as i64).unwrap_or_default())
}

pub fn millis(iso: &str) -> Option<Millis> {
    iso.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok()
}

/// Leaves out those of the named fields that are null, as a record does with its optional ones.
pub fn without_absent(mut record: Json, optional: &[&str]) -> Json {
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|key, value| !(value.is_null() && optional.contains(&&**key)));
    }
    record
}
