//! The solver inside `check`: it settles the survivors and unreached lines that it can.
//!
//! Both are a [`Question`] about a changed program. For a mutant that is the side with the mutant
//! on, and for a line it is the side with a failure put there. If the change is proved to alter
//! nothing, the mutant is equivalent or the line is dead. Otherwise the solver is asked for an input
//! that shows the change, which is then run like any other.
//!
//! Nothing of the manifest helps a proof, or a harness that is too narrow would pass. Effort is
//! counted in work and not in time, so that a run repeats.

mod callers;
mod question;
mod translation;

use super::campaign::Campaign;
use super::table::Table;
use super::{PORT, UPSTREAM};
use crate::proof::{self, Distrust, Models, SideModel};
use callers::CallGraph;
use question::{Change, Question, QuestionKey};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use tracing::{debug, debug_span};
use translation::{changed_programs, integer_bounds, lower, whole_program};
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_ir::Program;
use twinfuzz_side::LoweringJob;
use twinfuzz_solver::prover::{Callers, Comparer, Effort, Equivalence, Solver, Work};
use twinfuzz_value::Value;

/// The work for all the proofs of a module, and for all its searches for inputs.
const UNITS_FOR_PROOFS: u64 = 300_000_000;
const UNITS_FOR_INPUTS: u64 = 90_000_000;
/// The work for the questions that are waived or in the baseline. Nothing depends on their proofs, and
/// each run would try them again.
const UNITS_FOR_ACCEPTED: u64 = 16_000_000;
/// The work for the search for one input.
const UNITS_PER_INPUT: u64 = 30_000_000;
/// What translating the code for one question is charged.
const UNITS_PER_TRANSLATION: u64 = 100_000;
/// So many questions are translated at once.
const BATCH: usize = 32;
/// A model is tested on at most so many of the known inputs.
const MOST_TESTED_INPUTS: usize = 256;

/// What the solver has been asked of one module.
pub struct Solving<'a> {
    solver: &'a Solver,
    comparer: Comparer<'a>,
    for_proofs: Work,
    for_accepted: Work,
    for_inputs: Work,
    effort: Effort,
    /// For each question that a proof was tried for, whether more effort might give one.
    asked: FxHashMap<QuestionKey, bool>,
    /// By the pair's name and the side. It is `None` if there is no model of the whole function.
    models: FxHashMap<(String, usize), Option<Rc<SideModel<'a>>>>,
    /// For each side, whether a model of it has disagreed with the real code.
    is_distrusted: [bool; 2],
    /// The keys of the models that could not be tested. Their members are asked nothing on that side.
    untested: FxHashSet<(String, usize)>,
    /// If caught mutants are asked about too, as survivors are and with no limit on their total work:
    /// the last answer about each that has a model.
    caught: Option<FxHashMap<QuestionKey, Equivalence>>,
    notes: Vec<String>,
}

impl<'a> Solving<'a> {
    pub fn new(solver: &'a Solver) -> Self {
        // The benchmark sets it, to test that no mutant which an input catches is proved equivalent.
        let asks_about_caught = std::env::var_os("TWINFUZZ_ASK_ABOUT_CAUGHT").is_some();
        Self {
            solver,
            comparer: Comparer::new(solver),
            caught: asks_about_caught.then(FxHashMap::default),
            for_proofs: Work::new(UNITS_FOR_PROOFS),
            for_accepted: Work::new(if asks_about_caught {
                u64::MAX
            } else {
                UNITS_FOR_ACCEPTED
            }),
            for_inputs: Work::new(UNITS_FOR_INPUTS),
            effort: Effort::Quick,
            asked: FxHashMap::default(),
            models: FxHashMap::default(),
            is_distrusted: [false; 2],
            untested: FxHashSet::default(),
            notes: Vec::new(),
        }
    }

