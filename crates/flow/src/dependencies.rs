//! What a step depends on, as far as its text tells: the values that it reads from around it, and the files that it names.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use crate::{
    Action, Attachment, Block, Fault, Flow, Json, Scope, Sealed, Step, StepId, Test, Value,
    effect::file_path,
    sealed::Encoding,
    template::{self, Field, Hole, Names},
    value::Kind,
};

/// A name and its keys, such as `up.rules.text`.
type ValuePath = Vec<String>;

/// The files and folders that a step and those inside it name.
#[derive(Debug, Default)]
pub struct NamedPaths {
    /// Those that it reads, attaches or writes.
    pub files: Vec<Sealed>,
    /// Those that its commands and agents work in.
    pub folders: Vec<Sealed>,
    /// Some are known only once it runs.
    pub has_others: bool,
}

impl Step {
    /// The step as the only one of a flow, without what cannot change its result.
    pub fn as_bare_flow(&self, around: &Flow) -> Flow {
        let step = Step { when: String::new(), ports: Default::default(), ..self.clone() };
        let steps = [(StepId::new(), step)].into();
        Flow { inputs: around.inputs.clone(), steps, ..Flow::default() }.bare()
    }

    /// Whether `last` may be read by it or by a step inside it, while that still has the value from before it.
    fn reads_last(&self, names: Names) -> bool {
        let is_named = self.fields().iter().flat_map(|field| field.readings(names)).any(|read| read.path[0] == "last");
        is_named
            || match &self.action {
                Action::Output(output) => output.from.is_empty(),
                Action::Each(each) => each.body.as_ref().is_some_and(|body| body.reads_last(names)),
                Action::Block(block) => block.reads_last(names),
                other => other.condition().is_some_and(|condition| {
                    condition.of.is_none() && !matches!(condition.test, Test::Expr(_) | Test::Always(_))
                }),
            }
    }

    fn may_pass_last_on(&self) -> bool {
        !self.when.is_empty() || !self.action.has_output() || matches!(self.action, Action::Block(_) | Action::Call(_))
    }

    /// The globs of its `cache`. A placeholder by itself gives a name, a glob or a list of them.
    pub fn cache_globs(&self, scope: &Scope) -> Result<Option<Vec<Sealed>>, Fault> {
        let Some(written) = self.cache.files() else { return Ok(None) };
        let mut globs = Vec::new();
        for text in written {
            match Hole::lone(text, Names::Run(scope)).map(|hole| hole.value(scope)).transpose()?.as_deref() {
                Some(Json::Array(items)) => {
                    globs.extend(items.iter().map(|item| Sealed::from(&*template::print(item))))
                }
                Some(value) => globs.push(Sealed::from(&*template::print(value))),
                None => globs.push(file_path(text, "cache.files", scope, Encoding::InGlob)?),
            }
        }
        Ok(Some(globs))
    }
}

impl Block {
    fn reads_last(&self, names: Names) -> bool {
        let mut left: Vec<&StepId> = self.start_ids().collect();
        let mut seen = HashSet::new();
        while let Some(id) = left.pop() {
            let Some(step) = self.steps.get(id).filter(|_| seen.insert(id)) else { continue };
            if step.reads_last(names) {
                return true;
            }
            if step.may_pass_last_on() {
                left.extend(step.followers());
            }
        }
        false
    }
}

impl Flow {
    /// Without what cannot change a result. The texts of its files are in its steps, or behind `flow.dir`.
    pub fn bare(&self) -> Self {
        let Self { inputs, start, steps, on_failure, finally, isolate, defaults, .. } = self.clone();
        let mut flow = Self { inputs, start, steps, on_failure, finally, isolate, defaults, ..Self::default() };
        flow.for_each_step_mut(|step, _| {
            step.at = None;
            step.title.clear();
            step.cache = Default::default();
        });
        flow
    }

    /// For [`Step::as_bare_flow`]: each value in `scope` that its steps may read, under its path. There may be more than
    /// they do read, and never fewer.
    pub fn values_read(&self, scope: &Scope) -> Result<Value, Fault> {
        // Inside, `item` and `error` may be names although they are none here.
        let inside = scope.with_all_names();
        let all_names = [Names::Run(scope), Names::Run(&inside)];
        let path = |keys: &[&str]| keys.iter().map(|key| (*key).to_owned()).collect::<ValuePath>();
        let mut paths = BTreeSet::new();
        for (_, step) in self.all_steps() {
            let fields = step.fields();
            let readings = all_names.iter().flat_map(|names| fields.iter().flat_map(|field| field.readings(*names)));
            paths.extend(readings.map(|reading| reading.path).filter(|path| path[0] != "last"));
            paths.extend(step.action.condition().and_then(|test| Some(path(&["up", test.of.as_ref()?]))));
            match &step.action {
                Action::Output(output) => paths.extend(output.from.iter().map(|id| path(&["up", id]))),
                Action::Input(_) => paths.extend([path(&["input"])]),
                Action::Call(call) if call.inputs.is_none() => paths.extend([path(&["input"])]),
                Action::Agent(agent) if agent.verdict => {
                    paths.extend([path(&["input", "ticket"]), path(&["input", "card"])])
                }
                _ => {}
            }
        }
        if self.steps.values().any(|step| step.reads_last(Names::Run(&inside))) {
            paths.insert(path(&["last"]));
        }
        scope.values_at(&paths)
    }

