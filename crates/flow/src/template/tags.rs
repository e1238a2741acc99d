//! The tags of conditions and loops in text, such as `{% if last.ok %}`.

use std::ops::Range;

use minijinja::machinery::{Token, tokenize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Keyword {
    If,
    Elif,
    Else,
    EndIf,
    For,
    EndFor,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Tag<'a> {
    pub keyword: Keyword,
    /// With its braces.
    pub written: &'a str,
    /// What follows the keyword.
    pub argument: &'a str,
}

/// The parts of `{% for key, value in list if test %}`.
pub(super) struct LoopHead<'a> {
    pub variables: Vec<&'a str>,
    pub items: &'a str,
    pub test: Option<&'a str>,
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Tag<'a> {
    /// The tag that a text begins with.
    pub fn at(text: &'a str) -> Option<Self> {
        let rest = text.strip_prefix("{%")?;
        // Giving up at the next opening keeps the scan of a whole text linear.
        let rest = &rest[..rest.find("{%").unwrap_or(rest.len())];
        let inside = &rest[..rest.find("%}")?];
        let written = &text[..inside.len() + "{%%}".len()];
        let inside = inside.trim_matches('-').trim();
        let (word, argument) = inside.split_at(inside.find(|c| !is_word_part(c)).unwrap_or(inside.len()));
        Some(Self { keyword: word.parse().ok()?, written, argument: argument.trim() })
    }

    /// What it takes out of the text in which it starts at `start`. A tag that has a line to itself takes that line,
    /// and a `-` takes all the white space on its side.
    pub fn extent(&self, text: &str, start: usize) -> Range<usize> {
        let (before, after) = (&text[..start], &text[start + self.written.len()..]);
        let line_start =
            Some(before.trim_end_matches([' ', '\t'])).filter(|kept| kept.is_empty() || kept.ends_with('\n'));
        let line_end = after.trim_start_matches([' ', '\t', '\r']);
        let next_line = line_end.strip_prefix('\n').or(line_end.is_empty().then_some(line_end));
        let (before, after) = line_start.zip(next_line).unwrap_or((before, after));
        let before = if self.written.starts_with("{%-") { before.trim_end() } else { before };
        let after = if self.written.ends_with("-%}") { after.trim_start() } else { after };
        before.len()..text.len() - after.len()
    }

    /// `None` unless its argument has the form that `for` takes.
    pub fn loop_head(&self) -> Option<LoopHead<'a>> {
        let head = self.argument;
        let is_keyword =
            |at: &usize| !head[..*at].ends_with(is_word_part) && !head[at + "in".len()..].starts_with(is_word_part);
        let at = head.match_indices("in").map(|(at, _)| at).find(is_keyword)?;
        let variables: Vec<&str> = head[..at].trim().trim_matches(['(', ')']).split(',').map(str::trim).collect();
        let is_name = |name: &&str| name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(is_word_part);
        let (items, test) = split_at_if(&head[at + "in".len()..]);
        variables.iter().all(is_name).then(|| LoopHead { variables, items: items.trim(), test: test.map(str::trim) })
    }
}

/// Splits `list if test`. An `if` in brackets, or one with an `else`, belongs to the expression.
fn split_at_if(source: &str) -> (&str, Option<&str>) {
    let (mut depth, mut found) = (0_usize, None);
    for (token, span) in tokenize(source, true, Default::default()).map_while(Result::ok) {
        match token {
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => depth = depth.saturating_sub(1),
            Token::Ident("if") if depth == 0 => found = found.or(Some(span)),
            Token::Ident("else") if depth == 0 => found = None,
            _ => {}
        }
    }
    match found {
        Some(span) => (&source[..span.start_offset as usize], Some(&source[span.end_offset as usize..])),
        None => (source, None),
    }
}
