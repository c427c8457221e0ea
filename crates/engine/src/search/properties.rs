//! Seeded properties of generation, havoc, enumeration and shrinking, on domains of random shapes.

use super::batch::{Batch, BatchPlan};
use super::corpus::{Corpus, EntryClass};
use super::enumerate::every_input;
use super::mutators::{SpliceSources, havoc};
use super::shrink::shrink;
use super::testing::{domain_of, entry, generator};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rustc_hash::FxHashSet;
use serde_json::{Value as Description, json};
use twinfuzz_value::{BYTE, Json, Length, Shape, Value};
use twinfuzz_wire::Reader;

fn shapes() -> impl Strategy<Value = Description> {
    let keys = prop::sample::select(vec![
        json!({"kind": "bool"}),
        json!({"kind": "int"}),
        json!({"kind": "int", "min": "-128", "max": "127"}),
        json!({"kind": "int", "min": "7"}),
        json!({"kind": "int", "max": "-1000"}),
        json!({"kind": "int", "min": "0", "max": u128::MAX.to_string()}),
        json!({"kind": "text"}),
        json!({"kind": "text", "min_len": 1, "max_len": 1}),
        json!({"kind": "text", "pattern": "[A-Z]{2}-[0-9]+", "max_len": 8}),
        json!({"kind": "text", "format": "datetime"}),
        json!({"kind": "bytes", "min_len": 2, "max_len": 9}),
    ]);
    let others = prop::sample::select(vec![
        json!({"kind": "unit"}),
        json!({"kind": "float"}),
        json!({"kind": "float", "single": true, "min": 0.1, "max": 2.7}),
        json!({"kind": "named", "name": "Tree"}),
    ]);
    prop_oneof![3 => keys.clone(), 1 => others].prop_recursive(3, 10, 3, move |inner| {
        prop_oneof![
            inner.clone().prop_map(|item| json!({"kind": "list", "item": item})),
            inner.clone().prop_map(|item| json!({"kind": "list", "item": item, "min_len": 2, "max_len": 3})),
            inner.clone().prop_map(|item| json!({"kind": "option", "item": item})),
            keys.clone().prop_map(|item| json!({"kind": "set", "item": item})),
            (keys.clone(), inner.clone()).prop_map(|(key, value)| json!({"kind": "map", "key": key, "value": value})),
            prop::collection::vec(inner.clone(), 2..4).prop_map(|items| json!({"kind": "tuple", "items": items})),
            inner.prop_map(
                |it| json!({"kind": "enum", "name": "E", "variants": [{"name": "A"}, {"name": "B", "payload": it}]})
            ),
        ]
    })
}

