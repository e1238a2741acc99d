//! Where an expression is worked out: on the spot while it is sure to cost little, and otherwise as a job.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{compile, evaluate, too_slow, view};
use crate::{
    Effort, Fault, Json, Scope, Value,
    guard::{self, Job, Limits, Stopped},
    limits, words,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Evaluation<'a> {
    pub(super) source: Cow<'a, str>,
    /// How a message quotes it.
    pub(super) shown: Cow<'a, str>,
    pub(super) wanted: WantedResult,
    pub(super) effort: Effort,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum WantedResult {
    Value,
    Truth,
    /// The value of a placeholder, which may be none.
    InText,
}

impl Evaluation<'_> {
    /// `None` for `omit`.
    pub(super) fn run(self, scope: &Scope) -> Result<Option<Value>, Fault> {
        let compiled = compile(&self.source, self.effort)?;
        let reads = compiled.outline.reads.iter().map(|read| &read.path[..]);
        if let Some(room) = compiled.safe_reading {
            check_last(reads.clone(), scope)?;
            let result = guard::catching(|| evaluate(&self, &compiled, scope, room));
            let result = result.map_err(|stopped| refusal(&self.shown, stopped))?;
            if !view::is_out_of_room() || room >= self.room() {
                return result;
            }
        }
        let (shown, effort) = (self.shown.clone(), self.effort);
        run_as_job(Job::Expression(self), &shown, &reads.collect::<Vec<_>>(), scope, effort)?.item(0)
    }

    /// Only for a [`Job`], since it keeps no limits. It gives a list of the value, which is empty for `omit`.
    pub(crate) fn perform(&self, operand: &Value) -> Result<Value, Fault> {
        let compiled = compile(&self.source, self.effort)?;
        evaluate(self, &compiled, &unpack(operand)?, self.room()).map(Value::list)
    }

    /// How many bytes it may read from its scope.
    fn room(&self) -> usize {
        self.effort.share_of(4 * limits::OUTPUT_BYTES)
    }
}

/// Does a job whose operand is the scope, in which it reads these paths. A message quotes it as `shown`.
pub(crate) fn run_as_job(
    job: Job,
    shown: &str,
    reads: &[&[String]],
    scope: &Scope,
    effort: Effort,
) -> Result<Value, Fault> {
    check_last(reads.iter().copied(), scope)?;
    job.run_on(&pack(scope, reads), Limits::of(effort)).map_err(|stopped| refusal(shown, stopped))?
}

fn check_last<'a>(reads: impl Iterator<Item = &'a [String]>, scope: &Scope) -> Result<(), Fault> {
    reads.filter(|path| path[0] == "last").try_for_each(|path| scope.check_last(path.get(1).map(String::as_str)))
}

fn refusal(shown: &str, stopped: Stopped) -> Fault {
    match stopped {
        Stopped::OutOfTime | Stopped::OutOfMemory => too_slow(shown),
        Stopped::Broken(_) => Fault::new(
            "expression-failed",
            words!(expressions.failed, source = format!("{shown:.200}"), why = stopped.why()),
        ),
    }
}

/// The scope as one value. Of the outputs of a long flow, it has only those that are named.
fn pack(scope: &Scope, reads: &[&[String]]) -> Value {
    let outputs = reads.iter().filter(|path| path[0] == "up");
    let named: Option<Vec<_>> = outputs.map(|path| scope.up.get_key_value(path.get(1)?)).collect();
    let up = named.unwrap_or_else(|| scope.up.iter().collect());
    let mut fields = vec![
        ("input", scope.input.clone()),
        ("last", scope.last.clone()),
        ("up", Value::object(up.into_iter().map(|(step, output)| (step, output.clone())))),
        ("id", Value::from(&*scope.run_id)),
        ("dir", Value::from(&*scope.run_dir)),
        ("flow", Value::from(scope.flow_dir.as_deref().unwrap_or_default())),
        ("started", Json::from(scope.run_started).into()),
        ("variables", Value::object(scope.variables.iter().map(|(name, value)| (&**name, value.clone())))),
    ];
    if let Some(unset) = &scope.unset {
        fields.push(("unset", Json::clone(unset).into()));
    }
    if let Some((index, item)) = &scope.item {
        fields.extend([("index", Json::from(*index).into()), ("item", item.clone())]);
    }
    if let Some(error) = &scope.error {
        fields.push(("error", error.clone()));
    }
    if reads.iter().any(|path| path[0] == "usage") {
        fields.push(("usage", Value::object(scope.usage.iter().map(|(step, usage)| (step, usage.clone())))));
    }
    if reads.iter().any(|path| path[0] == "trigger") {
        fields.push(("trigger", scope.trigger()));
    }
    Value::object(fields)
}

pub(crate) fn unpack(packed: &Value) -> Result<Scope, Fault> {
    let field = |key| packed.field(key).map(Option::unwrap_or_default);
    let index = field("index")?.as_small().and_then(Json::as_u64).map(|index| index as usize);
    let variables = field("variables")?.fields()?.unwrap_or_default();
    Ok(Scope {
        flow_dir: field("flow")?.text()?,
        run_started: field("started")?.as_small().and_then(Json::as_u64).unwrap_or_default(),
        variables: variables.iter().map(|(name, value)| (name.as_str().into(), value.clone())).collect(),
        input: field("input")?,
        last: field("last")?,
        up: field("up")?.fields()?.unwrap_or_default(),
        run_id: field("id")?.text()?.unwrap_or_default(),
        run_dir: field("dir")?.text()?.unwrap_or_default(),
        unset: packed.field("unset")?.map(Value::into_json).transpose()?.map(Arc::new),
        item: index.zip(packed.field("item")?),
        error: packed.field("error")?,
        trigger: packed.field("trigger")?,
        usage: field("usage")?.fields()?.unwrap_or_default(),
        ..Scope::default()
    })
}
