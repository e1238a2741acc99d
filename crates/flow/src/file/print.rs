use serde::{Serialize, Serializer};
use serde_saphyr::FlowSeq;

use super::{list, parse, read_value};
use crate::{Flow, Json, Port};

/// The flow as YAML: each step's kind first and its ports last.
pub fn print(flow: &Flow) -> String {
    yaml(serde_json::to_value(flow).expect("a flow is JSON"))
}

/// As [`print`], for a flow that was edited from the text `written`. Steps that were a list stay one.
pub fn print_like(flow: &Flow, written: &str) -> String {
    if !read_value(written).is_ok_and(|value| value["steps"].is_array()) {
        return print(flow);
    }
    let mut flow = flow.clone();
    // JavaScript has moved ids that are numbers to the front.
    if flow.steps.keys().any(|id| id.parse::<u32>().is_ok()) {
        let earlier = parse(written).flow.unwrap_or_default().steps;
        flow.steps.sort_by_cached_key(|id, _| earlier.get_index_of(id).unwrap_or(earlier.len()));
    }
    let mut value = serde_json::to_value(&flow).expect("a flow is JSON");
    value["steps"] = list::write(&flow);
    yaml(value)
}

pub(super) fn yaml(mut value: Json) -> String {
    match value.get_mut("steps") {
        Some(Json::Object(steps)) => steps.values_mut().for_each(arrange),
        Some(Json::Array(steps)) => steps.iter_mut().for_each(arrange),
        _ => {}
    }
    print_value(&value)
}

/// Any value as YAML.
pub fn print_value(value: &Json) -> String {
    let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Tidy(value), options).expect("JSON is YAML")
}

fn arrange(step: &mut Json) {
    let Json::Object(fields) = step else { return };
    let mut entries = Vec::from_iter(std::mem::take(fields));
    entries.sort_by_key(|(key, _)| match &**key {
        "id" | "kind" => 0,
        "title" => 1,
        key if Port::ALL.iter().any(|port| port.name() == key) => 3,
        "at" => 4,
        _ => 2,
    });
    fields.extend(entries);
    fields.get_mut("do").into_iter().for_each(arrange);
}

/// Puts a list of short, plain values on one line.
struct Tidy<'a>(&'a Json);

impl Serialize for Tidy<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let short =
            |item: &Json| item.is_number() || item.as_str().is_some_and(|text| text.len() < 40 && !text.contains('\n'));
        match self.0 {
            Json::Array(items) if items.len() <= 12 && items.iter().all(short) => FlowSeq(items).serialize(out),
            Json::Array(items) => out.collect_seq(items.iter().map(Tidy)),
            Json::Object(fields) => out.collect_map(fields.iter().map(|(key, field)| (key, Tidy(field)))),
            plain => plain.serialize(out),
        }
    }
}
