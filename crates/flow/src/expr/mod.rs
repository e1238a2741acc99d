//! Expressions: MiniJinja over a scope, within a fuel limit.

mod compile;
mod outline;
mod view;

pub(crate) use compile::compile;
use minijinja::{Error, ErrorKind, Value, value::ValueKind};
pub(crate) use outline::{Outline, Presence};
use view::Omit;

use crate::{
    Fault, Json, Scope, Value as Data,
    limits::{self, Allowance, Effort},
};

/// The names that an expression can start from.
pub(crate) const NAMES: [&str; 6] = ["input", "up", "last", "run", "item", "index"];

/// The filter that reads `.length` as a placeholder's path does.
pub(crate) const LENGTH_KEY: &str = "_length";
/// The names as `default` and `defined` see them: an optional input that was not given is absent, and not empty.
const GIVEN: &str = "_given";
const NO_METHODS: &str = r#"use a filter or a test, as in `x | split(",")` or `x is startingwith("a")`"#;

pub fn eval(source: &str, scope: &Scope, effort: Effort) -> Result<Data, Fault> {
    export(&run_whole(source, scope, effort)?, source, effort)
}

/// Whether the result is true. Zero, `none` and anything empty are not.
pub fn holds(source: &str, scope: &Scope, effort: Effort) -> Result<bool, Fault> {
    Ok(run_whole(source, scope, effort)?.is_true())
}

/// The value of the expression in a placeholder, where an input goes by its own name too. `None` for `omit`.
pub(crate) fn eval_in_text(source: &str, written: &str, scope: &Scope, effort: Effort) -> Result<Option<Data>, Fault> {
    let value = run(source, written, true, scope, effort)?;
    value.downcast_object_ref::<Omit>().is_none().then(|| export(&value, written, effort)).transpose()
}

fn export(value: &Value, source: &str, effort: Effort) -> Result<Data, Fault> {
    let result = Export { source, room: Allowance::new("the expression's result", effort) }.data(value, 0);
    view::check_reads().and(result)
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
    let result = compiled.expression.eval(names);
    view::check_reads()?;
    match result {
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

/// Turns a result into a value. A lazy list costs no fuel until it is read, so this keeps its own count.
struct Export<'a> {
    source: &'a str,
    room: Allowance<'a>,
}

impl Export<'_> {
    const BYTES_PER_VALUE: usize = 24;

    fn data(&mut self, value: &Value, depth: usize) -> Result<Data, Fault> {
        let source = self.source;
        let fail = |error: Error| failed(source, &error);
        let refuse = |what: &str| fail(Error::new(ErrorKind::InvalidOperation, format!("it gives {what}")));
        if let Some(shared) = view::origin_of(value) {
            self.room.spend(Self::BYTES_PER_VALUE, depth)?;
            self.room.share(&shared, depth)?;
            return Ok(shared);
        }
        self.room.spend(Self::BYTES_PER_VALUE + value.as_str().map_or(0, str::len), depth)?;
        match value.kind() {
            ValueKind::Undefined => Err(fail(ErrorKind::UndefinedError.into())),
            ValueKind::Invalid => Err(fail(ErrorKind::OutOfFuel.into())),
            ValueKind::None => Ok(Data::default()),
            ValueKind::Bool | ValueKind::Number | ValueKind::String => serde_json::to_value(value)
                .ok()
                .filter(|json| !Json::is_null(json))
                .map(Data::from)
                .ok_or_else(|| refuse(&format!("{value}, which is not a number that JSON can hold"))),
            ValueKind::Seq | ValueKind::Iterable => {
                let items = value.try_iter().map_err(fail)?.map(|item| self.data(&item, depth + 1));
                Ok(Data::list(items.collect::<Result<Vec<_>, _>>()?))
            }
            ValueKind::Map => {
                let fields = value.try_iter().map_err(fail)?.map(|key| {
                    let field = self.data(&value.get_item(&key).map_err(fail)?, depth + 1)?;
                    let key = crate::template::print(&self.data(&key, depth)?.into_json()?).into_owned();
                    Ok((key, field))
                });
                Ok(Data::object(fields.collect::<Result<Vec<_>, Fault>>()?))
            }
            _ => Err(refuse("something that is not data")),
        }
    }
}
