//! Writes the test that two values agree. It follows `oracle::values`, and is never more lenient.
//!
//! Where two forms have no content, as two unit variants, the oracle itself is asked.
//! `collections.rs` has the part for lists, sets, maps and records.

use super::types::is_container;
use super::views::{View, Viewer};
use super::writer::{self, Writer, all_of, any_of, at_most, equal, not, to_float};
use crate::oracle::{Agreement, Oracle, Unordered};
use crate::pair::{BuiltinType, Pair, Tolerance};
use num_bigint::BigInt;
use std::cell::Cell;
use twinfuzz_ir::{Expr, ListKind, Literal, Node, Op, Precision, Rounding, Type};
use twinfuzz_side::Side;
use twinfuzz_value::{Outcome, Value, same_name};

const DOUBLE: Type = Type::Float(Precision::Double);
static TRUE: Expr = Expr {
    node: Node::Literal(Literal::Bool(true)),
    ty: Type::Bool,
    at: None,
};

#[derive(Clone, Copy)]
pub(super) struct Comparer<'a> {
    pub writer: &'a Writer,
    pub pair: &'a Pair,
    pub oracle: &'a Oracle,
    /// The texts in both models, among which are the spellings of names.
    pub texts: &'a [String],
    /// It is set once a test may be false where the oracle would agree.
    pub is_stricter: &'a Cell<bool>,
    pub tolerance: Option<Tolerance>,
    /// Whether any two texts agree, as in the fields of errors.
    pub ignores_text: bool,
    /// Whether the first value is the port's.
    pub is_flipped: bool,
}

impl<'a> Comparer<'a> {
    pub fn flipped(self) -> Self {
        Self {
            is_flipped: !self.is_flipped,
            ..self
        }
    }

