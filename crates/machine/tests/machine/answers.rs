//! Which reply is a step's answer, and what happens when it is cut off or unclear.

use serde_json::json;
use turnwise_flow::Words;
use turnwise_machine::{
    Settings,
    host::{End, Failure, Operation, PastTurn, Report, Utterance},
    record::*,
};

use crate::world::*;

const PROMPT: &str = "steps: { a: { kind: prompt, text: go } }";
const REVIEW: &str = "steps: { a: { kind: agent, text: review, verdict: true } }";
const PASS: &str = r#"REVIEW_VERDICT: {"ok": true}"#;
const SLOW_COMMAND_ENDED: Utterance = Utterance::JobEnded { awaited: true };
const OWN_JOB_ENDED: Utterance = Utterance::JobEnded { awaited: false };

fn message(from: Option<&str>) -> Utterance {
    Utterance::Message { id: "m".into(), from: from.map(Into::into) }
}

fn reply(text: &str) -> Utterance {
    Utterance::Reply { text: text.into(), calls_tools: false, cut: false }
}

fn tool_call() -> Utterance {
    Utterance::Reply { text: "Let me see".into(), calls_tools: true, cut: false }
}

fn ended_subagent() -> Utterance {
    Utterance::SubagentEnded { from: "child".into() }
}

fn turns(turns: Vec<Vec<Utterance>>) -> Report {
    let turns =
        turns.into_iter().map(|entries| PastTurn { entries, end: End::Completed, ..Default::default() }).collect();
    Report { text: None, turns, ..said("") }
}

fn cut(text: &str) -> Report {
    let entries = vec![message(None), Utterance::Reply { text: text.into(), calls_tools: false, cut: true }];
    Report { end: End::MaxTokens, ..turns(vec![entries]) }
}

#[test]
fn the_text_is_what_the_model_said_once_it_had_heard_all_news() {
    let waits = || vec![message(None), tool_call(), reply("I will report back")];
    for (heard, text) in [
        (vec![waits(), vec![ended_subagent(), reply("Fixed")]], "Fixed"),
        (vec![waits(), vec![SLOW_COMMAND_ENDED, reply("Built")]], "Built"),
        (vec![vec![message(None), reply("I will wait"), SLOW_COMMAND_ENDED, reply("Built")]], "Built"),
        (
            vec![waits(), vec![message(Some("child")), reply("Fixed")], vec![ended_subagent(), reply("As said")]],
            "Fixed\n\nAs said",
        ),
        (vec![vec![message(None), reply("Fixed"), OWN_JOB_ENDED, reply("It ended")]], "Fixed\n\nIt ended"),
        (vec![vec![message(None), reply("Fixed"), OWN_JOB_ENDED, tool_call(), reply("Not so")]], "Not so"),
        (vec![vec![message(None), reply("<think>Maybe</think>\nFixed")]], "Fixed"),
        (vec![vec![message(None), tool_call(), reply("")]], "Let me see"),
    ] {
        let mut world = World::start(PROMPT);
        world.reply(turns(heard));
        assert_eq!(world.output()["text"], text);
    }
}

#[test]
fn a_verdict_stands_through_a_remark_but_not_through_a_later_verdict() {
    let fail = r#"REVIEW_VERDICT: {"ok": false}"#;
    for (remark, reason) in [("The job has ended too.", ""), (fail, "review-failed")] {
        let mut world = World::start(REVIEW);
        world.reply(turns(vec![vec![message(None), reply(PASS), OWN_JOB_ENDED, reply(remark)]]));
        assert_eq!((world.state().is_over(), world.reason()), (true, reason));
    }
}

