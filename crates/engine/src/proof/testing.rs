//! Tests the models and the claim against the real code, as no translation is trusted.

use super::classes::unmodelled_facet;
use super::fidelity::{Comparison, Fidelity, result_of};
use super::{CLAIM, IN_DOMAIN, Models};
use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::search::Lead;
use serde::Serialize;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_ir::{Datum, Interpreter, Stuck};
use twinfuzz_value::{Outcome, Value};

/// The most steps of one run of a model.
pub(super) const FUEL: u64 = 300_000;
/// After this many runs have used up their steps, the later ones get fewer.
const MOST_LONG_RUNS: u64 = 5;
const LATER_FUEL: u64 = 10_000;
const MOST_KEPT: usize = 500;
const ROLES: [&str; 2] = ["upstream", "the port"];

/// How one side's model did against the real code.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ModelTest {
    /// The inputs on which both came to an end.
    pub executions: u64,
    pub agrees: bool,
}

/// What stands in the way of a proof.
#[derive(Clone, Debug)]
pub(super) enum Objection {
    /// A model or the claim is wrong, as this sentence says.
    Fault(String),
    /// The real code is no function of its input.
    State(String),
}

pub(super) struct Tester<'a> {
    models: &'a Models<'a>,
    control: &'a Control,
    interpreter: Interpreter<'a>,
    fidelities: Vec<Fidelity>,
    long_runs: u64,
    pub tests: Vec<ModelTest>,
    /// How many inputs the real code ran on, and on how many of them the claim was evaluated.
    pub executions: u64,
    pub claims: u64,
    pub objection: Option<Objection>,
    /// The first code that an input reached and that is not modelled.
    pub unmodelled: Option<String>,
    /// An input on which the claim is false, although the oracle lets it pass.
    pub overstrict: Option<Value>,
    /// The first inputs on which both models and the real sides returned values that agree.
    pub agreeing: Vec<Vec<Datum>>,
    /// The inputs that looked wrong, for the search to confirm.
    pub leads: Vec<Lead>,
}

impl<'a> Tester<'a> {
    pub fn new(models: &'a Models<'a>, control: &'a Control) -> Self {
        let sides = 0..models.sides.len();
        let untested = ModelTest {
            executions: 0,
            agrees: true,
        };
        Self {
            models,
            control,
            interpreter: Interpreter::new(&models.program, FUEL),
            fidelities: sides.clone().map(|it| Fidelity::of(models, it)).collect(),
            long_runs: 0,
            tests: vec![untested; sides.len()],
            executions: 0,
            claims: 0,
            objection: None,
            unmodelled: None,
            overstrict: None,
            agreeing: Vec::new(),
            leads: Vec::new(),
        }
    }

    /// Tests on `inputs`, up to the first on which a side hangs. Gives their judgements.
    pub fn test(
        &mut self,
        executor: &mut PairExecutor,
        inputs: &[Value],
    ) -> Result<Vec<Judgement>> {
        let options = RunOptions {
            report_all: true,
            stop_at_hang: true,
            ..RunOptions::default()
        };
        let results = executor.run(inputs, &options)?;
        for trial in &results.trials {
            self.control.check()?;
            let input = &inputs[trial.index];
            self.executions += u64::from(trial.outcomes.is_some());
            self.leads.extend(Lead::of(input, trial));
            if self.objection.is_none() {
                self.compare(input, trial)?;
            }
        }
        Ok(results.judgements)
    }

    fn compare(&mut self, input: &Value, trial: &Trial) -> Result<()> {
        let Some(outcomes) = &trial.outcomes else {
            return Ok(());
        };
        let arguments = self.models.arguments_of(input);
        let arguments = arguments.ok_or_else(|| Error::Bug("an input has no model".into()))?;
        self.unmodelled = self.unmodelled.take().or(unmodelled_facet(&outcomes[0]));
        let mut all_match = true;
        for (side, real) in outcomes.iter().enumerate().take(self.tests.len()) {
            all_match &= self.compare_side(side, input, &arguments, real)?;
        }
        if all_match {
            // The claim leaves facets to `classes`, so it may hold where only they differ.
            if !trial.judgement.is_difference() || outcomes[0].facets == outcomes[1].facets {
                self.compare_claim(input, &arguments, trial.judgement);
            }
            let agrees = matches!(trial.judgement, Judgement::Agreed | Judgement::Tolerated);
            if agrees && self.agreeing.len() < MOST_KEPT {
                self.agreeing.push(arguments);
            }
        }
        Ok(())
    }