    /// The side of the first value.
    pub fn side(self) -> &'a Side {
        let port = self.pair.port.as_ref().filter(|_| self.is_flipped);
        port.unwrap_or(&self.pair.upstream)
    }

    pub fn viewer(self) -> Viewer<'a> {
        Viewer {
            writer: self.writer,
            is_dynamic: self.side().language.quirks.is_dynamic,
            unreachable: &TRUE,
        }
    }

    /// Passes on a test that may ask for more than the oracle does.
    pub fn stricter(self, test: Expr) -> Expr {
        self.is_stricter.set(true);
        test
    }

    fn oracle_agrees(self, a: Value, b: Value) -> bool {
        let mut outcomes = [a, b].map(|it| Outcome::of(Ok(it)));
        if self.is_flipped {
            outcomes.reverse();
        }
        self.oracle.judge(&Value::Null, &outcomes[0], &outcomes[1]) == Agreement::Same
    }

    pub fn agree(self, a: &Expr, b: &Expr, unordered: &Unordered) -> Expr {
        if unordered.is_nowhere() && self.is_direct(&a.ty, &b.ty) {
            return self.identical(a, b);
        }
        if self.pair.is_all_dynamic() && [a, b].iter().all(|it| has_several_containers(&it.ty)) {
            let reason = "a result that is one kind of container or object for some inputs, \
                and another for others";
            return writer::unknown(reason, &Type::Bool);
        }
        self.viewer()
            .split(a, &|a| self.agrees_with(&a, b, unordered))
    }

    pub fn agrees_with(self, a: &View, b: &Expr, unordered: &Unordered) -> Expr {
        let theirs = self.flipped().viewer();
        theirs.split(b, &|b| self.views_agree(a, &b, unordered))
    }

    pub fn identical(self, a: &Expr, b: &Expr) -> Expr {
        let has_float = a.ty.contains(&|it| matches!(it, Type::Float(_)));
        let is_ieee = has_float && !self.pair.compare.over_reals;
        let op = if is_ieee { Op::Same } else { Op::Equal };
        Expr::test(op, [a.clone(), b.clone()])
    }

    /// Whether one operator says all. It serves to keep the common claims short.
    pub fn is_direct(self, a: &Type, b: &Type) -> bool {
        match (a, b) {
            (Type::Int | Type::Fixed(_), Type::Int | Type::Fixed(_)) => true,
            (Type::Bool, Type::Bool) => true,
            (Type::Char, Type::Char) => !self.ignores_text,
            (Type::Float(a), Type::Float(b)) => a == b && self.tolerance.is_none(),
            (Type::Option(a), Type::Option(b)) => self.is_direct(a, b),
            (Type::Tuple(a), Type::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.is_direct(a, b))
            }
            (Type::List(ours, a), Type::List(theirs, b)) => {
                let is_plain = |kind: &ListKind| matches!(kind, ListKind::List | ListKind::Bytes);
                let are_texts = [*ours, *theirs] == [ListKind::Text; 2];
                (are_texts || is_plain(ours) && is_plain(theirs)) && self.is_direct(a, b)
            }
            _ => false,
        }
    }

    pub fn views_agree(self, a: &View, b: &View, unordered: &Unordered) -> Expr {
        match (a, b) {
            (View::Null, View::Null) => Expr::bool(true),
            (View::Some(a), View::Some(b)) => self.views_agree(a, b, unordered),
            (View::Text(_), View::Text(_)) if self.ignores_text => Expr::bool(true),
            (View::Bool(a), View::Bool(b))
            | (View::Int(a), View::Int(b))
            | (View::Text(a), View::Text(b)) => equal(a.clone(), b.clone()),
            (View::Float(a), View::Float(b)) => {
                let ty = if a.ty == b.ty { &a.ty } else { &DOUBLE };
                let same = self.identical(&to_float(a.clone(), ty), &to_float(b.clone(), ty));
                any_of([same, self.are_close(a, b)])
            }
            (View::Variant(a, None), View::Variant(b, None)) => {
                Expr::bool(self.oracle_agrees(unit_variant(a), unit_variant(b)))
            }
            (View::Variant(a, _), View::Variant(b, _)) if !same_name(a, b) => Expr::bool(false),
            (View::Variant(name, a), View::Variant(_, b)) => {
                self.payloads_agree(a.as_ref(), b.as_ref(), unordered.variant(name))
            }
            _ => self
                .agree_across_kinds(a, b, unordered)
                .or_else(|| self.flipped().agree_across_kinds(b, a, unordered))
                .unwrap_or(Expr::bool(false)),
        }
    }

    /// `None` if `a`'s kind cannot stand for `b`'s. The caller then tries the other way round.
    fn agree_across_kinds(self, a: &View, b: &View, unordered: &Unordered) -> Option<Expr> {
        let is_strict = self.pair.is_all_dynamic();
        Some(match (a, b) {
            (View::Int(int), View::Float(float)) if !is_strict => {
                any_of([self.is_whole(float, int), self.are_close(int, float)])
            }
            (View::Text(_), View::Bytes(_) | View::Null) if self.ignores_text => Expr::bool(true),
            (View::Text(text), View::Bytes(bytes)) if !is_strict => {
                equal(self.writer.utf8(text), bytes.clone())
            }
            (View::Text(_), View::List(_) | View::Tuple(_)) => self.stricter(Expr::bool(false)),
            // The callers of two dynamic sides can tell an enum's member from what it stands for.
            (View::Variant(_, None), View::Text(_) | View::Int(_) | View::Record(..))
                if is_strict && !self.ignores_text =>
            {
                self.stricter(Expr::bool(false))
            }
            (View::Variant(name, None), View::Text(text)) => {
                let is_spelling = |it: &str| self.oracle_agrees(unit_variant(name), text_of(it));
                let member = self.member(name).and_then(|value| match value {
                    Value::Text(own) => Some(own.as_str()),
                    _ => None,
                });
                self.is_spelt(text, member.unwrap_or(name), is_spelling)
            }
            (View::Variant(name, None), View::Int(int)) => {
                let number = self.member(name).and_then(Value::to_bigint);
                let agrees =
                    |it: &BigInt| self.oracle_agrees(unit_variant(name), it.clone().into());
                let number = number.or_else(|| name.parse().ok()).filter(agrees);
                any_of(number.map(|number| equal(int.clone(), Expr::int(number))))
            }
            (View::Variant(name, None), View::Record(class, fields)) => {
                Expr::bool(fields.is_empty() && same_name(name, class))
            }
            (View::Variant(_, None), View::Float(_) | View::Bytes(_)) => {
                self.stricter(Expr::bool(false))
            }
            (View::Variant(name, Some(payload)), _) => {
                let unordered = unordered.variant(name);
                let is_namesake = matches!(b, View::Record(class, _) if same_name(name, class));
                let is_object = self.viewer().is_dynamic
                    && matches!(b, View::Record(..) | View::List(_) | View::Tuple(_));
                let is_member = BuiltinType::named(name)
                    .is_some_and(|it| Some(it) == b.builtin_type() && !self.viewer().is_dynamic);
                self.viewer().split(payload, &|a| match a {
                    _ if is_namesake => self.payload_views_agree(&a, b, unordered),
                    View::Record(..) if is_object => self.views_agree(&a, b, unordered),
                    _ if is_member => self.views_agree(&a, b, unordered),
                    _ if matches!(b, View::Map(_)) => self.stricter(Expr::bool(false)),
                    _ => Expr::bool(false),
                })
            }
            _ => return self.collections_agree(a, b, unordered),
        })
    }

    /// The number or text that the first side's unit variant also is.
    fn member(self, variant: &str) -> Option<&'a Value> {
        let members = &self.side().signature.as_ref()?.members;
        members.iter().find(|it| it.0 == variant).map(|it| &it.1)
    }

    /// A name has endless spellings, so only itself and those in the models are accepted.
    pub fn is_spelt(self, text: &Expr, name: &str, is_spelling: impl Fn(&str) -> bool) -> Expr {
        let others = self.texts.iter().filter(|it| *it != name);
        let candidates = others.map(String::as_str).chain([name]);
        let spellings = candidates.filter(|it| is_spelling(it));
        self.stricter(any_of(
            spellings.map(|it| equal(text.clone(), Expr::text(it))),
        ))
    }

    fn is_whole(self, float: &Expr, int: &Expr) -> Expr {
        if self.pair.compare.over_reals {
            return equal(
                to_float(float.clone(), &DOUBLE),
                to_float(int.clone(), &DOUBLE),
            );
        }
        let rounded = Expr::apply(Op::Round(Rounding::Down), [float.clone()], float.ty.clone());
        let exact = Expr::apply(Op::ToInteger, [float.clone()], Type::Int);
        all_of([
            is_finite(float),
            equal(rounded, float.clone()),
            equal(exact, int.clone()),
        ])
    }

    fn are_close(self, a: &Expr, b: &Expr) -> Expr {
        let Some(Tolerance { relative, absolute }) = self.tolerance else {
            return Expr::bool(false);
        };
        let over_reals = self.pair.compare.over_reals;
        let both = [a, b].map(|it| to_float(it.clone(), &DOUBLE));
        let abs = |number: Expr| Expr::apply(Op::Abs, [number], DOUBLE);
        let distance = abs(Expr::apply(Op::Subtract, both.clone(), DOUBLE));
        let mut limits = Vec::new();
        if absolute > 0.0 || !over_reals {
            limits.push(writer::float(absolute, &DOUBLE));
        }
        for number in both.iter().filter(|_| relative > 0.0) {
            let factors = [writer::float(relative, &DOUBLE), abs(number.clone())];
            limits.push(Expr::apply(Op::Multiply, factors, DOUBLE));
        }
        let is_near = any_of(limits.into_iter().map(|it| at_most(distance.clone(), it)));
        let finite = both.iter().filter(|_| !over_reals).map(is_finite);
        all_of(finite.chain([is_near]))
    }

    fn payloads_agree(self, a: Option<&Expr>, b: Option<&Expr>, unordered: &Unordered) -> Expr {
        let (ours, theirs) = (self.viewer(), self.flipped().viewer());
        let is_nothing = |view| match view {
            View::Record(_, fields) => Expr::bool(fields.is_empty()),
            View::Text(_) => Expr::bool(self.ignores_text),
            _ => Expr::bool(false),
        };
        match (a, b) {
            (Some(a), Some(b)) => ours.split(a, &|a| {
                theirs.split(b, &|b| self.payload_views_agree(&a, &b, unordered))
            }),
            (Some(a), None) => ours.split(a, &is_nothing),
            (None, Some(b)) => theirs.split(b, &is_nothing),
            (None, None) => Expr::bool(true),
        }
    }

    /// One language names the only field of a variant, and another does not.
    fn payload_views_agree(self, a: &View, b: &View, unordered: &Unordered) -> Expr {
        self.as_only_field(a, b, unordered)
            .or_else(|| self.flipped().as_only_field(b, a, unordered))
            .unwrap_or_else(|| self.views_agree(a, b, unordered))
    }

    /// Compares `other` with the only field of `record`, unless it is like the record.
    fn as_only_field(self, record: &View, other: &View, unordered: &Unordered) -> Option<Expr> {
        let View::Record(_, fields) = record else {
            return None;
        };
        let [(name, field)] = &fields[..] else {
            return None;
        };
        let is_like_record = match other {
            View::Record(_, theirs) => theirs.iter().any(|it| same_name(&it.0, name)),
            _ => false,
        };
        if is_like_record {
            return None;
        }
        Some(self.viewer().split(field, &|field| match (&field, other) {
            (View::Record(..), View::Record(..)) | (View::Map(_), View::Map(_)) => {
                self.views_agree(&field, other, unordered.variant(name))
            }
            (_, View::Record(..) | View::Map(_)) => self.stricter(Expr::bool(false)),
            _ => self.views_agree(&field, other, unordered.variant(name)),
        }))
    }
}

/// Whether a union has two members that may differ only in their class, as a list and a tuple do.
fn has_several_containers(ty: &Type) -> bool {
    if let Type::Option(content) = ty {
        return has_several_containers(content);
    }
    let members = ty.variants().unwrap_or_default().concat();
    let has_object = members.iter().any(|it| matches!(it, Type::Record(_)));
    members.into_iter().filter(|it| is_container(it)).count() + usize::from(has_object) > 1
}

fn is_finite(float: &Expr) -> Expr {
    all_of([Op::IsNan, Op::IsInfinite].map(|op| not(Expr::test(op, [float.clone()]))))
}

fn unit_variant(name: &str) -> Value {
    Value::Variant(name.into(), None)
}

fn text_of(text: &str) -> Value {
    Value::Text(text.into())
}
