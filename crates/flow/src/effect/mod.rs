//! Commands and requests with their values filled in, so that each value stays data.

mod bash;
mod channel;
mod exec;
mod fetch;
mod files;
mod interpreter;
mod lines;
mod literals;
mod powershell;
mod process;
mod strict;
mod variables;

pub use channel::is_loopback;
pub use exec::Shell;
pub(crate) use exec::{check_argv, command_holes};
pub use fetch::Request;
pub(crate) use fetch::is_token;
pub use files::{Destination, FileJob, Layout, Reading, Style, Writing};
pub use process::Process;
pub(crate) use strict::LENIENT;
pub use strict::STOPPED_AT;
pub use variables::reads_variable;
pub(crate) use variables::{file_path, without_variables};

use crate::{
    Fault, Json, Scope, Sealed, limits,
    sealed::Encoding,
    template::{self, Hole, Names, Piece, Root},
    words,
};

/// The encoding that a step's `encoding` names.
pub fn text_encoding(label: &str) -> Result<&'static encoding_rs::Encoding, Fault> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| Fault::new("invalid-value", words!(commands.not_an_encoding, label)))
}

impl Sealed {
    fn push_hole(&mut self, hole: Hole, scope: &Scope, encoding: Encoding) -> Result<(), Fault> {
        if hole.root == Root::Secret {
            self.push_secret(hole.path, encoding);
            return Ok(());
        }
        match encoding {
            Encoding::JsonValue => self.push(&hole.value(scope)?.to_string()),
            _ => self.push(&encoding.encode(&hole.text(scope)?, hole.written)?),
        }
        if self.size() > limits::OUTPUT_BYTES { Err(limits::too_large(words!(values.filled_text))) } else { Ok(()) }
    }

    fn filled(text: &str, scope: &Scope, encoding: Encoding) -> Result<Self, Fault> {
        let mut out = Self::default();
        for piece in template::pieces(text, Names::Run(scope)) {
            match piece {
                Piece::Text(text) => out.push(text),
                Piece::Hole(hole) => out.push_hole(hole, scope, encoding)?,
            }
        }
        Ok(out)
    }

    /// A field where text is meant but a file may hold a number or the like.
    fn filled_value(value: &Json, scope: &Scope, encoding: Encoding) -> Result<Self, Fault> {
        match value {
            Json::String(text) => Self::filled(text, scope, encoding),
            other => {
                let mut out = Self::default();
                out.push_json(other, scope).map(|()| out)
            }
        }
    }

    /// Writes a value as JSON text. A lone placeholder keeps its type.
    fn push_json(&mut self, value: &Json, scope: &Scope) -> Result<(), Fault> {
        match value {
            Json::String(text) if let Some(hole) = Hole::lone(text, Names::Run(scope)) => {
                self.push_hole(hole, scope, Encoding::JsonValue)?
            }
            Json::String(text) => {
                self.push("\"");
                for piece in template::pieces(text, Names::Run(scope)) {
                    match piece {
                        Piece::Text(text) => self.push(&Encoding::InJsonString.encode(text, "")?),
                        Piece::Hole(hole) => self.push_hole(hole, scope, Encoding::InJsonString)?,
                    }
                }
                self.push("\"");
            }
            Json::Array(items) => {
                self.push("[");
                for (index, item) in items.iter().enumerate() {
                    self.push(if index > 0 { "," } else { "" });
                    self.push_json(item, scope)?;
                }
                self.push("]");
            }
            Json::Object(fields) => {
                self.push("{");
                for (index, (key, field)) in fields.iter().enumerate() {
                    self.push(&format!("{}{}:", if index > 0 { "," } else { "" }, Json::from(&**key)));
                    self.push_json(field, scope)?;
                }
                self.push("}");
            }
            other => self.push(&other.to_string()),
        }
        Ok(())
    }
}
