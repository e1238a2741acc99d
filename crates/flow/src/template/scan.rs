//! The placeholder grammar.

use std::borrow::Cow;

use crate::{Json, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Hole(Hole<'a>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Hole<'a> {
    /// With its braces.
    pub written: &'a str,
    pub root: Root,
    /// The dotted keys after the root.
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
    Item,
    Index,
    Secret,
}

fn is_path_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.') || !(c.is_ascii() || c.is_whitespace())
}

fn rooted(path: &str) -> Option<(Root, &str)> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let root = match (name, rest) {
        ("last", _) => Root::Last,
        ("item", _) => Root::Item,
        ("index", "") => Root::Index,
        ("run", "id" | "dir") => Root::Run,
        (_, "") => return None,
        ("input", _) => Root::Input,
        ("up", _) => Root::Up,
        ("secret", _) => Root::Secret,
        _ => return None,
    };
    Some((root, rest))
}

/// The placeholder whose innermost opening brace is at `open`, and where it starts.
fn hole_at(text: &str, open: usize) -> Option<(usize, Hole<'_>)> {
    let inside = text[open + 1..].trim_start_matches(' ');
    let (path, after) = inside.split_at(inside.find(|c| !is_path_char(c))?);
    let after = after.trim_start_matches(' ').strip_prefix('}')?;
    let end = text.len() - after.len();
    let doubled = text[..open].ends_with('{') && after.starts_with('}');
    let (root, path) = match rooted(path) {
        // `{ item }` is far more often code.
        Some((_, "")) if !doubled && end - open > path.len() + 2 => return None,
        Some(found) => found,
        None if doubled && !path.is_empty() && !path.starts_with('.') => (Root::Variable, path),
        None => return None,
    };
    let (start, end) = if doubled { (open - 1, end + 1) } else { (open, end) };
    Some((start, Hole { written: &text[start..end], root, path }))
}

pub(crate) fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for (start, hole) in text.match_indices('{').filter_map(|(open, _)| hole_at(text, open)) {
        pieces.extend((start > done).then(|| Piece::Text(&text[done..start])));
        pieces.push(Piece::Hole(hole));
        done = start + hole.written.len();
    }
    pieces.extend((done < text.len()).then(|| Piece::Text(&text[done..])));
    pieces
}

impl<'a> Piece<'a> {
    pub fn hole(self) -> Option<Hole<'a>> {
        if let Self::Hole(hole) = self { Some(hole) } else { None }
    }
}

pub(crate) fn holes(text: &str) -> impl Iterator<Item = Hole<'_>> {
    pieces(text).into_iter().filter_map(Piece::hole)
}

impl<'a> Hole<'a> {
    /// The placeholder that is all of a text.
    pub fn lone(text: &'a str) -> Option<Self> {
        if let [Piece::Hole(hole)] = pieces(text)[..] { Some(hole) } else { None }
    }

    /// A path without braces, as a mapping may have. Its keys may hold any character but a dot.
    pub fn bare(text: &'a str) -> Option<Self> {
        let written = text.trim();
        let whole = match written {
            "input" | "input." => Some((Root::Input, "")),
            "up" => Some((Root::Up, "")),
            _ => None,
        };
        let (root, path) = whole.or_else(|| rooted(written)).filter(|(root, _)| *root != Root::Secret)?;
        let path = if path == "*" { "" } else { path.strip_suffix(".*").unwrap_or(path) };
        holes(written).next().is_none().then_some(Self { written, root, path })
    }

    /// The input, step or secret that it names.
    pub fn name(&self) -> &'a str {
        self.path.split('.').next().unwrap_or_default()
    }

    pub fn value<'s>(&self, scope: &'s Scope) -> Option<Cow<'s, Json>> {
        let mut keys = self.path.split('.').filter(|key| !key.is_empty());
        // `{{last}}`, `{{item}}` and `{{index}}` may just as well be the short form of an input.
        let as_input =
            || self.written.strip_prefix("{{").and_then(|name| scope.input.get(name.trim_end_matches('}').trim()));
        let base = match (self.root, &scope.item) {
            (Root::Input | Root::Variable, _) => &*scope.input,
            (Root::Up, _) => match keys.next() {
                Some(step) => scope.up.get(step)?,
                None => return Some(Cow::Owned(scope.up.iter().map(|(id, out)| (id, Json::clone(out))).collect())),
            },
            (Root::Last, _) => as_input().unwrap_or(&scope.last),
            (Root::Run, _) => {
                return Some(Cow::Owned(Json::from(if self.path == "id" { &*scope.run_id } else { &*scope.run_dir })));
            }
            (Root::Item, Some((_, item))) => item,
            (Root::Index, Some((index, _))) => return Some(Cow::Owned(Json::from(*index))),
            (Root::Item | Root::Index, None) => as_input()?,
            (Root::Secret, _) => return None,
        };
        // A run with no input at all has no inputs, rather than inputs that are all null.
        if base.is_null() && !self.path.is_empty() && self.root != Root::Up {
            return None;
        }
        keys.try_fold(Cow::Borrowed(base), |value, key| match value {
            Cow::Borrowed(value) => child(value, key),
            Cow::Owned(_) => None,
        })
    }
}

fn child<'a>(value: &'a Json, key: &str) -> Option<Cow<'a, Json>> {
    match (value, key) {
        (Json::Null, _) => Some(Cow::Borrowed(value)),
        (Json::Array(items), "length") => Some(Cow::Owned(items.len().into())),
        (Json::String(text), "length") => Some(Cow::Owned(text.chars().count().into())),
        (Json::Array(items), _) => items.get(key.parse::<usize>().ok()?).map(Cow::Borrowed),
        _ => value.get(key).map(Cow::Borrowed),
    }
}
