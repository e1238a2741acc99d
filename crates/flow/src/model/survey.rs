//! The steps inside a flow, and what it uses.

use std::cell::LazyCell;

use indexmap::{IndexMap, IndexSet};

use super::{Budget, Ending, Flow, Queue, Step, StepId, after_errors};
use crate::{Action, Block, Each, StepKind, template::secrets_in};

/// A step, and where it stands in its flow.
pub(crate) struct Placed<'a> {
    /// The id of the flow's own step that it is, or is inside.
    pub outermost: &'a StepId,
    pub step: &'a Step,
    /// The fields that lead from that step to this one, each with a dot after it, such as `do.steps.test.`.
    pub path: String,
    pub in_each: bool,
    /// Whether `error` means something to it.
    pub has_error: bool,
}

impl Step {
    /// The `do` of an `each`.
    pub fn body(&self) -> Option<&Step> {
        if let Action::Each(each) = &self.action { each.body.as_deref() } else { None }
    }

    /// The block that it is, or that it runs for each item.
    pub fn block(&self) -> Option<&Block> {
        match &self.action {
            Action::Block(block) => Some(block),
            _ => self.body()?.block(),
        }
    }

    pub fn block_mut(&mut self) -> Option<&mut Block> {
        match &mut self.action {
            Action::Block(block) => Some(block),
            Action::Each(each) => each.body.as_mut()?.block_mut(),
            _ => None,
        }
    }

    /// Whether a step inside this one, whose id is `id`, goes by that name.
    fn holds(&self, id: &str, name: &str) -> bool {
        let name = name.strip_prefix(id).and_then(|rest| rest.strip_prefix('/')).unwrap_or(name);
        self.block().is_some_and(|block| block.steps.iter().any(|(id, step)| id == name || step.holds(id, name)))
    }

    /// Changes this step, and then those inside it. `change` is told whether a step is inside an `each`.
    fn change_all(&mut self, in_each: bool, change: &mut dyn FnMut(&mut Step, bool)) {
        change(self, in_each);
        match &mut self.action {
            Action::Each(Each { body: Some(body), .. }) => body.change_all(true, change),
            Action::Block(block) => {
                for step in block.steps.values_mut() {
                    step.change_all(in_each, change);
                }
            }
            _ => {}
        }
    }
}

