//! What an engine was working on when it died.
//!
//! Each engine keeps that in a small file which is mapped into its memory. Writing it takes no system call and no sync,
//! and yet it outlasts the process, however that ends.

use std::{
    fs::{self, File},
    io::{self, Write},
    panic,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
};

use memmap2::MmapMut;
use turnwise_flow::guard;
use turnwise_machine::{Point, Witness};

use crate::{
    log::{OrLog, unless_absent},
    peers::TRAIL_ENDING,
};

/// The file's first byte is one of these.
const IDLE: u8 = 0;
const AT_WORK: u8 = 1;
const PANICKED: u8 = 2;

/// Then come the number of visits, the length of the run's id, and as much of the id as fits.
const VISITS: std::ops::Range<usize> = 1..9;
const LENGTH: usize = 9;
const ID: usize = 10;
const BYTES: usize = ID + u8::MAX as usize;

/// The work that an engine did not finish.
pub(crate) struct LastWork {
    /// A sub-run's id begins with its caller's.
    pub run: String,
    pub visits: u64,
    /// It is certain that the work itself ended the engine, and not a kill from outside.
    pub panicked: bool,
}

fn path(folder: &Path, engine: &str) -> PathBuf {
    folder.join(format!("{engine}{TRAIL_ENDING}"))
}

/// Makes the file, and a witness that keeps it up to date. Call this on the thread that works on the runs.
pub(crate) fn begin(folder: &Path, engine: &str) -> io::Result<Witness> {
    let mut file = File::options().read(true).write(true).create_new(true).open(path(folder, engine))?;
    file.write_all(&[IDLE; BYTES])?;
    // SAFETY: The file is new, and in a folder that only the user can enter. Other engines only read or remove it.
    #[allow(unsafe_code)]
    let map = Arc::new(Mutex::new(unsafe { MmapMut::map_mut(&file)? }));
    mark_panics(&map);
    Ok(Witness::new(move |point| {
        if let Ok(mut bytes) = map.lock() {
            write(&mut bytes, point);
        }
    }))
}

fn write(bytes: &mut [u8], point: Option<Point>) {
    bytes[0] = IDLE;
    if let Some(Point { run, visits }) = point {
        let id = &run.as_bytes()[..run.len().min(BYTES - ID)];
        bytes[VISITS].copy_from_slice(&(visits as u64).to_le_bytes());
        bytes[LENGTH] = id.len() as u8;
        bytes[ID..][..id.len()].copy_from_slice(id);
        bytes[0] = AT_WORK;
    }
}

fn mark_panics(map: &Arc<Mutex<MmapMut>>) {
    let map = Arc::downgrade(map);
    let working_thread = thread::current().id();
    let next_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !guard::is_catching()
            && thread::current().id() == working_thread
            && let Some(map) = map.upgrade()
            && let Ok(mut bytes) = map.try_lock()
            && bytes[0] == AT_WORK
        {
            bytes[0] = PANICKED;
        }
        next_hook(panic);
    }));
}

/// `None` if the engine was working on no run, or left no file.
pub(crate) fn read(folder: &Path, engine: &str) -> Option<LastWork> {
    let bytes = fs::read(path(folder, engine)).ok().filter(|bytes| bytes.len() == BYTES && bytes[0] != IDLE)?;
    Some(LastWork {
        run: String::from_utf8_lossy(&bytes[ID..][..bytes[LENGTH].into()]).into_owned(),
        visits: u64::from_le_bytes(bytes[VISITS].try_into().ok()?),
        panicked: bytes[0] == PANICKED,
    })
}

/// Removes the files of the engines that are gone.
pub(crate) fn sweep(folder: &Path, is_gone: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().and_then(|name| name.strip_suffix(TRAIL_ENDING)).is_some_and(&is_gone) {
            unless_absent(fs::remove_file(entry.path())).or_log("remove what an engine has left");
        }
    }
}
