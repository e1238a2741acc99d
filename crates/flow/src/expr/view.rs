//! A scope as an expression sees it, read in place.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

use indexmap::IndexMap;
use minijinja::{
    Error, ErrorKind, Value,
    value::{Enumerator, Object, ObjectRepr},
};

use crate::{Json, Map, Scope, Shared, StepId};

thread_local! {
    /// How much more text this evaluation may copy out of the scope, which fuel does not count. `None` once it has
    /// asked for more.
    static ROOM: Cell<Option<usize>> = const { Cell::new(None) };
    /// The last key that this evaluation did not find, to name it in the error.
    static MISSED: RefCell<Option<Value>> = const { RefCell::new(None) };
}

/// Begins an evaluation that may copy this many bytes.
pub(super) fn open(scope: &Scope, room: usize) -> Value {
    ROOM.set(Some(room));
    MISSED.set(None);
    Value::from_object(Names(scope.clone()))
}

pub(super) fn is_out_of_room() -> bool {
    ROOM.get().is_none()
}

pub(super) fn missed_key() -> Option<Value> {
    MISSED.take()
}

fn copies_too_much(bytes: usize) -> bool {
    ROOM.set(ROOM.get().and_then(|room| room.checked_sub(bytes)));
    is_out_of_room()
}

pub(super) fn from_json(text: &str) -> Result<Value, Error> {
    // Parsed values take several times the room of their text.
    if copies_too_much(4 * text.len()) {
        return Err(ErrorKind::OutOfFuel.into());
    }
    let refuse = |why| Error::new(ErrorKind::InvalidOperation, format!("`fromjson` was not given JSON: {why}"));
    Ok(View::of(&Arc::new(serde_json::from_str(text).map_err(refuse)?)))
}

fn noting(key: &Value, found: Option<Value>) -> Option<Value> {
    if found.is_none() {
        MISSED.set(Some(key.clone()));
    }
    found
}

#[derive(Debug)]
struct Names(Scope);

impl Object for Names {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let scope = &self.0;
        let found = match key.as_str()? {
            "input" => Some(View::of(&scope.input)),
            "last" => Some(View::of(&scope.last)),
            "up" => Some(Value::from_object(Outputs(scope.up.clone()))),
            "run" => Some(Value::from_pairs([("id", &scope.run_id), ("dir", &scope.run_dir)])),
            "item" => scope.item.as_ref().map(|(_, item)| View::of(item)),
            "index" => scope.item.as_ref().map(|(index, _)| Value::from(*index)),
            _ => return None,
        };
        noting(key, found)
    }
}

#[derive(Debug)]
struct Outputs(Arc<IndexMap<StepId, Shared>>);

impl Object for Outputs {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        noting(key, self.0.get(&*key.to_string()).map(View::of))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.keys().map(Value::from).collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.0.len())
    }
}

/// A list or object inside a shared value, read in place.
#[derive(Debug)]
pub(super) struct View {
    root: Shared,
    path: Vec<Value>,
}

impl View {
    fn of(root: &Shared) -> Value {
        Self::wrap(root, || Self { root: root.clone(), path: Vec::new() })
    }

    fn wrap(json: &Json, view: impl FnOnce() -> Self) -> Value {
        match json {
            Json::Null => Value::from(()),
            Json::Bool(flag) => Value::from(*flag),
            Json::Number(number) => {
                number.as_i64().map(Value::from).or(number.as_u64().map(Value::from)).unwrap_or(number.as_f64().into())
            }
            Json::String(text) if copies_too_much(text.len()) => Value::from(Error::from(ErrorKind::OutOfFuel)),
            Json::String(text) => Value::from(text),
            Json::Array(_) | Json::Object(_) => Value::from_object(view()),
        }
    }

    fn child<'a>(json: &'a Json, key: &Value) -> Option<&'a Json> {
        key.as_str().map_or_else(|| json.get(key.as_usize()?), |name| json.get(name))
    }

    pub fn json(&self) -> &Json {
        self.path.iter().try_fold(&*self.root, Self::child).unwrap_or(&Json::Null)
    }
}

impl Object for View {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.json().is_array() { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let view = || Self { root: self.root.clone(), path: self.path.iter().chain([key]).cloned().collect() };
        noting(key, Self::child(self.json(), key).map(|child| Self::wrap(child, view)))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        match self.json() {
            Json::Object(fields) => Enumerator::Values(fields.keys().map(Value::from).collect()),
            list => Enumerator::Seq(list.as_array().map_or(0, Vec::len)),
        }
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        let json = self.json();
        json.as_array().map(Vec::len).or(json.as_object().map(Map::len))
    }
}
