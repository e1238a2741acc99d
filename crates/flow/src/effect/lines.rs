//! Finds where a bash script needs a check because `set -e` would pass over a failure: after a pipe, an `&&` list and
//! a subshell, and in the `$(...)` of an assignment.

use super::bash::{Mark, Part, is_assignment};
use crate::{limits, template::with_insertions};

/// Longest first. Any other operator is a redirection.
const CONTROL: [&str; 11] = [";;&", ";;", ";&", ";", "&&", "||", "|&", "|", "&", "\n", ")"];
const REDIRECTIONS: [&str; 4] = [">&", "<&", "&>", ">|"];
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Before `&&` these ask a question, and "no" is not a failure.
const QUESTIONS: [&str; 3] = ["[", "test", "grep"];

const CHECK: &str = "; _tw_check $?; }";
const CHECK_PIPE: &str = "; _tw_check $? ${PIPESTATUS[@]}; }";

#[derive(Default)]
pub(super) struct Checks {
    /// What to insert where. Of those for one place, the inner ones come first.
    insertions: Vec<(usize, &'static str)>,
    statements: usize,
    has_pipes: bool,
    pub has_functions: bool,
}

impl Checks {
    /// `None` for a script that does not follow the grammar known here.
    pub fn find(script: &str, marks: &[Mark]) -> Option<Self> {
        let mut checks = Self::default();
        let keeps_errexit = !script.contains("set +e");
        Parser { script, rest: marks, end: 0, depth: 0, keeps_errexit, checks: &mut checks }.all()?;
        Some(checks)
    }

    /// The status of a lone statement without a pipe is the script's as it is.
    pub fn is_needless(&self) -> bool {
        self.statements <= 1 && !self.has_pipes
    }

    pub fn insert_into(self, script: &str) -> String {
        with_insertions(script, self.insertions)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Question,
    Subshell,
    Other,
}

struct Parser<'a> {
    script: &'a str,
    rest: &'a [Mark],
    /// Where the last mark that was taken ends.
    end: usize,
    depth: usize,
    keeps_errexit: bool,
    checks: &'a mut Checks,
}

impl<'a> Parser<'a> {
    /// The next word as it is written, or the next operator.
    fn peek(&self) -> Option<&'a str> {
        let mark = self.rest.first()?;
        let (written, from) = (&self.script[mark.span.clone()], &self.script[mark.span.start..]);
        Some(match mark.part {
            Part::Operator => {
                REDIRECTIONS.into_iter().chain(CONTROL).find(|operator| from.starts_with(operator)).unwrap_or(written)
            }
            _ => written.trim_start_matches("\\\n").trim_end_matches("\\\n"),
        })
    }

