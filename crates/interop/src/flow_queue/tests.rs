use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::json;
use turnwise_flow::{Flow, Json, file, validate};

use super::{fleet, graph::Graph, package::Package};
use crate::read_file;

const SAMPLES: [&str; 4] = [
    include_str!("../../tests/samples/flow-queue/triage.json"),
    include_str!("../../tests/samples/flow-queue/loops.json"),
    include_str!("../../tests/samples/flow-queue/fanout.json"),
    include_str!("../../tests/samples/flow-queue/handoff.json"),
];

fn import(json: &Json) -> (Flow, Vec<String>) {
    let (_, flow, problems) = Package::read(json).unwrap();
    (flow, problems.iter().map(ToString::to_string).collect())
}

/// Exports a flow as our own file and as a package, and imports each again.
fn round_trips(flow: &Flow) -> [Flow; 2] {
    let package = Package::of(flow);
    let mut exported = json!(package.graph);
    exported["version"] = json!(2);
    exported["vars"] = json!(package.vars);
    exported["name"] = json!(flow.name);
    exported["description"] = json!(flow.description);
    [file::parse(&file::print(flow)).flow.unwrap(), import(&exported).0]
}

#[test]
fn every_sample_can_run_and_survives_a_round_trip() {
    for sample in SAMPLES {
        let (flow, _) = import(&serde_json::from_str(sample).unwrap());
        assert!(validate(&flow).iter().all(|problem| !problem.is_error()));
        assert_eq!(round_trips(&flow), [flow.clone(), flow]);
    }
}

#[test]
fn a_failed_node_follows_its_edge_and_what_cannot_be_used_is_reported() {
    let (flow, problems) = import(&serde_json::from_str(SAMPLES[3]).unwrap());
    assert_eq!(json!(flow.start), "work");
    let report = json!({ "kind": "wait", "for": "peer-1", "marker": "[[FLOW:REPORT", "anywhere": true, "timeout": "1s", "on_error": "continue", "next": "okay", "at": [280, 40] });
    assert_eq!(json!(flow.steps["report"]), report);
    assert_eq!(json!(flow.steps["quiet"])["on_error"], Json::Null);
    let expected = [
        "node `note` has the unknown kind `comment`, so it was left out",
        "the edge from `note` to `work` lacks a node at one end, so it was left out",
    ];
    assert_eq!(problems, expected);
}

#[test]
fn the_first_versions_queue_becomes_a_chain() {
    let queue = json!({ "version": 1, "nodes": [{ "id": "a", "text": "Hi" }, { "id": "a", "type": "model_switch", "provider": "p", "model": "m" }] });
    let steps = json!({
        "a": { "kind": "prompt", "text": "Hi", "on_error": "continue", "next": "n_000000000000000001", "at": [40, 40] },
        "n_000000000000000001": { "kind": "model", "model": "p/m", "at": [40, 190] },
    });
    assert_eq!(json!(import(&queue).0.steps), steps);
}

#[test]
fn a_loop_that_is_used_up_takes_its_exit_and_the_routes_show_only_its_nodes() {
    let repeat = json!({ "id": "a", "kind": "loop", "condition": { "type": "marker" } });
    let nodes = json!([repeat, { "id": "b", "kind": "prompt", "text": "{{v}} {input.x} {{ v | upper }}" }]);
    let (before, _) = Graph::read(&json!({ "nodes": nodes })).unwrap();
    let flow = before.to_flow().unwrap();
    assert!(validate(&flow).iter().all(|problem| !problem.is_error()));
    assert_eq!(json!(flow.steps["a"])["until"], json!({ "contains": "[[FLOW:DONE]]" }));
    assert_eq!(json!(flow.steps["a"])["exhausted"], "(end)");
    let shown = json!(Graph::of(&flow));
    assert_eq!((shown["nodes"].as_array().unwrap().len(), &shown["edges"]), (2, &json!([])));
    assert_eq!(shown["nodes"][1]["text"], nodes[1]["text"]);

    let mut graph = before.clone();
    graph.edit(&json!({ "op": "edge.add", "from": "a", "port": "exit", "to": "b" }), 0).unwrap();
    let linked = graph.applied(&before, &flow).unwrap();
    assert_eq!((linked.steps.len(), linked.steps["b"].detached), (2, false));
    assert_eq!(json!(linked.steps["a"])["exhausted"], "b");
}

#[test]
fn a_judges_answer_is_the_outcome_that_later_conditions_read() {
    let judge = json!({ "id": "a", "kind": "branch", "condition": { "type": "judge", "value": "x" } });
    let (flow, _) = import(&json!({ "nodes": [judge] }));
    assert_eq!(json!(flow.steps["a"])["if"], json!({ "judge": "x", "as_output": true }));
}

