//! The state of mutation testing for one pair: its mutants, the known inputs, and what became of
//! each mutant on them.
//!
//! [`Campaign::learn`] is the only way in for new inputs, and the only place where a mutant becomes
//! caught. So whatever a search finds is confirmed by the same rules as a stored input. Each catch
//! goes into the module's [`Table`], and no other member then tries that mutant.

use super::changes::Changes;
use super::coverage::{CoverageMatrix, InputId};
use super::queue::{MutantQueue, QueuedMutant};
use super::runner::{Attempt, MutantRunner};
use super::survivors::{Excuse, SurvivalReason};
use super::table::{Catalog, Entry, Table};
use super::waivers::Waivers;
use super::{PORT, UPSTREAM, ids, libraries};
use crate::oracle::{Judgement, PairExecutor};
use crate::pair::Pair;
use crate::search::{Generator, Lead, Settings};
use rustc_hash::FxHashSet;
use std::cell::{Ref, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_side::{BuildContext, Instrumentation, Inventory, Mutant};
use twinfuzz_solver::prover::Solver;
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
    pub settings: Settings,
    /// Part K of N, counted from 1; `(1, 1)` is the whole.
    pub shard: (usize, usize),
    /// Whether a search has just run and `unreached` gaps are wanted, as they are for `check`.
    pub is_check: bool,
    /// A waived mutant is still tried on known inputs, but gets no directed search.
    pub waivers: &'a Waivers,
    /// The ids in the baseline, which get no directed search either.
    pub baseline: &'a BTreeSet<String>,
    /// With `--since`, only the mutants and lines in this code count.
    pub changes: Option<&'a Changes>,
    /// It is `None` if there is no solver, or if it is switched off.
    pub solver: Option<&'a Solver>,
}

impl MutationJob<'_> {
    /// `--runs 0` allows only the inputs that are known already.
    pub(super) fn may_search(&self) -> bool {
        self.settings.runs != Some(0)
    }

    /// Whether a waiver or the baseline has one of `ids`.
    pub(super) fn accepts<'i>(&self, ids: impl IntoIterator<Item = &'i String>) -> bool {
        let is_accepted = |id: &String| self.waivers.covers(id) || self.baseline.contains(id);
        ids.into_iter().any(is_accepted)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MutantStatus {
    /// It does not compile.
    Unviable,
    Caught(InputId),
    /// Another member of the module caught it.
    CaughtElsewhere,
    /// The run ended before it met all the inputs that reach it.
    Untried,
    /// The solver proved that it changes nothing.
    Equivalent,
    Survived,
}

/// What is known so far of one mutant or patch.
#[derive(Clone, Copy, Debug, Default)]
pub struct MutantHistory {
    pub caught_by: Option<InputId>,
    /// An input on which a tolerance or deviation hid the change.
    pub excused_on: Option<(InputId, Judgement)>,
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
        self.caught_by.or(self.excused_on.map(|(input, _)| input))
    }
}

pub struct Campaign<'a> {
    job: &'a MutationJob<'a>,
    /// The pair rebuilt with probes and mutants.
    pair: Pair,
    mutated_side: usize,
    runner: MutantRunner,
    coverage: CoverageMatrix,
    table: &'a RefCell<Table>,
    catalog: Rc<Catalog>,
    /// The indices of the mutants that this pair is to try.
    selected: Vec<usize>,
    /// By the mutant's id.
    histories: BTreeMap<String, MutantHistory>,
    trying_time_left: Duration,
    /// Inputs on which the real code looked wrong.
    leads: Vec<Lead>,
    /// What searches found just before an interruption, which is unconfirmed but worth storing.
    unconfirmed: Vec<Value>,
}

