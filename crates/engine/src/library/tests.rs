use std::fs;

use serde_json::json;
use tempfile::TempDir;
use turnwise_flow::{Fault, Json};

use super::*;
use crate::{Engine, api::*, protocol::Registry};

fn open() -> (Engine, TempDir) {
    let home = TempDir::new().unwrap();
    (Engine::open(home.path(), Registry::default()).unwrap(), home)
}

fn says(text: &str) -> Source {
    Source::Text(format!("# A comment\nsteps:\n  say: {{ kind: transform, template: {} }}\n", json!(text)))
}

fn calls(references: &[&str]) -> Source {
    let steps = references.iter().map(|flow| json!({ "kind": "call", "flow": flow }));
    Source::Flow(json!({ "steps": steps.collect::<Json>() }))
}

async fn create(engine: &Engine, name: &str, source: Source) -> EntryView {
    engine.call(CreateEntry { name: name.into(), source: Some(source), ..Default::default() }).await.unwrap()
}

async fn edit(engine: &Engine, id: &str, source: Source, by_agent: bool) -> EntryView {
    engine.call(UpdateEntry { id: id.into(), source: Some(source), by_agent, ..Default::default() }).await.unwrap()
}

async fn publish(engine: &Engine, id: &str, release: Release) -> Result<EntryView, Fault> {
    engine.call(Publish { id: id.into(), release: Some(release), ..Default::default() }).await
}

async fn delete(engine: &Engine, id: &str, version: Option<&str>) -> Result<(), Fault> {
    engine.call(DeleteEntry { id: id.into(), version: version.map(Into::into) }).await
}

/// Highest first, with a star on drafts.
fn numbers(engine: &Engine, id: &str) -> String {
    let spell = |held: Version| held.version + if held.published_at.is_none() { "*" } else { "" };
    engine.library.versions(id).unwrap().into_iter().map(spell).collect::<Vec<_>>().join(" ")
}

fn planned(engine: &Engine, reference: &str) -> Result<Vec<String>, Fault> {
    Ok(engine.library.plan(&Target::Reference(reference.into()), None)?.units.into_keys().collect())
}

#[tokio::test]
async fn publishing_promotes_the_draft_and_never_changes_a_published_version() {
    let (engine, _home) = open();
    create(&engine, "Unit", says("first")).await;
    for round in 1..=11 {
        edit(&engine, "unit", says(&round.to_string()), false).await;
        assert_eq!(publish(&engine, "unit", Release::Patch).await.unwrap().version, format!("0.1.{round}"));
    }
    edit(&engine, "unit", says("minor"), false).await;
    publish(&engine, "unit", Release::Minor).await.unwrap();
    publish(&engine, "unit", Release::Major).await.unwrap();
    edit(&engine, "unit", says("draft"), false).await;
    assert!(numbers(&engine, "unit").starts_with("1.0.1* 1.0.0 0.2.0 0.1.11 0.1.10 0.1.9"));
    assert!(engine.library.load("unit", Some("0.1.2"), None).unwrap().document.text.contains("\"2\""));
    assert_eq!(engine.library.resolve("unit", None).unwrap().label.version.unwrap(), "1.0.0");

    let diff = engine.call(Diff { id: "unit".into(), from: "1.0.0".into(), to: "1.0.1".into() }).await.unwrap();
    let changes: Vec<Change> = diff.iter().map(|line| line.change).collect();
    assert_eq!(changes, [Change::Same, Change::Same, Change::Removed, Change::Added]);
}

#[tokio::test]
async fn a_faulty_flow_is_kept_but_neither_published_nor_run() {
    let (engine, _home) = open();
    let view = create(&engine, "Half done", Source::Text("steps: [".into())).await;
    assert_eq!((&*view.entry.id, &*view.document.text), ("half-done", "steps: ["));
    assert_eq!(publish(&engine, "half-done", Release::Patch).await.unwrap_err().code, "invalid-flow");
    assert!(engine.library.resolve("half-done", None).unwrap_err().message.contains("half-done@0.1.0"));
    assert_eq!(create(&engine, "Half  done!", says("")).await.entry.id, "half-done-2");
}