    /// Whether the model came to an end, and to the same as the real code.
    fn compare_side(
        &mut self,
        side: usize,
        input: &Value,
        arguments: &[Datum],
        real: &Outcome,
    ) -> Result<bool> {
        let fidelity = &mut self.fidelities[side];
        let comparison = fidelity.compare(self.models, &self.interpreter, (input, arguments), real);
        self.tests[side].executions = fidelity.ended;
        let (result, model) = match comparison {
            Comparison::Same => return Ok(true),
            Comparison::Inconclusive => return Ok(false),
            Comparison::Stuck(stuck) => {
                self.tests[side].agrees &= !matches!(stuck, Stuck::Fault(_));
                self.note(&stuck, input);
                return Ok(false);
            }
            Comparison::Differs(result, model) => (result, model),
        };
        let again = PairExecutor::confirm(self.models.pair, input, self.control)?;
        let again = again.outcomes.as_ref().map(|outcomes| &outcomes[side]);
        let (role, shown) = (ROLES[side], brief(input));
        let objection = if again.is_none_or(|again| describe(again) != describe(real)) {
            Objection::State(format!(
                "On {shown}, {role} gave another outcome in a new process. It is random, or keeps \
                 state between calls."
            ))
        } else {
            let model = model
                .as_deref()
                .map_or(format!("gives {result:?}"), describe);
            Objection::Fault(format!(
                "Its model of {role} is wrong: on {shown} the code {}, and the model {model}.",
                describe(real)
            ))
        };
        self.tests[side].agrees = false;
        self.objection.get_or_insert(objection);
        Ok(false)
    }

    fn compare_claim(&mut self, input: &Value, arguments: &[Datum], judgement: Judgement) {
        let mut holds = |function| {
            let answer = self.evaluate(function, input, arguments).ok()?;
            Some(answer == Datum::Bool(true))
        };
        let (is_in_domain, is_claimed) = (holds(IN_DOMAIN), holds(CLAIM));
        self.claims += u64::from(is_in_domain.is_some() && is_claimed.is_some());
        let is_rounded = self.fidelities.iter().any(|it| it.is_rounded);
        let wrong = match (is_in_domain, is_claimed) {
            (Some(false), _) => "leaves it out of the domain",
            (_, Some(true)) if judgement.is_difference() && !is_rounded => {
                "holds, although the real sides differ"
            }
            (_, Some(false)) if judgement.is_difference() => return,
            (_, Some(false)) if self.models.is_stricter || is_rounded => {
                self.overstrict.get_or_insert_with(|| input.clone());
                return;
            }
            (_, Some(false)) => "is false, although the real sides agree",
            _ => return,
        };
        let message = format!("On {}, its claim {wrong}.", brief(input));
        self.objection.get_or_insert(Objection::Fault(message));
    }

    /// Runs one of the claim's functions, and notes why it has no result if it has none.
    pub fn evaluate(
        &mut self,
        function: &str,
        input: &Value,
        arguments: &[Datum],
    ) -> Result<Datum, Stuck> {
        result_of(&self.interpreter, function, arguments).inspect_err(|it| self.note(it, input))
    }

    fn note(&mut self, stuck: &Stuck, input: &Value) {
        match stuck {
            Stuck::Unknown(reason) => drop(self.unmodelled.get_or_insert(reason.clone())),
            Stuck::Exhausted => {
                self.long_runs += 1;
                if self.long_runs == MOST_LONG_RUNS {
                    self.interpreter = Interpreter::new(&self.models.program, LATER_FUEL);
                }
            }
            Stuck::Fault(problem) => {
                let problem = String::from_iter(problem.chars().take(BRIEF_CHARACTERS));
                let message = format!("On {}, its model breaks a rule: {problem}.", brief(input));
                self.objection.get_or_insert(Objection::Fault(message));
            }
        }
    }
}

/// A value in a message is cut after this many characters.
const BRIEF_CHARACTERS: usize = 400;

pub(crate) fn brief(value: &Value) -> String {
    let mut json = value.to_json();
    if let Some((end, _)) = json.char_indices().nth(BRIEF_CHARACTERS) {
        json.replace_range(end.., "…");
    }
    json
}

pub(crate) fn describe(outcome: &Outcome) -> String {
    let mut text = match &outcome.result {
        Ok(value) => format!("returns {}", brief(value)),
        Err(failure) => {
            let fields = failure.value.iter().map(|it| format!(" {}", brief(it)));
            let (class, cause) = (outcome.class(), failure.cause);
            format!(
                "fails with `{class}`{} ({cause:?})",
                String::from_iter(fields)
            )
        }
    };
    for (name, value) in &outcome.arguments {
        text += &format!(" and leaves `{name}` as {}", brief(value));
    }
    text
}
