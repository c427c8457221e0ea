//! Says whether a model's outcome is that of the real code.

use super::classes::unmodelled_property;
use super::{Models, RUNS};
use crate::oracle::{Agreement, ErrorParts, Oracle};
use crate::pair::{Compare, Pair, Tolerance};
use twinfuzz_ir::{Datum, Ending, Interpreter, Node, Op, Stuck, Type};
use twinfuzz_value::{Failure, FailureKind, Outcome, Record, Value};

/// How far a model's powers of floats may be from the real ones, whose rounding is unspecified.
const POWER_TOLERANCE: Tolerance = Tolerance {
    relative: 1e-9,
    absolute: 1e-300,
};

/// A model whose powers are rounded may go another way than the code on one input in this many.
const INPUTS_PER_ROUNDED_MISMATCH: u64 = 20;

/// The judge of one side's model.
pub struct Fidelity {
    side: usize,
    /// It compares the side with itself, under none of the manifest's rules.
    oracle: Oracle,
    /// Whether the model raises a float to a power, which is exact only over the reals.
    pub is_rounded: bool,
    /// On how many inputs both the model and the code came to an end, and on how many to the same.
    pub ended: u64,
    pub matched: u64,
}

/// What one input shows of a model.
pub(super) enum Comparison {
    Same,
    /// The code gave no answer, or rounding may be why the outcomes differ.
    Inconclusive,
    /// The model did not come to an end, or lacks a part of the result.
    Stuck(Stuck),
    /// With the model's result, and its outcome if that can be read.
    Differs(Datum, Option<Box<Outcome>>),
}

/// The pair with one side in both places, and none of the manifest's rules of comparison.
pub(super) fn with_itself(pair: &Pair, side: usize) -> Pair {
    let mut alone = pair.clone();
    alone.upstream = pair.sides().nth(side).unwrap_or(&pair.upstream).clone();
    // A model lacks the properties that are computed from an object's fields. The oracle lets the
    // port have such, so the real code takes that place.
    alone.port = Some(alone.upstream.clone());
    alone.projections = [side; 2].map(|it| pair.projections[it].clone());
    alone.enum_conflicts.clear();
    alone.compare = Compare::default();
    alone.deviations.clear();
    alone.ensure = None;
    alone
}

/// Runs one of the claim's functions, none of which may raise.
pub(super) fn result_of(
    interpreter: &Interpreter<'_>,
    function: &str,
    arguments: &[Datum],
) -> Result<Datum, Stuck> {
    match interpreter.run(function, arguments.to_vec())?.ending {
        Ending::Returned(result) => Ok(result),
        Ending::Raised(failure, _) => Err(Stuck::Fault(format!("{function} raises {failure}"))),
    }
}

impl Fidelity {
    pub fn of(models: &Models<'_>, side: usize) -> Self {
        let mut is_rounded = false;
        for function in &models.sides[side].functions {
            function.body.visit(&mut |expr| {
                is_rounded |= matches!(
                    (&expr.node, &expr.ty),
                    (Node::Apply(Op::Power, _), Type::Float(_))
                );
            });
        }
        let mut alone = with_itself(models.pair, side);
        if is_rounded {
            alone.compare.floats = POWER_TOLERANCE;
        }
        Self {
            side,
            oracle: Oracle::of(&alone),
            is_rounded,
            ended: 0,
            matched: 0,
        }
    }

    /// Runs the model on an input whose real outcome is known.
    pub(super) fn compare(
        &mut self,
        models: &Models<'_>,
        interpreter: &Interpreter<'_>,
        (input, arguments): (&Value, &[Datum]),
        real: &Outcome,
    ) -> Comparison {
        if real.failure_kind().is_some_and(FailureKind::is_exhaustion) {
            return Comparison::Inconclusive;
        }
        let result = match result_of(interpreter, RUNS[self.side], arguments) {
            Ok(result) => result,
            Err(stuck) => return Comparison::Stuck(stuck),
        };
        self.ended += 1;
        let model = models.outcome_of(self.side, &result);
        if model.iter().any(|it| self.holds(input, it, real)) {
            self.matched += 1;
            return Comparison::Same;
        }
        if let Some(property) = model.as_ref().and_then(|it| unmodelled_property(it, real)) {
            return Comparison::Stuck(Stuck::Unknown(property));
        }
        let allowed = 1 + self.ended.max(1000) / INPUTS_PER_ROUNDED_MISMATCH;
        if self.is_rounded && self.ended - self.matched <= allowed {
            return Comparison::Inconclusive;
        }
        Comparison::Differs(result, model.map(Box::new))
    }

    pub fn holds(&self, input: &Value, model: &Outcome, real: &Outcome) -> bool {
        let results_match = match (&model.result, &real.result) {
            (Ok(model), Ok(real)) => self.values_match(model, real),
            (Err(model), Err(real)) => self.failures_match(model, real),
            _ => false,
        };
        let is_left_alike = |(name, real): &(String, Value)| {
            match model.arguments.iter().find(|it| it.0 == *name) {
                // An argument that was left out is nobody's to see.
                Some(_) if *real == Value::Absent => true,
                Some((_, model)) => self.values_match(model, real),
                None => !self.oracle.is_changed(1, input, name, real),
            }
        };
        results_match && real.arguments.iter().all(is_left_alike)
    }

    fn values_match(&self, model: &Value, real: &Value) -> bool {
        let [model, real] = [model, real].map(|it| Outcome::of(Ok(it.clone())));
        self.oracle.judge(&Value::Null, &model, &real) <= Agreement::WithinTolerance
    }

    /// Two failures match only in all that any oracle could ask about.
    fn failures_match(&self, model: &Failure, real: &Failure) -> bool {
        let [ours, theirs] = [model, real].map(ErrorParts::of);
        let has_partner = |(at, (name, value)): (usize, &(Option<&str>, &Value))| {
            let partner = match name {
                Some(_) => theirs.fields.iter().find(|it| it.0 == *name),
                None => theirs.fields.get(at).filter(|it| it.0.is_none()),
            };
            let [ours, theirs] = [Some(*value), partner.map(|it| it.1)].map(|it| it.map(untexted));
            ours.zip(theirs)
                .is_some_and(|(a, b)| self.values_match(&a, &b))
        };
        (model.kind, model.cause) == (real.kind, real.cause)
            && ours.names == theirs.names
            && ours.fields.len() == theirs.fields.len()
            && ours.fields.iter().enumerate().all(has_partner)
    }
}

/// The field of an error without its texts, which a model need not get right.
fn untexted(field: &Value) -> Value {
    let all = |items: &[Value]| items.iter().map(untexted).collect();
    match field {
        Value::Text(_) => Value::Text(String::new()),
        Value::List(items) => Value::List(all(items)),
        Value::Record(record) => Value::Record(Record {
            of: record.of.clone(),
            values: all(&record.values),
        }),
        Value::Variant(name, Some(payload)) => {
            Value::Variant(name.clone(), Some(Box::new(untexted(payload))))
        }
        other => other.clone(),
    }
}
