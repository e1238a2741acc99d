//! The file of a `save_to`.

use tokio::{fs::File, io::AsyncWriteExt};
use turnwise_flow::{Fault, effect::Destination};

use super::draft::{Draft, failure, full_path};

/// Dropping it before it is whole leaves nothing behind.
pub struct Download {
    draft: Draft,
    file: File,
}

impl Download {
    pub fn begin(destination: &Destination) -> Result<Self, Fault> {
        let draft = Draft::begin(full_path(destination, "save_to")?, destination, uuid::Uuid::new_v4())?;
        let file = draft.file.try_clone().map_err(|error| failure(draft.path(), error))?;
        Ok(Self { draft, file: File::from_std(file) })
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.file.write_all(bytes).await.map_err(|error| failure(self.draft.path(), error))
    }

    /// Gives the file's full path.
    pub async fn finish(mut self) -> Result<String, Fault> {
        let path = self.draft.path().to_owned();
        self.file.flush().await.map_err(|error| failure(&path, error))?;
        self.file.sync_all().await.map_err(|error| failure(&path, error))?;
        self.draft.finish().map(|()| path.display().to_string())
    }
}
