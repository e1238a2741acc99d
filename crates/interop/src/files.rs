//! Telling what kind of file a text is, and bringing it into the library.

use turnwise_engine::{Engine, Handler, files::stem, library::FoundFlow};
use turnwise_flow::{Fault, Json, file, limits};

use crate::{
    api::{ImportFiles, Imported, ImportedItem, ItemKind},
    flow_queue,
    pipeline::{self, file::Taken},
};

/// dsh-pipeline keeps its run history in the same file as its flows.
pub const FILE_BYTES: usize = 8 * limits::FILE_BYTES;

enum Format {
    Own,
    Pipelines(Json),
    Graph(Json),
}

fn detect(text: &str) -> Result<Format, Fault> {
    if text.len() > FILE_BYTES {
        return Err(Fault::new("too-large", format!("the file is larger than {} MiB", FILE_BYTES >> 20)));
    }
    let json = serde_json::from_str::<Json>(text.trim_start_matches('\u{FEFF}'));
    Ok(match json.ok().filter(|json| json.get("steps").is_none()) {
        Some(json) if json.get("pipelines").is_some() => Format::Pipelines(json),
        Some(json) if json.get("nodes").is_some() => Format::Graph(json),
        _ => Format::Own,
    })
}

/// The flows in a file of Turnwise, dsh-pipeline or dsh-flow-queue. What is neither plugin's is taken as a flow file,
/// so that checking its `source` says what is wrong with it, and where.
pub fn read_file(name: &str, text: &str) -> Result<Vec<FoundFlow>, Fault> {
    let flows = detect(text).and_then(|format| match format {
        Format::Own => Ok(vec![FoundFlow::written(&stem(name), text)]),
        Format::Pipelines(json) => pipeline::file::read(&json),
        Format::Graph(json) => flow_queue::read(name, &json).map(|flow| vec![flow]),
    });
    flows.map_err(|fault| named(name, fault))
}

fn named(name: &str, fault: Fault) -> Fault {
    Fault::new(fault.code, format!("{name}: {}", fault.message))
}

/// A faulty flow is kept, but a file that is no flow at all is not.
fn require_steps(text: &str) -> Result<(), Fault> {
    let value = file::read_value(text).map_err(|problem| {
        let place = problem.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        Fault::new(problem.code, place + &problem.message)
    })?;
    if value["steps"].is_object() || value["steps"].is_array() {
        return Ok(());
    }
    Err(Fault::new("not-a-flow", "it is not a flow file with `steps`, nor a file of dsh-pipeline or dsh-flow-queue"))
}

/// Brings in one file, whole or not at all.
pub(crate) fn import_text(
    engine: &Engine,
    name: &str,
    text: &str,
    taken: &mut Taken,
) -> Result<Vec<ImportedItem>, Fault> {
    let items = detect(text).and_then(|format| match format {
        Format::Own => require_steps(text).and_then(|()| keep(engine, vec![FoundFlow::written(&stem(name), text)])),
        Format::Pipelines(json) => pipeline::file::import(engine, &json, false, taken),
        Format::Graph(json) => keep(engine, vec![flow_queue::read(name, &json)?]),
    });
    items.map_err(|fault| named(name, fault))
}

/// Stores flows, and reports each with its problems.
pub(crate) fn keep(engine: &Engine, flows: Vec<FoundFlow>) -> Result<Vec<ImportedItem>, Fault> {
    let items = engine.library.import(flows)?.into_iter().map(|arrival| {
        let view = engine.library.view(&arrival.id, None, None)?;
        let (name, problems) = (view.entry.name, view.document.problems);
        Ok(ImportedItem {
            what: ItemKind::Flow,
            id: arrival.id,
            name,
            status: arrival.status,
            note: arrival.note,
            problems,
        })
    });
    items.collect()
}

pub(crate) fn outcome(file: String, result: Result<Vec<ImportedItem>, Fault>) -> Imported {
    Imported { file, refused: result.as_ref().err().cloned(), items: result.unwrap_or_default() }
}

/// A flow may call one from a later file, so its problems are known only once all files are in.
pub(crate) fn review(engine: &Engine, files: &mut [Imported]) {
    for item in files.iter_mut().flat_map(|file| &mut file.items) {
        let stale = item.what == ItemKind::Flow && !item.problems.is_empty();
        if stale && let Ok(view) = engine.library.view(&item.id, None, None) {
            item.problems = view.document.problems;
        }
    }
}

impl Handler for ImportFiles {
    async fn handle(self, engine: &Engine) -> Result<Vec<Imported>, Fault> {
        let import = |file: &crate::api::ImportFile| {
            outcome(file.name.clone(), import_text(engine, &file.name, &file.text, &mut Taken::default()))
        };
        let mut files: Vec<Imported> = self.files.iter().map(import).collect();
        review(engine, &mut files);
        Ok(files)
    }
}
