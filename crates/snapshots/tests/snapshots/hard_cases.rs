//! Nothing of the user's may be lost.

use std::{fs, os::unix::fs::symlink};

use turnwise_snapshots::{Change, ChangeKind, PatchOptions, Snapshots, in_repository};

use crate::support::{RUN, World, chmod, commit, files, git, init, permissions, write, write_all};

#[test]
fn staged_stashed_and_uncommitted_work_is_left_as_it_was() {
    let world = World::new(&[("a", "1\n"), ("b", "1\n")]);
    world.write("a", "stashed\n");
    world.git(&["stash", "-q"]);
    world.write("a", "staged\n");
    world.git(&["add", "a"]);
    write_all(&world.work, &[("a", "unstaged\n"), ("untracked", "mine\n")]);
    let before = world.everything();
    let change = world.step(|| {
        write_all(&world.work, &[("a", "agent\n"), ("new/file", "agent\n")]);
        fs::remove_file(world.work.join("untracked")).unwrap();
    });
    world.undo(&change).unwrap();
    assert_eq!(world.everything(), before);
}

#[test]
fn files_have_kinds_and_counts_and_the_patch_applies() {
    let world = World::new(&[("文件", "1\n2\n"), ("gone", "x\n"), ("secret", "s")]);
    let change = world.isolated(|copy| {
        write_all(copy, &[("文件", "1\nb\nc\n"), ("image", "\0\x01")]);
        fs::remove_file(copy.join("gone")).unwrap();
        chmod(&copy.join("secret"), 0o400);
    });
    let listed = world.snapshots.files(&change).unwrap();
    let listed: Vec<_> =
        listed.iter().map(|file| (&*file.path, file.kind, file.added, file.removed, file.binary)).collect();
    let expected = [
        ("gone", ChangeKind::Deleted, 0, 1, false),
        ("image", ChangeKind::Added, 0, 0, true),
        ("secret", ChangeKind::Modified, 0, 0, false),
        ("文件", ChangeKind::Modified, 2, 1, false),
    ];
    assert_eq!(listed, expected);

    let patch = |options| world.snapshots.patch(&change, &options).unwrap();
    let one = patch(PatchOptions { paths: vec!["文件".into()], ..PatchOptions::default() });
    assert!(!one.cut && one.bytes.starts_with("diff --git a/文件".as_bytes()) && one.bytes.ends_with(b"-2\n+b\n+c\n"));
    let short = patch(PatchOptions { limit: Some(30), ..PatchOptions::default() });
    assert_eq!((short.cut, &short.bytes[..]), (true, &b"diff --git a/gone b/gone\n"[..]));
    write(&world.beside("patch"), patch(PatchOptions { binary: true, ..PatchOptions::default() }).bytes);
    world.git(&["apply", "../patch"]);
    assert_eq!(world.snapshot().content(), change.after.content());
}

#[test]
fn an_undo_keeps_later_changes_and_a_conflict_changes_nothing() {
    let world = World::new(&[("a", "1\n2\n3\n4\n5\n"), ("b", "1\n")]);
    let change = world.step(|| write_all(&world.work, &[("a", "one\n2\n3\n4\n5\n"), ("b", "step\n")]));
    write_all(&world.work, &[("a", "one\n2\n3\n4\nfive\n"), ("b", "later\n")]);
    let before = world.everything();
    let error = world.undo(&change).unwrap_err();
    assert_eq!(
        (error.code, error.message.as_str()),
        ("merge-conflict", "nothing was changed, because of conflicts in: b")
    );
    assert_eq!(world.everything(), before);

    world.write("b", "step\n");
    fs::rename(world.work.join("a"), world.work.join("moved")).unwrap();
    world.undo(&change).unwrap();
    assert_eq!((world.read("moved"), world.read("b")), ("1\n2\n3\n4\nfive\n".into(), "1\n".into()));
}

#[test]
fn a_file_that_both_sides_turned_into_a_folder_has_the_files_of_both() {
    let world = World::new(&[("a", "1")]);
    let turn = |folder: &std::path::Path, name: &str| {
        fs::remove_file(folder.join("a")).unwrap();
        write(&folder.join("a").join(name), name);
    };
    let change = world.isolated(|copy| turn(copy, "theirs"));
    turn(&world.work, "ours");
    let merged = world.apply(&[change]).unwrap();
    assert_eq!(merged.change.after.content(), world.snapshot().content());
}

