//! Lists, sets, maps and text, from sequences, cons lists and arrays.

use super::constructors::{is_none, present, short_name};
use super::names::letters;
use super::{Binder, Step};
use crate::eval::Table;
use crate::limits::{Refusable, refuse};
use crate::syntax::pattern;
use crate::term::{LIST, Node, Term};
use regex::Regex;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;
use twinfuzz_value::{Length, Misfit, Shape, TextFormat, TextRule, Value, elements_of};

/// A constructor of sequences, as the elements that it adds and the sequences that follow them.
pub fn link(term: &Term) -> Option<(&[Term], &[Term])> {
    let (name, arguments) = term.as_apply()?;
    let word = letters(short_name(name));
    Some(match (&*word, arguments) {
        _ if name == LIST => (arguments, &[]),
        ("unit" | "singleton", [_]) => (arguments, &[]),
        ("concat" | "union" | "append", [_, ..]) | ("oflist" | "ofarray", [_]) => (&[], arguments),
        (_, [_, ..]) if name.ends_with("++") => (&[], arguments),
        ("insert", [_, _, ..]) => arguments.split_at(arguments.len() - 1),
        (_, [_, tail]) if is_cons(name, tail) => arguments.split_at(1),
        _ if is_nil(term) => (&[], &[]),
        _ => return None,
    })
}

/// A name alone does not make a list: the tail must go on with the same constructor, or be a list's end or a literal.
fn is_cons(name: &str, tail: &Term) -> bool {
    let goes_on = tail
        .as_apply()
        .is_some_and(|(next, _)| short_name(next) == short_name(name) || next == LIST);
    words(name).any(|word| word.ends_with("cons")) && (goes_on || is_nil(tail))
}

fn is_nil(term: &Term) -> bool {
    match term.as_apply() {
        Some((name, [])) => {
            words(name).any(|word| word.ends_with("nil") || word.starts_with("empty"))
        }
        // z3py writes the sort as an argument.
        Some((name, [_])) => short_name(name).eq_ignore_ascii_case("empty"),
        _ => false,
    }
}

/// The words of a constructor's name, in lower case: `IntList_cons` and `consInt` both have `cons`.
fn words(name: &str) -> impl Iterator<Item = String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
    WORD.find_iter(short_name(name))
        .map(|word| word.as_str().to_lowercase())
}