    fn take(&mut self) -> Option<&'a Mark> {
        let length = self.peek()?.len();
        let first = self.rest.split_off_first()?;
        self.end = first.span.end;
        // An operator has a mark for each of its characters.
        while self.rest.first().is_some_and(|next| next.span.start < first.span.start + length) {
            self.end = self.rest.split_off_first()?.span.end;
        }
        Some(first)
    }

    fn is_at(&self, any_of: &[&str]) -> bool {
        self.peek().is_some_and(|next| any_of.contains(&next))
    }

    fn eat(&mut self, any_of: &[&str]) -> bool {
        self.is_at(any_of) && self.take().is_some()
    }

    fn skip_through(&mut self, last: &str) -> Option<()> {
        while !self.eat(&[last]) {
            self.take()?;
        }
        Some(())
    }

    fn skip_newlines(&mut self) {
        while self.eat(&["\n"]) {}
    }

    fn start(&self) -> Option<usize> {
        Some(self.rest.first()?.span.start)
    }

    fn check_since(&mut self, start: usize, check: &'static str) {
        self.checks.insertions.extend([(start, "{ "), (self.end, check)]);
    }

    fn all(&mut self) -> Option<()> {
        self.statements()?;
        self.rest.is_empty().then_some(())
    }

    fn inside(&mut self, rest: &[Mark]) -> Option<()> {
        Parser { rest, checks: self.checks, ..*self }.all()
    }

    fn statements(&mut self) -> Option<()> {
        loop {
            while self.eat(&["\n", ";"]) {}
            if self.rest.is_empty() || self.is_at(&CLOSERS) || self.is_at(&[";;&", ";;", ";&"]) {
                return Some(());
            }
            let earlier = self.checks.insertions.len();
            self.statement()?;
            // Braces around a background job would change what `$!` is.
            if self.eat(&["&"]) {
                self.checks.insertions.truncate(earlier);
            }
        }
    }

    fn statement(&mut self) -> Option<()> {
        self.checks.statements += 1;
        // The first command that is no question and has `&&` after it. `||` deals with whatever failed before it.
        let mut unchecked = None;
        loop {
            let start = self.start()?;
            let kind = self.pipe()?;
            if self.eat(&["||"]) {
                unchecked = None;
            } else if self.eat(&["&&"]) {
                if kind != Kind::Question {
                    unchecked.get_or_insert(start);
                }
            } else {
                break;
            }
            self.skip_newlines();
        }
        if let Some(start) = unchecked {
            self.check_since(start, CHECK);
        }
        Some(())
    }

    fn pipe(&mut self) -> Option<Kind> {
        let is_negated = self.eat(&["!"]);
        let start = self.start()?;
        while self.eat(&["time", "-p"]) {}
        let mut kind = self.command()?;
        if self.is_at(&["|", "|&"]) {
            while self.eat(&["|", "|&"]) {
                self.skip_newlines();
                kind = self.command()?;
            }
            self.checks.has_pipes = true;
            self.check_since(start, CHECK_PIPE);
        } else if kind == Kind::Subshell {
            // Bash 3.2 goes on after a subshell that failed.
            self.check_since(start, CHECK);
        }
        Some(if is_negated { Kind::Question } else { kind })
    }

    fn command(&mut self) -> Option<Kind> {
        if self.depth >= limits::NESTING || self.is_at(&CONTROL) {
            return None;
        }
        self.depth += 1;
        let kind = self.command_body()?;
        self.depth -= 1;
        // Redirections.
        while !self.rest.is_empty() && !self.is_at(&CONTROL) && !self.is_at(&CLOSERS) {
            self.take();
        }
        Some(kind)
    }

    fn command_body(&mut self) -> Option<Kind> {
        let (name, first) = (self.peek()?, self.rest);
        match (&self.take()?.part, name) {
            (Part::Parentheses(inner), _) => return self.inside(inner).map(|()| Kind::Subshell),
            (Part::Sum, _) => return Some(Kind::Question),
            (_, "[[") => return self.skip_through("]]").map(|()| Kind::Question),
            (_, "{") => self.block("}")?,
            (_, "if") => self.block("fi")?,
            (_, "while" | "until") => self.block("done")?,
            (_, "for" | "select") => self.skip_through("do").and_then(|()| self.block("done"))?,
            (_, "case") => self.cases()?,
            (_, "coproc") => return None,
            (_, "function") => self.take().and_then(|_| self.function())?,
            _ if !is_assignment(name) && self.is_at_empty_parentheses() => self.function()?,
            _ => {
                while !self.rest.is_empty() && !self.is_at(&CONTROL) {
                    self.take();
                }
                self.assignments(&first[..first.len() - self.rest.len()])?;
                return Some(if QUESTIONS.contains(&name) { Kind::Question } else { Kind::Other });
            }
        }
        Some(Kind::Other)
    }

    fn block(&mut self, closer: &str) -> Option<()> {
        self.statements()?;
        while self.eat(&["then", "elif", "else", "do"]) {
            self.statements()?;
        }
        self.eat(&[closer]).then_some(())
    }

    fn cases(&mut self) -> Option<()> {
        self.skip_through("in")?;
        loop {
            self.skip_newlines();
            if self.eat(&["esac"]) {
                return Some(());
            }
            // A pattern is in parentheses, or ends with a lone one.
            if !matches!(self.take()?.part, Part::Parentheses(_)) {
                self.skip_through(")")?;
            }
            self.statements()?;
            self.eat(&[";;&", ";;", ";&"]);
        }
    }

    fn is_at_empty_parentheses(&self) -> bool {
        matches!(self.rest.first(), Some(Mark { part: Part::Parentheses(inner), .. }) if inner.is_empty())
    }

    fn function(&mut self) -> Option<()> {
        self.checks.has_functions = true;
        if self.is_at_empty_parentheses() {
            self.take();
        }
        self.skip_newlines();
        self.command().map(drop)
    }

    /// Only a command of nothing but assignments has the status of its `$(...)`, in which bash turns `set -e` off.
    /// Elsewhere a stop would cut the text short and tell nobody.
    fn assignments(&mut self, words: &[Mark]) -> Option<()> {
        if !words.iter().all(|word| is_assignment(&self.script[word.span.clone()])) {
            return Some(());
        }
        let Some(Mark { part: Part::Word(substitutions), .. }) = words.last() else { return Some(()) };
        let Some(inner @ [first, ..]) = substitutions.last().map(Vec::as_slice) else { return Some(()) };
        let earlier = self.checks.statements;
        self.inside(inner)?;
        // `$(<file)` must stay as it is.
        let may_stop = self.checks.statements > earlier + 1 || self.checks.has_functions;
        if may_stop && self.keeps_errexit && !self.script[first.span.start..].starts_with('<') {
            self.checks.insertions.push((first.span.start, "set -e; "));
        }
        Some(())
    }
}
