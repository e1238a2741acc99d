//! Requests to end. SIGHUP is left alone, so that `nohup` works; it counts as a crash.

use tokio::{select, signal};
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
        Ok(Self(interrupt.map_err(fault)?, terminate.map_err(fault)?))
    }

    /// The exit status that shells expect after the signal.
    pub async fn next(&mut self) -> i32 {
        select! {
            _ = self.0.recv() => 130,
            _ = self.1.recv() => 143,
        }
    }
}