    /// Tries to prove each open question of `campaign` that has not been tried. `others` are the
    /// other members of its module.
    pub fn discharge(
        &mut self,
        campaign: &mut Campaign<'a>,
        others: &mut [&mut Campaign<'a>],
        effort: Effort,
    ) -> Result<()> {
        let mut questions = Question::all_of(campaign, self.caught.is_some())?;
        self.effort = effort;
        questions.retain(|it| match effort {
            Effort::Quick => !self.asked.contains_key(&it.key()),
            Effort::Thorough => {
                (!it.is_accepted || it.is_caught) && self.asked.get(&it.key()) == Some(&true)
            }
        });
        for batch in batches(&questions) {
            let side = batch[0].side;
            if self.work_for(&batch[0]).left() == 0 {
                continue;
            }
            let step = format!(
                "asking {} whether what is left changes nothing",
                self.solver.name
            );
            campaign.job().context.control.report(Progress::Step(step));
            let model = self.model(campaign, side)?;
            let key = (campaign.job().pair.name.clone(), side);
            if self.is_distrusted[side] || self.untested.contains(&key) {
                continue;
            }
            self.asked.extend(batch.iter().map(|it| (it.key(), false)));
            let mut open = self.prove_for_any_caller(campaign, model.as_deref(), batch)?;
            let mut is_proved = vec![false; open.len()];
            for member in [&mut *campaign]
                .into_iter()
                .chain(others.iter_mut().map(|it| &mut **it))
            {
                let answers = self.prove_for_member(member, &open)?;
                let kept = open.into_iter().zip(is_proved).zip(answers);
                let kept = kept.filter(|(_, answer)| {
                    matches!(answer, Equivalence::Proved | Equivalence::Unchanged)
                });
                let kept =
                    kept.map(|((it, was), answer)| (it, was || answer == Equivalence::Proved));
                (open, is_proved) = kept.unzip();
            }
            for (question, _) in open
                .iter()
                .zip(is_proved)
                .filter(|(_, is_proved)| *is_proved)
            {
                question.discharge(campaign);
            }
        }
        Ok(())
    }

    fn work_for(&self, question: &Question) -> &Work {
        if question.is_accepted {
            &self.for_accepted
        } else {
            &self.for_proofs
        }
    }

    /// Proves what it can of the function around each change, with any arguments at all. Gives the
    /// questions that the function's callers may still settle.
    fn prove_for_any_caller<'q>(
        &mut self,
        campaign: &Campaign<'a>,
        model: Option<&SideModel<'_>>,
        batch: &'q [Question],
    ) -> Result<Vec<&'q Question>> {
        // The member's own function has no callers, so to ask again would be to ask the same.
        let whole = model.map(|it| &it.program);
        let whole = whole.filter(|it| integer_bounds(campaign, it).iter().all(Option::is_none));
        let mut jobs = Vec::new();
        for question in batch {
            let root = question.enclosing();
            jobs.push(LoweringJob { root, mutant: None });
            jobs.extend(question.mutant().map(|it| LoweringJob {
                root,
                mutant: Some(it),
            }));
        }
        self.work_for(&batch[0])
            .spend(UNITS_PER_TRANSLATION * batch.len() as u64);
        let mut programs = lower(campaign, batch[0].side, &jobs)?.into_iter();
        let mut next = || programs.next().flatten();
        let mut open = Vec::new();
        for question in batch {
            let original = next();
            let changed = question.changed(original.as_ref(), &mut next);
            let answer = self.compare(
                campaign,
                question,
                original.as_ref().zip(changed.as_ref()),
                Callers::Any,
            )?;
            match answer {
                Equivalence::Proved => question.discharge(campaign),
                Equivalence::NotProved | Equivalence::Undecided
                    if changed.is_some() && original.as_ref() == whole => {}
                _ => open.push(question),
            }
        }
        Ok(open)
    }

    /// Compares one member's whole function with and without each change.
    fn prove_for_member(
        &mut self,
        member: &mut Campaign<'a>,
        questions: &[&Question],
    ) -> Result<Vec<Equivalence>> {
        let Some(side) = questions.first().map(|it| it.side) else {
            return Ok(Vec::new());
        };
        let Some(model) = self
            .model(member, side)?
            .filter(|_| self.work_for(questions[0]).left() > 0)
        else {
            return Ok(vec![Equivalence::NotProved; questions.len()]);
        };
        let upstream = member
            .upstream_inventory()?
            .filter(|_| side != member.mutated_side());
        let calls = CallGraph {
            program: &model.program,
            line_comment: model.side().language.syntax.line_comment,
            files: &upstream.as_ref().unwrap_or(member.inventory()).files,
        };
        let functions = FxHashSet::from_iter(questions.iter().map(|it| &it.function));
        let functions = FxHashSet::from_iter(
            functions
                .into_iter()
                .filter(|it| calls.has_all_calls_of(it)),
        );
        let is_covered =
            |it: &Question| functions.contains(&it.function) && it.is_whole_in(&model.program);
        let covered = Vec::from_iter(questions.iter().copied().filter(|it| is_covered(it)));
        self.work_for(questions[0])
            .spend(UNITS_PER_TRANSLATION * covered.len() as u64);
        let mut changed = changed_programs(member, &model, &covered)?.into_iter();
        let bounds = integer_bounds(member, &model.program);
        let mut answers = Vec::new();
        for question in questions {
            let changed = is_covered(question)
                .then(|| changed.next())
                .flatten()
                .flatten();
            let programs = changed.as_ref().map(|it| (&model.program, it));
            answers.push(self.compare(member, question, programs, Callers::Within(&bounds))?);
        }
        Ok(answers)
    }

    fn compare(
        &mut self,
        campaign: &Campaign<'a>,
        question: &Question,
        programs: Option<(&Program, &Program)>,
        callers: Callers<'_>,
    ) -> Result<Equivalence> {
        let _span = debug_span!("question", id = question.id).entered();
        let Some((original, changed)) = programs else {
            debug!("there is no model of the change");
            return Ok(Equivalence::NotProved);
        };
        tracing::trace!(%original, %changed, "comparing two models");
        let control = &campaign.job().context.control;
        let work = if question.is_accepted {
            &self.for_accepted
        } else {
            &self.for_proofs
        };
        let (programs, effort) = ([original, changed], self.effort);
        let answer = self
            .comparer
            .compare(programs, callers, effort, work, control)?;
        if let Some(caught) = &mut self.caught
            && question.is_caught
            && answer != Equivalence::Unchanged
        {
            caught.insert(question.key(), answer);
        }
        if answer == Equivalence::Undecided && self.effort == Effort::Quick {
            self.asked.insert(question.key(), true);
        }
        debug!(
            root = original.entry,
            ?answer,
            work_left = self.work_for(question).left(),
            "compared two models"
        );
        Ok(answer)
    }

    /// The model of a member's whole function. It is tested on the known inputs when it is made.
    fn model(
        &mut self,
        member: &mut Campaign<'a>,
        side: usize,
    ) -> Result<Option<Rc<SideModel<'a>>>> {
        let job = member.job();
        let key = (job.pair.name.clone(), side);
        if !self.models.contains_key(&key) {
            let model = whole_program(member, side)?;
            let mut model =
                model.map(|it| Rc::new(SideModel::new(job.pair, side, it, job.context)));
            let mut inputs = member.coverage().agreeing_values();
            inputs.truncate(MOST_TESTED_INPUTS);
            let tested = model.as_ref().map(|it| it.test(member.executor(), &inputs));
            if let Some(distrust) = tested.transpose()?.flatten() {
                self.distrust(&key, distrust);
                model = None;
            }
            member.suspend();
            self.models.insert(key.clone(), model);
        }
        Ok(self.models[&key]
            .clone()
            .filter(|_| !self.is_distrusted[side]))
    }

    fn distrust(&mut self, key: &(String, usize), distrust: Distrust) {
        let (name, side) = key;
        let role = ["upstream", "the port"][*side];
        self.notes.push(match distrust {
            Distrust::Mismatch(input) => {
                self.is_distrusted[*side] = true;
                format!(
                    "The solver was not used on {role}, as twinfuzz's model of it disagrees with the code on \
                     {}. The code keeps state between calls, or this is twinfuzz's own fault.",
                    twinfuzz_value::excerpt(&input.to_json()),
                )
            }
            Distrust::Untested(reason) => {
                self.untested.insert(key.clone());
                format!(
                    "The solver was not used on {role} in {name}, as twinfuzz could not test its model \
                     against the code: {reason}."
                )
            }
        });
    }

    /// Takes back all proofs if an input has caught a mutant that was proved equivalent. Gives the
    /// notes for the user.
    pub fn finish(mut self, table: &mut Table) -> Vec<String> {
        let refuted = table.take_back_refuted_proofs();
        if !refuted.is_empty() {
            self.notes.push(format!(
                "The solver's proofs were not used, as inputs caught what it had proved equivalent: {}. This \
                 is twinfuzz's own fault.",
                refuted.join(", ")
            ));
        } else if self.for_proofs.left() == 0 {
            self.notes
                .push("The solver used up its work before it had tried all that is left.".into());
        }
        if let Some(caught) = &self.caught {
            let undecided = caught.values().filter(|it| **it == Equivalence::Undecided);
            self.notes.push(format!(
                "Caught mutants with a model: {}. Undecided: {}.",
                caught.len(),
                undecided.count()
            ));
        }
        self.notes
    }

    /// Asks for an input for each open question that nobody has accepted, and runs it.
    pub fn find_inputs(&mut self, campaign: &mut Campaign<'a>) -> Result<()> {
        // The test of soundness is about proofs alone.
        if self.caught.is_some() {
            return Ok(());
        }
        let mut questions = Question::all_of(campaign, false)?;
        questions.retain(|it| !it.is_accepted);
        for batch in batches(&questions) {
            let model = self.model(campaign, batch[0].side)?;
            let Some(model) = model.filter(|_| self.for_inputs.left() > 0) else {
                continue;
            };
            let step = format!(
                "asking {} for the inputs that the search missed",
                self.solver.name
            );
            campaign.job().context.control.report(Progress::Step(step));
            self.for_inputs
                .spend(UNITS_PER_TRANSLATION * batch.len() as u64);
            let programs = changed_programs(campaign, &model, &Vec::from_iter(batch))?;
            for (question, changed) in batch.iter().zip(programs) {
                let _span = debug_span!("question", id = question.id).entered();
                // An input that was found for an earlier question may have settled this one.
                if let Some(changed) = changed.filter(|it| *it != model.program)
                    && question.is_open(campaign)?
                    && let Some(input) = self.input_for(campaign, question, &model, changed)?
                {
                    debug!(input = input.to_json(), "the solver gave an input");
                    campaign.learn(&[input])?;
                }
            }
        }
        Ok(())
    }

    fn input_for(
        &mut self,
        campaign: &mut Campaign<'a>,
        question: &Question,
        model: &SideModel<'_>,
        changed: Program,
    ) -> Result<Option<Value>> {
        let (pair, context) = (campaign.job().pair, campaign.job().context);
        // A change that only a deviation or `ensure` judges needs the pair's own claim.
        let mut sides = None;
        if matches!(question.change, Change::Mutant(_)) && pair.port.is_none() {
            sides = Some(vec![changed.clone()]);
        } else if question.side == PORT && !pair.deviations.is_empty() {
            let upstream = self.model(campaign, UPSTREAM)?;
            sides = upstream.map(|it| vec![it.program.clone(), changed.clone()]);
        }
        let models = sides
            .map(|it| Models::join(pair, Ok(it), context))
            .transpose()?;
        self.for_inputs.share(UNITS_PER_INPUT, |work| match models {
            Some(Ok(models)) => proof::counterexample(&models, self.solver, work, context),
            _ => model.distinguish(&changed, self.solver, work),
        })
    }
}

/// Says what a solver would have been asked, if anything is left that the user must judge.
pub fn note_without_solver<'c, 'a: 'c>(
    members: impl Iterator<Item = &'c Campaign<'a>>,
) -> Option<String> {
    let mut open = FxHashSet::default();
    for member in members {
        let sides = Vec::from_iter(member.pair().sides());
        let can_be_asked = |it: &Question| {
            !it.is_accepted && sides[it.side].language.frontend.lowering().is_some()
        };
        let questions = Question::all_of(member, false)
            .unwrap_or_default()
            .into_iter();
        open.extend(questions.filter(can_be_asked).map(|it| it.key()));
    }
    (!open.is_empty()).then(|| {
        format!(
            "No solver was used. One would try to prove that the survivors and unreached lines ({}) change \
             nothing, or find the inputs that the search missed. To get one: pip install z3-solver",
            open.len()
        )
    })
}

/// Runs of questions that are about one side, and are all accepted or all not.
fn batches(questions: &[Question]) -> impl Iterator<Item = &[Question]> {
    questions
        .chunk_by(|a, b| (a.side, a.is_accepted) == (b.side, b.is_accepted))
        .flat_map(|it| it.chunks(BATCH))
}
