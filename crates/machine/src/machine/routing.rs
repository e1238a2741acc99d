//! Takes each event, notice and timer to the run, the mailbox or the recovery that it concerns.

use turnwise_flow::Fault;

use super::Machine;
use crate::{
    Event,
    context::{Awaiter, Signal},
    host::{End, Notice},
    record::VisitRef,
    run::Active,
    timers::Timer,
};

impl Machine {
    pub(super) fn route(&mut self, event: Event) -> Result<(), Fault> {
        let cx = &mut self.cx;
        match event {
            Event::Configure { settings, english, rival_continues } => {
                let has_new_hours =
                    settings.peak_hours != cx.settings.peak_hours || settings.holidays != cx.settings.holidays;
                cx.settings = settings;
                cx.english = english;
                cx.rival_continues = rival_continues;
                self.recovery.reconfigure(cx);
                self.mail.reconfigure(cx);
                if has_new_hours {
                    self.all_windows_may_open();
                }
            }
            Event::Start { run, immediate } => self.start(*run, immediate),
            Event::StartUnqueued(run) => self.start_unqueued(*run),
            Event::AtFront { run } => self.reach_front(&run),
            Event::Batch(batch) => self.take_batch(batch),
            Event::Load { family } => self.load(family),
            Event::Reconcile { run } => {
                for id in self.family(&run) {
                    self.touch(&id, Active::reconcile);
                }
            }
            Event::Pause { run, reason } => self.steer(&run, |run, cx| run.pause(reason, cx))?,
            Event::Interrupt { run, reason } => {
                for id in self.family(&run) {
                    self.steer(&id, |run, cx| run.pause_at_once(reason.clone(), cx))?;
                }
            }
            Event::Resume { run, plan, budget, immediate } => {
                self.resume(&run, plan.as_ref(), budget.as_ref(), immediate)?
            }
            Event::Edit { run, plan } => self.edit(&run, &plan)?,
            Event::AddInputs { run, inputs } => self.add_inputs(&run, &inputs)?,
            Event::Track { run } => self.track(&run),
            Event::Stop { run } => self.stop(&run)?,
            Event::GoNow { run } => self.go_now(&run)?,
            Event::Abandon { run } => {
                let family = self.family(&run);
                self.orphan(&family);
                self.queue.leave(&run);
                self.abandoned.insert(run);
            }
            Event::Answer { checkpoint: VisitRef { run, visit }, approve, values } => {
                // A deadline that has passed comes first: the checkpoint's own, or that of a step around it.
                self.ring_due();
                self.pass_signals();
                self.steer(&run, |run, cx| run.answer(visit, approve, values, cx))??;
            }
            Event::Retrack { run, visit, tracking } => self.steer(&run, |run, _| run.retrack(visit, tracking))?,
            Event::Spend { op, model } => self.spend(&op, &model)?,
            Event::Answered { id, outcome } => match cx.awaiters.get(&id).cloned() {
                Some(Awaiter::Visit(VisitRef { run, visit })) => {
                    self.touch(&run, |run, cx| run.answered(visit, &id, *outcome, cx))
                }
                Some(Awaiter::Mailbox(to)) => {
                    cx.awaiters.remove(&id);
                    self.mail.answered(&to, *outcome, cx);
                }
                Some(Awaiter::Recovery(session)) => {
                    cx.awaiters.remove(&id);
                    self.recovery.answered(&session, &id, *outcome, cx);
                }
                Some(Awaiter::Run(_)) | None => {}
            },
            Event::Finished { id, finished } => match cx.awaiters.get(&id).cloned() {
                Some(Awaiter::Visit(VisitRef { run, visit })) => {
                    self.touch(&run, |run, cx| run.finished(visit, &id, finished, cx));
                }
                Some(Awaiter::Run(run)) => self.touch(&run, |run, cx| run.run_stage_answered(finished, cx)),
                _ => {}
            },
            Event::JobMoved { id, status } => {
                if let Some(Awaiter::Visit(VisitRef { run, visit })) = cx.awaiters.get(&id).cloned() {
                    self.touch(&run, |run, _| run.job_moved(visit, &id, status));
                }
            }
            Event::Calculated { id, result } => {
                if let Some(Awaiter::Visit(VisitRef { run, visit })) = cx.awaiters.get(&id).cloned() {
                    self.touch(&run, |run, cx| run.calculated(visit, &id, result, cx));
                }
            }
            Event::Notice(notice) => self.notice(&notice),
            Event::HostReplaced { unanswered } => self.host_replaced(unanswered),
            Event::Post(letter) => self.mail.post(letter, cx)?,
            Event::Inherit(letter) => self.mail.inherit(letter, cx),
            Event::RetryLetter { id } => self.mail.retry(&id, cx)?,
            Event::DropLetter { id, stopped } => self.mail.discard(&id, stopped, cx)?,
            Event::InheritCountdown(countdown) => self.recovery.inherit(countdown, cx),
            Event::ConfirmContinue { session, seq } => self.recovery.confirm(&session, seq, cx)?,
            Event::DismissFailure { session, seq } => self.recovery.dismiss(&session, seq, cx),
            Event::Slept { millis } => self.slept(millis),
            Event::Tick => self.ring_due(),
        }
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) {
        if let Notice::Used { op, model, tokens, .. } = notice {
            self.note_request(op, model, *tokens);
        }
        if let Notice::Stopped { session } = notice {
            self.stop_next_tries(session);
        }
        let cx = &mut self.cx;
        let awaiter = match notice {
            Notice::Queued { op }
            | Notice::Began { op }
            | Notice::Used { op, .. }
            | Notice::Blocked { op, .. }
            | Notice::WaitsForCommands { op, .. }
            | Notice::GoalSet { op, .. } => cx.awaiters.get(op).cloned(),
            Notice::TurnStarted { session, .. } => {
                cx.busy.insert(session.clone());
                None
            }
            Notice::TurnEnded { session, end, .. } => {
                if *end == End::Error {
                    self.mail.turn_failed(session);
                }
                cx.wake_followers(session);
                None
            }
            Notice::Stopped { .. } | Notice::ToolCalled { .. } => None,
            Notice::Idle { session } => {
                cx.busy.remove(session);
                cx.wake_followers(session);
                cx.holder(session).cloned().map(Awaiter::Visit)
            }
            Notice::PersonSpoke { session } => {
                self.mail.person_spoke(session);
                None
            }
        };
        self.recovery.notice(notice, cx);
        match (awaiter, notice) {
            // These leave the run's records alone, and so cost no commit.
            (
                Some(Awaiter::Visit(VisitRef { run, visit })),
                Notice::Queued { .. } | Notice::Began { .. } | Notice::Idle { .. },
            ) => {
                if let Some(run) = self.runs.get_mut(&run) {
                    run.notice(visit, notice, cx);
                }
            }
            (Some(Awaiter::Visit(VisitRef { run, visit })), _) => {
                self.touch(&run, |run, cx| run.notice(visit, notice, cx))
            }
            (Some(Awaiter::Mailbox(to)), Notice::Queued { .. }) => self.mail.queued(&to, cx),
            _ => {}
        }
    }

    fn ring_due(&mut self) {
        while let Some(timer) = self.cx.timers.take_due(self.cx.now) {
            self.ring(timer);
        }
    }

    fn ring(&mut self, timer: Timer) {
        match timer {
            Timer::Deadline(VisitRef { run, visit }) => self.touch(&run, |run, cx| run.timed_out(visit, cx)),
            Timer::Stall(VisitRef { run, visit }) => self.touch(&run, |run, cx| run.stalled(visit, cx)),
            Timer::SlowCommands(VisitRef { run, visit }) => {
                self.touch(&run, |run, cx| run.commands_overdue(visit, cx));
            }
            Timer::Wake(visit) | Timer::Alarm(visit) => self.cx.signals.push_back(Signal::Wake(visit)),
            Timer::TimeBudget(run) => self.touch(&run, |_, _| ()),
            Timer::Window(run) => self.window_may_open(&run),
            Timer::Mailbox(to) => self.mail.tend(&to, &mut self.cx),
            Timer::Continue(session) => self.recovery.send_if_due(&session, &mut self.cx),
        }
    }
}
