//! Finding the old plugins' files, and the requests that bring them in.

use std::path::{Path, PathBuf};

use turnwise_engine::{
    Engine, Handler, Topic,
    api::{Hello, ImportedItem},
};
use turnwise_flow::{Fault, Json, words};

use super::settings;
use crate::{
    api::{DismissSwitchReport, GetSwitchReport, SwitchOver, SwitchReport},
    files, flow_queue,
    pipeline::file::Taken,
    report::{report, save_report},
    sweep::{OldFile, Sweep},
};

/// The kind of note that holds each profile's own folder for dsh-flow-queue.
const STATE_DIR: &str = "switch-state-dir";
/// The kind of note that holds which versions and runs of a store came in.
const TAKEN_PARTS: &str = "switch-parts";

/// Brings in files that hold library flows.
fn import(sweep: &mut Sweep, files: impl IntoIterator<Item = OldFile>) {
    for file in files {
        let items = import_new_parts(sweep.engine, &file);
        sweep.settle(file, items);
    }
}

fn import_new_parts(engine: &Engine, OldFile { name, text, path, .. }: &OldFile) -> Result<Vec<ImportedItem>, Fault> {
    let mut taken: Taken = engine.notes.get(TAKEN_PARTS, path)?.unwrap_or_default();
    let items = files::import(engine, name, text, &mut taken).unwrap_or_else(|| engine.library.import_file(name, text));
    let items = items.map_err(|fault| fault.within(name))?;
    if !taken.is_empty() {
        engine.notes.put(TAKEN_PARTS, path, &taken)?;
    }
    Ok(items)
}

/// Every place where dsh-flow-queue may have kept its files, the one that it would prefer first.
fn flow_queue_folders(engine: &Engine, hello: &Hello) -> Result<Vec<PathBuf>, Fault> {
    let own: Option<String> = engine.notes.get(STATE_DIR, &hello.profile_dir)?;
    let usual = [&hello.profile_dir, &hello.dsh_home].map(|home| Path::new(home).join("flow-queue"));
    let own = own.map(PathBuf::from).filter(|own| !usual.contains(own));
    Ok(own.into_iter().chain(usual).collect())
}

fn packages(sweep: &mut Sweep, folder: &Path) {
    let files = sweep.folder(&folder.join("packages"), "json");
    import(sweep, files);
}

/// Brings in the packages that were dropped into dsh-flow-queue's folder since the last look.
pub(crate) fn sweep_packages(engine: &Engine) -> Result<(), Fault> {
    let Some(hello) = engine.dsh.hello() else { return Ok(()) };
    let mut sweep = Sweep::new(engine);
    for folder in flow_queue_folders(engine, &hello)? {
        packages(&mut sweep, &folder);
    }
    sweep.finish()
}

impl Handler for SwitchOver {
    const HOST_ONLY: bool = true;

    async fn handle(self, engine: &Engine) -> Result<Json, Fault> {
        let hello = engine.dsh.hello().ok_or_else(|| Fault::new("needs-dsh", words!(interop.switch_needs_dsh)))?;
        if let Some(folder) = self.old_settings["flow-queue"]["stateDir"].as_str().filter(|dir| !dir.is_empty()) {
            engine.notes.put(STATE_DIR, &hello.profile_dir, &folder)?;
        }
        let mut sweep = Sweep::new(engine);
        let store = sweep.file(&Path::new(&hello.dsh_home).join("pipeline").join("pipeline.json"));
        import(&mut sweep, store);
        for folder in flow_queue_folders(engine, &hello)? {
            packages(&mut sweep, &folder);
            flow_queue::switch_over(&mut sweep, &folder).await;
        }
        let carried = settings::carry(&mut sweep, &hello, &self.old_settings)?;
        sweep.finish()?;
        Ok(carried.into())
    }
}

impl Handler for GetSwitchReport {
    const TOPICS: &[Topic] = &[Topic::Status];

    /// The page asks when its library opens, which is when a dropped package should show.
    async fn handle(self, engine: &Engine) -> Result<SwitchReport, Fault> {
        sweep_packages(engine)?;
        report(engine)
    }
}

impl Handler for DismissSwitchReport {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        save_report(engine, &SwitchReport { dismissed: true, ..report(engine)? })
    }
}
