//! Plays a plan, one request at a time.

use fastrand::Rng;
use serde_json::json;

use super::{
    Fault, Job, Record,
    answer::Written,
    habit::Habit,
    heard::{Heard, News},
    plan::{self, Action, Plan, Step},
};
use crate::model::{Provider, Reply, Request, ToolCall, Usage};

const AFTERTHOUGHT: &str = "That job of mine has ended. It changes nothing.";

/// One job, as one conversation was asked it.
pub struct Task {
    pub job: Job,
    pub depth: usize,
    plan: Plan,
    meter: Rng,
    /// Whether the last step ended a turn with what might pass for an answer.
    has_spoken: bool,
    /// Where in the answer the last part that was cut off begins and ends.
    last_part: std::ops::Range<usize>,
}

impl Task {
    pub fn new(job: Job, depth: usize, plan: Plan, meter: Rng) -> Self {
        Self { job, depth, plan, meter, has_spoken: false, last_part: 0..0 }
    }

    pub fn is_answered(&self) -> bool {
        self.plan.ending.is_empty()
    }

    pub fn reply(&mut self, request: &Request, record: &mut Record) -> Reply {
        let mut reply = self.next(request, record);
        // DeepSeek's adapter tells no plugin what a broken stream had reported, so there it reports nothing.
        if !reply.breaks_off() || matches!(request.provider, Provider::Mock) {
            let meter = &mut self.meter;
            reply.usage =
                Some(Usage { input: meter.u64(200..3000), output: meter.u64(5..400), cache_read: meter.u64(..2000) });
        }
        reply
    }

    fn next(&mut self, request: &Request, record: &mut Record) -> Reply {
        let heard = Heard(&request.messages);
        if self.has_spoken && heard.requests().next().is_none() {
            return Reply::text(AFTERTHOUGHT);
        }
        self.has_spoken = false;
        loop {
            let Plan { route, ending } = &mut self.plan;
            let steps = if route.is_empty() { ending } else { route };
            let Some(step) = steps.front_mut() else {
                // Asked once more, it keeps to the point.
                return self.answer(Written { text: self.job.answer.plain(), ..Written::default() }, 0, record);
            };
            if let Some((habit, reply)) = step.mishaps.pop_front() {
                record.habits.insert(habit);
                let is_passing = matches!(habit, Habit::PassingError | Habit::DroppedStream);
                if is_passing && self.depth == 0 && !request.tools.is_empty() {
                    record.hiccups.insert(error_words(&reply).to_owned());
                }
                return reply;
            }
            record.habits.extend(&step.habits);
            match &mut step.action {
                Action::Call(call) => {
                    let reply = calling(call.clone());
                    steps.pop_front();
                    return reply;
                }
                Action::Wait(event, words) => match heard.news(*event) {
                    News::NotYet => return Reply::text(words),
                    News::Happened => {
                        steps.pop_front();
                    }
                    News::FellThrough => {
                        *steps = self.job.work.iter().cloned().map(Action::Call).map(Step::plain).collect()
                    }
                },
                Action::EndGoal { complete, tries } => {
                    let goal = heard.goal();
                    if *tries == 0 || goal.as_ref().is_some_and(|goal| goal["phase"] != "active") {
                        steps.pop_front();
                        continue;
                    }
                    let Some(goal) = goal else { return calling(plan::call("get_goal", json!({}))) };
                    *tries -= 1;
                    let mut args = json!({"goal_id": goal["id"], "revision": goal["revision"], "action": "complete"});
                    if !*complete {
                        args["action"] = "blocked".into();
                        args["blocked_reason"] = plan::BLOCKED.into();
                        record.fail(Fault { habit: Habit::BlockedGoal, words: Some(plan::BLOCKED) });
                    }
                    return calling(plan::call("update_goal", args));
                }
                Action::Fail(reply, fault) => {
                    record.fail(*fault);
                    return (**reply).clone();
                }
                Action::Evade(words) => {
                    let reply = Reply::text(words);
                    steps.pop_front();
                    self.has_spoken = true;
                    return reply;
                }
                Action::Answer(written, cuts) => {
                    let whole = format!("{}{}", written.thinking, written.text);
                    // A model that is not shown what it has written so far begins again.
                    let is_shown = heard.last_said().contains(whole[self.last_part.clone()].trim());
                    let from = if is_shown { self.last_part.end } else { 0 };
                    if let Some(cut) = cuts.pop_front() {
                        self.last_part = from..cut;
                        let reasoning = written.reasoning.take();
                        return Reply { reasoning, max_tokens: true, ..Reply::text(&whole[from..cut]) };
                    }
                    let written = written.clone();
                    steps.pop_front();
                    return self.answer(written, from, record);
                }
            }
        }
    }

    /// The last part of the answer, from this byte on.
    fn answer(&mut self, written: Written, from: usize, record: &mut Record) -> Reply {
        let Written { reasoning, thinking, text, .. } = written;
        let reply = Reply { reasoning, ..Reply::text(&(thinking + &text)[from..]) };
        self.has_spoken = true;
        if self.depth == 0 {
            record.answers.insert(self.job.asked.clone(), text);
        }
        reply
    }
}

/// A dropped connection has no words, so it goes by the code that DSH gives it.
fn error_words(reply: &Reply) -> &str {
    reply.body.as_ref().and_then(|body| body["error"]["message"].as_str()).unwrap_or("TRANSPORT")
}

fn calling(call: ToolCall) -> Reply {
    Reply { tools: vec![call], ..Reply::default() }
}
