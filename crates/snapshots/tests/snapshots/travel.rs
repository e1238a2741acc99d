//! A workspace goes to a worker's folder through a bucket in memory, and the changes come back.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::Path,
    sync::{Mutex, MutexGuard},
    thread,
    time::Duration,
};

use turnwise_snapshots::{
    Bucket, Error, FILES_MISSING, JobChanges, JobFolder, JobRequest, Merged, Object, Parcel, Piece, Result, Snapshots,
};

use crate::support::{RUN, World, chmod, count, files, git, init, permissions, write, write_all};

#[derive(Default)]
struct Memory(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    objects: BTreeMap<String, Vec<u8>>,
    traffic: Traffic,
    /// How many more objects may be put or got before the line breaks.
    breaks_after: Option<usize>,
}

#[derive(Debug, Default)]
struct Traffic {
    requests: usize,
    sent: usize,
    fetched: usize,
}

impl Memory {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    /// Since it was last asked.
    fn traffic(&self) -> Traffic {
        std::mem::take(&mut self.contents().traffic)
    }

    fn request(&self) -> Result<MutexGuard<'_, Contents>> {
        let mut contents = self.contents();
        contents.traffic.requests += 1;
        if contents.breaks_after == Some(0) {
            return Err(Error {
                code: "broken",
                message: turnwise_words::Words::verbatim("broken"),
                files: Vec::new(),
            });
        }
        contents.breaks_after = contents.breaks_after.map(|left| left - 1);
        Ok(contents)
    }
}

impl Bucket for Memory {
    fn lacks(&self, objects: &[Object]) -> Result<Vec<bool>> {
        let mut contents = self.contents();
        contents.traffic.requests += objects.len();
        let size_of = |name| contents.objects.get(name).map(|bytes: &Vec<u8>| bytes.len() as u64);
        Ok(objects.iter().map(|object| size_of(&object.name) != Some(object.size)).collect())
    }

    fn put(&self, objects: Vec<(String, Vec<u8>)>) -> Result<()> {
        for (name, bytes) in objects {
            let mut contents = self.request()?;
            contents.traffic.sent += bytes.len();
            contents.objects.insert(name, bytes);
        }
        Ok(())
    }

    fn get(&self, pieces: &[Piece]) -> Result<Vec<Option<Vec<u8>>>> {
        let get = |Piece { name, range }: &Piece| {
            let mut contents = self.request()?;
            contents.traffic.fetched += (range.end - range.start) as usize;
            let range = range.start as usize..range.end as usize;
            Ok(contents.objects.get(name).and_then(|bytes| bytes.get(range)).map(<[u8]>::to_vec))
        };
        pieces.iter().map(get).collect()
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.contents().objects.remove(name);
        Ok(())
    }
}

struct Trip {
    world: World,
    bucket: Memory,
}

impl Trip {
    fn of(world: World) -> Self {
        Self { world, bucket: Memory::default() }
    }

    fn send(&self) -> Parcel {
        self.world.snapshots.send(&self.bucket, &self.world.snapshot()).unwrap()
    }

    /// Each is as new as after a restart.
    fn worker(&self) -> Snapshots {
        Snapshots::new(&self.world.beside("worker"))
    }

    fn try_take(&self, parcel: &Parcel, project: &str, setup: Option<&str>) -> Result<JobFolder> {
        self.worker().take_job_folder(&self.bucket, &JobRequest { project, name: "work", parcel, setup })
    }

    fn take(&self) -> JobFolder {
        self.try_take(&self.send(), "project", None).unwrap()
    }

    fn job(&self, command: impl FnOnce(&Path)) -> JobChanges {
        let folder = self.take();
        command(folder.path());
        folder.send_changes(&self.bucket).unwrap()
    }

    fn merge(&self, changes: &JobChanges) -> Result<Merged> {
        for parcel in &changes.parcels {
            self.world.snapshots.fetch(&self.bucket, parcel, RUN)?;
        }
        self.world.apply(&[changes.change().unwrap()])
    }
}

