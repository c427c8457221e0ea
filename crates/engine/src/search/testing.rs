//! Small domains, inputs and corpus entries for the unit tests of the search.

use super::corpus::{Entry, EntryClass};
use super::generate::{Dictionary, Generator};
use serde_json::{Value as Description, json};
use std::sync::Arc;
use twinfuzz_executor::coverage::{Counter, CoverageSource, Feature};
use twinfuzz_value::{Json, Length, RecordType, Shape, Signature, Value, VariantShape, sequence};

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
        results: Vec::new(),
    })
}

/// The sequences of a cache with `new(capacity)`, `put(key, value)`, `get(key)`, `len()` and
/// `merge(other)`.
pub fn cache_domain() -> Shape {
    let record = |fields: Description| {
        let described = json!({"kind": "record", "name": "", "fields": fields});
        let Shape::Record(_, mut shapes) = domain_of(&[described]) else {
            unreachable!("a domain is a record");
        };
        shapes.remove(0)
    };
    let method = |name: &str, parameters| VariantShape {
        name: name.into(),
        payload: Some(parameters),
        stands_for: None,
    };
    let key = json!({"kind": "int", "min": "0", "max": "9999"});
    let new = record(json!([["capacity", {"kind": "int", "min": "0", "max": "255"}]]));
    let put = record(json!([["key", key], ["value", {"kind": "text"}]]));
    let mut methods = vec![
        method("put", put),
        method("get", record(json!([["key", key]]))),
        method("len", record(json!([]))),
    ];
    let other = sequence::shape(new.clone(), methods.clone(), Length::ANY);
    let of = RecordType {
        name: String::new(),
        fields: vec!["other".into()],
    };
    methods.push(method("merge", Shape::Record(of.into(), vec![other])));
    sequence::shape(new, methods, Length::ANY)
}

/// A member of `cache_domain`.
pub fn sequence_of(capacity: u8, calls: Description) -> Value {
    let text = json!({"new": {"capacity": capacity}, "calls": calls}).to_string();
    let json = Json::parse(&text).unwrap();
    cache_domain().read_json(&json).unwrap()
}
