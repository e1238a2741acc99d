//! `write`: text, data or rows into a file.

use serde_json::json;
use turnwise_flow::{
    Fault, Json, Value, Write,
    effect::{FileJob, Writing},
};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};

impl Kind for Write {
    type Request = Writing;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Writing, Fault> {
        let mut writing = Write::resolve(self, &site.calculate()?)?;
        site.allow(&mut writing.destination);
        Ok(writing)
    }

    fn show(writing: &Writing) -> Option<Value> {
        let path = Value::from(writing.destination.path.to_string());
        Some(Value::object([("path", path), (writing.format.key(), writing.content.clone())]))
    }

    fn carry_out(&self, writing: Writing, _: &mut Stateless, _: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Ok(Task::File(Box::new(FileJob::Write(writing))))
    }

    fn on(&self, event: Event, _: &mut Stateless, _: &mut Site) -> Result<Conclusion, Fault> {
        Ok(match event {
            Event::Finished(finished) => Conclusion::of(finished, |_| false),
            _ => Conclusion::Unchanged,
        })
    }

    fn make_up(&self, writing: &Writing, output: &mut Json, _: bool) {
        output["path"] = json!(writing.destination.path);
        if let Ok(Some(rows)) = writing.content.items() {
            output["count"] = rows.len().into();
        }
    }
}
