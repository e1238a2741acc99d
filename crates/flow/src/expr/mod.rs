//! Expressions: MiniJinja over a scope, within a fuel limit.

mod compile;
mod outline;
mod view;

pub(crate) use compile::compile;
use minijinja::{Error, ErrorKind, Value, value::ValueKind};
pub(crate) use outline::{Outline, Presence};
use view::{Omit, View};

use crate::{
    Fault, Json, Scope,
    limits::{self, Allowance, Effort},
};

/// The names that an expression can start from.
pub(crate) const NAMES: [&str; 6] = ["input", "up", "last", "run", "item", "index"];

/// The filter that reads `.length` as a placeholder's path does.
pub(crate) const LENGTH_KEY: &str = "_length";
/// The names as `default` and `defined` see them: an optional input that was not given is absent, and not empty.
const GIVEN: &str = "_given";
const NO_METHODS: &str = r#"use a filter or a test, as in `x | split(",")` or `x is startingwith("a")`"#;

pub fn eval(source: &str, scope: &Scope, effort: Effort) -> Result<Json, Fault> {
    export(&run_whole(source, scope, effort)?, source, effort)
}

/// Whether the result is true. Zero, `none` and anything empty are not.
pub fn holds(source: &str, scope: &Scope, effort: Effort) -> Result<bool, Fault> {
    Ok(run_whole(source, scope, effort)?.is_true())
}

/// The value of the expression in a placeholder, where an input goes by its own name too. `None` for `omit`.
pub(crate) fn eval_in_text(source: &str, written: &str, scope: &Scope, effort: Effort) -> Result<Option<Json>, Fault> {
    let value = run(source, written, true, scope, effort)?;
    value.downcast_object_ref::<Omit>().is_none().then(|| export(&value, written, effort)).transpose()
}

fn export(value: &Value, source: &str, effort: Effort) -> Result<Json, Fault> {
    Export { source, room: Allowance::new("the expression's result", effort) }.json(value, 0)
}

fn run_whole(source: &str, scope: &Scope, effort: Effort) -> Result<Value, Fault> {
    let value = run(source, source, false, scope, effort)?;
    match value.downcast_object_ref::<Omit>() {
        Some(_) => Err(failed(source, &Error::new(ErrorKind::InvalidOperation, "it gives no value"))),
        None => Ok(value),
    }
}

fn run(source: &str, shown: &str, in_text: bool, scope: &Scope, effort: Effort) -> Result<Value, Fault> {
    let compiled = compile(source, effort)?;
    for read in compiled.outline.reads.iter().filter(|read| read.path[0] == "last") {
        scope.check_last(read.path.get(1).map(String::as_str))?;
    }
    let names = view::open(scope, in_text, effort.share_of(4 * limits::OUTPUT_BYTES));
    match compiled.expression.eval(names) {
        // A filter may have passed over a value that it was refused.
        Ok(_) if view::is_out_of_room() => Err(failed(shown, &ErrorKind::OutOfFuel.into())),
        Ok(value) if value.is_undefined() => Err(failed(shown, &ErrorKind::UndefinedError.into())),
        Ok(value) => Ok(value),
        Err(error) => Err(failed(shown, &error)),
    }
}

fn reason(error: &Error) -> String {
    error.detail().map_or_else(|| error.kind().to_string(), str::to_owned)
}

fn failed(source: &str, error: &Error) -> Fault {
    if error.kind() == ErrorKind::OutOfFuel || view::is_out_of_room() {
        let message = format!("`{source:.200}` needs more work or memory than an expression may use");
        return Fault::new("expression-too-slow", message);
    }
    let undefined = error.kind() == ErrorKind::UndefinedError || reason(error).contains("undefined");
    let why = match view::missed_key().filter(|_| undefined) {
        Some((key, hint)) => format!("there is no `{key}`{hint}; if it may be absent, add `| default(...)`"),
        None if error.kind() == ErrorKind::UnknownMethod => format!("{}; {NO_METHODS}", reason(error)),
        None => reason(error),
    };
    Fault::new("expression-failed", format!("`{source:.200}` failed: {why}"))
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
