//! Importing and exporting.

use std::{fs, path::Path};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use turnwise_engine::api::{Document, ImportFile, ImportFiles, ImportStatus, Source};
use turnwise_flow::Json;
use turnwise_interop::read_file;

use crate::support::{Rig, column, sample};

const SAMPLES: [&str; 4] = ["placeholders.json", "exec-fetch-order.json", "review-combined.json", "store.json"];

#[tokio::test]
async fn every_sample_survives_export_and_import() {
    let (first, second) = (Rig::new(), Rig::new());
    for file in SAMPLES {
        let text = sample(&format!("pipeline/{file}"));
        let items = first.import(file, &text).await.items;
        assert!(!items.is_empty() && items.iter().all(|item| item.status == ImportStatus::Created));
        let on_windows = format!("\u{FEFF}{}\r\n", text.replace('\n', "\r\n"));
        let again = first.import(file, &on_windows).await.items;
        assert_eq!(Vec::from_iter(again.iter().map(|item| item.status)), vec![ImportStatus::Unchanged; items.len()]);
    }
    for entry in first.engine.library.entries().unwrap() {
        let (name, text) = (format!("{}.yaml", entry.id), first.export(&entry.id).await);
        assert_eq!(first.import(&name, &text).await.items[0].status, ImportStatus::Unchanged);
        assert_eq!(second.import(&name, &text).await.items[0].name, entry.name);
        let flow = |rig: &Rig| rig.engine.library.load(&entry.id, None, None).unwrap().document.flow.unwrap();
        assert_eq!(flow(&first), flow(&second));
    }
}

fn node() -> impl Strategy<Value = Json> {
    let text = || prop_oneof![any::<String>(), "[a-c {}.:#'\"\n-]{0,12}", "\\{?(input|up)\\.[a-c]\\.(ok|x)\\}?"];
    let kinds = prop::sample::select(vec!["input", "output", "exec", "fetch", "transform", "llm", "pipeline", "odd"]);
    let fields = prop::sample::select(vec!["command", "url", "body", "template", "prompt", "persona", "ref", "model"]);
    let config = (prop::collection::vec((fields, text()), 0..4), text(), text());
    ("[a-c0-2_]{0,2}", text(), kinds, 0..4, prop::collection::vec("[a-c]", 0..2), config).prop_map(
        |(id, title, kind, order, inputs, (fields, key, value))| {
            let mut config: Json = fields.into_iter().collect();
            for map in ["mappings", "inputs", "headers"] {
                config[map] = json!({ &key: value });
            }
            json!({ "id": id, "title": title, "type": kind, "order": order, "inputs": inputs, "config": config })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_nodes_give_a_flow_that_survives_export_and_import(nodes in prop::collection::vec(node(), 0..6)) {
        let file = json!({ "pipelines": [{ "id": "p", "nodes": nodes }] }).to_string();
        let imported = Document::from_source(&read_file("p.json", &file).unwrap()[0].source);
        prop_assert!(imported.flow.is_some(), "{:?}", imported.problems);
        let again = Document::from_source(&read_file("p.yaml", &imported.text).unwrap()[0].source);
        prop_assert_eq!(json!(again.flow).to_string(), json!(imported.flow).to_string());
    }
}

#[tokio::test]
async fn truncated_zeroed_and_newer_files_are_refused_by_name() {
    let rig = Rig::new();
    for file in SAMPLES {
        let text = sample(&format!("pipeline/{file}"));
        let mut newer: Json = serde_json::from_str(&text).unwrap();
        newer["version"] = json!(2);
        let cut = |share: usize| text[..text.floor_char_boundary(text.len() * share / 100)].to_owned();
        let half_zeroed = cut(50) + &"\0".repeat(100);
        for broken in [cut(0), cut(10), cut(50), cut(99), "\0".repeat(500), half_zeroed, newer.to_string(), "[]".into()]
        {
            let imported = rig.import(file, &broken).await;
            assert!(imported.refused.is_some_and(|fault| fault.message.starts_with(file)), "{broken}");
        }
    }
    let odd = rig.import("odd.json", r#"{"pipelines": [{"id": "a"}, {"id": "b", "nodes": [{"inputs": 1}]}]}"#).await;
    assert!(odd.refused.unwrap().message.contains("pipelines[1].nodes[0].inputs"));
    assert_eq!(rig.engine.library.entries().unwrap(), []);
}

#[tokio::test]
async fn a_faulty_flow_comes_in_with_its_problems() {
    let rig = Rig::new();
    let file = |name: &str, text: &str| ImportFile { name: name.into(), text: text.into() };
    let files = vec![
        file("caller.yaml", "steps: { a: { kind: call, flow: unit } }"),
        file("some/folder/unit.yml", "steps: { a: { kind: input } }"),
        file("slip.yaml", "steps:\n  a: { kind: input, next: b }"),
        file("made.json", &sample("pipeline/review-combined.json")),
    ];
    let imported = rig.engine.call(ImportFiles { files }).await.unwrap();
    let items = imported.iter().flat_map(|file| &file.items);
    let faulty = items.flat_map(|item| item.problems.iter().map(|problem| (&*item.id, &*problem.code)));
    let expected =
        [("slip", "unknown-step"), ("made-combined", "unknown-version"), ("made-broken-ref", "unknown-flow")];
    assert_eq!(Vec::from_iter(faulty), expected);
}

#[test]
fn a_store_is_read_as_the_versions_that_would_run() {
    let found = read_file("pipeline.json", &sample("pipeline/store.json")).unwrap();
    assert!(
        matches!(&found[0].source, Source::Flow(flow) if flow["steps"]["say"]["template"] == r#"Hello {{ input.who | default("{input.who}") }}"#)
    );
}

/// Three editions of a review: ours, and dsh-pipeline's own where they lie beside the checkout.
#[tokio::test]
async fn each_edition_of_a_file_publishes_one_version() {
    let ours = ["cardIdPath", "ticketIdPath", "sessionKey"]
        .map(|key| sample("pipeline/review-combined.json").replace("ticketIdPath", key));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/samples/dsh-pipeline");
    let theirs = ["pipelines.first.json", "pipelines.card-era.json", "pipelines.json"]
        .map(|name| fs::read_to_string(folder.join(name)));
    let theirs: Option<Vec<String>> = theirs.into_iter().map(Result::ok).collect();
    for (id, editions) in
        [("made-review", ours.to_vec())].into_iter().chain(theirs.map(|all| ("p-workflow-review", all)))
    {
        let rig = Rig::new();
        for text in editions.iter().chain(editions.last()) {
            let imported = rig.import("pipelines.json", text).await;
            assert_eq!(imported.items.iter().find(|item| item.id == id).unwrap().problems, []);
        }
        let versions = rig.service("get", &[json!(id)]).await["versions"].take();
        assert_eq!(column(&versions, "version"), json!(["0.1.2", "0.1.1", "0.1.0"]));
        assert_eq!(column(&versions, "published"), json!([true, true, true]));
    }
}
