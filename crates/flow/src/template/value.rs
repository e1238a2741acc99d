//! What a placeholder gives.

use std::borrow::Cow;

use super::{Hole, Root, print, render::render, scan::split_path};
use crate::{Fault, Json, Scope, Value, Words, expr, problem::suggestion, value::Kind, words};

impl Hole<'_> {
    /// Its value, or `None` where it is meant to have none: an optional input that was not given, or `omit`.
    pub fn look_up(&self, scope: &Scope) -> Result<Option<Value>, Fault> {
        let (usage, trigger);
        let (base, skipped): (&Value, usize) = match (self.root, &scope.item) {
            (Root::Expression | Root::Tagged, _) => return self.work_out(scope),
            (Root::Looped, _) => (scope.variable(self.name()).ok_or_else(|| self.no_output(scope))?, 1),
            (Root::Input | Root::Variable, _) if scope.unset_input(self.name()).is_some() => return Ok(None),
            (Root::Input | Root::Variable, _) => (&scope.input, 0),
            (Root::Up, _) if self.name().is_empty() => {
                return Ok(Some(Value::object(scope.up.iter().map(|(id, output)| (id, output.clone())))));
            }
            (Root::Up, _) => (scope.up.get(self.name()).ok_or_else(|| self.no_output(scope))?, 1),
            (Root::Last, _) => {
                scope.check_last(self.keys().next())?;
                (&scope.last, 0)
            }
            (Root::Flow, _) => return Ok(Some(Value::from(scope.flow_dir.as_deref().unwrap_or_default()))),
            (Root::Run, _) if self.path == "started" => return Ok(Some(scope.started().into())),
            (Root::Run, _) => {
                return Ok(Some(Value::from(if self.path == "id" { &*scope.run_id } else { &*scope.run_dir })));
            }
            (Root::Item, Some((_, item))) => (item, 0),
            (Root::Index, Some((index, _))) => return Ok(Some(Json::from(*index).into())),
            (Root::Error, _) if let Some(error) = &scope.error => (error, 0),
            (Root::Usage, _) => {
                usage = scope.usage_of(self.name());
                (&usage, 1)
            }
            (Root::Trigger, _) => {
                trigger = scope.trigger();
                (&trigger, 0)
            }
            (Root::Item | Root::Index | Root::Error | Root::Secret, _) => {
                return Err(Fault::new("missing-value", words!(placeholders.no_value_here, written = self.written)));
            }
        };
        let mut value = base.clone();
        for (depth, key) in self.keys().enumerate().skip(skipped) {
            value = child(&value, key)?.ok_or_else(|| self.no_key(depth, &value))?;
        }
        Ok(Some(value))
    }

    /// As [`Self::look_up`], read whole.
    pub fn find(&self, scope: &Scope) -> Result<Option<Json>, Fault> {
        self.look_up(scope)?.map(Value::into_json).transpose()
    }

    /// Its value where one is needed. Where it has none, that is empty.
    pub fn value<'s>(&self, scope: &'s Scope) -> Result<Cow<'s, Json>, Fault> {
        let is_whole_input = matches!(self.root, Root::Input | Root::Variable);
        let typed = || scope.unset_input(self.path).filter(|_| is_whole_input).map(Cow::Borrowed);
        Ok(self.find(scope)?.map(Cow::Owned).or_else(typed).unwrap_or_else(|| Cow::Owned("".into())))
    }

    pub fn text<'s>(&self, scope: &'s Scope) -> Result<Cow<'s, str>, Fault> {
        Ok(match self.find(scope)? {
            Some(Json::String(text)) => text.into(),
            Some(other) => print(&other).into_owned().into(),
            None => "".into(),
        })
    }

    fn work_out(&self, scope: &Scope) -> Result<Option<Value>, Fault> {
        let known = scope.worked_out.as_ref().map(|all| all.field(self.written)).transpose()?.flatten();
        match known.map(|known| known.field("value")).transpose()? {
            Some(None) if scope.made_up => Err(self.missing(words!(placeholders.not_worked_out))),
            Some(value) => Ok(value),
            None if self.root == Root::Tagged => Ok(Some(render(self.written, scope, false)?.text.into())),
            None => expr::eval_in_text(&self.source(), self.written, scope, scope.effort),
        }
    }

    /// Its expression. A path before a filter reads what it would read alone, with hyphens, indexes and `length`.
    pub fn source(&self) -> Cow<'_, str> {
        let Some((path, after)) = self.leading_path() else { return self.path.into() };
        let keys: Vec<&str> = path.split('.').collect();
        let is_plain = || keys.iter().all(|key| is_identifier(key)) && !path.ends_with(".length");
        let is_path = !keys.contains(&"") && !path.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        if !is_path || is_plain() {
            return self.path.into();
        }
        (spell(&keys) + after).into()
    }

    fn no_output(&self, scope: &Scope) -> Fault {
        let hint = suggestion(self.name(), scope.up.keys().map(String::as_str));
        self.missing(words!(placeholders.no_output, step = self.name(), hint))
    }

    /// `parent` is the value that lacks the key at this depth.
    fn no_key(&self, depth: usize, parent: &Value) -> Fault {
        let path = self.full_path();
        let at = path.len() - self.keys().count() + depth;
        let (place, key) = (path[..at].join("."), path[at]);
        let hint = near_key(key, parent);
        self.missing(match parent.as_small() {
            _ if place == "input" => words!(placeholders.no_input, key, hint),
            Some(Json::Null) => words!(placeholders.is_null, place),
            _ => words!(placeholders.no_key, place, key, hint),
        })
    }

    fn missing(&self, why: Words) -> Fault {
        let remedy = self.with_default(r#""""#);
        Fault::new("missing-value", words!(placeholders.no_value, written = self.written, why, remedy))
    }

    /// This placeholder with a default, which is given as an expression.
    pub fn with_default(&self, default: &str) -> String {
        let path = self.full_path();
        let dotted = path.join(".");
        let read = if split_path(&dotted).1.is_empty() { dotted } else { spell(&path) };
        format!("{{{{ {read} | default({default}) }}}}")
    }
}

fn child(value: &Value, key: &str) -> Result<Option<Value>, Fault> {
    let length = match (value.kind(), key) {
        (Kind::List, "length") => value.items()?.map(|items| items.len()),
        (Kind::Text, "length") => value.text()?.map(|text| text.chars().count()),
        _ => return value.part(key),
    };
    Ok(length.map(|length| Json::from(length).into()))
}

/// Suggests a key of the value that is like this one.
pub(super) fn near_key(key: &str, value: &Value) -> Words {
    let fields = value.fields().ok().flatten().unwrap_or_default();
    suggestion(key, fields.keys().map(String::as_str))
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|c: char| c.is_alphabetic() || c == '_') && key.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// The expression that reads a path. One that starts from none of our names starts from an input.
pub(super) fn spell(path: &[&str]) -> String {
    let (mut source, keys) = match path.split_first() {
        Some((root, keys)) if is_identifier(root) => ((*root).to_owned(), keys),
        _ => ("input".to_owned(), path),
    };
    for (index, key) in keys.iter().enumerate() {
        source += &match *key {
            "length" if index + 1 == keys.len() => format!(" | {}", expr::LENGTH_KEY),
            key if is_identifier(key) => format!(".{key}"),
            key => format!("[{}]", Json::from(key)),
        };
    }
    source
}
