//! The names that a placeholder can start from.

use indexmap::IndexMap;

use crate::{Json, Scope, expr};

/// Which names mean something where a text stands. Braces around others belong to some other language.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Names<'a> {
    /// In a run, which may have been given inputs that the flow does not declare.
    Run(&'a Scope),
    File {
        inputs: &'a IndexMap<String, Json>,
        in_each: bool,
        has_error: bool,
    },
    /// Those that are the same in every flow.
    Fixed,
    /// Inside a `{% for %}`.
    Loop {
        outer: &'a Names<'a>,
        variables: &'a [&'a str],
    },
}

impl Names<'_> {
    pub fn is_input(self, name: &str) -> bool {
        match self {
            Self::Run(scope) => scope.input.may_have(name) || scope.unset_input(name).is_some(),
            Self::File { inputs, .. } => inputs.contains_key(name),
            Self::Fixed => false,
            Self::Loop { outer, .. } => outer.is_input(name),
        }
    }

    pub(super) fn is_looped(self, name: &str) -> bool {
        matches!(self, Self::Loop { outer, variables } if variables.contains(&name) || outer.is_looped(name))
    }

    /// Whether an expression can start from this name, other than as an input's.
    pub fn is_root(self, name: &str) -> bool {
        match (name, self) {
            (_, Self::Loop { outer, variables }) => variables.contains(&name) || outer.is_root(name),
            ("item" | "index", Self::Run(scope)) => scope.item.is_some(),
            ("item" | "index", Self::File { in_each, .. }) => in_each,
            // Flows had inputs of these names before they were ours.
            ("error" | "usage" | "flow" | "trigger", _) if self.is_input(name) => false,
            ("error", _) => self.has_error(),
            _ => expr::NAMES.contains(&name),
        }
    }

    /// Whether a failure may have led here.
    pub(super) fn has_error(self) -> bool {
        match self {
            Self::Run(scope) => scope.error.is_some(),
            Self::File { has_error, .. } => has_error,
            Self::Fixed => false,
            Self::Loop { outer, .. } => outer.has_error(),
        }
    }

    pub(super) fn has(self, name: &str) -> bool {
        self.is_root(name) || self.is_input(name)
    }
}
