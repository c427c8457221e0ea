//! The parsers of the twinfuzz binary, compiled again as a library so that fuzz targets can call them.

#[path = "../../src/corpus/documents.rs"]
pub mod corpus;
#[path = "../../src/error.rs"]
pub mod error;
#[path = "../../src/solver/mod.rs"]
pub mod solver;
#[path = "../../src/value/mod.rs"]
pub mod value;

#[path = "../../src/runtime"]
pub mod runtime {
    pub mod wire;
}

use std::sync::{Arc, LazyLock};
use value::{RecordType, Shape, Signature};

/// A parameter of every kind. Each may be left out, so that a short text is already an input.
pub static DOMAIN: LazyLock<Shape> = LazyLock::new(|| {
    let signature = Signature::from_description(include_str!("signature.json")).expect("a valid description");
    let parameters = signature.parameters.into_iter();
    let (fields, shapes) = parameters.map(|it| (it.name, Shape::Omittable(Box::new(it.shape)))).unzip();
    Shape::Record(Arc::new(RecordType { name: String::new(), fields }), shapes)
});

/// Whatever a reader makes must be in the domain, and must come back from its JSON unchanged.
pub fn check_input(input: &value::Value) {
    assert!(DOMAIN.contains(input), "outside the domain: {input:?}");
    let text = input.to_json();
    match value::Json::parse(&text) {
        Ok(json) => assert_eq!(DOMAIN.read_json(&json).as_ref(), Ok(input), "{text}"),
        Err(error) => assert!(error.problem.contains("limit"), "{error}: {text}"),
    }
}
