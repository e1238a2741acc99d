//! Writes each word or string that holds a placeholder as one double-quoted string that reads variables.

use super::exec::{Script, Token, UnsafePlace, unsafe_place};
use crate::{Fault, Words, limits, words};

const SINGLE: &str = "'‘’‚‛";
const DOUBLE: &str = "\"“”„";
const SEPARATORS: &str = " \t\r\n;|&(){},<>";

pub(super) fn script<'a>(mut tokens: &[Token<'a>]) -> Result<Script<'a>, Fault> {
    let mut script = Script::default();
    code(&mut tokens, &mut script, 0)?;
    Ok(script)
}

fn is(token: Option<&Token>, any_of: &str) -> bool {
    matches!(token, Some(Token::Char(c)) if any_of.contains(*c))
}

fn split_off<'t, 'a>(rest: &mut &'t [Token<'a>], length: usize) -> &'t [Token<'a>] {
    let (taken, after) = rest.split_at(length.min(rest.len()));
    *rest = after;
    taken
}

fn has_hole(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| matches!(token, Token::Hole(_)))
}

/// Copies tokens among which no value may stand.
fn copy(tokens: &[Token], script: &mut Script, place: UnsafePlace) -> Result<(), Fault> {
    for token in tokens {
        match *token {
            Token::Char(c) => script.text.push(c),
            Token::Hole(hole) => return Err(unsafe_place(hole, place)),
        }
    }
    Ok(())
}

/// Writes literal text and values as one double-quoted string.
fn quote<'a>(tokens: &[Token<'a>], script: &mut Script<'a>) {
    script.text.push('"');
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match *token {
            Token::Hole(hole) => {
                let variable = script.variable(hole);
                script.text += &format!("${{env:{variable}}}");
            }
            Token::Char(c) if c == '$' || c == '`' || DOUBLE.contains(c) => script.text.extend(['`', c]),
            Token::Char(c) if SINGLE.contains(c) => script.text.extend(tokens.next().map(|_| c)),
            Token::Char(c) => script.text.push(c),
        }
    }
    script.text.push('"');
}

/// The length up to and with the first `pair`.
fn through(tokens: &[Token], pair: [&str; 2]) -> usize {
    tokens
        .windows(2)
        .position(|two| is(two.first(), pair[0]) && is(two.last(), pair[1]))
        .map_or(tokens.len(), |at| at + 2)
}

/// Reads code up to the end, or in a subexpression up to its `)`.
fn code<'a>(rest: &mut &[Token<'a>], script: &mut Script<'a>, depth: usize) -> Result<(), Fault> {
    if depth > limits::NESTING {
        return Err(limits::too_deep(words!(values.command)));
    }
    let mut open = 0;
    while let Some(first) = rest.first() {
        let (first, second) = (Some(first), rest.get(1));
        if is(first, "#") || (is(first, "<") && is(second, "#")) {
            let length = if is(first, "#") {
                rest.iter().take_while(|t| !is(Some(t), "\n")).count()
            } else {
                through(rest, ["#", ">"])
            };
            split_off(rest, length);
            script.text.push(' ');
        } else if is(first, "@") && (is(second, SINGLE) || is(second, DOUBLE)) {
            let length = (through(rest, ["\n", if is(second, SINGLE) { SINGLE } else { DOUBLE }]) + 1).min(rest.len());
            copy(split_off(rest, length), script, || words!(commands.in_here_string))?;
        } else if is(first, SINGLE) {
            let mut length = 1;
            while length < rest.len() && (!is(rest.get(length), SINGLE) || is(rest.get(length + 1), SINGLE)) {
                length += 1 + usize::from(is(rest.get(length), SINGLE));
            }
            let string = split_off(rest, length + 1);
            if has_hole(string) { quote(&string[1..length], script) } else { copy(string, script, Words::default)? }
        } else if is(first, DOUBLE) {
            expanding(rest, script, depth)?;
        } else if is(first, SEPARATORS) {
            open += i64::from(is(first, "(")) - i64::from(is(first, ")"));
            copy(split_off(rest, 1), script, Words::default)?;
            if open < 0 && depth > 0 {
                break;
            }
        } else {
            let ends = |at: usize| {
                [SEPARATORS, SINGLE, DOUBLE].iter().any(|set| is(rest.get(at), set)) && !is(rest.get(at - 1), "`")
            };
            let length = (1..rest.len()).find(|&at| ends(at)).unwrap_or(rest.len());
            let word = split_off(rest, length);
            let mixed =
                word.iter().any(|token| is(Some(token), "$`")) || is(rest.first(), SINGLE) || is(rest.first(), DOUBLE);
            if has_hole(word) && !mixed {
                quote(word, script);
            } else {
                copy(word, script, || words!(commands.in_mixed_word))?;
            }
        }
    }
    Ok(())
}

fn expanding<'a>(rest: &mut &[Token<'a>], script: &mut Script<'a>, depth: usize) -> Result<(), Fault> {
    copy(split_off(rest, 1), script, Words::default)?;
    while let Some(first) = rest.first() {
        let before_hole = matches!(rest.get(1), Some(Token::Hole(_)));
        match *first {
            Token::Hole(hole) => {
                split_off(rest, 1);
                let variable = script.variable(hole);
                script.text += &format!("${{env:{variable}}}");
            }
            Token::Char(c @ ('$' | '`')) if before_hole => {
                split_off(rest, 1);
                script.text.extend(['`', c]);
            }
            Token::Char('$') if is(rest.get(1), "(") => {
                copy(split_off(rest, 2), script, Words::default)?;
                code(rest, script, depth + 1)?;
            }
            Token::Char(c) if c == '`' || (DOUBLE.contains(c) && is(rest.get(1), DOUBLE)) => {
                copy(split_off(rest, 2), script, Words::default)?
            }
            Token::Char(c) => {
                copy(split_off(rest, 1), script, Words::default)?;
                if DOUBLE.contains(c) {
                    break;
                }
            }
        }
    }
    Ok(())
}
