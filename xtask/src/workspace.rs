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
    // The tests of installing run this program on other trees than the one that it was built in.
    let own_folder = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    let root = Path::new(&own_folder).parent().context("xtask is inside the checkout")?;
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

/// Cargo with these space-separated arguments, and without the variables that describe this program's own package.
/// Build scripts watch those, so their crates would be rebuilt each time one went between `cargo` and `cargo xtask`.
pub fn cargo<'a>(sh: &'a Shell, line: &str) -> Cmd<'a> {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let own = names.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"));
    own.fold(sh.cmd("cargo").args(line.split(' ')), Cmd::env_remove)
}

pub fn npm(sh: &Shell) -> Result<Cmd<'_>> {
    // On Windows npm is a script, which only a search that knows PATHEXT finds.
    let npm = which::which("npm").context("npm is missing. Install Node.js 20 or newer: https://nodejs.org")?;
    Ok(sh.cmd(npm))
}

pub fn read_json(sh: &Shell, path: &str) -> Result<Value> {
    serde_json::from_str(&sh.read_file(path)?).with_context(|| format!("{path} is not JSON"))
}
