//! Binds lists, sets, maps and text. A model may give each as a sequence, a cons list or an array.

use super::spelling::{is_none, normalized, sequence_parts, short_name, some_content};
use super::{Binder, Step};
use crate::eval::Table;
use crate::limits::{Refusable, per_step, refuse};
use crate::term::{LIST, Node, Term};
use rustc_hash::FxHashSet;
use twinfuzz_value::{Length, Misfit, Shape, TextFormat, TextRule, Value, elements_of};

impl Binder<'_> {
    /// The elements of a sequence, however its constructors nest, or `None` if the term is no
    /// sequence. A string's elements are its chars.
    pub(super) fn flattened(&mut self, sequence: &Term) -> Refusable<Option<Vec<Term>>> {
        let mut items = Vec::new();
        let mut pending = vec![sequence];
        while let Some(term) = pending.pop() {
            if let Node::Text(codes) = &**term {
                self.evaluator.budget.spend(1 + codes.len())?;
                items.extend(codes.iter().map(|&code| Term::from(Node::Text(vec![code]))));
                continue;
            }
            let Some((first, rest)) = sequence_parts(term) else {
                return Ok(None);
            };
            let name_length = term.as_apply().map_or(0, |(name, _)| name.len());
            let recognising = 1 + name_length / per_step::SCANNED_CHARS;
            self.evaluator
                .budget
                .spend(1 + recognising + first.len() + rest.len())?;
            items.extend_from_slice(first);
            pending.extend(rest.iter().rev());
        }
        Ok(Some(items))
    }

    /// Binds a list, a set or bytes. An array has no end, so it needs a `length`, unless the shape
    /// fixes one or the array is a set's membership test.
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
            return shape.admit(self.bytes_of(codes)?).map(Some);
        }
        let holds_chars = matches!(item.resolved(), Shape::Text(rule) if rule.length.max == 1);
        let items = match self.evaluator.table(term)? {
            None if matches!(**term, Node::Text(_)) && !holds_chars => None,
            None => self.flattened(term)?,
            Some(table) if matches!(shape, Shape::Set(..)) && length.is_none() => {
                Some(self.members(item, &table)?)
            }
            Some(table) => {
                let length = match length {
                    Some(length) => length,
                    None if allowed.min == allowed.max => allowed.min,
                    None => {
                        return refuse(format!(
                            "an array has no length; give the model an integer named `{}_len`",
                            self.here()
                        ));
                    }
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

    /// Builds a list, a set or bytes from `count` calls of `element`.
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
                let byte = |value| match value {
                    Value::Int(byte) => u8::try_from(byte).ok(),
                    _ => None,
                };
                let numbers = self.unscaled(all)?;
                Ok(Value::Bytes(numbers.into_iter().filter_map(byte).collect()))
            }
            Shape::Set(_, length) => {
                let mut members = all(self)?;
                let mut seen = FxHashSet::default();
                members.retain(|member| seen.insert(member.clone()));
                // The order in a model is an accident of the solver.
                members.sort_by_cached_key(|member| (member.to_bigint(), member.to_json()));
                length.admit(members.len())?;
                Ok(Value::Set(members))
            }
            _ => {
                if let Some((_, length)) = elements_of(shape) {
                    length.admit(count)?;
                }
                all(self).map(Value::List)
            }
        }
    }

    fn bytes_of(&mut self, codes: &[u32]) -> Refusable<Value> {
        self.evaluator
            .budget
            .spend(codes.len() / per_step::SCANNED_CHARS)?;
        const LAST_ASCII: u32 = 0x7f;
        if codes.iter().any(|&code| code > LAST_ASCII) {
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

    /// The indices at which an array of booleans is true. If it is true by default, they can be
    /// listed only for a type with few values.
    fn members(&mut self, item: &Shape, table: &Table) -> Refusable<Vec<Term>> {
        let indices_with = |wanted: bool| {
            let entries = table.entries.iter().rev();
            entries
                .filter(move |(_, value)| value.as_bool() == Some(wanted))
                .map(|(index, _)| index)
        };
        match (
            table.default_value().and_then(Term::as_bool),
            item.resolved(),
        ) {
            (Some(false), _) => Ok(indices_with(true).cloned().collect()),
            (_, Shape::Bool) => {
                let mut members = Vec::new();
                for flag in [false, true] {
                    let index = Node::Bool(flag).into();
                    if self.evaluator.select(table, &index)?.as_bool() == Some(true) {
                        members.push(index);
                    }
                }
                Ok(members)
            }
            (Some(true), Shape::Enum(shape)) => {
                let left_out: FxHashSet<String> = indices_with(false)
                    .filter_map(Term::as_symbol)
                    .map(|name| normalized(short_name(name)))
                    .collect();
                let names = shape.variants.iter().map(|variant| &*variant.name);
                let members = names.filter(|name| !left_out.contains(&normalized(name)));
                Ok(members.map(Term::symbol).collect())
            }
            _ => refuse(
                "the set in the model is infinite or given by a formula; bound it in the query",
            ),
        }
    }

    /// The entries of a map, each as a pair, or `None` if the term is no map.
    fn map_entries(&mut self, value: &Shape, term: &Term) -> Refusable<Option<Vec<Term>>> {
        let pair = |key: &Term, held: &Term| Term::apply(LIST, [key.clone(), held.clone()]);
        if let Node::Fields(fields) = &**term {
            let pairs = fields
                .iter()
                .map(|(name, held)| pair(&Term::text(name), held));
            return Ok(Some(pairs.collect()));
        }
        let Some(table) = self.evaluator.table(term)? else {
            return self.flattened(term);
        };
        // An array to options is the usual model of a map: `none` stands for a key that it lacks.
        let holds_options = table
            .default_value()
            .is_some_and(|default| is_none(value, default));
        if !holds_options {
            self.note(
                "has a value for every key in the model; only the keys that it singles out were \
                 kept",
            );
        }
        let mut pairs = Vec::new();
        for (key, held) in table.entries.iter().rev() {
            if !holds_options {
                pairs.push(pair(key, held));
            } else if !is_none(value, held) {
                pairs.push(pair(key, some_content(value, held).unwrap_or(held)));
            }
        }
        Ok(Some(pairs))
    }

    pub(super) fn map(
        &mut self,
        (key, value): &(Shape, Shape),
        length: Length,
        term: &Term,
    ) -> Refusable<Option<Value>> {
        let Some(pairs) = self.map_entries(value, term)? else {
            return Ok(None);
        };
        let mut entries = Vec::new();
        let mut seen = FxHashSet::default();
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
        length.admit(entries.len())?;
        Ok(Some(Value::Map(entries)))
    }

    /// Binds text from a string or a sequence of chars. A number may also be a decimal, a fraction,
    /// or the code of a char.
    pub(super) fn text(&mut self, rule: &TextRule, term: &Term) -> Refusable<Option<Value>> {
        let codes = match (&**term, rule.format) {
            (Node::Text(codes), _) => {
                self.evaluator
                    .budget
                    .spend(codes.len() / per_step::COPIED_CHARS)?;
                codes.clone()
            }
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
