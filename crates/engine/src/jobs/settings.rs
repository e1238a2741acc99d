//! What must be set up before a job can be sent.

use std::{
    env,
    path::{Path, PathBuf},
};

use turnwise_flow::{Fault, Words, words};

const PROGRAM: &str = "turnwise-worker";

/// Why this engine cannot send jobs, as far as that is known without asking a server.
pub fn refusal() -> Option<Fault> {
    temporal_address().and_then(|_| files_url()).and_then(|_| program()).err()
}

pub fn unavailable(message: Words) -> Fault {
    Fault::new("workers-unavailable", message)
}

/// A blank variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn temporal_address() -> Result<String, Fault> {
    variable("TURNWISE_TEMPORAL").ok_or_else(|| unavailable(words!(workers.no_temporal)))
}

pub fn files_url() -> Result<String, Fault> {
    variable("TURNWISE_FILES").ok_or_else(|| unavailable(words!(workers.no_files)))
}

/// The program that `TURNWISE_WORKER` names, or else the one beside this program or on `PATH`.
pub(super) fn program() -> Result<PathBuf, Fault> {
    if let Some(named) = variable("TURNWISE_WORKER") {
        return which::which(&named).map_err(|_| unavailable(words!(workers.not_a_program, path = Path::new(&named))));
    }
    let beside = env::current_exe().ok().and_then(|own| which::which(own.with_file_name(PROGRAM)).ok());
    // A relative folder on `PATH` does not count, since a confined command could put a program there.
    let on_path = || which::which_all_global(PROGRAM).ok()?.find(|path| path.is_absolute());
    beside.or_else(on_path).ok_or_else(|| unavailable(words!(workers.no_program)))
}
