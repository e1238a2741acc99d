//! Ids in the forms that the old plugins gave out.

/// A prefix and random hex digits.
pub fn new_id(prefix: &str, digits: usize) -> String {
    format!("{prefix}{:.digits$}", uuid::Uuid::new_v4().simple().to_string())
}
