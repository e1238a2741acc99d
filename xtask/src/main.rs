//! The project's commands. Each sets up what it needs.

mod bench;
mod package;
mod prebuilt;
mod servers;
mod setup;
mod workspace;

use std::{env, path::Path, process::ExitCode, thread};

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use crate::{
    setup::Need,
    workspace::{cargo, executable, npm, target},
};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  start [ARGS]          Open DSH with Turnwise in a private home. ARGS go to `dsh web`. SEED picks an untidy model
  test                  Run every check
  e2e [ARGS]            Run the tests on real DSH alone. ARGS go to `playwright test`
  workers [ARGS]        Run the tests on real Temporal and S3 servers alone. ARGS go to the test program
  bench [PART...]       Measure the release build and print Markdown tables. Parts: peers idle prompt terminal data
                        work-tree workers scale. After them, `--rounds N` and `--only TEXT` make it shorter
  bench page            Time the page, the tools and the routes of the release build, on real DSH
  pack [--engines DIR]  Build the release tarball and the worker's archive into dist/. DIR holds both programs as
                        built elsewhere, a folder a platform
  prebuilt URL          Commit the packed tree and its market index, for the repository at URL
  prepare               Build bin/ and lib/ in place, as npm asks when it packs a git URL";

/// Leaves this program out of builds, since Windows cannot replace it while it runs.
const PRODUCT: [&str; 4] = ["--locked", "--workspace", "--exclude", "xtask"];

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let sh = &workspace::shell()?;
    let args: Vec<String> = env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["start", ref args @ ..] => start(sh, args),
        ["test"] => test(sh),
        ["e2e", ref args @ ..] => build(sh, Need::Servers).and_then(|()| e2e(sh, args)),
        ["workers", ref args @ ..] => build_workers(sh).and_then(|()| workers(sh, args)),
        ["bench", "page"] => {
            build(sh, Need::Tests).and_then(|()| playwright(sh, &package::release(sh, None)?, &["-c", "e2e/bench"]))
        }
        ["bench", ref parts @ ..] => bench::run(sh, parts),
        ["pack"] => pack(sh, None),
        ["pack", "--engines", engines] => pack(sh, Some(Path::new(engines))),
        ["prebuilt", url] => prebuilt::commit(sh, url),
        ["prepare"] => package::prepare(sh),
        _ => bail!(USAGE),
    }
}

fn start(sh: &Shell, args: &[&str]) -> Result<()> {
    build(sh, Need::Dsh)?;
    let tarball = package::development(sh)?;
    let has_key = env::var_os("DEEPSEEK_API_KEY").is_some_and(|key| !key.is_empty());
    // The testkit reads the seed from the environment too.
    let live = (has_key && env::var_os("SEED").is_none()).then_some("--live");
    if !has_key {
        eprintln!("DEEPSEEK_API_KEY is not set, so a scripted model will answer.");
    }
    let home = target(sh).join("dsh-home").join(if live.is_some() { "live" } else { "scripted" });
    let (testkit, dsh) = (executable(sh, "debug", "testkit"), setup::dsh(sh)?);
    Ok(cmd!(sh, "{testkit} --dsh {dsh} --home {home} open {live...} {tarball} -- {args...}").quiet().run()?)
}

fn pack(sh: &Shell, engines: Option<&Path>) -> Result<()> {
    println!("{}", package::release(sh, engines)?.display());
    for archive in package::workers(sh, engines)? {
        println!("{}", archive.display());
    }
    Ok(())
}

fn test(sh: &Shell) -> Result<()> {
    cargo(sh, "fmt --all --check").run()?;
    cargo(sh, "clippy --locked --package xtask --all-targets -- -D warnings").run()?;
    let linting = linting_shell()?;
    build(&linting, Need::Servers)?;
    npm(sh)?.args(["run", "lint"]).run()?;
    npm(sh)?.args(["run", "typecheck"]).run()?;
    // Both kinds of test often wait, so each fills the other's pauses.
    thread::scope(|scope| {
        let in_rust = scope.spawn(move || {
            let of_crates = cargo(&linting, "test --no-fail-fast").args(PRODUCT).run();
            workers(&linting, &[]).and(of_crates.map_err(Into::into))
        });
        let on_dsh = e2e(sh, &[]);
        in_rust.join().expect("running the tests does not panic").and(on_dsh)
    })
}

/// With it, Clippy lints the product as it compiles it. `cargo clippy` would go through all the dependencies again.
fn linting_shell() -> Result<Shell> {
    let sh = workspace::shell()?;
    sh.set_var("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
    sh.set_var("CLIPPY_ARGS", "-Dwarnings");
    Ok(sh)
}

/// Compiles while the set-up downloads.
fn build(sh: &Shell, need: Need) -> Result<()> {
    // Building the tests along with the binaries gives both the same features, so dependencies compile once.
    let targets: &[&str] =
        if need >= Need::Tests { &["--all-targets"] } else { &["--bins", "--exclude", "turnwise-worker"] };
    thread::scope(|scope| {
        let downloads = scope.spawn(|| setup::all(&workspace::shell()?, need));
        cargo(sh, "build").args(PRODUCT).args(targets).run()?;
        downloads.join().expect("the set-up does not panic")
    })
}

/// Compiles while the servers download.
fn build_workers(sh: &Shell) -> Result<()> {
    thread::scope(|scope| {
        let downloads = scope.spawn(|| servers::path(&workspace::shell()?));
        cargo(sh, "build --bins --test workers").args(PRODUCT).run()?;
        downloads.join().expect("the set-up does not panic").map(drop)
    })
}

fn workers(sh: &Shell, args: &[&str]) -> Result<()> {
    // These tests mostly wait, so more of them can run at once than a small machine has cores.
    let threads = env::var_os("RUST_TEST_THREADS").unwrap_or("4".into());
    let tests = cargo(sh, "test --test workers").args(PRODUCT).arg("--").args(args);
    Ok(tests.env("PATH", servers::path(sh)?).env("RUST_TEST_THREADS", threads).run()?)
}

fn e2e(sh: &Shell, args: &[&str]) -> Result<()> {
    let _servers = sh.push_env("PATH", servers::path(sh)?);
    playwright(sh, &package::development(sh)?, args)
}

fn playwright(sh: &Shell, tarball: &Path, args: &[&str]) -> Result<()> {
    let paths = [
        ("TESTKIT", executable(sh, "debug", "testkit")),
        ("TESTKIT_DSH", setup::dsh(sh)?),
        ("TESTKIT_ENGINE", executable(sh, "debug", "turnwise")),
        ("TESTKIT_TARBALL", tarball.to_owned()),
        ("TESTKIT_WORKER", executable(sh, "debug", "turnwise-worker")),
        ("TESTKIT_XTASK", executable(sh, "debug", "xtask")),
    ];
    Ok(npm(sh)?.args(["exec", "--no", "--", "playwright", "test"]).args(args).envs(paths).run()?)
}
