//! Flows as people write them.

use std::cell::RefCell;

use turnwise_flow::{Action, Fault, Flow, Parsed, Problem, StepId, Targets, Words, file, template, words};

use crate::api::{Document, Source};

const PROBLEMS_NAMED: usize = 20;
const LARGE_BYTES: usize = 32 << 10;

thread_local! {
    /// Whoever works on a large flow has it read again and again: to show it, to save it, to run it.
    static LATEST_LARGE: RefCell<Option<(String, Parsed)>> = const { RefCell::new(None) };
}

impl Document {
    pub fn from_source(source: &Source) -> Self {
        let Parsed { flow, problems } = source.parse();
        let text = match (source, &flow) {
            (Source::Text(text), _) => text.clone(),
            (_, Some(flow)) => file::print(flow),
            (Source::Flow(written), None) => format!("{written:#}"),
        };
        let variables = flow.as_ref().map(template::variables).unwrap_or_default();
        Self { text, variables, flow: flow.map(with_sure_start), problems }
    }

    /// The flow, unless it has errors.
    pub fn runnable(&self) -> Result<&Flow, Fault> {
        refuse_errors(&self.problems).and_then(|()| self.flow.as_ref().ok_or_else(no_flow))
    }
}

impl Source {
    pub fn parse(&self) -> Parsed {
        match self {
            Self::Text(text) if text.len() < LARGE_BYTES => file::parse(text),
            Self::Text(text) => LATEST_LARGE.with_borrow_mut(|latest| {
                latest.take_if(|(known, _)| known != text);
                latest.get_or_insert_with(|| (text.clone(), file::parse(text))).1.clone()
            }),
            Self::Flow(written) => file::from_json(written.clone()),
        }
    }

    pub(crate) fn runnable(&self) -> Result<Flow, Fault> {
        let Parsed { flow, problems } = self.parse();
        refuse_errors(&problems).and_then(|()| flow.ok_or_else(no_flow))
    }
}

/// JavaScript moves keys that are numbers to the front, which would change which step is the first.
pub(crate) fn with_sure_start(mut flow: Flow) -> Flow {
    let name_start = |start: &mut Targets, ids: Vec<&StepId>| {
        if start.is_empty() && ids.iter().any(|id| id.bytes().all(|byte| byte.is_ascii_digit())) {
            start.0.extend(ids.into_iter().next().cloned());
        }
    };
    name_start(&mut flow.start, flow.steps.keys().collect());
    flow.for_each_step_mut(|step, _| {
        if let Action::Block(block) = &mut step.action {
            name_start(&mut block.start, block.steps.keys().collect());
        }
    });
    flow
}

fn refuse_errors(problems: &[Problem]) -> Result<(), Fault> {
    let errors: Vec<_> = problems.iter().filter(|problem| problem.is_error()).collect();
    let mut lines: Vec<Words> = errors.iter().take(PROBLEMS_NAMED).map(|problem| problem.described()).collect();
    if errors.len() > PROBLEMS_NAMED {
        lines.push(words!(library.more_problems, count = errors.len() - PROBLEMS_NAMED));
    }
    if lines.is_empty() { Ok(()) } else { Err(Fault::new("invalid-flow", Words::join(lines, "\n"))) }
}

fn no_flow() -> Fault {
    Fault::new("invalid-flow", words!(library.no_flow))
}
