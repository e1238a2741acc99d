//! The doctor's checks of the store.

use std::path::Path;

use indicatif::HumanBytes;
use turnwise_flow::{Fault, Words, words};
use turnwise_machine::record::Run;
use turnwise_store::{Health, Store, StoreError, is_set_aside};

use super::{Finding, trouble};

pub fn check(home: &Path) -> Vec<Finding> {
    let file = home.join(Store::FILE);
    examine(home).unwrap_or_else(|error| {
        let fault = Fault::from(error);
        vec![Err(trouble(fault.message.within(&file), remedy(&fault)))]
    })
}

fn examine(home: &Path) -> Result<Vec<Finding>, StoreError> {
    let file = home.join(Store::FILE);

    let store = Store::open(home)?;
    let Health { format, bytes, runs, damage } = store.health()?;
    if !damage.is_empty() {
        return Ok(vec![Err(trouble(
            words!(doctor.damaged, file, damage = damage.join("\n")),
            words!(doctor.if_damaged),
        ))]);
    }
    // Shows that it can be written, and that no other process holds it.
    store.atomically(|_| Ok::<_, StoreError>(()))?;

    let mut findings = vec![Ok(words!(doctor.sound, file, format, size = HumanBytes(bytes).to_string(), runs))];
    findings.extend(store.unowned()?.iter().filter(|run| is_set_aside(run)).map(set_aside));
    Ok(findings)
}

/// Its reason may quote the run's data, and findings are logged, so only the code is given.
fn set_aside(run: &Run) -> Finding {
    let id = &run.id;
    let code = run.reason.as_ref().map_or("", |reason| &reason.code);
    let remedy = words!(doctor.if_set_aside, id);
    Err(trouble(words!(doctor.set_aside, id, code), remedy))
}

fn remedy(fault: &Fault) -> Words {
    match &*fault.code {
        "store-damaged" => words!(doctor.if_damaged),
        "store-newer" => words!(doctor.if_newer),
        "store-busy" => words!(doctor.if_busy),
        "store-on-network" => words!(doctor.if_on_network),
        "disk-full" => words!(doctor.if_full),
        _ => words!(doctor.if_unwritable),
    }
}
