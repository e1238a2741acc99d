use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Fault, words};

/// A provider's model, and how hard it should think.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Route {
    pub provider: String,
    pub model: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
}

impl Route {
    /// Reads `provider/model`, split at the first slash.
    pub fn parse(name: &str, effort: Option<&str>) -> Result<Self, Fault> {
        let (provider, model) = name
            .trim()
            .split_once('/')
            .filter(|(provider, model)| !provider.is_empty() && !model.is_empty())
            .ok_or_else(|| Fault::new("invalid-model", words!(values.not_a_model, name)))?;
        let effort = effort.map(str::trim).filter(|effort| !effort.is_empty()).map(str::to_owned);
        Ok(Self { provider: provider.to_owned(), model: model.to_owned(), effort })
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }
}
