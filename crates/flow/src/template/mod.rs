//! Placeholders: filling them into text and values, in one pass.

mod fields;
mod inputs;
mod mappings;
mod rename;
mod rewrite;
mod scan;
mod value;
mod variables;

use std::borrow::Cow;

pub use fields::Use;
pub(crate) use fields::{Field, Fields, Reading};
pub use inputs::{Undeclared, check_input_spelling, undeclared_inputs, unset_inputs, with_new_defaults};
pub use mappings::{Mapped, check_passed_inputs, mappings, pick};
pub(crate) use mappings::{Mapper, optional_key};
pub use rename::{NewNames, rename};
pub(crate) use rewrite::replace_texts;
pub use rewrite::{Placeholder, raw, rewrite};
pub(crate) use scan::{
    Hole, Names, Piece, Root, holes, holes_with, opens_raw, pieces, secrets_in, split_path, unclaimed,
};
pub use variables::{fill_variables, variables};

pub use crate::scope::Clash;
use crate::{Code, Fault, Json, Scope, limits};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filled {
    pub text: String,
    /// The placeholders that a dry run left as written, each once.
    pub missing: Vec<String>,
}

/// A value as text: a string as it is, anything else as JSON.
pub fn print(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// Fills text for a person or a model. Only where a dry run has made values up may a placeholder stay as written.
pub fn prose(text: &str, scope: &Scope) -> Result<Filled, Fault> {
    fill(text, scope, |fault| scope.excuses(fault))
}

/// Fills text in which every placeholder must have a value.
pub fn strict(text: &str, scope: &Scope) -> Result<String, Fault> {
    fill(text, scope, |_| false).map(|filled| filled.text)
}

fn fill(text: &str, scope: &Scope, is_excused: impl Fn(&Fault) -> bool) -> Result<Filled, Fault> {
    let mut out = String::with_capacity(text.len());
    let mut missing = indexmap::IndexSet::new();
    for piece in pieces(text, Names::Run(scope)) {
        match piece {
            Piece::Text(text) => out += text,
            Piece::Hole(hole) => match hole.text(scope) {
                Ok(text) => out += &text,
                Err(fault) if is_excused(&fault) => {
                    out += hole.written;
                    missing.insert(hole.written);
                }
                Err(fault) => return Err(fault),
            },
        }
        if out.len() > limits::OUTPUT_BYTES {
            return Err(limits::too_large("the filled text"));
        }
    }
    Ok(Filled { text: out, missing: missing.into_iter().map(str::to_owned).collect() })
}

impl Scope {
    /// Whether the fault may come from a value that a dry run made up.
    pub fn excuses(&self, fault: &Fault) -> bool {
        self.made_up && (fault.is(Code::MissingValue) || fault.is(Code::ExpressionFailed))
    }
}

/// Whether a text can be filled before the run starts.
pub fn reads_only_input(text: &str) -> bool {
    holes(text).all(|hole| matches!(hole.root, Root::Input | Root::Variable))
        && !unclaimed(text, Names::Fixed).any(|text| text.contains("{{"))
}
