//! The scale, the manifest's variables, the rounding of reals, and files of JSON inputs.

use super::{DOMAIN, candidate, float, int, list, reader, reading, record};
use crate::{Reader, Reading};
use twinfuzz_base::error::Error;
use twinfuzz_value::{FloatRange, Shape, Value};

#[test]
fn the_scale_divides_numbers_but_no_length_no_byte_and_no_json() {
    let scale = 100.into();
    let scaled = Reader {
        scale: Some(&scale),
        ..reader(&DOMAIN)
    };
    let model = "[xs = K(Int, 300), xs_len = 2, data = Unit(7), amount = 5, rate = 50]";
    assert_eq!(
        candidate(scaled, model).input.to_json(),
        r#"{"rate":0.5,"data":[7],"xs":[3,3],"xs_len":2,"amount":"0.05"}"#
    );
    assert_eq!(
        candidate(scaled, r#"{"x": "300"}"#).input.to_json(),
        r#"{"x":300}"#
    );
    assert!(matches!(
        reading(scaled, "[x = 150]"),
        Reading::OutOfDomain(_)
    ));
}

#[test]
fn a_mapped_variable_wins_over_one_with_the_parameters_name() {
    let domain = record([("width", int()), ("rows", list(list(int())))]);
    let variables = [
        ("width", "w"),
        ("rows[i][j]", "c_{j}_{i}"),
        ("len[rows]", "n"),
    ]
    .map(|(path, name)| (path.into(), name.into()));
    let mapped = Reader {
        variables: &variables,
        ..reader(&domain)
    };
    let read = candidate(
        mapped,
        "[w = 3, width = 9, c_1_0 = 7, c_0_0 = 6, c_0_5 = 1, n = 2]",
    );
    assert_eq!(read.input.to_json(), r#"{"width":3,"rows":[[6,7],[]]}"#);
    assert_eq!(read.defaulted, ["rows[1]"]);
}

#[test]
fn a_mapping_that_cannot_apply_is_a_usage_error() {
    for (path, name) in [("height", "h"), ("xs[i]", "x_{j}"), ("xs[i]", "x_{i}_{i}")] {
        let variables = [(path.into(), name.into())];
        let mapped = Reader {
            variables: &variables,
            ..reader(&DOMAIN)
        };
        let read = mapped.read("output", &b"[x = 1]"[..]);
        assert!(matches!(read, Err(Error::Usage(_))), "{path} = {name}");
    }
}

#[test]
fn a_few_reals_are_rounded_in_every_combination_and_more_one_at_a_time() {
    let domain = record([("xs", list(float()))]);
    let neighbours = |reals: usize| {
        let model = format!("[xs = K(Int, 1/3), xs_len = {reals}]");
        candidate(reader(&domain), model).neighbours.len()
    };
    assert_eq!([1, 2, 6].map(neighbours), [1, 3, 63]);
    // The nearest float is below 1/3, so rounding all down is the input itself.
    assert_eq!([7, 70].map(neighbours), [1 + 7, 1 + 32]);
}

#[test]
fn a_real_at_a_bound_is_rounded_into_the_domain() {
    let above = (1.0_f64 / 3.0).next_up();
    let domain = record([(
        "x",
        Shape::Float(FloatRange {
            min: Some(above),
            ..FloatRange::default()
        }),
    )]);
    let read = candidate(reader(&domain), "[x = 1/3]");
    assert_eq!(read.input.children().next(), Some(&Value::Float(above)));
    assert!(read.neighbours.is_empty());
}

#[test]
fn a_json_file_has_only_our_own_forms_and_must_be_well_formed() {
    let read = |text: &str| reader(&DOMAIN).read("inputs.jsonl", text.as_bytes());
    let entries = read("{\"x\": 1}\n{\"x\": \"1\"}\n").unwrap();
    assert!(entries.iter().all(|entry| !entry.from_solver));
    assert!(matches!(entries[0].reading, Reading::Input(_)));
    assert!(matches!(entries[1].reading, Reading::Unusable(_)));
    assert!(matches!(
        read("{}\nsat"),
        Err(Error::Malformed { line: 2, .. })
    ));
}
