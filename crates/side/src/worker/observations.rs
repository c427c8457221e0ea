//! What running a batch of inputs showed, decoded from a worker's answer. A side in a process of
//! its own adds to the same types.

use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::coverage::Feature;
use twinfuzz_executor::protocol::{Detail, Summary};
use twinfuzz_value::Outcome;
use twinfuzz_wire::Ending;

/// How many bytes of a malformed outcome a message quotes.
const MAX_QUOTED_BYTES: usize = 64;

#[derive(Default)]
pub struct Observations {
    /// One for each input that ran, in order.
    pub summaries: Vec<Summary>,
    /// One for each input that had new coverage or unequal outcomes, or for all if the batch asked
    /// so.
    pub details: Vec<Observed>,
    /// The work of all inputs, in the units of `Coverage::work`.
    pub work: u64,
}

/// All that is known of one input.
#[derive(Default)]
pub struct Observed {
    /// Its place among the summaries.
    pub index: usize,
    /// `None` for a side that did not run.
    pub outcomes: [Option<Outcome>; 2],
    pub features: Vec<Feature>,
    /// The operand logs of upstream, the port and the expressions.
    pub operands: [Vec<u8>; 3],
    pub work: u64,
    /// How many probes the side that has the mutants passed.
    pub fuel_spent: u64,
    /// Why the input was rejected, if a side could not build an argument.
    pub unbuildable: Option<Unbuildable>,
}

#[derive(Clone, Debug)]
pub struct Unbuildable {
    pub message: String,
    /// A constructor or validator of upstream raised. Otherwise a type could not hold the value.
    pub is_refusal: bool,
}

impl Observed {
    /// Decodes a detail of a request whose first input has the index `first`. `watched` names the
    /// arguments that each side's outcome carries.
    pub(super) fn decode(
        detail: &Detail<'_>,
        first: usize,
        watched: &[Vec<String>; 2],
    ) -> Result<Self> {
        let (features, _) = detail.features.as_chunks();
        let mut observed = Self {
            index: first + detail.index as usize,
            features: features
                .iter()
                .map(|&bytes| Feature(u32::from_le_bytes(bytes)))
                .collect(),
            operands: detail.operands.map(<[u8]>::to_vec),
            work: detail.work,
            fuel_spent: detail.fuel_spent,
            ..Self::default()
        };
        for (side, raw) in detail.outcomes.iter().enumerate() {
            let Some(ending) = Ending::of(raw.outcome) else {
                continue;
            };
            let is_refusal = ending == Ending::Refused && side == 0;
            if is_refusal || ending == Ending::Unbuildable {
                let message = raw.message.to_owned();
                observed.unbuildable = Some(Unbuildable {
                    message,
                    is_refusal,
                });
                continue;
            }
            let Some(outcome) = Outcome::decode(raw.outcome, raw.message, &watched[side]) else {
                let quoted = &raw.outcome[..raw.outcome.len().min(MAX_QUOTED_BYTES)];
                return Err(Error::Bug(format!(
                    "a side's outcome is malformed: {quoted:?}"
                )));
            };
            observed.outcomes[side] = Some(outcome);
        }
        Ok(observed)
    }
}
