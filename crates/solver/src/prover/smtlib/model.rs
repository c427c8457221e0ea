//! Reads the values that a solver prints for a query. Their sorts are known, so nothing is guessed.

use super::{Encoding, Query};
use crate::prover::term::{Kind, Sort, Term, Terms};
use crate::syntax::{Cursor, Sexp};
use num_bigint::BigInt;
use num_traits::{Num, One};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use twinfuzz_ir::{Datum, Precision};

/// The values that make a goal true. A real is rounded to a float.
#[derive(Debug, Default)]
pub struct Model {
    values: FxHashMap<Term, Datum>,
    /// The value of each symbol that the goal uses, by its name and its integer arguments.
    symbols: FxHashMap<(Rc<str>, Vec<BigInt>), Datum>,
}

impl Model {
    /// Reads the answer to [`Query::request_for_values`].
    pub fn read(answer: &str, query: &Query, terms: &Terms) -> Option<Self> {
        let mut cursor = Cursor::new(answer.trim_start());
        let pairs = Sexp::parse(&mut cursor).ok()?;
        let pairs = pairs.items().get(1..)?;
        let mut model = Self::default();
        for (at, &(term, _)) in query.asked.iter().enumerate() {
            let printed = pairs.get(at)?.items().get(1)?;
            model
                .values
                .insert(term, value(printed, term, query.encoding, terms)?);
        }
        for (&term, value) in &model.values {
            let arguments = terms[term]
                .operands
                .iter()
                .map(|it| match model.values.get(it) {
                    Some(Datum::Int(number)) => Some(number.clone()),
                    _ => None,
                });
            if let (Kind::Symbol(name), Some(arguments)) = (&terms[term].kind, arguments.collect())
            {
                model
                    .symbols
                    .insert((name.clone(), arguments), value.clone());
            }
        }
        Some(model)
    }

    /// The value of a symbol of the goal.
    pub fn value(&self, term: Term) -> Option<&Datum> {
        self.values.get(&term)
    }

    /// Whether a term that the query watched is true.
    pub fn holds(&self, term: Term) -> bool {
        term == Term::TRUE || self.values.get(&term) == Some(&Datum::Bool(true))
    }

    /// `None` if the goal does not depend on it.
    pub fn symbol(&self, name: &str, arguments: Vec<BigInt>) -> Option<&Datum> {
        self.symbols.get(&(name.into(), arguments))
    }
}

fn value(printed: &Sexp<'_>, term: Term, encoding: Encoding, terms: &Terms) -> Option<Datum> {
    Some(match (terms[term].sort, encoding) {
        (Sort::Bool, _) => Datum::Bool(printed.name()?.parse().ok()?),
        (Sort::Int, Encoding::Integers) => Datum::Int(match printed.items() {
            [Sexp::Atom("-"), magnitude] => -magnitude.name()?.parse::<BigInt>().ok()?,
            _ => printed.name()?.parse().ok()?,
        }),
        (Sort::Int, Encoding::BitVectors) => {
            let (number, layout) = (bits(printed)?, terms[term].interval.layout()?);
            let is_negative = layout.signed && number.bit(layout.bits - 1);
            Datum::Int(number - (BigInt::from(is_negative) << layout.bits))
        }
        (Sort::Float(precision), _) => Datum::Float(float(printed, precision)?),
        (Sort::Real, _) => Datum::Float(real(printed)?),
        (Sort::Digest, _) => return None,
    })
}

fn bits(printed: &Sexp<'_>) -> Option<BigInt> {
    match printed.name()?.split_at_checked(2)? {
        ("#b", digits) => BigInt::from_str_radix(digits, 2).ok(),
        ("#x", digits) => BigInt::from_str_radix(digits, 16).ok(),
        _ => None,
    }
}

fn float(printed: &Sexp<'_>, precision: Precision) -> Option<f64> {
    let (exponent_bits, fraction_bits) = match precision {
        Precision::Single => (8u8, 23u8),
        Precision::Double => (11, 52),
    };
    match printed.items() {
        [Sexp::Atom("fp"), sign, exponent, fraction] => {
            let sign = BigInt::from(bits(sign)?.is_one()) << exponent_bits;
            let all = ((sign + bits(exponent)?) << fraction_bits) + bits(fraction)?;
            Some(match precision {
                Precision::Single => f32::from_bits(all.try_into().ok()?).into(),
                Precision::Double => f64::from_bits(all.try_into().ok()?),
            })
        }
        [Sexp::Atom("_"), Sexp::Atom(special), ..] => special
            .replace("zero", "0")
            .replace("oo", "inf")
            .parse()
            .ok(),
        _ => None,
    }
}

fn real(printed: &Sexp<'_>) -> Option<f64> {
    match printed.items() {
        [Sexp::Atom("-"), magnitude] => Some(-real(magnitude)?),
        [Sexp::Atom("/"), above, below] => Some(real(above)? / real(below)?),
        // z3 ends a decimal that it cut short with a question mark.
        _ => printed.name()?.trim_end_matches('?').parse().ok(),
    }
}
