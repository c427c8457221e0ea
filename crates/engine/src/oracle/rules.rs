//! Whether two outcomes of one pair agree: the table in docs/values.md.

use super::errors::ErrorRules;
use super::facets;
use super::path;
use super::path::DiffPath;
use super::unordered::Unordered;
use super::values::Comparer;
use crate::pair::{EnumConflict, Pair, Projection, Tolerance};
use twinfuzz_executor::protocol::Shortcuts;
use twinfuzz_side::Execution;
use twinfuzz_value::{ClassMember, Failure, FailureCause, FailureKind, Outcome, Value};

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
    /// Without the tolerance and what the signatures declare.
    basic: Comparer<'static>,
    tolerance: Option<Tolerance>,
    members: [Vec<(String, Value)>; 2],
    optional_properties: [Vec<ClassMember>; 2],
    enum_conflicts: Vec<EnumConflict>,
    is_strict: bool,
    over_reals: bool,
    errors: ErrorRules,
    port_is_fallible: bool,
    ships_overflow_checks: [bool; 2],
    unordered: Unordered,
    projections: [Projection; 2],
    parameters: Vec<String>,
    watches_arguments: bool,
}

impl Rules {
    pub fn of(pair: &Pair) -> Self {
        let sides = [&pair.upstream, pair.port.as_ref().unwrap_or(&pair.upstream)];
        let languages = sides.map(|side| side.language);
        let basic = Comparer {
            python: languages.map(|language| language.quirks.is_dynamic),
            text_is_list: sides
                .iter()
                .any(|side| matches!(side.execution, Execution::Process { .. })),
            through_json: languages.map(|language| language.quirks.speaks_json),
            ..Comparer::default()
        };
        let compare = &pair.compare;
        let has_tolerance = compare.over_reals || compare.floats != Tolerance::default();
        let signatures = sides.map(|side| side.signature.as_ref());
        let is_strict = pair.is_all_dynamic();
        let mut optional_properties = signatures.map(|it| {
            it.map(|it| it.derived_properties.clone())
                .unwrap_or_default()
        });
        if is_strict {
            // A Python port can keep every property that upstream's callers use.
            optional_properties[0].clear();
        }
        let declared_errors =
            signatures.map(|it| it.map(|it| it.errors.clone()).unwrap_or_default());
        Self {
            basic,
            tolerance: has_tolerance.then_some(compare.floats),
            members: signatures.map(|it| it.map(|it| it.members.clone()).unwrap_or_default()),
            optional_properties,
            enum_conflicts: pair.enum_conflicts.clone(),
            is_strict,
            over_reals: compare.over_reals,
            errors: ErrorRules::new(languages, compare.errors.clone(), declared_errors),
            port_is_fallible: signatures[1].is_some_and(|signature| signature.fallible),
            ships_overflow_checks: sides.map(|side| side.ships_overflow_checks),
            unordered: Unordered::of(&compare.unordered),
            projections: pair.projections.clone(),
            parameters: pair.parameters().to_vec(),
            watches_arguments: pair.watch != 0,
        }
    }

