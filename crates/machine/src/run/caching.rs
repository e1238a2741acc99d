//! The stages of the cache.
//!
//! The first look-up comes before a visit has a copy or a snapshot, so a hit that writes nothing costs neither. A visit
//! that may change files looks again once it has both, and a hit may then replay changes. Whatever goes wrong with the
//! cache, the step does its own work.

use serde_json::json;
use turnwise_flow::{Fault, Json, Port, Step, StepKind, Value, words};

use super::{active::Active, changes::with_changes, verdicts::Progress};
use crate::{
    VisitId,
    cache::{CacheJob, CacheQuery, Found, Hit, Judgement, LookUpTerms, Made, Writes},
    context::{Context, Signal},
    effect::Effect,
    event::Finished,
    record::{
        CacheKey, CacheState, CacheUse, HandedDown, InCopy, Saved, SnapshotPair, Stage, Stretch, Tracking, Verdict,
    },
    steps::{
        Conclusion, Event,
        cached::{CacheSource, cache_query, hands_down},
        step_of,
    },
};

impl Active {
    fn cache_state(&self, id: VisitId) -> Option<CacheState> {
        Some(self.visit(id).cache.as_ref()?.state)
    }

    fn cache_use(&mut self, id: VisitId) -> &mut CacheUse {
        self.ledger.edit(id).cache.get_or_insert_default()
    }

