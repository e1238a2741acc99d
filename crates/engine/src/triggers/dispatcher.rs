//! Which schedules fire, which held runs start, and when a trigger has failed often enough to be paused.

use turnwise_flow::{Fault, Overlap, Words, words};
use turnwise_machine::{
    RunId,
    record::{RunRecord, RunState},
};
use turnwise_store::{Armed, Store, TriggerState};

use super::ledger::Ledger;

/// A trigger is paused once this many of its runs in a row have failed or used up their budget.
pub(super) const MOST_FAILURES: usize = 5;

/// One engine's view of what is to be done.
pub(super) struct Dispatcher<'a> {
    pub engine: &'a str,
    pub profile: Option<&'a str>,
    /// How many runs of a trigger with `overlap: allow` leave the store at a time.
    pub width: usize,
    /// Whether this engine can carry out a run of the trigger with this id.
    pub can_run: &'a dyn Fn(&str, &RunRecord) -> bool,
}

/// What the engine must do once the transaction is on disk.
#[derive(Default)]
pub(super) struct Orders {
    /// Runs that it owns now, and must load.
    pub taken: Vec<RunId>,
    /// Runs of its own that a newer one replaces.
    pub to_stop: Vec<RunId>,
}

/// What is to be written for one trigger.
#[derive(Default, PartialEq)]
struct Moves {
    take: Vec<RunId>,
    /// Held runs that a newer one replaces.
    drop: Vec<RunId>,
    pause: Option<Fault>,
    is_idle: bool,
}

impl Dispatcher<'_> {
    /// Whether [`Self::dispatch`] would write anything. Finding that out does not hold the store.
    pub fn has_work(&self, ledger: &Ledger, orders: &mut Orders) -> Result<bool, Fault> {
        let mut has_work = ledger.store.due_triggers(ledger.now)?.iter().any(|id| ledger.store.armed(id).is_ok());
        for id in ledger.store.busy_triggers()? {
            let Ok(Some(armed)) = ledger.store.armed(&id) else { continue };
            has_work |= !self.moves(ledger.store, &armed, orders).is_ok_and(|moves| moves == Moves::default());
        }
        Ok(has_work)
    }

    pub fn dispatch(&self, ledger: &Ledger) -> Result<Orders, Fault> {
        let mut orders = Orders::default();
        for id in ledger.store.due_triggers(ledger.now)? {
            with_trigger(ledger, &id, |armed| ledger.fire_schedule(armed))?;
        }
        for id in ledger.store.busy_triggers()? {
            let taken = with_trigger(ledger, &id, |armed| {
                let moves = self.moves(ledger.store, armed, &mut orders)?;
                self.write_moves(ledger, armed, moves)
            });
            orders.taken.extend(taken?);
        }
        Ok(orders)
    }

    fn moves(&self, store: &Store, armed: &Armed, orders: &mut Orders) -> Result<Moves, Fault> {
        let id = &armed.id;
        let mut moves = Moves::default();
        // These wait for a person or a time, and their engine has gone.
        for run in store.unowned_runs_of(id, RunState::Waiting, usize::MAX)? {
            let profile = store.run(&run)?.and_then(|run| run.place.profile);
            if profile.is_none() && self.can_take(store, id, &run) {
                moves.take.push(run);
            }
        }
        moves.is_idle = !store.has_run_in(id, &[RunState::Queued, RunState::Running, RunState::Waiting])?;
        if armed.state != TriggerState::On {
            return Ok(moves);
        }
        moves.pause = keeps_failing(store, armed)?;
        if moves.pause.is_some() {
            return Ok(moves);
        }
        let under_way = store.runs_under_way(id)?;
        let room = if armed.on.overlap == Some(Overlap::Allow) { self.width } else { 1 };
        let room = room.saturating_sub(under_way.len());
        let next = if armed.on.overlap == Some(Overlap::Replace) {
            moves.drop = store.unowned_runs_of(id, RunState::Queued, usize::MAX)?;
            let newest = moves.drop.pop();
            let own = under_way.into_iter().filter(|(_, owner)| newest.is_some() && owner == self.engine);
            orders.to_stop.extend(own.map(|(run, _)| run));
            newest.into_iter().take(room).collect()
        } else {
            store.unowned_runs_of(id, RunState::Queued, room)?
        };
        moves.take.extend(next.into_iter().take_while(|run| self.can_take(store, id, run)));
        Ok(moves)
    }

    /// One that cannot be read is taken too, since loading it sets it aside.
    fn can_take(&self, store: &Store, armed: &str, run: &str) -> bool {
        store.record(run).ok().flatten().is_none_or(|record| (self.can_run)(armed, &record))
    }

    /// Gives the runs that it has taken.
    fn write_moves(&self, ledger: &Ledger, armed: &mut Armed, moves: Moves) -> Result<Vec<RunId>, Fault> {
        for run in &moves.take {
            ledger.store.claim_triggered(run, self.engine, self.profile)?;
        }
        for run in &moves.drop {
            let reason = Fault::new("overlap", words!(arming.replaced));
            ledger.store.force_state(run, RunState::Stopped, &reason, Some(ledger.now))?;
        }
        if let Some(why) = &moves.pause {
            ledger.pause(armed, why)?;
        }
        if moves.is_idle {
            armed.is_busy = false;
            ledger.store.put_armed(armed)?;
        }
        Ok(moves.take)
    }
}

/// A trigger whose work fails is paused, and holds up no other.
fn with_trigger<T: Default>(
    ledger: &Ledger,
    id: &str,
    work: impl FnOnce(&mut Armed) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let Ok(Some(mut armed)) = ledger.store.armed(id) else {
        tracing::warn!("the trigger {id} cannot be read");
        return Ok(T::default());
    };
    match ledger.store.atomically(|_| work(&mut armed.clone())) {
        Err(fault) if armed.state == TriggerState::On && !is_of_store(&fault) => {
            ledger.pause(&mut armed, &fault).map(|()| T::default())
        }
        result => result,
    }
}

fn is_of_store(fault: &Fault) -> bool {
    fault.code.starts_with("store-") || fault.code == "disk-full"
}

fn keeps_failing(store: &Store, armed: &Armed) -> Result<Option<Fault>, Fault> {
    let since = store.latest_ended(&armed.id, RunState::Done)?.max(armed.failures_known);
    let failed = store.failed_since(&armed.id, since, MOST_FAILURES)?;
    let Some(run) = failed.first().filter(|_| failed.len() == MOST_FAILURES) else { return Ok(None) };
    let why = store.run(run)?.and_then(|run| run.reason).map_or_else(Words::default, |reason| reason.message);
    Ok(Some(Fault::new("failed", words!(arming.keeps_failing, count = MOST_FAILURES, run, why))))
}
