//! Staying with runs until they end, and reporting how they did.

use std::{
    collections::HashSet,
    convert::Infallible,
    future::{pending, ready},
    pin::pin,
    sync::Arc,
};

use tokio::{select, time::sleep};
use turnwise_engine::{
    Engine,
    api::{GetRunData, RunData, WaitForRun},
};
use turnwise_flow::{Fault, Value, value::Fields, words};
use turnwise_machine::{
    RunId,
    record::{Run, RunState},
};
use turnwise_terminal::Signals;

use crate::{
    Outcome,
    args::OutputFormat,
    checkpoint::Asker,
    detach,
    dsh::Dsh,
    history,
    printout::Printout,
    progress::{self, Progress},
    say,
    screen::Screen,
    signals, status,
    trace::{self, Detail},
};

/// Starts DSH if it is needed, then the runs, and reports each in order.
pub async fn follow(
    engine: &Engine,
    needs_host: bool,
    format: OutputFormat,
    start: impl Future<Output = Result<Vec<Run>, Fault>>,
) -> Outcome {
    follow_as(engine, needs_host, Some(format), start).await
}

/// As [`follow`], for a caller that reports on the runs itself.
pub async fn follow_quietly(
    engine: &Engine,
    needs_host: bool,
    start: impl Future<Output = Result<Vec<Run>, Fault>>,
) -> Outcome {
    follow_as(engine, needs_host, None, start).await
}

async fn follow_as(
    engine: &Engine,
    needs_host: bool,
    format: Option<OutputFormat>,
    start: impl Future<Output = Result<Vec<Run>, Fault>>,
) -> Outcome {
    let mut signals = signals::listen()?;
    let mut dsh = None;
    if needs_host {
        select! {
            attached = Dsh::attach(engine) => dsh = Some(attached?),
            status = signals.next() => return Ok(status),
        }
    }
    let outcome = async { attend(engine, &start.await?, format, &mut signals, dsh.as_mut()).await }.await;
    if let Some(dsh) = dsh {
        engine.close().await;
        dsh.close().await;
    }
    outcome
}

async fn attend(
    engine: &Engine,
    runs: &[Run],
    format: Option<OutputFormat>,
    signals: &mut Signals,
    dsh: Option<&mut Dsh>,
) -> Outcome {
    if let Some(format) = format {
        detach::announce(engine, runs, format).await?;
    }
    let ids: Vec<RunId> = runs.iter().map(|run| run.id.clone()).collect();
    let screen = &Screen::new(ids.len());
    let mut progress = Progress::new(screen, &ids, runs.iter().all(|run| !run.dry));
    let mut reporter = Reporter::new(engine, format, screen, ids.len());
    let wait = async {
        for id in &ids {
            let mut ended = pin!(engine.call(WaitForRun { id: id.clone() }));
            let data = select! {
                biased;
                data = &mut ended => data?,
                () = ready(()) => {
                    screen.flush().await?;
                    ended.await?
                }
            };
            if ids.len() == 1 {
                // Its last steps are shown before its result.
                break;
            }
            reporter.report(data).await?;
        }
        Ok(None)
    };
    let lost_host = async {
        match dsh {
            Some(dsh) => dsh.ended().await,
            None => pending().await,
        }
    };
    let cut_short = select! {
        biased;
        status = signals.next() => Ok(Some(status)),
        ended = wait => ended,
        fault = lost_host => Err(fault),
        Err(fault) = accompany(engine, &ids, screen, &mut progress) => Err(fault),
    };
    if !matches!(cut_short, Ok(None)) {
        engine.close().await;
    }
    let rest = async {
        progress.update(engine).await?;
        screen.finish_progress().await?;
        for id in &ids[reporter.reported..] {
            reporter.report(engine.call(GetRunData { id: id.clone() }).await?).await?;
        }
        Ok::<_, Fault>(())
    };
    let rest = rest.await.and(screen.finish_progress().await);
    let signalled = cut_short?;
    rest?;
    reporter.sum_up().await?;
    Ok(signalled.unwrap_or(status(reporter.done == ids.len())))
}

/// Shows progress and deals with checkpoints. A run that is over at once pays for neither.
async fn accompany(
    engine: &Engine,
    ids: &[RunId],
    screen: &Screen,
    progress: &mut Progress<'_>,
) -> Result<Infallible, Fault> {
    sleep(progress::TICK).await;
    if let Some(holder) = engine.quotas.waiting_behind()? {
        screen.note(words!(progress.queued_behind, holder).local()).await?;
        // That run may wait at a checkpoint with no process to time it out.
        tokio::spawn(engine.coordination.clone().keep_unowned_deadlines());
    }
    let mut asker = Asker::new(engine, screen, ids.iter().cloned().collect::<HashSet<_>>());
    loop {
        progress.update(engine).await?;
        let waiting = select! {
            waiting = asker.changed() => waiting?,
            () = sleep(progress::TICK), if screen.shows_progress => continue,
        };
        asker.tell_of_waits().await?;
        if !waiting.is_empty() {
            progress.update(engine).await?;
            screen.hide_progress().await?;
            asker.serve(waiting).await?;
        }
        sleep(progress::TICK).await;
    }
}

