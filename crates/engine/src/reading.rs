//! Reading what a person or an agent has written as the value that is wanted.

use serde::de::DeserializeOwned;
use turnwise_flow::{Fault, Json, file, words};

/// The value of the input `name` that a text stands for, as in `name=text`.
pub fn typed_input(name: &str, text: &str, schema: Option<&Json>) -> Result<Json, Fault> {
    file::read_typed(schema, text)
        .map_err(|problem| Fault::new(problem.code, words!(schemas.wrong_input, name, why = problem.message)))
}

/// Reads a value as a type. What does not fit is refused with `code`, and its place is named.
pub fn shaped<T: DeserializeOwned>(code: &str, value: &Json) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| Fault::new(code, words!(files.misfit, why = error.to_string())))
}
