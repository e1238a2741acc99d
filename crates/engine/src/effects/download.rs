//! The file of a `save_to`. The engine is in no sandbox, so it keeps to the run's policy by itself.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use cap_std::{ambient_authority, fs::Dir};
use tokio::{fs::File, io::AsyncWriteExt};
use turnwise_flow::{Fault, effect::Destination};

use super::environment::expand;

/// Written under another name until it is whole. Dropping it before that leaves nothing behind.
pub struct Download {
    path: PathBuf,
    folder: Dir,
    draft: String,
    file: File,
}

impl Download {
    pub fn begin(destination: &Destination) -> Result<Self, Fault> {
        let path =
            without_dots(&Path::new(&destination.cwd).join(expand(&destination.path, "save_to", &[])?.to_string()));
        let refusal = |why: &str| Fault::new("save-failed", format!("{} cannot be written: {why}", path.display()));
        let parent = path.parent().filter(|_| !path.is_dir()).ok_or_else(|| refusal("it is a folder"))?;
        let scratch = Path::new(&destination.scratch);
        let mut roots = [scratch].into_iter().chain(destination.workspace.as_deref().map(Path::new));
        let folder = match roots.find_map(|root| Some((root, parent.strip_prefix(root).ok()?))) {
            // A confined command may be able to put a link in this folder's place.
            Some((root, _)) if root == scratch && scratch.is_symlink() => return Err(refusal("`run.dir` is a link")),
            Some((root, inside)) => folder_beneath(root, inside),
            None if destination.is_confined => return Err(refusal("the run's sandbox policy does not allow it")),
            None => fs::create_dir_all(parent).and_then(|()| Dir::open_ambient_dir(parent, ambient_authority())),
        };
        let draft = format!(".turnwise-{}", uuid::Uuid::new_v4());
        let opened = folder.and_then(|folder| Ok((folder.create(&draft)?, folder)));
        let (file, folder) = opened.map_err(|error| refusal(&error.to_string()))?;
        Ok(Self { path, folder, draft, file: File::from_std(file.into_std()) })
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.file.write_all(bytes).await.map_err(|error| self.failure(&error))
    }

    /// Gives the file's full path. A link that has its name is replaced, not followed.
    pub async fn finish(mut self) -> Result<String, Fault> {
        let name = self.path.file_name().unwrap_or_default();
        let saved = async {
            self.file.flush().await?;
            self.file.sync_all().await?;
            self.folder.rename(&self.draft, &self.folder, name)
        };
        saved.await.map_err(|error| self.failure(&error))?;
        Ok(self.path.display().to_string())
    }

    fn failure(&self, error: &io::Error) -> Fault {
        Fault::new("save-failed", format!("{} cannot be written: {error}", self.path.display()))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.draft);
    }
}

/// Makes and opens a folder, and follows no link that leads out of `root`.
fn folder_beneath(root: &Path, inside: &Path) -> io::Result<Dir> {
    let root = Dir::open_ambient_dir(root, ambient_authority())?;
    if inside.as_os_str().is_empty() {
        return Ok(root);
    }
    root.create_dir_all(inside)?;
    root.open_dir(inside)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
