use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    io::{self, PipeReader, PipeWriter},
    process::ExitStatus,
    sync::Mutex,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::{Pid, getpgrp},
};
use tokio::{
    net::unix::pipe::{Receiver, Sender},
    task::{JoinHandle, spawn_blocking},
    time::timeout,
};

use super::{Pipes, reaper, session};
use crate::{effects::launch::Launch, lock::lock, log::OrLog};

/// How long a command has to clean up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);

/// Opened while the command before runs, when the engine has nothing else to do.
static NEXT_STREAMS: Mutex<Option<Streams>> = Mutex::new(None);

struct Streams {
    nothing: File,
    output: (PipeReader, PipeWriter),
    errors: (PipeReader, PipeWriter),
}

impl Streams {
    fn open() -> io::Result<Self> {
        Ok(Self { nothing: File::open("/dev/null")?, output: io::pipe()?, errors: io::pipe()? })
    }
}

pub struct Tree {
    /// A task of its own, so that the command is reaped even if nobody waits for it.
    exit: JoinHandle<io::Result<ExitStatus>>,
    /// The command's own process group, and those that `end` found below it.
    groups: BTreeSet<Pid>,
}

impl Tree {
    pub fn spawn(launch: &Launch) -> io::Result<(Self, Pipes)> {
        let Streams { nothing, output: (output, stdout), errors: (errors, stderr) } =
            lock(&NEXT_STREAMS).take().map_or_else(Streams::open, Ok)?;
        let (stdin, input) = match launch.stdin {
            Some(_) => io::pipe().map(|(reader, writer)| (reader.into(), Some(writer)))?,
            None => (nothing.into(), None),
        };
        let leader = session::start(launch, [stdin, stdout.into(), stderr.into()])?;
        reaper::update(|all| all.extend([leader]));
        let tree = Self { exit: tokio::spawn(session::exit_of(leader)), groups: [leader].into() };
        let pipes = Pipes {
            stdin: input.map(|pipe| Sender::from_owned_fd(pipe.into())).transpose()?,
            stdout: Some(Receiver::from_owned_fd(output.into())?),
            stderr: Some(Receiver::from_owned_fd(errors.into())?),
        };
        // If this fails, the next command opens its own and reports why it cannot.
        *lock(&NEXT_STREAMS) = Streams::open().ok();
        Ok((tree, pipes))
    }

    /// Waits for the command itself, and not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        (&mut self.exit).await?
    }

    pub async fn end(&mut self) {
        let known = self.groups.clone();
        self.groups.extend(spawn_blocking(move || groups_below(&known)).await.unwrap_or_default());
        reaper::update(|all| all.extend(&self.groups));
        self.signal(Signal::SIGTERM);
        // Whether or not it ends in time, what it has started may be left.
        let _ = timeout(GRACE, self.wait()).await;
        self.signal(Signal::SIGKILL);
    }

    fn signal(&self, signal: Signal) {
        for group in &self.groups {
            match killpg(*group, signal) {
                // Its processes have all ended.
                Err(nix::errno::Errno::ESRCH) => {}
                sent => sent.or_log("end a command"),
            }
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        reaper::update(|all| all.retain(|group| !self.groups.contains(group)));
    }
}

/// Programs such as `timeout` and `setsid` leave their parent's group, so the tree is also walked by parentage.
fn groups_below(known: &BTreeSet<Pid>) -> BTreeSet<Pid> {
    let mut children: HashMap<Pid, Vec<(Pid, Pid)>> = HashMap::new();
    let mut open = Vec::new();
    for row in process_table() {
        let mut numbers = row.split_whitespace().filter_map(|word| word.parse().ok()).map(Pid::from_raw);
        let (Some(id), Some(parent), Some(group)) = (numbers.next(), numbers.next(), numbers.next()) else { continue };
        children.entry(parent).or_default().push((id, group));
        if known.contains(&group) {
            open.push((id, group));
        }
    }
    let mut found = BTreeSet::new();
    while let Some((id, group)) = open.pop() {
        found.insert(group);
        open.extend(children.remove(&id).unwrap_or_default());
    }
    found.remove(&getpgrp());
    found
}

/// Rows whose first three numbers are a process, its parent and its group.
#[cfg(target_os = "linux")]
fn process_table() -> Vec<String> {
    let row = |entry: std::fs::DirEntry| {
        let id: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        Some(format!("{id} {}", String::from_utf8_lossy(&stat).rsplit_once(')')?.1))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(row).collect()
}

#[cfg(not(target_os = "linux"))]
fn process_table() -> Vec<String> {
    let listing =
        std::process::Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="]).output();
    String::from_utf8_lossy(&listing.map(|done| done.stdout).unwrap_or_default()).lines().map(str::to_owned).collect()
}
