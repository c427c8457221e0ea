//! Coverage as features, in libFuzzer's sense: a feature is a number that names a counter and
//! roughly how often it was hit. An input is worth keeping if it has a feature that no earlier
//! input had.

/// A counter's index must be below this, to fit a [`Feature`].
pub const MAX_COUNTERS: u32 = 1 << (u32::BITS - INDEX_SHIFT);

// Where the parts of a feature start. Its bucket is in the bits below them.
const KIND_SHIFT: u32 = 3;
const SOURCE_SHIFT: u32 = 4;
const INDEX_SHIFT: u32 = 6;

/// The bucket of each number of hits, as in AFL. A loop that runs twice is news after one that ran
/// once, but 21 turns are no news after 20.
const BUCKETS: [u8; 256] = {
    let mut table = [0; 256];
    let mut hits = 0;
    while hits < 256 {
        table[hits] = match hits {
            0..=1 => 0,
            2 => 1,
            3 => 2,
            4..=7 => 3,
            8..=15 => 4,
            16..=31 => 5,
            32..=127 => 6,
            _ => 7,
        };
        hits += 1;
    }
    table
};

/// This many native branches take about as long as one interpreted branch.
const NATIVE_HITS_PER_WORK: u64 = 16;

/// Who a counter belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum CoverageSource {
    Upstream,
    Port,
    /// `assume` and `ensure`.
    Expression,
    /// The classes of the two outcomes.
    Outcome,
}

impl CoverageSource {
    /// The source of each side, by its index.
    pub const SIDES: [Self; 2] = [Self::Upstream, Self::Port];
}

/// What a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Counter {
    /// A branch. It guides the search, and nobody needs to know where it is.
    Edge,
    /// A function, block or mutant that the side's inventory lists.
    Probe,
}

/// Its bits are, from the top: the counter's index, its source (2 bits), its kind (1 bit) and a
/// bucket of hits (3 bits).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Feature(pub u32);

impl Feature {
    #[inline]
    pub fn new(source: CoverageSource, counter: Counter, index: u32, hits: u8) -> Self {
        let bucket = u32::from(BUCKETS[usize::from(hits)]);
        Self(
            index << INDEX_SHIFT
                | (source as u32) << SOURCE_SHIFT
                | (counter as u32) << KIND_SHIFT
                | bucket,
        )
    }

    /// Names the counter alone: it is the feature without its bucket.
    #[inline]
    pub fn edge(self) -> u32 {
        self.0 >> KIND_SHIFT
    }

    #[inline]
    fn bucket(self) -> u32 {
        self.0 & ((1 << KIND_SHIFT) - 1)
    }

    pub fn is_from(self, source: CoverageSource) -> bool {
        self.0 >> SOURCE_SHIFT & 0b11 == source as u32
    }

    /// The number of the probe, if this is a hit of a probe in `source`.
    pub fn probe(self, source: CoverageSource) -> Option<u32> {
        let index = self.0 >> INDEX_SHIFT;
        let as_probe = Self::new(source, Counter::Probe, index, 1);
        (self.edge() == as_probe.edge()).then_some(index)
    }
}

/// Collects the features of one input.
pub struct Coverage {
    pub features: Vec<Feature>,
    /// Whose counters are being drained.
    pub origin: CoverageSource,
    /// A measure of the call's time that does not depend on a clock: about one for each interpreted
    /// branch.
    pub work: u64,
}

impl Coverage {
    /// Adds the feature of a counter that was hit. `index` must be below [`MAX_COUNTERS`].
    #[inline]
    pub fn hit(&mut self, counter: Counter, index: u32, hits: u8) {
        self.features
            .push(Feature::new(self.origin, counter, index, hits));
    }

