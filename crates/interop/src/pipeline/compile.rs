//! Turns nodes into a flow that means the same: one chain, in dsh-pipeline's running order.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::json;
use turnwise_engine::api::Source;
use turnwise_flow::{
    Action, Agent, Call, Context, Exec, Fail, Fetch, Flow, Input, Json, Output, Problem, Queue, Span, Step, Targets,
    Transform, Words, imported, words,
};

use super::nodes::{Definition, Node};

const EXEC_TIMEOUT: u64 = 60_000;
const LLM_TIMEOUT: u64 = 600_000;
const LLM_TOOLS: [&str; 4] = ["read", "glob", "grep", "bash"];
const STOCK_PROVIDER: &str = "deepseek-official";

/// Whether the translation added this step. Every node has a title.
pub fn is_helper(id: &str, step: &Step) -> bool {
    id.starts_with('_') && step.title.is_empty()
}

/// The flow, and what is wrong with the nodes that the flow itself does not show.
pub fn compile(definition: &Definition, name: &str, description: &str) -> (Flow, Vec<Problem>) {
    let (running, stuck) = definition.order();
    let mut chain = Chain {
        ids: definition.nodes.iter().map(|node| &*node.id).collect(),
        done: IndexMap::new(),
        read: HashSet::new(),
        steps: IndexMap::new(),
        problems: Vec::new(),
    };
    if chain.ids.len() < definition.nodes.len() {
        let mut seen = HashSet::new();
        let twin = definition.nodes.iter().find(|node| !seen.insert(&node.id));
        chain.refuse("duplicate-node", words!(imports.node_twice, id = twin.map_or("", |node| &node.id)));
    }
    if !stuck.is_empty() {
        let titles: Vec<&str> = stuck.iter().map(|node| &*node.title).collect();
        chain.refuse("node-cycle", words!(imports.node_cycle, titles = titles.join(", ")));
    }
    for node in running.iter().chain(&stuck) {
        chain.add(node);
    }
    chain.end(definition.nodes.iter().find(|node| node.kind == "output"));
    chain.tolerate_statuses_that_are_read();

    let Chain { mut steps, problems, .. } = chain;
    let followers: Vec<String> = steps.keys().skip(1).cloned().collect();
    for (step, next) in steps.values_mut().zip(followers).filter(|(step, _)| !step.action.ports().is_empty()) {
        step.ports.next = Targets(vec![next]);
    }
    // dsh-pipeline has one queue for all pipelines, and takes one run from it at a time.
    let queue = Queue { limit: Some(1), group: Some(imported::PIPELINE_QUEUE.to_owned()) };
    let mut flow = Flow { name: name.to_owned(), description: description.to_owned(), queue, steps, ..Flow::default() };
    imported::keep_meaning(&mut flow);
    (flow, problems)
}

struct Chain<'a> {
    ids: HashSet<&'a str>,
    /// The nodes so far.
    done: IndexMap<&'a str, &'a Node>,
    /// Each node and field that some node reads by name.
    read: HashSet<(String, String)>,
    steps: IndexMap<String, Step>,
    problems: Vec<Problem>,
}

impl<'a> Chain<'a> {
    fn helper(&mut self, name: &str, action: Action) -> String {
        let mut id = format!("_{name}");
        while self.ids.contains(&*id) || self.steps.contains_key(&id) {
            id.push('_');
        }
        self.steps.insert(id.clone(), action.into());
        id
    }

    /// The flow opens with a `fail` step too, so that it stays closed when it is exported without its problems.
    fn refuse(&mut self, code: &str, message: Words) {
        self.helper("refused", Action::Fail(Fail { message: message.to_string() }));
        self.problems.push(Problem::error(code, message));
    }

    fn warn(&mut self, node: &Node, code: &str, message: Words) {
        self.problems.push(Problem::warning(code, message).in_step(&node.id));
    }

