//! JavaScript patterns with the multiline flag, matched within a bound.

use std::{iter::Peekable, rc::Rc, str::Chars};

use fancy_regex::{Assertion, Expr, Regex, RegexBuilder};

use crate::{
    Fault, Json, Words,
    cache::CompiledCache,
    guard::{Job, Limits, Stopped},
    limits::{self, Effort},
    words,
};

const WORD: &str = "0-9A-Za-z_";
const SPACE: &str = r"\t-\r \x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";

thread_local!(static COMPILED: CompiledCache<Regex> = CompiledCache::new(256));

pub fn matches(pattern: &str, text: &str, effort: Effort) -> Result<bool, Fault> {
    run(pattern, text, effort, Limits::of(effort))
}

/// For a caller that cannot try again with more effort.
pub fn matches_at_once(pattern: &str, text: &str) -> Result<bool, Fault> {
    run(pattern, text, Effort::Full, Limits::of_check(text.len()))
}

/// Refuses a pattern that is not valid.
pub fn check(pattern: &str) -> Result<(), Fault> {
    matches_at_once(pattern, "").map(drop)
}

fn run(pattern: &str, text: &str, effort: Effort, limits: Limits) -> Result<bool, Fault> {
    let job = Job::Pattern { pattern: pattern.into(), text: text.into(), effort };
    match job.run(limits) {
        Ok(answer) => Ok(answer? == Json::Bool(true)),
        Err(Stopped::OutOfTime | Stopped::OutOfMemory) => Err(too_slow(pattern)),
        Err(broken) => Err(invalid(pattern, broken.why())),
    }
}

/// Only for a [`Job`], since it does not limit the time that passes without backtracking.
pub(crate) fn search(pattern: &str, text: &str, effort: Effort) -> Result<bool, Fault> {
    compile_for(pattern, text, effort)?.is_match(text).map_err(|_| too_slow(pattern))
}

/// With a bound on backtracking that suits this text. Only for a [`Job`], as [`search`] is.
pub(crate) fn compile_for(pattern: &str, text: &str, effort: Effort) -> Result<Rc<Regex>, Fault> {
    compile(pattern, tries(pattern, text, effort))
}

/// Whether the pattern needs no backtracking, and its automaton is small enough for this text.
pub(crate) fn is_small(pattern: &str, text: &str) -> bool {
    const STATES_TIMES_BYTES: usize = 2_000_000;
    // Compiling costs about as much as reading a thousand bytes.
    let room = STATES_TIMES_BYTES / (text.len() + 1000);
    let count = || Expr::parse_tree(&translate(pattern)).ok().and_then(|tree| states(&tree.expr));
    pattern.len() <= room && count().is_some_and(|states| states <= room)
}

/// About how many states its automaton has. `None` if it has a part that an automaton may not be able to match.
fn states(pattern: &Expr) -> Option<usize> {
    use Assertion::{EndLine, EndText, StartLine, StartText};
    match pattern {
        Expr::Empty | Expr::Any { .. } => Some(1),
        Expr::Assertion(StartText | EndText | StartLine { .. } | EndLine { .. }) => Some(1),
        Expr::Literal { val, .. } => Some(val.len()),
        // A class of characters.
        Expr::Delegate { inner, .. } => Some(1 + inner.len() / 4),
        Expr::Concat(parts) | Expr::Alt(parts) => {
            parts.iter().try_fold(1_usize, |sum, part| sum.checked_add(states(part)?))
        }
        Expr::Group(inner) => states(inner)?.checked_add(2),
        Expr::Repeat { child, lo, hi, .. } => {
            let copies = if *hi == usize::MAX { *lo } else { *hi.max(lo) };
            states(child)?.checked_add(1)?.checked_mul(copies.max(1))
        }
        _ => None,
    }
}

fn too_slow(pattern: &str) -> Fault {
    let message = words!(expressions.pattern_too_slow, pattern = format!("{pattern:.200}"));
    Fault::new("pattern-too-slow", message)
}

fn invalid(pattern: &str, why: Words) -> Fault {
    Fault::new("invalid-pattern", words!(expressions.invalid_pattern, pattern = format!("{pattern:.200}"), why))
}

/// How often matching may backtrack: a power of two, so that a pattern has few compiled forms.
fn tries(pattern: &str, text: &str, effort: Effort) -> usize {
    let has = |parts: &[&str]| parts.iter().any(|part| pattern.contains(part));
    // A look-around with an open repeat counts as one try, however far it reads.
    let reach = if !has(&["(?=", "(?!", "(?<=", "(?<!"]) || !has(&["*", "+", ",}"]) {
        0
    } else if has(&["[^", r"\s", r"\W", r"\D", r"\n"]) {
        text.len()
    } else {
        text.lines().map(str::len).max().unwrap_or(0)
    };
    let [backtracks, reads] = [limits::PATTERN_BACKTRACKS, limits::PATTERN_READS].map(|limit| effort.share_of(limit));
    (backtracks + 8 * text.len()).min(reads / reach.max(1)).next_power_of_two()
}

