//! Requests to end, and Ctrl-Z.

use turnwise_flow::Fault;
use turnwise_terminal::Signals;

pub fn listen() -> Result<Signals, Fault> {
    #[cfg(unix)]
    suspend_between_commits()
        .map_err(|error| Fault::new("internal", turnwise_flow::words!(terminal.no_signals, error)))?;
    Signals::listen()
}

/// A process that stops in the middle of a commit keeps all others from writing to the store. So Ctrl-Z is caught, and
/// carried out by a task on the engine's own thread, which cannot be committing then.
#[cfg(unix)]
fn suspend_between_commits() -> std::io::Result<()> {
    use nix::sys::signal::{Signal, raise};
    use tokio::signal;
    use turnwise_engine::OrLog;

    let listen = |kind: Signal| signal::unix::signal(signal::unix::SignalKind::from_raw(kind as i32));
    let (mut suspend, mut resume) = (listen(Signal::SIGTSTP)?, listen(Signal::SIGCONT)?);
    tokio::spawn(async move {
        loop {
            tokio::select! {
                biased;
                // Nobody would undo a Ctrl-Z that was carried out after its `fg`.
                _ = resume.recv() => drop(futures_util::FutureExt::now_or_never(suspend.recv())),
                _ = suspend.recv() => raise(Signal::SIGSTOP).or_log("suspend the process"),
            }
        }
    });
    Ok(())
}
