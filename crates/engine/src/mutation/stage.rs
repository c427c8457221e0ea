//! The order of the stage's work, and its sum.

use super::ledger::Ledger;
use super::survivors;
use super::survivors::Why;
use super::trial::{Court, Docket};
use super::waivers::Waivers;
use super::{Assessment, Searched, defaults, ids, libraries, lines, patches};
use crate::oracle::Judgement;
use crate::pair::Pair;
use crate::search::{Generator, Lead, Settings};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::discriminant;
use std::time::{Duration, Instant};
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_side::{BuildContext, Instrumentation, Inventory, Mutant};
use twinfuzz_value::Value;

/// Trying known inputs is no search, so `--time` bounds it only loosely.
const LEAST_TRYING_TIME: Duration = Duration::from_secs(20);
const TRYING_TIME_PER_MUTANT: Duration = Duration::from_millis(500);
/// More leads of one kind than this would only repeat each other.
const MOST_LEADS: usize = 16;
/// How many inputs every shard makes alike, so that all of them enter the functions that are easy to enter.
const COMMON_INPUTS: u64 = 256;
/// They only explain a survivor, so a few will do.
const MOST_EXCUSES: usize = 32;

pub struct Job<'a> {
    /// With plain builds. Without a port, upstream is mutated, and a mutant that falsifies `ensure` is caught.
    pub pair: &'a Pair,
    pub context: &'a BuildContext,
    /// Every shard has the same.
    pub stored: &'a [Value],
    /// What this run has come by otherwise, such as the search's corpus.
    pub found: &'a [Value],
    pub settings: &'a Settings,
    /// Part K of N, counted from 1; `(1, 1)` is the whole.
    pub shard: (usize, usize),
    /// Whether `unreached` gaps are wanted, as they are for `check`.
    pub unreached: bool,
    /// What is waived gets no search of its own.
    pub waivers: &'a Waivers,
}

/// What is known of one mutant or patch. Inputs are named as in the ledger.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fate {
    pub caught_by: Option<usize>,
    pub excused_on: Option<usize>,
    /// It has been tried on the inputs before this one.
    pub tried_until: usize,
    pub cut_short: bool,
    pub gives_another_error: bool,
    /// What its own search saw, if it had one.
    pub hunted: Option<Why>,
}

pub struct Stage<'a> {
    pub job: &'a Job<'a>,
    /// With probes and mutants.
    pub pair: Pair,
    /// The side that has the mutants.
    pub subject: usize,
    pub court: Court,
    pub ledger: Ledger,
    /// The subject's, and the id of each of its mutants.
    pub inventory: Inventory,
    pub ids: Vec<String>,
    /// By id.
    pub fates: BTreeMap<String, Fate>,
    /// The ledger starts with this many inputs that every shard has.
    common_inputs: usize,
    pub searched: Searched,
    trying_time: Duration,
}

pub fn run(job: &Job<'_>) -> Result<Assessment> {
    let patches = patches::load(&job.context.root, job.pair)?;
    let mut stage = Stage::start(job)?;
    stage.run_common_inputs()?;
    stage.learn(job.found)?;
    stage.search_for_inputs()?;
    let mut found = Assessment::default();
    stage.try_patches(&patches, &mut found)?;
    stage.find_excuses()?;
    stage.sum_up(&patches, found)
}

impl<'a> Stage<'a> {
    fn start(job: &'a Job<'a>) -> Result<Self> {
        let subject = usize::from(job.pair.port.is_some());
        let mut builds = [if job.unreached {
            Instrumentation::Probes
        } else {
            Instrumentation::Plain
        }; 2];
        builds[subject] = Instrumentation::Mutants;
        job.context
            .control
            .report(Progress::Step("planting mutants".into()));
        let pair = job.pair.rebuilt(job.context, builds, &BTreeMap::new())?;
        Ok(Self {
            job,
            subject,
            court: Court::start(&pair, &job.context.control)?,
            pair,
            ledger: Ledger::default(),
            inventory: Inventory::default(),
            ids: Vec::new(),
            fates: BTreeMap::new(),
            common_inputs: 0,
            searched: Searched::default(),
            trying_time: job.settings.time.saturating_mul(3).max(LEAST_TRYING_TIME),
        })
    }

    fn run_common_inputs(&mut self) -> Result<()> {
        self.ledger
            .absorb(&mut self.court.executor, self.job.stored)?;
        if self.job.shard.1 > 1 && self.job.settings.runs != Some(0) {
            let mut generator = Generator::new(self.job.pair)?;
            let made: Vec<Value> = (0..COMMON_INPUTS)
                .map(|seed| generator.input(seed))
                .collect();
            self.ledger.absorb(&mut self.court.executor, &made)?;
        }
        self.common_inputs = self.ledger.inputs.len();
        Ok(())
    }

