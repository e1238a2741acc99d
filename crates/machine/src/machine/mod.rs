//! Holds the runs, the mailboxes and the recovery, gives each its turn, and gathers what they changed.

mod budgets;
mod copies;
mod loading;
mod routing;
mod sessions;
mod side_by_side;
mod sleep;
mod steering;
mod stopping;
mod windows;

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexSet;
use turnwise_flow::{Fault, words};

use crate::{
    Commit, Event, Millis, RunId, SessionId, Settings,
    batch::Account,
    context::{Context, Signal},
    forecast::Forecast,
    mail::Mail,
    queue::Queue,
    record::{FailedTurn, Letter, Plan, Run, RunState, StoredRun, VisitRef},
    recovery::Recovery,
    run::Active,
    steps::Outside,
    timers::Timer,
    witness::{Point, Witness},
};

/// Give it events with `apply`, let it `work`, and `commit` what it changed before carrying out its effects.
#[derive(Default)]
pub struct Machine {
    /// Hears which run is being worked on.
    pub witness: Witness,
    cx: Context,
    runs: HashMap<RunId, Box<Active>>,
    /// The batches that have a budget and a run here.
    batches: HashMap<String, Account>,
    /// By the id of an outermost run, or of a batch.
    forecasts: HashMap<String, Forecast>,
    queue: Queue,
    mail: Mail,
    recovery: Recovery,
    /// Runs that may have work. They take turns, so that a long one stalls no other.
    runnable: VecDeque<RunId>,
    is_runnable: HashSet<RunId>,
    changed: IndexSet<RunId>,
    /// Runs to let go of at the next commit, whatever their state.
    abandoned: HashSet<RunId>,
}

impl Machine {
    pub fn apply(&mut self, now: Millis, event: Event) -> Result<(), Fault> {
        self.cx.now = now;
        let result = self.route(event);
        for session in &self.recovery.changed.sessions {
            self.mail.hold_back(session, self.recovery.is_continuing(session), &mut self.cx);
        }
        self.pass_signals();
        result
    }

    /// Does one small piece of one run's work. Says whether there may be more.
    pub fn work(&mut self, now: Millis) -> bool {
        self.cx.now = now;
        while let Some(id) = self.queue.admit(self.cx.settings.max_runs) {
            if self.queue.rejoined.remove(&id) {
                self.look_at_windows(&id);
            } else {
                self.touch(&id, Active::start);
            }
            self.pass_signals();
        }
        let Some(id) = self.runnable.pop_front() else { return false };
        self.is_runnable.remove(&id);
        let (metered, budget_refusal) = self.check_budgets(&id);
        if let Some(mut run) = self.runs.remove(&id) {
            let before = run.state();
            run.window = self.window_over(&run);
            let mut outside = Outside { mail: &mut self.mail, recovery: &self.recovery, metered, budget_refusal };
            let point = Point { run: &id, visits: run.visit_count() };
            let worked = self.witness.watch(point, || run.work(&mut outside, &mut self.cx));
            self.put_back(id, run, before, worked);
        }
        self.pass_signals();
        true
    }

    /// Changes a loaded run, and lets it and those around it react.
    fn steer<T>(&mut self, id: &str, change: impl FnOnce(&mut Active, &mut Context) -> T) -> Result<T, Fault> {
        let not_loaded = || Fault::new("not-found", words!(runs.not_loaded, id));
        let (id, mut run) = self.runs.remove_entry(id).ok_or_else(not_loaded)?;
        let before = run.state();
        let point = Point { run: &id, visits: run.visit_count() };
        let result = self.witness.watch(point, || change(&mut run, &mut self.cx));
        self.put_back(id, run, before, true);
        Ok(result)
    }

    /// As [`Self::steer`], for news that no longer matters if the run has been let go.
    fn touch(&mut self, id: &str, change: impl FnOnce(&mut Active, &mut Context)) {
        let _ = self.steer(id, change);
    }

    fn put_back(&mut self, id: RunId, mut run: Box<Active>, before: RunState, may_have_work: bool) {
        run.stop_clock_if_idle(self.cx.now);
        let state = run.state();
        if state != before {
            self.queue.update(&id, state);
            if let Some(letter) = run.run().end_letter() {
                self.mail.add(letter, &mut self.cx);
            }
            // Only working time counts, so a run that waits needs no wake-up for it.
            if state == RunState::Waiting {
                self.cx.timers.clear(&Timer::TimeBudget(id.clone()));
            }
            if let Some(batch) = run.run().batch.as_ref().and_then(|batch| self.batches.get_mut(batch))
                && (state == RunState::Running || before == RunState::Running)
            {
                batch.set_running(state == RunState::Running, self.cx.now);
            }
        }
        // The caller hears of it once it has done what it can do at once.
        if let Some(VisitRef { run: caller, visit }) = run.run().parent.clone().filter(|_| !may_have_work) {
            self.touch(&caller, |caller, cx| caller.follow(visit, &run, cx));
        }
        if may_have_work && self.is_runnable.insert(id.clone()) {
            self.runnable.push_back(id.clone());
        }
        if !self.changed.contains(&id) {
            self.changed.insert(id.clone());
        }
        self.runs.insert(id, run);
    }

