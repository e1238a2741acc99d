//! Linux's huge pages make a short command a tenth faster, and would double the memory of an idle engine.

use std::{env, io, os::unix::process::CommandExt, process::Command};

use nix::sys::prctl;

/// The allocator has taken some before `main` begins, so this starts the program over in the same process.
pub fn do_without() -> io::Result<()> {
    if prctl::get_thp_disable()? {
        return Ok(());
    }
    prctl::set_thp_disable(true)?;
    Err(Command::new(env::current_exe()?).args(env::args_os().skip(1)).exec())
}
