//! The state of mutation testing for one pair: its mutants, the known inputs, and what became of
//! each mutant on them.
//!
//! [`Campaign::learn`] is the only way in for new inputs, and the only place where a mutant becomes
//! caught. So whatever a search finds is confirmed by the same rules as a stored input.

use super::coverage::{CoverageMatrix, InputId};
use super::queue::{MutantQueue, QueuedMutant};
use super::runner::{Attempt, MutantRunner};
use super::survivors::SurvivalReason;
use super::waivers::Waivers;
use super::{PORT, UPSTREAM, ids, libraries};
use crate::oracle::{Judgement, PairExecutor};
use crate::pair::Pair;
use crate::search::{Generator, Lead, Settings};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_side::{BuildContext, Instrumentation, Inventory, Mutant};
use twinfuzz_value::Value;

/// Trying known inputs is no search, so `--time` bounds it only loosely: it gets this multiple of
/// `--time` or the least time, whichever is more, and a little more for each mutant.
const TRYING_TIME_FACTOR: u32 = 3;
const LEAST_TRYING_TIME: Duration = Duration::from_secs(20);
const TRYING_TIME_PER_MUTANT: Duration = Duration::from_millis(500);
/// Every shard generates the same inputs, this many, so that all of them enter the functions that
/// are easy to enter and can split the mutants of those.
const COMMON_INPUTS: u64 = 256;
/// The most inputs that are run only to explain why a mutant survived.
const MOST_EXPLAINING_INPUTS: usize = 32;

/// What the gate asks of mutation testing.
pub struct MutationJob<'a> {
    /// The pair with its plain builds.
    pub pair: &'a Pair,
    pub context: &'a BuildContext,
    /// The stored inputs, which are the same in every shard.
    pub stored: &'a [Value],
    /// The inputs that only this run has, such as the corpus of its search.
    pub found: &'a [Value],
    pub settings: &'a Settings,
    /// Part K of N, counted from 1; `(1, 1)` is the whole.
    pub shard: (usize, usize),
    /// Whether a search has just run and `unreached` gaps are wanted, as they are for `check`.
    pub is_check: bool,
    /// A waived mutant is still tried on known inputs, but gets no directed search.
    pub waivers: &'a Waivers,
}

