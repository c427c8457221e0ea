//! Small domains, inputs and corpus entries for the unit tests of the search.

use super::corpus::{Entry, EntryClass};
use super::generate::{Dictionary, Generator};
use serde_json::{Value as Description, json};
use std::sync::Arc;
use twinfuzz_executor::coverage::{Counter, CoverageSource, Feature};
use twinfuzz_value::{Json, Shape, Signature, Value};

/// A domain with a parameter of each of `shapes`. They may refer to a recursive type, `Tree`.
pub fn domain_of(shapes: &[Description]) -> Shape {
    let subtree = json!({"kind": "named", "name": "Tree"});
    let tree = json!({"kind": "enum", "name": "Tree", "variants": [
        {"name": "Node", "payload": {"kind": "tuple", "items": [subtree, subtree]}},
        {"name": "Leaf", "payload": {"kind": "int", "min": "0", "max": "9"}},
    ]});
    let fields: Vec<_> = shapes
        .iter()
        .enumerate()
        .map(|(at, shape)| json!([format!("p{at}"), shape]))
        .collect();
    let input = json!({"name": "input", "shape": {"kind": "record", "name": "", "fields": fields}});
    let description = json!({"text": "", "parameters": [input], "types": {"Tree": tree}});
    Signature::from_description(&description.to_string())
        .unwrap()
        .parameters
        .remove(0)
        .shape
}

pub fn input_of(domain: &Shape, arguments: &[Description]) -> Value {
    let named = arguments
        .iter()
        .enumerate()
        .map(|(at, argument)| (format!("p{at}"), argument.clone()));
    let text = Description::Object(named.collect()).to_string();
    domain.read_json(&Json::parse(&text).unwrap()).unwrap()
}

/// A generator with a small dictionary.
pub fn generator(domain: &Shape) -> Generator {
    let constants = [
        Value::Int(300),
        Value::Float(0.25),
        Value::Text("key=".into()),
    ];
    Generator::of(
        domain.clone(),
        Dictionary::new(constants.iter(), [r"\d+(?!x)".to_owned()].iter()),
    )
    .unwrap()
}

pub fn feature(edge: u32) -> Feature {
    Feature::new(CoverageSource::Port, Counter::Probe, edge, 1)
}

/// An entry that reaches one edge.
pub fn entry(input: Value, class: EntryClass, edge: u32) -> Arc<Entry> {
    Arc::new(Entry {
        input,
        class,
        features: vec![feature(edge)],
        cost: 100,
    })
}
