use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};
use serde::{Serialize, Serializer};
use serde_saphyr::FlowSeq;

use super::{StepLayout, list, read_value};
use crate::{Action, Flow, Json, Port, Step, StepId};

/// The flow as YAML: each step's kind first and its ports last. Its own steps are a mapping, and a block's a list.
pub fn print(flow: &Flow) -> String {
    laid_out(flow, &StepLayout::default())
}

/// As [`print`], for a flow that was edited from the text `written`. A list stays a list, and a mapping a mapping.
pub fn print_like(flow: &Flow, written: &str) -> String {
    let (layout, _) = StepLayout::take(&mut read_value(written).unwrap_or_default(), written);
    laid_out(flow, &layout)
}

fn laid_out(flow: &Flow, layout: &StepLayout) -> String {
    let mut value = serde_json::to_value(flow).expect("a flow is JSON");
    let mut printer = Printer { layout, within: Vec::new() };
    if !flow.steps.is_empty() || printer.list().is_some() {
        printer.steps(&flow.steps, &mut value["steps"]);
    }
    for (id, step) in flow.endings() {
        printer.step(id, step, &mut value[id], true);
    }
    print_value(&value)
}

/// Any value as YAML.
pub fn print_value(value: &Json) -> String {
    let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Tidy(value), options).expect("JSON is YAML")
}

/// Rewrites a flow's JSON in the form that it is to be printed in.
struct Printer<'a> {
    layout: &'a StepLayout,
    /// The ids around the steps that are being written.
    within: Vec<StepId>,
}

impl Printer<'_> {
    fn list(&self) -> Option<&list::List> {
        self.layout.0.get(&self.within)?.list.as_ref()
    }

    fn steps(&mut self, steps: &IndexMap<StepId, Step>, json: &mut Json) {
        let mut steps = Cow::Borrowed(steps);
        // JavaScript has moved ids that are numbers to the front.
        if let Some(list) = self.list().filter(|_| steps.keys().any(|id| id.parse::<u32>().is_ok())) {
            let earlier: IndexSet<&StepId> = list.ids.iter().collect();
            steps.to_mut().sort_by_cached_key(|id, _| earlier.get_index_of(&id).unwrap_or(earlier.len()));
        }
        let is_new_block = !self.within.is_empty() && !self.layout.0.contains_key(&self.within);
        if is_new_block || self.list().is_some() {
            *json = list::write(&steps);
        }
        for (index, (id, step)) in steps.iter().enumerate() {
            let written = if json.is_array() { &mut json[index] } else { &mut json[id] };
            self.step(id, step, written, false);
        }
    }

    /// Where it `is_inline`, a block with no other field is written as its steps alone.
    fn step(&mut self, id: &StepId, step: &Step, json: &mut Json, is_inline: bool) {
        arrange(json);
        match &step.action {
            Action::Each(each) if let Some(body) = &each.body => self.step(id, body, &mut json["do"], true),
            Action::Block(block) if !block.steps.is_empty() => {
                self.within.push(id.clone());
                self.steps(&block.steps, &mut json["steps"]);
                self.within.pop();
                if is_inline && json.as_object().is_some_and(|fields| fields.keys().eq(["kind", "steps"])) {
                    *json = json["steps"].take();
                }
            }
            _ => {}
        }
    }
}

fn arrange(step: &mut Json) {
    let Json::Object(fields) = step else { return };
    let mut entries = Vec::from_iter(std::mem::take(fields));
    entries.sort_by_key(|(key, _)| match &**key {
        "id" | "kind" => 0,
        "title" | "when" => 1,
        key if Port::ALL.iter().any(|port| port.name() == key) => 3,
        "at" => 4,
        _ => 2,
    });
    fields.extend(entries);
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
