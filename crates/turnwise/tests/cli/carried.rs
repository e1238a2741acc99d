//! Prompts and scripts beside a flow, and loops in text on the real calculator.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{Place, id};

const FLOW: &str = "# Greets.
steps:
  - { id: gate, kind: exec, command: test -e open }
  - { id: all, kind: each, items: '[1]', do: [{ id: say, kind: exec, command: '{flow.dir}/bin/say.sh {item}' }] }
  - { id: end, kind: transform, template: '{last.results.0.output}' }
";

/// The flow in `job/`, with a script that reads another.
fn with_scripts() -> Place {
    let place = Place::new("");
    place.write("job/greet.yaml", FLOW);
    place.write("job/bin/say.sh", "#!/bin/sh\n. \"$(dirname \"$0\")/word.sh\"\necho \"$word $1\"\n");
    fs::set_permissions(place.path("job/bin/say.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    place.write("job/bin/word.sh", "word=first\n");
    place.write("job/bin/private.txt", "unnamed");
    place
}

fn said(place: &Place, line: &str) -> Value {
    place.run(&format!("{line} --json")).ok().line()["output"]["output"].clone()
}

#[test]
fn a_resume_and_a_fork_use_the_scripts_as_they_were_and_an_edit_takes_the_new_ones() {
    let place = with_scripts();
    let [kept, edited] = [(); 2].map(|()| id(&place.run("run job/greet.yaml --json").line()));
    place.write("open", "");
    place.write("job/bin/word.sh", "word=second\n");
    assert_eq!(said(&place, &format!("resume {edited} --flow job/greet.yaml")), "second 1");

    fs::remove_dir_all(place.path("job")).unwrap();
    assert_eq!(said(&place, &format!("resume {kept}")), "first 1");
    assert_eq!(said(&place, &format!("fork {kept} gate")), "first 1");
}

#[test]
fn a_published_version_and_an_export_carry_their_files() {
    let place = with_scripts();
    place.write("open", "");
    place.run("import job/greet.yaml").ok();
    let version = place.run("publish greet").ok().stdout.trim().to_owned();
    place.write("job/bin/word.sh", "word=second\n");
    assert!(place.run("import job/greet.yaml").ok().stdout.contains("updated"));
    fs::remove_dir_all(place.path("job")).unwrap();
    assert_eq!(said(&place, &format!("run {version}")), "first 1");

    let exported = place.run("export greet").ok().stdout;
    assert!(exported.contains("# Greets.") && !exported.contains("unnamed"), "{exported}");
    let elsewhere = Place::new(&exported);
    elsewhere.write("open", "");
    assert_eq!(said(&elsewhere, "run flow.yaml"), "second 1");
}

#[test]
fn a_rehearsal_shows_a_prompt_file_filled_in_whatever_editor_saved_it() {
    let place = Place::new(
        "inputs: { who: { default: [Ann, Bo] } }\ndefaults: { model: p/m }\nsteps: [{ kind: agent, tools: [], text_file: p/a.md }]",
    );
    place.write("p/a.md", "\u{FEFF}Greet:\r\n{% for name in who %}\r\n- {{name}}\r\n{% endfor %}\r\n");
    let run = id(&place.run("run flow.yaml --dry-run --json").ok().line());
    assert_eq!(
        place.run(&format!("show {run} --json")).ok().line()["visits"][0]["input"]["text"],
        "Greet:\n- Ann\n- Bo\n"
    );

    place.write("p/a.md", "{up.gone.text}");
    place.run("check flow.yaml").fails("field `text_file`");
}

#[test]
fn only_what_is_named_travels_from_a_large_folder() {
    let flow = |more: &str, command: &str| format!("{more}steps: [{{ kind: exec, command: '{command}' }}]");
    let place = Place::new(&flow("", "cat {flow.dir}/a.txt; ls {flow.dir}/data"));
    place.write("a.txt", "a\n");
    place.write("data/b.bin", [0xFF, 0]);
    place.write("data/.env", "hidden");
    for index in 0..1001 {
        place.write(&format!("src/{index}"), "");
    }
    assert_eq!(said(&place, "run flow.yaml"), "a\nb.bin");

    place.write("flow.yaml", flow("", "ls {flow.dir}"));
    place.run("run flow.yaml").fails("`include`");
    place.write("flow.yaml", flow("include: [data]\n", "cd {flow.dir}; ls; wc -c < data/b.bin | tr -d \" \""));
    assert_eq!(said(&place, "run flow.yaml"), "data\n2");

    place.write("a.txt", vec![b'a'; (8 << 20) + 1]);
    place.write("flow.yaml", flow("", "cat {flow.dir}/a.txt"));
    place.run("run flow.yaml").fails("8 MiB");
}

#[test]
fn a_workspaces_flow_reads_nothing_outside_its_folder() {
    let place = Place::new("");
    let outside = Place::new("");
    outside.write("key.md", "not for the agent");
    outside.write("linked.yaml", "steps: [{ kind: agent, text_file: key.md }]");
    let try_prompt = |path: &str| {
        place.write(".turnwise/job.yaml", format!("steps: [{{ kind: agent, text_file: {path} }}]"));
        place.run("run job --dry-run")
    };
    place.write(".turnwise/own.md", "fine");
    symlink("own.md", place.path(".turnwise/inner.md")).unwrap();
    try_prompt("inner.md").ok();

    symlink(outside.path("key.md"), place.path(".turnwise/link.md")).unwrap();
    symlink(outside.path(""), place.path(".turnwise/folder")).unwrap();
    assert!(Command::new("mkfifo").arg(place.path(".turnwise/pipe.md")).status().unwrap().success());
    for path in ["link.md", "folder/key.md", "pipe.md"] {
        try_prompt(path).fails("plain file");
    }
    for path in ["../flow.yaml", outside.path("key.md").to_str().unwrap()] {
        try_prompt(path).fails("not inside the flow's folder");
    }

    fs::remove_dir_all(place.path(".turnwise")).unwrap();
    symlink(outside.path(""), place.path(".turnwise")).unwrap();
    place.run("run linked --dry-run").fails("no link may lead out");
}

#[test]
fn a_changed_script_needs_the_permission_for_secrets_again() {
    let mut place = Place::new("");
    place.env.push(("TURNWISE_SECRET_K", "value".into()));
    place.write(
        ".turnwise/job.yaml",
        "defaults: { env: { K: '{secret.K}' } }\nsteps: [{ kind: exec, command: 'sh {flow.dir}/a.sh' }]",
    );
    place.write(".turnwise/a.sh", "true\n");
    place.run("run job").fails("reads secrets");
    place.run("allow-secrets job").ok();
    place.run("run job").ok();
    place.write(".turnwise/a.sh", "false\n");
    place.run("run job").fails("reads secrets");
}

#[test]
fn a_flow_takes_its_concurrency_from_an_input() {
    let step = "{ kind: exec, command: 'mkdir busy; sleep 0.1; rmdir busy' }";
    let place = Place::new(&format!(
        "inputs: {{ n: {{}} }}\nconcurrency: '{{{{n}}}}'\nstart: [a, b]\nsteps: {{ a: {step}, b: {step} }}"
    ));
    place.run("run flow.yaml -i n=1").ok();
    place.run("run flow.yaml -i n=many").fails("needs a whole number");
}

#[test]
fn a_long_loop_in_text_is_filled_aside_and_one_that_outgrows_its_limits_fails_its_step() {
    let rows: Vec<Value> = (0..5000).map(|n| json!({ "n": n })).collect();
    let text = "{% for row in input.rows %}{{ row.n + 1 }}\\n{% endfor %}";
    let place = Place::new(&format!("steps: [{{ kind: exec, command: tail -1, stdin: \"{text}\" }}]"));
    place.write("inputs.json", json!({ "rows": rows }).to_string());
    assert_eq!(said(&place, "run flow.yaml --inputs inputs.json"), "5000");

    place.write(
        "flow.yaml",
        "steps: [{ kind: transform, template: \"{% for a in range(999) %}{{ 'x' * a * 1000 }}{% endfor %}\" }]",
    );
    place.run("run flow.yaml").fails("larger than 64 MiB");
}
