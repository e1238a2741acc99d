//! Steps that make values, run commands and make requests.

use std::sync::Arc;

use serde_json::json;
use turnwise_flow::{Action, Exec, Fault, Fetch, Input, Json, Output, Port, Process, Request, Shared, Shell};

use crate::{
    Effect, VisitId,
    context::Context,
    run::{Active, flight::Purpose, values::merge},
};

impl Active {
    pub(super) fn input(&mut self, id: VisitId, input: &Input, cx: &mut Context) -> Result<(), Fault> {
        self.finish(id, Some(pick(self.record.input.clone(), input.keys.as_deref())), Port::Next, cx);
        Ok(())
    }

    pub(super) fn output(&mut self, id: VisitId, output: &Output, cx: &mut Context) -> Result<(), Fault> {
        let value = match output.from.as_slice() {
            [] => self.seen[id as usize].value.clone(),
            from => merge(&from.iter().filter_map(|step| self.up.get(step)).collect::<Vec<_>>()),
        };
        self.finish(id, Some(pick(value, output.pick.as_deref())), Port::Next, cx);
        Ok(())
    }

    pub(super) fn transform(&mut self, id: VisitId, action: &Action, cx: &mut Context) -> Result<(), Fault> {
        if let Some(value) = self.calculate(id, action, cx)? {
            self.succeed(id, Some(value), cx);
        }
        Ok(())
    }

    pub(super) fn resolve_exec(&mut self, id: VisitId, exec: &Exec) -> Result<Process, Fault> {
        let process = exec.resolve(&self.scope(id), Shell::NATIVE)?;
        let cwd = process.cwd.as_ref().unwrap_or(&self.record.run.place.cwd);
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
        self.set_input(
            id,
            json!({ "method": request.method, "url": request.url, "headers": headers, "body": request.body }),
        );
        Ok(request)
    }

    pub(super) fn fetch(&mut self, id: VisitId, fetch: &Fetch, cx: &mut Context) -> Result<(), Fault> {
        let request = self.resolve_fetch(id, fetch)?;
        self.launch(id, Purpose::Effect, |id| Effect::Fetch { id, request }, cx);
        Ok(())
    }
}

fn pick(value: Shared, keys: Option<&[String]>) -> Shared {
    let Some(keys) = keys else { return value };
    Arc::new(keys.iter().filter_map(|key| Some((key.clone(), value.get(key)?.clone()))).collect())
}
