//! Finding the visits whose agent waits for a person.

use rusqlite::params;
use turnwise_machine::record::Visit;

use crate::{Store, StoreError, integer, journal::WITH_FAMILY, json};

/// The first test spares reading the JSON of most visits.
const IS_ASKING: &str = r#"instr(body, '"for":"person"') AND body ->> '$.hold.for' = 'person'"#;

impl Store {
    /// Those of a run and of its sub-runs.
    pub fn asking_visits(&self, id: &str, limit: usize) -> Result<Vec<Visit>, StoreError> {
        let sql = format!(
            "{WITH_FAMILY}
             SELECT body FROM family CROSS JOIN visits ON key >= seq << 32 AND key < (seq + 1) << 32
             WHERE {IS_ASKING} LIMIT ?"
        );
        self.all(&sql, params![id, integer(limit)], |row| json(row, 0))
    }
}