    fn add(&mut self, node: &'a Node) {
        for value in node.config.values() {
            self.note_reads(value);
        }
        let (action, timeout) = match &*node.kind {
            "input" => (Action::Input(Input { keys: node.list("keys").filter(|keys| !keys.is_empty()) }), None),
            "output" => (self.output(&node.inputs, node.list("pick")), None),
            "exec" => {
                let exec = Exec { command: node.text("command"), cwd: node.word("workdir"), ..Exec::default() };
                (Action::Exec(exec), node.amount("timeoutMs").or(Some(EXEC_TIMEOUT)))
            }
            "fetch" => (fetch(node), node.amount("timeoutMs")),
            "transform" => {
                let (mappings, constants) = node.pairs("mappings").map(trimmed).partition(|(_, text)| is_path(text));
                let transform = Transform { expr: None, constants, mappings, template: node.text("template") };
                (Action::Transform(transform), None)
            }
            "llm" => (self.llm(node), node.amount("timeoutMs").or(Some(LLM_TIMEOUT))),
            "pipeline" => (self.call(node), None),
            other => {
                let message = words!(imports.unknown_pipeline_kind, other);
                self.warn(node, "unknown-kind", message.clone());
                (Action::Fail(Fail { message: message.to_string() }), None)
            }
        };
        let coordinate = |axis: &str| Some(node.position.as_ref()?[axis].as_f64()? as i32);
        let at = coordinate("x").zip(coordinate("y")).map(<[i32; 2]>::from);
        let step = Step {
            title: node.title.clone(),
            at,
            timeout: timeout.map(|millis| Span { millis }.into()),
            ..action.into()
        };
        self.steps.insert(node.id.clone(), step);
        self.done.insert(&node.id, node);
    }

    fn note_reads(&mut self, value: &Json) {
        match value {
            Json::String(text) => self.read.extend(text.split("up.").skip(1).filter_map(|path| {
                let (id, rest) = path.split_once('.')?;
                let field = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
                Some((id.to_owned(), field.to_owned()))
            })),
            Json::Array(items) => items.iter().for_each(|item| self.note_reads(item)),
            Json::Object(fields) => fields.values().for_each(|field| self.note_reads(field)),
            _ => {}
        }
    }

