//! The flows that a file calls and that lie beside it.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use turnwise_engine::files::{EXTENSIONS, may_be_flow, stem};
use turnwise_flow::{Fault, Flow, Reference, words};

use crate::files::{self, Found};

/// The flow file with this id in the folder of `caller`. A file is not its own neighbour, so it can call the library's
/// flow of the same id.
pub fn file_for(caller: &Path, id: &str) -> Option<PathBuf> {
    if caller == "-" || stem(caller) == id {
        return None;
    }
    let mut candidates = EXTENSIONS.iter().map(|extension| caller.with_file_name(format!("{id}.{extension}")));
    let is_flow = |path: &Path| files::read(path).map_or(true, |text| may_be_flow(&text));
    candidates.find(|path| stem(path) == id && path.is_file() && is_flow(path))
}

/// By id, the neighbours of the file `caller` that its `flow` calls, directly or not.
pub fn called_by(caller: &Path, flow: &Flow) -> Result<HashMap<String, Flow>, Fault> {
    let references = |flow: &Flow| flow.calls().into_iter().filter_map(|call| call.parse().ok()).collect::<Vec<_>>();
    let mut left: Vec<Reference> = references(flow);
    let mut seen = HashSet::new();
    let mut neighbours = HashMap::new();
    while let Some(Reference { id, version }) = left.pop() {
        // Only the library has versions.
        if version.is_some() || !seen.insert(id.clone()) {
            continue;
        }
        let Some(path) = file_for(caller, &id) else { continue };
        let Some(found) = Found::all_in(&path)?.into_iter().find(|found| found.id == id) else { continue };
        if found.errors() > 0 {
            found.report();
            return Err(Fault::new("invalid-flow", words!(sharing.bad_neighbour, reference = id, path)));
        }
        let flow = found.parsed.flow.unwrap_or_default();
        left.extend(references(&flow));
        neighbours.insert(id, flow);
    }
    Ok(neighbours)
}
