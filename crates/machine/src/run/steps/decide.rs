//! `branch` and `loop`.

use serde_json::json;
use turnwise_flow::{Action, Condition, Fault, Json, Port, Step, Test, condition::read_text, judge, limits};

use super::continuing::Unread;
use crate::{
    VisitId,
    context::Context,
    host::{AskModel, Operation},
    run::{Active, Around},
};

impl Active {
    pub(super) fn test(
        &mut self,
        id: VisitId,
        step: &Step,
        around: &mut Around,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        if let Some(condition @ Condition { test: Test::Judge(statement), .. }) = step.action.condition() {
            return self.ask_judge(id, step, condition, statement, around, cx);
        }
        if let Some(holds) = self.calculate(id, &step.action, cx)? {
            self.decide(id, step, holds == Json::Bool(true), None, cx);
        }
        Ok(())
    }

    pub(super) fn judge_question(
        &mut self,
        id: VisitId,
        condition: &Condition,
        statement: &str,
    ) -> Result<String, Fault> {
        let (subject, _) = self.subject(id, condition.of.as_ref());
        let shown = (condition.aside || condition.of.is_some()).then(|| read_text(&subject)).transpose()?;
        let statement =
            if condition.literal { statement.to_owned() } else { self.prose(id, statement, &self.scope(id))? };
        let question = judge::question(&statement, shown.as_deref());
        self.set_input(id, json!({ "text": question }));
        Ok(question)
    }

    fn ask_judge(
        &mut self,
        id: VisitId,
        step: &Step,
        condition: &Condition,
        statement: &str,
        around: &Around,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        let choice = self.choose_model(id, step, condition.model.as_deref(), None, cx)?;
        if condition.aside {
            let question = self.judge_question(id, condition, statement)?;
            let ask = AskModel {
                like: self.parent_session(),
                choice,
                messages: self.exchange(id, question),
                terms: self.terms(id, around),
                ..AskModel::default()
            };
            self.call_model(id, Operation::Ask(ask), around, cx);
        } else if let Some(session) = self.take_session(id, cx)? {
            let question = self.judge_question(id, condition, statement)?;
            // A bare "continue" would not say what is wanted, so after a failed turn the judge is asked anew.
            let work = self.progress(id);
            work.logged &= work.cut.is_some();
            let text = self.follow_up(id, cx).unwrap_or(question);
            let turn = self.turn(id, session, text, choice, around);
            self.run_turn(id, turn, around, cx);
        }
        Ok(())
    }

    pub(super) fn judged(&mut self, id: VisitId, step: &Step, reply: String, cx: &mut Context) {
        let Some(Condition { test: Test::Judge(statement), negate, .. }) = step.action.condition() else { return };
        match judge::read(&reply) {
            Ok(decision) => {
                self.edit(id).reason = Some(decision.reason).filter(|reason| !reason.is_empty());
                let output = json!({ "text": format!("{statement}\n{reply}") });
                self.decide(id, step, decision.yes != *negate, Some(output), cx);
            }
            Err(fault) => {
                let output = json!({ "text": reply });
                let unread = Unread { reply, fault, request: judge::ASK_AGAIN.into(), output };
                self.ask_again(id, unread, limits::DEFAULT_REPAIRS, cx);
            }
        }
    }

    pub(super) fn decide(&mut self, id: VisitId, step: &Step, holds: bool, output: Option<Json>, cx: &mut Context) {
        self.edit(id).decision = Some(holds);
        let port = match &step.action {
            Action::Loop(repeat) => {
                let rounds = self.rounds_so_far(id);
                let gave_up = !holds && rounds >= repeat.max.unwrap_or(limits::DEFAULT_LOOP_MAX);
                let visit = self.edit(id);
                visit.round = Some(rounds + u32::from(!holds && !gave_up));
                visit.gave_up = (gave_up && repeat.until.is_some()).then_some(true);
                match (holds, gave_up) {
                    (false, false) => Port::Again,
                    (_, true) if !step.ports.exhausted.is_empty() => Port::Exhausted,
                    (_, true) if repeat.until.is_some() => {
                        return self.fail(id, exhausted(rounds), output.map(Into::into), cx);
                    }
                    _ => Port::Exit,
                }
            }
            _ if holds => Port::Then,
            _ => Port::Else,
        };
        self.finish(id, output.filter(|_| step.action.has_output()).map(Into::into), port, cx);
    }

    fn rounds_so_far(&self, id: VisitId) -> u32 {
        let index = self.unit.flow.steps.get_index_of(&self.visit(id).step);
        let earlier = index.and_then(|index| self.tallies[index].latest).map(|latest| self.visit(latest));
        earlier.filter(|visit| visit.port == Some(Port::Again)).and_then(|visit| visit.round).unwrap_or(0)
    }
}

fn exhausted(rounds: u32) -> Fault {
    let message = format!(
        "`until` still does not hold, and `max` ({rounds}) is used up. Raise `max`, or link `exhausted` to go on all the same."
    );
    Fault::new("loop-exhausted", message)
}
