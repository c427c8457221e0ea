//! The coverage matrix: what the real code does on each known input, and which probes it hits.
//!
//! A mutant can change only the outcomes of inputs that reach it, so the matrix says which inputs
//! are worth trying on which mutant. A probe that no input hits is unreached code.

use crate::oracle::{Judgement, PairExecutor, RunOptions, Trial};
use crate::search::Lead;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::time::Instant;
use tracing::debug;
use twinfuzz_base::error::Result;
use twinfuzz_executor::coverage::CoverageSource;
use twinfuzz_value::{Outcome, Value};

const BATCH: usize = 256;
const LOGGED_CHARACTERS: usize = 300;
/// The source of each side's probes.
const SOURCES: [CoverageSource; 2] = [CoverageSource::Upstream, CoverageSource::Port];

/// An input's row in the matrix. Rows are only ever appended.
pub type InputId = usize;
/// A side, and one of its probes.
type SideProbe = (usize, u32);

/// An input, with what the real code did on it.
pub struct KnownInput {
    pub value: Value,
    pub judgement: Judgement,
    pub fuel: u64,
    /// The port's outcome, where it need not equal upstream's: under a tolerance or a deviation, or
    /// where both sides failed.
    pub tolerated: Option<Outcome>,
    /// A measure of the time that it takes, which is the same on every machine.
    cost: u64,
}

impl KnownInput {
    fn new(value: Value, trial: Trial) -> Self {
        let tolerated = match trial.judgement {
            Judgement::Tolerated
            | Judgement::Rounding
            | Judgement::Deviation(_)
            | Judgement::BothFailed => trial.outcomes.map(|[_, port]| port),
            _ => None,
        };
        Self {
            judgement: trial.judgement,
            fuel: trial.fuel_spent,
            tolerated,
            cost: trial.work + trial.fuel_spent + value.size() as u64,
            value,
        }
    }
}

#[derive(Default)]
pub struct CoverageMatrix {
    inputs: Vec<KnownInput>,
    seen: FxHashSet<Value>,
    /// For each side, the inputs that hit each probe, in order.
    hits: [FxHashMap<u32, Vec<InputId>>; 2],
    /// The probes in code that runs once in a process, such as the code that fills a lazy table.
    run_once: FxHashSet<SideProbe>,
}

impl Index<InputId> for CoverageMatrix {
    type Output = KnownInput;

    fn index(&self, input: InputId) -> &KnownInput {
        &self.inputs[input]
    }
}

fn with_probes() -> RunOptions {
    RunOptions {
        probe: true,
        report_all: true,
        ..RunOptions::default()
    }
}

fn probes_hit(trial: &Trial) -> impl Iterator<Item = SideProbe> {
    SOURCES
        .into_iter()
        .enumerate()
        .flat_map(move |(side, source)| {
            let features = trial.features.iter();
            features.filter_map(move |feature| Some((side, feature.probe(source)?)))
        })
}

impl CoverageMatrix {
    /// Runs those of `inputs` that are new, and adds a row for each that upstream answers. Returns
    /// a lead for each on which the sides differed or upstream gave no answer.
    pub fn add(&mut self, executor: &mut PairExecutor, inputs: &[Value]) -> Result<Vec<Lead>> {
        let started = Instant::now();
        let mut new = Vec::new();
        for input in inputs {
            if self.seen.insert(input.clone()) {
                new.push(input.clone());
            }
        }
        let mut leads = Vec::new();
        let mut first_hits = BTreeMap::new();
        executor.reset()?;
        for batch in new.chunks(BATCH) {
            for trial in executor.run(batch, &with_probes())?.trials {
                let value = &batch[trial.index];
                leads.extend(Lead::of(value, &trial));
                if matches!(
                    trial.judgement,
                    Judgement::OutOfDomain | Judgement::Exhausted
                ) {
                    continue;
                }
                let input = self.inputs.len();
                let new_probes = self.add_hits(input, &trial);
                if !new_probes.is_empty() && !trial.was_cut_off() {
                    first_hits.insert(input, new_probes);
                }
                self.inputs.push(KnownInput::new(value.clone(), trial));
            }
        }
        for (input, probes) in first_hits {
            self.find_run_once(executor, input, probes)?;
        }
        if !new.is_empty() {
            debug!(
                new = new.len(),
                known = self.len(),
                leads = leads.len(),
                elapsed = ?started.elapsed(),
                "measured the coverage of inputs"
            );
        }
        Ok(leads)
    }

    /// Returns the probes that `input` is the first to hit.
    fn add_hits(&mut self, input: InputId, trial: &Trial) -> Vec<SideProbe> {
        let mut new_probes = Vec::new();
        for (side, probe) in probes_hit(trial) {
            let inputs = self.hits[side].entry(probe).or_default();
            if inputs.is_empty() {
                new_probes.push((side, probe));
            }
            if inputs.last() != Some(&input) {
                inputs.push(input);
            }
        }
        new_probes
    }

