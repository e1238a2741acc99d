//! A step's own fields.

use super::Check;
use crate::{
    Action, Collect, Condition, Each, Exec, Fetch, Json, Port, Problem, Reference, Step, Test, Transform, effect,
    limits, pattern, schema,
    template::{self, Hole},
};

impl Check<'_> {
    pub(super) fn step(&mut self, step: &Step) {
        if self.depth == 0 && self.step.is_some_and(|step| self.id(step).trim().is_empty()) {
            self.invalid("", "a step's id cannot be blank");
        }
        self.ports(step);
        self.positive("timeout", step.timeout.map(|span| span.millis));
        self.positive("retry.attempts", step.retry.as_ref().and_then(|retry| retry.attempts));
        if let Some(condition) = step.action.condition() {
            self.condition(step.action.condition_field(), condition);
        }
        match &step.action {
            Action::Prompt(prompt) if prompt.attachments.is_empty() => self.expected("text", &prompt.text),
            Action::Model(model) => self.expected("model", &model.model),
            Action::Command(command) => self.expected("command", &command.command),
            Action::Branch(branch) if branch.condition.is_none() => self.required("if", ""),
            Action::Checkpoint(checkpoint) => self.schemas("form", &checkpoint.form),
            Action::Fanout(fanout) => {
                let lanes = fanout.lanes.count();
                if !(1..=limits::LANES).contains(&lanes) {
                    self.invalid("lanes", format!("a fan-out has 1 to {} lanes, not {lanes}", limits::LANES));
                }
                self.expected("text", &fanout.text);
                self.sharing(fanout.concurrency, fanout.collect, lanes);
            }
            Action::Send(send) => {
                self.expected("to", &send.to);
                self.expected("text", &send.text);
            }
            Action::Wait(wait) => self.expected("for", &wait.target),
            Action::Output(output) => self.targets("from", &output.from),
            Action::Exec(exec) => self.exec(exec),
            Action::Fetch(fetch) => self.fetch(fetch),
            Action::Transform(transform) => self.transform(transform),
            Action::Agent(agent) => {
                self.required("text", &agent.text);
                self.positive("max_tokens", agent.max_tokens);
                self.passes("schema", agent.schema.as_ref().map(schema::require_valid));
                if let Some(schema) = &agent.schema {
                    self.keywords("schema", schema);
                }
            }
            Action::Call(call) if call.flow.trim().is_empty() => self.required("flow", ""),
            Action::Call(call) => self.passes("flow", Some(call.flow.parse::<Reference>())),
            Action::Each(each) => self.each(each),
            _ => {}
        }
    }

    pub(super) fn passes<T>(&mut self, field: &str, result: Option<Result<T, crate::Fault>>) {
        if let Some(Err(fault)) = result {
            self.report(field, fault);
        }
    }

    fn required(&mut self, field: &str, text: &str) {
        if text.trim().is_empty() {
            self.report(field, Problem::error("missing-field", format!("this step needs `{field}`")));
        }
    }

    /// A field that a half-drawn flow may leave blank and still run, as far as this step.
    fn expected(&mut self, field: &str, text: &str) {
        if text.trim().is_empty() {
            self.report(
                field,
                Problem::warning("missing-field", format!("`{field}` is blank, so this step will fail")),
            );
        }
    }

    fn ports(&mut self, step: &Step) {
        let own = step.action.ports();
        for &port in Port::ALL.iter().filter(|port| !step.ports.get(**port).is_empty()) {
            let (name, kind) = (port.name(), step.action.kind());
            let message = if self.depth > 0 {
                "an inline step has no ports; to do several steps for each item, `call` a flow".to_owned()
            } else if own.is_empty() {
                format!("`{kind}` ends the run, so it has no ports")
            } else if !own.contains(&port) {
                let ports: Vec<&str> = own.iter().map(|port| port.name()).collect();
                format!("`{kind}` has no port `{name}`. Its ports are: {}", ports.join(", "))
            } else {
                self.targets(name, step.ports.get(port));
                continue;
            };
            self.report(name, Problem::error("invalid-port", message));
        }
    }

    fn condition(&mut self, name: &str, condition: &Condition) {
        if let Some(of) = &condition.of {
            self.read(&format!("{name}.of"), of, true);
        }
        if !matches!(condition.test, Test::Judge(_))
            && (condition.aside || condition.as_output || condition.model.is_some())
        {
            self.invalid(name, "`aside`, `as_output` and `model` go only with `judge`");
        }
        match &condition.test {
            Test::Regex(text) | Test::Contains(text) | Test::Judge(text) if text.is_empty() => {
                self.report(name, Problem::warning("missing-field", "this condition has nothing to look for"));
            }
            Test::Regex(source) => {
                let field = format!("{name}.regex");
                self.passes(&field, Some(pattern::check(source)));
                if let Some(Hole { written, .. }) = template::holes_with(source, self.names()).next() {
                    let message = format!("a pattern is taken as written, `{written}` too; use `contains` or `expr`");
                    self.report(&field, Problem::warning("missing-value", message));
                }
            }
            _ => {}
        }
    }

    fn sharing(&mut self, concurrency: Option<usize>, collect: Collect, most: usize) {
        self.positive("concurrency", concurrency);
        if matches!(collect, Collect::Count(count) if count == 0 || count > most) {
            self.invalid("collect", format!("this must be `all`, `settled`, `first` or a number from 1 to {most}"));
        }
    }

    fn each(&mut self, each: &Each) {
        self.required("items", &each.items);
        self.sharing(each.concurrency, each.collect, limits::ITEMS);
        match each.body.as_ref().map(|body| &body.action) {
            None => self.required("do", ""),
            Some(Action::Branch(_) | Action::Loop(_)) => {
                self.invalid("do.kind", "an inline step has no ports to choose among; `call` a flow instead");
            }
            Some(_) => {}
        }
    }

    fn exec(&mut self, exec: &Exec) {
        match (&exec.command, &exec.argv) {
            (Some(_), Some(_)) => self.invalid("argv", "give `command` or `argv`, not both"),
            (command, None) => {
                self.required("command", command.as_deref().unwrap_or_default());
                self.passes("command", command.as_deref().map(|command| effect::check_command(command, self.names())));
            }
            (None, Some(argv @ Json::Array(words))) if !words.is_empty() => {
                self.passes("argv", Some(effect::check_argv(argv, self.names())))
            }
            (None, Some(Json::String(text))) if Hole::lone(text, self.names()).is_some() => {}
            (None, Some(_)) => {
                self.invalid("argv", "this must be a list of arguments, or one placeholder that gives the list")
            }
        }
        let variables =
            exec.env.keys().map(|name| ("env", name)).chain(exec.inherit.iter().map(|name| ("inherit", name)));
        for (field, name) in variables.filter(|(_, name)| name.is_empty() || name.contains(['=', '\0'])) {
            self.invalid(field, format!("`{name}` cannot be the name of a variable"));
        }
        self.passes("encoding", exec.encoding.as_deref().map(effect::text_encoding));
    }

    fn fetch(&mut self, fetch: &Fetch) {
        self.required("url", &fetch.url);
        let url = fetch.url.trim().to_ascii_lowercase();
        if !url.is_empty() && !["http://", "https://", "{"].iter().any(|start| url.starts_with(start)) {
            self.report("url", Problem::error("invalid-url", "a URL starts with http://, https:// or a placeholder"));
        }
        for name in fetch.headers.keys().filter(|name| !effect::is_token(name)) {
            self.invalid("headers", format!("`{name}` cannot be the name of a header"));
        }
        if let Some(path) = &fetch.save_to {
            self.required("save_to", path);
        }
        self.passes("encoding", fetch.encoding.as_deref().map(effect::text_encoding));
    }

    fn transform(&mut self, transform: &Transform) {
        let maps = !transform.mappings.is_empty() || !transform.constants.is_empty() || transform.template.is_some();
        if transform.expr.is_some() && maps {
            self.invalid(
                "expr",
                "`expr` makes the whole value, so it cannot go with `mappings`, `constants` or `template`",
            );
        }
    }
}
