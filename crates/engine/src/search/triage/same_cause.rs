//! Decides whether a difference has the same cause as a bucket. Nothing else in the search does.
//!
//! No single key would do, as a stack hash does for crashes: most differences are wrong values,
//! which have no stack, and many mistakes have no edge of their own. So a run is put to the bucket's
//! predicates, and a minimal input that meets none to the rules of `Reason`. They are
//! heuristics. A wrong answer lists a mistake twice or hides it behind another, and never changes
//! the verdict.

use super::effect::Effect;
use super::likeness;
use super::predicate::Predicate;
use super::sequences::differ_only_in_the_last_call;
use super::trace::Trace;
use crate::search::findings::Difference;
use twinfuzz_value::Value;

/// The differences that have one cause.
#[derive(Clone)]
pub struct Bucket {
    /// The simplest of them.
    pub difference: Difference,
    pub effect: Option<Effect>,
    /// The first was learned from `difference`, and the others from other members.
    pub predicates: Vec<Predicate>,
    /// An experiment showed that it has none of the causes whose predicates it meets.
    pub is_distinct: bool,
}

impl Bucket {
    pub fn predicate(&self) -> &Predicate {
        &self.predicates[0]
    }

    pub fn explains(&self, input: &Value, trace: &Trace) -> bool {
        self.predicates.iter().any(|it| it.holds(input, trace))
    }

    /// How much of the room for variants it takes from a minimal input that no rule gives to it.
    /// The inputs of one cause can be spelt in many ways, each with edges of its own, and so can
    /// those of a few related causes. Nothing tells which it is, so a few of the simplest are listed.
    pub fn kinship(&self, input: &Value, own: &Predicate, effect: &Option<Effect>) -> usize {
        let known = self.predicate();
        if known.trace.kind != own.trace.kind
            || known.needed != own.needed
            || known.patterns.is_empty()
            || own.patterns.is_empty()
        {
            return 0;
        }
        let [ours, theirs] = [input, &self.difference.input].map(likeness::alphabet);
        let mut shared = ours.intersection(&theirs);
        if ours == theirs && known.trace.unequal_fields & own.trace.unequal_fields != 0 {
            2
        } else {
            usize::from(self.effect == *effect && shared.any(|c| !c.is_ascii_alphanumeric()))
        }
    }

    /// Whether a minimal input that meets one of its predicates is still plainly something else: it
    /// has another effect, and needs other chars.
    pub fn is_unlike(&self, input: &Value, effect: Option<Effect>) -> bool {
        self.effect != effect && likeness::needs_other_chars(input, &self.difference.input)
    }
}

/// Why a minimal input is taken to have a bucket's cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The minimal inputs differ only in spelling, or in the order of the arguments.
    Respelling,
    /// The minimal inputs take the same edges, and differ only in which number they have twice.
    SameTie,
    /// The minimal inputs need rare chars of one class.
    SameRarity,
    /// The minimal inputs take the same edges, spoil the same field and need the same parameters.
    SameTrace,
    /// The minimal sequences call the same methods and end alike, and one takes all the edges of
    /// the other.
    SameCalls,
    /// The minimal sequences differ only in their last call.
    SameState,
}

/// Why a minimal input with this predicate has the cause of `bucket`, or `None` if it seems to have
/// another. If an experiment has shown it to be distinct, its trace is no reason.
pub fn same_cause(
    bucket: &Bucket,
    input: &Value,
    predicate: &Predicate,
    is_distinct: bool,
) -> Option<Reason> {
    if predicate.calls.is_some() {
        return by_calls(bucket, input, predicate);
    }
    match by_likeness(bucket, input, predicate) {
        None if !is_distinct => by_trace(bucket, input, predicate),
        reason => reason,
    }
}

/// Compares two minimal sequences.
fn by_calls(bucket: &Bucket, input: &Value, own: &Predicate) -> Option<Reason> {
    let covers = |a: &Trace, b: &Trace| b.edges.iter().all(|&edge| a.reaches(edge));
    let is_alike = |known: &Predicate| {
        known.calls == own.calls
            && known.trace.kind == own.trace.kind
            && (covers(&known.trace, &own.trace) || covers(&own.trace, &known.trace))
    };
    if bucket.predicates.iter().any(is_alike) {
        return Some(Reason::SameCalls);
    }
    differ_only_in_the_last_call(input, &bucket.difference.input).then_some(Reason::SameState)
}

/// Compares two minimal inputs by what they are made of.
fn by_likeness(bucket: &Bucket, input: &Value, predicate: &Predicate) -> Option<Reason> {
    if bucket
        .predicates
        .iter()
        .all(|known| known.trace.kind != predicate.trace.kind)
    {
        return None;
    }
    let known_input = &bucket.difference.input;
    let known_trace = &bucket.predicate().trace;
    let shares_a_class = predicate.rare_classes().any(|own| {
        let mut known = bucket.predicate().rare_classes();
        known.any(|known| known.is_like(own))
    });
    if likeness::is_respelling(input, known_input) {
        Some(Reason::Respelling)
    } else if known_trace.edges == predicate.trace.edges
        && likeness::are_tied_alike(input, known_input)
    {
        Some(Reason::SameTie)
    } else if shares_a_class {
        Some(Reason::SameRarity)
    } else {
        None
    }
}

