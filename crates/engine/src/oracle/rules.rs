//! Says whether two outcomes of one pair agree: the table "When two outcomes agree" in
//! docs/values.md.
//!
//! Two outcomes agree if their results, their facets and the arguments that they changed all do.

use super::agreement::Agreement;
use super::diff_path::{self, DiffPath};
use super::errors::{ErrorRules, FieldRule};
use super::facets;
use super::sequences;
use super::unordered::Unordered;
use super::values::Comparator;
use crate::pair::object::{Object, Step};
use crate::pair::{EnumConflict, Pair, Projection, Tolerance};
use std::sync::Arc;
use twinfuzz_executor::protocol::Shortcuts;
use twinfuzz_side::Execution;
use twinfuzz_side::process::Protocol;
use twinfuzz_value::{ClassMember, Failure, FailureCause, FailureKind, Outcome, Value};

/// The oracle of one pair: all that its languages, signatures and manifest say about agreement.
#[derive(Clone)]
pub struct Oracle {
    /// What the two languages alone decide. [`Self::exact`] adds what the signatures declare.
    base: Comparator<'static>,
    tolerance: Option<Tolerance>,
    members: [Vec<(String, Value)>; 2],
    optional_properties: [Vec<ClassMember>; 2],
    enum_conflicts: Vec<EnumConflict>,
    is_strict: bool,
    over_reals: bool,
    errors: ErrorRules,
    /// Whether the port can return an error, so that a panic is no way for it to refuse an input.
    port_is_fallible: bool,
    /// Whether the side's errors are statuses, for which the other side can only return null.
    status_is_null: [bool; 2],
    ships_overflow_checks: [bool; 2],
    unordered: Unordered,
    projections: [Projection; 2],
    parameters: Vec<String>,
    watches_arguments: bool,
    /// It is set if the sides are classes.
    pub(super) sequences: Option<SequenceOracle>,
}

/// The oracles of two classes.
#[derive(Clone)]
pub(super) struct SequenceOracle {
    pub object: Arc<Object>,
    /// One for each of the object's methods.
    methods: Vec<Oracle>,
}

impl SequenceOracle {
    fn of(object: &Arc<Object>) -> Self {
        let methods = object.methods.iter().map(|it| Oracle::of(&it.pair));
        Self {
            object: object.clone(),
            methods: methods.collect(),
        }
    }

    pub fn of_step(&self, step: &Step<'_>) -> &Oracle {
        &self.methods[step.method]
    }

    /// Judges each step by the oracle of its method.
    pub fn agreements(&self, input: &Value, outcomes: [&Outcome; 2]) -> Option<Vec<Agreement>> {
        sequences::agreements(&self.object, input, outcomes, |step, upstream, port| {
            self.of_step(step).judge(step.arguments, upstream, port)
        })
    }
}

impl Oracle {
    pub fn of(pair: &Pair) -> Self {
        let sides = [&pair.upstream, pair.port.as_ref().unwrap_or(&pair.upstream)];
        let languages = sides.map(|side| side.language);
        let base = Comparator {
            is_dynamic: languages.map(|language| language.quirks.is_dynamic),
            has_one_number_type: languages.map(|language| language.quirks.has_one_number_type),
            has_plain_objects: languages.map(|language| language.quirks.has_plain_objects),
            text_is_list: sides.iter().any(|side| match &side.execution {
                Execution::Process { program, .. } => program.protocol != Protocol::Frames,
                Execution::Hosted { .. } => false,
            }),
            is_json: languages.map(|language| language.quirks.speaks_json),
            has_conventions: languages.map(|language| language.quirks.has_conventions),
            ..Comparator::default()
        };
        let compare = &pair.compare;
        let has_tolerance = compare.over_reals || compare.floats != Tolerance::default();
        let signatures = sides.map(|side| side.signature.as_ref());
        // A plain object's keys have no order to rely on, and one type of number has no kinds.
        let is_strict = pair.is_all_dynamic() && !languages[0].quirks.has_plain_objects;
        let mut optional_properties = signatures.map(|it| {
            it.map(|it| it.derived_properties.clone())
                .unwrap_or_default()
        });
        if is_strict {
            // A port in upstream's dynamic language can keep every property that upstream's callers
            // use.
            optional_properties[0].clear();
        }
        let declared_errors =
            signatures.map(|it| it.map(|it| it.errors.clone()).unwrap_or_default());
        let mut methods = pair.object.iter().flat_map(|object| &object.methods);
        Self {
            base,
            tolerance: has_tolerance.then_some(compare.floats),
            members: signatures.map(|it| it.map(|it| it.members.clone()).unwrap_or_default()),
            optional_properties,
            enum_conflicts: pair.enum_conflicts.clone(),
            is_strict,
            over_reals: compare.over_reals,
            errors: ErrorRules::new(languages, compare.errors.clone(), declared_errors),
            port_is_fallible: signatures[1].is_some_and(|signature| signature.fallible),
            status_is_null: [0, 1].map(|side| {
                let other = signatures[1 - side];
                base.has_conventions == [side == 0, side == 1]
                    && other.is_some_and(|it| !it.fallible)
            }),
            ships_overflow_checks: sides.map(|side| side.ships_overflow_checks),
            unordered: Unordered::of(&compare.unordered),
            projections: pair.projections.clone(),
            parameters: pair.parameters().to_vec(),
            watches_arguments: pair.watch != 0 || methods.any(|it| it.pair.watch != 0),
            sequences: pair.object.as_ref().map(SequenceOracle::of),
        }
    }

