//! Whether a trigger's own run has written a file.
//!
//! The system does not say who wrote one, and people add files while runs work. So a file is a run's own if it changed
//! while a step that can write was at work, and either it is the file that set the run off or that step names it.
//! Once the run's file has been taken away, another of its name is a new one.

use std::{collections::HashMap, path::Path, sync::Arc};

use regex::{Regex, escape};
use turnwise_flow::{Fault, Flow, StepKind};
use turnwise_machine::{
    Millis,
    record::{Hold, Visit, VisitRecord, VisitState},
};
use turnwise_store::{Store, Work};

use super::listing::File;

/// The clock of files is coarser than ours.
const SLACK: Millis = 50;
/// What a shell or a script puts a value in for: `$name`, `${name%.csv}`, `$(date +%s)`, `{name}`, `%s`.
const SUBSTITUTION: &str = r"(?:[$`{%][^\n;|&<>]{0,80})";

#[derive(Debug, PartialEq)]
pub(super) enum Author<'a> {
    Run(&'a str),
    /// This run was at work, and nothing else points to it.
    Maybe(&'a str),
    Other,
}

/// A step that could write files, and when it did its work.
struct Writing {
    run: String,
    /// The file that set its run off.
    source: String,
    from: Millis,
    until: Millis,
    /// It works in a copy of the workspace, so the run's file is out of its way.
    is_isolated: bool,
    /// Its command, prompt or path, without quotes.
    request: String,
}

pub(super) struct Writes(Vec<Writing>);

impl Writes {
    pub fn between(store: &Store, armed: &str, from: Millis, until: Millis) -> Result<Self, Fault> {
        let mut writings = Vec::new();
        for Work { run, trigger, visits } in store.work_between(armed, from.saturating_sub(SLACK), until + SLACK)? {
            let source = trigger.field("path")?.unwrap_or_default().text()?.unwrap_or_default();
            let mut flows = HashMap::new();
            for (owner, record) in visits.iter().filter(|(_, record)| does_own_work(record.visit.kind)) {
                if !flows.contains_key(owner) {
                    flows.insert(owner, flow_of(store, owner)?);
                }
                let visit = &record.visit;
                if !can_write(&flows[owner], &visit.step) {
                    continue;
                }
                writings.push(Writing {
                    run: run.clone(),
                    source: source.to_string(),
                    from: visit.started_at.saturating_sub(SLACK),
                    until: end_of_work(visit).saturating_add(SLACK),
                    is_isolated: visit.place.as_ref().is_some_and(|place| place.copy.is_some()),
                    request: request_of(record)?,
                });
            }
        }
        Ok(Self(writings))
    }

    /// `is_known` says that a file of this name was there before, and has not been away since.
    pub fn author_of(&self, file: &File, is_known: bool) -> Author<'_> {
        let wrote = |step: &&Writing| {
            if step.source == file.name { is_known && !step.is_isolated } else { step.names(&file.path) }
        };
        let mut at_work = self.0.iter().filter(|step| (step.from..=step.until).contains(&file.changed_at));
        match at_work.clone().find(wrote) {
            Some(step) => Author::Run(&step.run),
            None => at_work.next().map_or(Author::Other, |step| Author::Maybe(&step.run)),
        }
    }
}

fn flow_of(store: &Store, run: &str) -> Result<Arc<Flow>, Fault> {
    Ok(store.record(run)?.map(|record| record.plan.unit(&record.run.unit).flow.clone()).unwrap_or_default())
}

/// A step that an edit has taken out of the flow could have done anything.
fn can_write(flow: &Flow, step: &str) -> bool {
    flow.own_step(step).is_none() || flow.all_steps().any(|(id, inner)| *id == step && inner.action.may_change_files())
}

fn end_of_work(visit: &Visit) -> Millis {
    match (visit.state, &visit.hold) {
        (VisitState::Waiting, Some(Hold::Window { since, .. })) => *since,
        (VisitState::Running | VisitState::Waiting, _) => Millis::MAX,
        _ => visit.ended_at.or(visit.idle_since).unwrap_or(0),
    }
}