fn by_trace(bucket: &Bucket, input: &Value, predicate: &Predicate) -> Option<Reason> {
    // Inside a regular expression or a string method, every mistake takes the same edges.
    if predicate.has_special_chars && likeness::needs_other_chars(input, &bucket.difference.input) {
        return None;
    }
    let is_alike = |known: &Predicate| {
        known.trace.kind == predicate.trace.kind
            && known.trace.edges == predicate.trace.edges
            && known.fields & predicate.trace.unequal_fields != 0
            && known.needed == predicate.needed
    };
    bucket
        .predicates
        .iter()
        .any(is_alike)
        .then_some(Reason::SameTrace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::{Judgement, Trial};
    use crate::search::corpus::{Corpus, EntryClass};
    use crate::search::testing::{entry, feature};
    use crate::search::triage::classes::CharClass;
    use crate::search::triage::predicate::TextPattern;
    use twinfuzz_value::Outcome;

    fn texts(texts: &[&str]) -> Value {
        Value::List(texts.iter().map(|&text| Value::Text(text.into())).collect())
    }

    fn outcomes() -> [Outcome; 2] {
        [0, 1].map(|number| Outcome::of(Ok(Value::Int(number))))
    }

    /// The trace of two unequal values.
    fn trace(edges: &[u32]) -> Trace {
        let trial = Trial {
            index: 0,
            judgement: Judgement::Differ,
            outcomes: Some(outcomes()),
            unbuildable: None,
            features: edges.iter().map(|&edge| feature(edge)).collect(),
            operands: Default::default(),
            work: 0,
            fuel_spent: 0,
            differing_call: None,
        };
        Trace::of(&trial).unwrap()
    }

    fn bucket(input: Value, predicate: Predicate) -> Bucket {
        let difference = Difference {
            input,
            outcomes: outcomes(),
            falsified: false,
        };
        Bucket {
            difference,
            effect: None,
            predicates: vec![predicate],
            is_distinct: false,
        }
    }

    fn needing_a_tab(edges: &[u32]) -> Predicate {
        let patterns = vec![TextPattern::new("\t", vec![CharClass::new('\t', &[])])];
        Predicate {
            patterns,
            ..Predicate::new(trace(edges))
        }
    }

    fn explains(bucket: &Bucket, text: &str, edges: &[u32]) -> bool {
        bucket.explains(&texts(&[text]), &trace(edges))
    }

    #[test]
    fn a_run_needs_the_chars_and_the_edges_of_a_bucket() {
        let needed_edges = vec![feature(2).edge()];
        let tabs = bucket(
            texts(&["\t"]),
            Predicate {
                needed_edges,
                ..needing_a_tab(&[1, 2])
            },
        );
        assert!(explains(&tabs, "x\ty", &[2, 3]));
        assert!(!explains(&tabs, "x y", &[2, 3]));
        assert!(!explains(&tabs, "x\ty", &[1, 3]));
    }

    #[test]
    fn an_edge_tells_a_cause_only_until_the_sides_agree_on_it() {
        let mut tabs = bucket(texts(&["\t"]), needing_a_tab(&[1]));
        tabs.predicates[0].needed_edges = vec![feature(2).edge()];
        let mut corpus = Corpus::default();
        corpus.mark_explored();
        tabs.predicates[0].update_marks(&corpus);
        assert!(explains(&tabs, "x\t", &[1]));
        assert!(!explains(&tabs, "x", &[1]));
        corpus.add(entry(texts(&[""]), EntryClass::Valid, 1));
        tabs.predicates[0].update_marks(&corpus);
        assert!(!explains(&tabs, "x\t", &[1]));
    }

    #[test]
    fn minimal_inputs_are_compared_by_their_looks_and_then_by_their_traces() {
        let tie = |number| Value::List(vec![Value::Int(number); 2]);
        let cases = [
            (
                texts(&["K1", ""]),
                texts(&["", "k7"]),
                2,
                Some(Reason::Respelling),
            ),
            (tie(0), tie(5), 1, Some(Reason::SameTie)),
            (tie(0), tie(5), 2, None),
            (texts(&["-"]), texts(&["+"]), 1, Some(Reason::SameTrace)),
            (texts(&["-"]), texts(&["+"]), 2, None),
        ];
        for (known, input, edge, expected) in cases {
            let known = bucket(known, Predicate::new(trace(&[1])));
            let predicate = &Predicate::new(trace(&[edge]));
            let reason = same_cause(&known, &input, predicate, false);
            assert_eq!(reason, expected, "{input:?}");
        }
    }
}
