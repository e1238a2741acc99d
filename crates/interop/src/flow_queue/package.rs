//! dsh-flow-queue's packages: a graph with a name and variables.

use serde::{Deserialize, Serialize};
use serde_json::json;
use turnwise_flow::{Fault, Flow, Json, Map, Problem, imported, template};

use super::{
    graph::Graph,
    node::{filled, items, text},
};

pub const UNNAMED: &str = "未命名流程";

/// What is kept beside a library flow, to hand the package back as it came.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub vars: Vec<Variable>,
    pub graph: Graph,
    /// How many nodes and edges its file has, usable or not.
    pub size: [usize; 2],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub label: String,
    pub value: String,
}

impl Variable {
    pub fn read_all(json: &Json) -> Vec<Self> {
        let read = |written| {
            let [name, label, value] = ["name", "label", "value"].map(|key| text(written, key).to_owned());
            Self { name, label, value }
        };
        items(json, "vars").iter().map(read).filter(|variable| !variable.name.is_empty()).collect()
    }

    pub fn of(name: &str, schema: &Json) -> Self {
        let default = schema.get("default").filter(|_| !imported::is_unfilled(name, schema));
        let value = default.map(template::print).unwrap_or_default().into_owned();
        Self { name: name.to_owned(), label: text(schema, "description").to_owned(), value }
    }

    /// One with no value stays as written, so it is never required.
    fn schema(&self) -> Json {
        let mut schema = json!({ "type": "string" });
        if !self.label.is_empty() {
            schema["description"] = json!(self.label);
        }
        match &*self.value {
            "" => schema["required"] = json!(false),
            value => schema["default"] = json!(value),
        }
        schema
    }
}

impl Package {
    pub fn new(vars: Vec<Variable>, graph: Graph) -> Self {
        Self { size: [graph.nodes.len(), graph.edges.len()], vars, graph }
    }

    pub fn read(json: &Json) -> Result<(Self, Flow, Vec<Problem>), Fault> {
        let (graph, problems) = Graph::read(json)?;
        let size = ["nodes", "edges"].map(|list| items(json, list).len());
        let package = Self { vars: Variable::read_all(json), graph, size };
        let mut frame = Flow::default();
        package.describe(&mut frame, json);
        let flow = package.graph.translated(frame)?;
        Ok((package, flow, problems))
    }

    /// Gives a flow these variables, and the name and description in `json`.
    pub fn describe(&self, flow: &mut Flow, json: &Json) {
        flow.name = filled(text(json, "name").trim()).unwrap_or_else(|| UNNAMED.into());
        flow.description = text(json, "description").to_owned();
        flow.inputs.extend(self.vars.iter().map(|variable| (variable.name.clone(), variable.schema())));
        imported::declare_unfilled(flow);
    }

    pub fn of(flow: &Flow) -> Self {
        Self::new(flow.inputs.iter().map(|(name, schema)| Variable::of(name, schema)).collect(), Graph::of(flow))
    }

    /// The texts given for its variables, and the defaults of those left blank.
    pub fn values(&self, given: &Json) -> Map {
        let defaults = self.vars.iter().map(|variable| (&variable.name, &*variable.value));
        let given = given.as_object().into_iter().flatten().filter_map(|(name, value)| Some((name, value.as_str()?)));
        defaults
            .chain(given)
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| (name.clone(), json!(text)))
            .collect()
    }
}
