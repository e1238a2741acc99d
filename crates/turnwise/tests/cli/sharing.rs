//! Flows on their way between files and libraries, and how their runs are listed.

use serde_json::{Value, json};

use crate::support::{Place, id, repository};

fn saying(words: &str) -> String {
    format!("steps: [{{ kind: transform, template: {words} }}]\n")
}

fn calling(reference: &str) -> String {
    format!("steps: [{{ kind: call, flow: '{reference}' }}]\n")
}

#[test]
fn files_with_one_name_become_flows_of_their_own() {
    let place = Place::new("");
    for name in ["api/deploy.yaml", "web/deploy.yaml", "deploy.yaml", "lint.yaml", "lint.yml", "web-deploy.yaml"] {
        place.write(&format!("flows/{name}"), saying(name));
    }
    place.write("flows/build.yaml", saying("build.yaml"));
    place.write("flows/api/build.json", r#"{ "target": "no flow" }"#);
    place.run("import flows").fails("build.json");

    for (id, file) in [
        ("api-deploy", "api/deploy.yaml"),
        ("web-deploy-2", "web/deploy.yaml"),
        ("web-deploy", "web-deploy.yaml"),
        ("deploy", "deploy.yaml"),
        ("lint-yml", "lint.yml"),
        ("build", "build.yaml"),
    ] {
        assert_eq!(place.run(&format!("run {id}")).ok().stdout.trim(), file);
    }
    let again = place.run("import flows ./flows/deploy.yaml").stdout;
    assert_eq!(again.lines().filter(|line| line.starts_with("unchanged")).count(), 8, "{again}");
}

#[test]
fn a_flow_is_published_only_if_all_that_it_calls_is() {
    let place = Place::new("");
    place.write("leaf.yaml", saying("leaf"));
    place.write(".turnwise/local.yaml", saying("local"));
    place.run("import leaf.yaml").ok();
    let publish_caller_of = |reference: &str| {
        place.write("caller.yaml", calling(reference));
        place.run("import caller.yaml").ok();
        place.run("publish caller")
    };
    publish_caller_of("leaf").fails("calls-draft").fails("leaf@0.1.0");
    publish_caller_of("nowhere").fails("unknown-flow");
    publish_caller_of("local").fails("unknown-flow");
    publish_caller_of("leaf@9.0.0").fails("unknown-version");
    publish_caller_of("leaf@0.1.0").fails("calls-draft");

    place.run("publish leaf").ok();
    place.run("publish caller").fails("calls-draft");
    publish_caller_of("leaf").ok();
    publish_caller_of("caller").fails("reference-cycle");
}

#[test]
fn an_export_has_the_details_and_the_uploads_and_keeps_the_comments() {
    let first = Place::new("");
    let mut engine = first.serve();
    let blob = engine.ask("blob.put", json!({ "data": "AAEC/w==" }));
    let text = format!(
        "# Asks.\nname: Old\n\n# The steps\nsteps:\n  - kind: prompt # one\n    attachments: [{{ name: a.bin, blob: {blob} }}]\n"
    );
    engine.ask("library.create", json!({ "id": "asks", "name": "Old", "source": { "text": text } }));
    let details = json!({ "id": "asks", "name": "New: 名", "description": "Two\nlines", "tags": ["a b", "2024"] });
    engine.ask("library.update", details.clone());
    let exported = first.run("export asks").ok().stdout;
    assert!(exported.starts_with("# Asks.\nname:") && exported.contains("- kind: prompt # one"), "{exported}");

    for (name, file) in [("asks.yaml", exported.clone()), ("asks.json", first.run("export asks --json").ok().stdout)] {
        let second = Place::new("");
        second.write(name, file);
        second.run(&format!("import {name}")).ok();
        let mut engine = second.serve();
        let view = engine.ask("library.get", json!({ "id": "asks" }));
        for key in ["name", "description", "tags"] {
            assert_eq!(view["entry"][key], details[key], "{name}");
        }
        assert_eq!(engine.ask("blob.get", json!({ "blob": blob })), "AAEC/w==");
        assert_eq!(view["document"]["flow"]["uploads"], Value::Null);
        assert!(second.run(&format!("import {name}")).ok().stdout.starts_with("unchanged"));
    }

    let third = Place::new(&exported);
    third.run("run flow.yaml --dry-run").ok();
    assert_eq!(third.serve().ask("blob.get", json!({ "blob": blob })), "AAEC/w==");
    third.write("flow.yaml", exported.replace("AAEC/w==", "AAAA"));
    third.run("import flow.yaml").fails("is damaged");
}

#[test]
fn a_file_calls_the_files_beside_it_when_it_is_checked_run_or_resumed() {
    let place = Place::new("");
    place.write("ci/main.yaml", calling("middle"));
    place.write("ci/middle.yml", calling("leaf"));
    place.write("ci/leaf.yaml", "steps: { a: { kind: fail } }");
    place.write("ci/unrelated.yaml", "steps: [");
    assert_eq!(place.run("check ci/main.yaml").ok().stderr, "");
    let run = id(&place.run("run ci/main.yaml --json").line());

    place.write("ci/leaf.yaml", "steps: { a: { kind: transform, template: mended } }");
    assert_eq!(place.run(&format!("resume {run} --flow ci/main.yaml")).ok().stdout, "mended\n");
    place.write("ci/leaf.yaml", "steps: [{ kind: nonsense }]");
    place.run("run ci/main.yaml").fails("leaf.yaml, which has errors");

    place.write("elsewhere/leaf.yaml", saying("library"));
    place.run("import elsewhere").ok();
    place.write("ci/leaf.yaml", calling("leaf"));
    assert_eq!(place.run("run ci/leaf.yaml").ok().stdout, "library\n");
}

#[test]
fn runs_are_listed_under_the_name_of_their_flow_also_after_an_edited_fork() {
    let place = Place::new("");
    let mut engine = place.serve();
    let source = json!({ "text": "steps: { a: { kind: transform, template: one } }" });
    engine.ask("library.create", json!({ "id": "pl_4f2a", "name": "Nightly", "source": source }));
    let past = engine.ask("run.start", json!({ "target": { "reference": "pl_4f2a" }, "inputs": [{}] }))[0].take();
    engine.ask("run.wait", json!({ "id": past["id"] }));
    let edited = json!({ "source": { "text": "steps: { a: { kind: transform, template: two } }" } });
    let fork = engine.ask("run.fork", json!({ "id": past["id"], "step": "a", "target": edited }));
    assert_eq!((&fork["flow"]["id"], &fork["flow"]["name"]), (&json!("pl_4f2a"), &json!("Nightly")));
    engine.ask("run.start", json!({ "target": edited, "inputs": [{}] }));

    let listed = place.run("runs").ok().stdout;
    assert_eq!((listed.matches("Nightly").count(), listed.matches("(unnamed)").count()), (2, 1), "{listed}");
}

#[test]
fn imported_runs_are_listed_and_trimmed_by_their_age() {
    let place = Place::new(&saying("new"));
    let own = id(&place.run("run flow.yaml --json").line());
    let old = std::fs::read_to_string(repository("crates/interop/tests/samples/pipeline/store.json")).unwrap();
    place.write("old.json", old.replace("\"2026-", "\"2020-"));
    place.run("import old.json").ok();

    let ids = |line: &str| place.run(line).ok().lines().iter().map(id).collect::<Vec<_>>();
    let all = ids("runs --json");
    assert!(all.len() > 2 && all[0] == own, "{all:?}");
    assert_eq!(ids(&format!("runs --json --before {own}")), all[1..]);
    place.run("prune --keep 2").ok();
    assert_eq!(ids("runs --json"), all[..2]);
}
