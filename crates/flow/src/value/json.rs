//! Values from JSON, and JSON from values.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};

use super::{Content, Kind, Outline, SMALL_BYTES, Value};
use crate::{Fault, Json, Map, limits, words};

impl From<Json> for Value {
    fn from(json: Json) -> Self {
        if let Some(outline) = outline_if_small(&json) {
            return Self::small(outline, json);
        }
        match json {
            Json::String(text) => Self::large(outline_of_text(&text), Content::Text(text.into())),
            Json::Array(items) => Self::list(items.into_iter().map(Self::from)),
            Json::Object(fields) => Self::object(fields.into_iter().map(|(key, field)| (key, field.into()))),
            plain => Self::small(Outline::empty(Kind::Plain), plain),
        }
    }
}

impl From<Map> for Value {
    fn from(fields: Map) -> Self {
        Json::Object(fields).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Json::String(text).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Json::from(text).into()
    }
}

fn outline_of_text(text: &str) -> Outline {
    Outline { kind: Kind::Text, size: text.len().max(1) as u64, depth: 0 }
}

/// It gives up as soon as the JSON proves to be large.
fn outline_if_small(json: &Json) -> Option<Outline> {
    let if_small = |outline: Outline| (outline.size <= SMALL_BYTES).then_some(outline);
    let add = |all: Outline, key: &str, part: &Json| if_small(all.with(key, outline_if_small(part)?));
    match json {
        Json::String(text) => if_small(outline_of_text(text)),
        Json::Array(items) => items.iter().try_fold(Outline::empty(Kind::List), |all, item| add(all, "", item)),
        Json::Object(fields) => {
            fields.iter().try_fold(Outline::empty(Kind::Object), |all, (key, field)| add(all, key, field))
        }
        _ => Some(Outline::empty(Kind::Plain)),
    }
}

pub(super) fn split(json: Json) -> Option<Content> {
    match json {
        Json::String(text) => Some(Content::Text(text.into())),
        Json::Array(items) => Some(Content::List(items.into_iter().map(Value::from).collect())),
        Json::Object(fields) => {
            Some(Content::Object(Arc::new(fields.into_iter().map(|(key, field)| (key, field.into())).collect())))
        }
        _ => None,
    }
}

impl Value {
    /// All of it in memory at once, which is refused above [`limits::OUTPUT_BYTES`]. Serializing has no such limit,
    /// since it reads one part at a time.
    pub fn json(&self) -> Result<Cow<'_, Json>, Fault> {
        if let Some(json) = self.peek() {
            return Ok(json);
        }
        if self.outline().size > limits::OUTPUT_BYTES as u64 {
            return Err(limits::too_large(words!(values.read_whole)));
        }
        Ok(Cow::Owned(match self.content()? {
            None => Json::Null,
            Some(Content::Text(text)) => Json::from(&*text),
            Some(Content::List(items)) => items.iter().map(Self::to_json).collect::<Result<_, _>>()?,
            Some(Content::Object(fields)) => {
                fields.iter().map(|(key, field)| Ok((key, field.to_json()?))).collect::<Result<_, Fault>>()?
            }
        }))
    }

    /// As [`Self::json`].
    pub fn into_json(self) -> Result<Json, Fault> {
        if self.is_small() { Ok(self.into_small().unwrap_or_default()) } else { self.to_json() }
    }

    /// As [`Self::json`].
    pub fn to_json(&self) -> Result<Json, Fault> {
        self.json().map(Cow::into_owned)
    }

    /// The first characters of its JSON, and `…` if there are more. It reads no more than those.
    pub fn beginning(&self, chars: usize) -> Result<String, Fault> {
        let mut text = String::new();
        self.write_up_to(chars, &mut text)?;
        Ok(beginning(&text, chars))
    }

    /// Appends its JSON until the text has more than `chars` characters. Returns whether there is room for more.
    fn write_up_to(&self, chars: usize, text: &mut String) -> Result<bool, Fault> {
        let quoted = |text: &str| Json::from(beginning(text, chars)).to_string();
        if let Some(json) = self.peek() {
            *text += &json.to_string();
        } else if let Some(own) = self.text()? {
            *text += &quoted(&own);
        } else if let Some(content) = self.content()? {
            let keys = if let Content::Object(fields) = &content { Some(fields) } else { None };
            text.push(if keys.is_some() { '{' } else { '[' });
            for (index, part) in content.parts().enumerate() {
                if index > 0 {
                    text.push(',');
                }
                if let Some((key, _)) = keys.and_then(|fields| fields.get_index(index)) {
                    *text += &(quoted(key) + ":");
                }
                if !part.write_up_to(chars, text)? {
                    return Ok(false);
                }
            }
            text.push(if keys.is_some() { '}' } else { ']' });
        }
        Ok(text.chars().nth(chars).is_none())
    }
}

/// The first characters of a text, and `…` if there are more.
pub fn beginning(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(json) = self.peek() {
            return json.serialize(serializer);
        }
        match self.content().map_err(S::Error::custom)? {
            None => serializer.serialize_unit(),
            Some(Content::Text(text)) => serializer.serialize_str(&text),
            Some(Content::List(items)) => serializer.collect_seq(items.iter()),
            Some(Content::Object(fields)) => serializer.collect_map(fields.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(Self::from)
    }
}

impl PartialEq<Json> for Value {
    fn eq(&self, other: &Json) -> bool {
        self.json().is_ok_and(|json| *json == *other)
    }
}
