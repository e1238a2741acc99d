//! What `read` and `write` have in common.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use ts_rs::TS;

use crate::{Fault, validate::Check, words};

/// How a file is read or written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Text,
    Json,
    Yaml,
    Csv,
    Tsv,
    Jsonl,
    Xlsx,
}

impl Format {
    /// By its extension.
    pub fn of_path(path: impl AsRef<Path>) -> Self {
        match &*path.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "json" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "jsonl" | "ndjson" => Self::Jsonl,
            "xlsx" => Self::Xlsx,
            _ => Self::Text,
        }
    }

    /// The format of a step's file, unless that depends on a value.
    pub(crate) fn known(stated: Option<Self>, path: &str) -> Option<Self> {
        let name = path.rsplit('/').next().unwrap_or_default();
        let ends_in_value = name.trim_end().ends_with('}') || name.rsplit('.').next().unwrap_or_default().contains('$');
        stated.or_else(|| (!ends_in_value && !path.trim().is_empty()).then(|| Self::of_path(path)))
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_delimited(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
    }

    /// Whether its rows are cells under a header.
    pub fn has_header(self) -> bool {
        self.is_delimited() || self == Self::Xlsx
    }

    /// The key of what `read` gives.
    pub fn key(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json | Self::Yaml => "data",
            Self::Csv | Self::Tsv | Self::Jsonl | Self::Xlsx => "rows",
        }
    }
}

/// The character that a `delimiter` names.
pub fn delimiter(written: &str) -> Result<u8, Fault> {
    match written.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) && !byte.is_ascii_alphanumeric() => Ok(*byte),
        _ => Err(Fault::new("invalid-value", words!(file_steps.no_delimiter, written))),
    }
}

impl Check<'_> {
    /// Reports each field that is set and has no meaning for the format.
    pub(super) fn fitting_format(&mut self, format: Format, fields: &[(&str, bool, bool)]) {
        for (field, ..) in fields.iter().filter(|(_, is_set, fits)| *is_set && !fits) {
            self.invalid(field, words!(file_steps.field_misfits, field, format = format.name()));
        }
    }

    pub(super) fn column_names(&mut self, names: &[String]) {
        let mut seen = std::collections::HashSet::new();
        if names.iter().any(|name| name.trim().is_empty() || !seen.insert(name)) {
            self.invalid("columns", words!(file_steps.bad_columns));
        }
    }
}
