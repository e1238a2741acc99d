use indexmap::IndexMap;
use serde_json::json;

use super::definition::Definition;
use crate::{
    Json, Problem, effect,
    model::fields,
    template::{Fields, Use},
    validate::Check,
    words,
};

fields! {
    /// Makes an HTTP request.
    pub struct Fetch {
        pub url: String,
        pub method: Option<String>,
        pub headers: IndexMap<String, Json>,
        /// Text, or any other value to send as JSON.
        pub body: Option<Json>,
        /// A file to write the reply to, in place of reading it as text.
        pub save_to: Option<String>,
        /// The encoding of the reply, such as `gbk`. By default, the one that it states, or else UTF-8.
        pub encoding: Option<String>,
        /// Succeed whatever the HTTP status. A request that gets no answer still fails.
        pub any_status: bool,
    }
}

impl Fetch {
    /// The method of a request that names none.
    pub fn implied_method(has_body: bool) -> &'static str {
        if has_body { "POST" } else { "GET" }
    }
}

impl Definition for Fetch {
    fn blank_output(&self) -> Json {
        json!({ "status": 200, "ok": true, "body": "{}", "json": {}, "headers": {}, "path": null })
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("url", [&self.url], Use::Effect);
        fields.add("method", &self.method, Use::Strict);
        fields.add("save_to", &self.save_to, Use::Strict);
        fields.map("headers", &self.headers, Use::Effect);
        if let Some(body) = &self.body {
            // A body that is one text may be JSON or a form, whose values are escaped one by one.
            fields.json("body", body, if body.is_string() { Use::Effect } else { Use::Content });
        }
    }

    fn check(&self, check: &mut Check) {
        check.required("url", &self.url);
        let url = self.url.trim().to_ascii_lowercase();
        if !url.is_empty() && !["http://", "https://", "{"].iter().any(|start| url.starts_with(start)) {
            check.report("url", Problem::error("invalid-url", words!(checks.url_start)));
        }
        for name in self.headers.keys().filter(|name| !effect::is_token(name)) {
            check.invalid("headers", words!(checks.not_a_header, name));
        }
        if let Some(path) = &self.save_to {
            check.required("save_to", path);
        }
        check.passes("encoding", self.encoding.as_deref().map(effect::text_encoding));
    }
}
