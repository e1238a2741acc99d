//! Placeholders: filling them into text and values, in one pass.

mod excerpt;
mod fields;
mod inputs;
mod mappings;
mod names;
mod rename;
mod render;
mod rewrite;
mod scan;
mod splice;
mod tags;
mod tree;
mod value;
mod variables;

use std::borrow::Cow;

pub use excerpt::excerpt;
pub use fields::Use;
pub(crate) use fields::{Field, Fields, Reading};
pub use inputs::{Undeclared, check_input_spelling, undeclared_inputs, unset_inputs, with_new_defaults};
pub use mappings::{Mapped, check_passed_inputs, mappings, pick};
pub(crate) use mappings::{Mapper, optional_key};
pub(crate) use names::Names;
pub use rename::{NewNames, reading_step, rename, rename_within};
pub use render::Rendering;
pub(crate) use rewrite::{NEWER_PATHS, has_newer_markup, replace_texts};
pub use rewrite::{Placeholder, raw, rewrite};
pub(crate) use scan::{
    Hole, Piece, Root, holes, holes_with, is_key, opens_raw, pieces, secrets_in, split_path, unclaimed,
};
pub(crate) use splice::{range_in, with_insertions};
pub(crate) use tree::{Part, Tree};
pub use variables::{fill_variables, variables};

pub use crate::scope::Clash;
use crate::{Code, Fault, Json, Scope, limits, words};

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
    fill(text, scope, true)
}

/// Fills text in which every placeholder must have a value.
pub fn strict(text: &str, scope: &Scope) -> Result<String, Fault> {
    fill(text, scope, false).map(|filled| filled.text)
}

fn fill(text: &str, scope: &Scope, is_lenient: bool) -> Result<Filled, Fault> {
    let mut out = Filling::new(is_lenient);
    out.text.reserve(text.len());
    for piece in pieces(text, Names::Run(scope)) {
        match piece {
            Piece::Text(text) => out.push(text)?,
            Piece::Hole(hole) if hole.root == Root::Tagged && scope.worked_out.is_none() => {
                return render::render(text, scope, is_lenient);
            }
            Piece::Hole(hole) => out.push_hole(hole, scope)?,
        }
    }
    Ok(out.into())
}

/// A text that is being filled.
struct Filling<'a> {
    text: String,
    missing: indexmap::IndexSet<&'a str>,
    /// What a dry run has no value for may stay as written.
    is_lenient: bool,
}

impl<'a> Filling<'a> {
    fn new(is_lenient: bool) -> Self {
        Self { text: String::new(), missing: Default::default(), is_lenient }
    }

    fn push(&mut self, text: &str) -> Result<(), Fault> {
        if self.text.len() + text.len() > limits::OUTPUT_BYTES {
            return Err(limits::too_large(words!(values.filled_text)));
        }
        self.text += text;
        Ok(())
    }

    fn push_hole(&mut self, hole: Hole<'a>, scope: &Scope) -> Result<(), Fault> {
        match hole.text(scope) {
            Ok(text) => self.push(&text),
            Err(fault) => self.leave(hole.written, hole.written, fault, scope),
        }
    }

    /// Leaves a part as it is written and notes its cause, if a dry run excuses the fault.
    fn leave(&mut self, written: &str, cause: &'a str, fault: Fault, scope: &Scope) -> Result<(), Fault> {
        if !(self.is_lenient && scope.excuses(&fault)) {
            return Err(fault);
        }
        self.missing.insert(cause);
        self.push(written)
    }
}

impl From<Filling<'_>> for Filled {
    fn from(out: Filling) -> Self {
        Self { text: out.text, missing: out.missing.into_iter().map(str::to_owned).collect() }
    }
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
