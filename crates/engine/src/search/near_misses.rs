//! The stage that tries every change of one char in a short accepted input.
//!
//! Where two parsers disagree on what to accept, the input is mostly one char away from one that
//! both accept. Havoc spreads its tries over the whole corpus, and seldom hits that char. This stage
//! takes only the shortest accepted input for each edge, so it can afford to try them all.

use super::corpus::EntryClass;
use super::parts;
use super::state::FuzzerState;
use crate::oracle::PairExecutor;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Shape, Value};

/// Before this many runs, the corpus has few short inputs.
const RUNS_BEFORE_START: u64 = 5000;
const LARGEST_INPUT: usize = 40;
const BATCH_SIZE: usize = 256;

#[derive(Default)]
pub struct NearMisses {
    /// How many entries of the corpus it has seen.
    seen: usize,
    /// The size and index of each entry that waits for its turn.
    waiting: BinaryHeap<Reverse<(usize, usize)>>,
    /// For each edge, the size of the last input that was taken for its sake.
    taken: FxHashMap<u32, usize>,
    untried: Vec<Value>,
}

impl NearMisses {
    pub fn turn(&mut self, state: &mut FuzzerState, executor: &mut PairExecutor) -> Result<()> {
        if state.tally().executions < RUNS_BEFORE_START {
            return Ok(());
        }
        let entries = state.corpus().entries();
        for (at, entry) in entries.iter().enumerate().skip(self.seen) {
            if entry.class == EntryClass::Valid && entry.input.size() <= LARGEST_INPUT {
                self.waiting.push(Reverse((entry.input.size(), at)));
            }
        }
        self.seen = entries.len();
        while self.untried.is_empty()
            && let Some(Reverse((size, at))) = self.waiting.pop()
        {
            // An edge gets a second input only if that is much shorter.
            let mut edges = Vec::from_iter(entries[at].features.iter().map(|it| it.edge()));
            edges.retain(|edge| self.taken.get(edge).is_none_or(|&old| old > 2 * size));
            if !edges.is_empty() {
                self.untried = neighbours(&state.domain(), &entries[at].input);
            }
            self.taken.extend(edges.iter().map(|&edge| (edge, size)));
        }
        let count = self.untried.len().min(BATCH_SIZE);
        let ran = state.run(executor, &self.untried[..count])?;
        self.untried.drain(..ran);
        Ok(())
    }
}

/// Each text of `input` with a sign or white space more, or with another char of the same sort in
/// place of one.
fn neighbours(domain: &Shape, input: &Value) -> Vec<Value> {
    let ascii = || (b' '..=b'~').chain(*b"\t\n\r");
    let sort = |c: u8| (c.is_ascii_alphabetic(), c.is_ascii_alphanumeric());
    let mut all = Vec::new();
    for part in parts::parts(domain, input) {
        let Value::Text(text) = part.value else {
            continue;
        };
        for at in 0..=text.len() {
            let signs = ascii().filter(|c| !c.is_ascii_alphanumeric());
            let old = text.as_bytes().get(at).map(|&c| sort(c));
            let alike = ascii().filter(|&c| Some(sort(c)) == old);
            let edits = (signs.map(|c| (at..at, c))).chain(alike.map(|c| (at..at + 1, c)));
            let texts = edits.filter_map(|(range, c)| parts::spliced(part.value, range, &[c]));
            all.extend(texts.map(|text| parts::replaced(input, &part.path, text)));
        }
    }
    all.retain(|input| domain.contains(input));
    all
}
