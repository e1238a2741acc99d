//! What runs a `command`: the platform's shell, the step's `shell`, or the program that its first line names.

use super::{
    bash,
    exec::{Script, Shell, Token, tokens},
    literals::{self, Syntax},
};
use crate::{Fault, template::Names, words};

pub(super) struct Interpreter<'a> {
    /// The program and its options.
    words: Vec<&'a str>,
    language: Language,
}

#[derive(Clone, Copy)]
enum Language {
    Shell(Shell),
    /// It quotes as bash does, and lacks what finds a failing stage of a pipe.
    Posix,
    Scripting(Syntax),
    /// Nothing is known of how it quotes, so no value can be put into its text.
    Other,
}

impl<'a> Interpreter<'a> {
    pub fn of(shell: Option<&'a str>, command: &'a str, native: Shell) -> Self {
        let shebang = || command.strip_prefix("#!").and_then(|rest| rest.lines().next());
        let mut words: Vec<&str> = shell.or_else(shebang).unwrap_or_default().split_whitespace().collect();
        // `env` is there only to search the `PATH`, which is done for every program.
        let skipped = match words[..] {
            [env, "-S", program, ..] if name_of(env) == "env" && is_program(program) => 2,
            [env, program, ..] if name_of(env) == "env" && is_program(program) => 1,
            _ => 0,
        };
        words.drain(..skipped);
        let Some(program) = words.first() else {
            return Self { words: vec![native.launcher()[0]], language: Language::Shell(native) };
        };
        let language = match name_of(program) {
            "bash" => Language::Shell(Shell::Bash),
            "pwsh" | "powershell" => Language::Shell(Shell::PowerShell),
            "sh" | "dash" => Language::Posix,
            "python" | "pypy" | "py" => Language::Scripting(Syntax::Python),
            "node" | "nodejs" => Language::Scripting(Syntax::JavaScript),
            _ => Language::Other,
        };
        Self { words, language }
    }

    pub fn script(&self, command: &'a str, names: Names) -> Result<Script<'a>, Fault> {
        match self.language {
            Language::Shell(shell) => shell.script(command, names),
            Language::Posix => {
                let script = bash::script(&tokens(command, names))?;
                Ok(Script { text: format!("set -e; {}", script.text), ..script })
            }
            Language::Scripting(syntax) => {
                // Only a file may begin with a shebang. The line's end stays, so that lines keep their numbers.
                let shebang = if command.starts_with("#!") { command.find('\n').unwrap_or(command.len()) } else { 0 };
                literals::script(&tokens(&command[shebang..], names), syntax)
            }
            Language::Other => {
                let characters = tokens(command, names).into_iter().map(|token| match token {
                    Token::Char(character) => Ok(character),
                    Token::Hole(hole) => Err(Fault::new(
                        "unsafe-placeholder",
                        words!(interpreters.unknown_language, placeholder = hole.written, program = self.words[0]),
                    )),
                });
                Ok(Script { text: characters.collect::<Result<_, _>>()?, ..Script::default() })
            }
        }
    }

    /// The arguments that come before the script, or before the path of its file.
    pub fn launcher(&self) -> impl Iterator<Item = &str> {
        let options: &[&str] = match self.language {
            Language::Shell(shell) => &shell.launcher()[1..],
            Language::Posix | Language::Scripting(Syntax::Python) => &["-c"],
            Language::Scripting(Syntax::JavaScript) => &["-e"],
            Language::Other => &[],
        };
        self.words.iter().chain(options).copied()
    }

    /// A script that is an argument finds the modules of the working folder, so a file is only for the others.
    pub fn needs_file(&self) -> bool {
        matches!(self.language, Language::Other)
    }
}

/// `python` for `/usr/bin/python3.12`.
fn name_of(program: &str) -> &str {
    let file = program.rsplit(['/', '\\']).next().unwrap_or_default();
    file.trim_end_matches(".exe").trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

fn is_program(word: &str) -> bool {
    !word.starts_with('-') && !word.contains('=')
}
