//! The switch-over: bringing in what the five plugins left under this DSH home. Their files are only read.

mod settings;
mod sweep;

use std::path::{Path, PathBuf};

pub(crate) use sweep::Sweep;
use turnwise_engine::{Engine, Handler, Topic, api::Hello};
use turnwise_flow::{Fault, Json};

use crate::api::{DismissSwitchReport, GetSwitchReport, SwitchOver, SwitchReport};

/// Kinds of stored documents: the one report, and each profile's own folder for dsh-flow-queue.
const REPORT: &str = "switch-report";
const STATE_DIR: &str = "switch-state-dir";

fn report(engine: &Engine) -> Result<SwitchReport, Fault> {
    Ok(engine.store.with(|store| store.document(REPORT, ""))?.unwrap_or_default())
}

fn save_report(engine: &Engine, report: &SwitchReport) -> Result<(), Fault> {
    engine.store.with(|store| store.put_document(REPORT, "", report))?;
    engine.topics.announce(Topic::Status);
    Ok(())
}

/// Every place where dsh-flow-queue may have kept its files, the one that it would prefer first.
fn flow_queue_folders(engine: &Engine, hello: &Hello) -> Result<Vec<PathBuf>, Fault> {
    let own: Option<String> = engine.store.with(|store| store.document(STATE_DIR, &hello.profile_dir))?;
    let usual = [&hello.profile_dir, &hello.dsh_home].map(|home| Path::new(home).join("flow-queue"));
    let own = own.map(PathBuf::from).filter(|own| !usual.contains(own));
    Ok(own.into_iter().chain(usual).collect())
}

fn packages(sweep: &mut Sweep, folder: &Path) {
    let files = sweep.folder(&folder.join("packages"), "json");
    sweep.import(files);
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
        let hello =
            engine.dsh.hello().ok_or_else(|| Fault::new("needs-dsh", "the switch-over runs only inside DSH"))?;
        if let Some(folder) = self.old_settings["flow-queue"]["stateDir"].as_str().filter(|dir| !dir.is_empty()) {
            engine.store.with(|store| store.put_document(STATE_DIR, &hello.profile_dir, &folder))?;
        }
        let mut sweep = Sweep::new(engine);
        let store = sweep.file(&Path::new(&hello.dsh_home).join("pipeline").join("pipeline.json"));
        sweep.import(store);
        for folder in flow_queue_folders(engine, &hello)? {
            packages(&mut sweep, &folder);
            crate::flow_queue::switch_over(&mut sweep, &folder).await;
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
