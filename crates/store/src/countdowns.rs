//! The failed turns that are going to be continued, so that a countdown outlasts its engine.

use serde::{Deserialize, Serialize};
use turnwise_machine::record::Countdown;

use crate::{Store, StoreError, first_json};

const KIND: &str = "countdown";

#[derive(Serialize, Deserialize)]
struct Stored {
    owner: String,
    profile: Option<String>,
    countdown: Countdown,
}

impl Store {
    pub(crate) fn put_countdown(
        &self,
        countdown: &Countdown,
        owner: &str,
        profile: Option<&str>,
    ) -> Result<(), StoreError> {
        let stored = Stored { owner: owner.into(), profile: profile.map(Into::into), countdown: countdown.clone() };
        self.put_document(KIND, &countdown.turn.session, &stored)
    }

    /// Says whether the session had one.
    pub(crate) fn delete_countdown(&self, session: &str) -> Result<bool, StoreError> {
        self.delete_document(KIND, session)
    }

    /// Takes this profile's countdowns whose engines are gone. One that cannot be read is passed over.
    pub fn take_countdowns(&self, profile: &str, is_gone: impl Fn(&str) -> bool) -> Result<Vec<Countdown>, StoreError> {
        let all =
            self.all("SELECT body FROM documents WHERE kind = ?", [KIND], |row| Ok(first_json::<Stored>(row).ok()))?;
        let mut taken = Vec::new();
        for Stored { owner, profile: its_profile, countdown } in all.into_iter().flatten() {
            // Of two engines that have read it, only one can delete it.
            if its_profile.as_deref() == Some(profile)
                && is_gone(&owner)
                && self.delete_countdown(&countdown.turn.session)?
            {
                taken.push(countdown);
            }
        }
        Ok(taken)
    }
}
