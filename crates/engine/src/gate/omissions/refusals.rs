//! Finds inputs that a constructor or validator of upstream refuses, and that the port takes.
//!
//! Such inputs are outside the domain, so the search never gives them to the port. But a port in a
//! dynamic language has constructors of its own, and one that has lost a check lets its callers
//! build what upstream's could not.

use super::{AtHang, Omissions, observe, only};
use crate::gap::{Gap, GapKind};
use crate::gate::gaps::brief;
use crate::gate::{PORT, UPSTREAM};
use crate::oracle::PairExecutor;
use crate::pair::Pair;
use crate::search::Generator;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Value, excerpt};
use twinfuzz_wire::call::Call;

/// `candidates` are the known inputs that upstream refused. `fresh` more are made, beyond its
/// validators' bounds.
pub(super) fn find(
    pair: &Pair,
    executor: &mut PairExecutor,
    mut candidates: Vec<Value>,
    fresh: u64,
    found: &mut Omissions,
) -> Result<()> {
    if !pair.is_all_dynamic() {
        return Ok(());
    }
    let mut generator = Generator::within(&pair.surroundings.wanted, pair)?;
    candidates.extend(
        (0..fresh)
            .map(|seed| generator.input(seed))
            .filter(|input| !pair.domain.contains(input)),
    );
    candidates.sort_by_cached_key(|input| input.to_json().len());
    let upstream_alone = only(UPSTREAM, Call::default());
    for (input, observed) in observe(executor, &candidates, upstream_alone, AtHang::Stop)? {
        let Some(refusal) = observed.unbuildable.filter(|it| it.is_refusal) else {
            continue;
        };
        let port = executor.observe(std::slice::from_ref(input), only(PORT, Call::default()))?;
        let mut outcomes = port.iter().flat_map(|observed| &observed.outcomes[PORT]);
        if !outcomes.any(|outcome| outcome.result.is_ok()) {
            continue;
        }
        let words: Vec<_> = refusal.message.split_whitespace().collect();
        let message = format!(
            "A constructor or validator of upstream refuses {} ({}), and the port takes it and \
             returns a value. Give the port's class the same check.",
            brief(input),
            excerpt(&words.join(" "))
        );
        // An input outside the domain cannot be stored.
        let witnesses: &[&Value] = if pair.domain.contains(input) {
            &[input]
        } else {
            &[]
        };
        found.add(
            Gap::omission(GapKind::Uncompared, "refusals", message),
            witnesses,
        );
        break;
    }
    Ok(())
}
