//! Which fields of a step take placeholders, and how.

use indexmap::IndexMap;

use super::{Hole, Names, Root, holes_with};
use crate::{
    Action, Attachment, Effort, Json, Lanes, Step, Test, effect,
    expr::{self, Presence},
};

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
    /// A part of a command or request, which may hold secrets.
    Effect,
    Shell,
    Expression,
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
    pub fn holes(&self, names: Names) -> Vec<Hole<'a>> {
        match self.used_as {
            Use::Expression => Vec::new(),
            Use::Shell => effect::command_holes(self.text, names),
            Use::Mapping if let Some(path) = Hole::bare(self.text, names) => vec![path],
            _ => holes_with(self.text, names).collect(),
        }
    }

    /// An expression that is not valid reads nothing.
    pub fn readings(&self, names: Names) -> Vec<Reading<'a>> {
        if self.used_as == Use::Expression {
            return readings_of(self.text, self.text, |_| false);
        }
        let of_hole = |hole: Hole<'a>| match hole.root {
            Root::Expression => {
                readings_of(&hole.source(), hole.written, |name| !names.is_root(name) && names.is_input(name))
            }
            Root::Secret => Vec::new(),
            _ => {
                let path = hole.full_path().into_iter().map(str::to_owned).collect();
                vec![Reading { written: hole.written, path, presence: Presence::Needed }]
            }
        };
        self.holes(names).into_iter().flat_map(of_hole).collect()
    }
}

fn readings_of<'a>(source: &str, written: &'a str, is_short_input: impl Fn(&str) -> bool) -> Vec<Reading<'a>> {
    let Ok(compiled) = expr::compile(source, Effort::Quick) else { return Vec::new() };
    let readings = compiled.outline.reads.iter().map(|read| {
        let root = is_short_input(&read.path[0]).then(|| "input".to_owned());
        Reading { written, path: root.into_iter().chain(read.path.iter().cloned()).collect(), presence: read.presence }
    });
    readings.collect()
}

#[derive(Default)]
struct Fields<'a>(Vec<Field<'a>>);

impl<'a> Fields<'a> {
    fn add(&mut self, name: &str, texts: impl IntoIterator<Item = &'a String>, used_as: Use) -> &mut Self {
        self.0.extend(texts.into_iter().map(|text| Field { name: name.to_owned(), text, used_as }));
        self
    }

    fn route(&mut self, prefix: &str, model: Option<&'a String>, effort: &'a Option<String>) -> &mut Self {
        self.add(&format!("{prefix}model"), model, Use::Model).add(&format!("{prefix}effort"), effort, Use::Strict)
    }

    fn json(&mut self, name: &str, value: &'a Json, used_as: Use) {
        let inner = if used_as == Use::Mapping { Use::InMapping } else { used_as };
        match value {
            Json::String(text) => _ = self.add(name, [text], used_as),
            Json::Array(items) => items.iter().for_each(|item| self.json(name, item, inner)),
            Json::Object(fields) => fields.values().for_each(|field| self.json(name, field, inner)),
            _ => {}
        }
    }

    fn map(&mut self, name: &str, values: &'a IndexMap<String, Json>, used_as: Use) {
        values.iter().for_each(|(key, value)| self.json(&format!("{name}.{key}"), value, used_as));
    }
}

impl Step {
    /// Its texts that read values, but for those of an inline `do` step.
    pub(crate) fn fields(&self) -> Vec<Field<'_>> {
        let mut out = Fields::default();
        match &self.action {
            Action::Prompt(prompt) => {
                let paths = prompt.attachments.iter().filter_map(|file| match file {
                    Attachment::Path(path) => Some(path),
                    _ => None,
                });
                out.add("text", [&prompt.text], Use::Prose).add("attachments", paths, Use::Strict);
                out.route("", prompt.model.as_ref(), &prompt.effort);
            }
            Action::Model(model) => {
                _ = out.route("", Some(&model.model).filter(|name| !name.is_empty()), &model.effort)
            }
            Action::Command(command) => _ = out.add("command", [&command.command], Use::Strict),
            Action::Fail(fail) => _ = out.add("message", [&fail.message], Use::Prose),
            Action::Checkpoint(stop) => {
                _ = out.add("note", [&stop.note], Use::Prose).add("show", [&stop.show], Use::Prose)
            }
            Action::Fanout(fanout) => {
                out.add("text", [&fanout.text], Use::Prose);
                let lanes = if let Lanes::List(lanes) = &fanout.lanes { &lanes[..] } else { &[] };
                for (index, lane) in lanes.iter().enumerate() {
                    out.route(&format!("lanes.{index}."), lane.model.as_ref(), &lane.effort);
                }
            }
            Action::Send(send) => _ = out.add("to", [&send.to], Use::Strict).add("text", [&send.text], Use::Prose),
            Action::Wait(wait) => {
                _ = out.add("for", [&wait.target], Use::Strict).add("marker", &wait.marker, Use::Prose)
            }
            Action::Exec(exec) => {
                out.add("command", &exec.command, Use::Shell).add("cwd", &exec.cwd, Use::Strict);
                out.add("stdin", &exec.stdin, Use::Effect).map("env", &exec.env, Use::Effect);
                exec.argv.iter().for_each(|argv| out.json("argv", argv, Use::Effect));
            }
            Action::Fetch(fetch) => {
                out.add("url", [&fetch.url], Use::Effect).add("method", &fetch.method, Use::Strict);
                out.add("save_to", &fetch.save_to, Use::Strict).map("headers", &fetch.headers, Use::Effect);
                fetch.body.iter().for_each(|body| out.json("body", body, Use::Effect));
            }
            Action::Transform(transform) => {
                out.add("expr", &transform.expr, Use::Expression).add("template", &transform.template, Use::Prose);
                out.map("mappings", &transform.mappings, Use::Mapping);
            }
            Action::Agent(agent) => {
                out.add("text", [&agent.text], Use::Prose).add("persona", &agent.persona, Use::Prose);
                out.add("label", &agent.label, Use::Prose).add("ticket", &agent.ticket, Use::Prose);
                out.route("", agent.model.as_ref(), &agent.effort);
            }
            Action::Call(call) => call.inputs.iter().for_each(|inputs| out.map("inputs", inputs, Use::Mapping)),
            Action::Each(each) => {
                _ = out.add("items", Some(&each.items).filter(|text| !text.is_empty()), Use::Expression)
            }
            Action::Branch(_) | Action::Loop(_) | Action::Input(_) | Action::Output(_) => {}
        }
        if let Some(condition) = self.action.condition() {
            let name = self.action.condition_field();
            out.add(&format!("{name}.model"), &condition.model, Use::Model);
            match &condition.test {
                Test::Expr(source) => _ = out.add(&format!("{name}.expr"), [source], Use::Expression),
                Test::Contains(text) | Test::Marker(text) | Test::Judge(text) if !condition.literal => {
                    _ = out.add(name, [text], Use::Prose)
                }
                _ => {}
            }
        }
        out.add("fallback", &self.fallback, Use::Model);
        out.0
    }
}
