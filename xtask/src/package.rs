//! Makes the bundle that DSH installs.

use std::{
    env::consts::{ARCH, OS},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use crate::{
    setup,
    workspace::{cargo, executable, npm, read_json, target},
};

/// Where `release` leaves the tree that it packed.
pub const RELEASE_TREE: &str = "dist/package";

pub fn release(sh: &Shell, engines: Option<&Path>) -> Result<PathBuf> {
    setup::npm_packages(sh)?;
    let tree = sh.current_dir().join(RELEASE_TREE);
    lay_out(sh, &tree)?;
    match engines {
        Some(engines) => copy(sh, engines, &tree.join("bin"))?,
        None => add_engine(sh, &release_engine(sh)?, &tree)?,
    }
    tarball(sh, &tree)
}

/// Packs the engine that the dev profile has built.
pub fn development(sh: &Shell) -> Result<PathBuf> {
    let tree = target(sh).join("bundle").join("package");
    lay_out(sh, &tree)?;
    add_engine(sh, &executable(sh, "debug", "turnwise"), &tree)?;
    tarball(sh, &tree)
}

pub fn prepare(sh: &Shell) -> Result<()> {
    build_javascript(sh)?;
    add_engine(sh, &release_engine(sh)?, &sh.current_dir())
}

pub fn release_engine(sh: &Shell) -> Result<PathBuf> {
    cargo(sh, "build --locked --release --package turnwise").run()?;
    Ok(executable(sh, "release", "turnwise"))
}

fn build_javascript(sh: &Shell) -> Result<()> {
    Ok(npm(sh)?.args(["run", "--silent", "build"]).run()?)
}

/// Fills `tree` with everything but the engines.
fn lay_out(sh: &Shell, tree: &Path) -> Result<()> {
    build_javascript(sh)?;
    let mut manifest = read_json(sh, "package.json")?;
    let version = env!("CARGO_PKG_VERSION");
    ensure!(manifest["version"] == version, "package.json must have the version in Cargo.toml, {version}");
    sh.remove_path(tree)?;
    let listed = manifest["files"].as_array().into_iter().flatten().filter_map(|file| file.as_str());
    let documents = ["LICENSE", "README.md", "README.zh.md"].into_iter().filter(|file| sh.path_exists(file));
    for file in listed.filter(|file| *file != "bin").chain(documents) {
        copy(sh, Path::new(file), &tree.join(file))?;
    }
    // DSH refuses to install a package that has scripts to run.
    let fields = manifest.as_object_mut().context("package.json is not an object")?;
    fields.retain(|field, _| !matches!(field.as_str(), "scripts" | "devDependencies"));
    Ok(sh.write_file(tree.join("package.json"), format!("{manifest:#}\n"))?)
}

/// The folder is named as Node names this platform, which is how the host half finds it.
fn add_engine(sh: &Shell, engine: &Path, tree: &Path) -> Result<()> {
    let platform = OS.replace("macos", "darwin").replace("windows", "win32");
    let arch = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    Ok(sh.copy_file(engine, sh.create_dir(tree.join("bin").join(format!("{platform}-{arch}")))?)?)
}

/// Packs `tree` into the folder that holds it.
fn tarball(sh: &Shell, tree: &Path) -> Result<PathBuf> {
    let _inside = sh.push_dir(tree);
    Ok(tree.with_file_name(npm(sh)?.args(["pack", "--loglevel=error", "--pack-destination", ".."]).read()?))
}

fn copy(sh: &Shell, from: &Path, to: &Path) -> Result<()> {
    if !sh.current_dir().join(from).is_dir() {
        sh.create_dir(to.with_file_name(""))?;
        return Ok(sh.copy_file(from, to)?);
    }
    sh.read_dir(from)?.iter().try_for_each(|entry| copy(sh, entry, &to.join(entry.file_name().unwrap_or_default())))
}
