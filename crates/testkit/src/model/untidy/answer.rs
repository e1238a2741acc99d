//! An honest answer, and the untidy ways to write it down.

use serde::Deserialize;
use serde_json::{Value, json};

use super::habit::{Dice, Habit};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Text(String),
    /// For a step with a `schema`.
    Json(Value),
    /// A judge's YES or NO.
    Decision(bool),
    /// The object of a reviewer's `REVIEW_VERDICT` line.
    Verdict(Value),
}

#[derive(Clone, Default)]
pub struct Written {
    pub reasoning: Option<String>,
    /// What comes before `text` in the reply, tags and all, and is no part of the answer.
    pub thinking: String,
    pub text: String,
    pub habits: Vec<Habit>,
}

impl Answer {
    /// The answer as it was asked for.
    pub fn plain(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Json(value) => value.to_string(),
            Self::Decision(yes) => if *yes { "YES" } else { "NO" }.into(),
            Self::Verdict(value) => format!("REVIEW_VERDICT: {value}"),
        }
    }

    /// A reply from which no answer can be read. Any text will do as a text, so that has none.
    pub fn unclear(&self, dice: &mut Dice) -> Option<String> {
        let evasion = "It is hard to say without knowing more.".to_owned();
        match self {
            Self::Text(_) => None,
            Self::Decision(_) => Some(dice.pick(&[evasion, "YES/NO".into()])),
            Self::Json(_) | Self::Verdict(_) => {
                let unclosed = self.plain().trim_end_matches(['}', ']', '"']).to_owned() + ",";
                Some(dice.pick(&[evasion, unclosed]))
            }
        }
    }

    pub fn write(&self, dice: &mut Dice) -> Written {
        let mut written = Written { text: self.plain(), ..Written::default() };
        let draft = self.draft().wrapped(dice);
        let second_thoughts = format!("My first thought:\n{draft}\nBut that does not fit what I saw.");
        let is_text = matches!(self, Self::Text(_));
        if !is_text && dice.has(Habit::Wrapping) {
            written.text = self.wrapped(dice);
            written.habits.push(Habit::Wrapping);
        }
        if dice.has(Habit::Preamble) {
            let preamble = dice.pick(&["No stone was left unturned, so here it is.", "Yes, I have looked into it."]);
            written.text = format!("{preamble}\n{}", written.text);
            written.habits.push(Habit::Preamble);
        }
        if !is_text && dice.has(Habit::Draft) {
            written.text = format!("{second_thoughts}\n\n{}", written.text);
            written.habits.push(Habit::Draft);
        }
        if dice.has(Habit::Remark) {
            written.text += "\n\nTell me if you want more detail.";
            written.habits.push(Habit::Remark);
        }
        if dice.has(Habit::ThinkTags) {
            written.thinking = format!("<think>\n{second_thoughts}\n</think>{}", dice.pick(&["", "\n\n"]));
            written.habits.push(Habit::ThinkTags);
        }
        if dice.has(Habit::Reasoning) {
            written.reasoning = Some(second_thoughts);
            written.habits.push(Habit::Reasoning);
        }
        written
    }

    fn wrapped(&self, dice: &mut Dice) -> String {
        let plain = self.plain();
        match self {
            Self::Text(_) => plain,
            Self::Json(value) => dice.pick(&[format!("```json\n{value:#}\n```"), format!("```\n{value}\n```")]),
            Self::Decision(_) => dice.pick(&[format!("Answer: {plain}"), format!("**{plain}**")]),
            Self::Verdict(value) => {
                dice.pick(&[format!("```\n{plain}\n```"), format!("**REVIEW_VERDICT:**\n```json\n{value:#}\n```")])
            }
        }
    }

    /// A wrong answer of the same form.
    fn draft(&self) -> Self {
        match self {
            Self::Text(_) => Self::Text("Nothing needs doing.".into()),
            Self::Json(value) => Self::Json(other_than(value)),
            Self::Decision(yes) => Self::Decision(!yes),
            Self::Verdict(value) => Self::Verdict(json!({"ok": value["ok"] != true})),
        }
    }
}

fn other_than(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), other_than(value))).collect(),
        Value::Array(items) if items.is_empty() => json!(["a guess"]),
        Value::Array(_) => json!([]),
        Value::Bool(yes) => json!(!yes),
        Value::Number(number) => json!(u8::from(number.as_f64() == Some(0.0))),
        Value::String(_) | Value::Null => json!("a guess"),
    }
}
