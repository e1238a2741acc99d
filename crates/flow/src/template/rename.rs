//! Giving steps and inputs new names, in every place that names them.

use std::ops::Range;

use indexmap::IndexMap;
use minijinja::machinery::{Token, tokenize};

use super::{
    Field, Names, Part, Root, Use, is_key,
    mappings::optional_key,
    replace_texts,
    splice::{range_in, spliced},
    value::spell,
};
use crate::{Action, Block, Each, Fault, Flow, Json, Port, Step, StepId, Targets, expr, words};

/// New names, by old name.
pub type NewNames = IndexMap<String, String>;

/// Renames steps and inputs together with the links, placeholders and expressions that name them.
pub fn rename(flow: &mut Flow, steps: &NewNames, inputs: &NewNames) -> Result<(), Fault> {
    flow.with_prompts_in_steps(|flow| rename_in_flow(flow, steps, inputs))
}

fn rename_in_flow(flow: &mut Flow, steps: &NewNames, inputs: &NewNames) -> Result<(), Fault> {
    check_names(steps, |name| flow.own_step(name).is_some() || is_inside(flow.own_steps(), name))?;
    check_names(inputs, |name| flow.inputs.contains_key(name))?;
    let renaming = Renaming { steps, inputs, declared: &flow.inputs };
    for step in flow.on_failure.iter_mut().chain(&mut flow.finally) {
        renaming.step(step, false);
    }
    renaming.own_steps(&mut flow.steps, &mut flow.start, false);
    let names = Names::File { inputs: &flow.inputs, in_each: false, has_error: false };
    let edits = renaming.edits(flow.own_fields(), names);
    replace_texts(flow, &edits);
    rename_keys(&mut flow.inputs, inputs);
    Ok(())
}

/// Renames steps of the block that the ids in `within` lead to.
pub fn rename_within(flow: &mut Flow, within: &[StepId], steps: &NewNames) -> Result<(), Fault> {
    flow.with_prompts_in_steps(|flow| rename_in_block(flow, within, steps))
}

fn rename_in_block(flow: &mut Flow, within: &[StepId], steps: &NewNames) -> Result<(), Fault> {
    // A new id may not hide an outer step from a step that reads it.
    check_names(steps, |name| flow.steps.contains_key(name))?;
    let no_block = || Fault::new("not-found", words!(control.no_block, path = within.join("/")));
    for depth in 1..=within.len() {
        let block = flow.block_at(&within[..depth]).ok_or_else(no_block)?;
        check_names(steps, |name| block.steps.contains_key(name))?;
    }
    let declared = flow.inputs.clone();
    let block = flow.block_at(within).ok_or_else(no_block)?;
    check_names(steps, |name| is_inside(block.steps.iter(), name))?;
    Renaming { steps, inputs: &NewNames::new(), declared: &declared }.own_steps(
        &mut block.steps,
        &mut block.start,
        true,
    );
    Ok(())
}

/// Whether a step inside one of these has the id, and so would hide an outer step that took it.
fn is_inside<'a>(steps: impl Iterator<Item = (&'a StepId, &'a Step)>, id: &str) -> bool {
    let mut blocks: Vec<&Block> = steps.filter_map(|(_, step)| step.block()).collect();
    while let Some(block) = blocks.pop() {
        if block.steps.contains_key(id) {
            return true;
        }
        blocks.extend(block.steps.values().filter_map(Step::block));
    }
    false
}

/// A new name must be free, and one that a placeholder can read. It is no number, as JavaScript would reorder those.
fn check_names(names: &NewNames, is_taken: impl Fn(&str) -> bool) -> Result<(), Fault> {
    let mut given = std::collections::HashSet::new();
    for name in names.values() {
        if !is_key(name) || name.bytes().all(|byte| byte.is_ascii_digit()) {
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

struct Renaming<'a> {
    steps: &'a NewNames,
    inputs: &'a NewNames,
    /// The flow's inputs, under their old names.
    declared: &'a IndexMap<String, Json>,
}

impl Renaming<'_> {
    /// The steps among which are those that get new ids.
    fn own_steps(&self, steps: &mut IndexMap<StepId, Step>, start: &mut Targets, in_each: bool) {
        for step in steps.values_mut() {
            self.step(step, in_each);
        }
        rename_all(&mut start.0, self.steps);
        rename_keys(steps, self.steps);
    }

    /// A block's own ids hide the outer ones.
    fn block(&self, block: &mut Block, in_each: bool) {
        let mut visible = self.steps.clone();
        visible.retain(|id, _| !block.steps.contains_key(id));
        for step in block.steps.values_mut() {
            Renaming { steps: &visible, ..*self }.step(step, in_each);
        }
    }

    fn step(&self, step: &mut Step, in_each: bool) {
        let names = Names::File { inputs: self.declared, in_each, has_error: true };
        let edits = self.edits(step.fields(), names);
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
            Action::Block(block) => self.block(block, in_each),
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

    /// For [`replace_texts`].
    fn edits(&self, fields: Vec<Field>, names: Names) -> Vec<(String, String, String)> {
        let edited = |field: Field| Some((field.name.clone(), field.text.to_owned(), self.field(&field, names)?));
        fields.into_iter().filter_map(edited).collect()
    }

    /// The field's new text, if it reads anything that is renamed.
    fn field(&self, field: &Field, names: Names) -> Option<String> {
        let text = field.text;
        let splices = match field.used_as {
            Use::Expression => self.expression(text, text, |_| false),
            _ => field.parts(names).iter().flat_map(|part| self.placeholder(text, part, names)).collect(),
        };
        (!splices.is_empty()).then(|| spliced(text, splices))
    }

    fn below(&self, root: &str) -> Option<&NewNames> {
        match root {
            "up" | "usage" => Some(self.steps),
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
                Root::Up | Root::Usage => self.steps.get(name).cloned(),
                Root::Input => self.inputs.get(name).cloned(),
                Root::Variable => self.inputs.get(name).map(|new| short_path(new)),
                _ => None,
            };
            return new.map(|new| (range_in(text, name), new)).into_iter().collect();
        }
        let Some((path, rest)) = hole.leading_path() else { return self.expression(text, hole.path, is_short_input) };
        let mut keys = path.split('.');
        let root = keys.next().unwrap_or_default();
        let leading = match (self.below(root).filter(|_| !is_short_input(root)), keys.next()) {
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
            let Some(renamed) = self.below(root).filter(|_| !is_short_input(root)) else {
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

/// The expression with each variable of this name read from the step that has it for its id.
pub fn reading_step(source: &str, name: &str) -> String {
    let (tokens, spans): (Vec<_>, Vec<_>) = tokenize(source, true, Default::default()).map_while(Result::ok).unzip();
    let mut changed = source.to_owned();
    for (at, token) in tokens.iter().enumerate().rev() {
        if matches!(token, Token::Ident(found) if *found == name) && is_variable(&tokens[..at], &tokens[at + 1..]) {
            changed.insert_str(spans[at].start_offset as usize, "up.");
        }
    }
    changed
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
