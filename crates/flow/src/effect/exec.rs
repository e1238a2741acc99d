use serde::Serialize;

use super::{bash, interpreter::Interpreter, powershell, process::Process, text_encoding};
use crate::{
    Exec, Fault, Json, Scope, Sealed, Words, limits,
    sealed::Encoding,
    template::{self, Hole, Names, Piece, Root},
    words,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Shell {
    Bash,
    PowerShell,
}

impl Shell {
    /// The shell of this platform.
    pub const NATIVE: Self = if cfg!(windows) { Self::PowerShell } else { Self::Bash };

    pub(super) fn script<'a>(self, command: &'a str, names: Names) -> Result<Script<'a>, Fault> {
        let tokens = tokens(command, names);
        let script = match self {
            Self::Bash => bash::script(&tokens)?,
            Self::PowerShell if let Some(text) = without_values(command, names) => Script { text, ..Script::default() },
            Self::PowerShell => powershell::script(&tokens)?,
        };
        Ok(Script { text: self.strict(&script.text, &script.marks), ..script })
    }

    pub(super) fn launcher(self) -> &'static [&'static str] {
        match self {
            Self::Bash => &["bash", "-c"],
            Self::PowerShell => &["pwsh", "-NoLogo", "-NoProfile", "-NonInteractive", "-Command"],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Char(char),
    Hole(Hole<'a>),
}

/// A command that reads its values from variables, so that the shell never parses one.
#[derive(Default)]
pub(super) struct Script<'a> {
    pub text: String,
    pub marks: Vec<bash::Mark>,
    pub values: Vec<Hole<'a>>,
    /// The indexes of the values that the script reads as JSON.
    pub typed: Vec<usize>,
}

impl<'a> Script<'a> {
    /// The variable that will hold this placeholder's value.
    pub fn variable(&mut self, hole: Hole<'a>) -> String {
        self.values.push(hole);
        variable_name(self.values.len() - 1)
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The first placeholder written after `count` others.
    pub fn value_since(&self, count: usize) -> Option<Hole<'a>> {
        self.values.get(count).copied()
    }
}

fn variable_name(index: usize) -> String {
    format!("TW_VALUE_{}", index + 1)
}

/// Says where a value cannot stand, and what to do instead.
pub(super) type UnsafePlace = fn() -> Words;

pub(super) fn unsafe_place(hole: Hole, place: UnsafePlace) -> Fault {
    Fault::new("unsafe-placeholder", words!(commands.unsafe_place, written = hole.written, place = place()))
}

pub(super) const IN_INNER_SCRIPT: UnsafePlace = || words!(commands.in_inner_script);

/// Whether the word after these is a script, as after `sh -c`.
pub(super) fn precede_script<S: AsRef<str>>(words: &[S]) -> bool {
    let is_shell = |word: &S| {
        let program = word.as_ref().rsplit(['/', '\\']).next().unwrap_or_default();
        ["sh", "bash", "zsh", "dash", "ksh"].contains(&program.trim_end_matches(".exe"))
    };
    let is_flag = |word: &str| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    words.split_last().is_some_and(|(last, before)| is_flag(last.as_ref()) && before.iter().rev().take(6).any(is_shell))
}

/// The pieces of a command. `${item}` and the like are the shell's own variables.
fn command_pieces<'a>(command: &'a str, names: Names) -> Vec<Piece<'a>> {
    let mut pieces = template::pieces(command, names);
    for index in 1..pieces.len() {
        if let [Piece::Text(before), Piece::Hole(hole)] = pieces[index - 1..=index]
            && before.ends_with('$')
            && hole.path.is_empty()
            && !hole.written.starts_with("{{")
        {
            pieces[index] = Piece::Text(hole.written);
        }
    }
    pieces
}

/// The text of a command that has no placeholder.
fn without_values(command: &str, names: Names) -> Option<String> {
    let text = |piece| if let Piece::Text(text) = piece { Some(text) } else { None };
    command_pieces(command, names).into_iter().map(text).collect()
}

pub(super) fn tokens<'a>(command: &'a str, names: Names) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    for piece in command_pieces(command, names) {
        match piece {
            Piece::Text(text) => tokens.extend(text.chars().map(Token::Char)),
            Piece::Hole(hole) if is_omitted(hole, names) => {}
            Piece::Hole(hole) => tokens.push(Token::Hole(hole)),
        }
    }
    tokens
}

/// Whether it is an expression that gives nothing, as `{{ "--force" if force }}` may. It then makes no argument.
fn is_omitted(hole: Hole, names: Names) -> bool {
    hole.root == Root::Expression && matches!(names, Names::Run(scope) if matches!(hole.look_up(scope), Ok(None)))
}

pub(crate) fn command_holes<'a>(command: &'a str, names: Names) -> Vec<Hole<'a>> {
    command_pieces(command, names).into_iter().filter_map(Piece::hole).collect()
}

/// Refuses a value inside the script of `sh -c`. A script that is one placeholder is meant to be run.
pub(crate) fn check_argv(argv: &Json, names: Names) -> Result<(), Fault> {
    let words: Vec<_> = argv.as_array().into_iter().flatten().map(template::print).collect();
    let scripts =
        (0..words.len()).filter(|&at| precede_script(&words[..at]) && Hole::lone(&words[at], names).is_none());
    scripts
        .flat_map(|at| command_holes(&words[at], names))
        .next()
        .map_or(Ok(()), |hole| Err(unsafe_place(hole, IN_INNER_SCRIPT)))
}