fn noise(seed: u64, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn write_odd_things(folder: &Path) {
    write_all(folder, &[("crlf.txt", "\u{feff}a\r\nb\r\n"), ("nothing", ""), ("run.sh", "x"), ("own/key", "k")]);
    write_all(folder, &[("报告 \"1\"\n.txt", "odd"), (":-\\", "odd"), ("twin", "odd")]);
    write(&folder.join("film"), noise(folder.as_os_str().len() as u64, 300_000));
    if cfg!(target_os = "linux") {
        write(&folder.join(OsStr::from_bytes(b"latin-\xe9")), "bytes");
    }
    chmod(&folder.join("run.sh"), 0o755);
    chmod(&folder.join("own/key"), 0o600);
    chmod(&folder.join("own"), 0o700);
    symlink("/nowhere", folder.join("link")).unwrap();
    fs::create_dir_all(folder.join("empty/inner")).unwrap();
}

#[test]
fn modes_links_empty_folders_and_odd_names_survive_both_ways() {
    let trip = Trip::of(World::without_git(&[("gone", "1"), ("becomes-folder", "2"), ("becomes-file/a", "3")]));
    write_odd_things(&trip.world.work);
    let folder = trip.take();
    let there = folder.path();
    assert_eq!(files(there), files(&trip.world.work));
    assert_eq!(permissions(&there.join("own")), 0o700);
    assert_eq!(folder.send_changes(&trip.bucket).unwrap(), JobChanges::default());

    fs::remove_file(there.join("gone")).unwrap();
    fs::remove_file(there.join("becomes-folder")).unwrap();
    write_odd_things(&there.join("becomes-folder"));
    fs::remove_dir_all(there.join("becomes-file")).unwrap();
    write(&there.join("becomes-file"), "4");
    chmod(&there.join("twin"), 0o640);
    trip.merge(&folder.send_changes(&trip.bucket).unwrap()).unwrap();
    assert_eq!(files(&trip.world.work), files(there));
}

#[test]
fn a_file_that_is_written_with_its_own_content_is_told_of() {
    let trip = Trip::of(World::without_git(&[("same", "1"), ("other", "1"), ("untouched", "1")]));
    let changes = trip.job(|there| {
        write_all(there, &[("new", "1"), ("other", "2")]);
        fs::rename(there.join("new"), there.join("same")).unwrap();
    });
    assert_eq!(changes.rewritten, ["same"]);
}

#[test]
fn an_empty_workspace_travels() {
    let trip = Trip::of(World::without_git(&[]));
    trip.merge(&trip.job(|there| write(&there.join("a"), "1"))).unwrap();
    trip.merge(&trip.job(|there| fs::remove_file(there.join("a")).unwrap())).unwrap();
    assert!(files(&trip.world.work).is_empty());
}

#[test]
fn after_one_changed_file_about_that_file_is_fetched_whoever_sends_it() {
    let many = count("FILES", 1_000) as usize;
    let trip = Trip::of(World::without_git(&[]));
    for number in 0..many {
        trip.world.write(format!("src/{}/file-{number}.rs", number % 30), noise(number as u64, 2_000));
    }
    drop(trip.take());
    let first = trip.bucket.traffic();
    assert!(first.requests < many / 8, "{first:?}");

    drop(trip.take());
    let same = trip.bucket.traffic();
    assert_eq!((same.sent, same.fetched), (0, 0));

    trip.world.write("src/7/file-7.rs", noise(u64::MAX, 50_000));
    trip.world.write("src/7/added.rs", "");
    let other_engine = Snapshots::new(&trip.world.beside("other"));
    let parcel = other_engine.send(&trip.bucket, &other_engine.snapshot(&trip.world.work, RUN).unwrap()).unwrap();
    let folder = trip.try_take(&parcel, "project", None).unwrap();
    let changed = trip.bucket.traffic();
    println!("{many} files. First: {first:?}. After a change: {changed:?}");
    assert!((50_000..80_000).contains(&changed.fetched) && changed.sent < 700_000, "{changed:?}");
    assert_eq!(files(folder.path()), files(&trip.world.work));
}

#[test]
fn jobs_that_begin_together_have_a_folder_each_and_fetch_once() {
    let trip = Trip::of(World::without_git(&[]));
    trip.world.write("data", noise(1, 100_000));
    let parcel = trip.send();
    let folders = thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(|| trip.try_take(&parcel, "project", None).unwrap()))
            .map(|job| job.join().unwrap())
    });
    assert!(trip.bucket.traffic().fetched < 101_000);
    for (number, folder) in folders.iter().enumerate() {
        write(&folder.path().join(format!("made-{number}")), "1");
        let changes = folder.send_changes(&trip.bucket).unwrap();
        assert_eq!(trip.merge(&changes).unwrap().files.len(), 1);
    }
    assert_eq!(files(&trip.world.work).len(), 4);
}

