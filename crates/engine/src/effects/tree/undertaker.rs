//! One shell that outlives the engine just long enough to end its commands. It sleeps on a pipe that closes when the
//! engine ends, even by SIGKILL, and then reads their process groups from a nameless file.

use std::{
    collections::BTreeSet,
    fs::File,
    io,
    os::unix::{fs::FileExt, process::CommandExt},
    process::{Child, Command, Stdio},
    sync::Mutex,
};

use nix::unistd::Pid;

use crate::{lock::lock, log::OrLog};

static STATE: Mutex<(BTreeSet<Pid>, Option<Undertaker>)> = Mutex::new((BTreeSet::new(), None));

struct Undertaker {
    shell: Child,
    /// Its first line names the groups.
    list: File,
}

impl Undertaker {
    fn hire() -> io::Result<Self> {
        let list = tempfile::tempfile()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "read nothing; read groups <&1; kill -s KILL -- $groups"]).env_clear().process_group(0);
        let shell = command.stdin(Stdio::piped()).stdout(list.try_clone()?).stderr(Stdio::null()).spawn()?;
        Ok(Self { shell, list })
    }
}

/// Changes the groups to end. Without an undertaker, commands still run, and end with an engine that is not killed.
pub fn update(change: impl FnOnce(&mut BTreeSet<Pid>)) {
    let (groups, undertaker) = &mut *lock(&STATE);
    change(groups);
    if !groups.is_empty() && !undertaker.as_mut().is_some_and(|hired| matches!(hired.shell.try_wait(), Ok(None))) {
        let started = Undertaker::hire();
        started.as_ref().or_log("start the shell that ends the commands of a killed engine");
        *undertaker = started.ok();
    }
    if let Some(Undertaker { list, .. }) = undertaker {
        let line: String = groups.iter().map(|group| format!(" -{group}")).chain(["\n".to_owned()]).collect();
        list.write_all_at(line.as_bytes(), 0).or_log("note which commands to end if the engine is killed");
    }
}
