//! The manual's command lines and sample files, run as a reader would.

use std::{
    collections::BTreeSet,
    env, fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use crate::{
    server,
    support::{Done, Place, TURNWISE, id, repository},
};

/// Fails until there is a file `mended`.
const FLOW: &str =
    "on: { every: 1d }\ninputs: { key: { default: '' } }\nsteps: { STEP: { kind: exec, command: test -e mended } }";
/// The names under which pages have the reader save their first flow.
const SAVED_AS: [&str; 2] = ["migrate.yaml", "commits.yaml"];
const CHECKPOINT: &str = "
steps:
  ask: { kind: checkpoint, form: { version: { default: '' }, tag: { default: '' } }, reject: end }
  end: { kind: input }";

fn pages() -> Vec<String> {
    let files = [".", "docs", "docs/zh"].into_iter().flat_map(|folder| fs::read_dir(repository(folder)).unwrap());
    let paths = files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "md"));
    paths.map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

fn first_flow(page: &str) -> String {
    blocks(&fs::read_to_string(repository(page)).unwrap(), "yaml").next().unwrap().to_owned()
}

/// From its shell blocks and from the code in its prose.
fn commands<'a>(page: &'a str, program: &'a str) -> impl Iterator<Item = &'a str> {
    let inline = page.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
    blocks(page, "sh").flat_map(str::lines).chain(inline).filter_map(move |line| line.strip_prefix(program))
}

fn beside_the_examples() -> Place {
    let place = Place::new(FLOW);
    symlink(repository("examples"), place.path("examples")).unwrap();
    place
}

/// A run that the command can be given.
fn run_for(place: &Place, command: &str) -> String {
    if command.starts_with("approve") || command.starts_with("reject") {
        place.write("ask.yaml", CHECKPOINT);
        let _killed_once_it_waits = place.start("run ask.yaml");
        return place.run_that_is("waiting");
    }
    if command.starts_with("watch") {
        place.write("mended", "");
    }
    id(&place.run("run flow.yaml --json").line())
}

/// Each `turnwise` command once, with its page's first flow if it runs that.
fn distinct_commands(pages: &[String]) -> BTreeSet<(&str, &str)> {
    let mut distinct = BTreeSet::new();
    for page in pages {
        for command in commands(page, "turnwise ") {
            let flow = blocks(page, "yaml").next().filter(|_| SAVED_AS.iter().any(|name| command.contains(name)));
            distinct.insert((command, flow.unwrap_or_default()));
        }
    }
    distinct
}

#[test]
fn every_turnwise_command_in_the_manual_works() {
    let server = server::start();
    let pages = pages();
    let commands = distinct_commands(&pages);
    assert!(commands.len() > 25, "only {} commands were found", commands.len());
    for (command, flow) in commands {
        let place = beside_the_examples();
        for name in SAVED_AS {
            place.write(name, flow);
        }
        place.run("import flow.yaml").ok();
        let words = command.split(' ').map(|word| match word.trim_matches(['[', ']']) {
            "RUN" => run_for(&place, command),
            "FILE" | "PATH" => "flow.yaml".into(),
            "FLOW" | "ID" => "flow".into(),
            "STEP" => "STEP".into(),
            "COMMAND" => "run".into(),
            "N" => "1000".into(),
            // Its turns need DSH, in which e2e/seeds.spec.ts runs it.
            "migrate.yaml" => "migrate.yaml --dry-run".into(),
            _ => word.replace("https://example.com", &server),
        });
        let only_named = !command.contains(' ') && command != "runs";
        let line = words.collect::<Vec<_>>().join(" ") + if only_named { " --help" } else { "" };
        place.write("mended", "");
        println!("turnwise {line}");
        Done::from(place.program("sh").args(["-c", &format!("\"$0\" {line}"), TURNWISE]).output().unwrap()).ok();
    }
}

#[test]
fn every_xtask_command_in_the_manual_exists() {
    let usage = fs::read_to_string(repository("xtask/src/main.rs")).unwrap();
    let pages = pages();
    let named = pages.iter().flat_map(|page| commands(page, "cargo xtask ")).filter_map(|line| line.split(' ').next());
    let (known, unknown): (Vec<_>, Vec<_>) = named.partition(|name| usage.contains(&format!("[\"{name}\"")));
    assert!(known.len() > 5 && unknown.is_empty(), "{unknown:?}");
}

#[test]
fn the_manuals_pins_and_cases_fit_the_flows_that_they_are_for() {
    let page = fs::read_to_string(repository("docs/cli.md")).unwrap();
    let [pins, cases] = blocks(&page, "yaml").collect::<Vec<_>>()[..] else { panic!("the samples have changed") };
    let place = Place::new(&fs::read_to_string(repository("examples/fix-until-green.yaml")).unwrap());
    place.write("flow.test.yaml", cases);
    assert!(place.run("test flow.yaml").ok().stdout.ends_with("1 passed, 0 failed\n"));

    place.write("flow.yaml", first_flow("docs/steps.md"));
    place.write("pins.yaml", pins);
    let path = place.run("run flow.yaml -i task=x --dry-run --pins pins.yaml").fails("rejected").stdout;
    assert!(path.contains("2 failed"), "{path}");
}

#[test]
fn the_readmes_migration_does_what_the_readme_says() {
    // A command stands in for the agent, and a script for `npm`. Its tests fail once src/b.js is changed.
    let agent = r#"kind: agent, text: "{input.change} Change only {item}.""#;
    let stand_in = r#"kind: exec, command: "echo {input.change} > {item}""#;
    let mut place = Place::new(&first_flow("README.md").replace(agent, stand_in));
    place.write("tools/npm", "#!/bin/sh\ntest $1 = ci || grep -q old src/b.js\n");
    fs::set_permissions(place.path("tools/npm"), fs::Permissions::from_mode(0o755)).unwrap();
    place.env.push(("PATH", format!("{}:{}", place.path("tools").display(), env::var("PATH").unwrap())));
    place.write(".gitignore", ".dsh\n");
    let names = ["src/a.js", "src/b.js", "src/c.js"];
    for name in names {
        place.write(name, "old\n");
    }
    let sources = || names.map(|name| place.read(name)).concat();

    for is_second_run in [false, true] {
        let running = place.start("run flow.yaml -i change=new");
        let run = place.run_that_is("waiting");
        let shown = place.run(&format!("show {run}")).ok().stdout;
        assert!(shown.contains(r#"diff: ["src/a.js","src/c.js"]"#), "{shown}");
        assert!(shown.contains(r#"item: "src/b.js""#) && shown.contains("exit-status"), "{shown}");
        assert_eq!(shown.contains("2 from the cache"), is_second_run, "{shown}");
        assert_eq!(sources(), "old\nold\nold\n");

        place.run(&format!("approve {run}")).ok();
        running.finish().ok();
        assert_eq!(sources(), "new\nold\nnew\n");
        place.run(&format!("undo {run}")).ok();
        assert_eq!(sources(), "old\nold\nold\n");
    }
}
