//! Which pairs, and which part of their mutants, fall to one shard.

use super::Shard;

/// One pair's work for this run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ShardWork {
    /// Its index among the selected pairs.
    pub pair: usize,
    /// The part of its mutants.
    pub part: Shard,
}

pub(super) const WHOLE: Shard = Shard { index: 1, count: 1 };

/// Deals out the pairs whole, so that each is built only once. Where shards outnumber pairs, the
/// shards that get the same pair split its mutants.
///
/// With pairs A and B and three shards, the first has half of A's mutants, the second has all of B,
/// and the third has the other half of A's.
pub(super) fn work_of(pairs: usize, Shard { index, count }: Shard) -> Vec<ShardWork> {
    let turn = index - 1;
    if pairs == 0 || pairs >= count {
        let own = (turn..pairs).step_by(count);
        return own.map(|pair| ShardWork { pair, part: WHOLE }).collect();
    }
    let pair = turn % pairs;
    let part = Shard {
        index: turn / pairs + 1,
        count: (count - pair).div_ceil(pairs),
    };
    vec![ShardWork { pair, part }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_together_have_each_part_of_each_pair_once() {
        for (pairs, count) in (1..9).flat_map(|pairs| (1..12).map(move |count| (pairs, count))) {
            let dealt: Vec<_> = (1..=count)
                .map(|index| work_of(pairs, Shard { index, count }))
                .collect();
            assert!(dealt.iter().all(|work| !work.is_empty()));
            for pair in 0..pairs {
                let parts: Vec<_> = dealt
                    .iter()
                    .flatten()
                    .filter(|it| it.pair == pair)
                    .map(|it| it.part)
                    .collect();
                let whole: Vec<_> = (1..=parts.len().max(1))
                    .map(|index| Shard {
                        index,
                        count: parts.len(),
                    })
                    .collect();
                assert_eq!(parts, whole);
            }
        }
    }
}
