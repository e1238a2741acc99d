//! What an agent is told when its flow has an error. It would cost tokens on every request in a tool's description.

use std::fmt::Write;

use turnwise_flow::{Json, schema::flow_schema};

pub fn guide() -> String {
    let schema = flow_schema();
    let kinds = schema["$defs"]["Step"]["oneOf"].as_array().map_or(&[][..], Vec::as_slice);
    let is_common =
        |field: &str| kinds.iter().filter(|kind| kind["properties"].get(field).is_some()).count() + 1 >= kinds.len();
    let mut guide = include_str!("guide.txt").to_owned();
    for kind in kinds {
        let fields = kind["properties"].as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str));
        let own: Vec<&str> = fields.filter(|field| !is_common(field)).collect();
        let name = kind.pointer("/properties/kind/const").and_then(Json::as_str).unwrap_or_default();
        let about = kind["description"].as_str().unwrap_or_default();
        let _ = writeln!(guide, "{}", format!("- {name}: {}. {about}", own.join(", ")).trim_end());
    }
    guide
}
