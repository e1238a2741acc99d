//! What processes on one store agree on: queue limits, the budgets of batches, and start keys.
#![cfg(unix)]

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Place, Started, eventually, id};

/// Logs its beginning and its end, and between them waits for the file `go-NAME`. Exits with what that file holds.
const DEPLOY: &str = r#"
queue: { limit: 1, group: deploys }
inputs: { name: { type: string } }
steps:
  deploy:
    kind: exec
    env: { NAME: "{input.name}" }
    command: |
      echo "+$NAME" >> log
      trap 'sleep 0.2; echo "-$NAME" >> log; exit 1' TERM
      until [ -s "go-$NAME" ]; do sleep 0.02; done
      echo "-$NAME" >> log
      exit "$(cat "go-$NAME")"
"#;

fn log(place: &Place) -> String {
    place.read("log").lines().collect::<Vec<_>>().join(" ")
}

fn log_comes_to(place: &Place, expected: &str) {
    eventually(expected, || (log(place) == expected).then_some(()));
}

fn runs(place: &Place, status: &str) -> Vec<Value> {
    place.run(&format!("runs --json --limit 1000 --status {status}")).ok().lines()
}

/// Starts the command, and waits until its run is in the queue.
fn queue(place: &Place, line: &str) -> Started {
    let before = runs(place, "queued").len();
    let started = place.start(line);
    eventually("a queued run", || (runs(place, "queued").len() > before).then_some(()));
    started
}

fn set_history(place: &Place, history: usize) {
    let configuration = json!({ "settings": { "history": history } });
    place.serve().ask("host.hello", json!({ "profile": "web", "configuration": configuration }));
}

#[test]
fn starts_resumes_and_forks_of_several_processes_take_turns_in_order() {
    let place = Place::new(DEPLOY);
    place.write("other.yaml", DEPLOY);
    place.write("go-resumed", "1");
    let failed = id(&place.run("run flow.yaml -i name=resumed --json").line());
    place.write("go-forked", "0");
    let done = id(&place.run("run flow.yaml -i name=forked --json").ok().line());
    place.write("go-resumed", "0");
    place.write("go-last", "0");
    place.write("log", "");

    let first = place.start("run flow.yaml -i name=first");
    log_comes_to(&place, "+first");
    let lines = [format!("resume {failed}"), format!("fork {done} deploy"), "run other.yaml -i name=last".into()];
    let waiting = lines.map(|line| queue(&place, &line));
    place.run("run flow.yaml -i name=rehearsed --dry-run").ok();
    assert_eq!(log(&place), "+first");

    place.write("go-first", "0");
    first.finish().ok();
    for started in waiting {
        started.finish().ok();
    }
    assert_eq!(log(&place), "+first -first +resumed -resumed +forked -forked +last -last");
}

#[test]
fn a_killed_process_frees_its_place_whether_it_worked_or_waited() {
    let place = Place::new(DEPLOY);
    let holder = place.start("run flow.yaml -i name=a");
    log_comes_to(&place, "+a");
    let [second, third] = ["b", "c"].map(|name| queue(&place, &format!("run flow.yaml -i name={name}")));
    place.write("go-c", "0");
    second.signal("KILL");
    holder.signal("KILL");
    third.finish().ok();
    assert_eq!((log(&place).as_str(), runs(&place, "paused").len()), ("+a +c -c", 2));
}

#[test]
fn a_run_keeps_its_place_until_its_command_has_ended() {
    let place = Place::new(DEPLOY);
    let _paused = place.start("run flow.yaml -i name=a");
    log_comes_to(&place, "+a");
    place.run(&format!("pause {}", place.run_that_is("running"))).ok();
    let interrupted = queue(&place, "run flow.yaml -i name=b");
    let last = queue(&place, "run flow.yaml -i name=c");
    place.write("go-c", "0");
    place.write("go-a", "0");
    log_comes_to(&place, "+a -a +b");
    interrupted.signal("INT");
    last.finish().ok();
    assert_eq!(log(&place), "+a -a +b -b +c -c");
}

#[test]
fn a_run_at_a_checkpoint_keeps_its_place_without_a_process() {
    let place = Place::new(DEPLOY);
    place.write("asks.yaml", "queue: { limit: 1, group: deploys }\nsteps: [{ kind: checkpoint }, { kind: exec, command: echo approved >> log }]");
    let asking = place.start("run asks.yaml");
    let holder = place.run_that_is("waiting");
    asking.signal("KILL");
    place.write("go-next", "0");
    let next = queue(&place, "run flow.yaml -i name=next");
    place.run(&format!("approve {holder}")).ok();
    next.finish().ok();
    assert_eq!(log(&place), "approved +next -next");
}

#[test]
fn a_limit_of_two_lets_two_processes_work_together() {
    let place = Place::new(&DEPLOY.replace("limit: 1", "limit: 2"));
    let _first = place.start("run flow.yaml -i name=a");
    log_comes_to(&place, "+a");
    let _second = place.start("run flow.yaml -i name=b");
    log_comes_to(&place, "+a +b");
    let _third = queue(&place, "run flow.yaml -i name=c");
    place.write("go-b", "0");
    log_comes_to(&place, "+a +b -b +c");
}

