//! A Stop of a run, an agent tree or a workspace. They differ only in what they reach.

use std::collections::{BTreeMap, BTreeSet};

use turnwise_flow::Fault;
use turnwise_machine::{
    Millis, SessionId,
    record::{Letter, LetterKind, LetterState, RunState},
};
use turnwise_store::RunFilter;

use crate::{
    Engine, Handler,
    api::{DescribeSessions, DropLetters, FleetStopped, InterruptRun, SessionInfo, StopFleet, StopSessions, StopTree},
};

/// Stops all that `sessions` do. Of `letters`, drops those that wait, and stops the work that the others set going.
/// Gives how many it dropped.
async fn stop(engine: &Engine, sessions: Vec<SessionId>, letters: Vec<Letter>) -> Result<usize, Fault> {
    // The letters go first, or the end of a turn would let the next one in.
    let waiting = letters.iter().filter(|letter| letter.state == LetterState::Pending);
    let ids = waiting.map(|letter| letter.id.clone()).collect();
    let dropped = DropLetters { ids, stopped: Some(true) }.handle(engine).await?;
    let mut by_recipient: BTreeMap<SessionId, Vec<String>> = BTreeMap::new();
    for letter in letters.into_iter().filter(|letter| letter.kind == LetterKind::Send && !sessions.contains(&letter.to))
    {
        by_recipient.entry(letter.to).or_default().push(letter.id);
    }
    if engine.dsh.is_attached() {
        engine.dsh.ask(StopSessions { ids: sessions, letters: by_recipient }).await?;
    }
    Ok(dropped)
}

/// Stops what a run had handed to other sessions by the time that it was stopped.
pub(super) async fn stop_hand_offs(engine: &Engine, run: &str, stopped_at: Millis) -> Result<(), Fault> {
    let letters = engine.store.with(|store| store.letters_of_run(run))?.into_iter().map(|(letter, _)| letter);
    let letters: Vec<Letter> = letters.filter(|letter| letter.created_at <= stopped_at).collect();
    if !letters.is_empty() {
        stop(engine, Vec::new(), letters).await?;
    }
    Ok(())
}

async fn describe(engine: &Engine, ids: impl IntoIterator<Item = SessionId>) -> Result<Vec<SessionInfo>, Fault> {
    let ids: BTreeSet<SessionId> = ids.into_iter().collect();
    engine.dsh.ask(DescribeSessions { ids: ids.into_iter().collect() }).await
}

impl Handler for StopTree {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        let waiting = || engine.machine.read(|machine| machine.letters().cloned().collect::<Vec<_>>());
        let mut below = describe(engine, waiting().into_iter().map(|letter| letter.to)).await?;
        below.retain(|agent| agent.id == self.session || agent.ancestors.contains(&self.session));
        let mut theirs = waiting();
        theirs.retain(|letter| below.iter().any(|agent| agent.id == letter.to));
        stop(engine, vec![self.session], theirs).await.map(drop)
    }
}

impl Handler for StopFleet {
    async fn handle(self, engine: &Engine) -> Result<FleetStopped, Fault> {
        let workspace = engine.dsh.describe(&self.session).await?.cwd;
        let states = vec![RunState::Queued, RunState::Running, RunState::Waiting, RunState::Paused];
        let unfinished = RunFilter { states: Some(states), limit: usize::MAX, ..RunFilter::default() };
        let members = engine.fleets.get(&workspace)?.members;
        let mut sessions: Vec<SessionId> = members.into_iter().map(|member| member.session).collect();
        let mut paused = 0;
        // Newest first, so that pausing one does not let a queued one start.
        for run in engine.store.with(|store| store.runs(&unfinished))? {
            let is_here = run.place.cwd == workspace && run.place.profile.is_some();
            // A paused run has an owner for as long as it has work under way.
            if is_here && (run.state.is_active() || engine.store.with(|store| store.owner(&run.id))?.is_some()) {
                paused += usize::from(run.state.is_active());
                sessions.extend(InterruptRun { id: run.id }.handle(engine).await?.place.session);
            }
        }

        let mut letters = engine.store.with(|store| store.letters(&workspace))?;
        let continued = engine.machine.read(|machine| machine.continued_sessions());
        let messages: Vec<Letter> = engine
            .machine
            .read(|machine| machine.letters().filter(|letter| letter.kind != LetterKind::Send).cloned().collect());
        // The scope of an agent's message is the root of its tree.
        letters.extend(messages.into_iter().filter(|message| sessions.contains(&message.scope)));
        let continued_here = describe(engine, continued).await?.into_iter().filter(|session| session.cwd == workspace);
        sessions.extend(continued_here.map(|session| session.id));
        Ok(FleetStopped { paused, dropped: stop(engine, sessions, letters).await? })
    }
}
