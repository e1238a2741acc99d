use turnwise_machine::{
    Effect, Event, Settings,
    host::{Deliver, End, History, Notice, Operation, Outcome, PastTurn, Unfinished, Utterance},
    record::*,
};

use crate::world::*;

fn letter(id: &str, kind: LetterKind, from: &str, to: &str) -> Event {
    Event::Post(Letter {
        id: id.into(),
        kind,
        from: Some(from.into()),
        to: to.into(),
        text: id.into(),
        ..Default::default()
    })
}

impl World {
    fn handover(&mut self) -> (String, Deliver) {
        match self.operation() {
            (id, Operation::Deliver(deliver)) => (id, deliver),
            other => panic!("{other:?}"),
        }
    }

    fn deliver(&mut self) -> Deliver {
        let (op, deliver) = self.handover();
        let letters = deliver.letters.iter().map(|letter| letter.id.clone()).collect();
        self.answer(&op, Outcome::Delivered { letters, failure: None });
        deliver
    }

    fn address(&mut self) {
        let Effect::Address { id, address } = self.effects.remove(0) else { panic!("no address") };
        self.answer(&id, Outcome::Opened { session: address.name });
    }

    fn history(&mut self, turns: &[(End, &str, &str)], idle: bool) {
        let turn = |(end, message, text): &(End, &str, &str)| PastTurn {
            end: *end,
            failure: None,
            entries: vec![
                Utterance::Message { id: message.to_string(), from: None },
                Utterance::Reply { text: text.to_string(), calls_tools: false, cut: *end == End::MaxTokens },
            ],
            ..PastTurn::default()
        };
        let asked = self.reply(Outcome::History(History {
            turns: turns.iter().map(turn).collect(),
            unfinished: Vec::new(),
            idle,
            ended_at: self.now,
        }));
        assert!(matches!(asked, Operation::History { letter: Some(_), .. }));
    }
}

#[test]
fn a_dead_letter_blocks_its_queue_until_it_is_retried() {
    let mut world = World::default();
    world.tell(letter("1", LetterKind::Send, "a", "b"));
    world.tell(letter("2", LetterKind::Send, "a", "b"));
    for wait in [2_000, 4_000, 8_000, 16_000, 3_600_000] {
        world.reply(failed("no-agent"));
        world.pass(wait - 1);
        assert!(world.effects.is_empty());
        world.pass(1);
    }
    world.crash();
    assert_eq!((world.letters["1"].state, world.effects.len()), (LetterState::Dead, 0));
    world.tell(Event::RetryLetter { id: "1".into() });
    let handed = [world.deliver(), world.deliver()];
    assert_eq!(
        handed.map(|deliver| (deliver.letters[0].id.clone(), deliver.recheck)),
        [("1".into(), true), ("2".into(), true)]
    );
}

#[test]
fn a_message_that_waits_too_long_fails_tells_its_sender_and_frees_the_queue() {
    let mut world = World::default();
    world.tell(letter("1", LetterKind::Message, "a", "b"));
    let (op, _) = world.handover();
    world.notice(Notice::Queued { op: op.clone() });
    world.pass(300_000);
    world.tell(letter("2", LetterKind::Message, "a", "b"));
    world.pass(300_000);
    assert_eq!(world.cancelled, std::slice::from_ref(&op));
    world.answer(&op, ended(End::Cancelled));
    assert_eq!(world.deliver().letters[0].id, "2");
    let notice = world.deliver();
    assert!(notice.to == "a" && notice.letters[0].blocks[0].starts_with("agent_message delivery failed:"));
    assert_eq!((world.letters["1"].state, world.machine.next_timer()), (LetterState::Failed, None));
}

#[test]
fn queues_and_ping_pong_are_capped_and_a_person_resets_the_chain() {
    let mut world = World::default();
    world.configure(Settings { max_letters: 1, max_hops: 2, ..Default::default() });
    world.tell(letter("1", LetterKind::Message, "a", "b"));
    assert_eq!(world.attempt(letter("x", LetterKind::Message, "a", "b")).unwrap_err().code, "queue-full");
    world.deliver();
    world.tell(letter("2", LetterKind::Message, "b", "a"));
    world.deliver();
    assert_eq!(world.attempt(letter("3", LetterKind::Message, "a", "b")).unwrap_err().code, "hop-limit");
    world.notice(Notice::PersonSpoke { session: "a".into() });
    world.tell(letter("3", LetterKind::Message, "a", "b"));
}

fn sent_and_waiting(marker: &str) -> World {
    let mut world = World::start(&format!(
        "steps: {{ s: {{ kind: send, to: w, text: hi, next: t }}, t: {{ kind: wait, for: w{marker} }} }}"
    ));
    world.address();
    world.effects.swap(0, 1);
    world.address();
    world
}

