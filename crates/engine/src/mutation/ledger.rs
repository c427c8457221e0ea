//! What the real code does on each known input: whether the sides agree, and which probes they hit.

use crate::oracle::{Judgement, PairExecutor, RunOptions};
use crate::search::Lead;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_base::error::Result;
use twinfuzz_executor::coverage::CoverageSource;
use twinfuzz_value::{Outcome, Value};

const CHUNK: usize = 256;
const ORIGINS: [CoverageSource; 2] = [CoverageSource::Upstream, CoverageSource::Port];

pub struct Known {
    pub input: Value,
    pub judgement: Judgement,
    pub fuel: u64,
    /// The port's outcome, where a tolerance or deviation lets it differ from upstream's, or where both failed.
    pub tolerated: Option<Outcome>,
    cost: u64,
}

/// Inputs are named by their index in `inputs`.
#[derive(Default)]
pub struct Ledger {
    pub inputs: Vec<Known>,
    seen: FxHashSet<Value>,
    /// For each side, the inputs that hit each probe.
    reach: [FxHashMap<u32, Vec<usize>>; 2],
    /// For each side, the probes in code that runs once in a process, as a lazy table's does.
    once: [FxHashSet<u32>; 2],
    /// The inputs on which the sides differed, or upstream gave no answer.
    pub leads: Vec<Lead>,
}

impl Ledger {
    /// Runs those of `inputs` that are new.
    pub fn absorb(&mut self, executor: &mut PairExecutor, inputs: &[Value]) -> Result<()> {
        let new: Vec<_> = inputs
            .iter()
            .filter(|&input| self.seen.insert(input.clone()))
            .cloned()
            .collect();
        let options = RunOptions {
            probe: true,
            report_all: true,
            ..RunOptions::default()
        };
        let mut firsts = BTreeMap::<usize, Vec<(usize, u32)>>::new();
        executor.reset()?;
        for chunk in new.chunks(CHUNK) {
            for trial in executor.run(chunk, &options)?.trials {
                let (input, at) = (chunk[trial.index].clone(), self.inputs.len());
                self.leads.extend(Lead::of(&input, &trial));
                if matches!(
                    trial.judgement,
                    Judgement::OutOfDomain | Judgement::Exhausted
                ) {
                    continue;
                }
                for (side, (reach, origin)) in self.reach.iter_mut().zip(ORIGINS).enumerate() {
                    for probe in trial
                        .features
                        .iter()
                        .filter_map(|feature| feature.probe(origin))
                    {
                        let by = reach.entry(probe).or_default();
                        if by.is_empty() && !trial.was_cut_off() {
                            firsts.entry(at).or_default().push((side, probe));
                        }
                        by.extend((by.last() != Some(&at)).then_some(at));
                    }
                }
                let is_lenient = matches!(
                    trial.judgement,
                    Judgement::Tolerated
                        | Judgement::Rounding
                        | Judgement::Deviation(_)
                        | Judgement::BothFailed
                );
                let judgement = trial.judgement;
                let tolerated = trial.outcomes.filter(|_| is_lenient).map(|[_, port]| port);
                let cost = trial.work + trial.fuel_spent + input.size() as u64;
                self.inputs.push(Known {
                    input,
                    judgement,
                    fuel: trial.fuel_spent,
                    tolerated,
                    cost,
                });
            }
        }
        for (at, probes) in firsts {
            let twice = executor.run(&self.values(&[at, at]), &options)?.trials;
            let Some(second) = twice.iter().find(|trial| trial.index == 1) else {
                continue;
            };
            let hit = ORIGINS.map(|origin| {
                FxHashSet::from_iter(second.features.iter().filter_map(|it| it.probe(origin)))
            });
            for (side, probe) in probes
                .into_iter()
                .filter(|(side, probe)| !hit[*side].contains(probe))
            {
                self.once[side].insert(probe);
            }
        }
        Ok(())
    }

    pub fn runs_once(&self, side: usize, probe: u32) -> bool {
        self.once[side].contains(&probe)
    }

    pub fn reaching(&self, side: usize, probe: u32) -> &[usize] {
        self.reach[side].get(&probe).map_or(&[], Vec::as_slice)
    }

    /// Those of `inputs` that could catch a mutant, cheapest first.
    pub fn witnesses(&self, inputs: impl IntoIterator<Item = usize>) -> Vec<usize> {
        self.cheapest_first(
            inputs
                .into_iter()
                .filter(|&at| self.inputs[at].judgement.is_agreement()),
        )
    }

    pub fn cheapest_first(&self, inputs: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut inputs: Vec<_> = inputs.into_iter().collect();
        inputs.sort_by_key(|&at| self.inputs[at].cost);
        inputs
    }

    pub fn values(&self, inputs: &[usize]) -> Vec<Value> {
        inputs
            .iter()
            .map(|&at| self.inputs[at].input.clone())
            .collect()
    }

    /// `kept`, and enough others to hit every probe that was hit.
    pub fn covering(&self, mut kept: BTreeSet<usize>) -> Vec<Value> {
        let mut probes: Vec<_> = self.reach.iter().flat_map(FxHashMap::values).collect();
        // Rare probes first: their inputs pass many common ones on the way.
        probes.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        for by in probes {
            if !by.iter().any(|at| kept.contains(at)) {
                let rank = |at: &&usize| {
                    (
                        !self.inputs[**at].judgement.is_agreement(),
                        self.inputs[**at].cost,
                    )
                };
                kept.extend(by.iter().min_by_key(rank));
            }
        }
        self.values(&Vec::from_iter(kept))
    }
}
