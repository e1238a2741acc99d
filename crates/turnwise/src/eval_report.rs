//! An eval's report in the terminal.

use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{CaseCell, CaseFilter, EvalReport, Grade, ListCases, PassRate, Score, Spending},
    tokens_and_cost,
};
use turnwise_flow::{Fault, Words, template, words};

use crate::say;

const CASES_SHOWN: usize = 20;
const VALUE_WIDTH: usize = 36;
const LINE_WIDTH: usize = 110;

pub fn print_json(report: &EvalReport) -> Result<(), Fault> {
    let EvalReport { eval, scores, differing, .. } = report;
    for (variant, score) in eval.variants.iter().zip(scores) {
        let spending = |Spending { tokens, cost }| json!({ "tokens": tokens, "cost": cost });
        let against = score.comparison.as_ref().map(|comparison| {
            json!({
                "variant": eval.variants[comparison.with].name, "better": comparison.better, "worse": comparison.worse,
                "p": comparison.p, "significant": comparison.significant,
            })
        });
        say::json(&json!({
            "variant": variant.name, "passed": score.passed, "total": score.total,
            "wrong": score.wrong, "failed": score.failed, "raised": score.raised,
            "unjudged": score.unjudged, "unfinished": score.unfinished,
            "rate": score.rate.map(|rate| rate.mean), "interval": score.rate.map(|rate| [rate.low, rate.high]),
            "tokens": score.spent.tokens, "cost": score.spent.cost, "ms": score.millis,
            "paid": spending(score.paid), "hits": score.hits, "judge": spending(score.judge),
            "against": against, "differing": differing, "values": variant.values, "eval": eval.id,
        }))?;
    }
    Ok(())
}

pub async fn print(engine: &Engine, report: &EvalReport) -> Result<(), Fault> {
    let row = |(variant, score): (usize, &Score)| {
        let finished = (score.total - score.unfinished).max(1) as u64;
        [
            name(report, variant),
            format!("{}/{}", score.passed, score.total),
            score.rate.map(|rate| percent(rate.mean)).unwrap_or_default(),
            score
                .rate
                .map(|PassRate { low, high, .. }| format!("{} – {}", percent(low), percent(high)))
                .unwrap_or_default(),
            score.spent.cost.map_or("?".to_owned(), |cost| format!("{:.6}", cost / finished as f64)),
            (score.spent.tokens / finished).to_string(),
            say::duration(score.millis / finished),
            misses(score).to_local(),
        ]
    };
    say::table(words!(evals.heads), report.scores.iter().enumerate().map(row))?;
    let comparisons = report.scores.iter().filter_map(|score| Some(score.comparison.as_ref()?.summary.clone()));
    paragraph(comparisons)?;
    paragraph(bills(report))?;
    paragraph(report.troubles.iter().map(|trial| {
        let note = trial.note.clone().unwrap_or_default();
        words!(evals.first_trouble, grade = grade(trial.grade), run = trial.run, note)
    }))?;
    if !report.differing.is_empty() {
        print_cases(engine, report, CaseFilter::Differing).await
    } else {
        print_cases(engine, report, CaseFilter::Missed).await
    }
}

/// Says on standard error what keeps the eval from passing, and whether nothing does.
pub fn check(report: &EvalReport, least: f64) -> bool {
    let id = &report.eval.id;
    let unfinished: usize = report.scores.iter().map(|score| score.unfinished).sum();
    if unfinished > 0 {
        let why = report.held.as_ref().and_then(|run| run.reason.clone()).unwrap_or_default().message;
        say::note(say::plain(words!(evals.unfinished, count = unfinished, id, why).local()).trim_end());
        return false;
    }
    // A rate that is written in percent is not exact in binary.
    let is_below = |score: &Score| score.passed as f64 / (score.total as f64) < least - 1e-9;
    let below = report.scores.iter().filter(|score| is_below(score)).count();
    if below > 0 {
        say::note(words!(evals.below, count = below, least = percent(least)).local());
    }
    below == 0
}

