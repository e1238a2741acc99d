use std::sync::Arc;

use indexmap::IndexMap;

use crate::{Effort, Fault, Json, Shared, StepId};

/// The values that a step sees. Cloning it copies no data.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub input: Shared,
    /// The optional inputs that were not given, each with the empty value of its type.
    pub unset: Option<Shared>,
    /// Each step's latest output.
    pub up: Arc<IndexMap<StepId, Shared>>,
    pub last: Shared,
    /// What cannot be read through `last`, after a join.
    pub clash: Option<Arc<Clash>>,
    pub run_id: Arc<str>,
    pub run_dir: Arc<str>,
    /// `index` and `item`, inside an `each`.
    pub item: Option<(usize, Shared)>,
    /// What an expression in text may use.
    pub effort: Effort,
    /// The values of the expressions in text that took more than that, by their placeholders.
    pub worked_out: Option<Shared>,
    /// A dry run has made up some of the values, so that one is missing may be no fault of the flow's.
    pub made_up: bool,
}

/// How the outputs of the arms of a join differ.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Clash {
    pub steps: Vec<StepId>,
    /// The keys to which they give different values. `None` if they differ as a whole, not all being objects.
    pub keys: Option<Vec<String>>,
}

impl Clash {
    /// `None` if the outputs merge without loss.
    pub fn among(arms: &[(&StepId, &Shared)]) -> Option<Self> {
        let clash = |keys| Self { steps: arms.iter().map(|(step, _)| StepId::clone(step)).collect(), keys };
        let Some(objects) = arms.iter().map(|(_, output)| output.as_object()).collect::<Option<Vec<_>>>() else {
            return arms.windows(2).any(|pair| pair[0].1 != pair[1].1).then(|| clash(None));
        };
        let mut first: IndexMap<&String, &Json> = IndexMap::new();
        let mut keys = indexmap::IndexSet::new();
        for (key, value) in objects.into_iter().flatten() {
            if first.insert(key, value).is_some_and(|earlier| earlier != value) {
                keys.insert(key);
            }
        }
        (!keys.is_empty()).then(|| clash(Some(keys.into_iter().cloned().collect())))
    }

    /// The refusal to read this key of `last`, or all of it.
    pub(crate) fn fault(&self, key: Option<&str>) -> Fault {
        const NAMED: usize = 5;
        let dotted = key.map(|key| format!(".{key}")).unwrap_or_default();
        let choices: Vec<String> = self.steps.iter().take(NAMED).map(|step| format!("`up.{step}{dotted}`")).collect();
        let message = format!(
            "parallel steps join here and differ in `last{dotted}`; read the one that you mean through `up`: {}",
            choices.join(" or ")
        );
        Fault::new("ambiguous-value", message)
    }
}

impl Scope {
    /// Refuses to read a key of `last`, or all of it, where one arm of a join would hide another.
    pub fn check_last(&self, key: Option<&str>) -> Result<(), Fault> {
        let Some(clash) = &self.clash else { return Ok(()) };
        match (key, &clash.keys) {
            (Some(key), Some(keys)) if !keys.iter().any(|other| other == key) => Ok(()),
            _ => Err(clash.fault(key)),
        }
    }

    /// The empty value of an optional input that was not given.
    pub(crate) fn unset_input(&self, name: &str) -> Option<&Json> {
        self.unset.as_ref()?.get(name)
    }
}