#[test]
fn the_limit_of_a_flow_stays_that_of_each_run_in_a_batch() {
    let place = Place::new(
        "budget: { time: 300ms }\nsteps: [{ kind: exec, command: 'sleep {input.seconds}' }, { kind: transform, expr: 1 }]",
    );
    place.write("batch.jsonl", "{\"seconds\": 0.5}\n".repeat(3));
    let lines = place.run("run flow.yaml --batch batch.jsonl --max-tokens 1000000 --json").fails("300ms").lines();
    assert!(lines.iter().all(|line| line["status"] == "paused"));

    let mut engine = place.serve();
    let run = engine.ask("run.data", json!({ "id": lines[0]["id"] }))["run"].clone();
    let batch = engine.ask("batch.get", json!({ "id": run["batch"] }));
    assert_eq!([&run["budget"], &batch["budget"]], [&json!({ "time": "300ms" }), &json!({ "tokens": 1_000_000 })]);
    // More time is for the one run that is given it.
    place.run(&format!("resume {} --max-time 1h --json", id(&lines[0]))).ok().line();
    assert_eq!(runs(&place, "paused").len(), 2);
}

#[test]
fn the_time_of_a_batch_is_shared_by_processes_and_outlives_them() {
    let place = Place::new(
        "steps: [{ kind: checkpoint }, { kind: exec, command: 'sleep {input.seconds}' }, { kind: transform, expr: 1 }]",
    );
    place.write("batch.jsonl", "{\"seconds\": 2.1}\n{\"seconds\": 0}\n{\"seconds\": 0}\n");
    let starter = place.start("run flow.yaml --batch batch.jsonl --max-time 2s");
    let waiting = eventually("three checkpoints", || Some(runs(&place, "waiting")).filter(|runs| runs.len() == 3));
    drop(starter);

    let [third, second, first] = [0, 1, 2].map(|index| id(&waiting[index]));
    place.run(&format!("approve {first}")).fails("The budget is used up");
    place.run(&format!("approve {second}")).fails("The budget is used up");
    let resumed = place.start(&format!("resume {first} --max-time 1h"));
    eventually("both paused runs", || (runs(&place, "done").len() == 2).then_some(()));
    place.run(&format!("approve {third}")).ok();
    resumed.finish().ok();
}

#[test]
fn a_batch_longer_than_the_history_is_reported_whole_and_then_trimmed() {
    let place = Place::new("steps: [{ kind: exec, command: 'until [ -e {input.file} ]; do sleep 0.02; done' }]");
    set_history(&place, 10);
    place.write("batch.jsonl", "{\"file\": \"go\"}\n".to_owned() + &"{\"file\": \".\"}\n".repeat(40));
    let batch = place.start("run flow.yaml --batch batch.jsonl --json");
    eventually("all but the first", || (runs(&place, "done").len() == 40).then_some(()));
    // Another process trims the history meanwhile.
    place.run("run flow.yaml -i file=.").ok();
    place.write("go", "");
    assert_eq!(batch.finish().ok().lines().len(), 41);
    assert_eq!(runs(&place, "done").len(), 10);
}

#[test]
fn runs_are_listed_before_one_that_is_named_by_its_beginning() {
    let place = Place::new("steps: [{ kind: transform, expr: 1 }]");
    let [older, newer] = [(); 2].map(|()| id(&place.run("run flow.yaml --json").ok().line()));
    assert_eq!(id(&place.run(&format!("runs --json --before {}", &newer[..8])).ok().line()), older);
    place.run("runs --before no-such-run").fails("There is no run `no-such-run`");
}

#[test]
fn processes_that_start_with_one_key_share_one_run() {
    let place = Place::new("steps: [{ kind: exec, command: 'echo {input.n} >> log' }]");
    let racing: Vec<_> = (0..6).map(|_| place.start("run flow.yaml -i n=1 --key nightly --json")).collect();
    let ids: HashSet<_> = racing.into_iter().map(|started| id(&started.finish().ok().line())).collect();
    assert_eq!((ids.len(), log(&place).as_str()), (1, "1"));

    place.run("run flow.yaml -i n=2 --key nightly").fails("other inputs");
    place.run("run flow.yaml -i n=2 --key other --dry-run").ok();
    place.run("run flow.yaml -i n=2 --key other").ok();
    place.serve().ask("run.delete", json!({ "ids": ids }));
    place.run("run flow.yaml -i n=1 --key nightly").fails("no longer all in the history");
    assert_eq!(log(&place), "1 2");
}

#[test]
fn a_key_gives_the_runs_of_a_start_that_was_killed() {
    let place = Place::new(DEPLOY);
    place.write("batch.jsonl", "{\"name\": \"a\"}\n{\"name\": \"b\"}\n");
    let line = "run flow.yaml --batch batch.jsonl --key release --json";
    let killed = place.start(line);
    log_comes_to(&place, "+a");
    drop(killed);
    let again: Vec<_> = place.run(line).fails("interrupted").lines().iter().rev().map(id).collect();
    assert_eq!(again, runs(&place, "paused").iter().map(id).collect::<Vec<_>>());
    assert_eq!((again.len(), log(&place).as_str()), (2, "+a"));
}

#[test]
fn a_key_is_free_again_if_its_process_died_before_it_wrote_any_run() {
    let place = Place::new("steps: [{ kind: exec, command: echo once >> log }]");
    let store = turnwise_store::Store::open(&place.path(".dsh/turnwise")).unwrap();
    let key = turnwise_store::StartKey { key: "release".into(), request: String::new() };
    store.open_batch(&Default::default(), Some(&key), "an-engine-that-is-gone").unwrap();
    place.run("run flow.yaml --key release").ok();
    assert_eq!(log(&place), "once");
}
