//! One attempt to prove a pair: test the models, ask the solver, and replay what it answers.

use super::classes::{ClassPart, class_parts};
use super::domain::with_implied_lengths;
use super::testing::{FUEL, Objection, Tester, brief};
use super::types::parameter_shapes;
use super::writer::Writer;
use super::{CLAIM, IN_DOMAIN, ModelTests, Models, Proof, ProofStatus};
use crate::oracle::Judgement;
use crate::search::{Generator, Search};
use crate::timing::timed;
use std::time::{Duration, Instant};
use tracing::{debug, debug_span};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Datum, Ending, Expr, Interpreter, Node, Program, Type};
use twinfuzz_side::Unsupported;
use twinfuzz_solver::prover::{Claim, Decision, Solver};
use twinfuzz_value::Value;

/// How many inputs run in one batch.
const CHUNK: usize = 100;
/// How many of the inputs that look wrong are handed to the search.
const MOST_LEADS: usize = 4;
/// A question that only looks for an input to test on gets one part in this many of the time.
const SIDE_QUESTION_SHARE: u32 = 5;

/// What the gate asks of a proof.
pub struct ProofJob<'a> {
    pub models: &'a Models<'a>,
    pub control: &'a Control,
    /// Without one, the models are only tested.
    pub solver: Option<&'a Solver>,
    /// The solver's time.
    pub time: Duration,
    /// The stored inputs and the search's corpus. The models are tested on all of them.
    pub known: &'a [Value],
    /// The most new inputs that they are tested on, and the time after which no more are made.
    pub fresh: u64,
    pub fresh_time: Duration,
    pub seed: u64,
}

pub struct ProofResults {
    /// It stands unless the search has a difference.
    pub proof: Proof,
    pub models: ModelTests,
    /// What twinfuzz got wrong.
    pub fault: Option<String>,
    /// How many inputs the real code ran on.
    pub executions: u64,
}

struct Attempt<'a, 's> {
    job: &'a ProofJob<'a>,
    search: &'a mut Search<'s>,
    tester: Tester<'a>,
}

/// Each input on which the real sides differ goes to `search`, which confirms and shrinks it.
pub fn prove(job: &ProofJob<'_>, search: &mut Search<'_>) -> Result<ProofResults> {
    let tester = Tester::new(job.models, job.control);
    let mut attempt = Attempt {
        job,
        search,
        tester,
    };
    timed(debug_span!("model_tests"), || attempt.test_models())?;
    let mut proof = timed(debug_span!("solver"), || attempt.decide())?;
    let tester = attempt.tester;
    let mut fault = None;
    match tester.objection {
        Some(Objection::State(message)) => proof = Proof::unknown(message),
        Some(Objection::Fault(message)) => {
            proof = Proof::unknown(format!("This is twinfuzz's own fault. {message}"));
            fault = Some(message);
        }
        None => {}
    }
    let models = ModelTests {
        upstream: tester.tests[0],
        port: tester.tests.get(1).copied(),
    };
    debug!(
        status = proof.status.word(),
        proof.message,
        ?models,
        "tried a proof"
    );
    Ok(ProofResults {
        proof,
        models,
        fault,
        executions: tester.executions,
    })
}

impl Attempt<'_, '_> {
    fn test_models(&mut self) -> Result<()> {
        let job = self.job;
        let step = "testing the models against the real code";
        job.control.report(Progress::Step(step.into()));
        let mut known = job.known;
        while !known.is_empty() && self.tester.objection.is_none() {
            let ran = self.test(&known[..known.len().min(CHUNK)])?.len();
            known = &known[ran.max(1)..];
        }
        let mut generator = Generator::new(job.models.pair)?;
        let started = Instant::now();
        for first in (0..job.fresh).step_by(CHUNK) {
            let is_late = first > 0 && started.elapsed() > job.fresh_time;
            if is_late || self.is_settled() {
                break;
            }
            let numbers = first..job.fresh.min(first + CHUNK as u64);
            let inputs = Vec::from_iter(numbers.map(|it| generator.input(job.seed ^ (it << 32))));
            // A side has hung if some did not run, and would likely hang again.
            if self.test(&inputs)?.len() < inputs.len() {
                break;
            }
        }
        Ok(())
    }

    fn test(&mut self, inputs: &[Value]) -> Result<Vec<Judgement>> {
        let judgements = self.tester.test(self.search.executor(), inputs)?;
        let mut leads = std::mem::take(&mut self.tester.leads);
        if !self.search.has_differences() {
            leads.truncate(MOST_LEADS);
            self.search.triage(&leads)?;
        }
        Ok(judgements)
    }

    /// Whether no answer of the solver could change the result.
    fn is_settled(&self) -> bool {
        self.search.has_differences() || self.tester.objection.is_some()
    }

