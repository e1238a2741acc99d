//! A run's visits, read and put into words.

use std::sync::Arc;

use console::{StyledObject, style};
use turnwise_engine::{
    Engine,
    api::{GetVisit, ListLanes, VisitView},
};
use turnwise_flow::{Fault, Value, Words, template, words};
use turnwise_machine::{
    VisitId,
    record::{Hold, Usage, Visit, VisitState},
};

use crate::{blocks, printout::Printout, say};

const ITEM_WIDTH: usize = 200;

pub async fn lanes(
    engine: &Engine,
    id: &str,
    visit: VisitId,
    state: Option<VisitState>,
) -> Result<Vec<VisitView>, Fault> {
    engine.call(ListLanes { id: id.to_owned(), visit, state, offset: None, limit: Some(usize::MAX) }).await
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// A line for each visit, and for each failed item.
    Brief,
    /// Also what each visit was given, in sub-runs too.
    Given,
    /// What each visit was given and what it gave.
    Full,
}

pub async fn describe(
    engine: &Engine,
    id: &str,
    visits: &[VisitView],
    detail: Detail,
    indent: &str,
) -> Result<Printout, Fault> {
    let mut text = Printout::default();
    let deeper = format!("{indent}       ");
    // With more detail, an item shows in what its step was given.
    let items = if detail == Detail::Brief { items_of(engine, id, visits).await? } else { Arc::default() };
    for view @ VisitView { visit, .. } in visits {
        text.text(format!("{indent}{:>4} {}\n", visit.id, line(view, detail == Detail::Brief)));
        if let Some(item) = visit.index.and_then(|index| items.get(index)) {
            text.text(format!("{deeper}> item: {}\n", say::brief(&item.beginning(2 * ITEM_WIDTH)?, ITEM_WIDTH)));
        }
        for (index, attempt) in visit.attempts.iter().flatten().enumerate().filter(|_| detail == Detail::Full) {
            let why = attempt.error.message.within(&attempt.error.code);
            let told = words!(progress.earlier_try, number = index + 1, why);
            text.text(format!("{deeper}{}\n", say::brief(told.local(), 400)));
        }
        if detail != Detail::Brief || matches!(visit.hold, Some(Hold::Checkpoint | Hold::Sleep { .. })) {
            let data = engine.call(GetVisit { id: id.to_owned(), visit: visit.id }).await?;
            if let Some(input) = data.input {
                text.described(input, given, format!("{deeper}> "));
            }
            if let Some(output) = data.output.filter(|_| detail == Detail::Full) {
                text.indented_json(output, deeper.clone());
            }
        }
        let (inner_run, inner_visits) = if visit.lanes.is_some() {
            let only_state = (detail == Detail::Brief).then_some(VisitState::Failed);
            (id.to_owned(), lanes(engine, id, visit.id, only_state).await?)
        } else if let Some(block) = blocks::inside(engine, visit)? {
            block
        } else if let Some(sub_run) = visit.sub_run.as_ref().filter(|_| detail == Detail::Given) {
            (sub_run.clone(), engine.history.visits_since(sub_run, 0)?.visits)
        } else {
            continue;
        };
        text.append(Box::pin(describe(engine, &inner_run, &inner_visits, detail, &format!("{indent}  "))).await?);
    }
    Ok(text)
}

/// The items of the `each` whose lanes these are. Other visits have none.
async fn items_of(engine: &Engine, id: &str, lanes: &[VisitView]) -> Result<Arc<[Value]>, Fault> {
    let Some(visit) = lanes.first().and_then(|lane| lane.visit.parent) else { return Ok(Arc::default()) };
    let input = engine.call(GetVisit { id: id.to_owned(), visit }).await?.input.unwrap_or_default();
    Ok(input.field("items")?.unwrap_or_default().items()?.unwrap_or_default())
}