    /// This shard's mutants in the functions that some input entered, viable or not.
    ///
    /// Shards split those of the functions that all of them enter. A function that only this shard's search led to
    /// may be unknown to the others, so all its mutants are tried here.
    pub fn mutants(&self) -> impl Iterator<Item = (&String, &Mutant)> {
        self.ids
            .iter()
            .zip(&self.inventory.mutants)
            .filter(|(id, mutant)| {
                let entering = self.ledger.reaching(
                    self.subject,
                    self.inventory.functions[mutant.function].probe,
                );
                entering.first().is_some_and(|&first| {
                    first >= self.common_inputs || ids::is_in_shard(id, self.job.shard)
                })
            })
    }

    /// The id of its library's group, if it is in a published one.
    pub fn group_of(&self, mutant: &Mutant) -> Option<String> {
        libraries::group_of(
            &self.inventory,
            self.subject,
            self.inventory.functions[mutant.function].file,
        )
    }

    pub fn is_waived(&self, id: &str, mutant: &Mutant) -> bool {
        self.job
            .waivers
            .covers_in(id, self.group_of(mutant).as_deref())
    }

    pub fn unwaived_mutants(&self) -> impl Iterator<Item = (&String, &Mutant)> {
        self.mutants().filter(|(id, mutant)| {
            !self.is_waived(id, mutant) && !self.is_waived_table(mutant.function)
        })
    }

    pub fn is_entered(&self, function: usize) -> bool {
        !self
            .ledger
            .reaching(self.subject, self.inventory.functions[function].probe)
            .is_empty()
    }

    /// The probe that an input hits if the mutant can change its outcome. `None` if any input may be such a one:
    /// what code that runs once leaves behind is there for all that follow.
    pub fn telling_probe(&self, mutant: &Mutant) -> Option<u32> {
        let function = &self.inventory.functions[mutant.function];
        let mut probes =
            std::iter::once(mutant.probe).chain(function.is_table.then_some(function.probe));
        probes.find(|&probe| !self.ledger.runs_once(self.subject, probe))
    }

    pub fn affected_by(&self, mutant: &Mutant) -> impl Iterator<Item = usize> {
        let (reaching, all) = match self.telling_probe(mutant) {
            Some(probe) => (self.ledger.reaching(self.subject, probe), 0),
            None => (&[][..], self.ledger.inputs.len()),
        };
        reaching.iter().copied().chain(0..all)
    }

    pub fn fate(&self, id: &str) -> Fate {
        self.fates.get(id).copied().unwrap_or_default()
    }

    /// Runs the real code on `inputs`, then each uncaught mutant on those that it has not met.
    pub fn learn(&mut self, inputs: &[Value]) -> Result<()> {
        self.ledger.absorb(&mut self.court.executor, inputs)?;
        self.inventory = (self
            .pair
            .port
            .as_ref()
            .unwrap_or(&self.pair.upstream)
            .inventory)()?;
        self.ids = ids::of_mutants(&self.inventory);
        let (mut open, mut cases) = (Vec::new(), Vec::new());
        for (id, mutant) in self.mutants() {
            let fate = self.fate(id);
            let Some(switch) = mutant.switch.filter(|_| fate.caught_by.is_none()) else {
                continue;
            };
            let witnesses = self.ledger.witnesses(
                self.affected_by(mutant)
                    .filter(|&at| at >= fate.tried_until),
            );
            if !witnesses.is_empty() {
                open.push(id.clone());
                cases.push((switch, witnesses));
            }
        }
        let first_met = open
            .iter()
            .filter(|id| !self.fates.contains_key(*id))
            .count();
        self.trying_time = self
            .trying_time
            .saturating_add(TRYING_TIME_PER_MUTANT * first_met as u32);
        let (started, settings) = (Instant::now(), self.job.settings);
        // A run that is bounded by `--runs` gives the same findings on any machine.
        let deadline = started
            .checked_add(self.trying_time)
            .filter(|_| settings.runs.is_none());
        let control = &self.job.context.control;
        let docket = Docket {
            pair: &self.pair,
            ledger: &self.ledger,
            control,
            deadline,
            cases,
        };
        for (id, attempt) in open
            .into_iter()
            .zip(docket.hear(&mut self.court, settings.jobs)?)
        {
            let fate = self.fates.entry(id).or_default();
            (fate.caught_by, fate.excused_on) =
                (attempt.caught_by, fate.excused_on.or(attempt.excused_on));
            (fate.tried_until, fate.cut_short) = (
                self.ledger.inputs.len(),
                fate.cut_short || attempt.cut_short,
            );
        }
        self.trying_time = self.trying_time.saturating_sub(started.elapsed());
        Ok(())
    }

