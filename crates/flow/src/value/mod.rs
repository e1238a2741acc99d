//! The values that steps take and give.
//!
//! A [`Value`] is a handle to JSON. A small one simply holds it. A large one holds a text, or the handles of its items
//! or fields, so that values which have a large part in common share it. Once a large value is stored, it lets go of
//! its [`Content`] and reads it again from its [`Source`] when it is needed. That is why reading can fail.
//!
//! ```
//! use turnwise_flow::Value;
//!
//! let report = Value::from(serde_json::json!({ "text": "x".repeat(5000) }));
//! // The text is not copied.
//! let both = Value::list([report.clone(), report]);
//! let text = both.item(1)?.unwrap().field("text")?.unwrap();
//! assert_eq!(text.text()?.unwrap().len(), 5000);
//! # Ok::<(), turnwise_flow::Fault>(())
//! ```

mod cache;
mod json;
mod large;
mod replace;
mod small;

use std::sync::Arc;

pub use cache::Cache;
use indexmap::IndexMap;
pub use json::beginning;
use large::Large;
pub use large::{Content, Hash, Source};

pub use replace::Replacement;
use serde::{Deserialize, Serialize};
use small::Small;

use crate::{Fault, Json, Map, Words, limits, words};

/// A value up to this size is kept whole and in place, which costs less than referring to it.
pub const SMALL_BYTES: u64 = 1024;

pub type Fields = IndexMap<String, Value>;

/// A handle to JSON. Cloning it copies no data.
#[derive(Debug, Clone)]
pub struct Value(Handle);

#[derive(Debug, Clone)]
enum Handle {
    Small(Arc<Small>),
    Large(Arc<Large>),
}

/// What is known of a value without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub kind: Kind,
    /// About how many bytes it takes when it is written out. A shared part counts each time that it appears.
    pub size: u64,
    /// The levels of lists and objects around its innermost part.
    pub depth: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// `null`, a boolean or a number.
    Plain,
    Text,
    List,
    Object,
}

impl Outline {
    fn empty(kind: Kind) -> Self {
        Self { kind, size: 2, depth: 0 }
    }

    /// With one more item, whose key is empty, or one more field.
    fn with(self, key: &str, part: Self) -> Self {
        let size = self.size.saturating_add(part.size).saturating_add(key.len() as u64);
        Self { kind: self.kind, size, depth: self.depth.max(part.depth + 1) }
    }
}

