//! Finds what upstream's callers can rely on and the port's cannot, where both call the same way.
//!
//! Two results can be equal while only upstream's is a copy that the caller may change, or while
//! only upstream also takes a tuple. Each side lists such promises by topic, for each sample.

use super::inspection::{Inspections, Promises};
use super::{Omissions, Sample};
use crate::gap::{Gap, GapKind};
use crate::gate::gaps::brief;
use twinfuzz_value::Value;

pub(super) fn find(samples: &[Sample], inspections: &Inspections, found: &mut Omissions) {
    let [Some(upstream), Some(port)] = inspections else {
        return;
    };
    for (sample, (upstream, port)) in samples.iter().zip(upstream.iter().zip(port)) {
        compare(&sample.input, [&upstream.promises, &port.promises], found);
    }
}

/// Adds a gap for each topic on which only upstream promises something about a call on `input`.
pub(super) fn compare(input: &Value, [upstream, port]: [&Promises; 2], found: &mut Omissions) {
    for (topic, promised) in upstream {
        // A side that could not tell leaves the topic out.
        let Some((_, kept)) = port.iter().find(|(other, _)| other == topic) else {
            continue;
        };
        if let Some(broken) = promised.iter().find(|clause| !kept.contains(clause)) {
            let message = format!(
                "On {}, only upstream {}. No outcome shows that, but callers can tell, so let \
                 the port do the same.",
                brief(input),
                shown(broken)
            );
            let gap = Gap::omission(GapKind::Uncompared, shown(topic), message);
            found.add(gap, &[input]);
        }
    }
}

/// A topic or a clause may end in `#` and a digest, which only serves to compare the sides.
fn shown(text: &str) -> &str {
    text.split_once('#').map_or(text, |(words, _)| words)
}
