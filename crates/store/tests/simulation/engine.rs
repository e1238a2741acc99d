//! One machine with its connection to the store, and the effects that it has under way.

use std::sync::LazyLock;

use turnwise_flow::Fault;
use turnwise_machine::{Commit, Effect, Event, Machine, Millis, OpId};
use turnwise_store::Store;

use crate::host::{Answer, Job, root_of};

const PROFILE: &str = "web";
pub static TRACE: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TRACE").is_some());

pub struct Engine<'a> {
    pub name: String,
    pub store: &'a Store,
    pub machine: Machine,
    pub jobs: Vec<Job>,
    /// The answers that it has had.
    pub answers: Vec<(OpId, Answer)>,
    /// It has no work left, and all that it changed is in the store.
    pub is_quiet: bool,
}

impl<'a> Engine<'a> {
    pub fn new(name: String, store: &'a Store) -> Self {
        Self { name, store, machine: Machine::default(), jobs: Vec::new(), answers: Vec::new(), is_quiet: true }
    }

    pub fn attempt(&mut self, now: Millis, event: Event) -> Result<(), Fault> {
        if *TRACE {
            println!("{now} {} hears {:.300}", self.name, format!("{event:?}"));
        }
        self.is_quiet = false;
        self.machine.apply(now, event)
    }

    pub fn tell(&mut self, now: Millis, event: Event) {
        self.attempt(now, event).unwrap();
    }

    /// Keeps the answer, so that it can come again.
    pub fn answer(&mut self, now: Millis, id: OpId, answer: Answer) {
        self.answers.push((id.clone(), answer.clone()));
        self.tell(now, answer.into_event(id));
    }

    pub fn load(&mut self, now: Millis, run: &str) {
        let family = self.store.load_family(run).unwrap();
        self.tell(now, Event::Load { family });
    }

    /// Tells the machine whose turn has come.
    pub fn read_queues(&mut self, now: Millis) {
        for line in self.machine.awaited_lines() {
            for run in self.store.front_of_line(&line).unwrap() {
                if self.machine.waits_in_line(&run, &line) {
                    self.tell(now, Event::AtFront { run });
                }
            }
        }
    }

    /// Does up to this many pieces of work, and gives what they changed.
    pub fn work(&mut self, now: Millis, pieces: usize) -> Commit {
        self.is_quiet = (0..pieces).any(|_| !self.machine.work(now));
        self.machine.commit()
    }

    pub fn write(&self, commit: &Commit) {
        self.store.commit(commit, &self.name, Some(PROFILE)).unwrap();
    }

    pub fn begin(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            if *TRACE {
                println!("  {} does {:.200}", self.name, format!("{effect:?}"));
            }
            match &effect {
                Effect::Cancel { id } => self.jobs_named(id).for_each(|job| job.is_cancelled = true),
                Effect::WindDown { id } => self.jobs_named(id).for_each(|job| job.is_wound_down = true),
                Effect::LeaveJob { id } => self.jobs.retain(|job| job.id != *id),
                Effect::MakeFolder { .. } => {}
                Effect::Exec { id, .. }
                | Effect::Job { id, .. }
                | Effect::CancelJob { id }
                | Effect::Fetch { id, .. }
                | Effect::File { id, .. }
                | Effect::WorkTree { id, .. }
                | Effect::Cache { id, .. }
                | Effect::Operate { id, .. }
                | Effect::Address { id, .. }
                | Effect::Calculate { id, .. } => self.jobs.push(Job::new(id.clone(), effect)),
            }
        }
    }

    fn jobs_named(&mut self, id: &str) -> impl Iterator<Item = &mut Job> {
        self.jobs.iter_mut().filter(move |job| job.id == id)
    }

    /// Takes over from an engine that is gone. Its runs are let go of at the next commit.
    pub fn inherit(&mut self, now: Millis, gone: &str) {
        for run in self.store.inherit(gone, &self.name).unwrap() {
            self.load(now, &run);
            self.tell(now, Event::Abandon { run });
        }
        for letter in self.store.claim_letters(&self.name, PROFILE).unwrap() {
            self.tell(now, Event::Inherit(letter));
        }
    }

    pub fn has_letter_of(&self, root: &str) -> bool {
        self.machine.letters().any(|letter| root_of(&letter.id) == root)
    }
}
