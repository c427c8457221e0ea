//! The counts of one fuzzer's runs, and the few inputs that it keeps as evidence for them.

use super::findings::Findings;
use super::strategies::StrategyCounts;
use crate::oracle::Judgement;
use rustc_hash::FxHashMap;
use twinfuzz_value::{CutOff, Value};

/// A search is vacuous unless the sides agreed on values for this many different inputs.
pub const WITNESSES: usize = 20;

#[derive(Default)]
pub struct Tally {
    pub executions: u64,
    /// Inputs that `assume` rejected, or whose arguments could not be built.
    pub out_of_domain: u64,
    pub rounding: u64,
    /// How often upstream gave no answer, by the way it was cut off.
    pub exhausted: FxHashMap<CutOff, u64>,
    /// How many inputs each of the pair's deviations covered.
    pub deviation_hits: Vec<u64>,
    /// Different inputs on which the sides agreed on a value, up to `WITNESSES`.
    pub witnesses: Vec<Value>,
    /// The first input that each deviation covered.
    pub deviating: Vec<Value>,
    pub strategies: StrategyCounts,
}

impl Tally {
    /// Counts one run, and returns whether its input should be given to `keep`.
    #[inline]
    pub fn count(&mut self, judgement: Judgement) -> bool {
        match judgement {
            Judgement::Agreed | Judgement::Tolerated => return self.witnesses.len() < WITNESSES,
            Judgement::OutOfDomain => self.out_of_domain += 1,
            Judgement::Rounding => self.rounding += 1,
            Judgement::Deviation(index) => {
                self.deviation_hits
                    .resize(self.deviation_hits.len().max(index + 1), 0);
                self.deviation_hits[index] += 1;
                return self.deviation_hits[index] == 1;
            }
            Judgement::BothFailed
            | Judgement::Exhausted
            | Judgement::Differ
            | Judgement::Falsified => {}
        }
        false
    }

    pub fn keep(&mut self, judgement: Judgement, input: Value) {
        match judgement {
            Judgement::Deviation(_) => self.deviating.push(input),
            _ if self.witnesses.contains(&input) => {}
            _ => self.witnesses.push(input),
        }
    }

    /// Adds its counts to those of the whole search.
    pub fn add_to(&self, findings: &mut Findings) {
        findings.executions += self.executions;
        findings.rounding += self.rounding;
        findings.out_of_domain += self.out_of_domain;
        for (sum, hits) in findings.deviation_hits.iter_mut().zip(&self.deviation_hits) {
            *sum += hits;
        }
        for incident in &mut findings.exhausted {
            incident.count += self
                .exhausted
                .get(&incident.failure.cut_off())
                .unwrap_or(&0);
        }
    }
}
