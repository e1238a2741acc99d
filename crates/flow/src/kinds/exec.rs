use indexmap::IndexMap;
use serde_json::json;

use super::definition::Definition;
use crate::{
    Json, effect,
    model::{check_runs_on, fields},
    template::{Fields, Hole, Use},
    validate::Check,
    words,
};

fields! {
    /// Runs a shell command or a program.
    pub struct Exec {
        pub command: Option<String>,
        /// What runs the command, such as `python3`. By default, what its shebang names, or else bash.
        pub shell: Option<String>,
        /// A list of arguments, or one placeholder that gives the list.
        pub argv: Option<Json>,
        pub cwd: Option<String>,
        pub env: IndexMap<String, Json>,
        /// Variables to pass on although their names mark them as credentials. They count as secrets.
        pub inherit: Vec<String>,
        pub stdin: Option<String>,
        /// The encoding of what it prints, such as `gbk`. By default, UTF-8.
        pub encoding: Option<String>,
        /// A JSON Schema that what it prints must meet; the value becomes `data`.
        pub schema: Option<Json>,
        /// Succeed whatever the exit code. A time-out, or a command that cannot start, still fails.
        pub any_status: bool,
        /// The queue whose workers run it. If blank, it runs on this machine whatever `defaults` says.
        pub runs_on: Option<String>,
    }
}

impl Definition for Exec {
    fn blank_output(&self) -> Json {
        let mut output = json!({ "exitCode": 0, "stdout": "", "stderr": "", "output": "", "text": "" });
        if self.schema.is_some() {
            output["data"] = Json::Null;
        }
        if self.queue().is_some() {
            output["left_behind"] = Json::Null;
        }
        output
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("command", &self.command, Use::Shell);
        fields.add("cwd", &self.cwd, Use::Strict);
        fields.add("runs_on", &self.runs_on, Use::Strict);
        fields.add("stdin", &self.stdin, Use::Content);
        fields.map("env", &self.env, Use::Effect);
        if let Some(argv) = &self.argv {
            fields.json("argv", argv, Use::Effect);
        }
    }

    fn check(&self, check: &mut Check) {
        match (&self.command, &self.argv) {
            (Some(_), Some(_)) => check.invalid("argv", words!(checks.command_and_argv)),
            (command, None) => {
                check.required("command", command.as_deref().unwrap_or_default());
                check.passes("command", command.as_deref().map(|command| self.check_command(command, check.names())));
            }
            (None, Some(argv @ Json::Array(words))) if !words.is_empty() => {
                check.passes("argv", Some(effect::check_argv(argv, check.names())))
            }
            (None, Some(Json::String(text))) if Hole::lone(text, check.names()).is_some() => {}
            (None, Some(_)) => check.invalid("argv", words!(checks.not_arguments)),
        }
        if self.shell.is_some() && self.argv.is_some() {
            check.invalid("shell", words!(interpreters.shell_with_argv));
        }
        if let Some(schema) = &self.schema {
            check.passes("schema", Some(crate::schema::require_valid(schema)));
            check.keywords("schema", schema);
        }
        check.passes("runs_on", self.runs_on.as_deref().map(check_runs_on));
        check.variable_names("env", self.env.keys());
        check.variable_names("inherit", &self.inherit);
        check.passes("encoding", self.encoding.as_deref().map(effect::text_encoding));
    }
}
