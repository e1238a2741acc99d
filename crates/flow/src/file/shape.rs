//! Holds a written flow against the flow schema: spells out its shorthands, and explains what does not fit.

use std::sync::LazyLock;

use serde_json::json;

use super::Positions;
use crate::{
    Ending, Json, Map, Port, Problem, Span, WORD_CONDITIONS, Words, problem::suggestion, schema::flow_schema, template,
    words,
};

static SCHEMA: LazyLock<Json> = LazyLock::new(flow_schema);

pub(super) fn tidy(flow: &mut Json, positions: &Positions) -> Result<(), Vec<Problem>> {
    let mut shaper = Shaper { positions, path: Vec::new(), problems: Vec::new() };
    shaper.value(flow, &SCHEMA);
    if shaper.problems.is_empty() { Ok(()) } else { Err(shaper.problems) }
}

/// Gives a problem the step and the field that this path leads to.
pub(super) fn placed(problem: Problem, path: &[String]) -> Problem {
    let (mut step, mut field) = match path {
        [steps, id, field @ ..] if steps == "steps" => (Some(id), field),
        [id, field @ ..] if Ending::named(id).is_some() => (Some(id), field),
        field => (None, field),
    };
    let mut within = Vec::new();
    while let Some(outer) = step
        && let [steps, id, inner @ ..] = &field[field.iter().take_while(|key| *key == "do").count()..]
        && steps == "steps"
    {
        within.push(outer.clone());
        step = Some(id);
        field = inner;
    }
    Problem { step: step.cloned(), field: (!field.is_empty()).then(|| field.join(".")), ..problem }.inside(&within)
}

fn definition(schema: &Json) -> (&str, &Json) {
    let name = schema["$ref"].as_str().and_then(|target| target.rsplit('/').next());
    name.map_or(("", schema), |name| (name, &SCHEMA["$defs"][name]))
}

