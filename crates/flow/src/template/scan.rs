//! The placeholder grammar.

use super::{Names, Tree, tags::Tag};
use crate::{
    Effort, expr,
    scope::{ERROR_KEYS, USAGE_KEYS},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Hole(Hole<'a>),
}

/// A part of a text as it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Text(&'a str),
    Hole(Hole<'a>),
    /// `{% raw %}…{% endraw %}`.
    Raw {
        written: &'a str,
        inside: &'a str,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Hole<'a> {
    /// With its braces.
    pub written: &'a str,
    pub root: Root,
    /// The dotted keys after the root, or the expression.
    pub path: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Root {
    Input,
    /// An input in its short form, `{{name}}`.
    Variable,
    Up,
    Last,
    Run,
    /// `flow.dir`.
    Flow,
    Item,
    Index,
    Error,
    Usage,
    Trigger,
    Secret,
    /// Anything in `{{ }}` that is more than a path.
    Expression,
    /// A variable of a `{% for %}`. Its path starts with its name.
    Looped,
    /// A whole text that has tags such as `{% if %}`. It gives one value, which is text.
    Tagged,
}

fn is_path_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.') || !(c.is_ascii() || c.is_whitespace())
}

/// The path that a text begins with, which may be empty, and what follows it.
pub(crate) fn split_path(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_path_char(c)).unwrap_or(text.len()))
}

/// Whether a name can be written as one key of a path.
pub(crate) fn is_key(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c != '.' && is_path_char(c))
}

fn first_key(path: &str) -> &str {
    path.split('.').next().unwrap_or_default()
}

fn rooted<'a>(path: &'a str, names: Names) -> Option<(Root, &'a str)> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let root = match (name, rest) {
        _ if names.is_looped(name) => return Some((Root::Looped, path)),
        ("last", _) => Root::Last,
        ("item", _) if names.is_root(name) => Root::Item,
        ("index", "") if names.is_root(name) => Root::Index,
        ("run", "id" | "dir" | "started") => Root::Run,
        ("flow", "dir") => Root::Flow,
        // Code often has these two words in braces, so only their real keys are ours.
        ("error", key) if names.has_error() && (key.is_empty() || ERROR_KEYS.contains(&key)) => Root::Error,
        ("usage", _) if rest.split_once('.').is_some_and(|(_, key)| USAGE_KEYS.contains(&key)) => Root::Usage,
        ("trigger", _) if crate::trigger::KEYS.contains(&first_key(rest)) => Root::Trigger,
        (_, "") => return None,
        ("input", _) => Root::Input,
        ("up", _) => Root::Up,
        ("secret", _) => Root::Secret,
        _ => return None,
    };
    Some((root, rest))
}

/// The path in the braces that a text begins with, and their length.
fn braced<'a>(text: &'a str, open: &str, close: &str) -> Option<(&'a str, usize)> {
    let is_blank = |c: char| c == ' ' || (open == "{{" && c.is_ascii_whitespace());
    let (path, after) = split_path(text.strip_prefix(open)?.trim_start_matches(is_blank));
    let after = after.trim_start_matches(is_blank).strip_prefix(close)?;
    Some((path, text.len() - after.len()))
}

/// `{input.a}`.
fn single<'a>(text: &'a str, names: Names) -> Option<Hole<'a>> {
    let (whole, length) = braced(text, "{", "}")?;
    let (root, path) = rooted(whole, names)?;
    // `{ item }` is far more often code.
    let is_code = !whole.contains('.') && length > "{}".len() + whole.len();
    (!is_code).then_some(Hole { written: &text[..length], root, path })
}

/// `{{ input.a }}` or `{{a}}`. A bare word is always an input, so that a run which lacks it can be refused.
fn doubled<'a>(text: &'a str, names: Names) -> Option<Hole<'a>> {
    let (whole, length) = braced(text, "{{", "}}")?;
    let is_word = !whole.contains('.') && whole.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let (root, path) = match rooted(whole, names) {
        Some((Root::Last, "")) if names.is_input(whole) => (Root::Variable, whole),
        Some((Root::Error | Root::Usage | Root::Flow | Root::Trigger, _)) if names.is_input(first_key(whole)) => {
            (Root::Variable, whole)
        }
        Some(found) => found,
        None if is_word || names.is_input(first_key(whole)) => (Root::Variable, whole),
        None => return None,
    };
    Some(Hole { written: &text[..length], root, path })
}