    fn decide(&mut self) -> Result<Proof> {
        if self.is_settled() {
            let message = "The search found an input on which the real code fails the claim.";
            return Ok(Proof::new(ProofStatus::Refuted, message));
        }
        let Some(solver) = self.job.solver else {
            let message = "The models were only tested, as the solver had no time.";
            return Ok(self.unmodelled().unwrap_or(Proof::unknown(message)));
        };
        let step = Progress::Step(format!("asking {}", solver.name));
        self.job.control.report(step);
        let shown = format!("{} showed that {}", solver.name, self.statement());
        let proof = match self.ask(solver, &self.job.models.program, self.job.time)? {
            Decision::Proved => {
                let message = format!("{shown} on every input of the domain.");
                Proof::new(ProofStatus::Proved, message)
            }
            Decision::Bounded(bounds) => {
                Proof::bounded(&format!("{shown} on every input"), &bounds)
            }
            Decision::Refuted(arguments) => return self.replay(solver, arguments),
            Decision::Unknown(reason) => {
                let gave_up = Proof::unknown(format!("Nothing is decided: {reason}."));
                return Ok(self.unmodelled().unwrap_or(gave_up));
            }
            Decision::Unsupported { reason, file, line } => {
                return Ok(Proof::unsupported(Unsupported { reason, file, line }));
            }
            Decision::EmptyDomain if self.tester.claims > 0 && !self.is_over_reals() => {
                return Ok(self.fault("It takes the domain for empty, which real inputs are in."));
            }
            Decision::EmptyDomain => {
                return Ok(Proof::unknown(
                    "The domain is empty, so there is nothing to prove. No input meets `assume`.",
                ));
            }
        };
        self.confirm(solver, proof)
    }

    fn ask(&self, solver: &Solver, program: &Program, time: Duration) -> Result<Decision> {
        let shapes = parameter_shapes(self.job.models.pair).iter();
        let claim = Claim {
            program,
            domain: IN_DOMAIN,
            shapes: &Vec::from_iter(shapes.map(with_implied_lengths)),
            over_reals: self.is_over_reals(),
        };
        let decision = solver.decide(&claim, time, self.job.control)?;
        debug!(?decision, "the solver answered");
        Ok(decision)
    }

    fn is_over_reals(&self) -> bool {
        self.job.models.pair.compare.over_reals
    }

    /// What the claim says, as a clause.
    fn statement(&self) -> String {
        let pair = self.job.models.pair;
        let agree = match pair.deviations[..] {
            [] => "the sides agree",
            _ => "the sides agree or deviate as declared",
        };
        let parts = [
            pair.port.as_ref().map(|_| agree),
            pair.ensure.as_ref().map(|_| "`ensure` holds"),
        ];
        let statement = Vec::from_iter(parts.into_iter().flatten()).join(" and ");
        match self.is_over_reals() {
            true => format!("{statement}, over the reals,"),
            false => statement,
        }
    }

    fn fault(&mut self, message: &str) -> Proof {
        let objection = Objection::Fault(message.into());
        self.tester.objection.get_or_insert(objection);
        Proof::unknown(message)
    }

    /// The result if an input has reached code that is not modelled.
    fn unmodelled(&self) -> Option<Proof> {
        let reason = self.tester.unmodelled.clone()?;
        let models = self.job.models;
        let is_it = |expr: &Expr| matches!(&expr.node, Node::Unknown(it) if it.reason == reason);
        // The model of a library function has no lines, so its call stands for it.
        let leads_to_it = |expr: &Expr| {
            let mut is_found = is_it(expr);
            if let Node::Call(name, _) = &expr.node
                && let Some(callee) = models.program.function(name).filter(|it| it.file.is_none())
            {
                let program = &models.program;
                program.visit_through_calls(&callee.body, &mut |it| is_found |= is_it(it));
            }
            is_found
        };
        let mut place = None;
        for function in models
            .program
            .functions
            .iter()
            .filter(|it| it.file.is_some())
        {
            function.body.visit(&mut |expr| {
                if leads_to_it(expr) {
                    place.get_or_insert((function, expr.at));
                }
            });
        }
        // What no code has is a part of a result. A manifest's expression is named by its reason.
        let mut is_code = false;
        for function in &models.program.functions {
            function.body.visit(&mut |it| is_code |= is_it(it));
        }
        let place = place.or((!is_code).then(|| (models.sides[0].entry_function(), None)));
        let file = place.and_then(|(function, _)| function.file.clone());
        let line = place.and_then(|(function, at)| Some(at.or(function.at)?.line));
        Some(Proof::unsupported(Unsupported { reason, file, line }))
    }

