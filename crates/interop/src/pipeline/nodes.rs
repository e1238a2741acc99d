//! The node form, and the order in which its nodes run.

use std::collections::{HashMap, VecDeque};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::{Number, json};
use turnwise_flow::{Json, Map};

/// A version as dsh-pipeline has it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub nodes: Vec<Node>,
    /// Asked for in forms, and never enforced.
    pub input_schema: Option<Json>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    #[serde(deserialize_with = "or_default")]
    pub id: String,
    #[serde(deserialize_with = "or_default")]
    pub title: String,
    #[serde(rename = "type", deserialize_with = "or_default")]
    pub kind: String,
    pub order: Option<Number>,
    #[serde(deserialize_with = "or_default")]
    pub inputs: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub config: Map,
    pub position: Option<Json>,
}

fn or_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

/// The key under which a library version keeps its definition. Other translations keep other things there.
const KEY: &str = "pipeline";

impl Definition {
    /// Fills in what the nodes leave out.
    pub fn new(mut nodes: Vec<Node>, input_schema: Option<Json>) -> Self {
        for (index, node) in nodes.iter_mut().enumerate() {
            let defaults = [format!("n{index}"), format!("节点 {}", index + 1), "transform".to_owned()];
            for (field, default) in [&mut node.id, &mut node.title, &mut node.kind].into_iter().zip(defaults) {
                if field.is_empty() {
                    *field = default;
                }
            }
            node.order.get_or_insert(index.into());
        }
        Self { nodes, input_schema }
    }

    /// What a new pipeline starts with.
    pub fn blank() -> Self {
        let node = |id: &str, title: &str, kind: &str, order: u32| Node {
            id: id.into(),
            title: title.into(),
            kind: kind.into(),
            order: Some(order.into()),
            ..Node::default()
        };
        let out = Node { inputs: vec!["in".into()], ..node("out", "输出", "output", 100) };
        Self::new(vec![node("in", "输入", "input", 0), out], None)
    }

    pub fn from_original(original: Option<&Json>) -> Option<Self> {
        Self::deserialize(original?.get(KEY)?).ok()
    }

    /// An object for each property of its `input_schema`, marked as a flow's optional inputs are.
    pub fn inputs(&self) -> Map {
        let Some(schema) = &self.input_schema else { return Map::new() };
        let required = schema["required"].as_array().map(Vec::as_slice).unwrap_or_default();
        let input = |(name, property): (&String, &Json)| {
            let mut property = property.as_object().cloned().unwrap_or_default();
            property.insert("required".into(), required.iter().any(|listed| listed == name).into());
            (name.clone(), Json::Object(property))
        };
        schema["properties"].as_object().into_iter().flatten().map(input).collect()
    }

    pub fn original(&self) -> Json {
        json!({ KEY: self })
    }

    /// The nodes in running order, and those that a cycle keeps from running.
    pub fn order(&self) -> (Vec<&Node>, Vec<&Node>) {
        let nodes = &self.nodes;
        let place: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (&*node.id, at)).collect();
        let rank = |at: usize| nodes[at].order.as_ref().and_then(Number::as_f64).unwrap_or_default();
        let mut sorted: Vec<usize> = (0..nodes.len()).collect();
        sorted.sort_by(|&a, &b| rank(a).total_cmp(&rank(b)));

        let mut needs = vec![IndexSet::new(); nodes.len()];
        for (position, &at) in sorted.iter().enumerate() {
            needs[at] = match &nodes[at].inputs[..] {
                [] => sorted[..position].last().copied().into_iter().collect(),
                inputs => inputs.iter().filter_map(|id| place.get(&**id).copied()).collect(),
            };
        }
        let mut frees = vec![Vec::new(); nodes.len()];
        for (at, needed) in needs.iter().enumerate() {
            for &earlier in needed {
                frees[earlier].push(at);
            }
        }

        let mut ready: VecDeque<usize> = sorted.into_iter().filter(|&at| needs[at].is_empty()).collect();
        let mut running = Vec::new();
        while let Some(at) = ready.pop_front() {
            running.push(&nodes[at]);
            for &later in &frees[at] {
                needs[later].swap_remove(&at);
                if needs[later].is_empty() {
                    ready.push_back(later);
                }
            }
        }
        let stuck = nodes.iter().zip(&needs).filter(|(_, needed)| !needed.is_empty());
        (running, stuck.map(|(node, _)| node).collect())
    }
}

impl Node {
    pub fn text(&self, key: &str) -> Option<String> {
        self.config.get(key)?.as_str().map(str::to_owned)
    }

    /// As `text`, where blank means absent.
    pub fn word(&self, key: &str) -> Option<String> {
        self.text(key).filter(|text| !text.trim().is_empty())
    }

    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        Some(self.config.get(key)?.as_array()?.iter().map(as_text).collect())
    }

    pub fn pairs(&self, key: &str) -> impl Iterator<Item = (String, String)> {
        let fields = self.config.get(key).and_then(Json::as_object).into_iter().flatten();
        fields.map(|(key, value)| (key.clone(), as_text(value)))
    }

    pub fn amount(&self, key: &str) -> Option<u64> {
        self.config.get(key)?.as_f64().filter(|amount| *amount >= 1.0).map(|amount| amount as u64)
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.config.get(key)?.as_bool()
    }
}

fn as_text(value: &Json) -> String {
    turnwise_flow::template::print(value).into_owned()
}