/// What a step was given: its prompt or command as it is, and any other fields by name.
pub fn given(input: &Value) -> String {
    let input = match input.json() {
        Ok(input) => input,
        Err(fault) => return words!(progress.not_shown, fault).to_local(),
    };
    let fields = input.as_object().into_iter().flatten();
    let lines = fields.filter_map(|(name, value)| match (name.as_str(), template::print(value)) {
        (_, text) if value.is_null() || ["", "{}", "[]"].contains(&&*text) => None,
        ("diff", _) => value.get("files").map(|files| format!("diff: {}", template::print(files))),
        ("text" | "command" | "note" | "show", text) => Some(text.into_owned()),
        (_, text) => Some(format!("{name}: {text}")),
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn name(visit: &Visit) -> String {
    let step = say::brief(&visit.step, 60);
    visit.index.map_or(step.clone(), |index| format!("{step}[{index}]"))
}

fn mark(visit: &Visit) -> StyledObject<&'static str> {
    match visit.state {
        VisitState::Done if visit.was_skipped() => style("○").dim(),
        VisitState::Running => style("▸").cyan(),
        VisitState::Waiting => style("…").yellow(),
        VisitState::Interrupted => style("‖").yellow(),
        VisitState::Done => style("✓").green(),
        VisitState::Failed => style("✗").red(),
        VisitState::Cancelled => style("-").dim(),
    }
}

pub fn line(VisitView { visit, preview }: &VisitView, with_output: bool) -> String {
    let port = visit.port.filter(|port| port.name() != "next" && !visit.to.is_empty());
    let facts = [
        Some(visit.kind.to_string()),
        visit.was_skipped().then(|| words!(control.skipped).to_local()),
        (!matches!(visit.state, VisitState::Done | VisitState::Failed)).then(|| say::name(visit.state).to_local()),
        match visit.hold {
            Some(Hold::Window { until, .. }) => Some(words!(window.held, until = say::moment(until)).to_local()),
            Some(Hold::Person { .. }) => Some(words!(long_runs.for_a_person).to_local()),
            _ => None,
        },
        visit.job.as_ref().and_then(|job| job.whereabouts()).map(|whereabouts| whereabouts.to_local()),
        visit.duration().filter(|time| *time > 0).map(say::duration),
        visit.model.clone(),
        visit.usage.as_ref().and_then(spent),
        crate::cache::reused(visit),
        crate::cache::not_stored(visit),
        visit.lanes.map(|lanes| {
            words!(progress.lanes, done = lanes.done, total = lanes.total, failed = lanes.failed).to_local()
        }),
        visit.failed_items.map(|count| words!(progress.items_failed, count).to_local()),
        changes(visit).map(|changes| changes.to_local()),
        visit.attempts.as_ref().map(|earlier| words!(progress.try_number, number = earlier.len() + 1).to_local()),
        visit.sub_run.as_ref().map(|run| words!(progress.sub_run, run).to_local()),
        visit.revision.map(|revision| words!(edits.revision, revision).local().to_owned()),
        visit.gave_up.filter(|gave_up| *gave_up).map(|_| words!(progress.gave_up).to_local()),
        visit.pinned.filter(|pinned| *pinned).map(|_| words!(progress.stand_in).to_local()),
        visit.superseded.filter(|superseded| *superseded).map(|_| words!(progress.superseded).to_local()),
        visit.missing.as_ref().map(|missing| words!(progress.no_value_for, names = missing.join(" ")).to_local()),
        visit.excused.as_ref().map(|fault| fault.message.to_local()),
        port.map(|port| format!("{} → {}", port.name(), visit.to.join(" "))),
    ];
    let facts = say::brief(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "), 200);
    let said = match (&visit.error, preview.as_ref().or(visit.reason.as_ref())) {
        (Some(error), _) => style(say::brief(error.message.within(&error.code).local(), 400)).red().to_string(),
        (None, Some(preview)) if with_output => say::brief(preview, 60),
        _ => String::new(),
    };
    format!("{} {}  {}  {said}", mark(visit), style(name(visit)).bold(), style(facts).dim()).trim_end().to_owned()
}

/// How many files the visit has changed, and what has become of that.
fn changes(visit: &Visit) -> Option<Words> {
    if visit.untracked.is_some() {
        return Some(words!(changes.mark_untracked));
    }
    let tracking = visit.tracking.as_ref().filter(|tracking| tracking.files > 0)?;
    let marks = [
        Some(words!(changes.files_changed, count = tracking.files)),
        tracking.together.map(|_| words!(changes.mark_together)),
        tracking.undone.map(|_| words!(changes.mark_undone)),
        tracking.applied.as_ref().filter(|applied| applied.undone.is_none()).map(|_| words!(changes.mark_applied)),
    ];
    Some(Words::list(marks.into_iter().flatten()))
}

pub fn spent(usage: &Usage) -> Option<String> {
    let cost =
        usage.cost.map(|cost| words!(progress.costing, cost = turnwise_machine::cost_text(cost))).unwrap_or_default();
    (usage.tokens > 0).then(|| words!(progress.tokens, tokens = usage.tokens, cost).to_local())
}
