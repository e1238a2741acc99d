//! Runs the `git` program so that it runs nothing else.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::OnceLock,
    thread,
};

use turnwise_words::words;

use crate::{
    error::{At, Error, Result},
    paths::{quoted, shown, to_bytes},
};

/// The first with `git merge-tree --write-tree`.
const LEAST_VERSION: (u32, u32) = (2, 38);
const NOTHING: &str = "/dev/null";

/// These outrank every file of settings.
const ALWAYS: [(&str, &str); 6] = [
    // Without it, Git for Windows opens no path of more than 260 characters.
    ("core.longpaths", "true"),
    ("core.hooksPath", NOTHING),
    ("core.fsmonitor", "false"),
    ("core.fsync", "committed"),
    ("core.fsyncMethod", "batch"),
    ("gc.auto", "0"),
];

const IN_OUR_OWN: [(&str, &str); 7] = [
    ("core.attributesFile", NOTHING),
    ("core.excludesFile", NOTHING),
    ("core.quotePath", "false"),
    ("core.compression", "1"),
    // Larger files are streamed, and their lines are not compared.
    ("core.bigFileThreshold", "16m"),
    // A new file stays where it was put, even if the rest of its folder has moved.
    ("merge.directoryRenames", "false"),
    ("core.safecrlf", "false"),
];

/// The variables that only say where the user's settings are.
const SETTINGS_FILES: [&str; 3] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/// A repository to run commands in.
#[derive(Clone)]
pub struct Git {
    pub folder: PathBuf,
    work_tree: Option<PathBuf>,
    is_our_own: bool,
    settings: Vec<(OsString, OsString)>,
}

impl Git {
    /// One that we made, and that nobody else writes. The user's settings do not reach it.
    pub fn our_own(folder: PathBuf) -> Self {
        let settings = ALWAYS.iter().chain(&IN_OUR_OWN).map(|(key, value)| (key.into(), value.into())).collect();
        Self { folder, work_tree: None, is_our_own: true, settings }
    }

    /// One whose settings an agent may have written. Use only commands that read no file of its working tree.
    pub fn of_user(folder: PathBuf) -> Self {
        let settings = ALWAYS.iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self { folder, work_tree: None, is_our_own: false, settings }
    }

    /// Makes an empty repository, which may borrow the objects of another.
    pub fn create(folder: &Path, object_format: &str, borrowed: Option<&Path>) -> Result<Self> {
        for inner in ["objects/info", "objects/pack", "refs/heads", "info"] {
            fs::create_dir_all(folder.join(inner)).at(folder)?;
        }
        let git = Self::our_own(folder.to_owned());
        git.write("HEAD", "ref: refs/heads/main\n")?;
        let format = format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {object_format}\n");
        git.write("config", format)?;
        if let Some(objects) = borrowed {
            git.write("objects/info/alternates", [quoted(&to_bytes(objects)), b"\n".to_vec()].concat())?;
        }
        Ok(git)
    }