impl Binder<'_> {
    /// `None` if the term is no sequence. A string's elements are its chars.
    pub(super) fn flattened(&mut self, sequence: &Term) -> Refusable<Option<Vec<Term>>> {
        let (mut items, mut pending) = (Vec::new(), vec![sequence]);
        while let Some(term) = pending.pop() {
            if let Node::Text(codes) = &**term {
                self.evaluator.budget.spend(1 + codes.len())?;
                items.extend(codes.iter().map(|&code| Term::from(Node::Text(vec![code]))));
                continue;
            }
            let Some((first, rest)) = link(term) else {
                return Ok(None);
            };
            self.evaluator.budget.spend(
                2 + first.len()
                    + rest.len()
                    + term.as_apply().map_or(0, |(name, _)| name.len() / 8),
            )?;
            items.extend_from_slice(first);
            pending.extend(rest.iter().rev());
        }
        Ok(Some(items))
    }

    /// A list, set or bytes. An array needs a `length`, unless the shape fixes one or it is a set's membership.
    pub(super) fn sequence(
        &mut self,
        shape: &Shape,
        term: &Term,
        length: Option<usize>,
    ) -> Refusable<Option<Value>> {
        let Some((item, allowed)) = elements_of(shape) else {
            return Ok(None);
        };
        if let (Shape::Bytes(_), Node::Text(codes)) = (shape, &**term) {
            return self
                .bytes_of(codes)
                .and_then(|bytes| shape.admit(bytes))
                .map(Some);
        }
        let holds_chars = matches!(item.resolved(), Shape::Text(rule) if rule.length.max == 1);
        let items = match self.evaluator.table(term)? {
            None if matches!(**term, Node::Text(_)) && !holds_chars => None,
            None => self.flattened(term)?,
            Some(table) if matches!(shape, Shape::Set(..)) && length.is_none() => {
                Some(self.members(item, &table)?)
            }
            Some(table) => {
                let Some(length) = length.or((allowed.min == allowed.max).then_some(allowed.min))
                else {
                    return refuse(format!(
                        "an array has no length; give the model an integer named `{}_len`",
                        self.here()
                    ));
                };
                let select = |at| self.evaluator.select(&table, &Term::integer(at));
                Some((0..length).map(select).collect::<Refusable<_>>()?)
            }
        };
        let Some(items) = items else { return Ok(None) };
        let bind = |binder: &mut Self, at: usize| {
            binder.within(Step::Index(at), |binder| binder.term(item, &items[at]))
        };
        self.elements(shape, items.len(), bind).map(Some)
    }

    pub(super) fn elements(
        &mut self,
        shape: &Shape,
        count: usize,
        mut element: impl FnMut(&mut Self, usize) -> Refusable<Value>,
    ) -> Refusable<Value> {
        let mut all = |binder: &mut Self| {
            (0..count)
                .map(|at| element(binder, at))
                .collect::<Refusable<Vec<_>>>()
        };
        match shape {
            Shape::Bytes(length) => {
                length.admit(count)?;
                let byte = |value| {
                    if let Value::Int(byte) = value {
                        u8::try_from(byte).ok()
                    } else {
                        None
                    }
                };
                Ok(Value::Bytes(
                    self.unscaled(all)?.into_iter().filter_map(byte).collect(),
                ))
            }
            Shape::Set(_, length) => {
                let (mut members, mut seen) = (all(self)?, FxHashSet::default());
                members.retain(|member| seen.insert(member.clone()));
                // The order in a model is an accident of the solver.
                members.sort_by_cached_key(|member| (member.to_bigint(), member.to_json()));
                length.admit(members.len()).map(|()| Value::Set(members))
            }
            _ => elements_of(shape)
                .map_or(Ok(()), |(_, length)| length.admit(count))
                .and_then(|()| all(self))
                .map(Value::List),
        }
    }

    fn bytes_of(&mut self, codes: &[u32]) -> Refusable<Value> {
        self.evaluator.budget.spend(codes.len() / 8)?;
        if codes.iter().any(|&code| code > 127) {
            self.note("is a string in the model, and each of its chars was taken as one byte");
        }
        let bytes = codes
            .iter()
            .map(|&code| u8::try_from(code))
            .collect::<Result<_, _>>();
        bytes
            .map(Value::Bytes)
            .map_err(|_| Misfit::domain("the string holds a char that is no byte".into()))
    }

    /// The indices at which an array of booleans is true.
    fn members(&mut self, item: &Shape, table: &Table) -> Refusable<Vec<Term>> {
        let is = |wanted: bool, term: &Term| matches!(**term, Node::Bool(flag) if flag == wanted);
        if table.default_value().is_some_and(|value| is(false, value)) {
            return Ok(table
                .entries
                .iter()
                .rev()
                .filter(|(_, value)| is(true, value))
                .map(|(at, _)| at.clone())
                .collect());
        }
        let all: Vec<Term> = match item.resolved() {
            Shape::Bool => [false, true].map(|flag| Node::Bool(flag).into()).into(),
            Shape::Enum(shape) if table.default_value().is_some_and(|value| is(true, value)) => {
                let named = |name: &str, at: &Term| {
                    at.as_symbol()
                        .is_some_and(|at| letters(short_name(at)) == letters(name))
                };
                let left_out = |name| {
                    table
                        .entries
                        .iter()
                        .any(|(at, value)| named(name, at) && is(false, value))
                };
                let names = shape.variants.iter().map(|variant| &*variant.name);
                return Ok(names
                    .filter(|name| !left_out(name))
                    .map(Term::symbol)
                    .collect());
            }
            _ => {
                return refuse(
                    "the set in the model is infinite or given by a formula; bound it in the query",
                );
            }
        };
        let mut members = Vec::new();
        for candidate in all {
            members
                .extend(is(true, &self.evaluator.select(table, &candidate)?).then_some(candidate));
        }
        Ok(members)
    }

    pub(super) fn map(
        &mut self,
        (key, value): &(Shape, Shape),
        length: Length,
        term: &Term,
    ) -> Refusable<Option<Value>> {
        let pair = |key: &Term, value: &Term| Term::apply(LIST, [key.clone(), value.clone()]);
        let pairs: Vec<Term> = if let Some(table) = self.evaluator.table(term)? {
            // An array to options is the usual model of a map: `none` stands for a key that it lacks.
            let partial = table
                .default_value()
                .is_some_and(|default| is_none(value, default));
            if !partial {
                self.note("has a value for every key in the model; only the keys that it singles out were kept");
            }
            let held = table
                .entries
                .iter()
                .rev()
                .filter(|(_, held)| !(partial && is_none(value, held)));
            held.map(|(at, held)| {
                pair(at, present(value, held).filter(|_| partial).unwrap_or(held))
            })
            .collect()
        } else if let Node::Fields(fields) = &**term {
            fields
                .iter()
                .map(|(name, held)| pair(&Term::text(name), held))
                .collect()
        } else {
            let Some(pairs) = self.flattened(term)? else {
                return Ok(None);
            };
            pairs
        };
        let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
        for (at, pair) in pairs.iter().enumerate() {
            let Some((_, [its_key, its_value])) = pair.as_apply() else {
                return Ok(None);
            };
            let entry = self.within(Step::Index(at), |binder| {
                Ok((binder.term(key, its_key)?, binder.term(value, its_value)?))
            })?;
            if !seen.insert(entry.0.clone()) {
                return Err(Misfit::domain("a key occurs twice".into()));
            }
            entries.push(entry);
        }
        length
            .admit(entries.len())
            .map(|()| Some(Value::Map(entries)))
    }

    pub(super) fn text(&mut self, rule: &TextRule, term: &Term) -> Refusable<Option<Value>> {
        let codes = match (&**term, rule.format) {
            (Node::Text(codes), _) => self
                .evaluator
                .budget
                .spend(codes.len() / 16)
                .map(|()| codes.clone())?,
            (
                Node::Number(..) | Node::Bits(..),
                Some(format @ (TextFormat::Decimal | TextFormat::Fraction)),
            ) => {
                return self.decimal(format, term);
            }
            (Node::Number(..) | Node::Bits(..), None) if rule.length.max == 1 => {
                let Some(code) = code_of(term) else {
                    return Ok(None);
                };
                vec![code]
            }
            _ => {
                let chars = self
                    .flattened(term)?
                    .and_then(|chars| chars.iter().map(code_of).collect());
                let Some(codes) = chars else { return Ok(None) };
                codes
            }
        };
        let scalar = |code| {
            char::from_u32(code)
                .ok_or_else(|| Misfit::domain(format!("U+{code:04X} is no Unicode scalar value")))
        };
        codes
            .into_iter()
            .map(scalar)
            .collect::<Refusable<_>>()
            .map(|text| Some(Value::Text(text)))
    }
}

fn code_of(term: &Term) -> Option<u32> {
    match &**term {
        Node::Text(codes) if codes.len() == 1 => Some(codes[0]),
        _ => u32::try_from(term.as_integer()?).ok(),
    }
}
