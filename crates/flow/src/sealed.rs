//! Text with holes where secrets go, safe to store and show.

use std::{borrow::Cow, fmt};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Fault, Json, Words, words};

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const HOST: &AsciiSet = &COMPONENT.remove(b':').remove(b'[').remove(b']');

/// How text is written so that it stays data where it stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Encoding {
    Plain,
    /// An argument or environment value.
    Argument,
    Header,
    /// A part of a `glob`, which matches only itself.
    InGlob,
    UrlHost,
    UrlPart,
    InJsonString,
    JsonValue,
}

impl Encoding {
    /// `name` stands for the text in errors, since the text may be a secret.
    pub fn encode<'a>(self, text: &'a str, name: &str) -> Result<Cow<'a, str>, Fault> {
        let refuse = |why: Words| Err(Fault::new("invalid-value", words!(commands.holds, name, why)));
        Ok(match self {
            Self::Argument if text.contains('\0') => return refuse(words!(commands.nul)),
            Self::Header if text.contains(|c: char| c.is_ascii_control() && c != '\t') => {
                return refuse(words!(commands.control_character));
            }
            Self::Plain | Self::Argument | Self::Header => text.into(),
            Self::InGlob => {
                let escaped = |c: char| if "*?[{},".contains(c) { format!("[{c}]") } else { c.to_string() };
                text.chars().map(escaped).collect::<String>().into()
            }
            Self::UrlHost => utf8_percent_encode(text, HOST).into(),
            Self::UrlPart => utf8_percent_encode(text, COMPONENT).into(),
            Self::JsonValue => Json::from(text).to_string().into(),
            Self::InJsonString => {
                let quoted = Json::from(text).to_string();
                quoted[1..quoted.len() - 1].to_owned().into()
            }
        })
    }
}

/// A `$NAME` or a `~` in a step's `env` or in a path. Only the engine knows the environment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    /// What stands in its place if it is not set or empty.
    pub default: Option<String>,
    pub written: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Part {
    Text(String),
    Secret(String, Encoding),
    Variable(Variable),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sealed(Vec<Part>);

/// A [`Sealed`] whose JSON can be read back. That of a `Sealed` is only for showing.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parts(Vec<Part>);

impl From<Sealed> for Parts {
    fn from(sealed: Sealed) -> Self {
        Self(sealed.0)
    }
}

impl From<Parts> for Sealed {
    fn from(parts: Parts) -> Self {
        Self(parts.0)
    }
}

impl Sealed {
    pub(crate) fn push(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Text(last)) => last.push_str(text),
            _ => self.0.push(Part::Text(text.to_owned())),
        }
    }

    pub(crate) fn push_secret(&mut self, name: &str, encoding: Encoding) {
        self.0.push(Part::Secret(name.to_owned(), encoding));
    }

    pub(crate) fn push_variable(&mut self, variable: Variable) {
        self.0.push(Part::Variable(variable));
    }

    /// The same text with the values of its variables.
    pub fn expanded(&self, mut value: impl FnMut(&Variable) -> Result<String, Fault>) -> Result<Self, Fault> {
        let parts = self.0.iter().map(|part| match part {
            Part::Variable(variable) => value(variable).map(Part::Text),
            other => Ok(other.clone()),
        });
        parts.collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn contains(&self, wanted: &str) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Text(text) if text.contains(wanted)))
    }

    /// The same holes, with a change made in the texts between them.
    pub(crate) fn with_texts(&self, change: impl Fn(&str) -> String) -> Self {
        let parts = self.0.iter().map(|part| match part {
            Part::Text(text) => Part::Text(change(text)),
            hole => hole.clone(),
        });
        Self(parts.collect())
    }

    /// A path as a list of its texts and variables, so that it can be part of a value. A path holds no secret.
    pub(crate) fn to_parts(&self) -> Json {
        let parts = self.0.iter().filter_map(|part| match part {
            Part::Text(text) => Some(Json::from(&**text)),
            Part::Variable(variable) => Some(serde_json::json!(variable)),
            Part::Secret(..) => None,
        });
        parts.collect()
    }

    pub(crate) fn from_parts(parts: &Json) -> Self {
        let parts = parts.as_array().into_iter().flatten().filter_map(|part| match part {
            Json::String(text) => Some(Part::Text(text.clone())),
            variable => Variable::deserialize(variable).ok().map(Part::Variable),
        });
        Self(parts.collect())
    }

    /// Its length without the secrets.
    pub(crate) fn size(&self) -> usize {
        self.0.iter().map(|part| if let Part::Text(text) = part { text.len() } else { 0 }).sum()
    }

    pub fn secrets(&self) -> Vec<&str> {
        self.0.iter().filter_map(|part| if let Part::Secret(name, _) = part { Some(&**name) } else { None }).collect()
    }

    /// The real text. `secret` gives a secret's value by its name.
    pub fn reveal(&self, secret: &dyn Fn(&str) -> Option<String>) -> Result<String, Fault> {
        let mut out = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) | Part::Variable(Variable { written: text, .. }) => out += text,
                Part::Secret(name, encoding) => {
                    let value = secret(name)
                        .ok_or_else(|| Fault::new("missing-secret", words!(commands.secret_unset, name)))?;
                    out += &encoding.encode(&value, &format!("{{secret.{name}}}"))?;
                }
            }
        }
        Ok(out)
    }
}

/// Plain text, with no holes whatever it says.
impl From<&str> for Sealed {
    fn from(text: &str) -> Self {
        Self(vec![Part::Text(text.to_owned())])
    }
}

impl fmt::Display for Sealed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) | Part::Variable(Variable { written: text, .. }) => out.write_str(text),
            Part::Secret(name, _) => write!(out, "{{secret.{name}}}"),
        })
    }
}

impl Serialize for Sealed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
