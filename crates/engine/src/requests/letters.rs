//! Agents' messages, and what people do with waiting letters.

use turnwise_flow::Fault;
use turnwise_machine::{Event, record::Letter};

use crate::{
    Engine, Handler, Topic,
    api::{DropLetters, ListLetters, RetryLetter, SendMessage},
};

impl Handler for SendMessage {
    async fn handle(self, engine: &Engine) -> Result<Letter, Fault> {
        let letter = engine.letters.send(self).await.map_err(|fault| fault.within("agent_message"))?;
        engine.machine.committed().await.map(|()| letter)
    }
}

impl Handler for ListLetters {
    const TOPICS: &[Topic] = &[Topic::Mail];

    async fn handle(self, engine: &Engine) -> Result<Vec<Letter>, Fault> {
        Ok(engine.store.with(|store| store.letters(&self.root))?)
    }
}

impl Handler for RetryLetter {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        if let Some(courier) = engine.letters.courier(&self.id).await? {
            return courier.ask_engine(&self).await;
        }
        engine.machine.apply(Event::RetryLetter { id: self.id })?;
        engine.machine.committed().await
    }
}

impl Handler for DropLetters {
    async fn handle(self, engine: &Engine) -> Result<usize, Fault> {
        let mut dropped = 0;
        let mut own = Vec::new();
        for id in self.ids {
            if engine.store.with(|store| store.drop_unreadable_letter(&id))? {
                engine.topics.announce(Topic::Mail);
                dropped += 1;
                continue;
            }
            match engine.letters.courier(&id).await? {
                Some(courier) => dropped += courier.ask_engine(&Self { ids: vec![id], stopped: self.stopped }).await?,
                None => own.push(id),
            }
        }
        // From the back, or dropping one would hand over the next.
        for id in own.into_iter().rev() {
            if engine.machine.apply(Event::DropLetter { id, stopped: self.stopped == Some(true) }).is_ok() {
                dropped += 1;
            }
        }
        engine.machine.committed().await.map(|()| dropped)
    }
}
