//! What the schema library finds wrong, in words that a person can act on.

use jsonschema::{
    ValidationError,
    error::{TypeKind, ValidationErrorKind as Kind},
};

use crate::{Json, Words, problem::suggestion, words};

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
/// How many of the allowed values or forms a message lists.
const LISTED: usize = 12;

/// Why a schema is not valid.
pub(super) fn of_schema(error: &ValidationError) -> Words {
    if !error.instance_path().as_str().ends_with("/type") {
        return of_value(error);
    }
    let written = error.instance().as_array().map_or(std::slice::from_ref(&**error.instance()), Vec::as_slice);
    let Some(wrong) = written.iter().find(|kind| !TYPES.iter().any(|known| *kind == known)) else {
        return of_value(error);
    };
    let name = wrong.as_str().map_or_else(|| wrong.to_string(), str::to_owned);
    let hint = suggestion(&name, TYPES);
    let why = words!(schemas.no_type, name = format!("{name:.80}"), hint, types = Words::list(TYPES));
    if error.instance_path().as_str() == "/type" { why } else { placed(error, why) }
}

/// Why a value does not meet its schema, and where.
pub(super) fn of_value(error: &ValidationError) -> Words {
    placed(error, complaint(error))
}

fn placed(error: &ValidationError, why: Words) -> Words {
    match error.instance_path().as_str() {
        "" => why,
        path => words!(schemas.at, path, why),
    }
}

fn complaint(error: &ValidationError) -> Words {
    let written = error.instance().to_string();
    let value = if written.len() <= 80 { Words::verbatim(written) } else { words!(schemas.the_value) };
    match error.kind() {
        Kind::Required { property } => words!(schemas.required, property = property.to_string()),
        Kind::Type { kind: TypeKind::Single(kind) } => words!(schemas.not_of_type, value, kind = format!("\"{kind}\"")),
        Kind::Type { kind: TypeKind::Multiple(kinds) } => {
            words!(schemas.not_of_types, value, kinds = Words::list(kinds.iter().map(|kind| format!("\"{kind}\""))))
        }
        Kind::Enum { options } => words!(schemas.not_one_of, value, options = choices(options)),
        Kind::Constant { expected_value } => words!(schemas.expected, expected = expected_value.to_string()),
        Kind::Minimum { limit } => words!(schemas.minimum, value, limit = limit.to_string()),
        Kind::Maximum { limit } => words!(schemas.maximum, value, limit = limit.to_string()),
        Kind::ExclusiveMinimum { limit } => words!(schemas.exclusive_minimum, value, limit = limit.to_string()),
        Kind::ExclusiveMaximum { limit } => words!(schemas.exclusive_maximum, value, limit = limit.to_string()),
        Kind::MultipleOf { multiple_of } => words!(schemas.multiple_of, value, factor = multiple_of.to_string()),
        Kind::MinLength { limit } => words!(schemas.min_length, value, limit),
        Kind::MaxLength { limit } => words!(schemas.max_length, value, limit),
        Kind::MinItems { limit } => words!(schemas.min_items, value, limit),
        Kind::MaxItems { limit } => words!(schemas.max_items, value, limit),
        Kind::UniqueItems => words!(schemas.unique_items, value),
        Kind::Pattern { pattern } => words!(schemas.pattern, value, pattern),
        Kind::AdditionalProperties { unexpected } => {
            let keys = Words::list(unexpected.iter().map(|key| format!("'{key}'")));
            words!(schemas.additional_properties, keys, count = unexpected.len())
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let reasons =
                context.iter().filter_map(|form| form.first()).take(LISTED).map(|reason| match reason.kind() {
                    // Choices among choices would multiply the message.
                    Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => placed(reason, words!(schemas.no_inner_form)),
                    _ if reason.instance_path() == error.instance_path() => complaint(reason),
                    _ => of_value(reason),
                });
            words!(schemas.no_form, value, reasons = Words::clauses(reasons))
        }
        Kind::OneOfMultipleValid { .. } => words!(schemas.several_forms, value),
        other => words!(schemas.other, keyword = other.keyword(), why = error.masked_with(value.as_str()).to_string()),
    }
}

/// `"a", "b" or "c"`.
fn choices(options: &Json) -> Words {
    let options = options.as_array().map_or(&[][..], Vec::as_slice);
    let listed = |options: &[Json]| Words::list(options.iter().map(Json::to_string));
    match options {
        _ if options.len() > LISTED => {
            words!(schemas.or_others, listed = listed(&options[..LISTED]), count = options.len() - LISTED)
        }
        [first @ .., last] if !first.is_empty() => Words::choices([listed(first), Words::verbatim(last.to_string())]),
        _ => listed(options),
    }
}
