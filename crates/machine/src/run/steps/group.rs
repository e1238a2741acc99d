//! `fanout` and `each`: steps that run lanes and collect them.

use std::{borrow::Cow, collections::BTreeSet};

use serde_json::json;
use turnwise_flow::{
    Action, Agent, Collect, Fanout, Fault, Lane, Lanes, OnError, Step, Value, condition::read_text, limits,
};

use crate::{
    VisitId,
    context::Context,
    record::{LaneCount, Visit, VisitRecord, VisitState},
    retry::Class,
    run::Active,
};

/// The lanes of one visit that have started, which they do in order.
#[derive(Default)]
pub(in crate::run) struct Group {
    lanes: Vec<VisitId>,
    /// Lanes that were set aside and want a place.
    interrupted: BTreeSet<VisitId>,
    places: usize,
    done: usize,
    failed: usize,
}

impl Group {
    pub fn count(&mut self, lane: &Visit, sign: isize) {
        if lane.index == Some(self.lanes.len()) {
            self.lanes.push(lane.id);
        }
        let counts = [
            (&mut self.places, lane.holds_place()),
            (&mut self.done, lane.state == VisitState::Done),
            (&mut self.failed, lane.state == VisitState::Failed),
        ];
        for (count, _) in counts.into_iter().filter(|(_, applies)| *applies) {
            *count = count.saturating_add_signed(sign);
        }
        if lane.state == VisitState::Interrupted && sign > 0 {
            self.interrupted.insert(lane.id);
        } else {
            self.interrupted.remove(&lane.id);
        }
    }
}

pub(super) fn lane_step<'a>(name: &str, group: &'a Step, index: usize) -> Option<Cow<'a, Step>> {
    let fanout = match &group.action {
        Action::Each(each) => return each.body.as_deref().map(Cow::Borrowed),
        Action::Fanout(fanout) => fanout,
        _ => return None,
    };
    let Lane { label, model, effort } = lane_of(fanout, index);
    let title = if group.title.is_empty() { name } else { &group.title };
    let agent = Agent {
        text: fanout.text.clone(),
        label: Some(format!("{title} · {label}")),
        context: turnwise_flow::Context::Full,
        model,
        effort,
        ..Agent::default()
    };
    Some(Cow::Owned(Step {
        retry: group.retry.clone(),
        fallback: group.fallback.clone(),
        ..Action::Agent(agent).into()
    }))
}

fn lane_of(fanout: &Fanout, index: usize) -> Lane {
    let mut lane = match &fanout.lanes {
        Lanes::List(lanes) => lanes.get(index).cloned().unwrap_or_default(),
        Lanes::Count(_) => Lane::default(),
    };
    if lane.label.trim().is_empty() {
        lane.label = (index + 1).to_string();
    }
    lane
}

impl Active {
    pub(in crate::run) fn lanes_of(&self, id: VisitId) -> Vec<VisitId> {
        self.groups.get(&id).map(|group| group.lanes.clone()).unwrap_or_default()
    }

    /// Whether lanes failed or timed out where the step did not end early on the others.
    pub(in crate::run) fn has_lanes_to_retry(&self, id: VisitId) -> bool {
        let waited_for_all = matches!(rule_of(&self.step(&self.unit, id)).1, Collect::All | Collect::Settled);
        let short = self.visit(id).lanes.is_some_and(|lanes| lanes.done < lanes.total);
        short && (waited_for_all || self.visit(id).state == VisitState::Failed)
    }

