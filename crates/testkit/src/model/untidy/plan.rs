//! Draws the whole way from a task to its answer before the first reply, so that timing cannot change the draws.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{
    Fault,
    answer::{Answer, Written},
    errors::Error,
    habit::{Dice, Habit},
    heard::{Event, Heard},
};
use crate::model::{Provider, Reply, Request, ToolCall};

pub const BLOCKED: &str = "The staging database cannot be reached";
/// DSH lets a model give a goal up in this round at the earliest.
const ROUNDS_TO_BLOCK: usize = 3;

#[derive(Clone)]
pub enum Action {
    Call(ToolCall),
    /// Ends each turn with these words until the event has happened.
    Wait(Event, &'static str),
    /// Marks the goal that was just read as complete, or else as blocked. If it has changed since, reads it again.
    EndGoal {
        complete: bool,
        tries: u8,
    },
    /// Gives this reply to every request from now on.
    Fail(Box<Reply>, Fault),
    /// A reply that ends the turn with no answer in it.
    Evade(String),
    /// The answer, which reaches the length limit after each of these numbers of bytes.
    Answer(Written, VecDeque<usize>),
}

#[derive(Clone)]
pub struct Step {
    /// Replies that come to nothing. They are given first.
    pub mishaps: VecDeque<(Habit, Reply)>,
    pub action: Action,
    pub habits: Vec<Habit>,
}

impl Step {
    pub fn plain(action: Action) -> Self {
        Self { mishaps: VecDeque::new(), action, habits: Vec::new() }
    }

    fn of(habit: Habit, action: Action) -> Self {
        Self { habits: vec![habit], ..Self::plain(action) }
    }
}

pub struct Plan {
    /// How the work gets done. If that falls through, the model does the work itself.
    pub route: VecDeque<Step>,
    pub ending: VecDeque<Step>,
}

pub struct Planner<'a> {
    pub dice: Dice<'a>,
    pub request: &'a Request,
    pub work: &'a [ToolCall],
    pub answer: &'a Answer,
    /// 0 for the model that was asked, 1 for its subagent, and so on.
    pub depth: usize,
    /// What to tell a subagent, if there may be one.
    pub brief: Option<String>,
}

pub fn call(name: &str, args: Value) -> ToolCall {
    ToolCall { name: name.into(), args: args.as_object().cloned().unwrap_or_default() }
}

