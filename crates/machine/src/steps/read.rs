//! `read`: a file's text, data or rows, or the files that match a pattern.

use serde_json::json;
use turnwise_flow::{
    Code, Fault, Read, Value,
    effect::{FileJob, Reading},
};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::record::Policy;

impl Kind for Read {
    type Request = Reading;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Reading, Fault> {
        let place = site.ledger.workplace(site.id);
        let is_confined = place.policy.as_ref().is_some_and(Policy::confines);
        Ok(Reading { cwd: place.cwd, is_confined, ..Read::resolve(self, &site.scope())? })
    }

    fn show(reading: &Reading) -> Option<Value> {
        let mut shown = json!({ "path": reading.path });
        if let Some(glob) = &reading.glob {
            shown["glob"] = json!(glob);
        }
        if let Some(sheet) = &reading.layout.sheet {
            shown["sheet"] = json!(sheet);
        }
        Some(shown.into())
    }

    fn carry_out(&self, reading: Reading, _: &mut Stateless, _: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Ok(Task::File(Box::new(FileJob::Read(reading))))
    }

    fn on(&self, event: Event, _: &mut Stateless, site: &mut Site) -> Result<Conclusion, Fault> {
        let Event::Finished(finished) = event else { return Ok(Conclusion::Unchanged) };
        // A step that a dry run stood in for may be the one that makes the file.
        if finished.fault.as_ref().is_some_and(|fault| fault.is(Code::NotFound))
            && site.run().dry
            && (site.scope().made_up || site.ledger.records().iter().any(|record| record.visit.pinned == Some(true)))
        {
            site.ledger.flag_missing(site.id, vec![self.path.clone()]);
            site.ledger.has_made_up_values = true;
            site.notes().pinned = Some(true);
            return Ok(Conclusion::success(site.step.action.blank_output()));
        }
        Ok(Conclusion::of(finished, |_| false))
    }

    /// A dry run reads, so that it shows what the steps would be given.
    fn has_effect(&self) -> bool {
        false
    }

    fn is_shown_in_rehearsal(&self) -> bool {
        true
    }
}
