use serde_json::json;
use turnwise_machine::{Event, record::*};

use crate::world::*;

const HOUR: u64 = 3_600_000;
const NAP: &str = "steps: [{ id: nap, kind: sleep, for: 1h }, { kind: exec, command: after }]";

/// A run that a DSH will take up after a restart.
fn started_in_dsh(yaml: &str) -> World {
    let mut run = record(RUN, plan(vec![flow(yaml)]));
    run.run.place.profile = Some("web".into());
    run.run.place.policy = Some(Policy::default());
    let mut world = World::default();
    world.launch(run, true);
    world
}

#[test]
fn a_sleep_is_no_work_and_goes_by_the_wall_clock() {
    let mut world = World::start(&format!("budget: {{ time: 1s }}\n{NAP}"));
    assert_eq!((world.state(), world.machine.next_timer()), (RunState::Waiting, Some(HOUR)));
    assert!(!world.machine.is_at_work());
    world.now = HOUR - 1;
    world.tell(Event::Slept { millis: HOUR / 2 });
    world.pass(0);
    assert!(world.effects.is_empty());
    world.pass(1);
    assert_eq!(world.exit(0), "after");
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn a_sleep_ends_at_the_same_time_after_a_pause_or_a_terminals_end() {
    for cut in [World::pause, World::crash] {
        let mut world = World::start(NAP);
        world.pass(1_000);
        cut(&mut world);
        assert_eq!((world.state(), world.machine.next_timer()), (RunState::Paused, None));
        world.pass(1_000);
        world.resume();
        assert_eq!(world.visit("nap").hold, Some(Hold::Sleep { until: HOUR }));
    }
}

#[test]
fn a_run_of_dsh_that_sleeps_in_its_items_goes_on_by_itself_after_a_restart() {
    let mut world = started_in_dsh(
        "steps: [{ kind: each, items: '[1, 2]', concurrency: 1, do: { kind: sleep, for: '{item}h' } }, { kind: exec, command: after }]",
    );
    world.pass(1_000);
    world.crash();
    assert_eq!((world.state(), world.machine.next_timer()), (RunState::Waiting, Some(HOUR)));
    // Both began at once, since a sleep holds no slot.
    world.pass(2 * HOUR - 1_000);
    assert_eq!(world.exit(0), "after");
}

#[test]
fn an_edited_sleep_counts_from_its_start_and_a_stop_ends_it() {
    let mut world = World::start(NAP);
    world.pass(1_000);
    world.pause();
    world.resume_as(&NAP.replace("1h", "2h"));
    assert_eq!(world.machine.next_timer(), Some(2 * HOUR));
    world.tell(Event::Stop { run: RUN.into() });
    assert_eq!((world.state(), world.machine.next_timer()), (RunState::Stopped, None));
}

#[test]
fn until_takes_a_moment_or_the_next_time_of_day_and_passes_last_on() {
    let until = |text: &str| {
        let steps =
            json!([{ "kind": "transform", "constants": { "at": text } }, { "kind": "sleep", "until": "{last.at}" }]);
        World::start(&json!({ "steps": steps }).to_string())
    };
    assert_eq!(until("1970-01-01T10:00+08:00").machine.next_timer(), Some(2 * HOUR));
    for time_of_day in ["9:30", "09:30:15", "00:00"] {
        assert!(until(time_of_day).machine.next_timer().is_some_and(|end| end > 0 && end <= 24 * HOUR));
    }
    assert_eq!(until("1969-06-01").output(), json!({ "at": "1969-06-01" }));
    for wrong in ["soon", "25:00", "9", "", "2027-03-01T09:00[Nowhere/Land]"] {
        assert_eq!(until(wrong).reason(), "invalid-value", "{wrong}");
    }
}

#[test]
fn a_rehearsal_does_not_sleep() {
    let mut run = record(RUN, plan(vec![flow(&NAP.replace("}]", "}, { kind: sleep, until: '{last.output}' }]"))]));
    run.run.dry = true;
    let mut world = World::default();
    world.launch(run, true);
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn check_wants_either_a_length_or_a_moment() {
    for (fields, problems) in
        [("", 1), (", for: 1s, until: '09:00'", 1), (", until: noon", 1), (", until: 09:00", 0), (", for: 0s", 0)]
    {
        let flow = flow(&format!("steps: [{{ kind: sleep{fields} }}]"));
        assert_eq!(turnwise_flow::validate(&flow).len(), problems, "{fields}");
    }
}
