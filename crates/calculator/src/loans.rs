//! Values on their way to a calculator and back.
//!
//! A large value is lent and not sent. The calculator asks for its content if the job looks into it, and an answer that
//! contains it only names it. So a job costs what it reads, however much its scope holds.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};
use turnwise_flow::{
    Fault, Json, Value, limits,
    value::{Content, Hash, Outline, Source},
    words,
};

/// A value as a flat list, in which the parts of a list or an object come before it.
#[derive(Default, Serialize, Deserialize)]
pub struct Packed(Vec<Token>);

#[derive(Serialize, Deserialize)]
enum Token {
    Json(Json),
    /// An item of a long list, which neither side parses unless it looks into it.
    Written(Outline, String),
    Loan(Loan),
    List {
        length: usize,
    },
    Object {
        keys: Vec<String>,
    },
}

#[derive(Serialize, Deserialize)]
struct Loan {
    name: Hash,
    outline: Outline,
    /// The value has this name in the store, so later jobs may use what has been read of it.
    is_lasting: bool,
}

impl Packed {
    /// The outermost level of the value, and all below it that `lend` does not take.
    fn add(&mut self, value: &Value, lend: &mut impl FnMut(&Value) -> Option<Loan>) -> Result<(), Fault> {
        let content = if value.is_small() { None } else { value.content()? };
        for part in content.iter().flat_map(Content::parts) {
            let loan = if part.is_small() { None } else { lend(part) };
            match loan {
                Some(loan) => self.0.push(Token::Loan(loan)),
                None => self.add(part, lend)?,
            }
        }
        self.0.push(match content {
            Some(Content::List(items)) => Token::List { length: items.len() },
            Some(Content::Object(fields)) => Token::Object { keys: fields.keys().cloned().collect() },
            None if let Some(text) = value.as_written() => Token::Written(value.outline(), text.to_owned()),
            Some(Content::Text(_)) | None => Token::Json(value.to_json()?),
        });
        Ok(())
    }

    fn unpack(self, mut resolve: impl FnMut(Loan) -> Value) -> Value {
        let mut made: Vec<Value> = Vec::new();
        for token in self.0 {
            let value = match token {
                Token::Json(json) => json.into(),
                Token::Written(outline, text) => Value::from_written(outline, text),
                Token::Loan(loan) => resolve(loan),
                Token::List { length } => Value::list(made.drain(made.len() - length..)),
                Token::Object { keys } => {
                    let fields = made.drain(made.len() - keys.len()..);
                    Value::object(keys.into_iter().zip(fields))
                }
            };
            made.push(value);
        }
        made.pop().unwrap_or_default()
    }
}

/// What a parent has lent to one calculator.
#[derive(Default)]
pub struct Lender {
    lasting: HashMap<Hash, Value>,
    /// Those that no store has named. They are numbered, and lent for one job.
    passing: HashMap<Hash, Value>,
}

impl Lender {
    /// Takes back what was lent for the last job, and the lasting loans too if there are too many.
    /// Returns whether it took those.
    pub fn end_job(&mut self) -> bool {
        self.passing = HashMap::new();
        let has_too_many = self.lasting.len() > 2 * limits::ITEMS;
        if has_too_many {
            self.lasting = HashMap::new();
        }
        has_too_many
    }

    pub fn pack(&mut self, value: &Value) -> Result<Packed, Fault> {
        let mut packed = Packed::default();
        packed.add(value, &mut |part| Some(self.lend(part)))?;
        Ok(packed)
    }

    fn lend(&mut self, value: &Value) -> Loan {
        let (name, loans) = match value.hash() {
            Some(hash) => (hash, &mut self.lasting),
            None => {
                let mut name = Hash::default();
                name[..8].copy_from_slice(&(self.passing.len() as u64).to_le_bytes());
                (name, &mut self.passing)
            }
        };
        loans.insert(name, value.clone());
        Loan { name, outline: value.outline(), is_lasting: value.hash().is_some() }
    }

    pub fn lent(&self, name: &Hash) -> Value {
        let unknown = || Value::unreadable(Fault::new("expression-failed", words!(expressions.value_lost)));
        self.lasting.get(name).or(self.passing.get(name)).cloned().unwrap_or_else(unknown)
    }

    pub fn unpack(&self, packed: Packed) -> Value {
        packed.unpack(|loan| self.lent(&loan.name))
    }
}

/// What a calculator has borrowed. It keeps the handles of lasting loans, and with them what it has read lately.
#[derive(Default)]
pub struct Borrower(HashMap<Hash, Value>);

impl Borrower {
    pub fn unpack(&mut self, packed: Packed, source: &Arc<dyn Source>) -> Value {
        packed.unpack(|Loan { name, outline, is_lasting }| {
            let borrow = || Value::stored(outline, name, source.clone());
            if is_lasting { self.0.entry(name).or_insert_with(borrow).clone() } else { borrow() }
        })
    }

    /// In a calculator, only a borrowed value has a hash.
    pub fn pack(value: &Value) -> Result<Packed, Fault> {
        let mut loan = |part: &Value| Some(Loan { name: part.hash()?, outline: part.outline(), is_lasting: false });
        let mut packed = Packed::default();
        packed.add(value, &mut loan)?;
        Ok(packed)
    }
}
