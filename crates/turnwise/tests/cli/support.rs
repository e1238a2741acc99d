use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const TURNWISE: &str = env!("CARGO_BIN_EXE_turnwise");
pub const STORE: &str = ".dsh/turnwise/turnwise.db";
pub const LOG: &str = ".dsh/turnwise/turnwise.log";

/// A working folder with a store and a DSH home of its own.
pub struct Place {
    folder: TempDir,
    pub env: Vec<(&'static str, String)>,
}

impl Place {
    /// With this text as `flow.yaml`.
    pub fn new(flow: &str) -> Self {
        let place = Self { folder: TempDir::new().unwrap(), env: Vec::new() };
        place.write("flow.yaml", flow);
        place
    }

    /// With a flow of this one step, whose id is `a`.
    pub fn with_step(step: Value) -> Self {
        Self::new(&json!({ "steps": { "a": step } }).to_string())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap()).current_dir(&self.folder);
        command.env("DSH_HOME", self.path(".dsh")).env("TURNWISE_DSH", "no-dsh-here");
        command.env("TURNWISE_LANG", "en").envs(self.env.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The line is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(TURNWISE);
        command.args(line.split(' '));
        command
    }

    pub fn run(&self, line: &str) -> Done {
        self.command(line).output().unwrap().into()
    }

    /// As [`Self::run`], with at most this much memory and two minutes of the processor. A shell reads the line.
    pub fn run_capped(&self, megabytes: u32, line: &str) -> Done {
        let script = format!("ulimit -d {}; ulimit -t 120; exec \"$0\" {line}", megabytes * 1000);
        self.program("sh").args(["-c", &script, TURNWISE]).output().unwrap().into()
    }

    /// What the script prints. Each of its commands must succeed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        Done::from(self.program("sh").args(["-ec", script]).output().unwrap()).ok().stdout
    }

    /// A connection of the test's own.
    pub fn store(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(STORE)).unwrap()
    }

    pub fn start(&self, line: &str) -> Started {
        Started(Some(self.command(line).spawn().unwrap()))
    }

    pub fn serve(&self) -> Started {
        Started(Some(self.command("serve").stdin(Stdio::piped()).spawn().unwrap()))
    }

    /// The id of a run in that state, once there is one.
    pub fn run_that_is(&self, status: &str) -> String {
        eventually(status, || self.run(&format!("runs --json --status {status}")).lines().first().map(id))
    }

    /// What a command has written there, once it has finished a line.
    pub fn written(&self, name: &str) -> String {
        eventually(name, || Some(self.read(name)).filter(|text| text.ends_with('\n')))
    }
}

/// Killed if a test fails before it has ended.
pub struct Started(pub Option<Child>);

impl Started {
    pub fn signal(&self, name: &str) {
        let id = self.0.as_ref().unwrap().id();
        assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {id}")]).status().unwrap().success());
    }

    /// The result of a request to `turnwise serve`.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let reply = self.reply_to(method, params);
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    /// The whole reply, with its `result` or its `error`.
    pub fn reply_to(&mut self, method: &str, params: Value) -> Value {
        let child = self.0.as_mut().unwrap();
        writeln!(child.stdin.as_ref().unwrap(), "{}", json!({ "id": 1, "method": method, "params": params })).unwrap();
        let reply = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    pub fn finish(mut self) -> Done {
        eventually("the end of turnwise", || self.0.as_mut().unwrap().try_wait().unwrap());
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[derive(Debug)]
pub struct Done {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Done {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{:.2000}\n{:.2000}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn fails(self, saying: &str) -> Self {
        assert_eq!(self.code, Some(1), "{:.2000}\n{:.2000}", self.stderr, self.stdout);
        assert!(self.stderr.contains(saying), "no `{saying}` in: {:.2000}", self.stderr);
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn line(&self) -> Value {
        assert_eq!(self.stdout.lines().count(), 1, "{self:?}");
        self.lines().remove(0)
    }
}

pub fn id(run: &Value) -> String {
    run["id"].as_str().unwrap().to_owned()
}

#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain for: {what}");
        sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn all_end(process_ids: &str) {
    let list = process_ids.split_whitespace().collect::<Vec<_>>().join(",");
    eventually("the end of every process", || {
        let states = Command::new("ps").args(["-o", "stat=", "-p", &list]).output().unwrap().stdout;
        String::from_utf8(states).unwrap().lines().all(|state| state.trim().starts_with('Z')).then_some(())
    });
}

/// A variable such as `KILLS`, which asks for the long form of a test.
pub fn number_in_environment(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

pub fn repository(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).to_str().unwrap().to_owned()
}
