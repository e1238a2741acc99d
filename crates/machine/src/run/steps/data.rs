//! Steps that make values, run commands and make requests.

use serde_json::json;
use turnwise_flow::{
    Action, Exec, Fault, Fetch, Input, Json, Output, Port, Process, Request, Scope, Shell, Value,
    template::{self, Mapped},
};

use crate::{
    Effect, VisitId,
    context::Context,
    record::SandboxMode,
    run::{Active, flight::Purpose},
};

impl Active {
    pub(super) fn input(&mut self, id: VisitId, input: &Input, cx: &mut Context) -> Result<(), Fault> {
        let Some(keys) = &input.keys else {
            self.finish(id, Some(self.record.input.clone()), Port::Next, cx);
            return Ok(());
        };
        let scope = self.scope(id);
        self.give_picked(id, template::pick(&scope.input, keys, &scope, scope.unset.as_deref())?, cx);
        Ok(())
    }

    pub(super) fn output(&mut self, id: VisitId, output: &Output, cx: &mut Context) -> Result<(), Fault> {
        let scope = self.scope(id);
        let value = match (output.from.as_slice(), &output.pick) {
            ([], None) => self.whole(&self.seen[id as usize]),
            ([], Some(keys)) => {
                keys.iter().try_for_each(|key| scope.check_last(Some(key.trim_end_matches('?'))))?;
                scope.last.clone()
            }
            (from, _) => merged(from, &scope)?,
        };
        match &output.pick {
            Some(keys) => self.give_picked(id, template::pick(&value, keys, &scope, None)?, cx),
            None => self.finish(id, Some(value), Port::Next, cx),
        }
        Ok(())
    }

    fn give_picked(&mut self, id: VisitId, picked: Mapped, cx: &mut Context) {
        self.flag_missing(id, picked.missing);
        self.succeed(id, Some(Value::object(picked.values)), cx);
    }

    pub(super) fn transform(&mut self, id: VisitId, action: &Action, cx: &mut Context) -> Result<(), Fault> {
        if let Some(value) = self.calculate(id, action, cx)? {
            self.succeed(id, Some(value), cx);
        }
        Ok(())
    }

    pub(super) fn resolve_exec(&mut self, id: VisitId, exec: &Exec) -> Result<Process, Fault> {
        let process = exec.resolve(&self.scope(id), Shell::NATIVE)?;
        let cwd = process.cwd.as_ref().map_or_else(|| self.record.run.place.cwd.clone(), ToString::to_string);
        self.set_input(id, json!({ "command": process.shown, "cwd": cwd }));
        Ok(process)
    }

    pub(super) fn exec(&mut self, id: VisitId, exec: &Exec, cx: &mut Context) -> Result<(), Fault> {
        let process = self.resolve_exec(id, exec)?;
        let (visit, place) = (self.reference(id), self.record.run.place.clone());
        self.make_folder(cx);
        self.launch(id, Purpose::Effect, |id| Effect::Exec { id, visit, process, place }, cx);
        Ok(())
    }

    pub(super) fn resolve_fetch(&mut self, id: VisitId, fetch: &Fetch) -> Result<Request, Fault> {
        let request = fetch.resolve(&self.scope(id))?;
        let headers: Json = request.headers.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
        let mut input =
            json!({ "method": request.method, "url": request.url, "headers": headers, "body": request.body });
        if let Some(destination) = &request.save_to {
            input["save_to"] = json!(destination.path);
        }
        self.set_input(id, input);
        Ok(request)
    }

    pub(super) fn fetch(&mut self, id: VisitId, fetch: &Fetch, cx: &mut Context) -> Result<(), Fault> {
        let mut request = self.resolve_fetch(id, fetch)?;
        if let Some(destination) = &mut request.save_to {
            let place = &self.record.run.place;
            let policy = place.policy.as_ref().filter(|policy| policy.mode != SandboxMode::FullAccess);
            destination.cwd.clone_from(&place.cwd);
            destination.scratch.clone_from(&place.dir);
            destination.is_confined = policy.is_some();
            destination.workspace = match policy {
                Some(policy) => (policy.mode == SandboxMode::WorkspaceWrite).then(|| policy.workspace_root.clone()),
                None => Some(place.cwd.clone()),
            };
            self.make_folder(cx);
        }
        self.launch(id, Purpose::Effect, |id| Effect::Fetch { id, request }, cx);
        Ok(())
    }
}

/// Steps that have not run are passed over, as the other arms of a branch are, but one must have.
fn merged(from: &[String], scope: &Scope) -> Result<Value, Fault> {
    let outputs: Vec<&Value> = from.iter().filter_map(|step| scope.up.get(step)).collect();
    if outputs.is_empty() {
        let message = format!("no step in `from` has given an output in this run: {}", from.join(", "));
        return Err(Fault::new("missing-value", message));
    }
    Value::merge(&outputs)
}
