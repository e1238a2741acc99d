//! Filling a text that has conditions and loops.
//!
//! Without a loop each expression is worked out once, so the limits of each are enough. A text with a loop is one
//! [`Job`], which holds all of its rounds to the limits of one expression.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Filled, Filling, Hole, Names,
    scan::Token,
    tree::{LOOP, Node, Repeat, Tree},
};
use crate::{Effort, Fault, Json, Scope, Value, expr, guard::Job, limits, value::Kind, words};

/// A text with a loop, to be filled from the scope that is the job's operand.
#[derive(Debug, Serialize, Deserialize)]
pub struct Rendering<'a> {
    text: Cow<'a, str>,
    /// What has no value stays as written.
    is_lenient: bool,
    effort: Effort,
}

pub(super) fn render(text: &str, scope: &Scope, is_lenient: bool) -> Result<Filled, Fault> {
    let names = Names::Run(scope);
    let tree = Tree::of(text, names);
    let Some(first_loop) = tree.first_loop().filter(|_| tree.fault.is_none()) else {
        return Renderer::fill(tree, Scope { worked_out: None, ..scope.clone() }, is_lenient);
    };
    let readings = super::fields::readings_of_parts(tree.parts(), names);
    let paths: Vec<&[String]> = readings.iter().map(|reading| &reading.path[..]).collect();
    let job = Job::Text(Rendering { text: text.into(), is_lenient: is_lenient && scope.made_up, effort: scope.effort });
    let answer = expr::run_as_job(job, first_loop, &paths, scope, scope.effort)?;
    let texts = answer.items()?.unwrap_or_default();
    let mut texts = texts.iter().map(|text| Ok(text.text()?.unwrap_or_default().to_string()));
    Ok(Filled { text: texts.next().transpose()?.unwrap_or_default(), missing: texts.collect::<Result<_, Fault>>()? })
}

impl Rendering<'_> {
    /// Only for a [`Job`]. It gives a list of the filled text and of all that stayed as written.
    pub(crate) fn perform(&self, operand: &Value) -> Result<Value, Fault> {
        let scope = Scope { effort: self.effort, made_up: self.is_lenient, ..expr::unpack(operand)? };
        let tree = Tree::of(&self.text, Names::Run(&scope));
        let Filled { text, missing } = Renderer::fill(tree, scope, self.is_lenient)?;
        Ok(Value::list([text].into_iter().chain(missing).map(Value::from)))
    }
}

struct Renderer<'a> {
    scope: Scope,
    out: Filling<'a>,
    /// For a program that has no calculator to keep the time.
    rounds_left: usize,
}

impl<'a> Renderer<'a> {
    fn fill(tree: Tree<'a>, scope: Scope, is_lenient: bool) -> Result<Filled, Fault> {
        if let Some(fault) = tree.fault {
            return Err(fault);
        }
        let rounds_left = scope.effort.share_of(limits::EXPRESSION_FUEL);
        let mut renderer = Self { scope, out: Filling::new(is_lenient), rounds_left };
        renderer.nodes(&tree.nodes)?;
        Ok(renderer.out.into())
    }