/// Each value is shortened by itself, so that a long prompt does not hide the model after it.
fn name(report: &EvalReport, variant: usize) -> String {
    let values = report.eval.variants[variant].values.iter();
    let shown = values.map(|(key, value)| format!(" {key}={}", say::brief(&template::print(value), VALUE_WIDTH)));
    format!("#{}{}", variant + 1, shown.collect::<String>())
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn grade(grade: Grade) -> Words {
    words!(evals.grade, grade = say::word(grade))
}

fn misses(score: &Score) -> Words {
    let counts = [
        (Grade::Wrong, score.wrong),
        (Grade::Failed, score.failed),
        (Grade::Raised, score.raised),
        (Grade::Unjudged, score.unjudged),
        (Grade::Unfinished, score.unfinished),
    ];
    let counted = counts.into_iter().filter(|(_, count)| *count > 0);
    Words::join(counted.map(|(kind, count)| words!(evals.counted, grade = grade(kind), count)), ", ")
}

/// What was really charged, which the table's figures are not.
fn bills(report: &EvalReport) -> Vec<Words> {
    let sum = |of: fn(&Score) -> Spending| {
        let tokens: u64 = report.scores.iter().map(|score| of(score).tokens).sum();
        tokens_and_cost(tokens, report.scores.iter().map(|score| of(score).cost).sum())
    };
    let hits: u32 = report.scores.iter().map(|score| score.hits).sum();
    let uses_models = report.scores.iter().any(|score| score.spent.tokens > 0 || score.paid.tokens > 0);
    let mut lines = Vec::new();
    if uses_models {
        lines.push(words!(evals.paid, spent = sum(|score| score.paid)));
    }
    if hits > 0 {
        lines.push(words!(evals.hits, count = hits));
    }
    if let Some(model) = &report.eval.grading.judge_model {
        lines.push(words!(evals.judge_paid, model, spent = sum(|score| score.judge)));
    }
    lines
}

fn paragraph(lines: impl IntoIterator<Item = Words>) -> Result<(), Fault> {
    let text = Words::join(lines, "\n");
    if text.is_empty() { Ok(()) } else { say::out(format!("\n{}", say::plain(text.local()))) }
}

async fn print_cases(engine: &Engine, report: &EvalReport, only: CaseFilter) -> Result<(), Fault> {
    let id = report.eval.id.clone();
    let page = engine.call(ListCases { id, only, offset: 0, limit: CASES_SHOWN }).await?;
    let count = page.total;
    let mut lines = match only {
        _ if count == 0 => return Ok(()),
        CaseFilter::Differing => vec![words!(evals.differing, count)],
        _ => vec![words!(evals.missed, count)],
    };
    for case in &page.cases {
        lines.push(Words::verbatim(format!(
            "  {}:{}  {}",
            report.eval.table,
            case.row,
            say::brief(&case.inputs, LINE_WIDTH)
        )));
        for (variant, cell) in case.cells.iter().enumerate() {
            lines.push(cell_line(cell).map(|line| format!("    #{} {}", variant + 1, say::brief(line, LINE_WIDTH))));
        }
    }
    if count > page.cases.len() {
        lines.push(words!(evals.more_cases, count = count - page.cases.len()));
    }
    paragraph(lines)
}

fn cell_line(CaseCell { grades, shown, .. }: &CaseCell) -> Words {
    let mut parts = vec![grade(shown.grade)];
    if grades.len() > 1 {
        let passed = grades.iter().filter(|grade| **grade == Grade::Passed).count();
        parts.push(words!(evals.of_repeats, passed, total = grades.len()));
    }
    parts.extend(shown.output.as_deref().map(|output| Words::verbatim(say::brief(output, LINE_WIDTH / 2))));
    parts.extend(shown.note.clone());
    Words::join(parts, " · ")
}
