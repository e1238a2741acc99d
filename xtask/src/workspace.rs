//! Where things are in the checkout.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Cmd, Shell};

/// A shell in the checkout's root, with the npm packages' programs on `PATH`: DSH looks for pnpm there.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask is inside the checkout")?;
    sh.change_dir(root);
    let path = env::var_os("PATH").unwrap_or_default();
    let tools = root.join("node_modules").join(".bin");
    sh.set_var("PATH", env::join_paths([tools].into_iter().chain(env::split_paths(&path)))?);
    Ok(sh)
}

pub fn target(sh: &Shell) -> PathBuf {
    sh.current_dir().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn executable(sh: &Shell, profile: &str, name: &str) -> PathBuf {
    target(sh).join(profile).join(name).with_extension(env::consts::EXE_EXTENSION)
}

pub fn npm(sh: &Shell) -> Result<Cmd<'_>> {
    // On Windows npm is a script, which only a search that knows PATHEXT finds.
    let npm = which::which("npm").context("npm is missing. Install Node.js 20 or newer: https://nodejs.org")?;
    Ok(sh.cmd(npm))
}

pub fn read_json(sh: &Shell, path: &str) -> Result<Value> {
    serde_json::from_str(&sh.read_file(path)?).with_context(|| format!("{path} is not JSON"))
}
