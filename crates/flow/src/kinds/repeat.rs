use serde_json::json;

use super::definition::Definition;
use crate::{AmountField, Condition, Json, Port, Templated, model::fields};

fields! {
    pub struct Loop {
        /// Leave when this holds. Without it, the loop makes `max` rounds.
        pub until: Option<Condition>,
        /// How often `again` may be taken.
        pub max: Option<Templated<u32>>,
    }
}

impl Definition for Loop {
    fn blank_output(&self) -> Json {
        if self.has_output() { json!({ "text": "" }) } else { Json::Null }
    }

    fn has_output(&self) -> bool {
        self.condition().is_some_and(|condition| condition.as_output)
    }

    fn amount(&self) -> Option<AmountField<'_>> {
        AmountField::of("max", &self.max)
    }

    fn ports(&self) -> &'static [Port] {
        &[Port::Again, Port::Exit, Port::Exhausted, Port::Error]
    }

    fn condition(&self) -> Option<&Condition> {
        self.until.as_ref()
    }
}
