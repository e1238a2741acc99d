//! Expressions: MiniJinja over a scope, within a fuel limit.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    sync::{Arc, LazyLock},
};

use indexmap::IndexMap;
use minijinja::{
    Environment, Error, ErrorKind, Expression, UndefinedBehavior, Value,
    value::{Enumerator, Object, ObjectRepr, ValueKind},
};

use crate::{
    Fault, Json, Map, Scope, Shared, StepId,
    cache::Cache,
    limits::{self, Allowance},
};

/// The names that an expression can start from.
pub(crate) const NAMES: [&str; 6] = ["input", "up", "last", "run", "item", "index"];

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(limits::EXPRESSION_FUEL));
    environment.set_debug(false);
    environment.remove_global("debug");
    environment.remove_global("namespace");
    environment.add_global("null", ());
    environment.add_filter("fromjson", from_json);
    environment
});

fn from_json(text: &str) -> Result<Value, Error> {
    // Parsed values take several times the room of their text.
    if copies_too_much(4 * text.len()) {
        return Err(ErrorKind::OutOfFuel.into());
    }
    let refuse = |why| Error::new(ErrorKind::InvalidOperation, format!("`fromjson` was not given JSON: {why}"));
    Ok(View::of(&Arc::new(serde_json::from_str(text).map_err(refuse)?)))
}

fn copies_too_much(bytes: usize) -> bool {
    COPIED.replace(COPIED.get().saturating_add(bytes)) > 4 * limits::OUTPUT_BYTES
}

thread_local! {
    static COMPILED: Cache<Compiled> = Cache::new(16_384);
    /// Text copied out of the scope by this evaluation. Fuel does not count it.
    static COPIED: Cell<usize> = const { Cell::new(0) };
    /// The last key that this evaluation did not find, to name it in the error.
    static MISSED: RefCell<Option<Value>> = const { RefCell::new(None) };
}

pub(crate) struct Compiled {
    expression: Expression<'static, 'static>,
    paths: OnceCell<Vec<String>>,
}

impl Compiled {
    /// The dotted paths that it reads, such as `up.test.exitCode`.
    pub fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| {
            let mut paths = Vec::from_iter(self.expression.undeclared_variables(true));
            paths.retain(|path| ENVIRONMENT.globals().all(|(name, _)| name != path));
            paths.sort();
            paths
        })
    }
}

pub(crate) fn compile(source: &str) -> Result<Rc<Compiled>, Fault> {
    let invalid =
        |why: String| Fault::new("invalid-expression", format!("`{source:.200}` is not an expression: {why}"));
    if source.len() > limits::EXPRESSION_BYTES {
        return Err(invalid(format!("it is longer than {} bytes", limits::EXPRESSION_BYTES)));
    }
    COMPILED.with(|cache| {
        cache.get(source, || {
            if depth(source) > limits::EXPRESSION_DEPTH {
                return Err(invalid("it is nested or chained too deeply; split it over several steps".into()));
            }
            let expression = ENVIRONMENT
                .compile_expression_owned(source.to_owned())
                .map_err(|e| invalid(reason(&e) + syntax_hint(source)))?;
            Ok(Compiled { expression, paths: OnceCell::new() })
        })
    })
}

fn syntax_hint(source: &str) -> &'static str {
    if source.trim_start().starts_with("{{") || crate::template::holes(source).next().is_some() {
        "; write names without braces, as in input.list"
    } else if ["&&", "||", "==="].iter().any(|operator| source.contains(operator)) || source.starts_with('!') {
        "; the operators are `and`, `or`, `not`, `==` and `!=`"
    } else {
        ""
    }
}

/// A bound on the depth of its syntax tree, which MiniJinja walks by recursion.
fn depth(source: &str) -> usize {
    const BRACKET: usize = 10;
    #[derive(Default)]
    struct Level {
        chain: usize,
        inner: usize,
        deepest: usize,
    }
    let close = |level: Level| level.deepest.max(level.chain + level.inner) + BRACKET;
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' | '"' => {
                while chars.next().is_some_and(|next| next != c && (next != '\\' || chars.next().is_some())) {}
            }
            '(' | '[' | '{' => outer.push(std::mem::take(&mut level)),
            ')' | ']' | '}' => {
                let closed = close(std::mem::replace(&mut level, outer.pop().unwrap_or_default()));
                (level.chain, level.inner) = (level.chain + 1, level.inner.max(closed));
            }
            ',' => level = Level { deepest: close(level) - BRACKET, ..Level::default() },
            _ if c.is_whitespace() => {}
            _ => {
                level.chain += 1;
                while c.is_alphabetic() && chars.next_if(|next| next.is_alphanumeric() || *next == '_').is_some() {}
            }
        }
    }
    outer.into_iter().chain([level]).map(close).sum()
}

