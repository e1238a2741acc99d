//! The files attached to prompts.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use turnwise_flow::{Fault, limits, words};

use crate::{
    Engine, Handler,
    api::{GetBlob, PutBlob},
};

impl Handler for PutBlob {
    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        if self.data.len() / 4 * 3 > limits::OUTPUT_BYTES {
            return Err(Fault::new(
                "too-large",
                words!(requests.attachment_too_large, limit = limits::OUTPUT_BYTES >> 20),
            ));
        }
        let data = BASE64_STANDARD
            .decode(&self.data)
            .map_err(|error| Fault::new("invalid-request", words!(requests.not_base64, error = error.to_string())))?;
        Ok(engine.store.with(|store| store.put_blob(&data))?)
    }
}

impl Handler for GetBlob {
    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        let missing = || Fault::new("attachment-missing", words!(requests.attachment_missing));
        Ok(BASE64_STANDARD.encode(engine.store.with(|store| store.blob(&self.blob))?.ok_or_else(missing)?))
    }
}