fn arguments(argv: &Json, scope: &Scope) -> Result<Vec<Sealed>, Fault> {
    let names = Names::Run(scope);
    check_argv(argv, names)?;
    let mut out = Vec::new();
    for item in argv.as_array().map_or(std::slice::from_ref(argv), Vec::as_slice) {
        let text = item.as_str();
        let lone = text.and_then(|text| Hole::lone(text, names));
        if lone.is_some_and(|hole| is_omitted(hole, names)) {
            continue;
        }
        if let Some(hole) = lone.filter(|hole| hole.root != Root::Secret)
            && let Json::Array(list) = &*hole.value(scope)?
        {
            for value in list {
                out.push(Sealed::from(&*Encoding::Argument.encode(&template::print(value), hole.written)?));
            }
        } else if let Some(plain) = text.and_then(|text| without_values(text, names)) {
            out.push(Sealed::from(&*plain));
        } else {
            out.push(Sealed::filled_value(item, scope, Encoding::Argument)?);
        }
    }
    Ok(out)
}

fn fitting(value: &Sealed, what: impl Fn() -> Words) -> Result<(), Fault> {
    if value.size() <= limits::ARGUMENT_BYTES {
        return Ok(());
    }
    let (size, most) = (value.size(), limits::ARGUMENT_BYTES);
    Err(Fault::new("too-large", words!(commands.argument_too_large, what = what(), size, most)))
}

fn quoted(word: &Sealed) -> String {
    let word = word.to_string();
    let plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=@%+,{}".contains(c));
    if plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl Exec {
    pub(crate) fn check_command(&self, command: &str, names: Names) -> Result<(), Fault> {
        self.interpreter(command, Shell::NATIVE).script(command, names).map(drop)
    }

    /// A worker's platform is not known here, so its shell is bash unless the step names another.
    fn interpreter<'a>(&'a self, command: &'a str, native: Shell) -> Interpreter<'a> {
        Interpreter::of(self.shell.as_deref(), command, if self.queue().is_some() { Shell::Bash } else { native })
    }

    /// The value that it printed, if that meets `schema`.
    pub fn data(schema: &Json, stdout: &str) -> Result<Json, Fault> {
        let invalid = |message| Fault::new("invalid-data", message);
        let data = crate::number::read_json(stdout.trim_start_matches('\u{FEFF}'))
            .map_err(|error| invalid(words!(interpreters.not_json, why = error.to_string())))?;
        match crate::schema::complaints(schema, &data)? {
            None => Ok(data),
            Some(why) => Err(invalid(words!(interpreters.misfit, why))),
        }
    }

    pub fn resolve(&self, scope: &Scope, shell: Shell) -> Result<Process, Fault> {
        let mut env = Vec::new();
        for (name, value) in &self.env {
            let value = match value {
                Json::String(text) => Sealed::with_variables(text, scope)?,
                other => Sealed::filled_value(other, scope, Encoding::Argument)?,
            };
            fitting(&value, || words!(commands.the_variable, name))?;
            env.push((name.clone(), value));
        }
        let mut script_for_file = None;
        let (argv, shown) = match (&self.command, &self.argv) {
            (Some(command), _) => {
                let interpreter = self.interpreter(command, shell);
                let script = interpreter.script(command, Names::Run(scope))?;
                for (index, hole) in script.values.iter().enumerate() {
                    let mut value = Sealed::default();
                    let encoding = if script.typed.contains(&index) { Encoding::JsonValue } else { Encoding::Argument };
                    value.push_hole(*hole, scope, encoding)?;
                    fitting(&value, || words!(commands.the_placeholder, written = hole.written))?;
                    env.push((variable_name(index), value));
                }
                let shown = command_pieces(command, Names::Run(scope)).into_iter().map(|piece| match piece {
                    Piece::Text(text) => Ok(text.into()),
                    Piece::Hole(hole) if hole.root == Root::Secret => Ok(format!("{{secret.{}}}", hole.path).into()),
                    Piece::Hole(hole) => hole.text(scope),
                });
                let mut argv: Vec<Sealed> = interpreter.launcher().map(Sealed::from).collect();
                if interpreter.needs_file() {
                    script_for_file = Some(script.text);
                } else {
                    argv.push(Sealed::from(&*script.text));
                }
                (argv, shown.collect::<Result<String, _>>()?)
            }
            (None, argv) => {
                let argv = argv.as_ref().map(|argv| arguments(argv, scope)).transpose()?.unwrap_or_default();
                let shown = argv.iter().map(quoted).collect::<Vec<_>>().join(" ");
                (argv, shown)
            }
        };
        if argv.is_empty() {
            return Err(Fault::new("invalid-value", words!(commands.no_program)));
        }
        argv.iter().try_for_each(|word| fitting(word, || words!(commands.an_argument)))?;
        Ok(Process {
            argv,
            script: script_for_file,
            cwd: self.cwd.as_ref().map(|cwd| Sealed::with_variables(cwd, scope)).transpose()?,
            env,
            inherit: self.inherit.clone(),
            encoding: self.encoding.as_deref().map(text_encoding).transpose()?,
            written: self.command.clone().unwrap_or_else(|| {
                let words = self.argv.iter().filter_map(Json::as_array).flatten();
                words.map(template::print).collect::<Vec<_>>().join(" ")
            }),
            stdin: self.stdin.as_ref().map(|text| Sealed::filled(text, scope, Encoding::Plain)).transpose()?,
            shown,
        })
    }
}