#[test]
fn a_cut_reply_is_continued_and_joined_across_a_failure_and_a_restart() {
    let mut world = World::start(PROMPT);
    world.reply(cut("<think>Hm</think>One, "));
    assert!(matches!(world.reply(cut("tw")), Operation::Turn(turn) if turn.text.contains("cut off")));
    world.reply(failed("SERVER"));
    world.crash();
    world.resume();
    world.pass(2_000);
    world.reply(turns(vec![vec![message(None), reply("o, three")]]));
    assert_eq!(world.output()["text"], "One, two, three");
}

#[test]
fn a_remark_that_is_cut_off_in_its_reasoning_keeps_that_out_of_the_text() {
    let mut world = World::start(PROMPT);
    let thinking = Utterance::Reply { text: "<think>May".into(), calls_tools: false, cut: true };
    let heard = vec![message(Some("child")), reply("Fixed"), ended_subagent(), thinking];
    world.reply(Report { end: End::MaxTokens, ..turns(vec![heard]) });
    world.reply(turns(vec![vec![message(None), reply("be</think>As said")]]));
    assert_eq!(world.output()["text"], "Fixed\n\nAs said");
}

#[test]
fn words_before_a_cut_tool_call_are_no_part_of_the_answer() {
    let mut world = World::start(PROMPT);
    world.reply(cut("I will write the file"));
    world.reply(turns(vec![vec![message(None), tool_call(), reply("Written")]]));
    assert_eq!(world.output()["text"], "Written");
}

#[test]
fn a_reply_that_stays_cut_or_empty_fails_with_its_text() {
    for (outcome, code, text) in
        [(cut("x"), "reply-cut", "xxx"), (cut(""), "reply-cut", ""), (said(""), "empty-reply", "")]
    {
        let mut world = World::start(PROMPT);
        world.configure(Settings { max_continues: 2, ..Default::default() });
        for _ in 0..3 {
            world.reply(outcome.clone());
        }
        assert_eq!((world.reason(), world.effects.len()), (code, 0));
        assert_eq!(json!(world.visits().next().unwrap().output)["text"], text);
    }
}

#[test]
fn a_steps_own_length_limit_is_not_continued_and_a_cut_review_does_not_pass() {
    let mut world = World::start("steps: { a: { kind: agent, text: review, verdict: true, max_tokens: 50 } }");
    world.reply(cut(PASS));
    assert_eq!((world.reason(), world.effects.len()), ("reply-cut", 0));
    assert_eq!(json!(world.visits().next().unwrap().output)["output"], PASS);
}

#[test]
fn a_bare_call_is_given_its_own_start_to_go_on_from() {
    let mut world = World::start("steps: { a: { kind: agent, text: count, tools: [], schema: { type: array } } }");
    world.reply(Report { end: End::MaxTokens, logged: false, ..said("[1, ") });
    let Operation::Ask(ask) = world.reply(Report { logged: false, ..said("2]") }) else { panic!() };
    assert_eq!((ask.messages.len(), ask.messages[1].as_str()), (3, "[1, "));
    assert_eq!(world.output()["data"], json!([1, 2]));
}

#[test]
fn an_unclear_judge_or_verdict_is_asked_for_again_twice() {
    let judge = "steps: { a: { kind: branch, if: { judge: Good } } }";
    let aside = "steps: { a: { kind: branch, if: { judge: Good, aside: true } } }";
    for (yaml, clear, code) in
        [(judge, "YES", "no-decision"), (aside, "YES", "no-decision"), (REVIEW, PASS, "no-verdict")]
    {
        for (third, reason) in [(clear, ""), ("Perhaps", code)] {
            let mut world = World::start(yaml);
            let asked = [world.reply(said("Perhaps")), world.reply(said("Perhaps"))].map(|asked| json!(asked));
            assert!(asked[1].to_string().contains("clear answer") || asked[1].to_string().contains("Give it again"));
            world.reply(said(third));
            assert_eq!((world.state().is_over(), world.reason(), world.effects.len()), (true, reason, 0));
        }
    }
}

