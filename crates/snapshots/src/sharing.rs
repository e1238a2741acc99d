//! Steps that work side by side ask the same about a folder at once, and one look at it answers them all.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use crate::error::Result;

/// The latest answer to a question, and when the look for it began.
type Latest<Answer> = Arc<Mutex<Option<(Instant, Answer)>>>;

/// It holds a question only for as long as somebody is asking it.
pub(crate) struct Sharing<Question, Answer>(Mutex<Vec<(Question, Latest<Answer>)>>);

impl<Question: PartialEq, Answer: Clone> Sharing<Question, Answer> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Calls `look`, unless another caller began the same look while this one waited. Such a look has seen all that
    /// was written before this call.
    pub fn ask(&self, question: Question, look: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
        let asked = Instant::now();
        let latest = self.join(question);
        let answer = answer_after(asked, &mut lock(&latest), look);
        drop(latest);
        lock(&self.0).retain(|(_, latest)| Arc::strong_count(latest) > 1);
        answer
    }

    fn join(&self, question: Question) -> Latest<Answer> {
        let mut open = lock(&self.0);
        if let Some((_, latest)) = open.iter().find(|(other, _)| *other == question) {
            return latest.clone();
        }
        let latest = Latest::default();
        open.push((question, latest.clone()));
        latest
    }
}

fn answer_after<Answer: Clone>(
    asked: Instant,
    latest: &mut Option<(Instant, Answer)>,
    look: impl FnOnce() -> Result<Answer>,
) -> Result<Answer> {
    if let Some((_, answer)) = latest.as_ref().filter(|(began, _)| *began > asked) {
        return Ok(answer.clone());
    }
    let began = Instant::now();
    let answer = look()?;
    *latest = Some((began, answer.clone()));
    Ok(answer)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::{
        sync::atomic::{AtomicUsize, Ordering::SeqCst},
        thread,
    };

    use super::*;

    #[test]
    fn those_who_ask_during_a_look_share_the_next_one() {
        let (sharing, looks) = (Sharing::new(), AtomicUsize::new(0));
        let ask = |question| sharing.ask(question, || Ok(looks.fetch_add(1, SeqCst))).unwrap();
        thread::scope(|scope| {
            let mut waiting = Vec::new();
            let first = sharing.ask("work", || {
                assert_eq!(ask("other"), 0);
                waiting.extend((0..3).map(|_| scope.spawn(|| ask("work"))));
                while Arc::strong_count(&lock(&sharing.0)[0].1) < 5 {
                    thread::yield_now();
                }
                Ok(99)
            });
            assert_eq!(first.unwrap(), 99);
            assert!(waiting.into_iter().all(|asker| asker.join().unwrap() == 1));
        });
        assert_eq!((ask("work"), lock(&sharing.0).len()), (2, 0));
    }
}
