//! Filling the values of a transform's `mappings` or a call's `inputs`, and picking keys.

use indexmap::IndexMap;

use super::{Hole, Names, prose, value::near_key};
use crate::{
    Fault, Json, Map, Scope, Value,
    limits::{Allowance, Effort},
    schema::check_inputs,
    value::Fields,
    words,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mapped {
    pub values: Fields,
    /// The paths, placeholders and keys that a dry run had no value for.
    pub missing: Vec<String>,
}

pub fn mappings(written: &IndexMap<String, Json>, scope: &Scope) -> Result<Mapped, Fault> {
    let mut mapper = Mapper::new(scope, Allowance::new(&|| words!(values.all_inputs), Effort::Full));
    Ok(Mapped { values: mapper.map(written)?, missing: mapper.missing })
}

/// As [`check_inputs`], for inputs that are values already. Those that pass unchanged are shared and not copied.
pub fn check_passed_inputs(declared: &IndexMap<String, Json>, mut given: Fields) -> Result<Value, Fault> {
    let mut to_check = Map::new();
    for name in declared.keys() {
        if let Some(value) = given.get(name) {
            to_check.insert(name.clone(), value.to_json()?);
        }
    }
    for (name, checked) in check_inputs(declared, to_check)? {
        if given.get(&name).is_none_or(|value| *value != checked) {
            given.insert(name, checked.into());
        }
    }
    let input = Value::object(given);
    input.check(|| words!(values.input)).map(|()| input)
}

/// The name in `name?`, which marks a key that may be absent.
pub(crate) fn optional_key(written: &str) -> Option<&str> {
    written.strip_suffix('?')
}

/// The listed keys of a value. Each must be there, unless it ends in `?` or `may_lack` says so.
pub fn pick(from: &Value, keys: &[String], scope: &Scope, may_lack: Option<&Json>) -> Result<Mapped, Fault> {
    let mut picked = Mapped::default();
    for written in keys {
        let optional = optional_key(written).filter(|_| !from.may_have(written));
        let key = optional.unwrap_or(written);
        match from.field(key)? {
            Some(value) => {
                picked.values.insert(key.to_owned(), value);
            }
            None if optional.is_some() || may_lack.is_some_and(|names| names.get(key).is_some()) => {}
            None if scope.made_up => picked.missing.push(key.to_owned()),
            None => {
                let hint = near_key(key, from);
                let message = words!(placeholders.nothing_to_keep, key, hint);
                return Err(Fault::new("missing-value", message));
            }
        }
    }
    Ok(picked)
}

pub(crate) struct Mapper<'a> {
    scope: &'a Scope,
    room: Allowance<'a>,
    /// The paths and placeholders that a dry run had no value for.
    pub missing: Vec<String>,
}

impl<'a> Mapper<'a> {
    pub fn new(scope: &'a Scope, room: Allowance<'a>) -> Self {
        Self { scope, room, missing: Vec::new() }
    }

    /// Each value is a path such as `up.get.json`, or any value with placeholders. A path or lone placeholder keeps
    /// its type, and leaves its key out if it gives `omit` or an optional input that was not given.
    pub fn map(&mut self, written: &IndexMap<String, Json>) -> Result<Fields, Fault> {
        let mut filled = Fields::new();
        for (key, value) in written {
            let value = match value.as_str().and_then(|text| Hole::bare(text, Names::Run(self.scope))) {
                Some(path) => self.typed(path, 1)?,
                None => self.fill(value, 1)?,
            };
            filled.extend(value.map(|value| (key.clone(), value)));
        }
        Ok(filled)
    }

    pub fn text(&mut self, text: &str) -> Result<Value, Fault> {
        let filled = prose(text, self.scope)?;
        self.missing.extend(filled.missing);
        self.room.spend(filled.text.len(), 0).map(|()| filled.text.into())
    }

    fn typed(&mut self, hole: Hole, depth: usize) -> Result<Option<Value>, Fault> {
        let value = match hole.look_up(self.scope) {
            Err(fault) if self.scope.excuses(&fault) => {
                self.missing.push(hole.written.to_owned());
                None
            }
            found => found?,
        };
        value.map(|value| self.room.share(&value, depth).map(|()| value)).transpose()
    }

    fn fill(&mut self, value: &Json, depth: usize) -> Result<Option<Value>, Fault> {
        Ok(Some(match value {
            Json::String(text) if let Some(hole) = Hole::lone(text, Names::Run(self.scope)) => {
                return self.typed(hole, depth);
            }
            Json::String(text) => self.text(text)?,
            Json::Array(items) => {
                let filled = items.iter().map(|item| self.fill(item, depth + 1).map(Option::unwrap_or_default));
                Value::list(filled.collect::<Result<Vec<_>, _>>()?)
            }
            Json::Object(fields) => {
                let filled = fields.iter().filter_map(|(key, field)| {
                    Some(self.fill(field, depth + 1).transpose()?.map(|field| (key, field)))
                });
                Value::object(filled.collect::<Result<Vec<_>, _>>()?)
            }
            other => other.clone().into(),
        }))
    }
}
