//! What a run with a sandbox may read and write.

use std::{fs, future::pending, os::unix::fs::symlink, path::Path};

use turnwise_flow::{
    Fault, Format,
    effect::{Destination, FileJob, Writing},
};
use turnwise_machine::record::VisitRef;

async fn fault_of(job: FileJob) -> Option<Fault> {
    super::file(Box::new(job), VisitRef::default(), pending()).await.fault
}

fn text(path: &Path) -> String {
    path.display().to_string()
}

#[tokio::test]
async fn a_confined_run_writes_only_where_its_policy_allows_whatever_the_links() {
    let root = tempfile::tempdir().unwrap();
    let [workspace, scratch, outside] = ["workspace", "scratch", "outside"].map(|name| root.path().join(name));
    for folder in [&workspace, &scratch, &outside] {
        fs::create_dir(folder).unwrap();
    }
    symlink(&outside, workspace.join("out")).unwrap();
    symlink(outside.join("new"), workspace.join("dangling")).unwrap();
    symlink(&workspace, scratch.join("in")).unwrap();
    let writes = async |path: &str, may_write_workspace: bool| {
        let destination = Destination {
            path: path.into(),
            cwd: text(&workspace),
            scratch: text(&scratch),
            workspace: may_write_workspace.then(|| text(&workspace)),
            is_confined: true,
        };
        let writing = Writing { destination, format: Format::Text, style: Default::default(), content: "x".into() };
        fault_of(FileJob::Write(writing)).await.is_none()
    };
    for path in ["a", "new/a", "../scratch/in/a"] {
        assert!(!writes(path, false).await, "{path}");
    }
    assert_eq!(fs::read_dir(&workspace).unwrap().count(), 2);
    assert!(writes("../scratch/a", false).await && writes("new/a", true).await);
    for path in ["../outside/a", "out/a", "out/new/a", "dangling", &text(&outside.join("a"))] {
        assert!(!writes(path, true).await, "{path}");
    }
    fs::remove_dir_all(&scratch).unwrap();
    symlink(&outside, &scratch).unwrap();
    assert!(!writes("../scratch/a", true).await && !writes("../outside/a", true).await);
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_confined_run_cannot_look_into_the_engine() {
    use turnwise_flow::effect::Reading;

    let folder = tempfile::tempdir().unwrap();
    symlink("/proc/self/status", folder.path().join("link")).unwrap();
    let read = |path: &str, is_confined| {
        let cwd = text(folder.path());
        let layout = Default::default();
        fault_of(FileJob::Read(Reading { path: path.into(), glob: None, format: None, layout, cwd, is_confined }))
    };
    for path in ["/proc/self/status", "link"] {
        assert!(read(path, true).await.unwrap().message.contains("sandbox policy"));
        assert_eq!(read(path, false).await, None);
    }
}
