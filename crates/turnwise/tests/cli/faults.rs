//! A store that is damaged, shared, or on a disk that fails it.

use std::{fs, os::unix::fs::PermissionsExt};

use rusqlite::config::DbConfig;

use crate::support::{Place, STORE, TURNWISE};

const HOME: &str = ".dsh/turnwise";
const FLOW: &str = "steps: { note: { kind: exec, command: echo ran >> ran } }";

fn with_one_run() -> Place {
    let place = Place::new(FLOW);
    place.run("run flow.yaml").ok();
    fs::remove_file(place.path("ran")).unwrap();
    place
}

#[track_caller]
fn refused_and_untouched(place: &Place, code: &str) {
    let files = || [STORE, &format!("{STORE}-wal")].map(|name| fs::read(place.path(name)).unwrap_or_default());
    let before = files();
    for line in ["run flow.yaml", "runs"] {
        place.run(line).fails(code).fails("turnwise.db");
    }
    assert!(files() == before, "the store was changed");
    assert_eq!(place.read("ran"), "");
}

#[test]
fn a_damaged_store_is_named_and_left_untouched() {
    let damages: [fn(&mut Vec<u8>); 5] = [
        |bytes| bytes.fill(0),
        |bytes| bytes[..16].fill(b'x'),
        |bytes| bytes[4096..].fill(0),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.truncate(60),
    ];
    for damage in damages {
        let place = with_one_run();
        place.store().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        let mut bytes = fs::read(place.path(STORE)).unwrap();
        damage(&mut bytes);
        place.write(STORE, bytes);
        refused_and_untouched(&place, "store-damaged");
    }
}

#[test]
fn another_programs_database_is_left_untouched() {
    let place = Place::new(FLOW);
    place.write(STORE, "");
    place.store().execute_batch("CREATE TABLE recipes (name)").unwrap();
    refused_and_untouched(&place, "store-damaged");
}

#[test]
fn a_newer_store_is_left_untouched_even_if_its_writer_crashed() {
    for crashed in [false, true] {
        let place = with_one_run();
        let newer = place.store();
        newer.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, crashed).unwrap();
        newer.pragma_update(None, "user_version", 9999).unwrap();
        drop(newer);
        refused_and_untouched(&place, "store-newer");
    }
}

#[test]
fn a_dozen_processes_can_open_a_new_store_at_once() {
    for _ in 0..3 {
        let place = Place::new(FLOW);
        let started: Vec<_> = (0..12).map(|_| place.start("run flow.yaml")).collect();
        started.into_iter().for_each(|process| drop(process.finish().ok()));
        assert_eq!(place.read("ran").lines().count(), 12);
        assert_eq!(place.run("runs --json --status done").lines().len(), 12);
    }
}

#[test]
fn only_the_owner_can_read_the_store_whatever_the_umask() {
    // Listed from inside a step, while the journal, the locks and the scratch folder exist.
    let listing = format!("steps: {{ list: {{ kind: exec, command: 'ls -lA {HOME} > listing' }} }}");
    for folder_exists in [false, true] {
        let place = Place::new(&listing);
        if folder_exists {
            fs::create_dir_all(place.path(HOME)).unwrap();
        }
        let run = place.program("sh").args(["-c", "umask 0; \"$0\" run flow.yaml", TURNWISE]).output().unwrap();
        assert!(run.status.success(), "{run:?}");
        let listing = place.read("listing");
        assert!(listing.contains("turnwise.db-wal"), "{listing}");
        assert!(listing.lines().skip(1).all(|entry| &entry[4..10] == "------"), "{listing}");
        if !folder_exists {
            assert_eq!(fs::metadata(place.path(HOME)).unwrap().permissions().mode() & 0o777, 0o700);
        }
    }
}

/// These use bubblewrap for a disk of their own, and strace.
#[cfg(target_os = "linux")]
mod linux {
    use super::*;
    use crate::support::Done;

