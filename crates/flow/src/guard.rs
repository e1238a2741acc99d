//! The guard around all that a flow or a model can make us compute: expressions, patterns and schemas.
//!
//! Each such calculation is a [`Job`]. One that is provably small is done on the spot, where a panic in a library is
//! caught. Any other goes to the [`Calculator`] that the program has installed, which holds it to its [`Limits`].

use std::{
    borrow::Cow,
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::OnceLock,
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{Effort, Fault, Json, Value, Words, expr, pattern, reply, schema, template, words};

/// A calculation that can be sent to another process.
#[derive(Debug, Serialize, Deserialize)]
pub enum Job<'a> {
    /// Its operand is the scope.
    Expression(expr::Evaluation<'a>),
    /// A text with a loop. Its operand is the scope.
    Text(template::Rendering<'a>),
    /// Gives whether the pattern matches.
    Pattern { pattern: Cow<'a, str>, text: Cow<'a, str>, effort: Effort },
    /// Only finds out whether this is a schema.
    Schema { schema: Cow<'a, Json> },
    /// Gives what is wrong with the value, or `null`.
    Check { schema: Cow<'a, Json>, value: Cow<'a, Json>, detail: Detail },
    /// Gives the value in a model's reply.
    Reply { schema: Cow<'a, Json>, text: Cow<'a, str>, detail: Detail },
}

/// How much to say about a value that does not meet its schema. Finding the places can cost far more than the verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    Verdict,
    Places,
}

pub type Answer = Result<Value, Fault>;

/// What a job may use, once it has been read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Time on the processor, so that a busy or sleeping computer fails no job.
    pub time: Duration,
    pub bytes: usize,
}

/// Why a job gave no answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stopped {
    OutOfTime,
    OutOfMemory,
    Broken(Words),
}

impl Stopped {
    pub fn why(&self) -> Words {
        match self {
            Self::OutOfTime => words!(expressions.out_of_time),
            Self::OutOfMemory => words!(expressions.out_of_memory),
            Self::Broken(cause) => words!(expressions.broken, cause),
        }
    }
}

/// Does a job on its operand, in a place where it can be held to its limits and ended.
pub type Calculator = fn(&Job, &Value, Limits) -> Result<Answer, Stopped>;

static CALCULATOR: OnceLock<Calculator> = OnceLock::new();

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Until one is installed, every job is done on the spot, with only the limits that the libraries keep themselves.
pub fn install(calculator: Calculator) {
    CALCULATOR.get_or_init(|| calculator);
}

/// Whether a panic on this thread would now fail only a job.
pub fn is_catching() -> bool {
    IS_CATCHING.get()
}

/// Turns a panic in a library into an error.
pub fn catching<T>(work: impl FnOnce() -> T) -> Result<T, Stopped> {
    let was_catching = IS_CATCHING.replace(true);
    // All that outlives the work is a cache, which takes only finished entries.
    let result = catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|panic| {
        let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Stopped::Broken(said.map_or_else(|| words!(expressions.panic), |said| Words::verbatim(format!("{said:.200}"))))
    })
}

impl Job<'_> {
    /// Does the job on this thread, whatever it costs.
    pub fn perform(&self, operand: &Value) -> Result<Answer, Stopped> {
        catching(|| {
            let answer: Json = match self {
                Self::Expression(evaluation) => return evaluation.perform(operand),
                Self::Text(rendering) => return rendering.perform(operand),
                Self::Pattern { pattern, text, effort } => pattern::search(pattern, text, *effort)?.into(),
                Self::Schema { schema } => schema::check::compile(schema).map(|_| Json::Null)?,
                Self::Check { schema, value, detail } => {
                    serde_json::json!(schema::check::faults_of(schema, value, *detail)?)
                }
                Self::Reply { schema, text, detail } => reply::find_value(schema, text, *detail)?,
            };
            Ok(answer.into())
        })
    }

    /// Whether its cost is known to be small from its form and its size alone.
    fn is_small(&self) -> bool {
        match self {
            // These become jobs only when they are not known to be small.
            Self::Expression(_) | Self::Text(_) => false,
            Self::Pattern { pattern, text, .. } => pattern::is_small(pattern, text),
            Self::Schema { schema } => schema::check::is_small(schema, 1),
            Self::Check { schema, value, .. } => schema::check::is_small(schema, schema::check::weight(value)),
            Self::Reply { schema, text, .. } => reply::is_small(schema, text),
        }
    }

    pub(crate) fn run(&self, limits: Limits) -> Result<Answer, Stopped> {
        self.run_on(&Value::default(), limits)
    }

    pub(crate) fn run_on(&self, operand: &Value, limits: Limits) -> Result<Answer, Stopped> {
        match CALCULATOR.get() {
            Some(calculator) if catching(|| self.is_small()) != Ok(true) => calculator(self, operand, limits),
            _ => self.perform(operand),
        }
    }
}

impl Limits {
    /// For a try that other runs wait for, and that is made again with [`Self::FULL`] if this is not enough.
    const QUICK: Self = Self { time: Duration::from_millis(30), bytes: 32 << 20 };
    const FULL: Self = Self { time: Duration::from_secs(30), bytes: 512 << 20 };

    pub(crate) fn of(effort: Effort) -> Self {
        match effort {
            Effort::Quick => Self::QUICK,
            Effort::Full => Self::FULL,
        }
    }

    /// For a check of this many bytes, whose answer is needed at once.
    pub(crate) fn of_check(bytes: usize) -> Self {
        // A parsed list of digits takes this many times the room of its text.
        const GROWTH: usize = 80;
        let seconds = 1.0 + bytes as f64 / f64::from(1 << 20);
        Self { time: Duration::from_secs_f64(seconds), bytes: bytes.saturating_mul(GROWTH).saturating_add(32 << 20) }
    }
}
