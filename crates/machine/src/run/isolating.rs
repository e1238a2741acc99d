//! The stages of `isolate`: a visit or a whole run takes a copy of the workspace, and gives it back.
//!
//! What was done in a copy is kept as its holder's tracking. So a copy serves the next item as soon as its holder has
//! ended, and a holder that is taken up again gets a new copy with its earlier changes in it.

use turnwise_flow::{Action, Fault, Process, Shell, Step, StepKind, Templated, words};

use super::{active::Active, verdicts::Progress};
use crate::{
    VisitId,
    context::Context,
    copy_jobs::{CopyJob, CopyOwners, NewlyTaken, TakeCopy, TakenCopy},
    effect::Effect,
    event::Finished,
    record::{CopyState, InCopy, Isolated, Stage, Stretch, Tracking, Verdict},
    steps::{is_only_for_workers, isolated_callee, setup_at, setup_of_callee, step_of, time_limit},
    timers::Timer,
    work_tree::WorkTreeJob,
};

/// Whose copy it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Run,
    Visit(VisitId),
}

impl Active {
    /// The stage before a visit's work. Once it has passed, the visit's place is where it is to work.
    pub(super) fn take_copy(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<Progress, Fault> {
        if self.run_lacks_copy() {
            // Steps that start side by side share the run's copy, so only the first takes it.
            if !self.pass_gate(id, &self.copy_gate(), cx) {
                return Ok(Progress::Pending);
            }
            return self.go_on_taking(Holder::Run, id, step, cx);
        }
        if !self.gates.is_empty() && self.gates.get(&id) == Some(&self.copy_gate()) {
            self.leave_gate(id, cx);
        }
        if self.needs_own_copy(id, step) && self.state_of(Holder::Visit(id)) != CopyState::Ready {
            return self.go_on_taking(Holder::Visit(id), id, step, cx);
        }
        self.follow_copy(id, step);
        self.keep_recording(id);
        if step.action.isolates_lanes() && self.visit(id).lane_base.is_none() {
            let job = WorkTreeJob::Snapshot { folder: self.ledger.workplace(id).cwd, owner: self.run().place.owner() };
            return Ok(self.launch_file_stage(id, Stage::LaneBase, job, cx));
        }
        Ok(Progress::Passed)
    }

    /// All that happens in a copy is its holder's, also between two tries, so the record of it has no gap.
    fn keep_recording(&mut self, id: VisitId) {
        let has_stopped = |tracking: &Tracking| tracking.open_stretch().is_none();
        if self.visit(id).isolated.is_some() && self.visit(id).tracking.as_deref().is_some_and(has_stopped) {
            self.ledger.edit(id).tracking.get_or_insert_default().reopen();
        }
    }

    /// A run that has worked in a copy stays in one, whatever an edit says. A sub-run's copy is its caller's to take.
    pub(super) fn run_lacks_copy(&self) -> bool {
        match &self.run().isolated {
            Some(isolated) => isolated.state != CopyState::Ready,
            None => self.unit().flow.isolate.is_on() && self.run().parent.is_none(),
        }
    }

    fn copy_gate(&self) -> String {
        format!("copying for {}", self.run().id)
    }

    pub(super) fn needs_own_copy(&self, id: VisitId, step: &Step) -> bool {
        self.visit(id).isolated.is_some()
            || self.group_of(id).is_some_and(|group| group.action.isolates_lanes())
            || (step.action.isolation().is_some() && !step.action.isolates_lanes())
            || isolated_callee(step, &self.ledger).is_some()
    }

    fn isolated(&self, holder: Holder) -> Option<&Isolated> {
        match holder {
            Holder::Run => self.run().isolated.as_deref(),
            Holder::Visit(id) => self.visit(id).isolated.as_deref(),
        }
    }

    /// Whether the visit, a step around it or the run has this copy ready for work.
    pub fn holds_copy(&self, id: VisitId, copy: &InCopy) -> bool {
        let holders = self.enclosing(id).map(|visit| Holder::Visit(visit.id)).chain([Holder::Run]);
        let ready = holders.filter_map(|holder| self.isolated(holder)).filter(|it| it.state == CopyState::Ready);
        ready.filter_map(|isolated| isolated.copy.as_ref()).any(|held| held.root == copy.root)
    }

    fn state_of(&self, holder: Holder) -> CopyState {
        self.isolated(holder).map(|isolated| isolated.state).unwrap_or_default()
    }

    fn edit_holder(&mut self, holder: Holder) -> (&mut Isolated, &mut Option<Box<Tracking>>) {
        match holder {
            Holder::Run => {
                let run = &mut self.ledger.record.run;
                (run.isolated.get_or_insert_default(), &mut run.tracking)
            }
            Holder::Visit(id) => {
                let visit = self.ledger.edit(id);
                (visit.isolated.get_or_insert_default(), &mut visit.tracking)
            }
        }
    }

    /// The name under which its copy with this number is held.
    fn holder_name(&self, holder: Holder, number: u32) -> String {
        match holder {
            Holder::Run => format!("{}/{number}", self.run().id),
            Holder::Visit(id) => format!("{}/{id}/{number}", self.run().id),
        }
    }

    /// The runs of a batch share the copies that they have as a whole.
    fn owners(&self, holder: Holder) -> CopyOwners {
        let batch = self.run().batch.clone().filter(|_| holder == Holder::Run);
        CopyOwners { run: self.run().place.owner(), batch }
    }

    /// The name under which it holds its latest copy.
    fn latest_name(&self, holder: Holder) -> Option<String> {
        Some(self.holder_name(holder, self.isolated(holder)?.taken))
    }

    /// Starts the next operation that the holder's copy needs. The visit `id` waits for it.
    fn go_on_taking(&mut self, holder: Holder, id: VisitId, step: &Step, cx: &mut Context) -> Result<Progress, Fault> {
        self.has_removed_copies = false;
        let setups = self.setups_here(holder, id, step, cx)?;
        let job = match self.state_of(holder) {
            CopyState::SettingUp { done } => match setups.into_iter().nth(done) {
                Some(process) => return Ok(self.run_setup(holder, id, step, process, cx)),
                None => CopyJob::FinishSetup {
                    owners: self.owners(holder),
                    holder: self.latest_name(holder).unwrap_or_default(),
                },
            },
            _ => {
                self.edit_holder(holder).0.setup = self.setups_for_workers(holder, id, step, cx)?;
                CopyJob::Take(self.ask_for_copy(holder, id, &setups)?)
            }
        };
        let job = WorkTreeJob::Copy(job);
        Ok(self.launch_file_stage(id, Stage::TakeCopy, job, cx))
    }

    pub(super) fn setups_of_visit(&mut self, id: VisitId, step: &Step, cx: &Context) -> Result<Vec<Process>, Fault> {
        self.setups(Holder::Visit(id), id, step, Shell::NATIVE, cx)
    }

    fn setups_here(&mut self, holder: Holder, id: VisitId, step: &Step, cx: &Context) -> Result<Vec<Process>, Fault> {
        let plan = &self.ledger.record.plan;
        let reaches = |test: fn(&Action) -> bool| match holder {
            Holder::Run => plan.actions().any(test),
            Holder::Visit(_) => plan.reaches(&step.action, test),
        };
        if is_only_for_workers(reaches) { Ok(Vec::new()) } else { self.setups(holder, id, step, Shell::NATIVE, cx) }
    }

    /// They are kept with any copy, since an edit may yet send one of its steps to a worker.
    fn setups_for_workers(
        &mut self,
        holder: Holder,
        id: VisitId,
        step: &Step,
        cx: &Context,
    ) -> Result<Vec<Process>, Fault> {
        match self.setups(holder, id, step, Shell::Bash, cx) {
            // On Windows they may be written for PowerShell.
            Err(_) if !self.ledger.record.plan.uses_workers() => Ok(Vec::new()),
            setups => setups,
        }
    }

    /// The commands that prepare the holder's copy, from the outermost step inwards.
    fn setups(
        &mut self,
        holder: Holder,
        id: VisitId,
        step: &Step,
        shell: Shell,
        cx: &Context,
    ) -> Result<Vec<Process>, Fault> {
        let unit = self.ledger.unit.clone();
        if holder == Holder::Run {
            return Ok(Vec::from_iter(
                self.consult(id, step, cx, |_, site| setup_at(site, Some(&unit.flow.isolate), shell))?,
            ));
        }
        let mut setups = Vec::new();
        if let Some(parent) = self.visit(id).parent
            && let Some(group) = step_of(&unit, &self.ledger, parent)
        {
            setups.extend(self.consult(parent, &group, cx, |_, site| setup_at(site, group.action.isolation(), shell))?);
        }
        let own = step.action.isolation().filter(|_| !step.action.isolates_lanes());
        setups.extend(self.consult(id, step, cx, |_, site| setup_at(site, own, shell))?);
        setups.extend(self.consult(id, step, cx, |_, site| setup_of_callee(site, shell))?);
        Ok(setups)
    }

    fn ask_for_copy(&mut self, holder: Holder, id: VisitId, setups: &[Process]) -> Result<TakeCopy, Fault> {
        let (isolated, tracking) = self.edit_holder(holder);
        // Work that was undone has no record, and starts from nothing anyway.
        isolated.is_lost &= tracking.is_some();
        if isolated.is_lost {
            return Err(Fault::new("copy-lost", words!(isolation.copy_lost)));
        }
        if isolated.state != CopyState::Taking {
            isolated.state = CopyState::Taking;
            isolated.taken += 1;
        }
        let number = isolated.taken;
        let prefer = isolated.copy.as_ref().map(|copy| copy.root.clone());
        let earlier = tracking.as_deref().map(Tracking::pairs).unwrap_or_default();
        let group = self.visit(id).parent.filter(|_| holder != Holder::Run);
        Ok(TakeCopy {
            owners: self.owners(holder),
            holder: self.holder_name(holder, number),
            former_holder: (number > 1).then(|| self.holder_name(holder, number - 1)),
            source: match holder {
                Holder::Run => self.run().place.cwd.clone(),
                Holder::Visit(id) => self.ledger.place_around(id).cwd,
            },
            base: group.and_then(|group| self.visit(group).lane_base.clone()),
            earlier,
            setup: setups.iter().map(|process| process.shown.as_str()).collect::<Vec<_>>().join("\n"),
            prefer,
        })
    }

    /// It runs as a command of the run would, and has the step's time limit to itself.
    fn run_setup(&mut self, holder: Holder, id: VisitId, step: &Step, process: Process, cx: &mut Context) -> Progress {
        let default = self.unit().flow.defaults.timeout.as_ref().and_then(Templated::plain).copied();
        if let Some(limit) = time_limit(step, self.visit(id)).filter(|_| holder != Holder::Run).or(default) {
            let deadline = cx.after(limit.millis);
            self.ledger.edit(id).deadline = Some(deadline);
            cx.timers.set(Timer::Deadline(self.ledger.reference(id)), deadline);
        }
        self.make_folder(cx);
        if let Some(callee) = isolated_callee(step, &self.ledger) {
            let files = callee.folder.clone().map(|folder| (folder, callee.flow.files.clone()));
            cx.effects.push(Effect::MakeFolder { path: self.run().place.dir.clone(), files });
        }
        let copy = self.isolated(holder).and_then(|isolated| isolated.copy.clone()).unwrap_or_default();
        let place = self.run().place.at(self.run().place.workplace_in(copy));
        let visit = self.ledger.reference(id);
        self.launch_stage(id, Stage::SetUpCopy, |id| Effect::Exec { id, visit, process, place }, cx)
    }

    /// Whose copy the visit's answer is about. The run has its own before any visit asks for one.
    fn holder_answered(&mut self, id: VisitId, cx: &mut Context) -> Holder {
        if !self.visit(id).state.is_open() {
            self.leave_gate(id, cx);
        }
        if self.run_lacks_copy() { Holder::Run } else { Holder::Visit(id) }
    }

    pub(super) fn copy_taken(&mut self, id: VisitId, finished: Finished, cx: &mut Context) -> Result<(), Fault> {
        let holder = self.holder_answered(id, cx);
        let TakenCopy { path, start, needs_setup, first } = finished.read().map_err(not_copied)?;
        let of = self.run().place.cwd.clone();
        let outer = self.ledger.place_around(id).copy.filter(|_| holder != Holder::Run);
        let (isolated, tracking) = self.edit_holder(holder);
        if let Some(NewlyTaken { carried, mut borrowed }) = first {
            borrowed.extend(outer.into_iter().flat_map(|outer| outer.borrowed));
            isolated.copy = Some(InCopy { root: path, of, borrowed, setup: std::mem::take(&mut isolated.setup) });
            let stretches = carried.into_iter().map(|pair| Stretch::at(pair, cx.now)).collect();
            *tracking = Some(Box::new(Tracking { stretches, ..Tracking::default() }));
        }
        if needs_setup {
            isolated.state = CopyState::SettingUp { done: 0 };
            return Ok(());
        }
        isolated.state = CopyState::Ready;
        tracking.get_or_insert_default().begin(start, cx.now);
        let copy = isolated.copy.clone();
        match holder {
            Holder::Run => self.ledger.record.run.place.move_to(copy),
            // It has its place from now on, also if it is cancelled before it works.
            Holder::Visit(id) => {
                if let Some(step) = step_of(&self.ledger.unit.clone(), &self.ledger, id) {
                    self.follow_copy(id, &step);
                }
            }
        }
        Ok(())
    }

    pub(super) fn setup_ended(&mut self, id: VisitId, finished: Finished, cx: &mut Context) -> Result<(), Fault> {
        let holder = self.holder_answered(id, cx);
        self.ledger.edit(id).deadline = None;
        cx.timers.clear(&Timer::Deadline(self.ledger.reference(id)));
        if let Some(fault) = finished.fault {
            self.ledger.set_failed_output(id, finished.output);
            return Err(Fault::new("setup-failed", words!(isolation.setup_failed, fault)));
        }
        if let CopyState::SettingUp { done } = &mut self.edit_holder(holder).0.state {
            *done += 1;
        }
        Ok(())
    }

    pub(super) fn lane_base_taken(&mut self, id: VisitId, finished: Finished) -> Result<(), Fault> {
        self.ledger.edit(id).lane_base = Some(finished.read().map_err(not_copied)?);
        Ok(())
    }

    /// Moves a visit that has worked in another copy than the one that it is in now. A session can write only where it
    /// was made, so a conversation that is the visit's own begins anew.
    fn follow_copy(&mut self, id: VisitId, step: &Step) {
        let Some(noted) = &self.visit(id).place else { return };
        if noted.copy.as_ref() == self.ledger.copy_for(id) {
            return;
        }
        let visit = self.ledger.edit(id);
        let takes_session = step.action.takes_session();
        visit.place = None;
        if visit.kind == StepKind::Agent || takes_session {
            visit.session = None;
            if let Some(work) = visit.work.as_mut().filter(|_| !takes_session || visit.index.is_some()) {
                work.state = None;
            }
        }
        self.ledger.workplace(id);
    }

    /// The stage after a visit's work. A visit that goes on keeps its copy.
    pub(super) fn give_copy_back(
        &mut self,
        id: VisitId,
        verdict: &Verdict,
        cx: &mut Context,
    ) -> Result<Progress, Fault> {
        if self.goes_on_after(id, verdict) {
            return Ok(Progress::Passed);
        }
        let holder = Holder::Visit(id);
        // Lanes that are tried again start from the workspace as it is then.
        let had_lanes = self.visit(id).lane_base.is_some() && self.ledger.edit(id).lane_base.take().is_some();
        if !had_lanes && self.state_of(holder) == CopyState::Absent {
            return Ok(Progress::Passed);
        }
        // Inside an item, the next item has a use for the copies that are free.
        let is_last_use = had_lanes && !self.in_group && self.visit(id).parent.is_none();
        let last = self.visit(id).tracking.as_ref().and_then(|tracking| tracking.stretches.last());
        let left = last.and_then(|last| last.after.clone()).filter(|_| matches!(verdict, Verdict::Done { .. }));
        let job = self.giving_back(holder, left, is_last_use || self.state().is_over());
        Ok(self.launch_file_stage(id, Stage::GiveCopyBack, job, cx))
    }

    fn goes_on_after(&self, id: VisitId, verdict: &Verdict) -> bool {
        matches!(verdict, Verdict::TryAgain | Verdict::CutOff) && self.visit(id).state.is_open()
    }

    fn giving_back(&mut self, holder: Holder, left: Option<String>, remove_free: bool) -> WorkTreeJob {
        let name = self.latest_name(holder).filter(|_| self.state_of(holder) != CopyState::Absent);
        if name.is_some() {
            let (isolated, tracking) = self.edit_holder(holder);
            isolated.state = CopyState::GivingBack;
            isolated.is_lost |= tracking.as_deref().and_then(Tracking::open_stretch).is_some();
        }
        WorkTreeJob::Copy(CopyJob::GiveBack { owners: self.owners(holder), holder: name, left, remove_free })
    }

    /// The work is safe in its snapshots, so a copy that stays behind fails nothing.
    pub(super) fn copy_given_back(&mut self, id: VisitId) -> Result<(), Fault> {
        if self.visit(id).isolated.is_some() {
            self.edit_holder(Holder::Visit(id)).0.state = CopyState::Absent;
        }
        Ok(())
    }

    /// Whether the run has a copy to give back when it ends, or copies of its steps to remove.
    pub fn has_copies_to_remove(&self) -> bool {
        let run = self.run();
        let may_have_copies = || run.isolated.is_some() || run.had_isolation || self.ledger.record.plan.isolates();
        run.parent.is_none() && !run.dry && may_have_copies()
    }

    pub(super) fn giving_run_copy_back(&mut self) -> WorkTreeJob {
        self.giving_back(Holder::Run, None, true)
    }

    pub(super) fn run_copy_given_back(&mut self) {
        self.has_removed_copies = true;
        if let Some(isolated) = &mut self.ledger.record.run.isolated {
            isolated.state = CopyState::Absent;
        }
    }
}

fn not_copied(fault: Fault) -> Fault {
    Fault::new(&fault.code, words!(isolation.not_copied, fault))
}
