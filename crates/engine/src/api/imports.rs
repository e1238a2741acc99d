//! Bringing files into the library.

use turnwise_flow::{Fault, Problem, Words};
use turnwise_machine::wire;

use super::library::ImportStatus;
use crate::methods;

methods! {
    "import.files": ImportFiles => Vec<Imported>,
}

wire! {
    /// Brings flow files, flow-queue's packages and graphs, and dsh-pipeline's files into the library. Each file comes
    /// in whole or not at all, and a second time changes nothing.
    pub struct ImportFiles {
        pub files: Vec<ImportFile>,
    }

    pub struct ImportFile {
        pub name: String,
        pub text: String,
    }

    pub struct Imported {
        pub file: String,
        /// Why it did not come in.
        pub refused: Option<Fault>,
        pub items: Vec<ImportedItem>,
    }

    pub struct ImportedItem {
        pub what: ItemKind,
        pub id: String,
        pub name: String,
        pub status: ImportStatus,
        pub note: Option<Words>,
        pub problems: Vec<Problem>,
    }

    #[derive(Copy, Default, Eq)]
    pub enum ItemKind {
        #[default]
        Flow,
        SessionFlow,
        Fleet,
        Letters,
        Runs,
        Settings,
    }
}

impl Imported {
    pub fn new(file: String, result: Result<Vec<ImportedItem>, Fault>) -> Self {
        Self { file, refused: result.as_ref().err().cloned(), items: result.unwrap_or_default() }
    }
}
