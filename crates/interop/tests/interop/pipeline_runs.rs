//! Pipelines in the node form mean what they meant.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::mpsc,
};

use serde_json::json;
use turnwise_engine::api::ListRuns;
use turnwise_flow::Json;

use crate::support::{Rig, column, sample};

async fn with(file: &str) -> Rig {
    let rig = Rig::new();
    assert_eq!(rig.import(file, &sample(&format!("pipeline/{file}"))).await.refused, None);
    rig
}

async fn gate(nodes: Json, inputs: Json) -> Json {
    let rig = Rig::new();
    rig.tool("import_config", json!({ "config": { "pipelines": [{ "id": "p", "nodes": nodes }] } })).await;
    rig.service("run", &[json!("p"), inputs]).await
}

/// Answers `/item` with an id and `/missing` with 404, and tells each request as lines of text.
fn server() -> (String, mpsc::Receiver<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (tell, heard)) = (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let mut lines: Vec<String> =
                (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            lines.push(std::io::read_to_string((&mut stream).take(length.unwrap_or(0))).unwrap());
            let (status, body) = if lines[0].contains("/missing") { (404, "gone") } else { (200, r#"{"id":"42"}"#) };
            let _ = tell.send(lines);
            write!(stream.get_mut(), "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
    });
    (url, heard)
}

#[tokio::test]
async fn placeholders_and_paths() {
    let inputs = json!({
        "name": "Ada", "n": 5, "flag": false, "nil": null, "list": [1, "b", [2, 3]], "obj": { "k": "v" },
        "a-b": "dash", "名字": "汉", "again": "{input.name}",
    });
    let mut output = with("placeholders.json").await.run("made-placeholders", inputs).await["output"].take();
    let text = output.as_object_mut().unwrap().remove("output").unwrap();
    let mapped = json!({
        "who": "Ada", "dash": "dash", "han": "汉", "obj": { "k": "v" }, "whole": { "name": "Ada" }, "word": "hello",
        "number": "5", "braces": "{input.name}", "viaDash": "Ada",
    });
    assert_eq!(output, mapped);
    let expected = r#"Ada|Ada|{Ada|{Ada}|$Ada|{"n":5}|{"n":5 }|false|null|null|{input.missing}|[1,"b",[2,3]]|b|3|{"k":"v"}|v|Ada|dash|汉|{input.name}|{input}|{{up}}|Ada|{up.in.n}|Ada|{up.out.output}"#;
    assert_eq!(Vec::from_iter(text.as_str().unwrap().lines().map(|line| &line[3..])).join("|"), expected);
}

#[cfg(unix)]
#[tokio::test]
async fn commands_take_values_as_data() {
    let rig = with("exec-fetch-order.json").await;
    let run = rig.run("made-exec", json!({ "text": "hi", "error": "x" })).await;
    assert_eq!(run["output"], json!({ "said": "hi", "raw": "hi\n", "code": 3, "badOut": "partial" }));
    assert_eq!(column(&run["nodes"], "status"), json!(vec!["success"; 5]));
    assert_eq!(rig.run("made-exec", json!({ "text": "a; echo b" })).await["output"]["said"], "a; echo b");
}

#[cfg(unix)]
#[tokio::test]
async fn a_failing_command_fails_the_gate_unless_its_code_is_read() {
    let exec = |config: Json| json!({ "id": "check", "title": "Check", "type": "exec", "config": config });
    let failing = || exec(json!({ "command": "exit 3" }));
    let pick = || json!({ "type": "output", "config": { "pick": ["exitCode"] } });
    let error = gate(json!([failing(), { "type": "output" }]), json!({})).await["error"].take();
    assert!(error.as_str().unwrap().starts_with("节点「Check」失败："), "{error}");
    assert_eq!(gate(json!([failing(), pick()]), json!({})).await, json!({ "exitCode": 3 }));
    assert_eq!(
        gate(json!([exec(json!({ "command": "exit 3", "allowFailure": true }))]), json!({})).await["exitCode"],
        3
    );

    let later = json!({ "type": "exec", "config": { "command": "true" } });
    let slow = exec(json!({ "command": "sleep 60", "timeoutMs": 50 }));
    let strict = exec(json!({ "command": "exit 3", "allowFailure": false }));
    for nodes in [json!([failing(), later, pick()]), json!([slow, pick()]), json!([strict, pick()])] {
        assert!(gate(nodes.clone(), json!({})).await["error"].is_string(), "{nodes}");
    }
}

#[tokio::test]
async fn requests_are_encoded_and_a_status_that_is_read_is_data() {
    let (base, heard) = server();
    let run = with("exec-fetch-order.json").await.run("made-fetch", json!({ "base": base, "q": "a&b=1" })).await;
    assert_eq!(run["output"], json!({ "status": 404, "ok": false, "json": null }), "{run}");
    let requests: Vec<Vec<String>> = heard.try_iter().collect();
    let expected = [
        ["GET /item?q=a%26b%3D1 HTTP/1.1", "x-who: a&b=1", "x-n: 7"],
        ["POST /text HTTP/1.1", "content-type: text/plain;charset=UTF-8", r#"{"id":"42"}"#],
        ["POST /missing HTTP/1.1", "content-type: text/plain;charset=UTF-8", r#"{"id":"42"}"#],
    ];
    assert_eq!(requests.len(), 3);
    for (request, lines) in requests.iter().zip(expected) {
        assert!(lines.iter().all(|line| request.iter().any(|sent| sent == line)), "{request:?}");
    }
    let unread = json!([{ "type": "fetch", "config": { "url": format!("{base}/missing") } }]);
    assert!(gate(unread, json!({})).await["error"].as_str().unwrap().contains("404"));
}

#[tokio::test]
async fn nodes_run_in_the_old_order_with_the_old_defaults() {
    let rig = with("exec-fetch-order.json").await;
    let run = rig.run("made-order", json!({})).await;
    assert_eq!(column(&run["nodes"], "nodeId"), json!(["first", "orphan", "late", "chained"]));
    assert_eq!(run["output"], json!({ "output": "after late" }));
    let run = rig.run("made-defaults", json!({})).await;
    assert_eq!((column(&run["nodes"], "nodeId"), &run["output"]), (json!(["n0", "n1"]), &json!({ "output": "hi" })));
    assert_eq!(run["nodes"][0]["outputPreview"], r#"{"output":"hi"}"#);

    let refused = rig.try_tool("run", json!({ "pipeline_id": "made-cycle", "inputs": {} })).await.unwrap_err();
    assert!(refused.message.contains("节点依赖存在环：a, b"), "{refused}");
    rig.import("copy.yaml", &rig.export("made-cycle").await).await;
    assert_eq!(rig.run("copy", json!({})).await["status"], "failed");
}

#[tokio::test]
async fn the_output_is_that_of_the_first_output_node_as_written() {
    let say = |id: &str, order: u32| json!({ "id": id, "order": order, "config": { "mappings": { id: id } } });
    let out = |order: u32, inputs: Json| json!({ "type": "output", "order": order, "inputs": inputs });
    let input = json!({ "given": 1 });
    let cases = [
        (json!([say("a", 0), out(1, json!([])), say("b", 2), out(3, json!([]))]), json!({ "a": "a" })),
        (json!([say("a", 0), out(3, json!([])), say("b", 2), out(1, json!([]))]), json!({ "a": "a", "b": "b" })),
        (json!([say("a", 0), out(1, json!(["nobody"]))]), json!({})),
        (json!([say("_result", 0), say("b", 1)]), json!({ "_result": "_result", "b": "b" })),
        (json!([{ "type": "input", "config": { "keys": [] } }]), input.clone()),
        (json!([]), json!({})),
    ];
    for (nodes, expected) in cases {
        assert_eq!(gate(nodes.clone(), input.clone()).await, expected, "{nodes}");
    }
}

#[tokio::test]
async fn what_cannot_run_sets_the_error_of_a_gate() {
    let rig = with("review-combined.json").await;
    for (id, named) in
        [("made-combined", "made-shout@9.9.9"), ("made-broken-ref", "nowhere"), ("x", "pipeline not found: x")]
    {
        let error = rig.service("run", &[json!(id), json!({})]).await["error"].take();
        assert!(error.as_str().unwrap().contains(named), "{error}");
    }
    assert_eq!(
        rig.service("run", &[json!("made-shout"), json!({}), json!("2.0.0")]).await["error"],
        "version not found: 2.0.0"
    );
    assert!(rig.service("run", &[json!("made-shout"), json!("text")]).await["error"].is_string());
    for nodes in [json!([{ "type": "magic" }]), json!([{ "id": "a" }, { "id": "a" }]), json!([{ "type": "exec" }])] {
        assert!(gate(nodes.clone(), json!({})).await["error"].is_string(), "{nodes}");
    }
}

#[tokio::test]
async fn a_sub_pipeline_has_its_own_run_and_takes_literals_as_written() {
    let rig = with("review-combined.json").await;
    let call = |id: &str, text: &str| json!({ "id": id, "type": "pipeline", "config": { "ref": "made-shout", "inputs": { "text": text } } });
    let nodes = json!([call("one", "last.{input.x}"), call("two", "up.one.output")]);
    let broken = json!([{ "title": "Inner", "type": "magic" }]);
    let outer = json!([{ "title": "Outer", "type": "pipeline", "config": { "ref": "broken" } }]);
    let pipelines =
        [("twice", nodes), ("broken", broken), ("outer", outer)].map(|(id, nodes)| json!({ "id": id, "nodes": nodes }));
    rig.tool("import_config", json!({ "config": { "pipelines": pipelines } })).await;

    let run = rig.run("twice", json!({ "x": 1 })).await;
    assert_eq!(
        (column(&run["nodes"], "nodeId"), &run["output"]["output"]),
        (json!(["one", "two"]), &json!("last.{input.x}!!"))
    );
    let listed = rig.tool("runs", json!({ "limit": 2 })).await;
    assert_eq!((&listed["total"], column(&listed["runs"], "source")), (&json!(3), json!(["engine", "engine"])));
    let error = rig.run("outer", json!({})).await["error"].take();
    assert!(
        error.as_str().unwrap().starts_with("节点「Outer」失败：节点「Inner」失败：未知节点类型：magic"),
        "{error}"
    );
}

#[tokio::test]
async fn trimming_history_keeps_the_newest_and_the_unfinished_runs() {
    let rig = Rig::new();
    rig.import("asks.yaml", "steps: {a: {kind: checkpoint}}").await;
    rig.import("quick.yaml", "steps: {a: {kind: input}}").await;
    let waiting = rig.tool("run", json!({ "pipeline_id": "asks", "inputs": {} })).await["run_id"].take();
    let mut finished = Vec::new();
    for _ in 0..8 {
        finished.push(rig.run("quick", json!({})).await["id"].take());
    }
    assert_eq!(turnwise_store::Store::open(&rig.engine.home).unwrap().trim(2).unwrap().len(), 6);
    let kept = rig.engine.call(ListRuns::default()).await.unwrap();
    let kept: Vec<Json> = kept.iter().map(|run| json!(run.id)).collect();
    assert_eq!(json!(kept), json!([finished[7], finished[6], waiting]));
}

#[tokio::test]
async fn the_error_of_a_flow_of_our_own_is_in_english() {
    let rig = Rig::new();
    rig.import("own.yaml", "steps: [{ id: check, kind: fail, message: it broke }]").await;
    assert_eq!(rig.run("own", json!({})).await["error"], "step `check` failed: it broke");
}
