//! Which queued run starts next.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    RunId,
    record::{RunState, Unit},
};

#[derive(Default)]
pub(crate) struct Queue {
    lines: HashMap<String, Line>,
    /// The line and the ticket number of each run that is queued or was let in.
    tickets: HashMap<RunId, (String, u64)>,
    /// Runs that were let in and work. One that only waits holds a place in its own line, but none overall.
    working: HashSet<RunId>,
    issued: u64,
}

#[derive(Default)]
struct Line {
    limit: usize,
    waiting: BTreeMap<u64, RunId>,
    admitted: usize,
}

impl Queue {
    pub fn join(&mut self, run: &RunId, unit: &Unit) {
        let rule = &unit.flow.queue;
        let name = match (rule.limit, &rule.group) {
            (None, _) => String::new(),
            (_, Some(group)) => format!("group {group}"),
            _ => format!("flow {}", unit.label.id.as_ref().unwrap_or(&unit.label.name)),
        };
        self.leave(run);
        self.issued += 1;
        let line = self.lines.entry(name.clone()).or_default();
        line.limit = rule.limit.unwrap_or(usize::MAX).max(1);
        line.waiting.insert(self.issued, run.clone());
        self.tickets.insert(run.clone(), (name, self.issued));
    }

    pub fn admit(&mut self, limit: usize) -> Option<RunId> {
        if self.working.len() >= limit.max(1) {
            return None;
        }
        let open = self.lines.values_mut().filter(|line| line.admitted < line.limit && !line.waiting.is_empty());
        let line = open.min_by_key(|line| line.waiting.keys().next().copied())?;
        let (_, run) = line.waiting.pop_first()?;
        line.admitted += 1;
        self.working.insert(run.clone());
        Some(run)
    }

    pub fn update(&mut self, run: &RunId, state: RunState) {
        match state {
            RunState::Queued => {}
            RunState::Running if self.tickets.contains_key(run) => drop(self.working.insert(run.clone())),
            RunState::Running | RunState::Waiting => drop(self.working.remove(run)),
            _ => self.leave(run),
        }
    }

    pub fn leave(&mut self, run: &RunId) {
        self.working.remove(run);
        let Some((name, ticket)) = self.tickets.remove(run) else { return };
        let Some(line) = self.lines.get_mut(&name) else { return };
        if line.waiting.remove(&ticket).is_none() {
            line.admitted -= 1;
        }
        if line.admitted == 0 && line.waiting.is_empty() {
            self.lines.remove(&name);
        }
    }
}
