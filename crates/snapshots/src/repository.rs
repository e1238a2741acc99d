//! Reads the user's repository, without trusting it.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use crate::{
    disk::{Stamp, read_plain},
    error::Result,
    git::{Git, fields},
    paths::{FilePath, from_bytes, shown},
    sharing::Sharing,
};

/// Whether a folder is in the working tree of a Git repository. It starts no process.
pub fn in_repository(folder: &Path) -> bool {
    dunce::canonicalize(folder).is_ok_and(|folder| Repository::around(&folder).is_some())
}

/// A hash of what Git tells of the repository around a folder, apart from its files: the branch that is checked out, the
/// commit of each ref, and what is staged. `None` outside a repository.
pub fn git_state(folder: &Path) -> Result<Option<String>> {
    static STATES: Sharing<PathBuf, Option<String>> = Sharing::new();
    let repository = dunce::canonicalize(folder).ok().and_then(|folder| Repository::around(&folder));
    let Some(repository) = repository else { return Ok(None) };
    STATES.ask(repository.top.clone(), || {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&repository.branch()?);
        hasher.update(&repository.git().call(&["show-ref", "--head"])?.may_say_no().run()?);
        hasher.update(&repository.git().call(&["ls-files", "-z", "--stage"])?.run()?);
        Ok(Some(hasher.finalize().to_string()))
    })
}

pub struct Repository {
    pub top: PathBuf,
    /// Holds HEAD and the index.
    pub own: PathBuf,
    /// Holds the objects, the refs and the settings, which linked worktrees share.
    pub common: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    pub fn at(top: &Path) -> Option<Self> {
        let mut own = top.join(".git");
        if !own.is_dir() {
            own = top.join(from_bytes(read_plain(&own).strip_prefix(b"gitdir: ")?.trim_ascii_end()));
        }
        let common = own.join(from_bytes(read_plain(&own.join("commondir")).trim_ascii_end()));
        if !(own.join("HEAD").is_file() && common.join("objects").is_dir() && common.join("refs").is_dir()) {
            return None;
        }
        Some(Self {
            top: top.to_owned(),
            own: dunce::canonicalize(own).ok()?,
            common: dunce::canonicalize(common).ok()?,
        })
    }

    pub fn git(&self) -> Git {
        Git::of_user(self.own.clone()).working_in(&self.top)
    }

    pub fn index_stamp(&self) -> Option<Stamp> {
        Stamp::at(&self.own.join("index"))
    }

    pub fn settings(&self) -> Result<Settings> {
        let output = self.git().call(&["config", "-z", "--list"])?.run()?;
        let pairs = fields(&output).map(|setting| {
            let mut parts = setting.splitn(2, |&byte| byte == b'\n');
            (shown(parts.next().unwrap_or_default()), parts.next().unwrap_or(b"true").to_vec())
        });
        Ok(Settings { values: pairs.collect(), top: self.top.clone() })
    }

    /// The files in `folder` that Git tracks although a rule ignores them.
    pub fn tracked_but_ignored(&self, folder: &Path) -> Result<Vec<FilePath>> {
        let call = self.git().call(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])?;
        Ok(fields(&call.from(folder).run()?).map(<[u8]>::to_vec).collect())
    }

    /// The commit that a name stands for, if there is one.
    pub fn commit_of(&self, name: &str) -> Result<Option<String>> {
        let commit = self.git().call(&["rev-parse", "--quiet", "--verify", name])?.may_say_no().line()?;
        Ok(Some(commit).filter(|commit| !commit.is_empty()))
    }

    /// The full name of the branch that is checked out, or nothing.
    pub fn branch(&self) -> Result<Vec<u8>> {
        Ok(self.git().call(&["symbolic-ref", "--quiet", "HEAD"])?.may_say_no().run()?.trim_ascii_end().to_vec())
    }

    /// Makes a repository of our own that can read this one's objects.
    pub fn borrow_into(&self, folder: &Path) -> Result<Git> {
        let format = self.git().call(&["rev-parse", "--show-object-format"])?.line()?;
        let git = Git::create(folder, &format, Some(&self.common.join("objects")))?;
        for name in ["shallow", "info/exclude", "info/attributes"] {
            let content = read_plain(&self.common.join(name));
            if !content.is_empty() {
                git.write(name, content)?;
            }
        }
        Ok(git)
    }
}

/// The user's Git settings, by their keys in lower case.
pub struct Settings {
    pub values: BTreeMap<String, Vec<u8>>,
    top: PathBuf,
}

impl Settings {
    /// The file that a setting names, or else the one called `usual` in the user's folder of Git settings.
    pub fn file(&self, key: &str, usual: &str) -> Option<PathBuf> {
        match self.values.get(key) {
            Some(value) => match value.strip_prefix(b"~/") {
                Some(in_home) => Some(env::home_dir()?.join(from_bytes(in_home))),
                None => Some(self.top.join(from_bytes(value))),
            },
            None => {
                let named = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
                Some(named.or_else(|| Some(env::home_dir()?.join(".config")))?.join("git").join(usual))
            }
        }
    }
}
