//! Comparisons that refuse text against a number. MiniJinja's own hold any text to be greater than any number and
//! never equal to one, so a command's output would silently take the wrong branch.

use minijinja::{
    Environment, Error, ErrorKind, Value,
    machinery::ast::{BinOpKind, CompareOpKind, Expr, UnaryOpKind},
    value::{Rest, ValueKind},
};

use crate::{Words, words};

/// The filter that a comparison is run as: `a < b` becomes `(a)|_compare("<", b)`.
pub(super) const COMPARE: &str = "_compare";

/// Each operator with the other names of its test, which `select` and `selectattr` take.
const TESTS: [(&str, &[&str]); 6] = [
    ("==", &["eq", "equalto"]),
    ("!=", &["ne"]),
    ("<", &["lt", "lessthan"]),
    ("<=", &["le"]),
    (">", &["gt", "greaterthan"]),
    (">=", &["ge"]),
];

pub(super) fn add_to(environment: &mut Environment<'static>) {
    environment.add_filter(COMPARE, chain);
    for (operator, names) in TESTS {
        for name in names.iter().copied().chain([operator]) {
            environment.add_test(name, move |left: &Value, right: &Value| compare(left, operator, right));
        }
    }
}

/// `rest` has an operator and an operand for each link of the chain.
fn chain(first: &Value, rest: Rest<Value>) -> Result<bool, Error> {
    let mut left = first;
    for [operator, right] in rest.as_chunks().0 {
        if left.is_undefined() || right.is_undefined() {
            return Err(ErrorKind::UndefinedError.into());
        }
        if !compare(left, operator.as_str().unwrap_or_default(), right)? {
            return Ok(false);
        }
        left = right;
    }
    Ok(true)
}

fn compare(left: &Value, operator: &str, right: &Value) -> Result<bool, Error> {
    let is_ordering = !matches!(operator, "==" | "!=");
    check_kinds(left, right, is_ordering)?;
    check_kinds(right, left, is_ordering)?;
    Ok(match operator {
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        _ => left >= right,
    })
}

/// Text such as `n/a` is plainly not equal to a number, so equality is refused only where the text spells one.
fn check_kinds(one: &Value, other: &Value, is_ordering: bool) -> Result<(), Error> {
    let Some(text) = one.as_str() else { return Ok(()) };
    let (what, remedy) = match other.kind() {
        ValueKind::Number if is_ordering || text.trim().parse().is_ok_and(f64::is_finite) => {
            (words!(expressions.the_number, other = other.to_string()), Words::choices(["`| int`", "`| float`"]))
        }
        ValueKind::Bool if matches!(text.trim(), "true" | "false") => {
            (words!(expressions.truth_value), Words::verbatim("`| fromjson`"))
        }
        _ => return Ok(()),
    };
    let shown: String = text.chars().take(40).collect();
    let message = words!(expressions.compares_text, shown = format!("{shown:?}"), what, remedy);
    Err(super::refusal(message))
}

/// The text to put into the source, by offset, if the expression is a comparison.
pub(super) fn insertions(expr: &Expr, source: &str) -> Option<Vec<(usize, String)>> {
    let (first, others): (_, Vec<_>) = match expr {
        Expr::BinOp(binary) => {
            use BinOpKind::*;
            matches!(binary.op, Eq | Ne | Lt | Lte | Gt | Gte).then(|| (&binary.left, vec![&binary.right]))?
        }
        Expr::Compare(chain)
            if chain.ops.iter().all(|link| !matches!(link.op, CompareOpKind::In | CompareOpKind::NotIn)) =>
        {
            (&chain.expr, chain.ops.iter().map(|link| &link.expr).collect())
        }
        _ => return None,
    };
    let mut insertions = vec![(start_of(first)?, "(".to_owned())];
    for (index, operand) in others.into_iter().enumerate() {
        let with_operator = source[..start_of(operand)?].trim_end_matches(|c: char| c == '(' || c.is_whitespace());
        let before_operator = with_operator.trim_end_matches(['<', '>', '=', '!']);
        let opening = if index == 0 { format!(")|{COMPARE}(\"") } else { ", \"".to_owned() };
        insertions.push((before_operator.len(), opening));
        insertions.push((with_operator.len(), "\", ".to_owned()));
    }
    insertions.push((expr.span().end_offset as usize, ")".to_owned()));
    Some(insertions)
}

/// Where its first word is, after any opening brackets. The span of a compound expression does not tell.
fn start_of(expr: &Expr) -> Option<usize> {
    match expr {
        Expr::Var(_) | Expr::Const(_) | Expr::List(_) | Expr::Tuple(_) | Expr::Map(_) => {
            Some(expr.span().start_offset as usize)
        }
        // `not` may stand in the middle, as in `is not`. What it gives is neither text nor a number.
        Expr::UnaryOp(unary) => matches!(unary.op, UnaryOpKind::Neg).then(|| expr.span().start_offset as usize),
        Expr::BinOp(binary) => start_of(&binary.left),
        Expr::Compare(chain) => start_of(&chain.expr),
        Expr::IfExpr(choice) => start_of(&choice.true_expr),
        Expr::Filter(filter) => start_of(filter.expr.as_ref()?),
        Expr::Test(test) => start_of(&test.expr),
        Expr::GetAttr(lookup) => start_of(&lookup.expr),
        Expr::GetItem(lookup) => start_of(&lookup.expr),
        Expr::Slice(slice) => start_of(&slice.expr),
        Expr::Call(call) => start_of(&call.expr),
    }
}
