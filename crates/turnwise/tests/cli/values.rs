//! Values stay data, and secrets stay secret.

use std::fs;

use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use serde_json::{Value, json};

use crate::{
    server,
    support::{Done, Place, id},
};

const CARRIER: &str = r#"
steps:
  shell:
    kind: exec
    command: |
      printf '%s\0' {input.text} '<{input.text}>' "<{input.text}>" "$(printf '<%s>' {input.text})" "$FROM_ENV"
      cat
    env: { FROM_ENV: "{input.text}" }
    stdin: "{input.text}"
    next: program
  program: { kind: exec, argv: [printf, "%s", "{input.text}"], next: object }
  object: { kind: fetch, url: "{input.base}/a/x{input.text}?q={input.text}&z=1", body: { text: "{input.text}" }, next: text }
  text: { kind: fetch, url: "{input.base}", body: '{"text": "<{input.text}>", "z": 1}', next: result }
  result:
    kind: transform
    mappings: { shell: up.shell.stdout, program: up.program.stdout, object: up.object.json, text: up.text.json.body }
"#;

#[test]
fn any_text_passes_through_commands_urls_and_json_bodies_unchanged() {
    let pieces = vec![
        "'",
        "\"",
        "`",
        "$(touch hit)",
        "; touch hit",
        "\\",
        "\n",
        "\r\n",
        " ",
        "*",
        "$HOME",
        "-n",
        "&",
        "=",
        "#",
        "?",
        "%",
        "%2F",
        "+",
        "/../",
        "{input.base}",
        "{secret.A}",
        "{{text}}",
        "!",
        "~",
    ];
    let piece = prop_oneof![3 => prop::sample::select(pieces).prop_map(String::from), 1 => "[^\\x00]{0,6}"];
    let text = prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat());
    let mut runner = TestRunner::deterministic();
    let texts: Vec<String> = (0..80).map(|_| text.new_tree(&mut runner).unwrap().current()).collect();

    let (place, base) = (Place::new(CARRIER), server::start());
    place.write("batch.jsonl", texts.iter().map(|text| format!("{}\n", json!({ "text": text }))).collect::<String>());
    let runs = place.run(&format!("run flow.yaml --batch batch.jsonl -i base={base} --json")).ok().lines();

    assert_eq!(runs.len(), texts.len());
    for (text, run) in texts.iter().zip(runs) {
        let output = &run["output"];
        let parsed = |body: &Value| serde_json::from_str::<Value>(body.as_str().unwrap()).unwrap();
        assert_eq!(output["shell"], format!("{text}\0<{text}>\0<{text}>\0<{text}>\0{text}\0{text}"));
        assert_eq!(output["program"], *text);
        assert_eq!(output["object"]["query"], json!({ "q": text, "z": "1" }));
        let path = output["object"]["uri"].as_str().unwrap().split('?').next().unwrap();
        assert_eq!(percent_encoding::percent_decode_str(path).decode_utf8().unwrap(), format!("/a/x{text}"));
        assert_eq!(path.matches('/').count(), 2);
        assert_eq!(parsed(&output["object"]["body"]), json!({ "text": text }));
        assert_eq!(parsed(&output["text"]), json!({ "text": format!("<{text}>"), "z": 1 }));
    }
    assert!(!place.path("hit").exists());
}

const SECRET: &str = "hunter2 \"é/+&tail-of-it";

fn with_secret(flow: &str) -> Place {
    let mut place = Place::new(flow);
    place.env.push(("TURNWISE_SECRET_KEY", SECRET.into()));
    place
}

