use serde_json::json;

use super::{
    definition::Definition,
    format::{Format, delimiter},
};
use crate::{
    Fault, Json,
    model::fields,
    template::{Field, Fields, Hole, Names, Use},
    validate::Check,
    words,
};

fields! {
    /// Writes text, data or rows to a file, and replaces what it held.
    pub struct Write {
        pub path: String,
        /// Text, which is written as it is.
        pub text: Option<String>,
        /// An expression, or a list or mapping with placeholders.
        pub data: Option<Json>,
        /// An expression that gives a list of objects, or such a list with placeholders.
        pub rows: Option<Json>,
        /// By default, the one that the path's extension names.
        pub format: Option<Format>,
        /// The columns to write, in their order. By default, all that the rows have.
        pub columns: Vec<String>,
        /// The character between cells, or `tab`.
        pub delimiter: Option<String>,
        /// Begin with a byte order mark, by which Excel knows that a CSV file is UTF-8.
        pub bom: bool,
    }
}

impl Write {
    /// The field that says what to write, unless that is `text`.
    pub(crate) fn value(&self) -> Option<(&'static str, &Json)> {
        let rows = self.rows.as_ref().map(|rows| ("rows", rows));
        rows.or(self.data.as_ref().map(|data| ("data", data)))
    }

    /// How it writes to a file whose name says `named`.
    pub(crate) fn format_for(&self, named: Format) -> Result<Format, Fault> {
        match (self.value(), self.format.unwrap_or(named)) {
            (None, Format::Xlsx) => Err(Fault::new("invalid-value", words!(file_steps.text_to_workbook))),
            (None, _) => Ok(Format::Text),
            (Some((field, _)), Format::Text) => Err(Fault::new("invalid-value", words!(file_steps.no_format, field))),
            (Some(_), format) => Ok(format),
        }
    }
}

/// The expression that `data` or `rows` is. `None` if it is a value with placeholders, or one placeholder.
pub(crate) fn expression_in(value: &Json) -> Option<&String> {
    let Json::String(text) = value else { return None };
    let is_placeholder = text.starts_with("{{") || text == "{item}" || Hole::lone(text, Names::Fixed).is_some();
    (!is_placeholder).then_some(text)
}

impl Definition for Write {
    fn blank_output(&self) -> Json {
        json!({ "path": "", "bytes": 0, "count": null })
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("path", [&self.path], Use::Strict);
        fields.add("text", &self.text, Use::Prose);
        if let Some((field, value)) = self.value() {
            match expression_in(value) {
                Some(source) => fields.add(field, Some(source).filter(|source| !source.is_empty()), Use::Expression),
                None => fields.json(field, value, Use::InMapping),
            }
        }
    }

    fn check(&self, check: &mut Check) {
        check.required("path", &self.path);
        match [self.text.is_some(), self.data.is_some(), self.rows.is_some()].into_iter().filter(|set| *set).count() {
            0 => return check.report("text", Fault::new("missing-field", words!(file_steps.nothing_to_write))),
            1 => {}
            _ => {
                return check
                    .invalid(if self.rows.is_some() { "rows" } else { "data" }, words!(file_steps.one_content));
            }
        }
        if let Some((field, Json::String(source))) = self.value() {
            check.required(field, source);
            // Braces that read none of the run's values are plain text, which would be written as it stands.
            let written = Field { name: field.to_owned(), text: source, used_as: Use::InMapping };
            if source.starts_with("{{") && written.holes(check.names()).is_empty() {
                check.invalid(field, words!(hints.needless_braces, field));
            }
        }
        match Format::known(self.format, &self.path).map(|named| self.format_for(named)) {
            None => {}
            Some(Err(fault)) => check.report("format", fault),
            Some(Ok(format)) => check.fitting_format(
                format,
                &[
                    ("columns", !self.columns.is_empty(), format.has_header()),
                    ("delimiter", self.delimiter.is_some(), format.is_delimited()),
                    ("bom", self.bom, format.is_delimited()),
                ],
            ),
        }
        check.column_names(&self.columns);
        check.passes("delimiter", self.delimiter.as_deref().map(delimiter));
    }
}
