//! Which expressions are sure to cost little, from their syntax tree.
//!
//! An expression has no loops, so what it costs follows from the sizes of its values. For the operators, filters and
//! tests that are listed here, the sizes of the operands bound the result and the work. Whatever is not listed has no
//! bound. Nor has an operand that is used as a count, unless it is written out.

use minijinja::{
    Value,
    machinery::ast::{BinOpKind, CallArg, Expr},
};

use super::{LENGTH_KEY, compare::COMPARE, outline::argument};

/// What one value takes, apart from its text.
pub(super) const VALUE_BYTES: usize = 32;
/// All the values that an expression makes on its way, added up.
const WORK_BYTES: usize = 64 << 20;
/// One byte may be printed as an escape of this length.
const ESCAPE: usize = 6;

/// How many bytes the expression may read from its scope and still cost little. `None` if no amount is safe.
pub(super) fn safe_reading(tree: &Expr) -> Option<usize> {
    let mut amounts = [4 << 20, 2 << 20, 512 << 10, 128 << 10, 32 << 10, 8 << 10, 2 << 10, 512].into_iter();
    amounts.find(|&reading| Estimate { reading, work: 0 }.of(tree).is_some())
}

/// The most that a value can take, counting a part as often as it appears.
#[derive(Clone, Copy)]
enum Bound {
    /// A number or a truth value.
    Number,
    Text(usize),
    List(usize),
    Any(usize),
}

impl Bound {
    fn bytes(self) -> usize {
        match self {
            Self::Number => VALUE_BYTES,
            Self::Text(bytes) | Self::List(bytes) | Self::Any(bytes) => bytes,
        }
    }

    /// Its length as text.
    fn printed(self) -> usize {
        match self {
            // The largest floating-point number, written out in full.
            Self::Number => 330,
            Self::Text(bytes) => bytes,
            Self::List(bytes) | Self::Any(bytes) => bytes.saturating_mul(ESCAPE),
        }
    }

    /// Its size as a list. Each character of a text becomes a value of its own.
    fn listed(self) -> usize {
        self.bytes().saturating_mul(VALUE_BYTES)
    }
}

struct Estimate {
    reading: usize,
    work: usize,
}

impl Estimate {
    fn charge(&mut self, bound: Bound) -> Option<Bound> {
        self.work = self.work.checked_add(bound.bytes()).filter(|work| *work <= WORK_BYTES)?;
        Some(bound)
    }