    fn nodes(&mut self, nodes: &[Node<'a>]) -> Result<(), Fault> {
        for node in nodes {
            match node {
                Node::Token(Token::Text(text) | Token::Raw { inside: text, .. }) => self.out.push(text)?,
                Node::Token(Token::Hole(hole)) => self.out.push_hole(*hole, &self.scope)?,
                Node::Choice { arms, otherwise, written } => match self.chosen(arms) {
                    Ok(body) => self.nodes(body.unwrap_or(otherwise))?,
                    Err((tag, fault)) => self.out.leave(written, tag, fault, &self.scope)?,
                },
                Node::Repeat(repeat) => match self.items(repeat) {
                    Ok(items) if items.is_empty() => self.nodes(&repeat.otherwise)?,
                    Ok(items) => self.rounds(repeat, &items)?,
                    Err(fault) => self.out.leave(repeat.written, repeat.items.written, fault, &self.scope)?,
                },
            }
        }
        Ok(())
    }

    /// The body of the first arm whose test holds, or else the tag whose test failed.
    fn chosen<'n>(&self, arms: &'n [(Hole<'a>, Vec<Node<'a>>)]) -> Result<Option<&'n [Node<'a>]>, (&'a str, Fault)> {
        for (test, body) in arms {
            if self.holds(*test).map_err(|fault| (test.written, fault))? {
                return Ok(Some(body));
            }
        }
        Ok(None)
    }

    /// Zero, `none` and anything empty are false. No large value is empty.
    fn holds(&self, test: Hole) -> Result<bool, Fault> {
        let Some(value) = test.look_up(&self.scope)? else { return Ok(false) };
        Ok(value.as_small().is_none_or(|json| match json {
            Json::Null => false,
            Json::Bool(flag) => *flag,
            Json::Number(number) => number.as_f64() != Some(0.0),
            Json::String(text) => !text.is_empty(),
            Json::Array(items) => !items.is_empty(),
            Json::Object(fields) => !fields.is_empty(),
        }))
    }

    /// The items that get a round. An object gives its keys, or to two variables its keys and values.
    fn items(&mut self, repeat: &Repeat) -> Result<Vec<Value>, Fault> {
        let tag = repeat.items.written;
        // An optional input that was not given, or an expression on one, is empty text.
        let Some(value) = repeat.items.look_up(&self.scope)?.filter(|value| *value != json!("")) else {
            return Ok(Vec::new());
        };
        let entry = |(key, field): (&String, &Value)| match repeat.variables.len() {
            1 => Value::from(key.as_str()),
            _ => Value::list([Value::from(key.as_str()), field.clone()]),
        };
        let all: Vec<Value> = match value.kind() {
            Kind::List => value.items()?.unwrap_or_default().to_vec(),
            Kind::Object => value.fields()?.unwrap_or_default().iter().map(entry).collect(),
            Kind::Text => return Err(Fault::new("expression-failed", words!(text.loop_over_text, tag))),
            _ => return Err(Fault::new("expression-failed", words!(text.loop_over_no_list, tag))),
        };
        self.rounds_left = self.rounds_left.checked_sub(all.len()).ok_or_else(|| expr::too_slow(tag))?;
        let Some(test) = repeat.test else { return Ok(all) };
        let mut kept = Vec::new();
        for item in all {
            if self.with_item(repeat, &item, |this| this.holds(test))? {
                kept.push(item);
            }
        }
        Ok(kept)
    }

    fn rounds(&mut self, repeat: &Repeat<'a>, items: &[Value]) -> Result<(), Fault> {
        let length = items.len();
        let name: Arc<str> = LOOP.into();
        for (index, item) in items.iter().enumerate() {
            let progress = json!({
                "index": index + 1, "index0": index, "first": index == 0, "last": index + 1 == length, "length": length,
            });
            self.with_item(repeat, item, |this| {
                this.scope.variables.push((name.clone(), progress.into()));
                this.nodes(&repeat.body)
            })?;
        }
        Ok(())
    }

    /// Does the work while the loop's variables hold this item.
    fn with_item<T>(
        &mut self,
        repeat: &Repeat,
        item: &Value,
        work: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let count = repeat.variables.len();
        let values = if count == 1 { Some(Arc::from([item.clone()])) } else { item.items()? };
        let Some(values) = values.filter(|values| values.len() == count) else {
            return Err(Fault::new(
                "expression-failed",
                words!(text.loop_item_form, tag = repeat.items.written, count),
            ));
        };
        let outer = self.scope.variables.len();
        self.scope.variables.extend(repeat.variables.iter().map(|name| Arc::from(*name)).zip(values.iter().cloned()));
        let result = work(self);
        self.scope.variables.truncate(outer);
        result
    }
}