    /// Writes one of the repository's own files.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.join(name);
        fs::write(&path, content).at(&path)
    }

    pub fn working_in(&self, work_tree: &Path) -> Self {
        Self { work_tree: Some(work_tree.to_owned()), ..self.clone() }
    }

    pub fn with(mut self, key: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.settings.push((key.into(), value.into()));
        self
    }

    pub fn call(&self, arguments: &[&str]) -> Result<Call> {
        let mut command = command_for(program()?, if self.is_our_own { &[] } else { &SETTINGS_FILES });
        if self.is_our_own {
            command.envs([("GIT_CONFIG_GLOBAL", NOTHING), ("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ATTR_NOSYSTEM", "1")]);
        }
        // A partial clone would fetch what it lacks, with a program of its own choice.
        command.envs([("GIT_ALLOW_PROTOCOL", "none"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_FLUSH", "0")]);
        command.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        for (at, (key, value)) in self.settings.iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{at}"), key).env(format!("GIT_CONFIG_VALUE_{at}"), value);
        }
        command.env("GIT_DIR", &self.folder).current_dir(self.work_tree.as_ref().unwrap_or(&self.folder));
        match &self.work_tree {
            Some(work_tree) => command.env("GIT_WORK_TREE", work_tree),
            None => command.arg("--bare"),
        };
        // Ctrl-C in a terminal is for the engine, which lets this work finish.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.args(arguments);
        Ok(Call { command, name: arguments[0].to_owned(), may_say_no: false })
    }
}

pub struct Call {
    command: Command,
    name: String,
    may_say_no: bool,
}

impl Call {
    pub fn argument(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn from(mut self, folder: &Path) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// For a command whose exit code 1 is an answer, such as "not found" or "there are conflicts".
    pub fn may_say_no(self) -> Self {
        Self { may_say_no: true, ..self }
    }

    pub fn run(self) -> Result<Vec<u8>> {
        self.given(&[])
    }

    pub fn line(self) -> Result<String> {
        Ok(shown(self.run()?.trim_ascii_end()))
    }

    pub fn given(self, input: &[u8]) -> Result<Vec<u8>> {
        let ((), output) = self.stream(|to_git| to_git.write_all(input).at("git"), read_all)?;
        Ok(output)
    }

    /// Writes to the command and reads from it at the same time. If `read` leaves some unread, the command is ended.
    pub fn stream<Fed: Send, Answer>(
        mut self,
        feed: impl FnOnce(&mut dyn Write) -> Result<Fed> + Send,
        read: impl FnOnce(&mut dyn BufRead) -> Result<Answer>,
    ) -> Result<(Fed, Answer)> {
        let piped = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().at("git")?;
        let (Some(input), Some(output), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        thread::scope(|scope| {
            let feeder = scope.spawn(move || {
                let mut input = BufWriter::with_capacity(1 << 16, input);
                let fed = feed(&mut input);
                // A pipe that is closed means that Git has failed, and has more to say than we do.
                let is_refused = input.flush().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe);
                (fed, is_refused)
            });
            let listener = scope.spawn(move || {
                let mut said = Vec::new();
                errors.read_to_end(&mut said).ok();
                said
            });
            let mut output = BufReader::with_capacity(1 << 16, output);
            let answer = read(&mut output);
            let is_cut = answer.is_err() || output.fill_buf().is_ok_and(|rest| !rest.is_empty());
            if is_cut {
                child.kill().ok();
            }
            let status = child.wait().at("git")?;
            let (fed, is_refused) = feeder.join().expect("feeding Git does not panic");
            let said = shown(listener.join().expect("reading a pipe does not panic").trim_ascii());
            let is_answer = status.success() || (self.may_say_no && status.code() == Some(1));
            let has_failed =
                if is_cut { !is_answer && status.code().is_some() && !said.is_empty() } else { !is_answer };
            if has_failed && (fed.is_ok() || is_refused) {
                let why = if said.is_empty() { status.to_string() } else { said };
                return Err(Error::failed(words!(snapshots.git_failed, command = self.name, why)));
            }
            let answer = answer?;
            Ok((fed?, answer))
        })
    }
}

pub fn read_all(from_git: &mut dyn BufRead) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from_git.read_to_end(&mut bytes).at("git")?;
    Ok(bytes)
}

/// The parts of an answer that was asked for with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|&byte| byte == 0).map(|field| field.strip_suffix(b"\0").unwrap_or(field))
}

/// Paths for a command that is given `-z --stdin`.
pub fn listed(paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref(), b"\0"].concat()).collect()
}

/// Gives the content of each blob in turn, with its place in the list.
pub fn read_blobs(
    git: &Git,
    blobs: &[&str],
    mut each: impl FnMut(usize, &mut dyn BufRead) -> Result<()>,
) -> Result<()> {
    if blobs.is_empty() {
        return Ok(());
    }
    let feed = |to_git: &mut dyn Write| blobs.iter().try_for_each(|blob| writeln!(to_git, "{blob}")).at("git");
    let read = |from_git: &mut dyn BufRead| {
        for at in 0..blobs.len() {
            let mut header = String::new();
            from_git.read_line(&mut header).at("git")?;
            let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
            let mut content = Exactly(Read::take(&mut *from_git, size.ok_or_else(Error::missing)?));
            each(at, &mut BufReader::new(&mut content))?;
            io::copy(&mut content, &mut io::sink()).at("git")?;
            from_git.read_exact(&mut [0]).at("git")?;
        }
        Ok(())
    };
    git.call(&["cat-file", "--batch", "--buffer"])?.stream(feed, read)?;
    Ok(())
}

/// Fails if the source ends early, so that half a file is never taken for the whole.
pub struct Exactly<R>(pub io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }
}

/// None of Git's own variables reach it, but for those in `kept`.
fn command_for(program: &Path, kept: &[&str]) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().to_ascii_uppercase().starts_with(b"GIT_") && !kept.iter().any(|kept| name == *kept) {
            command.env_remove(name);
        }
    }
    command
}

fn program() -> Result<&'static Path> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    if let Some(program) = FOUND.get() {
        return Ok(program);
    }
    let least = format!("{}.{}", LEAST_VERSION.0, LEAST_VERSION.1);
    let absent = || Error::new("git-missing", words!(snapshots.no_git, least));
    // A relative entry of PATH could name a program in the workspace.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute())).ok();
    let program = which::which_in_global("git", path).ok().and_then(|mut found| found.next()).ok_or_else(absent)?;
    let answer = command_for(&program, &[]).arg("version").stdin(Stdio::null()).output().map_err(|_| absent())?;
    let answer = shown(answer.stdout.trim_ascii());
    let found = answer.strip_prefix("git version ").ok_or_else(absent)?;
    let mut numbers = found.split('.').map(|number| number.parse().unwrap_or(0));
    if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < LEAST_VERSION {
        return Err(Error::new("git-missing", words!(snapshots.old_git, found, least)));
    }
    Ok(FOUND.get_or_init(|| program))
}
