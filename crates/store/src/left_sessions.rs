//! The sessions that runs in a terminal are done with. A terminal's DSH cannot archive them, so they
//! are noted here for the next DSH that can.

use turnwise_machine::SessionId;

use crate::{Store, StoreError, first_text};

const KIND: &str = "left session";

impl Store {
    pub fn leave_sessions(&self, sessions: &[SessionId]) -> Result<(), StoreError> {
        sessions.iter().try_for_each(|session| self.put_document(KIND, session, &true))
    }

    pub fn take_left_sessions(&self) -> Result<Vec<SessionId>, StoreError> {
        // With none, there is no need to wait for a process that holds the store.
        if self.one("SELECT key FROM documents WHERE kind = ? LIMIT 1", [KIND], first_text)?.is_none() {
            return Ok(Vec::new());
        }
        self.all("DELETE FROM documents WHERE kind = ? RETURNING key", [KIND], first_text)
    }
}