#[test]
fn a_wait_follows_the_turn_that_took_the_letter_through_its_continues() {
    let mut world = sent_and_waiting("");
    world.deliver();
    let failure = Some(failure("SERVER"));
    world.notice(Notice::TurnEnded {
        session: "w".into(),
        op: None,
        subagent: false,
        title: None,
        seq: 1,
        end: End::Error,
        failure,
        model: None,
    });
    world.effects.remove(0);
    world.history(&[(End::Error, "letter", "")], true);
    assert_eq!(world.state(), RunState::Waiting);
    world.notice(Notice::Idle { session: "w".into() });
    world
        .history(&[(End::Error, "letter", ""), (End::Completed, "turnwise-continue-1", "[[FLOW:REPORT ready]]")], true);
    assert_eq!(world.output()["state"], "ready");
}

#[test]
fn a_wait_fails_if_that_turn_is_stopped_or_finally_fails_or_the_letter_is_dropped() {
    for (turns, code) in [
        (&[(End::Stopped, "", "")][..], "target-stopped"),
        (&[(End::Error, "", "")], "target-failed"),
        (&[], "letter-dropped"),
    ] {
        let mut world = sent_and_waiting(", marker: DONE");
        world.deliver();
        world.history(turns, true);
        assert_eq!(world.reason(), code);
    }
}

#[test]
fn a_marker_in_the_middle_of_a_line_ends_a_wait_only_if_that_is_asked_for() {
    for (option, state) in [("", RunState::Waiting), (", anywhere: true", RunState::Done)] {
        let mut world = sent_and_waiting(&format!(", marker: DONE{option}"));
        world.deliver();
        world.history(&[(End::Completed, "letter", "It is DONE, I think")], true);
        assert_eq!(world.state(), state);
    }
}

#[test]
fn a_marker_may_come_in_a_later_turn() {
    let mut world = sent_and_waiting(", marker: DONE");
    world.deliver();
    world.history(&[(End::Completed, "", "working")], true);
    world.notice(Notice::Idle { session: "w".into() });
    world.history(&[(End::Completed, "", "working"), (End::Completed, "", "DONE now")], false);
    assert_eq!(world.output()["text"], "DONE now");
}

#[test]
fn a_wait_outlasts_the_targets_subagents_and_fails_if_they_were_lost() {
    let mut world = sent_and_waiting("");
    world.deliver();
    world.history(&[(End::Completed, "letter", "I started a helper")], false);
    assert_eq!(world.state(), RunState::Waiting);
    world.notice(Notice::Idle { session: "w".into() });
    let turns = vec![PastTurn { end: End::Completed, ..PastTurn::default() }];
    let unfinished = vec![Unfinished::Subagent { id: "helper".into() }];
    world.reply(Outcome::History(History { turns, unfinished, idle: true, ended_at: 0 }));
    assert_eq!(world.reason(), "target-stopped");
    assert!(world.run().reason.as_ref().unwrap().message.contains("helper"));
}

#[test]
fn a_wait_asks_for_the_rest_of_a_cut_reply_and_joins_the_parts() {
    for marker in ["", ", marker: DONE"] {
        let mut world = sent_and_waiting(marker);
        world.deliver();
        let start = (End::MaxTokens, "letter", "DONE\nTwo fau");
        world.history(&[start], true);
        let rest = world.deliver().letters.remove(0);
        world.history(&[start, (End::Completed, &rest.id, "lts remain")], true);
        assert_eq!(world.output()["text"], "DONE\nTwo faults remain");
    }
}

#[test]
fn a_marker_in_reasoning_does_not_end_a_wait() {
    let mut world = sent_and_waiting(", marker: DONE");
    world.deliver();
    world.history(&[(End::Completed, "letter", "<think>\nDONE\n</think>Not yet")], true);
    assert_eq!(world.state(), RunState::Waiting);
}

fn turn_ended(session: &str, op: Option<String>, end: End) -> Notice {
    let failure = (end == End::Error).then(|| failure("SERVER"));
    Notice::TurnEnded { session: session.into(), op, subagent: false, title: None, seq: 1, end, failure, model: None }
}

fn past_turn(end: End, text: &str) -> PastTurn {
    let entries = vec![
        Utterance::Message { id: "letter".into(), from: None },
        Utterance::Reply { text: text.into(), calls_tools: false, cut: false },
    ];
    PastTurn { end, entries, ..PastTurn::default() }
}

fn idle_after(turns: Vec<PastTurn>, ended_at: u64) -> Outcome {
    Outcome::History(History { turns, ended_at, idle: true, ..History::default() })
}

#[test]
fn a_resume_continues_the_targets_turn_however_it_broke_off() {
    for (end, state) in
        [(End::Stopped, RunState::Error), (End::Error, RunState::Error), (End::Interrupted, RunState::Paused)]
    {
        let mut world = sent_and_waiting("");
        world.deliver();
        world.pass(10);
        world.reply(idle_after(vec![past_turn(end, "")], 10));
        assert_eq!((world.state(), world.effects.len()), (state, 0));

        world.pass(10);
        world.resume();
        world.reply(idle_after(vec![past_turn(end, "")], 10));
        assert_eq!(world.deliver().letters[0].blocks, ["继续"]);
        world.reply(idle_after(vec![past_turn(end, ""), past_turn(End::Completed, "Done")], 30));
        assert_eq!(world.output()["text"], "Done");
    }
}

