//! Finds inputs on which the sides agree only for one of JavaScript's two nulls.
//!
//! Where a type allows both, the search passes `undefined`. Here the samples run again with `null`.

use super::{AtHang, Omissions, Sample, observe};
use crate::gap::{Gap, GapKind};
use crate::gate::gaps::brief;
use crate::oracle::{Oracle, PairExecutor};
use crate::pair::Pair;
use twinfuzz_base::error::Result;
use twinfuzz_wire::call::Call;

pub(super) fn find(
    pair: &Pair,
    executor: &mut PairExecutor,
    samples: &[Sample],
    found: &mut Omissions,
) -> Result<()> {
    let mut calls = [None; 2];
    for (at, side) in pair.sides().enumerate() {
        calls[at] = Some(Call {
            inspect: side.signature.as_ref().is_some_and(|it| it.takes_two_nulls),
            ..Call::default()
        });
    }
    if !calls.iter().flatten().any(|call| call.inspect) {
        return Ok(());
    }
    let oracle = Oracle::of(pair);
    let inputs = Vec::from_iter(samples.iter().map(|sample| sample.input.clone()));
    for (input, observed) in observe(executor, &inputs, calls, AtHang::Stop)? {
        let [Some(upstream), Some(port)] = observed.outcomes else {
            continue;
        };
        let sample = Sample {
            input: input.clone(),
            outcomes: [upstream, port],
        };
        if sample.differs(&oracle) {
            let message = format!(
                "On {}, the sides agree if None is `undefined`, and differ if it is `null`, which \
                 the type allows too. Let both treat the two alike, or name glue as each side that \
                 takes which one it is:\n  return original(isNull ? null : value);",
                brief(input)
            );
            found.add(
                Gap::omission(GapKind::Uncompared, "null", message),
                &[input],
            );
            break;
        }
    }
    Ok(())
}
