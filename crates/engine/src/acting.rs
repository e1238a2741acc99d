//! Carrying out the machine's effects, and bringing back their answers.

use std::{collections::HashMap, path::Path, sync::Mutex};

use futures_util::FutureExt;
use tokio::sync::{oneshot, watch};
use turnwise_flow::{Fault, Process};
use turnwise_machine::{
    Effect, Event, Finished, OpId,
    host::Outcome,
    record::{Place, SandboxMode, VisitRef},
};
use turnwise_store::private_folder;

use crate::{
    Engine, Topic,
    api::{Cancel, Confine, Operate, WindDown},
    effects,
    engine::lock,
    link,
};

#[derive(Default)]
pub(crate) struct Acting {
    /// The commands, requests and calculations under way. Dropping a sender cancels its own.
    running: watch::Sender<HashMap<OpId, Option<oneshot::Sender<()>>>>,
    /// The latest output of the running commands.
    pub tails: Mutex<HashMap<VisitRef, String>>,
}

impl Acting {
    pub fn cancel_all(&self) {
        self.running.send_modify(|running| running.values_mut().for_each(|cancel| *cancel = None));
    }

    pub async fn ended(&self) {
        let _ = self.running.subscribe().wait_for(HashMap::is_empty).await;
    }
}

impl Engine {
    pub(crate) fn act(&self, effect: Effect) {
        let engine = self.clone();
        match effect {
            Effect::Operate { id, operation } => {
                // Sent at once, so that a cancel cannot overtake it.
                let answer = self.ask(Operate { id: id.clone(), operation });
                tokio::spawn(async move { engine.answer(id, answer.await) });
            }
            Effect::Address { id, address } => {
                tokio::spawn(async move {
                    let found = engine.address(&id, address).await;
                    engine.answer(id, found.map(|session| Outcome { session: Some(session), ..Outcome::default() }));
                });
            }
            Effect::Exec { id, visit, process, place } => self.carry_out(id, async move |id, cancel| Event::Finished {
                id,
                finished: engine.exec(visit, &process, &place, cancel).await,
            }),
            Effect::Fetch { id, request } => self.carry_out(id, async move |id, cancel| Event::Finished {
                id,
                finished: effects::fetch(&request, cancel.map(drop)).await,
            }),
            Effect::Calculate { id, action, operands } => self.carry_out(id, async move |id, cancel| {
                Event::Calculated { id, result: effects::calculate(action, operands, cancel.map(drop)).await }
            }),
            Effect::Cancel { id } => {
                if !self.0.acting.running.send_if_modified(|running| running.get_mut(&id).map(Option::take).is_some()) {
                    self.notify_host(&Cancel { id });
                }
            }
            Effect::WindDown { id } => self.notify_host(&WindDown { id }),
            // A step that needs the folder says so when it cannot use it.
            Effect::MakeFolder { path } => _ = private_folder(Path::new(&path)),
        }
    }

    fn answer(&self, id: OpId, answer: Result<Outcome, Fault>) {
        // With the link gone nobody knows what became of it, and it stays open on disk to be recalled.
        if !answer.as_ref().is_err_and(|fault| fault.code == link::CLOSED) {
            self.tell(Event::Answered { id, outcome: Box::new(answer.unwrap_or_else(Outcome::from)) });
        }
    }

    fn carry_out<F: Future<Output = Event> + Send + 'static>(
        &self,
        id: OpId,
        start: impl FnOnce(OpId, oneshot::Receiver<()>) -> F,
    ) {
        let (cancel, cancelled) = oneshot::channel();
        self.0.acting.running.send_modify(|running| _ = running.insert(id.clone(), Some(cancel)));
        let (engine, work) = (self.clone(), start(id.clone(), cancelled));
        tokio::spawn(async move {
            let answer = work.await;
            engine.0.acting.running.send_modify(|running| _ = running.remove(&id));
            engine.tell(answer);
        });
    }

    async fn exec(&self, visit: VisitRef, process: &Process, place: &Place, cancel: oneshot::Receiver<()>) -> Finished {
        let confine = |argv| async {
            match place.policy.clone().filter(|policy| policy.mode != SandboxMode::FullAccess) {
                Some(policy) => self.ask(Confine { argv, policy, scratch: place.dir.clone() }).await,
                None => Ok(argv),
            }
        };
        let tail = |text: &str| {
            lock(&self.0.acting.tails).insert(visit.clone(), text.to_owned());
            self.announce(Topic::Tails);
        };
        let finished = effects::exec(process, Path::new(&place.cwd), confine, tail, cancel.map(drop)).await;
        lock(&self.0.acting.tails).remove(&visit);
        finished
    }
}
