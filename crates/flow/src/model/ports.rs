use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{StepId, is_default};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Port {
    Next,
    Then,
    Else,
    Again,
    Exit,
    Exhausted,
    Reject,
    Error,
}

/// One step, or a list of steps that go ahead together.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(from = "OneOrMany", into = "OneOrMany")]
#[ts(type = "string | string[]")]
pub struct Targets(pub Vec<StepId>);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a step id or a list of step ids")]
enum OneOrMany {
    One(StepId),
    Many(Vec<StepId>),
}

impl From<OneOrMany> for Targets {
    fn from(written: OneOrMany) -> Self {
        Self(match written {
            OneOrMany::One(id) => vec![id],
            OneOrMany::Many(ids) => ids,
        })
    }
}

impl From<Targets> for OneOrMany {
    fn from(targets: Targets) -> Self {
        <[StepId; 1]>::try_from(targets.0).map_or_else(Self::Many, |[id]| Self::One(id))
    }
}

impl Deref for Targets {
    type Target = [StepId];

    fn deref(&self) -> &[StepId] {
        &self.0
    }
}

macro_rules! ports {
    ($($port:ident: $field:ident $name:literal),*) => {
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
        pub struct Ports {
            $(#[serde(rename = $name, default, skip_serializing_if = "is_default")] pub $field: Targets,)*
        }

        impl Ports {
            pub fn get(&self, port: Port) -> &Targets {
                match port { $(Port::$port => &self.$field,)* }
            }

            pub fn get_mut(&mut self, port: Port) -> &mut Targets {
                match port { $(Port::$port => &mut self.$field,)* }
            }
        }

        impl Port {
            pub const ALL: &[Self] = &[$(Self::$port),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$port => $name,)* }
            }
        }
    };
}

ports!(
    Next: next "next", Then: then "then", Else: otherwise "else", Again: again "again", Exit: exit "exit",
    Exhausted: exhausted "exhausted", Reject: reject "reject", Error: error "error"
);
