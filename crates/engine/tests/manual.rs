//! The manual agrees with the source, and with itself.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// A page without its code blocks.
fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    let anchor = |heading: &String| heading.to_lowercase().replace(' ', "-").chars().filter(kept).collect();
    captures(r"(?m)^#+ (.+)", &prose(page)).iter().map(anchor).collect()
}

/// The Rust and TypeScript below `path`, without the tests.
fn source(path: &Path) -> String {
    if path.file_stem().is_some_and(|name| name == "tests") {
        String::new()
    } else if path.is_dir() {
        entries(path).map(|entry| source(&entry)).collect()
    } else if path.extension().is_some_and(|end| end == "rs" || end == "ts" || end == "tsx") {
        read(path)
    } else {
        String::new()
    }
}

#[test]
fn every_relative_link_resolves() {
    let files = entries(&root()).chain(entries(&root().join("docs"))).chain(entries(&root().join("docs/zh")));
    let (mut checked, mut broken) = (0, Vec::new());
    for page in files.filter(|file| file.extension().is_some_and(|end| end == "md")) {
        for link in captures(r"\]\(([^):]+)\)", &prose(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 50 && broken.is_empty(), "of {checked} links: {broken:#?}");
}

#[test]
fn the_errors_page_has_the_codes_of_the_source() {
    /// The engine answers `false` in its place.
    const UNSEEN: &str = "not-current";
    let source = source(&root().join("crates")) + &source(&root().join("plugin"));
    let first_cells = captures(r"(?m)^\| (`[^|]+)\|", &read(&root().join("docs/errors.md")));
    let listed = captures("`([a-z-]+)`", &String::from_iter(first_cells));

    let makers = r"Fault::new\(|CodedError\(|\berror\(|\bwarning\(|\bcode:";
    let given = captures(&format!(r#"(?:{makers})\s*["']([a-z-]+)["']"#), &source);
    let missing: Vec<_> = given.difference(&listed).filter(|code| *code != UNSEEN).collect();
    assert!(given.len() > 50 && missing.is_empty(), "of {} codes, these have no row: {missing:?}", given.len());

    let quoted = captures(r#"["']([a-z-]+)["']"#, &source);
    let stale: Vec<_> = listed.difference(&quoted).collect();
    assert!(stale.is_empty(), "nothing gives these: {stale:?}");
}
