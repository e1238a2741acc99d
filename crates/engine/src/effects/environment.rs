//! Which of the engine's variables a step may see.

use std::{
    env,
    ffi::{OsStr, OsString},
    sync::LazyLock,
};

use turnwise_flow::{Fault, Sealed, sealed::Variable, words};

/// The way into the engine, which not even `inherit` passes on.
const PRIVATE: [&str; 2] = ["TURNWISE_PASS", "TURNWISE_ATTACH"];

pub struct Environment {
    pub visible: Vec<(OsString, OsString)>,
    /// The credentials.
    pub hidden: Vec<(OsString, OsString)>,
}

pub static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let all = env::vars_os().filter(|(name, _)| !PRIVATE.iter().any(|private| is_same_variable(name, private)));
    let (hidden, visible) = all.partition(|(name, _)| is_credential(&name.to_string_lossy()));
    Environment { visible, hidden }
});

/// These carry Temporal's credentials under names that do not sound like it.
const TEMPORAL_CREDENTIALS: [&str; 2] = ["TEMPORAL_GRPC_META_", "TEMPORAL_CODEC_AUTH"];

/// As in DSH's own shell, a name that sounds like a credential is one.
fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    if TEMPORAL_CREDENTIALS.iter().any(|start| name.starts_with(start)) {
        return true;
    }
    // Git refuses to start when GIT_CONFIG_COUNT counts a key that is gone.
    ["KEY", "PASSWORD", "SECRET", "TOKEN"].iter().any(|word| name.contains(word))
        && !name.starts_with("GIT_CONFIG_KEY_")
}

pub fn value_in(variables: &[(OsString, OsString)], name: &str) -> Option<String> {
    let (_, value) = variables.iter().find(|(other, _)| is_same_variable(other, name))?;
    Some(value.to_string_lossy().into_owned())
}

pub fn hidden_variable(name: &str) -> Fault {
    let message = words!(commands.hidden_variable, name);
    Fault::new("hidden-variable", message)
}

/// Fills in the variables of `text`, the value of `field`. `own` are those that the step has set so far.
pub fn expand(text: &Sealed, field: &str, own: &[(String, String)]) -> Result<Sealed, Fault> {
    text.expanded(|Variable { name, default, written }| {
        let own = own.iter().rfind(|(other, _)| is_same_variable(other, name)).map(|(_, value)| value.clone());
        match (own.or_else(|| value_in(&ENVIRONMENT.visible, name)), default) {
            (Some(value), Some(default)) if value.is_empty() => Ok(default.clone()),
            (Some(value), _) => Ok(value),
            (None, _) if value_in(&ENVIRONMENT.hidden, name).is_some() => Err(hidden_variable(name)),
            (None, Some(default)) => Ok(default.clone()),
            // Such as `PYTHONPATH: lib:$PYTHONPATH`, which adds to a list that may not exist yet.
            (None, None) if name == field => Ok(String::new()),
            (None, None) => Err(Fault::new("unset-variable", words!(commands.unset_variable, field, name, written))),
        }
    })
}

/// Windows ignores case in the names of environment variables.
pub fn is_same_variable(one: impl AsRef<OsStr>, other: &str) -> bool {
    if cfg!(windows) { one.as_ref().eq_ignore_ascii_case(other) } else { one.as_ref() == other }
}