    /// Runs an input twice in a row. Those of its `probes` that the second call misses run once.
    fn find_run_once(
        &mut self,
        executor: &mut PairExecutor,
        input: InputId,
        probes: Vec<SideProbe>,
    ) -> Result<()> {
        let trials = executor
            .run(&self.values(&[input, input]), &with_probes())?
            .trials;
        if let Some(second) = trials.iter().find(|trial| trial.index == 1) {
            let hit_again: FxHashSet<_> = probes_hit(second).collect();
            let missed = probes
                .into_iter()
                .filter(|probe| !hit_again.contains(probe));
            self.run_once.extend(missed);
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    pub fn runs_once(&self, side: usize, probe: u32) -> bool {
        self.run_once.contains(&(side, probe))
    }

    pub fn reaching(&self, side: usize, probe: u32) -> &[InputId] {
        self.hits[side].get(&probe).map_or(&[], Vec::as_slice)
    }

    pub fn is_reached(&self, side: usize, probe: u32) -> bool {
        !self.reaching(side, probe).is_empty()
    }

    /// Those of `inputs` on which the real sides agree, cheapest first. Only they can catch a
    /// mutant.
    pub fn agreeing(&self, inputs: impl IntoIterator<Item = InputId>) -> Vec<InputId> {
        let inputs = inputs.into_iter();
        self.cheapest_first(inputs.filter(|&input| self[input].judgement.is_agreement()))
    }

    /// Every input on which the real sides agree, cheapest first.
    pub fn agreeing_values(&self) -> Vec<Value> {
        self.values(&self.agreeing(0..self.len()))
    }

    pub fn cheapest_first(&self, inputs: impl IntoIterator<Item = InputId>) -> Vec<InputId> {
        let mut inputs: Vec<_> = inputs.into_iter().collect();
        inputs.sort_by_key(|&input| self[input].cost);
        inputs
    }

    pub fn values(&self, inputs: &[InputId]) -> Vec<Value> {
        inputs
            .iter()
            .map(|&input| self[input].value.clone())
            .collect()
    }

    /// The input as JSON, cut short for the log.
    pub fn brief(&self, input: InputId) -> String {
        let mut json = self[input].value.to_json();
        if let Some((end, _)) = json.char_indices().nth(LOGGED_CHARACTERS) {
            json.replace_range(end.., "…");
        }
        json
    }

    /// The most fuel that the real code spent on one of `inputs`.
    pub fn most_fuel(&self, inputs: impl IntoIterator<Item = InputId>) -> u64 {
        let fuels = inputs.into_iter().map(|input| self[input].fuel);
        fuels.max().unwrap_or(0)
    }

    /// Minimizes the corpus by a greedy set cover: `kept`, and enough other inputs to hit every
    /// probe that was hit.
    ///
    /// Say inputs 0, 1 and 2 hit probe A, and only input 2 hits probe B. B is the rarer, so it
    /// comes first and takes input 2. That covers A as well.
    pub fn minimized(&self, mut kept: BTreeSet<InputId>) -> Vec<Value> {
        let mut columns: Vec<_> = self.hits.iter().flat_map(FxHashMap::values).collect();
        columns.sort_by_key(|&inputs| (inputs.len(), inputs));
        let agreeing_then_cheap =
            |&input: &InputId| (!self[input].judgement.is_agreement(), self[input].cost);
        for inputs in columns {
            if !inputs.iter().any(|input| kept.contains(input)) {
                kept.extend(inputs.iter().copied().min_by_key(agreeing_then_cheap));
            }
        }
        self.values(&Vec::from_iter(kept))
    }
}

#[cfg(test)]
impl CoverageMatrix {
    /// Each row has a judgement, a cost and the upstream probes that it hits. Its input is its id.
    pub fn of_rows(rows: &[(Judgement, u64, &[u32])]) -> Self {
        let mut matrix = Self::default();
        for (input, &(judgement, cost, probes)) in rows.iter().enumerate() {
            let value = Value::Int(input as i128);
            matrix.inputs.push(KnownInput {
                value,
                judgement,
                fuel: 0,
                tolerated: None,
                cost,
            });
            for &probe in probes {
                matrix.hits[super::UPSTREAM]
                    .entry(probe)
                    .or_default()
                    .push(input);
            }
        }
        matrix
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Judgement::{Agreed, Differ};

    #[test]
    fn minimizing_starts_from_rare_probes_and_prefers_cheap_agreeing_inputs() {
        let matrix = CoverageMatrix::of_rows(&[
            (Agreed, 1, &[1]),
            (Agreed, 9, &[1, 2]),
            (Differ, 1, &[3]),
            (Agreed, 7, &[3]),
            (Agreed, 5, &[3]),
        ]);
        assert_eq!(matrix.minimized(BTreeSet::new()), matrix.values(&[1, 4]));
        assert_eq!(matrix.minimized([3].into()), matrix.values(&[1, 3]));
    }

    #[test]
    fn only_agreeing_inputs_are_tried_and_the_cheapest_first() {
        let matrix =
            CoverageMatrix::of_rows(&[(Agreed, 9, &[]), (Differ, 1, &[]), (Agreed, 2, &[])]);
        assert_eq!(matrix.agreeing(0..3), [2, 0]);
    }
}