    /// Takes the hits out of a region of 8-bit native counters, whose first one has the index
    /// `base`.
    ///
    /// This runs after every call, and nearly all counters are zero. So it skips zeros a chunk at a
    /// time, and within a chunk a word at a time.
    pub fn drain(&mut self, counter: Counter, base: u32, region: &mut [u8]) {
        const CHUNK: usize = 32;
        const WORD: usize = size_of::<u64>();
        let mut total_hits = 0;
        let mut take = |start: usize, mut word: u64| {
            while word != 0 {
                let byte_index = word.trailing_zeros() / 8;
                let hits = (word >> (byte_index * 8)) as u8;
                word &= !(0xff << (byte_index * 8));
                total_hits += u64::from(hits);
                self.hit(counter, base + start as u32 + byte_index, hits);
            }
        };
        let (chunks, tail) = region.as_chunks_mut::<CHUNK>();
        for (index, chunk) in chunks.iter_mut().enumerate() {
            if *chunk != [0; CHUNK] {
                for (at, word) in chunk.as_chunks::<WORD>().0.iter().enumerate() {
                    take(index * CHUNK + at * WORD, u64::from_le_bytes(*word));
                }
                *chunk = [0; CHUNK];
            }
        }
        for (at, hits) in tail.iter_mut().enumerate() {
            take(chunks.len() * CHUNK + at, std::mem::take(hits).into());
        }
        self.work += total_hits / NATIVE_HITS_PER_WORK;
    }
}

/// The features that a worker has met: AFL's virgin map, inverted. It has a byte for each counter
/// and a bit for each bucket.
///
/// Inputs on which the sides returned the same value are remembered apart from the rest. So an edge
/// that only failing inputs have reached is news again on the first input that succeeds.
pub(crate) struct SeenFeatures(Vec<u8>);

impl SeenFeatures {
    const INDEX_BITS: u32 = 22;
    const BYTES: usize = 1 << Self::INDEX_BITS;

    pub fn new() -> Self {
        Self(vec![0; Self::BYTES])
    }

    /// Marks the features as seen, and tells whether any was new.
    #[inline]
    pub fn insert_all(&mut self, features: &[Feature], returned: bool) -> bool {
        let mut new_bits = 0;
        for feature in features {
            let key = (feature.edge() << 1 | u32::from(returned)) as usize;
            let seen = &mut self.0[(key ^ key >> Self::INDEX_BITS) % Self::BYTES];
            let bit = 1 << feature.bucket();
            new_bits |= !*seen & bit;
            *seen |= bit;
        }
        new_bits != 0
    }
}

#[cfg(test)]
mod tests {
    use super::CoverageSource::{Port, Upstream};
    use super::*;

    fn edge(index: u32, hits: u8) -> Feature {
        Feature::new(Port, Counter::Edge, index, hits)
    }

    #[test]
    fn only_a_probe_of_that_source_has_a_number() {
        let probe = Feature::new(Port, Counter::Probe, MAX_COUNTERS - 1, 200);
        assert_eq!(probe.probe(Port), Some(MAX_COUNTERS - 1));
        assert_eq!(probe.probe(Upstream), None);
        assert_eq!(edge(5, 1).probe(Port), None);
    }

    #[test]
    fn draining_finds_every_hit_and_leaves_zeros() {
        let hits = [(0, 1), (7, 255), (8, 2), (63, 3), (69, 128)];
        let mut region = [0; 70];
        for (index, count) in hits {
            region[index as usize] = count;
        }
        let mut coverage = Coverage {
            features: Vec::new(),
            origin: Port,
            work: 0,
        };
        coverage.drain(Counter::Edge, 100, &mut region);
        assert_eq!(
            coverage.features,
            hits.map(|(index, count)| edge(100 + index, count))
        );
        assert_eq!(region, [0; 70]);
    }

    #[test]
    fn a_new_bucket_is_news_and_so_is_a_first_success() {
        let mut seen = SeenFeatures::new();
        assert!(seen.insert_all(&[edge(1, 20)], false));
        assert!(!seen.insert_all(&[edge(1, 21)], false));
        assert!(seen.insert_all(&[edge(1, 40)], false));
        assert!(seen.insert_all(&[edge(1, 20)], true));
    }
}
