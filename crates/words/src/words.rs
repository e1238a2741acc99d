use std::{
    fmt,
    ops::{Add, AddAssign, Deref},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Argument, Language, words};

/// Something said to a person, in both languages.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(from = "Stored")]
pub struct Words {
    // Behind a pointer, so that an error that holds words stays small.
    #[serde(flatten)]
    renderings: Arc<Renderings>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
struct Renderings {
    /// In English.
    #[serde(rename = "message")]
    #[serde(default)]
    english: String,
    /// In Chinese. Text that is not ours has none, and nor has what version 0.1 stored.
    #[serde(rename = "messageZh")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    chinese: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Both(Renderings),
    /// As version 0.1 stored it.
    English(String),
}

impl From<Stored> for Words {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Both(renderings) => Self { renderings: Arc::new(renderings) },
            Stored::English(text) => Self::verbatim(text),
        }
    }
}

impl Words {
    /// Text that is not ours, such as a user's, a provider's or the system's. It reads the same in both languages.
    pub fn verbatim(text: impl Into<String>) -> Self {
        Self { renderings: Arc::new(Renderings { english: text.into(), chinese: None }) }
    }

    /// For putting other words together, as in a layout.
    pub fn in_each_language(render: impl Fn(Language) -> String) -> Self {
        let english = render(Language::English);
        let chinese = Some(render(Language::Chinese)).filter(|chinese| *chinese != english);
        Self { renderings: Arc::new(Renderings { english, chinese }) }
    }

    pub fn in_language(&self, language: Language) -> &str {
        match (language, &self.renderings.chinese) {
            (Language::Chinese, Some(chinese)) => chinese,
            _ => &self.renderings.english,
        }
    }

    /// In the language of the person at this terminal.
    pub fn local(&self) -> &str {
        self.in_language(Language::local())
    }

    pub fn to_local(&self) -> String {
        self.local().to_owned()
    }

    pub fn as_str(&self) -> &str {
        self.in_language(Language::English)
    }

    /// Changes both renderings alike.
    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self::in_each_language(|language| change(self.in_language(language)))
    }

    /// `place: these words`.
    pub fn within(&self, place: impl Argument) -> Self {
        words!(joints.within, place, words = self)
    }

    pub fn join(parts: impl IntoIterator<Item = impl Argument>, separator: impl Argument) -> Self {
        let parts: Vec<_> = parts.into_iter().collect();
        Self::in_each_language(|language| {
            let texts: Vec<_> = parts.iter().map(|part| text_of(part, language)).collect();
            texts.join(&text_of(&separator, language))
        })
    }

    /// `a, b, c`.
    pub fn list(items: impl IntoIterator<Item = impl Argument>) -> Self {
        Self::join(items, words!(joints.between_items))
    }

    /// `a or b or c`.
    pub fn choices(choices: impl IntoIterator<Item = impl Argument>) -> Self {
        Self::join(choices, words!(joints.between_choices))
    }

    /// `a; b; c`.
    pub fn clauses(clauses: impl IntoIterator<Item = impl Argument>) -> Self {
        Self::join(clauses, words!(joints.between_clauses))
    }
}

fn text_of(argument: &impl Argument, language: Language) -> String {
    match argument.value(language) {
        crate::Value::String(text) => text.into_owned(),
        crate::Value::Number(number) => number.as_string().into_owned(),
        _ => String::new(),
    }
}

/// To the English, which is what programs, flows and models read.
impl Deref for Words {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

/// The English.
impl fmt::Display for Words {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self)
    }
}

impl PartialEq<&str> for Words {
    fn eq(&self, english: &&str) -> bool {
        self.as_str() == *english
    }
}

impl PartialEq<String> for Words {
    fn eq(&self, english: &String) -> bool {
        self.as_str() == english
    }
}

impl Add for Words {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self::in_each_language(|language| [self.in_language(language), more.in_language(language)].concat())
    }
}

impl AddAssign for Words {
    fn add_assign(&mut self, more: Self) {
        *self = self.clone() + more;
    }
}
