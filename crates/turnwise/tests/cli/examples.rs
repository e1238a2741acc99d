//! The examples' steps that need no model run here for real; e2e/terminal.spec.ts runs the whole video example.

use std::fs;

use crate::{
    server,
    support::{Done, Place, repository},
};

fn turnwise(place: &Place, command: &str, path: &str) -> Done {
    place.command(command).arg(repository(path)).output().unwrap().into()
}

#[test]
fn every_example_is_free_of_warnings_and_passes_its_cases() {
    let place = Place::new("");
    assert_eq!(turnwise(&place, "check", "examples").ok().stderr, "");
    let tested = turnwise(&place, "test", "examples").ok().stdout;
    for file in fs::read_dir(repository("examples")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap().replace(".test", "");
        assert!(tested.contains(&format!("{name}: ")), "{name} has no cases");
    }
}

#[test]
fn check_links_names_the_broken_link() {
    let base = server::start();
    let run = |path| {
        let command = format!(r#"run -i urls=["{base}/fine","{base}/{path}"]"#);
        turnwise(&Place::new(""), &command, "examples/check-links.yaml")
    };
    assert_eq!(run("redirect/301?to=/moved").ok().stdout, "All links work.\n");
    run("status/404").fails(&format!(r#"Broken links: ["{base}/status/404"]"#));
}
