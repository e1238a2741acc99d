//! The folder in which a visit works.

use super::Ledger;
use crate::{
    VisitId,
    record::{InCopy, Workplace},
};

impl Ledger {
    /// Where the visit works. It is noted on the visit when it is first asked for, and stays so.
    pub fn workplace(&mut self, id: VisitId) -> Workplace {
        if let Some(place) = &self.visit(id).place {
            return place.clone();
        }
        let place = self.place_in(self.copy_for(id));
        self.edit(id).place.insert(place).clone()
    }

    /// Where the visit would work if it had no copy of its own.
    pub fn place_around(&self, id: VisitId) -> Workplace {
        self.place_in(self.visit(id).parent.and_then(|parent| self.copy_for(parent)))
    }

    fn place_in(&self, copy: Option<&InCopy>) -> Workplace {
        let place = &self.run().place;
        copy.map_or_else(|| place.workplace(), |copy| place.workplace_in(copy.clone()))
    }

    /// The visit's own copy of the workspace, or else that of a step around it, or else the run's.
    pub fn copy_for(&self, id: VisitId) -> Option<&InCopy> {
        let visit = self.visit(id);
        let own = visit.isolated.as_ref().and_then(|isolated| isolated.copy.as_ref());
        own.or_else(|| visit.parent.map_or(self.run().place.copy.as_ref(), |parent| self.copy_for(parent)))
    }
}
