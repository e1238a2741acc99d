//! Follows bash's quoting far enough to write each placeholder as a variable that expands to exactly its value, and
//! to mark the words and operators.

use std::{
    collections::{HashMap, VecDeque},
    mem::take,
    ops::Range,
};

use super::exec::{IN_INNER_SCRIPT, Script, Token, UnsafePlace, precede_script, unsafe_place};
use crate::{Fault, limits, template::Hole, words};

const IN_ARITHMETIC: UnsafePlace = || words!(commands.in_arithmetic);
const COMPARISONS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
/// Words that come before a command's name.
const LEADERS: [&str; 13] =
    ["if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "command", "builtin", "exec"];
/// Stands for a placeholder or an expansion in a word's text.
const OPAQUE: char = '\0';

pub(super) fn script<'a>(tokens: &[Token<'a>]) -> Result<Script<'a>, Fault> {
    let mut lexer = Lexer { rest: tokens, ..Lexer::default() };
    lexer.script.marks = lexer.commands(None)?;
    // Arithmetic reads a variable's text as more arithmetic. Only its length, `${#name}`, is safe.
    let mut names = lexer.arithmetic.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '#');
    match names.find_map(|name| lexer.assigned.get(name)) {
        Some(hole) => Err(unsafe_place(*hole, IN_ARITHMETIC)),
        None => Ok(lexer.script),
    }
}

/// A part of the script, and where it stands in the script's text.
pub(super) struct Mark {
    pub span: Range<usize>,
    pub part: Part,
}

pub(super) enum Part {
    /// With the marks of each `$(...)` in it.
    Word(Vec<Vec<Mark>>),
    /// One character of an operator, or the start of a here-document.
    Operator,
    Parentheses(Vec<Mark>),
    Sum,
}

#[derive(Default)]
struct Lexer<'t, 'a> {
    rest: &'t [Token<'a>],
    script: Script<'a>,
    /// Why no value may stand here, if none may.
    forbidden: Option<UnsafePlace>,
    depth: usize,
    /// Here-documents whose text starts on the next line.
    documents: VecDeque<Document>,
    /// The variables that are set to a value, and the text of all arithmetic.
    assigned: HashMap<String, Hole<'a>>,
    arithmetic: String,
}

struct Document {
    delimiter: String,
    quoted: bool,
    indented: bool,
}

/// A word without its quotes.
#[derive(Default)]
struct Word<'a> {
    text: String,
    hole: Option<Hole<'a>>,
    substitutions: Vec<Vec<Mark>>,
}