/// `{{ input.a | upper }}`.
fn expression<'a>(text: &'a str, names: Names) -> Option<Hole<'a>> {
    let inside = text.strip_prefix("{{")?;
    let length = expression_length(inside)?;
    let source = inside[..length].trim();
    let hole = Hole { written: &text[..length + "{{}}".len()], root: Root::Expression, path: source };
    let (path, after) = split_path(source);
    // `{{ color: "red" }}` is an object in JSX.
    let is_object = after.trim_start().starts_with([':', ',']);
    let leads = names.has(first_key(path)) || path.starts_with("secret.");
    (if leads { !is_object } else { reads_only_ours(source, names) }).then_some(hole)
}

/// Whether it is an expression on our values, such as `not last.ok`, although it begins with none of them.
fn reads_only_ours(source: &str, names: Names) -> bool {
    let mut words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|word| names.has(word))
        && expr::compile(source, Effort::Quick).is_ok_and(|compiled| {
            let reads = &compiled.outline.reads;
            !reads.is_empty() && reads.iter().all(|read| names.has(&read.path[0]))
        })
}

/// The length up to the `}}` that is in no string and no inner braces.
fn expression_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut open, mut quote) = (0, 0_usize, None);
    loop {
        let is_doubled = bytes.get(at) == bytes.get(at + 1);
        match (*bytes.get(at)?, quote) {
            (b'\\', Some(_)) => at += 1,
            (byte, Some(closer)) if byte == closer => quote = None,
            (_, Some(_)) => {}
            (byte @ (b'"' | b'\''), None) => quote = Some(byte),
            // No expression holds these. Giving up here keeps the scan of a whole text linear.
            (b'\\', None) => return None,
            (b'{', None) if is_doubled || at == 0 => return None,
            (b'{', None) => open += 1,
            (b'}', None) if open == 0 => return is_doubled.then_some(at),
            (b'}', None) => open -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// The length of the tag with this name, such as `{% raw %}`, that a text begins with.
fn tag(text: &str, name: &str) -> Option<usize> {
    let after = text.strip_prefix("{%")?.trim_start().strip_prefix(name)?.trim_start().strip_prefix("%}")?;
    Some(text.len() - after.len())
}

/// The raw block whose opening tag has this length.
fn raw(text: &str, opening: usize) -> Option<Token<'_>> {
    let rest = &text[opening..];
    let (at, closing) = rest.match_indices("{%").find_map(|(at, _)| Some((at, tag(&rest[at..], "endraw")?)))?;
    Some(Token::Raw { written: &text[..opening + at + closing], inside: &rest[..at] })
}

/// The placeholder or raw block that a text begins with. `has_endraw` turns false once it is known that none follows.
pub(super) fn markup<'a>(text: &'a str, names: Names, has_endraw: &mut bool) -> Option<Token<'a>> {
    let Some(opening) = tag(text, "raw").filter(|_| *has_endraw) else {
        return doubled(text, names)
            .or_else(|| expression(text, names))
            .or_else(|| single(text, names))
            .map(Token::Hole);
    };
    let block = raw(text, opening);
    *has_endraw = block.is_some();
    block
}

pub(super) fn tokens<'a>(text: &'a str, names: Names) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut done = 0;
    let mut has_endraw = true;
    for (start, _) in text.match_indices('{') {
        if start < done {
            continue;
        }
        if Tag::at(&text[start..]).is_some() {
            return vec![Token::Hole(Hole { written: text, root: Root::Tagged, path: "" })];
        }
        if let Some(token) = markup(&text[start..], names, &mut has_endraw) {
            if start > done {
                tokens.push(Token::Text(&text[done..start]));
            }
            tokens.push(token);
            done = start + token.written().len();
        }
    }
    if done < text.len() {
        tokens.push(Token::Text(&text[done..]));
    }
    tokens
}

impl<'a> Token<'a> {
    pub fn written(self) -> &'a str {
        match self {
            Self::Text(written) | Self::Raw { written, .. } | Self::Hole(Hole { written, .. }) => written,
        }
    }
}

pub(crate) fn pieces<'a>(text: &'a str, names: Names) -> Vec<Piece<'a>> {
    let piece = |token| match token {
        Token::Text(text) | Token::Raw { inside: text, .. } => Piece::Text(text),
        Token::Hole(hole) => Piece::Hole(hole),
    };
    tokens(text, names).into_iter().map(piece).collect()
}

impl<'a> Piece<'a> {
    pub fn hole(self) -> Option<Hole<'a>> {
        if let Self::Hole(hole) = self { Some(hole) } else { None }
    }
}

/// Those that are placeholders whatever a flow's inputs are.
pub(crate) fn holes(text: &str) -> impl Iterator<Item = Hole<'_>> {
    holes_with(text, Names::Fixed)
}