impl Default for Value {
    fn default() -> Self {
        Json::Null.into()
    }
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Vec<Self> = items.into_iter().enumerate().map(|(index, item)| item.into_item(index)).collect();
        let outline = items.iter().fold(Outline::empty(Kind::List), |all, item| all.with("", item.outline()));
        if outline.size > SMALL_BYTES {
            return Self::large(outline, Content::List(items.into()));
        }
        Self::small(outline, items.into_iter().filter_map(Self::into_small).collect())
    }

    /// A key that comes again keeps its first place and takes the later value.
    pub fn object(fields: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let fields: Vec<(String, Self)> = fields.into_iter().map(|(key, field)| (key.into(), field)).collect();
        let with_repeats =
            fields.iter().fold(Outline::empty(Kind::Object), |all, (key, field)| all.with(key, field.outline()));
        if with_repeats.size <= SMALL_BYTES {
            return Map::from_iter(fields.into_iter().filter_map(|(key, field)| Some((key, field.into_small()?))))
                .into();
        }
        let fields = Fields::from_iter(fields);
        let outline =
            fields.iter().fold(Outline::empty(Kind::Object), |all, (key, field)| all.with(key, field.outline()));
        if outline.size > SMALL_BYTES {
            return Self::large(outline, Content::Object(Arc::new(fields)));
        }
        Self::small(outline, fields.into_iter().filter_map(|(key, field)| Some((key, field.into_small()?))).collect())
    }

    /// Later keys win. A value that has no keys replaces all before it.
    pub fn merge(values: &[&Self]) -> Result<Self, Fault> {
        let objects = values.iter().rev().take_while(|value| value.kind() == Kind::Object).count();
        if let (0 | 1, Some(last)) = (objects, values.last()) {
            return Ok(Self::clone(last));
        }
        let mut merged = Fields::new();
        for value in &values[values.len() - objects..] {
            merged.extend(Arc::unwrap_or_clone(value.fields()?.unwrap_or_default()));
        }
        Ok(Self::object(merged))
    }

    fn into_small(self) -> Option<Json> {
        match self.0 {
            Handle::Small(small) => Some(Arc::unwrap_or_clone(small).into_json()),
            Handle::Large(_) => None,
        }
    }

    pub fn outline(&self) -> Outline {
        match &self.0 {
            Handle::Small(small) => small.outline,
            Handle::Large(large) => large.outline,
        }
    }

    pub fn kind(&self) -> Kind {
        self.outline().kind
    }

    /// Refuses a value that is too large or too deep to keep, without reading it. `what` names it in the message.
    pub fn check(&self, what: impl Fn() -> Words) -> Result<(), Fault> {
        let Outline { size, depth, .. } = self.outline();
        if let Some(fault) = self.fault() {
            Err(fault)
        } else if depth as usize > limits::NESTING {
            Err(limits::too_deep(what()))
        } else if size > limits::VALUE_BYTES {
            let most = limits::VALUE_BYTES >> 30;
            Err(Fault::new("too-large", words!(values.too_large_in_all, what = what(), most)))
        } else {
            Ok(())
        }
    }

    /// `None` unless it is an object with this key.
    pub fn field(&self, key: &str) -> Result<Option<Self>, Fault> {
        match self.peek() {
            Some(json) => Ok(json.get(key).cloned().map(Self::from)),
            None => Ok(self.fields()?.and_then(|fields| fields.get(key).cloned())),
        }
    }

    /// Whether it has this key. One that cannot be read may have any, and reading the key then says what is wrong.
    pub fn may_have(&self, key: &str) -> bool {
        match self.peek() {
            Some(json) => json.get(key).is_some(),
            None => !matches!(self.field(key), Ok(None)),
        }
    }

    /// `None` unless it is a list that is long enough.
    pub fn item(&self, index: usize) -> Result<Option<Self>, Fault> {
        match self.peek() {
            Some(json) => Ok(json.get(index).cloned().map(Self::from)),
            None => Ok(self.items()?.and_then(|items| items.get(index).map(Self::parsed))),
        }
    }

    /// A field, or the item whose index this is.
    pub fn part(&self, key: &str) -> Result<Option<Self>, Fault> {
        match self.kind() {
            Kind::List => key.parse().map_or(Ok(None), |index| self.item(index)),
            _ => self.field(key),
        }
    }

    /// `None` unless it is a text.
    pub fn text(&self) -> Result<Option<Arc<str>>, Fault> {
        match self.content_if(Kind::Text)? {
            Some(Content::Text(text)) => Ok(Some(text)),
            _ => Ok(None),
        }
    }

    /// `None` unless it is a list.
    pub fn items(&self) -> Result<Option<Arc<[Self]>>, Fault> {
        match self.content_if(Kind::List)? {
            Some(Content::List(items)) => Ok(Some(items)),
            _ => Ok(None),
        }
    }

    /// `None` unless it is an object.
    pub fn fields(&self) -> Result<Option<Arc<Fields>>, Fault> {
        match self.content_if(Kind::Object)? {
            Some(Content::Object(fields)) => Ok(Some(fields)),
            _ => Ok(None),
        }
    }

    fn content_if(&self, kind: Kind) -> Result<Option<Content>, Fault> {
        if self.kind() == kind { self.content() } else { Ok(None) }
    }

    /// Its outermost level. `None` for `null`, a boolean or a number.
    pub fn content(&self) -> Result<Option<Content>, Fault> {
        match &self.0 {
            Handle::Small(small) => Ok(json::split(Small::clone(small).into_json())),
            Handle::Large(large) => large.read().map(Some),
        }
    }

    /// Whether the two are the same JSON. The order of keys does not count.
    pub fn equals(&self, other: &Self) -> Result<bool, Fault> {
        match (&self.0, &other.0) {
            _ if self.outline() != other.outline() => return Ok(false),
            (Handle::Small(one), Handle::Small(other)) => return Ok(one.json() == other.json()),
            (Handle::Large(one), Handle::Large(other)) if Arc::ptr_eq(one, other) => return Ok(true),
            _ if self.hash().is_some() && self.hash() == other.hash() => return Ok(true),
            _ => {}
        }
        match (self.content()?, other.content()?) {
            (Some(Content::Text(one)), Some(Content::Text(other))) => Ok(one == other),
            (Some(Content::List(one)), Some(Content::List(other))) if one.len() == other.len() => {
                all_equal(one.iter().zip(other.iter().map(Some)))
            }
            (Some(Content::Object(one)), Some(Content::Object(other))) if one.len() == other.len() => {
                all_equal(one.iter().map(|(key, field)| (field, other.get(key))))
            }
            _ => Ok(false),
        }
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, Option<&'a Value>)>) -> Result<bool, Fault> {
    for (one, other) in pairs {
        if !other.map_or(Ok(false), |other| one.equals(other))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A value that cannot be read equals nothing.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other).unwrap_or(false)
    }
}
