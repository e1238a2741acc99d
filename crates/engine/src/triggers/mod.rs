//! Flows that start by themselves.
//!
//! All that is decided is decided inside one transaction of the store, by code that is given the time: the [`Ledger`]
//! turns an event into a held run or a skipped firing, and the `Dispatcher` lets held runs start. So any number of
//! engines can do so at once, and a kill leaves an event either taken or not. [`Triggers`] brings the events to them.

mod alarm;
mod dispatcher;
mod folder;
mod gate;
mod ledger;
mod listing;
mod own_writes;
mod service;
mod webhook;
mod writer;
#[cfg(test)]
mod year;

pub(crate) use ledger::{Event, Ledger, not_armed};
pub(crate) use listing::Listing;
pub use service::Triggers;
pub(crate) use writer::{has_engine, listening};
