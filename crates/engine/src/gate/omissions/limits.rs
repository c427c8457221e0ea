//! Finds a test for values beyond the port's integer type that is written without a branch.
//!
//! Upstream has `fee = FEES[cents < 0]` and the port takes a `u64`. The type can hold 0, so
//! `thresholds.rs` sees nothing. With `if cents < 0:` a line would be `unreached`, but here there is
//! no such line. So upstream runs at the type's limit and one step beyond it.

use super::thresholds::{comparisons, is_narrowed, logging_operands, partners, parts_of};
use super::{Omissions, Sample};
use crate::gap::{Gap, GapKind};
use crate::gate::UPSTREAM;
use crate::oracle::PairExecutor;
use crate::pair::Pair;
use crate::search::parts;
use regex::Regex;
use std::collections::BTreeMap;
use twinfuzz_base::error::Result;
use twinfuzz_executor::coverage::{CoverageSource, Feature};
use twinfuzz_side::worker::Observed;
use twinfuzz_value::{Shape, Value};

/// Each part of the input is tried in this many samples, as few may get as far as the test.
const MOST_EXPERIMENTS: usize = 100;

/// One end of the range of an integer type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Limit {
    last: i128,
    /// The first number that is outside.
    beyond: i128,
}

impl Limit {
    /// Whether the source compares `name` with the limit, and only in ways that split the numbers
    /// there. The operand log cannot tell, as it is the same for `x < 0` and `x <= 0`.
    fn is_tested_in(self, source: &str, name: &str) -> bool {
        const BELOW: [&str; 2] = ["<|>=", ">|<="];
        const ABOVE: [&str; 2] = [">|<=", "<|>="];
        let (name, last) = (regex::escape(name), self.last);
        // The first operators are for `name < 0`, and the second for `0 > name`.
        let is_written = |[after_name, before_name]: [&str; 2]| {
            let name_first = format!(r"\b{name} *({after_name}) *{last}([^\w.]|$)");
            let name_last = format!(r"(^|[^\w.]){last} *({before_name}) *([\w.]+\.)?{name}\b");
            Regex::new(&format!("{name_first}|{name_last}")).is_ok_and(|it| it.is_match(source))
        };
        if self.beyond < self.last {
            is_written(BELOW) && !is_written(ABOVE)
        } else {
            is_written(ABOVE) && !is_written(BELOW)
        }
    }
}

pub(super) fn find(
    pair: &Pair,
    executor: &mut PairExecutor,
    samples: &[Sample],
    upstream_source: &str,
    found: &mut Omissions,
) -> Result<()> {
    // How many more experiments each part of the input gets, at each limit.
    let mut budgets = BTreeMap::<(String, Limit), usize>::new();
    for Sample { input, .. } in samples {
        for part in parts_of(pair, input).filter(|part| is_narrowed(pair, input, part)) {
            let Shape::Int(range) = parts::bare(part.shape, part.value) else {
                continue;
            };
            let label = parts::label(&pair.domain, input, &part.path);
            let name = label.rsplit('.').next().unwrap_or(&label);
            let (min, max) = range.narrow();
            for (last, beyond) in [(min, min.saturating_sub(1)), (max, max.saturating_add(1))] {
                let limit = Limit { last, beyond };
                let budget = budgets.entry((label.clone(), limit)).or_insert_with(|| {
                    if limit.is_tested_in(upstream_source, name) {
                        MOST_EXPERIMENTS
                    } else {
                        0
                    }
                });
                if *budget == 0 {
                    continue;
                }
                *budget -= 1;
                let inputs =
                    [last, beyond].map(|it| parts::replaced(input, &part.path, Value::Int(it)));
                if pair.wider_domains.wanted.contains(&inputs[1])
                    && !pair.domain.contains(&inputs[1])
                    && hides_a_rule(executor, &inputs, limit)?
                {
                    found.add(gap(&label, limit), &[input]);
                    *budget = 0;
                }
            }
        }
    }
    Ok(())
}

/// Whether upstream compares the part with the limit, and returns another value beyond the limit
/// though it takes the same branches. `inputs` have the part at the limit, and beyond it.
fn hides_a_rule(executor: &mut PairExecutor, inputs: &[Value; 2], limit: Limit) -> Result<bool> {
    let observed = executor.observe(inputs, logging_operands())?;
    let [at, beyond] = observed.as_slice() else {
        return Ok(false);
    };
    let returned = |observed: &Observed| observed.outcomes[UPSTREAM].clone()?.result.ok();
    let (Some(result_at), Some(result_beyond)) = (returned(at), returned(beyond)) else {
        return Ok(false);
    };
    let compared = comparisons(&beyond.operands[UPSTREAM]);
    let is_compared = partners(&compared, &Value::Int(limit.beyond))
        .any(|(_, other)| *other == Value::Int(limit.last));
    Ok(is_compared && result_at != result_beyond && edges(at) == edges(beyond))
}

fn edges(observed: &Observed) -> Vec<u32> {
    let is_upstreams = |feature: &&Feature| feature.is_from(CoverageSource::Upstream);
    let features = observed.features.iter().filter(is_upstreams);
    let mut edges: Vec<_> = features.map(|feature| feature.edge()).collect();
    edges.sort_unstable();
    edges
}

fn gap(label: &str, Limit { last, beyond }: Limit) -> Gap {
    let (side, bound) = if beyond < last {
        ("below", "min")
    } else {
        ("above", "max")
    };
    let message = format!(
        "Upstream tests whether `{label}` is {side} {last}, and the port's type holds no such \
         number. So no input shows whether the port has that rule. Give the port a wider type. If \
         no caller goes that far, bound the input in the pair's manifest:\n  [inputs]\n  {label:?} \
         = {{ {bound} = {last} }}"
    );
    Gap::omission(GapKind::Narrowed, label, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comparison_that_splits_at_the_limit_tests_it() {
        let limit = Limit {
            last: 0,
            beyond: -1,
        };
        for code in ["x < 0", "f(x>=0)", "0 > x", "if 0 <= order.x"] {
            assert!(limit.is_tested_in(code, "x"), "{code}");
        }
        for code in [
            "x <= 0",
            "x > 0",
            "0 < x",
            "x < 0.5",
            "10 > x",
            "x << 0",
            "0 >> x",
            "y < 0",
            "x < 0 or x > 0",
        ] {
            assert!(!limit.is_tested_in(code, "x"), "{code}");
        }
    }
}
