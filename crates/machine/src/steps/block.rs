//! `block`: several steps as one, in a sub-run that sees the values of this run.

use turnwise_flow::{Block, Fault};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::Task,
};
use crate::record::Plan;

impl Kind for Block {
    /// A block asks for nothing itself. After an edit, its sub-run compares the requests of its steps.
    type Request = ();
    type State = Stateless;

    fn resolve(&self, _: &Stateless, _: &mut Site) -> Result<(), Fault> {
        Ok(())
    }

    fn carry_out(&self, (): (), _: &mut Stateless, site: &mut Site, _: &Outside) -> Result<Task, Fault> {
        let unit = Plan::block_key(&site.run().unit, &site.visit().step);
        Ok(Task::SubRun { unit, input: site.ledger.record.input.clone() })
    }

    /// In a dry run, its sub-run is a dry one too.
    fn has_effect(&self) -> bool {
        false
    }
}
