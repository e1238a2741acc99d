//! The one check of values against the limits.

use turnwise_flow::{Fault, Value, Words};

/// Every output of a visit or a run passes here before it is kept, so no later step and no store meets a value that is
/// beyond the limits.
pub(crate) fn admit(what: impl Fn() -> Words, value: Value) -> Result<Value, Fault> {
    value.check(what)?;
    Ok(value)
}
