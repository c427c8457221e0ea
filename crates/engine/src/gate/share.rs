//! Which pairs, and which part of their mutants, fall to one shard.

use super::Shard;

/// One pair's work for this run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Share {
    /// Its index among the selected pairs.
    pub pair: usize,
    /// The part of its mutants.
    pub part: Shard,
}

pub(super) const WHOLE: Shard = Shard { index: 1, count: 1 };

/// Pairs are dealt out whole, so that each is built once. Where shards outnumber them, those that get the same pair
/// split its mutants.
pub(super) fn shares(pairs: usize, Shard { index, count }: Shard) -> Vec<Share> {
    let turn = index - 1;
    if pairs >= count {
        return (turn..pairs)
            .step_by(count)
            .map(|pair| Share { pair, part: WHOLE })
            .collect();
    }
    let share = |pair| Share {
        pair,
        part: Shard {
            index: turn / pairs + 1,
            count: (count - pair).div_ceil(pairs),
        },
    };
    turn.checked_rem(pairs).map(share).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_together_have_each_part_of_each_pair_once() {
        for (pairs, count) in (1..9).flat_map(|pairs| (1..12).map(move |count| (pairs, count))) {
            let dealt: Vec<_> = (1..=count)
                .map(|index| shares(pairs, Shard { index, count }))
                .collect();
            assert!(dealt.iter().all(|shares| !shares.is_empty()));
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