fn generators() -> impl Strategy<Value = (Shape, u64)> {
    (
        prop::collection::vec(shapes(), 1..4).prop_map(|shapes| domain_of(&shapes)),
        any::<u64>(),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn generated_and_mutated_inputs_stay_in_the_domain((domain, seed) in generators()) {
        let mut generator = generator(&domain);
        let (mut input, other) = (generator.input(seed), generator.fresh());
        for _ in 0..60 {
            prop_assert!(domain.contains(&input), "{input:?}");
            let parent = input.clone();
            havoc(&mut generator, &domain, SpliceSources::new(&parent, &other), &mut input);
        }
    }

    #[test]
    fn an_input_of_a_batch_is_the_same_whenever_it_is_made((domain, seed) in generators()) {
        let mut generator = generator(&domain);
        let mut corpus = Corpus::default();
        for edge in 0..4 {
            corpus.add(entry(generator.input(seed ^ u64::from(edge)), EntryClass::Valid, edge));
        }
        let mut batch = Batch::default();
        let plan = BatchPlan { count: 40, cost: u64::MAX, fresh_odds: 4 };
        batch.refill(plan, &mut corpus, &mut generator.rng);
        let mut make = |at| batch.make(at, &domain, &mut generator).0.clone();
        let first = Vec::from_iter((0..40).map(&mut make));
        for at in (0..40).rev().step_by(3) {
            prop_assert_eq!(&make(at), &first[at]);
        }
    }

    #[test]
    fn an_input_comes_back_from_the_wire_and_from_json((domain, seed) in generators()) {
        let input = generator(&domain).input(seed);
        let mut bytes = Vec::new();
        input.encode(&mut bytes);
        prop_assert_eq!(&Value::decode(&mut Reader::new(&bytes)).unwrap(), &input);
        prop_assert_eq!(&domain.read_json(&Json::parse(&input.to_json()).unwrap()).unwrap(), &input);
    }

    #[test]
    fn shrinking_takes_only_simpler_steps_inside_the_domain((domain, seed) in generators()) {
        let start = generator(&domain).input(seed);
        let (mut last, mut coin) = (start.clone(), fastrand::Rng::with_seed(seed));
        let end = shrink(&domain, start, None, &mut |proposals| {
            assert!(proposals.iter().all(|it| domain.contains(it) && domain.by_simplicity(it, &last).is_lt()));
            let taken = proposals.iter().position(|_| coin.u8(..4) == 0);
            last = taken.map_or(last.clone(), |at| proposals[at].clone());
            Ok(taken)
        });
        prop_assert_eq!(end.unwrap(), last);
    }

    #[test]
    fn what_every_input_shows_shrinks_to_the_simplest((domain, seed) in generators()) {
        let end = shrink(&domain, generator(&domain).input(seed), None, &mut |_| Ok(Some(0))).unwrap();
        prop_assert!(domain.by_simplicity(&end, &domain.simplest().unwrap()).is_le(), "{end:?}");
    }
}

#[test]
fn a_small_domain_is_listed_whole_and_a_larger_one_not_at_all() {
    let byte = json!({"kind": "int", "min": "0", "max": "255"});
    let flag = json!({"kind": "bool"});
    let sizes = [
        (vec![byte.clone(), byte.clone()], Some(65_536)),
        (vec![byte.clone(), byte, flag.clone()], None),
        (
            vec![json!({"kind": "option", "item": {"kind": "option", "item": flag}})],
            Some(4),
        ),
        (
            vec![json!({"kind": "list", "item": flag, "max_len": 3})],
            Some(15),
        ),
        (vec![json!({"kind": "set", "item": flag})], Some(4)),
        (
            vec![
                json!({"kind": "map", "key": {"kind": "int", "min": "1", "max": "5"}, "value": flag}),
            ],
            Some(6331),
        ),
        // The empty map, four with one entry, and eight with two in either order.
        (
            vec![json!({"kind": "map", "key": flag, "value": flag})],
            Some(13),
        ),
        (
            vec![json!({"kind": "text", "pattern": "[a-c]{1,2}|x|a"})],
            Some(13),
        ),
        (vec![json!({"kind": "text", "pattern": "a+"})], None),
        (vec![json!({"kind": "named", "name": "Tree"})], None),
        (vec![], Some(1)),
    ];
    for (shapes, size) in sizes {
        let all = every_input(&domain_of(&shapes));
        assert_eq!(all.as_ref().map(Vec::len), size, "{shapes:?}");
        assert_eq!(
            all.map(|all| all.into_iter().collect::<FxHashSet<_>>().len()),
            size,
            "{shapes:?}"
        );
    }
}

#[test]
fn sets_of_few_members_are_listed_although_their_item_has_many_values() {
    let sets = |max| {
        every_input(&Shape::Set(Box::new(BYTE.clone()), Length { min: 0, max }))
            .map(|all| all.len())
    };
    assert_eq!((sets(2), sets(3)), (Some(1 + 256 + 256 * 255 / 2), None));
}

#[test]
fn no_proposal_is_made_past_the_deadline() {
    let domain = domain_of(&[json!({"kind": "text"})]);
    let start = domain
        .read_json(&Json::parse(r#"{"p0": "long"}"#).unwrap())
        .unwrap();
    let end = shrink(
        &domain,
        start.clone(),
        Some(std::time::Instant::now()),
        &mut |_| Ok(Some(0)),
    );
    assert_eq!(end.unwrap(), start);
}