    /// A proof counts only if nothing that was seen of the real code speaks against it, and if
    /// something was seen.
    fn confirm(&mut self, solver: &Solver, proof: Proof) -> Result<Proof> {
        let models = self.job.models;
        if self.tester.claims == 0 {
            let never = models.claiming(Writer::new(&models.parameters), Expr::bool(false));
            self.test_on_counterexample(solver, &never)?;
        }
        let unseen = self.unseen_class(solver, &proof)?;
        if let Some(unmodelled) = self.unmodelled() {
            return Ok(unmodelled);
        }
        if let Some(input) = self
            .tester
            .overstrict
            .as_ref()
            .filter(|_| !self.is_over_reals())
        {
            return Ok(too_strict(input));
        }
        if self.tester.claims == 0 {
            return Ok(Proof::unknown(
                "The solver found no difference, but the models could not be tested on any input \
                 of the domain. Store one in corpora/.",
            ));
        }
        Ok(unseen.map_or(proof, |ty| {
            Proof::unknown(format!(
                "The solver found no difference, but no input gave agreeing results with the part \
                 {ty}, whose class only the real code shows. Store such an input in corpora/."
            ))
        }))
    }

    /// A part of a result that some input may give, and that the oracle has not seen.
    fn unseen_class(&mut self, solver: &Solver, proof: &Proof) -> Result<Option<Type>> {
        for ClassPart { ty, is_absent } in class_parts(self.job.models) {
            let interpreter = Interpreter::new(&is_absent, FUEL);
            let shows = |arguments: &Vec<Datum>| {
                let run = interpreter.run(CLAIM, arguments.clone());
                run.is_ok_and(|it| it.ending == Ending::Returned(Datum::Bool(false)))
            };
            if self.tester.agreeing.iter().any(shows) {
                continue;
            }
            let earlier = std::mem::take(&mut self.tester.agreeing);
            let decision = self.test_on_counterexample(solver, &is_absent)?;
            let is_settled = match decision {
                Decision::Proved => true,
                Decision::Bounded(_) => proof.status == ProofStatus::Bounded,
                _ => self.tester.agreeing.iter().any(shows),
            };
            self.tester.agreeing.extend(earlier);
            if !is_settled {
                return Ok(Some(ty));
            }
        }
        Ok(None)
    }

    /// Tests the models on an input of the domain that the solver finds against another claim.
    fn test_on_counterexample(&mut self, solver: &Solver, program: &Program) -> Result<Decision> {
        let decision = self.ask(solver, program, self.job.time / SIDE_QUESTION_SHARE)?;
        if let Decision::Refuted(arguments) = &decision
            && let Some(input) = self.job.models.input_of(arguments.clone())
        {
            self.test(&[input])?;
        }
        Ok(decision)
    }

    /// Runs the solver's input on the real code. If that passes, it finds out who was wrong.
    fn replay(&mut self, solver: &Solver, arguments: Vec<Datum>) -> Result<Proof> {
        let models = self.job.models;
        let outside = "The solver found an input just outside the domain, which its model cannot \
                       tell from one inside.";
        let Some(input) = models.input_of(arguments.clone()) else {
            if models.is_wider {
                return Ok(Proof::unknown(outside));
            }
            return Ok(self.fault(&format!("Its input {arguments:?} is outside the domain.")));
        };
        self.search.executor().reset()?;
        self.tester.overstrict = None;
        let judgement = self.test(std::slice::from_ref(&input))?.pop();
        if self.search.has_differences() {
            let name = &solver.name;
            let message = format!("{name} found an input on which the real code fails the claim.");
            return Ok(Proof::new(ProofStatus::Refuted, message));
        }
        let shown = brief(&input);
        let is_assumed = self.tester.evaluate(IN_DOMAIN, &input, &arguments);
        Ok(match judgement {
            Some(Judgement::Exhausted) => Proof::unknown(format!(
                "Upstream gave no answer on the solver's input {shown}."
            )),
            Some(Judgement::Differ | Judgement::Falsified) => Proof::unknown(format!(
                "The sides differed on the solver's input {shown}, but not again."
            )),
            _ if self.is_over_reals() => Proof::unknown(format!(
                "The claim is false over the reals, near {shown}. With floats, rounding hides that."
            )),
            Some(Judgement::OutOfDomain) if is_assumed == Ok(Datum::Bool(true)) => Proof::unknown(
                format!("A side's own type, or `assume`, refused the solver's input {shown}."),
            ),
            _ if self.tester.overstrict.is_some() => too_strict(&input),
            _ => self.unmodelled().unwrap_or_else(|| {
                self.fault(&format!("The solver's input {shown} does not replay."))
            }),
        })
    }
}

fn too_strict(input: &Value) -> Proof {
    Proof::unknown(format!(
        "The sides agree on {}, but only by a rule of comparison that has no model.",
        brief(input)
    ))
}
