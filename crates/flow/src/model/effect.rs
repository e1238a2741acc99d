//! The steps that the engine carries out itself: commands and HTTP requests.

use indexmap::IndexMap;

use super::fields;
use crate::Json;

fields! {
    /// Runs a shell command or a program.
    pub struct Exec {
        pub command: Option<String>,
        /// A list of arguments, or one placeholder that gives the list.
        pub argv: Option<Json>,
        pub cwd: Option<String>,
        pub env: IndexMap<String, Json>,
        /// Variables to pass on although their names mark them as credentials. They count as secrets.
        pub inherit: Vec<String>,
        pub stdin: Option<String>,
        /// The encoding of what it prints, such as `gbk`. By default, UTF-8.
        pub encoding: Option<String>,
        /// Succeed whatever the exit code. A time-out, or a command that cannot start, still fails.
        pub any_status: bool,
    }
}

fields! {
    /// Makes an HTTP request.
    pub struct Fetch {
        pub url: String,
        pub method: Option<String>,
        pub headers: IndexMap<String, Json>,
        /// Text, or any other value to send as JSON.
        pub body: Option<Json>,
        /// A file to write the reply to, in place of reading it as text.
        pub save_to: Option<String>,
        /// The encoding of the reply, such as `gbk`. By default, the one that it states, or else UTF-8.
        pub encoding: Option<String>,
        /// Succeed whatever the HTTP status. A request that gets no answer still fails.
        pub any_status: bool,
    }
}
