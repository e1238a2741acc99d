//! Answering checkpoints: with `approve` and `reject`, or at a prompt while a run is followed.

use std::{
    collections::HashSet,
    env,
    io::{self, IsTerminal},
};

use indexmap::IndexMap;
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines, Stdin},
    select,
};
use turnwise_engine::{
    Engine, Watch,
    api::{AnswerCheckpoint, GetRunData, GetVisit, ListRuns, VisitData},
};
use turnwise_flow::{Fault, Json, Map, Words, schema, words};
use turnwise_machine::{
    Millis, RunId, SessionId,
    record::{Run, RunState, VisitRef},
};

use crate::{Outcome, args, follow::follow, history, inputs, say, screen::Screen, trace, window};

/// DSH sets the first two in an agent's shell, and the engine sets the last in a step's command.
const AGENT_MARKS: [&str; 3] = ["DSH_SHELL", "DSH_SESSION_ID", "TURNWISE_STEP"];
const NOTE_WIDTH: usize = 200;

pub fn require_person(deed: Words) -> Result<(), Fault> {
    if is_person() { Ok(()) } else { Err(Fault::new("person-required", words!(terminal.person_required, deed))) }
}

pub fn is_person() -> bool {
    AGENT_MARKS.iter().all(|mark| env::var_os(mark).is_none())
}

pub async fn answer(engine: &Engine, args: args::Answer, approve: bool) -> Outcome {
    require_person(words!(terminal.deed_answer))?;
    let run = engine.call(GetRunData { id: args.run }).await?.run;
    let chosen: Vec<_> = match args.visit {
        Some(visit) => vec![VisitRef { run: run.id.clone(), visit }],
        None => run.checkpoints.clone(),
    };
    let at = match &chosen[..] {
        [only] => only,
        [] => {
            let reason = run.reason.as_ref().map(|reason| reason.message.clone());
            let reason = reason.or(run.questions.first().map(|session| question_in(session)));
            let why = reason.map(|reason| words!(terminal.further, reason)).unwrap_or_default();
            let message = words!(terminal.no_checkpoint, id = run.id, state = say::name(run.state), why);
            return Err(Fault::new("no-checkpoint", message));
        }
        several => {
            let mut message = words!(terminal.several_checkpoints);
            for at in several {
                message += Words::verbatim(format!(
                    "\n  {} --visit {}  ({})",
                    at.run,
                    at.visit,
                    trace::name(&read(engine, at).await?.visit)
                ));
            }
            return Err(Fault::new("ambiguous", message));
        }
    };
    let values = inputs::typed(&args.field, &form(&read(engine, at).await?)?)?;
    if engine.coordination.is_elsewhere(&run)? {
        return history::acknowledge(engine, send(engine, at, approve, values).await?, args.format).await;
    }
    // Nobody else would carry the run on.
    let answer = async { Ok(vec![engine.history.root_of(send(engine, at, approve, values).await?)?]) };
    follow(engine, engine.coordination.run_needs_host(&run.id)?, args.format, answer).await
}

async fn read(engine: &Engine, at: &VisitRef) -> Result<VisitData, Fault> {
    engine.call(GetVisit { id: at.run.clone(), visit: at.visit }).await
}

async fn send(engine: &Engine, at: &VisitRef, approve: bool, values: Map) -> Result<Run, Fault> {
    engine.call(AnswerCheckpoint { id: at.run.clone(), visit: at.visit, approve, values: Some(values) }).await
}

fn form(checkpoint: &VisitData) -> Result<IndexMap<String, Json>, Fault> {
    let form = checkpoint.input.as_ref().map_or(Ok(None), |input| input.field("form"))?.unwrap_or_default();
    Ok(form.json()?.as_object().cloned().into_iter().flatten().collect())
}

fn how_to_answer(at: &VisitRef, form: &IndexMap<String, Json>) -> Words {
    let fields: String = form.keys().map(|name| format!(" --field {}=…", say::plain(name))).collect();
    words!(terminal.how_to_answer, which = format!("{} --visit {}", at.run, at.visit), fields)
}

fn question_in(session: &str) -> Words {
    words!(long_runs.agent_asks, session)
}

/// All that the run wants from a person, in its items and sub-runs too, and how to answer.
pub async fn needs_of(engine: &Engine, run: &Run) -> Result<Vec<String>, Fault> {
    let mut needs = Vec::new();
    if run.state.is_over() {
        return Ok(needs);
    }
    for at in &run.checkpoints {
        let checkpoint = read(engine, at).await?;
        let input = checkpoint.input.clone().unwrap_or_default();
        let note = input.field("note")?.unwrap_or_default().text()?.unwrap_or_default();
        let asked = format!("{}  {}", trace::name(&checkpoint.visit), say::brief(&note, NOTE_WIDTH));
        needs.push(format!("{}\n       {}", asked.trim_end(), how_to_answer(at, &form(&checkpoint)?).local()));
    }
    needs.extend(run.questions.iter().map(|session| question_in(session).to_local()));
    Ok(needs)
}

/// Brings the followed runs' checkpoints to the person at the terminal.
pub struct Asker<'a> {
    engine: &'a Engine,
    screen: &'a Screen,
    runs: HashSet<RunId>,
    active: Watch<ListRuns>,
    seen: HashSet<VisitRef>,
    /// The opening of a window, and the sessions with a question, that have been noticed.
    window_opens: Option<Millis>,
    asking: HashSet<SessionId>,
    /// Why jobs do not get on, as last said.
    job_troubles: HashSet<String>,
    /// What is yet to be said of those.
    notes: Vec<Words>,
    /// Absent when nobody can be asked.
    keyboard: Option<Lines<BufReader<Stdin>>>,
}

