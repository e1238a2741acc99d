//! The engine is in no sandbox, so it keeps to a run's policy by itself when it changes files for the run.

use std::path::{Path, PathBuf};

use turnwise_flow::{Action, Fault, words};
use turnwise_machine::record::{Plan, Policy, SandboxMode, Workplace};
use walkdir::WalkDir;

fn check_not_read_only(policy: Option<&Policy>) -> Result<(), Fault> {
    match policy {
        Some(policy) if policy.mode == SandboxMode::ReadOnly => Err(Fault::new("read-only", words!(changes.read_only))),
        _ => Ok(()),
    }
}

/// Refuses a plan that would be refused halfway.
pub fn check_plan(plan: &Plan, policy: Option<&Policy>) -> Result<(), Fault> {
    let Err(refusal) = check_not_read_only(policy) else { return Ok(()) };
    let mut steps = plan.units.values().flat_map(|unit| unit.flow.all_steps());
    let writes = steps.any(|(_, step)| step.undo_on_error || matches!(step.action, Action::Apply(_)));
    if writes { Err(refusal) } else { Ok(()) }
}

/// The folder in which files may be changed, with no link in its path.
pub fn writable_folder(place: &Workplace) -> Result<PathBuf, Fault> {
    check_not_read_only(place.policy.as_ref())?;
    let folder = real_path(&place.cwd)?;
    match root_of(place)? {
        Some(root) if !folder.starts_with(&root) => Err(outside(&folder)),
        _ => Ok(folder),
    }
}

/// As [`writable_folder`], for a commit, which writes to the folder's repository.
pub fn folder_to_commit_from(place: &Workplace) -> Result<PathBuf, Fault> {
    let folder = writable_folder(place)?;
    let repository = folder.ancestors().map(|above| above.join(".git")).find(|git| git.symlink_metadata().is_ok());
    match root_of(place)?.zip(repository) {
        Some((root, repository)) if !repository.starts_with(&root) || leads_elsewhere(&repository) => {
            Err(outside(&repository))
        }
        _ => Ok(folder),
    }
}

/// Whether writing objects and refs to this `.git` could write outside it.
fn leads_elsewhere(git: &Path) -> bool {
    let is_folder = git.symlink_metadata().is_ok_and(|found| found.is_dir());
    let has_link = |(name, depth): (&str, usize)| {
        let entries = WalkDir::new(git.join(name)).follow_root_links(false).max_depth(depth);
        entries.into_iter().flatten().any(|entry| entry.path_is_symlink())
    };
    let written = [("objects", 1), ("refs", usize::MAX), ("logs", usize::MAX), ("reftable", 1)];
    !is_folder || git.join("commondir").exists() || written.into_iter().any(has_link)
}

/// `None` if the run may write anywhere.
fn root_of(place: &Workplace) -> Result<Option<PathBuf>, Fault> {
    place.policy.as_ref().filter(|policy| policy.confines()).map(|policy| real_path(&policy.workspace_root)).transpose()
}

fn real_path(folder: &str) -> Result<PathBuf, Fault> {
    dunce::canonicalize(folder).map_err(|error| Fault::new("no-folder", words!(changes.no_folder, folder, error)))
}

fn outside(path: &Path) -> Fault {
    Fault::new("read-only", words!(changes.outside_policy, path))
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    fn confined(mode: SandboxMode, root: &Path, cwd: &Path) -> Workplace {
        let policy = Policy { mode, workspace_root: root.display().to_string() };
        Workplace { cwd: cwd.display().to_string(), policy: Some(policy), ..Workplace::default() }
    }

    #[test]
    fn files_are_changed_only_below_the_root_of_a_sandbox_that_allows_writing() {
        let folder = tempfile::tempdir().unwrap();
        let [root, beside] = ["root", "beside"].map(|name| folder.path().join(name));
        fs::create_dir(&root).and_then(|()| fs::create_dir(&beside)).unwrap();
        symlink(&beside, root.join("link")).unwrap();
        let may_write = |mode, cwd: &Path| writable_folder(&confined(mode, &root, cwd)).is_ok();
        assert!(may_write(SandboxMode::WorkspaceWrite, &root) && may_write(SandboxMode::FullAccess, &beside));
        assert!(!may_write(SandboxMode::ReadOnly, &root));
        assert!(!may_write(SandboxMode::WorkspaceWrite, &root.join("link")));
    }

    #[test]
    fn a_sandboxed_run_commits_only_to_a_repository_that_is_wholly_inside_its_root() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path();
        let inner = top.join("inner");
        fs::create_dir_all(top.join(".git/refs")).and_then(|()| fs::create_dir(&inner)).unwrap();
        let may_commit = |root| folder_to_commit_from(&confined(SandboxMode::WorkspaceWrite, root, &inner)).is_ok();
        assert!(may_commit(top) && !may_commit(&inner));
        symlink(&inner, top.join(".git/refs/heads")).unwrap();
        assert!(!may_commit(top));
    }
}
