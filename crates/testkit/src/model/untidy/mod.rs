//! A model with real habits. A test gives it each job's honest answer, and a seed decides how untidily it gets there.

mod answer;
mod errors;
mod habit;
mod heard;
mod plan;
mod task;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::{answer::Answer, habit::Habit};
use self::{
    habit::Dice,
    heard::{HELPER_DONE, Heard},
    plan::Planner,
    task::Task,
};
use super::{Purpose, Reply, Request, ToolCall};

/// Levels of subagents below the model that was asked.
const MAX_DEPTH: usize = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Untidy {
    /// Words that this model's conversations hold and no others do. Its requests are logged with them as their `rule`.
    mark: String,
    seed: u64,
    jobs: Vec<Job>,
    /// Has these habits wherever a task leaves room for them, and no others.
    only: Option<Vec<Habit>>,
    #[serde(skip)]
    record: Record,
    /// The latest task of each conversation.
    #[serde(skip)]
    tasks: HashMap<String, Task>,
    /// How often each job has been begun at each depth.
    #[serde(skip)]
    begun: HashMap<(usize, usize), u64>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    /// Words of the message that asks for it. Conversations that go on together need jobs of their own.
    pub asked: String,
    /// The calls that do the work. They are made again if a subagent or a slow command fell through.
    #[serde(default)]
    pub work: Vec<ToolCall>,
    pub answer: Answer,
}

/// What the model has done so far.
#[derive(Clone, Default, Serialize)]
pub struct Record {
    pub habits: BTreeSet<Habit>,
    pub faults: Vec<Fault>,
    /// The words of each passing error that it gave in a conversation with tools, other than a subagent's.
    pub hiccups: BTreeSet<String>,
    /// The last whole answer to each job, by its `asked`, without the thinking.
    pub answers: BTreeMap<String, String>,
}

/// A fault that lasts, and so is a true cause for a run to fail.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Fault {
    pub habit: Habit,
    /// What the provider or the model gave as the reason.
    pub words: Option<&'static str>,
}

impl Record {
    fn fail(&mut self, fault: Fault) {
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }
}

impl Untidy {
    /// Takes every message for the same harmless job, for trying Turnwise by hand.
    pub fn for_anything(seed: u64) -> Self {
        let job = Job {
            asked: String::new(),
            work: vec![plan::call("bash", json!({"command": "ls", "description": "Look around"}))],
            answer: Answer::Text("I am an untidy scripted model: I give this answer to everything.".into()),
        };
        Self {
            mark: String::new(),
            seed,
            jobs: vec![job],
            only: None,
            record: Record::default(),
            tasks: HashMap::new(),
            begun: HashMap::new(),
        }
    }

    pub(super) fn mark(&self) -> &str {
        &self.mark
    }

    pub(super) fn record(&self) -> &Record {
        &self.record
    }

    pub(super) fn is_addressed(&self, request: &Request) -> bool {
        request.messages.iter().any(|message| message.role == "user" && message.text.contains(&self.mark))
    }

    /// None where it has been asked for none of its jobs.
    pub(super) fn reply(&mut self, request: &Request) -> Option<Reply> {
        match request.purpose {
            Purpose::Title => return None,
            Purpose::Compaction => return Some(Reply::text(&format!("We are working on {}.", self.mark))),
            Purpose::Work => {}
        }
        // A call with no tools is outside any session's turns, and is known by how it opens.
        let session = request.session.as_ref().filter(|_| !request.tools.is_empty());
        let conversation = session.or(request.messages.first().map(|message| &message.text))?;
        if let Some((job, depth)) = self.new_job(request, self.tasks.get(conversation)) {
            let task = self.begin(job, depth, request);
            self.tasks.insert(conversation.clone(), task);
        }
        Some(self.tasks.get_mut(conversation)?.reply(request, &mut self.record))
    }

    /// The job that was just asked for, and the depth. Any other message, whatever its words, is about the current task.
    fn new_job(&self, request: &Request, current: Option<&Task>) -> Option<(usize, usize)> {
        if current.is_some_and(|task| task.depth > 0) {
            return None;
        }
        let said: Vec<_> = Heard(&request.messages).requests().collect();
        let mut briefs = (0..self.jobs.len()).flat_map(|job| (1..=MAX_DEPTH).map(move |depth| (job, depth)));
        let briefed = briefs.find(|&(job, depth)| said.iter().any(|text| text.contains(&self.brief(job, depth))));
        briefed.or_else(|| {
            let job = said.iter().find_map(|text| self.jobs.iter().position(|job| text.contains(&job.asked)))?;
            let is_under_way =
                current.is_some_and(|task| task.job.asked == self.jobs[job].asked && !task.is_answered());
            (!is_under_way).then_some((job, 0))
        })
    }

    fn brief(&self, job: usize, depth: usize) -> String {
        format!("Please do job {job} for me, as helper {depth}. {}", self.mark)
    }

    fn begin(&mut self, index: usize, depth: usize, request: &Request) -> Task {
        let mut job = self.jobs[index].clone();
        let begun = self.begun.entry((index, depth)).or_default();
        *begun += 1;
        // Each task has dice of its own, so the order in which conversations ask changes nothing.
        let identity = job.asked.bytes().map(u64::from).chain([depth as u64, *begun]);
        let mut rng = identity.fold(Rng::with_seed(self.seed), |mut rng, part| Rng::with_seed(rng.u64(..) ^ part));
        if depth > 0 {
            job.answer = Answer::Text(HELPER_DONE.into());
        }
        let planner = Planner {
            dice: Dice { rng: rng.fork(), only: self.only.as_deref() },
            request,
            work: &job.work,
            answer: &job.answer,
            depth,
            brief: (depth < MAX_DEPTH).then(|| self.brief(index, depth + 1)),
        };
        let plan = planner.plan();
        Task::new(job, depth, plan, rng)
    }
}
