//! The latest snapshots. Steps that work side by side ask for many at once, and one walk of the folder answers them all.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
    time::Instant,
};

use crate::{error::Result, snapshot::Snapshot};

const KEPT: usize = 16;

/// The name of a folder, and the earlier snapshot whose rules it is recorded by, if any.
type Question = (String, Option<Snapshot>);

#[derive(Debug)]
struct Answer {
    question: Question,
    began: Instant,
    snapshot: Snapshot,
}

#[derive(Debug, Default)]
pub(crate) struct Recent(Mutex<VecDeque<Answer>>);

impl Recent {
    /// Calls `take`, unless the same snapshot was begun after `asked`, while the caller waited for the folder. Such a
    /// one has seen all that was written before it was asked for.
    pub fn or_take(
        &self,
        question: Question,
        asked: Instant,
        take: impl FnOnce() -> Result<Snapshot>,
    ) -> Result<Snapshot> {
        let answers = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = answers().iter().find(|answer| answer.began > asked && answer.question == question) {
            return Ok(answer.snapshot.clone());
        }
        let began = Instant::now();
        let snapshot = take()?;
        let mut answers = answers();
        answers.push_front(Answer { question, began, snapshot: snapshot.clone() });
        answers.truncate(KEPT);
        Ok(snapshot)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_the_same_snapshot_that_began_after_the_asking_is_shared() {
        let [first, second] = ["a", "b"].map(|digit| Snapshot::new(&digit.repeat(40), &digit.repeat(40)));
        let recent = Recent::default();
        let ask = |folder: &str, rules: Option<&Snapshot>, asked| {
            recent.or_take((folder.to_owned(), rules.cloned()), asked, || Ok(second.clone())).unwrap()
        };
        let early = Instant::now() - Duration::from_millis(1);
        recent.or_take(("work".to_owned(), None), early, || Ok(first.clone())).unwrap();
        assert_eq!(ask("work", None, early), first);
        assert_eq!(ask("other", None, early), second);
        assert_eq!(ask("work", Some(&first), early), second);
        assert_eq!(ask("work", None, Instant::now()), second);
    }
}
