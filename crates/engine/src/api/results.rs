//! What a run has made, for people to look at: its tables and its files.

use turnwise_flow::StepId;
use turnwise_machine::{RunId, VisitId, wire};

use super::runs::ShowValue;
use crate::methods;

methods! {
    "rows.page": GetRows => RowPage,
    "rows.export": ExportRows => String,
    "file.list": ListFiles => RunFiles,
    "file.read": ReadFile => FilePart,
}

wire! {
    /// A list of records: a value, or one field of it.
    pub struct Rows {
        pub value: ShowValue,
        pub field: Option<String>,
        /// If absent, they keep their own order.
        pub sort: Option<Sort>,
    }

    /// Numbers, also those written as text, come before other text. Blank cells are last either way.
    pub struct Sort {
        pub column: String,
        pub descending: bool,
    }

    pub struct GetRows {
        pub rows: Rows,
        pub offset: usize,
        /// At most 200.
        pub limit: usize,
    }

    pub struct RowPage {
        pub total: usize,
        /// The first hundred.
        pub columns: Vec<String>,
        pub more_columns: usize,
        pub rows: Vec<ShownRow>,
    }

    pub struct ShownRow {
        /// Its place in the list before sorting.
        pub index: usize,
        /// One for each column. A long one ends in `…`.
        pub cells: Vec<String>,
    }

    /// Answers with the file in base64.
    pub struct ExportRows {
        pub rows: Rows,
        pub format: TableFile,
    }

    #[derive(Copy, Default, Eq)]
    pub enum TableFile {
        #[default]
        Csv,
        Xlsx,
    }

    /// The files that the steps of a run and of its sub-runs wrote, and those in its `run.dir`.
    pub struct ListFiles {
        pub id: RunId,
        /// Only the file that this visit wrote.
        pub visit: Option<VisitId>,
    }

    pub struct RunFiles {
        /// The first 200.
        pub files: Vec<RunFile>,
        pub more: bool,
    }

    pub struct RunFile {
        pub source: FileSource,
        pub path: String,
        /// Its path from the run's folder or from `run.dir`, if it lies there.
        pub name: String,
        /// The step that wrote it, where that is known.
        pub step: Option<StepId>,
        /// Absent if it can no longer be opened.
        pub bytes: Option<u64>,
    }

    /// A request cannot name a file by its path, so only a run's own files can be read.
    #[serde(tag = "is")]
    pub enum FileSource {
        /// The file that this visit wrote.
        Written { run: RunId, visit: VisitId },
        /// A file below this run's `run.dir`.
        Scratch { run: RunId, name: String },
    }

    /// Up to 4 MiB of a file, as it is now.
    pub struct ReadFile {
        pub source: FileSource,
        pub offset: u64,
    }

    pub struct FilePart {
        /// In base64.
        pub data: String,
        /// The offset of the next part. Absent at the end.
        pub next: Option<u64>,
    }
}

impl Default for FileSource {
    fn default() -> Self {
        Self::Scratch { run: RunId::default(), name: String::new() }
    }
}
