//! Importing a file, and the report of what came in.

use turnwise_flow::{Fault, file, words};

use super::{import::FoundFlow, records::Library};
use crate::{
    api::{Imported, ImportedItem, ItemKind},
    files::stem,
};

impl Library {
    /// Brings in a flow file of our own format.
    pub fn import_file(&self, name: &str, text: &str) -> Result<Vec<ImportedItem>, Fault> {
        require_steps(text)?;
        self.import_and_report(vec![FoundFlow::written(&stem(name), text)])
    }

    /// Stores flows, and reports each with its problems.
    pub fn import_and_report(&self, flows: Vec<FoundFlow>) -> Result<Vec<ImportedItem>, Fault> {
        let items = self.import(flows)?.into_iter().map(|imported| {
            let view = self.view(&imported.id, None, None)?;
            let name = view.entry.name;
            let problems = view.document.problems;
            Ok(ImportedItem {
                what: ItemKind::Flow,
                id: imported.id,
                name,
                status: imported.status,
                note: imported.note,
                problems,
            })
        });
        items.collect()
    }

    /// A flow may call one from a later file, so its problems are known only once all files are in.
    pub fn recheck(&self, files: &mut [Imported]) {
        for item in files.iter_mut().flat_map(|file| &mut file.items) {
            let stale = item.what == ItemKind::Flow && !item.problems.is_empty();
            if stale && let Ok(view) = self.view(&item.id, None, None) {
                item.problems = view.document.problems;
            }
        }
    }
}

/// A faulty flow is kept, but a file that is no flow at all is not.
fn require_steps(text: &str) -> Result<(), Fault> {
    let value = file::read_value(text).map_err(|problem| {
        let message = match problem.line {
            Some(line) => problem.message.within(words!(library.line, line)),
            None => problem.message,
        };
        Fault::new(problem.code, message)
    })?;
    if value["steps"].is_object() || value["steps"].is_array() {
        return Ok(());
    }
    Err(Fault::new("not-a-flow", words!(library.not_a_flow_file)))
}
