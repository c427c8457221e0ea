//! Membership, the simplest member, and the order of simplicity.

use super::{at_least, enumeration, int, int_between, list, member, option, record, text};
use crate::{
    FloatRange, Length, LinkTable, Pattern, Shape, TextFormat, Value, distinct, same_words,
};

#[test]
fn bounds_are_included_and_a_pattern_must_match_the_whole_text() {
    let digit = int_between(0, 9);
    assert_eq!(
        [-1, 0, 9, 10].map(|n| digit.contains(&Value::Int(n))),
        [false, true, true, false]
    );
    let word = text(Length { min: 0, max: 2 }, Some("a|é+"));
    let contains = |text: &str| word.contains(&Value::Text(text.into()));
    assert_eq!(
        ["a", "ab", "éé", "ééé"].map(contains),
        [true, false, true, false]
    );
    assert!(Pattern::new("a)(b").is_err());
}

#[test]
fn clamping_gives_a_member_even_from_nan_or_beside_a_bound_that_is_no_f32() {
    for single in [false, true] {
        let range = FloatRange {
            single,
            min: Some(0.7),
            max: Some(1.1),
        };
        for number in [f64::NAN, f64::NEG_INFINITY, 0.0, 2.0] {
            assert!(!range.contains(number));
            assert!(range.contains(range.clamp(number)), "{number}");
        }
        assert_eq!(range.clamp(1.0), 1.0);
    }
}

#[test]
fn a_repeated_key_is_found_among_few_and_among_many() {
    for count in [2, 50] {
        let mut keys: Vec<_> = (0..count).map(Value::Int).collect();
        assert!(distinct(keys.iter()));
        keys.push(Value::Int(0));
        assert!(!distinct(keys.iter()));
    }
}

#[test]
fn every_format_admits_its_own_example() {
    use TextFormat::*;
    for format in [
        Decimal, Fraction, Date, Time, Datetime, Duration, Uuid, Ipv4, Ipv6, Ip, Path,
    ] {
        assert!(format.admits(format.example()), "{format:?}");
        assert!(!format.admits("\0"), "{format:?}");
    }
}

#[test]
fn words_match_only_if_they_have_a_letter() {
    assert!(same_words("not-found", "NotFound"));
    assert!(!same_words("-1", "1"));
}

#[test]
fn the_simplest_member_is_as_near_to_nothing_as_the_bounds_allow() {
    let set = |item, min| Shape::Set(Box::new(item), at_least(min));
    for (shape, expected) in [
        (int_between(-9, -3), Some("-3")),
        (text(at_least(5), Some("[a-z]+-[0-9]")), Some(r#""aaa-0""#)),
        (text(at_least(3), Some("ab")), None),
        (set(int(), 3), Some("[0,1,-1]")),
        (set(text(Length::ANY, None), 3), Some(r#"["","a","b"]"#)),
        (set(Shape::Bool, 3), None),
        (list(Shape::Any), Some("[]")),
        (int_between(1, 0), None),
    ] {
        let simplest = shape.simplest().map(|value| value.to_json());
        assert_eq!(simplest.as_deref(), expected, "{shape:?}");
    }
}

#[test]
fn a_recursive_type_has_a_simplest_member_only_if_it_can_end() {
    let recursive = |build: fn(Shape) -> Shape| {
        let mut links = LinkTable::default();
        links.open((), "Tree");
        let shape = build(links.link(&()).unwrap());
        assert!(links.close((), &shape));
        shape
    };
    let tree = recursive(|tree| enumeration([("Node", Some(tree)), ("Leaf", None)]));
    assert_eq!(tree.simplest().unwrap().to_json(), r#""Leaf""#);
    assert!(tree.contains(&member(&tree, r#"{"Node":{"Node":"Leaf"}}"#)));
    let endless = recursive(|tree| record([("left", tree.clone()), ("right", tree)]));
    assert_eq!(endless.simplest(), None);
}

#[test]
fn values_are_ordered_from_simple_to_strange() {
    let floats = "0.0 -0.0 1.0 100.0 0.5 1e300 0.25 Infinity -Infinity NaN";
    for (shape, ascending) in [
        (
            int(),
            "0 1 -1 2 1000000000000000000000000000000000000000000",
        ),
        (Shape::Float(FloatRange::default()), floats),
        (
            text(Length::ANY, None),
            r#""" "a" "z" "A" "0" "!" "\n" "aa""#,
        ),
        (list(int()), "[] [0] [9] [0,0] [0,1] [1,0]"),
        (option(int()), "null 0 1"),
        (enumeration([("B", None), ("A", None)]), r#""B" "A""#),
    ] {
        let values: Vec<_> = ascending
            .split(' ')
            .map(|json| member(&shape, json))
            .collect();
        for pair in values.windows(2) {
            assert!(shape.by_simplicity(&pair[0], &pair[1]).is_lt(), "{pair:?}");
        }
    }
}
