//! What the old plugins left comes in once, and stays as it was.

use std::fs;

use serde_json::json;
use turnwise_engine::api::{Configure, DeleteEntry, Hello, ResumeRun, RunAgain, WaitForRun};
use turnwise_flow::Json;
use turnwise_interop::api::{DismissSwitchReport, GetSwitchReport, SwitchOver, SwitchReport};
use turnwise_machine::{Settings, record::RunState};

use crate::support::{Rig, column, sample};

async fn start(rig: &Rig, settings: Settings, old_settings: Json) -> (Json, SwitchReport) {
    let dsh_home = rig.home.path().display().to_string();
    let configuration = Configure { settings, ..Configure::default() };
    let hello =
        Hello { profile: "web".into(), profile_dir: format!("{dsh_home}/profiles/web"), dsh_home, configuration };
    rig.engine.call(hello).await.unwrap();
    let carried = rig.engine.call(SwitchOver { old_settings }).await.unwrap();
    (carried, rig.engine.call(GetSwitchReport {}).await.unwrap())
}

async fn start_with_store(rig: &Rig, bytes: impl AsRef<[u8]>) -> SwitchReport {
    let path = rig.home.path().join("pipeline/pipeline.json");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, &bytes).unwrap();
    let (_, report) = start(rig, Settings::default(), json!({})).await;
    assert_eq!(fs::read(path).unwrap(), bytes.as_ref());
    report
}

#[tokio::test]
async fn the_store_comes_in_with_its_twin_versions_and_its_runs() {
    let rig = Rig::new();
    let report = start_with_store(&rig, sample("pipeline/store.json")).await;
    assert!(report.files[0].items[0].note.as_ref().unwrap().contains("a second 0.1.2 is now draft 0.1.3"));

    let mut doc = rig.route("POST", "/pipeline-api/load", "").await.1["doc"].take();
    let versions = &doc["pipelines"][0]["versions"];
    assert_eq!(column(versions, "version"), json!(["0.1.3", "0.1.2", "0.1.1", "0.1.1-copy.1"]));
    assert_eq!(column(versions, "published"), json!([false, true, true, false]));
    assert_eq!(versions[0]["nodes"][0]["position"], json!({ "x": 10, "y": 20 }));
    assert_eq!(
        (&versions[1]["publishedAt"], &versions[1]["changelog"]),
        (&json!("2026-08-04T08:00:00.000Z"), &json!("Warmer"))
    );

    assert_eq!(
        (column(&doc["runs"], "status"), &doc["queue"]),
        (json!(["cancelled", "failed", "success"]), &json!([]))
    );
    assert_eq!(doc["runs"][1]["error"], "节点「Get」失败：boom");
    doc["runs"][2].as_object_mut().unwrap().remove("state");
    assert_eq!(doc["runs"][2], serde_json::from_str::<Json>(&sample("pipeline/store.json")).unwrap()["runs"][0]);
}

#[tokio::test]
async fn an_old_run_goes_on_only_if_its_nodes_are_still_there() {
    let rig = Rig::new();
    rig.import("pipeline.json", &sample("pipeline/store.json")).await;
    for (id, state) in [("rqueued", RunState::Done), ("rfailed", RunState::Error)] {
        let again = rig.engine.call(RunAgain { id: id.into(), ..RunAgain::default() }).await.unwrap();
        let resumed = rig.engine.call(ResumeRun { id: id.into(), ..Default::default() }).await.unwrap();
        for run in [again, resumed] {
            assert_eq!(rig.engine.call(WaitForRun { id: run.id }).await.unwrap().run.state, state);
        }
    }
}

#[tokio::test]
async fn a_file_comes_in_once_and_a_refused_one_when_it_is_mended() {
    let (rig, store) = (Rig::new(), sample("pipeline/store.json"));
    assert_eq!(start(&rig, Settings::default(), json!({})).await.1, SwitchReport::default());
    for broken in [&store.as_bytes()[..900], b"\xff\xfe"] {
        let report = start_with_store(&rig, broken).await;
        assert!(!report.dismissed && report.files[0].refused.as_ref().unwrap().message.contains("pipeline.json"));
        rig.engine.call(DismissSwitchReport {}).await.unwrap();
        assert!(start_with_store(&rig, broken).await.dismissed);
    }
    let report = start_with_store(&rig, &store).await;
    assert_eq!((report.files.len(), &report.files[0].refused), (1, &None));

    start_with_store(&rig, store.replace("Warmer", "Warmer, then")).await;
    assert_eq!(rig.tool("list", json!({})).await["pipelines"][0]["version_count"], 4);
    rig.engine.call(DeleteEntry { id: "pgreet".into(), version: None }).await.unwrap();
    start(&rig, Settings::default(), json!({})).await;
    assert_eq!(rig.tool("list", json!({})).await["total"], 0);
}

#[tokio::test]
async fn a_changed_store_brings_only_its_news_and_nothing_that_was_deleted_here() {
    let (rig, mut store) = (Rig::new(), serde_json::from_str::<Json>(&sample("pipeline/store.json")).unwrap());
    start_with_store(&rig, store.to_string()).await;
    rig.engine.call(DeleteEntry { id: "pgreet".into(), version: None }).await.unwrap();

    store["runs"][0]["id"] = json!("rnew");
    let items = start_with_store(&rig, store.to_string()).await.files.remove(0).items;
    assert_eq!(items.iter().map(|item| (&*item.id, &*item.name)).collect::<Vec<_>>(), [("runs", "1")]);
    assert_eq!(rig.tool("list", json!({})).await["total"], 0);

    store["pipelines"][0]["versions"][0]["version"] = json!("0.2.0");
    start_with_store(&rig, store.to_string()).await;
    assert_eq!(rig.tool("list", json!({})).await["pipelines"][0]["version_count"], 1);
}

#[tokio::test]
async fn a_package_dropped_in_later_shows_up() {
    let rig = Rig::new();
    start(&rig, Settings::default(), json!({})).await;
    let folder = rig.home.path().join("profiles/web/flow-queue/packages");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("late.json"), sample("flow-queue/loops.json")).unwrap();
    assert_eq!(rig.engine.call(GetSwitchReport {}).await.unwrap().files[0].items[0].id, "late");
    assert!(rig.export("late").await.contains("kind: loop"));
}

#[tokio::test]
async fn settings_are_carried_once_and_never_over_ours() {
    let rig = Rig::new();
    let old = json!({
        "three-level-agent": { "maxDepth": 5, "maxWaitMs": 9000, "delivery": "shout", "readyTimeoutMs": 5 },
        "model-interruption-notifier": { "autoContinue": false },
        "flow-queue": { "maxCommHops": 7, "outboxPumpMs": 1 },
        "pipeline": {},
    });
    let ours = || Settings { max_depth: 3, ..Settings::default() };
    let (carried, report) = start(&rig, ours(), old.clone()).await;
    assert_eq!(carried, json!({ "maxWaitMs": 9000, "autoContinue": false, "maxHops": 7 }));
    let notes = json!(report).to_string();
    assert!(
        ["stays 3", "delivery cannot be", "readyTimeoutMs cannot be 5", "outboxPumpMs has no counterpart"]
            .iter()
            .all(|note| notes.contains(note))
    );
    assert_eq!(start(&rig, ours(), old).await, (json!({}), report));
}
