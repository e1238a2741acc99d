//! A command together with everything that it starts. Dropping it ends them all.

#[cfg(unix)]
mod undertaker;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::Tree;
#[cfg(windows)]
pub use windows::Tree;