#[test]
fn a_file_that_was_ignored_before_the_step_is_never_deleted() {
    let world = World::new(&[(".gitignore", ".env\nbuild/\n")]);
    write_all(&world.work, &[(".env", "KEY"), ("build/out", "x"), (".venv/.gitignore", "*"), (".venv/lib", "x")]);
    write_all(&world.work, &[(".git/info/exclude", "notes"), ("notes", "x"), ("personal", "x")]);
    write(&world.beside("ignore"), "personal");
    world.git(&["config", "core.excludesFile", "../ignore"]);
    let before = files(&world.work);
    let change = world.step(|| {
        write_all(&world.work, &[(".gitignore", "hidden\n"), ("hidden", "new"), (".git/info/exclude", "")]);
        world.git(&["config", "--unset", "core.excludesFile"]);
        world.git(&["add", "--force", "."]);
    });
    assert_eq!(world.paths(&change), [".gitignore", "hidden"]);
    world.undo(&change).unwrap();
    assert_eq!(files(&world.work), before);
}

#[test]
fn the_files_are_those_that_git_does_not_ignore() {
    let rules = "\u{feff}*.log\r\n!keep.log\r\n/top\r\nfolder/\r\ndeep/*\r\n!deep/in\r\n{a,b}\r\n";
    let world = World::new(&[(".gitignore", rules), ("sub/.gitignore", "!*.log\nown")]);
    let names =
        "x.log keep.log top sub/top sub/y.log sub/own own folder/x sub/folder deep/out deep/in/x a {a,b} folder/forced";
    for name in names.split(' ') {
        world.write(name, name);
    }
    world.git(&["add", "--force", "folder/forced"]);
    for rules in [rules, "*.log\nsub/\n", ""] {
        world.write(".gitignore", rules);
        let mut expected: Vec<_> =
            world.git(&["ls-files", "-co", "--exclude-standard"]).lines().map(String::from).collect();
        expected.sort();
        let listing = world.snapshots.listing(&world.snapshot()).unwrap();
        assert_eq!(listing.into_iter().map(|(path, _)| path).collect::<Vec<_>>(), expected, "{rules}");
    }
}

#[test]
fn an_ignored_file_in_the_way_is_a_conflict() {
    let world = World::new(&[("file", "x")]);
    let change =
        world.isolated(|copy| write_all(copy, &[("same", "theirs"), ("folder", "theirs"), ("plain/x", "theirs")]));
    let mine = [("same", "mine"), ("folder/x", "mine"), ("plain", "mine")];
    world.write(".gitignore", "same\nfolder\nplain\n");
    for (path, content) in mine {
        world.write(path, content);
        let before = world.everything();
        assert_eq!(world.apply(std::slice::from_ref(&change)).unwrap_err().files.len(), 1, "{path}");
        assert_eq!(world.everything(), before);
        fs::remove_file(world.work.join(path)).unwrap();
    }
    world.apply(&[change]).unwrap();
}

#[test]
fn line_ends_and_files_of_lfs_are_kept_to_the_byte() {
    let attributes =
        "* text=auto eol=lf ident\n*.bin filter=lfs diff=lfs merge=lfs -text\n*.u working-tree-encoding=UTF-16\n";
    let world = World::new(&[]);
    write_all(&world.work, &[(".gitattributes", attributes), ("mixed", "a\r\nb\n$Id: 1 $\r"), ("odd.u", "abc")]);
    world.write("large.bin", vec![7; 9 << 20]);
    world.git(&["config", "core.autocrlf", "true"]);
    world.git(&["config", "filter.lfs.clean", "false"]);
    world.git(&["config", "filter.lfs.required", "true"]);
    let change = world.step(|| write_all(&world.work, &[("mixed", "a\nb\n"), ("large.bin", "small"), ("odd.u", "")]));
    world.undo(&change).unwrap();
    assert_eq!((world.read("mixed"), world.read("odd.u")), ("a\r\nb\n$Id: 1 $\r".into(), "abc".into()));
    assert!(fs::read(world.work.join("large.bin")).unwrap() == vec![7; 9 << 20]);
}