impl AsRef<str> for Word<'_> {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl<'a> Lexer<'_, 'a> {
    /// Copies the next token if it is a character, and gives it either way.
    fn next(&mut self) -> Option<Token<'a>> {
        let token = *self.rest.split_off_first()?;
        if let Token::Char(c) = token {
            self.script.text.push(c);
        }
        Some(token)
    }

    fn peek(&self) -> Option<char> {
        if let Some(Token::Char(c)) = self.rest.first() { Some(*c) } else { None }
    }

    fn at_hole(&self) -> bool {
        matches!(self.rest.first(), Some(Token::Hole(_)))
    }

    fn eat(&mut self, c: char) -> bool {
        self.peek() == Some(c) && self.next().is_some()
    }

    fn write(&mut self, hole: Hole<'a>, word: &mut Word<'a>, before: &str, after: &str) -> Result<(), Fault> {
        if let Some(place) = self.forbidden {
            return Err(unsafe_place(hole, place));
        }
        let variable = self.script.variable(hole);
        self.script.text += &format!("{before}${{{variable}}}{after}");
        word.text.push(OPAQUE);
        word.hole = Some(hole);
        Ok(())
    }

    fn nested<T>(
        &mut self,
        forbidden: Option<UnsafePlace>,
        read: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.depth >= limits::NESTING {
            return Err(limits::too_deep(words!(values.command)));
        }
        let outer = self.forbidden;
        self.forbidden = outer.or(forbidden);
        self.depth += 1;
        let found = read(self)?;
        self.forbidden = outer;
        self.depth -= 1;
        Ok(found)
    }

    fn sum(&mut self, opener: char, closer: char, open: usize) -> Result<(), Fault> {
        let start = self.script.text.len();
        self.nested(Some(IN_ARITHMETIC), |lexer| lexer.enclosed(opener, closer, open))?;
        self.arithmetic += &self.script.text[start..];
        Ok(())
    }

    /// Notes a word that sets a variable to a value, or that `let` or `[[ ]]` takes for arithmetic.
    fn note_variables(&mut self, before: &[Word], word: &Word<'a>) {
        if let Some(hole) = word.hole
            && let Some((name, value)) = word.text.split_once('=')
            && value.contains(OPAQUE)
        {
            self.assigned.insert(name.to_owned(), hole);
        }
        let (Some(first), Some(last)) = (before.first(), before.last()) else { return };
        let compares = [last, word].iter().any(|word| COMPARISONS.contains(&&*word.text));
        if first.text == "let" || (first.text == "[[" && compares) {
            self.arithmetic += &format!(" {} {} ", last.text, word.text);
        }
    }

    /// Reads commands up to `close`.
    fn commands(&mut self, close: Option<char>) -> Result<Vec<Mark>, Fault> {
        let mut marks = Vec::new();
        let mut words: Vec<Word> = Vec::new();
        let (mut open_cases, mut in_test) = (0_usize, false);
        while !self.rest.is_empty() {
            let start = self.script.text.len();
            let Some(c) = self.peek().filter(|&c| ends_word(c) || Some(c) == close) else {
                if self.eat('#') {
                    self.comment(close);
                    continue;
                }
                let mut word = self.word(close)?;
                if !self.script.text[start..].trim_start_matches("\\\n").is_empty() {
                    marks.push(Mark {
                        span: start..self.script.text.len(),
                        part: Part::Word(take(&mut word.substitutions)),
                    });
                }
                match (&*word.text, words.is_empty()) {
                    ("case", true) => open_cases += 1,
                    ("esac", true) => open_cases = open_cases.saturating_sub(1),
                    ("[[", true) => in_test = true,
                    ("]]", _) => in_test = false,
                    _ => {}
                }
                check_word(&words, &word)?;
                self.note_variables(&words, &word);
                if !(words.is_empty() && (LEADERS.contains(&&*word.text) || is_assignment(&word.text))) {
                    words.push(word);
                }
                continue;
            };
            self.next();
            let mut part = Part::Operator;
            match c {
                // In a `case`, a lone `)` ends a pattern.
                c if Some(c) == close && (c == '`' || open_cases == 0) => break,
                '(' if self.eat('(') => part = self.sum('(', ')', 2).map(|()| Part::Sum)?,
                '(' if !in_test => part = Part::Parentheses(self.nested(None, |lexer| lexer.commands(Some(')')))?),
                '<' if self.eat('<') && !self.eat('<') => self.open_document()?,
                '\n' => self.documents()?,
                _ => {}
            }
            if !in_test && ";&|\n()".contains(c) {
                words.clear();
            }
            if !" \t".contains(c) {
                marks.push(Mark { span: start..self.script.text.len(), part });
            }
        }
        Ok(marks)
    }

    fn comment(&mut self, close: Option<char>) {
        while !self.rest.is_empty() && !self.peek().is_some_and(|c| c == '\n' || (c == '`' && close == Some(c))) {
            self.next();
        }
    }

    fn word(&mut self, close: Option<char>) -> Result<Word<'a>, Fault> {
        let mut word = Word::default();
        while !self.peek().is_some_and(|c| ends_word(c) || Some(c) == close) {
            match self.next() {
                None => break,
                Some(Token::Hole(hole)) => self.write(hole, &mut word, "\"", "\"")?,
                // It would only quote the value's first character.
                Some(Token::Char('\\')) if self.at_hole() => {
                    self.script.text.pop();
                }
                Some(Token::Char('\\')) => {
                    if let Some(escaped) = self.peek() {
                        self.next();
                        if escaped != '\n' {
                            word.text.push(escaped);
                        }
                    }
                }
                Some(Token::Char('\'')) => self.single_quoted(&mut word, false)?,
                Some(Token::Char('$')) if self.eat('\'') => self.single_quoted(&mut word, true)?,
                Some(Token::Char('"')) => self.expanding(&mut word, '"')?,
                Some(Token::Char(c)) => self.expansion(c, &mut word)?,
            }
        }
        Ok(word)
    }

    fn single_quoted(&mut self, word: &mut Word<'a>, escapes: bool) -> Result<(), Fault> {
        while let Some(token) = self.next() {
            match token {
                Token::Char('\'') => break,
                Token::Char('\\') if escapes && self.at_hole() => self.script.text.push('\\'),
                Token::Char('\\') if escapes => {
                    self.next();
                }
                Token::Char(c) => word.text.push(c),
                Token::Hole(hole) => self.write(hole, word, "'\"", if escapes { "\"$'" } else { "\"'" })?,
            }
        }
        Ok(())
    }

    /// Reads text in double quotes, or a line of a here-document, up to `end`.
    fn expanding(&mut self, word: &mut Word<'a>, end: char) -> Result<(), Fault> {
        while let Some(token) = self.next() {
            match token {
                Token::Char(c) if c == end => break,
                Token::Char('\\') if self.at_hole() => self.script.text.push('\\'),
                Token::Char('\\') => {
                    self.next();
                }
                Token::Char(c) => self.expansion(c, word)?,
                Token::Hole(hole) => self.write(hole, word, "", "")?,
            }
        }
        Ok(())
    }

    /// Reads what `c` starts, if it starts an expansion.
    fn expansion(&mut self, c: char, word: &mut Word<'a>) -> Result<(), Fault> {
        let values = self.script.value_count();
        match c {
            '$' if self.at_hole() => {
                self.script.text.insert(self.script.text.len() - 1, '\\');
            }
            '$' if self.eat('$') => {}
            '$' if self.eat('(') => match self.eat('(') {
                true => self.sum('(', ')', 2)?,
                false => word.substitutions.push(self.nested(None, |lexer| lexer.commands(Some(')')))?),
            },
            '$' if self.eat('[') => self.sum('[', ']', 1)?,
            '$' if self.eat('{') => {
                self.nested(Some(|| words!(commands.in_expansion)), |lexer| lexer.enclosed('{', '}', 1))?;
            }
            '`' => {
                // Backticks take backslashes away before the command in them is read.
                let mut inside = self.rest.iter().take_while(|token| **token != Token::Char('`'));
                let escaped = inside.any(|token| matches!(token, Token::Char('\\' | '$')));
                let place: UnsafePlace = || words!(commands.in_backticks);
                let marks = self.nested(escaped.then_some(place), |lexer| lexer.commands(Some('`')))?;
                word.substitutions.push(if escaped { Vec::new() } else { marks });
            }
            _ => {}
        }
        word.text.push(c);
        word.hole = self.script.value_since(values).or(word.hole);
        Ok(())
    }

    /// Reads up to the bracket that closes the `open` ones.
    fn enclosed(&mut self, opener: char, closer: char, mut open: usize) -> Result<(), Fault> {
        let word = &mut Word::default();
        while let Some(token) = self.next() {
            match token {
                Token::Char(c) if c == closer && open == 1 => break,
                Token::Char(c) if c == closer => open -= 1,
                Token::Char(c) if c == opener && c != '{' => open += 1,
                Token::Char('\\') if !self.at_hole() => {
                    self.next();
                }
                Token::Char('\'') => self.single_quoted(word, false)?,
                Token::Char('"') => self.expanding(word, '"')?,
                Token::Char(c) => self.expansion(c, word)?,
                Token::Hole(hole) => self.write(hole, word, "", "")?,
            }
        }
        Ok(())
    }

    fn open_document(&mut self) -> Result<(), Fault> {
        let indented = self.eat('-');
        while self.eat(' ') || self.eat('\t') {}
        let start = self.script.text.len();
        let word = self.word(None)?;
        if let Some(hole) = word.hole {
            return Err(unsafe_place(hole, || words!(commands.as_delimiter)));
        }
        let quoted = self.script.text[start..].contains(['\'', '"', '\\']);
        self.documents.push_back(Document { delimiter: word.text, quoted, indented });
        Ok(())
    }

    fn documents(&mut self) -> Result<(), Fault> {
        for document in take(&mut self.documents) {
            let mut last = false;
            while !last && !self.rest.is_empty() {
                while document.indented && self.eat('\t') {}
                let line = self.rest.split(|token| *token == Token::Char('\n')).next().unwrap_or_default();
                last = line.iter().copied().eq(document.delimiter.chars().map(Token::Char));
                if !last && !document.quoted {
                    self.expanding(&mut Word::default(), '\n')?;
                    continue;
                }
                for _ in 0..=line.len() {
                    if let Some(Token::Hole(hole)) = self.next() {
                        let place: UnsafePlace = || words!(commands.in_quoted_document);
                        return Err(unsafe_place(hole, place));
                    }
                }
            }
        }
        Ok(())
    }
}

