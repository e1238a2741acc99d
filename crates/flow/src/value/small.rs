//! A small value, which is kept whole and in place.
//!
//! A parsed object takes about ten times the room of its text. So the items of a long list, such as the rows of a
//! table, are kept as text, and parsed by whoever looks into one.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use super::{Handle, Kind, Outline, Value};
use crate::{Json, limits};

/// A list's items are kept as text from this one on.
const LONG_LIST: usize = 4096;

#[derive(Debug, Clone)]
pub(super) struct Small {
    pub outline: Outline,
    form: Form,
}

#[derive(Debug, Clone)]
enum Form {
    Parsed(Json),
    Written {
        text: Box<str>,
        /// Only for those who need a reference.
        parsed: OnceLock<Box<Json>>,
    },
}

fn parse(text: &str) -> Json {
    serde_json::from_str(text).expect("it was JSON when it was put away")
}

impl Small {
    pub fn json(&self) -> Cow<'_, Json> {
        match &self.form {
            Form::Parsed(json) => Cow::Borrowed(json),
            Form::Written { text, .. } => Cow::Owned(parse(text)),
        }
    }

    pub fn into_json(self) -> Json {
        match self.form {
            Form::Parsed(json) => json,
            Form::Written { text, .. } => parse(&text),
        }
    }
}

impl Value {
    pub(super) fn small(outline: Outline, json: Json) -> Self {
        Self(Handle::Small(Arc::new(Small { outline, form: Form::Parsed(json) })))
    }

    /// A value again from its outline and what [`Self::as_written`] gave.
    pub fn from_written(outline: Outline, text: impl Into<Box<str>>) -> Self {
        let form = Form::Written { text: text.into(), parsed: OnceLock::new() };
        Self(Handle::Small(Arc::new(Small { outline, form })))
    }

    pub fn is_small(&self) -> bool {
        matches!(self.0, Handle::Small(_))
    }

    /// Its JSON, if it is small. An item of a long list stays parsed from then on, so whoever goes through all the
    /// items of a list takes [`Self::json`].
    pub fn as_small(&self) -> Option<&Json> {
        let Handle::Small(small) = &self.0 else { return None };
        Some(match &small.form {
            Form::Parsed(json) => json,
            Form::Written { text, parsed } => parsed.get_or_init(|| Box::new(parse(text))),
        })
    }

    /// Its JSON, if it is small, without keeping what had to be parsed.
    pub(super) fn peek(&self) -> Option<Cow<'_, Json>> {
        let Handle::Small(small) = &self.0 else { return None };
        Some(small.json())
    }

    /// Its JSON text, if it is kept as that.
    pub fn as_written(&self) -> Option<&str> {
        match &self.0 {
            Handle::Small(small) if let Form::Written { text, .. } = &small.form => Some(text),
            _ => None,
        }
    }

    /// The same value, for looking into more than once.
    pub fn parsed(&self) -> Self {
        self.as_written().map_or_else(|| self.clone(), |text| Self::small(self.outline(), parse(text)))
    }

    /// Whether it is better kept as text when it has this index in a list.
    pub fn is_written_at(&self, index: usize) -> bool {
        let Outline { kind, depth, .. } = self.outline();
        // What is too deep to keep may be too deep to parse.
        index >= LONG_LIST
            && self.is_small()
            && matches!(kind, Kind::List | Kind::Object)
            && depth as usize <= limits::NESTING
    }

    /// The same value, as it is kept at this index of a list.
    pub fn into_item(self, index: usize) -> Self {
        if self.is_written_at(index) && self.as_written().is_none() {
            Self::from_written(self.outline(), serde_json::to_string(&self).expect("a small value is JSON"))
        } else {
            self
        }
    }
}

/// A list. Collecting into it never holds all the items of a long one parsed.
impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::list(items)
    }
}
