//! The Temporal and S3 servers that the tests and benchmarks of workers start.

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace::target;

/// Each program, and its package on conda-forge.
const SERVERS: [(&str, &str); 2] = [("temporal", "temporalio-cli=1.7.0"), ("weed", "seaweedfs=4.18")];

/// A value for `PATH` that has both programs. Those that it lacks are downloaded on first use.
pub fn path(sh: &Shell) -> Result<OsString> {
    let mut folders: Vec<PathBuf> = env::split_paths(&sh.var_os("PATH").unwrap_or_default()).collect();
    // The tests of workers are for Unix only.
    for (program, package) in SERVERS.into_iter().filter(|(program, _)| cfg!(unix) && which::which(program).is_err()) {
        folders.push(install(sh, program, package)?);
    }
    Ok(env::join_paths(folders)?)
}

/// Gives the folder that has the program.
fn install(sh: &Shell, program: &str, package: &str) -> Result<PathBuf> {
    let servers = target(sh).join("servers");
    let prefix = servers.join(package.replace('=', "-"));
    let folder = prefix.join("bin");
    if folder.join(program).exists() {
        return Ok(folder);
    }
    let options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    ensure!(
        which::which("micromamba").is_ok(),
        "The tests of workers need `{program}`, which micromamba would install. Put either of them on PATH \
         (https://mamba.readthedocs.io), or run this line, then try again:\n\n    conda create {} --prefix '{}' {package}",
        options.join(" "),
        prefix.display()
    );
    sh.remove_path(&prefix)?;
    let cache = servers.join("cache");
    cmd!(sh, "micromamba create {options...} --root-prefix {cache} --prefix {prefix} {package}")
        .run()
        .with_context(|| format!("cannot install {package} from conda-forge. A `{program}` on PATH would also do"))?;
    Ok(folder)
}
