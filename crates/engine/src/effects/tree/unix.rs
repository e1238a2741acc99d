use std::{
    collections::{BTreeSet, HashMap},
    env,
    fs::File,
    io::{self, Write},
    os::unix::process::CommandExt,
    process::{self, ExitStatus, Stdio},
    sync::{LazyLock, Mutex, PoisonError},
    time::Duration,
};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::{Pid, getpgrp},
};
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup, ProcessSession};
use tokio::{process::Command, task::spawn_blocking, time::timeout};

/// How long a command has to clean up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);

static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());
static UNDERTAKER: Mutex<Undertaker> = Mutex::new(Undertaker { groups: BTreeSet::new(), shell: None });

pub struct Tree {
    pub child: Box<dyn ChildWrapper>,
    /// The command's own process group, and those that `end` found below it.
    groups: BTreeSet<Pid>,
}

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        // A background group that asks the terminal for a password is suspended for good. A new session has no
        // terminal, but costs a full fork.
        let child =
            if *HAS_TERMINAL { command.wrap(ProcessSession) } else { command.wrap(ProcessGroup::leader()) }.spawn()?;
        let groups: BTreeSet<_> = child.id().map(|id| Pid::from_raw(id.cast_signed())).into_iter().collect();
        Undertaker::update(|all| all.extend(&groups));
        Ok(Self { child, groups })
    }

    /// Waits for the command itself, and not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    pub async fn end(&mut self) {
        let known = self.groups.clone();
        self.groups.extend(spawn_blocking(move || groups_below(&known)).await.unwrap_or_default());
        Undertaker::update(|all| all.extend(&self.groups));
        self.signal(Signal::SIGTERM);
        let _ = timeout(GRACE, self.wait()).await;
        self.signal(Signal::SIGKILL);
    }

    fn signal(&self, signal: Signal) {
        for group in &self.groups {
            let _ = killpg(*group, signal);
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        Undertaker::update(|all| all.retain(|group| !self.groups.contains(group)));
    }
}

/// One shell that outlives the engine just long enough to end its commands. It is sent the live groups, a line at each
/// change, and acts on the last line when the pipe closes, which even SIGKILL of the engine brings about.
struct Undertaker {
    groups: BTreeSet<Pid>,
    shell: Option<process::Child>,
}

impl Undertaker {
    fn update(change: impl FnOnce(&mut BTreeSet<Pid>)) {
        let mut this = UNDERTAKER.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut this.groups);
        let line: String = this.groups.iter().map(|group| format!(" -{group}")).chain(["\n".to_owned()]).collect();
        let mut shell = this.shell.take().or_else(|| Self::hire().ok());
        match shell.as_mut().and_then(|shell| shell.stdin.as_mut()).map(|pipe| pipe.write_all(line.as_bytes())) {
            Some(Ok(())) => this.shell = shell,
            // Someone killed it. The next change starts another.
            _ => drop(shell.map(|mut shell| shell.try_wait())),
        }
    }

    fn hire() -> io::Result<process::Child> {
        let mut path = env::var_os("PATH").unwrap_or_default();
        path.push(":/usr/bin:/bin");
        process::Command::new("/bin/sh")
            .args(["-c", "kill -s KILL -- $(tail -n 1)"])
            .env_clear()
            .env("PATH", path)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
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
    let listing = process::Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="]).output();
    String::from_utf8_lossy(&listing.map(|done| done.stdout).unwrap_or_default()).lines().map(str::to_owned).collect()
}
