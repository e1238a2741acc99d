//! A command together with everything that it starts. Dropping it ends them all.

mod pipes;
#[cfg(unix)]
mod reaper;
#[cfg(unix)]
mod session;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use pipes::Pipes;
#[cfg(unix)]
pub use unix::Tree;
#[cfg(windows)]
pub use windows::Tree;
