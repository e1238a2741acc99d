//! Where an expression is worked out: on the spot while it is sure to cost little, and otherwise as a job.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Outline, compile, evaluate, too_slow, view};
use crate::{
    Effort, Fault, Json, Scope, Value,
    guard::{self, Job, Limits, Stopped},
    limits,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Evaluation<'a> {
    pub(super) source: Cow<'a, str>,
    /// How a message quotes it.
    pub(super) shown: Cow<'a, str>,
    pub(super) wanted: Wanted,
    #[serde(with = "guard::EffortForm")]
    pub(super) effort: Effort,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Wanted {
    Value,
    Truth,
    /// The value of a placeholder, which may be none.
    InText,
}

impl Evaluation<'_> {
    /// `None` for `omit`.
    pub(super) fn run(self, scope: &Scope) -> Result<Option<Value>, Fault> {
        let compiled = compile(&self.source, self.effort)?;
        for read in compiled.outline.reads.iter().filter(|read| read.path[0] == "last") {
            scope.check_last(read.path.get(1).map(String::as_str))?;
        }
        let (shown, effort) = (self.shown.clone(), self.effort);
        let refuse = |stopped| match stopped {
            Stopped::OutOfTime | Stopped::OutOfMemory => too_slow(&shown),
            Stopped::Broken(_) => Fault::new("expression-failed", format!("`{shown:.200}` failed: {stopped}")),
        };
        if let Some(room) = compiled.safe_reading {
            let result = guard::catching(|| evaluate(&self, &compiled, scope, room)).map_err(refuse)?;
            if !view::is_out_of_room() || room >= self.room() {
                return result;
            }
        }
        let operand = pack(scope, &compiled.outline);
        Job::Expression(self).run_on(&operand, Limits::of(effort)).map_err(refuse)??.item(0)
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

/// The scope as one value. Of the outputs of a long flow, it has only those that the expression names.
fn pack(scope: &Scope, outline: &Outline) -> Value {
    let reads = outline.reads.iter().filter(|read| read.path[0] == "up");
    let named: Option<Vec<_>> = reads.map(|read| scope.up.get_key_value(read.path.get(1)?)).collect();
    let up = named.unwrap_or_else(|| scope.up.iter().collect());
    let mut fields = vec![
        ("input", scope.input.clone()),
        ("last", scope.last.clone()),
        ("up", Value::object(up.into_iter().map(|(step, output)| (step, output.clone())))),
        ("id", Value::from(&*scope.run_id)),
        ("dir", Value::from(&*scope.run_dir)),
    ];
    if let Some(unset) = &scope.unset {
        fields.push(("unset", Json::clone(unset).into()));
    }
    if let Some((index, item)) = &scope.item {
        fields.extend([("index", Json::from(*index).into()), ("item", item.clone())]);
    }
    Value::object(fields)
}

fn unpack(packed: &Value) -> Result<Scope, Fault> {
    let field = |key| packed.field(key).map(Option::unwrap_or_default);
    let index = field("index")?.as_small().and_then(Json::as_u64).map(|index| index as usize);
    Ok(Scope {
        input: field("input")?,
        last: field("last")?,
        up: field("up")?.fields()?.unwrap_or_default(),
        run_id: field("id")?.text()?.unwrap_or_default(),
        run_dir: field("dir")?.text()?.unwrap_or_default(),
        unset: packed.field("unset")?.map(Value::into_json).transpose()?.map(Arc::new),
        item: index.zip(packed.field("item")?),
        ..Scope::default()
    })
}
