//! `each`: a step, which may be a block of several, for each item of a list.

use std::borrow::Cow;

use serde_json::json;
use turnwise_flow::{Action, Each, Fault, OnError, Step, StepKind, Templated, Value, limits, words};

use super::{
    kind::{Group, Kind, LaneRule, Stateless},
    rows::{self, Outcome},
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::record::{CacheState, CacheUse, Visit, VisitRecord, VisitState};

pub(super) struct Request {
    items: Value,
    count: usize,
}

impl Kind for Each {
    type Request = Request;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Request, Fault> {
        let items = site.calculate()?;
        let not_a_list = || Fault::new("not-a-list", words!(steps.not_a_list, items = self.items));
        let count = items.items()?.ok_or_else(not_a_list)?.len();
        if count > limits::ITEMS {
            return Err(Fault::new("too-large", words!(steps.too_many_items, count, limit = limits::ITEMS)));
        }
        Ok(Request { items, count })
    }

    fn show(request: &Request) -> Option<Value> {
        Some(Value::object([("items", request.items.clone())]))
    }

    fn carry_out(&self, request: Request, _: &mut Stateless, _: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Ok(Task::Lanes(request.count))
    }

    fn on(&self, event: Event, _: &mut Stateless, site: &mut Site) -> Result<Conclusion, Fault> {
        let Event::LanesEnded { timeout } = event else { return Ok(Conclusion::Unchanged) };
        let lanes = site.visit().lanes.unwrap_or_default();
        let output = output(lanes.total, timeout.as_ref(), site)?;
        let tolerant = self.body.as_ref().is_some_and(|body| body.on_error == OnError::Continue);
        let counted = self.rule().succeeded(site.ledger, site.id) + if tolerant { lanes.failed } else { 0 };
        Ok(match self.rule().missed(counted, lanes.total, site) {
            None => Conclusion::success(output),
            Some(fault) => Conclusion::setback(fault, Some(output)),
        })
    }

    fn has_effect(&self) -> bool {
        false
    }

    fn group(&self) -> Option<&dyn Group> {
        Some(self)
    }
}

impl Group for Each {
    fn rule(&self) -> LaneRule {
        LaneRule { collect: self.collect }
    }

    fn concurrency(&self) -> &Option<Templated<usize>> {
        &self.concurrency
    }

    fn lane<'a>(&'a self, _: &str, _: &'a Step, _: usize) -> Option<Cow<'a, Step>> {
        self.body.as_deref().map(Cow::Borrowed)
    }

    fn keeps_lanes(&self, edited: &Step) -> bool {
        let kind = |each: &Each| each.body.as_ref().map(|body| body.action.kind());
        // A lone step becomes a block when another is added to it.
        let is_alike = |edited: &Each| kind(edited) == kind(self) || kind(edited) == Some(StepKind::Block);
        matches!(&edited.action, Action::Each(edited) if edited.items == self.items && is_alike(edited))
    }

    fn pins_lanes(&self) -> bool {
        true
    }
}

/// It refers to the items and their outputs, and copies none that is large.
fn output(total: usize, timeout: Option<&Fault>, site: &Site) -> Result<Value, Fault> {
    let lanes: Vec<&VisitRecord> = site.lanes().collect();
    let mut results = Vec::new();
    let mut failed = Vec::new();
    let mut rows = Vec::new();
    for index in 0..total {
        let lane = lanes.get(index);
        let output = lane.and_then(|lane| lane.output.clone());
        let succeeded = lane.is_some_and(|lane| lane.visit.state == VisitState::Done);
        results.push(output.clone().filter(|_| succeeded).unwrap_or_default());
        let item = site.item_of(site.id, index).unwrap_or_default();
        let error = lane.map_or(timeout, |lane| lane.visit.error.as_ref());
        let is_tracked = lane.is_some_and(|lane| was_given_changes(&lane.visit));
        let columns = output.as_ref().filter(|_| is_tracked).map(rows::without_changes).transpose()?;
        let outcome = match (error, lane, columns.as_ref().or(output.as_ref())) {
            (Some(error), ..) => Outcome::Failure(error),
            (None, Some(lane), Some(output)) if succeeded => Outcome::Result(lane.visit.kind, output),
            _ => Outcome::Nothing,
        };
        rows.push(rows::row(&item, outcome)?.into_item(index));
        if let Some(error) = error {
            failed.push(Value::object([
                ("index", json!(index).into()),
                ("item", item),
                ("error", json!(error.in_english()).into()),
                ("output", output.unwrap_or_default()),
            ]));
        }
    }
    Ok(Value::object([("results", Value::list(results)), ("failed", Value::list(failed)), ("rows", Value::list(rows))]))
}

/// A hit of the cache has the `changes` of the work that it stands for, and may have no record of its own.
fn was_given_changes(lane: &Visit) -> bool {
    let is_tracked_hit = |used: &CacheUse| used.state == CacheState::Hit && used.tracks.is_some();
    lane.tracking.is_some() || lane.cache.as_deref().is_some_and(is_tracked_hit)
}
