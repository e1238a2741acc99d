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

static STATE: Mutex<State> = Mutex::new(State { groups: BTreeSet::new(), reaper: None });

struct State {
    groups: BTreeSet<Pid>,
    reaper: Option<Reaper>,
}

struct Reaper {
    shell: Child,
    /// Its first line names the groups.
    list: File,
}

impl Reaper {
    fn start() -> io::Result<Self> {
        let list = tempfile::tempfile()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "read nothing; read groups <&1; kill -s KILL -- $groups"]).env_clear().process_group(0);
        let shell = command.stdin(Stdio::piped()).stdout(list.try_clone()?).stderr(Stdio::null()).spawn()?;
        Ok(Self { shell, list })
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.shell.try_wait(), Ok(None))
    }
}

/// Changes the groups to end. Without a reaper, commands still run, and end with an engine that is not killed.
pub fn update(change: impl FnOnce(&mut BTreeSet<Pid>)) {
    let State { groups, reaper } = &mut *lock(&STATE);
    change(groups);
    if !groups.is_empty() && !reaper.as_mut().is_some_and(Reaper::is_alive) {
        let started = Reaper::start();
        started.as_ref().or_log("start the shell that ends the commands of a killed engine");
        *reaper = started.ok();
    }
    if let Some(Reaper { list, .. }) = reaper {
        let line: String = groups.iter().map(|group| format!(" -{group}")).chain(["\n".to_owned()]).collect();
        list.write_all_at(line.as_bytes(), 0).or_log("note which commands to end if the engine is killed");
    }
}
