//! `agent`, and each lane of a `fanout`.

use serde_json::json;
use turnwise_flow::{Agent, Fault, Json, Step, limits, reply, review, schema};

use super::continuing::Unread;
use crate::{
    VisitId,
    answer::Answer,
    context::Context,
    host::{AskModel, Operation, RunAgent},
    retry::Class,
    run::{Active, Around, flight::Purpose},
};

impl Active {
    /// What the agent is told, whole.
    pub(super) fn task(&mut self, id: VisitId, agent: &Agent, ticket: Option<&Json>) -> Result<String, Fault> {
        let mut task = self.prose(id, &agent.text, &self.scope(id))?;
        if agent.verdict {
            task = review::brief(&task, &review::tickets_in(&self.record.input)?, ticket);
        }
        if let Some(schema) = &agent.schema {
            task = format!("{task}\n\n{}", schema::demand(schema));
        }
        self.set_input(id, json!({ "text": task }));
        Ok(task)
    }

    pub(super) fn agent(
        &mut self,
        id: VisitId,
        step: &Step,
        agent: &Agent,
        around: &Around,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        let choice = self.choose_model(id, step, agent.model.as_deref(), agent.effort.as_deref(), cx)?;
        let ticket_id = if agent.verdict { review::ticket_id(agent, &self.scope(id))? } else { None };
        let ticket = match (&ticket_id, self.fetched.remove(&id)) {
            (Some(ticket), None) => {
                self.operate(id, Purpose::Lookup, Operation::Ticket { id: ticket.clone() }, cx);
                return Ok(());
            }
            (_, answer) => answer.and_then(|answer| answer.ticket),
        };
        let task = self.task(id, agent, ticket.as_ref())?;
        if task.trim().is_empty() {
            return Err(super::nothing_to_send());
        }
        let persona = self.persona(id, agent)?;
        let terms = self.terms(id, around);
        let operation = if Self::is_bare_call(&step.action) {
            Operation::Ask(AskModel {
                like: self.parent_session(),
                choice,
                system: persona,
                messages: self.exchange(id, task),
                max_tokens: agent.max_tokens,
                terms,
            })
        } else {
            let fresh = std::mem::take(&mut self.progress(id).fresh);
            let known = self.visit(id).session.clone().filter(|_| !fresh);
            let resume = known.is_some();
            let child = known.unwrap_or_else(|| self.next_op(id));
            self.edit(id).session = Some(child.clone());
            let text = self.follow_up(id, cx).unwrap_or(task);
            let label = match (&agent.label, ticket_id) {
                (Some(label), _) => self.prose(id, label, &self.scope(id))?,
                (None, Some(ticket)) => format!("review-{ticket}"),
                (None, None) if agent.verdict => "review".into(),
                (None, None) if step.title.is_empty() => self.visit(id).step.clone(),
                (None, None) => step.title.clone(),
            };
            let place = &self.record.run.place;
            Operation::Agent(RunAgent {
                child,
                resume,
                parent: self.parent_session(),
                cwd: place.cwd.clone(),
                policy: place.policy.clone(),
                label,
                text,
                choice,
                max_tokens: agent.max_tokens,
                persona,
                tools: agent.tools.clone(),
                lean: agent.context == turnwise_flow::Context::Lean,
                terms,
            })
        };
        self.call_model(id, operation, around, cx);
        Ok(())
    }

    fn persona(&mut self, id: VisitId, agent: &Agent) -> Result<Option<String>, Fault> {
        let written = agent.persona.as_ref().map(|persona| self.prose(id, persona, &self.scope(id))).transpose()?;
        Ok(match written {
            Some(persona) if agent.verdict && !persona.contains("REVIEW_VERDICT") => {
                Some(format!("{persona}\n\n{}", review::DEMAND))
            }
            None if agent.verdict => Some(review::PERSONA.into()),
            other => other,
        })
    }

    pub(super) fn agent_replied(
        &mut self,
        id: VisitId,
        step: &Step,
        agent: &Agent,
        answer: &Answer,
        mut output: Json,
        cx: &mut Context,
    ) {
        match read_answer(agent, answer, &mut output) {
            Ok(None) => self.succeed(id, Some(output.into()), cx),
            Ok(Some(sent_back)) => {
                self.start_over(id, step);
                self.fail_attempt(id, sent_back, Some(output.into()), Class::Passing, cx);
            }
            Err((fault, request)) => {
                let unread = Unread { reply: answer.text(), fault, request, output };
                self.ask_again(id, unread, agent.repairs.unwrap_or(limits::DEFAULT_REPAIRS), cx);
            }
        }
    }
}

/// Adds the answer's `data` and `verdict` to the output, and gives the fault of a review that sends the work back.
/// If either cannot be read, the error also has the message that asks again.
fn read_answer(agent: &Agent, answer: &Answer, output: &mut Json) -> Result<Option<Fault>, (Fault, String)> {
    let replies = answer.replies();
    let verdict = agent.verdict.then(|| review::read_latest(&replies));
    if let Some(schema) = &agent.schema {
        let text = answer.text();
        let text = if agent.verdict { review::before_verdict(&text) } else { &text };
        output["data"] = reply::read_value(schema, text).map_err(|fault| {
            let request = format!("{fault}\n\nAnswer again, with the corrected JSON.");
            (fault, request)
        })?;
    }
    let verdict = verdict.transpose().map_err(|fault| (fault, review::ask_again()))?;
    Ok(verdict.and_then(|verdict| {
        output["verdict"] = json!(verdict);
        verdict.fault()
    }))
}