    /// For a flow that is called from `scope`: what it reads of the run around it, and so does not get as an input.
    pub fn values_read_of_run(&self, scope: &Scope) -> Result<Value, Fault> {
        let names = Names::File { inputs: &self.inputs, in_each: true, has_error: true };
        let fields = self.all_steps().flat_map(|(_, step)| step.fields()).chain(self.own_fields());
        let paths = fields.flat_map(|field| field.readings(names)).map(|reading| reading.path);
        scope.values_at(&paths.filter(|path| path[0] == "trigger" || path[0] == "run").collect())
    }

    /// For [`Step::as_bare_flow`], with the scope of that step.
    pub fn named_paths(&self, scope: &Scope) -> NamedPaths {
        let inside = scope.with_all_names();
        let names = Names::Run(&inside);
        let blocks = self.all_steps().filter_map(|(_, step)| step.block());
        let inner: HashSet<&StepId> = blocks.flat_map(|block| block.steps.keys()).collect();
        let mut named = NamedPaths::default();
        for placed in self.placed_steps() {
            let is_outer = |path: &[String]| match path {
                _ if placed.path.is_empty() => true,
                [root, id, ..] if root == "up" => !inner.contains(id),
                [root, ..] if root == "item" || root == "index" => !placed.in_each,
                [root, ..] => ["input", "run", "flow"].contains(&root.as_str()),
                [] => false,
            };
            let fill = |field: &Field| match field.name.as_str() {
                _ if !field.readings(names).iter().all(|reading| is_outer(&reading.path)) => None,
                "attachments" => template::strict(field.text, scope).ok().map(|path| Sealed::from(&*path)),
                name => file_path(field.text, name, scope, Encoding::Argument).ok(),
            };
            for field in placed.step.fields() {
                let list = match field.name.as_str() {
                    "path" | "save_to" | "attachments" if !field.text.is_empty() => &mut named.files,
                    "cwd" => &mut named.folders,
                    "glob" => {
                        named.has_others = true;
                        continue;
                    }
                    _ => continue,
                };
                match fill(&field) {
                    Some(path) => list.push(path),
                    None => named.has_others = true,
                }
            }
        }
        named
    }
}

impl Action {
    /// Whether it names a file to read or to write.
    pub fn names_a_file(&self) -> bool {
        let is_path = |attachment: &Attachment| matches!(attachment, Attachment::Path(_));
        match self {
            Self::Read(_) => true,
            Self::Prompt(prompt) => prompt.attachments.iter().any(is_path),
            other => other.writes_a_file(),
        }
    }

    pub fn writes_a_file(&self) -> bool {
        matches!(self, Self::Write(_)) || matches!(self, Self::Fetch(fetch) if fetch.save_to.is_some())
    }
}

impl Scope {
    fn with_all_names(&self) -> Self {
        Self { item: Some(Default::default()), error: Some(Value::default()), ..self.clone() }
    }

    /// By path, a list of the value that is there. It is empty if there is none.
    fn values_at(&self, paths: &BTreeSet<ValuePath>) -> Result<Value, Fault> {
        let read = paths.iter().map(|path| Ok((format!("{path:?}"), Value::list(self.value_at(path)?))));
        Ok(Value::object(read.collect::<Result<Vec<_>, Fault>>()?))
    }

    /// The value at a path, or the last one on the way that has no keys. `None` if there is none.
    fn value_at(&self, path: &[String]) -> Result<Option<Value>, Fault> {
        let by_step = |values: &IndexMap<StepId, Value>| Value::object(values.clone());
        let (base, keys) = match (path[0].as_str(), &path[1..]) {
            ("input", keys) => (Some(self.input.clone()), keys),
            ("up", [id, keys @ ..]) => (self.up.get(id).cloned(), keys),
            ("up", keys) => (Some(by_step(&self.up)), keys),
            ("usage", keys) => (Some(by_step(&self.usage)), keys),
            ("last", keys) => (Some(self.last.clone()), keys),
            ("error", keys) => (self.error.clone(), keys),
            ("item", keys) => (self.item.as_ref().map(|(_, item)| item.clone()), keys),
            ("index", keys) => (self.item.as_ref().map(|(index, _)| Json::from(*index).into()), keys),
            ("trigger", keys) => (Some(self.trigger()), keys),
            ("flow", keys) => (self.flow_dir.as_deref().map(Value::from), keys),
            ("run", keys) => {
                let started = self.started();
                let run = [("id", &*self.run_id), ("dir", &*self.run_dir), ("started", &*started)];
                (Some(Value::object(run.map(|(key, text)| (key, Value::from(text))))), keys)
            }
            (_, keys) => (None, keys),
        };
        let Some(mut value) = base else { return Ok(None) };
        for key in keys {
            if value.kind() != Kind::Object || key == "length" {
                break;
            }
            match value.field(key)? {
                Some(field) => value = field,
                None => return Ok(None),
            }
        }
        Ok(Some(value))
    }
}