#[test]
fn a_verdict_is_not_taken_for_the_data() {
    let mut world =
        World::start("steps: { a: { kind: agent, text: review, verdict: true, schema: { type: object } } }");
    world.reply(said(&format!("{{\"files\": 2}}\n{PASS}")));
    assert_eq!(world.output()["data"], json!({ "files": 2 }));
}

#[test]
fn tool_failed_holds_after_an_agent_whose_tool_failed() {
    let mut world =
        World::start("steps: { a: { kind: agent, text: go, next: b }, b: { kind: branch, if: tool_failed } }");
    world.reply(Report { tool_errors: vec!["read".into()], ..said("done") });
    assert_eq!(world.visit("b").decision, Some(true));
}

fn provider_said(code: &str, message: &str) -> Report {
    let failure = Failure { code: code.into(), message: Words::verbatim(message), ..Default::default() };
    Report { end: End::Error, failure: Some(failure), text: None, ..said("") }
}

#[test]
fn errors_are_classed_by_the_status_that_leads_their_message() {
    let each = "steps: { a: { kind: each, items: '[1]', do: { kind: agent, text: go, tools: [] } } }";
    for (code, message, state) in [
        ("PI_AI_ERROR", "402 Insufficient credits", RunState::Paused),
        ("ACCOUNT_SIGN_IN_REQUIRED", "Sign in", RunState::Paused),
        ("PI_AI_ERROR", "404: No such model", RunState::Error),
        ("TIMEOUT", "422 `timeout` is no field", RunState::Error),
        ("CLIENT_UPGRADE_REQUIRED", "Upgrade", RunState::Error),
        ("MODEL_UNSUPPORTED", "Unknown", RunState::Error),
        ("AUTH", "502 The upstream said 401", RunState::Running),
        ("SERVER", "Overloaded", RunState::Running),
    ] {
        let mut world = World::start(each);
        world.reply(provider_said(code, message));
        assert_eq!(world.state(), state, "{code} {message}");
    }
}

#[test]
fn a_bare_call_is_retried_even_where_turns_are_not_continued() {
    let mut world = World::start("steps: { a: { kind: agent, text: go, tools: [] } }");
    world.configure(Settings { auto_continue: false, max_continues: 1, ..Default::default() });
    world.reply(provider_said("SERVER", "Overloaded"));
    world.pass(2_000);
    world.reply(provider_said("SERVER", "Overloaded"));
    assert_eq!(world.reason(), "turn-error");
}

#[test]
fn the_model_that_just_failed_is_no_fallback() {
    let limited = Failure { retry_after_ms: Some(60_000), ..failure("RATE_LIMIT") };
    let limited = Report { failure: Some(limited), ..provider_said("", "") };
    let step = |fallbacks: &str| format!("steps: {{ a: {{ kind: prompt, text: go, fallback: [{fallbacks}] }} }}");

    let mut world = World::start(&step("p/m"));
    world.reply(limited.clone());
    assert_eq!(world.visit("a").hold, Some(Hold::Retry { at: 60_000 }));

    let mut world = World::start(&step("p/m"));
    world.reply(provider_said("QUOTA", "No balance"));
    assert_eq!(world.state(), RunState::Error);

    let mut world = World::start(&step("p/m, p/other"));
    world.reply(limited);
    world.pass(2_000);
    assert_eq!(world.turn().1.choice.route.unwrap().name(), "p/other");
}

#[test]
fn a_whole_reply_later_in_a_turn_that_was_cut_is_not_asked_for_again() {
    let mut world = World::start("steps: { a: { kind: prompt, text: go } }");
    let begun = Utterance::Reply { text: "I will wa".into(), calls_tools: false, cut: true };
    let entries = vec![message(None), begun, SLOW_COMMAND_ENDED, reply("It is done.")];
    world.reply(Report { end: End::MaxTokens, ..turns(vec![entries]) });
    assert_eq!((&world.output()["text"], world.effects.len()), (&"It is done.".into(), 0));
}
