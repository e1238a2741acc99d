//! Importing files, of our own format or of one that the translator knows.

use turnwise_flow::Fault;

use crate::{
    Engine, Handler,
    api::{ImportFile, ImportFiles, Imported},
};

impl Handler for ImportFiles {
    async fn handle(self, engine: &Engine) -> Result<Vec<Imported>, Fault> {
        let mut files: Vec<Imported> = self.files.into_iter().map(|file| import(engine, file)).collect();
        engine.library.recheck(&mut files);
        Ok(files)
    }
}

fn import(engine: &Engine, ImportFile { name, text }: ImportFile) -> Imported {
    let translated = engine.translator().and_then(|translator| translator.import(engine, &name, &text));
    let items = translated.unwrap_or_else(|| engine.library.import_file(&name, &text));
    let items = items.map_err(|fault| Fault::new(fault.code, format!("{name}: {}", fault.message)));
    Imported::new(name, items)
}
