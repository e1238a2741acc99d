//! Evals: a flow is run on a table of cases, in several variants, and the answers are graded.

use turnwise_flow::{Budget, Words};
use turnwise_machine::{
    Millis, RunId,
    record::{FlowLabel, Origin, Run, RunState},
    wire,
};

use super::flows::{Target, Values};
use crate::methods;

methods! {
    "eval.start": StartEval => Vec<Run>,
    "eval.resume": ResumeEval => Vec<Run>,
    "eval.stop": StopEval => (),
    "eval.delete": DeleteEval => (),
    "eval.list": ListEvals => Vec<Eval>,
    "eval.get": GetEval => EvalReport,
    "eval.cases": ListCases => CasePage,
    "eval.trial": GetTrial => Trial,
}

wire! {
    /// Starts a batch with one run for each case, repeat and variant, or nothing. The batch's id is the eval's.
    pub struct StartEval {
        pub target: Target,
        pub cases: Vec<EvalCase>,
        /// The name of the file that the cases came from.
        pub table: String,
        pub grading: Grading,
        /// Every combination of their values is a variant.
        pub vary: Vec<Vary>,
        /// By default 1.
        pub repeat: Option<usize>,
        pub origin: Origin,
        pub cwd: Option<String>,
        /// For all its runs together, the judge included.
        pub budget: Option<Budget>,
        /// As for `run.start`.
        pub key: Option<String>,
        pub no_cache: Option<bool>,
        /// As for `run.start`.
        pub now: Option<bool>,
        /// As for `run.start`.
        pub local: Option<bool>,
    }

    pub struct EvalCase {
        /// Its row or line in the file.
        pub row: usize,
        pub inputs: Values,
    }

    /// An answer passes if it meets all that is given.
    pub struct Grading {
        /// An expression over `input` and `output`.
        pub expect: Option<String>,
        /// A statement about the output, for a model to answer with YES or NO.
        pub judge: Option<String>,
        /// By default, DSH's default model when the eval starts.
        pub judge_model: Option<String>,
    }

    pub struct Vary {
        /// An input, or `model`.
        pub key: String,
        /// Each is read as `--input` reads its text.
        pub values: Vec<String>,
    }

    pub struct Eval {
        pub id: String,
        pub flow: FlowLabel,
        pub table: String,
        pub grading: Grading,
        pub cases: usize,
        pub repeat: usize,
        pub variants: Vec<Variant>,
        /// Each run works in a copy of the workspace.
        pub isolated: bool,
        pub created_at: Millis,
    }

    pub struct Variant {
        /// Such as `style=short, model=a/b`.
        pub name: String,
        pub values: Values,
    }

    /// Takes up the runs that are paused or stopped. The answer is all that are not over.
    pub struct ResumeEval {
        pub id: String,
        pub budget: Option<Budget>,
    }

    pub struct StopEval {
        pub id: String,
    }

    /// Deletes it with its runs.
    pub struct DeleteEval {
        pub id: String,
    }

    /// Newest first.
    pub struct ListEvals {
        /// 50 by default.
        pub limit: Option<u32>,
    }

    pub struct GetEval {
        pub id: String,
    }

    pub struct EvalReport {
        pub eval: Eval,
        /// One for each of its variants.
        pub scores: Vec<Score>,
        /// The rows of the cases on which the variants differ.
        pub differing: Vec<usize>,
        /// The first run that failed, the first whose expression raised an error, and the first with no verdict.
        pub troubles: Vec<Trial>,
        /// How many of its runs are queued, running or waiting.
        pub at_work: usize,
        /// The first run that a resume would take up.
        pub held: Option<Run>,
        /// The first run that waits for a person.
        pub asking: Option<Run>,
    }

    /// How one variant did.
    pub struct Score {
        /// Its runs in all, and by their grades.
        pub total: usize,
        pub passed: usize,
        pub wrong: usize,
        pub failed: usize,
        pub raised: usize,
        pub unjudged: usize,
        pub unfinished: usize,
        /// Absent until a run has been graded.
        pub rate: Option<PassRate>,
        /// What the flow takes in its finished runs. What the cache saved is counted as spent, and all is priced as at
        /// the eval's start.
        pub spent: Spending,
        pub millis: Millis,
        /// What the flow was really charged in all its runs.
        pub paid: Spending,
        pub hits: u32,
        /// What the judge was charged. No other figure holds it.
        pub judge: Spending,
        /// Against the variant with the highest rate. Absent for that one.
        pub comparison: Option<Comparison>,
    }

    /// The mean over the cases, with its 95% interval. Each is from 0 to 1.
    #[derive(Copy)]
    pub struct PassRate {
        pub mean: f64,
        pub low: f64,
        pub high: f64,
    }

    #[derive(Copy)]
    pub struct Spending {
        pub tokens: u64,
        /// Absent if a model has no price.
        pub cost: Option<f64>,
    }

    pub struct Comparison {
        /// The index of the other variant.
        pub with: usize,
        /// On how many cases this one did better, and worse.
        pub better: usize,
        pub worse: usize,
        /// How likely so uneven a split is by chance, allowing for the number of variants.
        pub p: f64,
        pub significant: bool,
        pub summary: Words,
    }

    #[derive(Copy, Default, Eq)]
    pub enum Grade {
        Passed,
        /// The expression was false, or the judge said NO.
        Wrong,
        /// The flow ended in an error.
        Failed,
        /// The expression raised an error.
        Raised,
        /// The judge gave no answer.
        Unjudged,
        /// It is at work, paused, stopped or deleted.
        #[default]
        Unfinished,
    }

    pub struct ListCases {
        pub id: String,
        pub only: CaseFilter,
        pub offset: usize,
        /// At most 100.
        pub limit: usize,
    }

    #[derive(Copy, Default, Eq)]
    pub enum CaseFilter {
        #[default]
        All,
        Differing,
        /// Those with a finished run that did not pass.
        Missed,
    }

    pub struct CasePage {
        /// Of the cases that the filter lets through.
        pub total: usize,
        pub cases: Vec<CaseRow>,
    }

    pub struct CaseRow {
        pub row: usize,
        /// The beginning of each of its inputs.
        pub inputs: String,
        /// One for each variant.
        pub cells: Vec<CaseCell>,
    }

    pub struct CaseCell {
        /// One of each for each repeat.
        pub runs: Vec<RunId>,
        pub grades: Vec<Grade>,
        /// The first that did not pass, or else the first.
        pub shown: Trial,
    }

    pub struct GetTrial {
        pub run: RunId,
    }

    /// One run of an eval.
    pub struct Trial {
        pub run: RunId,
        /// Absent if it has been deleted.
        pub state: Option<RunState>,
        pub grade: Grade,
        /// The sub-run in which the flow itself ran.
        pub flow_run: Option<RunId>,
        /// The beginning of the flow's output.
        pub output: Option<String>,
        /// The error, or the judge's reason.
        pub note: Option<Words>,
    }
}
