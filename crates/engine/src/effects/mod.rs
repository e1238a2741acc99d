//! Commands, HTTP requests and long calculations: the effects that the engine carries out itself. They keep no time: a
//! time-out arrives as `cancel`.

mod calculate;
mod capture;
mod client;
mod download;
mod environment;
mod exec;
mod faults;
mod fetch;
mod launch;
mod reply;
mod secrets;
#[cfg(all(test, unix))]
mod tests;
mod tree;

pub use calculate::calculate;
pub use exec::exec;
pub use fetch::fetch;
