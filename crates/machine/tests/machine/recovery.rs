use turnwise_flow::{Fault, Words};
use turnwise_machine::{
    Event, Settings,
    host::{End, Failure, Notice},
    record::{Halt, RunState},
};

use crate::world::*;

impl World {
    fn end_turn(&mut self, op: Option<String>, subagent: bool, end: End, failure: Option<Failure>) {
        let session = SESSION.to_owned();
        self.notice(Notice::TurnStarted { session: session.clone(), op: op.clone() });
        self.notice(Notice::TurnEnded {
            session: session.clone(),
            op,
            subagent,
            title: None,
            seq: self.now,
            end,
            failure,
            model: Some("p/own".into()),
        });
        self.notice(Notice::Idle { session });
    }

    fn fail_turn(&mut self, op: Option<String>, failure: Failure) {
        self.end_turn(op, false, End::Error, Some(failure));
    }

    fn halted(&self) -> Option<Halt> {
        self.machine.failed_turns().first()?.halted
    }
}

#[test]
fn passing_faults_back_off_until_the_cap_and_then_a_person_confirms_once() {
    let (mut world, mut op) = (World::default(), None);
    for wait in [2_000, 4_000, 8_000, 16_000, 32_000] {
        world.fail_turn(op, failure("SERVER"));
        assert_eq!(world.machine.next_timer(), Some(world.now + wait));
        world.pass(wait);
        op = Some(world.turn().0);
    }
    world.fail_turn(op, failure("SERVER"));
    assert_eq!(world.halted(), Some(Halt::UsedUp));
    let confirm = |seq| Event::ConfirmContinue { session: SESSION.into(), seq };
    let answers = [world.now - 1, world.now, world.now].map(|seq| world.attempt(confirm(seq)).is_ok());
    assert_eq!((answers, world.effects.len()), ([false, true, false], 1));
}

#[test]
fn lasting_faults_are_not_retried_unless_a_pattern_says_so() {
    for (code, halt) in [("AUTH", Halt::BadKey), ("QUOTA", Halt::NoBalance), ("INVALID_REQUEST", Halt::InvalidRequest)]
    {
        let mut world = World::default();
        world.fail_turn(None, failure(code));
        assert_eq!((world.halted(), world.machine.next_timer()), (Some(halt), None));
        world.configure(Settings { retry_patterns: vec!["bo+m".into()], ..Default::default() });
        world.fail_turn(None, failure(code));
        assert_eq!(world.machine.next_timer(), Some(2_000));
    }
}

#[test]
fn a_fault_of_dsh_and_a_cap_of_none_say_why_they_halt() {
    let mut world = World::default();
    world.fail_turn(None, failure("host-error"));
    assert_eq!(world.halted(), Some(Halt::Local));
    world.configure(Settings { max_continues: 0, ..Default::default() });
    world.fail_turn(None, failure("SERVER"));
    assert_eq!(world.halted(), Some(Halt::Off));
}

#[test]
fn a_rate_limit_waits_for_the_stated_reset_and_a_persons_message_clears_it() {
    let mut world = World::default();
    world.fail_turn(None, Failure { retry_after_ms: Some(90_000), ..failure("RATE_LIMIT") });
    assert_eq!(world.machine.failed_turns()[0].continue_at, Some(90_000));
    world.notice(Notice::PersonSpoke { session: SESSION.into() });
    world.pass(90_000);
    assert!(world.effects.is_empty() && world.machine.failed_turns().is_empty());
}

#[test]
fn stops_refusals_subagents_and_the_turns_of_steps_are_left_alone() {
    let mut world = World::default();
    world.end_turn(None, false, End::Stopped, None);
    world.fail_turn(None, failure("turn-blocked"));
    assert!(world.machine.failed_turns().is_empty());
    world.end_turn(None, true, End::Error, Some(failure("SERVER")));
    world.fail_turn(Some("turnwise-r-0-1".into()), failure("SERVER"));
    assert_eq!((world.machine.next_timer(), world.machine.failed_turns().len()), (None, 0));
}

#[test]
fn a_stop_calls_off_the_countdown_of_a_turn_or_of_a_step() {
    let stop = Notice::Stopped { session: SESSION.into() };
    let mut world = World::default();
    world.fail_turn(None, failure("SERVER"));
    world.notice(stop.clone());
    world.pass(60_000);
    assert!(world.effects.is_empty() && world.machine.failed_turns().is_empty());

    for kind in ["prompt", "agent"] {
        let mut world = World::start(&format!("steps: [{{ kind: {kind}, text: Work, retry: 3 }}]"));
        world.reply(failed("SERVER"));
        world.notice(Notice::Stopped { session: "another".into() });
        assert_eq!(world.reason(), "");
        world.notice(stop.clone());
        world.pass(60_000);
        assert_eq!((world.reason(), world.effects.len()), ("turn-stopped", 0));
        world.resume();
        world.reply(said("Done"));
        assert_eq!(world.state(), RunState::Done);
    }
}

#[test]
fn an_interrupt_ends_the_work_of_a_run_and_its_sub_runs_and_a_resume_takes_it_up() {
    let mut world = World::start_all(&[
        "{ start: [a, b], steps: { a: { kind: exec, command: one }, b: { kind: call, flow: inner } } }",
        "{ name: inner, steps: [{ kind: agent, text: Work }] }",
    ]);
    world.tell(Event::Interrupt { run: RUN.into(), reason: Fault::new("paused", Words::default()) });
    assert_eq!(world.cancelled.len(), 2);
    world.exit(1);
    world.reply(ended(End::Cancelled));
    assert_eq!((world.reason(), world.effects.len()), ("paused", 0));
    world.resume();
    assert_eq!(world.exit(0), "one");
    world.reply(said("Done"));
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn a_countdown_names_its_fallback_and_goes_on_in_the_next_engine() {
    let settings = Settings { fallback_models: vec!["p/own".into(), "p/spare".into()], ..Default::default() };
    let mut world = World::default();
    world.configure(settings.clone());
    world.fail_turn(None, failure("SERVER"));
    assert_eq!(world.machine.failed_turns()[0].fallback.as_deref(), Some("p/spare"));
    world.machine.apply(0, Event::Notice(Notice::Idle { session: SESSION.into() })).unwrap();
    let (_, countdown) = world.machine.commit().countdowns.remove(0);

    let mut next = World::default();
    next.configure(settings);
    next.tell(Event::InheritCountdown(countdown.unwrap()));
    next.pass(1_999);
    assert!(next.effects.is_empty());
    next.pass(1);
    let (_, turn) = next.turn();
    assert_eq!((turn.choice.route.unwrap().name(), turn.continues), ("p/spare".into(), Some(0)));
}
