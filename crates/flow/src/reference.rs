use std::{fmt, str::FromStr};

use semver::Version;

use crate::{Fault, words};

/// A library flow: `id`, `id@1.2.0` or `id@latest`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    pub id: String,
    /// `None` means the latest.
    pub version: Option<Version>,
}

impl FromStr for Reference {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        let refuse = || Fault::new("invalid-reference", words!(values.not_a_reference, text));
        let (id, version) = text.trim().rsplit_once('@').unwrap_or((text.trim(), "latest"));
        if id.is_empty() {
            return Err(refuse());
        }
        let version = (version != "latest").then(|| version.parse()).transpose().map_err(|_| refuse())?;
        Ok(Self { id: id.to_owned(), version })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => write!(out, "{}@{version}", self.id),
            None if self.id.contains('@') => write!(out, "{}@latest", self.id),
            None => out.write_str(&self.id),
        }
    }
}