#[test]
fn a_private_file_comes_back_private_and_a_later_chmod_stays() {
    let world = World::new(&[("keys/key", "secret"), ("text", "1")]);
    chmod(&world.work.join("keys/key"), 0o600);
    chmod(&world.work.join("keys"), 0o700);
    let change = world.step(|| {
        fs::remove_dir_all(world.work.join("keys")).unwrap();
        world.write("text", "2");
    });
    chmod(&world.work.join("text"), 0o640);
    world.undo(&change).unwrap();
    assert_eq!(["keys", "keys/key", "text"].map(|path| permissions(&world.work.join(path))), [0o700, 0o600, 0o640]);
}

#[test]
fn a_chmod_of_every_file_is_a_change() {
    let world = World::new(&[("a", "1"), ("b", "1")]);
    let set_all = |mode| ["a", "b"].map(|path| chmod(&world.work.join(path), mode));
    set_all(0o600);
    let before = world.snapshot();
    set_all(0o666);
    let change = Change { before, after: world.snapshot() };
    assert_eq!(world.paths(&change), ["a", "b"]);
    world.undo(&change).unwrap();
    assert_eq!(permissions(&world.work.join("b")), 0o600);
}

#[test]
fn a_rewrite_of_the_same_size_and_time_is_seen() {
    let world = World::new(&[("a", "0")]);
    let time = fs::metadata(world.work.join("a")).unwrap().modified().unwrap();
    for digit in 1..6 {
        let change = world.step(|| {
            world.write("a", digit.to_string());
            fs::File::open(world.work.join("a")).unwrap().set_modified(time).unwrap();
        });
        assert_eq!(world.paths(&change), ["a"]);
    }
}

#[test]
fn no_link_is_followed() {
    let world = World::new(&[("folder/a", "inside"), ("file", "inside")]);
    write_all(&world.beside("outside"), &[("a", "outside")]);
    let outside = files(&world.beside("outside"));
    let before = world.everything();
    let edit = world.isolated(|copy| write(&copy.join("folder/new"), "theirs"));
    let linking = world.step(|| {
        fs::remove_dir_all(world.work.join("folder")).unwrap();
        fs::remove_file(world.work.join("file")).unwrap();
        symlink("../outside", world.work.join("folder")).unwrap();
        symlink(world.beside("outside/a"), world.work.join("file")).unwrap();
    });
    assert_eq!(world.apply(std::slice::from_ref(&edit)).unwrap_err().files, ["folder"]);
    world.write(".git/info/exclude", "folder");
    world.git(&["rm", "-rq", "--cached", "folder"]);
    assert_eq!(world.apply(&[edit]).unwrap_err().files, ["folder/new"]);
    world.undo(&linking).unwrap();
    assert_eq!(files(&world.beside("outside")), outside);
    assert!(files(&world.work).iter().all(|(path, thing)| before[path] == *thing));
}

#[test]
fn the_files_of_a_submodule_are_recorded_by_its_own_rules() {
    let world = World::new(&[(".gitignore", "*.log")]);
    let library = world.beside("library");
    write_all(&library, &[("code", "1"), ("kept.log", "1"), (".gitignore", "out")]);
    init(&library);
    world.git(&["submodule", "-q", "add", "../library", "lib"]);
    commit(&world.work);
    write_all(&world.work, &[("lib/code", "uncommitted"), ("lib/out", "ignored")]);
    let before = world.everything();
    let change =
        world.step(|| write_all(&world.work, &[("lib/code", "2"), ("lib/kept.log", "2"), ("lib/new.log", "2")]));
    assert_eq!(world.paths(&change), ["lib/code", "lib/kept.log", "lib/new.log"]);
    assert_eq!(
        world.snapshots.commit(&world.work, std::slice::from_ref(&change), "b", "m", &[]).unwrap_err().code,
        "branch-refused"
    );
    world.undo(&change).unwrap();
    assert_eq!(world.everything(), before);
    world.isolated(|copy| assert_eq!(fs::read_to_string(copy.join("lib/code")).unwrap(), "uncommitted"));
}

/// Undoes a step, applies an isolated one and commits it.
fn works_whole(world: &World, path_in_repository: &str) {
    let before = world.everything();
    let change = world.step(|| write_all(&world.work, &[("a", "step\n"), ("new", ""), ("x.log", "")]));
    assert_eq!(world.paths(&change), ["a", "new"]);
    fs::remove_file(world.work.join("x.log")).unwrap();
    world.undo(&change).unwrap();
    assert_eq!(world.everything(), before);
    let change = [world.isolated(|copy| {
        assert_eq!(files(copy), files(&world.work));
        write(&copy.join("b"), "isolated\n");
        commit(copy);
    })];
    assert_eq!(world.snapshots.commit(&world.work, &change, "result", "Add b", &[]).unwrap().files[0].path, "b");
    assert_eq!(world.git(&["show", &format!("result:{path_in_repository}")]), "isolated\n");
    world.git(&["fsck", "--strict"]);
    world.apply(&change).unwrap();
    assert_eq!(world.read("b"), "isolated\n");
}