fn ends_word(c: char) -> bool {
    " \t\n;&|()<>".contains(c)
}

pub(super) fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_+[]".contains(c));
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// Refuses a value where the command that gets it would read it as code.
fn check_word(before: &[Word], word: &Word) -> Result<(), Fault> {
    const AS_NAME: UnsafePlace = || words!(commands.as_variable_name);
    let name = before.first().map_or("", AsRef::as_ref);
    let previous = before.last().map_or("", AsRef::as_ref);
    if name == "[["
        && COMPARISONS.contains(&&*word.text)
        && let Some(hole) = before.last().and_then(|last| last.hole)
    {
        return Err(unsafe_place(hole, || words!(commands.in_number_test)));
    }
    let Some(hole) = word.hole else { return Ok(()) };
    let target = word.text.split_once('=').map(|(target, _)| target);
    let in_name = target.is_none_or(|target| target.contains([OPAQUE, '$', '`']));
    let has_flag =
        |letters: &[char]| before.iter().take(8).any(|flag| flag.text.starts_with('-') && flag.text.contains(letters));
    let place: UnsafePlace = match name {
        "eval" | "trap" | "alias" => || words!(commands.in_reread_text),
        "let" => IN_ARITHMETIC,
        "[[" if COMPARISONS.contains(&previous) => || words!(commands.in_number_test),
        "[[" | "[" | "test" | "printf" if previous == "-v" => AS_NAME,
        "unset" => AS_NAME,
        "declare" | "typeset" | "local" | "export" | "readonly" if has_flag(&['i', 'n', 'a', 'A']) => IN_ARITHMETIC,
        "declare" | "typeset" | "local" | "readonly" if in_name => AS_NAME,
        "" if in_name && target.is_some_and(|target| target.contains('[')) => AS_NAME,
        // A script that is one placeholder is meant to be run.
        _ if precede_script(before) && word.text.chars().ne([OPAQUE]) => IN_INNER_SCRIPT,
        _ => return Ok(()),
    };
    Err(unsafe_place(hole, place))
}
