//! Which fields of a step take placeholders, and how.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Hole, Names, Part, Root, Tree, holes_with};
use crate::{
    AmountField, Effort, Files, Flow, Isolation, Json, Step, Test, effect,
    expr::{self, Presence},
};

const CACHE_FILES: &str = "cache.files";

/// What a field's text is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// People or models read it.
    Prose,
    /// A value with placeholders, or a path without braces.
    Mapping,
    /// A text inside such a value.
    InMapping,
    /// It names something, such as a folder or a session.
    Strict,
    /// It must give `provider/model`.
    Model,
    /// It must give a length of time or a count.
    Amount,
    /// A part of a command or request, which may hold secrets.
    Effect,
    /// Text that a command or request is given to read. It may hold secrets or tags.
    Content,
    Shell,
    Expression,
}

impl Use {
    pub(crate) fn takes_secrets(self) -> bool {
        matches!(self, Self::Effect | Self::Content | Self::Shell)
    }

    /// A text with tags gives one value. In a command, a URL or a path, nothing could then tell the writer's own text
    /// from the values in it.
    pub(crate) fn takes_tags(self) -> bool {
        !matches!(self, Self::Strict | Self::Effect | Self::Shell)
    }
}

pub(crate) struct Field<'a> {
    pub name: String,
    pub text: &'a str,
    pub used_as: Use,
}

/// A value that a field reads.
pub(crate) struct Reading<'a> {
    /// The placeholder or the expression.
    pub written: &'a str,
    /// From one of our names, as far as the keys are written out. A short input's starts from `input`.
    pub path: Vec<String>,
    pub presence: Presence,
}

impl<'a> Field<'a> {
    /// Whether it is a field of an `each` that is filled for each item.
    pub fn is_per_item(&self, step: &Step) -> bool {
        self.name == CACHE_FILES && step.body().is_some()
    }

    pub fn holes(&self, names: Names) -> Vec<Hole<'a>> {
        match self.used_as {
            Use::Expression => Vec::new(),
            Use::Shell => effect::command_holes(self.text, names),
            Use::Mapping if let Some(path) = Hole::bare(self.text, names) => vec![path],
            _ => holes_with(self.text, names).collect(),
        }
    }

    /// Its placeholders, with those inside conditions and loops and the expressions of their tags.
    pub fn parts(&self, names: Names) -> Vec<Part<'a>> {
        match &self.holes(names)[..] {
            [Hole { root: Root::Tagged, .. }] => Tree::of(self.text, names).parts(),
            holes => holes.iter().copied().map(Part::from).collect(),
        }
    }

    /// An expression that is not valid reads nothing.
    pub fn readings(&self, names: Names) -> Vec<Reading<'a>> {
        if self.used_as == Use::Expression {
            return readings_of(self.text, self.text, |_| false);
        }
        readings_of_parts(self.parts(names), names)
    }
}

impl<'a> Part<'a> {
    /// Whether this name by itself is an input's here.
    pub fn is_short_input(&self, name: &str, names: Names) -> bool {
        !self.variables.contains(&name) && !names.is_root(name) && names.is_input(name)
    }

    fn readings(&self, names: Names) -> Vec<Reading<'a>> {
        let hole = self.hole;
        match hole.root {
            Root::Expression => {
                let mut readings = readings_of(&hole.source(), hole.written, |name| self.is_short_input(name, names));
                readings.retain(|reading| !self.variables.contains(&&*reading.path[0]));
                readings
            }
            Root::Secret | Root::Looped => Vec::new(),
            _ => {
                let path = hole.full_path().into_iter().map(str::to_owned).collect();
                vec![Reading { written: hole.written, path, presence: Presence::Needed }]
            }
        }
    }
}

/// Inside a condition or a loop, a value is optional once a tag has asked whether it is there. Otherwise an input is
/// needed as ever, and an output may be one that only a later round has.
pub(super) fn readings_of_parts<'a>(parts: Vec<Part<'a>>, names: Names) -> Vec<Reading<'a>> {
    let mut asked_about: HashSet<Vec<String>> = HashSet::new();
    let mut all = Vec::new();
    for part in parts {
        for mut reading in part.readings(names) {
            if part.is_inside && (1..=reading.path.len()).any(|end| asked_about.contains(&reading.path[..end])) {
                reading.presence = Presence::Optional;
            } else if part.is_inside && reading.path[0] != "input" {
                reading.presence = reading.presence.max(Presence::Conditional);
            }
            if part.is_of_tag && reading.presence == Presence::Optional {
                asked_about.insert(reading.path.clone());
            }
            all.push(reading);
        }
    }
    all
}