/// Whether a visit of this kind reaches outside the run by itself, and not through the steps inside it.
fn does_own_work(kind: StepKind) -> bool {
    matches!(kind, StepKind::Exec | StepKind::Write | StepKind::Fetch | StepKind::Command | StepKind::Apply)
        || kind.asks_model()
}

fn request_of(record: &VisitRecord) -> Result<String, Fault> {
    let input = record.input.clone().unwrap_or_default();
    let fields = input.fields()?.unwrap_or_default();
    let applied = input.field("files")?.unwrap_or_default().items()?.unwrap_or_default();
    let written = record.output.clone().unwrap_or_default().field("path")?;
    let mut texts = Vec::new();
    for value in fields.values().chain(applied.iter()).chain(&written) {
        texts.extend(value.text()?);
    }
    Ok(unquoted(&texts.join("\n")))
}

/// Makes a name read the same however a shell has it quoted.
fn unquoted(text: &str) -> String {
    let unescaped = text.replace("\\'", "").replace("\\\"", "").replace("\\$", "$").replace("\\`", "`");
    unescaped.replace(['"', '\''], "")
}

impl Writing {
    /// Whether it names a file other than the one that set its run off.
    fn names(&self, path: &Path) -> bool {
        let source = unquoted(&self.source);
        let path = unquoted(&path.to_string_lossy());
        let source_name = text(Path::new(&source).file_name());
        let name = text(Path::new(&path).file_name());
        // To say `Copy of b.csv` is not to say `b.csv`.
        let is_built_on_source = name != source_name && name.contains(source_name);
        let request = if is_built_on_source { self.request.clone() } else { self.request.replace(&source, "") };
        if name == source_name {
            // It was moved or copied to another folder.
            let folder = text(Path::new(&path).parent().and_then(Path::file_name));
            return !folder.is_empty() && says(&request, &escape(folder));
        }
        let pattern = pattern_for(Path::new(&path), Path::new(&source));
        says(&request, &escape(name)) || pattern.is_some_and(|pattern| says(&request, &pattern))
    }
}

/// Whether the request has this as a whole name.
fn says(request: &str, pattern: &str) -> bool {
    let name = Regex::new(&format!(r"(?:^|[\s/\\=>(,:`]){pattern}(?:$|[^A-Za-z0-9_.-]|\.(?:\s|$))"));
    name.is_ok_and(|name| name.is_match(request))
}

/// The file's name, with a substitution allowed for each number and for the name of the run's own file. `None` if no
/// word would be left to know it by.
fn pattern_for(path: &Path, source: &Path) -> Option<String> {
    let known = [text(source.file_name()), text(source.file_stem())].into_iter().filter(|name| !name.is_empty());
    let choices: Vec<String> = known.map(whole_word).chain([r"([0-9]+(?:[-_.:T][0-9]+)*)".to_owned()]).collect();
    let varying = Regex::new(&choices.join("|")).ok()?;

    let stem = text(path.file_stem());
    let mut pattern = String::new();
    let mut has_word = false;
    let mut done = 0;
    let mut add_fixed = |pattern: &mut String, fixed: &str| {
        has_word |= fixed.contains(char::is_alphabetic);
        *pattern += &escape(fixed);
    };
    for found in varying.captures_iter(stem) {
        let part = found.iter().skip(1).flatten().next()?;
        add_fixed(&mut pattern, &stem[done..part.start()]);
        pattern += &format!("(?:{}|{SUBSTITUTION})", escape(part.as_str()));
        done = part.end();
    }
    add_fixed(&mut pattern, &stem[done..]);
    has_word.then(|| pattern + &escape(&text(path.file_name())[stem.len()..]))
}

/// Captures the name where it is not the middle of a longer word. Signs and Chinese need nothing to set them apart.
fn whole_word(name: &str) -> String {
    let edge =
        |end: Option<char>| if end.is_some_and(|end| end.is_ascii_alphanumeric()) { r"(?:(?-u:\b)|_)" } else { "" };
    format!("{}({}){}", edge(name.chars().next()), escape(name), edge(name.chars().next_back()))
}

