//! Requests to end, and Ctrl-Z. SIGHUP is left alone, so that `nohup` works; it counts as a crash.

use tokio::signal;
use turnwise_flow::{Fault, words};

#[cfg(unix)]
pub struct Signals(signal::unix::Signal, signal::unix::Signal);
#[cfg(windows)]
pub struct Signals(signal::windows::CtrlC, signal::windows::CtrlClose);

impl Signals {
    pub fn listen() -> Result<Self, Fault> {
        #[cfg(unix)]
        let [interrupt, terminate] =
            [signal::unix::SignalKind::interrupt(), signal::unix::SignalKind::terminate()].map(signal::unix::signal);
        #[cfg(windows)]
        let (interrupt, terminate) = (signal::windows::ctrl_c(), signal::windows::ctrl_close());
        let fault = |error: std::io::Error| Fault::new("internal", words!(terminal.no_signals, error));
        #[cfg(unix)]
        suspend_between_commits().map_err(fault)?;
        Ok(Self(interrupt.map_err(fault)?, terminate.map_err(fault)?))
    }

    /// The exit status that shells expect after the signal.
    pub async fn next(&mut self) -> i32 {
        tokio::select! {
            _ = self.0.recv() => 130,
            _ = self.1.recv() => 143,
        }
    }
}

/// A process that stops in the middle of a commit keeps all others from writing to the store. So Ctrl-Z is caught, and
/// carried out by a task on the engine's own thread, which cannot be committing then.
#[cfg(unix)]
fn suspend_between_commits() -> std::io::Result<()> {
    use nix::sys::signal::{Signal, raise};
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
