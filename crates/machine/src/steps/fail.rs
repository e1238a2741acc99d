//! `fail`: ends the run as `error`.

use turnwise_flow::{Fail, Fault, Words};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::Task,
};

impl Kind for Fail {
    /// The message.
    type Request = String;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<String, Fault> {
        site.prose(&self.message)
    }

    fn carry_out(&self, message: String, _: &mut Stateless, _: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Err(Fault::new("failed", Words::verbatim(message)))
    }

    fn has_effect(&self) -> bool {
        false
    }
}
