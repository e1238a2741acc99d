//! Telling what kind of file a text is, and bringing it into the library.

use turnwise_engine::{Engine, api::ImportedItem, files::stem, library::FoundFlow};
use turnwise_flow::{Fault, Json, words};

use crate::{
    flow_queue,
    pipeline::{self, file::Taken},
    sweep::FILE_BYTES,
};

enum Format {
    Own,
    Pipelines(Json),
    Graph(Json),
}

fn detect(text: &str) -> Result<Format, Fault> {
    if text.len() > FILE_BYTES {
        return Err(Fault::new("too-large", words!(files.too_large, limit = FILE_BYTES >> 20)));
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
    flows.map_err(|fault| fault.within(name))
}

/// Brings in one file of either plugin, whole or not at all. `None` if it is neither's.
pub fn import(engine: &Engine, name: &str, text: &str, taken: &mut Taken) -> Option<Result<Vec<ImportedItem>, Fault>> {
    Some(match detect(text) {
        Ok(Format::Own) => return None,
        Ok(Format::Pipelines(json)) => pipeline::file::import(engine, &json, false, taken),
        Ok(Format::Graph(json)) => {
            flow_queue::read(name, &json).and_then(|flow| engine.library.import_and_report(vec![flow]))
        }
        Err(fault) => Err(fault),
    })
}
