//! Makes the bundle that DSH installs, and the worker's archives.

use std::{
    collections::{BTreeMap, HashSet},
    env::consts::{ARCH, OS},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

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
        Some(engines) => {
            for (platform, engine) in built_elsewhere(sh, engines, "turnwise")? {
                sh.copy_file(engine, sh.create_dir(tree.join("bin").join(platform))?)?;
            }
        }
        None => add_engine(sh, &release_engine(sh)?, &tree)?,
    }
    sh.write_file(tree.join("bin").join("THIRD-PARTY.txt"), crate_licences(sh, "turnwise")?)?;
    tarball(sh, &tree)
}

/// Makes an archive of the worker for each platform in `engines`, or else for this one. The plugin does not hold it.
pub fn workers(sh: &Shell, engines: Option<&Path>) -> Result<Vec<PathBuf>> {
    let programs = match engines {
        Some(engines) => built_elsewhere(sh, engines, "turnwise-worker")?,
        None => vec![(this_platform(), release_worker(sh)?)],
    };
    let licences = crate_licences(sh, "turnwise-worker")?;
    let dist = sh.create_dir("dist")?;
    let mut archives = Vec::new();
    for (platform, program) in programs {
        let name = format!("turnwise-worker-{}-{platform}", env!("CARGO_PKG_VERSION"));
        let folder = dist.join(&name);
        sh.remove_path(&folder)?;
        sh.copy_file(program, sh.create_dir(&folder)?)?;
        sh.copy_file("LICENSE", &folder)?;
        sh.write_file(folder.join("THIRD-PARTY.txt"), &licences)?;
        let archive = format!("{name}.tar.gz");
        let _inside = sh.push_dir(&dist);
        cmd!(sh, "tar -czf {archive} {name}").run()?;
        archives.push(dist.join(archive));
    }
    Ok(archives)
}

/// Each platform that has a folder in `engines`, with the file of that program in it.
fn built_elsewhere(sh: &Shell, engines: &Path, program: &str) -> Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    for folder in sh.read_dir(engines)? {
        let platform = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = folder.join(program).with_extension(if platform.starts_with("win32") { "exe" } else { "" });
        ensure!(file.is_file(), "{} is missing", file.display());
        found.push((platform, file));
    }
    Ok(found)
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

/// It is built by itself, so that the features which it asks of shared crates stay out of the engine.
pub fn release_worker(sh: &Shell) -> Result<PathBuf> {
    cargo(sh, "build --locked --release --package turnwise-worker").run()?;
    Ok(executable(sh, "release", "turnwise-worker"))
}

/// The licence texts and notices of the crates in a program, each text once.
fn crate_licences(sh: &Shell, program: &str) -> Result<String> {
    let used = cargo(sh, "tree --locked --edges normal --target all --prefix none --package").arg(program).read()?;
    let used: HashSet<&str> = used.lines().filter_map(|line| line.split(' ').next()).collect();
    let metadata: Value = serde_json::from_str(&cargo(sh, "metadata --locked --format-version 1").read()?)?;
    let mut holders: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for package in metadata["packages"].as_array().into_iter().flatten().filter(|package| !package["source"].is_null())
    {
        let Some(name) = package["name"].as_str().filter(|name| used.contains(name)) else { continue };
        let folder = Path::new(package["manifest_path"].as_str().unwrap_or_default()).with_file_name("");
        let is_licence = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            file.is_file() && (name.starts_with("LICEN") || name.starts_with("NOTICE"))
        };
        let texts: Vec<String> = sh
            .read_dir(folder)?
            .into_iter()
            .filter(is_licence)
            .map(|file| sh.read_file(file))
            .collect::<Result<_, _>>()?;
        let named = texts.is_empty().then(|| format!("Licence: {}", package["license"]));
        texts.into_iter().chain(named).for_each(|text| holders.entry(text).or_default().push(name));
    }
    Ok(holders.iter().map(|(text, names)| format!("## {}\n\n{text}\n\n", names.join(", "))).collect())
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

fn add_engine(sh: &Shell, engine: &Path, tree: &Path) -> Result<()> {
    Ok(sh.copy_file(engine, sh.create_dir(tree.join("bin").join(this_platform()))?)?)
}

/// As Node names it, which is how the host half finds the engine.
fn this_platform() -> String {
    let platform = OS.replace("macos", "darwin").replace("windows", "win32");
    let arch = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    format!("{platform}-{arch}")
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
