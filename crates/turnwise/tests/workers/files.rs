//! How a job's files reach a worker, and how its changes come back.

use std::{
    fs::{self, File},
    path::PathBuf,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use crate::{
    farm::{BUCKET, Farm, Worker},
    jobs::{signal, visit},
    support::{Place, eventually, id, number_in_environment},
};

fn run(place: &Place) -> Value {
    place.run("run flow.yaml --json").line()
}

#[track_caller]
fn output_of(place: &Place) -> Value {
    place.run("run flow.yaml --json").ok().line()["output"].take()
}

fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn in_store(farm: &Farm, name: &str) -> PathBuf {
    farm.files.path().join("turnwise-files").join(name)
}

/// Its commands count their runs with `echo >> $COUNT`, and meet in the folder `$MEETING`.
fn counting_worker(farm: &Farm, args: &[&str]) -> Worker {
    let folder = farm.files.path().to_str().unwrap();
    farm.worker_with(args, &[("COUNT", &format!("{folder}/count")), ("MEETING", folder)])
}

fn commands_run(farm: &Farm) -> usize {
    fs::read_to_string(farm.files.path().join("count")).unwrap().lines().count()
}

#[test]
fn after_one_changed_file_a_restarted_worker_fetches_about_that_file_from_s3_for_any_engine() {
    let farm = Farm::new().through(&BUCKET);
    let (meter, (name, url)) = BUCKET.meter().unwrap();
    let mut worker = farm.worker_with(&[], &[(name, &url)]);
    let [first, second] = [(); 2].map(|()| {
        let place = farm.place("steps: [{ kind: exec, runs_on: QUEUE, command: 'cp src/7 copy' }]");
        for number in 0..300 {
            place.write(&format!("src/{number}"), noise(number, 5_000));
        }
        place
    });
    output_of(&first);
    assert!(meter.fetched() > 1_500_000);

    // A worker that is killed may leave a poll behind, to which Temporal would hand the next job.
    signal(worker.process.id(), "TERM");
    assert_eq!(worker.finish(), Some(0));
    worker.restart();
    for (seed, place) in [(1_000, &first), (1_001, &second)] {
        let before = meter.fetched();
        place.write("src/7", noise(seed, 100_000));
        output_of(place);
        assert!(fs::read(place.path("copy")).unwrap() == noise(seed, 100_000));
        let fetched = meter.fetched() - before;
        println!("After a changed file of 100,000 bytes, {fetched} were fetched");
        assert!((100_000..150_000).contains(&fetched), "{fetched}");
    }
}

/// `LARGE_MIB` sets the size of the file.
#[test]
fn a_large_file_goes_there_and_back_in_bounded_memory() {
    let mebibytes = number_in_environment("LARGE_MIB", 9) as usize;
    let farm = Farm::new().through(&BUCKET);
    let worker = farm.worker(&[]);
    let place = farm.place("steps: [{ kind: exec, runs_on: QUEUE, command: '(printf x; cat film) > longer' }]");
    let film = noise(1, 1 << 20).repeat(mebibytes);
    place.write("film", &film);
    output_of(&place);
    assert!(fs::read(place.path("longer")).unwrap()[1..] == film);
    if cfg!(target_os = "linux") {
        let status = fs::read_to_string(format!("/proc/{}/status", worker.process.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        let peak = peak.trim().parse::<usize>().unwrap() >> 10;
        println!("With a file of {mebibytes} MiB, the worker took {peak} MiB at most");
        assert!(peak < 250, "{peak}");
    }
}

#[test]
fn run_dir_and_carried_files_are_there_and_ignored_files_stay_on_their_side() {
    let farm = Farm::new();
    let _worker = farm.worker(&[]);
    let place = farm.place(
        r#"
steps:
  - { id: here, kind: exec, command: 'echo asked > {run.dir}/question; printf %s "$PWD/notes.txt"' }
  - id: there
    kind: exec
    runs_on: QUEUE
    command: |
      test ! -e .env
      if git status 2> /dev/null; then exit 9; fi
      {flow.dir}/answer.sh < {run.dir}/question > {run.dir}/answer
      mkdir dist
      echo built > dist/app
      test {up.here.stdout} -ef notes.txt
      printf %s "$PWD/notes.txt"
  - { id: back, kind: exec, command: 'cat {run.dir}/answer {up.there.stdout}; echo {up.there.left_behind}' }
files:
  answer.sh: { executable: true, text: "tr a-z A-Z\n" }"#,
    );
    place.write(".gitignore", ".env\ndist/\n");
    place.write(".env", "KEY=hunter2");
    place.write("notes.txt", "noted\n");
    let stdout = output_of(&place)["stdout"].take();
    let stdout = stdout.as_str().unwrap();
    assert!(stdout.starts_with("ASKED\nnoted\n") && stdout.contains("dist/"), "{stdout}");
    assert!(!place.path("dist").exists());
    let search = place.program("grep").args(["-r", "KEY=hunter2"]).arg(farm.files.path()).output().unwrap();
    assert_eq!(search.status.code(), Some(1));
}

#[test]
fn the_changes_of_a_command_that_fails_or_times_out_come_back_and_can_be_undone() {
    let farm = Farm::new();
    let _worker = farm.worker(&[]);
    let flow = |fields: &str| farm.place(&format!("steps: [{{ id: work, kind: exec, runs_on: QUEUE, {fields} }}]"));
    let place = flow("track: true, command: 'echo new > made; rm old; false'");
    place.write("old", "old");
    let failed = run(&place);
    assert_eq!(visit(&place, &id(&failed), "work")["output"]["changes"]["files"], json!(["made", "old"]));
    assert_eq!(["made", "old"].map(|name| place.read(name)), ["new\n", ""]);
    place.run(&format!("undo {}", id(&failed))).ok();
    assert_eq!(["made", "old"].map(|name| place.read(name)), ["", "old"]);

    let place = flow("undo_on_error: true, command: 'echo new > made; false'");
    assert_eq!(visit(&place, &id(&run(&place)), "work")["output"]["changes"]["undone"], true);
    assert!(!place.path("made").exists());

    // Under load, the time may be up before the command has written anything.
    let place = flow("timeout: 1s, command: 'echo new > made; echo written; sleep 600'");
    eventually("a time-out after the writing", || {
        let failed = visit(&place, &id(&run(&place)), "work");
        assert_eq!(failed["error"]["code"], "timeout");
        (failed["output"]["stdout"] == "written\n").then_some(())
    });
    assert_eq!(place.read("made"), "new\n");
}

#[test]
fn jobs_side_by_side_land_different_files_and_a_conflict_loses_nothing_even_with_a_retry() {
    let farm = Farm::new();
    let _worker = counting_worker(&farm, &["--jobs", "2"]);
    let place = |round: &str, file: &str| {
        farm.place(&format!(
            "
steps:
  - kind: each
    items: [a, b]
    concurrency: 2
    collect: settled
    do:
      kind: exec
      runs_on: QUEUE
      retry: 2
      command: |
        touch $MEETING/{round}-{{item}}
        until test -e $MEETING/{round}-a -a -e $MEETING/{round}-b; do sleep 0.05; done
        echo {{item}} > {file}"
        ))
    };
    let apart = place("apart", "{item}.txt");
    output_of(&apart);
    assert_eq!(["a.txt", "b.txt"].map(|name| apart.read(name)), ["a\n", "b\n"]);

    let same = place("same", "same.txt");
    let done = run(&same);
    let error = &done["output"]["failed"][0]["error"];
    assert_eq!(error["code"], "merge-conflict", "{done}");
    let (_, aside) = error["message"].as_str().unwrap().split_once("The files that it wrote are in ").unwrap();
    let mut both = [same.read("same.txt"), same.read(&format!("{aside}/same.txt"))];
    both.sort();
    assert_eq!(both, ["a\n", "b\n"]);
}

#[test]
fn isolated_items_that_call_a_flow_have_their_own_changes_and_are_cached() {
    let farm = Farm::new();
    let _worker = counting_worker(&farm, &[]);
    let place = farm.place(
        "
steps:
  - id: all
    kind: each
    items: [a, b]
    isolate: true
    cache: { files: ['{item}.in'] }
    do: { kind: call, flow: shout, inputs: { name: '{item}' } }
  - { kind: apply, changes: up.all.results }",
    );
    let inner = "
inputs: { name: { type: string } }
steps:
  - { kind: exec, command: 'cp {input.name}.in begun' }
  - { kind: exec, runs_on: QUEUE, command: 'echo >> $COUNT; tr a-z A-Z < begun > {input.name}.out; rm begun' }";
    place.write("shout.yaml", inner.replace("QUEUE", &farm.queue));
    place.write("a.in", "first");
    place.write("b.in", "second");
    let done = place.run("run flow.yaml --json").ok().line();
    assert_eq!(done["output"]["files"], json!(["a.out", "b.out"]));
    assert_eq!(["a.out", "b.out", "begun"].map(|name| place.read(name)), ["FIRST", "SECOND", ""]);
    place.run(&format!("undo {}", id(&done))).ok();
    assert!(!place.path("a.out").exists());

    place.write("b.in", "third");
    output_of(&place);
    assert_eq!(["a.out", "b.out"].map(|name| place.read(name)), ["FIRST", "THIRD"]);
    assert_eq!(commands_run(&farm), 3);
}

#[test]
fn the_cache_knows_of_a_file_that_a_job_wrote_with_the_content_that_it_had() {
    let farm = Farm::new();
    let _worker = counting_worker(&farm, &[]);
    let place = farm.place(
        "steps: [{ kind: exec, runs_on: QUEUE, cache: { files: [in] }, command: 'echo >> $COUNT; rm -f out; cp in out' }]",
    );
    place.write("in", "same");
    place.write("out", "same");
    output_of(&place);
    output_of(&place);
    assert_eq!(commands_run(&farm), 1);
    fs::remove_file(place.path("out")).unwrap();
    output_of(&place);
    assert_eq!(place.read("out"), "same");
}

#[test]
fn a_store_that_is_emptied_while_a_job_waits_is_filled_again_and_what_is_old_is_swept() {
    let farm = Farm::new();
    let place = farm.place("steps: [{ kind: exec, runs_on: QUEUE, command: 'echo >> $COUNT; cat data' }]");
    place.write("data", "whole");
    let started = place.start("run flow.yaml --json");
    eventually("the workspace in the store", || {
        let mut objects = fs::read_dir(in_store(&farm, "bundles")).ok()?.flatten().map(|entry| entry.path());
        // A name with `#` is that of an object that is still being written.
        fs::remove_file(objects.find(|path| !path.to_str().unwrap().contains('#'))?).ok()
    });
    let old = [in_store(&farm, "bundles/old"), farm.files.path().join("not-ours")];
    for path in &old {
        File::create(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(31 * 24 * 3600)).unwrap();
    }
    let _worker = counting_worker(&farm, &[]);
    assert_eq!(started.finish().ok().line()["output"]["stdout"], "whole");
    assert_eq!(commands_run(&farm), 1);
    eventually("the sweep", || (!old[0].exists()).then_some(()));
    assert!(old[1].exists());
}

#[test]
fn a_worker_refuses_a_store_that_it_cannot_use_without_repeating_a_key() {
    let farm = Farm::new().through(&BUCKET);
    for (name, value, saying) in [
        ("TURNWISE_FILES", "/no/scheme", "must be a URL"),
        ("TURNWISE_FILES", "s3://key:hunter2@turnwise", "must be a URL"),
        ("AWS_SECRET_ACCESS_KEY", "hunter2", "cannot be used"),
        ("TURNWISE_WORKER_DISK", "lots", "whole number"),
    ] {
        let mut worker = farm.worker_with(&[], &[(name, value)]);
        assert_eq!(worker.finish(), Some(1));
        assert!(worker.log().contains(saying) && !worker.log().contains("hunter2"), "{}", worker.log());
    }
}