#[test]
fn a_turn_that_is_stopped_after_the_resume_stays_stopped() {
    let mut world = sent_and_waiting("");
    world.deliver();
    world.crash();
    world.pass(10);
    world.resume();
    world.reply(idle_after(vec![past_turn(End::Stopped, "")], 20));
    assert_eq!((world.reason(), world.effects.len()), ("target-stopped", 0));
}

#[test]
fn a_target_that_has_turned_to_other_work_is_told_which_letter_to_go_on_with_and_what_was_lost() {
    let mut world = sent_and_waiting("");
    world.deliver();
    world.crash();
    world.pass(10);
    world.resume();
    let turns = vec![past_turn(End::Completed, "Started"), PastTurn { foreign: true, ..past_turn(End::Completed, "") }];
    let unfinished = vec![Unfinished::Subagent { id: "helper".into() }];
    world.reply(Outcome::History(History { turns, unfinished, idle: true, ended_at: 5 }));
    let text = world.deliver().letters.remove(0).blocks.concat();
    assert!(text.contains("the subagent helper") && text.ends_with("\n\nhi"), "{text}");
}

#[test]
fn a_request_to_go_on_that_a_person_drops_is_not_sent_again() {
    let mut world = sent_and_waiting("");
    world.deliver();
    let cut = [(End::MaxTokens, "letter", "Two fau")];
    world.history(&cut, true);
    let (op, deliver) = world.handover();
    world.tell(Event::DropLetter { id: deliver.letters[0].id.clone(), stopped: false });
    world.answer(&op, ended(End::Cancelled));
    world.history(&cut, true);
    assert_eq!((world.reason(), world.effects.len()), ("letter-dropped", 0));
}

#[test]
fn a_marker_in_the_reply_to_another_letter_does_not_count() {
    let mut world = sent_and_waiting(", marker: DONE");
    world.deliver();
    let others = PastTurn { foreign: true, of_other_letter: true, ..past_turn(End::Completed, "DONE") };
    world.reply(idle_after(vec![past_turn(End::Completed, "Working"), others], 0));
    assert_eq!(world.state(), RunState::Waiting);
}

#[test]
fn a_continue_goes_before_the_letters_that_wait_behind_the_failed_turn() {
    let mut world = World::default();
    world.tell(letter("2", LetterKind::Send, "a", "b"));
    let (op, _) = world.handover();
    world.notice(turn_ended("b", None, End::Error));
    world.answer(&op, Outcome::Delivered { letters: Vec::new(), failure: None });
    assert!(world.effects.is_empty());

    world.pass(2_000);
    let (op, _) = world.turn();
    assert!(world.effects.is_empty());
    world.notice(turn_ended("b", Some(op), End::Completed));
    assert_eq!(world.deliver().letters[0].id, "2");
    assert_eq!(world.letters["2"].attempts, 0);
}

const SEND: &str = "{kind: send, to: w, text: hi}";
const WAIT: &str = "{kind: wait, for: w}";

fn block(step: &str) -> String {
    format!("{{kind: block, steps: [{step}]}}")
}

fn each(step: &str) -> String {
    format!("{{kind: each, items: [1], do: [{step}]}}")
}

#[test]
fn a_wait_follows_a_send_across_the_edge_of_a_block_also_after_a_restart() {
    for (send, wait) in [
        (SEND.to_owned(), block(WAIT)),
        (SEND.to_owned(), each(&block(WAIT))),
        (block(SEND), WAIT.to_owned()),
        (each(&block(SEND)), block(WAIT)),
    ] {
        let mut world = World::start(&format!("steps: [{send}, {{kind: exec, argv: [between]}}, {wait}]"));
        world.address();
        world.effects.sort_by_key(|effect| matches!(effect, Effect::Exec { .. }));
        let letter = Some(world.deliver().letters.remove(0).id);
        world.crash();
        world.pass(10);
        world.resume();
        world.exit(0);
        world.address();

        let cut_off = past_turn(End::Stopped, "");
        let asked = world.reply(idle_after(vec![cut_off.clone()], 0));
        assert!(matches!(asked, Operation::History { letter: followed, .. } if followed == letter), "{send} {wait}");
        assert_eq!(world.deliver().letters[0].blocks, ["继续"]);
        world.reply(idle_after(vec![cut_off, past_turn(End::Completed, "Done")], 30));
        assert_eq!(world.state(), RunState::Done);
    }
}

#[test]
fn a_block_in_a_loop_does_not_take_the_reply_that_ended_its_last_round() {
    let steps = format!("steps: [{SEND}, {}, {{kind: loop, max: 1, again: block}}]", block(WAIT));
    let mut world = World::start(&steps);
    world.address();
    world.effects.sort_by_key(|effect| matches!(effect, Effect::Address { .. }));
    world.deliver();
    world.address();
    world.history(&[(End::Completed, "letter", "First")], true);
    world.address();
    assert!(matches!(world.operation().1, Operation::History { letter: None, .. }));
}
