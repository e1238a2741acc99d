//! The file of a script whose interpreter takes none as an argument.

use std::{io::Write, path::Path};

use turnwise_flow::{Fault, Process, Sealed, effect::Destination};

use super::draft::{Draft, failure};

/// Writes the script into `run.dir`, which a sandbox does not hide as it does the system's temporary folder. Gives the
/// process with the file as its last argument. The file lasts as long as the draft.
pub fn with_script_file(process: &Process, script: &str, run_dir: &str) -> Result<(Process, Draft), Fault> {
    let destination = Destination { scratch: run_dir.to_owned(), is_confined: true, ..Destination::default() };
    let mut draft = Draft::begin(Path::new(run_dir).join(".script"), &destination, uuid::Uuid::new_v4())?;
    let path = draft.path_so_far();
    draft.file.write_all(script.as_bytes()).map_err(|error| failure(&path, error))?;
    let mut process = process.clone();
    process.argv.push(Sealed::from(&*path.to_string_lossy()));
    Ok((process, draft))
}
