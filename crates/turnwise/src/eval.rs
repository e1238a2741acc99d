//! `eval`: runs a flow on a table of cases, in several variants.

use std::{cell::OnceCell, path::PathBuf};

use turnwise_engine::{
    Engine,
    api::{EvalCase, GetEval, Grading, ListInputs, ResumeEval, StartEval, Vary},
};
use turnwise_flow::{Fault, Map, words};
use turnwise_machine::record::{Origin, Run};

use crate::{
    Outcome,
    args::{Limits, assignment},
    batch::{self, TableOptions},
    eval_report, files,
    follow::follow_quietly,
    help::described,
    home, inputs,
    run::Chosen,
    say, status,
};

/// The options that say what is run, which an eval that is resumed has already.
const OF_NEW_EVAL: [&str; 14] = [
    "flow",
    "batch",
    "expect",
    "judge",
    "judge_model",
    "vary",
    "repeat",
    "input",
    "inputs",
    "pick",
    "key",
    "no_cache",
    "now",
    "local",
];

#[derive(clap::Args)]
pub struct Eval {
    #[arg(help = described(|| words!(help.flow)))]
    #[arg(value_name = "FILE|ID[@VERSION]", value_hint = clap::ValueHint::AnyPath, required_unless_present = "resume")]
    flow: Option<String>,
    // The options for tables ask for an argument of this id.
    #[arg(help = described(|| words!(evals.help_cases)))]
    #[arg(id = "batch", long = "cases", value_name = "TABLE", required_unless_present = "resume")]
    cases: Option<PathBuf>,
    #[arg(help = described(|| words!(evals.help_expect)))]
    #[arg(long, value_name = "EXPR", required_unless_present_any = ["judge", "resume"])]
    expect: Option<String>,
    #[arg(help = described(|| words!(evals.help_judge)))]
    #[arg(long, value_name = "TEXT")]
    judge: Option<String>,
    #[arg(help = described(|| words!(evals.help_judge_model)))]
    #[arg(long, value_name = "PROVIDER/MODEL", requires = "judge")]
    judge_model: Option<String>,
    #[arg(help = described(|| words!(evals.help_vary)))]
    #[arg(long, value_name = "KEY=A,B", value_parser = vary)]
    vary: Vec<Vary>,
    #[arg(help = described(|| words!(evals.help_repeat)))]
    #[arg(long, value_name = "N")]
    repeat: Option<usize>,
    #[arg(help = described(|| words!(evals.help_min_pass)))]
    #[arg(long, value_name = "RATE", value_parser = rate, default_value = "100%")]
    min_pass: f64,
    #[arg(help = described(|| words!(help.input)))]
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    input: Vec<(String, String)>,
    #[arg(help = described(|| words!(help.inputs)))]
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    #[arg(help = described(|| words!(help.pick)))]
    #[arg(long, value_name = "ID")]
    pick: Option<String>,
    #[arg(help = described(|| words!(help.key)))]
    #[arg(long, value_name = "KEY")]
    key: Option<String>,
    #[arg(help = described(|| words!(evals.help_no_cache)))]
    #[arg(long)]
    no_cache: bool,
    #[arg(help = described(|| words!(window.help_now)))]
    #[arg(long)]
    now: bool,
    #[command(flatten)]
    workers: crate::queues::Local,
    #[arg(help = described(|| words!(evals.help_resume)))]
    #[arg(long, value_name = "EVAL", conflicts_with_all = OF_NEW_EVAL)]
    resume: Option<String>,
    #[arg(help = described(|| words!(evals.help_json)))]
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    table: TableOptions,
}

/// The values are one line of CSV, so one that holds a comma is put in double quotes.
fn vary(text: &str) -> Result<Vary, String> {
    let (key, values) = assignment(text)?;
    let mut reader = csv::ReaderBuilder::new();
    // A prompt may have line breaks, and no argument can have this byte.
    reader.has_headers(false).terminator(csv::Terminator::Any(0));
    let line = reader.from_reader(values.as_bytes()).into_records().next().transpose();
    let line = line.map_err(|error| error.to_string())?.unwrap_or_default();
    Ok(Vary { key, values: line.iter().map(str::to_owned).collect() })
}

