use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand};
use tokio::{io, signal};
use turnwise_testkit::{
    control::Control,
    dsh::{Launcher, Web},
    model::{Model, untidy::Untidy},
};

/// Runs real DSH in a private home, with a scripted model.
#[derive(Parser)]
struct Cli {
    /// The DSH executable
    #[arg(long, env = "TESTKIT_DSH")]
    dsh: PathBuf,
    /// The private DSH home
    #[arg(long)]
    home: PathBuf,
    #[command(subcommand)]
    mode: Mode,
}

#[derive(Subcommand)]
enum Mode {
    /// Print the URL of the control API, and serve it until stdin closes
    Serve,
    /// Install a tarball and run DSH until Ctrl-C
    Open {
        tarball: PathBuf,
        /// Use DEEPSEEK_API_KEY in place of the scripted model
        #[arg(long)]
        live: bool,
        /// Give the scripted model the habits of this seed
        #[arg(long, env = "SEED", conflicts_with = "live")]
        seed: Option<u64>,
        /// Arguments for `dsh web`
        #[arg(last = true)]
        args: Vec<String>,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Cli { dsh, home, mode } = Cli::parse();
    let model = Model::default();
    let model_url = model.listen().await?;
    let scripted = !matches!(mode, Mode::Open { live: true, .. });
    let launcher = Launcher::new(&dsh, &home, scripted.then_some(&model_url))?;
    match mode {
        Mode::Serve => {
            println!("{}", Control::listen(model, launcher).await?);
            // Stdin also closes when the test process crashes. Returning drops DSH, which kills it.
            io::copy(&mut io::stdin(), &mut io::sink()).await?;
            Ok(())
        }
        Mode::Open { tarball, seed, args, .. } => {
            if let Some(seed) = seed {
                model.add_untidy(Untidy::for_anything(seed));
            }
            open(&launcher, &tarball, &args).await
        }
    }
}

async fn open(launcher: &Launcher, tarball: &Path, args: &[String]) -> Result<()> {
    launcher.install("web", tarball).await?;
    let mut web = Web::start(launcher, &args.iter().map(String::as_str).collect::<Vec<_>>()).await?;
    println!("DSH is running with Turnwise. Ctrl-C stops it.\n{}", web.login_url);
    tokio::select! {
        biased;
        _ = signal::ctrl_c() => web.stop().await,
        _ = web.wait() => anyhow::bail!("DSH has ended; see dsh.log in {}", launcher.home.display()),
    }
}
