//! From an expression's text to its compiled form.

use std::{cell::OnceCell, rc::Rc, sync::LazyLock};

use minijinja::{Environment, Expression, UndefinedBehavior};

use super::{reason, view};
use crate::{
    Fault,
    cache::Cache,
    limits::{self, Effort},
};

/// Fuel belongs to an environment, so each effort has its own.
static ENVIRONMENTS: LazyLock<[Environment<'static>; 2]> =
    LazyLock::new(|| [Effort::Quick, Effort::Full].map(environment));

thread_local!(static COMPILED: [Cache<Compiled>; 2] = [Cache::new(16_384), Cache::new(256)]);

fn environment(effort: Effort) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(effort.share_of(limits::EXPRESSION_FUEL) as u64));
    environment.set_debug(false);
    environment.remove_global("debug");
    environment.remove_global("namespace");
    environment.add_global("null", ());
    environment.add_filter("fromjson", view::from_json);
    environment
}

pub(crate) struct Compiled {
    pub(super) expression: Expression<'static, 'static>,
    paths: OnceCell<Vec<String>>,
}

impl Compiled {
    /// The dotted paths that it reads, such as `up.test.exitCode`.
    pub fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| {
            let mut paths = Vec::from_iter(self.expression.undeclared_variables(true));
            paths.retain(|path| ENVIRONMENTS[0].globals().all(|(name, _)| name != path));
            paths.sort();
            paths
        })
    }
}

pub(crate) fn compile(source: &str, effort: Effort) -> Result<Rc<Compiled>, Fault> {
    let invalid =
        |why: String| Fault::new("invalid-expression", format!("`{source:.200}` is not an expression: {why}"));
    if source.len() > limits::EXPRESSION_BYTES {
        return Err(invalid(format!("it is longer than {} bytes", limits::EXPRESSION_BYTES)));
    }
    COMPILED.with(|caches| {
        caches[effort as usize].get(source, || {
            if depth(source) > limits::EXPRESSION_DEPTH {
                return Err(invalid("it is nested or chained too deeply; split it over several steps".into()));
            }
            let expression = ENVIRONMENTS[effort as usize]
                .compile_expression_owned(source.to_owned())
                .map_err(|e| invalid(reason(&e) + syntax_hint(source)))?;
            Ok(Compiled { expression, paths: OnceCell::new() })
        })
    })
}

fn syntax_hint(source: &str) -> &'static str {
    if source.trim_start().starts_with("{{") || crate::template::holes(source).next().is_some() {
        "; write names without braces, as in input.list"
    } else if ["&&", "||", "==="].iter().any(|operator| source.contains(operator)) || source.starts_with('!') {
        "; the operators are `and`, `or`, `not`, `==` and `!=`"
    } else {
        ""
    }
}

/// A bound on the depth of its syntax tree, which MiniJinja walks by recursion.
fn depth(source: &str) -> usize {
    const BRACKET: usize = 10;
    #[derive(Default)]
    struct Level {
        chain: usize,
        inner: usize,
        deepest: usize,
    }
    let close = |level: Level| level.deepest.max(level.chain + level.inner) + BRACKET;
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' | '"' => {
                while chars.next().is_some_and(|next| next != c && (next != '\\' || chars.next().is_some())) {}
            }
            '(' | '[' | '{' => outer.push(std::mem::take(&mut level)),
            ')' | ']' | '}' => {
                let closed = close(std::mem::replace(&mut level, outer.pop().unwrap_or_default()));
                (level.chain, level.inner) = (level.chain + 1, level.inner.max(closed));
            }
            ',' => level = Level { deepest: close(level) - BRACKET, ..Level::default() },
            _ if c.is_whitespace() => {}
            _ => {
                level.chain += 1;
                while c.is_alphabetic() && chars.next_if(|next| next.is_alphanumeric() || *next == '_').is_some() {}
            }
        }
    }
    outer.into_iter().chain([level]).map(close).sum()
}
