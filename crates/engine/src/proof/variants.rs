//! What mutation testing needs of a side's model: its test against the real code, and an input on
//! which a changed copy of it behaves otherwise.

use super::fidelity::Fidelity;
use super::types::parameter_shapes;
use super::{IN_DOMAIN, Models, RUNS};
use crate::oracle::{PairExecutor, RunOptions};
use crate::pair::Pair;
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Ending, Interpreter, Program, Stuck};
use twinfuzz_side::{BuildContext, Side};
use twinfuzz_solver::prover::{Claim, Solver, Work};
use twinfuzz_value::{FailureKind, Value};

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

impl<'a> SideModel<'a> {
    pub fn new(pair: &Pair, side: usize, program: Program, context: &'a BuildContext) -> Self {
        let mut alone = pair.clone();
        alone.upstream = pair.sides().nth(side).unwrap_or(&pair.upstream).clone();
        alone.port = Some(alone.upstream.clone());
        alone.projections = [side; 2].map(|it| pair.projections[it].clone());
        alone.enum_conflicts.clear();
        alone.compare.errors.clear();
        alone.deviations.clear();
        alone.ensure = None;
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

    fn beside(&self, changed: &Program) -> Result<Option<Models<'_>>> {
        let both = vec![self.program.clone(), changed.clone()];
        Ok(Models::join(&self.alone, Ok(both), self.context)?.ok())
    }

    /// The first of the inputs on which the model ends, and otherwise than the real code.
    pub fn mismatch(&self, executor: &mut PairExecutor, inputs: &[Value]) -> Result<Option<Value>> {
        let Some(models) = self.beside(&self.program)? else {
            return Ok(None);
        };
        let options = RunOptions {
            report_all: true,
            ..RunOptions::default()
        };
        let interpreter = Interpreter::new(&models.program, FUEL);
        let fidelity = Fidelity::of(&models, 0);
        for trial in executor.run(inputs, &options)?.trials {
            let input = &inputs[trial.index];
            let Some((outcomes, arguments)) = trial.outcomes.zip(models.arguments_of(input)) else {
                continue;
            };
            let real = &outcomes[self.side];
            let matches = match interpreter.run(RUNS[0], arguments).map(|run| run.ending) {
                _ if real.failure_kind().is_some_and(FailureKind::is_exhaustion) => true,
                Ok(Ending::Returned(result)) => {
                    let model = models.outcome_of(0, &result);
                    fidelity.is_rounded || model.is_some_and(|it| fidelity.holds(input, &it, real))
                }
                Ok(Ending::Raised(..)) | Err(Stuck::Fault(_)) => false,
                Err(Stuck::Unknown(_) | Stuck::Exhausted) => true,
            };
            if !matches {
                return Ok(Some(input.clone()));
            }
        }
        Ok(None)
    }

    /// Asks for an input of the domain on which the changed program's outcome is another.
    pub fn distinguish(
        &self,
        changed: &Program,
        solver: &Solver,
        work: &Work,
    ) -> Result<Option<Value>> {
        match self.beside(changed)? {
            Some(models) => counterexample(&models, solver, work, self.context),
            None => Ok(None),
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
