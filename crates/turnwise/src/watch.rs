//! `watch`: a run's steps and its agents' tool calls as they happen. It only looks on, whichever engine has the run.

use std::{cell::RefCell, collections::HashMap, convert::Infallible, slice};

use console::style;
use tokio::{select, time::sleep};
use turnwise_engine::{
    Engine,
    api::{GetRunData, GetVisit, ListToolCalls, ToolCall, WaitForRun},
};
use turnwise_flow::{Fault, Map, template, words};
use turnwise_machine::{
    Millis, RunId,
    record::{RunState, VisitRef},
};

use crate::{
    Outcome,
    args::{OutputFormat, Steer},
    checkpoint::Asker,
    follow,
    progress::{Progress, TICK},
    say,
    screen::Screen,
    signals, status, trace,
};

const CALL_WIDTH: usize = 200;

/// The lines about tool calls that are yet to be printed, each with its time.
type Lines = RefCell<Vec<(Millis, String)>>;

pub async fn watch(engine: &Engine, Steer { run, batch, format }: Steer) -> Outcome {
    if batch {
        return watch_batch(engine, &run, format).await;
    }
    let id = engine.history.find_run(&run)?.id;
    let mut signals = signals::listen()?;
    let screen = &Screen::new(1);
    let calls = &Lines::default();
    let mut printer = Printer { engine, screen, format, calls, progress: Progress::with_every_step(screen, &id) };
    let signalled = select! {
        biased;
        status = signals.next() => Some(status),
        ended = engine.call(WaitForRun { id: id.clone() }) => ended.map(|_| None)?,
        never = hear_calls(engine, &id, calls) => match never {},
        Err(fault) = printer.keep_up(slice::from_ref(&id)) => return Err(fault),
    };
    printer.print_news().await?;
    screen.finish_progress().await?;
    if let Some(status) = signalled {
        screen.note(words!(long_runs.left_running, id).local()).await?;
        return Ok(status);
    }
    let data = engine.call(GetRunData { id }).await?;
    let is_done = data.run.state == RunState::Done;
    follow::report(engine, data, format, screen).await.map(|()| status(is_done))
}

/// A batch shows its count and each run's result, as it does under `run`.
async fn watch_batch(engine: &Engine, run: &str, format: OutputFormat) -> Outcome {
    let ids: Vec<RunId> = engine.history.batch_around(run)?.into_iter().map(|run| run.id).collect();
    let mut signals = signals::listen()?;
    let screen = &Screen::new(ids.len());
    let calls = &Lines::default();
    let mut printer = Printer { engine, screen, format, calls, progress: Progress::new(screen, &ids, false) };
    let signalled = select! {
        biased;
        status = signals.next() => status,
        are_done = follow::report_all(engine, &ids, format, screen) => return are_done.map(status),
        Err(fault) = printer.keep_up(&ids) => return Err(fault),
    };
    screen.finish_progress().await?;
    screen.note(words!(long_runs.left_batch).local()).await?;
    Ok(signalled)
}

struct Printer<'a> {
    engine: &'a Engine,
    screen: &'a Screen,
    format: OutputFormat,
    calls: &'a Lines,
    progress: Progress<'a>,
}

impl Printer<'_> {
    async fn keep_up(&mut self, ids: &[RunId]) -> Result<Infallible, Fault> {
        let mut asker = Asker::new(self.engine, self.screen, ids.iter().cloned().collect()).without_keyboard();
        loop {
            // The calls so far come in meanwhile, and take their places among the steps.
            sleep(TICK).await;
            self.print_news().await?;
            let waiting = select! {
                waiting = asker.changed() => waiting?,
                () = sleep(TICK) => continue,
            };
            self.print_news().await?;
            asker.tell_of_waits().await?;
            asker.serve(waiting).await?;
        }
    }

    async fn print_news(&mut self) -> Result<(), Fault> {
        let mut lines = self.progress.news(self.engine)?;
        lines.append(&mut self.calls.borrow_mut());
        lines.sort_by_key(|(time, _)| *time);
        let text: String = lines.into_iter().map(|(_, line)| line + "\n").collect();
        // With `--json`, standard output has only the line of the run's end.
        if self.format.json {
            self.screen.prompt(&text).await?
        } else {
            self.screen.print(text).await?
        }
        self.progress.draw(self.engine).await
    }
}

/// Keeps a question with the run's owner at all times, so that a call is heard of even if the owner ends just after it.
async fn hear_calls(engine: &Engine, id: &RunId, lines: &Lines) -> Infallible {
    let mut names = HashMap::new();
    let mut after = None;
    loop {
        // The owner may be suspended or ending. The run's own state says what comes of that.
        let Ok(news) = engine.call(ListToolCalls { id: id.clone(), after }).await else {
            sleep(TICK).await;
            continue;
        };
        after = Some(news.last);
        if news.has_gap {
            lines.borrow_mut().push((0, style(words!(long_runs.calls_missed).local()).dim().to_string()));
        }
        for call in news.calls {
            if !names.contains_key(&call.visit) {
                let name = full_name(engine, id, call.visit.clone()).await.unwrap_or_default();
                names.insert(call.visit.clone(), name);
            }
            lines.borrow_mut().push((call.at, call_line(&names[&call.visit], &call)));
        }
    }
}

/// A visit's name after those of the visits around it, such as `review[2]/fix`.
async fn full_name(engine: &Engine, watched: &RunId, innermost: VisitRef) -> Result<String, Fault> {
    let mut names = Vec::new();
    let mut next = Some(innermost);
    while let Some(VisitRef { run, visit }) = next {
        names.insert(0, trace::name(&engine.call(GetVisit { id: run.clone(), visit }).await?.visit));
        next = engine.history.find_run(&run)?.parent.filter(|_| run != *watched);
    }
    Ok(names.join("/"))
}

fn call_line(step: &str, call: &ToolCall) -> String {
    let agent = if call.by_subagent { format!("{step} {}", words!(long_runs.subagent).local()) } else { step.into() };
    let arguments = match serde_json::from_str::<Map>(&call.arguments) {
        Ok(fields) => {
            let each = fields.iter().map(|(name, value)| format!("{name}: {}", template::print(value)));
            each.collect::<Vec<_>>().join(", ")
        }
        // Long arguments come cut short.
        Err(_) => call.arguments.clone(),
    };
    let tool = style(say::brief(&call.tool, 60)).cyan();
    format!("  {} → {tool}  {}", style(agent).dim(), say::brief(&arguments, CALL_WIDTH)).trim_end().to_owned()
}
