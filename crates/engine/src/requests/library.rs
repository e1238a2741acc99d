//! The library's requests.

use turnwise_flow::Fault;

use crate::{
    Engine, Handler, Topic,
    api::{
        AddExamples, AllowSecrets, CreateEntry, DeleteEntry, Diff, DiffLine, Entry, EntryView, Example, ExportEntry,
        GetEntry, ListExamples, ListLibrary, Publish, UpdateEntry,
    },
};

impl Handler for CreateEntry {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        engine.library.create(self)
    }
}

impl Handler for UpdateEntry {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        engine.library.update(self)
    }
}

impl Handler for Publish {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        engine.library.publish(self)
    }
}

impl Handler for DeleteEntry {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.library.delete(self)
    }
}

impl Handler for AllowSecrets {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        engine.library.allow_secrets(self)
    }
}

impl Handler for ListLibrary {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<Vec<Entry>, Fault> {
        engine.library.list(self)
    }
}

impl Handler for ExportEntry {
    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        engine.library.export(self)
    }
}

impl Handler for Diff {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<Vec<DiffLine>, Fault> {
        engine.library.diff(self)
    }
}

impl Handler for GetEntry {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        engine.library.view(&self.id, self.version.as_deref(), self.cwd.as_deref())
    }
}

impl Handler for ListExamples {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<Vec<Example>, Fault> {
        engine.library.examples()
    }
}

impl Handler for AddExamples {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.library.add_examples(self)
    }
}
