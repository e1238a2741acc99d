//! `prompt`, `model` and `command`: steps that take their session one at a time, at a turn boundary.

use serde_json::json;
use turnwise_flow::{Action, Attachment, Command, Fault, Model, Prompt, Route, Step, Test, template};

use crate::{
    SessionId, VisitId,
    context::Context,
    host::{ModelChoice, OpenSession, Operation, RunTurn},
    record::{Hold, Origin, VisitState},
    recovery::COMPACT,
    run::{Active, Around, flight::Purpose},
};

impl Active {
    pub(in crate::run) fn takes_session(action: &Action) -> bool {
        matches!(action, Action::Prompt(_) | Action::Model(_) | Action::Command(_))
            || action.condition().is_some_and(|condition| matches!(condition.test, Test::Judge(_)) && !condition.aside)
    }

    /// Joins the line for `gate`, and says whether the visit has it.
    pub(in crate::run) fn line_up(&mut self, id: VisitId, gate: &str, cx: &mut Context) -> bool {
        if self.gates.get(&id).is_none_or(|held| held != gate) {
            self.leave_gate(id, cx);
            self.gates.insert(id, gate.to_owned());
        }
        cx.enter(gate, &self.reference(id))
    }

    fn pass_gate(&mut self, id: VisitId, gate: &str, cx: &mut Context) -> bool {
        let passed = self.line_up(id, gate, cx);
        if passed {
            self.set_state(id, VisitState::Running, None);
        } else {
            self.hold(id, Hold::Session);
        }
        passed
    }

    pub(in crate::run) fn leave_gate(&mut self, id: VisitId, cx: &mut Context) {
        if let Some(gate) = self.gates.remove(&id) {
            cx.leave(&gate, &self.reference(id));
        }
    }

    /// The run's session, or an item's own. `None` while it is being made.
    pub(super) fn open_session(&mut self, id: VisitId, cx: &mut Context) -> Result<Option<SessionId>, Fault> {
        let (item, known) = (self.visit(id).index, self.visit(id).session.clone());
        if let Some(session) = known.or_else(|| self.record.run.place.session.clone().filter(|_| item.is_none())) {
            return Ok(Some(session));
        }
        if let Some(answer) = self.fetched.remove(&id) {
            let session = answer.into_session()?;
            if item.is_none() {
                self.record.run.place.session = Some(session.clone());
            }
            return Ok(Some(session));
        }
        // Parallel steps share one fresh session, so only the first makes it.
        if item.is_some() || self.pass_gate(id, &format!("opening {}", self.record.run.id), cx) {
            let run = &self.record.run;
            let title = item.map_or_else(|| run.flow.name.clone(), |index| format!("{} #{}", run.flow.name, index + 1));
            let open = OpenSession { cwd: run.place.cwd.clone(), title, policy: run.place.policy.clone() };
            self.operate(id, Purpose::Lookup, Operation::Open(open), cx);
        }
        Ok(None)
    }

    /// The visit's session, once it is its turn there.
    pub(super) fn take_session(&mut self, id: VisitId, cx: &mut Context) -> Result<Option<SessionId>, Fault> {
        let Some(session) = self.open_session(id, cx)? else { return Ok(None) };
        self.edit(id).session = Some(session.clone());
        if !self.pass_gate(id, &session, cx) {
            return Ok(None);
        }
        self.start_clock(id, cx);
        Ok(Some(session))
    }

    pub(super) fn turn(
        &mut self,
        id: VisitId,
        session: SessionId,
        text: String,
        choice: ModelChoice,
        around: &Around,
    ) -> RunTurn {
        let (cwd, first) = (self.record.run.place.cwd.clone(), self.progress(id).logged);
        RunTurn { session, text, cwd, choice, first, terms: Some(self.terms(id, around)), ..RunTurn::default() }
    }

