//! Checking that each `call` in some files finds its flow: among or beside those files, in `.turnwise/` or in the library.

use std::path::PathBuf;

use turnwise_engine::Engine;
use turnwise_flow::{Action, Code, Fault, Problem, Reference, Severity};

use crate::{files::Found, home, library, neighbours};

pub async fn check(files: &mut [(PathBuf, Vec<Found>)]) -> Result<(), Fault> {
    if files.iter().flat_map(|(_, flows)| flows).all(|found| calls(found).is_empty()) {
        return Ok(());
    }
    let (_folder, together) = home::scratch()?;
    let imported = library::bring_in(&together, files.iter().map(|(path, _)| path.clone())).await?;
    // Checking files makes no store.
    let own = home::turnwise().ok().filter(|home| home.is_dir()).map(|home| home::open(&home)).transpose()?;
    for (path, flows) in files {
        let ids: Vec<String> = flows.iter().map(|found| found.id.clone()).collect();
        let items = imported.iter().find(|imported| *path == imported.file).map_or(&[][..], |imported| &imported.items);
        for found in flows {
            let problems = items.iter().filter(|item| item.id == found.id).flat_map(|item| &item.problems);
            found.parsed.problems.extend(problems.filter(|problem| problem.code == "reference-cycle").cloned());
            for (step, reference) in calls(found) {
                if reference.version.is_none() && neighbours::file_for(path, &reference.id).is_some() {
                    continue;
                }
                let Some(fault) = missing(&reference.to_string(), &together, own.as_ref()).await else { continue };
                // A flow from elsewhere may be in the library where this one will run.
                let severity = if ids.contains(&reference.id) { Severity::Error } else { Severity::Warning };
                found
                    .parsed
                    .problems
                    .push(Problem { severity, ..Problem::from(fault).in_step(&step).in_field("flow") });
            }
        }
    }
    for engine in own.into_iter().chain([together]) {
        engine.close().await;
    }
    Ok(())
}

fn calls(found: &Found) -> Vec<(String, Reference)> {
    let steps = found.parsed.flow.iter().flat_map(|flow| flow.all_steps());
    let calls = steps.filter_map(|(id, step)| match &step.action {
        Action::Call(call) => Some((id.clone(), call.flow.parse().ok()?)),
        _ => None,
    });
    calls.collect()
}

async fn missing(reference: &str, together: &Engine, own: Option<&Engine>) -> Option<Fault> {
    let fault = library::entry(together, reference, true).await.err()?;
    let Some(own) = own else { return Some(fault) };
    let in_library = library::entry(own, reference, true).await.err()?;
    Some(if fault.is(Code::UnknownFlow) { in_library } else { fault })
}
