use indexmap::IndexMap;
use serde_json::json;

use super::definition::Definition;
use crate::{
    Json, effect,
    model::fields,
    template::{Fields, Hole, Use},
    validate::Check,
};

fields! {
    /// Runs a shell command or a program.
    pub struct Exec {
        pub command: Option<String>,
        /// A list of arguments, or one placeholder that gives the list.
        pub argv: Option<Json>,
        pub cwd: Option<String>,
        pub env: IndexMap<String, Json>,
        /// Variables to pass on although their names mark them as credentials. They count as secrets.
        pub inherit: Vec<String>,
        pub stdin: Option<String>,
        /// The encoding of what it prints, such as `gbk`. By default, UTF-8.
        pub encoding: Option<String>,
        /// Succeed whatever the exit code. A time-out, or a command that cannot start, still fails.
        pub any_status: bool,
    }
}

impl Definition for Exec {
    fn blank_output(&self) -> Json {
        json!({ "exitCode": 0, "stdout": "", "stderr": "", "output": "", "text": "" })
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("command", &self.command, Use::Shell);
        fields.add("cwd", &self.cwd, Use::Strict);
        fields.add("stdin", &self.stdin, Use::Content);
        fields.map("env", &self.env, Use::Effect);
        if let Some(argv) = &self.argv {
            fields.json("argv", argv, Use::Effect);
        }
    }

    fn check(&self, check: &mut Check) {
        match (&self.command, &self.argv) {
            (Some(_), Some(_)) => check.invalid("argv", "give `command` or `argv`, not both"),
            (command, None) => {
                check.required("command", command.as_deref().unwrap_or_default());
                check
                    .passes("command", command.as_deref().map(|command| effect::check_command(command, check.names())));
            }
            (None, Some(argv @ Json::Array(words))) if !words.is_empty() => {
                check.passes("argv", Some(effect::check_argv(argv, check.names())))
            }
            (None, Some(Json::String(text))) if Hole::lone(text, check.names()).is_some() => {}
            (None, Some(_)) => {
                check.invalid("argv", "this must be a list of arguments, or one placeholder that gives the list")
            }
        }
        let variables =
            self.env.keys().map(|name| ("env", name)).chain(self.inherit.iter().map(|name| ("inherit", name)));
        for (field, name) in variables.filter(|(_, name)| name.is_empty() || name.contains(['=', '\0'])) {
            check.invalid(field, format!("`{name}` cannot be the name of a variable"));
        }
        check.passes("encoding", self.encoding.as_deref().map(effect::text_encoding));
    }
}
