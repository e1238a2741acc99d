//! What a command starts with: its program, arguments, variables and folder.

use std::{
    ffi::OsStr,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use turnwise_flow::{Fault, Process, effect::reads_variable, words};

use super::{
    environment::{ENVIRONMENT, expand, hidden_variable, is_same_variable},
    secrets::Secrets,
};

type Variables = Vec<(String, String)>;

pub struct Launch {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub stdin: Option<String>,
    own_env: Variables,
}

impl Launch {
    /// `sandbox` is the program that confines the command, with its arguments, or else empty.
    pub fn new(process: &Process, cwd: &Path, sandbox: &[String], secrets: &mut Secrets) -> Result<Self, Fault> {
        let mut own_env = Variables::new();
        for name in &process.inherit {
            own_env.push((name.clone(), secrets.inherit(name)?));
        }
        for (name, value) in &process.env {
            let value = secrets.reveal(&expand(value, name, &own_env)?)?;
            own_env.push((name.clone(), value));
        }
        refuse_hidden_variables(&process.written, &own_env)?;
        let own_cwd = process.cwd.as_ref().map(|folder| expand(folder, "cwd", &own_env)).transpose()?;
        let mut launch = Self {
            argv: process.argv.iter().map(|word| secrets.reveal(word)).collect::<Result<_, _>>()?,
            cwd: own_cwd.map_or_else(|| cwd.to_owned(), |own| cwd.join(own.to_string())),
            stdin: process.stdin.as_ref().map(|text| secrets.reveal(text)).transpose()?,
            own_env,
        };
        if let Some((program, options)) = sandbox.split_first() {
            if cfg!(windows) {
                launch.name_program_in_full()?;
            }
            if !launch.own_env.is_empty() {
                keep_from_sandbox_program(&mut launch.own_env, &mut launch.argv)?;
            }
            launch.argv = [&[installed(program)?], options, &launch.argv].concat();
        }
        Ok(launch)
    }

    /// The Windows sandbox finds neither `npm.cmd` for `npm` nor the older PowerShell, and hands the arguments of a
    /// batch file to `cmd.exe` unescaped.
    pub(super) fn name_program_in_full(&mut self) -> Result<(), Fault> {
        let program = self.program();
        let is_batch =
            program.extension().is_some_and(|end| ["cmd", "bat"].iter().any(|batch| end.eq_ignore_ascii_case(batch)));
        let is_code = |word: &String| word.contains(['"', '%', '!', '^', '&', '|', '<', '>', '\r', '\n']);
        if is_batch && self.argv[1..].iter().any(is_code) {
            let message = words!(commands.batch_file, program);
            return Err(Fault::new("invalid-value", message));
        }
        self.argv[0] = program.display().to_string();
        Ok(())
    }

    /// Of two with one name, the later counts.
    pub fn env(&self) -> impl DoubleEndedIterator<Item = (&OsStr, &OsStr)> {
        let inherited = ENVIRONMENT.visible.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()));
        let own = self.own_env.iter().map(|(name, value)| (name.as_ref(), value.as_ref()));
        inherited.chain(own).chain([("TURNWISE_STEP".as_ref(), "1".as_ref()), ("PWD".as_ref(), self.cwd.as_os_str())])
    }

    /// The file to run, by the command's own `PATH` and folder.
    pub fn program(&self) -> PathBuf {
        let name = &*self.argv[0];
        let path = self.env().rfind(|(variable, _)| is_same_variable(variable, "PATH")).map(|(_, value)| value);
        // Windows may have only the older PowerShell.
        let mut names = [name].into_iter().chain((cfg!(windows) && name == "pwsh").then_some("powershell"));
        names.find_map(|name| which::which_in(name, path, &self.cwd).ok()).unwrap_or_else(|| name.into())
    }

    pub fn failure(&self, error: &io::Error) -> Fault {
        let program = &self.argv[0];
        let message = match error.kind() {
            _ if !self.cwd.is_dir() => words!(commands.no_folder, folder = self.cwd),
            ErrorKind::NotFound => words!(commands.program_not_found, program),
            ErrorKind::ArgumentListTooLong => {
                words!(commands.arguments_too_long, program)
            }
            _ => words!(commands.not_started, program, error),
        };
        Fault::new("spawn-failed", message)
    }
}

/// Refuses a command that reads a credential which it is not given. The shell would take it for empty, and go on.
fn refuse_hidden_variables(written: &str, own: &Variables) -> Result<(), Fault> {
    let hidden = ENVIRONMENT.hidden.iter().filter_map(|(name, _)| name.to_str());
    let mut withheld = hidden.filter(|name| !own.iter().any(|(given, _)| is_same_variable(given, name)));
    withheld.find(|name| reads_variable(written, name)).map_or(Ok(()), |name| Err(hidden_variable(name)))
}

/// A relative folder on `PATH` does not count, since a confined command could put a program there.
fn installed(program: &str) -> Result<String, Fault> {
    let found = which::which_all_global(program).into_iter().flatten().find(|path| path.is_absolute());
    let missing = || Fault::new("sandbox-unavailable", words!(commands.no_sandbox_program, program));
    Ok(found.ok_or_else(missing)?.display().to_string())
}

/// The sandbox's own program is not confined, so a step's `PATH` or `LD_PRELOAD` must not reach it. The variables
/// travel under harmless names, which keeps secrets out of arguments, and `env` sets them inside.
fn keep_from_sandbox_program(own: &mut Variables, argv: &mut Vec<String>) -> Result<(), Fault> {
    if cfg!(windows) {
        return own.iter().try_for_each(|(name, _)| refuse_if_read_by_node(name));
    }
    let mut unset = String::new();
    let mut set = String::new();
    for (index, (name, value)) in own.iter_mut().enumerate() {
        *value = format!("{name}={value}");
        *name = format!("TW_ENV_{index}");
        unset += &format!("-u {name} ");
        set += &format!(" ${{{name}}}");
    }
    // `env` would take a program with `=` in its path for one more variable.
    if argv[0].contains('=') {
        argv.splice(..0, ["/bin/sh", "-c", r#"exec "$0" "$@""#].map(String::from));
    }
    argv.splice(..0, ["/usr/bin/env".into(), "-S".into(), format!("{unset}--{set}")]);
    Ok(())
}

/// Windows has no `env`, and its sandbox is started by DSH's Node.js, which these can make load code.
fn refuse_if_read_by_node(name: &str) -> Result<(), Fault> {
    let upper = name.to_ascii_uppercase();
    let is_read = ["NODE_", "OPENSSL_", "PKG_", "ELECTRON_", "DSH_"].iter().any(|start| upper.starts_with(start));
    if is_read && upper != "NODE_ENV" {
        let message = words!(commands.variable_refused, name);
        return Err(Fault::new("sandbox-unavailable", message));
    }
    Ok(())
}
