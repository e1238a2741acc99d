//! What a notice says, whatever its format.

use turnwise_flow::{Fault, Notify, NotifyEvent, Words, words};
use turnwise_machine::{
    RunId,
    record::{FlowLabel, Hold, Run, RunState},
    wire,
};
use turnwise_store::{Store, StoreError};

use crate::{effects::Secrets, spending::tokens_and_cost};

/// How many checkpoints of a run, or runs of a batch, a notice names.
const NAMED: usize = 5;
/// The most bytes of a note or an error, of one in a batch's list, and of a flow's name.
const DETAIL_BYTES: usize = 4_000;
const LINE_BYTES: usize = 300;
const NAME_BYTES: usize = 120;

wire! {
    pub struct Message {
        /// Absent for a test.
        pub event: Option<NotifyEvent>,
        pub title: Words,
        /// A checkpoint's note, an error, or a list of those.
        pub detail: Words,
        pub flow: Option<FlowLabel>,
        /// For a batch, the first run that needs looking at.
        pub run: Option<RunId>,
        pub batch: Option<Tally>,
    }

    /// How many of a batch's runs stand how.
    pub struct Tally {
        pub id: String,
        pub total: usize,
        pub done: usize,
        pub failed: usize,
        /// For a person.
        pub waiting: usize,
        pub paused: usize,
        pub stopped: usize,
        pub under_way: usize,
        /// What they have all used.
        pub tokens: u64,
        /// Absent if no model was asked, or one has no price.
        pub cost: Option<f64>,
    }
}

/// What there is to say of a run or a batch now.
pub enum Standing {
    Tell(Box<Message>),
    /// Its batch has not ended.
    NotYet,
    Nothing,
}

impl Message {
    pub fn test() -> Self {
        Self { title: words!(notices.test_title), detail: words!(notices.test_detail), ..Self::default() }
    }

    pub fn trigger_paused(flow: &FlowLabel, why: &Fault) -> Self {
        Self {
            event: Some(NotifyEvent::Paused),
            title: words!(notices.trigger_paused, flow = name_of(flow)),
            detail: excerpt(&why.message, DETAIL_BYTES),
            flow: Some(flow.clone()),
            ..Self::default()
        }
    }

    /// Of a run that is paused, has failed or is done.
    pub fn outcome(run: &Run) -> Self {
        let flow = name_of(&run.flow);
        let (event, title) = match (run.state, run.failed_items) {
            (RunState::Paused, _) => (NotifyEvent::Paused, words!(notices.paused, flow)),
            (RunState::Error, _) => (NotifyEvent::Failed, words!(notices.failed, flow)),
            (_, Some(count)) => (NotifyEvent::Done, words!(notices.done_in_part, flow, count)),
            (_, None) => (NotifyEvent::Done, words!(notices.done, flow)),
        };
        let why = run.reason.as_ref().map(|reason| excerpt(&reason.message, DETAIL_BYTES));
        Self::of_run(run, event, title, why.unwrap_or_default())
    }

    fn of_run(run: &Run, event: NotifyEvent, title: Words, detail: Words) -> Self {
        Self { event: Some(event), title, detail, flow: Some(run.flow.clone()), run: Some(run.id.clone()), batch: None }
    }
}

/// What the run wants from a person.
pub fn of_waiting_run(store: &Store, id: &str) -> Result<Standing, StoreError> {
    let Some(run) = store.run(id)?.filter(Run::needs_person) else { return Ok(Standing::Nothing) };
    let mut asks = asks_of(store, &run, NAMED);
    if run.checkpoints.len() > NAMED {
        asks.push(words!(notices.and_more));
    }
    let title = words!(notices.waiting, flow = name_of(&run.flow));
    let detail = excerpt(&Words::join(asks, "\n"), DETAIL_BYTES);
    Ok(Standing::Tell(Message::of_run(&run, NotifyEvent::Waiting, title, detail).into()))
}

