use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use super::{
    definition::Definition,
    format::{Format, delimiter},
};
use crate::{
    Json, effect,
    model::fields,
    template::{Fields, Use},
    validate::Check,
    words,
};

fields! {
    /// Reads a file as text, data or rows, or lists the files that match a pattern.
    pub struct Read {
        /// The file. With `glob`, the folder to look in.
        pub path: String,
        /// A pattern such as `docs/*.md`.
        pub glob: Option<String>,
        /// By default, the one that the path's extension names, or else text.
        pub format: Option<Format>,
        /// Such as `gbk`. By default UTF-8, or UTF-16 with a byte order mark.
        pub encoding: Option<String>,
        /// The name of a workbook's sheet.
        pub sheet: Option<String>,
        /// The number of the row that names the columns, or `false` if none does.
        pub header: Option<HeaderRow>,
        /// The character between cells, or `tab`.
        pub delimiter: Option<String>,
        /// Names for the columns, in their order, in place of the header's.
        pub columns: Vec<String>,
        /// Take rows that have more or fewer cells than the header.
        pub ragged: bool,
        /// Take numbers of more than 15 digits as Excel has rounded them.
        pub rounded: bool,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(untagged)]
pub enum HeaderRow {
    /// Counted from 1, with the blank rows.
    Number(u32),
    /// Whether the first row that is not blank is the header.
    Present(bool),
}

impl Read {
    /// The keys that its output can have, if the flow tells.
    pub(crate) fn keys(&self) -> Option<&'static [&'static str]> {
        if self.glob.is_some() {
            return Some(&["files"]);
        }
        Some(match Format::known(self.format, &self.path)? {
            Format::Text => &["path", "text"],
            Format::Json | Format::Yaml => &["path", "data"],
            Format::Csv | Format::Tsv | Format::Jsonl | Format::Xlsx => &["path", "rows", "columns", "title"],
        })
    }
}

impl Definition for Read {
    fn blank_output(&self) -> Json {
        let mut output =
            json!({ "path": "", "text": "", "data": {}, "rows": [], "columns": [], "title": "", "files": [] });
        if let (Some(keys), Some(fields)) = (self.keys(), output.as_object_mut()) {
            fields.retain(|key, _| keys.contains(&key.as_str()));
        }
        output
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("path", [&self.path], Use::Strict);
        fields.add("glob", &self.glob, Use::Strict);
        fields.add("sheet", &self.sheet, Use::Strict);
    }

    fn check(&self, check: &mut Check) {
        let fields = |format: Format| {
            [
                ("format", self.format.is_some(), true),
                ("encoding", self.encoding.is_some(), format != Format::Xlsx),
                ("sheet", self.sheet.is_some(), format == Format::Xlsx),
                ("header", self.header.is_some(), format.has_header()),
                ("delimiter", self.delimiter.is_some(), format.is_delimited()),
                ("columns", !self.columns.is_empty(), format.has_header()),
                ("ragged", self.ragged, format.has_header()),
                ("rounded", self.rounded, format == Format::Xlsx),
            ]
        };
        if let Some(glob) = &self.glob {
            check.required("glob", glob);
            for (field, ..) in fields(Format::Text).into_iter().filter(|(_, is_set, _)| *is_set) {
                check.invalid(field, words!(file_steps.glob_only_lists, field));
            }
            return;
        }
        check.required("path", &self.path);
        if let Some(format) = Format::known(self.format, &self.path) {
            check.fitting_format(format, &fields(format));
        }
        if self.header == Some(HeaderRow::Number(0)) {
            check.invalid("header", words!(file_steps.header_zero));
        }
        check.column_names(&self.columns);
        check.passes("delimiter", self.delimiter.as_deref().map(delimiter));
        check.passes("encoding", self.encoding.as_deref().map(effect::text_encoding));
    }
}