impl<'a> Asker<'a> {
    pub fn new(engine: &'a Engine, screen: &'a Screen, runs: HashSet<RunId>) -> Self {
        let states = Some(vec![RunState::Running, RunState::Waiting]);
        let active = Watch::new(engine, ListRuns { states, limit: Some(runs.len() + 1000), ..Default::default() });
        let attended = io::stdin().is_terminal() && io::stderr().is_terminal() && is_person();
        let keyboard = attended.then(|| BufReader::new(tokio::io::stdin()).lines());
        Self {
            engine,
            screen,
            runs,
            active,
            seen: HashSet::new(),
            window_opens: None,
            job_troubles: HashSet::new(),
            asking: HashSet::new(),
            notes: Vec::new(),
            keyboard,
        }
    }

    /// It then only says how to answer.
    pub fn without_keyboard(self) -> Self {
        Self { keyboard: None, ..self }
    }

    /// Waits for a change in the active runs, and gives the checkpoints that are new.
    pub async fn changed(&mut self) -> Result<Vec<VisitRef>, Fault> {
        let mut ours = self.active.next().await?;
        ours.retain(|run| self.runs.contains(&run.id));
        if let Some(run) = ours.iter().find(|run| run.window_opens > self.window_opens) {
            self.window_opens = run.window_opens;
            self.notes.extend(window::wait_of(run));
        }
        let asking: HashSet<SessionId> = ours.iter().flat_map(|run| run.questions.clone()).collect();
        self.notes.extend(asking.difference(&self.asking).map(|session| question_in(session)));
        self.asking = asking;
        let said = std::mem::take(&mut self.job_troubles);
        for trouble in ours.iter().filter_map(|run| run.jobs.as_ref()?.trouble.as_ref()) {
            if self.job_troubles.insert(trouble.as_str().to_owned()) && !said.contains(trouble.as_str()) {
                self.notes.push(trouble.map(say::plain));
            }
        }
        Ok(ours.into_iter().flat_map(|run| run.checkpoints).filter(|at| self.seen.insert(at.clone())).collect())
    }

    /// Says once, for all the runs, that they wait for a window or a worker, and says which agents have a question.
    pub async fn tell_of_waits(&mut self) -> Result<(), Fault> {
        for note in std::mem::take(&mut self.notes) {
            self.screen.note(note.local()).await?;
        }
        Ok(())
    }

    pub async fn serve(&mut self, checkpoints: Vec<VisitRef>) -> Result<(), Fault> {
        for at in checkpoints {
            let mut watch = Watch::new(self.engine, GetVisit { id: at.run.clone(), visit: at.visit });
            let checkpoint = watch.next().await?;
            if !checkpoint.visit.state.is_open() {
                continue;
            }
            let has_diff = checkpoint.input.as_ref().map_or(Ok(None), |input| input.field("diff"))?.is_some();
            let mut shown = checkpoint.input.clone().unwrap_or_default().into_json()?;
            if let Some(fields) = shown.as_object_mut() {
                fields.shift_remove("form");
            }
            let shown = say::indented(&trace::given(&shown.into()), "  ");
            let notice =
                words!(terminal.waits_at, id = at.run, step = trace::name(&checkpoint.visit), shown).to_local();
            self.screen.note(notice.trim_end()).await?;
            if has_diff {
                self.screen
                    .note(format!("  {}", words!(changes.see_diff, run = at.run, visit = at.visit).local()))
                    .await?;
            }

            let form = form(&checkpoint)?;
            let settled = async {
                while watch.next().await?.visit.state.is_open() {}
                Ok::<_, Fault>(())
            };
            let screen = self.screen;
            let asked = select! {
                biased;
                asked = self.ask(&at, &form) => asked,
                settled = settled => {
                    settled?;
                    Some(screen.note(format!("\n{}", words!(terminal.no_longer_waits).local())).await?)
                }
            };
            if asked.is_none() {
                self.keyboard = None;
                screen.note(how_to_answer(&at, &form).local()).await?;
            }
        }
        Ok(())
    }

    /// `None` if nobody is there to answer.
    async fn ask(&mut self, at: &VisitRef, form: &IndexMap<String, Json>) -> Option<()> {
        let approve = loop {
            match self.line(words!(terminal.approve).local()).await?.trim().to_lowercase().as_str() {
                "y" | "yes" => break true,
                "n" | "no" => break false,
                _ => {}
            }
        };
        let mut values = Map::new();
        for (name, field) in form.iter().filter(|_| approve) {
            let about = field["description"].as_str().map(|text| format!(" ({text})")).unwrap_or_default();
            let choices = field
                .get("enum")
                .map(|choices| words!(terminal.one_of, choices = choices.to_string()).to_local())
                .unwrap_or_default();
            let default = field.get("default").map(|value| format!(" [{value}]")).unwrap_or_default();
            let this_field = IndexMap::from([(name.clone(), field.clone())]);
            loop {
                let text = self.line(&format!("{name}{about}{choices}{default}: ")).await?;
                let typed =
                    inputs::typed(Some((name.clone(), text)).filter(|(_, text)| !text.is_empty()).as_slice(), form);
                match typed.and_then(|typed| schema::check_inputs(&this_field, typed)) {
                    Ok(checked) => break values.extend(checked),
                    Err(fault) => self.screen.note(say::error(&fault)).await.ok()?,
                }
            }
        }
        if let Err(fault) = send(self.engine, at, approve, values).await {
            self.screen.note(say::error(&fault)).await.ok()?;
        }
        Some(())
    }

    async fn line(&mut self, prompt: &str) -> Option<String> {
        let keyboard = self.keyboard.as_mut()?;
        self.screen.prompt(&say::plain(prompt)).await.ok()?;
        keyboard.next_line().await.ok()?
    }
}