pub fn eval(source: &str, scope: &Scope) -> Result<Json, Fault> {
    let value = run(source, scope)?;
    Export { source, room: Allowance::new("the expression's result") }.json(&value, 0)
}

/// Whether the result is true. Zero, `none` and anything empty are not.
pub fn holds(source: &str, scope: &Scope) -> Result<bool, Fault> {
    Ok(run(source, scope)?.is_true())
}

fn run(source: &str, scope: &Scope) -> Result<Value, Fault> {
    let compiled = compile(source)?;
    COPIED.set(0);
    MISSED.set(None);
    match compiled.expression.eval(Value::from_object(Names(scope.clone()))) {
        Ok(value) if value.is_undefined() => Err(failed(source, &ErrorKind::UndefinedError.into())),
        Ok(value) => Ok(value),
        Err(error) => Err(failed(source, &error)),
    }
}

fn reason(error: &Error) -> String {
    error.detail().map_or_else(|| error.kind().to_string(), str::to_owned)
}

fn failed(source: &str, error: &Error) -> Fault {
    let undefined = error.kind() == ErrorKind::UndefinedError || reason(error).contains("undefined");
    let why = match MISSED.take().filter(|_| undefined) {
        Some(key) => format!("there is no `{key}`; if it may be absent, add `| default(...)`"),
        None if error.kind() == ErrorKind::OutOfFuel => {
            "it needs more work or memory than an expression may use".into()
        }
        None if error.kind() == ErrorKind::UnknownMethod => {
            format!(r#"{}; use a filter or a test, as in `x | split(",")` or `x is startingwith("a")`"#, reason(error))
        }
        None => reason(error),
    };
    Fault::new("expression-failed", format!("`{source:.200}` failed: {why}"))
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
struct View {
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

    fn json(&self) -> &Json {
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

/// Turns a result into JSON. A lazy list costs no fuel until it is read, so this keeps its own count.
struct Export<'a> {
    source: &'a str,
    room: Allowance<'a>,
}

impl Export<'_> {
    const BYTES_PER_VALUE: usize = 24;

    fn json(&mut self, value: &Value, depth: usize) -> Result<Json, Fault> {
        let source = self.source;
        let fail = |error: Error| failed(source, &error);
        let refuse = |what: &str| fail(Error::new(ErrorKind::InvalidOperation, format!("it gives {what}")));
        self.room.spend(Self::BYTES_PER_VALUE + value.as_str().map_or(0, str::len), depth)?;
        if let Some(view) = value.downcast_object_ref::<View>() {
            self.room.take(view.json(), depth)?;
            return Ok(view.json().clone());
        }
        match value.kind() {
            ValueKind::Undefined => Err(fail(ErrorKind::UndefinedError.into())),
            ValueKind::Invalid => Err(fail(ErrorKind::OutOfFuel.into())),
            ValueKind::None => Ok(Json::Null),
            ValueKind::Bool | ValueKind::Number | ValueKind::String => serde_json::to_value(value)
                .ok()
                .filter(|json| !json.is_null())
                .ok_or_else(|| refuse(&format!("{value}, which is not a number that JSON can hold"))),
            ValueKind::Seq | ValueKind::Iterable => {
                value.try_iter().map_err(fail)?.map(|item| self.json(&item, depth + 1)).collect()
            }
            ValueKind::Map => (value.try_iter().map_err(fail)?)
                .map(|key| {
                    let field = self.json(&value.get_item(&key).map_err(fail)?, depth + 1)?;
                    let key = crate::template::print(&self.json(&key, depth)?).into_owned();
                    Ok((key, field))
                })
                .collect(),
            _ => Err(refuse("something that is not data")),
        }
    }
}