#[tokio::test]
async fn saving_nothing_new_keeps_the_comments_and_a_stale_save_is_refused() {
    let (engine, _home) = open();
    create(&engine, "a", says("one")).await;
    let before = publish(&engine, "a", Release::Patch).await.unwrap();
    assert_eq!(edit(&engine, "a", Source::Flow(json!(before.document.flow)), false).await, before);

    edit(&engine, "a", says("two"), false).await;
    let stale =
        UpdateEntry { id: "a".into(), revision: Some(before.revision), source: Some(says("x")), ..Default::default() };
    assert_eq!(engine.call(stale).await.unwrap_err().code, "conflict");
}

#[tokio::test]
async fn unknown_versions_and_circles_are_refused_by_name() {
    let (engine, _home) = open();
    create(&engine, "leaf", says("")).await;
    create(&engine, "middle", calls(&["leaf@0.1.0"])).await;
    create(&engine, "top", calls(&["middle", "leaf"])).await;
    assert_eq!(planned(&engine, "top").unwrap(), ["", "leaf@0.1.0", "middle", "leaf"]);

    let view = edit(&engine, "middle", calls(&["leaf@9.9.9"]), false).await;
    assert_eq!(
        (&*view.document.problems[0].code, view.document.problems[0].step.as_deref()),
        ("unknown-version", Some("call"))
    );
    assert!(planned(&engine, "top").unwrap_err().message.contains("top@0.1.0 → middle@0.1.0 → leaf@9.9.9"));

    edit(&engine, "middle", calls(&["top@latest"]), false).await;
    let fault = planned(&engine, "top").unwrap_err();
    assert_eq!(fault.code, "reference-cycle");
    assert!(fault.message.ends_with("top@0.1.0 → middle@0.1.0 → top@0.1.0"), "{fault}");
}

#[tokio::test]
async fn calls_nest_32_deep_however_many_paths_there_are() {
    let (engine, _home) = open();
    let mut flows = vec![FoundFlow { id: "f0".into(), source: says(""), ..Default::default() }];
    for level in 1..=33 {
        let below = [format!("f{}", level - 1), format!("f{}@latest", level - 1)];
        flows.push(FoundFlow { id: format!("f{level}"), source: calls(&[&below[0], &below[1]]), ..Default::default() });
    }
    engine.library.import(flows).unwrap();
    assert_eq!(planned(&engine, "f32").unwrap().len(), 65);
    assert_eq!(planned(&engine, "f33").unwrap_err().code, "too-deep");
    create(&engine, "shallow first", calls(&["f31", "f32"])).await;
    assert_eq!(planned(&engine, "shallow-first").unwrap_err().code, "too-deep");
}

#[tokio::test]
async fn what_is_published_or_called_cannot_be_deleted() {
    let (engine, _home) = open();
    create(&engine, "leaf", says("")).await;
    create(&engine, "Caller", calls(&["leaf@0.1.0"])).await;
    assert_eq!(delete(&engine, "leaf", Some("0.1.0")).await.unwrap_err().code, "last-version");
    publish(&engine, "leaf", Release::Patch).await.unwrap();
    assert_eq!(numbers(&engine, "leaf"), "0.1.1 0.1.0*", "the draft that is called stays");
    assert_eq!(delete(&engine, "leaf", Some("0.1.1")).await.unwrap_err().code, "version-published");
    for version in [None, Some("0.1.0")] {
        assert!(delete(&engine, "leaf", version).await.unwrap_err().message.contains("`Caller`"));
    }
    delete(&engine, "caller", None).await.unwrap();
    delete(&engine, "leaf", Some("0.1.0")).await.unwrap();
    delete(&engine, "leaf", None).await.unwrap();
    assert_eq!(engine.library.entries().unwrap(), []);
}

#[tokio::test]
async fn an_agents_work_gets_secrets_only_once_a_person_allows_that_very_revision() {
    let (engine, _home) = open();
    let trusted = || engine.library.resolve("a", None).unwrap().secrets;
    let allow = |view: &EntryView| {
        engine.call(AllowSecrets {
            id: "a".into(),
            version: view.version.clone(),
            revision: Some(view.revision),
            cwd: None,
        })
    };
    create(&engine, "a", says("mine")).await;
    assert!(trusted());
    let seen = edit(&engine, "a", says("theirs"), true).await;
    edit(&engine, "a", says("moved a card"), false).await;
    assert_eq!(allow(&seen).await.unwrap_err().code, "conflict");
    let published = publish(&engine, "a", Release::Patch).await.unwrap();
    assert!(!trusted());
    allow(&published).await.unwrap();
    assert!(trusted());
    edit(&engine, "a", says("theirs again"), true).await;
    assert!(trusted() && !engine.library.resolve("a@0.1.2", None).unwrap().secrets);
}

