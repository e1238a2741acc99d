//! dsh-flow-queue's graphs, as its packages and session files hold them.

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use turnwise_flow::{Fault, Json, Problem, Words, words};

use super::node::{Body, Node, filled, is_id, items, text};

pub const VERSION: u64 = 2;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub entry: Option<String>,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub id: String,
    pub from: String,
    pub port: String,
    pub to: String,
}

impl Edge {
    /// Its id comes from its ends, so it is the same each time that a flow is shown as a graph.
    pub fn new(from: &str, port: &str, to: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        (from, port, to).hash(&mut hasher);
        Self { id: format!("e_{:018x}", hasher.finish()), from: from.into(), port: port.into(), to: to.into() }
    }
}

/// Refuses a file that a later dsh-flow-queue wrote, or that lacks the list it is about.
pub fn check_file(json: &Json, newest: u64, list: &str) -> Result<(), Fault> {
    if let Some(version) = json["version"].as_f64().filter(|version| *version > newest as f64) {
        let message = words!(imports.newer_file, version = version.to_string(), newest);
        return Err(Fault::new("newer-file", message));
    }
    if json[list].is_array() { Ok(()) } else { Err(Fault::new("invalid-file", words!(imports.no_list, list))) }
}

fn left_out(what: Words) -> Problem {
    Problem::warning("not-imported", words!(imports.left_out, what))
}

impl Graph {
    /// The graph in a file of either version, and what in it cannot be used.
    pub fn read(json: &Json) -> Result<(Self, Vec<Problem>), Fault> {
        check_file(json, VERSION, "nodes")?;
        let is_queue = json["version"] != VERSION && items(json, "nodes").iter().all(|item| item.get("kind").is_none());
        let mut graph = Self::default();
        let mut problems = Vec::new();
        let mut ids = HashSet::new();
        for (index, written) in items(json, "nodes").iter().enumerate() {
            let id = Some(text(written, "id")).filter(|id| is_id(id, 64) && !(is_queue && ids.contains(*id)));
            let id = id.map_or_else(|| format!("n_{index:018x}"), str::to_owned);
            let node =
                if is_queue { queue_item(id.clone(), written, index) } else { Node::read(id.clone(), written, 40) };
            match node {
                None => problems.push(left_out(words!(imports.unknown_node_kind, id, kind = text(written, "kind")))),
                Some(_) if !ids.insert(id.clone()) => problems.push(left_out(words!(imports.second_node, id))),
                Some(node) => graph.nodes.push(node),
            }
        }
        if is_queue {
            graph.edges = graph.nodes.windows(2).map(|pair| Edge::new(&pair[0].id, "next", &pair[1].id)).collect();
        } else {
            graph.read_edges(items(json, "edges"), &mut problems);
        }
        graph.entry = filled(text(json, "entry")).filter(|entry| ids.contains(entry));
        Ok((graph, problems))
    }

    fn read_edges(&mut self, written: &[Json], problems: &mut Vec<Problem>) {
        let bodies: HashMap<&str, &Body> = self.nodes.iter().map(|node| (&*node.id, &node.body)).collect();
        let mut taken = HashSet::new();
        for json in written {
            let (from, to) = (text(json, "from"), text(json, "to"));
            let port = json["port"].as_str().filter(|port| !port.is_empty()).unwrap_or("next");
            let why = match bodies.get(from).filter(|_| bodies.contains_key(to)) {
                None => words!(imports.edge_without_node),
                Some(body) if !body.ports().contains(&port) => {
                    words!(imports.edge_without_port, port)
                }
                Some(_) if !taken.insert((from, port)) => words!(imports.second_edge, port),
                Some(_) => {
                    let edge = Edge::new(from, port, to);
                    self.edges.push(Edge { id: filled(text(json, "id")).unwrap_or(edge.id), ..edge });
                    continue;
                }
            };
            problems.push(left_out(words!(imports.edge, from, to, why)));
        }
    }

    pub fn edges_by_node(&self) -> HashMap<&str, Vec<&Edge>> {
        let mut leaving: HashMap<&str, Vec<&Edge>> = HashMap::new();
        for edge in &self.edges {
            leaving.entry(&edge.from).or_default().push(edge);
        }
        leaving
    }

    /// The entry, or else the first node that no edge leads to, or else the first.
    pub fn start(&self) -> Option<&str> {
        let led_to: HashSet<&str> = self.edges.iter().map(|edge| &*edge.to).collect();
        let ids = || self.nodes.iter().map(|node| &*node.id);
        self.entry.as_deref().or_else(|| ids().find(|id| !led_to.contains(id))).or(ids().next())
    }
}

/// An item of the first version's flat queue, laid out down the canvas.
fn queue_item(id: String, written: &Json, index: usize) -> Option<Node> {
    let mut json = Json::Object(written.as_object()?.clone());
    json["kind"] = json!(if written["type"] == "model_switch" { "model" } else { "prompt" });
    json["y"] = json!(40 + 150 * index);
    Node::read(id, &json, 40)
}