    /// Finds the survivors that do change an outcome: one that a deviation covers, or which error the port gives.
    fn find_excuses(&mut self) -> Result<()> {
        let mut cases = Vec::new();
        for (id, mutant) in self.unwaived_mutants() {
            let fate = self.fate(id);
            if let (Some(switch), None, None, false) = (
                mutant.switch,
                fate.caught_by,
                fate.excused_on,
                fate.cut_short,
            ) {
                let judged = |wanted: fn(Judgement) -> bool| {
                    let inputs = self
                        .affected_by(mutant)
                        .filter(|&at| wanted(self.ledger.inputs[at].judgement));
                    Vec::from_iter(
                        self.ledger
                            .cheapest_first(inputs)
                            .into_iter()
                            .take(MOST_EXCUSES),
                    )
                };
                let deviating =
                    judged(|it| matches!(it, Judgement::Deviation(_) | Judgement::Rounding));
                cases.push((
                    id.clone(),
                    switch,
                    deviating,
                    judged(|it| it == Judgement::BothFailed),
                ));
            }
        }
        for (id, switch, deviating, failing) in cases {
            let fate = self.fates.entry(id).or_default();
            if !deviating.is_empty() {
                fate.excused_on = self.court.excuse(&self.ledger, &deviating, switch)?;
            }
            if !failing.is_empty() {
                fate.gives_another_error =
                    self.court
                        .gives_another_error(&self.ledger, &failing, switch)?;
            }
        }
        Ok(())
    }

    /// Upstream's inventory, if it has probes.
    pub fn upstream(&self) -> Result<Option<Inventory>> {
        self.job
            .unreached
            .then(|| (self.pair.upstream.inventory)())
            .transpose()
    }

    fn why(&self, mutant: &Mutant, fate: Fate) -> Why {
        let reaching = self.ledger.reaching(self.subject, mutant.probe);
        let seen = if reaching.is_empty() {
            Why::NotReached
        } else if fate.excused_on.is_some()
            || self.ledger.witnesses(self.affected_by(mutant)).is_empty()
        {
            Why::Excused
        } else if fate.gives_another_error {
            Why::OtherError
        } else {
            Why::SameOutcome
        };
        fate.hunted.map_or(seen, |hunted| hunted.max(seen))
    }

    fn sum_up(&self, patches: &[patches::Patch], mut found: Assessment) -> Result<Assessment> {
        let searched = self.job.settings.runs != Some(0);
        let mut untried = self
            .fates
            .values()
            .filter(|fate| fate.cut_short && fate.caught_by.is_none())
            .count();
        for (id, mutant) in self.mutants() {
            let fate = self.fate(id);
            match (mutant.switch, fate.caught_by) {
                (None, _) => found.counts.unviable += 1,
                (_, Some(_)) => found.counts.caught += 1,
                _ if !fate.cut_short => {
                    let (group, why) = (self.group_of(mutant), self.why(mutant, fate));
                    let group = group.as_ref().unwrap_or(id);
                    found.survivors.push(survivors::of_mutant(
                        &self.inventory,
                        id,
                        group,
                        mutant,
                        why,
                        searched,
                    ));
                }
                _ => untried -= usize::from(self.is_waived(id, mutant)),
            }
        }
        let tables = self.fold_tables(&mut found.survivors);
        found.survivors.sort_by_key(|it| {
            (
                (it.group != it.id).then(|| it.group.clone()),
                it.file.clone(),
                it.line,
            )
        });
        found.counts.total = found.counts.caught + found.survivors.len();
        let waived = found
            .survivors
            .iter()
            .filter(|it| self.job.waivers.covers_in(&it.id, Some(&it.group)));
        found.counts.waived = waived.count();
        found.gaps = self.gaps(
            &Vec::from_iter(patches.iter().filter(|patch| self.applies(patch))),
            untried,
        );
        found.gaps.extend(tables);
        found.libraries = libraries::of_side(&self.pair, self.subject, &self.inventory);
        found.searched = self.searched.clone();
        if let Some(upstream) = self.upstream()? {
            found.gaps.extend(lines::unreached(&upstream, &self.ledger));
            found
                .gaps
                .extend(defaults::unused_defaults(&self.pair, &self.ledger));
            // Without a port, all this has been said of upstream as the side with the mutants.
            if self.subject == 1 {
                found.gaps.extend(self.opaque_upstream(&upstream));
                found
                    .libraries
                    .extend(libraries::of_side(&self.pair, 0, &upstream));
                found.listings.extend(lines::listings(self, 0, &upstream));
            }
        }
        found
            .listings
            .extend(lines::listings(self, self.subject, &self.inventory));
        let telling = self
            .fates
            .values()
            .filter_map(|fate| fate.caught_by.or(fate.excused_on));
        found.worth_storing = self.ledger.covering(BTreeSet::from_iter(telling));
        found.leads = self.smallest_leads();
        Ok(found)
    }

    /// A few of each kind.
    fn smallest_leads(&self) -> Vec<Lead> {
        let mut leads = self.ledger.leads.clone();
        leads.sort_by_cached_key(|lead| lead.input().size());
        let mut counts = HashMap::new();
        leads.retain(|lead| {
            let failure = if let Lead::UpstreamCutOff(_, kind) = lead {
                Some(*kind)
            } else {
                None
            };
            let count = counts.entry((discriminant(lead), failure)).or_insert(0);
            *count += 1;
            // Each input on which upstream hangs costs its whole time limit again.
            *count <= if failure.is_some() { 1 } else { MOST_LEADS }
        });
        leads
    }
}