/// Reports one run that has come to rest. Its result follows other lines for a person, and so is made safe like them.
pub async fn report(engine: &Engine, data: RunData, format: OutputFormat, screen: &Screen) -> Result<(), Fault> {
    Reporter { is_for_person: true, ..Reporter::new(engine, Some(format), screen, 1) }.report(data).await?;
    screen.flush().await
}

/// As [`report`], for each of these runs in order once it has come to rest. Says whether all are done.
pub async fn report_all(engine: &Engine, ids: &[RunId], format: OutputFormat, screen: &Screen) -> Result<bool, Fault> {
    let mut reporter = Reporter { is_for_person: true, ..Reporter::new(engine, Some(format), screen, ids.len()) };
    for id in ids {
        reporter.report(engine.call(WaitForRun { id: id.clone() }).await?).await?;
        screen.flush().await?;
    }
    screen.finish_progress().await?;
    reporter.sum_up().await?;
    Ok(reporter.done == ids.len())
}

struct Reporter<'a> {
    engine: &'a Engine,
    /// With none, runs are only counted.
    format: Option<OutputFormat>,
    screen: &'a Screen,
    /// Otherwise a program may read the results, and gets them as they are.
    is_for_person: bool,
    total: usize,
    reported: usize,
    done: usize,
    failed_items: usize,
}

impl<'a> Reporter<'a> {
    fn new(engine: &'a Engine, format: Option<OutputFormat>, screen: &'a Screen, total: usize) -> Self {
        Self { engine, format, screen, is_for_person: false, total, reported: 0, done: 0, failed_items: 0 }
    }

    async fn report(&mut self, data: RunData) -> Result<(), Fault> {
        let (results, notes) = match self.format {
            Some(format) => self.describe(&data, format).await?,
            None => Default::default(),
        };
        self.reported += 1;
        self.done += usize::from(data.run.state == RunState::Done);
        self.failed_items += data.run.failed_items.unwrap_or(0);
        self.screen.run_ended(results, notes);
        if self.screen.is_full() { self.screen.flush().await } else { Ok(()) }
    }

    /// The last line of a batch.
    async fn sum_up(&self) -> Result<(), Fault> {
        if self.total < 2 || self.format.is_none_or(|format| format.json) {
            return Ok(());
        }
        let failed = Some(self.failed_items).filter(|count| *count > 0);
        let failed = failed.map(|count| words!(progress.items_failed_in_all, count)).unwrap_or_default();
        self.screen.note(words!(progress.runs_done, done = self.done, total = self.total, failed).local()).await
    }

    /// What a run has for standard output, and for standard error.
    async fn describe(&self, data: &RunData, format: OutputFormat) -> Result<(Printout, Printout), Fault> {
        let run = &data.run;
        let (mut notes, mut results) = (Printout::default(), Printout::default());
        if run.dry {
            let visits = self.engine.history.visits_since(&run.id, 0)?.visits;
            let path = trace::describe(self.engine, &run.id, &visits, Detail::Given, "").await?;
            if format.json { notes.append(path) } else { results.append(path) }
        }
        if format.json {
            let line = history::Line::from(data);
            results.json_line(line.bytes(), line);
        } else if let Some(output) = data.output.as_ref().filter(|_| run.state == RunState::Done) {
            match own_text(output)? {
                Some(text) if self.is_for_person => results.text(say::indented(&text, "")),
                None if self.is_for_person => results.indented_json(output.clone(), String::new()),
                Some(text) if text.is_empty() || text.ends_with('\n') => results.text(say::result(&text)),
                Some(text) => results.text(say::result(&text) + "\n"),
                None => results.result_json(output.clone()),
            }
        }
        if run.state != RunState::Done || run.failed_items.is_some() || (self.total == 1 && !format.json) {
            notes.text(ending(run));
        }
        Ok((results, notes))
    }
}

fn ending(run: &Run) -> String {
    let id = &run.id;
    let mut text =
        words!(progress.ended, id, outcome = history::outcome(run), effort = history::effort(run)).to_local() + "\n";
    if let Some(error) = history::error(run).filter(|_| run.state != RunState::Done) {
        text += &say::indented(error.local(), "  ");
    }
    if let Some(left) = crate::queues::left_working(run) {
        text += &say::indented(left.local(), "  ");
    }
    if run.state != RunState::Done && !run.dry {
        let next = if run.state == RunState::Waiting { "approve" } else { "resume" };
        text += &say::indented(words!(progress.see_more, id, next).local(), "  ");
        if run.state == RunState::Error {
            text += &say::indented(words!(hints.resume_with_flow).local(), "  ");
        }
    } else if run.failed_items.is_some() && !run.dry {
        text += &say::indented(words!(progress.see_which, id).local(), "  ");
    }
    text
}

/// The text of a command's or a model's output, or of a value that is a text.
fn own_text(output: &Value) -> Result<Option<Arc<str>>, Fault> {
    const OF_STEPS: [&str; 11] = [
        "exitCode",
        "stdout",
        "stderr",
        "output",
        "text",
        "toolErrors",
        "jobs",
        "data",
        "verdict",
        "changes",
        "left_behind",
    ];
    let is_from_step = |fields: &Arc<Fields>| fields.keys().all(|key| OF_STEPS.contains(&key.as_str()));
    let fields = output.fields()?.filter(is_from_step).unwrap_or_default();
    fields.get("output").or(fields.get("text")).unwrap_or(output).text()
}
