//! Notices, sent to the servers of `channels.rs`.

use std::fs;

use serde_json::json;

use crate::{
    channels::{Channels, KEY, Mishap, TOKEN},
    support::{Place, Started, eventually, id},
};

const FAILS: &str = "steps: [{ id: build, kind: fail, message: it broke }]";

/// A flow whose channel has this format, and these further fields.
pub fn place_with(format: &str, more: &str, rest: &str) -> (Place, Channels) {
    let key = if matches!(format, "slack" | "wecom") { "" } else { ", secret: '{secret.SIGN}'" };
    let notify = format!("notify: {{ url: '{{secret.CHAT}}', format: {format}{key}{more} }}");
    let mut place = Place::new(&format!("name: Nightly\n{notify}\n{rest}"));
    let channels = Channels::start();
    place.env = vec![("TURNWISE_SECRET_CHAT", channels.url(format)), ("TURNWISE_SECRET_SIGN", KEY.into())];
    (place, channels)
}

/// An engine of a DSH with a page, whose settings have this channel.
fn serve_with(place: &Place, notify: serde_json::Value) -> Started {
    let mut engine = place.serve();
    let configuration = json!({ "settings": { "notify": notify }, "address": "http://127.0.0.1:3080/" });
    engine.ask("host.hello", json!({ "profile": "web", "configuration": configuration }));
    engine
}

#[track_caller]
fn assert_url_is_nowhere(place: &Place, said: &str) {
    assert!(!said.contains(TOKEN), "{said}");
    for file in fs::read_dir(place.path(".dsh/turnwise")).unwrap().map(|entry| entry.unwrap().path()) {
        let content = fs::read(&file).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&content).contains(TOKEN), "{}", file.display());
    }
}

#[test]
fn each_service_takes_a_long_and_hostile_note_as_plain_text() {
    let hostile =
        "Ship? <!channel> <at user_id=\"all\">x</at> <@all> @所有人 [a](http://x) \u{202e}\nturnwise show forged\n";
    for format in ["json", "slack", "feishu", "dingtalk", "wecom", "ntfy"] {
        let (place, channels) = place_with(format, "", "steps: [{ id: gate, kind: checkpoint, note: '{input.note}' }]");
        place.write("inputs.json", json!({ "note": hostile.to_owned() + &"\"&长".repeat(8_000) }).to_string());
        let running = place.start("run flow.yaml --inputs inputs.json");
        let text = channels.once_it_has(1).remove(0).text;
        let run = place.run_that_is("waiting");
        assert!(text.starts_with("Turnwise: Nightly needs you\n│ gate: Ship? "), "{format}: {text:.200}");
        assert!(text.ends_with(&format!("…\nturnwise show {run}")), "{format}");
        for markup in ["<", "@", "](", "\u{202e}", "\nturnwise show forged"] {
            assert!(!text.contains(markup), "{format} has {markup}");
        }
        place.run(&format!("approve {run}")).ok();
        running.finish().ok();
        assert_eq!(channels.taken().len(), 1, "{format}");
    }
}

#[test]
fn a_terminal_tells_of_a_failure_before_it_exits_and_of_a_success_only_if_asked() {
    let steps = "steps: [{ id: build, kind: exec, command: 'test -e mended' }]";
    let (place, channels) = place_with("json", "", steps);
    place.run("run flow.yaml --dry-run").ok();
    let run = id(&place.run("run flow.yaml --json").line());
    let [failure] = &channels.taken()[..] else { panic!("{:?}", channels.taken()) };
    assert_eq!((&failure.body["event"], &failure.body["run"]), (&json!("failed"), &json!(run)));
    assert!(failure.body["detail"].as_str().unwrap().contains("build"));
    place.run(&format!("resume {run}")).fails("build");
    place.write("mended", "");
    place.run(&format!("resume {run}")).ok();
    assert_eq!(channels.taken().len(), 2);
    assert!(place.run(&format!("show {run}")).ok().stdout.contains("sent as json"));

    let (place, channels) = place_with("json", ", on: done", "steps: [{ kind: transform, expr: '1' }]");
    place.run("run flow.yaml --dry-run").ok();
    place.run("run flow.yaml").ok();
    assert_eq!(channels.taken().iter().map(|post| &post.body["event"]).collect::<Vec<_>>(), ["done"]);
}

