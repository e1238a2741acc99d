//! Showing and editing a workspace's fleet.

use turnwise_flow::{Fault, words};

use crate::{
    Engine, Handler, Topic,
    api::{DescribeSessions, FleetLink, FleetView, GetFleet, Member, PutLink, PutMember, RemoveLink, RemoveMember},
    ids::random_id,
};

impl Handler for GetFleet {
    const TOPICS: &[Topic] = &[Topic::Mail, Topic::Activity];

    async fn handle(self, engine: &Engine) -> Result<FleetView, Fault> {
        let workspace = engine.dsh.describe(&self.session).await?.cwd;
        let fleet = engine.fleets.get(&workspace)?;
        let sessions = engine
            .dsh
            .ask(DescribeSessions { ids: fleet.members.iter().map(|member| member.session.clone()).collect() })
            .await?;
        Ok(FleetView { letters: engine.store.with(|store| store.letters(&workspace))?, workspace, fleet, sessions })
    }
}

impl Handler for PutMember {
    async fn handle(self, engine: &Engine) -> Result<Member, Fault> {
        let member = Member { alias: self.member.alias.trim().to_owned(), ..self.member };
        engine.fleets.change(&engine.dsh.describe(&self.session).await?.cwd, |fleet| {
            if !member.alias.is_empty()
                && fleet.find(&member.alias).is_some_and(|other| other.session != member.session)
            {
                return Err(Fault::new("alias-taken", words!(letters.alias_taken, alias = member.alias)));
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
        engine.fleets.change(&engine.dsh.describe(&self.session).await?.cwd, |fleet| {
            fleet.members.retain(|member| member.session != self.member);
            fleet.links.retain(|link| link.from != self.member && link.to != self.member);
            Ok(())
        })
    }
}

impl Handler for PutLink {
    async fn handle(self, engine: &Engine) -> Result<FleetLink, Fault> {
        let link = FleetLink { id: if self.link.id.is_empty() { random_id() } else { self.link.id }, ..self.link };
        engine.fleets.change(&engine.dsh.describe(&self.session).await?.cwd, |fleet| {
            if !fleet.has(&link.from) || !fleet.has(&link.to) || link.from == link.to {
                return Err(Fault::new("invalid-request", words!(letters.invalid_link)));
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
        engine.fleets.change(&engine.dsh.describe(&self.session).await?.cwd, |fleet| {
            fleet.links.retain(|link| link.id != self.id);
            Ok(())
        })
    }
}
