//! Jobs on real workers, with a real Temporal server and a real S3 server. `cargo xtask workers` runs these.
#![cfg(unix)]

mod examples;
mod farm;
mod files;
mod jobs;
mod kills;
mod outages;
mod servers;
mod settings;
#[allow(dead_code, reason = "the tests of the command line use the rest")]
#[path = "../cli/support.rs"]
mod support;