fn readings_of<'a>(source: &str, written: &'a str, is_short_input: impl Fn(&str) -> bool) -> Vec<Reading<'a>> {
    let Ok(compiled) = expr::compile(source, Effort::Quick) else { return Vec::new() };
    let readings = compiled.outline.reads.iter().map(|read| {
        let root = is_short_input(&read.path[0]).then(|| "input".to_owned());
        Reading { written, path: root.into_iter().chain(read.path.iter().cloned()).collect(), presence: read.presence }
    });
    readings.collect()
}

/// The fields of one step.
#[derive(Default)]
pub(crate) struct Fields<'a>(Vec<Field<'a>>);

impl<'a> Fields<'a> {
    pub fn add(&mut self, name: &str, texts: impl IntoIterator<Item = &'a String>, used_as: Use) {
        self.0.extend(texts.into_iter().map(|text| Field { name: name.to_owned(), text, used_as }));
    }

    /// A model and its effort.
    pub fn route(&mut self, prefix: &str, model: Option<&'a String>, effort: &'a Option<String>) {
        self.add(&format!("{prefix}model"), model, Use::Model);
        self.add(&format!("{prefix}effort"), effort, Use::Strict);
    }

    /// Each text in a value.
    pub fn json(&mut self, name: &str, value: &'a Json, used_as: Use) {
        let inner = if used_as == Use::Mapping { Use::InMapping } else { used_as };
        match value {
            Json::String(text) => self.add(name, [text], used_as),
            Json::Array(items) => items.iter().for_each(|item| self.json(name, item, inner)),
            Json::Object(fields) => fields.values().for_each(|field| self.json(name, field, inner)),
            _ => {}
        }
    }

    pub fn map(&mut self, name: &str, values: &'a IndexMap<String, Json>, used_as: Use) {
        for (key, value) in values {
            self.json(&format!("{name}.{key}"), value, used_as);
        }
    }
}

impl Flow {
    /// Its texts that read values and belong to no step.
    pub(crate) fn own_fields(&self) -> Vec<Field<'_>> {
        let defaults = &self.defaults;
        let mut out = Fields::default();
        out.route("defaults.", defaults.model.as_ref(), &defaults.effort);
        out.map("defaults.env", &defaults.env, Use::Effect);
        out.add("defaults.runs_on", &defaults.runs_on, Use::Strict);
        out.add("isolate.setup", self.isolate.setup(), Use::Shell);
        let amounts = [
            AmountField::of("concurrency", &self.concurrency),
            AmountField::of("defaults.timeout", &defaults.timeout),
            defaults.retry.as_ref().and_then(|retry| AmountField::of("defaults.retry.backoff", &retry.backoff)),
        ];
        for amount in amounts.into_iter().flatten() {
            out.add(amount.name, [amount.text], Use::Amount);
        }
        out.0
    }
}

impl Step {
    /// Its [`Self::fields`], and the text of each `text_file` that is among these files.
    pub(crate) fn fields_with<'a>(&'a self, files: &'a Files) -> Vec<Field<'a>> {
        let mut out = Fields(self.fields());
        for prompt in self.action.text_files() {
            out.add(&prompt.field, crate::carried::prompt_in(files, prompt.path), Use::Prose);
        }
        out.0
    }

    /// Its texts that read values, except those of the steps inside it.
    pub(crate) fn fields(&self) -> Vec<Field<'_>> {
        let mut out = Fields::default();
        out.add("when", Some(&self.when).filter(|when| !when.is_empty()), Use::Expression);
        self.action.definition().list_fields(&mut out);
        if let Some(condition) = self.action.condition() {
            let name = self.action.condition_field();
            out.add(&format!("{name}.model"), &condition.model, Use::Model);
            match &condition.test {
                Test::Expr(source) => out.add(&format!("{name}.expr"), [source], Use::Expression),
                Test::Contains(text) | Test::Marker(text) | Test::Judge(text) if !condition.literal => {
                    out.add(name, [text], Use::Prose)
                }
                _ => {}
            }
        }
        out.add("isolate.setup", self.action.isolation().and_then(Isolation::setup), Use::Shell);
        out.add(CACHE_FILES, self.cache.files().into_iter().flatten(), Use::Strict);
        out.add("fallback", &self.fallback, Use::Model);
        for amount in self.amounts() {
            out.add(amount.name, [amount.text], Use::Amount);
        }
        out.0
    }
}
