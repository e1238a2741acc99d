//! Files to read, list and write, with their values filled in.

use indexmap::IndexMap;

use super::{text_encoding, variables::file_path};
use crate::{
    Calculated, Effort, Fault, Format, HeaderRow, Read, Scope, Sealed, Value, Write, delimiter, expr,
    kinds::expression_in,
    limits::Allowance,
    sealed::Encoding,
    template::{self, Hole, Mapper, Names},
    words,
};

/// What the engine is to do with files.
#[derive(Debug, Clone, PartialEq)]
pub enum FileJob {
    Read(Reading),
    Write(Writing),
}

/// A file to read, or a folder to look in. The run adds where it is read from.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub path: Sealed,
    pub glob: Option<Sealed>,
    /// `None` leaves it to the path.
    pub format: Option<Format>,
    pub layout: Layout,
    pub cwd: String,
    /// The run has a sandbox.
    pub is_confined: bool,
}

/// What is said of a file, so that it need not be found out. The fields are those of [`Read`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layout {
    pub encoding: Option<&'static encoding_rs::Encoding>,
    pub sheet: Option<String>,
    pub header: Option<HeaderRow>,
    pub delimiter: Option<u8>,
    pub columns: Vec<String>,
    pub ragged: bool,
    pub rounded: bool,
    /// What a message puts before the name of one of these: `--` where they are options of a command.
    pub dashes: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Writing {
    pub destination: Destination,
    pub format: Format,
    pub style: Style,
    pub content: Value,
}

/// How a table is written. The fields are those of [`Write`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Style {
    pub columns: Vec<String>,
    pub delimiter: Option<u8>,
    pub bom: bool,
}

/// A file to write. The run adds where it may be.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
pub struct Destination {
    pub path: Sealed,
    pub cwd: String,
    /// `run.dir`.
    pub scratch: String,
    /// Absent if the run may not write there.
    pub workspace: Option<String>,
    /// It must be in one of those two folders.
    pub is_confined: bool,
}

impl Destination {
    /// It allows no path until the run has added its folders.
    pub(super) fn of(path: Sealed) -> Self {
        Self { path, is_confined: true, ..Self::default() }
    }
}

impl Read {
    pub fn resolve(&self, scope: &Scope) -> Result<Reading, Fault> {
        let glob = self.glob.as_ref().map(|pattern| {
            let is_whole = Hole::lone(pattern, Names::Run(scope)).is_some();
            file_path(pattern, "glob", scope, if is_whole { Encoding::Argument } else { Encoding::InGlob })
        });
        let sheet = self.sheet.as_ref().map(|name| template::strict(name, scope)).transpose()?;
        let path = file_path(&self.path, "path", scope, Encoding::Argument)?;
        Ok(Reading {
            path: if self.glob.is_some() { path } else { named(path)? },
            glob: glob.transpose()?,
            format: self.format,
            layout: Layout {
                encoding: self.encoding.as_deref().map(text_encoding).transpose()?,
                // An optional input that was not given names no sheet.
                sheet: sheet.filter(|name| !name.is_empty()),
                header: self.header,
                delimiter: self.delimiter.as_deref().map(delimiter).transpose()?,
                columns: self.columns.clone(),
                ragged: self.ragged,
                rounded: self.rounded,
                dashes: "",
            },
            cwd: String::new(),
            is_confined: true,
        })
    }
}

fn named(path: Sealed) -> Result<Sealed, Fault> {
    let text = path.to_string();
    if text.trim().is_empty() || text.ends_with(std::path::is_separator) {
        return Err(Fault::new("invalid-value", words!(file_steps.no_file_name, path = text)));
    }
    Ok(path)
}

impl Write {
    /// Works out its path and its content, for [`Self::resolve`].
    pub(crate) fn calculate(&self, scope: &Scope, effort: Effort) -> Result<Calculated, Fault> {
        let path = file_path(&self.path, "path", scope, Encoding::Argument)?;
        let mut mapper = Mapper::new(scope, Allowance::new(&|| words!(values.step_output), effort));
        let content = match self.value() {
            None => mapper.text(self.text.as_deref().unwrap_or_default())?,
            Some((_, value)) if let Some(source) = expression_in(value) => expr::eval(source, scope, effort)?,
            Some((field, value)) => {
                let filled = mapper.map(&IndexMap::from([(field.to_owned(), value.clone())]))?;
                let absent = || Fault::new("missing-value", words!(file_steps.no_content, field));
                filled.into_values().next().ok_or_else(absent)?
            }
        };
        let value = Value::object([("path", path.to_parts().into()), ("content", content)]);
        Ok(Calculated { value, missing: mapper.missing })
    }

    /// `calculated` is what [`Action::calculate`](crate::Action::calculate) gave for this step.
    pub fn resolve(&self, calculated: &Value) -> Result<Writing, Fault> {
        let part = |key| calculated.field(key).map(Option::unwrap_or_default);
        let path = named(Sealed::from_parts(&part("path")?.into_json()?))?;
        Ok(Writing {
            format: self.format_for(Format::of_path(path.to_string()))?,
            destination: Destination::of(path),
            style: Style {
                columns: self.columns.clone(),
                delimiter: self.delimiter.as_deref().map(delimiter).transpose()?,
                bom: self.bom,
            },
            content: part("content")?,
        })
    }
}
