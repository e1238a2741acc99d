//! `run`, `resume` and `fork`.

use std::{collections::HashMap, path::Path, sync::Arc};

use indexmap::IndexMap;
use serde_json::json;
use turnwise_engine::{
    Engine, WrittenPins,
    api::{
        ForkFiles, ForkRun, GetRunData, ListForkFiles, ListInputs, ListNewInputs, Rehearsal, ResumeRun, Source,
        StartRuns, Target,
    },
    files::{has_flow_extension, is_cases},
};
use turnwise_flow::{Fault, Flow, Map, schema, words};
use turnwise_machine::record::Origin;

use crate::{
    Outcome, args, batch, changes,
    files::{self, Found},
    follow::follow,
    home, inputs, library, neighbours,
    queues::{self, Local},
    say,
};

/// A flow that has been found and has no errors.
pub struct Chosen {
    /// As another process can be told of it.
    written: Target,
    pub flow: Arc<Flow>,
    /// By id: the other sound flows of its file or folder, and the files beside it that it calls.
    beside: Arc<HashMap<String, Flow>>,
}

impl Chosen {
    /// A name is a path if there is such a file, and otherwise a library flow. A folder does not hide one.
    pub async fn named(engine: &Engine, name: &str, pick: Option<&str>) -> Result<Self, Fault> {
        let path = Path::new(name);
        if name == "-" || (path.exists() && !path.is_dir()) {
            return Self::at(path, pick);
        }
        match library::entry(engine, name, true).await {
            Ok(view) => Ok(Self {
                written: Target::Reference(name.into()),
                flow: view.document.flow.unwrap_or_default().into(),
                beside: Arc::default(),
            }),
            Err(_) if path.is_dir() || has_flow_extension(path) || path.components().count() > 1 => {
                Self::at(path, pick)
            }
            Err(fault) => Err(fault),
        }
    }

    pub fn at(path: &Path, pick: Option<&str>) -> Result<Self, Fault> {
        let mut flows = Vec::new();
        for file in files::expand(&[path.into()], |file| !is_cases(file))? {
            flows.extend(Found::all_in(&file)?);
        }
        let ids = flows.iter().map(|found| found.id.clone()).collect::<Vec<_>>().join(", ");
        let others = flows.extract_if(.., |found| pick.is_some_and(|id| found.id != id));
        let sound = others.filter(|found| found.errors() == 0);
        let mut beside: HashMap<String, Flow> =
            sound.filter_map(|found| Some((found.id, found.parsed.flow?))).collect();
        let Ok([found]) = <[Found; 1]>::try_from(flows) else {
            return Err(Fault::new("ambiguous", words!(terminal.pick_one, path, ids)));
        };
        found.report();
        match (found.errors(), found.parsed.flow) {
            (0, Some(flow)) => {
                beside.extend(neighbours::called_by(&found.path, &flow)?);
                let name = if flow.name.is_empty() { found.id } else { flow.name };
                Ok(Self {
                    written: Target::Source(found.source),
                    flow: Flow { name, ..flow }.into(),
                    beside: beside.into(),
                })
            }
            (errors, _) => Err(Fault::new("invalid-flow", words!(terminal.has_errors, path = found.path, errors))),
        }
    }

    pub fn target(&self) -> Target {
        if let Target::Source(_) = self.written {
            Target::Validated(self.flow.clone(), self.beside.clone())
        } else {
            self.written.clone()
        }
    }

    /// As [`Self::target`], in a form that another process can be told of.
    fn to_send(&self) -> Target {
        let source = |flow: &Flow| Source::Flow(json!(flow));
        match &self.written {
            Target::Source(_) => {
                let beside = self.beside.iter().map(|(id, flow)| (id.clone(), source(flow))).collect();
                Target::Together { source: source(&self.flow), beside }
            }
            reference => reference.clone(),
        }
    }

    pub fn needs_host(&self, engine: &Engine, cwd: &str) -> Result<bool, Fault> {
        let may = self.flow.own_steps().any(|(_, step)| step.action.needs_host()) || !self.flow.calls().is_empty();
        Ok(may && engine.library.needs_host(&self.target(), cwd)?)
    }
}

pub async fn start(engine: &Engine, args: args::Run) -> Outcome {
    let chosen = Chosen::named(engine, &args.flow, args.pick.as_deref()).await?;
    let inputs = input_sets(engine, &args, &chosen).await?;
    if inputs.is_empty() {
        say::note(words!(terminal.batch_empty).local());
        return Ok(0);
    }
    if !args.dry_run {
        queues::check_caller(engine, &chosen.target(), args.workers).await?;
    }
    let pins = args.pins.as_deref().map(files::read_data::<WrittenPins>).transpose()?.map(Into::into);
    let cwd = home::cwd()?;
    let needs_host = !args.dry_run && chosen.needs_host(engine, &cwd)?;
    if needs_host && !args.cache.no_cache && engine.library.may_do_without_dsh(&chosen.target(), &cwd)? {
        crate::dsh::put_on_call(engine)?;
    }
    let request = StartRuns {
        target: chosen.target(),
        inputs,
        origin: Origin::Cli,
        cwd: Some(cwd),
        from: args.from,
        trigger: args.given.trigger,
        key: args.key,
        caching: args.cache.caching(),
        now: Some(args.now),
        local: Some(args.workers.local),
        budget: args.limits.budget(),
        rehearsal: args.dry_run.then_some(Rehearsal { pins, from_run: args.from_run }),
        ..Default::default()
    };
    follow(engine, needs_host, args.format, engine.call(request)).await
}

