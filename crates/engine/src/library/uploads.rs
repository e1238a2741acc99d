//! Attachments that were uploaded in the editor. The store holds them by hash, and a file holds them under `uploads`.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use turnwise_flow::{Action, Attachment, Fault, Flow, words};
use turnwise_store::{Store, sha256};

/// The contents of a flow's `uploads`.
pub fn unpack(flow: &Flow) -> Result<Vec<Vec<u8>>, Fault> {
    let content = |(hash, written): (&String, &String)| {
        let bytes = BASE64_STANDARD.decode(written.trim()).ok().filter(|bytes| sha256(bytes) == *hash);
        bytes.ok_or_else(|| Fault::new("invalid-file", words!(sharing.bad_upload, hash)))
    };
    flow.uploads.iter().map(content).collect()
}

pub fn keep(store: &Store, contents: &[Vec<u8>]) -> Result<(), Fault> {
    for content in contents {
        store.put_blob(content)?;
    }
    Ok(())
}

/// The `uploads` for the attachments of a flow that the store has.
pub fn pack(store: &Store, flow: &Flow) -> Result<Vec<(String, String)>, Fault> {
    let attachments = flow.all_steps().flat_map(|(_, step)| match &step.action {
        Action::Prompt(prompt) => prompt.attachments.as_slice(),
        _ => &[],
    });
    let mut packed: Vec<(String, String)> = Vec::new();
    for attachment in attachments {
        if let Attachment::Blob { blob, .. } = attachment
            && packed.iter().all(|(hash, _)| hash != blob)
            && let Some(bytes) = store.blob(blob)?
        {
            packed.push((blob.clone(), BASE64_STANDARD.encode(bytes)));
        }
    }
    Ok(packed)
}
