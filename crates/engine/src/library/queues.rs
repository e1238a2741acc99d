//! The queues that a person has allowed each flow.
//!
//! They are kept under a hash of what the flow does. So they hold for a version, a file and a session's flow alike, and
//! end with any edit, whoever makes it.

use std::sync::Arc;

use serde_json::json;
use turnwise_flow::{Fault, check_queue_name, file, is_computed_queue};
use turnwise_machine::record::{Plan, Unit};

use super::records::Library;
use crate::api::{AllowQueues, FlowQueues};

const KIND: &str = "allowed-queues";

fn key_of(unit: &Unit) -> String {
    blake3::hash(json!([unit.flow.bare(), unit.flow.files]).to_string().as_bytes()).to_string()
}

fn names_a_queue(unit: &Unit) -> bool {
    unit.flow.queues().next().is_some()
}

fn each_once(names: impl IntoIterator<Item = String>) -> Vec<String> {
    names.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

impl Library {
    /// A run keeps what it was allowed when its own settings, such as a budget, are written into its flow.
    pub(crate) fn allowed_queues(&self, unit: &Unit) -> Result<Vec<String>, Fault> {
        let stored: Option<Vec<String>> = self.read(|store| store.document(KIND, &key_of(unit)))?;
        Ok(each_once(unit.allowed_queues.iter().cloned().chain(stored.into_iter().flatten())))
    }

    /// Has the plan's commands run on this machine, or else writes into it which queues its flows may use by now. It
    /// stays the same plan if that changes nothing.
    pub(crate) fn settle_queues(&self, plan: &mut Arc<Plan>, local: bool) -> Result<(), Fault> {
        if local {
            if !plan.is_local() || plan.uses_workers() {
                Arc::make_mut(plan).make_local();
            }
            return Ok(());
        }
        for index in 0..plan.units.len() {
            let unit = &plan.units[index];
            if !names_a_queue(unit) {
                continue;
            }
            let allowed = self.allowed_queues(unit)?;
            if allowed != unit.allowed_queues {
                Arc::make_mut(&mut Arc::make_mut(plan).units[index]).allowed_queues = allowed;
            }
        }
        Ok(())
    }

    pub(crate) fn queues_of(&self, plan: &Plan) -> Result<Vec<FlowQueues>, Fault> {
        let mut flows: Vec<FlowQueues> = Vec::new();
        for unit in plan.units.values().filter(|unit| names_a_queue(unit)) {
            let key = key_of(unit);
            if flows.iter().any(|flow| flow.key == key) {
                continue;
            }
            let written = each_once(unit.flow.queues().map(|(_, queue)| queue.to_owned()));
            let (computed, named) = written.into_iter().partition(|queue| is_computed_queue(queue));
            flows.push(FlowQueues {
                name: unit.label.id_or_name().to_owned(),
                text: file::print(&unit.written()),
                key,
                named,
                computed,
                allowed: self.allowed_queues(unit)?,
            });
        }
        Ok(flows)
    }

    pub(crate) fn allow_queues(&self, AllowQueues { key, queues }: AllowQueues) -> Result<(), Fault> {
        queues.iter().try_for_each(|queue| check_queue_name(queue))?;
        self.change(|store| {
            let earlier: Vec<String> = store.document(KIND, &key)?.unwrap_or_default();
            Ok(store.put_document(KIND, &key, &each_once(earlier.into_iter().chain(queues)))?)
        })
    }
}
