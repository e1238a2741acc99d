//! Logging the failures that no caller is there to hear of.

use std::fmt::Display;

pub trait OrLog {
    /// Logs a failure as "cannot `what`", with its cause. For work whose errors hold no data of a flow.
    fn or_log(self, what: &str);
}

impl<T, E: Display> OrLog for Result<T, E> {
    fn or_log(self, what: &str) {
        if let Err(error) = self {
            tracing::warn!(target: "turnwise", "cannot {what}: {error}");
        }
    }
}

/// For removing a file or folder, which is as good as done if there is none.
pub(crate) fn unless_absent(removed: std::io::Result<()>) -> std::io::Result<()> {
    match removed {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
