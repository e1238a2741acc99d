use std::{collections::HashSet, fs, path::PathBuf};

use serde_json::json;
use turnwise_flow::{file, schema::flow_schema};

fn root() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files(folder: &str, extension: &str) -> impl Iterator<Item = (PathBuf, String)> {
    let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(move |path| path.extension().is_some_and(|found| found == extension));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn the_published_schema_is_current() {
    let (path, current) = (root().join("schema/flow.schema.json"), flow_schema());
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, format!("{current:#}\n")).unwrap();
    }
    let published = file::read_value(&fs::read_to_string(path).unwrap()).unwrap();
    assert!(published == current, "to refresh it: UPDATE=1 cargo test -p turnwise-flow published");
}

#[test]
fn the_schema_takes_what_a_file_may_hold() {
    let validator = jsonschema::validator_for(&flow_schema()).unwrap();
    let takes = |step| validator.is_valid(&json!({ "$schema": "flow.schema.json", "steps": { "a": step } }));
    assert!(takes(json!({ "kind": "branch", "if": "last_failed", "then": ["a"], "retry": 3 })));
    assert!(takes(
        json!({ "kind": "each", "collect": 2, "do": { "kind": "fanout", "collect": "first", "timeout": "1s" } })
    ));
    assert!(!takes(json!({ "kind": "branch", "next": "a" })));
    assert!(!takes(json!({ "kind": "exec", "text": "a" })));
    assert!(!takes(json!({ "kind": "loop", "until": { "regex": "a", "contains": "b" } })));
}

#[test]
fn every_flow_in_the_docs_and_every_built_in_one_is_sound() {
    let mut flows: Vec<_> = files("crates/engine/builtin", "yaml").collect();
    for (path, page) in files(".", "md").chain(files("docs", "md")).chain(files("docs/zh", "md")) {
        let blocks = page.split("```yaml").skip(1).map(|rest| rest.split("```").next().unwrap());
        flows.extend(blocks.filter(|block| block.contains("steps:")).map(|block| (path.clone(), block.to_owned())));
    }
    // Most flows stand on several pages, since the manual has two languages.
    let mut seen = HashSet::new();
    flows.retain(|(_, text)| seen.insert(text.clone()));
    assert!(flows.len() > 2);
    let validator = jsonschema::validator_for(&flow_schema()).unwrap();
    for (path, text) in flows {
        assert_eq!(file::parse(&text).problems, [], "{}\n{text}", path.display());
        assert!(validator.is_valid(&file::read_value(&text).unwrap()), "{}\n{text}", path.display());
    }
}
