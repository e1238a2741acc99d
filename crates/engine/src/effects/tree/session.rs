//! Starts a command in a session of its own, where it has no terminal to hang on for a password. The standard library
//! does that only by a full fork, whose cost grows with the engine's memory.

use std::{
    collections::BTreeMap,
    ffi::{CString, OsStr},
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{ffi::OsStrExt, process::ExitStatusExt},
    },
    path::Path,
    process::ExitStatus,
};

use nix::{
    libc,
    spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawnp},
    sys::{
        signal::SigSet,
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::Pid,
};
use tokio::signal::unix::{SignalKind, signal};

use crate::effects::launch::Launch;

/// `POSIX_SPAWN_SETSID`, which nix does not name.
const NEW_SESSION: PosixSpawnFlags =
    PosixSpawnFlags::from_bits_retain(if cfg!(target_os = "macos") { 0x400 } else { 0x80 });

/// `stdio` becomes its standard input, output and error.
pub fn start(launch: &Launch, stdio: [OwnedFd; 3]) -> io::Result<Pid> {
    let mut actions = PosixSpawnFileActions::init()?;
    for (number, file) in (0..).zip(&stdio) {
        actions.add_dup2(file.as_raw_fd(), number)?;
    }
    change_folder(&mut actions, &launch.cwd)?;

    // Signals that the engine ignores are not the command's to ignore.
    let mut attributes = PosixSpawnAttr::init()?;
    attributes.set_sigdefault(&SigSet::all())?;
    attributes.set_flags(NEW_SESSION | PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF)?;

    let argv = launch.argv.iter().map(|word| CString::new(&**word)).collect::<Result<Vec<_>, _>>()?;
    let assign = |(name, value): (&OsStr, &OsStr)| CString::new([name.as_bytes(), b"=", value.as_bytes()].concat());
    let env = BTreeMap::from_iter(launch.env()).into_iter().map(assign).collect::<Result<Vec<_>, _>>()?;
    let program = CString::new(launch.program().as_os_str().as_bytes())?;
    Ok(posix_spawnp(&program, &actions, &attributes, &argv, &env)?)
}

#[expect(unsafe_code, reason = "nix does not offer this action")]
fn change_folder(actions: &mut PosixSpawnFileActions, folder: &Path) -> io::Result<()> {
    let folder = CString::new(folder.as_os_str().as_bytes())?;
    // SAFETY: `PosixSpawnFileActions` is a transparent wrapper of the initialised C type, and the path is copied.
    match unsafe { libc::posix_spawn_file_actions_addchdir_np(std::ptr::from_mut(actions).cast(), folder.as_ptr()) } {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

pub async fn exit_of(process: Pid) -> io::Result<ExitStatus> {
    let mut some_child_ended = signal(SignalKind::child())?;
    loop {
        match waitpid(process, Some(WaitPidFlag::WNOHANG))? {
            WaitStatus::Exited(_, code) => return Ok(ExitStatus::from_raw(code << 8)),
            WaitStatus::Signaled(_, signal, _) => return Ok(ExitStatus::from_raw(signal as i32)),
            _ => some_child_ended.recv().await,
        };
    }
}
