//! What a flow says once for all of its steps.

use indexmap::IndexMap;

use super::{Retry, Span, Step, Templated, Test, fields};
use crate::{Action, Branch, Context, Json, Lane, Lanes, Loop, limits};

fields! {
    /// What the model steps, commands and requests have where they do not say otherwise.
    pub struct StepDefaults {
        /// `provider/model`.
        pub model: Option<String>,
        pub effort: Option<String>,
        pub context: Option<Context>,
        pub timeout: Option<Templated<Span>>,
        pub retry: Option<Retry>,
        pub track: Option<bool>,
        /// Variables for each `exec`.
        pub env: IndexMap<String, Json>,
        /// The queue whose workers run each `exec`.
        pub runs_on: Option<String>,
    }
}

fn fill_in<T: Clone>(own: &mut Option<T>, default: &Option<T>) {
    if own.is_none() {
        own.clone_from(default);
    }
}

impl StepDefaults {
    /// Gives the step those that it can use. The steps inside it are not reached.
    pub(crate) fn give_to(&self, step: &mut Step) {
        match &mut step.action {
            Action::Prompt(prompt) => self.give_model(&mut prompt.model, &mut prompt.effort),
            Action::Agent(agent) => {
                self.give_model(&mut agent.model, &mut agent.effort);
                fill_in(&mut agent.context, &self.context);
            }
            Action::Fanout(fanout) => {
                self.give_to_lanes(&mut fanout.lanes);
                fill_in(&mut fanout.context, &self.context);
            }
            Action::Branch(Branch { condition: Some(condition) })
            | Action::Loop(Loop { until: Some(condition), .. })
                if matches!(condition.test, Test::Judge(_)) =>
            {
                fill_in(&mut condition.model, &self.model);
            }
            Action::Exec(exec) => {
                let own = std::mem::replace(&mut exec.env, self.env.clone());
                exec.env.extend(own);
                fill_in(&mut exec.runs_on, &self.runs_on);
            }
            Action::Command(_) | Action::Fetch(_) => {}
            // What turns tracking off for a step turns it off for the steps inside it.
            Action::Each(_) | Action::Call(_) => return fill_in(&mut step.track, &self.track.filter(|track| !track)),
            _ => return,
        }
        if step.action.may_change_files() {
            fill_in(&mut step.track, &self.track);
        }
        fill_in(&mut step.timeout, &self.timeout);
        fill_in(&mut step.retry, &self.retry);
    }

    /// An effort belongs to the model that it was written for, so a step that names another model gets none.
    fn give_model(&self, model: &mut Option<String>, effort: &mut Option<String>) {
        fill_in(model, &self.model);
        if self.model.is_none() || *model == self.model {
            fill_in(effort, &self.effort);
        }
    }

    fn give_to_lanes(&self, lanes: &mut Lanes) {
        if let Lanes::Count(count @ ..=limits::LANES) = *lanes
            && (self.model.is_some() || self.effort.is_some())
        {
            *lanes = Lanes::List(vec![Lane::default(); count]);
        }
        if let Lanes::List(lanes) = lanes {
            for lane in lanes {
                self.give_model(&mut lane.model, &mut lane.effort);
            }
        }
    }
}
