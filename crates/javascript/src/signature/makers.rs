//! Says how code writes the parts of an argument, for the lines that show a sequence of calls.
//!
//! `script.rs` reads these as `twinfuzz_value::Maker`s.

use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

struct Makers<'t> {
    types: &'t BTreeMap<String, Json>,
    all: Vec<Json>,
    /// The index for each named type. It ends the walk through recursive types.
    named: BTreeMap<&'t str, usize>,
}

/// The makers for a shape that `shapes.rs` wrote. The first is the whole.
pub fn makers_of(shape: &Json, types: &BTreeMap<String, Json>) -> Vec<Json> {
    let mut makers = Makers {
        types,
        all: Vec::new(),
        named: BTreeMap::new(),
    };
    makers.add(shape);
    makers.all
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

impl<'t> Makers<'t> {
    fn add(&mut self, shape: &'t Json) -> usize {
        let index = self.all.len();
        if let (Some("named"), Some(name)) = (shape["kind"].as_str(), shape["name"].as_str()) {
            if let Some(&known) = self.named.get(name) {
                return known;
            }
            self.named.insert(name, index);
            return self.add(&self.types[name]);
        }
        self.all.push(Json::Null);
        let class = shape["class"].as_str().or(shape["class"][1].as_str());
        let (code, parts): (String, Vec<&Json>) = match shape["kind"].as_str() {
            Some("map") => (
                class.unwrap_or_default().into(),
                vec![&shape["key"], &shape["value"]],
            ),
            Some("option") => (
                shape["none"].as_str().unwrap_or_default().into(),
                vec![&shape["item"]],
            ),
            Some("tuple") => (String::new(), items(&shape["items"]).collect()),
            Some("enum") => (String::new(), items(&shape["variants"]).collect()),
            Some(_) => {
                let fields = items(&shape["fields"]).map(|field| &field[1]);
                (
                    class.unwrap_or_default().into(),
                    fields.chain(shape.get("item")).collect(),
                )
            }
            // It is a variant, whose code is its literal or its tag.
            None => {
                let tag = shape["tag"].as_str().map(|tag| format!("{tag}: "));
                let value = shape.get("value").map(Json::to_string);
                let payload = shape.get("payload").filter(|it| !it.is_null());
                (
                    String::from_iter(tag.into_iter().chain(value)),
                    Vec::from_iter(payload),
                )
            }
        };
        let parts = Vec::from_iter(parts.into_iter().map(|part| self.add(part)));
        let kind = if shape.get("tag").is_some() {
            "conversion"
        } else {
            "literal"
        };
        self.all[index] = json!({"kind": kind, "code": code, "parts": parts});
        index
    }
}