#[tokio::test]
async fn an_import_is_whole_or_nothing_and_loses_no_edits() {
    let (engine, _home) = open();
    let found = |id: &str, text| FoundFlow { id: id.into(), source: says(text), ..Default::default() };
    assert_eq!(engine.library.import(vec![found("a", "1"), found("", "1")]).unwrap_err().code, "invalid-id");
    assert_eq!(engine.library.entries().unwrap(), []);

    let status = |text| engine.library.import(vec![found("a", text)]).unwrap()[0].status;
    assert_eq!(["1", "1", "2"].map(status), [ImportStatus::Created, ImportStatus::Unchanged, ImportStatus::Updated]);
    assert_eq!(numbers(&engine, "a"), "0.1.0*");
    edit(&engine, "a", says("by hand"), false).await;
    assert_eq!(["3", "3"].map(status), [ImportStatus::Updated, ImportStatus::Unchanged]);
    assert_eq!(numbers(&engine, "a"), "0.1.1* 0.1.0*");
    assert!(engine.library.load("a", Some("0.1.0"), None).unwrap().document.text.contains("by hand"));
}

#[tokio::test]
async fn a_workspaces_files_are_listed_after_the_library() {
    let (engine, home) = open();
    let (folder, cwd) = (home.path().join(".turnwise"), home.path().to_str());
    fs::create_dir(&folder).unwrap();
    let text = "\u{FEFF}name: On disk\r\nsteps:\r\n  say: { kind: transform }\r\n".as_bytes();
    for (name, bytes) in [("a.yaml", text), ("b.yml", text), ("b.test.yaml", b"[]"), ("c.json", b"\xff"), ("d.md", b"")]
    {
        fs::write(folder.join(name), bytes).unwrap();
    }
    create(&engine, "a", says("")).await;
    let listed = engine.call(ListLibrary { cwd: cwd.map(Into::into) }).await.unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|entry| &*entry.id)), ["a", "a.yaml", "b", "c"]);

    let name = |reference| engine.library.resolve(reference, cwd).map(|unit| unit.label.name);
    assert_eq!(["a", "a.yaml", "b@latest"].map(|reference| name(reference).unwrap()), ["a", "On disk", "On disk"]);
    assert_eq!(name("b@1.0.0").unwrap_err().code, "unknown-version");
    assert_eq!(name("../.turnwise/b").unwrap_err().code, "unknown-flow");
    assert!(name("c").unwrap_err().message.contains("c.json: line 1 is not UTF-8"));
    assert!(!engine.library.resolve("b", cwd).unwrap().secrets);
}

#[tokio::test]
async fn each_built_in_flow_is_seeded_once_and_on_its_own() {
    let (engine, _home) = open();
    create(&engine, "report-protocol", says("mine")).await;
    engine.library.seed().unwrap();
    assert!(engine.library.load("report-protocol", None, None).unwrap().document.text.contains("mine"));
    assert!(engine.library.load("superagent-review", None, None).unwrap().entry.builtin);
    planned(&engine, "superagent-review").unwrap();

    delete(&engine, "superagent-review", None).await.unwrap();
    engine.library.seed().unwrap();
    assert_eq!(engine.library.entries().unwrap().len(), 1);
}

#[tokio::test]
async fn the_examples_bring_what_they_call() {
    let (engine, _home) = open();
    let examples = engine.call(ListExamples {}).await.unwrap();
    let needs: Vec<&String> = examples.iter().flat_map(|example| &example.needs).collect();
    assert!(!needs.is_empty() && needs.iter().all(|id| examples.iter().any(|example| example.id == **id)));
}

#[tokio::test]
async fn an_example_never_replaces_a_flow_that_is_there() {
    let (engine, _home) = open();
    create(&engine, "summarize", says("mine")).await;
    engine.call(AddExamples { ids: vec!["summarize".into(), "transcribe".into()] }).await.unwrap();
    assert!(engine.library.load("summarize", None, None).unwrap().document.text.contains("mine"));
    assert_eq!(numbers(&engine, "transcribe"), "0.1.0*");
}