#[test]
fn a_secret_reaches_commands_and_requests_and_appears_nowhere_else() {
    let place = with_secret(
        r#"
steps:
  save: { kind: exec, argv: [sh, -c, 'printf %s "$0" > saved', "{secret.KEY}"], next: split }
  split:
    kind: exec
    command: value={secret.KEY}; printf %s "${value:0:9}"; sleep 0.05; echo between >&2; sleep 0.05; echo "${value:9}"
    next: request
  request:
    kind: fetch
    url: "{input.base}/?key={secret.KEY}"
    headers: { x-key: "{secret.KEY}" }
    body: { key: "{secret.KEY}" }
    next: unreachable
  unreachable: { kind: fetch, url: "{input.base}/circle?key={secret.KEY}", on_error: continue, next: leak }
  leak: { kind: exec, command: "cat saved; exit 1" }
"#,
    );
    let run =
        place.run(&format!("run flow.yaml --json -i base={}", server::start())).fails("exited with status 1: ***");
    assert_eq!(place.read("saved"), SECRET);

    let shown = place.run(&format!("show {} --json", id(&run.line()))).ok();
    let visits = &shown.line()["visits"];
    assert_eq!(
        (&visits[1]["output"]["stdout"], &visits[1]["output"]["text"]),
        (&json!("***\n"), &json!("between\n***\n"))
    );
    let echoed = &visits[2]["output"]["json"];
    assert_eq!(
        [&echoed["uri"], &echoed["headers"]["x-key"], &echoed["body"]],
        ["/?key=***", "***", r#"{"key":"***"}"#]
    );
    let stored =
        fs::read_dir(place.path(".dsh/turnwise")).unwrap().filter_map(|file| fs::read(file.unwrap().path()).ok());
    let stored: Vec<_> = stored.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    assert!(stored.iter().any(|text| text.contains("between")));
    for text in stored.iter().chain([&run.stdout, &run.stderr, &shown.stdout]) {
        assert!(!text.contains("hunter2") && !text.contains("tail-of-it"));
    }
}

#[test]
fn a_secret_that_is_not_set_fails_its_step_before_anything_runs() {
    let mut place = Place::new("steps: { a: { kind: exec, command: 'touch ran; echo {secret.KEY}' } }");
    place.env.push(("KEY", "not a secret of ours".into()));
    place.run("run flow.yaml").fails("TURNWISE_SECRET_KEY");
    assert!(!place.path("ran").exists());
}

#[test]
fn commands_do_not_inherit_credentials() {
    let mut place = with_secret("steps: { a: { kind: exec, argv: [env], env: { OWN_TOKEN: given } } }");
    place.env.extend(["DEEPSEEK_API_KEY", "gh_token", "TURNWISE_PASS", "EDITOR"].map(|name| (name, "x".into())));
    let printed = place.run("run flow.yaml").ok().stdout;
    let mut names: Vec<_> = printed.lines().filter_map(|line| line.split('=').next()).collect();
    names.sort_unstable();
    assert_eq!(
        names,
        ["DSH_HOME", "EDITOR", "OWN_TOKEN", "PATH", "PWD", "TURNWISE_DSH", "TURNWISE_LANG", "TURNWISE_STEP"]
    );
}

#[test]
fn a_secret_does_not_follow_a_redirect_to_another_origin() {
    let place = with_secret(
        r#"
steps:
  a:
    kind: fetch
    url: "{input.base}/redirect/{input.code}?to={input.to}"
    headers: { x-key: "{secret.KEY}", x-plain: kept }
    body: { key: "{secret.KEY}" }
"#,
    );
    let (base, other) = (server::start(), server::start());
    let redirected =
        |code, to: &str| place.run(&format!("run flow.yaml --json -i base={base} -i code={code} -i to={to}"));

    let same = &redirected(307, "/here").ok().line()["output"]["json"];
    assert_eq!([&same["method"], &same["headers"]["x-key"], &same["body"]], ["POST", "***", r#"{"key":"***"}"#]);
    let bare = &redirected(302, &other).ok().line()["output"]["json"];
    assert_eq!([&bare["method"], &bare["headers"]["x-plain"], &bare["body"]], ["GET", "kept", ""]);
    assert_eq!(bare["headers"].get("x-key").or(bare["headers"].get("referer")), None);
    redirected(307, &other).fails("redirect-refused");
    // The server decodes it once.
    let encoded = percent_encoding::utf8_percent_encode(SECRET, percent_encoding::NON_ALPHANUMERIC).to_string();
    redirected(302, &format!("{other}/?key={}", encoded.replace('%', "%25"))).fails("redirect-refused");
}

#[test]
fn a_flow_found_in_the_workspace_gets_secrets_only_once_a_person_allows_it() {
    let place = with_secret("");
    place.write(".turnwise/found.yaml", "steps: { a: { kind: exec, command: 'printf %s {secret.KEY} > saved' } }");
    place.run("run found").fails("secret");
    let from_agent: Done = place.command("allow-secrets found").env("DSH_SHELL", "1").output().unwrap().into();
    from_agent.fails("person-required");
    assert!(place.run("allow-secrets found").ok().stdout.contains("may read KEY"));
    place.run("run found").ok();
    assert_eq!(place.read("saved"), SECRET);
}

#[test]
fn a_run_that_lacks_an_input_is_refused_before_its_first_step() {
    let place = Place::new(
        r#"
steps:
  - { id: first, kind: exec, command: touch ran }
  - { id: say, kind: transform, template: "{{word}} {input.text} {{ input.extra | default('-') }}" }
  - { id: sum, kind: transform, expr: "[last.output, input.n]" }
"#,
    );
    let refused = place.run("run flow.yaml").fails("input `text` is required: step `say` reads `{input.text}`");
    refused.fails("or write {% raw %}{{word}}{% endraw %}").fails("input `n` is required");
    assert!(!place.path("ran").exists());
    assert_eq!(
        place.run("run flow.yaml --json -i word=a -i text=b -i n=c").ok().line()["output"],
        json!(["a b -", "c"])
    );
    place.run("run flow.yaml --from sum").fails("input `n` is required");
    place.run("run flow.yaml --from sum -i n=1").fails("there is no `output`");
}

#[test]
fn inputs_that_a_call_hands_on_are_needed_typed_and_listed() {
    let place = Place::new("steps: [{ kind: exec, command: touch ran }, { id: sub, kind: call, flow: twice }]");
    fs::create_dir(place.path(".turnwise")).unwrap();
    let twice = "inputs: { n: { type: integer } }\nsteps: [{ kind: transform, template: '{{ n * 2 }} {{unit}}' }]";
    place.write(".turnwise/twice.yaml", twice);
    place.run("run flow.yaml -i n=2").fails("input `unit` is required: step `sub` hands the inputs on to `twice`");
    place.write(
        "short.yaml",
        "steps: [{ kind: exec, command: touch ran }, { kind: call, flow: twice, inputs: { n: 1 } }]",
    );
    place.run("run short.yaml").fails("input `unit` is required by `twice`");
    assert!(!place.path("ran").exists());
    assert_eq!(place.run("run flow.yaml --json -i n=2 -i unit=m").ok().line()["output"], json!({ "output": "4 m" }));

    let text = "steps: [{ kind: prompt, text: '{{ input.tone | default(1) }} {input.user.name}' }, { kind: call, flow: twice }]";
    let listed =
        place.serve().ask("flow.inputs", json!({ "target": { "source": { "text": text } }, "cwd": place.path("") }));
    let (tone, unit) = (json!({ "type": "string", "required": false }), json!({ "type": "string" }));
    assert_eq!(listed, json!({ "tone": tone, "user": {}, "n": { "type": "integer" }, "unit": unit }));
}

#[test]
fn an_input_that_a_condition_asks_about_is_not_needed() {
    let place = Place::new(
        "steps:
           ask: { kind: branch, if: { expr: input.to is defined }, then: greet, else: skip }
           greet: { kind: transform, template: 'Hello {input.to}' }
           skip: { kind: transform, template: Nobody }",
    );
    assert_eq!(place.run("run flow.yaml --json").ok().line()["output"], json!({ "output": "Nobody" }));
}

#[test]
fn a_rehearsal_goes_on_past_what_a_made_up_output_lacks() {
    let place = Place::new(
        r#"
steps:
  - { id: get, kind: fetch, url: "http://127.0.0.1:9/never" }
  - { id: shape, kind: transform, mappings: { title: last.json.title } }
  - { id: say, kind: transform, template: "{last.title} {{ up.get.json.tags | join }}" }
"#,
    );
    let output = json!({ "output": "{last.title} {{ up.get.json.tags | join }}" });
    assert_eq!(place.run("run flow.yaml --json --dry-run").ok().line()["output"], output);
    place.write("pins.yaml", "get: { output: { json: { tilte: a } } }");
    place.run("run flow.yaml --dry-run --pins pins.yaml").fails("did you mean `tilte`?");
}
