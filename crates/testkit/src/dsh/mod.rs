//! Runs real DSH in a private home.

mod web;

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;
use tokio::process::Command;

pub use web::Web;

const PACKAGE: &str = "dsh-turnwise";

/// How to run DSH: the executable, and the environment that keeps it private.
#[derive(Clone, Serialize)]
pub struct Launcher {
    pub program: PathBuf,
    pub home: PathBuf,
    pub env: BTreeMap<String, String>,
    scripted: bool,
}

impl Launcher {
    /// With `model_url`, every provider is the scripted model there. Without, DSH uses the caller's own API key.
    pub fn new(program: &Path, home: &Path, model_url: Option<&str>) -> Result<Self> {
        let home = std::path::absolute(home)?;
        fs::create_dir_all(&home).with_context(|| format!("cannot create {}", home.display()))?;
        let hook = home.join("resolve-picker.cjs");
        fs::write(&hook, include_str!("resolve-picker.cjs"))?;
        let mut env = vec![
            ("DSH_HOME", home.display().to_string()),
            ("DSH_TELEMETRY_DISABLED", "1".into()),
            ("NODE_OPTIONS", format!("--require {}", serde_json::to_string(&hook)?)),
        ];
        if let Some(url) = model_url {
            env.push(("DSH_AGENTS_HOME", home.join("agents").display().to_string()));
            env.push(("DEEPSEEK_API_KEY", "scripted-api-key".into()));
            let urls = ["DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL", "DEEPSEEK_WEB_API_BASE_URL"];
            env.extend(urls.map(|name| (name, url.into())));
        }
        let env = env.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Ok(Self { program: program.into(), home, env, scripted: model_url.is_some() })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_remove("TURNWISE_HOME").envs(&self.env).current_dir(&self.home);
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Installs Turnwise as a user would, which needs pnpm on `PATH`. A new profile is set up to run unattended.
    pub async fn install(&self, profile: &str, tarball: &Path) -> Result<()> {
        let fresh = !self.patch_file(profile).exists();
        // pnpm takes a tarball that it has already installed for unchanged, whatever it holds now.
        if self.profile(profile).join("node_modules").join(PACKAGE).exists() {
            self.plugin(profile, "remove", PACKAGE).await?;
        }
        self.plugin(profile, "add", std::path::absolute(tarball)?).await?;
        let parts =
            [(profile == "web", include_str!("first-run.yml")), (self.scripted, include_str!("scripted-models.yml"))];
        let rows: String = parts.into_iter().filter_map(|(wanted, rows)| wanted.then_some(rows)).collect();
        if fresh && !rows.is_empty() {
            fs::write(self.patch_file(profile), rows)?;
        }
        Ok(())
    }

    /// Appends rows to the profile's own patch file, where DSH also saves settings.
    pub fn patch(&self, profile: &str, rows: &[Value]) -> Result<()> {
        let mut file = fs::File::options().append(true).open(self.patch_file(profile))?;
        Ok(rows.iter().try_for_each(|row| writeln!(file, "- {row}"))?)
    }

    async fn plugin(&self, profile: &str, verb: &str, package: impl AsRef<OsStr>) -> Result<()> {
        let output = self.command().args(["plugin", "--profile", profile, verb]).arg(package).output().await;
        let output = output.with_context(|| format!("cannot run {}", self.program.display()))?;
        let said = [output.stdout, output.stderr].concat();
        ensure!(output.status.success(), "`dsh plugin {verb}` failed:\n{}", String::from_utf8_lossy(&said));
        Ok(())
    }

    fn profile(&self, name: &str) -> PathBuf {
        self.home.join("profiles").join(name)
    }

    fn patch_file(&self, profile: &str) -> PathBuf {
        self.profile(profile).join("cordis.patch.yml")
    }
}