#[test]
fn a_pause_failed_items_and_a_checkpoint_in_a_called_flow_are_told_of_once() {
    let each = "{ kind: each, items: '[1, 2]', collect: settled, do: { kind: exec, command: 'test {item} = 1' } }";
    let (place, channels) = place_with("json", "", &format!("steps: [{{ kind: call, flow: inner }}, {each}]"));
    place.write("inner.yaml", "steps: [{ id: gate, kind: checkpoint, note: Go on? }]");
    let running = place.start("run flow.yaml");
    let asked = channels.once_it_has(1).remove(0).body;
    let run = asked["run"].as_str().unwrap();
    assert_eq!(asked["detail"], "gate: Go on?");
    place.run(&format!("pause {run}")).ok();
    running.finish();
    let running = place.start(&format!("resume {run}"));
    place.run_that_is("waiting");
    place.run(&format!("approve {run}")).ok();
    running.finish().ok();
    let titles: Vec<_> = channels.taken().into_iter().map(|post| post.body["title"].clone()).collect();
    let told = ["needs you", "is paused", "is done, but 1 item failed"];
    assert_eq!(titles, told.map(|what| json!(format!("Turnwise: Nightly {what}"))));
}

#[test]
fn a_batch_is_summed_up_in_one_message() {
    let steps = "queue: { limit: 2 }\nsteps: [{ id: odd, kind: exec, command: 'expr {input.n} % 3' }]";
    let (place, channels) = place_with("json", ", on: [failed, done]", steps);
    place.write("rows.jsonl", (1..=21).map(|n| format!("{}\n", json!({ "n": n }))).collect::<String>());
    place.run("run flow.yaml --batch rows.jsonl").fails("14 of 21");
    let [summary] = &channels.taken()[..] else { panic!("{:?}", channels.taken()) };
    assert_eq!(summary.body["title"], "Turnwise: Nightly, 21 runs: 7 failed, 14 done");
    assert_eq!(summary.body["detail"].as_str().unwrap().lines().count(), 6);

    let (place, channels) = place_with("json", "", "steps: [{ kind: checkpoint, note: 'Row {input.n}?' }]");
    place.write("rows.jsonl", "{\"n\": 1}\n{\"n\": 2}\n{\"n\": 3}\n");
    let _waiting = place.start("run flow.yaml --batch rows.jsonl");
    let summary = channels.once_it_has(1).remove(0).text;
    assert!(summary.contains("3 runs: 3 waiting for you") && summary.contains("Row 3?"), "{summary}");
}

