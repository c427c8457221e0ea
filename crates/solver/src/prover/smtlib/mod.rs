//! Writes a query in SMT-LIB, and reads the model in a solver's answer.
//!
//! Terms have exact integers, and a query spells them in one of two ways. Which way a solver can
//! decide depends on the program: `integers` suit rules with sums and quotients, and `bitvectors`
//! suit kernels with masks and shifts.

mod bitvectors;
mod floats;
mod integers;
mod model;

use super::term::{Kind, Layout, Node, Sort, Term, Terms};
pub use model::Model;
use num_bigint::BigInt;
use num_traits::Signed;
use rustc_hash::FxHashMap;
use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Integers,
    BitVectors,
}

/// The declarations and assertions of one question.
pub struct Query {
    pub encoding: Encoding,
    pub text: String,
    pub has_reals: bool,
    pub has_floats: bool,
    /// The terms whose values make up a model, each with its name in the text.
    asked: Vec<(Term, String)>,
}

struct Writer<'a> {
    terms: &'a Terms,
    encoding: Encoding,
    text: String,
    /// Names count up in the order of writing, so that a query's cost repeats whatever the program
    /// calls things.
    names: FxHashMap<Term, String>,
    symbols: FxHashMap<&'a str, String>,
    /// The width in which an uninterpreted function takes an integer.
    argument_bits: u64,
}

impl Query {
    /// The encodings in which it can be asked whether `goal` can be true, the more promising
    /// first. `watched` are further terms whose values are wanted.
    pub fn all(terms: &Terms, goal: Term, watched: &[Term]) -> Vec<Self> {
        let needed = terms.reachable(&[&[goal], watched].concat());
        let has = |test: &dyn Fn(&Node) -> bool| needed.iter().any(|&it| test(&terms[it]));
        let has_reals = has(&|it| it.sort == Sort::Real);
        let is_unbounded = has(&|it| it.sort == Sort::Int && it.interval.layout().is_none());
        let needs_bits = has(&|it| match it.kind {
            Kind::Bitwise(_) => it.operands.iter().all(|&it| terms.constant(it).is_none()),
            Kind::Ieee(_) => true,
            _ => false,
        });
        let encodings = match (has_reals || is_unbounded, needs_bits) {
            (true, _) => &[Encoding::Integers][..],
            _ if !has(&|it| it.sort == Sort::Int) => &[Encoding::BitVectors],
            (_, true) => &[Encoding::BitVectors, Encoding::Integers],
            (_, false) => &[Encoding::Integers, Encoding::BitVectors],
        };
        let symbols = needed.iter().copied();
        let symbols =
            Vec::from_iter(symbols.filter(|&it| matches!(terms[it].kind, Kind::Symbol(_))));
        let arguments = Vec::from_iter(symbols.iter().flat_map(|&it| &terms[it].operands).copied());
        let layouts = arguments
            .iter()
            .filter_map(|&it| terms[it].interval.layout());
        let argument_bits = layouts.map(Layout::signed_bits).max().unwrap_or(1);
        let mut asked = [&symbols, &arguments, watched].concat();
        asked.retain(|&it| terms[it].sort != Sort::Digest);
        asked.sort();
        asked.dedup();

        let write = |&encoding| {
            let mut writer = Writer {
                terms,
                encoding,
                text: "(declare-sort Digest 0)\n".repeat(has(&|it| it.sort == Sort::Digest).into()),
                names: FxHashMap::default(),
                symbols: FxHashMap::default(),
                argument_bits,
            };
            needed.iter().for_each(|&it| writer.define(it));
            writer.line(format!("(assert {})", writer.name(goal)));
            Self {
                encoding,
                asked: Vec::from_iter(asked.iter().map(|&it| (it, writer.name(it).to_owned()))),
                text: writer.text,
                has_reals,
                has_floats: has(&|it| matches!(it.kind, Kind::Ieee(_))),
            }
        };
        encodings.iter().map(write).collect()
    }

    /// The command that prints a model.
    pub fn request_for_values(&self) -> String {
        let names = Vec::from_iter(self.asked.iter().map(|(_, name)| name.as_str()));
        format!("(get-value (true {}))", names.join(" "))
    }
}

