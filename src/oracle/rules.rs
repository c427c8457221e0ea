//! The contract's table of outcomes, for one pair.

use super::errors::ErrorRules;
use super::place::{self, Place};
use super::unordered::Unordered;
use super::values::Comparer;
use crate::pair::{Pair, Projection, Tolerance};
use crate::side::{Execution, Language};
use crate::value::{FailureKind, Outcome, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Same,
    WithinTolerance,
    /// Upstream gave no answer, so there is nothing to compare with.
    Exhausted,
    Differ,
}

#[derive(Clone)]
pub struct Rules {
    /// Without the tolerance and the members.
    basic: Comparer<'static>,
    tolerance: Option<Tolerance>,
    members: [Vec<(String, Value)>; 2],
    over_reals: bool,
    errors: ErrorRules,
    port_is_fallible: bool,
    unordered: Unordered,
    projections: [Projection; 2],
    /// The position among the parameters of each watched argument.
    watched: Vec<usize>,
}

impl Rules {
    pub fn of(pair: &Pair) -> Self {
        let sides = [&pair.upstream, pair.port.as_ref().unwrap_or(&pair.upstream)];
        let languages = sides.map(|side| side.language);
        let basic = Comparer {
            python: languages.map(|language| language == Language::Python),
            text_is_list: sides.iter().any(|side| matches!(side.execution, Execution::Process { .. })),
            through_json: languages.map(|language| language == Language::Command),
            ..Comparer::default()
        };
        let compare = &pair.compare;
        let has_tolerance = compare.over_reals || compare.floats != Tolerance::default();
        Self {
            basic,
            tolerance: has_tolerance.then_some(compare.floats),
            members: sides.map(|side| side.signature.iter().flat_map(|it| it.members.clone()).collect()),
            over_reals: compare.over_reals,
            errors: ErrorRules::new(languages, compare.errors.clone()),
            port_is_fallible: sides[1].signature.as_ref().is_some_and(|signature| signature.fallible),
            unordered: Unordered::of(&compare.unordered),
            projections: pair.projections.clone(),
            watched: (0..64).filter(|bit| pair.watch[0] >> bit & 1 == 1).collect(),
        }
    }

    fn exact(&self) -> Comparer<'_> {
        Comparer { members: [&self.members[0], &self.members[1]], ..self.basic }
    }

    fn tolerant(&self) -> Option<Comparer<'_>> {
        self.tolerance.map(|_| Comparer { tolerance: self.tolerance, ..self.exact() })
    }

    /// Whether any two `Ending::Error`s agree, whatever follows that byte.
    pub fn any_errors_agree(&self) -> bool {
        self.errors.all_agree() && self.watched.is_empty()
    }

    /// The relative and the absolute tolerance, with `over = "reals"`.
    pub fn reals(&self) -> Option<(f64, f64)> {
        let tolerance = self.tolerance.filter(|_| self.over_reals)?;
        Some((tolerance.relative, tolerance.absolute))
    }

    pub fn judge(&self, input: &Value, upstream: &Outcome, port: &Outcome) -> Agreement {
        if upstream.failure_kind().is_some_and(FailureKind::is_exhaustion) {
            return Agreement::Exhausted;
        }
        let agree = |comparer| {
            self.results_agree(comparer, upstream, port) && self.odd_argument(comparer, input, upstream, port).is_none()
        };
        if agree(self.exact()) {
            Agreement::Same
        } else if self.tolerant().is_some_and(agree) {
            Agreement::WithinTolerance
        } else {
            Agreement::Differ
        }
    }

    fn results_agree(&self, comparer: Comparer<'_>, upstream: &Outcome, port: &Outcome) -> bool {
        match (&upstream.result, &port.result) {
            (Ok(a), Ok(b)) => comparer.agree(a, b, self.unordered.field("returned")),
            (Err(a), Err(b)) if !a.defect && !b.defect => match (a.kind, b.kind) {
                (FailureKind::Error, FailureKind::Error) => self.errors.agree(comparer, a, b),
                (FailureKind::Error, FailureKind::Panic) => !self.port_is_fallible,
                (FailureKind::Panic, FailureKind::Panic) => true,
                _ => false,
            },
            _ => false,
        }
    }

    /// The first watched argument that the sides left differently. Each took it in a shape of its own, so two that
    /// are unalike count only if a side changed one.
    fn odd_argument(&self, comparer: Comparer<'_>, input: &Value, upstream: &Outcome, port: &Outcome) -> Option<usize> {
        let mut arguments = upstream.arguments.iter().zip(&port.arguments).enumerate();
        arguments.position(|(at, ((name, a), (_, b)))| {
            !comparer.agree(a, b, self.unordered.field("changed").field(name))
                && (self.is_changed(0, input, at, a) || self.is_changed(1, input, at, b))
        })
    }

    /// Whether `side` left its watched argument number `at` otherwise than it got it.
    pub fn is_changed(&self, side: usize, input: &Value, at: usize, argument: &Value) -> bool {
        let given = self.projections[side].adapt(input);
        match self.watched.get(at).and_then(|&position| given.children().nth(position)) {
            Some(Value::Absent) => *argument != Value::Absent && *argument != Value::Null,
            Some(given) => {
                let through_json = [false, self.basic.through_json[side]];
                let comparer = Comparer { members: [&self.members[side][..]; 2], through_json, ..self.basic };
                !comparer.agree(given, argument, Unordered::NOWHERE)
            }
            None => true,
        }
    }

    /// Where two outcomes first differ, if that is inside a value or in an argument.
    pub fn first_difference(&self, input: &Value, upstream: &Outcome, port: &Outcome) -> Option<Place> {
        let comparer = self.tolerant().unwrap_or(self.exact());
        if self.results_agree(comparer, upstream, port) {
            let at = self.odd_argument(comparer, input, upstream, port)?;
            let ((name, a), (_, b)) = (&upstream.arguments[at], &port.arguments[at]);
            let unordered = self.unordered.field("changed").field(name);
            return Some(place::find(comparer, format!("changed.{name}"), a, b, unordered));
        }
        let (a, b) = (upstream.result.as_ref().ok()?, port.result.as_ref().ok()?);
        Some(place::find(comparer, "returned".into(), a, b, self.unordered.field("returned")))
            .filter(|place| place.path != "returned")
    }
}
