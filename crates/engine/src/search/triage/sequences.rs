//! Tells the causes of differences between sequences of calls apart.
//!
//! The arguments of a sequence depend on each other, so experiments on one at a time, as for a
//! function, say little. What tells a cause is which methods it needs, and which one shows it.

use crate::search::calls::method_of;
use std::collections::BTreeSet;
use twinfuzz_value::Value;

/// Two sequences that are equal in this many calls, and differ in the last, show one wrong state.
const TELLING_PREFIX: usize = 2;

/// The methods of a sequence, up to the call that differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallPattern {
    methods: BTreeSet<String>,
    /// The method of that call. It is empty for the construction, and `None` where a crash or a
    /// hang leaves it unknown.
    pub last: Option<String>,
}

impl CallPattern {
    /// `calls` is `Trial::calls`. It gives `None` if the input is no sequence.
    pub fn of(input: &Value, calls: Option<usize>) -> Option<Self> {
        let (_, all) = input.as_sequence()?;
        let made = &all[..calls.unwrap_or(all.len()).min(all.len())];
        let methods: BTreeSet<&str> = made.iter().map(method_of).collect();
        Some(Self {
            methods: methods.into_iter().map(str::to_owned).collect(),
            last: calls.map(|_| made.last().map_or("", method_of).to_owned()),
        })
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
        let minimal = CallPattern::of(&sequence_of(1, json!([put, get])), Some(2)).unwrap();
        let long = sequence_of(1, json!([get, len, put, get, len]));
        let is_within = |calls| minimal.is_within(&CallPattern::of(&long, Some(calls)).unwrap());
        assert_eq!([1, 3, 4, 5].map(is_within), [false, false, true, false]);
    }
}
