//! Placeholders: filling them into text and values, in one pass.

mod fields;
mod mappings;
mod scan;
mod variables;

use std::borrow::Cow;

pub(crate) use fields::{Field, Use};
pub(crate) use mappings::Mapper;
pub use mappings::mappings;
pub(crate) use scan::{Hole, Piece, Root, holes, pieces};
pub use variables::{fill_variables, variables};

use crate::{Fault, Json, Scope, limits};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filled {
    pub text: String,
    /// The placeholders that stay as written, each once.
    pub missing: Vec<String>,
}

/// A value as text: a string as it is, anything else as JSON.
pub fn print(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// Fills text for a person or a model. A placeholder with no value stays as written.
pub fn prose(text: &str, scope: &Scope) -> Filled {
    let mut out = String::with_capacity(text.len());
    let mut missing = indexmap::IndexSet::new();
    for piece in pieces(text) {
        match piece {
            Piece::Text(text) => out += text,
            // Text that is already past the limit will be refused, so it need not grow further.
            Piece::Hole(hole) => match hole.value(scope).filter(|_| out.len() <= limits::OUTPUT_BYTES) {
                Some(value) => out += &print(&value),
                None => {
                    out += hole.written;
                    missing.insert(hole.written);
                }
            },
        }
    }
    Filled { text: out, missing: missing.into_iter().map(str::to_owned).collect() }
}

/// Fills text in which every placeholder must have a value.
pub fn strict(text: &str, scope: &Scope) -> Result<String, Fault> {
    let filled = prose(text, scope);
    match filled.missing.first() {
        _ if filled.text.len() > limits::OUTPUT_BYTES => Err(limits::too_large("the filled text")),
        Some(written) => Err(missing_value(written)),
        None => Ok(filled.text),
    }
}

pub(crate) fn missing_value(written: &str) -> Fault {
    Fault::new("missing-value", format!("`{written}` has no value"))
}

/// Whether a text can be filled before the run starts.
pub fn reads_only_input(text: &str) -> bool {
    holes(text).all(|hole| matches!(hole.root, Root::Input | Root::Variable))
}