    /// The listed nodes, or with none listed, all that ran before.
    fn sources(&self, listed: &[String]) -> Vec<&'a Node> {
        if listed.is_empty() {
            return self.done.values().copied().collect();
        }
        listed.iter().filter_map(|id| self.done.get(&**id).copied()).collect()
    }

    fn output(&mut self, listed: &[String], pick: Option<Vec<String>>) -> Action {
        let sources = self.sources(listed);
        for key in pick.iter().flatten() {
            let gives = |node: &&&Node| {
                status_fields(&node.kind).contains(&&**key) || node.pairs("mappings").any(|(name, _)| name == *key)
            };
            self.read.extend(sources.iter().rfind(gives).map(|node| (node.id.clone(), key.clone())));
        }
        // With nothing to merge, a step would take `last`.
        let pick = if sources.is_empty() { Some(Vec::new()) } else { pick };
        Action::Output(Output { from: sources.iter().map(|node| node.id.clone()).collect(), pick })
    }

    /// The run's output is that of the first `output` node as written, or else everything merged.
    fn end(&mut self, first_output: Option<&Node>) {
        let last = self.done.last().map(|(id, _)| *id);
        if first_output.is_none_or(|node| Some(&*node.id) != last) {
            let action = self.output(&Vec::from_iter(first_output.map(|node| node.id.clone())), None);
            self.helper("result", action);
        }
    }

    /// A bad exit code or status is data only for a file that looks at it, or that says so.
    fn tolerate_statuses_that_are_read(&mut self) {
        for (id, node) in &self.done {
            let is_read = |field: &&str| self.read.contains(&(node.id.clone(), (*field).to_owned()));
            let tolerated = node.flag("allowFailure").unwrap_or_else(|| status_fields(&node.kind).iter().any(is_read));
            if let Action::Exec(Exec { any_status, .. }) | Action::Fetch(Fetch { any_status, .. }) =
                &mut self.steps[*id].action
            {
                *any_status = tolerated;
            }
        }
    }

    fn llm(&mut self, node: &Node) -> Action {
        let model = match (node.word("provider"), node.word("model")) {
            (Some(provider), Some(model)) => Some(format!("{provider}/{model}")),
            (None, Some(model)) => {
                self.warn(node, "missing-field", words!(imports.no_provider, stock_provider = STOCK_PROVIDER));
                Some(format!("{STOCK_PROVIDER}/{model}"))
            }
            (Some(_), None) => {
                self.warn(node, "missing-field", words!(imports.no_model));
                None
            }
            (None, None) => None,
        };
        let upstream = || {
            let outputs: Vec<String> = self.done.keys().map(|id| format!("{}: {{up.{id}}}", json!(id))).collect();
            format!("{{ {} }}", outputs.join(", "))
        };
        let tools = node.list("toolFilter").filter(|tools| !tools.is_empty());
        Action::Agent(Agent {
            text: node.word("prompt").unwrap_or_else(upstream),
            model,
            max_tokens: node.amount("maxTokens").and_then(|most| most.try_into().ok()),
            persona: node.word("persona"),
            tools: Some(tools.unwrap_or_else(|| LLM_TOOLS.map(str::to_owned).into())),
            // Its reviewers have always had the workspace's instructions.
            context: Some(Context::Full),
            verdict: node.flag("verdict").unwrap_or(true),
            ticket: node.word("ticketIdPath").or_else(|| node.word("cardIdPath")),
            ..Agent::default()
        })
    }

    fn call(&mut self, node: &Node) -> Action {
        let mut inputs: IndexMap<String, Json> = node.pairs("inputs").map(trimmed).collect();
        // A `call` would read more into some literals than dsh-pipeline does, so they come from a step of constants.
        let literals: Vec<(&String, &mut Json)> = inputs.iter_mut().filter(|(_, text)| !is_path(text)).collect();
        if !literals.is_empty() {
            let constants = literals.iter().enumerate().map(|(at, (_, text))| (format!("value{at}"), (*text).clone()));
            let transform = Transform { constants: constants.collect(), ..Transform::default() };
            let helper = self.helper(&format!("constants{}", self.steps.len()), Action::Transform(transform));
            for (at, (_, text)) in literals.into_iter().enumerate() {
                *text = format!("up.{helper}.value{at}").into();
            }
        }
        Action::Call(Call {
            flow: node.text("ref").unwrap_or_default(),
            inputs: Some(inputs).filter(|all| !all.is_empty()),
            ..Call::default()
        })
    }
}

fn status_fields(kind: &str) -> &'static [&'static str] {
    match kind {
        "exec" => &["exitCode"],
        "fetch" => &["status", "ok"],
        _ => &[],
    }
}

fn trimmed((key, text): (String, String)) -> (String, Json) {
    (key, text.trim().into())
}

/// Anything else in a mapping is literal text.
fn is_path(text: &Json) -> bool {
    text.as_str().is_some_and(|text| text.starts_with("input.") || text.starts_with("up."))
}

fn fetch(node: &Node) -> Action {
    let mut headers: IndexMap<String, Json> = node.pairs("headers").map(|(name, text)| (name, text.into())).collect();
    let body = node.config.get("body").filter(|body| !body.is_null()).cloned();
    if body.is_some() && !headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
        // What Node's `fetch` sends with any text.
        headers.insert("content-type".to_owned(), "text/plain;charset=UTF-8".into());
    }
    let method = Some(node.word("method").unwrap_or_else(|| "GET".to_owned()));
    Action::Fetch(Fetch { url: node.text("url").unwrap_or_default(), method, headers, body, ..Fetch::default() })
}

/// What the library stores of a definition.
pub struct Translation {
    pub source: Source,
    pub original: Option<Json>,
    pub problems: Vec<Problem>,
}

impl Definition {
    pub fn translate(&self, name: &str, description: &str) -> Translation {
        let (flow, problems) = compile(self, name, description);
        Translation { source: Source::Flow(json!(flow)), original: Some(self.original()), problems }
    }
}
