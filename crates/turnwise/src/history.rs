//! `runs` and `show`.

use console::{Alignment, pad_str, style};
use serde::Serialize;
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{GetRunData, GetVisit, ListNotices, ListRuns, RunChanges, RunData, VisitView},
};
use turnwise_flow::{Fault, Json, Value, Words, words};
use turnwise_machine::{
    Spent,
    record::{Run, RunState, Visit},
};

use crate::{
    Outcome, args,
    blocks::{self, StepVisits},
    checkpoint, notices,
    printout::Printout,
    say,
    trace::{self, Detail},
    window,
};

/// A run as `--json` prints it.
#[derive(Serialize)]
pub struct Line {
    id: String,
    status: RunState,
    output: Option<Value>,
    error: Option<String>,
    #[serde(rename = "failedItems", skip_serializing_if = "Option::is_none")]
    failed_items: Option<usize>,
}

impl Line {
    /// About how long it is.
    pub fn bytes(&self) -> u64 {
        100 + self.output.as_ref().map_or(0, |output| output.outline().size)
    }
}

/// A run as `runs --json` prints it.
#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    line: Line,
    #[serde(flatten)]
    facts: Json,
}

/// A run as `show --json` prints it.
#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    summary: Summary,
    input: Value,
    visits: Vec<ShownVisit>,
}

#[derive(Serialize)]
struct ShownVisit {
    #[serde(flatten)]
    visit: Visit,
    input: Option<Value>,
    output: Option<Value>,
    /// For a block: the visits of its steps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    visits: Vec<ShownVisit>,
}

impl From<&RunData> for Line {
    fn from(RunData { run, output, .. }: &RunData) -> Self {
        let unread = output.as_ref().and_then(Value::fault).map(|fault| format!("{}: {fault}", fault.code));
        Self {
            id: run.id.clone(),
            status: run.state,
            output: output.clone().filter(|_| unread.is_none()),
            error: error(run).map(|error| error.to_string()).or(unread),
            failed_items: run.failed_items,
        }
    }
}

/// Why a run is not done, as `code: message`.
pub fn error(run: &Run) -> Option<Words> {
    run.reason.as_ref().map(|reason| reason.message.within(&reason.code))
}

pub async fn acknowledge(engine: &Engine, run: Run, format: args::OutputFormat) -> Outcome {
    if format.json {
        return say::json(&Line::from(&engine.call(GetRunData { id: run.id }).await?)).map(|()| 0);
    }
    say::note(words!(terminal.run_is, id = run.id, outcome = outcome(&run)).local());
    Ok(0)
}

pub async fn runs(engine: &Engine, args: args::Runs) -> Outcome {
    let states = serde_json::from_value(json!(args.status)).ok().filter(|states: &Vec<_>| !states.is_empty());
    let query =
        ListRuns { flow: args.flow, states, before: args.before, limit: Some(args.limit), ..Default::default() };
    let runs = engine.call(query).await?;
    if args.json {
        for run in runs {
            let data = match engine.call(GetRunData { id: run.id.clone() }).await {
                // It is listed all the same, and says what is wrong with it.
                Err(fault) if turnwise_engine::is_unreadable(&fault) => {
                    RunData { run: Run { reason: Some(fault), ..run }, ..Default::default() }
                }
                data => data?,
            };
            say::json(&summary(&data))?;
        }
    } else if runs.is_empty() {
        say::note(words!(terminal.no_runs).local());
    } else {
        let row = |run: &Run| {
            let held = run.window_opens.map(|opens| words!(window.held, until = say::moment(opens)));
            let asks = run.needs_person().then(|| words!(long_runs.for_a_person));
            let why = error(run).or(asks).or(held).map(|why| say::brief(why.local(), 60)).unwrap_or_default();
            [run.id.clone(), state(run), title(run), say::moment(run.created_at), effort(run), why]
        };
        say::table(words!(terminal.run_columns), runs.iter().map(row))?;
    }
    Ok(0)
}

