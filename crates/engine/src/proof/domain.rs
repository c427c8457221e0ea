//! The test that an input is in a shape, as far as its type does not say so.

use super::pattern::Automaton;
use super::types::payload_fields;
use super::writer::{self, Writer, all_of, any_of, at_most, below, item, length, not, parts};
use num_bigint::BigInt;
use std::cell::Cell;
use twinfuzz_ir::{Expr, ListKind, Op, Precision, Type};
use twinfuzz_value::{FloatRange, IntRange, Length, Shape, TextRule};

const SURROGATES: (u32, u32) = (0xD800, 0xDFFF);

pub(super) struct Membership<'a> {
    pub writer: &'a Writer,
    pub over_reals: bool,
    /// It is set once the test lets in more than the shape holds.
    pub is_wider: &'a Cell<bool>,
}

impl Membership<'_> {
    pub fn test(&self, value: &Expr, shape: &Shape) -> Expr {
        let writer = self.writer;
        if matches!(value.ty, Type::Opaque(_)) {
            return Expr::bool(true);
        }
        match shape.resolved() {
            Shape::Int(range) => integer(value, range),
            Shape::Float(range) => self.float(value, range),
            Shape::Text(rule) => self.text(value, rule),
            Shape::Bytes(bounds) => has_length(value, *bounds),
            Shape::List(item, bounds) => all_of([
                has_length(value, *bounds),
                writer.every(value, |it| self.test(&it, item)),
            ]),
            Shape::Set(item, bounds) => all_of([
                has_length(value, *bounds),
                writer.every(value, |it| self.test(&it, item)),
                self.distinct(value, |item| item),
            ]),
            Shape::Map(entry, bounds) => all_of([
                has_length(value, *bounds),
                writer.every(value, |it| self.each(&parts(&it), [&entry.0, &entry.1])),
                self.distinct(value, |entry| entry.part(0)),
            ]),
            Shape::Tuple(shapes) | Shape::Record(_, shapes) => self.each(&parts(value), shapes),
            Shape::Option(content) | Shape::Omittable(content) => {
                writer.by_variant(value, &Type::Bool, |_, held| self.each(&held, [&**content]))
            }
            Shape::Enum(of) => writer.by_variant(value, &Type::Bool, |index, fields| {
                let payload = of.variants[index].payload.iter();
                self.each(&fields, payload.flat_map(payload_fields).map(|it| it.1))
            }),
            _ => Expr::bool(true),
        }
    }

    pub fn each<'s>(&self, values: &[Expr], shapes: impl IntoIterator<Item = &'s Shape>) -> Expr {
        let shaped = values.iter().zip(shapes);
        all_of(shaped.map(|(value, shape)| self.test(value, shape)))
    }

    fn float(&self, value: &Expr, range: &FloatRange) -> Expr {
        let largest = if range.single {
            f32::MAX.into()
        } else {
            f64::MAX
        };
        // Every real is finite, so the bounds that say only that are left out.
        let counts = |bound: &f64| !(self.over_reals && bound.abs() >= largest);
        let operands = |bound: f64| {
            let is_held = !range.single || Precision::Single.round(bound) == bound;
            let double = Type::Float(Precision::Double);
            let ty = if is_held { &value.ty } else { &double };
            (
                writer::to_float(value.clone(), ty),
                writer::float(bound, ty),
            )
        };
        let min = range.min.filter(counts).map(operands);
        let max = range.max.filter(counts).map(operands);
        let from = min.map(|(value, min)| at_most(min, value));
        let to = max.map(|(value, max)| at_most(value, max));
        all_of(from.into_iter().chain(to))
    }

    fn text(&self, text: &Expr, rule: &TextRule) -> Expr {
        let automaton = automaton_of(rule);
        if rule.pattern.is_some() != automaton.is_some() || rule.format.is_some() {
            self.is_wider.set(true);
        }
        let has_no_surrogate = self.writer.every(text, |letter| {
            any_of([
                Expr::test(Op::Less, [letter.clone(), Expr::int(SURROGATES.0)]),
                Expr::test(Op::Greater, [letter, Expr::int(SURROGATES.1)]),
            ])
        });
        let matches = automaton.map(|it| it.matches(self.writer, text));
        let is_text = [has_length(text, length_of(rule)), has_no_surrogate];
        all_of(is_text.into_iter().chain(matches))
    }

    fn distinct(&self, list: &Expr, key_of: impl Fn(Expr) -> Expr) -> Expr {
        let key_at = |index: &Expr| key_of(item(list, index.clone()));
        let key = key_at(&Expr::int(0)).ty;
        // A side may take two such keys for one, and then no side gets the second.
        let may_collapse = |ty: &Type| match ty {
            Type::Enum(of) => of.variants.iter().any(|it| !it.fields.is_empty()),
            Type::List(kind, _) => matches!(kind, ListKind::Set | ListKind::Map),
            _ => matches!(ty, Type::Float(_) | Type::Opaque(_)),
        };
        if key.contains(&may_collapse) {
            return writer::unknown(format!("a set or map whose keys are {key}"), &Type::Bool);
        }
        self.writer.every(&below(length(list)), |later| {
            self.writer.every(&below(later.clone()), |earlier| {
                not(writer::equal(key_at(&earlier), key_at(&later)))
            })
        })
    }
}

/// The same shape, with the lengths that its patterns imply. It must not be recursive.
pub(super) fn with_implied_lengths(shape: &Shape) -> Shape {
    let mut shape = shape.resolved().clone();
    let inner: Vec<&mut Shape> = match &mut shape {
        Shape::Text(rule) => {
            rule.length = length_of(rule);
            Vec::new()
        }
        Shape::List(only, _) | Shape::Set(only, _) => vec![only],
        Shape::Option(only) | Shape::Omittable(only) => vec![only],
        Shape::Map(entry, _) => vec![&mut entry.0, &mut entry.1],
        Shape::Tuple(parts) | Shape::Record(_, parts) => parts.iter_mut().collect(),
        Shape::Enum(of) => {
            // A link that is resolved would be spread over its variant's fields.
            let payloads = of.variants.iter_mut().flat_map(|it| &mut it.payload);
            payloads
                .filter(|it| !matches!(it, Shape::Link(_)))
                .collect()
        }
        _ => Vec::new(),
    };
    for part in inner {
        *part = with_implied_lengths(part);
    }
    shape
}

fn automaton_of(rule: &TextRule) -> Option<Automaton> {
    Automaton::of(&rule.pattern.as_ref()?.source)
}

fn length_of(rule: &TextRule) -> Length {
    let longest = automaton_of(rule).and_then(|it| it.longest());
    Length {
        max: rule.length.max.min(longest.unwrap_or(usize::MAX)),
        ..rule.length
    }
}

fn integer(value: &Expr, range: &IntRange) -> Expr {
    if value.ty != Type::Int {
        return Expr::bool(true);
    }
    within(value, range.min.clone(), range.max.clone())
}

fn has_length(list: &Expr, Length { min, max }: Length) -> Expr {
    let min = (min > 0).then(|| min.into());
    within(&length(list), min, (max < usize::MAX).then(|| max.into()))
}

fn within(number: &Expr, min: Option<BigInt>, max: Option<BigInt>) -> Expr {
    let from = min.map(|min| at_most(Expr::int(min), number.clone()));
    let to = max.map(|max| at_most(number.clone(), Expr::int(max)));
    all_of(from.into_iter().chain(to))
}
