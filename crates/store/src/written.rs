//! Finding the visits that wrote a file.

use rusqlite::params;
use turnwise_machine::{RunId, VisitId, record::VisitRecord};

use crate::{Store, StoreError, integer, journal::WITH_FAMILY};

/// A `fetch` has a place only if it saves its reply. An output that was pinned, edited or imported can name any path,
/// so those do not count. The first test spares reading the JSON of most visits.
const HAS_WRITTEN: &str = r#"(instr(visits.body, '"kind":"write"') OR instr(visits.body, '"kind":"fetch"'))
    AND visits.body ->> 'kind' IN ('write', 'fetch') AND visits.body ->> 'state' = 'done'
    AND visits.body -> 'place' NOTNULL AND visits.body -> 'pinned' ISNULL"#;

impl Store {
    /// Those of a run and of its sub-runs, the latest of each run first.
    pub fn writing_visits(&self, id: &str, limit: usize) -> Result<Vec<(RunId, VisitId)>, StoreError> {
        let sql = format!(
            "{WITH_FAMILY}
             SELECT id, key - (seq << 32) FROM family CROSS JOIN visits ON key >= seq << 32 AND key < (seq + 1) << 32
             WHERE {HAS_WRITTEN} ORDER BY seq, key DESC LIMIT ?"
        );
        self.all(&sql, params![id, integer(limit)], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// `None` unless it is such a visit.
    pub fn writing_visit(&self, id: &str, visit: VisitId) -> Result<Option<VisitRecord>, StoreError> {
        let sql = format!(
            "SELECT visits.body, input, output FROM runs JOIN visits ON key = (seq << 32) + ?2
             WHERE id = ?1 AND {HAS_WRITTEN}"
        );
        self.one(&sql, params![id, visit], |row| self.visit_record(row))
    }
}
