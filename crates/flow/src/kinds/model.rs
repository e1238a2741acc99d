use super::definition::Definition;
use crate::{Json, model::fields, template::Fields, validate::Check};

fields! {
    /// Switches the session's model for the turns that follow.
    pub struct Model {
        pub model: String,
        pub effort: Option<String>,
    }
}

impl Definition for Model {
    fn blank_output(&self) -> Json {
        Json::Null
    }

    fn has_output(&self) -> bool {
        false
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.route("", Some(&self.model).filter(|name| !name.is_empty()), &self.effort);
    }

    fn check(&self, check: &mut Check) {
        check.expected("model", &self.model);
    }

    fn needs_host(&self) -> bool {
        true
    }

    fn takes_session(&self) -> bool {
        true
    }
}
