//! The doctor's checks of DSH, of the plugin in it, and of its sandbox.

use std::{fs, path::Path, process::Stdio, time::Duration};

use semver::Version;
use tempfile::TempDir;
use tokio::{process::Command, time::timeout};
use turnwise_engine::{Engine, api::Confine};
use turnwise_flow::Json;
use turnwise_machine::record::{Policy, SandboxMode};

use super::{Finding, VERSION, trouble};
use crate::{
    dsh::{self, Dsh},
    files, home,
};

/// The versions of DSH that Turnwise works with, as in `package.json`: this one, and later ones of its series.
const OLDEST_DSH: &str = "0.2.1-rc.1";
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn program() -> Finding {
    let Some(program) = dsh::program() else {
        let remedy = "Put `dsh` on PATH or name it in TURNWISE_DSH. Flows without model steps run without it.";
        return Err(trouble("not found", remedy));
    };
    let place = program.display();
    let version = version_of(&program)
        .await
        .map_err(|why| trouble(format!("{place} does not tell its version: {why}"), "Install DSH again."))?;
    let oldest: Version = OLDEST_DSH.parse().expect("it is a version");
    if version < oldest || (version.major, version.minor) != (oldest.major, oldest.minor) {
        let series = format!("{}.{}", oldest.major, oldest.minor);
        let remedy = format!("Install DSH {oldest} or a later {series}, or a Turnwise that is made for this DSH.");
        return Err(trouble(format!("{version} at {place} is not a version that Turnwise works with"), remedy));
    }
    Ok(format!("{version} at {place}"))
}

async fn version_of(program: &Path) -> Result<Version, Box<dyn std::error::Error>> {
    // DSH reads the `.env` of the folder that it starts in.
    let folder = TempDir::with_prefix("turnwise-")?;
    let mut command = Command::new(program);
    command.arg("--version").current_dir(&folder).stdin(Stdio::null()).kill_on_drop(true);
    let said = timeout(PATIENCE, command.output()).await??;
    if !said.status.success() {
        return Err(format!("it ended with {}", said.status).into());
    }
    Ok(String::from_utf8(said.stdout)?.trim().parse()?)
}

/// A finding for each profile that has the plugin.
pub fn plugins(dsh_home: &Path) -> Vec<Finding> {
    let profiles = dsh::profiles_with_bundle(dsh_home);
    if profiles.is_empty() {
        let what = format!("no profile of {} has dsh-turnwise", dsh_home.display());
        return vec![Err(trouble(what, "Install it with `dsh plugin --profile web add`, or set DSH_HOME."))];
    }
    profiles.iter().map(|profile| plugin(profile)).collect()
}

fn plugin(profile: &Path) -> Finding {
    let name = profile.file_name().unwrap_or_default().display();
    let install = format!("`dsh plugin --profile {name} add`");
    let manifest: Json = files::read_data(&profile.join(dsh::BUNDLE).join("package.json"))
        .map_err(|fault| trouble(fault, format!("Install the plugin again with {install}.")))?;
    match manifest["version"].as_str().unwrap_or("no version") {
        VERSION => Ok(format!("{VERSION} in the profile {name}")),
        other => Err(trouble(
            format!("the profile {name} has {other}, and this program is {VERSION}"),
            format!("They share the store, so update the older one: the plugin with {install}, and then restart DSH."),
        )),
    }
}

/// Starts DSH as a run would, and has a command work inside its sandbox.
pub async fn sandbox() -> Finding {
    let no_dsh = |fault| trouble(fault, "Start DSH by itself to see why, or install the plugin again.");
    let (_store, engine) = home::scratch().map_err(no_dsh)?;
    let dsh = Dsh::attach(&engine).await;
    let tried = match &dsh {
        Ok(_) => timeout(PATIENCE, try_sandbox(&engine)).await.unwrap_or_else(|_| Err("it did not answer".into())),
        Err(_) => Ok(()),
    };
    engine.close().await;
    dsh.map_err(no_dsh)?.close().await;
    let remedy = if cfg!(target_os = "linux") {
        "Install bubblewrap, and let it make user namespaces. Until then, commands fail in runs that DSH starts."
    } else {
        "Update or install DSH again. Until then, commands fail in runs that DSH starts."
    };
    tried.map_err(|why| trouble(format!("a command cannot run in it: {why}"), remedy))?;
    Ok("a command ran in it".into())
}

async fn try_sandbox(engine: &Engine) -> Result<(), Box<dyn std::error::Error>> {
    let workspace = TempDir::with_prefix("turnwise-")?;
    let folder = fs::canonicalize(&workspace)?.display().to_string();
    let shell = if cfg!(windows) { ["cmd", "/c"] } else { ["sh", "-c"] };
    let argv = shell.into_iter().chain(["echo > written"]).map(String::from).collect();
    let policy = Policy { mode: SandboxMode::WorkspaceWrite, workspace_root: folder.clone() };
    let confined = engine.dsh.ask(Confine { argv, policy, scratch: folder.clone() }).await?;
    let (program, args) = confined.split_first().ok_or("DSH gave no command")?;
    let done =
        Command::new(program).args(args).current_dir(&folder).stdin(Stdio::null()).kill_on_drop(true).output().await?;
    if !workspace.path().join("written").exists() {
        return Err(format!("{}\n{}", done.status, String::from_utf8_lossy(&done.stderr).trim()).into());
    }
    Ok(())
}
