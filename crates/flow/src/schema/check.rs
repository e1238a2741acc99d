//! Checking a value against a schema, within limits.

use std::{borrow::Cow, rc::Rc};

use jsonschema::{JsonType, JsonTypeSet, Validator, json::SerdeJson};

use super::wording;
use crate::{
    Fault, Json, Words,
    cache::CompiledCache,
    guard::{Answer, Detail, Job, Limits, Stopped},
    value::Kind,
    words,
};

thread_local!(static COMPILED: CompiledCache<Validator> = CompiledCache::new(256));

/// Refuses a value that is not a valid JSON Schema.
pub(crate) fn require_valid(schema: &Json) -> Result<(), Fault> {
    if lone_type(schema).is_some() {
        return Ok(());
    }
    let answer = Job::Schema { schema: Cow::Borrowed(schema) }.run(Limits::of_check(bytes(schema)));
    answer.map_err(|stopped| invalid(stopped.why()))?.map(drop)
}

/// What keeps a value from meeting a schema, if anything does.
pub(crate) fn complaints(schema: &Json, value: &Json) -> Result<Option<Words>, Fault> {
    if lone_type(schema).is_some_and(|kind| JsonTypeSet::empty().insert(kind).contains_value_type::<SerdeJson>(&value))
    {
        return Ok(None);
    }
    let job = |detail| Job::Check { schema: Cow::Borrowed(schema), value: Cow::Borrowed(value), detail };
    let is_wrong = |answer: &Answer| answer.as_ref().is_ok_and(|said| said.kind() == Kind::Object);
    match run_check(job, bytes(schema) + bytes(value), is_wrong) {
        Ok(answer) => Ok(serde_json::from_value(answer?.into_json()?).expect("a check gives words or null")),
        Err(stopped) => Ok(Some(words!(schemas.unchecked, why = stopped.why()))),
    }
}

/// The type of a schema that asks for nothing else, as that of most inputs does. It needs no validator, and making the
/// first one is half the work of a short run.
fn lone_type(schema: &Json) -> Option<JsonType> {
    let asks_nothing = |(keyword, value): (&String, &Json)| match keyword.as_str() {
        "type" | "default" => true,
        "title" | "description" => value.is_string(),
        "required" => value.is_boolean(),
        _ => false,
    };
    let kind = schema["type"].as_str()?;
    if schema.as_object()?.iter().all(asks_nothing) { kind.parse().ok() } else { None }
}

/// Asks for the verdict, and only about a wrong value for the places. If those are out of reach, the verdict stands.
pub(crate) fn run_check<'a>(
    job: impl Fn(Detail) -> Job<'a>,
    bytes: usize,
    is_wrong: impl Fn(&Answer) -> bool,
) -> Result<Answer, Stopped> {
    let limits = Limits::of_check(bytes);
    let verdict = job(Detail::Verdict).run(limits)?;
    Ok(if is_wrong(&verdict) { job(Detail::Places).run(limits).unwrap_or(verdict) } else { verdict })
}

fn invalid(why: Words) -> Fault {
    Fault::new("invalid-schema", words!(schemas.invalid, why))
}

/// Only for a [`Job`], since it keeps no limits.
pub(crate) fn compile(schema: &Json) -> Result<Rc<Validator>, Fault> {
    COMPILED.with(|cache| {
        cache.get(&schema.to_string(), || {
            let mut schema = schema.clone();
            // `required: false` marks an optional input. JSON Schema itself knows only a list there.
            if let Some(fields) =
                schema.as_object_mut().filter(|fields| fields.get("required").is_some_and(Json::is_boolean))
            {
                fields.shift_remove("required");
            }
            jsonschema::validator_for(&schema).map_err(|error| invalid(wording::of_schema(&error)))
        })
    })
}

/// As [`complaints`]. Only for a [`Job`], since it keeps no limits.
pub(crate) fn faults_of(schema: &Json, value: &Json, detail: Detail) -> Result<Option<Words>, Fault> {
    const LISTED: usize = 20;
    let validator = compile(schema)?;
    if detail == Detail::Verdict {
        return Ok((!validator.is_valid(value)).then(|| words!(schemas.no_place)));
    }
    let mut errors = validator.iter_errors(value).map(|error| wording::of_value(&error));
    let mut found: Vec<Words> = errors.by_ref().take(LISTED).collect();
    found.extend(errors.next().map(|_| words!(schemas.and_more)));
    Ok((!found.is_empty()).then(|| Words::clauses(found)))
}

/// Whether checking a value of this [`weight`] is sure to cost little.
pub(crate) fn is_small(schema: &Json, value_weight: usize) -> bool {
    const SCHEMA_WEIGHT: usize = 2_000;
    const PAIRS: usize = 200_000;
    let schema_weight = weight(schema);
    schema_weight <= SCHEMA_WEIGHT && schema_weight.saturating_mul(value_weight) <= PAIRS && is_plain(schema, 0)
}

/// Whether it has only keywords that compare each part of the schema with each part of a value at most once.
fn is_plain(schema: &Json, depth: usize) -> bool {
    const DEPTH: usize = 12;
    let Some(keywords) = schema.as_object() else { return schema.is_boolean() };
    let inner = |schema| depth < DEPTH && is_plain(schema, depth + 1);
    keywords.iter().all(|(keyword, value)| match keyword.as_str() {
        "title" | "description" | "default" | "examples" | "type" | "required" | "enum" | "const" => true,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => true,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => true,
        "items" | "additionalProperties" => inner(value),
        "properties" => value.as_object().is_some_and(|fields| fields.values().all(inner)),
        "anyOf" | "oneOf" | "allOf" => value.as_array().is_some_and(|options| options.iter().all(inner)),
        _ => false,
    })
}

/// One for each part of a value, and for each 256 bytes of its texts and keys.
pub(crate) fn weight(value: &Json) -> usize {
    measure(value, &|bytes| 1 + bytes / 256)
}

/// About the length of a value when it is written out.
pub(crate) fn bytes(value: &Json) -> usize {
    measure(value, &|bytes| 2 + bytes)
}

fn measure(value: &Json, of_part: &impl Fn(usize) -> usize) -> usize {
    let inside: usize = match value {
        Json::Array(items) => items.iter().map(|item| measure(item, of_part)).sum(),
        Json::Object(fields) => fields.iter().map(|(key, field)| of_part(key.len()) + measure(field, of_part)).sum(),
        _ => 0,
    };
    of_part(value.as_str().map_or(0, str::len)) + inside
}
