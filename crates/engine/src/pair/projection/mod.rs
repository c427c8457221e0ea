//! Writes an input of the domain as one side's arguments.
//!
//! The two sides may take one input in different types: a record of the domain may be a tuple for
//! one, and a struct with its fields in another order for the other. As this runs for every
//! execution, `planner` makes all choices beforehand, and a `plan` only follows them.

mod plan;
mod planner;

use super::object::Object;
use plan::Plan;
use planner::{Layout, Planner};
use std::sync::Arc;
use twinfuzz_value::{Shape, Signature, Value};
use twinfuzz_wire::Reader;

#[derive(Clone)]
pub struct Projection(Writer);

#[derive(Clone)]
enum Writer {
    Arguments {
        /// Writes what a hosted side reads.
        wire: Arc<Plan>,
        /// Writes the same with the side's names in it, so that it can be decoded without a shape.
        named: Arc<Plan>,
    },
    /// Writes a sequence for the side of this index, by the projections of its methods.
    Sequence(Arc<Object>, usize),
}

impl Projection {
    /// The projection onto a signature whose first parameters are the domain's. It is `None` if the
    /// side does not take the domain.
    pub(super) fn onto(domain: &Shape, signature: &Signature) -> Option<Self> {
        let plan = |layout| Planner::arguments(domain, signature, layout).map(Arc::new);
        Some(Self(Writer::Arguments {
            wire: plan(Layout::Positional)?,
            named: plan(Layout::Named)?,
        }))
    }

    pub(super) fn of_object(object: Arc<Object>, side: usize) -> Self {
        Self(Writer::Sequence(object, side))
    }

    /// The projection for a reader without a signature: expressions, or a command. It writes the
    /// whole input as one `Tag::Record`.
    pub fn self_describing(domain: &Shape) -> Self {
        let plan = Arc::new(Planner::whole(domain));
        Self(Writer::Arguments {
            wire: plan.clone(),
            named: plan,
        })
    }

    /// Whether both write the same bytes for every input, so that one copy will do.
    pub fn encodes_as(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Writer::Arguments { wire: a, .. }, Writer::Arguments { wire: b, .. }) => a == b,
            _ => false,
        }
    }

    /// `input` must be in the domain.
    #[inline]
    pub fn encode(&self, input: &Value, out: &mut Vec<u8>) {
        match &self.0 {
            Writer::Arguments { wire, .. } => wire.write(wire.start, input, out),
            Writer::Sequence(object, side) => object.encode(*side, input, out),
        }
    }

    /// The arguments as a record in the side's own names and shapes. A sequence stays as it is.
    pub fn adapt(&self, input: &Value) -> Value {
        let Writer::Arguments { named, .. } = &self.0 else {
            return input.clone();
        };
        let mut bytes = Vec::new();
        named.write(named.start, input, &mut bytes);
        Value::decode(&mut Reader::new(&bytes)).unwrap_or_default()
    }
}