/// One message for all the runs of a batch.
pub fn of_batch(store: &Store, id: &str, channel: &Notify) -> Result<Standing, StoreError> {
    let runs = store.runs_of_batch(id)?;
    let count = |test: fn(&Run) -> bool| runs.iter().filter(|run| test(run)).count();
    let tokens = runs.iter().map(|run| run.usage.tokens).sum();
    let costs = runs.iter().filter(|run| run.usage.tokens > 0).map(|run| run.usage.cost);
    let tally = Tally {
        id: id.to_owned(),
        total: runs.len(),
        done: count(|run| run.state == RunState::Done),
        failed: count(|run| run.state == RunState::Error),
        waiting: count(|run| run.state.is_active() && run.needs_person()),
        paused: count(|run| run.state == RunState::Paused),
        stopped: count(|run| run.state == RunState::Stopped),
        under_way: count(|run| run.state.is_active() && !run.needs_person()),
        tokens,
        cost: costs.sum::<Option<f64>>().filter(|_| tokens > 0),
    };
    let failed_items: usize = runs.iter().filter_map(|run| run.failed_items).sum();
    let has_ended = tally.waiting + tally.under_way == 0;
    let events = [
        (NotifyEvent::Waiting, tally.waiting > 0),
        (NotifyEvent::Paused, tally.paused > 0),
        (NotifyEvent::Failed, has_ended && tally.failed + failed_items > 0),
        (NotifyEvent::Done, has_ended && tally.done > 0),
    ];
    let Some((event, _)) = events.into_iter().find(|(event, holds)| *holds && channel.wants(*event)) else {
        return Ok(if has_ended { Standing::Nothing } else { Standing::NotYet });
    };

    let mut troubled: Vec<&Run> =
        runs.iter().filter(|run| run.needs_person() || run.reason.is_some() || run.failed_items.is_some()).collect();
    troubled.sort_by_key(|run| !run.needs_person());
    let mut lines: Vec<Words> = troubled.iter().take(NAMED).map(|run| trouble_of(store, run)).collect();
    if troubled.len() > NAMED {
        lines.push(words!(notices.and_more));
    }
    let first = troubled.first().copied().unwrap_or(&runs[0]);
    let counts = counts_in(&tally, failed_items);
    let title = words!(notices.batch, flow = name_of(&first.flow), total = tally.total, counts);
    let message = Message::of_run(first, event, title, Words::join(lines, "\n"));
    Ok(Standing::Tell(Message { batch: Some(tally), ..message }.into()))
}

fn counts_in(tally: &Tally, failed_items: usize) -> Words {
    let parts = [
        (tally.waiting, words!(notices.count_waiting, count = tally.waiting)),
        (tally.failed, words!(notices.count_failed, count = tally.failed)),
        (tally.paused, words!(notices.count_paused, count = tally.paused)),
        (tally.stopped, words!(notices.count_stopped, count = tally.stopped)),
        (tally.under_way, words!(notices.count_under_way, count = tally.under_way)),
        (tally.done, words!(notices.count_done, count = tally.done)),
        (failed_items, words!(progress.items_failed, count = failed_items)),
    ];
    let spent = (tally.tokens > 0).then(|| tokens_and_cost(tally.tokens, tally.cost));
    Words::list(parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part).chain(spent))
}

/// A run's line in the list of its batch.
fn trouble_of(store: &Store, run: &Run) -> Words {
    let reason = run.reason.as_ref().map(|reason| reason.message.clone());
    let failed_items = run.failed_items.map(|count| words!(progress.items_failed, count));
    let trouble = asks_of(store, run, 1).into_iter().chain(reason).chain(failed_items).next().unwrap_or_default();
    excerpt(&trouble, LINE_BYTES).map(on_one_line).within(&run.id)
}

/// The first checkpoints with their notes, and the first questions of agents. A note that cannot be read is no reason
/// to leave a person untold.
fn asks_of(store: &Store, run: &Run, most: usize) -> Vec<Words> {
    let checkpoints = run.checkpoints.iter().take(most).filter_map(|at| store.visit(&at.run, at.visit).ok()?);
    let asks = checkpoints.map(|record| {
        let note = record.input.and_then(|input| input.field("note").ok()??.text().ok()?);
        match note.filter(|note| !note.trim().is_empty()) {
            Some(note) => Words::verbatim(note.trim()).within(&record.visit.step),
            None => words!(notices.at_checkpoint, step = record.visit.step),
        }
    });
    asks.chain(questions_of(store, run, most)).collect()
}

fn questions_of(store: &Store, run: &Run, most: usize) -> Vec<Words> {
    if run.questions.is_empty() {
        return Vec::new();
    }
    let asking = store.asking_visits(&run.id, most).unwrap_or_default();
    let quoted = asking.iter().filter_map(|visit| match &visit.hold {
        Some(Hold::Person { asked: Some(text), .. }) if !text.trim().is_empty() => {
            Some(Words::verbatim(text.trim()).within(&visit.step))
        }
        _ => None,
    });
    let quoted: Vec<Words> = quoted.collect();
    if quoted.is_empty() { vec![words!(notices.agent_asks)] } else { quoted }
}

fn name_of(flow: &FlowLabel) -> Words {
    match Some(flow.name.trim()).filter(|name| !name.is_empty()).or(flow.id.as_deref()) {
        Some(name) => excerpt(&Words::verbatim(name), NAME_BYTES).map(on_one_line),
        None => words!(notices.unnamed),
    }
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The beginning of a run's text, without a terminal's colours. Secrets are masked before it is cut, since half of one
/// would not be found.
fn excerpt(text: &Words, bytes: usize) -> Words {
    text.map(|text| cut(&Secrets::from_environment().mask(console::strip_ansi_codes(text).as_bytes()), bytes))
}

/// At most so many bytes, with a mark where something is left out.
pub fn cut(text: &str, bytes: usize) -> String {
    const MARK: &str = "…";
    if text.len() <= bytes {
        return text.to_owned();
    }
    text[..text.floor_char_boundary(bytes.saturating_sub(MARK.len()))].to_owned() + MARK
}
