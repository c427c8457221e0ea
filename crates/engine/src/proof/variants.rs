//! What mutation testing needs of a side's model: its test against the real code, and an input on
//! which a changed copy of it behaves otherwise.

use super::fidelity::{Comparison, Fidelity, with_itself};
use super::types::parameter_shapes;
use super::{IN_DOMAIN, Models};
use crate::oracle::{PairExecutor, RunOptions};
use crate::pair::{Compare, Pair};
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Interpreter, Program, Stuck};
use twinfuzz_side::{BuildContext, Side, Unsupported};
use twinfuzz_solver::prover::{Claim, Solver, Work};
use twinfuzz_value::Value;

/// The most steps of one run of a model.
const FUEL: u64 = 50_000;

/// One side of a pair, compared with itself.
pub struct SideModel<'a> {
    /// The pair with this side in both places, and of its expressions only `assume`.
    alone: Pair,
    side: usize,
    pub program: Program,
    context: &'a BuildContext,
}

/// Why a model is not to be used.
pub enum Distrust {
    /// It ends otherwise than the real code on this input.
    Mismatch(Value),
    /// It could not be compared with the real code, for the reason in this clause.
    Untested(String),
}

impl<'a> SideModel<'a> {
    pub fn new(pair: &Pair, side: usize, program: Program, context: &'a BuildContext) -> Self {
        let mut alone = with_itself(pair, side);
        // An input is of use only if it shows a change beyond the pair's tolerances.
        alone.compare = Compare {
            errors: Vec::new(),
            ..pair.compare.clone()
        };
        Self {
            alone,
            side,
            program,
            context,
        }
    }

    pub fn side(&self) -> &Side {
        &self.alone.upstream
    }

    fn beside(&self, changed: &Program) -> Result<Result<Models<'_>, Unsupported>> {
        let both = vec![self.program.clone(), changed.clone()];
        Models::join(&self.alone, Ok(both), self.context)
    }

    /// Runs the model against the real code. A run ends at code that is not modelled, and a model in
    /// which all runs do is still of use for the pieces around that code.
    pub fn test(&self, executor: &mut PairExecutor, inputs: &[Value]) -> Result<Option<Distrust>> {
        let models = match self.beside(&self.program)? {
            Ok(models) => models,
            Err(Unsupported { reason, .. }) => {
                return Ok(Some(Distrust::Untested(format!("it cannot run {reason}"))));
            }
        };
        let options = RunOptions {
            report_all: true,
            ..RunOptions::default()
        };
        let interpreter = Interpreter::new(&models.program, FUEL);
        let mut fidelity = Fidelity::of(&models, 0);
        let mut reaches_unmodelled = false;
        for trial in executor.run(inputs, &options)?.trials {
            let input = &inputs[trial.index];
            let Some((outcomes, arguments)) = trial.outcomes.zip(models.arguments_of(input)) else {
                continue;
            };
            let real = &outcomes[self.side];
            match fidelity.compare(&models, &interpreter, (input, &arguments), real) {
                Comparison::Differs(..) | Comparison::Stuck(Stuck::Fault(_)) => {
                    return Ok(Some(Distrust::Mismatch(input.clone())));
                }
                Comparison::Stuck(Stuck::Unknown(_)) => reaches_unmodelled = true,
                _ => {}
            }
        }
        let reason = match (fidelity.matched, fidelity.ended) {
            (0, 0) if reaches_unmodelled => return Ok(None),
            (0, 0) => "it came to no end on any known input",
            (matched, ended) if 2 * matched <= ended => "too few of its results are the code's",
            _ => return Ok(None),
        };
        Ok(Some(Distrust::Untested(reason.into())))
    }

    /// Asks for an input of the domain on which the changed program's outcome is another.
    pub fn distinguish(
        &self,
        changed: &Program,
        solver: &Solver,
        work: &Work,
    ) -> Result<Option<Value>> {
        match self.beside(changed)? {
            Ok(models) => counterexample(&models, solver, work, self.context),
            Err(_) => Ok(None),
        }
    }
}

/// Asks for an input on which the claim about the models fails.
pub fn counterexample(
    models: &Models<'_>,
    solver: &Solver,
    work: &Work,
    context: &BuildContext,
) -> Result<Option<Value>> {
    let claim = Claim {
        program: &models.program,
        domain: IN_DOMAIN,
        shapes: parameter_shapes(models.pair),
        over_reals: models.pair.compare.over_reals,
    };
    let arguments = solver.refute(&claim, work, &context.control)?;
    Ok(arguments.and_then(|it| models.input_of(it)))
}
