//! `diff`, `undo` and `apply`, and a fork's question about the files.

use std::io::{self, IsTerminal};

use clap::Args;
use console::style;
use tokio::io::{AsyncBufReadExt, BufReader};
use turnwise_engine::{
    Engine,
    api::{ApplyChanges, FileChange, FileChangeKind, ForkFiles, ListChanges, ListForkFiles, MergedFiles, UndoChanges},
};
use turnwise_flow::{Fault, Words, words};

use crate::{Outcome, checkpoint::is_person, help::described, say, status};

#[derive(Args)]
pub struct Part {
    #[arg(help = described(|| words!(help.run_id)))]
    run: String,
    #[arg(help = described(|| words!(changes.help_step)))]
    step: Option<String>,
    #[arg(help = described(|| words!(changes.help_visit)))]
    #[arg(long, value_name = "N")]
    visit: Option<u32>,
    #[arg(help = described(|| words!(changes.help_json)))]
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    part: Part,
    #[arg(help = described(|| words!(changes.help_stat)))]
    #[arg(long)]
    stat: bool,
}

#[derive(Args)]
pub struct Merge {
    #[command(flatten)]
    part: Part,
    #[arg(help = described(|| words!(changes.help_dry_run)))]
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Undo {
    #[command(flatten)]
    merge: Merge,
    #[arg(help = described(|| words!(changes.help_redo)))]
    #[arg(long)]
    redo: bool,
}

pub async fn diff(engine: &Engine, Diff { part, stat }: Diff) -> Outcome {
    let request = ListChanges { id: part.run, step: part.step, visit: part.visit };
    let changed = engine.call(request.clone()).await?;
    if part.json {
        return say::json(&changed).map(|()| 0);
    }
    let notes = [
        changed.untracked.as_ref().map(|fault| words!(changes.not_recorded, fault)),
        (!changed.tracked && changed.untracked.is_none()).then(|| words!(changes.not_tracked)),
        (changed.tracked && changed.files.is_empty()).then(|| words!(changes.no_file_changed)),
        changed.together.then(|| words!(changes.note_together)),
        changed.undone.then(|| words!(changes.note_undone)),
        (changed.isolated && !changed.applied).then(|| words!(changes.note_isolated)),
    ];
    for note in notes.into_iter().flatten() {
        say::note(say::plain(note.local()));
    }
    if stat {
        say::bytes(lines_for(&changed.files).as_bytes())?;
    } else if io::stdout().is_terminal() {
        let patch = request.patch(engine, false).await?;
        say::bytes(say::plain(&String::from_utf8_lossy(&patch)).lines().map(coloured).collect::<String>().as_bytes())?;
    } else {
        say::bytes(&request.patch(engine, true).await?)?;
    }
    Ok(0)
}

fn coloured(line: &str) -> String {
    let styled = match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'd', ..] => style(line).bold(),
        [b'+', ..] => style(line).green(),
        [b'-', ..] => style(line).red(),
        [b'@', ..] => style(line).cyan(),
        _ => style(line),
    };
    format!("{styled}\n")
}

/// A line for each file, with Git's letters.
fn lines_for(files: &[FileChange]) -> String {
    let line = |file: &FileChange| {
        let letter = match file.kind {
            FileChangeKind::Added => 'A',
            FileChangeKind::Modified => 'M',
            FileChangeKind::Deleted => 'D',
        };
        let counts = if file.binary { String::new() } else { format!("  +{} -{}", file.added, file.removed) };
        format!("{letter} {}{counts}\n", say::result(&file.path))
    };
    files.iter().map(line).collect()
}

pub async fn undo(engine: &Engine, Undo { merge, redo }: Undo) -> Outcome {
    let Merge { part: Part { run, step, visit, json }, dry_run } = merge;
    let merged = engine.call(UndoChanges { id: run, step, visit, redo: Some(redo), preview: Some(dry_run) }).await?;
    let count = merged.files.len();
    let done = if redo { words!(changes.redone, count) } else { words!(changes.undone, count) };
    report(&merged, json, (!dry_run).then_some(done))
}

pub async fn apply(engine: &Engine, merge: Merge) -> Outcome {
    let Merge { part: Part { run, step, visit, json }, dry_run } = merge;
    let merged = engine.call(ApplyChanges { id: run, step, visit, preview: Some(dry_run) }).await?;
    report(&merged, json, (!dry_run).then(|| words!(changes.applied, count = merged.files.len())))
}

/// `done` is absent for a preview.
fn report(merged: &MergedFiles, json: bool, done: Option<Words>) -> Outcome {
    if json {
        say::json(merged)?;
    } else {
        say::bytes(lines_for(&merged.files).as_bytes())?;
        say::note(say::plain(
            done.or_else(|| conflicts_in(merged)).unwrap_or_else(|| words!(changes.only_shown)).local(),
        ));
    }
    Ok(status(merged.conflicts.is_empty()))
}

fn conflicts_in(merged: &MergedFiles) -> Option<Words> {
    (!merged.conflicts.is_empty()).then(|| words!(changes.would_conflict, files = Words::list(&merged.conflicts)))
}

/// Asks a person at the terminal, if the fork's redone steps have changed files. Otherwise the engine has the say.
pub async fn ask_about_files(engine: &Engine, fork: ListForkFiles) -> Result<Option<ForkFiles>, Fault> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal() && is_person()) {
        return Ok(None);
    }
    let merged = engine.call(fork).await?;
    if merged.files.is_empty() && merged.conflicts.is_empty() {
        return Ok(None);
    }
    say::note(words!(changes.fork_would_restore).local());
    say::aside(&say::indented(&lines_for(&merged.files), "  "));
    if let Some(conflicts) = conflicts_in(&merged) {
        say::note(say::plain(conflicts.local()));
    }
    let mut keyboard = BufReader::new(tokio::io::stdin()).lines();
    loop {
        say::aside(&format!("{} ", words!(changes.fork_question).local()));
        let Ok(Some(answer)) = keyboard.next_line().await else { return Ok(None) };
        match answer.trim().to_lowercase().as_str() {
            "r" | "restore" => return Ok(Some(ForkFiles::Restore)),
            "k" | "keep" => return Ok(Some(ForkFiles::Keep)),
            _ => {}
        }
    }
}