fn compile(pattern: &str, tries: usize) -> Result<Rc<Regex>, Fault> {
    let invalid = |why| invalid(pattern, why);
    if pattern.len() > limits::PATTERN_BYTES {
        return Err(invalid(words!(expressions.too_long, limit = limits::PATTERN_BYTES)));
    }
    COMPILED.with(|cache| {
        cache.get(&format!("{tries} {pattern}"), || {
            let mut builder = RegexBuilder::new(&translate(pattern));
            builder.multi_line(true).crlf(true).backtrack_limit(tries);
            // With few tries, none can be spent on places where no match could start.
            builder.seek(tries < limits::PATTERN_BACKTRACKS / 8);
            builder.build().map_err(|error| match error {
                // Its position is one in the translated pattern.
                fancy_regex::Error::ParseError(_, why) => invalid(Words::verbatim(why.to_string())),
                other => invalid(Words::verbatim(other.to_string())),
            })
        })
    })
}

type Source<'a> = Peekable<Chars<'a>>;

/// One character, or a piece of pattern that stands for several.
enum Atom {
    Char(char),
    Syntax(String),
}

impl Atom {
    fn written(self) -> String {
        match self {
            Self::Char(c) => format!(r"\x{{{:X}}}", u32::from(c)),
            Self::Syntax(text) => text,
        }
    }
}

/// Respells what the two dialects read differently.
fn translate(pattern: &str) -> String {
    let mut source = pattern.chars().peekable();
    let mut out = String::new();
    while let Some(c) = source.next() {
        match c {
            '\\' => out += &escape(&mut source, false).written(),
            '[' => out += &class(&mut source),
            '.' => out += r"[^\n\r\x{2028}\x{2029}]",
            '{' if !is_count(source.clone()) => out += r"\{",
            c => out.push(c),
        }
    }
    out
}

/// Whether `2}`, `2,}` or `2,5}` follows. Any other brace is a plain character.
fn is_count(mut source: Source) -> bool {
    let digits = |source: &mut Source| std::iter::from_fn(|| source.next_if(char::is_ascii_digit)).count();
    let least = digits(&mut source);
    if source.next_if_eq(&',').is_some() {
        digits(&mut source);
    }
    least > 0 && source.next() == Some('}')
}

fn class(source: &mut Source) -> String {
    let negated = source.next_if_eq(&'^').is_some();
    let mut body = String::new();
    let mut can_start_range = false;
    while let Some(c) = source.next() {
        let atom = |c: char, source: &mut Source| if c == '\\' { escape(source, true) } else { Atom::Char(c) };
        match c {
            ']' if body.is_empty() => return if negated { r"[\s\S]" } else { "(?!)" }.to_owned(),
            ']' => return format!("[{}{body}]", if negated { "^" } else { "" }),
            '-' if can_start_range && let Some(end) = source.next_if(|next| *next != ']') => {
                let end = atom(end, source);
                body += if matches!(end, Atom::Char(_)) { "-" } else { r"\-" };
                body += &end.written();
                can_start_range = false;
            }
            c => {
                let atom = atom(c, source);
                can_start_range = matches!(atom, Atom::Char(_));
                body += &atom.written();
            }
        }
    }
    format!("[{body}")
}

fn escape(source: &mut Source, in_class: bool) -> Atom {
    let Some(c) = source.next() else { return Atom::Syntax("\\".into()) };
    let set = |members: &str| Atom::Syntax(format!("[{}{members}]", if c.is_ascii_uppercase() { "^" } else { "" }));
    match c {
        'd' | 'D' => set("0-9"),
        'w' | 'W' => set(WORD),
        's' | 'S' => set(SPACE),
        'b' if in_class => Atom::Char('\u{8}'),
        'b' => Atom::Syntax(format!("(?:(?<=[{WORD}])(?![{WORD}])|(?<![{WORD}])(?=[{WORD}]))")),
        'B' if !in_class => Atom::Syntax(format!("(?:(?<=[{WORD}])(?=[{WORD}])|(?<![{WORD}])(?![{WORD}]))")),
        '1'..='9' | 'k' if !in_class => Atom::Syntax(format!("\\{c}")),
        '0' => Atom::Char('\0'),
        'n' => Atom::Char('\n'),
        'r' => Atom::Char('\r'),
        't' => Atom::Char('\t'),
        'f' => Atom::Char('\u{C}'),
        'v' => Atom::Char('\u{B}'),
        'c' if let Some(letter) = source.next_if(char::is_ascii_alphabetic) => {
            Atom::Char(char::from(letter as u8 % 32))
        }
        'x' => Atom::Char(hex(source, 2).and_then(|unit| char::from_u32(unit.into())).unwrap_or(c)),
        'u' => Atom::Char(hex(source, 4).map_or(c, |unit| code_point(unit, source))),
        c => Atom::Char(c),
    }
}

fn hex(source: &mut Source, length: usize) -> Option<u16> {
    let digits: String = source.clone().take(length).filter(char::is_ascii_hexdigit).collect();
    let unit = u16::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == length)?;
    source.nth(length - 1);
    Some(unit)
}

/// The character of a `\u` escape, with the next escape if the two are a surrogate pair.
fn code_point(first: u16, source: &mut Source) -> char {
    char::from_u32(first.into())
        .or_else(|| {
            source.next_if_eq(&'\\').and(source.next_if_eq(&'u'))?;
            char::decode_utf16([first, hex(source, 4)?]).next()?.ok()
        })
        .unwrap_or(char::REPLACEMENT_CHARACTER)
}
