//! A stale hit is a wrong result. Each part of what a step depends on is changed in turn, and must give a miss.
//!
//! In a subject, `<>` stands for a random word and `<a|b>` for a choice. `CACHE_SEEDS` asks for more seeds.

use std::ops::Range;

use fastrand::Rng;

use super::{Model, PATCH, SETTINGS};
use crate::{
    server,
    support::{Place, number_in_environment},
};

/// Files by their names, with `flow.yaml` among them. A name that begins with `$` is a variable's, and `-` has options.
type Subject = [(&'static str, String)];

struct Part {
    file: usize,
    place: Range<usize>,
    choices: Vec<String>,
    value: String,
}

impl Part {
    fn change(&mut self, random: &mut Rng) {
        let others: Vec<&String> = self.choices.iter().filter(|choice| **choice != self.value).collect();
        self.value = match random.choice(others) {
            Some(choice) => choice.clone(),
            None => std::iter::repeat_with(|| random.lowercase()).take(12).collect(),
        };
    }
}

fn parts_of(subject: &Subject, random: &mut Rng) -> Vec<Part> {
    let mut parts = Vec::new();
    for (file, (_, text)) in subject.iter().enumerate() {
        for (start, _) in text.match_indices('<') {
            let end = start + text[start..].find('>').unwrap();
            let choices =
                text[start + 1..end].split('|').filter(|choice| !choice.is_empty()).map(String::from).collect();
            let mut part = Part { file, place: start..end + 1, choices, value: String::new() };
            part.change(random);
            parts.push(part);
        }
    }
    parts
}

/// Sets the subject up with these values, runs it, and says whether anything came from the cache.
fn hits(place: &mut Place, subject: &Subject, parts: &[Part]) -> bool {
    let mut line = "run flow.yaml".to_owned();
    place.env.clear();
    for (file, (name, text)) in subject.iter().enumerate() {
        let mut text = text.clone();
        for part in parts.iter().rev().filter(|part| part.file == file) {
            text.replace_range(part.place.clone(), &part.value);
        }
        match name.strip_prefix('$') {
            Some(variable) => place.env.push((variable, text)),
            None if *name == "-" => line += &format!(" {text}"),
            None => place.write(name, text),
        }
    }
    place.run(&line).ok().stderr.contains("from the cache")
}

fn each_change_misses(subject: &[(&'static str, &str)]) {
    let url = server::start();
    let subject: Vec<_> = subject.iter().map(|(name, text)| (*name, text.replace("SERVER", &url))).collect();
    for seed in 0..number_in_environment("CACHE_SEEDS", 1) {
        let random = &mut Rng::with_seed(seed);
        let place = &mut Place::new("");
        // The flow is a file of the workspace too, so a change to it would give a miss whatever the key holds.
        place.write(".gitignore", "*.yaml\n.dsh\nignored\nscript.sh\nprompt.md\nAGENTS.md\n.agents\n");
        let _model = Model::start(place);
        let mut parts = parts_of(&subject, random);
        assert!(!hits(place, &subject, &parts) && hits(place, &subject, &parts), "seed {seed}: it is not cached");
        let mut order: Vec<usize> = (0..parts.len()).collect();
        random.shuffle(&mut order);
        for index in order {
            parts[index].change(random);
            let (name, text) = &subject[parts[index].file];
            let before = &text[..parts[index].place.end];
            assert!(!hits(place, &subject, &parts), "seed {seed}: a stale hit after a change in {name}, at: {before}");
        }
        assert!(hits(place, &subject, &parts), "seed {seed}: it is no longer cached");
    }
}

#[test]
fn of_a_command() {
    let flow = r#"
steps:
  - kind: exec
    command: 'sh {flow.dir}/script.sh <> {input.word} {secret.WORD} "$SSH_NAMED"'
    env: { OWN: <>, FILLED: $FILLED }
    inherit: [MY_TOKEN]
    stdin: <>
    cwd: <one|two>
    encoding: <utf-8|gbk>
    schema: { title: <> }
    cache: true"#;
    each_change_misses(&[
        ("flow.yaml", flow),
        ("script.sh", "echo 1 # <>"),
        ("one/file", "<>"),
        ("two/file", ""),
        ("-", "-i word=<>"),
        ("$TURNWISE_SECRET_WORD", "<>"),
        ("$MY_TOKEN", "<>"),
        ("$FILLED", "<>"),
        ("$NODE_ENV", "<>"),
        // These only begin like variables of the terminal.
        ("$STYLE", "<>"),
        ("$_JAVA_OPTIONS", "<>"),
        ("$SSH_NAMED", "<>"),
    ]);
}

#[test]
fn of_a_request() {
    let flow = "
steps:
  - kind: fetch
    url: SERVER/<>?q={input.word}
    method: <POST|PUT>
    headers: { x-<>: <>, authorization: '{secret.WORD}' }
    body: { text: <> }
    encoding: <utf-8|gbk>
    cache: { files: ['ignored/**/*.txt'] }";
    each_change_misses(&[
        ("flow.yaml", flow),
        ("ignored/deep/a.txt", "<>"),
        ("-", "-i word=<>"),
        ("$TURNWISE_SECRET_WORD", "<>"),
    ]);
}

#[test]
fn of_an_agent() {
    let flow = "
steps:
  - kind: agent
    text_file: prompt.md
    persona: <>
    effort: <low|high>
    max_tokens: <100|200>
    tools: [<read|bash>]
    schema: { title: <> }
    cwd: <one|two>
    cache: { files: [src] }";
    each_change_misses(&[
        ("flow.yaml", flow),
        ("prompt.md", "<> {input.word}"),
        ("-", "-i word=<>"),
        ("src/a.rs", "<>"),
        ("src/AGENTS.md", "<>"),
        ("AGENTS.md", "<>"),
        (".dsh/AGENTS.md", "<>"),
        (".agents/skills/review/SKILL.md", "<>"),
        (SETTINGS, "preset: <>"),
        (PATCH, "default model: <>"),
    ]);
    each_change_misses(&[(
        "flow.yaml",
        "steps: [{ kind: agent, text: Hi, model: a/<>, context: <lean|full>, cache: true }]",
    )]);
}

#[test]
fn of_an_items_steps() {
    let flow = r#"
defaults: { effort: <low|high> }
steps:
  - { id: rules, kind: transform, constants: { text: <> } }
  - { id: picked, kind: transform, constants: { text: <> } }
  - { id: before, kind: transform, constants: { text: <> } }
  - kind: each
    items: "[{'name': '<>', 'path': 'ignored/item'}]"
    cache: { files: [] }
    do:
      - { kind: sleep, for: 1ms }
      - { kind: branch, if: { contains: <> }, then: [], else: read }
      - { kind: read, path: '{item.path}' }
      - { kind: prompt, text: '{% if item.name %}{{ up.rules.text | upper }} {{short}}{% endif %}', attachments: [ignored/attached] }
      - { kind: call, flow: inner, inputs: { word: '{input.word}' } }
      - { kind: output, from: [picked] }"#;
    each_change_misses(&[
        ("flow.yaml", flow),
        ("inner.yaml", "steps: [{ kind: exec, command: 'sh {flow.dir}/script.sh <> {input.word}' }]"),
        ("script.sh", "true <>"),
        ("ignored/item", "<>"),
        ("ignored/attached", "<>"),
        ("-", "-i word=<> -i short=<>"),
        (PATCH, "default model: <>"),
    ]);
}
