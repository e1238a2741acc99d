//! A run's tables and files, as the page asks for them.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use crate::support::{Place, Started, id};

fn decoded(place: &Place, base64: &Value) -> Vec<u8> {
    place.write("encoded", base64.as_str().unwrap());
    place.program("sh").args(["-c", "base64 -d < encoded"]).output().unwrap().stdout
}

fn column(page: &Value, at: usize) -> Vec<&str> {
    page["rows"].as_array().unwrap().iter().map(|row| row["cells"][at].as_str().unwrap()).collect()
}

#[test]
fn rows_are_sorted_paged_and_exported_in_that_order() {
    let place = Place::new("inputs: { rows: { type: array } }\nsteps: [{ kind: input }]");
    let cells = [json!("10"), json!(null), json!("b"), json!(9), json!("=A1"), json!("C"), json!("-2.5")];
    let mut rows: Vec<Value> = cells.iter().map(|cell| json!({ "n": cell })).collect();
    rows[2]["long"] = json!("长".repeat(2000));
    rows[3]["id"] = json!(7_312_345_678_901_234_567_u64);
    place.write("inputs.json", json!({ "rows": rows }).to_string());
    let run = id(&place.run("run flow.yaml --inputs inputs.json --json").ok().line());
    let mut engine = place.serve();
    let value = json!({ "id": run, "of": "input" });
    assert_eq!(engine.ask("value.show", value.clone())[0]["isTable"], true);
    let sorted =
        |descending| json!({ "value": value, "field": "rows", "sort": { "column": "n", "descending": descending } });

    let page = engine.ask("rows.page", json!({ "rows": sorted(false), "limit": 50 }));
    assert_eq!((&page["columns"], &page["total"]), (&json!(["n", "long", "id"]), &json!(7)));
    assert_eq!(column(&page, 0), ["-2.5", "9", "10", "=A1", "b", "C", ""]);
    assert_eq!(column(&page, 2)[1], "7312345678901234567");
    assert!(column(&page, 1)[4].ends_with("长…"));
    let page = engine.ask("rows.page", json!({ "rows": sorted(true), "offset": 4, "limit": 3 }));
    assert_eq!((column(&page, 0), &page["rows"][0]["index"]), (vec!["9", "-2.5", ""], &json!(3)));

    for format in ["csv", "xlsx"] {
        let file = engine.ask("rows.export", json!({ "rows": sorted(true), "format": format }));
        place.write(&format!("out.{format}"), decoded(&place, &file));
        place.write("back.yaml", format!("steps: [{{ kind: read, path: out.{format} }}]"));
        let back = place.run("run back.yaml --json").ok().line()["output"]["rows"].take();
        assert_eq!((&back[0]["n"], &back[1]["long"], &back[2]["n"]), (&json!("C"), &rows[2]["long"], &json!("=A1")));
    }
    assert_eq!(engine.reply_to("rows.page", json!({ "rows": { "value": value } })).get("result"), None);
}

const WRITER: &str = r#"
steps:
  - { id: report, kind: write, path: out/report.txt, text: first }
  - { id: parts, kind: each, items: "[1, 2]", do: { kind: call, flow: part, inputs: { n: "{item}" } } }
  - { id: notes, kind: exec, command: "mkdir {run.dir}/logs; echo noted > {run.dir}/logs/a.log; ln -s $PWD/private.txt {run.dir}/link" }
  - { id: claim, kind: transform, expr: "{'path': 'private.txt'}" }
  - { id: again, kind: write, path: out/report.txt, text: second }
"#;

fn names(listed: &Value) -> Vec<&str> {
    listed["files"].as_array().unwrap().iter().map(|file| file["name"].as_str().unwrap()).collect()
}

fn is_refused(engine: &mut Started, source: Value) -> bool {
    engine.reply_to("file.read", json!({ "source": source })).get("error").is_some()
}

#[test]
fn only_the_files_that_a_run_wrote_can_be_opened() {
    let place = Place::new(WRITER);
    place.write("part.yaml", "steps: [{ kind: write, path: 'part-{input.n}.txt', text: part }]");
    place.write("private.txt", "private");
    let run = id(&place.run("run flow.yaml --json").ok().line());
    let mut engine = place.serve();
    let listed = engine.ask("file.list", json!({ "id": run }));
    assert_eq!(names(&listed), ["out/report.txt", "part-1.txt", "part-2.txt", "logs/a.log"]);
    assert_eq!(listed["files"][0]["step"], "again");
    for (at, content) in [(0, "second"), (1, "part"), (3, "noted\n")] {
        let part = engine.ask("file.read", json!({ "source": listed["files"][at]["source"] }));
        assert_eq!(decoded(&place, &part["data"]), content.as_bytes());
    }

    let private = place.path("private.txt").display().to_string();
    for name in ["link", "../../../../private.txt", &private, "logs"] {
        assert!(is_refused(&mut engine, json!({ "is": "scratch", "run": run, "name": name })), "{name}");
    }
    place.write("claim.json", json!({ "path": private }).to_string());
    let fork = id(&place.run(&format!("fork {run} report --output claim.json --json")).line());
    assert!(is_refused(&mut engine, json!({ "is": "written", "run": fork, "visit": 0 })));
    let rehearsed = id(&place.run("run flow.yaml --dry-run --json").ok().line());
    assert_eq!(engine.ask("file.list", json!({ "id": rehearsed }))["files"], json!([]));

    fs::remove_file(place.path("out/report.txt")).unwrap();
    symlink(&private, place.path("out/report.txt")).unwrap();
    assert!(is_refused(&mut engine, listed["files"][0]["source"].clone()));
    assert_eq!(engine.ask("file.list", json!({ "id": run, "visit": 0 }))["files"][0].get("bytes"), None);
}