    /// The sum of their sizes.
    fn of_all<'e, 'a: 'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr<'a>>) -> Option<usize> {
        exprs.into_iter().try_fold(0_usize, |sum, expr| sum.checked_add(self.of(expr)?.bytes()))
    }

    fn of(&mut self, expr: &Expr) -> Option<Bound> {
        let bound = match expr {
            // These make nothing new. Whatever uses them is charged.
            Expr::Var(_) => return Some(Bound::Any(self.reading)),
            Expr::GetAttr(lookup) => return Some(Bound::Any(self.of(&lookup.expr)?.bytes())),
            Expr::Const(constant) => match constant.value.as_str() {
                Some(text) => Bound::Text(VALUE_BYTES + text.len()),
                None => Bound::Number,
            },
            Expr::GetItem(lookup) => Bound::Any(self.of_all([&lookup.expr, &lookup.subscript_expr])?),
            Expr::Slice(slice) => {
                self.of_all([&slice.start, &slice.stop, &slice.step].into_iter().flatten())?;
                Bound::Any(self.of(&slice.expr)?.bytes())
            }
            Expr::UnaryOp(unary) => self.of(&unary.expr).map(|_| Bound::Number)?,
            Expr::BinOp(binary) => self.operator(binary.op, &binary.left, &binary.right)?,
            Expr::Compare(compare) => {
                for operand in [&compare.expr].into_iter().chain(compare.ops.iter().map(|next| &next.expr)) {
                    let operand = self.of(operand)?;
                    self.charge(Bound::Text(operand.printed()))?;
                }
                Bound::Number
            }
            Expr::IfExpr(choice) => {
                self.of(&choice.test_expr)?;
                Bound::Any(self.of_all([&choice.true_expr].into_iter().chain(&choice.false_expr))?)
            }
            Expr::List(list) => Bound::Any(self.of_all(&list.items)?.checked_add(VALUE_BYTES)?),
            Expr::Tuple(tuple) => Bound::Any(self.of_all(&tuple.items)?.checked_add(VALUE_BYTES)?),
            Expr::Map(map) => Bound::Any(self.of_all(map.keys.iter().chain(&map.values))?.checked_add(VALUE_BYTES)?),
            Expr::Test(test) => {
                let operands = self.of_all([&test.expr].into_iter().chain(test.args.iter().map(argument)))?;
                if !is_linear_test(test.name) {
                    return None;
                }
                self.charge(Bound::Any(operands)).map(|_| Bound::Number)?
            }
            Expr::Filter(filter) => {
                let subject = self.of(filter.expr.as_ref()?)?;
                self.filter(filter.name, subject, &filter.args)?
            }
            Expr::Call(call) => match (&call.expr, call.args.as_slice()) {
                (Expr::Var(function), [CallArg::Pos(end)]) if function.id == "range" => {
                    Bound::Any(count(end)?.checked_add(1)?.checked_mul(VALUE_BYTES)?)
                }
                _ => return None,
            },
        };
        self.charge(bound)
    }

    fn operator(&mut self, operator: BinOpKind, left_expr: &Expr, right_expr: &Expr) -> Option<Bound> {
        use BinOpKind::*;
        let (left, right) = (self.of(left_expr)?, self.of(right_expr)?);
        let both = left.bytes().checked_add(right.bytes())?;
        Some(match (operator, left, right) {
            (Sub | Div | FloorDiv | Rem | Pow, ..) | (Add | Mul, Bound::Number, Bound::Number) => Bound::Number,
            // Nothing but a number can be added to a number.
            (Add, Bound::Number, _) | (Add, _, Bound::Number) => Bound::Number,
            (Add | ScAnd | ScOr, ..) => Bound::Any(both),
            (Mul, ..) => Bound::Any(both.checked_mul(count(right_expr).or(count(left_expr))?.max(1))?),
            (Concat, ..) => Bound::Text(left.printed().checked_add(right.printed())?),
            (Eq | Ne | Lt | Lte | Gt | Gte, ..) => self.charge(Bound::Any(both)).map(|_| Bound::Number)?,
            (In, ..) => self.charge(Bound::Any(both.checked_add(left.printed())?)).map(|_| Bound::Number)?,
        })
    }

    fn filter(&mut self, name: &str, subject: Bound, args: &[CallArg]) -> Option<Bound> {
        let given = self.of_all(args.iter().map(argument))?;
        let written_out = |arg| matches!(arg, &CallArg::Pos(Expr::Const(_)) | &CallArg::Kwarg(_, Expr::Const(_)));
        if name == COMPARE {
            // In a chain, an operand is compared with the one before it and the one after.
            return self.charge(Bound::Any(subject.bytes().checked_add(given.checked_mul(2)?)?)).map(|_| Bound::Number);
        }
        if matches!(name, "default" | "d") {
            return Some(Bound::Any(subject.bytes().checked_add(given)?));
        }
        if !args.iter().all(written_out) {
            return None;
        }
        // What the subject grows to if each of its items or characters brings a copy of the arguments.
        let copies = 1 + given / VALUE_BYTES;
        let items = Bound::Any(subject.listed().checked_mul(copies)?);
        // The same for a filter that only goes through the items, which a list has already.
        let walked = match subject {
            Bound::List(bytes) => bytes.checked_mul(copies)?,
            _ => items.bytes(),
        };
        let text_at = |place: usize| match args.get(place)? {
            CallArg::Pos(Expr::Const(constant)) => constant.value.as_str(),
            _ => None,
        };
        Some(match name {
            "length" | "count" | "bool" | "int" | "float" | "abs" => self.charge(subject).map(|_| Bound::Number)?,
            "round" if args.iter().all(|arg| count(argument(arg)).is_some_and(|places| places < 20)) => Bound::Number,
            "sum" if args.is_empty() => self.charge(subject).map(|_| Bound::Number)?,
            "first" | "last" | "reverse" | LENGTH_KEY => Bound::Any(subject.bytes()),
            "string" => Bound::Text(subject.printed()),
            "trim" if args.is_empty() => Bound::Text(subject.printed()),
            // In another case a character may take three times the bytes.
            "lower" | "upper" | "title" | "capitalize" => Bound::Text(subject.printed().checked_mul(3)?),
            "tojson" if args.is_empty() => Bound::Text(subject.bytes().checked_mul(ESCAPE)?),
            "items" => Bound::List(subject.bytes().checked_mul(2)?),
            "list" => Bound::List(walked),
            "lines" | "split" | "sort" | "unique" => Bound::List(items.bytes()),
            "fromjson" | "min" | "max" => items,
            "join" | "replace" => Bound::Text(items.bytes()),
            "select" | "reject" if text_at(0).is_none_or(is_linear_test) => Bound::List(walked),
            "selectattr" | "rejectattr" if text_at(1).is_none_or(is_linear_test) => Bound::List(walked),
            "map" => match text_at(0) {
                None => Bound::List(walked),
                // The bounds above grow in step with the subject, so they hold for its items together.
                Some(inner) => Bound::List(walked.max(self.filter(inner, Bound::Any(walked), &args[1..])?.bytes())),
            },
            _ => return None,
        })
    }
}

/// A number that is written out.
fn count(expr: &Expr) -> Option<usize> {
    match expr {
        Expr::Const(constant) => Value::as_usize(&constant.value),
        _ => None,
    }
}

fn is_linear_test(name: &str) -> bool {
    const TESTS: &str = "defined undefined none boolean true false number integer int float string sequence iterable \
        mapping odd even divisibleby startingwith endingwith eq equalto == ne != lt lessthan < le <= gt greaterthan > \
        ge >= in";
    TESTS.split(' ').any(|test| test == name)
}

#[cfg(test)]
mod tests {
    use minijinja::machinery::parse_expr;

    use super::safe_reading;

    fn reading(source: &str) -> usize {
        safe_reading(&parse_expr(source).unwrap()).unwrap_or(0)
    }

    #[test]
    fn going_through_a_list_again_costs_no_more_than_the_first_time() {
        assert!(reading(r#"up | items | map("last") | map(attribute="n") | sum"#) >= 512 << 10);
        assert!(reading(r#"last.rows | selectattr("ok") | map(attribute="id") | list"#) >= 32 << 10);
    }

    #[test]
    fn cutting_each_item_up_multiplies_the_cost() {
        assert!(reading(r#"last | list | map("list") | map("list") | map("list")"#) <= 512);
    }
}
