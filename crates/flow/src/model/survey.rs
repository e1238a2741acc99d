//! What a flow uses.

use indexmap::IndexSet;

use super::{Flow, Step, StepId};
use crate::{Action, StepKind, template::secrets_in};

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
        let sealed = fields.filter(|field| field.used_as.takes_secrets());
        let mut names: IndexSet<&str> = sealed.flat_map(|field| secrets_in(field.text)).collect();
        for (_, step) in self.all_steps() {
            if let Action::Exec(exec) = &step.action {
                names.extend(exec.inherit.iter().map(String::as_str));
            }
        }
        names.into_iter().map(str::to_owned).collect()
    }
}

impl StepKind {
    /// Whether every step of this kind asks a model. One with a condition does so only for a `judge`.
    pub fn asks_model(self) -> bool {
        matches!(self, Self::Prompt | Self::Agent | Self::Fanout)
    }
}
