//! Firing triggers: in `daemon`, and in the engine that DSH starts.

use std::{
    convert::Infallible,
    env,
    future::pending,
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use clap::Args;
use tokio::{select, time::sleep};
use turnwise_engine::{
    Engine, Triggers,
    api::{ListTriggers, TriggerState},
};
use turnwise_flow::{Fault, words};

use crate::{Outcome, checkpoint::require_person, dsh::Dsh, help::described, say, signals};

/// Makes a DSH take webhooks, and a daemon too.
const LISTEN: &str = "TURNWISE_LISTEN";
/// After this many failed starts of DSH in a row, the triggers that need it are paused.
const DSH_TRIES: u32 = 5;
const LONGEST_RETRY: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Daemon {
    #[arg(help = described(|| words!(trigger_help.listen)))]
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = address)]
    listen: Option<SocketAddr>,
}

/// A port by itself is one of this computer's loopback address.
fn address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim();
    let port = text.strip_prefix("localhost:").unwrap_or(text).trim_start_matches(':').parse::<u16>();
    let address = port.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).or_else(|_| text.parse());
    address.map_err(|_| words!(trigger_help.not_an_address).to_local())
}

fn address_in_environment() -> Result<Option<SocketAddr>, Fault> {
    let Some(text) = env::var(LISTEN).ok().filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    let refusal = |_| Fault::new("listen-failed", words!(trigger_help.not_an_address).within(LISTEN));
    address(&text).map(Some).map_err(refusal)
}

/// For the engine that DSH has started.
pub async fn fire_beside_dsh(engine: &Engine) -> Infallible {
    engine.dsh.attached().await;
    let triggers = Triggers::new(engine);
    select! {
        // DSH hears of a failed engine from its server, which has last answers to send.
        _ = triggers.fire() => pending().await,
        never = listen_if_asked(&triggers) => never,
    }
}

/// Another DSH with the same environment may have the port, for as long as it runs.
async fn listen_if_asked(triggers: &Triggers) -> Infallible {
    let asked = address_in_environment().inspect_err(|fault| tracing::error!("{fault}"));
    let Ok(Some(address)) = asked else { return pending().await };
    let mut has_said_why = false;
    loop {
        match triggers.listen(address).await {
            Ok((_, serving)) => return serving.await,
            Err(_) if has_said_why => {}
            Err(fault) => tracing::warn!("{fault}"),
        }
        has_said_why = true;
        sleep(LONGEST_RETRY).await;
    }
}

pub async fn run(engine: &Engine, args: Daemon) -> Outcome {
    // The secrets that open its webhooks come from the environment of whoever starts it.
    require_person(words!(trigger_help.deed_daemon))?;
    let mut signals = signals::listen()?;
    let triggers = Triggers::new(engine);
    let mut serving = None;
    if let Some(address) = args.listen.map_or_else(address_in_environment, |given| Ok(Some(given)))? {
        let (url, webhooks) = triggers.listen(address).await?;
        say::note(words!(trigger_help.listening, url).local());
        serving = Some(webhooks);
    }
    triggers.be_daemon();
    let armed = engine.call(ListTriggers {}).await?.triggers;
    let count = armed.iter().filter(|trigger| trigger.state == TriggerState::On).count();
    say::note(words!(trigger_help.daemon_ready, count).local());

    let mut dsh = None;
    let outcome = select! {
        // A service that ends when it is told to has not failed.
        _ = signals.next() => Ok(0),
        fault = triggers.fire() => Err(fault),
        Err(fault) = provide_dsh(engine, &triggers, &mut dsh) => Err(fault),
        Some(never) = async { Some(serving?.await) } => match never {},
    };
    if let Some(dsh) = dsh {
        engine.close().await;
        dsh.close().await;
    }
    outcome
}

/// Starts DSH when a run first needs it, and again after it has ended.
async fn provide_dsh(engine: &Engine, triggers: &Triggers, kept: &mut Option<Dsh>) -> Result<Infallible, Fault> {
    let mut failures = 0;
    loop {
        triggers.wants_dsh().await;
        let fault = match Dsh::attach(engine).await {
            Ok(dsh) => {
                failures = 0;
                kept.insert(dsh).ended().await
            }
            Err(fault) => fault,
        };
        *kept = None;
        say::fault(&fault);
        failures += 1;
        if failures >= DSH_TRIES {
            triggers.do_without_dsh(&fault).await?;
        }
        sleep(LONGEST_RETRY.min(Duration::from_millis(125 << failures.min(10)))).await;
    }
}
