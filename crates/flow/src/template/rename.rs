//! Giving steps and inputs new names, in every place that names them.

use std::ops::Range;

use indexmap::IndexMap;
use minijinja::machinery::{Token, tokenize};

use super::{Field, Names, Part, Root, Use, mappings::optional_key, replace_texts, split_path, value::spell};
use crate::{Action, Each, Fault, Flow, Json, Port, Step, expr, words};

/// New names, by old name.
pub type NewNames = IndexMap<String, String>;

/// Renames steps and inputs together with the links, placeholders and expressions that name them.
pub fn rename(flow: &mut Flow, steps: &NewNames, inputs: &NewNames) -> Result<(), Fault> {
    check_names(steps, |name| flow.steps.contains_key(name))?;
    check_names(inputs, |name| flow.inputs.contains_key(name))?;
    let renaming = Renaming { steps, inputs, declared: &flow.inputs };
    for step in flow.steps.values_mut() {
        renaming.step(step, false);
    }
    rename_all(&mut flow.start.0, steps);
    rename_keys(&mut flow.steps, steps);
    rename_keys(&mut flow.inputs, inputs);
    Ok(())
}

/// A new name must be free, and one that a placeholder can read. It is no number, as JavaScript would reorder those.
fn check_names(names: &NewNames, is_taken: impl Fn(&str) -> bool) -> Result<(), Fault> {
    let mut given = std::collections::HashSet::new();
    for name in names.values() {
        let is_key = split_path(name).1.is_empty() && !name.contains('.');
        if !is_key || name.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Fault::new("invalid-id", words!(placeholders.invalid_name, name)));
        }
        if is_taken(name) || !given.insert(name) {
            return Err(Fault::new("id-taken", words!(placeholders.name_taken, name)));
        }
    }
    Ok(())
}

fn rename_all<'a>(written: impl IntoIterator<Item = &'a mut String>, names: &NewNames) {
    for name in written {
        if let Some(new) = names.get(name) {
            name.clone_from(new);
        }
    }
}

fn rename_keys<T>(map: &mut IndexMap<String, T>, names: &NewNames) {
    *map = map.drain(..).map(|(key, value)| (names.get(&key).cloned().unwrap_or(key), value)).collect();
}

/// A part of a text, and what takes its place.
type Splice = (Range<usize>, String);

/// Where `part`, which is a slice of `whole`, lies in it.
fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

struct Renaming<'a> {
    steps: &'a NewNames,
    inputs: &'a NewNames,
    /// The flow's inputs, under their old names.
    declared: &'a IndexMap<String, Json>,
}

