//! Writes an input of the domain as one side's arguments.
//!
//! The two sides may take one input in different types: a record of the domain may be a tuple for
//! one, and a struct with its fields in another order for the other. As this runs for every
//! execution, `planner` makes all choices beforehand, and a `plan` only follows them.

mod plan;
mod planner;

use plan::Plan;
use planner::{Layout, Planner};
use std::sync::Arc;
use twinfuzz_value::{Shape, Signature, Value};
use twinfuzz_wire::Reader;

#[derive(Clone, Debug)]
pub struct Projection {
    /// Writes what a hosted side reads.
    wire: Arc<Plan>,
    /// Writes the same with the side's names in it, so that it can be decoded without a shape.
    named: Arc<Plan>,
}

impl Projection {
    /// The projection onto a signature whose first parameters are the domain's. It is `None` if the
    /// side does not take the domain.
    pub(super) fn onto(domain: &Shape, signature: &Signature) -> Option<Self> {
        let plan = |layout| Planner::arguments(domain, signature, layout).map(Arc::new);
        Some(Self {
            wire: plan(Layout::Positional)?,
            named: plan(Layout::Named)?,
        })
    }

    /// The projection for a reader without a signature: expressions, or a command. It writes the
    /// whole input as one `Tag::Record`.
    pub fn self_describing(domain: &Shape) -> Self {
        let plan = Arc::new(Planner::whole(domain));
        Self {
            wire: plan.clone(),
            named: plan,
        }
    }

    /// Whether both write the same bytes for every input, so that one copy will do.
    pub fn encodes_as(&self, other: &Self) -> bool {
        self.wire == other.wire
    }

    /// `input` must be in the domain.
    #[inline]
    pub fn encode(&self, input: &Value, out: &mut Vec<u8>) {
        self.wire.write(self.wire.start, input, out);
    }

    /// The arguments as a record in the side's own names and shapes.
    pub fn adapt(&self, input: &Value) -> Value {
        let mut bytes = Vec::new();
        self.named.write(self.named.start, input, &mut bytes);
        Value::decode(&mut Reader::new(&bytes)).unwrap_or_default()
    }
}