    /// Runs a script, in which `$0` is turnwise, with these further mounts and without root's powers over files.
    fn confined(place: &Place, mounts: &[&str], script: &str) -> Done {
        let mut bwrap = place.program("bwrap");
        bwrap.args(["--dev-bind", "/", "/", "--cap-drop", "ALL"]).args(mounts).arg(place.path(HOME));
        bwrap.args(["sh", "-c", script, TURNWISE]).output().unwrap().into()
    }

    #[test]
    fn a_full_disk_halts_the_run_and_it_resumes_once_there_is_room() {
        let place = Place::new(&format!(
            "steps:
              before: {{ kind: exec, command: 'echo before >> ran; echo {{run.id}} > id', next: fill }}
              fill: {{ kind: exec, command: 'mkdir once && cat /dev/zero > {HOME}/ballast || true', next: after }}
              after: {{ kind: exec, command: echo after >> ran }}"
        ));
        fs::create_dir_all(place.path(HOME)).unwrap();
        let script = format!(
            r#"for name in during later; do "$0" run flow.yaml 2> $name; echo "exit $?" >> $name; done
               cp ran ran-while-full && rm {HOME}/ballast && "$0" resume $(cat id)"#
        );
        confined(&place, &["--size", "4000000", "--tmpfs"], &script).ok();
        for said in ["during", "later"].map(|name| place.read(name)) {
            assert!(said.contains("disk-full") && said.ends_with("exit 1\n"), "{said}");
        }
        assert_eq!(place.read("ran-while-full"), "before\n");
        assert_eq!(place.read("ran"), "before\nafter\n");
    }

    #[test]
    fn a_read_only_folder_is_refused_before_anything_runs() {
        let new = Place::new(FLOW);
        fs::create_dir_all(new.path(HOME)).unwrap();
        for place in [new, with_one_run()] {
            let home = place.path(HOME).display().to_string();
            let by_mode =
                format!(r#"chmod -R a-w {HOME}; "$0" run flow.yaml; code=$?; chmod -R u+w {HOME}; exit $code"#);
            confined(&place, &["--ro-bind", &home], r#""$0" run flow.yaml"#).fails("store-unwritable").fails(&home);
            confined(&place, &["--bind", &home], &by_mode).fails("store-unwritable").fails(&home);
            assert_eq!(place.read("ran"), "");
            place.run("run flow.yaml").ok();
        }
    }

    #[test]
    fn each_commands_start_is_synced_before_it_runs_with_one_sync_a_step() {
        const STEPS: usize = 20;
        let step = |n| format!("  s{n}: {{ kind: exec, argv: ['true', '{{input.word}}-{n}-'], next: s{} }}\n", n + 1);
        let steps: String = (0..STEPS).map(step).collect();
        let place = with_one_run();
        place.write("flow.yaml", format!("inputs: {{ word: {{}} }}\nsteps:\n{steps}  s{STEPS}: {{ kind: output }}"));
        let mut strace = place.program("strace");
        strace.args("-f -y -s 8192 -o trace -e trace=pwrite64,fsync,fdatasync,execve".split(' '));
        Done::from(strace.args([TURNWISE, "run", "flow.yaml", "-i", "word=filled"]).output().unwrap()).ok();

        let trace = place.read("trace");
        let on_journal = |line: &str, call| line.contains(call) && line.contains("turnwise.db-wal>");
        let syncs: Vec<_> = trace.lines().enumerate().filter(|(_, line)| on_journal(line, "sync(")).collect();
        for n in 0..STEPS {
            // Only the record of the step's start holds the filled argument.
            let word = format!("filled-{n}-");
            let written = trace.lines().position(|line| on_journal(line, "pwrite64(") && line.contains(&word)).unwrap();
            let executed = trace.lines().position(|line| line.contains("execve(") && line.contains(&word)).unwrap();
            assert!(syncs.iter().any(|(at, _)| (written..executed).contains(at)), "step {n} ran before its sync");
        }
        println!("{} syncs of the journal for {STEPS} commands", syncs.len());
        assert!(syncs.len() <= STEPS + 5, "{} syncs", syncs.len());
    }
}
