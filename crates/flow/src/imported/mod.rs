//! What a flow from one of the replaced plugins must say to mean here what it meant there. Those plugins went on
//! where Turnwise stops: past a failing line, a used-up loop, a missing value and an unconnected node.
//!
//! Importers translate node by node, and then call [`keep_meaning`]. The store's format 2 does the same to the
//! translations of version 0.1.0.

mod loops;
mod text;

pub use loops::END;
pub use text::{declare_unfilled, is_unfilled, keep_text};

use crate::{Action, Branch, Condition, Each, Flow, Graph, Input, Json, Loop, Output, Step, Test, effect, marker};

/// The queue that all pipelines share.
pub const PIPELINE_QUEUE: &str = "dsh-pipeline";

/// Rewrites a plain translation. It is not to be given its own result.
pub fn keep_meaning(flow: &mut Flow) {
    text::keep_meaning(flow);
    flow.steps.values_mut().for_each(keep_step);
    loops::link_exhausted(flow);
    mark_detached(flow);
}

/// For a flow that was written for version 0.1.0, which ran every command in the platform's shell, whatever its shebang.
pub fn keep_shell(flow: &mut Flow) {
    let shell = if cfg!(windows) { "pwsh" } else { "bash" };
    let names_another = |command: &str| {
        let first_line = command.lines().next().unwrap_or_default();
        first_line.starts_with("#!") && !first_line.trim_end().ends_with(shell)
    };
    flow.for_each_step_mut(|step, _| {
        if let Action::Exec(exec) = &mut step.action
            && exec.command.as_deref().is_some_and(names_another)
        {
            exec.shell = Some(shell.into());
        }
    });
}

/// The flow without what [`keep_meaning`] adds to its texts and its loops, for those who show it as nodes.
pub fn plain(flow: &Flow) -> Flow {
    let mut plain = flow.clone();
    text::make_plain(&mut plain);
    loops::unlink_exhausted(&mut plain);
    plain
}

/// Brings up to date what depends on the links of the whole flow, after some of them have changed.
pub fn follow_links(flow: &mut Flow) {
    loops::drop_unused_end(flow);
    mark_detached(flow);
}

/// Whether a flow shows by itself where it came from: by dsh-pipeline's queue, or an id that dsh-flow-queue made.
pub fn bears_marks(flow: &Flow) -> bool {
    let is_made_id = |id: &String| {
        id.strip_prefix("n_").is_some_and(|rest| rest.len() == 18 && rest.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    flow.queue.group.as_deref() == Some(PIPELINE_QUEUE) || flow.steps.keys().any(is_made_id)
}

fn keep_step(step: &mut Step) {
    match &mut step.action {
        Action::Exec(exec) => {
            if let Some(command) = exec.command.as_mut().filter(|command| !command.trim().is_empty()) {
                *command = format!("{}\n{command}", effect::LENIENT);
            }
            let variables = exec.env.values_mut().filter_map(|value| match value {
                Json::String(text) => Some(text),
                _ => None,
            });
            for text in variables.chain(&mut exec.cwd) {
                *text = effect::without_variables(text);
            }
        }
        Action::Branch(Branch { condition: Some(condition) }) | Action::Loop(Loop { until: Some(condition), .. }) => {
            match_anywhere(condition);
        }
        Action::Wait(wait) => wait.anywhere = wait.marker.is_some(),
        // A key that was not there was left out.
        Action::Input(Input { keys: Some(keys) }) | Action::Output(Output { pick: Some(keys), .. }) => {
            for key in keys {
                key.push('?');
            }
        }
        Action::Each(Each { body: Some(body), .. }) => keep_step(body),
        _ => {}
    }
}

fn match_anywhere(condition: &mut Condition) {
    if let Test::Marker(text) = &condition.test {
        condition.test = Test::Contains(if text.trim().is_empty() { marker::DONE } else { text }.to_owned());
    }
}

fn mark_detached(flow: &mut Flow) {
    let graph = Graph::new(flow, &[]);
    for (index, step) in flow.steps.values_mut().enumerate() {
        step.detached = !graph.reaches(index);
    }
}
