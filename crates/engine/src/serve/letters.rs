//! Messages between the agents of a tree, and what people do with waiting letters.

use std::collections::BTreeSet;

use turnwise_flow::Fault;
use turnwise_machine::{
    Event,
    record::{Delivery, Letter, LetterKind},
};

use crate::{
    Engine, Handler, Topic,
    api::{DescribeSessions, DropLetters, ListLetters, RetryLetter, SendMessage, SessionInfo, StopSessions, StopTree},
    link::Link,
};

const MESSAGE_BYTES: usize = 1 << 20;

impl Engine {
    /// Queues a letter that was written elsewhere and may have arrived already. A known id is ignored.
    pub async fn post(&self, letter: Letter) -> Result<(), Fault> {
        if self.store(|store| store.letter(&letter.id))?.is_none() {
            self.apply(Event::Inherit(letter))?;
        }
        self.committed().await
    }

    /// A link to the other engine that is delivering a letter, if there is one.
    async fn courier(&self, id: &str) -> Result<Option<Link>, Fault> {
        let owner = self.store(|store| store.letter(id))?.and_then(|(_, owner)| owner);
        match owner.filter(|owner| *owner != self.0.peers.id && self.0.peers.is_alive(owner)) {
            Some(owner) => self.peer(&owner).await.map(Some),
            None => Ok(None),
        }
    }

    async fn address_message(&self, message: SendMessage) -> Result<Letter, Fault> {
        let refuse = |why: String| Fault::new("invalid-recipient", why);
        if message.text.trim().is_empty() || message.text.len() > MESSAGE_BYTES {
            return Err(Fault::new(
                "invalid-request",
                format!("The message must not be blank, or larger than {} MiB.", MESSAGE_BYTES >> 20),
            ));
        }
        let sender = self.describe(&message.from).await?;
        let root = root_of(&sender).clone();
        let to = match (message.to.trim(), sender.ancestors.first()) {
            (name @ ("parent" | "root"), None) => {
                return Err(refuse(format!("You are the main agent, and have no {name}.")));
            }
            ("parent", Some(parent)) => parent.clone(),
            ("root", _) => root.clone(),
            (id, _) if id == sender.id => return Err(refuse("That is your own id.".into())),
            (id, _) => match self.ask(DescribeSessions { ids: vec![id.to_owned()] }).await?.pop() {
                Some(recipient) if *root_of(&recipient) == root => recipient.id,
                _ => return Err(refuse(format!("`{id}` is no agent of your tree."))),
            },
        };
        let delivery = if to == root { Delivery::Steer } else { self.machine(|machine| machine.settings().delivery) };
        let (id, from) = (uuid::Uuid::new_v4().to_string(), Some(sender.id));
        Ok(Letter {
            id,
            kind: LetterKind::Message,
            from,
            to,
            text: message.text,
            delivery,
            scope: root,
            ..Letter::default()
        })
    }
}

fn root_of(agent: &SessionInfo) -> &String {
    agent.ancestors.last().unwrap_or(&agent.id)
}

impl Handler for SendMessage {
    async fn handle(self, engine: &Engine) -> Result<Letter, Fault> {
        let post = async {
            let _in_order = engine.0.host.addressing.lock().await;
            let letter = engine.address_message(self).await?;
            engine.apply(Event::Post(letter.clone())).map(|()| letter)
        };
        let letter = post.await.map_err(|fault| Fault::new(fault.code, format!("agent_message: {}", fault.message)))?;
        engine.committed().await.map(|()| letter)
    }
}

impl Handler for ListLetters {
    const TOPICS: &[Topic] = &[Topic::Mail];

    async fn handle(self, engine: &Engine) -> Result<Vec<Letter>, Fault> {
        Ok(engine.store(|store| store.letters(&self.root))?)
    }
}

impl Handler for RetryLetter {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        if let Some(courier) = engine.courier(&self.id).await? {
            return courier.ask(&self).await;
        }
        engine.apply(Event::RetryLetter { id: self.id })?;
        engine.committed().await
    }
}

impl Handler for DropLetters {
    async fn handle(self, engine: &Engine) -> Result<usize, Fault> {
        let (mut dropped, mut own) = (0, Vec::new());
        for id in self.ids {
            match engine.courier(&id).await? {
                Some(courier) => dropped += courier.ask(&Self { ids: vec![id] }).await?,
                None => own.push(id),
            }
        }
        // From the back, or dropping one would hand over the next.
        dropped +=
            own.into_iter().rev().filter(|id| engine.apply(Event::DropLetter { id: id.clone() }).is_ok()).count();
        engine.committed().await.map(|()| dropped)
    }
}

impl Handler for StopTree {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        let waiting = || {
            engine.machine(|machine| {
                machine.letters().filter(|letter| letter.kind != LetterKind::Send).cloned().collect::<Vec<_>>()
            })
        };
        let recipients: BTreeSet<_> = waiting().into_iter().map(|letter| letter.to).collect();
        let mut below = engine.ask(DescribeSessions { ids: recipients.into_iter().collect() }).await?;
        below.retain(|agent| agent.id == self.session || agent.ancestors.contains(&self.session));
        let theirs = waiting().into_iter().filter(|letter| below.iter().any(|agent| agent.id == letter.to));
        DropLetters { ids: theirs.map(|letter| letter.id).collect() }.handle(engine).await?;
        engine.ask(StopSessions { ids: vec![self.session] }).await
    }
}
