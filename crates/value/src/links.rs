//! Keeps a shape finite and small while it is built from types that refer to each other.
//!
//! This is known as tying the knot. To build `enum Tree { Leaf, Node(Box<Tree>) }`, the builder
//! opens `Tree`, and meets it again inside `Node`. There it gets a link, and does not recurse.
//! Closing `Tree` then points that link at the finished shape.

use crate::shape::{Link, Shape};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

/// A shape with more parts is not written out a second time. If it were, n types that all refer to
/// each other would make n! parts.
const LARGE: usize = 256;

/// The types, each known by a `K`, for which a link must stand: those that are being built, and
/// large ones.
pub struct LinkTable<K> {
    links: FxHashMap<K, Link>,
    /// How many types are being built.
    open: usize,
}

impl<K> Default for LinkTable<K> {
    fn default() -> Self {
        Self {
            links: FxHashMap::default(),
            open: 0,
        }
    }
}

impl<K: Hash + Eq> LinkTable<K> {
    /// The link that must stand for the type, if there is one. Otherwise the caller builds it.
    pub fn link(&self, key: &K) -> Option<Shape> {
        self.links.get(key).cloned().map(Shape::Link)
    }

    /// Begins to build the type. [`Self::close`] follows.
    pub fn open(&mut self, key: K, name: &str) {
        self.links.insert(
            key,
            Link {
                name: name.to_owned(),
                target: Arc::new(OnceLock::new()),
            },
        );
        self.open += 1;
    }

    /// Points the type's links at `shape`. Gives false if `shape` is nothing but such a link.
    pub fn close(&mut self, key: K, shape: &Shape) -> bool {
        let link = self.links.remove(&key).expect("the type was opened");
        self.open -= 1;
        if matches!(shape, Shape::Link(own) if Arc::ptr_eq(&own.target, &link.target)) {
            return false;
        }
        let is_large = count_parts(shape) > LARGE;
        let is_recursive = Arc::strong_count(&link.target) > 1;
        if is_large || is_recursive {
            link.target.get_or_init(|| shape.clone());
        }
        if is_large {
            self.links.insert(key, link);
        }
        if self.open == 0 {
            // Each parameter is written out on its own.
            self.links.clear();
        }
        true
    }
}

/// The number of shapes in `shape`, without following links.
fn count_parts(shape: &Shape) -> usize {
    1 + match shape {
        Shape::List(inner, _)
        | Shape::Set(inner, _)
        | Shape::Option(inner)
        | Shape::Omittable(inner) => count_parts(inner),
        Shape::Map(entry, _) => count_parts(&entry.0) + count_parts(&entry.1),
        Shape::Tuple(parts) | Shape::Record(_, parts) => parts.iter().map(count_parts).sum(),
        Shape::Enum(shape) => shape
            .variants
            .iter()
            .flat_map(|variant| &variant.payload)
            .map(count_parts)
            .sum(),
        _ => 0,
    }
}
