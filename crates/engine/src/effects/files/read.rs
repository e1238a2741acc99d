use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::Path,
};

use turnwise_flow::{Fault, Format, Layout, Problem, Value, Words, effect::Reading, file, limits, words};
use turnwise_tables::{self as tables, Stop};

use crate::effects::environment::expand;

pub(super) fn read(reading: &Reading, stop: &Stop) -> Result<Value, Fault> {
    let path = Path::new(&reading.cwd).join(expand(&reading.path, "path", &[])?.to_string());
    let format = reading.format.unwrap_or_else(|| Format::of_path(&path));
    let is_other_workbook =
        |end: &std::ffi::OsStr| ["xls", "xlsb", "xlsm", "ods"].iter().any(|other| end.eq_ignore_ascii_case(other));
    if reading.format.is_none() && path.extension().is_some_and(is_other_workbook) {
        return Err(refusal(&path, words!(file_steps.other_workbook)));
    }
    let mut bytes = Vec::new();
    let file = open(&path, reading.is_confined)?;
    let most = limits::OUTPUT_BYTES;
    if file.take(most as u64 + 1).read_to_end(&mut bytes).map_err(|error| failure(&path, &error))? > most {
        return Err(Fault::new("too-large", words!(file_steps.file_too_large, path, mebibytes = most >> 20)));
    }
    let content = content(&bytes, format, &reading.layout, stop).map_err(|fault| fault.within(&path))?;
    Ok(Value::object(content.into_iter().chain([("path", path.display().to_string().into())])))
}

/// The fields of the step's output.
fn content(bytes: &[u8], format: Format, layout: &Layout, stop: &Stop) -> Result<Vec<(&'static str, Value)>, Fault> {
    let text = || tables::decode(bytes, layout);
    Ok(match format {
        Format::Text => vec![("text", text()?.into_owned().into())],
        Format::Json => vec![("data", tables::read_json(&text()?)?.into())],
        Format::Yaml => vec![("data", file::read_foreign(&text()?).map_err(with_line)?.into())],
        Format::Csv | Format::Tsv | Format::Jsonl | Format::Xlsx => {
            let table = tables::read(bytes, format, layout, stop)?;
            vec![
                ("rows", table.rows.into_iter().map(|row| row.fields).collect()),
                ("columns", table.columns.into_iter().map(Value::from).collect()),
                ("title", table.title.into()),
            ]
        }
    })
}

fn with_line(problem: Problem) -> Fault {
    let fault = Fault::new(problem.code, problem.message);
    match problem.line {
        Some(line) => fault.within(words!(file_steps.line, line)),
        None => fault,
    }
}

fn refusal(path: &Path, why: Words) -> Fault {
    Fault::new("unreadable-file", words!(file_steps.cannot_read, path, why))
}

pub(super) fn failure(path: &Path, error: &io::Error) -> Fault {
    match error.kind() {
        ErrorKind::NotFound if path.to_string_lossy().contains('*') => {
            Fault::new("not-found", words!(file_steps.pattern_as_path, path))
        }
        ErrorKind::NotFound => Fault::new("not-found", words!(file_steps.no_such_file, path)),
        _ => refusal(path, Words::verbatim(error.to_string())),
    }
}

/// DSH's sandbox lets a session read any file. It does not let it look into the engine.
fn open(path: &Path, is_confined: bool) -> Result<File, Fault> {
    let failed = |error| failure(path, &error);
    let real = fs::canonicalize(path).map_err(failed)?;
    // Closing a file of the store would give up all the locks that this process has on it.
    if real.file_name().is_some_and(|name| name.to_string_lossy().starts_with("turnwise.db")) {
        return Err(refusal(path, words!(file_steps.is_store)));
    }
    if real.is_dir() {
        return Err(refusal(path, words!(file_steps.is_folder_to_list)));
    }
    let file = open_without_waiting(&real).map_err(failed)?;
    if !file.metadata().map_err(failed)?.is_file() {
        return Err(refusal(path, words!(file_steps.is_special)));
    }
    if is_confined && shows_processes(&file) {
        return Err(refusal(path, words!(file_steps.policy_forbids)));
    }
    Ok(file)
}

/// Opening a pipe would wait until something writes to it.
#[cfg(unix)]
fn open_without_waiting(path: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, open};
    Ok(open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?.into())
}

#[cfg(not(unix))]
fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// `/proc` has the engine's environment, and so its secrets.
#[cfg(target_os = "linux")]
fn shows_processes(file: &File) -> bool {
    rustix::fs::fstatfs(file).map_or(true, |system| system.f_type == rustix::fs::PROC_SUPER_MAGIC)
}

#[cfg(not(target_os = "linux"))]
fn shows_processes(_: &File) -> bool {
    false
}
