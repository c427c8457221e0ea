//! Finds inputs that a constructor or validator of upstream refuses, and on which a Python port goes on.
//!
//! Such inputs are outside the domain, so the search never gives them to the port. But a Python port has constructors
//! of its own, and one that has lost a check lets its callers build what upstream's could not.

use super::{AtHang, Omissions, observe, only};
use crate::gap::{Gap, GapKind};
use crate::gate::gaps::brief;
use crate::oracle::PairExecutor;
use crate::pair::Pair;
use crate::search::Generator;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Value, excerpt};
use twinfuzz_wire::call::Call;

/// `suspects` are the known inputs that upstream refused. `fresh` more are made, beyond its validators' bounds.
pub(super) fn find(
    pair: &Pair,
    executor: &mut PairExecutor,
    mut suspects: Vec<Value>,
    fresh: u64,
    found: &mut Omissions,
) -> Result<()> {
    if !pair.is_all_dynamic() {
        return Ok(());
    }
    let mut generator = Generator::within(&pair.surroundings.wanted, pair)?;
    suspects.extend(
        (0..fresh)
            .map(|seed| generator.input(seed))
            .filter(|input| !pair.domain.contains(input)),
    );
    suspects.sort_by_cached_key(|input| input.to_json().len());
    for (input, observed) in observe(executor, &suspects, only(0, Call::default()), AtHang::Stop)? {
        let Some(refusal) = observed.unbuildable.filter(|it| it.is_refusal) else {
            continue;
        };
        let port = executor.observe(std::slice::from_ref(input), only(1, Call::default()))?;
        if port
            .iter()
            .flat_map(|observed| &observed.outcomes[1])
            .any(|outcome| outcome.result.is_ok())
        {
            let message = format!(
                "A constructor or validator of upstream refuses {} ({}), and the port takes it and returns a value. \
                 Give the port's class the same check.",
                brief(input),
                excerpt(
                    &refusal
                        .message
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ")
                )
            );
            let witness = Vec::from_iter(pair.domain.contains(input).then_some(input));
            found.add(
                Gap::omission(GapKind::Uncompared, "refusals", message),
                &witness,
            );
            break;
        }
    }
    Ok(())
}
