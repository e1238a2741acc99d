//! What a flow uses.

use indexmap::IndexSet;
use serde_json::json;

use super::{Action, Flow, Step, StepId, Test};
use crate::{
    Json,
    template::{Use, secrets_in},
};

impl Step {
    /// The inline step of an `each`.
    pub fn body(&self) -> Option<&Step> {
        if let Action::Each(each) = &self.action { each.body.as_deref() } else { None }
    }
}

impl Flow {
    /// Every step with its id. An inline `do` step follows its `each`, under the same id.
    pub fn all_steps(&self) -> impl Iterator<Item = (&StepId, &Step)> {
        let with_bodies =
            |(id, step)| std::iter::successors(Some(step), |step: &&Step| step.body()).map(move |s| (id, s));
        self.steps.iter().flat_map(with_bodies)
    }

    /// The references of its `call` steps, each once.
    pub fn calls(&self) -> Vec<&str> {
        let references = self.all_steps().filter_map(|(_, step)| match &step.action {
            Action::Call(call) => Some(call.flow.as_str()),
            _ => None,
        });
        references.collect::<IndexSet<_>>().into_iter().collect()
    }

    /// The names of the secrets that it reads and the credentials that it inherits, each once.
    pub fn secrets(&self) -> Vec<String> {
        let fields = self.all_steps().flat_map(|(_, step)| step.fields());
        let sealed = fields.filter(|field| matches!(field.used_as, Use::Effect | Use::Shell));
        let mut names: IndexSet<&str> = sealed.flat_map(|field| secrets_in(field.text)).collect();
        for (_, step) in self.all_steps() {
            if let Action::Exec(exec) = &step.action {
                names.extend(exec.inherit.iter().map(String::as_str));
            }
        }
        names.into_iter().map(str::to_owned).collect()
    }
}

impl Action {
    /// Whether it can run only inside DSH. A `call` does not say: that depends on the flow it calls.
    pub fn needs_host(&self) -> bool {
        match self {
            Self::Prompt(_) | Self::Model(_) | Self::Command(_) | Self::Fanout(_) | Self::Agent(_) => true,
            Self::Send(_) | Self::Wait(_) => true,
            Self::Each(each) => each.body.as_ref().is_some_and(|body| body.action.needs_host()),
            _ => self.condition().is_some_and(|condition| matches!(condition.test, Test::Judge(_))),
        }
    }

    /// Whether it works in its run's session, where steps take turns.
    pub fn takes_session(&self) -> bool {
        matches!(self, Self::Prompt(_) | Self::Model(_) | Self::Command(_))
            || self.condition().is_some_and(|condition| matches!(condition.test, Test::Judge(_)) && !condition.aside)
    }

    /// Whether it has an output of its own. Other steps pass `last` on.
    pub fn has_output(&self) -> bool {
        match self {
            Self::Model(_) | Self::Fail(_) | Self::Send(_) => false,
            Self::Branch(_) | Self::Loop(_) => self.condition().is_some_and(|condition| condition.as_output),
            Self::Checkpoint(checkpoint) => !checkpoint.form.is_empty(),
            _ => true,
        }
    }

    /// The keys that every output of its kind may have, with the values of a success that says nothing.
    /// One that may be absent is `null`. Validation refuses to read any other, so a new key must be added here.
    pub fn blank_output(&self) -> Json {
        match self {
            Self::Prompt(_) => json!({ "text": "", "toolErrors": [], "jobs": null }),
            Self::Command(_) => json!({ "text": "", "toolErrors": [], "jobs": null }),
            Self::Agent(_) => json!({ "output": "", "data": null, "verdict": null, "toolErrors": [], "jobs": null }),
            Self::Fanout(_) => json!({ "text": "", "lanes": [] }),
            Self::Wait(_) => json!({ "text": "", "state": null }),
            Self::Exec(_) => json!({ "exitCode": 0, "stdout": "", "stderr": "", "output": "", "text": "" }),
            Self::Fetch(_) => {
                json!({ "status": 200, "ok": true, "body": "{}", "json": {}, "headers": {}, "path": null })
            }
            Self::Each(_) => json!({ "results": [], "failed": [] }),
            Self::Branch(_) | Self::Loop(_) if self.has_output() => json!({ "text": "" }),
            Self::Checkpoint(_) => json!({}),
            _ if self.has_output() => json!({}),
            _ => Json::Null,
        }
    }

    pub(crate) fn condition_field(&self) -> &'static str {
        if matches!(self, Self::Loop(_)) { "until" } else { "if" }
    }
}
