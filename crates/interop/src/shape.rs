//! Reading loosely written JSON as a type.

use serde::de::DeserializeOwned;
use turnwise_flow::{Fault, Json, words};

/// Reads a value as a type, naming the place of what does not fit.
pub fn shaped<T: DeserializeOwned>(code: &str, value: &Json) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| Fault::new(code, words!(files.misfit, why = error.to_string())))
}
