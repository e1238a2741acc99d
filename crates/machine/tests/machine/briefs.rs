//! What each subagent is given: its text, its context and its folder.

use turnwise_flow::{Flow, file::lean, validate};
use turnwise_machine::record::RunState;

use crate::world::*;

const REVIEWS: &str =
    "steps: [{ kind: fanout, text: Shared, lanes: [{ text: 'Speed of {run.id}' }, {}, { text: Style }] }]";

#[test]
fn a_lane_takes_its_own_text_or_else_the_shared_one() {
    let mut world = World::start(REVIEWS);
    assert_eq!([(); 3].map(|()| world.agent().1.text), ["Speed of r", "Shared", "Style"]);
    let problems = |lanes: &str| validate(&flow(&format!("steps: [{{ kind: fanout, lanes: {lanes} }}]"))).len();
    assert_eq!(["[{ text: A }]", "[{ text: A }, {}]", "[{ text: '{up.none.text}' }]"].map(problems), [0, 1, 1]);
}

#[test]
fn mending_the_text_of_one_lane_runs_only_that_one_again() {
    let mut world = World::start(REVIEWS);
    for report in [said("Fast"), said("Fine"), failed("INVALID_REQUEST")] {
        world.reply(report);
    }
    world.resume_as(&REVIEWS.replace("Style", "Names"));
    let (id, agent) = world.agent();
    assert_eq!((&*agent.text, agent.resume), ("Names", false));
    world.answer(&id, said("Good"));
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn an_agent_is_lean_only_if_it_says_so() {
    for (field, lean) in [("", false), (", context: full", false), (", context: lean", true)] {
        assert_eq!(World::start(&format!("steps: [{{ kind: agent, text: Work{field} }}]")).agent().1.lean, lean);
    }
}

#[test]
fn a_continued_turn_stays_in_its_folder_and_an_edited_folder_starts_the_step_anew() {
    let text = "steps: [{ kind: prompt, text: Work, cwd: 'of-{run.id}' }]";
    let mut world = World::start(text);
    world.reply(failed("INVALID_REQUEST"));
    world.resume();
    let (id, turn) = world.turn();
    assert_eq!((&*turn.text, turn.folder.as_deref()), ("继续", Some("of-r")));
    world.answer(&id, failed("INVALID_REQUEST"));
    world.resume_as(&text.replace("of-{run.id}", "~/other"));
    let (_, turn) = world.turn();
    let in_home = format!("{}/other", std::env::home_dir().unwrap().display());
    assert_eq!((&*turn.text, turn.folder), ("Work", Some(in_home)));
}

fn kept_lean(text: &str) -> (Flow, String) {
    let mut kept = flow(text);
    lean::keep_lean(&mut kept);
    let text = lean::write_lean(&kept, text);
    (kept, text)
}

#[test]
fn an_older_flow_is_made_to_say_that_its_agents_are_lean_and_keeps_its_layout() {
    let before = "steps:
  a: # First
    kind: agent # 智能体
    text: One
  乙: { text: 二, kind: \"agent\" }
  c: { kind: each, items: '[1]', do: { kind: agent, text: Three, tools: [read] } }
  d: { kind: agent, text: Four, tools: [] }
  e: { kind: agent, text: Five, context: full }
";
    let after = before
        .replace("智能体\n", "智能体\n    context: lean\n")
        .replace("\"agent\"", "\"agent\", context: lean")
        .replace("agent, text: Three", "agent, context: lean, text: Three");
    assert_eq!(kept_lean(before).1, after);
    assert_eq!(kept_lean(&before.replace('\n', "\r\n")).1, after.replace('\n', "\r\n"));

    let (kept, text) = kept_lean(
        "# Mine\nsteps:\n  a: { kind: transform, constants: { kind: agent } }\n  b: { kind: agent, text: Hi }",
    );
    assert!(flow(&text) == kept && text.starts_with("# Mine"), "{text}");
}
