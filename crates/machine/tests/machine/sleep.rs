//! Sleep is not working time.

use turnwise_machine::{Event, record::RunState};

use crate::world::*;

fn sleep(world: &mut World, millis: u64) {
    world.now += millis;
    world.tell(Event::Slept { millis });
    world.tell(Event::Tick);
}

fn state(world: &World) -> RunState {
    world.runs[RUN].record.run.state
}

#[test]
fn a_time_out_keeps_the_time_that_it_had_left() {
    let sub = "name: sub\nsteps: { b: { kind: agent, text: go } }";
    for step in ["kind: agent, text: go", "kind: call, flow: sub", "kind: fanout, text: go, lanes: 2"] {
        let mut world = World::start_all(&[&format!("steps: {{ a: {{ {step}, timeout: 2s }} }}"), sub]);
        assert!(world.machine.is_at_work());
        world.pass(500);
        sleep(&mut world, 8000);
        world.pass(1499);
        assert!(world.cancelled.is_empty(), "{step}");
        world.pass(1);
        assert!(!world.cancelled.is_empty(), "{step}");
    }
}

#[test]
fn a_time_budget_does_not_drain() {
    let mut world = World::start("budget: { time: 2s }\nsteps: { a: { kind: agent, text: go } }");
    world.pass(500);
    sleep(&mut world, 8000);
    world.pass(1499);
    assert_eq!(state(&world), RunState::Running);
    world.pass(1);
    assert_eq!(state(&world), RunState::Paused);
    assert_eq!(world.runs[RUN].record.run.worked_ms, 2000);
}

#[test]
fn a_checkpoint_times_out_by_the_wall_clock() {
    let sub = "name: sub\nsteps: { b: { kind: checkpoint } }";
    for step in ["kind: checkpoint", "kind: call, flow: sub"] {
        let mut world = World::start_all(&[&format!("steps: {{ a: {{ {step}, timeout: 2s }} }}"), sub]);
        assert!(!world.machine.is_at_work());
        sleep(&mut world, 8000);
        assert_eq!(state(&world), RunState::Error, "{step}");
    }
}

#[test]
fn work_that_finishes_after_a_pause_is_working_time_and_the_rest_of_the_pause_is_not() {
    let command = "{kind: exec, argv: [a]}";
    for first in [command.to_owned(), format!("{{kind: each, items: [1], do: [{command}]}}")] {
        let mut world = World::start(&format!("steps: [{first}, {{kind: exec, argv: [b]}}]"));
        world.pass(100);
        world.pause();
        world.pass(900);
        world.exit(0);
        world.pass(5_000);
        assert_eq!((world.run().worked_ms, world.run().working_since), (1_000, None));
        world.resume();
        world.pass(10);
        world.exit(0);
        assert_eq!(world.run().worked_ms, 1_010);
    }
}