pub(crate) fn holes_with<'a>(text: &'a str, names: Names) -> impl Iterator<Item = Hole<'a>> + use<'a> {
    pieces(text, names).into_iter().filter_map(Piece::hole)
}

/// The parts of a text that are taken as written although they are in no raw block.
pub(crate) fn unclaimed<'a>(text: &'a str, names: Names) -> impl Iterator<Item = &'a str> + use<'a> {
    let mut plain = Vec::new();
    for token in tokens(text, names) {
        match token {
            Token::Text(text) => plain.push(text),
            Token::Hole(Hole { root: Root::Tagged, .. }) => plain.extend(Tree::of(text, names).plain_texts()),
            _ => {}
        }
    }
    plain.into_iter()
}

/// Whether such a part opens a raw block, which then has no end.
pub(crate) fn opens_raw(unclaimed: &str) -> bool {
    unclaimed.match_indices("{%").any(|(at, _)| tag(&unclaimed[at..], "raw").is_some())
}

/// Every secret that a text spells out. One in a raw block or an expression counts too: what is a block or an
/// expression can depend on a run's inputs, and the permission to read secrets must not.
pub(crate) fn secrets_in(text: &str) -> impl Iterator<Item = &str> {
    let holes = text
        .match_indices('{')
        .filter_map(|(at, _)| doubled(&text[at..], Names::Fixed).or_else(|| single(&text[at..], Names::Fixed)));
    holes.filter(|hole| hole.root == Root::Secret).map(|hole| hole.name())
}

impl<'a> Hole<'a> {
    /// The placeholder that is all of a text.
    pub fn lone(text: &'a str, names: Names) -> Option<Self> {
        match tokens(text, names)[..] {
            [Token::Hole(hole)] if hole.root != Root::Tagged => Some(hole),
            _ => None,
        }
    }

    /// What a tag tests or goes through. A path reads what it would read in a placeholder.
    pub(super) fn in_tag(source: &'a str, written: &'a str, names: Names) -> Self {
        let short_input = || names.is_input(first_key(source)).then_some((Root::Variable, source));
        let path = rooted(source, names).or_else(short_input).filter(|_| split_path(source).1.is_empty());
        let (root, path) = path.unwrap_or((Root::Expression, source));
        Self { written, root, path }
    }

    /// Whether its value must be worked out, and is not just looked up.
    pub fn is_worked_out(&self) -> bool {
        matches!(self.root, Root::Expression | Root::Tagged)
    }

    /// The path that an expression begins with, and the rest, if a filter or a test follows it. Such a path reads what
    /// it would read alone, so its hyphens are no minus signs.
    pub(super) fn leading_path(&self) -> Option<(&'a str, &'a str)> {
        let (path, rest) = split_path(self.path);
        ["|", "is "].iter().any(|next| rest.trim_start().starts_with(next)).then_some((path, rest))
    }

    /// A path without braces, as a mapping may have. Its keys may hold any character but a dot.
    pub fn bare(text: &'a str, names: Names) -> Option<Self> {
        let written = text.trim();
        let whole = match written {
            "input" | "input." => Some((Root::Input, "")),
            "up" => Some((Root::Up, "")),
            // As in `status: error`, it is the word.
            "error" => return None,
            _ => None,
        };
        let (root, path) = whole.or_else(|| rooted(written, names)).filter(|(root, _)| *root != Root::Secret)?;
        let path = if path == "*" { "" } else { path.strip_suffix(".*").unwrap_or(path) };
        matches!(tokens(written, names)[..], [Token::Text(_)]).then_some(Self { written, root, path })
    }

    /// The input, step or secret that it names.
    pub fn name(&self) -> &'a str {
        self.keys().next().unwrap_or_default()
    }

    /// The keys after its root.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.path.split('.').filter(|key| !key.is_empty())
    }

    /// Its root's name and its keys. An expression has none.
    pub fn full_path(&self) -> Vec<&'a str> {
        let root = match self.root {
            Root::Input | Root::Variable => "input",
            Root::Up => "up",
            Root::Last => "last",
            Root::Run => "run",
            Root::Flow => "flow",
            Root::Item => "item",
            Root::Index => "index",
            Root::Error => "error",
            Root::Usage => "usage",
            Root::Trigger => "trigger",
            Root::Secret => "secret",
            Root::Looped => return self.keys().collect(),
            Root::Expression | Root::Tagged => return Vec::new(),
        };
        [root].into_iter().chain(self.keys()).collect()
    }
}
