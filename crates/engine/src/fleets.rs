//! A workspace's named sessions, and finding the session that a step's target means.

use std::sync::Arc;

use turnwise_flow::{Fault, words};
use turnwise_machine::{Address, SessionId, host::OpenSession, record::Origin};

use crate::{
    api::{Fleet, FleetLink, LinkKind, Member},
    dsh::Dsh,
    history::History,
    ids::random_id,
    store_handle::StoreHandle,
    topics::{Topic, Topics},
};

const KIND: &str = "fleet";

impl Fleet {
    pub(crate) fn find(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.alias == name || member.key.as_deref() == Some(name))
    }

    pub(crate) fn has(&self, session: &str) -> bool {
        self.members.iter().any(|member| member.session == session)
    }
}

pub struct Fleets {
    store: Arc<StoreHandle>,
    topics: Arc<Topics>,
    history: Arc<History>,
    dsh: Arc<Dsh>,
    /// Held while a target is looked up, so that two steps do not both create a worker for one name.
    addressing: tokio::sync::Mutex<()>,
}

impl Fleets {
    pub(crate) fn new(
        store: &Arc<StoreHandle>,
        topics: &Arc<Topics>,
        history: &Arc<History>,
        dsh: &Arc<Dsh>,
    ) -> Arc<Self> {
        Arc::new(Self {
            store: store.clone(),
            topics: topics.clone(),
            history: history.clone(),
            dsh: dsh.clone(),
            addressing: Default::default(),
        })
    }

    pub fn get(&self, workspace: &str) -> Result<Fleet, Fault> {
        Ok(self.store.with(|store| store.document(KIND, workspace))?.unwrap_or_default())
    }

    pub fn change<T>(&self, workspace: &str, change: impl FnOnce(&mut Fleet) -> Result<T, Fault>) -> Result<T, Fault> {
        let result = self.store.with(|store| {
            store.atomically(|store| {
                let before: Fleet = store.document(KIND, workspace)?.unwrap_or_default();
                let mut fleet = before.clone();
                let result = change(&mut fleet)?;
                if fleet != before {
                    store.put_document(KIND, workspace, &fleet)?;
                }
                Ok::<_, Fault>(result)
            })
        })?;
        self.topics.announce(Topic::Mail);
        Ok(result)
    }

    /// A member whose session is gone is still a target: its letters go dead, where a person sees them.
    async fn find_target(&self, name: &str, workspace: &str) -> Result<Option<SessionId>, Fault> {
        let fleet = self.get(workspace)?;
        match fleet.find(name) {
            Some(member) => Ok(Some(member.session.clone())),
            None if fleet.has(name) => Ok(Some(name.to_owned())),
            None => Ok(self.dsh.find_session(name).await?.map(|info| info.id)),
        }
    }

    pub(crate) async fn require_target(&self, name: &str, workspace: &str) -> Result<SessionId, Fault> {
        let unknown = || Fault::new("no-target", words!(letters.no_target, name));
        self.find_target(name, workspace).await?.ok_or_else(unknown)
    }

    pub(crate) async fn address(&self, Address { name, create, sends, run }: Address) -> Result<SessionId, Fault> {
        let run = self.history.find_run(&run)?;
        let place = run.place.clone();
        let _turn = self.addressing.lock().await;
        if create && self.find_target(&name, &place.cwd).await?.is_none() {
            let open = OpenSession { cwd: place.cwd.clone(), title: name.clone(), policy: place.policy.clone() };
            let session = self.dsh.ask(open).await?;
            let worker = Member { session, alias: name.clone(), role: "worker".into(), ..Member::default() };
            self.change(&place.cwd, |fleet| {
                fleet.members.push(worker);
                Ok(())
            })?;
        }
        let to = self.require_target(&name, &place.cwd).await?;
        let by_agent = matches!(self.history.root_of(run)?.origin, Origin::Agent | Origin::Plugin);
        // A letter is a prompt, so through it an agent would have the rights of its recipient.
        if let Some(own) = place.policy.as_ref().filter(|_| sends && by_agent)
            && !own.covers(&self.dsh.describe(&to).await?.policy)
        {
            return Err(Fault::new("target-refused", words!(letters.target_refused, name)));
        }
        if let Some(from) = place.session.or(place.caller).filter(|_| sends) {
            self.change(&place.cwd, |fleet| {
                let drawn =
                    fleet.links.iter().any(|link| (&link.from, &link.to, link.kind) == (&from, &to, LinkKind::Send));
                if fleet.has(&from) && fleet.has(&to) && !drawn {
                    fleet.links.push(FleetLink { id: random_id(), from, to: to.clone(), kind: LinkKind::Send });
                }
                Ok(())
            })?;
        }
        Ok(to)
    }
}
