//! What comes back for a visit: the host's answers, a command's end, a calculation, a person's decision.

use std::collections::HashMap;

use turnwise_flow::{Calculated, Fault, Map, StepKind, words};

use super::active::{Active, Course, Purpose, UnderWay};
use crate::{
    Millis, VisitId,
    context::{Context, Signal},
    event::Finished,
    host::{End, Outcome, Report, still_at_work},
    record::{Hold, Tokens},
    steps::{Conclusion, Event},
};

impl Active {
    pub fn answered(&mut self, id: VisitId, op: &str, outcome: Outcome, cx: &mut Context) {
        let Some(under_way) = self.take_answered(id, op, cx) else { return };
        match under_way.purpose {
            Purpose::OpenSession => match outcome.into_session() {
                Ok(session) => self.session_opened(id, session),
                Err(fault) => self.fail(id, fault, None, cx),
            },
            Purpose::LookUp => {
                let conclusion = self.conclusion_after(id, Event::Found(outcome), cx);
                self.conclude(id, conclusion, cx);
            }
            Purpose::Compact => {
                let conclusion = self.compacted(id, outcome.into_report().end);
                self.settle(id, under_way, conclusion, cx);
            }
            _ => self.reported(id, under_way, &outcome.into_report(), cx),
        }
    }

    /// The operation's answer will never come. A model's work is recalled from its log, and anything else is asked again.
    pub fn answer_lost(&mut self, id: VisitId, op: &str, cx: &mut Context) {
        let Some(UnderWay { course, .. }) = self.take_answered(id, op, cx) else { return };
        if !self.recall(id, cx) {
            return self.agenda.add(id);
        }
        match course {
            Course::Free => {}
            Course::Cancelled => self.abort(id, None, cx),
            Course::Aborted(fault) => self.abort(id, Some(fault), cx),
        }
    }

    pub fn finished(&mut self, id: VisitId, op: &str, finished: Finished, cx: &mut Context) {
        if self.job_cancelled(id, op, &finished, cx) {
            return;
        }
        let Some(mut under_way) = self.take_answered(id, op, cx) else { return };
        match under_way.purpose {
            Purpose::Stage(stage) => return self.stage_answered(id, stage, under_way.course, finished, cx),
            Purpose::Job => self.job_answered(id, &mut under_way, &finished),
            _ => {}
        }
        let conclusion = self.conclusion_after(id, Event::Finished(finished), cx);
        self.settle(id, under_way, conclusion, cx);
    }

    pub fn calculated(&mut self, id: VisitId, op: &str, result: Result<Calculated, Fault>, cx: &mut Context) {
        if self.take_answered(id, op, cx).is_some() {
            self.calculations.insert(id, result);
            self.agenda.add(id);
        }
    }

    /// A person's answer to a checkpoint. To give the same answer again is no error.
    pub fn answer(&mut self, id: VisitId, approve: bool, values: Map, cx: &mut Context) -> Result<(), Fault> {
        let record = self.ledger.records().get(id as usize).filter(|record| record.visit.kind == StepKind::Checkpoint);
        let record = record.ok_or_else(|| Fault::new("not-found", words!(steps.no_checkpoint, id)))?;
        if let Some(repeated) = record.compare_answer(approve, &values) {
            return repeated;
        }
        if record.visit.hold != Some(Hold::Checkpoint) {
            return Err(Fault::new("not-waiting", words!(steps.not_waiting)));
        }
        let conclusion = self.hear(id, Event::Decided { approve, values }, cx)?;
        self.conclude(id, conclusion, cx);
        Ok(())
    }

    /// Acts on the end of an operation, alike for every kind. `conclusion` is what the kind makes of it.
    fn settle(&mut self, id: VisitId, under_way: UnderWay, conclusion: Conclusion, cx: &mut Context) {
        match (conclusion, under_way.course) {
            (result @ Conclusion::Finish { .. }, _) if self.takes_result(id) => self.conclude(id, result, cx),
            (late, _) if !self.visit(id).state.is_open() => {
                if let Some(output) = late.into_output() {
                    self.ledger.set_failed_output(id, Some(output));
                }
                self.release(id, cx);
            }
            (_, Course::Cancelled) => self.agenda.add(id),
            (cut_short, Course::Aborted(fault)) => {
                self.conclude(id, Conclusion::setback(fault, cut_short.into_output()), cx);
            }
            // It was cut off under an earlier engine, and whoever has resumed the run knows that.
            (Conclusion::Interrupt(_), _) if under_way.purpose == Purpose::Recall => self.agenda.add(id),
            (conclusion, Course::Free) => self.conclude(id, conclusion, cx),
        }
    }

    fn reported(&mut self, id: VisitId, mut under_way: UnderWay, report: &Report, cx: &mut Context) {
        self.account_for(id, report, cx);
        if let Course::Aborted(fault) = &mut under_way.course {
            fault.message += still_at_work(&report.unfinished);
        }
        let conclusion = self.conclusion_after(id, Event::Reported(report), cx);
        self.settle(id, under_way, conclusion, cx);
    }

    /// If the session could not be compacted, the next try shows whether that matters.
    fn compacted(&mut self, id: VisitId, end: End) -> Conclusion {
        if !matches!(end, End::Completed | End::MaxTokens | End::Error) {
            return Conclusion::cut_off(end);
        }
        let work = self.ledger.work(id);
        work.compact = false;
        work.compacted = true;
        Conclusion::Again
    }

    fn account_for(&mut self, id: VisitId, report: &Report, cx: &mut Context) {
        let mut sums: HashMap<&str, Tokens> = HashMap::new();
        for request in report.requests.iter().flatten() {
            let sum = sums.entry(&request.model).or_default();
            sum.add(request.tokens);
            self.count_up_to(id, &request.model, *sum, request.at, cx);
        }
        for (model, used) in &report.usage {
            self.count_up_to(id, model, *used, cx.now, cx);
        }
        // A command such as `/compact` spends tokens, but no model has replied to it.
        if report.model.is_some() || !report.usage.is_empty() {
            self.ledger.edit(id).model.clone_from(&report.model);
        }
        self.forget_open_work(id, cx);
        self.ledger.work(id).open = None;
        // A subagent has ended, so there is room for one that waits.
        if self.visit(id).kind == StepKind::Agent
            && report.logged
            && let Some(next) = cx.crowded.pop_front()
        {
            cx.signals.push_back(Signal::Wake(next));
        }
    }

    /// Counts the part of the open work's `sum` that no notice has told of.
    fn count_up_to(&mut self, id: VisitId, model: &str, sum: Tokens, at: Millis, cx: &mut Context) {
        let counted = self.ledger.work(id).counted.models.get(model).copied().unwrap_or_default();
        self.count_use(id, model, sum.beyond(counted), at, cx);
    }

    /// Counts what a request of the visit's open work has used. Its report will give the sum.
    pub(super) fn count_use(&mut self, id: VisitId, model: &str, tokens: Tokens, at: Millis, cx: &mut Context) {
        if tokens.total() > 0 {
            let cost = cx.settings.cost(model, tokens, at);
            self.ledger.work(id).counted.add(model, tokens, cost);
            self.spend(id, model, tokens, cost, cx);
        }
    }

    /// Counts tokens for the visit and its run, and passes them on to the run's caller or batch.
    pub fn spend(&mut self, id: VisitId, model: &str, tokens: Tokens, cost: Option<f64>, cx: &mut Context) {
        self.ledger.spend(id, model, tokens, cost);
        cx.signals.push_back(Signal::Used { run: self.run().id.clone(), model: model.to_owned(), tokens, cost });
    }
}