    pub(super) fn look_in_cache(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<Progress, Fault> {
        if !matches!(self.cache_state(id), None | Some(CacheState::Looking)) {
            return Ok(Progress::Passed);
        }
        let Some(source) = CacheSource::of(id, step, &self.ledger) else { return Ok(Progress::Passed) };
        // An edit may have given a `cache` to a step that is under way.
        let visit = self.visit(id);
        let has_begun =
            visit.session.is_some() || visit.sub_run.is_some() || visit.lanes.is_some() || visit.job.is_some();
        if has_begun || visit.tracking.is_some() || self.run_lacks_copy() {
            return Ok(Progress::Passed);
        }
        let Some(mut query) = self.query_or_give_up(id, step, source, cx)? else { return Ok(Progress::Passed) };
        if query.globs.is_none() && hands_down(step, &self.ledger.record.plan) {
            let handed_down = Some(HandedDown { ttl: source.ttl(&self.ledger) });
            *self.cache_use(id) = CacheUse { state: CacheState::Inside, handed_down, ..CacheUse::default() };
            return Ok(Progress::Passed);
        }
        query.place = self.ledger.place_around(id);
        query.snapshot = self.visit(id).parent.and_then(|group| self.visit(group).lane_base.clone());
        self.cache_use(id).tracks = (query.writes != Writes::Nothing).then_some(true);
        Ok(self.launch_look_up(id, Stage::CacheLookUp, source, query, cx))
    }

    pub(super) fn replay_from_cache(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<Progress, Fault> {
        if self.cache_state(id) != Some(CacheState::Unsure) {
            return Ok(Progress::Passed);
        }
        let stretch = self.visit(id).tracking.as_deref().and_then(Tracking::open_stretch);
        let Some((before, source)) = stretch.map(|it| it.before.clone()).zip(CacheSource::of(id, step, &self.ledger))
        else {
            self.cache_use(id).state = CacheState::Miss;
            return self.await_window(id, step, cx);
        };
        let Some(query) = self.query_or_give_up(id, step, source, cx)? else { return self.await_window(id, step, cx) };
        let query = CacheQuery { place: self.ledger.workplace(id), snapshot: Some(before), ..query };
        Ok(self.launch_look_up(id, Stage::CacheReplay, source, query, cx))
    }

    fn query(&mut self, id: VisitId, step: &Step, source: CacheSource, cx: &Context) -> Result<CacheQuery, Fault> {
        let mut query = self.consult(id, step, cx, |_, site| cache_query(source, site))?;
        query.is_isolated = self.needs_own_copy(id, step);
        if query.is_isolated {
            query.request += &format!("{:?}", self.setups_of_visit(id, step, cx)?);
        }
        Ok(query)
    }

    /// What is wrong with the step's own request shows when it is carried out.
    fn query_or_give_up(
        &mut self,
        id: VisitId,
        step: &Step,
        source: CacheSource,
        cx: &Context,
    ) -> Result<Option<CacheQuery>, Fault> {
        match self.query(id, step, source, cx) {
            Err(fault) if fault.is_for_lack_of_effort() && !self.calculations.contains_key(&id) => Err(fault),
            Err(fault) => {
                self.leave_out_of_cache(id, fault);
                Ok(None)
            }
            Ok(query) => Ok(Some(query)),
        }
    }

    fn launch_look_up(
        &mut self,
        id: VisitId,
        stage: Stage,
        source: CacheSource,
        query: CacheQuery,
        cx: &mut Context,
    ) -> Progress {
        let terms = LookUpTerms {
            reuses: !self.run().caching.as_ref().is_some_and(|caching| caching.off),
            ttl: source.ttl(&self.ledger),
            replays: stage == Stage::CacheReplay,
        };
        let job = Box::new(CacheJob::LookUp { query, terms });
        self.launch_stage(id, stage, |id| Effect::Cache { id, job }, cx)
    }

    fn leave_out_of_cache(&mut self, id: VisitId, why: Fault) {
        let used = self.cache_use(id);
        used.state = CacheState::NotStored;
        used.why = Some(why.clone());
        used.key = None;
        // People look at the step first, and at its items only if that gives them a reason.
        if let Some(group) = self.visit(id).parent {
            let inside = || Box::new(CacheUse { state: CacheState::Inside, ..CacheUse::default() });
            let used = self.ledger.edit(group).cache.get_or_insert_with(inside);
            *used.lanes_not_stored.get_or_insert(0) += 1;
            used.why.get_or_insert(why);
        }
    }

    pub(super) fn looked_in_cache(&mut self, id: VisitId, finished: Finished, cx: &mut Context) -> Result<(), Fault> {
        match finished.read() {
            // It looks again if it goes on.
            _ if !self.visit(id).state.is_open() => {}
            Err(fault) if fault.code == "cancelled" => {}
            Err(fault) => {
                self.go_back_to_window(id);
                self.leave_out_of_cache(id, fault);
            }
            Ok(Found::Miss(key)) => self.note_miss(id, key),
            Ok(Found::NeedsReplay(key)) => {
                self.note_miss(id, key);
                self.cache_use(id).has_replay = Some(true);
            }
            Ok(Found::Hit(hit)) => {
                let conclusion = self.take_hit(id, *hit, cx)?;
                self.conclude(id, conclusion, cx);
            }
        }
        Ok(())
    }

    /// Whether the visit's next look-up is likely to be a hit, which costs nothing and so waits for no window.
    pub(super) fn is_about_to_replay(&self, id: VisitId) -> bool {
        self.visit(id).cache.as_ref().is_some_and(|used| used.state == CacheState::Unsure && used.has_replay.is_some())
    }

    /// For a replay that has not worked out. Says whether the visit had skipped its window for it. Its stretch of work
    /// then ends before it waits, so that what people change meanwhile is not taken for its doing.
    fn go_back_to_window(&mut self, id: VisitId) -> bool {
        let has_skipped_window = self.window.is_some() && self.is_about_to_replay(id);
        self.cache_use(id).has_replay = None;
        if has_skipped_window {
            self.put_aside(id, Verdict::TryAgain);
        }
        has_skipped_window
    }

    fn note_miss(&mut self, id: VisitId, key: CacheKey) {
        if self.go_back_to_window(id) {
            return;
        }
        let used = self.cache_use(id);
        used.key = Some(key);
        let looks_again = used.state == CacheState::Looking && used.tracks.is_some();
        used.state = if looks_again { CacheState::Unsure } else { CacheState::Miss };
    }

    fn take_hit(&mut self, id: VisitId, hit: Hit, cx: &mut Context) -> Result<Conclusion, Fault> {
        let Hit { run, made_at, model, judgement, saved, mut output, has_changes, changes, files } = hit;
        if let Some(step) = step_of(&self.ledger.unit.clone(), &self.ledger, id) {
            self.consult(id, &step, cx, |kind, site| kind.show_request(site))?;
        }
        let visit = self.ledger.edit(id);
        visit.model = model;
        visit.cache = Some(Box::new(CacheUse {
            state: CacheState::Hit,
            run: Some(run),
            made_at: Some(made_at),
            tracks: has_changes.then_some(true),
            ..CacheUse::default()
        }));
        let mut output = output.pop().map(Value::from);
        if has_changes {
            let listed = json!({ "files": files, "snapshots": Vec::from_iter(&changes) });
            output = Some(with_changes(output.as_ref(), listed.into())?);
        }
        if let Some(pair) = changes {
            self.hold_changes_without_copy(id, pair, files.len(), cx);
        }
        self.note_saved(id, &saved, cx);
        match judgement {
            Some(Judgement { holds, reason }) => {
                self.ledger.edit(id).reason = reason;
                self.hear(id, Event::Pinned { output, yes: holds }, cx)
            }
            None => Ok(Conclusion::Finish { output, port: Port::Next }),
        }
    }

    /// An isolated visit has the changes of its hit as if it had made them, in a copy that has no folder.
    fn hold_changes_without_copy(&mut self, id: VisitId, pair: SnapshotPair, files: usize, cx: &Context) {
        let stretches = vec![Stretch::at(pair, cx.now)];
        let place = &self.run().place;
        let place = place.workplace_in(InCopy { of: place.cwd.clone(), ..InCopy::default() });
        let visit = self.ledger.edit(id);
        visit.place = Some(place);
        visit.tracking = Some(Box::new(Tracking { stretches, files, ..Tracking::default() }));
    }

    /// Counts for the visit, for what it is a lane of, for its run, and for the run's caller.
    pub fn note_saved(&mut self, id: VisitId, saved: &Saved, cx: &mut Context) {
        let enclosing: Vec<VisitId> = self.enclosing(id).map(|visit| visit.id).collect();
        for id in enclosing {
            self.ledger.edit(id).saved.get_or_insert_default().add(saved);
        }
        self.ledger.record.run.saved.get_or_insert_default().add(saved);
        if let Some(caller) = self.run().parent.clone() {
            cx.signals.push_back(Signal::Saved { caller, saved: saved.clone() });
        }
    }

    pub(super) fn store_in_cache(
        &mut self,
        id: VisitId,
        verdict: &Verdict,
        cx: &mut Context,
    ) -> Result<Progress, Fault> {
        if self.cache_state(id) != Some(CacheState::Miss) || !matches!(verdict, Verdict::Done { .. }) {
            return Ok(Progress::Passed);
        }
        Ok(match self.storing(id, cx) {
            Ok(job) => self.launch_stage(id, Stage::CacheStore, |id| Effect::Cache { id, job: job.into() }, cx),
            Err(fault) => {
                self.leave_out_of_cache(id, fault);
                Progress::Passed
            }
        })
    }

    /// The query is made anew, so that the cache can tell whether an edit or a fallback model has changed it.
    fn storing(&mut self, id: VisitId, cx: &Context) -> Result<CacheJob, Fault> {
        let changed = || Fault::new("not-cached", words!(cache.request_changed));
        let unit = self.ledger.unit.clone();
        let step = step_of(&unit, &self.ledger, id).ok_or_else(changed)?;
        let source = CacheSource::of(id, &step, &self.ledger).ok_or_else(changed)?;
        self.require_plain_success(id)?;
        let query = CacheQuery { place: self.ledger.workplace(id), ..self.query(id, &step, source, cx)? };

        let visit = self.visit(id);
        let key = visit.cache.as_ref().and_then(|used| used.key.clone()).ok_or_else(changed)?;
        let millis = cx.now.saturating_sub(visit.started_at + visit.idle_ms.unwrap_or(0));
        let mut cost = Saved { hits: 0, usage: visit.usage.clone().unwrap_or_default(), millis };
        cost.add(&visit.saved.clone().unwrap_or_default());
        let made = Made {
            run: self.run().place.owner(),
            output: self.ledger.output(id).cloned(),
            model: visit.model.clone(),
            judgement: visit.decision.map(|holds| Judgement { holds, reason: visit.reason.clone() }),
            cost: Saved { hits: 1, ..cost },
            changes: visit.tracking.as_deref().map(Tracking::pairs).unwrap_or_default(),
            began: visit.tracking.as_ref().and_then(|tracking| Some(tracking.stretches.first()?.began)),
            was_together: visit.tracking.as_ref().is_some_and(|tracking| tracking.together.is_some()),
            was_repeated: visit.idle_ms.is_some() || visit.attempts.is_some(),
        };
        Ok(CacheJob::Store { query, key, made })
    }

    /// A failure that the flow tolerates is no result to keep, and nor is work that still goes on.
    fn require_plain_success(&self, id: VisitId) -> Result<(), Fault> {
        let visit = self.visit(id);
        let output = self.ledger.output(id).cloned().unwrap_or_default();
        let field = |key| output.field(key)?.unwrap_or_default().into_json();
        let is_plain = match visit.kind {
            StepKind::Exec => field("exitCode")? == 0,
            StepKind::Fetch => field("ok")? == true,
            StepKind::Agent | StepKind::Prompt => field("jobs")? == Json::Null,
            _ => visit.failed_items.is_none() && visit.lanes.is_none_or(|lanes| lanes.failed == 0),
        };
        if is_plain { Ok(()) } else { Err(Fault::new("not-cached", words!(cache.no_plain_success))) }
    }

    pub(super) fn stored_in_cache(&mut self, id: VisitId, finished: Finished) -> Result<(), Fault> {
        match finished.fault {
            Some(fault) => self.leave_out_of_cache(id, fault),
            None => *self.cache_use(id) = CacheUse { state: CacheState::Stored, ..CacheUse::default() },
        }
        Ok(())
    }
}
