//! Tells the causes of differences between sequences of calls apart.
//!
//! The arguments of a sequence depend on each other, so experiments on one at a time, as for a
//! function, say little. What tells a cause is which methods it needs, and which one shows it.

use crate::oracle::DifferingCall;
use crate::search::calls::operands;
use std::collections::BTreeSet;
use twinfuzz_value::{Name, Value};

/// Two sequences that are equal in this many calls, and differ in the last, show one wrong state.
const TELLING_PREFIX: usize = 2;

/// The methods of a sequence, up to the call that differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallPattern {
    /// Those that build its arguments count too.
    methods: BTreeSet<Name>,
    /// The method of that call. It is `None` where a crash or a hang leaves it unknown.
    pub last: Option<Name>,
}

impl CallPattern {
    /// It gives `None` if the input is no sequence.
    pub fn of(input: &Value, differing: Option<&DifferingCall>) -> Option<Self> {
        let (_, all) = input.as_sequence()?;
        let count = differing.map_or(all.len(), |call| call.count);
        let mut methods = BTreeSet::new();
        for call in all.iter().take(count) {
            let of_operands = operands(call).filter_map(Value::as_sequence);
            for call in of_operands.flat_map(|(_, calls)| calls).chain([call]) {
                if let Value::Variant(name, _) = call
                    && !methods.contains(name)
                {
                    methods.insert(name.clone());
                }
            }
        }
        let last = differing.map(|call| call.method.clone());
        Some(Self { methods, last })
    }

    /// Whether a sequence of the pattern `other` could shrink to one of this.
    pub fn is_within(&self, other: &Self) -> bool {
        self.last == other.last && self.methods.is_subset(&other.methods)
    }
}

/// Whether two minimal sequences bring about the same state, and only ask about it differently.
pub fn differ_only_in_the_last_call(a: &Value, b: &Value) -> bool {
    fn before_last(input: &Value) -> Option<(&Value, &[Value])> {
        let (new, calls) = input.as_sequence()?;
        let (_, earlier) = calls.split_last()?;
        (earlier.len() >= TELLING_PREFIX).then_some((new, earlier))
    }
    before_last(a).is_some_and(|state| Some(state) == before_last(b))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::testing::sequence_of;
    use serde_json::json;

    #[test]
    fn a_pattern_ends_at_the_call_that_differs() {
        let [put, get, len] = [
            json!({"put": {"key": 0, "value": ""}}),
            json!({"get": {"key": 0}}),
            json!({"len": {}}),
        ];
        let pattern = |input: &Value, count, method: &str| {
            let method = method.into();
            CallPattern::of(input, Some(&DifferingCall { count, method })).unwrap()
        };
        let minimal = pattern(&sequence_of(1, json!([put, get])), 2, "get");
        let long = sequence_of(1, json!([get, len, put, get, len]));
        let ends = [(1, "get"), (3, "put"), (4, "get"), (5, "len")];
        let is_within = |(count, method)| minimal.is_within(&pattern(&long, count, method));
        assert_eq!(ends.map(is_within), [false, false, true, false]);
    }
}
