//! Collects the facets of a result while `encode.rs` walks it.
//!
//! A facet is something that a Python caller sees and that the encoded value does not show, such as
//! that a sequence is a tuple. Each is written as a list of three: a label such as
//! `type(returned[].tags)`, the number of a `twinfuzz_value::FacetRule`, and a value.

use std::collections::BTreeSet;
use twinfuzz_wire::{Put, Tag};

/// The number of `FacetRule::Equal`.
pub const EQUAL: u8 = 0;

#[derive(Default)]
pub struct Facets {
    /// The path from the result to the object that is being written. The elements of one collection
    /// share their path.
    pub path: String,
    /// The facets that depend only on a type, each once.
    of_types: BTreeSet<Vec<u8>>,
    /// The others, in the order in which they were met.
    of_values: Vec<Vec<u8>>,
    scratch: Vec<u8>,
}

impl Facets {
    /// Writes all of a facet but its value to `scratch`.
    fn start(&mut self, aspect: &str, rule: u8) {
        let label = [aspect, "(returned", &self.path, ")"];
        self.scratch.clear();
        self.scratch.put_counted(Tag::List, 3);
        self.scratch
            .put_counted(Tag::Text, label.iter().map(|part| part.len()).sum());
        for part in label {
            self.scratch.put_raw(part.as_bytes());
        }
        self.scratch.put_i64(rule.into());
    }

    pub fn add_of_type(&mut self, aspect: &str, rule: u8, text: &str) {
        self.start(aspect, rule);
        self.scratch.put_tagged(Tag::Text, text.as_bytes());
        if !self.of_types.contains(&self.scratch) {
            self.of_types.insert(self.scratch.clone());
        }
    }

    pub fn add_of_value(&mut self, aspect: &str, rule: u8, encoded: &[u8]) {
        self.start(aspect, rule);
        self.of_values.push([&self.scratch, encoded].concat());
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_counted(Tag::List, self.of_types.len() + self.of_values.len());
        for facet in self.of_types.iter().chain(&self.of_values) {
            out.put_raw(facet);
        }
    }
}
