//! Which variables a command's result depends on. Those that tell one terminal or CI job from the next would turn every
//! look-up into a miss, so they count only where something may read them.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use turnwise_machine::cache::CacheQuery;

use crate::effects::ENVIRONMENT;

/// These count only for a command that names them. A `*` stands for any ending.
const OF_THE_TERMINAL: [&str; 41] = [
    "ALACRITTY_*",
    "COLORTERM",
    "COLUMNS",
    "DBUS_*",
    "DISPLAY",
    "DSH_*",
    "GHOSTTY_*",
    "GNOME_TERMINAL_*",
    "GPG_*",
    "INVOCATION_ID",
    "ITERM_*",
    "JOURNAL_STREAM",
    "KITTY_*",
    "KONSOLE_*",
    "LINES",
    "LS_COLORS",
    "MANAGERPID",
    "OLDPWD",
    "PWD",
    "SECURITYSESSIONID",
    "SESSION_MANAGER",
    "SHLVL",
    "SSH_*",
    "STARSHIP_*",
    "STY",
    "SYSTEMD_*",
    "TERM",
    "TERM_*",
    "TMUX",
    "TMUX_*",
    "TURNWISE_*",
    "VSCODE_*",
    "WEZTERM_*",
    "WINDOW",
    "WINDOWID",
    "WT_*",
    "XDG_SESSION_*",
    "XPC_*",
    "_",
    "_P9K_*",
    "__*",
];
/// These also say what is being built, and scripts read them.
const OF_THE_CI_JOB: [&str; 4] = ["ACTIONS_*", "CI_*", "GITHUB_*", "RUNNER_*"];
/// A larger file is taken to be no script.
const SCRIPT_BYTES: u64 = 1 << 20;

type Variable = (OsString, OsString);

fn is_among(patterns: &[&str], name: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == *pattern,
    })
}

fn describe<'a>(variables: impl Iterator<Item = &'a Variable>) -> BTreeSet<String> {
    variables.map(|variable| format!("{variable:?}")).collect()
}

/// Those that count whatever the step's files hold, with their values.
pub(super) fn of_request(query: &CacheQuery, request: &str) -> BTreeSet<String> {
    let counts = |name: &str| {
        if is_among(&OF_THE_CI_JOB, name) {
            query.depends_on_all_files() || request.contains(name)
        } else if is_among(&OF_THE_TERMINAL, name) {
            // A command has a `PWD` and a `_` of its own.
            !["PWD", "_"].contains(&name) && request.contains(name)
        } else {
            true
        }
    };
    describe(ENVIRONMENT.visible.iter().filter(|(name, _)| counts(&name.to_string_lossy())))
}

/// Those of a CI job that one of these files names, or one that travels with the step's flow.
pub(super) fn named_in_files(query: &CacheQuery, files: &BTreeSet<PathBuf>) -> BTreeSet<String> {
    let of_job = ENVIRONMENT.visible.iter().filter(|(name, _)| is_among(&OF_THE_CI_JOB, &name.to_string_lossy()));
    if of_job.clone().next().is_none() {
        return BTreeSet::new();
    }
    let paths = files.iter().map(|file| Path::new(&query.place.cwd).join(file));
    let scripts = paths.filter(|path| fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= SCRIPT_BYTES));
    let carried = query.carried.iter().flat_map(|files| files.values()).filter_map(|file| file.bytes());
    let mut named = BTreeSet::new();
    for content in carried.chain(scripts.filter_map(|path| Some(fs::read(path).ok()?.into()))) {
        let text = String::from_utf8_lossy(&content);
        named.extend(describe(of_job.clone().filter(|(name, _)| text.contains(&*name.to_string_lossy()))));
    }
    named
}
