//! `runs_on`: the queue of the workers that run a command.

use super::Flow;
use crate::{Action, Exec, Fault, words};

const LONGEST_NAME: usize = 200;

pub fn check_queue_name(name: &str) -> Result<(), Fault> {
    let fits = |sign: char| sign.is_alphanumeric() || "-_.".contains(sign);
    if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(fits) {
        return Ok(());
    }
    Err(Fault::new("invalid-value", words!(queues.not_a_name, name = format!("{name:.60}"), most = LONGEST_NAME)))
}

/// Whether a `runs_on` gets its name from a placeholder.
pub fn is_computed_queue(written: &str) -> bool {
    written.contains('{')
}

/// Checks what can be known of a `runs_on` before a run.
pub(crate) fn check_runs_on(written: &str) -> Result<(), Fault> {
    if written.is_empty() || is_computed_queue(written) {
        return Ok(());
    }
    check_queue_name(written).map_err(|fault| Fault::new("invalid-field", fault.message))
}

impl Exec {
    /// Its `runs_on` as it is written. A blank one keeps the step here, whatever `defaults` says.
    pub fn queue(&self) -> Option<&str> {
        self.runs_on.as_deref().filter(|written| !written.is_empty())
    }
}

impl Action {
    /// The `runs_on` of an `exec`.
    pub fn queue(&self) -> Option<&str> {
        if let Self::Exec(exec) = self { exec.queue() } else { None }
    }

    pub fn runs_on_worker(&self) -> bool {
        self.queue().is_some()
    }
}

impl Flow {
    /// Each `runs_on` as it is written, after the place of its step, such as `build` or `build.do.steps.test`.
    pub fn queues(&self) -> impl Iterator<Item = (String, &str)> {
        self.placed_steps().filter_map(|placed| {
            let queue = placed.step.action.queue()?;
            Some((format!("{}.{}", placed.outermost, placed.path).trim_end_matches('.').to_owned(), queue))
        })
    }

    /// Has its commands run on this machine. Each keeps the shell that it would have on a worker.
    pub fn keep_commands_here(&mut self) {
        self.for_each_step_mut(|step, _| {
            if let Action::Exec(exec) = &mut step.action
                && exec.queue().is_some()
            {
                exec.runs_on = None;
                if exec.command.as_ref().is_some_and(|command| !command.starts_with("#!")) {
                    exec.shell.get_or_insert_with(|| "bash".to_owned());
                }
            }
        });
    }
}
