//! The habits, and the dice that choose among them.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Habit {
    /// Thinks in a reasoning block, where it drafts another answer.
    Reasoning,
    /// The same in its text, between `<think>` tags.
    ThinkTags,
    Preamble,
    /// Writes a draft into its text, and then corrects it.
    Draft,
    /// Puts a label, bold type or a code fence around its answer.
    Wrapping,
    /// Says something more after its answer.
    Remark,
    /// Gives no readable answer until it is asked again.
    Unclear,
    /// Hands the work to a subagent, and ends its turn until it hears that it has ended.
    Subagent,
    /// As a subagent, does the same.
    NestedSubagent,
    /// As a subagent, writes to its parent before it ends.
    Message,
    /// Starts a goal, and does the work in a later round.
    Goal,
    /// Runs a command that DSH moves to the background, and ends its turn to wait for it.
    SlowCommand,
    /// Leaves a job running in the background.
    Server,
    /// Starts a short job in the background, and does not wait for its notice.
    LateJob,
    /// Reaches its length limit inside its answer.
    CutText,
    /// Reaches its length limit inside a tool call.
    CutCall,
    /// Reaches its length limit while it reasons, with nothing said.
    CutReasoning,
    DroppedStream,
    /// The provider fails a few times.
    PassingError,
    /// The conversation is too long once the work is done, so DSH compacts it.
    FullContext,

    // No run can get past the rest.
    /// The provider refuses the key, the account, the model or the request.
    Refusal,
    /// A fault that should pass does not.
    Outage,
    NeverClear,
    /// Every reply reaches the length limit.
    NeverEnds,
    BlockedGoal,
}

impl Habit {
    /// How often a task that leaves room for the habit has it, out of 100.
    fn chance(self) -> u8 {
        use Habit::*;
        match self {
            Reasoning | Wrapping | Message | NestedSubagent => 40,
            ThinkTags | Preamble | Remark | Unclear | Subagent | Goal | SlowCommand => 25,
            Draft | LateJob | CutText | PassingError | BlockedGoal => 15,
            Server | CutCall | CutReasoning | DroppedStream | FullContext => 10,
            Refusal | NeverClear => 4,
            Outage | NeverEnds => 1,
        }
    }
}

pub struct Dice<'a> {
    pub rng: Rng,
    /// With this, these habits always come up and no others do.
    pub only: Option<&'a [Habit]>,
}

impl Dice<'_> {
    pub fn has(&mut self, habit: Habit) -> bool {
        match self.only {
            Some(habits) => habits.contains(&habit),
            None => self.rng.u8(..100) < habit.chance(),
        }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}
