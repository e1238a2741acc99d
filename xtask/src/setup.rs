//! Installs what a fresh machine lacks.

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::{
    servers,
    workspace::{npm, target},
};

const DSH_VERSION: &str = "0.2.1rc2";
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Need {
    Dsh,
    Tests,
    /// The tests of workers too.
    Servers,
}

/// What needs it, a command that succeeds when it is there, and its package for each of [`INSTALLERS`].
const LINUX_PACKAGES: [(Need, &str, [&str; 3]); 8] = [
    (Need::Dsh, "command -v bwrap", ["bubblewrap"; 3]),
    (Need::Dsh, "python3 -m pip --version", ["python3-pip", "python3-pip", "python-pip"]),
    (Need::Tests, "command -v chromium || command -v chromium-browser", ["chromium"; 3]),
    (Need::Tests, "command -v ffmpeg", ["ffmpeg", "ffmpeg-free", "ffmpeg"]),
    (Need::Tests, "command -v ps", ["procps", "procps-ng", "procps-ng"]),
    (Need::Tests, "command -v strace", ["strace"; 3]),
    (Need::Tests, "env time --version", ["time"; 3]),
    (Need::Tests, "fc-list :lang=zh | grep .", ["fonts-noto-cjk", "google-noto-sans-cjk-fonts", "noto-fonts-cjk"]),
];

const INSTALLERS: [(&str, &str); 3] = [
    ("apt-get", "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends"),
    ("dnf", "dnf install -y"),
    ("pacman", "pacman -S --needed --noconfirm"),
];

pub fn system_packages(sh: &Shell, need: Need) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let holds = |check: &str| cmd!(sh, "sh -c {check}").quiet().ignore_stdout().ignore_stderr().run().is_ok();
    let installer = INSTALLERS.iter().position(|(program, _)| which::which(program).is_ok());
    let missing = LINUX_PACKAGES.iter().filter(|(needed_by, check, _)| *needed_by <= need && !holds(check));
    let missing = missing.map(|(.., names)| names[installer.unwrap_or(0)]).collect::<Vec<_>>().join(" ");
    if missing.is_empty() {
        return Ok(());
    }
    let installer = installer.with_context(|| format!("Install these system packages, then try again: {missing}"))?;
    let line = format!("{} {missing}", INSTALLERS[installer].1);
    if holds("test $(id -u) = 0") {
        Ok(cmd!(sh, "sh -c {line}").run()?)
    } else if holds("sudo -n true") {
        Ok(cmd!(sh, "sudo -n sh -c {line}").run()?)
    } else {
        bail!("Some system packages are missing. Run this line, then try again:\n\n    sudo sh -c '{line}'")
    }
}

pub fn all(sh: &Shell, need: Need) -> Result<()> {
    system_packages(sh, need)?;
    npm_packages(sh)?;
    if need >= Need::Tests && !cfg!(target_os = "linux") {
        npm(sh)?.args(["exec", "--no", "--", "playwright", "install", "chromium"]).run()?;
    }
    if need == Need::Servers {
        servers::path(sh)?;
    }
    dsh(sh).map(drop)
}

pub fn npm_packages(sh: &Shell) -> Result<()> {
    let changed = |file| fs::metadata(sh.current_dir().join(file)).and_then(|file| file.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package-lock.json") {
        npm(sh)?.args(["ci", "--ignore-scripts"]).run()?;
    }
    Ok(())
}

/// The DSH executable: `TESTKIT_DSH`, or else the one in DeepSeek's Python package, downloaded on first use.
pub fn dsh(sh: &Shell) -> Result<PathBuf> {
    if let Some(path) = env::var_os("TESTKIT_DSH") {
        return Ok(path.into());
    }
    let cache = target(sh).join("dsh-runtime").join(DSH_VERSION);
    if !cache.exists() {
        let partial = cache.with_file_name("partial");
        sh.remove_path(&partial)?;
        let package = format!("deepseek-harness-runtime-bin=={DSH_VERSION}");
        cmd!(sh, "{PYTHON} -m pip install --quiet --no-deps --target {partial} {package}")
            .env("PIP_ROOT_USER_ACTION", "ignore")
            .run()
            .context("cannot download DSH, which takes Python 3.10 or newer with pip")?;
        fs::rename(partial, &cache)?;
    }
    let locate = "import deepseek_harness_runtime as dsh; print(dsh.bundled_runtime_path())";
    Ok(cmd!(sh, "{PYTHON} -X utf8 -c {locate}").env("PYTHONPATH", cache).read()?.into())
}
