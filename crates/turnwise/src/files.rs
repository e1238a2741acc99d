//! Finding and reading files, and pointing at what is wrong in them.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use console::{measure_text_width, style};
use serde::de::DeserializeOwned;
use serde_json::json;
use turnwise_engine::{
    api::Source,
    carried,
    files::{self, has_flow_extension, is_cases, stem, unreadable},
};
use turnwise_flow::{Fault, Json, Parsed, Problem, file, limits, words};

use crate::{Outcome, args, calls, say, status};

pub fn read(path: &Path) -> Result<String, Fault> {
    read_up_to(path, limits::FILE_BYTES)
}

/// `-` is standard input.
pub fn read_up_to(path: &Path, limit: usize) -> Result<String, Fault> {
    if path == "-" { files::read_from(io::stdin(), path, limit) } else { files::read(path, limit) }
}

/// A YAML or JSON file that is not a flow.
pub fn read_data<T: DeserializeOwned>(path: &Path) -> Result<T, Fault> {
    read_data_for(path, &Json::Null)
}

/// `schema` says which of its numbers are meant as text, and which as numbers.
pub fn read_data_for<T: DeserializeOwned>(path: &Path, schema: &Json) -> Result<T, Fault> {
    let value = file::read_data(&read(path)?, schema)
        .map_err(|problem| Fault::new(&problem.code, problem.described().within(place(path, &problem))))?;
    serde_path_to_error::deserialize(value)
        .map_err(|error| Fault::new("invalid-input", words!(files.misfit, why = error.to_string()).within(path)))
}

/// The files among `paths`, and the wanted YAML and JSON files below the folders among them.
pub fn expand(paths: &[PathBuf], wanted: fn(&Path) -> bool) -> Result<Vec<PathBuf>, Fault> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let start = files.len();
        walk(path, &mut |file| {
            if has_flow_extension(&file) && wanted(&file) {
                files.push(file);
            }
        })?;
        if files.len() == start {
            return Err(Fault::new("not-found", words!(terminal.no_file_in, path)));
        }
        files[start..].sort();
    }
    Ok(files)
}

fn walk(folder: &Path, found: &mut dyn FnMut(PathBuf)) -> Result<(), Fault> {
    for entry in fs::read_dir(folder)
        .and_then(Iterator::collect::<io::Result<Vec<_>>>)
        .map_err(|error| unreadable(folder, error))?
    {
        let name = entry.file_name().to_string_lossy().into_owned();
        if (name.starts_with('.') && name != ".turnwise") || ["node_modules", "target"].contains(&&*name) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&entry.path(), found)?
        } else {
            found(entry.path())
        }
    }
    Ok(())
}

/// A flow from a file: one of ours, or one translated from an older plugin's.
pub struct Found {
    pub id: String,
    pub path: PathBuf,
    pub source: Source,
    pub parsed: Parsed,
}

impl Found {
    pub fn all_in(path: &Path) -> Result<Vec<Self>, Fault> {
        let text = read(path)?;
        let parsed = carried::parse(&text, || carried::folder_of(path));
        if parsed.flow.is_some() {
            return Ok(vec![Self { id: stem(path), path: path.into(), source: Source::Text(text), parsed }]);
        }
        let found = turnwise_interop::read_file(&path.to_string_lossy(), &text)?.into_iter().map(|found| {
            let mut parsed = found.source.parse();
            parsed.problems.extend(found.problems);
            Self { id: found.id, path: path.into(), source: found.source, parsed }
        });
        Ok(found.collect())
    }

    pub fn errors(&self) -> usize {
        self.parsed.problems.iter().filter(|problem| problem.is_error()).count()
    }

    pub fn report(&self) {
        match &self.source {
            Source::Text(text) => report(&self.path, text, &self.parsed.problems),
            Source::Flow(_) => report(
                Path::new(words!(terminal.flow_in_file, path = self.path, id = self.id).local()),
                "",
                &self.parsed.problems,
            ),
        }
    }
}

fn place(path: &Path, problem: &Problem) -> String {
    let numbers: String =
        [problem.line, problem.column].into_iter().flatten().map(|number| format!(":{number}")).collect();
    format!("{}{numbers}", path.display())
}

/// Prints each problem with its line of `text`.
pub fn report(path: &Path, text: &str, problems: &[Problem]) {
    let lines: Vec<&str> = if problems.is_empty() { Vec::new() } else { text.lines().collect() };
    for problem in problems {
        let label = style(format!("{}[{}]", say::name(problem.severity).local(), problem.code)).bold().for_stderr();
        let label = if problem.is_error() { label.red() } else { label.yellow() };
        let mut message = format!("{}: {label}: {}", place(path, problem), say::plain(problem.described().local()));
        if let Some(number) = problem.line
            && let Some(line) = lines.get((number as usize).wrapping_sub(1)).filter(|line| line.len() <= 400)
        {
            let line = say::plain(line).replace('\t', " ");
            let before: String = line.chars().take(problem.column.unwrap_or(1).saturating_sub(1) as usize).collect();
            message += &format!("\n{number:>5} | {line}\n      | {}^", " ".repeat(measure_text_width(&before)));
        }
        say::note(message);
    }
}

pub async fn check(args: &args::Files) -> Outcome {
    let mut files = Vec::new();
    for path in expand(&args.paths, |path| !is_cases(path))? {
        let flows = Found::all_in(&path).unwrap_or_else(|fault| {
            vec![Found {
                id: String::new(),
                path: path.clone(),
                source: Source::default(),
                parsed: Problem::from(fault).into(),
            }]
        });
        files.push((path, flows));
    }
    calls::check(&mut files).await?;
    let mut all_sound = true;
    for (path, flows) in files {
        let sound = flows.iter().all(|found| found.errors() == 0);
        all_sound &= sound;
        if args.json {
            let problems: Vec<_> = flows.iter().flat_map(|found| &found.parsed.problems).collect();
            say::json(&json!({ "file": path.to_string_lossy(), "ok": sound, "problems": problems }))?;
            continue;
        }
        for found in &flows {
            found.report();
        }
        if sound {
            say::out(words!(terminal.sound, path).local())?;
        }
    }
    Ok(status(all_sound))
}