/// The steps that change what is known.
impl<'a> Campaign<'a> {
    /// Builds the pair with its mutants and starts its workers.
    pub fn start(job: &'a MutationJob<'a>, table: &'a RefCell<Table>) -> Result<Self> {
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
            table,
            catalog: Rc::default(),
            selected: Vec::new(),
            histories: BTreeMap::new(),
            trying_time_left: trying_time.max(LEAST_TRYING_TIME),
            leads: Vec::new(),
            unconfirmed: Vec::new(),
        })
    }

    /// Runs the real code on the job's inputs. Those that all shards have go into the matrix first.
    pub fn measure_known_inputs(&mut self) -> Result<()> {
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
        let common_inputs = self.coverage.len();
        self.measure(job.found)?;
        self.list_mutants()?;
        let inventory = self.inventory();
        for function in 0..inventory.functions.len() {
            if self
                .entering(function)
                .first()
                .is_some_and(|&first| first < common_inputs)
            {
                self.table
                    .borrow_mut()
                    .add_commonly_entered(inventory, function);
            }
        }
        self.share_reached()
    }

    /// Runs the real code on `inputs`, then each uncaught mutant on the inputs that it has not met.
    pub fn learn(&mut self, inputs: &[Value]) -> Result<()> {
        self.unconfirmed = inputs.to_vec();
        let known = self.coverage.len();
        self.measure(inputs)?;
        if self.coverage.len() > known {
            self.list_mutants()?;
            self.share_reached()?;
        }
        self.select_mutants()?;
        self.try_uncaught_mutants()?;
        self.unconfirmed.clear();
        Ok(())
    }

    /// A side that instruments code as it loads it may list more mutants after each new input.
    fn list_mutants(&mut self) -> Result<()> {
        let mutated = self.pair.port.as_ref().unwrap_or(&self.pair.upstream);
        let inventory = (mutated.inventory)()?;
        self.selected.clear();
        self.catalog = self.table.borrow_mut().catalog_of(inventory);
        Ok(())
    }

    /// Tells the table which code this pair's inputs have reached.
    fn share_reached(&self) -> Result<()> {
        let share = |side, inventory: &Inventory| {
            let is_hit = |probe| self.coverage.is_reached(side, probe);
            self.table.borrow_mut().add_reached(side, inventory, is_hit);
        };
        share(self.mutated_side, self.inventory());
        if let Some(upstream) = self.upstream_inventory()? {
            share(UPSTREAM, &upstream);
        }
        Ok(())
    }

    /// Selects this shard's mutants in the functions that some input entered.
    ///
    /// Shards split the mutants of the functions that all of them enter. A function that only this
    /// shard's search led to may be unknown to the others, so all its mutants are tried here.
    fn select_mutants(&mut self) -> Result<()> {
        let Catalog { inventory, ids } = &*self.catalog;
        let changed = match self.job.changes {
            Some(changes) => Some(changes.in_side(&self.pair, self.mutated_side, inventory)?),
            None => None,
        };
        let table = self.table.borrow();
        let is_in_shard = |id: &str, mutant: &Mutant| {
            ids::is_in_shard(id, self.job.shard)
                || !table.is_commonly_entered(inventory, mutant.function)
        };
        let is_selected = |&index: &usize| {
            let (id, mutant) = (&ids[index], &inventory.mutants[index]);
            if !self.is_entered(mutant.function) {
                return false;
            }
            let counts = changed
                .as_ref()
                .is_none_or(|changed| changed.has_mutant(mutant));
            // A group's waiver holds only while its first mutant survives, which each run must see.
            (counts && is_in_shard(id, mutant)) || self.job.waivers.covers(&ids::of_group(id))
        };
        self.selected = (0..ids.len()).filter(is_selected).collect();
        Ok(())
    }

    pub fn executor(&mut self) -> &mut PairExecutor {
        self.runner.executor()
    }

    /// Ends its workers until they are needed again.
    pub fn suspend(&mut self) {
        self.runner.executor().suspend();
    }

    /// Tells the table what this pair saw of the mutants that it did not catch.
    pub fn finish(&mut self) -> Result<()> {
        self.suspend();
        self.select_mutants()?;
        for (id, mutant) in self.mutants() {
            let history = self.history(id);
            let is_untried = history.cut_short || self.to_queue(id, mutant).is_some();
            let reason = self.survival_reason(id, mutant);
            let mut table = self.table.borrow_mut();
            let entry = table.entry_mut(self.inventory(), id, mutant);
            entry.is_untried |= is_untried;
            entry.reason = entry.reason.max(Some(reason));
            entry
                .counted_by
                .get_or_insert_with(|| self.pair.name.clone());
            if entry.excuse.is_none() {
                entry.excuse = history
                    .excused_on
                    .map(|(_, how)| Excuse::of(how, &self.pair));
            }
        }
        Ok(())
    }

    fn measure(&mut self, inputs: &[Value]) -> Result<()> {
        let leads = self.coverage.add(self.runner.executor(), inputs)?;
        self.leads.extend(leads);
        Ok(())
    }

    fn try_uncaught_mutants(&mut self) -> Result<()> {
        let catalog = self.catalog.clone();
        let Catalog { inventory, ids } = &*catalog;
        let queued = |&index: &usize| {
            Some((
                index,
                self.to_queue(&ids[index], &inventory.mutants[index])?,
            ))
        };
        let (indices, mutants): (Vec<_>, Vec<_>) = self.selected.iter().filter_map(queued).unzip();
        let new_mutants = mutants
            .iter()
            .filter(|it| !self.histories.contains_key(&it.id));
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
        for (index, attempt) in indices.into_iter().zip(attempts) {
            let id = &ids[index];
            let history = self.histories.entry(id.clone()).or_default();
            history.add(attempt, self.coverage.len());
            if attempt.caught_by.is_some() {
                let mut table = self.table.borrow_mut();
                table
                    .entry_mut(inventory, id, &inventory.mutants[index])
                    .is_caught = true;
            }
        }
        self.trying_time_left = self.trying_time_left.saturating_sub(started.elapsed());
        self.job.context.control.check()
    }

    /// `None` if the mutant is unviable or caught, or has met every input that could catch it.
    fn to_queue(&self, id: &str, mutant: &Mutant) -> Option<QueuedMutant> {
        let switch = mutant.switch?;
        let history = self.history(id);
        if self.entry(id, mutant).is_caught {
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
        for (id, mutant) in self.mutants() {
            if let Some(switch) = mutant.switch
                && matches!(
                    self.status(id, mutant),
                    MutantStatus::Survived | MutantStatus::Equivalent
                )
                && self.history(id).excused_on.is_none()
                && !self.job.accepts(&self.own_waiver_ids(id, mutant))
            {
                let deviating = self.explaining_inputs(mutant, |judgement| {
                    matches!(judgement, Judgement::Deviation(_) | Judgement::Rounding)
                });
                let failing =
                    self.explaining_inputs(mutant, |judgement| judgement == Judgement::BothFailed);
                unexplained.push((id.clone(), switch, deviating, failing));
            }
        }
        let total = unexplained.len();
        for (done, (id, switch, deviating, failing)) in unexplained.into_iter().enumerate() {
            let step = Progress::Explaining { done, total };
            self.job.context.control.report(step);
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
        &self.catalog.inventory
    }

    pub fn table(&self) -> Ref<'a, Table> {
        self.table.borrow()
    }

    pub fn table_mut(&self) -> RefMut<'a, Table> {
        self.table.borrow_mut()
    }

    /// The probes of a side's blocks that this pair or another member has reached.
    pub fn reached_probes(&self, side: usize, inventory: &Inventory) -> FxHashSet<u32> {
        self.table().reached_probes(side, inventory)
    }

    pub fn has_tried_mutants(&self) -> bool {
        !self.histories.is_empty()
    }

    pub fn unconfirmed_inputs(&self) -> &[Value] {
        &self.unconfirmed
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

    /// The mutants that this pair is to try, viable or not, with their ids.
    pub fn mutants(&self) -> impl Iterator<Item = (&String, &Mutant)> {
        let Catalog { inventory, ids } = &*self.catalog;
        self.selected
            .iter()
            .map(|&index| (&ids[index], &inventory.mutants[index]))
    }

    /// The ids of the waivers that hold for a mutant whatever becomes of the others: its own, its
    /// function's and its library's.
    pub fn own_waiver_ids(&self, id: &str, mutant: &Mutant) -> Vec<String> {
        let function = &self.inventory().functions[mutant.function];
        let mut ids = vec![id.to_owned()];
        ids.extend(ids::of_all_in(function, ""));
        ids.extend(libraries::group_of(
            self.inventory(),
            self.mutated_side,
            function.file,
        ));
        ids
    }

    /// Whether the function stands for a table whose `opaque` gap is waived.
    pub fn is_waived_table(&self, function: usize) -> bool {
        let function = &self.inventory().functions[function];
        function.is_table && self.job.waivers.covers(&ids::of_opaque(&function.name))
    }

    /// The id of its library's group, if the mutant is in a library that the port only relies on.
    pub fn library_group(&self, mutant: &Mutant) -> Option<String> {
        if self.pair.names_scope(self.mutated_side) {
            return None;
        }
        let file = self.inventory().functions[mutant.function].file;
        libraries::group_of(self.inventory(), self.mutated_side, file)
    }

    /// The inputs that hit a probe of the mutated side.
    pub fn reaching(&self, probe: u32) -> &[InputId] {
        self.coverage.reaching(self.mutated_side, probe)
    }

    /// The inputs that enter a function of the mutated side.
    pub fn entering(&self, function: usize) -> &[InputId] {
        self.reaching(self.inventory().functions[function].probe)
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
        let function = &self.inventory().functions[mutant.function];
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

    /// What the module's table has on a mutant.
    pub fn entry(&self, id: &str, mutant: &Mutant) -> Entry {
        let table = self.table();
        table
            .entry(self.inventory(), id, mutant)
            .cloned()
            .unwrap_or_default()
    }

    pub fn status(&self, id: &str, mutant: &Mutant) -> MutantStatus {
        let history = self.history(id);
        let entry = self.entry(id, mutant);
        if mutant.switch.is_none() {
            MutantStatus::Unviable
        } else if let Some(input) = history.caught_by {
            MutantStatus::Caught(input)
        } else if entry.is_caught {
            MutantStatus::CaughtElsewhere
        } else if entry.is_equivalent && !entry.changes_an_outcome() {
            MutantStatus::Equivalent
        } else if history.cut_short || entry.is_untried {
            MutantStatus::Untried
        } else {
            MutantStatus::Survived
        }
    }

    /// Why a mutant survived this pair's inputs.
    fn survival_reason(&self, id: &str, mutant: &Mutant) -> SurvivalReason {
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