impl<'a> Placed<'a> {
    /// The steps that are directly inside it.
    fn inner(&self) -> Vec<Self> {
        let Self { outermost, in_each, has_error, .. } = *self;
        match &self.step.action {
            Action::Each(each) if let Some(step) = each.body.as_deref() => {
                vec![Self { outermost, step, path: format!("{}do.", self.path), in_each: true, has_error }]
            }
            Action::Block(block) => {
                let after_errors = after_errors(&block.steps);
                let place = |(index, (id, step)): (usize, (&StepId, &'a Step))| Self {
                    outermost,
                    step,
                    path: format!("{}steps.{id}.", self.path),
                    in_each,
                    has_error: has_error || after_errors.contains(&index),
                };
                block.steps.iter().enumerate().map(place).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Flow {
    pub fn ending(&self, ending: Ending) -> Option<&Step> {
        match ending {
            Ending::OnFailure => self.on_failure.as_deref(),
            Ending::Finally => self.finally.as_deref(),
        }
    }

    pub fn ending_mut(&mut self, ending: Ending) -> Option<&mut Step> {
        match ending {
            Ending::OnFailure => self.on_failure.as_deref_mut(),
            Ending::Finally => self.finally.as_deref_mut(),
        }
    }

    pub fn has_endings(&self) -> bool {
        self.on_failure.is_some() || self.finally.is_some()
    }

    /// Its `on_failure` and its `finally`, with their ids.
    pub fn endings(&self) -> impl Iterator<Item = (&StepId, &Step)> {
        Ending::ALL.into_iter().filter_map(|ending| Some((ending.id(), self.ending(ending)?)))
    }

    /// The steps that are inside no other: its `steps`, and then its endings.
    pub fn own_steps(&self) -> impl Iterator<Item = (&StepId, &Step)> {
        self.steps.iter().chain(self.endings())
    }

    /// One of [`Self::own_steps`].
    pub fn own_step(&self, id: &str) -> Option<&Step> {
        self.steps.get(id).or_else(|| self.ending(Ending::named(id)?))
    }

    /// The ids of its own steps that are, or hold, the step that a pin names: by its id, or as in `label/verify`.
    pub fn owners_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a StepId> {
        let is_own = self.own_step(name).is_some();
        let owns = move |(id, step): &(&StepId, &Step)| if is_own { *id == name } else { step.holds(id, name) };
        self.own_steps().filter(owns).map(|(id, _)| id)
    }

    /// Every step. One that is inside another follows it, under the id of the outermost.
    pub fn all_steps(&self) -> impl Iterator<Item = (&StepId, &Step)> {
        self.placed_steps().map(|placed| (placed.outermost, placed.step))
    }

    pub(crate) fn placed_steps(&self) -> impl Iterator<Item = Placed<'_>> {
        let after_errors = after_errors(&self.steps);
        let mut own = self.own_steps().enumerate().map(move |(index, (outermost, step))| {
            let has_error = index >= self.steps.len() || after_errors.contains(&index);
            Placed { outermost, step, path: String::new(), in_each: false, has_error }
        });
        let mut inside: Vec<Placed> = Vec::new();
        std::iter::from_fn(move || {
            let placed = inside.pop().or_else(|| own.next())?;
            inside.extend(placed.inner().into_iter().rev());
            Some(placed)
        })
    }

    /// Offers every step, before those inside it, and says whether it is inside an `each`.
    pub fn for_each_step_mut(&mut self, mut change: impl FnMut(&mut Step, bool)) {
        let endings = self.on_failure.iter_mut().chain(&mut self.finally).map(|step| &mut **step);
        for step in self.steps.values_mut().chain(endings) {
            step.change_all(false, &mut change);
        }
    }

    /// The block that these ids lead to, from the outside in.
    pub fn block_at(&mut self, within: &[StepId]) -> Option<&mut Block> {
        let (first, rest) = within.split_first()?;
        let outermost = match self.steps.get_index_of(first) {
            Some(index) => &mut self.steps[index],
            None => self.ending_mut(Ending::named(first)?)?,
        };
        rest.iter().try_fold(outermost.block_mut()?, |block, id| block.steps.get_mut(id)?.block_mut())
    }

    /// The block of each of its own steps that has one, as a flow with this one's inputs and settings.
    pub fn blocks(&self) -> impl Iterator<Item = (&StepId, Flow)> {
        let settings = LazyCell::new(|| self.settings_for_inner_steps());
        self.own_steps().filter_map(move |(id, step)| {
            let Block { start, steps } = step.block()?.clone();
            Some((id, Flow { start, steps, ..Flow::clone(&settings) }))
        })
    }

    /// The flow without its steps, and without what holds only for a whole run.
    pub fn settings_for_inner_steps(&self) -> Flow {
        Flow {
            start: Default::default(),
            steps: IndexMap::new(),
            on_failure: None,
            finally: None,
            budget: Budget::default(),
            queue: Queue::default(),
            notify: None,
            window: String::new(),
            isolate: Default::default(),
            ..self.clone()
        }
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
        let fields = self.all_steps().flat_map(|(_, step)| step.fields()).chain(self.own_fields());
        let sealed = fields.filter(|field| field.used_as.takes_secrets());
        let mut names: IndexSet<&str> = sealed.flat_map(|field| secrets_in(field.text)).collect();
        if let Some(notify) = &self.notify {
            names.extend(secrets_in(&notify.url).chain(secrets_in(&notify.secret)));
        }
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
