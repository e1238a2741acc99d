//! The log: `turnwise.log` in the Turnwise home, shared by all processes on that store.
//!
//! It is for people to send with a report, so it holds what went wrong and never what a flow was given or gave.

use std::{
    fs::{self, File},
    io::{self, Write},
    panic,
    path::{Path, PathBuf},
    process,
};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

const FILE: &str = "turnwise.log";
/// A full log takes the place of this one.
const OLDER_FILE: &str = "turnwise.old.log";
const FULL_BYTES: u64 = 1 << 20;
const ENTRY_BYTES: usize = 1000;

pub fn path(home: &Path) -> PathBuf {
    home.join(FILE)
}

/// From now on, this program's `tracing` events and its panics are logged. The file is open only during a write.
pub fn start(home: &Path) {
    let path = path(home);
    let lines = fmt::layer().with_writer(move || Log(path.clone())).with_ansi(false).log_internal_errors(false);
    // The HTTP client's events would name addresses and headers.
    let ours = Targets::new().with_target("turnwise", Level::INFO);
    tracing_subscriber::registry().with(lines).with(ours).init();

    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        // A message that was put together at the time may quote a value.
        let message = panic.payload().downcast_ref::<&str>().copied().unwrap_or_default();
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        tracing::error!("panic at {place} {message}");
        report(panic);
    }));
}

struct Log(PathBuf);

impl Write for Log {
    /// Each call is one whole event, and becomes one append, so the lines of two processes do not mix.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = format!("[{}] {}\n", process::id(), without_data(&String::from_utf8_lossy(event)));
        self.open()?.write_all(line.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Log {
    fn open(&self) -> io::Result<File> {
        let mut options = File::options();
        options.read(true).append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.open(&self.0)?;
        // Only one process moves a full log, and none waits for another, which may be suspended.
        if file.metadata()?.len() < FULL_BYTES || file.try_lock().is_err() {
            return Ok(file);
        }
        // Another process may have moved it between the opening and the lock.
        if fs::metadata(&self.0)?.len() >= FULL_BYTES {
            fs::rename(&self.0, self.0.with_file_name(OLDER_FILE))?;
        }
        options.open(&self.0)
    }
}

/// Errors of libraries and of DSH quote the data that they refuse, and put other programs' output on further lines.
/// So an entry ends at its first quotation mark or line break.
fn without_data(event: &str) -> String {
    let event = event.trim_end();
    let end = event.find(['"', '\n']).unwrap_or(event.len()).min(event.floor_char_boundary(ENTRY_BYTES));
    if end == event.len() { event.to_owned() } else { format!("{}…", &event[..end]) }
}
