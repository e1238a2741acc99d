//! The doctor's checks of the store.

use std::path::Path;

use indicatif::HumanBytes;
use turnwise_flow::Fault;
use turnwise_machine::record::Run;
use turnwise_store::{Health, Store, StoreError, is_set_aside};

use super::{Finding, trouble};
use crate::say;

const IF_DAMAGED: &str = "End DSH and every turnwise. Then put a backup of the folder in its place, or move the folder \
                          away to start an empty store.";

pub fn check(home: &Path) -> Vec<Finding> {
    let file = home.join(Store::FILE);
    examine(home).unwrap_or_else(|error| {
        let fault = Fault::from(error);
        vec![Err(trouble(format!("{}: {}", file.display(), fault.message), remedy(&fault)))]
    })
}

fn examine(home: &Path) -> Result<Vec<Finding>, StoreError> {
    let file = home.join(Store::FILE);
    let file = file.display();
    let store = Store::open(home)?;
    let Health { format, bytes, runs, damage } = store.health()?;
    if !damage.is_empty() {
        return Ok(vec![Err(trouble(format!("{file} is damaged:\n{}", damage.join("\n")), IF_DAMAGED))]);
    }
    // Shows that it can be written, and that no other process holds it.
    store.atomically(|_| Ok::<_, StoreError>(()))?;
    let runs = say::count(runs as usize, "run");
    let mut findings = vec![Ok(format!("{file} is sound: format {format}, {}, {runs}", HumanBytes(bytes)))];
    findings.extend(store.unowned()?.iter().filter(|run| is_set_aside(run)).map(set_aside));
    Ok(findings)
}

/// Its reason may quote the run's data, and findings are logged, so only the code is given.
fn set_aside(run: &Run) -> Finding {
    let id = &run.id;
    let code = run.reason.as_ref().map_or("", |reason| &reason.code);
    let remedy = format!("`turnwise show {id}` says why. To give it up, use `turnwise delete {id}`.");
    Err(trouble(format!("run {id} is set aside ({code})"), remedy))
}

fn remedy(fault: &Fault) -> &'static str {
    match &*fault.code {
        "store-damaged" => IF_DAMAGED,
        "store-newer" => "Update this program to the version that wrote the store.",
        "store-busy" => "End the process that holds it, or bring it back with `fg` if it is suspended.",
        "store-on-network" => "Set TURNWISE_HOME for both DSH and the terminal.",
        "disk-full" => "Make room on that disk.",
        _ => "Make the folder yours to write, or set TURNWISE_HOME to another.",
    }
}
