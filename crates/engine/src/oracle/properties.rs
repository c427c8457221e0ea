//! Seeded properties of comparing values.

use super::assignment::{SortKey, assign};
use super::unordered::Unordered;
use super::values::Comparator;
use crate::pair::Tolerance;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::cell::Cell;
use std::sync::Arc;
use twinfuzz_value::{Record, RecordType, Value};

const LOOSE: Option<Tolerance> = Some(Tolerance {
    relative: 1e-9,
    absolute: 1.0,
});

fn comparator(tolerance: Option<Tolerance>) -> Comparator<'static> {
    Comparator {
        tolerance,
        ..Comparator::default()
    }
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        (-3..3i128).prop_map(Value::Int),
        prop_oneof![Just(1.0), Just(f64::NAN), any::<f64>()].prop_map(Value::Float),
        "[ab_A]{0,2}".prop_map(Value::Text),
        "-?[01](\\.[05]|/3|E[0-9]{1,9})?|NaN|sNaN".prop_map(Value::Decimal),
        vec(0..3u8, 0..3).prop_map(Value::Bytes),
        "[aA]".prop_map(|name| Value::Variant(name.into(), None)),
    ];
    leaf.prop_recursive(3, 60, 16, |inner| {
        let record = |values: Vec<Value>| {
            let fields = (0..values.len()).map(|at| format!("f{at}")).collect();
            Value::Record(Record {
                of: Arc::new(RecordType {
                    name: "A".into(),
                    fields,
                }),
                values,
            })
        };
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::List),
            vec(inner.clone(), 0..16).prop_map(Value::Set),
            vec(inner.clone(), 0..16)
                .prop_map(|items| Value::Map((0..).map(Value::Int).zip(items).collect())),
            vec(inner.clone(), 0..3).prop_map(record),
            inner.prop_map(|payload| Value::Variant("A".into(), Some(Box::new(payload)))),
        ]
    })
}

fn reordered(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.iter().map(reordered).collect()),
        Value::Set(items) => Value::Set(items.iter().rev().map(reordered).collect()),
        Value::Map(entries) => Value::Map(
            entries
                .iter()
                .rev()
                .map(|(key, value)| (key.clone(), reordered(value)))
                .collect(),
        ),
        other => other.clone(),
    }
}

/// Whether some order of `theirs` agrees with `ours`, by trying every one.
fn has_matching(ours: &[Value], theirs: &[Value]) -> bool {
    let Some((first, rest)) = ours.split_first() else {
        return true;
    };
    (0..theirs.len()).any(|at| {
        comparator(LOOSE).agree(first, &theirs[at], Unordered::NOWHERE)
            && has_matching(rest, &[&theirs[..at], &theirs[at + 1..]].concat())
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_value_agrees_with_itself_in_any_order(value in values()) {
        for tolerance in [None, LOOSE] {
            let other = reordered(&value);
            prop_assert!(comparator(tolerance).agree(&value, &other, Unordered::NOWHERE));
        }
    }

    #[test]
    fn agreement_does_not_depend_on_which_is_upstream(a in values(), b in values()) {
        let agree = |a, b| comparator(None).agree(a, b, Unordered::NOWHERE);
        prop_assert_eq!(agree(&a, &b), agree(&b, &a));
    }

    #[test]
    fn sets_agree_under_a_tolerance_exactly_if_their_elements_can_be_paired(
        points in vec([0..4u8, 0..4, 0..4, 0..4], 0..7),
    ) {
        let point = |x: u8, y: u8| {
            Value::List(vec![Value::Float(x.into()), Value::Float(y.into())])
        };
        let a: Vec<_> = points.iter().map(|four| point(four[0], four[1])).collect();
        let b: Vec<_> = points.iter().map(|four| point(four[2], four[3])).collect();
        let agree = comparator(LOOSE).sets_agree(&a, &b, Unordered::NOWHERE);
        prop_assert_eq!(agree, has_matching(&a, &b));
    }
}

#[test]
fn large_sets_take_about_one_comparison_an_element() {
    let mut random = fastrand::Rng::with_seed(1);
    for (tolerance, noise) in [
        (None, 0.0),
        (
            Some(Tolerance {
                relative: 0.0,
                absolute: 1e-6,
            }),
            1e-7,
        ),
    ] {
        let mut grid = || {
            let mut near = |place: u32| Value::Float(f64::from(place) + noise * random.f64());
            let mut points: Vec<_> = (0..10_000)
                .map(|at| Value::List(vec![near(at / 100), near(at % 100)]))
                .collect();
            random.shuffle(&mut points);
            points
        };
        let [a, b] = [grid(), grid()];
        let comparator = comparator(tolerance);
        let comparisons = Cell::new(0);
        let keys = |values: &[Value]| {
            values
                .iter()
                .map(|value| SortKey::of(value, tolerance.is_some()))
                .collect::<Vec<_>>()
        };
        let counted = |x: usize, y: usize| {
            comparisons.set(comparisons.get() + 1);
            comparator.agree(&a[x], &b[y], Unordered::NOWHERE)
        };
        assert!(assign(&keys(&a), &keys(&b), counted).is_ok());
        assert!(
            comparisons.get() < 2 * a.len(),
            "{} comparisons",
            comparisons.get()
        );
    }
}
