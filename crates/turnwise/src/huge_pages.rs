//! Linux's huge pages make a short command a tenth faster, and would double the memory of an idle engine.

use std::{env, io, os::unix::process::CommandExt, process::Command};

use nix::sys::prctl;

/// Turns huge pages off. The allocator has some before `main` begins, so this restarts the program in the same process.
pub fn do_without() -> io::Result<()> {
    if prctl::get_thp_disable()? {
        return Ok(());
    }
    prctl::set_thp_disable(true)?;
    Err(Command::new(env::current_exe()?).args(env::args_os().skip(1)).exec())
}
