//! Each session's own flow.

use serde::{Deserialize, Serialize};
use turnwise_flow::{Code, Fault, Json, file, template, words};
use turnwise_machine::{
    Millis, RunId, SessionId,
    record::{Origin, Run},
};
use turnwise_store::Store;

use super::{
    preflight::check_secrets,
    starting::{WaitsFor, launch_one, prepare},
};
use crate::{
    Engine, Handler, Topic,
    api::{
        Document, EditRun, GetSessionFlow, ListSessionFlows, LoadSessionFlow, ResetSessionFlow, SaveSessionFlow,
        SessionFlow, SessionFlowRow, Source, StartRuns, StartSessionFlow, StopRun, Target,
    },
    clock,
};

const KIND: &str = "session";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    revision: u64,
    text: Option<String>,
    saved_at: Option<Millis>,
    run: Option<RunId>,
    original: Option<Json>,
    /// The run was given another flow since this one was saved, so a resume does not take this one.
    is_passed_over: bool,
    /// The stored flow cannot be read. It is shown as an empty one with this problem, until it is saved anew.
    #[serde(skip)]
    unreadable: Option<Fault>,
}

impl Saved {
    fn source(&self) -> Source {
        self.text.clone().map_or_else(|| Source::Flow(serde_json::json!({})), Source::Text)
    }

    /// `None` for an empty canvas.
    fn row(self, session: SessionId) -> Option<SessionFlowRow> {
        let text = self.text.filter(|text| !text.trim().is_empty())?;
        let flow = file::parse(&text).flow;
        if flow.as_ref().is_some_and(|flow| flow.steps.is_empty()) {
            return None;
        }
        let flow = flow.unwrap_or_default();
        let first_step = flow.steps.values().next().cloned();
        Some(SessionFlowRow { session, name: flow.name, first_step, steps: flow.steps.len(), saved_at: self.saved_at })
    }

    fn shown(self, session: SessionId) -> SessionFlow {
        let mut document = Document::from_source(&self.source());
        document.problems.splice(..0, self.unreadable.clone().map(Into::into));
        let Self { revision, run, original, .. } = self;
        SessionFlow { session, revision, document, run, not_applied: None, original }
    }
}

fn read(store: &Store, session: &str) -> Result<Saved, Fault> {
    let mut saved: Saved = match store.document(KIND, session) {
        Err(turnwise_store::StoreError::Unreadable(fault)) => Saved { unreadable: Some(fault), ..Saved::default() },
        saved => saved?.unwrap_or_default(),
    };
    if let Some(id) = &saved.run
        && store.run(id)?.is_none()
    {
        saved.run = None;
    }
    Ok(saved)
}

fn is_active(store: &Store, saved: &Saved) -> Result<bool, Fault> {
    Ok(saved.run.as_ref().map(|id| store.run(id)).transpose()?.flatten().is_some_and(|run| run.state.is_active()))
}

fn refuse_if_active(store: &Store, saved: &Saved) -> Result<(), Fault> {
    if is_active(store, saved)? {
        return Err(Fault::new("run-active", words!(requests.flow_running)));
    }
    Ok(())
}

fn change_session(
    engine: &Engine,
    session: &str,
    change: impl FnOnce(&Store, &mut Saved) -> Result<(), Fault>,
) -> Result<Saved, Fault> {
    // What the machine has begun must be in the store before that is asked whether a run is active.
    engine.commits.flush()?;
    let saved = engine.store.with(|store| {
        store.atomically(|store| {
            let mut saved = read(store, session)?;
            change(store, &mut saved)?;
            if let Some(fault) = saved.unreadable.take().filter(|_| saved.text.is_none()) {
                return Err(fault);
            }
            store.put_document(KIND, session, &saved)?;
            Ok::<_, Fault>(saved)
        })
    })?;
    engine.topics.announce(Topic::Sessions);
    Ok(saved)
}

/// The session's flow as it is now, if this is still its run.
pub(super) fn session_source(engine: &Engine, session: &str, run: &RunId) -> Result<Option<Source>, Fault> {
    let saved = engine.store.with(|store| read(store, session))?;
    Ok((saved.run.as_ref() == Some(run) && !saved.is_passed_over).then(|| saved.source()))
}

/// Keeps a later resume from undoing an edit that the session's run got from elsewhere.
pub(super) fn pass_over_session_flow(engine: &Engine, session: &str, run: &RunId) -> Result<(), Fault> {
    let pass_over = |_: &Store, saved: &mut Saved| {
        saved.is_passed_over |= saved.run.as_ref() == Some(run);
        Ok(())
    };
    change_session(engine, session, pass_over).map(drop)
}

async fn stop_if_any(engine: &Engine, run: Option<RunId>) -> Result<(), Fault> {
    match run {
        Some(id) => StopRun { id }.handle(engine).await.map(drop),
        None => Ok(()),
    }
}

