//! Expressions: MiniJinja over a scope, within a fuel limit.

mod compile;
mod view;

pub(crate) use compile::compile;
use minijinja::{Error, ErrorKind, Value, value::ValueKind};
use view::View;

use crate::{
    Fault, Json, Scope,
    limits::{self, Allowance, Effort},
};

/// The names that an expression can start from.
pub(crate) const NAMES: [&str; 6] = ["input", "up", "last", "run", "item", "index"];

pub fn eval(source: &str, scope: &Scope, effort: Effort) -> Result<Json, Fault> {
    let value = run(source, scope, effort)?;
    Export { source, room: Allowance::new("the expression's result", effort) }.json(&value, 0)
}

/// Whether the result is true. Zero, `none` and anything empty are not.
pub fn holds(source: &str, scope: &Scope, effort: Effort) -> Result<bool, Fault> {
    Ok(run(source, scope, effort)?.is_true())
}

fn run(source: &str, scope: &Scope, effort: Effort) -> Result<Value, Fault> {
    let names = view::open(scope, effort.share_of(4 * limits::OUTPUT_BYTES));
    match compile(source, effort)?.expression.eval(names) {
        // A filter may have passed over a value that it was refused.
        Ok(_) if view::is_out_of_room() => Err(failed(source, &ErrorKind::OutOfFuel.into())),
        Ok(value) if value.is_undefined() => Err(failed(source, &ErrorKind::UndefinedError.into())),
        Ok(value) => Ok(value),
        Err(error) => Err(failed(source, &error)),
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
        Some(key) => format!("there is no `{key}`; if it may be absent, add `| default(...)`"),
        None if error.kind() == ErrorKind::UnknownMethod => {
            format!(r#"{}; use a filter or a test, as in `x | split(",")` or `x is startingwith("a")`"#, reason(error))
        }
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
