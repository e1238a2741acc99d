//! A scope as an expression sees it, read in place.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

use indexmap::IndexMap;
use minijinja::{
    Error, ErrorKind, Value,
    value::{Enumerator, Object, ObjectRepr, ValueKind},
};

use super::{GIVEN, compile::is_global};
use crate::{Json, Map, Scope, Shared, StepId, problem::suggestion};

thread_local! {
    /// How much more text this evaluation may copy out of the scope, which fuel does not count. `None` once it has
    /// asked for more.
    static ROOM: Cell<Option<usize>> = const { Cell::new(None) };
    /// The last key that this evaluation did not find, and where, to name it in the error.
    static MISSED: RefCell<Option<(Value, Value)>> = const { RefCell::new(None) };
}

/// Begins an evaluation that may copy this many bytes.
pub(super) fn open(scope: &Scope, in_text: bool, room: usize) -> Value {
    ROOM.set(Some(room));
    MISSED.set(None);
    Value::from_object(Names { scope: scope.clone(), in_text })
}

pub(super) fn is_out_of_room() -> bool {
    ROOM.get().is_none()
}

/// With a suggestion of a near one.
pub(super) fn missed_key() -> Option<(Value, String)> {
    let (key, parent) = MISSED.take()?;
    let keys = parent.try_iter().ok().filter(|_| parent.kind() == ValueKind::Map);
    let known: Vec<Value> = keys.into_iter().flatten().collect();
    let hint = suggestion(&key.to_string(), known.iter().filter_map(Value::as_str));
    Some((key, hint))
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
    Ok(View::of(&Arc::new(crate::number::read_json(text).map_err(refuse)?)))
}

pub(super) fn length_key(value: &Value) -> Value {
    match value.kind() {
        ValueKind::Map => value.get_attr("length").unwrap_or_default(),
        _ => value.len().map(Value::from).unwrap_or_default(),
    }
}

/// `omit`: no value, on purpose.
#[derive(Debug)]
pub(super) struct Omit;

impl Object for Omit {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

fn noting<T: Object + 'static>(parent: &Arc<T>, key: &Value, found: Option<Value>) -> Option<Value> {
    if found.is_none() {
        MISSED.set(Some((key.clone(), Value::from_dyn_object(parent.clone()))));
    }
    found
}

#[derive(Debug)]
struct Names {
    scope: Scope,
    /// In a placeholder, an input also goes by its own name.
    in_text: bool,
}

impl Names {
    fn inputs(&self) -> Value {
        let given = View::of(&self.scope.input);
        match &self.scope.unset {
            Some(unset) => Value::from_object(Inputs { given, unset: View::of(unset) }),
            None => given,
        }
    }
}

impl Object for Names {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let scope = &self.scope;
        let found = match (key.as_str()?, &scope.item) {
            ("input", _) => self.inputs(),
            ("last", _) => View::of(&scope.last),
            ("up", _) => Value::from_object(Outputs(scope.up.clone())),
            ("run", _) => Value::from_pairs([("id", &scope.run_id), ("dir", &scope.run_dir)]),
            ("item", Some((_, item))) => View::of(item),
            ("index", Some((index, _))) => Value::from(*index),
            (GIVEN, _) => Value::from_object(Self { scope: Scope { unset: None, ..scope.clone() }, ..**self }),
            (name, _) if is_global(name) && !(self.in_text && scope.input.get(name).is_some()) => return None,
            _ if self.in_text => return self.inputs().as_object()?.get_value(key),
            _ => return noting(self, key, None),
        };
        Some(found)
    }
}

/// The inputs that were given. An optional one that was not is not listed, and reads as empty.
#[derive(Debug)]
struct Inputs {
    given: Value,
    unset: Value,
}

impl Object for Inputs {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let find = |inputs: &Value| inputs.as_object()?.get_value(key);
        let missed = MISSED.take();
        let found = find(&self.given).or_else(|| find(&self.unset));
        MISSED.set(missed);
        noting(self, key, found)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.given.try_iter().into_iter().flatten().collect())
    }
}

#[derive(Debug)]
struct Outputs(Arc<IndexMap<StepId, Shared>>);

impl Object for Outputs {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        noting(self, key, self.0.get(&*key.to_string()).map(View::of))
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
        match key.as_str() {
            Some(index) if json.is_array() => json.get(index.parse::<usize>().ok()?),
            Some(name) => json.get(name),
            None => json.get(key.as_usize()?),
        }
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
        noting(self, key, Self::child(self.json(), key).map(|child| Self::wrap(child, view)))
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
