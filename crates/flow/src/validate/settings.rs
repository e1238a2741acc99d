//! What a flow says for all of its steps: its defaults, and the files that it carries.

use super::Check;
use crate::{
    Action, Json, Problem, Step,
    carried::{Wanted, file_key},
    limits,
    model::check_runs_on,
    template::{self, Field},
    words,
};

impl Check<'_> {
    pub(super) fn input_names(&mut self) {
        let flow = self.flow;
        for name in flow.inputs.keys().filter(|name| !template::is_key(name)) {
            let expression = format!("{{{{ input[{}] }}}}", Json::from(name.as_str()));
            let message = words!(hints.unreadable_input, name, expression);
            self.report(&format!("inputs.{name}"), Problem::warning("not-a-placeholder", message));
        }
    }

    pub(super) fn defaults(&mut self) {
        let flow = self.flow;
        self.positive_amount("defaults.timeout", &flow.defaults.timeout);
        self.positive("defaults.retry.attempts", flow.defaults.retry.as_ref().and_then(|retry| retry.attempts));
        self.passes("defaults.runs_on", flow.defaults.runs_on.as_deref().map(check_runs_on));
        self.variable_names("defaults.env", flow.defaults.env.keys());
        for value in flow.defaults.env.values() {
            self.quoted("defaults.env", value);
        }
        for field in flow.own_fields() {
            self.syntax(&field);
            self.named_files(&field);
            for reading in field.readings(self.names()) {
                let message = match &reading.path[..] {
                    [root, name, ..] if root == "input" && !flow.inputs.contains_key(name) => {
                        words!(text.setting_needs_declared_input, name)
                    }
                    [root, ..] if root == "input" => continue,
                    [root, ..] if (root == "run" || root == "flow") && field.name != "concurrency" => continue,
                    _ => words!(text.setting_reads_step, written = reading.written),
                };
                self.report(&field.name, Problem::error("missing-value", message));
            }
        }
    }

    pub(super) fn files(&mut self) {
        let flow = self.flow;
        if flow.files.len() > limits::CARRIED_FILES {
            let message = words!(text.too_many_files, limit = limits::CARRIED_FILES);
            return self.report("files", Problem::error("too-large", message));
        }
        for (path, file) in flow.files.iter() {
            let is_in_file = path.match_indices('/').any(|(at, _)| flow.files.contains_key(&path[..at]));
            if path.is_empty() || file_key(path).as_ref() != Some(path) || is_in_file {
                self.report(&format!("files.{path}"), Problem::error("invalid-field", words!(text.bad_file_key, path)));
            } else if file.bytes().is_none() {
                self.report(&format!("files.{path}"), Problem::error("invalid-field", words!(text.bad_file_content)));
            }
        }
        for path in &flow.include {
            self.carries("include", &Wanted::exactly(path, false));
        }
    }

    /// What the flow's files and defaults mean for one step.
    pub(super) fn settings_of(&mut self, step: &Step) {
        for prompt in step.action.text_files() {
            if prompt.has_text {
                self.report(&prompt.field, Problem::error("invalid-field", words!(text.text_and_text_file)));
            } else if prompt.path.trim().is_empty() {
                self.required(&prompt.field, "");
            } else if template::holes(prompt.path).next().is_some() {
                self.report(&prompt.field, Problem::error("invalid-field", words!(text.text_file_varies)));
            } else {
                self.carries(&prompt.field, &Wanted::exactly(prompt.path, true));
            }
        }
        if matches!(step.action, Action::Model(_)) && self.flow.defaults.model.is_some() {
            self.report("model", Problem::warning("invalid-field", words!(text.default_hides_switch)));
        }
    }

    /// Checks what follows each `{flow.dir}` of a field.
    pub(super) fn named_files(&mut self, field: &Field) {
        for wanted in Wanted::by(field, self.names()) {
            self.carries(&field.name, &wanted);
        }
    }

    /// A run has only a copy of its flow's files, so what it wrote there would never be found.
    pub(super) fn destination(&mut self, field: &Field) {
        if !Wanted::by(field, self.names()).is_empty() {
            self.report(&field.name, Problem::error("invalid-field", words!(text.flow_dir_is_a_copy)));
        }
    }

    fn carries(&mut self, field: &str, wanted: &Wanted) {
        let Some(path) = wanted.paths.last().filter(|_| !wanted.is_in(&self.flow.files)) else { return };
        let problem = match file_key(path) {
            None => Problem::error("invalid-field", words!(text.file_outside, path)),
            Some(key) if key.is_empty() => Problem::error("missing-file", words!(text.no_files)),
            Some(_) => Problem::error("missing-file", words!(text.no_file, path)),
        };
        self.report(field, problem);
    }
}
