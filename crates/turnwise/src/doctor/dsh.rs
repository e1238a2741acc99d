//! The doctor's checks of DSH, of the plugin in it, and of its sandbox.

use std::{path::Path, process::Stdio, time::Duration};

use semver::Version;
use tempfile::TempDir;
use tokio::{process::Command, time::timeout};
use turnwise_engine::{Engine, api::Confine};
use turnwise_flow::{Fault, Json, Words, words};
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
        let remedy = words!(doctor.if_no_dsh);
        return Err(trouble(words!(doctor.not_found), remedy));
    };
    let place = &program;
    let version = version_of(&program)
        .await
        .map_err(|why| trouble(words!(doctor.no_version, place, why), words!(doctor.reinstall_dsh)))?;
    let oldest: Version = OLDEST_DSH.parse().expect("it is a version");
    if version < oldest || (version.major, version.minor) != (oldest.major, oldest.minor) {
        let series = format!("{}.{}", oldest.major, oldest.minor);
        let remedy = words!(doctor.if_unsupported, oldest = oldest.to_string(), series);
        return Err(trouble(words!(doctor.unsupported, version = version.to_string(), place), remedy));
    }
    Ok(words!(doctor.version_at, version = version.to_string(), place))
}

fn foreign(error: impl ToString) -> Words {
    Words::verbatim(error.to_string())
}

async fn version_of(program: &Path) -> Result<Version, Words> {
    // DSH reads the `.env` of the folder that it starts in.
    let folder = TempDir::with_prefix("turnwise-").map_err(foreign)?;
    let mut command = Command::new(program);
    command.arg("--version").current_dir(&folder).stdin(Stdio::null()).kill_on_drop(true);
    let said = timeout(PATIENCE, command.output()).await.map_err(|_| words!(doctor.no_answer))?.map_err(foreign)?;
    if !said.status.success() {
        return Err(words!(doctor.ended_with, status = said.status.to_string()));
    }
    String::from_utf8(said.stdout).map_err(foreign)?.trim().parse().map_err(foreign)
}

/// A finding for each profile that has the plugin.
pub fn plugins(dsh_home: &Path) -> Vec<Finding> {
    let profiles = dsh::profiles_with_bundle(dsh_home);
    if profiles.is_empty() {
        let what = words!(doctor.no_plugin, folder = dsh_home);
        return vec![Err(trouble(what, words!(doctor.if_no_plugin)))];
    }
    profiles.iter().map(|profile| plugin(profile)).collect()
}

fn plugin(profile: &Path) -> Finding {
    let name = profile.file_name().unwrap_or_default().to_string_lossy();
    let install = format!("`dsh plugin --profile {name} add`");
    let manifest: Json = files::read_data(&profile.join(dsh::BUNDLE).join("package.json"))
        .map_err(|fault| trouble(fault.message, words!(doctor.reinstall_plugin, install)))?;
    match manifest["version"].as_str().unwrap_or("?") {
        VERSION => Ok(words!(doctor.plugin_in, version = VERSION, name)),
        other => Err(trouble(
            words!(doctor.plugin_differs, name, other, version = VERSION),
            words!(doctor.if_plugin_differs, install),
        )),
    }
}

/// Starts DSH as a run would, and has a command work inside its sandbox.
pub async fn sandbox() -> Finding {
    let no_dsh = |fault: Fault| trouble(fault.message, words!(doctor.if_dsh_fails));
    let (_store, engine) = home::scratch().map_err(no_dsh)?;
    let dsh = Dsh::attach(&engine).await;
    let tried = match &dsh {
        Ok(_) => timeout(PATIENCE, try_sandbox(&engine)).await.unwrap_or_else(|_| Err(words!(doctor.no_answer))),
        Err(_) => Ok(()),
    };
    engine.close().await;
    dsh.map_err(no_dsh)?.close().await;
    let remedy = if cfg!(target_os = "linux") { words!(doctor.if_no_bubblewrap) } else { words!(doctor.if_no_sandbox) };
    tried.map_err(|why| trouble(words!(doctor.sandbox_fails, why), remedy))?;
    Ok(words!(doctor.sandbox_works))
}

async fn try_sandbox(engine: &Engine) -> Result<(), Words> {
    let workspace = TempDir::with_prefix("turnwise-").map_err(foreign)?;
    let folder = dunce::canonicalize(&workspace).map_err(foreign)?.display().to_string();
    let shell = if cfg!(windows) { ["cmd", "/c"] } else { ["sh", "-c"] };
    let argv = shell.into_iter().chain(["echo > written"]).map(String::from).collect();
    let policy = Policy { mode: SandboxMode::WorkspaceWrite, workspace_root: folder.clone() };
    let confined = engine
        .dsh
        .ask(Confine { argv, policy, scratch: folder.clone(), readable: Vec::new() })
        .await
        .map_err(|fault| fault.message)?;
    let (program, args) = confined.split_first().ok_or_else(|| words!(doctor.no_command))?;
    let done = Command::new(program)
        .args(args)
        .current_dir(&folder)
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output()
        .await
        .map_err(foreign)?;
    if !workspace.path().join("written").exists() {
        return Err(Words::verbatim(format!("{}\n{}", done.status, String::from_utf8_lossy(&done.stderr).trim())));
    }
    Ok(())
}
