//! Turns the packed tree into a git branch that DSH installs without building, and lists it for DSH's Discover page.

use std::time::UNIX_EPOCH;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::{package::RELEASE_TREE, workspace::read_json};

/// Makes two commits on the branch `prebuilt`, since the index has to name the commit that holds the tree.
pub fn commit(sh: &Shell, repository: &str) -> Result<()> {
    ensure!(sh.path_exists(RELEASE_TREE), "{RELEASE_TREE} is missing: run `cargo xtask pack` first");
    let _inside = sh.push_dir(RELEASE_TREE);
    let version = env!("CARGO_PKG_VERSION");
    let commit_all = |message: String| {
        cmd!(sh, "git add --all --force").run()?;
        cmd!(sh, "git commit --quiet --message {message}").run()
    };
    cmd!(sh, "git init --quiet --initial-branch prebuilt").run()?;
    commit_all(format!("Turnwise {version}, prebuilt"))?;
    // Keeps this version installable once the branch has moved on.
    cmd!(sh, "git tag prebuilt-v{version}").run()?;
    let index = market_index(sh, repository, &cmd!(sh, "git rev-parse HEAD").read()?)?;
    sh.write_file("market.json", format!("{index:#}\n"))?;
    Ok(commit_all(format!("List Turnwise {version} for Discover"))?)
}

fn market_index(sh: &Shell, repository: &str, commit: &str) -> Result<Value> {
    let manifest = read_json(sh, "package.json")?;
    let (en, zh) = (read_json(sh, "locale/en.json")?, read_json(sh, "locale/zh.json")?);
    let localized = |field: &str| json!({"en": en["meta"][field], "zh": zh["meta"][field]});
    Ok(json!({
        "format": 1,
        "title": localized("title"),
        "plugins": [{
            "name": manifest["name"],
            "title": localized("title"),
            "description": localized("description"),
            "homepage": repository,
            "repository": {"url": repository},
            "metadata": {"keywords": manifest["keywords"]},
            "versions": [{
                "version": manifest["version"],
                "publishTimestamp": UNIX_EPOCH.elapsed()?.as_secs(),
                "source": {"type": "git", "url": repository, "commit": commit},
                "engines": manifest["engines"],
            }],
        }],
    }))
}
