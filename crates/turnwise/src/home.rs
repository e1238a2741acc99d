//! Where the store and DSH keep their files.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use tempfile::TempDir;
use turnwise_engine::{Engine, protocol::Registry};
use turnwise_flow::{Fault, Words, words};

pub fn open(home: &Path) -> Result<Engine, Fault> {
    let mut registry = Registry::default();
    turnwise_engine::register(&mut registry);
    turnwise_interop::register(&mut registry);
    Ok(Engine::open(home, registry)?.with_translator(&turnwise_interop::OldPlugins))
}

/// An engine on a store that goes with the folder.
pub fn scratch() -> Result<(TempDir, Engine), Fault> {
    let folder = TempDir::with_prefix("turnwise-").map_err(|error| no_folder(Words::verbatim(error.to_string())))?;
    let engine = open(folder.path())?;
    Ok((folder, engine))
}

pub fn turnwise() -> Result<PathBuf, Fault> {
    setting("TURNWISE_HOME").map_or_else(|| Ok(dsh()?.join("turnwise")), resolve)
}

pub fn dsh() -> Result<PathBuf, Fault> {
    resolve(setting("DSH_HOME").unwrap_or_else(|| "~/.dsh".into()))
}

/// The folder that the command was started in.
pub fn cwd() -> Result<String, Fault> {
    let cwd = env::current_dir().map_err(|error| no_folder(words!(terminal.unusable_folder, error)))?;
    let not_unicode = |_| no_folder(words!(terminal.folder_not_unicode));
    cwd.into_os_string().into_string().map_err(not_unicode)
}

/// A path in the environment. A blank one counts as unset.
pub fn setting(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.to_string_lossy().trim().is_empty()).map(PathBuf::from)
}

fn resolve(path: PathBuf) -> Result<PathBuf, Fault> {
    let expanded = path.strip_prefix("~").map_or(Some(path.clone()), |rest| Some(env::home_dir()?.join(rest)));
    let absolute = expanded.and_then(|path| path::absolute(path).ok());
    absolute.ok_or_else(|| no_folder(words!(terminal.no_home, path)))
}

fn no_folder(message: Words) -> Fault {
    Fault::new("no-folder", message)
}