#[test]
fn a_broken_transfer_leaves_nothing_that_is_trusted_and_a_large_file_goes_on_in_parts() {
    let trip = Trip::of(World::without_git(&[("a", "1")]));
    let film = noise(1, 9 << 20);
    trip.world.write("film", &film);
    trip.bucket.contents().breaks_after = Some(1);
    assert_eq!(trip.world.snapshots.send(&trip.bucket, &trip.world.snapshot()).unwrap_err().code, "broken");
    trip.bucket.contents().breaks_after = None;
    trip.bucket.traffic();
    let parcel = trip.send();
    assert!(trip.bucket.traffic().sent < 2 << 20);

    trip.bucket.contents().breaks_after = Some(3);
    assert_eq!(trip.try_take(&parcel, "project", None).err().unwrap().code, "broken");
    trip.bucket.contents().breaks_after = None;
    assert!(fs::read(trip.take().path().join("film")).unwrap() == film);
}

#[test]
fn whatever_the_bucket_loses_or_damages_is_noticed_and_mended_by_sending_again() {
    let harms: [fn(&mut Vec<u8>); 3] = [|bytes| bytes[3] ^= 1, |bytes| *bytes.last_mut().unwrap() ^= 1, Vec::clear];
    for (harm, kind) in harms.into_iter().flat_map(|harm| [(harm, "bundles/"), (harm, "parts/")]) {
        let trip = Trip::of(World::without_git(&[("a", "small")]));
        trip.world.write("film", noise(1, 300_000));
        let parcel = trip.send();
        harm(trip.bucket.contents().objects.iter_mut().find(|(name, _)| name.starts_with(kind)).unwrap().1);
        assert_eq!(trip.try_take(&parcel, "project", None).err().unwrap().code, FILES_MISSING);
        assert_eq!(files(trip.take().path()), files(&trip.world.work));
    }
}

#[test]
fn a_result_cannot_write_outside_the_folder_or_into_git() {
    let trip = Trip::of(World::new(&[("a", "1")]));
    let changes = trip.job(|there| write(&there.join("XXXX/hook"), "x"));
    let honest = &changes.parcels[0];
    // A parcel ends with the hash of its top list and that list's length.
    let encoded = postcard::to_allocvec(honest).unwrap();
    let object = trip.bucket.contents().objects[&honest.top_object()].clone();
    let hash = blake3::Hash::from_hex(&honest.top_object()["bundles/".len()..]).unwrap();
    let length = (1..=object.len()).find(|&length| blake3::hash(&object[..length]) == hash).unwrap();
    let replaced = |bytes: &[u8], from: &[u8], to: &[u8]| {
        let at = bytes.windows(from.len()).position(|window| window == from).unwrap();
        [&bytes[..at], to, &bytes[at + from.len()..]].concat()
    };
    let before = trip.world.everything();
    for (name, reason) in [(".git", "refused"), (".GIT", "refused"), ("../x", "refused"), ("YYYY", "not that of")] {
        let object = replaced(&object, b"XXXX", name.as_bytes());
        let encoded = replaced(&encoded, hash.as_bytes(), blake3::hash(&object[..length]).as_bytes());
        let parcel: Parcel = postcard::from_bytes(&encoded).unwrap();
        trip.bucket.put(vec![(parcel.top_object(), object)]).unwrap();
        let error = trip.merge(&JobChanges { parcels: vec![parcel], ..JobChanges::default() }).unwrap_err();
        assert!(error.to_string().contains(reason), "{name}: {error}");
    }
    assert_eq!(trip.world.everything(), before);
}