    pub(super) fn run_turn(&mut self, id: VisitId, turn: RunTurn, around: &Around, cx: &mut Context) {
        if self.progress(id).compact {
            let compact = Operation::Command { session: turn.session, line: COMPACT.into(), terms: turn.terms };
            self.operate(id, Purpose::Compact, compact, cx);
        } else {
            self.call_model(id, Operation::Turn(turn), around, cx);
        }
    }

    pub(super) fn prompt(
        &mut self,
        id: VisitId,
        step: &Step,
        prompt: &Prompt,
        around: &Around,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        let choice = self.choose_model(id, step, prompt.model.as_deref(), prompt.effort.as_deref(), cx)?;
        let Some(session) = self.take_session(id, cx)? else { return Ok(()) };
        let mut turn = self.turn(id, session, self.follow_up(id, cx).unwrap_or_default(), choice, around);
        if !self.progress(id).logged {
            let scope = self.scope(id);
            turn.text = self.prose(id, &prompt.text, &scope)?;
            self.set_input(id, json!({ "text": turn.text }));
            let fill = |attachment: &Attachment| match attachment {
                Attachment::Path(path) => template::strict(path, &scope).map(Attachment::Path),
                other => Ok(other.clone()),
            };
            turn.attachments = prompt.attachments.iter().map(fill).collect::<Result<_, _>>()?;
            if turn.text.trim().is_empty() && turn.attachments.is_empty() {
                return Err(super::nothing_to_send());
            }
            // A value that begins with a slash stays text.
            turn.commands = command_name(&prompt.text).is_some_and(|name| command_name(&turn.text) == Some(name));
            if turn.commands {
                self.check_command(&turn.text)?;
            }
        }
        self.run_turn(id, turn, around, cx);
        Ok(())
    }

    pub(super) fn route_of(&mut self, id: VisitId, model: &Model) -> Result<Route, Fault> {
        let route = self.model_choice(id, Some(&model.model), model.effort.as_deref())?.route;
        let route = route.ok_or_else(|| Fault::new("invalid-model", "It names no model."))?;
        self.edit(id).model = Some(route.name());
        Ok(route)
    }

    pub(super) fn select_model(&mut self, id: VisitId, model: &Model, cx: &mut Context) -> Result<(), Fault> {
        let route = self.route_of(id, model)?;
        if let Some(session) = self.take_session(id, cx)? {
            self.operate(id, Purpose::Main, Operation::Select { session, route }, cx);
        }
        Ok(())
    }

    pub(super) fn command_line(&mut self, id: VisitId, command: &Command) -> Result<String, Fault> {
        let written = template::strict(&command.command, &self.scope(id))?;
        let line = format!("/{}", written.trim().trim_start_matches('/'));
        self.set_input(id, json!({ "command": line }));
        if line == "/" {
            return Err(Fault::new("invalid-command", "It names no command."));
        }
        self.check_command(&line)?;
        Ok(line)
    }

    pub(super) fn command(
        &mut self,
        id: VisitId,
        step: &Step,
        command: &Command,
        around: &Around,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        let line = self.command_line(id, command)?;
        let Some(session) = self.take_session(id, cx)? else { return Ok(()) };
        match self.follow_up(id, cx) {
            // The command has begun a conversation or a goal, which running it again would double.
            Some(text) => {
                let choice = self.choose_model(id, step, None, None, cx)?;
                let turn = self.turn(id, session, text, choice, around);
                self.run_turn(id, turn, around, cx);
            }
            None => {
                let terms = Some(self.terms(id, around));
                self.call_model(id, Operation::Command { session, line, terms }, around, cx);
            }
        }
        Ok(())
    }

    /// A library flow may be an agent's work, and must not widen the rights that it was started with, nor start a run
    /// that would pass for a person's.
    fn check_command(&self, line: &str) -> Result<(), Fault> {
        let widens = command_name(line).is_some_and(|name| matches!(&*name.to_lowercase(), "permission" | "flow"));
        if widens && self.record.run.origin != Origin::Session {
            return Err(Fault::new("command-refused", "Only a session's own flow may run /permission or /flow."));
        }
        Ok(())
    }
}

fn command_name(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix('/')?.split_whitespace().next()
}
