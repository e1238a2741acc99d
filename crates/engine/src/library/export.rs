//! A flow as one file that another library can take in whole.

use turnwise_flow::{Fault, file, limits, words};

use super::{records::Library, uploads};
use crate::api::{EntryView, ExportEntry};

impl Library {
    /// A version's text, with the flow's present name, description and tags, and its uploaded attachments.
    pub(crate) fn export(&self, request: ExportEntry) -> Result<String, Fault> {
        let EntryView { entry, document, .. } =
            self.load(&request.id, request.version.as_deref(), request.cwd.as_deref())?;
        let Some(flow) = &document.flow else { return Ok(document.text) };
        let packed = self.read(|store| uploads::pack(store, flow))?;
        let text = file::amend(&document.text, |flow| {
            // An import names a flow that has no name by its id.
            if !flow.name.is_empty() || entry.name != entry.id {
                flow.name = entry.name;
            }
            flow.description = entry.description;
            flow.tags = entry.tags;
            flow.uploads.extend(packed);
        });
        if text.len() > limits::FILE_BYTES {
            let message = words!(sharing.export_too_large, flow = request.id, most = limits::FILE_BYTES >> 20);
            return Err(Fault::new("too-large", message));
        }
        Ok(text)
    }
}