impl MutationJob<'_> {
    /// `--runs 0` allows only the inputs that are known already.
    pub(super) fn may_search(&self) -> bool {
        self.settings.runs != Some(0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MutantStatus {
    /// It does not compile.
    Unviable,
    Caught(InputId),
    /// Time ran out before it met all the inputs that reach it.
    Untried,
    Survived,
}

/// What is known so far of one mutant or patch.
#[derive(Clone, Copy, Debug, Default)]
pub struct MutantHistory {
    pub caught_by: Option<InputId>,
    /// An input on which a tolerance or deviation hid the change.
    pub excused_on: Option<InputId>,
    /// It has been tried on the inputs before this one.
    pub tried_until: InputId,
    pub cut_short: bool,
    pub gives_another_error: bool,
    /// What its directed search saw, if it had one.
    pub searched: Option<SurvivalReason>,
}

impl MutantHistory {
    /// Adds an attempt that was made when `known_inputs` inputs were known.
    pub fn add(&mut self, attempt: Attempt, known_inputs: usize) {
        self.caught_by = attempt.caught_by;
        self.excused_on = self.excused_on.or(attempt.excused_on);
        self.tried_until = known_inputs;
        self.cut_short |= attempt.cut_short;
    }

    /// The input that a later run needs in order to reach the same result.
    pub fn deciding_input(&self) -> Option<InputId> {
        self.caught_by.or(self.excused_on)
    }
}

pub struct Campaign<'a> {
    job: &'a MutationJob<'a>,
    /// The pair rebuilt with probes and mutants.
    pair: Pair,
    mutated_side: usize,
    runner: MutantRunner,
    coverage: CoverageMatrix,
    /// The mutated side's inventory, and the id of each of its mutants.
    inventory: Inventory,
    ids: Vec<String>,
    /// By the mutant's id.
    histories: BTreeMap<String, MutantHistory>,
    /// The matrix starts with this many inputs that every shard has.
    common_inputs: usize,
    trying_time_left: Duration,
    /// Inputs on which the real code looked wrong.
    leads: Vec<Lead>,
}

/// The steps that change what is known.
impl<'a> Campaign<'a> {
    /// Builds the pair with its mutants and starts its workers.
    pub fn start(job: &'a MutationJob<'a>) -> Result<Self> {
        let control = &job.context.control;
        let mutated_side = if job.pair.port.is_some() {
            PORT
        } else {
            UPSTREAM
        };
        let mut builds = [Instrumentation::Plain; 2];
        if job.is_check {
            builds = [Instrumentation::Probes; 2];
        }
        builds[mutated_side] = Instrumentation::Mutants;
        control.report(Progress::Step("planting mutants".into()));
        let pair = job.pair.rebuilt(job.context, builds, &BTreeMap::new())?;
        let trying_time = job.settings.time.saturating_mul(TRYING_TIME_FACTOR);
        Ok(Self {
            job,
            mutated_side,
            runner: MutantRunner::start(&pair, control)?,
            pair,
            coverage: CoverageMatrix::default(),
            inventory: Inventory::default(),
            ids: Vec::new(),
            histories: BTreeMap::new(),
            common_inputs: 0,
            trying_time_left: trying_time.max(LEAST_TRYING_TIME),
            leads: Vec::new(),
        })
    }

    /// Tries the mutants on the job's inputs. Those that all shards have go into the matrix first.
    pub fn try_known_inputs(&mut self) -> Result<()> {
        let job = self.job;
        self.measure(job.stored)?;
        let (_, shards) = job.shard;
        if shards > 1 && job.may_search() {
            let mut generator = Generator::new(job.pair)?;
            let generated: Vec<_> = (0..COMMON_INPUTS)
                .map(|seed| generator.input(seed))
                .collect();
            self.measure(&generated)?;
        }
        self.common_inputs = self.coverage.len();
        self.learn(job.found)
    }

    /// Runs the real code on `inputs`, then each uncaught mutant on the inputs that it has not met.
    pub fn learn(&mut self, inputs: &[Value]) -> Result<()> {
        self.measure(inputs)?;
        // A side that instruments code as it loads it may list more mutants than before.
        let mutated = self.pair.port.as_ref().unwrap_or(&self.pair.upstream);
        self.inventory = (mutated.inventory)()?;
        self.ids = ids::of_mutants(&self.inventory);
        self.try_uncaught_mutants()
    }

    fn measure(&mut self, inputs: &[Value]) -> Result<()> {
        let leads = self.coverage.add(self.runner.executor(), inputs)?;
        self.leads.extend(leads);
        Ok(())
    }

    fn try_uncaught_mutants(&mut self) -> Result<()> {
        let (ids, mutants): (Vec<_>, Vec<_>) = self
            .mutants()
            .filter_map(|(id, mutant)| Some((id.clone(), self.to_queue(id, mutant)?)))
            .unzip();
        let new_mutants = ids.iter().filter(|id| !self.histories.contains_key(*id));
        let extra_time = TRYING_TIME_PER_MUTANT * new_mutants.count() as u32;
        self.trying_time_left = self.trying_time_left.saturating_add(extra_time);

        let started = Instant::now();
        // A run that `--runs` bounds must give the same findings on any machine.
        let deadline = match self.job.settings.runs {
            Some(_) => None,
            None => started.checked_add(self.trying_time_left),
        };
        let queue = MutantQueue {
            pair: &self.pair,
            coverage: &self.coverage,
            control: &self.job.context.control,
            deadline,
            mutants,
        };
        let attempts = queue.run(&mut self.runner, self.job.settings.jobs)?;
        for (id, attempt) in ids.into_iter().zip(attempts) {
            self.histories
                .entry(id)
                .or_default()
                .add(attempt, self.coverage.len());
        }
        self.trying_time_left = self.trying_time_left.saturating_sub(started.elapsed());
        Ok(())
    }

    /// `None` if the mutant is unviable or caught, or has met every input that could catch it.
    fn to_queue(&self, id: &str, mutant: &Mutant) -> Option<QueuedMutant> {
        let switch = mutant.switch?;
        let history = self.history(id);
        if history.caught_by.is_some() {
            return None;
        }
        let unmet = self
            .affected_inputs(mutant)
            .filter(|&input| input >= history.tried_until);
        let inputs = self.coverage.agreeing(unmet);
        if inputs.is_empty() {
            return None;
        }
        Some(QueuedMutant {
            id: id.to_owned(),
            switch,
            inputs,
        })
    }

    /// Tries `inputs` on a build of the pair that has one of the user's patches.
    pub fn try_patched(
        &mut self,
        patched: &mut PairExecutor,
        inputs: &[InputId],
    ) -> Result<Attempt> {
        self.runner.try_patched(patched, &self.coverage, inputs)
    }

    /// Keeps what a directed search saw of a mutant, unless an earlier one saw more.
    pub fn note_search(&mut self, id: String, seen: SurvivalReason) {
        let history = self.histories.entry(id).or_default();
        history.searched = history.searched.max(Some(seen));
    }

    pub fn add_leads(&mut self, leads: impl IntoIterator<Item = Lead>) {
        self.leads.extend(leads);
    }

    /// Finds the survivors that do change an outcome, so that their advice can say so: the change
    /// may be inside a deviation, or be to which error the port gives.
    pub fn explain_survivors(&mut self) -> Result<()> {
        let mut unexplained = Vec::new();
        for (id, mutant) in self.unwaived_mutants() {
            if let Some(switch) = mutant.switch
                && self.status(id, mutant) == MutantStatus::Survived
                && self.history(id).excused_on.is_none()
            {
                let deviating = self.explaining_inputs(mutant, |judgement| {
                    matches!(judgement, Judgement::Deviation(_) | Judgement::Rounding)
                });
                let failing =
                    self.explaining_inputs(mutant, |judgement| judgement == Judgement::BothFailed);
                unexplained.push((id.clone(), switch, deviating, failing));
            }
        }
        for (id, switch, deviating, failing) in unexplained {
            let history = self.histories.entry(id).or_default();
            if !deviating.is_empty() {
                history.excused_on =
                    self.runner
                        .find_excused_change(switch, &self.coverage, &deviating)?;
            }
            if !failing.is_empty() {
                history.gives_another_error =
                    self.runner
                        .gives_another_error(switch, &self.coverage, &failing)?;
            }
        }
        Ok(())
    }

    fn explaining_inputs(&self, mutant: &Mutant, is_wanted: fn(Judgement) -> bool) -> Vec<InputId> {
        let wanted = self
            .affected_inputs(mutant)
            .filter(|&input| is_wanted(self.coverage[input].judgement));
        let mut inputs = self.coverage.cheapest_first(wanted);
        inputs.truncate(MOST_EXPLAINING_INPUTS);
        inputs
    }
}

/// Questions about what is known.
impl<'a> Campaign<'a> {
    pub fn job(&self) -> &'a MutationJob<'a> {
        self.job
    }

    /// The pair with probes and mutants.
    pub fn pair(&self) -> &Pair {
        &self.pair
    }

    pub fn mutated_side(&self) -> usize {
        self.mutated_side
    }

    /// The mutated side's inventory.
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// Upstream's inventory, if the job asks which of its code was reached.
    pub fn upstream_inventory(&self) -> Result<Option<Inventory>> {
        if !self.job.is_check {
            return Ok(None);
        }
        (self.pair.upstream.inventory)().map(Some)
    }

    pub fn coverage(&self) -> &CoverageMatrix {
        &self.coverage
    }

    pub fn leads(&self) -> &[Lead] {
        &self.leads
    }

    /// This shard's mutants in the functions that some input entered, viable or not, with their
    /// ids.
    ///
    /// Shards split the mutants of the functions that all of them enter. A function that only this
    /// shard's search led to may be unknown to the others, so all its mutants are tried here.
    pub fn mutants(&self) -> impl Iterator<Item = (&String, &Mutant)> {
        let all = self.ids.iter().zip(&self.inventory.mutants);
        all.filter(
            |(id, mutant)| match self.entering(mutant.function).first() {
                Some(&first) => first >= self.common_inputs || ids::is_in_shard(id, self.job.shard),
                None => false,
            },
        )
    }

    pub fn unwaived_mutants(&self) -> impl Iterator<Item = (&String, &Mutant)> {
        self.mutants().filter(|(id, mutant)| {
            !self.is_waived(id, mutant) && !self.is_waived_table(mutant.function)
        })
    }

    pub fn is_waived(&self, id: &str, mutant: &Mutant) -> bool {
        self.job
            .waivers
            .covers_in(id, self.library_group(mutant).as_deref())
    }

    /// Whether the function stands for a table whose `opaque` gap is waived.
    pub fn is_waived_table(&self, function: usize) -> bool {
        let function = &self.inventory.functions[function];
        function.is_table && self.job.waivers.covers(&ids::of_opaque(&function.name))
    }

    /// The id of its library's group, if the mutant is in a published library.
    pub fn library_group(&self, mutant: &Mutant) -> Option<String> {
        let file = self.inventory.functions[mutant.function].file;
        libraries::group_of(&self.inventory, self.mutated_side, file)
    }

    /// The inputs that hit a probe of the mutated side.
    pub fn reaching(&self, probe: u32) -> &[InputId] {
        self.coverage.reaching(self.mutated_side, probe)
    }

    /// The inputs that enter a function of the mutated side.
    pub fn entering(&self, function: usize) -> &[InputId] {
        self.reaching(self.inventory.functions[function].probe)
    }

    pub fn is_entered(&self, function: usize) -> bool {
        !self.entering(function).is_empty()
    }

    /// The probe that an input must hit for the mutant to change its outcome.
    ///
    /// `None` if there is no such probe. Code that runs once in a process, such as the code that
    /// fills a lazy table, affects all later inputs although they do not run it.
    pub fn required_probe(&self, mutant: &Mutant) -> Option<u32> {
        let runs_once = |probe| self.coverage.runs_once(self.mutated_side, probe);
        let function = &self.inventory.functions[mutant.function];
        if !runs_once(mutant.probe) {
            Some(mutant.probe)
        } else if function.is_table && !runs_once(function.probe) {
            Some(function.probe)
        } else {
            None
        }
    }

    /// The inputs whose outcome the mutant could change.
    pub fn affected_inputs(&self, mutant: &Mutant) -> impl Iterator<Item = InputId> {
        let (reaching, every_input) = match self.required_probe(mutant) {
            Some(probe) => (self.reaching(probe), 0..0),
            None => (&[][..], 0..self.coverage.len()),
        };
        reaching.iter().copied().chain(every_input)
    }

    pub fn history(&self, id: &str) -> MutantHistory {
        self.histories.get(id).copied().unwrap_or_default()
    }

    pub fn histories(&self) -> impl Iterator<Item = &MutantHistory> {
        self.histories.values()
    }

    pub fn status(&self, id: &str, mutant: &Mutant) -> MutantStatus {
        let history = self.history(id);
        if mutant.switch.is_none() {
            MutantStatus::Unviable
        } else if let Some(input) = history.caught_by {
            MutantStatus::Caught(input)
        } else if history.cut_short {
            MutantStatus::Untried
        } else {
            MutantStatus::Survived
        }
    }

    pub fn survival_reason(&self, id: &str, mutant: &Mutant) -> SurvivalReason {
        let history = self.history(id);
        let on_known_inputs = if self.reaching(mutant.probe).is_empty() {
            SurvivalReason::NotReached
        } else if history.excused_on.is_some()
            || self
                .coverage
                .agreeing(self.affected_inputs(mutant))
                .is_empty()
        {
            SurvivalReason::Excused
        } else if history.gives_another_error {
            SurvivalReason::OtherError
        } else {
            SurvivalReason::SameOutcome
        };
        history
            .searched
            .map_or(on_known_inputs, |seen| seen.max(on_known_inputs))
    }
}
