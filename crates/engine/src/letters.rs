//! Addressing the messages between the agents of a tree, and finding the engine that delivers a letter.

use std::sync::Arc;

use turnwise_flow::{Fault, Words, words};
use turnwise_machine::{
    Event,
    record::{Delivery, Letter, LetterKind},
};

use crate::{
    api::{SendMessage, SessionInfo},
    dsh::Dsh,
    machine_handle::MachineHandle,
    peers::Peers,
    protocol::Link,
    store_handle::StoreHandle,
};

const MESSAGE_BYTES: usize = 1 << 20;

pub struct Letters {
    store: Arc<StoreHandle>,
    machine: Arc<MachineHandle>,
    dsh: Arc<Dsh>,
    peers: Arc<Peers>,
    /// Held while a message is addressed, so that messages keep the order in which they were sent.
    addressing: tokio::sync::Mutex<()>,
}

impl Letters {
    pub(crate) fn new(
        store: &Arc<StoreHandle>,
        machine: &Arc<MachineHandle>,
        dsh: &Arc<Dsh>,
        peers: &Arc<Peers>,
    ) -> Arc<Self> {
        Arc::new(Self {
            store: store.clone(),
            machine: machine.clone(),
            dsh: dsh.clone(),
            peers: peers.clone(),
            addressing: Default::default(),
        })
    }

    /// Queues a letter that was written elsewhere and may have arrived already. A known id is ignored.
    pub async fn post(&self, letter: Letter) -> Result<(), Fault> {
        if self.store.with(|store| store.letter(&letter.id))?.is_none() {
            self.machine.apply(Event::Inherit(letter))?;
        }
        self.machine.committed().await
    }

    /// A link to the other engine that is delivering a letter, if there is one.
    pub(crate) async fn courier(&self, id: &str) -> Result<Option<Link>, Fault> {
        let owner = self.store.with(|store| store.letter(id))?.and_then(|(_, owner)| owner);
        match owner.filter(|owner| *owner != self.peers.id && self.peers.is_alive(owner)) {
            Some(owner) => self.peers.link_to(&owner).await.map(Some),
            None => Ok(None),
        }
    }

    /// Queues an agent's message. It is on disk only after the next commit.
    pub(crate) async fn send(&self, message: SendMessage) -> Result<Letter, Fault> {
        let _turn = self.addressing.lock().await;
        let letter = self.address_message(message).await?;
        self.machine.apply(Event::Post(letter.clone()))?;
        Ok(letter)
    }

    async fn address_message(&self, message: SendMessage) -> Result<Letter, Fault> {
        let refuse = |why: Words| Fault::new("invalid-recipient", why);
        if message.text.trim().is_empty() || message.text.len() > MESSAGE_BYTES {
            return Err(Fault::new("invalid-request", words!(letters.blank_or_too_large, limit = MESSAGE_BYTES >> 20)));
        }
        let sender = self.dsh.describe(&message.from).await?;
        let root = root_of(&sender).clone();
        let to = match (message.to.trim(), sender.ancestors.first()) {
            (name @ ("parent" | "root"), None) => {
                return Err(refuse(words!(letters.main_agent, name)));
            }
            ("parent", Some(parent)) => parent.clone(),
            ("root", _) => root.clone(),
            (id, _) if id == sender.id => return Err(refuse(words!(letters.own_id))),
            (id, _) => match self.dsh.find_session(id).await? {
                Some(recipient) if *root_of(&recipient) == root => recipient.id,
                _ => return Err(refuse(words!(letters.not_in_tree, id))),
            },
        };
        let delivery =
            if to == root { Delivery::Steer } else { self.machine.read(|machine| machine.settings().delivery) };
        Ok(Letter {
            id: uuid::Uuid::new_v4().to_string(),
            kind: LetterKind::Message,
            from: Some(sender.id),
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
