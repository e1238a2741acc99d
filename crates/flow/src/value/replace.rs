//! Replacing a text in many values that share parts.

use std::collections::HashMap;

use super::{Content, Hash, Value};
use crate::{Fault, Json};

/// Puts `to` for `from` in texts. A stored part is read once, however many values have it.
pub struct Replacement {
    from: String,
    to: String,
    /// What each stored part has become. `None` if it stays as it is.
    known: HashMap<Hash, Option<Value>>,
}

impl Replacement {
    pub fn new(from: String, to: String) -> Self {
        Self { from, to, known: HashMap::new() }
    }

    /// `None` if the value stays as it is. Its parts that do are shared.
    pub fn apply(&mut self, value: &Value) -> Result<Option<Value>, Fault> {
        if value.as_small().is_some_and(|json| !self.is_in(json)) {
            return Ok(None);
        }
        if let Some(known) = value.hash().and_then(|hash| self.known.get(&hash)) {
            return Ok(known.clone());
        }
        let replaced = match value.content()? {
            None => None,
            Some(Content::Text(text)) => text.contains(&self.from).then(|| text.replace(&self.from, &self.to).into()),
            Some(Content::List(items)) => self.apply_to_all(items.iter())?.map(Value::list),
            Some(Content::Object(fields)) => {
                self.apply_to_all(fields.values())?.map(|replaced| Value::object(fields.keys().zip(replaced)))
            }
        };
        if let Some(hash) = value.hash() {
            self.known.insert(hash, replaced.clone());
        }
        Ok(replaced)
    }

    fn apply_to_all<'a>(&mut self, parts: impl Iterator<Item = &'a Value>) -> Result<Option<Vec<Value>>, Fault> {
        let (mut all, mut is_changed) = (Vec::new(), false);
        for part in parts {
            let replaced = self.apply(part)?;
            is_changed |= replaced.is_some();
            all.push(replaced.unwrap_or_else(|| part.clone()));
        }
        Ok(is_changed.then_some(all))
    }

    fn is_in(&self, json: &Json) -> bool {
        match json {
            Json::String(text) => text.contains(&self.from),
            Json::Array(items) => items.iter().any(|item| self.is_in(item)),
            Json::Object(fields) => fields.values().any(|field| self.is_in(field)),
            _ => false,
        }
    }
}