    fn exact(&self) -> Comparer<'_> {
        Comparer {
            members: self.members.each_ref().map(Vec::as_slice),
            optional_properties: self.optional_properties.each_ref().map(Vec::as_slice),
            enum_conflicts: &self.enum_conflicts,
            is_strict: self.is_strict,
            ..self.basic
        }
    }

    fn tolerant(&self) -> Option<Comparer<'_>> {
        self.tolerance.map(|_| Comparer {
            tolerance: self.tolerance,
            ..self.exact()
        })
    }

    /// What a worker may take for an agreement before it has met any pair of errors.
    pub fn shortcuts(&self) -> Shortcuts {
        let (equal_values, equal_errors) = (
            self.enum_conflicts.is_empty(),
            self.errors.namesakes_agree(),
        );
        Shortcuts {
            equal_values,
            equal_errors,
            ..Shortcuts::default()
        }
    }

    /// For two outcomes that agree: their key for `Shortcuts`, if all pairs of errors with that key agree.
    pub fn key_of_agreeing_errors(&self, outcomes: [&Outcome; 2]) -> Option<u64> {
        let (upstream, port) = (outcomes[0].failure()?, outcomes[1].failure()?);
        let are_errors = [upstream.kind, port.kind] == [FailureKind::Error; 2];
        if self.watches_arguments || !are_errors || !self.errors.ignore_fields(upstream, port) {
            return None;
        }
        let mut encoded = [Vec::new(), Vec::new()];
        outcomes
            .iter()
            .zip(&mut encoded)
            .for_each(|(outcome, bytes)| outcome.encode(bytes));
        Some(Shortcuts::key_of([&encoded[0], &encoded[1]]))
    }

    /// The relative and the absolute tolerance, with `over = "reals"`.
    pub fn reals(&self) -> Option<(f64, f64)> {
        let tolerance = self.tolerance.filter(|_| self.over_reals)?;
        Some((tolerance.relative, tolerance.absolute))
    }

    pub fn judge(&self, input: &Value, upstream: &Outcome, port: &Outcome) -> Agreement {
        if upstream
            .failure_kind()
            .is_some_and(FailureKind::is_exhaustion)
        {
            return Agreement::Exhausted;
        }
        let agree = |comparer| {
            self.results_agree(comparer, upstream, port)
                && self.odd_facet(comparer, upstream, port).is_none()
                && self.odd_argument(comparer, input, upstream, port).is_none()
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
            (Err(a), Err(b)) => self.failures_agree(comparer, a, b),
            _ => false,
        }
    }

    fn failures_agree(&self, comparer: Comparer<'_>, upstream: &Failure, port: &Failure) -> bool {
        let causes = [upstream.cause, port.cause];
        // What ships would wrap around and go on, so such a panic is no refusal.
        let wraps = [0, 1].map(|side| {
            causes[side] == FailureCause::OverflowCheck && !self.ships_overflow_checks[side]
        });
        if wraps.contains(&true) {
            return causes == [FailureCause::OverflowCheck; 2];
        }
        match (upstream.kind, port.kind) {
            _ if causes.contains(&FailureCause::Defect) => false,
            (FailureKind::Error, FailureKind::Error) => self.errors.agree(comparer, upstream, port),
            (FailureKind::Error, FailureKind::Panic) => !self.port_is_fallible,
            (FailureKind::Panic, FailureKind::Panic) => true,
            _ => false,
        }
    }

    fn odd_facet(
        &self,
        comparer: Comparer<'_>,
        upstream: &Outcome,
        port: &Outcome,
    ) -> Option<DiffPath> {
        facets::first_difference(comparer, [&upstream.facets, &port.facets], &self.unordered)
    }

    /// The first watched argument that the sides left differently. Each took it in a shape of its own, so two that
    /// are unalike count only if a side changed one.
    fn odd_argument(
        &self,
        comparer: Comparer<'_>,
        input: &Value,
        upstream: &Outcome,
        port: &Outcome,
    ) -> Option<usize> {
        upstream
            .arguments
            .iter()
            .zip(&port.arguments)
            .position(|((name, a), (_, b))| {
                !comparer.agree(a, b, self.unordered.field("changed").field(name))
                    && (self.is_changed(0, input, name, a) || self.is_changed(1, input, name, b))
            })
    }

    /// Whether `side` left the argument of this name otherwise than it got it.
    pub fn is_changed(&self, side: usize, input: &Value, name: &str, argument: &Value) -> bool {
        let given = self.projections[side].adapt(input);
        let position = self
            .parameters
            .iter()
            .position(|parameter| parameter == name);
        match position.and_then(|position| given.children().nth(position)) {
            Some(Value::Absent) => *argument != Value::Absent && *argument != Value::Null,
            Some(given) => {
                let through_json = [false, self.basic.through_json[side]];
                let comparer = Comparer {
                    members: [&self.members[side][..]; 2],
                    through_json,
                    ..self.basic
                };
                !comparer.agree(given, argument, Unordered::NOWHERE)
            }
            None => true,
        }
    }

    /// Where two outcomes first differ, if that is inside a value or in an argument.
    pub fn first_difference(
        &self,
        input: &Value,
        upstream: &Outcome,
        port: &Outcome,
    ) -> Option<DiffPath> {
        let comparer = self.tolerant().unwrap_or(self.exact());
        if self.results_agree(comparer, upstream, port) {
            let Some(at) = self.odd_argument(comparer, input, upstream, port) else {
                return self.odd_facet(comparer, upstream, port);
            };
            let ((name, a), (_, b)) = (&upstream.arguments[at], &port.arguments[at]);
            let unordered = self.unordered.field("changed").field(name);
            return Some(path::find(
                comparer,
                format!("changed.{name}"),
                a,
                b,
                unordered,
            ));
        }
        let (a, b) = (upstream.result.as_ref().ok()?, port.result.as_ref().ok()?);
        Some(path::find(
            comparer,
            "returned".into(),
            a,
            b,
            self.unordered.field("returned"),
        ))
        .filter(|place| place.path != "returned")
    }
}
