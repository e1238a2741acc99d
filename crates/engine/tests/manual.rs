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

/// What a translation keeps of a line.
#[derive(Debug, PartialEq)]
enum Part {
    Heading { level: usize },
    Row { cells: usize },
    ListItem,
    Paragraph,
    Code(String),
}

/// The parts of a page, each with the number of its line. Code is without its comments.
fn outline(page: &str) -> Vec<(usize, Part)> {
    let comment = Regex::new(r"(^|\s+)# .*").unwrap();
    let list_item = Regex::new(r"^\s*(-|\d+\.) ").unwrap();
    let mut parts = Vec::new();
    let mut in_code = false;
    let mut previous = "";
    for (number, line) in (1..).zip(page.lines()) {
        let is_fence = line.starts_with("```");
        if in_code || is_fence {
            parts.push((number, Part::Code(comment.replace(line, "").into_owned())));
        } else if line.starts_with('#') {
            parts.push((number, Part::Heading { level: line.chars().take_while(|sign| *sign == '#').count() }));
        } else if line.starts_with('|') {
            parts.push((number, Part::Row { cells: line.replace(r"\|", "").matches('|').count() - 1 }));
        } else if list_item.is_match(line) {
            parts.push((number, Part::ListItem));
        } else if previous.is_empty() && !line.is_empty() {
            parts.push((number, Part::Paragraph));
        }
        if is_fence {
            in_code = !in_code;
        }
        previous = line;
    }
    parts
}

/// Where two outlines first differ.
fn drift(english: &[(usize, Part)], chinese: &[(usize, Part)]) -> Option<String> {
    let agreed = english.iter().zip(chinese).take_while(|((_, one), (_, other))| one == other).count();
    let describe = |outline: &[(usize, Part)]| match outline.get(agreed) {
        Some((line, part)) => format!("{part:?} on line {line}"),
        None => "no more".to_owned(),
    };
    (agreed < english.len().max(chinese.len()))
        .then(|| format!("the English has {}, and the Chinese has {}", describe(english), describe(chinese)))
}

fn page_names(folder: &str) -> BTreeSet<String> {
    let names = entries(&root().join(folder)).map(|path| path.file_name().unwrap().to_str().unwrap().to_owned());
    names.filter(|name| name.ends_with(".md")).collect()
}

#[test]
fn every_task_page_is_in_both_languages_and_they_link_to_each_other() {
    const ENGLISH_ONLY: [&str; 4] = ["architecture.md", "errors.md", "performance.md", "testing.md"];
    let mut tasks = page_names("docs");
    tasks.retain(|name| !ENGLISH_ONLY.contains(&name.as_str()));
    assert_eq!(page_names("docs/zh"), tasks);
    for name in tasks {
        let links = [
            (format!("docs/{name}"), format!("[中文](zh/{name})")),
            (format!("docs/zh/{name}"), format!("[English](../{name})")),
            ("README.zh.md".to_owned(), format!("](docs/zh/{name})")),
        ];
        for (page, link) in links {
            assert!(read(&root().join(&page)).contains(&link), "{page} lacks {link}");
        }
    }
}

#[test]
fn the_chinese_pages_are_in_step_with_the_english() {
    let mut drifts = Vec::new();
    for name in page_names("docs/zh") {
        let [english, chinese] = ["docs", "docs/zh"].map(|folder| outline(&read(&root().join(folder).join(&name))));
        drifts.extend(drift(&english, &chinese).map(|place| format!("{name}: {place}")));
    }
    // The README's flow has its prompts in Chinese.
    let [english, chinese] = ["README.md", "README.zh.md"].map(|name| {
        let mut parts = outline(&read(&root().join(name)));
        parts.retain(|(_, part)| !matches!(part, Part::Code(_)));
        parts
    });
    drifts.extend(drift(&english, &chinese).map(|place| format!("README.md: {place}")));
    assert!(drifts.is_empty(), "{drifts:#?}");
}

#[test]
fn a_translation_may_change_only_words_and_comments() {
    let english = "# Title\n\nTwo\nlines\n\n- Item\n\n| a \\| b | c |\n\n```sh\nls # lists\n```\n";
    let chinese = "# 标题\n\n一行\n\n- 条目\n\n| 甲 | 乙 |\n\n```sh\nls # 列出\n```\n";
    assert_eq!(drift(&outline(english), &outline(chinese)), None);
    let slips = [
        ("# 标题", "## 标题"),
        ("一行\n", ""),
        ("- 条目\n", ""),
        ("| 乙 ", ""),
        ("ls", "ls -l"),
        ("\n```\n", "\n```\n\n多余"),
    ];
    for (kept, changed) in slips {
        assert!(drift(&outline(english), &outline(&chinese.replace(kept, changed))).is_some(), "{kept}");
    }
}