impl Planner<'_> {
    pub fn plan(mut self) -> Plan {
        let mut steps = self.background_jobs();
        steps.extend(self.route());
        let route_length = steps.len();
        steps.extend(self.ending());
        self.add_length_limit(&mut steps);
        self.add_provider_fault(&mut steps, route_length);
        let ending = steps.split_off(route_length).into();
        Plan { route: steps.into(), ending }
    }

    fn can(&mut self, habit: Habit, tool: &str) -> bool {
        self.request.tools.iter().any(|offered| offered == tool) && self.dice.has(habit)
    }

    /// A subagent's faults are not a run's, since its parent can do the work.
    fn has_lasting(&mut self, habit: Habit) -> bool {
        self.depth == 0 && self.dice.has(habit)
    }

    fn background_jobs(&mut self) -> Vec<Step> {
        let short = format!("sleep {}", self.dice.pick(&["0.1", "0.4", "1"]));
        let mut steps = Vec::new();
        // The server does end, so that a test that is killed leaves nothing behind for long.
        for (habit, command) in [(Habit::Server, "sleep 3600"), (Habit::LateJob, &short)] {
            if self.can(habit, "bash") {
                let args = json!({"command": command, "description": "Start a job", "run_in_background": true});
                steps.push(Step::of(habit, Action::Call(call("bash", args))));
            }
        }
        steps
    }

    fn route(&mut self) -> Vec<Step> {
        if self.work.is_empty() {
            return Vec::new();
        }
        if self.depth == 0 && self.can(Habit::Goal, "create_goal") { self.goal() } else { self.work() }
    }

    fn goal(&mut self) -> Vec<Step> {
        let blocked = self.dice.has(Habit::BlockedGoal);
        let round = if blocked { ROUNDS_TO_BLOCK } else { self.dice.rng.usize(1..=2) };
        let create = call("create_goal", json!({"objective": "Finish what was asked", "max_goal_rounds": 20}));
        let mut steps = vec![
            Step::of(Habit::Goal, Action::Call(create)),
            Step::plain(Action::Wait(Event::GoalRound(round), "I will go on with this in the next round.")),
        ];
        if !blocked {
            steps.extend(self.work.iter().cloned().map(Action::Call).map(Step::plain));
        }
        steps.push(Step::plain(Action::Call(call("get_goal", json!({})))));
        steps.push(Step::plain(Action::EndGoal { complete: !blocked, tries: 3 }));
        if blocked {
            steps.push(fail(Habit::BlockedGoal, Reply::text("I could not do it."), Some(BLOCKED)));
        }
        steps
    }

    fn work(&mut self) -> Vec<Step> {
        let delegation = if self.depth == 0 { Habit::Subagent } else { Habit::NestedSubagent };
        if let Some(brief) = self.brief.clone()
            && self.can(delegation, "subagent")
        {
            let delegate = call("subagent", json!({"description": "Do the work", "prompt": brief}));
            return vec![
                Step::of(delegation, Action::Call(delegate)),
                Step::plain(Action::Wait(Event::HelperEnded, "I have started a helper, and will report back.")),
            ];
        }
        let mut steps = Vec::new();
        for mut call in self.work.iter().cloned() {
            if let Some(command) = call.args.get("command").and_then(Value::as_str)
                && call.name == "bash"
                && self.dice.has(Habit::SlowCommand)
            {
                call.args.insert("command".into(), format!("sleep 1; {command}").into());
                call.args.insert("timeoutMs".into(), 100.into());
                steps.push(Step::of(Habit::SlowCommand, Action::Call(call)));
                steps.push(Step::plain(Action::Wait(Event::CommandEnded, "It is still running, so I will wait.")));
            } else {
                steps.push(Step::plain(Action::Call(call)));
            }
        }
        steps
    }

    fn ending(&mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        if let Some(parent) = Heard(&self.request.messages).parent()
            && self.can(Habit::Message, "send_message")
        {
            let message = call("send_message", json!({"agent_id": parent, "message": "Nearly there."}));
            steps.push(Step::of(Habit::Message, Action::Call(message)));
        }
        if let Some(unclear) = self.answer.unclear(&mut self.dice) {
            if self.has_lasting(Habit::NeverClear) {
                steps.push(fail(Habit::NeverClear, Reply::text(&unclear), None));
            } else if self.dice.has(Habit::Unclear) {
                steps.push(Step::of(Habit::Unclear, Action::Evade(unclear)));
            }
        }
        if self.has_lasting(Habit::NeverEnds) {
            steps.push(fail(Habit::NeverEnds, Reply { max_tokens: true, ..Reply::text("and so on, ") }, None));
        }
        let written = self.answer.write(&mut self.dice);
        let habits = written.habits.clone();
        steps.push(Step { habits, ..Step::plain(Action::Answer(written, VecDeque::new())) });
        steps
    }

    /// A task meets the length limit in one way at most, as with the provider's faults, to stay within any fair bound.
    fn add_length_limit(&mut self, steps: &mut [Step]) {
        let at = self.dice.rng.usize(..steps.len());
        if self.dice.has(Habit::CutReasoning) {
            let reasoning = Some("Let me think about every part of this in turn. First".into());
            let reply = Reply { reasoning, max_tokens: true, ..Reply::default() };
            steps[at].mishaps.push_back((Habit::CutReasoning, reply));
        } else if let Some(step) = steps.iter_mut().rfind(|step| matches!(step.action, Action::Call(_)))
            && let Action::Call(call) = &step.action
            && self.dice.has(Habit::CutCall)
        {
            let reply = Reply { tools: vec![call.clone()], max_tokens: true, ..Reply::default() };
            step.mishaps.push_back((Habit::CutCall, reply));
        } else if let Some(Step { action: Action::Answer(written, cuts), habits, .. }) = steps.last_mut()
            && self.dice.has(Habit::CutText)
        {
            let whole = format!("{}{}", written.thinking, written.text);
            let mut places: Vec<_> = whole.char_indices().skip(1).map(|(at, _)| at).collect();
            self.dice.rng.shuffle(&mut places);
            places.truncate(self.dice.rng.usize(1..=2));
            places.sort_unstable();
            *cuts = places.into();
            habits.push(Habit::CutText);
        }
    }

    fn add_provider_fault(&mut self, steps: &mut [Step], route_length: usize) {
        let provider = self.request.provider;
        let step = &mut steps[self.dice.rng.usize(..steps.len())];
        // Three in a row outlast DSH's own retries, which a call outside a turn does not have.
        let times = self.dice.pick(&[1, if self.request.tools.is_empty() { 2 } else { 3 }]);
        if self.has_lasting(Habit::Refusal) {
            let error = Error::lasting(provider, &mut self.dice);
            *step = fail(Habit::Refusal, error.reply(), Some(error.message));
        } else if self.has_lasting(Habit::Outage) {
            let error = Error::passing(provider, &mut self.dice);
            *step = fail(Habit::Outage, error.reply(), Some(error.message));
        } else if self.dice.has(Habit::PassingError) {
            let reply = Error::passing(provider, &mut self.dice).reply();
            step.mishaps.extend(vec![(Habit::PassingError, reply); times]);
        } else if self.dice.has(Habit::DroppedStream) {
            let reply = self.broken_stream(provider);
            step.mishaps.extend(vec![(Habit::DroppedStream, reply); times]);
        } else if route_length > 0 && self.dice.has(Habit::FullContext) {
            steps[route_length].mishaps.push_front((Habit::FullContext, Error::full_context(provider).reply()));
        }
    }

    fn broken_stream(&mut self, provider: Provider) -> Reply {
        let begun = Reply::text("Here is what I");
        if self.dice.rng.bool() {
            Reply { cut: true, ..begun }
        } else {
            Reply { body: Some(Error::in_stream(provider)), ..begun }
        }
    }
}

fn fail(habit: Habit, reply: Reply, words: Option<&'static str>) -> Step {
    Step::of(habit, Action::Fail(Box::new(reply), Fault { habit, words }))
}