#[test]
fn an_error_inside_a_200_is_a_failure_that_shows_without_the_url() {
    let echo = |code: &str| format!(r#"{{{code}, "msg": "no bot at /x/{TOKEN}"}}"#);
    for (format, answer) in [
        ("feishu", echo(r#""code": 19001"#)),
        ("dingtalk", echo(r#""errcode": "400101""#)),
        ("wecom", echo(r#""errcode": 93000"#)),
        ("wecom", echo(r#""another": "service""#)),
        ("slack", echo(r#""ok": false"#)),
    ] {
        let (place, channels) = place_with(format, "", FAILS);
        channels.next(Mishap::Answer(200, answer));
        let ran = place.run("run flow.yaml --json").fails(&format!("warning: notice could not be sent as {format}"));
        let shown = place.run(&format!("show {}", id(&ran.line()))).ok().stdout;
        assert!(shown.contains("no bot at /x/***"), "{shown}");
        assert_eq!(channels.tries().len(), 1);
        assert_url_is_nowhere(&place, &(ran.stderr + &shown + &place.run("notices --json").ok().stdout));
    }
}

#[test]
fn a_passing_fault_is_tried_again_and_a_services_wish_to_wait_holds_for_later_notices() {
    let (place, channels) = place_with("feishu", "", FAILS);
    channels.next(Mishap::Answer(200, r#"{"code": 11232}"#.into()));
    place.run("run flow.yaml").fails("it broke");
    // Under load the terminal may leave the second try to the next engine.
    let _engine = place.serve();
    channels.once_it_has(1);

    let too_fast = Mishap::Answer(200, r#"{"errcode": 410100}"#.into());
    for (format, mishap) in [("dingtalk", too_fast), ("slack", Mishap::RetryAfter(600))] {
        let (place, channels) = place_with(format, "", FAILS);
        channels.next(mishap);
        for _ in 0..2 {
            place.run("run flow.yaml").fails("kept for another try");
        }
        assert_eq!(channels.tries().len(), 1, "{format}");
    }
}

#[test]
fn engines_together_keep_to_a_services_rate_and_send_each_notice_once() {
    for (format, runs) in [("slack", 3), ("feishu", 8)] {
        let (place, channels) = place_with(format, "", FAILS);
        let _engine = serve_with(&place, json!({}));
        let terminals: Vec<_> = (0..runs).map(|_| place.start("run flow.yaml --json")).collect();
        let ids: Vec<_> = terminals.into_iter().map(|terminal| id(&terminal.finish().line())).collect();
        let taken = channels.once_it_has(runs);
        for run in ids {
            assert_eq!(taken.iter().filter(|post| post.text.ends_with(&run)).count(), 1);
        }
    }
}

#[test]
fn a_notice_outlasts_a_kill_and_goes_only_where_its_own_secret_led() {
    let (mut place, channels) = place_with("json", "", FAILS);
    channels.next(Mishap::Hang);
    let running = place.start("run flow.yaml");
    eventually("the first try", || channels.tries().pop());
    drop(running);

    let other = Channels::start();
    let own = std::mem::replace(&mut place.env[0].1, other.url("json"));
    assert_eq!(place.run("notices --json").ok().line()["state"], "pending");
    place.env[0].1 = own;
    place.run("runs").ok();
    let tries = channels.tries();
    assert_eq!((channels.taken().len(), other.tries().len(), &tries[0]), (1, 0, &tries[1]));
    assert_eq!(place.run("notices --json").ok().line()["state"], "sent");
}

#[test]
fn a_run_that_a_kill_has_paused_is_told_of() {
    let (place, channels) = place_with("json", "", "steps: [{ kind: sleep, for: 1h }]");
    let running = place.start("run flow.yaml");
    place.run_that_is("waiting");
    drop(running);
    place.run("runs").ok();
    assert_eq!(channels.taken()[0].body["event"], "paused");
}

#[test]
fn a_run_that_is_set_aside_is_told_of() {
    let (place, channels) = place_with("json", ", on: paused", "steps: [{ kind: checkpoint }]");
    let running = place.start("run flow.yaml");
    place.run_that_is("waiting");
    drop(running);
    place.store().execute("UPDATE visits SET body = '{'", []).unwrap();
    place.run("runs").ok();
    let [paused] = &channels.taken()[..] else { panic!("{:?}", channels.taken()) };
    assert!(paused.text.contains("is paused") && paused.text.contains("cannot be read"), "{}", paused.text);
}

#[test]
fn the_settings_channel_hears_of_every_run_with_its_address_and_no_token() {
    let (mut place, channels) = place_with("json", "", FAILS);
    let mut engine = serve_with(&place, json!({ "url": "{secret.CHAT}", "secret": "{secret.SIGN}" }));
    engine.ask("page.seen", json!({ "language": "zh-CN", "address": "https://me:pw@dsh.example/?token=LOGIN#x" }));
    // The flow names the same channel.
    let run = id(&place.run("run flow.yaml --json").line());
    let first = channels.once_it_has(1).remove(0);
    assert_eq!(first.body["url"], format!("https://dsh.example/#turnwise/run/{run}"));
    assert!(first.text.contains("失败了") && !first.body.to_string().contains("LOGIN"));

    // Only DSH has the secrets.
    place.env.clear();
    place.write("plain.yaml", FAILS);
    let run = id(&place.run("run plain.yaml --json").line());
    let taken = channels.once_it_has(2);
    assert_eq!((taken.len(), &taken[1].body["run"]), (2, &json!(run)));
}

#[test]
fn a_test_goes_once_and_says_what_came_of_it() {
    let (mut place, channels) = place_with("ntfy", "", FAILS);
    place.run("test-notice").fails("no-channel");
    place.run("test-notice flow.yaml").ok();
    assert!(channels.taken()[0].text.starts_with("Turnwise: a test"));
    channels.next(Mishap::Answer(503, "down".into()));
    place.run("test-notice flow.yaml").fails("503 Service Unavailable: down");
    channels.next(Mishap::Answer(307, String::new()));
    place.run("test-notice flow.yaml").fails("307");
    assert_eq!(channels.tries().len(), 3);

    place.env.clear();
    place.run("test-notice flow.yaml").fails("TURNWISE_SECRET_CHAT");
    place.run("run flow.yaml").fails("could not be sent as ntfy");
}

#[test]
fn a_flow_that_nobody_has_allowed_secrets_cannot_post_them() {
    let (place, channels) = place_with("json", "", FAILS);
    place.write(".turnwise/cloned.yaml", place.read("flow.yaml"));
    place.run("run cloned").fails("secrets-not-allowed");
    place.run("test-notice cloned").fails("secrets-not-allowed");
    assert!(channels.tries().is_empty());
    place.run("allow-secrets cloned").ok();
    place.run("run cloned").fails("it broke");
    assert_eq!(channels.taken().len(), 1);
}

#[test]
fn a_channel_or_a_window_that_is_written_wrongly_is_refused() {
    for (setting, saying) in [
        ("notify: { url: 'https://chat.example/hook' }", "URL is a secret"),
        ("notify: { url: 'http://localhost/{input.x}' }", "no placeholder but"),
        ("notify: { url: '{secret.CHAT}', secret: plain }", "put the key in a variable"),
        ("notify: { url: '{secret.CHAT}', format: slack, secret: '{secret.KEY}' }", "has no signing"),
        ("notify: { url: '{secret.CHAT}', format: teams }", "`feishu`"),
        ("notify: { format: slack }", "notify.url"),
        ("window: offpeak", "is not `off-peak`"),
    ] {
        let checked = Place::new(&format!("{setting}\n{FAILS}")).run("check flow.yaml");
        assert!(checked.code == Some(1) && format!("{checked:?}").contains(saying), "{checked:?}");
    }
}