    /// Starts one more lane if there is a place, and ends the step once `collect` is decided.
    pub(super) fn tend_group(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<(), Fault> {
        if self.visit(id).lanes.is_none() {
            self.open_group(id, step, cx)?;
        }
        let Some(LaneCount { total, .. }) = self.visit(id).lanes else { return Ok(()) };
        if self.is_collected(id, step, total) {
            self.close_group(id, None, cx);
            return Ok(());
        }
        let (width, _) = rule_of(step);
        let group = self.groups.entry(id).or_default();
        let (next, has_place) = (group.lanes.len(), group.places < width);
        if has_place && let Some(lane) = group.interrupted.first().copied() {
            self.set_state(lane, VisitState::Running, None);
            self.schedule(lane);
        } else if has_place && next < total {
            let name = self.visit(id).step.clone();
            let kind = lane_step(&name, step, next).map_or("", |lane| lane.action.kind()).into();
            let lane =
                self.add(Visit { step: name, kind, parent: Some(id), index: Some(next), ..Visit::default() }, cx);
            self.schedule(lane);
            self.schedule(id);
        }
        let waits = self.groups[&id].places == 0;
        self.set_state(id, if waits { VisitState::Waiting } else { VisitState::Running }, None);
        Ok(())
    }

    fn open_group(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<(), Fault> {
        let (total, input) = match &step.action {
            Action::Each(each) => {
                let Some(items) = self.calculate(id, &step.action, cx)? else { return Ok(()) };
                let not_a_list = || format!("`items` must give a list, and `{}` does not.", each.items);
                let total = items.items()?.ok_or_else(|| Fault::new("not-a-list", not_a_list()))?.len();
                if total > limits::ITEMS {
                    let message = format!("`items` gave {total} items; the limit is {}.", limits::ITEMS);
                    return Err(Fault::new("too-large", message));
                }
                (total, Value::object([("items", items)]))
            }
            Action::Fanout(fanout) => {
                (fanout.lanes.count(), json!({ "text": self.prose(id, &fanout.text, &self.scope(id))? }).into())
            }
            _ => (0, Value::default()),
        };
        self.set_input(id, input);
        self.edit(id).lanes = Some(LaneCount { total, done: 0, failed: 0 });
        Ok(())
    }

    fn count_lanes(&mut self, id: VisitId, total: usize) {
        let group = self.groups.entry(id).or_default();
        let count = Some(LaneCount { total, done: group.done, failed: group.failed });
        if self.visit(id).lanes != count {
            self.edit(id).lanes = count;
        }
    }

    fn is_collected(&mut self, id: VisitId, step: &Step, total: usize) -> bool {
        self.count_lanes(id, total);
        let (group, (_, collect)) = (&self.groups[&id], rule_of(step));
        let early = matches!(collect, Collect::First | Collect::Count(_)) && group.done >= needed(collect, total);
        early || group.done + group.failed == total
    }

    /// The run is paused or has failed: lanes under way finish, and no other starts.
    pub(super) fn wind_down_group(&mut self, id: VisitId, cx: &mut Context) {
        let unit = self.unit.clone();
        let total = self.visit(id).lanes.map_or(0, |lanes| lanes.total);
        if self.is_collected(id, &self.step(&unit, id), total) {
            self.close_group(id, None, cx);
        } else if self.groups[&id].places == 0 {
            self.park(id, cx);
        }
    }

    /// Cancels the open lanes, as `timeout` if one struck, and judges `collect` on the rest.
    pub(in crate::run) fn close_group(&mut self, id: VisitId, timeout: Option<Fault>, cx: &mut Context) {
        for lane in self.lanes_of(id) {
            if self.visit(lane).state.is_open() {
                self.edit(lane).error.clone_from(&timeout);
                self.cancel(lane, cx);
            }
        }
        let unit = self.unit.clone();
        let step = self.step(&unit, id);
        let total = self.visit(id).lanes.map_or(0, |lanes| lanes.total);
        self.count_lanes(id, total);
        let lanes: Vec<&VisitRecord> = self.groups[&id].lanes.iter().map(|lane| &self.visits[*lane as usize]).collect();
        let (output, tolerant) = match &step.action {
            Action::Fanout(fanout) => {
                (fanout_output(fanout, &lanes, timeout.is_some()).unwrap_or_else(Value::unreadable), false)
            }
            Action::Each(each) => {
                let item = |index| self.item_of(id, index).unwrap_or_default();
                let tolerant = each.body.as_ref().is_some_and(|body| body.on_error == OnError::Continue);
                (each_output(total, item, &lanes, timeout.as_ref()), tolerant)
            }
            _ => return,
        };
        let group = &self.groups[&id];
        let (done, needed) = (group.done, needed(rule_of(&step).1, total));
        if done + if tolerant { group.failed } else { 0 } >= needed {
            return self.succeed(id, Some(output), cx);
        }
        let first = lanes.iter().find_map(|lane| Some((lane.visit.index?, lane.visit.error.as_ref()?)));
        let cause =
            first.map_or(String::new(), |(index, fault)| format!(" The first to fail, number {}: {fault}", index + 1));
        let fault = Fault::new("quorum-missed", format!("{done} of {total} succeeded, and {needed} had to.{cause}"));
        match step.action {
            // A fan-out's `retry` has gone to its lanes.
            Action::Fanout(_) => self.fail(id, fault, Some(output), cx),
            _ => self.fail_attempt(id, fault, Some(output), Class::Passing, cx),
        }
    }
}

fn rule_of(step: &Step) -> (usize, Collect) {
    let (width, collect) = match &step.action {
        Action::Each(each) => (each.concurrency, each.collect),
        Action::Fanout(fanout) => (fanout.concurrency, fanout.collect),
        _ => (None, Collect::All),
    };
    (width.unwrap_or(limits::DEFAULT_CONCURRENCY).max(1), collect)
}

fn needed(collect: Collect, total: usize) -> usize {
    match collect {
        Collect::All => total,
        Collect::Settled | Collect::First => total.min(1),
        Collect::Count(count) => count,
    }
}

/// It refers to the items and their outputs, and copies none that is large.
fn each_output(total: usize, item: impl Fn(usize) -> Value, lanes: &[&VisitRecord], timeout: Option<&Fault>) -> Value {
    let (mut results, mut failed) = (Vec::new(), Vec::new());
    for index in 0..total {
        let lane = lanes.get(index);
        let output = lane.and_then(|lane| lane.output.clone());
        let succeeded = lane.is_some_and(|lane| lane.visit.state == VisitState::Done);
        results.push(output.clone().filter(|_| succeeded).unwrap_or_default());
        if let Some(error) = lane.map_or(timeout, |lane| lane.visit.error.as_ref()) {
            failed.push(Value::object([
                ("index", json!(index).into()),
                ("item", item(index)),
                ("error", json!(error).into()),
                ("output", output.unwrap_or_default()),
            ]));
        }
    }
    Value::object([("results", Value::list(results)), ("failed", Value::list(failed))])
}

fn fanout_output(fanout: &Fanout, lanes: &[&VisitRecord], timed_out: bool) -> Result<Value, Fault> {
    let (mut sections, mut listed) = (Vec::new(), Vec::new());
    for index in 0..fanout.lanes.count() {
        let (Lane { label, model, .. }, record) = (lane_of(fanout, index), lanes.get(index));
        let visit = record.map(|record| &record.visit);
        let output = record.and_then(|record| record.output.as_ref());
        let reply = output.map_or(Ok(None), |output| output.field("output"))?.as_ref().map(read_text).transpose()?;
        let error = visit.and_then(|visit| visit.error.as_ref());
        let (status, body) = match visit.map(|visit| visit.state) {
            Some(VisitState::Done) => ("done", reply.as_deref()),
            Some(VisitState::Failed) => ("failed", error.map(|fault| fault.message.as_str())),
            _ if timed_out => ("timeout", None),
            _ => ("cancelled", None),
        };
        sections.push(format!(
            "## {label} ({}) {status}\n{}",
            model.as_deref().unwrap_or("inherit"),
            body.unwrap_or_default()
        ));
        let served = visit.and_then(|visit| visit.model.clone()).or(model);
        listed.push(json!({ "label": label, "model": served, "status": status, "text": reply.unwrap_or_default(), "error": error }));
    }
    Ok(json!({ "text": sections.join("\n\n"), "lanes": listed }).into())
}
