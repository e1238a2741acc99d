//! What all steps that call a model share: which model, whether the budget allows it, and how the call ended.

use serde_json::json;
use turnwise_flow::{Action, Fault, Route, Step, template};

use crate::{
    Millis, SessionId, VisitId,
    context::Context,
    host::{ModelChoice, Operation, Outcome},
    record::Hold,
    retry::Class,
    run::{Active, Around, ending::TURN_ERROR, flight::Purpose},
};

/// Places are also freed by agents that we did not start, and nothing tells us of those.
const CAPACITY_RECHECK: Millis = 2_000;

impl Active {
    /// The user's fallbacks are for turns on the session's model; any other step has only its own.
    pub(in crate::run) fn fallbacks<'a>(step: &'a Step, cx: &'a Context) -> &'a [String] {
        let inherits = match &step.action {
            Action::Prompt(prompt) => prompt.model.is_none(),
            other => other.condition().is_some_and(|condition| condition.model.is_none() && !condition.aside),
        };
        if inherits && step.fallback.is_empty() { &cx.settings.fallback_models } else { &step.fallback }
    }

    pub(super) fn choose_model(
        &self,
        id: VisitId,
        step: &Step,
        model: Option<&str>,
        effort: Option<&str>,
        cx: &Context,
    ) -> Result<ModelChoice, Fault> {
        let taken = self.visit(id).work.as_ref().and_then(|work| work.fallbacks.checked_sub(1));
        match taken.and_then(|index| Self::fallbacks(step, cx).get(index)) {
            // An effort belongs to the model that it was written for.
            Some(fallback) => self.model_choice(id, Some(fallback), None),
            None => self.model_choice(id, model, effort),
        }
    }

    pub(super) fn model_choice(
        &self,
        id: VisitId,
        model: Option<&str>,
        effort: Option<&str>,
    ) -> Result<ModelChoice, Fault> {
        let scope = self.scope(id);
        let fill = |text: Option<&str>| {
            let filled = text.map(|text| template::strict(text, &scope)).transpose();
            filled.map(|text| text.filter(|text| !text.trim().is_empty()))
        };
        Ok(match (fill(model)?, fill(effort)?) {
            (Some(model), effort) => {
                ModelChoice { route: Some(Route::parse(&model, effort.as_deref())?), effort: None }
            }
            (None, effort) => ModelChoice { route: None, effort },
        })
    }

    /// The session whose subagents this run's are, and whose model they inherit.
    pub(super) fn parent_session(&self) -> Option<SessionId> {
        let place = &self.record.run.place;
        place.session.clone().or_else(|| place.caller.clone())
    }

    pub(super) fn call_model(&mut self, id: VisitId, operation: Operation, around: &Around, cx: &mut Context) {
        match &around.spent_out {
            Some(reason) => self.interrupt(id, reason.clone(), cx),
            None => {
                self.make_folder(cx);
                self.operate(id, Purpose::Main, operation, cx);
            }
        }
    }

    pub(in crate::run) fn complete(&mut self, id: VisitId, outcome: Outcome, cx: &mut Context) {
        let unit = self.unit.clone();
        let step = self.step(&unit, id);
        let text = outcome.text.unwrap_or_default();
        match &step.action {
            Action::Agent(agent) => self.agent_replied(id, agent, text, cx),
            Action::Branch(_) | Action::Loop(_) => {
                if let Err(fault) = self.judged(id, &step, &text, cx) {
                    self.progress(id).logged = false;
                    self.fail_attempt(id, fault, Some(json!({ "text": text })), Class::Passing, cx);
                }
            }
            Action::Model(_) => self.succeed(id, None, cx),
            Action::Command(_) => self.succeed(id, Some(json!({ "text": text })), cx),
            _ => self.succeed(
                id,
                Some(json!({ "text": text, "toolErrors": outcome.tool_errors.unwrap_or_default() })),
                cx,
            ),
        }
    }

    pub(in crate::run) fn model_failed(&mut self, id: VisitId, outcome: Outcome, cx: &mut Context) {
        let failure = outcome.failure.unwrap_or_default();
        if failure.code == "ACTIVATION_LIMIT_REACHED" {
            let reference = self.reference(id);
            if !cx.crowded.contains(&reference) {
                cx.crowded.push_back(reference);
            }
            return self.sleep(id, Hold::Capacity, cx.after(CAPACITY_RECHECK), cx);
        }
        let fault = match failure.is_providers() {
            true => Fault::new(TURN_ERROR, format!("{}: {}", failure.code, failure.message)),
            false => failure.fault(),
        };
        let text = outcome.text.unwrap_or_default();
        let output = match self.visit(id).kind.as_str() {
            "agent" => json!({ "output": text }),
            "prompt" => json!({ "text": text, "toolErrors": outcome.tool_errors.unwrap_or_default() }),
            _ => json!({ "text": text }),
        };
        let class = if fault.code == "command-failed" { Class::Passing } else { Class::of(&failure, &cx.settings) };
        self.fail_attempt(id, fault, Some(output), class, cx);
    }
}
