//! What a run is waiting for a person to answer.

use std::collections::BTreeMap;

use crate::{
    SessionId, VisitId,
    record::{Run, VisitRef},
};

const SHOWN: usize = 100;

/// The checkpoints and the sessions with a question, at or below each visit.
#[derive(Default)]
pub(super) struct Asks(BTreeMap<VisitId, (Vec<VisitRef>, Vec<SessionId>)>);

impl Asks {
    /// Says whether anything may have changed.
    pub fn set(&mut self, id: VisitId, checkpoints: Vec<VisitRef>, questions: Vec<SessionId>) -> bool {
        if checkpoints.is_empty() && questions.is_empty() {
            return self.0.remove(&id).is_some();
        }
        self.0.insert(id, (checkpoints, questions));
        true
    }

    /// Lists the first of them in the run's record.
    pub fn show_on(&self, run: &mut Run) {
        let first = || self.0.values().take(SHOWN);
        run.checkpoints = first().flat_map(|(checkpoints, _)| checkpoints).take(SHOWN).cloned().collect();
        run.questions = first().flat_map(|(_, questions)| questions).take(SHOWN).cloned().collect();
    }
}