/// An integer as a literal of the sort `Int`, or with `suffix` of the sort `Real`.
fn numeral(number: &BigInt, suffix: &str) -> String {
    if number.is_negative() {
        return format!("(- {}{suffix})", number.abs());
    }
    format!("{number}{suffix}")
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: String) {
        let _ = writeln!(self.text, "{line}");
    }

    fn name(&self, term: Term) -> &str {
        &self.names[&term]
    }

    fn applied(&self, function: &str, operands: &[Term]) -> String {
        let operands = Vec::from_iter(operands.iter().map(|&it| self.name(it)));
        format!("({function} {})", operands.join(" "))
    }

    /// The integer must be bounded.
    fn layout(&self, term: Term) -> Layout {
        let layout = self.terms[term].interval.layout();
        layout.expect("only bounded integers are written as bit-vectors")
    }

    fn sort(&self, term: Term) -> String {
        match (self.terms[term].sort, self.encoding) {
            (Sort::Int, Encoding::BitVectors) => format!("(_ BitVec {})", self.layout(term).bits),
            (Sort::Float(precision), _) => format!("(_ FloatingPoint {})", floats::size(precision)),
            (sort, _) => format!("{sort:?}"),
        }
    }

    fn define(&mut self, term: Term) {
        let node: &'a Node = &self.terms[term];
        let value = match &node.kind {
            Kind::Symbol(symbol) => self.symbol(symbol, term),
            _ => self.value(term),
        };
        let mut name = value;
        if !node.operands.is_empty() && name.starts_with('(') {
            let value = std::mem::replace(&mut name, format!("t{}", self.names.len()));
            self.line(format!(
                "(define-fun {name} () {} {value})",
                self.sort(term)
            ));
        }
        self.names.insert(term, name);
        if matches!(node.kind, Kind::Symbol(_)) && node.sort == Sort::Int {
            self.assert_interval(term);
        }
    }

    /// Declares a symbol at its first use, and gives its application.
    fn symbol(&mut self, symbol: &'a str, term: Term) -> String {
        let (mut sorts, mut arguments) = (Vec::new(), Vec::new());
        for &operand in &self.terms[term].operands {
            if self.terms[operand].sort == Sort::Int && self.encoding == Encoding::BitVectors {
                sorts.push(format!("(_ BitVec {})", self.argument_bits));
                arguments.push(self.resized(operand, self.argument_bits));
            } else {
                sorts.push(self.sort(operand));
                arguments.push(self.name(operand).to_owned());
            }
        }
        if !self.symbols.contains_key(symbol) {
            let name = format!("s{}", self.symbols.len());
            let (sorts, result) = (sorts.join(" "), self.sort(term));
            self.line(format!("(declare-fun {name} ({sorts}) {result})"));
            self.symbols.insert(symbol, name);
        }
        match &self.symbols[symbol] {
            name if arguments.is_empty() => name.clone(),
            name => format!("({name} {})", arguments.join(" ")),
        }
    }

    fn assert_interval(&mut self, term: Term) {
        let interval = &self.terms[term].interval;
        for (end, relation) in [(&interval.low, "ge"), (&interval.high, "le")] {
            let Some(end) = end else { continue };
            let (relation, end) = match self.encoding {
                Encoding::Integers if relation == "ge" => (">=".to_owned(), numeral(end, "")),
                Encoding::Integers => ("<=".to_owned(), numeral(end, "")),
                Encoding::BitVectors => {
                    let Layout { signed, bits } = self.layout(term);
                    let sign = if signed { 's' } else { 'u' };
                    (
                        format!("bv{sign}{relation}"),
                        bitvectors::literal(end, bits),
                    )
                }
            };
            self.line(format!("(assert ({relation} {} {end}))", self.name(term)));
        }
    }

    fn value(&self, term: Term) -> String {
        let node = &self.terms[term];
        let operands = &node.operands[..];
        let last_sort = operands.last().map_or(node.sort, |&it| self.terms[it].sort);
        let function = match &node.kind {
            Kind::Bool(flag) => return flag.to_string(),
            Kind::Real(number) => {
                let [above, below] = [number.numer(), number.denom()].map(|it| numeral(it, ".0"));
                return format!("(/ {above} {below})");
            }
            Kind::Float(_) | Kind::Ieee(_) => return self.float(term),
            Kind::ToReal => "to_real",
            Kind::Floor => "to_int",
            _ if last_sort == Sort::Int && self.encoding == Encoding::BitVectors => {
                return self.bitvector(term);
            }
            Kind::Not => "not",
            Kind::And => "and",
            Kind::IfThenElse => "ite",
            Kind::Same => "=",
            Kind::Less => "<",
            Kind::Multiply => "*",
            Kind::Divide => "div",
            Kind::Remainder => "mod",
            Kind::RealAdd => "+",
            Kind::RealDivide => "/",
            _ => return self.integer(term),
        };
        self.applied(function, operands)
    }
}
