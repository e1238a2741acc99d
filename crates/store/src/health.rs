//! What `turnwise doctor` reports of a store.

use crate::{Store, StoreError, first_text};

/// Enough to show what kind of damage there is.
const MOST_DAMAGE: u32 = 5;

pub struct Health {
    pub format: u32,
    pub bytes: u64,
    pub runs: u64,
    /// What SQLite's own check has found wrong.
    pub damage: Vec<String>,
}

impl Store {
    /// Reads the whole store.
    pub fn health(&self) -> Result<Health, StoreError> {
        let mut damage = self.all(&format!("PRAGMA integrity_check({MOST_DAMAGE})"), [], first_text)?;
        damage.retain(|finding| finding != "ok");
        let number = |sql| self.db.query_row(sql, [], |row| row.get::<_, i64>(0)).map(i64::cast_unsigned);
        Ok(Health {
            format: self.db.pragma_query_value(None, "user_version", |row| row.get(0))?,
            bytes: number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")?,
            runs: number("SELECT count(*) FROM runs WHERE parent IS NULL")?,
            damage,
        })
    }
}