fn text(part: Option<&std::ffi::OsStr>) -> &str {
    part.and_then(|part| part.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn author(request: &str, path: &str, changed_at: Millis) -> &'static str {
        author_with("inbox/a.csv", request, path, changed_at)
    }

    fn author_with(source: &str, request: &str, path: &str, changed_at: Millis) -> &'static str {
        let request = unquoted(request);
        let step = Writing { run: "r".into(), source: source.into(), from: 10, until: 20, is_isolated: false, request };
        let file = File { path: path.into(), name: path.into(), stamp: String::new(), changed_at };
        match Writes(vec![step]).author_of(&file, true) {
            Author::Run(_) => "run",
            Author::Maybe(_) => "maybe",
            Author::Other => "other",
        }
    }

    #[test]
    fn a_file_that_a_working_step_names_is_its_own() {
        for (request, path) in [
            ("./clean.sh", "inbox/a.csv"),
            ("sort 'inbox/a.csv' > inbox/sorted.csv", "inbox/sorted.csv"),
            ("Write the totals to totals.csv.", "inbox/totals.csv"),
            ("cp 'inbox/a.csv' 'inbox/a.csv'.done.csv", "inbox/a.csv.done.csv"),
            (r#"f='inbox/a.csv'; sort "$f" > "${f%.csv}.out.csv""#, "inbox/a.out.csv"),
            (r#"sort "$f" > "${f%.csv}_clean.csv""#, "inbox/a_clean.csv"),
            (r#"cp "$f" "inbox/copy-$(basename "$f" .csv).csv""#, "inbox/copy-a.csv"),
            ("date > inbox/log-$(date +%F).csv", "inbox/log-2027-01-02.csv"),
            ("mv 'inbox/a.csv' inbox/done/", "inbox/done/a.csv"),
        ] {
            assert_eq!(author(request, path, 15), "run", "{request}");
            assert_eq!(author(request, path, 21), "other", "{request}");
        }
    }

    #[test]
    fn a_result_that_is_named_after_the_runs_file_is_its_own_whatever_that_is_called() {
        for stem in ["a (1)", "it's", "~$lock", "_a_", "销售 一月", "【急】表", "50%", "2027-01"] {
            let source = format!("inbox/{stem}.csv");
            let quoted = format!("'{}'", source.replace('\'', r"'\''"));
            for (request, path) in [
                (format!(r#"f={quoted}; sort "$f" > "${{f%.csv}}.out.csv""#), format!("inbox/{stem}.out.csv")),
                (format!(r#"f={quoted}; sort "$f" > "${{f%.csv}}结果.csv""#), format!("inbox/{stem}结果.csv")),
                (format!("cp {quoted} {quoted}.done.csv"), format!("{source}.done.csv")),
            ] {
                assert_eq!(author_with(&source, &request, &path, 15), "run", "{request}");
            }
        }
    }

    #[test]
    fn a_part_of_the_path_of_the_runs_file_names_no_other_file() {
        for (source, path) in [("inbox/Copy of b.csv", "inbox/b.csv"), ("inbox/old/b.csv", "inbox/b.csv")] {
            assert_eq!(author_with(source, &format!("wc -l '{source}'"), path, 15), "maybe", "{source}");
        }
    }

    #[test]
    fn a_file_that_comes_while_a_step_works_is_not_lost() {
        let request = r#"f='inbox/a.csv'; sleep 2; wc -l "$f" inbox/*.csv > "${f%.csv}.out.csv"; cat data.csv"#;
        for name in ["b.csv", "2.csv", "a2.csv", "a-2.csv", "a (1).csv", "f2.csv", "ta.csv", "out.csv", "new/a.csv"] {
            assert_eq!(author(request, &format!("inbox/{name}"), 15), "maybe", "{name}");
        }
    }
}
