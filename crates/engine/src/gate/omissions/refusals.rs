//! Finds inputs that a constructor or validator of upstream refuses, and that the port takes.
//!
//! Such inputs are outside the domain, so the search never gives them to the port. But a port in a
//! dynamic language has constructors of its own, and one that has lost a check lets its callers
//! build what upstream's could not. Another port's values are made field by field, past any
//! constructor, so nothing can be said of it unless its types have none.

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
    if pair.is_all_dynamic() {
        let mut generator = Generator::within(&pair.wider_domains.wanted, pair)?;
        candidates.extend(
            (0..fresh)
                .map(|seed| generator.input(seed))
                .filter(|input| !pair.domain.contains(input)),
        );
    } else if !has_only_bare_types(pair) {
        return Ok(());
    }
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
             returns a value. Give the port's type a constructor with the same check.",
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

/// Whether the port declares types for the function, and none has a constructor that could check.
fn has_only_bare_types(pair: &Pair) -> bool {
    let signature = pair.port.as_ref().and_then(|port| port.signature.as_ref());
    signature.is_some_and(|signature| {
        let types = &signature.declarations;
        !types.is_empty() && types.iter().all(|it| !it.has_constructor)
    })
}