#[test]
fn a_repository_needs_no_commit() {
    let world = World::without_git(&[("a", "1\n"), (".gitignore", "*.log")]);
    world.git(&["init", "-q"]);
    works_whole(&world, "b");
}

#[test]
fn a_repository_may_use_sha256_and_a_split_index() {
    let world = World::without_git(&[("a", "1\n"), (".gitignore", "*.log")]);
    world.git(&["init", "-q", "--object-format=sha256"]);
    commit(&world.work);
    world.git(&["update-index", "--split-index"]);
    works_whole(&world, "b");
}

#[test]
fn the_workspace_may_be_a_subfolder() {
    let mut world = World::new(&[("apps/web/a", "1\n"), (".gitignore", "/apps/web/*.log"), ("other", "1")]);
    world.work.push("apps/web");
    works_whole(&world, "apps/web/b");
    assert!(world.paths(&world.step(|| world.write("../../other", "2"))).is_empty());
}

#[test]
fn the_workspace_may_be_a_linked_worktree_or_a_shallow_clone() {
    let mut world = World::new(&[("a", "1\n"), (".gitignore", "*.log")]);
    commit(&world.work);
    world.git(&["worktree", "add", "-q", "../linked"]);
    git(&world.work, &["clone", "-q", "--depth=1", "--no-local", ".", "../shallow"]);
    for name in ["shallow", "linked"] {
        world.work = world.beside(name);
        works_whole(&world, "b");
    }
}

#[test]
fn a_folder_that_its_repository_ignores_is_recorded_like_one_without_git() {
    let mut world = World::new(&[(".gitignore", "*"), ("project/a", "1")]);
    world.work.push("project");
    assert_eq!(world.paths(&world.step(|| world.write("a", "2"))), ["a"]);
}

#[test]
fn a_folder_without_git_works_up_to_a_size() {
    let world = World::without_git(&[("a", "1")]);
    assert!(!in_repository(&world.work));
    let change = [world.isolated(|copy| write(&copy.join("a"), "2"))];
    world.apply(&change).unwrap();
    assert_eq!((world.read("a"), world.work.join(".git").exists()), ("2".into(), false));
    assert_eq!(world.snapshots.commit(&world.work, &change, "b", "m", &[]).unwrap_err().code, "branch-refused");
    fs::File::create(world.work.join("sparse")).unwrap().set_len(3 << 30).unwrap();
    assert_eq!(world.snapshots.snapshot(&world.work, RUN).unwrap_err().code, "workspace-too-large");
}

#[test]
fn a_store_in_the_workspace_is_not_recorded() {
    let mut world = World::new(&[("a", "1")]);
    world.snapshots = Snapshots::new(&world.work.join("home/store"));
    let change = world.step(|| write_all(&world.work, &[("a", "2"), ("home/store/turnwise.db", "x")]));
    assert_eq!(world.paths(&change), ["a"]);
}

#[test]
fn what_cannot_be_read_or_written_is_left_alone() {
    let world = World::new(&[("a", "1"), ("locked/b", "1")]);
    write_all(&world.work, &[("closed/x", "mine"), ("private", "mine")]);
    let set = |path: &str, mode| chmod(&world.work.join(path), mode);
    set("closed", 0);
    set("private", 0);
    let is_root = fs::read(world.work.join("private")).is_ok();
    let change = world.step(|| {
        set("closed", 0o755);
        set("private", 0o644);
        write_all(&world.work, &[("a", "2"), ("locked/b", "2")]);
    });
    // Permissions do not hold root back.
    if !is_root {
        assert_eq!(world.paths(&change), ["a", "locked/b"]);
        set("locked", 0o555);
        let before = world.everything();
        assert_eq!(world.undo(&change).unwrap_err().code, "snapshot-failed");
        assert_eq!(world.everything(), before);
        set("a", 0);
        assert_eq!(world.snapshots.snapshot_after(&world.work, &change.after, RUN).unwrap_err().files, ["a"]);
        assert_eq!(world.undo(&change).unwrap_err().files, ["a"]);
        set("a", 0o644);
        set("locked", 0o755);
    }
    world.undo(&change).unwrap();
    assert_eq!(["a", "closed/x", "private"].map(|path| world.work.join(path).exists()), [true; 3]);
}

