//! `agent`, and each lane of a `fanout`.

use serde_json::json;
use turnwise_flow::{Agent, Fault, Json, Step, limits, review, schema};

use crate::{
    VisitId,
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
            task = review::brief(&task, &self.record.input, ticket);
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
        let work = self.progress(id).clone();
        let operation = if agent.tools.as_ref().is_some_and(Vec::is_empty) {
            let exchange = work.rejected.into_iter().flat_map(|(reply, complaint)| [reply, complaint]);
            Operation::Ask(AskModel {
                like: self.parent_session(),
                choice,
                system: persona,
                messages: [task].into_iter().chain(exchange).collect(),
                max_tokens: agent.max_tokens,
                metered: around.metered,
            })
        } else {
            self.progress(id).fresh = false;
            let known = self.visit(id).session.clone().filter(|_| !work.fresh);
            let resume = known.is_some();
            let child = known.unwrap_or_else(|| self.next_op(id));
            self.edit(id).session = Some(child.clone());
            let text = match work.rejected.last() {
                _ if work.logged => cx.continue_text().to_owned(),
                Some((_, complaint)) => complaint.clone(),
                None => task,
            };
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
                metered: around.metered,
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

    pub(super) fn agent_replied(&mut self, id: VisitId, agent: &Agent, reply: String, cx: &mut Context) {
        let mut output = json!({ "output": reply });
        self.progress(id).logged = false;
        let fault = match agent.schema.as_ref().map(|schema| schema::read_reply(schema, &reply)) {
            Some(Err(fault))
                if self.progress(id).rejected.len() < agent.repairs.unwrap_or(limits::DEFAULT_REPAIRS) as usize =>
            {
                let complaint = format!("{fault}\n\nAnswer again, with the corrected JSON.");
                self.note_attempt(id, fault, cx.now);
                self.progress(id).rejected.push((reply, complaint));
                return self.schedule(id);
            }
            Some(Err(fault)) => Some(fault),
            data => {
                if let Some(Ok(data)) = data {
                    output["data"] = data;
                }
                agent.verdict.then(|| read_verdict(&reply, &mut output)).flatten()
            }
        };
        let Some(fault) = fault else { return self.succeed(id, Some(output), cx) };
        // This agent has had its say: another attempt starts a fresh one.
        let work = self.progress(id);
        (work.rejected, work.fresh) = (Vec::new(), true);
        self.fail_attempt(id, fault, Some(output), Class::Passing, cx);
    }
}

fn read_verdict(reply: &str, output: &mut Json) -> Option<Fault> {
    match review::read(reply) {
        Ok(verdict) => {
            output["verdict"] = json!(verdict);
            verdict.fault()
        }
        Err(fault) => Some(fault),
    }
}