#[test]
fn ignored_files_stay_where_they_are_and_only_caches_reach_the_projects_next_job() {
    let rules = ".env\ndist/\ntarget/\nnode_modules/\n";
    let trip = Trip::of(World::new(&[(".gitignore", rules), (".env", "KEY=hunter2"), ("dist/kept", "1"), ("a", "1")]));
    trip.world.git(&["add", "--force", "dist/kept"]);
    let changes = trip.job(|there| {
        assert!(!there.join(".env").exists() && !there.join(".git").exists());
        write_all(there, &[(".env", "KEY=other"), ("dist/app", "1"), ("node_modules/a", "1")]);
        write_all(there, &[("target/CACHEDIR.TAG", ""), ("target/app", "1")]);
        git(there, &["init", "-q", "--template="]);
    });
    assert_eq!(changes.left_behind, [".env", ".git/", "dist/app", "node_modules/", "target/"]);
    assert_eq!(changes.change(), None);
    let holds_secret = |bytes: &Vec<u8>| bytes.windows(4).any(|window| window == b"KEY=");
    assert!(!trip.bucket.contents().objects.values().any(holds_secret));

    let which_of = |there: &Path| {
        [".env", ".git", "dist/app", "dist/kept", "node_modules/a", "target/app"].map(|path| there.join(path).exists())
    };
    let other = trip.try_take(&trip.send(), "another project", None).unwrap();
    assert_eq!(which_of(other.path()), [false, false, false, true, false, false]);
    let changes = trip.job(|there| assert_eq!(which_of(there), [false, false, false, true, true, true]));
    assert_eq!(changes, JobChanges::default());
}

#[test]
fn what_a_job_moves_or_packs_into_an_ignored_file_comes_back_with_the_deletion() {
    let rules = (".gitignore", "done/\n*.gz\n*.pyc\n");
    let trip = Trip::of(World::new(&[rules, ("moved", "1"), ("copied", "22"), ("a.txt", "333"), ("talks/b", "4444")]));
    let changes = trip.job(|there| {
        write_all(there, &[("done/copied", "22"), ("a.txt.gz", "a"), ("talks.tar.gz", "b")]);
        write_all(there, &[("done/log", "other"), ("lib/a.pyc", "other")]);
        fs::rename(there.join("moved"), there.join("done/renamed")).unwrap();
        for deleted in ["copied", "a.txt", "talks/b"] {
            fs::remove_file(there.join(deleted)).unwrap();
        }
    });
    assert_eq!(changes.left_behind, ["done/log", "lib/a.pyc"]);
    let merged: Vec<String> = trip.merge(&changes).unwrap().files.into_iter().map(|file| file.path).collect();
    for kept in ["done/renamed", "done/copied", "a.txt.gz", "talks.tar.gz"] {
        assert!(merged.iter().any(|path| path == kept), "{kept} in {merged:?}");
    }
    trip.job(|there| assert!(!there.join("done").exists() && !there.join("moved").exists()));
}

