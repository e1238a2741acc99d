//! Inputs and outputs in parts, so that showing a large one does not take sending all of it.

use std::borrow::Cow;

use turnwise_flow::{Fault, Json, Shared};

use crate::{
    Engine, Handler,
    api::{Excerpt, GetValueText, ShowValue},
};

const PART_BYTES: usize = 20_000;
/// An object with more fields is shown as one piece of JSON.
const FIELDS_APART: usize = 12;

impl ShowValue {
    fn read(&self, engine: &Engine) -> Result<Option<Shared>, Fault> {
        let id = engine.history.find_run(&self.id)?.id;
        Ok(engine.store.with(|store| store.value(&id, self.visit, self.of))?)
    }
}

fn text_of(value: &Json) -> Cow<'_, str> {
    value.as_str().map_or_else(|| format!("{value:#}").into(), Cow::Borrowed)
}

fn part(text: &str, index: usize) -> String {
    let edge = |index: usize| text.floor_char_boundary(index.saturating_mul(PART_BYTES));
    text[edge(index)..edge(index.saturating_add(1))].to_owned()
}

fn excerpt(field: Option<&String>, value: &Json) -> Excerpt {
    let text = text_of(value);
    let parts = text.len().div_ceil(PART_BYTES).max(1);
    Excerpt { field: field.cloned(), text: part(&text, 0), parts, is_text: value.is_string() }
}

impl Handler for ShowValue {
    async fn handle(self, engine: &Engine) -> Result<Vec<Excerpt>, Fault> {
        Ok(match self.read(engine)?.as_deref() {
            Some(Json::Object(fields)) if (1..=FIELDS_APART).contains(&fields.len()) => {
                fields.iter().map(|(name, field)| excerpt(Some(name), field)).collect()
            }
            value => value.map(|value| excerpt(None, value)).into_iter().collect(),
        })
    }
}

impl Handler for GetValueText {
    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        let whole = self.value.read(engine)?;
        let value = whole.as_deref().and_then(|whole| self.field.map_or(Some(whole), |field| whole.get(field)));
        let text = text_of(value.ok_or_else(|| Fault::new("not-found", "The run has no such value."))?);
        Ok(self.part.map(|index| part(&text, index)).unwrap_or_else(|| text.into_owned()))
    }
}
