//! Which of a model's replies are its answer.

use std::collections::HashSet;

use turnwise_flow::reply;

use crate::{
    host::{End, PastTurn, Report, Utterance},
    recovery::is_continue,
};

#[derive(Debug, Clone, Default)]
pub(crate) struct Answer {
    /// The answer, and then any remarks on notices that told the model nothing new. Reasoning is still in them.
    parts: Vec<String>,
    /// The last part breaks off.
    pub cut: bool,
    used_tools: bool,
    /// The last words that came with a tool call. They stand in if nothing follows.
    aside: String,
}

/// How the next reply relates to those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Replaces,
    Remarks,
    Continues,
}

impl Answer {
    /// `start` is the part of it that an earlier operation gave before it was cut off.
    pub fn of(start: Option<Vec<String>>, report: &Report) -> Self {
        let mut reader = Reader::new(start);
        let turns = report.turns.as_slice();
        for turn in turns {
            reader.turn(turn);
        }
        if let (Some(text), [], End::Completed | End::MaxTokens) = (&report.text, turns, report.end) {
            reader.reply(text, false, false);
        }
        reader.answer.cut |= report.end == End::MaxTokens && !turns.last().is_some_and(PastTurn::recovered_from_cut);
        reader.answer
    }

    pub fn of_turns<'a>(turns: impl Iterator<Item = &'a PastTurn>) -> Self {
        let mut reader = Reader::new(None);
        for turn in turns {
            reader.turn(turn);
        }
        reader.answer
    }

    /// The first whole reply in these turns for which `wanted` holds.
    pub fn find<'a>(turns: impl Iterator<Item = &'a PastTurn>, wanted: impl Fn(&str) -> bool) -> Option<String> {
        let mut reader = Reader::new(None);
        turns.flat_map(|turn| &turn.entries).find_map(|entry| {
            reader.entry(entry);
            let text = match entry {
                Utterance::Reply { text, calls_tools: true, .. } => text,
                Utterance::Reply { cut: false, .. } => reader.answer.parts.last()?,
                _ => return None,
            };
            Some(reply::without_reasoning(text)).filter(|text| wanted(text)).map(str::to_owned)
        })
    }

    /// The answer and the remarks after it, without reasoning.
    pub fn replies(&self) -> Vec<&str> {
        let said = self.parts.iter().map(|part| reply::without_reasoning(part));
        let replies: Vec<&str> = said.filter(|text| !text.is_empty()).collect();
        if replies.is_empty() { vec![reply::without_reasoning(&self.aside)] } else { replies }
    }

    pub fn text(&self) -> String {
        self.replies().join("\n\n")
    }

    /// The model has neither said nor done anything.
    pub fn is_empty(&self) -> bool {
        !self.used_tools && self.replies() == [""]
    }

    /// What a continuation is to be joined to. The parts stay apart, since each may open with reasoning.
    pub fn start(&self) -> Option<Vec<String>> {
        self.cut.then(|| self.parts.clone())
    }
}

impl PastTurn {
    /// DSH ends a turn as cut off once any of its replies was, even if a notice has drawn a whole reply since.
    pub(crate) fn recovered_from_cut(&self) -> bool {
        let is_cut = |entry: &Utterance| matches!(entry, Utterance::Reply { cut: true, .. });
        let ends_whole = matches!(self.entries.last(), Some(Utterance::Reply { calls_tools: false, cut: false, .. }));
        ends_whole && self.entries.iter().any(is_cut)
    }
}

struct Reader<'a> {
    answer: Answer,
    next: Next,
    /// The subagents that have written to the model. The notice of their end is no news.
    reported: HashSet<&'a str>,
    has_read: bool,
}

impl<'a> Reader<'a> {
    fn new(start: Option<Vec<String>>) -> Self {
        let next = if start.is_some() { Next::Continues } else { Next::Replaces };
        let answer = Answer { cut: start.is_some(), parts: start.unwrap_or_default(), ..Answer::default() };
        Self { answer, next, reported: HashSet::new(), has_read: false }
    }

    fn turn(&mut self, turn: &'a PastTurn) {
        for entry in &turn.entries {
            self.entry(entry);
        }
    }

    fn entry(&mut self, entry: &'a Utterance) {
        let is_news = match entry {
            Utterance::Reply { text, calls_tools, cut } => return self.reply(text, *calls_tools, *cut),
            // Before the first reply, the message is the operation's own.
            Utterance::Message { id, from: None } if self.answer.cut && (!self.has_read || is_continue(id)) => {
                self.next = Next::Continues;
                false
            }
            Utterance::Message { from, .. } => {
                self.reported.extend(from.as_deref());
                true
            }
            Utterance::SubagentEnded { from } => !self.reported.remove(from.as_str()),
            Utterance::JobEnded { awaited } => *awaited,
        };
        if is_news && self.next != Next::Continues {
            self.next = Next::Replaces;
        }
    }

    fn reply(&mut self, text: &str, calls_tools: bool, cut: bool) {
        let answer = &mut self.answer;
        self.has_read = true;
        if calls_tools {
            answer.used_tools = true;
            answer.parts.clear();
            answer.cut = false;
            if !reply::without_reasoning(text).is_empty() {
                answer.aside = text.to_owned();
            }
            self.next = Next::Replaces;
            return;
        }
        match (std::mem::replace(&mut self.next, Next::Remarks), answer.parts.last_mut()) {
            (Next::Continues, Some(start)) => start.push_str(text),
            // A remark does not finish a reply that broke off.
            (Next::Remarks, _) if answer.cut => return,
            (Next::Remarks, _) => answer.parts.push(text.to_owned()),
            _ => answer.parts = vec![text.to_owned()],
        }
        answer.cut = cut;
    }
}
