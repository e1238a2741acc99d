//! A program to start. Its JSON has the holes of its secrets and variables, so another machine can fill in its own.

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::text_encoding;
use crate::{Fault, Sealed, sealed::Parts};

/// A program to start.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Process {
    pub argv: Vec<Sealed>,
    /// A script to put in a file, whose path is then the last argument.
    pub script: Option<String>,
    pub cwd: Option<Sealed>,
    /// The step's own variables, and those that carry values into its command.
    pub env: Vec<(String, Sealed)>,
    pub inherit: Vec<String>,
    pub stdin: Option<Sealed>,
    pub encoding: Option<&'static Encoding>,
    /// The command or the arguments as the flow has them, without values.
    pub written: String,
    /// The command for a person to read. It is never run.
    pub shown: String,
}

impl Process {
    /// Whether anything that the program is given holds this text.
    pub fn mentions(&self, text: &str) -> bool {
        let values = self.env.iter().map(|(_, value)| value);
        let mut given = self.argv.iter().chain(values).chain(&self.cwd).chain(&self.stdin);
        given.any(|sealed| sealed.contains(text)) || self.script.as_ref().is_some_and(|script| script.contains(text))
    }

    /// The process with a change made in each text that the program is given.
    pub fn with_texts(&self, change: impl Fn(&str) -> String) -> Self {
        let changed = |sealed: &Sealed| sealed.with_texts(&change);
        Self {
            argv: self.argv.iter().map(changed).collect(),
            script: self.script.as_deref().map(&change),
            cwd: self.cwd.as_ref().map(changed),
            env: self.env.iter().map(|(name, value)| (name.clone(), changed(value))).collect(),
            inherit: self.inherit.clone(),
            stdin: self.stdin.as_ref().map(changed),
            encoding: self.encoding,
            written: self.written.clone(),
            shown: self.shown.clone(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    argv: Vec<Parts>,
    script: Option<String>,
    cwd: Option<Parts>,
    env: Vec<(String, Parts)>,
    inherit: Vec<String>,
    stdin: Option<Parts>,
    encoding: Option<String>,
    written: String,
    shown: String,
}

impl From<Process> for Stored {
    fn from(process: Process) -> Self {
        Self {
            argv: process.argv.into_iter().map(Parts::from).collect(),
            script: process.script,
            cwd: process.cwd.map(Parts::from),
            env: process.env.into_iter().map(|(name, value)| (name, value.into())).collect(),
            inherit: process.inherit,
            stdin: process.stdin.map(Parts::from),
            encoding: process.encoding.map(|encoding| encoding.name().to_owned()),
            written: process.written,
            shown: process.shown,
        }
    }
}

impl TryFrom<Stored> for Process {
    type Error = Fault;

    fn try_from(stored: Stored) -> Result<Self, Fault> {
        Ok(Self {
            argv: stored.argv.into_iter().map(Sealed::from).collect(),
            script: stored.script,
            cwd: stored.cwd.map(Sealed::from),
            env: stored.env.into_iter().map(|(name, value)| (name, value.into())).collect(),
            inherit: stored.inherit,
            stdin: stored.stdin.map(Sealed::from),
            encoding: stored.encoding.as_deref().map(text_encoding).transpose()?,
            written: stored.written,
            shown: stored.shown,
        })
    }
}
