//! A workspace's named sessions, and finding the session that a step's target means.

use turnwise_flow::Fault;
use turnwise_machine::{
    Address, SessionId,
    host::{OpenSession, Operation},
    record::{LetterState, Origin, RunState},
};
use turnwise_store::RunFilter;

use crate::{
    Engine, Handler, Topic,
    api::{
        DescribeSessions, DropLetters, Fleet, FleetLink, FleetStopped, FleetView, GetFleet, LinkKind, Member, Operate,
        PauseRun, PutLink, PutMember, RemoveLink, RemoveMember, StopFleet, StopSessions,
    },
    random_id,
};

const KIND: &str = "fleet";

impl Fleet {
    fn find(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.alias == name || member.key.as_deref() == Some(name))
    }

    fn has(&self, session: &str) -> bool {
        self.members.iter().any(|member| member.session == session)
    }
}

impl Engine {
    pub fn fleet(&self, workspace: &str) -> Result<Fleet, Fault> {
        Ok(self.store(|store| store.document(KIND, workspace))?.unwrap_or_default())
    }

    pub fn change_fleet<T>(
        &self,
        workspace: &str,
        change: impl FnOnce(&mut Fleet) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let result = self.store(|store| {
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
        self.announce(Topic::Mail);
        Ok(result)
    }

    /// A member whose session is gone is still a target: its letters go dead, where a person sees them.
    async fn find_target(&self, name: &str, workspace: &str) -> Result<Option<SessionId>, Fault> {
        let fleet = self.fleet(workspace)?;
        match fleet.find(name) {
            Some(member) => Ok(Some(member.session.clone())),
            None if fleet.has(name) => Ok(Some(name.to_owned())),
            None => Ok(self.ask(DescribeSessions { ids: vec![name.to_owned()] }).await?.pop().map(|info| info.id)),
        }
    }

    pub(super) async fn require_target(&self, name: &str, workspace: &str) -> Result<SessionId, Fault> {
        let advice = "Add it in the Fleet view, or give the `send` step `create: true`.";
        let unknown = || {
            Fault::new(
                "no-target",
                format!("`{name}` is neither an alias in this workspace's fleet nor a session. {advice}"),
            )
        };
        self.find_target(name, workspace).await?.ok_or_else(unknown)
    }

    pub(crate) async fn address(
        &self,
        op: &str,
        Address { name, create, sends, run }: Address,
    ) -> Result<SessionId, Fault> {
        let run = self.find_run(&run)?;
        let place = run.place.clone();
        let _one_worker_for_a_name = self.0.host.addressing.lock().await;
        if create && self.find_target(&name, &place.cwd).await?.is_none() {
            let open = OpenSession { cwd: place.cwd.clone(), title: name.clone(), policy: place.policy.clone() };
            let session =
                self.ask(Operate { id: op.to_owned(), operation: Operation::Open(open) }).await?.into_session()?;
            let worker = Member { session, alias: name.clone(), role: "worker".into(), ..Member::default() };
            self.change_fleet(&place.cwd, |fleet| {
                fleet.members.push(worker);
                Ok(())
            })?;
        }
        let to = self.require_target(&name, &place.cwd).await?;
        let by_agent = matches!(self.root_of(run)?.origin, Origin::Agent | Origin::Plugin);
        // A letter is a prompt, so through it an agent would have the rights of its recipient.
        if let Some(own) = place.policy.as_ref().filter(|_| sends && by_agent)
            && !own.covers(&self.describe(&to).await?.policy)
        {
            return Err(Fault::new(
                "target-refused",
                format!("`{name}` may write where the agent that started this run may not."),
            ));
        }
        if let Some(from) = place.session.or(place.caller).filter(|_| sends) {
            self.change_fleet(&place.cwd, |fleet| {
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

impl Handler for GetFleet {
    const TOPICS: &[Topic] = &[Topic::Mail, Topic::Activity];

    async fn handle(self, engine: &Engine) -> Result<FleetView, Fault> {
        let workspace = engine.describe(&self.session).await?.cwd;
        let fleet = engine.fleet(&workspace)?;
        let sessions = engine
            .ask(DescribeSessions { ids: fleet.members.iter().map(|member| member.session.clone()).collect() })
            .await?;
        Ok(FleetView { letters: engine.store(|store| store.letters(&workspace))?, workspace, fleet, sessions })
    }
}

impl Handler for PutMember {
    async fn handle(self, engine: &Engine) -> Result<Member, Fault> {
        let member = Member { alias: self.member.alias.trim().to_owned(), ..self.member };
        engine.change_fleet(&engine.describe(&self.session).await?.cwd, |fleet| {
            if !member.alias.is_empty()
                && fleet.find(&member.alias).is_some_and(|other| other.session != member.session)
            {
                return Err(Fault::new(
                    "alias-taken",
                    format!("Another session of this fleet is called `{}`.", member.alias),
                ));
            }
            match fleet.members.iter_mut().find(|known| known.session == member.session) {
                Some(known) => *known = Member { key: member.key.clone().or(known.key.take()), ..member.clone() },
                None => fleet.members.push(member.clone()),
            }
            Ok(member)
        })
    }
}

impl Handler for RemoveMember {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.change_fleet(&engine.describe(&self.session).await?.cwd, |fleet| {
            fleet.members.retain(|member| member.session != self.member);
            fleet.links.retain(|link| link.from != self.member && link.to != self.member);
            Ok(())
        })
    }
}

impl Handler for PutLink {
    async fn handle(self, engine: &Engine) -> Result<FleetLink, Fault> {
        let link = FleetLink { id: if self.link.id.is_empty() { random_id() } else { self.link.id }, ..self.link };
        engine.change_fleet(&engine.describe(&self.session).await?.cwd, |fleet| {
            if !fleet.has(&link.from) || !fleet.has(&link.to) || link.from == link.to {
                return Err(Fault::new("invalid-request", "A link joins two different members of the fleet."));
            }
            fleet.links.retain(|known| {
                known.id != link.id && (&known.from, &known.to, known.kind) != (&link.from, &link.to, link.kind)
            });
            fleet.links.push(link.clone());
            Ok(link)
        })
    }
}

impl Handler for RemoveLink {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.change_fleet(&engine.describe(&self.session).await?.cwd, |fleet| {
            fleet.links.retain(|link| link.id != self.id);
            Ok(())
        })
    }
}

impl Handler for StopFleet {
    async fn handle(self, engine: &Engine) -> Result<FleetStopped, Fault> {
        let workspace = engine.describe(&self.session).await?.cwd;
        let active = RunFilter {
            states: Some(vec![RunState::Queued, RunState::Running, RunState::Waiting]),
            limit: usize::MAX,
            ..RunFilter::default()
        };
        let mut runs = engine.store(|store| store.runs(&active))?;
        runs.retain(|run| run.place.cwd == workspace && run.place.profile.is_some());
        // Newest first, so that pausing one does not let a queued one start.
        for run in &runs {
            PauseRun { id: run.id.clone() }.handle(engine).await?;
        }
        let pending = engine
            .store(|store| store.letters(&workspace))?
            .into_iter()
            .filter(|letter| letter.state == LetterState::Pending);
        let dropped = DropLetters { ids: pending.map(|letter| letter.id).collect() }.handle(engine).await?;
        let members = engine.fleet(&workspace)?.members.into_iter().map(|member| member.session);
        let ids = members.chain(runs.iter().filter_map(|run| run.place.session.clone())).collect();
        engine.ask(StopSessions { ids }).await?;
        Ok(FleetStopped { paused: runs.len(), dropped })
    }
}
