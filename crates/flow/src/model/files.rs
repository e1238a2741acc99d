//! The files that a flow carries: its prompts and its scripts.

use std::{borrow::Cow, sync::Arc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::fields;

/// By their paths from the flow's folder, written with `/`.
pub type Files = Arc<IndexMap<String, CarriedFile>>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(untagged)]
pub enum CarriedFile {
    Text(String),
    Detailed(FileDetails),
}

fields! {
    /// A file that can be run, or that is not text.
    pub struct FileDetails {
        pub text: Option<String>,
        pub base64: Option<String>,
        pub executable: bool,
    }
}

impl CarriedFile {
    pub fn new(bytes: Vec<u8>, executable: bool) -> Self {
        match String::from_utf8(bytes) {
            Ok(text) if !executable => Self::Text(text),
            Ok(text) => Self::Detailed(FileDetails { text: Some(text), base64: None, executable }),
            Err(binary) => {
                let base64 = Some(BASE64_STANDARD.encode(binary.as_bytes()));
                Self::Detailed(FileDetails { text: None, base64, executable })
            }
        }
    }

    pub fn text(&self) -> Option<&String> {
        match self {
            Self::Text(text) => Some(text),
            Self::Detailed(details) => details.text.as_ref(),
        }
    }

    pub(crate) fn text_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Text(text) => Some(text),
            Self::Detailed(details) => details.text.as_mut(),
        }
    }

    /// `None` unless it has either a text or sound base64.
    pub fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Detailed(FileDetails { text: None, base64: Some(coded), .. }) => {
                BASE64_STANDARD.decode(coded.trim()).ok().map(Cow::Owned)
            }
            Self::Detailed(FileDetails { base64: Some(_), .. }) => None,
            _ => self.text().map(|text| text.as_bytes().into()),
        }
    }

    pub fn is_executable(&self) -> bool {
        matches!(self, Self::Detailed(details) if details.executable)
    }
}
