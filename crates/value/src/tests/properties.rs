//! What holds for every member of every shape, tried on seeded random ones.

use super::{enumeration, int, int_between, list, map, member, option, record, text};
use crate::{FloatRange, Length, Outcome, Record, Shape, Value};
use fastrand::Rng;
use num_bigint::BigInt;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use twinfuzz_wire::Reader;

const SEEDS: u64 = 500;
const DEPTH: usize = 3;

fn random_shape(rng: &mut Rng, depth: usize) -> Shape {
    if depth == 0 || rng.u8(..4) == 0 {
        let scalars = [
            Shape::Unit,
            Shape::Bool,
            int(),
            int_between(-3, 3),
            Shape::Float(FloatRange {
                single: rng.bool(),
                ..FloatRange::default()
            }),
            text(Length::ANY, None),
            Shape::Bytes(Length::ANY),
        ];
        return rng.choice(scalars).unwrap();
    }
    let [a, b] = [(); 2].map(|()| random_shape(rng, depth - 1));
    match rng.u8(..7) {
        0 => list(a),
        1 => Shape::Set(Box::new(a), Length::ANY),
        2 => map(a, b),
        3 => Shape::Tuple(vec![a, b]),
        4 => option(a),
        5 => record([("a", a), ("b", Shape::Omittable(Box::new(b)))]),
        _ => enumeration([("Leaf", None), ("A", Some(a)), ("B", Some(b))]),
    }
}

fn random_member(rng: &mut Rng, shape: &Shape) -> Value {
    let count = rng.usize(..4);
    let each = |rng: &mut Rng, shapes: &[Shape]| {
        shapes.iter().map(|part| random_member(rng, part)).collect()
    };
    match shape {
        Shape::Bool => Value::Bool(rng.bool()),
        Shape::Int(range) => range.clamp(BigInt::from(rng.i8(..)) << rng.u8(..)).into(),
        Shape::Float(range) => {
            let any = f64::from_bits(rng.u64(..));
            let number = rng
                .choice([any, -0.0, 0.1, f64::NAN, f64::INFINITY])
                .unwrap();
            Value::Float(range.clamp(number))
        }
        Shape::Text(_) => {
            let any = rng.char(..).to_string();
            Value::Text(
                rng.choice([&*any, "", "a", "1", "null", "\"\\\n"])
                    .unwrap()
                    .into(),
            )
        }
        Shape::Bytes(_) => Value::Bytes((0..count).map(|_| rng.u8(..)).collect()),
        Shape::List(item, _) => Value::List((0..count).map(|_| random_member(rng, item)).collect()),
        Shape::Set(item, _) => Value::Set(distinct_members(rng, item, count)),
        Shape::Map(entry, _) => {
            let keys = distinct_members(rng, &entry.0, count).into_iter();
            Value::Map(
                keys.map(|key| (key, random_member(rng, &entry.1)))
                    .collect(),
            )
        }
        Shape::Tuple(shapes) => Value::List(each(rng, shapes)),
        Shape::Record(of, shapes) => Value::Record(Record {
            of: of.clone(),
            values: each(rng, shapes),
        }),
        Shape::Option(inner) if count > 0 => Value::some(random_member(rng, inner)),
        Shape::Omittable(inner) if count > 0 => random_member(rng, inner),
        Shape::Omittable(_) => Value::Absent,
        Shape::Enum(shape) => {
            let variant = rng.choice(&shape.variants).unwrap();
            let payload = variant
                .payload
                .as_ref()
                .map(|shape| Box::new(random_member(rng, shape)));
            Value::Variant(variant.name.clone(), payload)
        }
        _ => Value::Null,
    }
}

fn distinct_members(rng: &mut Rng, shape: &Shape, tries: usize) -> Vec<Value> {
    let mut members = Vec::new();
    for _ in 0..tries {
        let member = random_member(rng, shape);
        if !members.contains(&member) {
            members.push(member);
        }
    }
    members
}

/// For each seed, a shape and `N` members of it.
fn cases<const N: usize>() -> impl Iterator<Item = (Shape, [Value; N])> {
    (0..SEEDS).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let shape = random_shape(&mut rng, DEPTH);
        let members = [(); N].map(|()| random_member(&mut rng, &shape));
        (shape, members)
    })
}

#[test]
fn a_member_comes_back_from_its_json() {
    for (shape, [value]) in cases() {
        assert!(shape.contains(&value), "{value:?} in {shape:?}");
        assert_eq!(member(&shape, &value.to_json()), value, "{shape:?}");
    }
}

#[test]
fn a_value_comes_back_from_the_wire_and_no_part_of_its_bytes_is_a_value() {
    for (_, [value]) in cases() {
        let mut bytes = Vec::new();
        value.encode(&mut bytes);
        let mut reader = Reader::new(&bytes);
        assert_eq!(Value::decode(&mut reader), Some(value));
        assert!(reader.rest.is_empty());
        for end in 0..bytes.len() {
            assert_eq!(Value::decode(&mut Reader::new(&bytes[..end])), None);
        }
    }
}

#[test]
fn an_outcome_comes_back_from_the_wire_with_its_watched_argument() {
    for (_, [result, argument]) in cases() {
        let mut outcome = Outcome::of(Ok(result));
        outcome.arguments.push(("xs".into(), argument));
        let mut bytes = Vec::new();
        outcome.encode(&mut bytes);
        assert_eq!(Outcome::decode(&bytes, "", &["xs".into()]), Some(outcome));
    }
}

#[test]
fn copying_over_a_value_gives_one_that_is_equal_and_hashes_alike() {
    for (_, [mut target, source]) in cases() {
        target.clone_from(&source);
        assert_eq!(target, source);
        assert_eq!(
            FxBuildHasher.hash_one(&target),
            FxBuildHasher.hash_one(&source)
        );
    }
}

#[test]
fn simplicity_is_a_total_order_that_starts_at_the_simplest_member() {
    for (shape, mut values) in cases::<4>() {
        values.sort_by(|a, b| shape.by_simplicity(a, b));
        let simplest = shape.simplest().unwrap();
        assert!(shape.by_simplicity(&simplest, &values[0]).is_le());
        for (at, a) in values.iter().enumerate() {
            for b in &values[at..] {
                let order = shape.by_simplicity(a, b);
                assert_eq!(order, shape.by_simplicity(b, a).reverse());
                assert!(order.is_le(), "{a:?} and {b:?}");
                assert_eq!(order.is_eq(), a == b, "{a:?} and {b:?}");
            }
        }
    }
}
