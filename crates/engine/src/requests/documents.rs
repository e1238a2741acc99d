//! Checking a flow as it is written.

use turnwise_flow::{Fault, file};

use crate::{
    Engine, Handler,
    api::{CheckFlow, Document, Source},
};

impl Handler for CheckFlow {
    async fn handle(self, _: &Engine) -> Result<Document, Fault> {
        let flow = self.like.as_ref().and_then(|_| self.source.parse().flow);
        let printed = flow.zip(self.like).map(|(flow, like)| Source::Text(file::print_like(&flow, &like)));
        Ok(Document::from_source(&printed.unwrap_or(self.source)))
    }
}
