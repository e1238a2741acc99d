use crate::support::{Place, id};

/// An item passes if there is a file with its name.
const TEN: &str = "steps:
  - {kind: each, items: 'range(10) | list', collect: settled, do: {kind: exec, command: 'test -e {item}'}}
  - {id: end, kind: transform, template: over}";

#[test]
fn a_run_that_is_done_says_how_many_items_failed_also_after_a_retry_and_a_fork() {
    let place = Place::new(TEN);
    place.write("0", "");
    assert!(place.run("run flow.yaml").ok().stderr.contains("done (9 items failed)"));
    assert!(place.run("runs").ok().stdout.contains("done (9 items failed)"));
    let run = place.run("runs --json").ok().line();
    assert_eq!(run["failedItems"], 9);
    let count = |line: String| place.run(&line).ok().line()["failedItems"].as_u64();
    let run = id(&run);

    place.write("1", "");
    assert_eq!(count(format!("fork {run} end --json")), Some(9));
    assert_eq!(count(format!("fork {run} each --json")), Some(8));
    place.write("edited.json", "{}");
    assert_eq!(count(format!("fork {run} each --output edited.json --json")), None);
    assert_eq!(count(format!("resume {run} --json")), Some(8));
    (2..10).for_each(|item| place.write(&item.to_string(), ""));
    assert_eq!(count(format!("resume {run} --json")), None);
}

#[test]
fn failed_items_count_through_calls_and_nested_lists() {
    let place = Place::new(
        "steps:
          - {kind: each, items: [1, 2], do: {kind: call, flow: ten}}
          - {kind: call, flow: ten}
          - kind: each
            items: [[0, 5, 6], [7]]
            do: {kind: each, on_error: continue, items: item, collect: settled, do: {kind: exec, command: 'test -e {item}'}}",
    );
    place.write(".turnwise/ten.yaml", TEN);
    place.write("0", "");
    // The list [7] fails as a whole, and counts once.
    let run = place.run("run flow.yaml --json").ok().line();
    assert_eq!(run["failedItems"], 18 + 9 + 2 + 1);
    assert!(place.run(&format!("show {}", id(&run))).ok().stdout.contains(", 9 items failed"));

    place.write("batch.jsonl", "{}\n{}\n");
    assert!(place.run("run ten --batch batch.jsonl").ok().stderr.contains("2 of 2 runs are done. 18 items failed."));
}

#[test]
fn items_that_a_time_out_cut_off_count_too() {
    let place = Place::new(
        "steps: [{kind: each, items: [0, 60, 60], concurrency: 1, timeout: 2s, collect: settled, do: {kind: exec, command: 'sleep {item}'}}]",
    );
    assert_eq!(place.run("run flow.yaml --json").ok().line()["failedItems"], 2);
}
