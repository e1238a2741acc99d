//! Names that differ only in their capitals. These tests also hold with `TMPDIR` on a disk that takes such names for one.

use std::{fs, path::Path};

use walkdir::WalkDir;

use crate::support::{World, write, write_all};

fn names(folder: &Path) -> Vec<String> {
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().flatten().filter(|it| it.file_type().is_file());
    files.map(|file| file.path().strip_prefix(folder).unwrap().display().to_string()).collect()
}

/// Some disks make nothing of a rename that only changes capitals.
fn rename(folder: &Path, from: &str, to: &str) {
    fs::rename(folder.join(from), folder.join("between")).unwrap();
    fs::rename(folder.join("between"), folder.join(to)).unwrap();
}

#[test]
fn a_change_of_capitals_is_undone_and_made_again() {
    let world = World::without_git(&[("readme.md", "text\n"), ("src/main.c", "code\n")]);
    let change = world.step(|| {
        rename(&world.work, "readme.md", "README.md");
        rename(&world.work, "src", "Src");
    });
    world.undo(&change).unwrap();
    assert_eq!(names(&world.work), ["readme.md", "src/main.c"]);
    world.apply(&[change]).unwrap();
    assert_eq!(names(&world.work), ["README.md", "Src/main.c"]);
    assert_eq!([world.read("README.md"), world.read("Src/main.c")], ["text\n", "code\n"]);
}

#[test]
fn a_new_file_never_replaces_one_with_other_capitals() {
    let world = World::without_git(&[("a", "1\n")]);
    let ignores_capitals = world.work.join("A").exists();
    let lower = world.isolated(|copy| write(&copy.join("notes"), "lower\n"));
    let upper = world.isolated(|copy| write(&copy.join("NOTES"), "upper\n"));
    let outcome = world.apply(&[lower, upper]);
    if ignores_capitals {
        assert_eq!(outcome.unwrap_err().code, "merge-conflict");
        assert_eq!(names(&world.work), ["a"]);
    } else {
        assert_eq!([world.read("notes"), world.read("NOTES")], ["lower\n", "upper\n"]);
    }
}

#[test]
fn a_file_is_not_put_into_a_folder_with_other_capitals() {
    let world = World::without_git(&[("a", "1\n")]);
    let ignores_capitals = world.work.join("A").exists();
    let change = world.isolated(|copy| write(&copy.join("docs/new"), "theirs\n"));
    write_all(&world.work, &[("Docs/own", "mine\n")]);
    assert_eq!(world.apply(&[change]).is_err(), ignores_capitals);
    assert_eq!(names(&world.work.join("Docs")), ["own"]);
}
