//! Live progress on a terminal: a line for each finished step, and below them the steps under way.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use console::{Term, style};
use turnwise_engine::{
    Engine,
    api::{GetTail, RunChanges, VisitView},
};
use turnwise_flow::{Fault, words};
use turnwise_machine::{Millis, RunId, VisitId, record::Run};

use crate::{blocks, history, say, screen::Screen, trace};

pub const TICK: Duration = Duration::from_millis(100);
const OPEN_SHOWN: usize = 8;

pub struct Progress<'a> {
    screen: &'a Screen,
    /// The run whose steps are shown. A batch shows only its count.
    run: Option<RunId>,
    /// That run as it was last read.
    latest: Run,
    /// A step gets a line when it starts too, since nothing else shows the steps under way.
    tells_of_starts: bool,
    since: u64,
    open: BTreeMap<VisitId, VisitView>,
    printed: HashSet<VisitId>,
}

impl<'a> Progress<'a> {
    pub fn new(screen: &'a Screen, runs: &[RunId], with_steps: bool) -> Self {
        let run = runs.first().filter(|_| with_steps && runs.len() == 1 && screen.shows_progress).cloned();
        Self {
            screen,
            run,
            latest: Run::default(),
            tells_of_starts: false,
            since: 0,
            open: BTreeMap::new(),
            printed: HashSet::new(),
        }
    }

    /// Has news of the run's steps also where there is no terminal.
    pub fn with_every_step(screen: &'a Screen, run: &RunId) -> Self {
        Self { run: Some(run.clone()), tells_of_starts: !screen.shows_progress, ..Self::new(screen, &[], true) }
    }

    pub async fn update(&mut self, engine: &Engine) -> Result<(), Fault> {
        let lines: String = self.news(engine)?.into_iter().map(|(_, line)| line + "\n").collect();
        if !lines.is_empty() {
            self.screen.prompt(&lines).await?;
        }
        self.draw(engine).await
    }

    /// The lines for the steps that have finished since the last call, each with its time.
    pub fn news(&mut self, engine: &Engine) -> Result<Vec<(Millis, String)>, Fault> {
        let Some(id) = &self.run else { return Ok(Vec::new()) };
        let RunChanges { run, visits, revision, .. } = engine.history.visits_since(id, self.since)?;
        self.since = revision;
        self.latest = run;
        let mut lines = Vec::new();
        for view in visits {
            let id = view.visit.id;
            if view.visit.state.is_open() {
                self.printed.remove(&id);
                let worker = |view: &VisitView| view.visit.job.as_ref()?.worker.clone();
                let is_news = |known: &VisitView| worker(&view).is_some() && worker(&view) != worker(known);
                if self.tells_of_starts && self.open.get(&id).is_none_or(is_news) {
                    lines.push((view.visit.started_at, trace::line(&view, false)));
                }
                self.open.insert(id, view);
            } else {
                self.open.remove(&id);
                if self.printed.insert(id) {
                    let time = view.visit.ended_at.unwrap_or(view.visit.started_at);
                    lines.push((time, trace::line(&view, true)));
                    let inner = blocks::inside(engine, &view.visit)?.into_iter().flat_map(|(_, visits)| visits);
                    lines.extend(inner.map(|view| (time, format!("  {}", trace::line(&view, true)))));
                }
            }
        }
        Ok(lines)
    }

    /// Shows the steps under way.
    pub async fn draw(&self, engine: &Engine) -> Result<(), Fault> {
        let Some(id) = self.run.as_ref().filter(|_| self.screen.shows_progress) else {
            return self.screen.draw_progress(String::new()).await;
        };
        let run = &self.latest;
        let width = usize::from(Term::stderr().size().1).saturating_sub(8).max(20);
        let mut message = words!(
            progress.under_way,
            id = run.id,
            finished = run.finished,
            steps = run.steps,
            effort = history::effort(run)
        )
        .to_local();
        for view in self.open.values().take(OPEN_SHOWN) {
            message += &format!("\n  {}", trace::line(view, false));
            let inner = blocks::inside(engine, &view.visit)?.into_iter().flat_map(|(_, visits)| visits);
            for view in inner.filter(|view| view.visit.state.is_open()).take(OPEN_SHOWN) {
                message += &format!("\n    {}", trace::line(&view, false));
            }
            if view.visit.kind == turnwise_flow::StepKind::Exec {
                let tail = engine.call(GetTail { id: id.clone(), visit: view.visit.id }).await?;
                let last = tail.split(['\n', '\r']).rfind(|line| !line.trim().is_empty());
                message.extend(last.map(|line| format!("\n    {}", style(say::brief(line, width)).dim())));
            }
        }
        if self.open.len() > OPEN_SHOWN {
            message += &format!("\n  {}", words!(progress.more_steps, count = self.open.len() - OPEN_SHOWN).local());
        }
        self.screen.draw_progress(message).await
    }
}
