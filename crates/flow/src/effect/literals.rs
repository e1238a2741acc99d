//! Follows the strings and comments of Python and JavaScript far enough to write each placeholder as code that reads
//! a variable. A value is never part of the script, so it cannot become code even where this misreads one.

use std::ops::Range;

use super::exec::{Script, Token};
use crate::{Fault, Words, template::Hole, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Python,
    JavaScript,
}

impl Syntax {
    /// The code for the value whose JSON is in the variable.
    fn value(self, variable: &str) -> String {
        match self {
            Self::Python => format!("__import__('json').loads(__import__('os').environ['{variable}'])"),
            Self::JavaScript => format!("JSON.parse(process.env.{variable})"),
        }
    }

    /// What goes before and after a string to put the variables' text in place of their names. It reads the string
    /// once, so a name inside a value stays as it is.
    fn filling(self) -> (&'static str, &'static str) {
        match self {
            Self::Python => {
                ("(__import__('re').sub('(TW_VALUE_[0-9]+)_', lambda m: __import__('os').environ[m[1]], ", "))")
            }
            Self::JavaScript => ("", ".replace(/(TW_VALUE_[0-9]+)_/g, (_, name) => process.env[name])"),
        }
    }
}

pub(super) fn script<'a>(tokens: &[Token<'a>], syntax: Syntax) -> Result<Script<'a>, Fault> {
    let mut lexer =
        Lexer { rest: tokens, syntax, script: Script::default(), strings: None, brackets: 0, follows_slash: false };
    lexer.code()?;
    Ok(lexer.script)
}

struct Lexer<'t, 'a> {
    rest: &'t [Token<'a>],
    syntax: Syntax,
    script: Script<'a>,
    strings: Option<Strings<'a>>,
    /// How many are open. Inside them, a line's end does not end a Python statement.
    brackets: usize,
    /// In JavaScript, a slash on this line may have begun a pattern, in which a quote begins no string.
    follows_slash: bool,
}

/// The string that has just been read, or several in a row, which Python joins.
struct Strings<'a> {
    /// In the script's text.
    place: Range<usize>,
    first_hole: Option<Hole<'a>>,
}

fn refusal(message: Words) -> Fault {
    Fault::new("unsafe-placeholder", message)
}

impl<'a> Lexer<'_, 'a> {
    fn is_at(&self, text: &str) -> bool {
        text.chars().enumerate().all(|(index, wanted)| self.rest.get(index) == Some(&Token::Char(wanted)))
    }

    /// Copies the next tokens. A placeholder among them stays as it is written.
    fn copy(&mut self, count: usize) {
        let (copied, rest) = self.rest.split_at(count.min(self.rest.len()));
        for token in copied {
            match token {
                Token::Char(character) => self.script.text.push(*character),
                Token::Hole(hole) => self.script.text += hole.written,
            }
        }
        self.rest = rest;
    }

    fn copy_until(&mut self, end: &str) {
        while !self.rest.is_empty() && !self.is_at(end) {
            self.copy(1);
        }
    }

    fn code(&mut self) -> Result<(), Fault> {
        let is_python = self.syntax == Syntax::Python;
        while let Some(&token) = self.rest.first() {
            let character = match token {
                Token::Char(character) => character,
                Token::Hole(hole) => {
                    self.end_strings()?;
                    let variable = self.variable(hole)?;
                    self.script.typed.push(self.script.value_count() - 1);
                    self.script.text += &self.syntax.value(&variable);
                    continue;
                }
            };
            match character {
                '"' | '\'' => self.string("")?,
                '`' if !is_python => self.string("")?,
                '#' if is_python => self.copy_until("\n"),
                '/' if !is_python && self.is_at("//") => self.copy_until("\n"),
                '/' if !is_python && self.is_at("/*") => {
                    self.copy_until("*/");
                    self.copy(2);
                }
                ' ' | '\t' | '\r' => self.copy(1),
                '\n' if is_python && self.brackets > 0 => self.copy(1),
                '\\' if is_python => self.copy(2),
                _ if character.is_alphanumeric() || character == '_' => self.word()?,
                _ => {
                    self.end_strings()?;
                    match character {
                        '(' | '[' | '{' => self.brackets += 1,
                        ')' | ']' | '}' => self.brackets = self.brackets.saturating_sub(1),
                        '/' => self.follows_slash = !is_python,
                        '\n' => self.follows_slash = false,
                        _ => {}
                    }
                    self.copy(1);
                }
            }
        }
        self.end_strings()
    }

    /// A name, a number, or the letters that begin a Python string.
    fn word(&mut self) -> Result<(), Fault> {
        let letter = |token: &Token| match token {
            Token::Char(letter) if letter.is_alphanumeric() || *letter == '_' => Some(letter.to_ascii_lowercase()),
            _ => None,
        };
        let word: String = self.rest.iter().map_while(letter).collect();
        let length = word.chars().count();
        let is_prefix = self.syntax == Syntax::Python && length <= 2 && word.chars().all(|c| "rubft".contains(c));
        if is_prefix && matches!(self.rest.get(length), Some(Token::Char('"' | '\''))) {
            return self.string(&word);
        }
        self.end_strings()?;
        self.copy(length);
        Ok(())
    }

    fn string(&mut self, prefix: &str) -> Result<(), Fault> {
        let start = self.script.text.len();
        self.copy(prefix.len());
        let is_python = self.syntax == Syntax::Python;
        let quotes = ["\"\"\"", "'''", "\"", "'", "`"];
        let quote = quotes.into_iter().find(|quote| (is_python || quote.len() == 1) && self.is_at(quote));
        let quote = quote.expect("a string begins with a quote");
        let takes_lines = quote.len() > 1 || quote == "`";
        let mut first_hole = None;
        self.copy(quote.len());
        while !self.is_at(quote) {
            match *self.rest {
                [] => break,
                [Token::Char('\n'), ..] if !takes_lines => break,
                [Token::Char('\\'), Token::Char(_), ..] => self.copy(2),
                [Token::Char(_), ..] => self.copy(1),
                [Token::Hole(hole), ..] if quote == "`" || prefix.contains(['b', 'f', 't']) => {
                    return Err(refusal(words!(interpreters.in_special_string, placeholder = hole.written)));
                }
                [Token::Hole(hole), ..] => {
                    first_hole.get_or_insert(hole);
                    let variable = self.variable(hole)?;
                    self.script.text += &format!("{variable}_");
                }
            }
        }
        if self.is_at(quote) {
            self.copy(quote.len());
        }
        let strings = self.strings.get_or_insert(Strings { place: start..start, first_hole });
        strings.place.end = self.script.text.len();
        strings.first_hole = strings.first_hole.or(first_hole);
        Ok(())
    }

    /// Passes the placeholder that comes next, and gives the variable that will hold its value.
    fn variable(&mut self, hole: Hole<'a>) -> Result<String, Fault> {
        if self.follows_slash {
            return Err(refusal(words!(interpreters.after_slash, placeholder = hole.written)));
        }
        self.rest = &self.rest[1..];
        Ok(self.script.variable(hole))
    }

    fn end_strings(&mut self) -> Result<(), Fault> {
        let Some(Strings { place, first_hole: Some(hole) }) = self.strings.take() else { return Ok(()) };
        // The value would be read as a part of the format.
        if self.syntax == Syntax::Python && (self.is_at("%") || self.is_at(".format")) {
            return Err(refusal(words!(interpreters.in_special_string, placeholder = hole.written)));
        }
        let (before, after) = self.syntax.filling();
        self.script.text.insert_str(place.end, after);
        self.script.text.insert_str(place.start, before);
        Ok(())
    }
}
