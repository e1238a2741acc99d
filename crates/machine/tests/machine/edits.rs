//! What an edit keeps of unfinished visits, and what each visit says of the plan and the place that it ran in.

use turnwise_machine::{
    host::End,
    record::{RunState, VisitState},
};

use crate::world::*;

const ITEMS: &str = "steps: { e: { kind: each, items: '[1, 2]', do: { kind: agent, text: 'TASK {item}' } } }";

#[test]
fn an_item_that_was_cut_off_is_given_its_edited_task_and_not_told_to_continue() {
    let mut world = World::start(&ITEMS.replace("TASK", "old"));
    world.reply(said("first"));
    let (op, before) = world.agent();
    world.answer(&op, ended(End::Stopped));
    world.resume_as(&ITEMS.replace("TASK", "new"));

    let (op, after) = world.agent();
    assert_eq!((after.text.as_str(), after.resume), ("new 2", false));
    assert_ne!(after.child, before.child);
    world.answer(&op, said("second"));
    assert_eq!(world.state(), RunState::Done);
    let results = world.output()["results"].clone();
    assert_eq!((&results[0]["output"], &results[1]["output"]), (&"first".into(), &"second".into()));
    assert_eq!(world.run().failed_items, None);
}

#[test]
fn an_edit_that_leaves_the_request_alone_lets_the_agent_go_on() {
    let mut world = World::start("steps: { a: { kind: agent, text: 'fix {run.id}' } }");
    let (op, before) = world.agent();
    world.answer(&op, ended(End::Stopped));
    world.resume_as("steps: { a: { kind: agent, text: fix r, model: p/other } }");

    let (_, after) = world.agent();
    assert_eq!((after.child, after.text.as_str()), (before.child, "继续"));
}

#[test]
fn each_visit_names_the_revision_that_it_began_under_and_where_it_worked() {
    let flow = |last: &str| format!("steps: [{{ kind: exec, argv: [one] }}, {{ id: b, kind: {last} }}]");
    let mut world = World::start(&flow("fail"));
    world.exit(0);
    world.resume_as(&flow("fail"));
    assert_eq!(world.run().revision, None);

    world.resume_as(&flow("transform"));
    let revisions: Vec<_> = world.visits().map(|record| record.visit.revision).collect();
    assert_eq!((world.run().revision, revisions), (Some(1), vec![None, Some(1)]));
    let places: Vec<_> = world.visits().map(|record| record.visit.place.is_some()).collect();
    assert_eq!((world.visit("b").state, places), (VisitState::Done, vec![true, false]));
}

#[test]
fn retrying_the_items_of_a_step_that_has_become_another_kind_runs_that_step() {
    let flow = |first: &str| format!("steps: [{{ id: a, {first} }}, {{ id: b, kind: exec, argv: [after] }}]");
    let mut world =
        World::start(&flow("kind: each, items: '[1, 2]', collect: settled, do: { kind: exec, argv: [item] }"));
    for code in [0, 1, 1] {
        world.exit(code);
    }
    world.resume_as(&flow("kind: exec, argv: [whole]"));
    assert_eq!(world.exit(0), "after");

    world.resume();
    assert_eq!([world.exit(0), world.exit(0)], ["whole", "after"]);
    assert_eq!((world.state(), world.run().failed_items), (RunState::Done, None));
}
