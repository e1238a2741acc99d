//! The file of `--batch`: a table, or JSON objects.

use std::{fs::File, io, path::Path};

use indexmap::IndexMap;
use turnwise_engine::files::{read_bytes, unreadable};
use turnwise_flow::{
    Fault, Format, HeaderRow, Json, Layout, Map, Value, effect, file, limits, schema, template, words,
};
use turnwise_tables::{self as tables, Record, Stop};

use crate::help::described;

/// The fields of the step `read` that settle how a table is read.
#[derive(clap::Args)]
#[command(next_help_heading = described(|| words!(help.table_heading)))]
pub struct TableOptions {
    #[arg(help = described(|| words!(help.sheet)))]
    #[arg(long, value_name = "NAME", requires = "batch")]
    sheet: Option<String>,
    #[arg(help = described(|| words!(help.header)))]
    #[arg(long, value_name = "ROW|false", requires = "batch", value_parser = header_row)]
    header: Option<HeaderRow>,
    #[arg(help = described(|| words!(help.delimiter)))]
    #[arg(long, value_name = "CHARACTER", requires = "batch", value_parser = delimiter)]
    delimiter: Option<u8>,
    #[arg(help = described(|| words!(help.encoding)))]
    #[arg(long, value_name = "NAME", requires = "batch")]
    encoding: Option<String>,
    #[arg(help = described(|| words!(help.columns)))]
    #[arg(long, value_name = "A,B", requires = "batch", value_delimiter = ',')]
    columns: Vec<String>,
    #[arg(help = described(|| words!(help.ragged)))]
    #[arg(long, requires = "batch")]
    ragged: bool,
    #[arg(help = described(|| words!(help.rounded)))]
    #[arg(long, requires = "batch")]
    rounded: bool,
}

fn header_row(text: &str) -> Result<HeaderRow, String> {
    let row = text.parse().map(HeaderRow::Present).or_else(|_| text.parse().map(HeaderRow::Number));
    row.map_err(|_| words!(help.not_a_row).to_local())
}

fn delimiter(text: &str) -> Result<u8, String> {
    turnwise_flow::delimiter(text).map_err(|fault| fault.message.to_local())
}

impl TableOptions {
    fn layout(&self) -> Result<Layout, Fault> {
        Ok(Layout {
            encoding: self.encoding.as_deref().map(effect::text_encoding).transpose()?,
            sheet: self.sheet.clone(),
            header: self.header,
            delimiter: self.delimiter,
            columns: self.columns.clone(),
            ragged: self.ragged,
            rounded: self.rounded,
            dashes: "--",
        })
    }
}

/// One set of inputs for each row or object in the file, with the row or line that it starts on. `-` is standard input.
pub fn read(path: &Path, table: &TableOptions, schemas: &IndexMap<String, Json>) -> Result<Vec<(usize, Map)>, Fault> {
    let bytes = bytes_of(path)?;
    let layout = table.layout()?;
    let in_file = |fault: Fault| fault.within(path);
    let mut format = Format::of_path(path);
    if !format.has_header() {
        let text = tables::decode(&bytes, &layout).map_err(in_file)?;
        // A name that says nothing, as of standard input or of Excel's "Unicode text", leaves it to the content.
        if format != Format::Text || text.trim_start().starts_with(['{', '[']) {
            return objects(&text, path, schemas);
        }
        format = Format::Csv;
    }
    let rows = tables::read(&bytes, format, &layout, &Stop::default()).map_err(in_file)?.rows;
    let typed = |Record { number, fields }| {
        Ok((number, typed_row(Value::into_json(fields)?, schemas).map_err(|fault| fault.within(place(path, number)))?))
    };
    rows.into_iter().map(typed).collect()
}

pub fn place(path: &Path, line: usize) -> String {
    format!("{}:{line}", path.display())
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, Fault> {
    if path == "-" {
        return read_bytes(io::stdin(), path, limits::FILE_BYTES);
    }
    read_bytes(File::open(path).map_err(|error| unreadable(path, error))?, path, limits::FILE_BYTES)
}

/// Each cell is read as `-i` reads its text. An empty one gives no value, so that a default applies.
fn typed_row(fields: Json, schemas: &IndexMap<String, Json>) -> Result<Map, Fault> {
    let Json::Object(fields) = fields else { return Ok(Map::new()) };
    let mut inputs = Map::new();
    for (name, cell) in fields {
        let declared = schemas.get(&name);
        let text = template::print(&cell);
        // A spreadsheet saves truth values in capitals.
        let text = match &*text {
            "" if declared.is_some_and(|schema| !needs_text(schema)) => continue,
            "TRUE" | "True" if schema::coerce(declared, "true").is_boolean() => "true",
            "FALSE" | "False" if schema::coerce(declared, "false").is_boolean() => "false",
            other => other,
        };
        let value = file::read_typed(declared, text)
            .map_err(|problem| Fault::new(problem.code, words!(batch.in_column, name, why = problem.message)))?;
        inputs.insert(name, value);
    }
    Ok(inputs)
}

/// For such an input, an empty cell can only mean empty text.
fn needs_text(schema: &Json) -> bool {
    schema::is_required(schema) && schema.get("type").is_none_or(|kind| kind == "string")
}

fn objects(text: &str, path: &Path, schemas: &IndexMap<String, Json>) -> Result<Vec<(usize, Map)>, Fault> {
    let schema = serde_json::json!({ "properties": schemas });
    let mut objects = serde_json::Deserializer::from_str(text).into_iter::<Map>();
    let mut sets = Vec::new();
    // The line on which the latest object starts, and where that is in the text.
    let mut line = 1;
    let mut counted = 0;
    loop {
        let start = text.len() - text[objects.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let Some(inputs) = objects.next() else { return Ok(sets) };
        let no_object = |error: serde_json::Error| {
            Fault::new("invalid-input", words!(batch.no_object, why = error.to_string())).within(place(path, line))
        };
        let mut inputs = Json::Object(inputs.map_err(no_object)?);
        file::settle_json(&mut inputs, &text[start..objects.byte_offset()], &schema).map_err(|problem| {
            let name = problem.field.unwrap_or_default();
            Fault::new(problem.code, words!(batch.in_field, name, why = problem.message)).within(place(path, line))
        })?;
        sets.push((line, inputs.as_object_mut().map(std::mem::take).unwrap_or_default()));
    }
}
