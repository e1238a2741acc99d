//! Running a job's commands in the folder that was checked out for it.

use std::{future::pending, sync::OnceLock, time::Duration};

use tokio::{select, time::sleep};
use turnwise_engine::jobs::{Ended, Task, run_command};
use turnwise_flow::{Fault, Json, Process, Sealed, Span, words};

use super::contact::Contact;
use crate::files::{Checkout, Files};

/// Folders that have had the same setup can stand in for each other.
pub fn setup_key(task: &Task) -> String {
    task.setup.iter().map(|process| process.shown.as_str()).collect::<Vec<_>>().join("\n")
}

/// Prepares a folder that has not had this setup yet. The error is how the job has ended.
pub async fn set_up(task: &Task, files: &Files, checkout: &mut Checkout, contact: &Contact<'_>) -> Result<(), Ended> {
    if !checkout.needs_setup() {
        return Ok(());
    }
    for process in &task.setup {
        let ended = run(process, task.timeout, checkout, contact).await;
        match &ended.fault {
            None => {}
            Some(fault) if matches!(fault.code.as_str(), "cancelled" | "worker-lost") => return Err(ended),
            Some(fault) => {
                let fault = Fault::new("setup-failed", words!(isolation.setup_failed, fault));
                return Err(Ended { output: ended.output, ..Ended::hopeless(fault) });
            }
        }
    }
    Ok(files.finish_setup(checkout).await?)
}

/// The command is given this worker's paths, and all that it says is given the engine's.
pub async fn run(process: &Process, limit: Option<Span>, checkout: &Checkout, contact: &Contact<'_>) -> Ended {
    let mut process = process.with_texts(|text| checkout.to_worker(text));
    let variables = checkout.variables().into_iter().map(|(name, value)| (name, Sealed::from(value.as_str())));
    process.env.splice(..0, variables);

    let reason = OnceLock::new();
    let cancel = async {
        let fault = select! {
            fault = contact.stopped() => fault,
            fault = timed_out(limit) => fault,
        };
        reason.get_or_init(|| fault);
    };
    let tail = |text: &str| contact.show(checkout.to_engine(text));
    let mut ended = run_command(&process, checkout.folder(), checkout.run_dir(), tail, cancel).await;

    if let Some(fault) = &mut ended.fault {
        match reason.into_inner().filter(|_| fault.code == "cancelled") {
            Some(reason) => *fault = reason,
            None if fault.code == "missing-secret" => {
                fault.message = words!(workers.own_secrets, fault = fault.message)
            }
            None => fault.message = fault.message.map(|text| checkout.to_engine(text)),
        }
    }
    let fields = ended.output.as_mut().and_then(Json::as_object_mut);
    for field in fields.into_iter().flat_map(|fields| fields.values_mut()) {
        if let Json::String(text) = field {
            *text = checkout.to_engine(text);
        }
    }
    ended
}

async fn timed_out(limit: Option<Span>) -> Fault {
    let Some(span) = limit else { return pending().await };
    sleep(Duration::from_millis(span.millis)).await;
    Fault::new("timeout", words!(steps.timed_out_after, span = span.to_string()))
}
