//! What all steps that call a model share: which model, whether the budget allows it, and how the call ended.

use serde_json::json;
use turnwise_flow::{Action, Fault, Json, Route, Step, template};

use crate::{
    Millis, SessionId, VisitId,
    answer::Answer,
    context::Context,
    host::{End, ModelChoice, Operation, Outcome},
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

    /// A model call with no session. DSH retries only the requests of a turn.
    pub(in crate::run) fn is_bare_call(action: &Action) -> bool {
        match action {
            Action::Agent(agent) => agent.tools.as_ref().is_some_and(Vec::is_empty),
            other => other.condition().is_some_and(|condition| condition.aside),
        }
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

    /// Whether the operation has given all that the step asked of it.
    pub(in crate::run) fn is_whole(&self, id: VisitId, outcome: &Outcome, answer: &Answer) -> bool {
        // A slash command need not call the model at all.
        let may_be_silent = self.visit(id).kind == "model" || outcome.model.is_none();
        let answered = !answer.cut && (may_be_silent || !answer.is_empty());
        outcome.end == End::Completed && outcome.unfinished().is_empty() && answered
    }

    pub(in crate::run) fn complete(&mut self, id: VisitId, outcome: &Outcome, answer: &Answer, cx: &mut Context) {
        let unit = self.unit.clone();
        let step = self.step(&unit, id);
        let output = Self::model_output(&step, answer.text(), outcome);
        match &step.action {
            Action::Agent(agent) => self.agent_replied(id, &step, agent, answer, output, cx),
            Action::Branch(_) | Action::Loop(_) => self.judged(id, &step, answer.text(), cx),
            Action::Model(_) => self.succeed(id, None, cx),
            _ => self.succeed(id, Some(output.into()), cx),
        }
    }

    pub(in crate::run) fn model_output(step: &Step, text: String, outcome: &Outcome) -> Json {
        let tool_errors = outcome.tool_errors.as_deref().unwrap_or_default();
        let mut output = match &step.action {
            Action::Prompt(_) => json!({ "text": text, "toolErrors": tool_errors }),
            Action::Agent(_) => json!({ "output": text }),
            _ => json!({ "text": text }),
        };
        if !tool_errors.is_empty() {
            output["toolErrors"] = json!(tool_errors);
        }
        if let Some(jobs) = outcome.jobs.as_ref().filter(|jobs| !jobs.is_empty()) {
            output["jobs"] = json!(jobs);
        }
        output
    }

    pub(in crate::run) fn model_failed(&mut self, id: VisitId, outcome: &Outcome, answer: &Answer, cx: &mut Context) {
        let failure = outcome.failure.clone().unwrap_or_default();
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
        let text = outcome.text.clone().unwrap_or_else(|| answer.text());
        let output = Self::model_output(&self.step(&self.unit, id), text, outcome);
        let class = if fault.code == "command-failed" { Class::Passing } else { Class::of(&failure, &cx.settings) };
        self.fail_attempt(id, fault, Some(output.into()), class, cx);
    }
}