pub async fn show(engine: &Engine, args: args::Show) -> Outcome {
    let RunChanges { run, visits, .. } = engine.history.visits_since(&args.run, 0)?;
    let mut found = Vec::new();
    if let Some(step) = &args.step {
        found = blocks::find(engine, &run.id, &visits, step).await?;
        if found.is_empty() {
            return Err(Fault::new("not-found", words!(terminal.not_reached, id = run.id, step)));
        }
        if args.transcript {
            return crate::transcript::show(engine, step, found, args.json).await;
        }
    }
    let data = engine.call(GetRunData { id: run.id.clone() }).await?;
    if args.json {
        let mut all = if args.step.is_some() { Vec::new() } else { shown(engine, &run.id, visits).await? };
        for StepVisits { run, visits, .. } in found {
            all.extend(shown(engine, &run, visits).await?);
        }
        return say::json(&Shown { summary: summary(&data), input: data.input, visits: all }).map(|()| 0);
    }
    if args.step.is_some() {
        let mut printout = Printout::default();
        for StepVisits { run, within, visits } in found {
            if !within.is_empty() {
                printout.text(format!("{}\n", style(within.join(" › ")).bold()));
            }
            printout.append(trace::describe(engine, &run, &visits, Detail::Full, "").await?);
        }
        return say::print(printout).map(|()| 0);
    }
    let mut text = words!(terminal.run_of, id = run.id, flow = title(&run), state = state(&run)).to_local() + "\n";
    let models = run.usage.models.iter().map(|(model, tokens)| {
        (words!(terminal.model), Some(words!(terminal.model_tokens, model, tokens = tokens.total()).to_local()))
    });
    let facts = [
        (words!(terminal.reason), error(&run).map(|error| error.to_local())),
        (
            words!(terminal.started),
            Some(words!(terminal.started_in, moment = say::moment(run.created_at), folder = run.place.cwd).to_local()),
        ),
        (words!(window.label), window::wait_of(&run).map(|wait| wait.to_local())),
        (words!(queues.label), run.jobs.as_ref().map(|jobs| crate::queues::summary(jobs).to_local())),
        (words!(terminal.took), Some(effort(&run))),
        (words!(cache.provider_cache), cached_share(&run)),
        (words!(terminal.fork_of), run.forked_from.clone()),
        (words!(terminal.caller), run.parent.as_ref().map(|parent| parent.run.clone())),
        (words!(terminal.input), Some(brief(&data.input)?)),
        (words!(terminal.output), data.output.as_ref().map(brief).transpose()?),
    ];
    let notices = engine.call(ListNotices { run: Some(run.id.clone()) }).await?;
    let notices = notices.iter().rev().map(|notice| {
        (words!(notices.label), Some(format!("{}  {}", say::moment(notice.created_at), notices::fate(notice).local())))
    });
    let needs = checkpoint::needs_of(engine, &run).await?;
    let needs = needs.into_iter().map(|need| (words!(long_runs.needs), Some(need)));
    for (name, value) in facts.into_iter().chain(models).chain(notices).chain(needs) {
        let name = pad_str(name.local(), 8, Alignment::Left, None);
        text.extend(value.map(|value| format!("{} {}\n", style(name).dim(), say::plain(&value))));
    }
    let detail = if run.dry { Detail::Given } else { Detail::Brief };
    let mut printout = Printout::default();
    printout.text(text + "\n");
    printout.append(trace::describe(engine, &run.id, &visits, detail, "").await?);
    say::print(printout).map(|()| 0)
}

/// How much of its input a provider read from its cache. `None` if it made no request.
fn cached_share(run: &Run) -> Option<String> {
    let cached: u64 = run.usage.models.values().map(|tokens| tokens.cached).sum();
    let input = cached + run.usage.models.values().map(|tokens| tokens.input).sum::<u64>();
    let percent = (cached * 100).checked_div(input)?;
    Some(words!(cache.cached_share, percent, cached, input).to_local())
}

/// The visits with their values, each followed by its lanes.
async fn shown(engine: &Engine, run: &str, visits: Vec<VisitView>) -> Result<Vec<ShownVisit>, Fault> {
    let mut all = Vec::new();
    for view in visits {
        let lanes = match view.visit.lanes {
            Some(_) => trace::lanes(engine, run, view.visit.id, None).await?,
            None => Vec::new(),
        };
        let visits = match blocks::inside(engine, &view.visit)? {
            Some((sub_run, inner)) => Box::pin(shown(engine, &sub_run, inner)).await?,
            None => Vec::new(),
        };
        let data = engine.call(GetVisit { id: run.to_owned(), visit: view.visit.id }).await?;
        all.push(ShownVisit { visit: data.visit, input: data.input, output: data.output, visits });
        all.extend(Box::pin(shown(engine, run, lanes)).await?);
    }
    Ok(all)
}

fn brief(value: &Value) -> Result<String, Fault> {
    const WIDTH: usize = 400;
    Ok(say::brief(&value.beginning(2 * WIDTH)?, WIDTH))
}

fn summary(data: &RunData) -> Summary {
    let run = &data.run;
    let facts = json!({
        "flow": run.flow, "dry": run.dry, "usage": run.usage, "saved": run.saved,
        "createdAt": run.created_at, "endedAt": run.ended_at, "workedMs": run.worked_ms,
        "windowOpens": run.window_opens,
    });
    Summary { line: data.into(), facts }
}

fn title(run: &Run) -> String {
    let version = run.flow.version.as_ref().map(|version| format!("@{version}")).unwrap_or_default();
    let unnamed = words!(sharing.unnamed);
    let name = Some(run.flow.name.trim()).filter(|name| !name.is_empty()).or(run.flow.id.as_deref());
    say::brief(name.unwrap_or(unnamed.local()), 50)
        + &version
        + &if run.dry { words!(terminal.dry_run).to_local() } else { String::new() }
}

/// Its state, and how many items failed on the way.
pub fn outcome(run: &Run) -> Words {
    let failed = run.failed_items.map(|count| words!(joints.aside, note = words!(progress.items_failed, count)));
    say::name(run.state) + failed.unwrap_or_default()
}

pub fn state(run: &Run) -> String {
    let word = style(outcome(run).to_local());
    match run.state {
        RunState::Done if run.failed_items.is_some() => word.yellow(),
        RunState::Done => word.green(),
        RunState::Error => word.red(),
        RunState::Paused | RunState::Waiting => word.yellow(),
        _ => word,
    }
    .to_string()
}

/// Its working time, and what it spent.
pub fn effort(run: &Run) -> String {
    let time = say::duration(Spent::by(run, turnwise_engine::now()).time);
    let spent = trace::spent(&run.usage).into_iter().chain(run.saved.as_ref().map(crate::cache::hits));
    spent.fold(time, |time, spent| words!(progress.time_and_spent, time, spent).to_local())
}
