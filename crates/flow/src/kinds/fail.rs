use super::definition::Definition;
use crate::{
    Json, Port,
    model::fields,
    template::{Fields, Use},
};

fields! {
    /// Ends the run as `error`.
    pub struct Fail {
        pub message: String,
    }
}

impl Definition for Fail {
    fn blank_output(&self) -> Json {
        Json::Null
    }

    fn has_output(&self) -> bool {
        false
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("message", [&self.message], Use::Prose);
    }

    fn ports(&self) -> &'static [Port] {
        &[]
    }
}
