//! `enable`, `disable`, `triggers` and `fire`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{
        DisableTrigger, EnableTrigger, FireTrigger, Firing, GetTrigger, ListInputs, ListTriggers, Target, TriggerList,
        TriggerState, TriggerView,
    },
};
use turnwise_flow::{Fault, Json, Map, Words, number::read_json, words};

use crate::{
    Outcome,
    args::{Limits, assignment},
    checkpoint::require_person,
    files,
    help::described,
    home, inputs, say,
};

#[derive(Args)]
pub struct Enable {
    #[arg(help = described(|| words!(help.library_flow)))]
    #[arg(value_name = "ID[@VERSION]")]
    flow: String,
    #[arg(help = described(|| words!(help.input)))]
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    input: Vec<(String, String)>,
    #[arg(help = described(|| words!(help.inputs)))]
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    #[arg(help = described(|| words!(help.json_lines)))]
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workers: crate::queues::Local,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct List {
    #[arg(help = described(|| words!(trigger_help.one_trigger)))]
    id: Option<String>,
    #[arg(help = described(|| words!(help.json_lines)))]
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Fire {
    #[arg(help = described(|| words!(help.library_flow)))]
    id: String,
    #[command(flatten)]
    given: GivenTrigger,
    #[arg(help = described(|| words!(help.json_lines)))]
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct GivenTrigger {
    #[arg(help = described(|| words!(trigger_help.trigger)))]
    #[arg(long, value_name = "JSON", value_parser = object)]
    pub trigger: Option<Map>,
}

fn object(text: &str) -> Result<Map, String> {
    match read_json(text) {
        Ok(Json::Object(fields)) => Ok(fields),
        _ => Err(words!(trigger_help.not_an_object).to_local()),
    }
}

pub async fn enable(engine: &Engine, args: Enable) -> Outcome {
    require_person(words!(trigger_help.deed_enable))?;
    let cwd = Some(home::cwd()?);
    let wanted = engine.call(ListInputs { target: Target::Reference(args.flow.clone()), cwd: cwd.clone(), from: None });
    let wanted = wanted.await?;
    let from_file = args.inputs.map(|path| files::read_data_for::<Map>(&path, &json!({ "properties": wanted })));
    let mut given = from_file.transpose()?.unwrap_or_default();
    given.extend(inputs::typed(&args.input, &wanted.into_iter().collect())?);

    let request = EnableTrigger {
        id: args.flow,
        cwd,
        inputs: Some(given),
        budget: args.limits.budget(),
        lift: None,
        local: Some(args.workers.local),
        revision: None,
    };
    let trigger = engine.call(request).await?;
    if args.json { say::json(&trigger) } else { say::out(say::plain(describe(&trigger).local())) }?;
    if trigger.on.files.is_some() {
        say::note(words!(trigger_help.present_files).local());
    }
    note_what_is_lacking(&engine.call(ListTriggers {}).await?, &[&trigger]);
    Ok(0)
}

pub async fn disable(engine: &Engine, id: String) -> Outcome {
    require_person(words!(trigger_help.deed_disable))?;
    let trigger = engine.call(DisableTrigger { id }).await?;
    say::out(say::plain(words!(trigger_help.disabled, id = trigger.id).local())).map(|()| 0)
}

pub async fn fire(engine: &Engine, args: Fire) -> Outcome {
    require_person(words!(trigger_help.deed_fire))?;
    let firing = engine.call(FireTrigger { id: args.id, trigger: args.given.trigger }).await?;
    if let Some(why) = firing.skipped {
        return Err(why);
    }
    if args.json { say::json(&firing) } else { say::out(firing.run.unwrap_or_default()) }?;
    if !engine.call(ListTriggers {}).await?.has_engine {
        say::note(words!(trigger_help.no_engine).local());
    }
    Ok(0)
}

pub async fn list(engine: &Engine, args: List) -> Outcome {
    let all = engine.call(ListTriggers {}).await?;
    if let Some(id) = args.id {
        return show(engine, &all, id, args.json).await;
    }
    let armed: Vec<_> = all.triggers.iter().filter(|trigger| trigger.state != TriggerState::Off).collect();
    if args.json {
        return armed.iter().try_for_each(say::json).map(|()| 0);
    }
    if armed.is_empty() {
        say::note(words!(trigger_help.none_armed).local());
        return Ok(0);
    }
    let row = |trigger: &&TriggerView| {
        let last = trigger.last.as_ref().map(|last| format!("{} {}", say::moment(last.time), outcome(last).local()));
        [
            say::plain(&trigger.id),
            words!(trigger_help.state, state = say::word(trigger.state)).to_local(),
            say::brief(Words::clauses(causes(trigger)).local(), 70),
            trigger.next.first().copied().map(say::moment).unwrap_or_default(),
            say::brief(&last.unwrap_or_default(), 60),
        ]
    };
    say::table(words!(trigger_help.columns), armed.iter().map(row))?;
    for reason in armed.iter().filter_map(|trigger| trigger.reason.as_ref()) {
        say::note(say::plain(reason.message.local()));
    }
    note_what_is_lacking(&all, &armed);
    Ok(0)
}

async fn show(engine: &Engine, all: &TriggerList, id: String, json: bool) -> Outcome {
    let details = engine.call(GetTrigger { id: id.clone(), limit: json.then_some(u32::MAX) }).await?;
    let Some(trigger) = &details.trigger else { return Err(Fault::new("no-trigger", words!(arming.not_armed, id))) };
    if json {
        return say::json(&details).map(|()| 0);
    }
    say::out(say::plain(describe(trigger).local()))?;
    let row = |firing: &Firing| {
        let times: Vec<_> = [firing.time].into_iter().chain(firing.until).map(say::moment).collect();
        let cause = firing.path.as_deref().map_or_else(|| say::word(firing.kind), |path| say::brief(path, 50));
        [times.join(" – "), cause, say::brief(outcome(firing).local(), 100)]
    };
    if !details.firings.is_empty() {
        say::table(words!(trigger_help.firing_columns), details.firings.iter().map(row))?;
    }
    if details.outdated {
        say::note(say::plain(words!(trigger_help.outdated, id).local()));
    }
    note_what_is_lacking(all, &[trigger]);
    Ok(0)
}

fn describe(trigger: &TriggerView) -> Words {
    let state = words!(trigger_help.state, state = say::word(trigger.state));
    let mut lines = vec![words!(trigger_help.heading, id = trigger.id, state, cwd = trigger.cwd)];
    lines.extend(causes(trigger));
    lines.extend(trigger.next.first().map(|time| words!(trigger_help.next, time = say::moment(*time))));
    lines.extend(trigger.reason.iter().map(|reason| reason.message.clone()));
    Words::join(lines, "\n  ")
}

fn causes(trigger: &TriggerView) -> Vec<Words> {
    let webhook = trigger.on.webhook.as_ref().map(|_| Words::verbatim(format!("POST /hooks/{}", trigger.id)));
    let files = trigger.on.files.as_ref().map(|pattern| words!(trigger_help.files, pattern));
    [trigger.schedule.clone(), webhook, files].into_iter().flatten().collect()
}

fn outcome(firing: &Firing) -> Words {
    match (&firing.skipped, firing.state) {
        (Some(why), _) => words!(trigger_help.skipped, why),
        (None, state) => {
            let run = Words::verbatim(firing.run.clone().unwrap_or_default());
            Words::join([run].into_iter().chain(state.map(say::name)), " ")
        }
    }
}

fn note_what_is_lacking(all: &TriggerList, shown: &[&TriggerView]) {
    let mut armed = shown.iter().filter(|trigger| trigger.state == TriggerState::On);
    if !all.has_engine && armed.clone().next().is_some() {
        say::note(words!(trigger_help.no_engine).local());
    }
    if all.listening.is_empty() && armed.any(|trigger| trigger.on.webhook.is_some()) {
        say::note(words!(trigger_help.nothing_listens).local());
    }
}
