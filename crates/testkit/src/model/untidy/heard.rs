//! What the model can tell from a conversation. It knows DSH's notices by their words, and none of Turnwise's.

use serde_json::Value;

use crate::model::Message;

/// What a subagent answers once it has done the work.
pub const HELPER_DONE: &str = "The work that you gave me is finished.";

/// What the model may end its turn to wait for.
#[derive(Clone, Copy)]
pub enum Event {
    HelperEnded,
    CommandEnded,
    GoalRound(usize),
}

pub enum News {
    NotYet,
    Happened,
    /// DSH refused to start it, or it ended with the work undone.
    FellThrough,
}

#[derive(Clone, Copy)]
pub struct Heard<'a>(pub &'a [Message]);

impl<'a> Heard<'a> {
    /// What was said to the model since it last spoke, but for the notices of jobs.
    pub fn requests(self) -> impl Iterator<Item = &'a str> {
        let since = self.0.iter().rev().take_while(|message| !matches!(message.role, "assistant" | "call"));
        let said = since.filter(|message| message.role == "user").map(|message| message.text.as_str());
        said.filter(|text| !text.starts_with("background job "))
    }

    pub fn last_said(self) -> &'a str {
        self.0.iter().rfind(|message| message.role == "assistant").map_or("", |message| &message.text)
    }

    /// The id of the agent that gave this subagent its task.
    pub fn parent(self) -> Option<&'a str> {
        self.0.iter().find_map(|message| between(&message.text, "Your parent agent id is \"", "\""))
    }

    /// The goal in the last tool result.
    pub fn goal(self) -> Option<Value> {
        let mut result: Value = serde_json::from_str(self.last_result().0).ok()?;
        result.get_mut("goal").filter(|goal| goal.is_object()).map(Value::take)
    }

    /// What has become of the thing that the last tool call started.
    pub fn news(self, event: Event) -> News {
        let (result, since) = self.last_result();
        let told = since.iter().filter(|message| message.role == "user").map(|message| message.text.as_str());
        let told = told.collect::<Vec<_>>().join("\n");
        let ending = |opening: String, success: &str| match told.split_once(&opening) {
            None => News::NotYet,
            Some((_, notice)) if notice.contains(success) => News::Happened,
            Some(_) => News::FellThrough,
        };
        match event {
            Event::HelperEnded => match result.strip_prefix("started subagent ") {
                Some(id) => ending(format!("Background subagent {id} "), HELPER_DONE),
                None => News::FellThrough,
            },
            Event::CommandEnded => match between(result, "moved to background job ", "]") {
                Some(id) => ending(format!("background job {id} "), "status: completed"),
                // On a busy machine, its time can be up before DSH has started it.
                None if result.contains("[timed out") => News::FellThrough,
                None => News::Happened,
            },
            Event::GoalRound(_) if self.goal().is_none() => News::FellThrough,
            Event::GoalRound(round) if told.matches("<goal_round>").count() < round => News::NotYet,
            Event::GoalRound(_) => News::Happened,
        }
    }

    /// The last tool result, and the messages after it.
    fn last_result(self) -> (&'a str, &'a [Message]) {
        match self.0.iter().rposition(|message| message.role == "result") {
            Some(at) => (&self.0[at].text, &self.0[at + 1..]),
            None => ("", &[]),
        }
    }
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}
