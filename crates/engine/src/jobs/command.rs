//! A job's command, as a worker runs it.

use std::path::Path;

use turnwise_flow::{Process, Value};
use turnwise_machine::Repeat;

use super::messages::Ended;
use crate::effects;

/// Runs it as the engine would, with this process's environment and secrets, and in no sandbox.
pub async fn run_command(
    process: &Process,
    folder: &Path,
    run_dir: &Path,
    tail: impl Fn(&str),
    cancel: impl Future<Output = ()>,
) -> Ended {
    let run_dir = run_dir.to_string_lossy();
    let script = process.script.as_ref().map(|script| effects::with_script_file(process, script, &run_dir));
    let with_script = match script.transpose() {
        Ok(with_script) => with_script,
        Err(fault) => return fault.into(),
    };
    let process = with_script.as_ref().map_or(process, |(process, _file)| process);
    let unconfined = |argv| async { Ok(argv) };
    let finished = effects::exec(process, folder, unconfined, tail, cancel).await;
    match finished.output.map(Value::into_json).transpose() {
        Ok(output) => Ended { output, fault: finished.fault, is_hopeless: finished.repeat == Repeat::Never },
        Err(fault) => fault.into(),
    }
}