#[test]
fn a_folder_is_reset_whatever_the_last_job_did_to_it() {
    let trip = Trip::of(World::without_git(&[(".gitignore", "node_modules/\n"), ("a", "1"), ("src/b", "2")]));
    let elsewhere = trip.world.beside("elsewhere");
    write(&elsewhere.join("precious"), "1");
    let mischief: [&dyn Fn(&Path); 4] = [
        &|there| write_all(there, &[("a", "changed"), ("new/c", "3"), ("../Cargo.toml", "")]),
        &|there| chmod(&there.join("src"), 0o700),
        &|there| {
            write(&there.join("gone/node_modules/x"), "1");
            init(&there.join("src"));
        },
        &|there| {
            fs::remove_dir_all(there).unwrap();
            symlink(&elsewhere, there).unwrap();
        },
    ];
    for command in mischief {
        command(trip.take().path());
        let folder = trip.take();
        assert_eq!(files(folder.path()), files(&trip.world.work));
        assert_eq!(permissions(&folder.path().join("src")), permissions(&trip.world.work.join("src")));
        assert!(!folder.path().join("src/.git").exists() && !folder.path().join("../Cargo.toml").exists());
    }
    assert!(elsewhere.join("precious").exists());
}

#[test]
fn what_a_setup_writes_stays_for_the_same_setup_and_is_no_part_of_a_change() {
    let trip = Trip::of(World::without_git(&[(".gitignore", "vendor/\n"), ("lock", "1")]));
    let parcel = trip.send();
    let take = |setup| trip.try_take(&parcel, "project", setup).unwrap();
    let mut folder = take(Some("install"));
    assert!(folder.needs_setup());
    write_all(folder.path(), &[("vendor/lib", "1"), ("lock", "2")]);
    folder.finish_setup().unwrap();
    write(&folder.path().join("made"), "1");
    trip.merge(&folder.send_changes(&trip.bucket).unwrap()).unwrap();
    assert_eq!([trip.world.read("lock"), trip.world.read("made")], ["1", "1"]);
    drop(folder);

    let folder = take(Some("install"));
    assert!(!folder.needs_setup() && folder.path().join("vendor/lib").exists() && !folder.path().join("made").exists());
    assert_eq!(fs::read_to_string(folder.path().join("lock")).unwrap(), "2");
    drop(folder);
    let folder = take(Some("another"));
    assert!(folder.needs_setup() && !folder.path().join("vendor").exists());
}

#[test]
fn tidying_removes_the_free_folders_that_do_not_fit_and_their_snapshots() {
    let trip = Trip::of(World::without_git(&[]));
    trip.world.write("data", noise(1, 200_000));
    let held = trip.take();
    trip.world.write("data", noise(2, 200_000));
    let free = trip.take().path().to_owned();
    let year = Duration::from_secs(365 * 24 * 3600);
    trip.worker().tidy_job_folders(u64::MAX, year).unwrap();
    assert!(free.exists());
    trip.worker().tidy_job_folders(0, year).unwrap();
    assert!(!free.exists());
    write(&held.path().join("made"), "1");
    trip.merge(&held.send_changes(&trip.bucket).unwrap()).unwrap();

    drop(held);
    trip.worker().tidy_job_folders(0, year).unwrap();
    let entries = walkdir::WalkDir::new(trip.world.beside("worker")).into_iter().flatten();
    let sizes = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.metadata().unwrap().len());
    assert!(sizes.sum::<u64>() < 10_000);
    assert_eq!(files(trip.take().path()), files(&trip.world.work));
}

#[test]
fn a_workspace_and_its_copies_are_one_project_of_one_store() {
    let world = World::without_git(&[("a", "1")]);
    let project = world.snapshots.project_of(&world.work).unwrap();
    assert_eq!(world.snapshots.project_of(&world.take(&world.snapshot(), "item").path).unwrap(), project);
    assert_ne!(Snapshots::new(&world.beside("other")).project_of(&world.work).unwrap(), project);
    assert_ne!(world.snapshots.project_of(&world.beside("other")).unwrap(), project);
}
