//! `branch` and `loop`: a condition, worked out from values or put to a judge, and the port that follows from it.

use serde_json::json;
use turnwise_flow::{
    Branch, Condition, Fault, Json, Loop, Port, Ports, Test, Value, condition::read_text, judge, limits, words,
};

use super::{
    conversation::{Conversation, Heard, ReportRules, Via},
    kind::Kind,
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::host::{AskModel, ModelChoice, Operation, Report, RunTurn};

/// What the two kinds differ in.
pub(super) trait Decider: 'static {
    /// A `loop` that only counts has none.
    fn condition(&self) -> Option<&Condition>;

    fn decide(&self, holds: bool, output: Option<Value>, site: &mut Site) -> Conclusion;

    /// The port for a condition that could not be worked out.
    fn undecided(&self, ports: &Ports) -> Port;

    /// Its condition and the statement in it, if a model is to decide.
    fn judge(&self) -> Option<(&Condition, &str)> {
        match self.condition()? {
            condition @ Condition { test: Test::Judge(statement), .. } => Some((condition, statement)),
            _ => None,
        }
    }
}

impl Decider for Branch {
    fn condition(&self) -> Option<&Condition> {
        self.condition.as_ref()
    }

    fn decide(&self, holds: bool, output: Option<Value>, _: &mut Site) -> Conclusion {
        Conclusion::Finish { output, port: if holds { Port::Then } else { Port::Else } }
    }

    fn undecided(&self, _: &Ports) -> Port {
        Port::Else
    }
}

impl Decider for Loop {
    fn condition(&self) -> Option<&Condition> {
        self.until.as_ref()
    }

    fn decide(&self, holds: bool, output: Option<Value>, site: &mut Site) -> Conclusion {
        let rounds = site.path.rounds_so_far(site.ledger, site.id);
        let gave_up = !holds && rounds >= site.visit().amount(&self.max).unwrap_or(limits::DEFAULT_LOOP_MAX);
        let visit = site.notes();
        visit.round = Some(rounds + u32::from(!holds && !gave_up));
        visit.gave_up = (gave_up && self.until.is_some()).then_some(true);
        let port = match (holds, gave_up) {
            (false, false) => Port::Again,
            (_, true) if !site.step.ports.exhausted.is_empty() => Port::Exhausted,
            (_, true) if self.until.is_some() => return Conclusion::Fail { fault: exhausted(rounds), output },
            _ => Port::Exit,
        };
        Conclusion::Finish { output, port }
    }

    /// Where there is an `exhausted` link, `exit` means that `until` held.
    fn undecided(&self, ports: &Ports) -> Port {
        if ports.exhausted.is_empty() { Port::Exit } else { Port::Exhausted }
    }
}

pub(super) enum Request {
    /// Whether the condition holds.
    Settled(bool),
    Judge {
        question: String,
        choice: ModelChoice,
    },
}

fn via(condition: &Condition) -> Via {
    if condition.aside { Via::BareCall } else { Via::Session { inherits: condition.model.is_none() } }
}

impl<D: Decider> Kind for D {
    type Request = Request;
    type State = Option<Conversation>;

    fn resolve(&self, _: &Self::State, site: &mut Site) -> Result<Request, Fault> {
        let Some((condition, statement)) = self.judge() else {
            return Ok(Request::Settled(site.calculate()? == Json::Bool(true)));
        };
        let choice = via(condition).choose(condition.model.as_deref(), None, site)?;
        let (subject, _) = site.path.subject(site.ledger, site.id, condition);
        let text = (condition.aside || condition.of.is_some()).then(|| read_text(&subject)).transpose()?;
        let statement = if condition.literal { statement.to_owned() } else { site.prose(statement)? };
        Ok(Request::Judge { question: judge::question(&statement, text.as_deref()), choice })
    }

    fn show(request: &Request) -> Option<Value> {
        match request {
            Request::Settled(_) => None,
            Request::Judge { question, .. } => Some(json!({ "text": question }).into()),
        }
    }

    fn describe(&self, request: &Request) -> Option<String> {
        let Request::Judge { question, choice } = request else { return None };
        Some(json!([question, choice, self.condition()]).to_string())
    }

    fn carry_out(
        &self,
        request: Request,
        state: &mut Self::State,
        site: &mut Site,
        outside: &Outside,
    ) -> Result<Task, Fault> {
        let (question, choice) = match request {
            Request::Settled(holds) => return Ok(conclude(self, holds, None, site).into()),
            Request::Judge { question, choice } => (question, choice),
        };
        let conversation = state.get_or_insert_default();
        if site.step.action.takes_session() {
            conversation.ask_anew_after_failure();
            return Ok(conversation.turn(RunTurn { text: question, choice, ..RunTurn::default() }, site, outside));
        }
        Ok(Task::Work(Operation::Ask(AskModel {
            like: site.parent_session(),
            choice,
            messages: conversation.exchange(question),
            terms: conversation.terms(site, outside),
            ..AskModel::default()
        })))
    }

    fn on(&self, event: Event, state: &mut Self::State, site: &mut Site) -> Result<Conclusion, Fault> {
        Ok(match event {
            Event::Reported(report) => judged(self, report, state.get_or_insert_default(), site),
            Event::GoalSet(goal) => state.get_or_insert_default().set_goal(goal),
            Event::Pinned { output, yes } => conclude(self, yes, output, site),
            _ => Conclusion::Unchanged,
        })
    }

    fn serves(before: &Request, edited: &Request) -> bool {
        Self::show(before) == Self::show(edited)
    }

    fn carries_on_by(&self, ports: &Ports) -> Port {
        self.undecided(ports)
    }

    fn has_effect(&self) -> bool {
        self.judge().is_some()
    }
}

fn judged(decider: &impl Decider, report: &Report, conversation: &mut Conversation, site: &mut Site) -> Conclusion {
    let Some((condition, statement)) = decider.judge() else { return Conclusion::Again };
    let rules = ReportRules { via: via(condition), length_limit: None, output: |text| json!({ "text": text }) };
    let setback = match conversation.hear(report, &rules, site) {
        Heard::Other(conclusion) => return conclusion,
        Heard::Exhausted(setback) => setback,
        Heard::Whole(answer, output) => match judge::read(&answer.text()) {
            Ok(decision) => {
                site.notes().reason = Some(decision.reason).filter(|reason| !reason.is_empty());
                let output = json!({ "text": format!("{statement}\n{}", answer.text()) });
                return conclude(decider, decision.yes != condition.negate, Some(output.into()), site);
            }
            Err(fault) => {
                if conversation.ask_again(answer.text(), judge::ASK_AGAIN.into(), &fault, limits::DEFAULT_REPAIRS, site)
                {
                    return Conclusion::Again;
                }
                Conclusion::setback(fault, Some(output.into()))
            }
        },
    };
    *conversation = Conversation::default();
    setback
}

fn conclude(decider: &impl Decider, holds: bool, output: Option<Value>, site: &mut Site) -> Conclusion {
    site.notes().decision = Some(holds);
    decider.decide(holds, output.filter(|_| site.step.action.has_output()), site)
}

fn exhausted(rounds: u32) -> Fault {
    let message = words!(steps.loop_exhausted, rounds);
    Fault::new("loop-exhausted", message)
}
