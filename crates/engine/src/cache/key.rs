//! The hash of all that a result depends on, but for the files that its step may change.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde_json::json;
use turnwise_flow::{Fault, words};
use turnwise_machine::{
    cache::{CacheQuery, Writes},
    record::CacheKey,
};
use turnwise_snapshots::git_state;
use turnwise_tables::Stop;

use super::{
    entry::not_cached,
    environment,
    files::{INSTRUCTION_FILES, hash_of, matching},
};
use crate::{effects::Secrets, work_tree};

const SKILL_FILES: [&str; 2] = ["*.md", "*/SKILL.md"];

/// What the engine adds to a query.
pub(super) struct Setting {
    /// Blank for a step that names its model.
    pub model: String,
    /// DSH's version and its preset for agents. Blank for a step that has no model with tools.
    pub tools: String,
    pub dsh_home: Option<PathBuf>,
    pub stop: Stop,
}

pub(super) fn whole(CacheKey { request, files, .. }: &CacheKey) -> String {
    blake3::hash(format!("{request} {files}").as_bytes()).to_string()
}

pub(super) fn of_request(query: &CacheQuery, setting: &Setting) -> Result<String, Fault> {
    let place = &query.place;
    let workspace = place.copy.as_ref().map_or(&place.cwd, |copy| &copy.of);
    let has_files = query.reads_any_file || query.globs.is_some() || !query.named_files.is_empty();
    let written = format!("{} {} {:?}", query.request, json!(query.values.json()?), query.globs);
    let written = portable(&written, query)?;
    // No replay makes a commit. Here, and not among the files, this keeps a step that makes one from being stored.
    let git = query.depends_on_all_files().then(|| git_state(Path::new(workspace)));
    let git = git.transpose().map_err(work_tree::fault)?;

    let mut secrets = Secrets::from_environment();
    let parts = json!({
        "request": written,
        "model": setting.model,
    "tools": setting.tools,
        "folder": has_files.then_some(workspace),
        "git": git,
        "isolated": query.is_isolated,
        "secrets": query.secrets.iter().map(|name| secrets.named(name)).collect::<Vec<_>>(),
        "environment": query.sees_environment.then(|| environment::of_request(query, &written)),
        "instructions": query.has_instructions.then(|| instructions(Path::new(workspace), setting)).transpose()?,
    });
    Ok(blake3::hash(parts.to_string().as_bytes()).to_string())
}

/// What Git knows of the workspace, for a step that could change that although it is no part of its key.
pub(super) fn repository(query: &CacheQuery) -> Result<Option<String>, Fault> {
    if query.writes != Writes::AnyFile || query.depends_on_all_files() || query.place.copy.is_some() {
        return Ok(None);
    }
    git_state(Path::new(&query.place.cwd)).map_err(work_tree::fault)
}

/// How each `flow.dir` of a run begins. The rest of its name is a hash of its files.
pub(super) fn flow_dirs(run_dir: &str) -> String {
    format!("{run_dir}/.flow-")
}

/// JSON or debug text, without the folders whose names differ from run to run. Refused if it names `run.dir`.
pub(super) fn portable(text: &str, query: &CacheQuery) -> Result<String, Fault> {
    // A path may be escaped once or twice in such text, which doubles the backslashes of Windows each time.
    let backslashes: &[&str] = if query.run_dir.contains('\\') { &[r"\", r"\\", r"\\\\"] } else { &[r"\"] };
    let mut text = text.to_owned();
    for backslash in backslashes {
        let escaped = |path: &str| path.replace('\\', backslash);
        text = text.replace(&escaped(&flow_dirs(&query.run_dir)), "{flow.dir}");
        if text.contains(&escaped(&query.run_dir)) {
            return Err(not_cached(words!(cache.uses_run_dir)));
        }
        if let Some(copy) = &query.place.copy {
            text = text.replace(&escaped(&copy.root), &escaped(&copy.of));
        }
    }
    Ok(text)
}

/// The hashes of the instructions and skills that DSH may show a model in this workspace.
fn instructions(workspace: &Path, setting: &Setting) -> Result<Vec<(PathBuf, Option<String>)>, Fault> {
    let own_home = std::env::var_os("DSH_AGENTS_HOME").filter(|home: &OsString| !home.is_empty()).map(PathBuf::from);
    let agents_home = own_home.or_else(|| Some(std::env::home_dir()?.join(".agents")));
    let homes: Vec<PathBuf> = setting.dsh_home.iter().cloned().chain(agents_home).collect();
    let project = workspace.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(workspace);
    let folders = workspace.ancestors().take_while(|folder| folder.starts_with(project));

    let mut files: Vec<PathBuf> = folders.flat_map(|folder| INSTRUCTION_FILES.map(|name| folder.join(name))).collect();
    files.extend(homes.iter().map(|home| home.join("AGENTS.md")));
    for home in homes.into_iter().chain([project.join(".dsh"), project.join(".agents")]) {
        let skills = home.join("skills");
        for glob in SKILL_FILES.iter().filter(|_| skills.is_dir()) {
            files.extend(matching(&skills, &(*glob).into(), &setting.stop)?.iter().map(|file| skills.join(file)));
        }
    }
    files.into_iter().map(|file| hash_of(&file, &setting.stop).map(|hash| (file, hash))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_folder_is_found_however_it_is_escaped_and_other_backslashes_stay() {
        let query = CacheQuery { run_dir: r"C:\store\run".into(), ..CacheQuery::default() };
        let escaped = |text: &str| json!(text).to_string();
        let script = escaped(&format!(r"{}1 a\b", flow_dirs(&query.run_dir)));
        assert_eq!(portable(&script, &query).unwrap(), r#""{flow.dir}1 a\\b""#);
        assert!(portable(&escaped(&escaped(&query.run_dir)), &query).is_err());
    }
}
