//! `import`, `export`, `list`, `publish` and `allow-secrets`.

use std::path::{Path, PathBuf};

use turnwise_engine::{
    Engine,
    api::{
        AllowSecrets, Entry, EntryView, ExportEntry, GetEntry, ImportFile, ImportFiles, Imported, ListLibrary, Publish,
        Release,
    },
    carried,
    files::is_cases,
};
use turnwise_flow::{Fault, Reference, Words, file, words};

use crate::{Outcome, args, checkpoint, files, home, say, status};

/// With `to_run`, a reference without a version means what it means in a `call`, and otherwise the highest version.
pub async fn entry(engine: &Engine, reference: &str, to_run: bool) -> Result<EntryView, Fault> {
    let Reference { id, version } = reference.parse()?;
    let version = version.map(|version| version.to_string()).or(to_run.then(|| "latest".into()));
    engine.call(GetEntry { id, version, cwd: Some(home::cwd()?) }).await
}

pub async fn bring_in(engine: &Engine, paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Imported>, Fault> {
    let (mut files, mut outcomes) = (Vec::new(), Vec::new());
    for path in paths {
        let name = path.to_string_lossy().into_owned();
        let with_files =
            |text| carried::whole_text(text, || carried::folder_of(&path)).map_err(|fault| fault.within(&name));
        match files::read_up_to(&path, turnwise_interop::FILE_BYTES).and_then(with_files) {
            Ok(text) => files.push(ImportFile { name, text }),
            Err(fault) => outcomes.push(Imported { file: name, refused: Some(fault), items: Vec::new() }),
        }
    }
    outcomes.extend(engine.call(ImportFiles { files }).await?);
    Ok(outcomes)
}

pub async fn import(engine: &Engine, args: args::Files) -> Outcome {
    let outcomes = bring_in(engine, files::expand(&args.paths, |path| !is_cases(path))?).await?;
    for imported in &outcomes {
        if args.json {
            say::json(&in_json(imported))?;
            continue;
        }
        if let Some(fault) = &imported.refused {
            say::fault(fault);
        }
        for item in &imported.items {
            let line = words!(terminal.imported, status = say::name(item.status), id = item.id, file = imported.file);
            let note = item.note.as_ref().map(|note| words!(joints.aside, note)).unwrap_or_default();
            say::out(say::plain((line + note).local()))?;
            files::report(Path::new(&imported.file), "", &item.problems);
        }
    }
    Ok(status(outcomes.iter().all(|imported| imported.refused.is_none())))
}

/// A program gets each note as an English text.
fn in_json(imported: &Imported) -> serde_json::Value {
    let mut json = serde_json::json!(imported);
    for (at, item) in imported.items.iter().enumerate() {
        if let Some(note) = &item.note {
            json["items"][at]["note"] = note.as_str().into();
        }
    }
    json
}

pub async fn export(engine: &Engine, args: args::Export) -> Outcome {
    let view = entry(engine, &args.flow, args.flow.ends_with("@latest")).await?;
    let text =
        engine.call(ExportEntry { id: view.entry.id, version: Some(view.version), cwd: Some(home::cwd()?) }).await?;
    match (args.json, file::parse(&text).flow) {
        (false, _) => say::out(say::result(&text))?,
        (true, Some(flow)) => say::out(format!("{:#}", serde_json::json!(flow)))?,
        (true, None) => {
            return Err(Fault::new("invalid-flow", words!(terminal.export_has_errors, flow = args.flow)));
        }
    }
    Ok(0)
}

pub async fn list(engine: &Engine, json: bool) -> Outcome {
    let entries = engine.call(ListLibrary { cwd: Some(home::cwd()?) }).await?;
    if json {
        entries.iter().try_for_each(say::json)?;
    } else if entries.is_empty() {
        say::note(words!(terminal.library_empty).local());
    } else {
        let row = |entry: Entry| {
            let version = match &entry.published {
                _ if entry.file.is_some() => words!(terminal.file).to_local(),
                Some(published) if *published == entry.latest => entry.latest,
                Some(published) => words!(terminal.published_and_draft, published, draft = entry.latest).to_local(),
                None => words!(terminal.draft, draft = entry.latest).to_local(),
            };
            [say::plain(&entry.id), version, say::brief(&entry.name, 40), say::brief(&entry.description, 70)]
        };
        say::table(words!(terminal.library_columns), entries.into_iter().map(row))?;
    }
    Ok(0)
}

pub async fn publish(engine: &Engine, args: args::Publish) -> Outcome {
    let release = args.major.then_some(Release::Major).or(args.minor.then_some(Release::Minor));
    let view = engine.call(Publish { id: args.id, release, changelog: args.message, ..Default::default() }).await?;
    say::out(format_args!("{}@{}", view.entry.id, view.version)).map(|()| 0)
}

pub async fn allow_secrets(engine: &Engine, reference: &str) -> Outcome {
    checkpoint::require_person(words!(terminal.deed_allow_secrets))?;
    let EntryView { entry, version, revision, secrets, .. } = entry(engine, reference, true).await?;
    let secrets = if secrets.is_empty() { words!(terminal.unnamed_secrets) } else { Words::list(secrets) };
    let allowed = words!(terminal.may_read, id = entry.id, version, secrets);
    engine.call(AllowSecrets { id: entry.id, version, revision: Some(revision), cwd: Some(home::cwd()?) }).await?;
    say::out(say::plain(allowed.local())).map(|()| 0)
}
