//! Builds and installs what the benchmark in `bench/` needs, and runs it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{
    package, servers,
    setup::{self, Need, PYTHON},
    workspace::{cargo, executable, target},
};

/// `args` are the parts to run, and then any options.
pub fn run(sh: &Shell, args: &[&str]) -> Result<()> {
    let parts: Vec<&str> = args.iter().copied().take_while(|arg| !arg.starts_with('-')).collect();
    let wanted = |part| parts.is_empty() || parts.contains(&part);
    setup::system_packages(sh, Need::Tests)?;
    cargo(sh, "build --locked --release --package turnwise-bench").run()?;
    let mut bench = sh.cmd(executable(sh, "release", "bench")).arg("--turnwise").arg(package::release_engine(sh)?);
    if wanted("peers") || wanted("idle") {
        bench = bench.arg("--python").arg(peers(sh)?);
    }
    if wanted("workers") {
        bench = bench.arg("--worker").arg(package::release_worker(sh)?);
    }
    if wanted("peers") || wanted("workers") {
        bench = bench.env("PATH", servers::path(sh)?);
    }
    if wanted("prompt") || wanted("terminal") || wanted("paying") {
        bench = bench.arg("--dsh").arg(setup::dsh(sh)?).arg("--tarball").arg(package::release(sh, None)?);
    }
    Ok(bench.args(args).quiet().run()?)
}

/// A Python that has the peers.
fn peers(sh: &Shell) -> Result<PathBuf> {
    let venv = target(sh).join("bench-peers");
    let python = venv.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        cmd!(sh, "{PYTHON} -m venv {venv}").run().context("the peers need Python with its venv module")?;
    }
    cmd!(sh, "{python} -m pip install --quiet --requirement bench/peers/requirements.txt").run()?;
    Ok(python)
}
