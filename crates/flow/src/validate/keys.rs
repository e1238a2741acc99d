//! The keys that a step's output has, as far as the flow tells.

use indexmap::IndexMap;

use crate::{Action, Block, Effort, Json, Port, Step, Transform, expr, follow_in_order, template::optional_key};

#[derive(Debug, Clone)]
pub(super) enum Shape {
    Unknown,
    /// A number or a truth value.
    Plain,
    /// Text is a list too, of characters.
    List(Box<Shape>),
    Object(IndexMap<String, Shape>),
}

/// Keywords with which a schema may allow keys that its own `properties` do not list.
const WIDENING: [&str; 10] = [
    "$ref",
    "$dynamicRef",
    "allOf",
    "anyOf",
    "oneOf",
    "if",
    "dependentSchemas",
    "patternProperties",
    "unevaluatedProperties",
    "prefixItems",
];

impl Shape {
    /// `tracks_all` is the flow's default.
    pub fn of(step: &Step, tracks_all: bool) -> Self {
        let action = &step.action;
        let is_tracked = match step.track {
            Some(track) => track,
            None => action.has_tools() || step.body().is_some() || (tracks_all && action.may_change_files()),
        };
        let shape = Self::of_action(step, tracks_all);
        if is_tracked || step.cache.is_on() || step.undo_on_error || action.isolation().is_some() {
            shape.with_changes()
        } else {
            shape
        }
    }

    fn with_changes(self) -> Self {
        let Self::Object(mut keys) = self else { return Self::Unknown };
        keys.insert("changes".to_owned(), Self::with_keys(["files", "snapshots", "together", "undone"]));
        Self::Object(keys)
    }

    fn of_action(step: &Step, tracks_all: bool) -> Self {
        let action = &step.action;
        let mut keys = match action {
            Action::Transform(transform) => return Self::of_transform(transform),
            Action::Input(crate::Input { keys: Some(keys) })
            | Action::Output(crate::Output { pick: Some(keys), .. }) => {
                return Self::with_keys(
                    keys.iter().flat_map(|key| [key.as_str()].into_iter().chain(optional_key(key))),
                );
            }
            Action::Input(_) | Action::Output(_) | Action::Call(_) => return Self::Unknown,
            Action::Block(block) => return result_step(block).map_or(Self::Unknown, |step| Self::of(step, tracks_all)),
            Action::Checkpoint(checkpoint) => return Self::of_properties(&checkpoint.form),
            _ => Self::of_blank(&action.blank_output()),
        };
        match action {
            Action::Agent(agent) => {
                match &agent.schema {
                    Some(schema) => keys["data"] = Self::of_schema(schema),
                    None => keys.retain(|key, _| key != "data"),
                }
                keys.retain(|key, _| agent.verdict || key != "verdict");
            }
            Action::Exec(exec) if let Some(schema) = &exec.schema => keys["data"] = Self::of_schema(schema),
            Action::Each(each) if let Some(body) = each.body.as_ref().filter(|body| body.action.has_output()) => {
                let result = Self::of(body, tracks_all);
                let has_changes = action.isolates_lanes() || step.undoes_lanes();
                keys["results"] = Self::List(Box::new(if has_changes { result.with_changes() } else { result }));
            }
            _ => {}
        }
        Self::Object(keys)
    }

    fn of_blank(output: &Json) -> IndexMap<String, Self> {
        let shape = |value: &Json| match value {
            Json::Bool(_) | Json::Number(_) => Self::Plain,
            Json::String(_) | Json::Array(_) => Self::List(Box::new(Self::Unknown)),
            Json::Null | Json::Object(_) => Self::Unknown,
        };
        output.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), shape(value))).collect()
    }

    fn with_keys<'k>(keys: impl IntoIterator<Item = &'k str>) -> Self {
        Self::Object(keys.into_iter().map(|key| (key.to_owned(), Self::Unknown)).collect())
    }

    fn of_transform(transform: &Transform) -> Self {
        let Some(source) = &transform.expr else {
            let keys = transform.constants.keys().chain(transform.mappings.keys()).map(String::as_str);
            return Self::with_keys(keys.chain(transform.template.as_ref().map(|_| "output")));
        };
        let compiled = expr::compile(source, Effort::Quick).ok();
        let keys = compiled.as_ref().and_then(|compiled| compiled.outline.keys.as_ref());
        keys.map_or(Self::Unknown, |keys| Self::with_keys(keys.iter().map(String::as_str)))
    }

    fn of_properties<'s>(properties: impl IntoIterator<Item = (&'s String, &'s Json)>) -> Self {
        Self::Object(properties.into_iter().map(|(key, schema)| (key.clone(), Self::of_schema(schema))).collect())
    }

    /// An object has the keys that its schema lists, unless the schema speaks of others.
    fn of_schema(schema: &Json) -> Self {
        let is_open = schema.get("additionalProperties").is_some_and(|more| *more != false);
        let properties = schema["properties"].as_object().filter(|properties| !properties.is_empty() && !is_open);
        match (schema["type"].as_str(), properties) {
            _ if WIDENING.iter().any(|keyword| schema.get(keyword).is_some()) => Self::Unknown,
            (Some("boolean" | "integer" | "number"), _) => Self::Plain,
            (Some("string" | "array"), _) => Self::List(Box::new(Self::of_schema(&schema["items"]))),
            (Some("object"), Some(properties)) => {
                let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
                let unlisted = required.filter(|key| !properties.contains_key(*key));
                let listed = properties.iter().map(|(key, schema)| (key.clone(), Self::of_schema(schema)));
                Self::Object(listed.chain(unlisted.map(|key| (key.to_owned(), Self::Unknown))).collect())
            }
            _ => Self::Unknown,
        }
    }

    /// The place in the path of the first key that cannot be there, and the keys that can.
    pub fn lacks(&self, path: &[String]) -> Option<(usize, Vec<&str>)> {
        let mut shape = self;
        for (place, key) in path.iter().enumerate() {
            shape = match shape {
                Self::Unknown => return None,
                Self::List(_) if key == "length" => &Self::Plain,
                Self::List(item) if key.parse::<i64>().is_ok() => item,
                Self::Object(keys) if let Some(inner) = keys.get(key) => inner,
                Self::Object(keys) => return Some((place, keys.keys().map(String::as_str).collect())),
                Self::List(_) | Self::Plain => return Some((place, Vec::new())),
            };
        }
        None
    }
}

/// The step whose output is sure to be the block's: the last of a plain chain, if it cannot be skipped.
fn result_step(block: &Block) -> Option<&Step> {
    let (_, last) = block.steps.last()?;
    let is_plain = |step: &Step| {
        let has_other_link = Port::ALL.iter().any(|port| *port != Port::Next && !step.ports.get(*port).is_empty());
        let sets_output_early = matches!(step.action, Action::Output(_)) && !step.ports.next.is_empty();
        !has_other_link && !sets_output_early
    };
    let is_chain = follow_in_order(&block.start, &block.steps) && block.steps.values().all(is_plain);
    (is_chain && last.action.has_output() && last.when.is_empty()).then_some(last)
}
