//! Importing files, of our own format or of one that the translator knows.

use turnwise_flow::Fault;

use crate::{
    Engine, Handler,
    api::{ImportFile, ImportFiles, Imported},
    library::ids_for,
};

impl Handler for ImportFiles {
    async fn handle(self, engine: &Engine) -> Result<Vec<Imported>, Fault> {
        let ids = ids_for(&self.files);
        let mut files: Vec<Imported> =
            self.files.into_iter().zip(ids).map(|(file, id)| import(engine, file, &id)).collect();
        engine.library.recheck(&mut files);
        Ok(files)
    }
}

fn import(engine: &Engine, ImportFile { name, text }: ImportFile, id: &str) -> Imported {
    // Each format takes a flow's id from the name of its file.
    let named = format!("{id}.flow");
    let translated = engine.translator().and_then(|translator| translator.import(engine, &named, &text));
    let items = translated.unwrap_or_else(|| engine.library.import_file(&named, &text));
    let items = items.map_err(|fault| fault.within(&name));
    Imported::new(name, items)
}