impl Handler for ListSessionFlows {
    const TOPICS: &[Topic] = &[Topic::Sessions];

    async fn handle(self, engine: &Engine) -> Result<Vec<SessionFlowRow>, Fault> {
        let mut rows = Vec::new();
        for session in engine.store.with(|store| store.document_keys(KIND))? {
            rows.extend(engine.store.with(|store| read(store, &session))?.row(session));
            // Reading many flows takes a while, and the runs share this thread.
            tokio::task::yield_now().await;
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.saved_at));
        Ok(rows)
    }
}

impl Handler for GetSessionFlow {
    const TOPICS: &[Topic] = &[Topic::Sessions];

    async fn handle(self, engine: &Engine) -> Result<SessionFlow, Fault> {
        Ok(engine.store.with(|store| read(store, &self.session))?.shown(self.session))
    }
}

impl Handler for SaveSessionFlow {
    async fn handle(self, engine: &Engine) -> Result<SessionFlow, Fault> {
        let text = Document::from_source(&self.source).text;
        let mut applies = self.go_on == Some(true);
        let saved = change_session(engine, &self.session, |store, saved| {
            applies |= is_active(store, saved)?;
            if self.revision.is_some_and(|revision| revision != saved.revision) {
                return Err(Fault::new("conflict", words!(requests.flow_changed)));
            }
            saved.revision += 1;
            saved.text = Some(text);
            saved.saved_at = Some(clock::now());
            saved.original = self.original;
            saved.is_passed_over = false;
            Ok(())
        })?;
        let not_applied = match saved.run.clone().filter(|_| applies && self.draft != Some(true)) {
            Some(id) => EditRun { id, ..EditRun::default() }.handle(engine).await.err(),
            None => None,
        };
        // A run that has come to rest has lost nothing: it takes the flow when it is resumed.
        let not_applied = not_applied.filter(|fault| !fault.is(Code::NotRunning) && !fault.is(Code::NothingToResume));
        Ok(SessionFlow { not_applied, ..saved.shown(self.session) })
    }
}

impl Handler for LoadSessionFlow {
    async fn handle(self, engine: &Engine) -> Result<SessionFlow, Fault> {
        let cwd = engine.dsh.describe(&self.session).await.ok().map(|info| info.cwd);
        let mut unit = engine.library.resolve(&self.reference, cwd.as_deref())?;
        // A session's flow counts as a person's work.
        check_secrets(&unit)?;
        if !unit.secrets {
            unit.allowed_queues = engine.library.allowed_queues(&unit)?;
            crate::jobs::queues::require_allowed(&unit)?;
        }
        let mut flow = unit.written();
        template::fill_variables(&mut flow, &self.values.unwrap_or_default());
        let mut earlier = None;
        let saved = change_session(engine, &self.session, |store, saved| {
            refuse_if_active(store, saved)?;
            earlier = saved.run.take();
            *saved = Saved {
                revision: saved.revision + 1,
                saved_at: Some(clock::now()),
                text: Some(file::print(&flow)),
                ..Saved::default()
            };
            Ok(())
        })?;
        stop_if_any(engine, earlier).await?;
        Ok(saved.shown(self.session))
    }
}

impl Handler for StartSessionFlow {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let seen = engine.store.with(|store| {
            read(store, &self.session).and_then(|saved| refuse_if_active(store, &saved).map(|()| saved))
        })?;
        let request = StartRuns {
            target: Target::Source(seen.source()),
            inputs: vec![self.inputs.unwrap_or_default()],
            origin: Origin::Session,
            caller: Some(self.session.clone()),
            in_session: Some(true),
            from: self.from,
            rehearsal: self.rehearsal,
            local: self.local,
            ..StartRuns::default()
        };
        let record = prepare(engine, request).await?.swap_remove(0);
        stop_if_any(engine, seen.run.clone()).await?;
        change_session(engine, &self.session, |store, saved| {
            refuse_if_active(store, saved)?;
            if saved.run != seen.run {
                return Err(Fault::new("run-active", words!(requests.flow_just_started)));
            }
            saved.run = Some(record.run.id.clone());
            saved.is_passed_over = false;
            Ok(())
        })?;
        let run = launch_one(engine, record.into(), WaitsFor::FlowLimit).await?;
        engine.topics.announce(Topic::Sessions);
        Ok(run)
    }
}

impl Handler for ResetSessionFlow {
    async fn handle(self, engine: &Engine) -> Result<SessionFlow, Fault> {
        let earlier = engine.store.with(|store| read(store, &self.session))?.run;
        stop_if_any(engine, earlier.clone()).await?;
        let saved = change_session(engine, &self.session, |_, saved| {
            saved.run.take_if(|run| Some(&*run) == earlier.as_ref());
            Ok(())
        })?;
        Ok(saved.shown(self.session))
    }
}
