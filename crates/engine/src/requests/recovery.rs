//! The corner card's requests.

use turnwise_flow::Fault;
use turnwise_machine::Event;

use crate::{
    Engine, Handler, Topic,
    api::{ConfirmContinue, DismissFailure, FailedTurns, ListFailedTurns},
};

impl Handler for ListFailedTurns {
    const TOPICS: &[Topic] = &[Topic::Recovery];

    async fn handle(self, engine: &Engine) -> Result<FailedTurns, Fault> {
        Ok(engine
            .machine
            .read(|machine| FailedTurns { turns: machine.failed_turns(), text: machine.continue_text().into() }))
    }
}

impl Handler for ConfirmContinue {
    async fn handle(self, engine: &Engine) -> Result<bool, Fault> {
        Ok(engine.machine.apply(Event::ConfirmContinue { session: self.session, seq: self.seq }).is_ok())
    }
}

impl Handler for DismissFailure {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.machine.apply(Event::DismissFailure { session: self.session, seq: self.seq })
    }
}
