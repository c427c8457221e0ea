//! What the fuzz targets of twinfuzz's own parsers share. `scripts/fuzz-parsers` runs them, from
//! the inputs in `fuzz/seeds/`.

use std::sync::{Arc, LazyLock};
use twinfuzz_value::{Json, RecordType, Shape, Signature, Value};

/// A parameter of every kind. Each may be left out, so that a short text is already an input.
pub static DOMAIN: LazyLock<Shape> = LazyLock::new(|| {
    let signature =
        Signature::from_description(include_str!("signature.json")).expect("a valid description");
    let parameters = signature.parameters.into_iter();
    let (fields, shapes) = parameters
        .map(|it| (it.name, Shape::Omittable(Box::new(it.shape))))
        .unzip();
    Shape::Record(
        Arc::new(RecordType {
            name: String::new(),
            fields,
        }),
        shapes,
    )
});

/// Whatever a reader makes must be in the domain, and must come back from its JSON unchanged.
pub fn check_input(input: &Value) {
    assert!(DOMAIN.contains(input), "outside the domain: {input:?}");
    let text = input.to_json();
    match Json::parse(&text) {
        Ok(json) => assert_eq!(DOMAIN.read_json(&json).as_ref(), Ok(input), "{text}"),
        Err(error) => assert!(error.is_limit, "{error}: {text}"),
    }
}