fn list(value: &Json) -> &[Json] {
    match value {
        Json::Array(items) => items,
        Json::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// The plain schemas that a schema chooses among, each with the name of its definition.
fn options(schema: &Json) -> Vec<(&str, &Json)> {
    let (name, schema) = definition(schema);
    match schema.get("anyOf").or(schema.get("oneOf")) {
        Some(choices) if !matches!(name, "Step" | "Condition") => list(choices).iter().flat_map(options).collect(),
        _ => vec![(name, schema)],
    }
}

fn words(schema: &Json) -> impl Iterator<Item = &str> {
    list(&schema["enum"]).iter().chain(schema.get("const")).filter_map(Json::as_str)
}

/// Whether it stands for the placeholders that a length of time or a count may be written with.
fn is_template(schema: &Json) -> bool {
    schema.get("pattern").is_some()
}

fn fits(value: &Json, schema: &Json) -> bool {
    let has_type = |kind: &Json| match kind.as_str().unwrap_or_default() {
        "string" if is_template(schema) => value.as_str().is_some_and(|text| text.contains('{')),
        "string" => value.is_string() && (words(schema).next().is_none() || words(schema).any(|word| value == word)),
        "integer" => value.is_u64() || (value.is_i64() && schema.get("minimum").is_none()),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => false,
    };
    schema.get("type").is_none_or(|kinds| list(kinds).iter().any(has_type))
}

fn describe(schema: &Json) -> Vec<Words> {
    if words(schema).next().is_some() {
        return words(schema).map(|word| Words::verbatim(format!("`{word}`"))).collect();
    }
    let name = |kind: &Json| match kind.as_str()? {
        "string" => Some(words!(files.text)),
        "integer" if schema.get("minimum").is_some() => Some(words!(files.count)),
        "integer" => Some(words!(files.whole_number)),
        "number" => Some(words!(files.number)),
        "boolean" => Some(words!(files.truth_value)),
        "array" => Some(words!(files.list)),
        "object" => Some(words!(files.mapping)),
        _ => None,
    };
    list(&schema["type"]).iter().filter_map(name).collect()
}

struct Shaper<'a> {
    positions: &'a Positions<'a>,
    path: Vec<String>,
    problems: Vec<Problem>,
}

impl Shaper<'_> {
    fn complain(&mut self, code: &str, message: Words) {
        self.problems.push(placed(Problem::error(code, message), &self.path));
    }

    fn inside(&mut self, key: impl ToString, look: impl FnOnce(&mut Self)) {
        self.path.push(key.to_string());
        look(self);
        self.path.pop();
    }

    fn value(&mut self, value: &mut Json, schema: &Json) {
        let options = options(schema);
        for (_, option) in &options {
            crate::schema::make_whole(value, option);
        }
        if let [(_, only)] = options[..]
            && value.is_string()
            && fits(&json!([]), only)
            && !fits(value, only)
            && fits(value, &only["items"])
        {
            *value = json!([value]);
        }
        let is_text = |(_, option): &&(&str, &Json)| fits(&json!(""), option);
        let mut chosen = options.iter().find(|(_, option)| fits(value, option));
        // A number or a truth value where only text fits is taken as it was spelt.
        if chosen.is_none()
            && (value.is_number() || value.is_boolean())
            && let Some(text) = options.iter().find(is_text)
        {
            *value = self.positions.spelling(&self.path).unwrap_or_else(|| value.to_string()).into();
            chosen = Some(text);
        }
        let Some(&(name, schema)) = chosen else {
            let expected: indexmap::IndexSet<Words> = options
                .iter()
                .filter(|(_, option)| !is_template(option))
                .flat_map(|(_, option)| describe(option))
                .collect();
            let quotes = options.iter().any(|option| is_text(&option) || is_template(option.1)) && value.is_object();
            let hint = if quotes { words!(files.put_quotes) } else { Words::default() };
            return self.complain("invalid-field", words!(files.must_be, expected = Words::choices(expected), hint));
        };
        match (name, value) {
            ("Step", value) => self.step(value, list(&schema["oneOf"])),
            ("Condition", value) => self.condition(value, list(&schema["oneOf"])),
            ("Retry", value @ Json::Number(_)) => *value = json!({ "attempts": value }),
            ("Span", Json::String(text)) => {
                if let Err(fault) = text.parse::<Span>() {
                    self.complain("invalid-field", fault.message);
                }
            }
            // Its two mappings differ only in their fields.
            (_, Json::Object(fields)) if fields.contains_key("held") && schema["properties"].get("blob").is_some() => {}
            (_, Json::Object(fields)) => self.fields(fields, schema, &|| words!(files.fields_here)),
            (_, Json::Array(items)) => {
                for (at, item) in items.iter_mut().enumerate() {
                    self.inside(at, |this| this.value(item, &schema["items"]));
                }
            }
            _ => {}
        }
    }

    fn fields(&mut self, fields: &mut Map, schema: &Json, heading: &dyn Fn() -> Words) {
        let Some(known) = schema["properties"].as_object() else {
            let each = &schema["additionalProperties"];
            for (key, value) in fields {
                self.inside(key, |this| this.value(value, each));
            }
            return;
        };
        // `next:` with nothing after it.
        fields.retain(|key, value| !(value.is_null() && known.contains_key(key)));
        for (key, value) in fields {
            self.inside(key, |this| match known.get(key) {
                // Read as text, these would look for the words `true` and `false`.
                Some(_) if key == "marker" && *value == true => *value = json!(""),
                Some(_) if key == "marker" && *value == false => this.complain("invalid-field", words!(files.marker)),
                // A list of plain values is its own expression.
                Some(_)
                    if key == "items" && value.is_array() && template::holes(&value.to_string()).next().is_none() =>
                {
                    *value = value.to_string().into()
                }
                Some(field) => this.value(value, field),
                // Validation explains a port that the step's kind lacks.
                None if known.contains_key("kind") && Port::ALL.iter().any(|port| port.name() == key) => {
                    this.value(value, &SCHEMA["$defs"]["Targets"]);
                }
                None => {
                    let names: Vec<&str> = known.keys().map(String::as_str).filter(|name| *name != "kind").collect();
                    let hint = match key.as_str() {
                        "steps" if names.contains(&"do") => words!(checks.did_you_mean, word = "do"),
                        "cmd" | "run" if names.contains(&"command") => words!(checks.did_you_mean, word = "command"),
                        "if" if names.contains(&"when") => words!(checks.did_you_mean, word = "when"),
                        _ => suggestion(key, names.iter().copied()),
                    };
                    this.complain(
                        "unknown-field",
                        words!(files.no_field, key, hint, heading = heading(), fields = names.join(", ")),
                    );
                }
            });
        }
    }

    fn step(&mut self, value: &mut Json, variants: &[Json]) {
        let kinds: Vec<&str> =
            variants.iter().filter_map(|variant| variant["properties"]["kind"]["const"].as_str()).collect();
        let kind = value.get("kind").map(|kind| template::print(kind).into_owned());
        match (kinds.iter().position(|known| Some(*known) == kind.as_deref()), value.as_object_mut()) {
            (Some(at), Some(fields)) => {
                self.fields(fields, &variants[at], &|| words!(files.fields_of_kind, kind = kinds[at]))
            }
            _ => {
                let what = kind.map_or_else(
                    || words!(files.needs_kind),
                    |kind| words!(files.no_kind, kind, hint = suggestion(&kind, kinds.iter().copied())),
                );
                self.inside("kind", |this| {
                    this.complain("unknown-kind", words!(files.kinds, what, kinds = kinds.join(", ")))
                });
            }
        }
    }

    fn condition(&mut self, value: &mut Json, variants: &[Json]) {
        let bare = |test: &str| if test == "marker" { json!("") } else { json!(true) };
        if let Some(word) = WORD_CONDITIONS.into_iter().find(|word| value == word) {
            *value = json!({ word: bare(word) });
        }
        let tests: Vec<&str> = variants.iter().filter_map(|variant| variant["required"][0].as_str()).collect();
        let named: Vec<usize> = (0..tests.len()).filter(|&at| value.get(tests[at]).is_some()).collect();
        match (&named[..], value) {
            (&[at], Json::Object(fields)) if !fields[tests[at]].is_null() || WORD_CONDITIONS.contains(&tests[at]) => {
                if fields[tests[at]].is_null() {
                    fields[tests[at]] = bare(tests[at]);
                }
                self.fields(fields, &variants[at], &|| words!(files.fields_of_condition));
            }
            (_, value) => {
                let written =
                    value.as_str().or(value.as_object().and_then(|fields| fields.keys().next()).map(String::as_str));
                let hint = written.filter(|_| named.is_empty()).map(|word| suggestion(word, tests.iter().copied()));
                let (hint, tests) = (hint.unwrap_or_default(), tests.join(", "));
                let message = words!(files.one_test, hint, tests);
                self.complain("invalid-condition", message);
            }
        }
    }
}
