//! What a step says to its model next: its task, the request to go on, or the request to answer again.

use turnwise_flow::{Action, Fault, Json, Step};

use crate::{
    VisitId,
    answer::Answer,
    context::Context,
    host::{GoalState, Outcome, Terms, Unfinished},
    retry::Class,
    run::{Active, Around},
};

pub(super) const GO_ON: &str = "Your reply was cut off. Go on from exactly where it stopped, in the same language, \
    with no introduction and without repeating anything. If a tool call was cut off, make it again in smaller parts.";
const ANSWER_NOW: &str = "Your reply ended before it held an answer or a whole tool call. Think less, and go on now.";

impl Active {
    pub(super) fn terms(&self, id: VisitId, around: &Around) -> Terms {
        let goal = self.visit(id).work.as_ref().and_then(|work| work.goal.clone());
        Terms { metered: around.metered, dir: self.record.run.place.dir.clone(), goal }
    }

    /// The message for a session that has had the task. `None` if the task is still to be sent.
    pub(super) fn follow_up(&self, id: VisitId, cx: &Context) -> Option<String> {
        let work = self.visit(id).work.as_ref()?;
        if !work.logged {
            return work.rejected.last().map(|(_, complaint)| complaint.clone());
        }
        let request = match work.cut.as_deref() {
            None => cx.continue_text(),
            Some("") => ANSWER_NOW,
            Some(_) => GO_ON,
        };
        if work.lost.is_empty() {
            return Some(request.to_owned());
        }
        Some(format!(
            "{request}\n\nThese were stopped before they finished, and nothing more will come of them unless you set \
             them going again: {}. A subagent goes on when you send it a message.",
            work.lost.join(", ")
        ))
    }

    /// The whole conversation, for a model call with no session.
    pub(super) fn exchange(&mut self, id: VisitId, task: String) -> Vec<String> {
        let work = self.progress(id).clone();
        let cut = work.cut.filter(|start| !start.trim().is_empty()).map(|start| (start, GO_ON.to_owned()));
        let rounds = work.rejected.into_iter().chain(cut).flat_map(|(reply, request)| [reply, request]);
        [task].into_iter().chain(rounds).collect()
    }

    /// Notes what the next message must carry on from, and gives the answer so far.
    pub(in crate::run) fn note_progress(&mut self, id: VisitId, outcome: &Outcome) -> Answer {
        let work = self.progress(id);
        let answer = Answer::of(work.cut.take(), outcome);
        work.cut = answer.start();
        if outcome.logged != Some(true) {
            return answer;
        }
        work.logged = true;
        work.lost = outcome.unfinished().iter().filter_map(Unfinished::name).collect();
        work.goal = outcome.unfinished().iter().find_map(|left| match left {
            Unfinished::Goal { id, .. } => Some(id.clone()),
            _ => None,
        });
        answer
    }

    /// The model's last turn ended without an error, but its answer or its work is not whole.
    pub(in crate::run) fn go_on(&mut self, id: VisitId, outcome: &Outcome, answer: &Answer, cx: &mut Context) {
        let unit = self.unit.clone();
        let step = self.step(&unit, id);
        let output = Some(Self::model_output(&step, answer.text(), outcome));
        let left = outcome.unfinished();
        if let Some(fault) = left.iter().find_map(Unfinished::fault) {
            return self.fail_attempt(id, fault, output.map(Into::into), Class::Passing, cx);
        }
        if left.iter().any(|left| matches!(left, Unfinished::Goal { state: GoalState::Stopped, .. })) {
            return self.interrupt(id, Fault::new("turn-stopped", "The step's goal was paused or cleared."), cx);
        }
        let is_going = self.is_going();
        let work = self.progress(id);
        if !answer.cut && left.is_empty() {
            work.cut = Some(String::new());
        }
        let fault = match own_length_limit(&step) {
            Some(limit) if answer.cut => reply_cut(&format!("at its `max_tokens` of {limit}. Raise or remove that")),
            _ if !is_going || work.continued < cx.settings.max_continues => {
                work.continued += u32::from(is_going);
                return self.schedule(id);
            }
            _ if answer.cut => reply_cut(&format!("at the model's length limit, after {} continues", work.continued)),
            _ if left.is_empty() => Fault::new("empty-reply", "The model gave no answer, however often it was asked."),
            _ => Fault::new("work-unfinished", format!("Its work keeps ending unfinished.{}", still_at_work(left))),
        };
        self.start_over(id, &step);
        self.fail_attempt(id, fault, output.map(Into::into), Class::Passing, cx);
    }

    /// Asks again for an answer that could not be read, up to `bound` times, and then fails the attempt.
    pub(super) fn ask_again(&mut self, id: VisitId, unread: Unread, bound: u32, cx: &mut Context) {
        let Unread { reply, fault, request, output } = unread;
        let work = self.progress(id);
        work.logged = false;
        work.continued = 0;
        if work.rejected.len() < bound as usize {
            work.rejected.push((reply, request));
            self.note_attempt(id, fault, cx.now);
            return self.schedule(id);
        }
        let unit = self.unit.clone();
        self.start_over(id, &self.step(&unit, id));
        self.fail_attempt(id, fault, Some(output.into()), Class::Passing, cx);
    }

    /// The model has had its say. Another attempt of an `agent` starts a fresh one, and a judge is asked anew.
    pub(super) fn start_over(&mut self, id: VisitId, step: &Step) {
        let work = self.progress(id);
        work.continued = 0;
        if !matches!(step.action, Action::Prompt(_) | Action::Command(_)) {
            work.logged = false;
            work.fresh = true;
            work.cut = None;
            work.rejected.clear();
        }
    }
}

/// A whole reply that does not hold the answer that the step needs.
pub(super) struct Unread {
    pub reply: String,
    pub fault: Fault,
    /// The message that asks again.
    pub request: String,
    /// What the step gives if it fails for this.
    pub output: Json,
}

fn own_length_limit(step: &Step) -> Option<u32> {
    match &step.action {
        Action::Agent(agent) => agent.max_tokens,
        _ => None,
    }
}

fn reply_cut(how: &str) -> Fault {
    Fault::new("reply-cut", format!("The reply was cut off {how}."))
}

/// A sentence to add to a fault's message, if anything has a name.
pub(in crate::run) fn still_at_work(left: &[Unfinished]) -> String {
    let goal = left.iter().any(|left| matches!(left, Unfinished::Goal { .. })).then(|| "its goal".to_owned());
    let names: Vec<String> = left.iter().filter_map(Unfinished::name).chain(goal).collect();
    if names.is_empty() { String::new() } else { format!(" Not finished: {}.", names.join(", ")) }
}

impl Unfinished {
    fn name(&self) -> Option<String> {
        match self {
            Self::Subagent { id } => Some(format!("the subagent {id}")),
            Self::Job { label } => Some(format!("the command `{label:.200}`")),
            Self::Goal { .. } | Self::Plan => None,
        }
    }

    /// Why the work has failed, where going on would not help.
    pub(super) fn fault(&self) -> Option<Fault> {
        match self {
            Self::Goal { state: GoalState::Blocked, reason, .. } => {
                Some(Fault::new("goal-blocked", format!("The goal is blocked: {}", reason.as_deref().unwrap_or("?"))))
            }
            Self::Plan => Some(Fault::new(
                "plan-not-approved",
                "The session is in plan mode and its plan was not approved, so nothing was carried out.",
            )),
            _ => None,
        }
    }
}
