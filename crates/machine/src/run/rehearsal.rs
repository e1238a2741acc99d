//! Dry runs: a step with an effect shows what it would do, and gives its pin or an output that is made up.

use serde_json::json;
use turnwise_flow::{Fault, Json, Port, Step, StepKind, Value, Words};

use super::active::Active;
use crate::{
    VisitId,
    context::Context,
    record::{Pin, Pins, VisitRecord, VisitState},
    steps::{Conclusion, Event, behaviour, step_of},
};

impl Active {
    /// Says whether it stood in for the step. Steps without effects run as ever, unless they are pinned.
    pub(super) fn rehearse(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<bool, Fault> {
        let pin = self.pin(id, step);
        let made_up = self.make_up(id, step, pin.as_ref().is_some_and(|pin| pin.error.is_some()), cx)?;
        if pin.is_none() && made_up.is_none() {
            return Ok(false);
        }
        let Pin { output, error, answer, .. } = pin.unwrap_or_default();
        self.ledger.edit(id).pinned = Some(true);
        self.ledger.has_made_up_values |= output.is_none() && made_up.as_ref().is_some_and(|json| !json.is_null());
        let output = output.or(made_up).filter(|output| !output.is_null()).map(Value::from);
        let conclusion = match error {
            Some(message) => Conclusion::Fail { fault: Fault::new("pinned-failure", Words::verbatim(message)), output },
            None => match self.hear(id, Event::Pinned { output: output.clone(), yes: answer.unwrap_or(true) }, cx)? {
                Conclusion::Unchanged => Conclusion::Finish { output, port: Port::Next },
                decided => decided,
            },
        };
        self.conclude(id, conclusion, cx);
        Ok(true)
    }

    /// Shows the step's request and makes up its output: `null` for none. `None` if the step can run.
    fn make_up(&mut self, id: VisitId, step: &Step, fails: bool, cx: &Context) -> Result<Option<Json>, Fault> {
        self.consult(id, step, cx, |kind, site| {
            if !kind.is_shown_in_rehearsal() {
                return Ok(None);
            }
            match kind.rehearse(fails, site) {
                Ok(output) => Ok(kind.has_effect().then_some(output)),
                Err(fault) if site.scope().excuses(&fault) => {
                    site.ledger.edit(id).excused = Some(fault);
                    Ok(Some(json!({})))
                }
                Err(fault) => Err(fault),
            }
        })
    }

    /// A step's pins are either for the whole or for its lanes.
    fn pin(&self, id: VisitId, step: &Step) -> Option<Pin> {
        let visit = self.visit(id);
        let pins = self.ledger.record.pins.get(&visit.step)?;
        let pins_lanes = |step: &Step| behaviour(&step.action).group().is_some_and(|group| group.pins_lanes());
        let group_step = visit.parent.and_then(|parent| step_of(&self.ledger.unit, &self.ledger, parent));
        if pins_lanes(step) || group_step.is_some_and(|group_step| !pins_lanes(&group_step)) {
            return None;
        }
        pins.get(visit.index.unwrap_or_else(|| self.earlier_turns(id))).or(pins.last()).cloned()
    }

    fn earlier_turns(&self, id: VisitId) -> usize {
        self.path.tally(&self.ledger, id).turns().saturating_sub(1) as usize
    }

    /// The pins for the steps of this visit's block: those written `BLOCK/STEP`, and those for none of this run's steps.
    pub(super) fn pins_inside(&self, id: VisitId) -> Pins {
        let visit = self.visit(id);
        let prefix = format!("{}/", visit.step);
        let mut inside = Pins::new();
        for (key, pins) in self.ledger.record.pins.iter() {
            let share = || match visit.index {
                Some(index) => pins_of_item(pins, index),
                None => pins[self.earlier_turns(id).min(pins.len().saturating_sub(1))..].to_vec(),
            };
            if let Some(step) = key.strip_prefix(&prefix) {
                inside.insert(step.to_owned(), share());
            } else if self.unit().flow.own_step(key).is_none() {
                inside.entry(key.clone()).or_insert_with(share);
            }
        }
        inside
    }
}

/// Pins are for the items in turn, unless some name their item. Then the others serve the items that have none.
fn pins_of_item(pins: &[Pin], index: usize) -> Vec<Pin> {
    if pins.iter().all(|pin| pin.item.is_none()) {
        return pins.get(index).or(pins.last()).cloned().into_iter().collect();
    }
    let wanted = Some(index).filter(|_| pins.iter().any(|pin| pin.item == Some(index)));
    pins.iter().filter(|pin| pin.item == wanted).map(|pin| Pin { item: None, ..pin.clone() }).collect()
}

/// Pins that make a dry run give what a past run's steps with effects gave.
pub fn pins_from(visits: &[VisitRecord]) -> Result<Pins, Fault> {
    let mut pinned: Vec<&VisitRecord> = visits.iter().filter(|record| gives_pin(record, visits)).collect();
    // An item that an edit has made anew was started after the others.
    pinned.sort_by_key(|VisitRecord { visit, .. }| (visit.parent.unwrap_or(visit.id), visit.index));
    let mut pins = Pins::new();
    for VisitRecord { visit, output, .. } in pinned {
        let error = visit.error.as_ref().filter(|_| visit.decision.is_none()).map(|fault| fault.message.to_string());
        let pin =
            Pin { output: output.as_ref().map(Value::to_json).transpose()?, error, answer: visit.decision, item: None };
        pins.entry(visit.step.clone()).or_default().push(pin);
    }
    Ok(pins)
}

fn gives_pin(VisitRecord { visit, input, .. }: &VisitRecord, visits: &[VisitRecord]) -> bool {
    let has_effect = match visit.kind {
        StepKind::Branch | StepKind::Loop => input.is_some(),
        StepKind::Input | StepKind::Output | StepKind::Transform | StepKind::Fail | StepKind::Each => false,
        _ => true,
    };
    let counts = match visit.parent.map(|parent| &visits[parent as usize].visit) {
        Some(parent) => parent.kind == StepKind::Each && parent.is_on_path() && visit.superseded.is_none(),
        None => visit.superseded.is_none() && !visit.was_skipped(),
    };
    has_effect && counts && matches!(visit.state, VisitState::Done | VisitState::Failed)
}
