//! Filling the values of a transform's `mappings` or a call's `inputs`.

use indexmap::IndexMap;

use super::{Hole, prose};
use crate::{
    Fault, Json, Map, Scope,
    limits::{Allowance, Effort},
};

pub fn mappings(written: &IndexMap<String, Json>, scope: &Scope) -> Result<Map, Fault> {
    Mapper::new(scope, Allowance::new("the inputs' total", Effort::Full)).map(written)
}

pub(crate) struct Mapper<'a> {
    scope: &'a Scope,
    room: Allowance<'a>,
    /// The paths and placeholders that had no value.
    pub missing: Vec<String>,
}

impl<'a> Mapper<'a> {
    pub fn new(scope: &'a Scope, room: Allowance<'a>) -> Self {
        Self { scope, room, missing: Vec::new() }
    }

    /// Each value is a path such as `up.get.json`, or any value with placeholders.
    /// A path or lone placeholder keeps its type, and leaves its key out if it has no value.
    pub fn map(&mut self, written: &IndexMap<String, Json>) -> Result<Map, Fault> {
        let mut filled = Map::new();
        for (key, value) in written {
            let value = match value.as_str().and_then(Hole::bare) {
                Some(path) => self.typed(path, 1)?,
                None => self.fill(value, 1)?,
            };
            filled.extend(value.map(|value| (key.clone(), value)));
        }
        Ok(filled)
    }

    pub fn text(&mut self, text: &str) -> Result<Json, Fault> {
        let filled = prose(text, self.scope);
        self.missing.extend(filled.missing);
        self.room.spend(filled.text.len(), 0).map(|()| filled.text.into())
    }

    fn typed(&mut self, hole: Hole, depth: usize) -> Result<Option<Json>, Fault> {
        let value = hole.value(self.scope);
        self.missing.extend(value.is_none().then(|| hole.written.to_owned()));
        value.map(|value| self.room.take(&value, depth).map(|()| value.into_owned())).transpose()
    }

    fn fill(&mut self, value: &Json, depth: usize) -> Result<Option<Json>, Fault> {
        Ok(Some(match value {
            Json::String(text) if let Some(hole) = Hole::lone(text) => return self.typed(hole, depth),
            Json::String(text) => self.text(text)?,
            Json::Array(items) => {
                let filled = items.iter().map(|item| self.fill(item, depth + 1).map(Option::unwrap_or_default));
                filled.collect::<Result<_, _>>()?
            }
            Json::Object(fields) => {
                let filled = fields.iter().filter_map(|(key, field)| {
                    Some(self.fill(field, depth + 1).transpose()?.map(|field| (key, field)))
                });
                filled.collect::<Result<_, _>>()?
            }
            other => other.clone(),
        }))
    }
}
