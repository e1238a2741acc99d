//! A published version never changes, so all that it calls must be published too.

use std::collections::HashSet;

use turnwise_flow::{Fault, Reference, words};
use turnwise_store::{Store, VersionRecord};

use super::{
    records::existing,
    versions::{current, find},
};

/// Refuses a version of the flow `id` that calls, directly or not, a draft or what the library does not have.
pub fn check(store: &Store, id: &str, version: &VersionRecord) -> Result<(), Fault> {
    follow(store, id, version)
        .map_err(|why| Fault::new(&why.code, words!(sharing.not_published, flow = id, why = why.message)))
}

fn follow(store: &Store, id: &str, version: &VersionRecord) -> Result<(), Fault> {
    let mut seen = HashSet::new();
    let mut callers = vec![(id.to_owned(), version.calls.clone())];
    while let Some((caller, calls)) = callers.pop() {
        for written in calls.into_iter().filter(|written| seen.insert(written.clone())) {
            let reference: Reference = written.parse()?;
            if reference.id == id && reference.version.is_none() {
                return Err(Fault::new("reference-cycle", words!(sharing.calls_itself, caller, called = written)));
            }
            let flow = existing(store, &reference.id)?;
            let version = match reference.version {
                Some(number) => find(&flow, &number.to_string())?,
                None => current(&flow),
            };
            let called = format!("{}@{}", flow.id, version.number);
            if version.published_at.is_none() {
                return Err(Fault::new("calls-draft", words!(sharing.calls_draft, caller, called)));
            }
            callers.push((called, version.calls.clone()));
        }
    }
    Ok(())
}
