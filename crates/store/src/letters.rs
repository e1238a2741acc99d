use rusqlite::params;
use turnwise_machine::record::{Letter, LetterState};

use crate::{
    Store, StoreError, first_json,
    unreadable::{LETTER, letter_or_stand_in},
};

const ENDED_LETTERS_KEPT: i64 = 10_000;
const ENDED_LETTERS_LISTED: i64 = 200;

impl Store {
    pub(crate) fn put_letter(&self, letter: &Letter, owner: &str, profile: Option<&str>) -> Result<(), StoreError> {
        let open = matches!(letter.state, LetterState::Pending | LetterState::Dead);
        let row = params![letter.id, open, letter.scope, owner, profile, serde_json::to_string(letter)?];
        self.execute(
            "INSERT INTO letters (id, open, scope, owner, profile, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (id) DO UPDATE SET open = ?2, owner = ?4, profile = ?5, body = ?6",
            row,
        )?;
        self.execute(
            "DELETE FROM letters WHERE NOT open AND seq < (SELECT max(seq) FROM letters) - ?",
            [ENDED_LETTERS_KEPT],
        )?;
        Ok(())
    }

    /// A letter, and the engine that is delivering it.
    pub fn letter(&self, id: &str) -> Result<Option<(Letter, Option<String>)>, StoreError> {
        let sql = format!("SELECT {LETTER}, owner FROM letters WHERE id = ?");
        self.one(&sql, [id], |row| Ok((letter_or_stand_in(row)?, row.get("owner")?)))
    }

    /// All that wait, and the latest others; oldest first.
    pub fn letters(&self, scope: &str) -> Result<Vec<Letter>, StoreError> {
        let select = format!("SELECT {LETTER}, seq FROM letters WHERE scope = ?1");
        let sql = format!(
            "{select} AND open = 1 UNION ALL
             SELECT * FROM ({select} AND open = 0 ORDER BY seq DESC LIMIT ?2) ORDER BY seq"
        );
        self.all(&sql, params![scope, ENDED_LETTERS_LISTED], letter_or_stand_in)
    }

    /// The letters of a run and its sub-runs, oldest first, each with the engine that has it or delivered it.
    pub fn letters_of_run(&self, run: &str) -> Result<Vec<(Letter, Option<String>)>, StoreError> {
        // Their ids begin with the run's, and `.` is the character after `-`.
        let sql = format!(
            "SELECT {LETTER}, owner FROM letters
             WHERE id BETWEEN 'turnwise-' || ?1 || '-' AND 'turnwise-' || ?1 || '.'
                OR id BETWEEN 'turnwise-continue-turnwise-' || ?1 || '-' AND 'turnwise-continue-turnwise-' || ?1 || '.'
             ORDER BY +seq"
        );
        self.all(&sql, [run], |row| Ok((letter_or_stand_in(row)?, row.get("owner")?)))
    }

    /// Takes a letter that has ended or that no engine has, and says whether it was free.
    pub fn claim_letter(&self, id: &str, owner: &str) -> Result<bool, StoreError> {
        let sql = "UPDATE letters SET owner = ? WHERE id = ? AND (owner IS NULL OR NOT open)";
        Ok(self.execute(sql, [owner, id])? == 1)
    }

    /// Deletes a letter if it cannot be read, and says whether it did.
    pub fn drop_unreadable_letter(&self, id: &str) -> Result<bool, StoreError> {
        let is_unreadable = |row: &rusqlite::Row| Ok(first_json::<Letter>(row).is_err());
        if self.one("SELECT body FROM letters WHERE id = ?", [id], is_unreadable)? != Some(true) {
            return Ok(false);
        }
        Ok(self.execute("DELETE FROM letters WHERE id = ?", [id])? > 0)
    }

    /// Whether [`Self::claim_letters`] would find any.
    pub fn has_letters_for(&self, profile: &str) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM letters WHERE open AND owner IS NULL AND coalesce(profile = ?, 1) LIMIT 1";
        Ok(self.one(sql, [profile], |_| Ok(()))?.is_some())
    }

    /// Takes the waiting letters that no engine has and that this profile may deliver, in their order. One that
    /// cannot be read is passed over.
    pub fn claim_letters(&self, owner: &str, profile: &str) -> Result<Vec<Letter>, StoreError> {
        let mut claimed = self.all(
            "UPDATE letters SET owner = ? WHERE open AND owner IS NULL AND coalesce(profile = ?, 1) RETURNING body, seq",
            [owner, profile],
            |row| Ok((row.get::<_, i64>(1)?, first_json::<Letter>(row).ok())),
        )?;
        claimed.sort_by_key(|(seq, _)| *seq);
        Ok(claimed.into_iter().filter_map(|(_, letter)| letter).collect())
    }
}
