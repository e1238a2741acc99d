//! What an expression reads and calls, from its syntax tree.

use std::{collections::HashSet, mem::take};

use minijinja::machinery::ast::{BinOpKind, CallArg, Expr, Filter};

use super::{GIVEN, LENGTH_KEY, compare, compile::is_global, filters};
use crate::template::with_insertions;

#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub reads: Vec<Read>,
    pub calls: Vec<(Callable, String)>,
    /// The patterns that it writes out.
    pub patterns: Vec<String>,
    /// The keys of the object that it gives, if it spells them out.
    pub keys: Option<Vec<String>>,
    /// Text to put into the source, by offset, so that `default` and `defined` cover a whole path and
    /// comparisons are strict.
    insertions: Vec<(usize, String)>,
    /// The source, until [`Self::runnable`] has been made of it.
    source: String,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Read {
    /// A name and its keys, as far as they are written out.
    pub path: Vec<String>,
    pub presence: Presence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Presence {
    Needed,
    /// Needed, but only on some ways through the expression.
    Conditional,
    /// It has a default, is one, or is read only after a test for it.
    Optional,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callable {
    Filter,
    Test,
    Function,
    Method,
}

fn text(expr: &Expr) -> Option<String> {
    if let Expr::Const(constant) = expr { constant.value.as_str().map(str::to_owned) } else { None }
}

pub(super) fn argument<'e, 'a>(argument: &'e CallArg<'a>) -> &'e Expr<'a> {
    let (CallArg::Pos(expr) | CallArg::Kwarg(_, expr) | CallArg::PosSplat(expr) | CallArg::KwargSplat(expr)) = argument;
    expr
}

fn asks_for_presence(name: &str) -> bool {
    matches!(name, "default" | "d" | "defined" | "undefined")
}

impl Outline {
    pub(super) fn of(tree: &Expr, source: &str) -> Self {
        let mut outline = Self { source: source.to_owned(), ..Self::default() };
        outline.walk(tree, Presence::Needed);
        match tree {
            Expr::Map(map) => outline.keys = map.keys.iter().map(text).collect(),
            Expr::IfExpr(choice) if choice.false_expr.is_none() => {
                outline.insertions.push((source.len(), " else omit".into()));
            }
            _ => {}
        }
        let optional = outline.reads.iter().filter(|read| read.presence == Presence::Optional);
        let tested: HashSet<Vec<String>> = optional.map(|read| read.path.clone()).collect();
        for read in outline.reads.iter_mut().filter(|read| read.presence == Presence::Conditional) {
            if (1..=read.path.len()).any(|end| tested.contains(&read.path[..end])) {
                read.presence = Presence::Optional;
            }
        }
        outline.reads.dedup();
        outline
    }

    /// The source to run. MiniJinja's own `default` covers only the last key of a path.
    pub(super) fn runnable(&mut self) -> String {
        with_insertions(&take(&mut self.source), take(&mut self.insertions))
    }

    fn walk(&mut self, expr: &Expr, presence: Presence) {
        self.insertions.extend(compare::insertions(expr, &self.source).unwrap_or_default());
        let sometimes = presence.max(Presence::Conditional);
        match expr {
            Expr::Var(_) | Expr::GetAttr(_) | Expr::GetItem(_) => self.path(expr, presence, false),
            Expr::Const(_) => {}
            Expr::UnaryOp(unary) => self.walk(&unary.expr, presence),
            Expr::BinOp(binary) => match (&binary.op, text(&binary.left), &binary.right) {
                (BinOpKind::In, key, Expr::Var(name)) if name.id == "input" || key.is_some() && name.id == "up" => {
                    self.walk(&binary.left, presence);
                    self.insertions.push((name.span().start_offset as usize, format!("{GIVEN}.")));
                    let path = [name.id.to_owned()].into_iter().chain(key).collect();
                    self.reads.push(Read { path, presence: Presence::Optional });
                }
                (operator, ..) => {
                    self.walk(&binary.left, presence);
                    let is_lazy = matches!(operator, BinOpKind::ScAnd | BinOpKind::ScOr);
                    self.walk(&binary.right, if is_lazy { sometimes } else { presence });
                }
            },
            Expr::Compare(compare) => {
                self.walk(&compare.expr, presence);
                self.walk_all(compare.ops.iter().map(|operation| &operation.expr), presence);
            }
            Expr::IfExpr(choice) => {
                self.walk(&choice.test_expr, presence);
                self.walk_all([&choice.true_expr].into_iter().chain(&choice.false_expr), sometimes);
            }
            Expr::Filter(filter) => self.filter(filter, presence),
            Expr::Test(test) => {
                self.calls.push((Callable::Test, test.name.to_owned()));
                self.note_pattern(test.name, &test.args);
                if asks_for_presence(test.name) {
                    self.asked_about(&test.expr, presence);
                } else {
                    self.walk(&test.expr, presence);
                }
                self.walk_all(test.args.iter().map(argument), presence);
            }
            Expr::Call(call) => {
                match &call.expr {
                    Expr::Var(function) => self.calls.push((Callable::Function, function.id.to_owned())),
                    Expr::GetAttr(method) => {
                        self.calls.push((Callable::Method, method.name.to_owned()));
                        self.walk(&method.expr, presence);
                    }
                    other => self.walk(other, presence),
                }
                self.walk_all(call.args.iter().map(argument), presence);
            }
            Expr::Slice(slice) => {
                let bounds = [&slice.start, &slice.stop, &slice.step].into_iter().flatten();
                self.walk_all([&slice.expr].into_iter().chain(bounds), presence);
            }
            Expr::List(list) => self.walk_all(&list.items, presence),
            Expr::Tuple(tuple) => self.walk_all(&tuple.items, presence),
            Expr::Map(map) => self.walk_all(map.keys.iter().chain(&map.values), presence),
        }
    }

    fn walk_all<'e, 'a: 'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr<'a>>, presence: Presence) {
        for expr in exprs {
            self.walk(expr, presence);
        }
    }

    fn note_pattern(&mut self, callable: &str, arguments: &[CallArg]) {
        let first = arguments.first().filter(|_| filters::WITH_PATTERN.contains(&callable));
        self.patterns.extend(first.map(argument).and_then(text).as_deref().map(filters::pattern_as_meant));
    }

    fn filter(&mut self, filter: &Filter, presence: Presence) {
        self.note_pattern(filter.name, &filter.args);
        self.calls.push((Callable::Filter, filter.name.to_owned()));
        let named = |callable, place: usize| match filter.args.get(place)? {
            CallArg::Pos(name) => Some((callable, text(name)?)),
            _ => None,
        };
        let inner = match filter.name {
            "map" => named(Callable::Filter, 0),
            "select" | "reject" => named(Callable::Test, 0),
            "selectattr" | "rejectattr" => named(Callable::Test, 1),
            _ => None,
        };
        let is_default = asks_for_presence(filter.name);
        match &filter.expr {
            Some(subject) if is_default => self.asked_about(subject, presence),
            Some(Expr::List(list)) if inner.as_ref().is_some_and(|(_, name)| asks_for_presence(name)) => {
                for item in &list.items {
                    self.asked_about(item, presence);
                }
            }
            subject => self.walk_all(subject, presence),
        }
        // A default is worked out even when it is not used, so its own paths must not fail.
        self.walk_all(filter.args.iter().map(argument), if is_default { Presence::Optional } else { presence });
        self.calls.extend(inner);
    }

    /// The subject of `default` or `defined`.
    fn asked_about(&mut self, expr: &Expr, presence: Presence) {
        match expr {
            Expr::Var(_) | Expr::GetAttr(_) | Expr::GetItem(_) => self.path(expr, presence, true),
            Expr::Filter(filter) if filter.name == LENGTH_KEY => {
                if let Some(subject) = &filter.expr {
                    self.asked_about(subject, presence);
                }
            }
            other => self.walk(other, presence),
        }
    }

    /// A value and the keys that are looked up in it, one after another.
    fn path(&mut self, expr: &Expr, around: Presence, is_asked_about: bool) {
        // From the outside in.
        let (mut keys, mut parent_ends) = (Vec::new(), Vec::new());
        let mut base = expr;
        loop {
            base = match base {
                Expr::GetAttr(lookup) => {
                    keys.push(Some(lookup.name.to_owned()));
                    &lookup.expr
                }
                Expr::GetItem(lookup) => {
                    keys.push(match &lookup.subscript_expr {
                        Expr::Const(key) => Some(key.value.to_string()),
                        _ => None,
                    });
                    self.walk(&lookup.subscript_expr, around);
                    &lookup.expr
                }
                _ => break,
            };
            parent_ends.push(base.span().end_offset as usize);
        }
        let Expr::Var(name) = base else { return self.walk(base, around) };
        if is_global(name.id) {
            return;
        }
        let presence = if is_asked_about { Presence::Optional } else { around };
        if presence == Presence::Optional {
            // Each value on the way becomes `none` if it is absent, and a key of `none` is simply absent too.
            let start = name.span().start_offset as usize;
            self.insertions.push((start, "(".repeat(parent_ends.len())));
            if is_asked_about {
                self.insertions.push((start, format!("{GIVEN}.")));
            }
            self.insertions.extend(parent_ends.into_iter().map(|end| (end, "|default(none))".to_owned())));
        }
        let path = [name.id.to_owned()].into_iter().chain(keys.into_iter().rev().map_while(|key| key)).collect();
        self.reads.push(Read { path, presence });
    }
}
