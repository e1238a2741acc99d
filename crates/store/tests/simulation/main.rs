//! Random flows on two engines that share one real store, with crashes around every commit, people who steer the runs,
//! and late, repeated and lost answers. `SEEDS=100000` makes the long run, and `TRACE=1` prints every event.

mod cache;
mod checks;
mod copies;
mod engine;
mod flows;
mod host;
mod people;
mod stages;
mod workers;
mod world;

use std::{env, panic::AssertUnwindSafe, path::Path};

use fastrand::Rng;
use tempfile::TempDir;
use turnwise_store::Store;

use crate::{
    cache::Cache,
    flows::Flows,
    world::{Troubles, World},
};

const DEFAULT_SEEDS: u64 = 100;
const FAILURES_SHOWN: usize = 8;

fn simulate(seed: u64, stores: &[Store; 2]) {
    let mut rng = Rng::with_seed(seed);
    // In every other seed, how a run ends does not depend on timing, so that there is an ending to compare.
    let is_determined = seed.is_multiple_of(2);
    let queue_limit = rng.choice([1, 1, 2]).unwrap();
    let mut flows: Vec<Flows> =
        (0..rng.usize(1..=3)).map(|_| Flows::random(&mut rng, is_determined, queue_limit)).collect();
    if seed % 5 == 1 {
        flows.iter_mut().for_each(Flows::add_window);
    }
    if seed.is_multiple_of(3) {
        for flows in &mut flows {
            flows.add_copies_and_caches(&mut rng);
        }
    }
    // An even and an odd seed in every eight.
    if seed % 8 >= 6 {
        flows.iter_mut().for_each(Flows::add_workers);
    }
    let mut cache = Cache::default();
    let expected = is_determined.then(|| {
        let mut unbroken = World::new(format!("u{seed}x"), stores, rng.fork(), true);
        unbroken.start_all(&flows);
        unbroken.run_to_rest(Troubles::default());
        let endings = unbroken.endings();
        cache = unbroken.host.cache.most_of_it();
        unbroken.delete_runs();
        endings
    });

    let mut world = World::new(format!("b{seed}x"), stores, rng, is_determined);
    cache.reuses = true;
    cache.hands_on_changes = !is_determined;
    world.host.cache = cache;
    world.start_all(&flows);
    world.run_to_rest(Troubles { crashes: 8, meddling: 5, sleeps: 2 });
    if let Some(expected) = &expected {
        assert_eq!(world.endings(), *expected, "the broken runs end otherwise");
    }
    // An endless cycle makes one more visit when it is retried, and its error then names another step.
    let expected = expected.filter(|_| !world.committed.has_endless_cycle());
    world.retry_and_fork();
    world.run_to_rest(Troubles { crashes: 3, meddling: 2, sleeps: 1 });
    if let Some(expected) = &expected {
        for (run, ending) in world.runs.iter().zip(world.endings()) {
            assert_eq!(ending, expected[run.original], "{} ends otherwise when it is retried or forked", run.id);
        }
    }
    world.delete_runs();
}

/// Two connections to a new store. It is in memory where the system has a folder for that, since each commit syncs.
fn new_store() -> ([Store; 2], TempDir) {
    let memory = Path::new("/dev/shm");
    let home = if memory.is_dir() { TempDir::new_in(memory) } else { TempDir::new() }.unwrap();
    ([(); 2].map(|()| Store::open(home.path()).unwrap()), home)
}

#[test]
fn runs_keep_their_promises_wherever_they_are_broken() {
    let seeds = env::var("SEEDS").map_or(DEFAULT_SEEDS, |count| count.parse().unwrap());
    let first = env::var("FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut store = new_store();
    let mut failed = Vec::new();
    for seed in first..first + seeds {
        if std::panic::catch_unwind(AssertUnwindSafe(|| simulate(seed, &store.0))).is_err() {
            eprintln!("That was seed {seed}.");
            failed.push(seed);
            if failed.len() == FAILURES_SHOWN {
                break;
            }
            store = new_store();
        }
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}