impl Renaming<'_> {
    fn step(&self, step: &mut Step, in_each: bool) {
        let names = Names::File { inputs: self.declared, in_each };
        let edited = |field: Field| Some((field.name.clone(), field.text.to_owned(), self.field(&field, names)?));
        let edits: Vec<_> = step.fields().into_iter().filter_map(edited).collect();
        replace_texts(step, &edits);

        for port in Port::ALL {
            rename_all(&mut step.ports.get_mut(*port).0, self.steps);
        }
        match &mut step.action {
            Action::Branch(branch) => rename_all(branch.condition.iter_mut().flat_map(|test| &mut test.of), self.steps),
            Action::Loop(repeat) => rename_all(repeat.until.iter_mut().flat_map(|test| &mut test.of), self.steps),
            Action::Output(output) => rename_all(&mut output.from, self.steps),
            Action::Input(input) => self.input_keys(input.keys.iter_mut().flatten()),
            Action::Each(Each { body: Some(body), .. }) => self.step(body, true),
            _ => {}
        }
    }

    fn input_keys<'a>(&self, keys: impl Iterator<Item = &'a mut String>) {
        for key in keys {
            let name = optional_key(key).unwrap_or(key);
            if let Some(new) = self.inputs.get(name) {
                key.replace_range(..name.len(), new);
            }
        }
    }

    /// The field's new text, if it reads anything that is renamed.
    fn field(&self, field: &Field, names: Names) -> Option<String> {
        let text = field.text;
        let splices = match field.used_as {
            Use::Expression => self.expression(text, text, |_| false),
            _ => field.parts(names).iter().flat_map(|part| self.placeholder(text, part, names)).collect(),
        };
        if splices.is_empty() {
            return None;
        }
        let (mut renamed, mut done) = (String::new(), 0);
        for (range, new) in &splices {
            renamed.extend([&text[done..range.start], new]);
            done = range.end;
        }
        Some(renamed + &text[done..])
    }

    fn below(&self, root: &str) -> Option<&NewNames> {
        match root {
            "up" => Some(self.steps),
            "input" => Some(self.inputs),
            _ => None,
        }
    }

    fn placeholder(&self, text: &str, part: &Part, names: Names) -> Vec<Splice> {
        let hole = part.hole;
        let is_short_input = |name: &str| part.is_short_input(name, names);
        let short_path = |name: &str| short_path(name, &part.variables);
        if hole.root != Root::Expression {
            let name = hole.name();
            let new = match hole.root {
                Root::Up => self.steps.get(name).cloned(),
                Root::Input => self.inputs.get(name).cloned(),
                Root::Variable => self.inputs.get(name).map(|new| short_path(new)),
                _ => None,
            };
            return new.map(|new| (range_in(text, name), new)).into_iter().collect();
        }
        let Some((path, rest)) = hole.leading_path() else { return self.expression(text, hole.path, is_short_input) };
        let mut keys = path.split('.');
        let root = keys.next().unwrap_or_default();
        let leading = match (self.below(root), keys.next()) {
            (Some(renamed), Some(key)) => renamed.get(key).map(|new| (key, new.clone())),
            _ => self.inputs.get(root).filter(|_| is_short_input(root)).map(|new| (root, short_path(new))),
        };
        let leading = leading.map(|(old, new)| (range_in(text, old), new));
        leading.into_iter().chain(self.expression(text, rest, is_short_input)).collect()
    }

    /// `source` is a slice of `text`. It is read as far as it has valid tokens.
    fn expression(&self, text: &str, source: &str, is_short_input: impl Fn(&str) -> bool) -> Vec<Splice> {
        let offset = range_in(text, source).start;
        let (tokens, spans): (Vec<_>, Vec<_>) =
            tokenize(source, true, Default::default()).map_while(Result::ok).unzip();
        let range = |first: usize, last: usize| {
            offset + spans[first].start_offset as usize..offset + spans[last].end_offset as usize
        };
        let mut splices = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            let Token::Ident(root) = *token else { continue };
            if !is_variable(before, after) {
                continue;
            }
            let Some(renamed) = self.below(root) else {
                // The new name alone might be a keyword or a function, so it is read from `input`.
                let new = self.inputs.get(root).filter(|_| is_short_input(root));
                splices.extend(new.map(|new| (range(at, at), spell_key("input", new))));
                continue;
            };
            let read = |key: &str, last| renamed.get(key).map(|new| (range(at, last), spell_key(root, new)));
            splices.extend(match (before, after) {
                (_, [Token::Dot, Token::Ident(key), ..]) => read(key, at + 2),
                (_, [Token::BracketOpen, key, Token::BracketClose, ..]) => {
                    string(key).and_then(|key| read(key, at + 3))
                }
                ([.., Token::Ident("in")], _) => {
                    let key_at = before.iter().rposition(|token| !matches!(token, Token::Ident("not" | "in")));
                    key_at.and_then(|key_at| {
                        let new = renamed.get(string(&tokens[key_at])?)?;
                        Some((range(key_at, key_at), Json::from(new.as_str()).to_string()))
                    })
                }
                _ => None,
            });
        }
        splices
    }
}

/// Whether the name between these tokens is a value's, and not that of a key, filter, test, function or argument.
fn is_variable(before: &[Token], after: &[Token]) -> bool {
    let follows_marker = matches!(
        before,
        [.., Token::Dot | Token::Pipe | Token::Ident("is")] | [.., Token::Ident("is"), Token::Ident("not")]
    );
    !follows_marker && !matches!(after, [Token::Assign | Token::ParenOpen, ..])
}

fn string<'a>(token: &'a Token) -> Option<&'a str> {
    match token {
        Token::Str(text) => Some(text),
        Token::String(text) => Some(text),
        _ => None,
    }
}

/// How an expression reads a key of `up` or `input`. A last key `length` would be taken for the filter.
fn spell_key(root: &str, key: &str) -> String {
    if key == "length" { format!("{root}[\"length\"]") } else { spell(&[root, key]) }
}

/// How a path begins that reads this input, with `input.` only where its name alone would mean something else.
fn short_path(name: &str, variables: &[&str]) -> String {
    let is_word = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let is_free = !expr::NAMES.contains(&name) && name != "secret" && !variables.contains(&name);
    if is_word && is_free { name.to_owned() } else { format!("input.{name}") }
}