#[test]
fn a_sparse_and_partial_clone_is_recorded_as_it_is_on_disk() {
    let mut world = World::new(&[("a", "1\n"), (".gitignore", "*.log"), ("far/away", "1")]);
    world.git(&["config", "uploadpack.allowFilter", "true"]);
    world.git(&["clone", "-q", "--no-local", "--filter=blob:none", "--sparse", ".", "../sparse"]);
    world.work = world.beside("sparse");
    world.git(&["sparse-checkout", "set", "--sparse-index", "near"]);
    works_whole(&world, "b");
    assert_eq!(world.git(&["diff", "--name-only", "HEAD", "result"]), "b\n");
    world.isolated(|copy| assert_eq!(git(copy, &["status", "--porcelain"]), "?? b\n"));
}

#[test]
fn an_undo_does_not_destroy_files_that_were_moved_in_from_where_nothing_is_recorded() {
    for has_snapshot_in_between in [false, true] {
        let world = World::new(&[(".gitignore", ".env\n/data\n"), ("plain", "1\n"), ("paper", "draft\n")]);
        write_all(&world.work, &[(".env", "key\n"), ("data/rows", "rows\n")]);
        write(&world.beside("download"), "pdf\n");
        if fs::metadata(world.beside("download")).unwrap().created().is_err() {
            return;
        }
        // The files must be older than the step by a tick of the file system's clock.
        std::thread::sleep(std::time::Duration::from_millis(30));
        let moves = [(".env", "env.txt"), ("data", "kept"), ("../download", "paper")];
        let rename = |from: &str, to: &str| fs::rename(world.work.join(from), world.work.join(to)).unwrap();
        let before = world.everything();
        let change = world.step(|| {
            for (from, to) in moves {
                rename(from, to);
            }
            rename("plain", "renamed");
            write_all(&world.work, &[("renamed", "2\n"), ("new", "new\n")]);
            if has_snapshot_in_between {
                world.snapshot();
            }
        });
        let after = world.everything();
        assert_eq!(world.undo(&change).unwrap_err().files, ["env.txt", "kept/rows", "paper"]);
        assert_eq!(world.everything(), after);
        world.undo(&world.step(|| world.write("env.txt", "other\n"))).unwrap();

        for (from, to) in moves {
            rename(to, from);
        }
        world.undo(&change).unwrap();
        assert_eq!(world.everything(), before);
    }
}

/// As `sed -i` does it.
fn replace(world: &World, path: &str) {
    world.write("temporary", "edited\n");
    fs::rename(world.work.join("temporary"), world.work.join(path)).unwrap();
}

#[test]
fn an_undo_does_not_destroy_files_that_were_moved_in_and_then_replaced() {
    let world = World::new(&[(".gitignore", ".env\n/data\n*.o\n*.key\n"), ("src/main.c", "1\n")]);
    let ignored = [".env", "data/rows", "src/main.o", "site.key"];
    write_all(&world.work, &ignored.map(|path| (path, "old\n")));
    if fs::metadata(world.work.join(".env")).unwrap().created().is_err() {
        return;
    }
    // The files must be older than the step by a tick of the file system's clock.
    std::thread::sleep(std::time::Duration::from_millis(30));
    let move_to = |from: &str, to: &str| fs::rename(world.work.join(from), world.work.join(to)).unwrap();
    let change = world.step(|| {
        move_to("site.key", "certificate");
        world.snapshot();
        replace(&world, "certificate");
        world.snapshot();
        move_to(".env", "env.txt");
        replace(&world, "env.txt");
        move_to("data", "kept");
        replace(&world, "kept/rows");
    });
    assert_eq!(world.undo(&change).unwrap_err().files, ["certificate", "env.txt", "kept/rows"]);

    // A recorded folder that is renamed, with its ignored files, holds nothing that would be lost.
    let change = world.step(|| {
        move_to("src", "lib");
        replace(&world, "lib/main.c");
        world.write("lib/new.c", "2\n");
    });
    world.undo(&change).unwrap();
    assert_eq!(world.read("src/main.c"), "1\n");
}
