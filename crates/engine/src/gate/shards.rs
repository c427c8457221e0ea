//! Which modules, and which part of their mutants, fall to one shard.

use super::Shard;

/// One module's work for this run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ShardWork {
    /// Its index among the selected modules.
    pub module: usize,
    /// The part of its mutants.
    pub part: Shard,
}

pub(super) const WHOLE: Shard = Shard { index: 1, count: 1 };

/// Deals out the modules whole, as the members of each have one table of mutants. Where shards outnumber modules, the
/// shards that get the same module split its mutants.
///
/// With modules A and B and three shards, the first has half of A's mutants, the second has all of B,
/// and the third has the other half of A's.
pub(super) fn work_of(modules: usize, Shard { index, count }: Shard) -> Vec<ShardWork> {
    let turn = index - 1;
    if modules == 0 || modules >= count {
        let own = (turn..modules).step_by(count);
        return own
            .map(|module| ShardWork {
                module,
                part: WHOLE,
            })
            .collect();
    }
    let module = turn % modules;
    let part = Shard {
        index: turn / modules + 1,
        count: (count - module).div_ceil(modules),
    };
    vec![ShardWork { module, part }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_together_have_each_part_of_each_module_once() {
        for (modules, count) in
            (1..9).flat_map(|modules| (1..12).map(move |count| (modules, count)))
        {
            let dealt: Vec<_> = (1..=count)
                .map(|index| work_of(modules, Shard { index, count }))
                .collect();
            assert!(dealt.iter().all(|work| !work.is_empty()));
            for module in 0..modules {
                let parts: Vec<_> = dealt
                    .iter()
                    .flatten()
                    .filter(|it| it.module == module)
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
