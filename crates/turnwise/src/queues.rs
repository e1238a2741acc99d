//! `--local` and `allow-queues`, and what the terminal says of jobs on workers.

use clap::Args;
use turnwise_engine::{
    Engine,
    api::{AllowQueues, FlowQueues, ListQueues, Target},
};
use turnwise_flow::{Fault, Words, words};
use turnwise_machine::record::{OpenJobs, Run};

use crate::{
    Outcome,
    checkpoint::{is_person, require_person},
    help::described,
    home,
    run::Chosen,
    say,
};

#[derive(Args, Clone, Copy)]
pub struct Local {
    #[arg(help = described(|| words!(queues.help_local)))]
    #[arg(long)]
    pub local: bool,
}

#[derive(Args)]
pub struct Allow {
    #[arg(help = described(|| words!(help.flow)))]
    #[arg(value_name = "FILE|ID[@VERSION]", value_hint = clap::ValueHint::AnyPath)]
    flow: String,
    #[arg(help = described(|| words!(queues.help_queues)))]
    #[arg(value_name = "QUEUE")]
    queues: Vec<String>,
}

async fn queues_of(engine: &Engine, target: &Target) -> Result<Vec<FlowQueues>, Fault> {
    engine.call(ListQueues { target: Some(target.clone()), cwd: Some(home::cwd()?), ..ListQueues::default() }).await
}

pub async fn allow(engine: &Engine, args: Allow) -> Outcome {
    require_person(words!(queues.deed_allow))?;
    let flows = queues_of(engine, &Chosen::named(engine, &args.flow, None).await?.target()).await?;
    if flows.is_empty() {
        return Err(Fault::new("invalid-request", words!(queues.names_none, flow = args.flow)));
    }
    match flows.iter().find_map(|flow| Some((&flow.name, flow.computed.first()?))) {
        Some((flow, written)) if args.queues.is_empty() => {
            return Err(Fault::new("invalid-request", words!(queues.name_them, flow, written)));
        }
        _ => {}
    }
    for FlowQueues { name, key, mut named, computed, .. } in flows {
        if !computed.is_empty() {
            named.extend(args.queues.iter().cloned());
        }
        let allowed = words!(queues.may_use, flow = name, queues = Words::list(named.clone()));
        engine.call(AllowQueues { key, queues: named }).await?;
        say::out(say::plain(allowed.local()))?;
    }
    Ok(0)
}

/// The engine takes a file for a person's work, so here one from an agent's shell or a step is held to what a person
/// has allowed. Nothing would check a name from a placeholder later, so such a flow is refused.
pub async fn check_caller(engine: &Engine, target: &Target, Local { local }: Local) -> Result<(), Fault> {
    if local || is_person() {
        return Ok(());
    }
    for FlowQueues { name, named, computed, allowed, .. } in queues_of(engine, target).await? {
        if let Some(written) = computed.first() {
            return require_person(words!(queues.deed_compute, written));
        }
        if let Some(queue) = named.iter().find(|queue| !allowed.contains(queue)) {
            return Err(Fault::new("queue-not-allowed", words!(queues.not_allowed, flow = name, queue)));
        }
    }
    Ok(())
}

pub fn summary(jobs: &OpenJobs) -> Words {
    Words::list([words!(queues.open_jobs, count = jobs.count)].into_iter().chain(jobs.trouble.clone()))
}

/// For a run that no engine attends: that its jobs may go on without it.
pub fn left_working(run: &Run) -> Option<Words> {
    let jobs = run.jobs.as_ref()?;
    let left = words!(queues.left_working, count = jobs.count, id = run.id);
    Some(Words::join([left].into_iter().chain(jobs.trouble.clone()), "\n"))
}