    fn pass_signals(&mut self) {
        while let Some(signal) = self.cx.signals.pop_front() {
            match signal {
                Signal::Wake(VisitRef { run, visit }) => self.touch(&run, |run, cx| run.wake(visit, cx)),
                Signal::Spawn(record) => self.start(StoredRun::from(*record), true),
                Signal::Pause { run, reason } => self.touch(&run, |run, cx| run.pause(reason, cx)),
                Signal::Stop { run } => self.begin_stopping(&run),
                Signal::Close { run, caller } => self.close_sub_run(&run, &caller),
                // A fork's visit may name a sub-run that is not its own.
                Signal::Resume { run, plan, caller } => {
                    match self.run(&run).filter(|run| run.parent.as_ref() == Some(&caller)).map(|run| run.state) {
                        None => self.touch(&caller.run, |run, _| run.sub_run_lost(caller.visit)),
                        Some(RunState::Paused | RunState::Error | RunState::Stopped) => {
                            self.move_sub_run(&run, &caller);
                            self.go_on(&run, Some(&plan), true)
                        }
                        Some(_) => self.touch(&run, |_, _| ()),
                    }
                }
                Signal::Discard { run, caller } => self.discard(&run, &caller),
                Signal::Watch(visit) => self.watch_folder(&visit),
                Signal::Works(visit) => self.note_writer(&visit),
                Signal::Saved { caller, saved } => {
                    self.touch(&caller.run, |run, cx| run.note_saved(caller.visit, &saved, cx));
                }
                Signal::Used { run, model, tokens, cost } => self.pass_on_use(&run, &model, tokens, cost),
            }
        }
    }

    /// Whether the next commit may have anything for the store.
    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty() || !self.mail.changed.is_empty() || !self.recovery.changed.sessions.is_empty()
    }

    pub fn commit(&mut self) -> Commit {
        let mut commit = Commit::default();
        let changed = std::mem::take(&mut self.changed);
        commit.runs = changed.iter().filter_map(|id| self.runs.get_mut(id)?.ledger.take_changes(self.cx.now)).collect();
        if !changed.is_empty() {
            commit.batches = self.batches.values_mut().filter_map(|batch| batch.take_use(self.cx.now)).collect();
        }
        let mut leaving = Vec::new();
        for id in changed {
            let Some(run) = self.runs.get(&id) else { continue };
            // A sub-run that may be resumed stays for as long as its caller does.
            let has_succeeded = run.state() == RunState::Done && run.run().failed_items.is_none();
            let rests =
                run.is_at_rest() && !self.is_runnable.contains(&id) && (run.run().parent.is_none() || has_succeeded);
            let may_be_tidying = || run.run().jobs.is_some() || run.has_copies_to_remove();
            let is_tidying = |id: &RunId| self.runs[id].is_cancelling_jobs() || self.runs[id].has_stage_under_way();
            let rests = rests && !(may_be_tidying() && self.family(&id).iter().any(is_tidying));
            if rests || self.abandoned.contains(&id) {
                leaving.push(id);
            }
        }
        commit.deadlines = self.first_deadlines(&leaving);
        let batches_with_copies = self.batches_with_copies(&leaving);
        for id in leaving {
            commit.released.extend(self.unload(&id));
        }
        self.tidy_batches(batches_with_copies);
        self.forget_idle_batches();
        commit.bookings = std::mem::take(&mut self.queue.changes);
        commit.sessions_done_with = self.sessions_done_with(&commit.runs);
        commit.letters = std::mem::take(&mut self.mail.changed);
        self.recovery.take_changes(&mut commit);
        commit.effects = std::mem::take(&mut self.cx.effects);
        commit
    }

    /// When to apply the next `Tick`.
    pub fn next_timer(&self) -> Option<Millis> {
        self.cx.timers.next()
    }

    pub fn run(&self, id: &str) -> Option<&Run> {
        self.runs.get(id).map(|run| run.run())
    }

    pub fn plan(&self, id: &str) -> Option<&Plan> {
        self.runs.get(id).map(|run| &*run.ledger.record.plan)
    }

    /// The loaded runs that no other called.
    pub fn roots(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().map(|run| run.run()).filter(|run| run.parent.is_none())
    }

    /// The runs that were let go of, since this was last asked, before a step's last snapshot was taken.
    pub fn take_unrecorded(&mut self) -> Vec<RunId> {
        std::mem::take(&mut self.cx.left_unrecorded).into_iter().collect()
    }

    /// The lines in which a run here waits for its turn.
    pub fn awaited_lines(&self) -> Vec<String> {
        self.queue.awaited_lines().cloned().collect()
    }

    pub fn waits_in_line(&self, run: &RunId, line: &str) -> bool {
        self.queue.waits_in_line(run, line)
    }

    /// The letters that are pending or dead.
    pub fn letters(&self) -> impl Iterator<Item = &Letter> {
        self.mail.waiting()
    }

    pub fn failed_turns(&self) -> Vec<FailedTurn> {
        self.recovery.failed_turns(&self.cx)
    }

    /// The sessions whose failed turns are being continued, or are going to be.
    pub fn continued_sessions(&self) -> Vec<SessionId> {
        self.recovery.continued().cloned().collect()
    }

    pub fn settings(&self) -> &Settings {
        &self.cx.settings
    }

    pub fn continue_text(&self) -> &str {
        self.cx.continue_text()
    }
}