#[test]
fn a_newer_file_is_refused_by_name() {
    let fault = read_file("new.json", r#"{"version": 3, "nodes": []}"#).unwrap_err();
    assert!(fault.code == "newer-file" && fault.message.starts_with("new.json: "), "{fault}");
    assert_eq!(read_file("odd.json", r#"{"version": 2, "nodes": 1}"#).unwrap_err().code, "invalid-file");
}

#[test]
fn an_edit_through_the_routes_keeps_what_only_turnwise_can_say() {
    let text = "start: [a, b]\nsteps:\n  a: {kind: exec, command: ls, next: [b, c], error: c}\n  \
                b: {kind: checkpoint, note: Old, form: {n: {type: integer}}, retry: 2, next: c}\n  c: {kind: branch, if: {expr: last.n, of: b}}";
    let flow = file::parse(text).flow.unwrap();
    let before = Graph::of(&flow);
    let mut graph: Graph = serde_json::from_value(json!(before)).unwrap();
    for (id, patch) in
        [("a", json!({ "title": "List" })), ("b", json!({ "note": "New" })), ("c", json!({ "title": "Any?" }))]
    {
        graph.edit(&json!({ "op": "node.update", "id": id, "patch": patch }), 0).unwrap();
    }
    let expected =
        text.replace("Old", "New").replace("exec,", "exec, title: List,").replace("branch,", "branch, title: Any?,");
    assert_eq!(graph.applied(&before, &flow).ok(), file::parse(&expected).flow);
}

#[test]
fn a_fleets_key_is_its_workspace_cleaned() {
    assert_eq!(fleet::key("/home/a-b/项目😀"), "_home_a-b_____");
}

fn nodes() -> impl Strategy<Value = Json> {
    let kinds =
        &["prompt", "model", "command", "checkpoint", "branch", "loop", "dispatch", "send", "wait", "comment"][..];
    let tests = &["always", "regex", "contains", "marker", "tool-failed", "last-failed", "judge", "odd"][..];
    let words = || {
        prop_oneof![
            select(&["", " ", "p", "a/b", " x\n", "{{v}}", "1", "all", "first", "k-of-n", "marker"][..])
                .prop_map(String::from),
            any::<String>()
        ]
    };
    let numbers = prop_oneof![(-2..9_i64).prop_map(Json::from), Just(json!(9e6)), Just(json!("7")), Just(Json::Null)];
    (select(kinds), select(tests), proptest::array::uniform4(words()), numbers, any::<bool>()).prop_map(|(kind, test, [a, b, c, d], n, flag)| {
        let route = json!({ "label": d, "provider": a.replace('/', ""), "model": b, "reasoningEffort": c });
        json!({
            "kind": kind, "title": a, "text": b, "command": b, "note": b, "provider": route["provider"], "model": b, "reasoningEffort": c,
            "condition": { "type": test, "value": c, "negate": flag }, "maxIterations": n, "x": n, "k": n, "timeoutMs": n,
            "targets": [route, {}], "collect": d, "until": d, "marker": a, "targetRef": c, "attachChanges": flag,
            "attachments": [{ "type": "file", "attachment": { "attachmentId": "1", "name": a } }],
        })
    })
}

fn packages() -> impl Strategy<Value = Json> {
    let edge = (0..6_u8, select(&["next", "yes", "no", "again", "exit"][..]), 0..6_u8);
    (proptest::collection::vec(nodes(), 0..6), proptest::collection::vec(edge, 0..20), 0..9_u8).prop_map(|(mut nodes, edges, entry)| {
        nodes.iter_mut().enumerate().for_each(|(index, node)| node["id"] = json!(index.to_string()));
        let edges = edges.into_iter().map(|(from, port, to)| json!({ "from": from.to_string(), "port": port, "to": to.to_string() }));
        let vars = json!([{ "name": "v", "label": "V", "value": "" }, { "name": "w", "value": "1" }]);
        json!({ "version": 2, "nodes": nodes, "edges": Json::from_iter(edges), "entry": entry.to_string(), "vars": vars })
    })
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn import_export_import_gives_the_same_flow(package in packages()) {
        let (flow, _) = import(&package);
        prop_assert_eq!(round_trips(&flow), [flow.clone(), flow]);
    }

    #[test]
    fn editing_a_graph_gives_the_flow_of_the_edited_graph(package in packages(), patch in nodes(), op in select(&["node.update", "node.remove", "edge.add", "entry.set"][..])) {
        let (before, _) = Graph::read(&package).unwrap();
        let mut graph: Graph = serde_json::from_value(json!(before)).unwrap();
        prop_assert_eq!(&graph, &before);
        if graph.edit(&json!({ "op": op, "id": "0", "from": "0", "to": "1", "patch": patch }), 0).is_ok() {
            prop_assert_eq!(graph.applied(&before, &before.to_flow().unwrap()), graph.to_flow());
        }
    }
}
