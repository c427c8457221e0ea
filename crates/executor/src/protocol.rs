//! The requests that a worker serves and its answers, each with its writer beside its reader.

use crate::callee::RawOutcome;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Put, Reader};

pub(crate) const MALFORMED: &str = "the worker got a malformed request";

/// The first byte of a request. The very first request has none: it is the set-up.
pub mod request {
    /// A `Batch`, then for each input three blobs: upstream's, the port's and the expressions' encoding.
    pub const RUN: u8 = 0;
    /// `Case`s. The answer has a `u32` for each: the first deviation that holds plus one, 0 for none, or
    /// `RAISED` and a message.
    pub const DEVIATION: u8 = 1;
    /// `Case`s, answered likewise with 1 where `ensure` holds.
    pub const ENSURE: u8 = 2;
    /// A `Batch`, two tolerances, and inputs as for `RUN`; answered likewise with 1 for a rounded tie.
    pub const ROUNDED_TIE: u8 = 3;
}
pub const RAISED: u32 = u32::MAX;
/// In place of the length of the port's blob: it gets the same bytes as upstream.
pub const AS_UPSTREAM: u32 = u32::MAX;

/// The set-up is, for each side, one of these and two blobs, then the expressions' blob (empty for none).
pub mod hosted {
    pub const NONE: u8 = 0;
    pub const NATIVE: u8 = 1;
    pub const INTERPRETED: u8 = 2;
}

/// What the worker may take for an agreement without asking the oracle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shortcuts {
    /// Whether values with equal bytes agree.
    pub equal_values: bool,
    /// Whether errors with equal bytes agree.
    pub equal_errors: bool,
    /// The keys of the pairs of errors that are known to agree whatever their fields hold. Unused places are zero.
    pub error_pairs: [u64; 32],
}

impl Shortcuts {
    /// The same for two pairs of encoded errors if their endings, their names and the forms of their fields are.
    #[inline]
    pub fn key_of(errors: [&[u8]; 2]) -> u64 {
        let mut key = 0xcbf2_9ce4_8422_2325_u64;
        for error in errors {
            let name = Reader::new(error.get(1..).unwrap_or_default())
                .blob()
                .unwrap_or_default();
            // The ending, the name's length, the name, and the tag of the fields.
            for &byte in error.iter().take(1 + 4 + name.len() + 1) {
                key = (key ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
            }
        }
        key | 1
    }

    /// Once all places are taken, further pairs keep going to the oracle.
    pub fn add_error_pair(&mut self, key: u64) {
        if let Some(place) = self
            .error_pairs
            .iter_mut()
            .find(|known| **known == 0 || **known == key)
        {
            *place = key;
        }
    }
}

/// How to run the inputs of one request.
#[derive(Clone, Copy, Debug, Default)]
pub struct Batch {
    pub calls: [Call; 2],
    /// Sides that are not to run.
    pub skip: [bool; 2],
    /// Give a `Detail` for every input, and remember no coverage.
    pub report_all: bool,
    pub shortcuts: Shortcuts,
    /// The port is broken on purpose, so a result that cannot be read is its failure, and no error of the pair.
    pub is_broken: bool,
    /// Evaluate `ensure` after the calls.
    pub ensure: bool,
    pub stop_at_unequal: bool,
}

impl Batch {
    pub fn write(&self, out: &mut Vec<u8>) {
        for (call, skip) in self.calls.iter().zip(self.skip) {
            out.put_raw(&call.watch.to_le_bytes());
            out.put_raw(&call.fuel.to_le_bytes());
            out.put_u32(call.mutant);
            out.put_raw(&[call.trace, call.probe, call.facets, call.inspect, skip].map(u8::from));
        }
        out.put_raw(
            &[
                self.report_all,
                self.is_broken,
                self.ensure,
                self.stop_at_unequal,
            ]
            .map(u8::from),
        );
        out.put_raw(&[self.shortcuts.equal_values, self.shortcuts.equal_errors].map(u8::from));
        out.put_raw(
            self.shortcuts
                .error_pairs
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
    }

    pub fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let mut side = || {
            let (watch, fuel) = (
                u64::from_le_bytes(reader.array()?),
                u64::from_le_bytes(reader.array()?),
            );
            let mutant = reader.u32()?;
            let [trace, probe, facets, inspect, skip] = reader.array()?.map(|flag| flag != 0);
            Some((
                Call {
                    watch,
                    fuel,
                    mutant,
                    trace,
                    probe,
                    facets,
                    inspect,
                },
                skip,
            ))
        };
        let (upstream, port) = (side()?, side()?);
        let [report_all, is_broken, ensure, stop_at_unequal] =
            reader.array()?.map(|flag| flag != 0);
        let [equal_values, equal_errors] = reader.array()?.map(|flag| flag != 0);
        let mut shortcuts = Shortcuts {
            equal_values,
            equal_errors,
            ..Shortcuts::default()
        };
        for key in &mut shortcuts.error_pairs {
            *key = u64::from_le_bytes(reader.array()?);
        }
        let (calls, skip) = ([upstream.0, port.0], [upstream.1, port.1]);
        Some(Self {
            calls,
            skip,
            report_all,
            shortcuts,
            is_broken,
            ensure,
            stop_at_unequal,
        })
    }
}

/// What the worker itself could tell of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Status {
    /// `assume` was false, or an argument could not be built.
    Rejected,
    SameValue,
    SameFailure,
    /// The oracle must decide.
    Unequal,
    /// `ensure` was false.
    Falsified,
}

