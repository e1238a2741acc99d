//! Every size limit, and the defaults that several crates share.

use serde::{Deserialize, Serialize};

use crate::{Code, Fault, Json, Value, Words, words};

pub const FILE_BYTES: usize = 32 << 20;
/// Levels of lists and objects, in a file or a value.
pub const NESTING: usize = 64;
pub const STEPS: usize = 100_000;
/// The files that a flow carries, and their size together.
pub const CARRIED_FILES: usize = 1000;
pub const CARRIED_BYTES: usize = 8 << 20;
pub const LANES: usize = 128;
pub const ITEMS: usize = 100_000;
/// The items and lanes of all of a run's steps together.
pub const RUN_ITEMS: usize = 1_000_000;
/// What one step makes anew, and what is read in one piece.
pub const OUTPUT_BYTES: usize = 64 << 20;
/// A value with all that it refers to, as the `results` of an `each` refer to the outputs of its items.
pub const VALUE_BYTES: u64 = 8 << 30;
/// The cells of a table that is read, or the values of a JSON file.
pub const TABLE_CELLS: usize = 5_000_000;
/// The text of those cells, with a column's name counted for each row.
pub const TABLE_BYTES: usize = 256 << 20;
/// A workbook, once it is unpacked.
pub const WORKBOOK_BYTES: u64 = 512 << 20;
/// The cells of a table that is written, the empty ones included.
pub const WRITTEN_CELLS: usize = 100_000_000;
/// The files that a `glob` finds, and the folders that it looks in.
pub const LISTED_FILES: usize = 1_000_000;
/// One argument or environment value. Linux takes no more.
pub const ARGUMENT_BYTES: usize = 131_000;
/// A file that a step attaches by its path.
pub const ATTACHMENT_BYTES: usize = 256 << 20;
/// A file that is attached in the editor. DSH takes no larger image.
pub const UPLOAD_BYTES: usize = 20 << 20;
/// Files on one question or approval card.
pub const CARD_FILES: usize = 50;
/// The body of a request to a replaced plugin's routes.
pub const ROUTE_BODY_BYTES: usize = 24 << 20;
pub const EXPRESSION_BYTES: usize = 64 << 10;
/// Names and operators in a row, within one item of a list or call. A bracket around them counts as 10.
pub const EXPRESSION_DEPTH: usize = 400;
/// One unit pays for an instruction or for 64 bytes of data.
pub const EXPRESSION_FUEL: usize = 3_000_000;
pub const PATTERN_BYTES: usize = 16 << 10;
/// Tries that a pattern gets beyond a few for each character of the text.
pub const PATTERN_BACKTRACKS: usize = 4_000_000;
/// Bytes that its look-arounds may read in all.
pub const PATTERN_READS: usize = 2_000_000_000;

pub const DEFAULT_CONCURRENCY: usize = 16;
/// The results and changed files that the cache holds in all, and for one step.
pub const CACHE_BYTES: u64 = 1 << 30;
pub const CACHED_RESULT_BYTES: u64 = 64 << 20;
pub const DEFAULT_LOOP_MAX: u32 = 5;
pub const DEFAULT_REPAIRS: u32 = 2;
pub const DEFAULT_MAX_STEPS: u32 = 100_000;
pub const DEFAULT_MAX_TURNS: u32 = 100;

/// How much of its limits a pattern, an expression or a mapping may use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effort {
    /// So little that nobody has to wait for it.
    #[default]
    Quick,
    Full,
}

impl Effort {
    pub(crate) fn share_of(self, limit: usize) -> usize {
        match self {
            Self::Quick => limit / 64,
            Self::Full => limit,
        }
    }
}

impl Fault {
    /// Whether more effort might have done it.
    pub fn is_for_lack_of_effort(&self) -> bool {
        self.is(Code::PatternTooSlow) || self.is(Code::ExpressionTooSlow) || self.is(Code::TooLarge)
    }
}

pub(crate) fn too_large(what: Words) -> Fault {
    Fault::new("too-large", words!(values.too_large, what, limit = OUTPUT_BYTES >> 20))
}

pub(crate) fn too_deep(what: Words) -> Fault {
    Fault::new("too-deep", words!(values.too_deep, what, nesting = NESTING))
}

/// Refuses a value that is too large or too deep to keep. `what` names it, and is called only for a refusal.
pub fn check_value(what: impl Fn() -> Words, value: &Json) -> Result<(), Fault> {
    Allowance::new(&what, Effort::Full).take(value, 0)
}

/// Room for a value that is being built, charged before each part is copied.
pub(crate) struct Allowance<'a> {
    what: &'a dyn Fn() -> Words,
    left: usize,
}

impl<'a> Allowance<'a> {
    pub fn new(what: &'a dyn Fn() -> Words, effort: Effort) -> Self {
        Self { what, left: effort.share_of(OUTPUT_BYTES) }
    }

    pub fn spend(&mut self, bytes: usize, depth: usize) -> Result<(), Fault> {
        if depth > NESTING {
            return Err(too_deep((self.what)()));
        }
        self.left = self.left.checked_sub(bytes).ok_or_else(|| too_large((self.what)()))?;
        Ok(())
    }

    /// A large value is shared and not copied, so it takes no room.
    pub fn share(&mut self, value: &Value, depth: usize) -> Result<(), Fault> {
        let outline = value.outline();
        let bytes = if value.is_small() { outline.size as usize } else { 0 };
        self.spend(bytes, depth + outline.depth as usize)
    }

    pub fn take(&mut self, value: &Json, depth: usize) -> Result<(), Fault> {
        self.spend(value.as_str().map_or(2, str::len), depth)?;
        match value {
            Json::Array(items) => items.iter().try_for_each(|item| self.take(item, depth + 1)),
            Json::Object(fields) => fields.iter().try_for_each(|(key, field)| {
                self.spend(key.len(), depth)?;
                self.take(field, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}
