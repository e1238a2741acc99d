//! `exec`: a shell command or a program.

use serde_json::json;
use turnwise_flow::{Code, Exec, Fault, Json, Process, Shell, Value, check_queue_name};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};

pub(super) struct Request {
    process: Process,
    /// The folder that it runs in, as written.
    cwd: String,
    queue: Option<String>,
}

fn queue_name(written: &str, site: &Site) -> Result<String, Fault> {
    let name = site.strict(written)?.trim().to_owned();
    check_queue_name(&name).map_err(|fault| fault.within("runs_on"))?;
    Ok(name)
}

impl Kind for Exec {
    type Request = Request;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Request, Fault> {
        let process = Exec::resolve(self, &site.scope(), Shell::NATIVE)?;
        let cwd = process.cwd.as_ref().map_or_else(|| site.ledger.workplace(site.id).cwd, ToString::to_string);
        let queue = self.queue().map(|written| queue_name(written, site)).transpose()?;
        Ok(Request { process, cwd, queue })
    }

    fn show(request: &Request) -> Option<Value> {
        let mut shown = json!({ "command": request.process.shown, "cwd": request.cwd });
        if let Some(queue) = &request.queue {
            shown["runs_on"] = queue.as_str().into();
        }
        Some(shown.into())
    }

    /// Only the debug form tells a secret or a variable from a text that spells one.
    fn describe(&self, request: &Request) -> Option<String> {
        let queue = request.queue.as_ref().map(|queue| format!(" on {queue}")).unwrap_or_default();
        Some(format!("{:?} {}{queue}", request.process, json!(self.schema)))
    }

    fn carry_out(&self, request: Request, _: &mut Stateless, site: &mut Site, _: &Outside) -> Result<Task, Fault> {
        let Some(queue) = request.queue else { return Ok(Task::Exec(request.process)) };
        // Every job passes here, so no edit and no value can lead to a queue that was not allowed.
        if site.ledger.record.plan.needs_allowed_queues(site.run().place.policy.as_ref()) {
            site.ledger.unit.require_allowed(&queue)?;
        }
        Ok(Task::Job { queue, process: request.process })
    }

    fn on(&self, event: Event, _: &mut Stateless, _: &mut Site) -> Result<Conclusion, Fault> {
        let Event::Finished(mut finished) = event else { return Ok(Conclusion::Unchanged) };
        if self.any_status && finished.fault.as_ref().is_some_and(|fault| fault.is(Code::ExitStatus)) {
            finished.fault = None;
        }
        if let (Some(schema), Some(output), None) = (&self.schema, &mut finished.output, &finished.fault) {
            match Exec::data(schema, &output.field("stdout")?.unwrap_or_default().text()?.unwrap_or_default()) {
                Ok(data) => *output = Value::merge(&[output, &Value::object([("data", data.into())])])?,
                Err(fault) => finished.fault = Some(fault),
            }
        }
        Ok(Conclusion::of(finished, |_| false))
    }

    fn make_up(&self, _: &Request, output: &mut Json, fails: bool) {
        output["exitCode"] = i32::from(fails).into();
        if let Some(schema) = self.schema.as_ref().filter(|_| !fails) {
            output["data"] = turnwise_flow::schema::sample(schema);
        }
    }
}
