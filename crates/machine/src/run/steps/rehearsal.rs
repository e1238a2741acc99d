//! Dry runs: a step with an effect shows what it would do, and gives its pin or a stub.

use serde_json::json;
use turnwise_flow::{Action, Condition, Fault, Json, Step, Test, Value, schema};

use crate::{
    VisitId,
    context::Context,
    record::{Pin, Pins, VisitRecord, VisitState},
    run::Active,
};

impl Active {
    /// Says whether it stood in for the step. Steps without effects run as ever, unless they are pinned.
    pub(super) fn rehearse(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<bool, Fault> {
        let pin = self.pin(id, step);
        let fails = pin.as_ref().is_some_and(|pin| pin.error.is_some());
        let stub = match self.stub(id, step, fails) {
            Err(fault) if self.scope(id).excuses(&fault) => {
                self.flag_missing(id, vec![fault.message]);
                Some(json!({}))
            }
            stub => stub?,
        };
        if pin.is_none() && stub.is_none() {
            return Ok(false);
        }
        let Pin { output, error, answer } = pin.unwrap_or_default();
        self.edit(id).pinned = Some(true);
        self.stubbed |= output.is_none() && stub.as_ref().is_some_and(|stub| !stub.is_null());
        let (output, yes) = (output.or(stub).filter(|output| !output.is_null()), answer.unwrap_or(true));
        match (&step.action, error) {
            (_, Some(message)) => self.fail(id, Fault::new("pinned-failure", message), output.map(Into::into), cx),
            (Action::Checkpoint(_), _) => {
                let values = output.and_then(|output| output.as_object().cloned()).unwrap_or_default();
                self.take_answer(id, step, yes, values, cx)?;
            }
            (Action::Branch(_) | Action::Loop(_), _) => self.decide(id, step, yes, output, cx),
            _ => self.succeed(id, output.map(Into::into), cx),
        }
        Ok(true)
    }

    /// The pins of a `fanout` are for the whole step, and those of an `each` are for its items.
    fn pin(&self, id: VisitId, step: &Step) -> Option<Pin> {
        let visit = self.visit(id);
        let in_fanout = visit.parent.is_some_and(|parent| self.visit(parent).kind == "fanout");
        let pins =
            self.record.pins.get(&visit.step).filter(|_| !in_fanout && !matches!(step.action, Action::Each(_)))?;
        let visits = self.tallies[self.unit.flow.steps.get_index_of(&visit.step)?].visits as usize;
        pins.get(visit.index.unwrap_or(visits.saturating_sub(1))).or(pins.last()).cloned()
    }

    /// Records what the step would be given, and makes up its output: `null` for none. `None` if it has no effect.
    fn stub(&mut self, id: VisitId, step: &Step, fails: bool) -> Result<Option<Json>, Fault> {
        let mut output = step.action.blank_output();
        if let Some(fields) = output.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
            let texts = fields.iter_mut().filter(|(key, _)| ["text", "output", "stdout"].contains(&key.as_str()));
            texts.for_each(|(_, text)| *text = format!("(output of {})", self.visit(id).step).into());
        }
        let show = |this: &mut Self, written: &str| -> Result<(), Fault> {
            let text = this.prose(id, written, &this.scope(id))?;
            this.set_input(id, json!({ "text": text }));
            Ok(())
        };
        match &step.action {
            Action::Prompt(prompt) => show(self, &prompt.text)?,
            Action::Send(send) => show(self, &send.text)?,
            Action::Wait(_) => {}
            Action::Model(model) => _ = self.route_of(id, model)?,
            Action::Command(command) => _ = self.command_line(id, command)?,
            Action::Exec(exec) => {
                self.resolve_exec(id, exec)?;
                output["exitCode"] = i32::from(fails).into();
            }
            Action::Fetch(fetch) => {
                if let Some(destination) = self.resolve_fetch(id, fetch)?.save_to {
                    output["path"] = json!(destination.path);
                }
                if fails {
                    (output["status"], output["ok"]) = (json!(500), json!(false));
                }
            }
            Action::Agent(agent) => {
                self.task(id, agent, None)?;
                if let Some(schema) = &agent.schema {
                    output["data"] = schema::sample(schema);
                }
                if agent.verdict {
                    output["verdict"] = json!({ "ok": true, "issues": [] });
                }
            }
            Action::Checkpoint(checkpoint) => {
                self.checkpoint(id, checkpoint)?;
                checkpoint.form.iter().for_each(|(name, field)| output[name] = schema::sample(field));
            }
            Action::Call(call) => {
                self.call_inputs(id, call)?;
                // Its sub-run is a dry one too.
                self.stubbed |= self.pin(id, step).is_none();
                return Ok(None);
            }
            other => match other.condition() {
                Some(condition @ Condition { test: Test::Judge(statement), .. }) => {
                    self.judge_question(id, condition, statement)?;
                }
                _ => return Ok(None),
            },
        }
        Ok(Some(output))
    }
}

/// Pins that make a dry run give what a past run's steps with effects gave.
pub fn pins_from(visits: &[VisitRecord]) -> Result<Pins, Fault> {
    let mut pins = Pins::new();
    for VisitRecord { visit, input, output } in visits {
        let parent = visit.parent.map(|parent| &visits[parent as usize].visit);
        let has_effect = match visit.kind.as_str() {
            "branch" | "loop" => input.is_some(),
            kind => !matches!(kind, "input" | "output" | "transform" | "fail" | "each"),
        };
        let finished = matches!(visit.state, VisitState::Done | VisitState::Failed);
        if has_effect
            && finished
            && parent.unwrap_or(visit).is_on_path()
            && parent.is_none_or(|parent| parent.kind == "each")
        {
            let error = visit.error.as_ref().filter(|_| visit.decision.is_none()).map(|fault| fault.message.clone());
            let pin = Pin { output: output.as_ref().map(Value::to_json).transpose()?, error, answer: visit.decision };
            pins.entry(visit.step.clone()).or_default().push(pin);
        }
    }
    Ok(pins)
}
