//! What one call reached, as features: numbers that name a counter and roughly how often it was hit.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Counter {
    /// A branch. It guides the search, and nobody needs to know where it is.
    Edge,
    /// A function, block or mutant that the side's inventory lists.
    Probe,
}

/// From the top: the counter's index, its origin (2 bits), its kind (1 bit) and a bucket of hits (3 bits).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Feature(pub u32);

impl Feature {
    #[inline]
    pub fn new(origin: CoverageSource, counter: Counter, index: u32, hits: u8) -> Self {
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
        Self(
            index << 6
                | (origin as u32) << 4
                | (counter as u32) << 3
                | u32::from(BUCKETS[usize::from(hits)]),
        )
    }

    /// The same for every number of hits.
    #[inline]
    pub fn place(self) -> u32 {
        self.0 >> 3
    }

    /// The probe of `origin` that this is a hit of, if it is one.
    pub fn probe(self, origin: CoverageSource) -> Option<u32> {
        (self.place() & 7 == (origin as u32) << 1 | Counter::Probe as u32).then_some(self.0 >> 6)
    }
}

/// Collects the features of one input.
pub struct Coverage {
    pub features: Vec<Feature>,
    /// Whose counters are being drained.
    pub origin: CoverageSource,
    /// A measure of the call's time that does not depend on a clock: about one for each interpreted branch.
    pub work: u64,
}

impl Coverage {
    /// `index` is below 2^26.
    #[inline]
    pub fn hit(&mut self, counter: Counter, index: u32, hits: u8) {
        self.features
            .push(Feature::new(self.origin, counter, index, hits));
    }

    /// Takes the hits out of a region of native counters, whose first one has the index `base`.
    pub fn drain(&mut self, counter: Counter, base: u32, region: &mut [u8]) {
        const STRIDE: usize = 32;
        let mut total = 0;
        let mut take = |start: usize, chunk: &mut [u8]| {
            for (word_at, word) in chunk.chunks(8).enumerate() {
                let mut bits = word
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                while bits != 0 {
                    let at = bits.trailing_zeros() / 8;
                    let hits = (bits >> (at * 8)) as u8;
                    bits &= !(0xff << (at * 8));
                    total += u64::from(hits);
                    self.hit(counter, base + (start + word_at * 8) as u32 + at, hits);
                }
            }
            chunk.fill(0);
        };
        let (chunks, tail) = region.as_chunks_mut::<STRIDE>();
        for (at, chunk) in chunks.iter_mut().enumerate() {
            if *chunk != [0; STRIDE] {
                take(at * STRIDE, chunk);
            }
        }
        take(chunks.len() * STRIDE, tail);
        self.work += total / 16;
    }
}