fn rate(text: &str) -> Result<f64, String> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    share.ok().filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| words!(evals.not_a_rate).to_local())
}

pub async fn eval(engine: &Engine, args: Eval) -> Outcome {
    let (id, followed) = match args.resume.clone() {
        Some(id) => (Some(id.clone()), resume(engine, id, &args).await),
        None => {
            let id = OnceCell::new();
            let followed = start(engine, &args, &id).await;
            (id.into_inner(), followed)
        }
    };
    let followed = followed?;
    // A signal came while DSH was starting.
    let Some(id) = id else { return Ok(followed) };
    let report = engine.call(GetEval { id }).await?;
    if args.json {
        eval_report::print_json(&report)?;
    } else {
        eval_report::print(engine, &report).await?;
    }
    let is_met = eval_report::check(&report, args.min_pass);
    let is_signalled = followed > 1;
    Ok(if is_signalled { followed } else { status(is_met) })
}

/// Puts the eval's id in `id` once it has started.
async fn start(engine: &Engine, args: &Eval, id: &OnceCell<String>) -> Outcome {
    let chosen = Chosen::named(engine, args.flow.as_deref().unwrap_or_default(), args.pick.as_deref()).await?;
    crate::queues::check_caller(engine, &chosen.target(), args.workers).await?;
    let table = args.cases.clone().unwrap_or_default();
    let cwd = home::cwd()?;
    let shared = shared_inputs(engine, args, &chosen, &cwd).await?;
    let case = |(row, own): (usize, Map)| {
        let others = shared.clone().into_iter().filter(|(name, _)| !own.contains_key(name));
        EvalCase { row, inputs: own.clone().into_iter().chain(others).collect() }
    };
    let needs_host = args.judge.is_some() || chosen.needs_host(engine, &cwd)?;
    let request = StartEval {
        target: chosen.target(),
        cases: batch::read(&table, &args.table, &chosen.flow.inputs)?.into_iter().map(case).collect(),
        table: table.display().to_string(),
        grading: Grading {
            expect: args.expect.clone(),
            judge: args.judge.clone(),
            judge_model: args.judge_model.clone(),
        },
        vary: args.vary.clone(),
        repeat: args.repeat,
        origin: Origin::Cli,
        cwd: Some(cwd),
        budget: args.limits.budget(),
        key: args.key.clone(),
        no_cache: Some(args.no_cache),
        now: Some(args.now),
        local: Some(args.workers.local),
    };
    let started = async {
        let runs: Vec<Run> = engine.call(request).await?;
        let id = id.get_or_init(|| runs.first().and_then(|run| run.batch.clone()).unwrap_or_default());
        say::note(words!(evals.started, id, count = runs.len()).local());
        Ok(runs)
    };
    follow_quietly(engine, needs_host, started).await
}

/// Those of `--inputs` and `-i`, which every case has unless its row says otherwise. A variant's value wins over them.
async fn shared_inputs(engine: &Engine, args: &Eval, chosen: &Chosen, cwd: &str) -> Result<Map, Fault> {
    let mut shared = Map::new();
    if let Some(path) = &args.inputs {
        shared.extend(files::read_data_for::<Map>(path, &inputs::schema_of(&chosen.flow))?);
    }
    let wanted = engine.call(ListInputs { target: chosen.target(), cwd: Some(cwd.to_owned()), from: None }).await?;
    shared.extend(inputs::typed(&args.input, &wanted.into_iter().collect())?);
    shared.retain(|name, _| args.vary.iter().all(|vary| vary.key != *name));
    Ok(shared)
}

async fn resume(engine: &Engine, id: String, args: &Eval) -> Outcome {
    let report = engine.call(GetEval { id: id.clone() }).await?;
    if report.held.is_none() && report.at_work == 0 {
        return Ok(0);
    }
    let needs_host = report.held.map(|run| engine.coordination.run_needs_host(&run.id)).transpose()? == Some(true);
    follow_quietly(engine, needs_host, engine.call(ResumeEval { id, budget: args.limits.budget() })).await
}