    /// The oracle of the call that the outcomes are of, with that call's arguments. For two
    /// functions, those are itself and `input`.
    pub fn of_call<'a>(
        &'a self,
        input: &'a Value,
        outcomes: [&Outcome; 2],
    ) -> (&'a Self, &'a Value) {
        if let Some(sequences) = &self.sequences
            && let Some(step) = sequences.object.last_step(input, outcomes)
        {
            return (sequences.of_step(&step), step.arguments);
        }
        (self, input)
    }

    fn exact(&self) -> Comparator<'_> {
        Comparator {
            members: self.members.each_ref().map(Vec::as_slice),
            optional_properties: self.optional_properties.each_ref().map(Vec::as_slice),
            enum_conflicts: &self.enum_conflicts,
            is_strict: self.is_strict,
            ..self.base
        }
    }

    fn tolerant(&self) -> Option<Comparator<'_>> {
        self.tolerance.map(|_| Comparator {
            tolerance: self.tolerance,
            ..self.exact()
        })
    }

    /// What a worker may take for an agreement before it has met any pair of errors.
    pub fn shortcuts(&self) -> Shortcuts {
        Shortcuts {
            equal_values: self.enum_conflicts.is_empty(),
            equal_errors: self.errors.namesakes_agree(),
            ..Shortcuts::default()
        }
    }

    /// Given two outcomes that agree, gives their key for [`Shortcuts`] if all pairs of errors with
    /// that key agree.
    pub fn key_of_agreeing_errors(&self, outcomes: [&Outcome; 2]) -> Option<u64> {
        let (upstream, port) = (outcomes[0].failure()?, outcomes[1].failure()?);
        let are_errors = [upstream.kind, port.kind] == [FailureKind::Error; 2];
        if self.watches_arguments
            || !are_errors
            || !self.errors.fields_are_irrelevant(upstream, port)
        {
            return None;
        }
        let encoded = outcomes.map(|outcome| {
            let mut bytes = Vec::new();
            outcome.encode(&mut bytes);
            bytes
        });
        Some(Shortcuts::key_of([&encoded[0], &encoded[1]]))
    }

    /// The relative and the absolute tolerance, if the manifest has `over = "reals"`.
    pub fn reals(&self) -> Option<(f64, f64)> {
        if !self.over_reals {
            return None;
        }
        let tolerance = self.tolerance?;
        Some((tolerance.relative, tolerance.absolute))
    }

    pub fn judge(&self, input: &Value, upstream: &Outcome, port: &Outcome) -> Agreement {
        if let Some(sequences) = &self.sequences
            && let Some(agreements) = sequences.agreements(input, [upstream, port])
        {
            return sequences::overall(&agreements);
        }
        if upstream
            .failure_kind()
            .is_some_and(FailureKind::is_exhaustion)
        {
            return Agreement::Exhausted;
        }
        let agree = |comparator| {
            self.results_agree(comparator, upstream, port)
                && self.differing_facet(comparator, upstream, port).is_none()
                && self
                    .differing_argument(comparator, input, upstream, port)
                    .is_none()
        };
        if agree(self.exact()) {
            Agreement::Same
        } else if self.tolerant().is_some_and(agree) {
            Agreement::WithinTolerance
        } else {
            Agreement::Differ
        }
    }

    fn results_agree(
        &self,
        comparator: Comparator<'_>,
        upstream: &Outcome,
        port: &Outcome,
    ) -> bool {
        match (&upstream.result, &port.result) {
            (Ok(a), Ok(b)) => comparator.agree(a, b, self.unordered.field("returned")),
            (Err(a), Err(b)) => self.rule_for(a, b).holds(comparator, a, b),
            (Err(it), Ok(Value::Null)) => self.status_is_null[0] && it.kind == FailureKind::Error,
            (Ok(Value::Null), Err(it)) => self.status_is_null[1] && it.kind == FailureKind::Error,
            _ => false,
        }
    }

    /// What the fields of two failures must do for these to agree. It goes by their kinds and names.
    pub fn rule_for(&self, upstream: &Failure, port: &Failure) -> FieldRule {
        let causes = [upstream.cause, port.cause];
        // What ships would wrap around and go on, so such a panic is no refusal.
        let wraps = [0, 1].map(|side| {
            causes[side] == FailureCause::OverflowCheck && !self.ships_overflow_checks[side]
        });
        FieldRule::ALWAYS.only_if(match (upstream.kind, port.kind) {
            _ if wraps.contains(&true) => causes == [FailureCause::OverflowCheck; 2],
            _ if causes.contains(&FailureCause::Defect) => false,
            (FailureKind::Error, FailureKind::Error) => {
                return self.errors.rule_for(upstream, port);
            }
            (FailureKind::Error, FailureKind::Panic) => !self.port_is_fallible,
            (FailureKind::Panic, FailureKind::Panic) => true,
            _ => false,
        })
    }

    fn differing_facet(
        &self,
        comparator: Comparator<'_>,
        upstream: &Outcome,
        port: &Outcome,
    ) -> Option<DiffPath> {
        facets::first_difference(
            comparator,
            [&upstream.facets, &port.facets],
            &self.unordered,
        )
    }

    /// The index of the first watched argument that the sides left differently.
    ///
    /// Each side took the argument in a shape of its own, so two that do not agree count only if a
    /// side changed one.
    fn differing_argument(
        &self,
        comparator: Comparator<'_>,
        input: &Value,
        upstream: &Outcome,
        port: &Outcome,
    ) -> Option<usize> {
        upstream
            .arguments
            .iter()
            .zip(&port.arguments)
            .position(|((name, a), (_, b))| {
                !comparator.agree(a, b, self.unordered.field("changed").field(name))
                    && (self.is_changed(0, input, name, a) || self.is_changed(1, input, name, b))
            })
    }

    /// Whether `side` changed the argument called `name`, which it left as `argument`.
    pub fn is_changed(&self, side: usize, input: &Value, name: &str, argument: &Value) -> bool {
        let given = self.projections[side].adapt(input);
        let position = self
            .parameters
            .iter()
            .position(|parameter| parameter == name);
        match position.and_then(|position| given.children().nth(position)) {
            Some(Value::Absent) => *argument != Value::Absent && *argument != Value::Null,
            Some(given) => {
                let is_json = [false, self.base.is_json[side]];
                let comparator = Comparator {
                    members: [&self.members[side][..]; 2],
                    is_json,
                    has_one_number_type: [false; 2],
                    has_plain_objects: [false, self.base.has_plain_objects[side]],
                    ..self.base
                };
                !comparator.agree(given, argument, Unordered::NOWHERE)
            }
            None => true,
        }
    }

    /// Where two outcomes first differ, if that is inside a value, in an argument or in a facet.
    pub fn first_difference(
        &self,
        input: &Value,
        upstream: &Outcome,
        port: &Outcome,
    ) -> Option<DiffPath> {
        let comparator = self.tolerant().unwrap_or(self.exact());
        if !self.results_agree(comparator, upstream, port) {
            let (Ok(a), Ok(b)) = (&upstream.result, &port.result) else {
                return None;
            };
            let unordered = self.unordered.field("returned");
            let found = diff_path::find(comparator, "returned".into(), a, b, unordered);
            // The report shows the whole results anyway.
            return (found.path != "returned").then_some(found);
        }
        let Some(at) = self.differing_argument(comparator, input, upstream, port) else {
            return self.differing_facet(comparator, upstream, port);
        };
        let (name, a) = &upstream.arguments[at];
        let (_, b) = &port.arguments[at];
        let unordered = self.unordered.field("changed").field(name);
        Some(diff_path::find(
            comparator,
            format!("changed.{name}"),
            a,
            b,
            unordered,
        ))
    }
}