/// A [`Status`], and a hash of the class of upstream's outcome. The first input of each class gets a `Detail`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary(pub u32);

impl Summary {
    #[inline]
    pub fn new(status: Status, class: u32) -> Self {
        Self(class << 8 | status as u32)
    }

    #[inline]
    pub fn status(self) -> Status {
        use Status::*;
        [Rejected, SameValue, SameFailure, Unequal, Falsified][(self.0 as usize & 7).min(4)]
    }

    #[inline]
    pub fn class(self) -> u32 {
        self.0 >> 8
    }
}

/// All that is known of one input. A side that did not run has an empty outcome.
#[derive(Clone, Copy)]
pub struct Detail<'a> {
    pub index: u32,
    pub outcomes: [RawOutcome<'a>; 2],
    /// `Feature`s, four bytes each.
    pub features: &'a [u8],
    /// The operand logs of upstream, the port and the expressions.
    pub operands: [&'a [u8]; 3],
    pub work: u64,
    pub fuel_spent: u64,
}

fn write_outcomes(outcomes: &[RawOutcome<'_>; 2], out: &mut Vec<u8>) {
    for told in outcomes {
        out.put_blob(told.outcome);
        out.put_blob(told.message.as_bytes());
    }
}

fn read_outcomes<'a>(reader: &mut Reader<'a>) -> Option<[RawOutcome<'a>; 2]> {
    let mut told = || {
        Some(RawOutcome {
            outcome: reader.blob()?,
            message: str::from_utf8(reader.blob()?).ok()?,
        })
    };
    Some([told()?, told()?])
}

impl<'a> Detail<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_u32(self.index);
        write_outcomes(&self.outcomes, out);
        out.put_blob(self.features);
        self.operands.iter().for_each(|log| out.put_blob(log));
        out.put_raw(&self.work.to_le_bytes());
        out.put_raw(&self.fuel_spent.to_le_bytes());
    }

    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some(Self {
            index: reader.u32()?,
            outcomes: read_outcomes(reader)?,
            features: reader.blob()?,
            operands: [reader.blob()?, reader.blob()?, reader.blob()?],
            work: u64::from_le_bytes(reader.array()?),
            fuel_spent: u64::from_le_bytes(reader.array()?),
        })
    }
}

/// An input and its outcomes, for an expression.
pub struct Case<'a> {
    pub input: &'a [u8],
    pub outcomes: [RawOutcome<'a>; 2],
}

impl<'a> Case<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_blob(self.input);
        write_outcomes(&self.outcomes, out);
    }

    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some(Self {
            input: reader.blob()?,
            outcomes: read_outcomes(reader)?,
        })
    }
}
