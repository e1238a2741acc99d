//! The ops of `POST /command` that change a graph.

use serde_json::json;
use turnwise_flow::{Fault, Json, words};
use turnwise_machine::Millis;

use super::{
    graph::{Edge, Graph},
    node::{Body, Node, text, unknown_op},
};
use crate::ids::new_id;

impl Graph {
    pub fn node(&mut self, id: &str) -> Result<&mut Node, Fault> {
        let node = self.nodes.iter_mut().find(|node| node.id == id);
        node.ok_or_else(|| Fault::new("invalid-node", words!(interop.no_node, id)))
    }

    pub fn attachments(&mut self, id: &str) -> Result<&mut Vec<Json>, Fault> {
        match &mut self.node(id)?.body {
            Body::Prompt { attachments, .. } => Ok(attachments),
            _ => Err(Fault::new("invalid-node", words!(interop.no_attachments, id))),
        }
    }

    /// Carries out one op. Answers with the id of the node that it made, if any.
    pub fn edit(&mut self, request: &Json, now: Millis) -> Result<Option<String>, Fault> {
        let id = text(request, "id");
        match text(request, "op") {
            "node.add" => return self.add_node(request, now).map(Some),
            "node.update" => {
                let node = self.node(id)?;
                let mut json = json!(node);
                for (key, value) in request["patch"].as_object().into_iter().flatten() {
                    if !["id", "kind", "attachments", "createdAt"].contains(&key.as_str()) {
                        json[key] = value.clone();
                    }
                }
                let mut body = Body::read(&json).unwrap_or_else(|| node.body.clone());
                // A test that only Turnwise has would be read back as `always`.
                if let (Body::Branch { condition } | Body::Loop { condition, .. }, Some(old)) =
                    (&mut body, node.body.condition())
                    && json["condition"]["type"] == old.test
                {
                    condition.test = old.test.clone();
                }
                *node = Node::with(id.to_owned(), body, &json, 40);
            }
            "node.remove" => {
                self.node(id)?;
                self.nodes.retain(|node| node.id != id);
                self.edges.retain(|edge| edge.from != id && edge.to != id);
                if self.entry.as_deref() == Some(id) {
                    self.entry = self.nodes.first().map(|node| node.id.clone());
                }
            }
            "node.detach" => {
                self.attachments(id)?.retain(|part| part["attachment"]["attachmentId"] != request["attachmentId"])
            }
            "edge.add" => self.add_edge(request)?,
            "edge.remove" => {
                let at = self.edges.iter().position(|edge| edge.id == id);
                self.edges.remove(at.ok_or_else(|| Fault::new("invalid-edge", words!(interop.no_edge, id)))?);
            }
            "entry.set" => self.entry = Some(self.node(id)?.id.clone()),
            _ => return Err(unknown_op(request)),
        }
        Ok(None)
    }

    fn add_node(&mut self, request: &Json, now: Millis) -> Result<String, Fault> {
        let mut json = request.clone();
        json["title"] = Json::Null;
        json["attachments"] = Json::Null;
        json["createdAt"] = json!(now);
        let id = new_id("n_", 18);
        let node = Node::read(id.clone(), &json, 60);
        self.nodes.push(
            node.ok_or_else(|| Fault::new("invalid-node", words!(interop.no_kind, kind = text(request, "kind"))))?,
        );
        self.entry.get_or_insert_with(|| id.clone());
        Ok(id)
    }

    fn add_edge(&mut self, request: &Json) -> Result<(), Fault> {
        let (from, to, port) = (text(request, "from"), text(request, "to"), request["port"].as_str().unwrap_or("next"));
        self.node(to)?;
        let ports = self.node(from)?.body.ports();
        if !ports.contains(&port) {
            return Err(Fault::new("invalid-port", words!(interop.no_port, from, port, ports = ports.join(", "))));
        }
        if from == to {
            return Err(Fault::new("invalid-edge", words!(interop.edge_to_itself, from)));
        }
        self.edges.retain(|edge| edge.from != from || edge.port != port);
        self.edges.push(Edge::new(from, port, to));
        Ok(())
    }
}