/// Later sources win: the past run, the inputs file, the flags, the batch's line.
async fn input_sets(engine: &Engine, args: &args::Run, chosen: &Chosen) -> Result<Vec<Map>, Fault> {
    let flow = &chosen.flow;
    let mut shared = Map::new();
    if let Some(id) = args.from_run.clone() {
        shared.extend(engine.call(GetRunData { id }).await?.input.json()?.as_object().cloned().unwrap_or_default());
    }
    let declared = inputs::schema_of(flow);
    if let Some(path) = &args.inputs {
        shared.extend(files::read_data_for::<Map>(path, &declared)?);
    }
    let mut wanted = IndexMap::new();
    if args.input.iter().any(|(name, _)| !flow.inputs.contains_key(name)) {
        wanted.extend(engine.call(ListInputs { target: chosen.target(), cwd: Some(home::cwd()?), from: None }).await?);
    }
    wanted.extend(flow.inputs.clone());
    shared.extend(inputs::typed(&args.input, &wanted)?);
    for (name, _) in args.input.iter().filter(|(name, _)| !flow.inputs.is_empty() && !wanted.contains_key(name)) {
        let known = wanted.keys().cloned().collect::<Vec<_>>().join(", ");
        say::note(say::plain(words!(terminal.undeclared_input, name, known).local()));
    }
    let Some(path) = &args.batch else {
        return Ok(vec![schema::check_inputs(&flow.inputs, shared)?]);
    };
    let checked = batch::read(path, &args.table, &flow.inputs)?.into_iter().map(|(line, own)| {
        schema::check_inputs(&flow.inputs, shared.clone().into_iter().chain(own).collect())
            .map_err(|fault| fault.within(batch::place(path, line)))
    });
    checked.collect()
}

pub async fn resume(engine: &Engine, args: args::Resume) -> Outcome {
    let Edited { target, inputs, needs_host } =
        Edited::read(engine, &args.runs, args.flow.as_deref(), &args.inputs, args.workers).await?;
    let queued = args.runs.len() > 1;
    let local = Some(args.workers.local);
    let request = ResumeRun { budget: args.limits.budget(), target, inputs, local, queued, ..ResumeRun::default() };
    let resume = async {
        let mut runs = IndexMap::new();
        for id in args.runs {
            let run = engine.call(GetRunData { id }).await?.run;
            if runs.contains_key(&run.id) {
                continue;
            }
            let sharing_budget =
                engine.coordination.sharing_budget(&run, &request.budget.clone().unwrap_or_default())?;
            let resumed = engine.call(ResumeRun { id: run.id, ..request.clone() }).await?;
            runs.extend([resumed].into_iter().chain(sharing_budget).map(|run| (run.id.clone(), run)));
        }
        Ok(runs.into_values().collect())
    };
    follow(engine, needs_host, args.format, resume).await
}

pub async fn fork(engine: &Engine, args: args::Fork) -> Outcome {
    let Edited { target, inputs, needs_host } =
        Edited::read(engine, std::slice::from_ref(&args.run), args.flow.as_deref(), &args.inputs, args.workers).await?;
    let output = args.output.as_deref().map(files::read_data).transpose()?;
    let files = match args.files.as_deref() {
        Some("restore") => Some(ForkFiles::Restore),
        Some(_) => Some(ForkFiles::Keep),
        None => {
            let keeps_step = Some(output.is_some());
            let fork = ListForkFiles { id: args.run.clone(), step: args.step.clone(), visit: args.visit, keeps_step };
            changes::ask_about_files(engine, fork).await?
        }
    };
    let request = ForkRun {
        id: args.run,
        step: args.step,
        visit: args.visit,
        target,
        inputs,
        output,
        caching: args.cache.caching(),
        only: Some(args.only),
        files,
        local: Some(args.workers.local),
    };
    follow(engine, needs_host, args.format, async { Ok(vec![engine.call(request).await?]) }).await
}

/// What a command line changes in the runs that it names.
pub struct Edited {
    /// The flow to put in place of their own.
    pub target: Option<Target>,
    pub inputs: Option<Map>,
    /// Whether they then need DSH.
    pub needs_host: bool,
}

impl Edited {
    pub async fn read(
        engine: &Engine,
        runs: &[String],
        flow: Option<&str>,
        given: &args::NewInputs,
        workers: Local,
    ) -> Result<Self, Fault> {
        let mut edited = Self { target: None, inputs: None, needs_host: false };
        if let Some(name) = flow {
            let chosen = Chosen::named(engine, name, None).await?;
            queues::check_caller(engine, &chosen.target(), workers).await?;
            edited.target = Some(chosen.to_send());
        }
        for run in runs {
            edited.needs_host |= engine.coordination.run_needs_host(run)?;
            if let Some(target) = &edited.target {
                edited.needs_host |= engine.library.needs_host_after_edit(&engine.history.record(run)?, target)?;
            }
        }
        if let Some(id) = runs.first().cloned().filter(|_| given.inputs.is_some() || !given.input.is_empty()) {
            let wanted = engine.call(ListNewInputs { id, target: edited.target.clone() }).await?;
            let schema = json!({ "properties": wanted });
            let from_file = given.inputs.as_ref().map(|path| files::read_data_for::<Map>(path, &schema));
            let mut values = from_file.transpose()?.unwrap_or_default();
            values.extend(inputs::typed(&given.input, &wanted.into_iter().collect())?);
            edited.inputs = Some(values);
        }
        Ok(edited)
    }
}
