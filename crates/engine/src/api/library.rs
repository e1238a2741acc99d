//! The library of named, versioned flows.

use turnwise_flow::{Json, Problem};
use turnwise_machine::{Millis, wire};

use super::{Document, Source};
use crate::methods;

methods! {
    "library.list": ListLibrary => Vec<Entry>,
    "library.get": GetEntry => EntryView,
    "library.create": CreateEntry => EntryView,
    "library.update": UpdateEntry => EntryView,
    "library.publish": Publish => EntryView,
    "library.delete": DeleteEntry => (),
    "library.export": ExportEntry => String,
    "library.diff": Diff => Vec<DiffLine>,
    "library.allowSecrets": AllowSecrets => EntryView,
    "library.examples": ListExamples => Vec<Example>,
    "library.addExamples": AddExamples => (),
}

wire! {
    #[derive(Copy, Default, Eq)]
    pub enum EntryKind {
        #[default]
        Atomic,
        Combined,
    }

    pub struct Entry {
        pub id: String,
        pub name: String,
        pub description: String,
        pub kind: EntryKind,
        pub tags: Vec<String>,
        /// The highest version, draft or not.
        pub latest: String,
        /// The highest published version.
        pub published: Option<String>,
        /// Of the latest version.
        pub steps: usize,
        /// The path of a flow in the workspace's `.turnwise/` folder. It has no versions and is edited on disk.
        pub file: Option<String>,
        pub builtin: bool,
        pub created_at: Millis,
        pub updated_at: Millis,
    }

    pub struct Version {
        pub version: String,
        pub published_at: Option<Millis>,
        pub changelog: String,
        pub steps: usize,
        /// An agent wrote it, and no person has allowed it secrets yet.
        pub untrusted: bool,
        pub created_at: Millis,
    }

    pub struct EntryView {
        pub entry: Entry,
        /// Highest first.
        pub versions: Vec<Version>,
        /// The version that `document` is.
        pub version: String,
        pub document: Document,
        /// The names of the secrets that it reads.
        pub secrets: Vec<String>,
        /// It gets no secrets until a person allows them: an agent wrote this version, or it is a workspace's file.
        pub untrusted: bool,
        /// Grows with each change to the entry.
        pub revision: u64,
        /// What this version was translated from, for the tools and routes that hand it back.
        #[ts(skip)]
        pub original: Option<Json>,
    }

    pub struct ListLibrary {
        /// Also list this workspace's `.turnwise/` folder.
        pub cwd: Option<String>,
    }

    pub struct GetEntry {
        pub id: String,
        /// By default, the highest, draft or not. `latest` is the one that a run would take.
        pub version: Option<String>,
        pub cwd: Option<String>,
    }

    /// Makes draft 0.1.0. A faulty flow is kept.
    pub struct CreateEntry {
        /// By default, made from the name.
        pub id: Option<String>,
        pub name: String,
        pub description: Option<String>,
        pub kind: Option<EntryKind>,
        pub tags: Option<Vec<String>>,
        pub source: Option<Source>,
        #[ts(skip)]
        pub original: Option<Json>,
        /// What the translation from `original` found wrong.
        #[ts(skip)]
        pub problems: Vec<Problem>,
        #[ts(skip)]
        pub by_agent: bool,
    }

    /// Changes what is given. A new `source` edits the highest version if that is a draft, and else opens a draft.
    pub struct UpdateEntry {
        pub id: String,
        /// The revision that was edited. If it is not the latest, the change is refused with `conflict`.
        pub revision: Option<u64>,
        pub name: Option<String>,
        pub description: Option<String>,
        pub kind: Option<EntryKind>,
        pub tags: Option<Vec<String>>,
        pub source: Option<Source>,
        #[ts(skip)]
        pub original: Option<Json>,
        /// What the translation from `original` found wrong.
        #[ts(skip)]
        pub problems: Vec<Problem>,
        #[ts(skip)]
        pub by_agent: bool,
    }

    #[derive(Copy, Default, Eq)]
    pub enum Release {
        #[default]
        Patch,
        Minor,
        Major,
    }

    /// Raises the highest published version, or else the highest one, by `release`, and publishes the highest version's
    /// content under that number. A flow with errors is refused, and so is one that calls what is not published.
    pub struct Publish {
        pub id: String,
        pub release: Option<Release>,
        /// Publish this existing draft under its own number.
        pub version: Option<String>,
        pub changelog: Option<String>,
        /// When the draft is published under a new number, also leave it where it is.
        #[ts(skip)]
        pub keep_draft: bool,
    }

    /// Deletes the flow, or one draft of it. Refused, by name, if another flow calls it.
    pub struct DeleteEntry {
        pub id: String,
        pub version: Option<String>,
    }

    /// A version as the text of a file, with the flow's name, description, tags and uploaded attachments.
    pub struct ExportEntry {
        pub id: String,
        /// As for `library.get`.
        pub version: Option<String>,
        pub cwd: Option<String>,
    }

    pub struct Diff {
        pub id: String,
        pub from: String,
        pub to: String,
    }

    pub struct DiffLine {
        pub change: Change,
        pub text: String,
    }

    #[derive(Copy, Default, Eq)]
    pub enum Change {
        #[default]
        Same,
        Added,
        Removed,
    }

    /// A person lets a version that an agent wrote read secrets. Refused with `conflict` if it changed meanwhile.
    pub struct AllowSecrets {
        pub id: String,
        pub version: String,
        pub revision: Option<u64>,
        /// For a flow in that workspace's `.turnwise/` folder.
        pub cwd: Option<String>,
    }

    pub struct ListExamples {}

    pub struct Example {
        /// The id that it gets in the library.
        pub id: String,
        pub name: String,
        pub description: String,
        pub text: String,
        /// The ids of the examples that it calls.
        pub needs: Vec<String>,
    }

    /// Puts these examples into the library, never over a flow that is there.
    pub struct AddExamples {
        pub ids: Vec<String>,
    }

    #[derive(Copy, Default, Eq)]
    pub enum ImportStatus {
        #[default]
        Created,
        Updated,
        Unchanged,
    }
}
