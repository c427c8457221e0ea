//! The requests that a worker serves and its answers, each with its writer beside its reader.
//!
//! The first request is the [`Setup`]. Each later one starts with a byte from [`request`]. The
//! usual one is [`request::RUN`]: its answer is a [`Summary`] of four bytes for every input, and a
//! [`Detail`] for the few that have new coverage or unequal outcomes.

use crate::callee::RawOutcome;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Put, Reader};

pub(crate) const MALFORMED: &str = "the worker got a malformed request";

/// The first byte of a request.
pub mod request {
    /// Runs inputs. A `Batch` follows, and then three blobs for each input: its encodings for
    /// upstream, the port and the expressions.
    pub const RUN: u8 = 0;
    /// Asks which deviation holds of each of the `Case`s that follow. The answer has a `u32` for
    /// each: the deviation's index plus one, 0 for none, or `RAISED` and a message.
    pub const DEVIATION: u8 = 1;
    /// Asks whether `ensure` holds of each of the `Case`s that follow. The answer has a 1 or a 0
    /// for each, or `RAISED` and a message.
    pub const ENSURE: u8 = 2;
    /// Asks whether each input meets a rounded tie. A `Batch` follows, then the relative and the
    /// absolute tolerance, and then inputs as for `RUN`. The answer has a 1 or a 0 for each.
    pub const ROUNDED_TIE: u8 = 3;
}

/// Stands in place of an expression's answer if it raised an error.
pub const RAISED: u32 = u32::MAX;
/// Stands in place of the length of the port's blob if the port reads the same bytes as upstream.
pub const AS_UPSTREAM: u32 = u32::MAX;

/// Reads the inputs of a request, each as its encodings for upstream, the port and the expressions.
pub(crate) fn read_inputs<'a>(mut reader: Reader<'a>) -> impl Iterator<Item = [&'a [u8]; 3]> {
    std::iter::from_fn(move || {
        let upstream = reader.blob()?;
        let port = match reader.rest.strip_prefix(&AS_UPSTREAM.to_le_bytes()) {
            Some(rest) => {
                reader.rest = rest;
                upstream
            }
            None => reader.blob()?,
        };
        Some([upstream, port, reader.blob()?])
    })
}

/// What a worker is to load.
#[derive(Debug, PartialEq)]
pub struct Setup<'a> {
    pub sides: [SideSetup<'a>; 2],
    /// The argument of `Host::open_expressions`.
    pub expressions: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SideSetup<'a> {
    /// The pair has no such side, or it runs in a process of its own.
    None,
    /// A function in a shared library, which the worker loads by itself.
    Native {
        library: &'a Path,
        function: &'a str,
    },
    /// A function that `Host::open_function` loads.
    Interpreted { spec: &'a str },
}

impl<'a> Setup<'a> {
    const NONE: u8 = 0;
    const NATIVE: u8 = 1;
    const INTERPRETED: u8 = 2;

    pub fn write(&self, out: &mut Vec<u8>) {
        for side in self.sides {
            match side {
                SideSetup::None => out.push(Self::NONE),
                SideSetup::Native { library, function } => {
                    out.push(Self::NATIVE);
                    out.put_blob(library.as_os_str().as_bytes());
                    out.put_blob(function.as_bytes());
                }
                SideSetup::Interpreted { spec } => {
                    out.push(Self::INTERPRETED);
                    out.put_blob(spec.as_bytes());
                }
            }
        }
        out.put_blob(self.expressions.unwrap_or_default().as_bytes());
    }

    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let mut side = || match reader.byte()? {
            Self::NONE => Some(SideSetup::None),
            Self::NATIVE => Some(SideSetup::Native {
                library: Path::new(OsStr::from_bytes(reader.blob()?)),
                function: read_text(reader)?,
            }),
            Self::INTERPRETED => Some(SideSetup::Interpreted {
                spec: read_text(reader)?,
            }),
            _ => None,
        };
        let sides = [side()?, side()?];
        let expressions = match read_text(reader)? {
            "" => None,
            spec => Some(spec),
        };
        Some(Self { sides, expressions })
    }
}

fn read_text<'a>(reader: &mut Reader<'a>) -> Option<&'a str> {
    str::from_utf8(reader.blob()?).ok()
}

fn read_u64(reader: &mut Reader<'_>) -> Option<u64> {
    reader.array().map(u64::from_le_bytes)
}

fn read_flag(reader: &mut Reader<'_>) -> Option<bool> {
    Some(reader.byte()? != 0)
}

fn write_flags(flags: &[bool], out: &mut Vec<u8>) {
    out.extend(flags.iter().map(|&flag| u8::from(flag)));
}

/// What the worker may take for an agreement without asking the oracle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shortcuts {
    /// Whether values with equal bytes agree.
    pub equal_values: bool,
    /// Whether errors with equal bytes agree.
    pub equal_errors: bool,
    /// The keys of the pairs of errors that are known to agree whatever their fields hold. Unused
    /// slots are zero.
    pub error_pairs: [u64; 32],
}

impl Shortcuts {
    /// A hash (FNV-1a) of two encoded errors that covers their endings, their names and the forms
    /// of their fields, but not what the fields hold. It is never zero.
    #[inline]
    pub fn key_of(errors: [&[u8]; 2]) -> u64 {
        const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
        const FNV_PRIME: u64 = 0x0100_0000_01b3;
        let mut key = FNV_OFFSET_BASIS;
        for error in errors {
            let after_ending = error.get(1..).unwrap_or_default();
            let name = Reader::new(after_ending).blob().unwrap_or_default();
            // The ending, the name's length, the name, and the tag of the fields.
            let hashed = 1 + size_of::<u32>() + name.len() + 1;
            for &byte in error.iter().take(hashed) {
                key = (key ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
            }
        }
        key | 1
    }

    /// Remembers a pair of errors that agree. Once all slots are taken, further pairs keep going to
    /// the oracle.
    pub fn add_error_pair(&mut self, key: u64) {
        let mut slots = self.error_pairs.iter_mut();
        if let Some(slot) = slots.find(|slot| **slot == 0 || **slot == key) {
            *slot = key;
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        write_flags(&[self.equal_values, self.equal_errors], out);
        out.put_raw(self.error_pairs.map(u64::to_le_bytes).as_flattened());
    }

    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let mut shortcuts = Self {
            equal_values: read_flag(reader)?,
            equal_errors: read_flag(reader)?,
            ..Self::default()
        };
        for key in &mut shortcuts.error_pairs {
            *key = read_u64(reader)?;
        }
        Some(shortcuts)
    }
}

/// How to run the inputs of one request.
#[derive(Clone, Copy, Debug, Default)]
pub struct Batch {
    /// The options for upstream and for the port.
    pub calls: [Call; 2],
    /// Sides that are not to run.
    pub skip: [bool; 2],
    /// Give a `Detail` for every input, and remember no coverage.
    pub report_all: bool,
    pub shortcuts: Shortcuts,
    /// The port is broken on purpose, so a result that cannot be read is its failure, and no error
    /// of the pair.
    pub is_broken: bool,
    /// Evaluate `ensure` after the calls.
    pub ensure: bool,
    /// End the batch after the first input that is not known to agree.
    pub stop_at_unequal: bool,
}

impl Batch {
    pub fn write(&self, out: &mut Vec<u8>) {
        for call in &self.calls {
            write_call(call, out);
        }
        write_flags(&self.skip, out);
        write_flags(
            &[
                self.report_all,
                self.is_broken,
                self.ensure,
                self.stop_at_unequal,
            ],
            out,
        );
        self.shortcuts.write(out);
    }

    pub fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(Self {
            calls: [read_call(reader)?, read_call(reader)?],
            skip: [read_flag(reader)?, read_flag(reader)?],
            report_all: read_flag(reader)?,
            is_broken: read_flag(reader)?,
            ensure: read_flag(reader)?,
            stop_at_unequal: read_flag(reader)?,
            shortcuts: Shortcuts::read(reader)?,
        })
    }

    /// Whether operands are logged. Upstream's option stands for the port and the expressions too.
    #[inline]
    pub(crate) fn is_traced(&self) -> bool {
        self.calls[0].trace
    }
}

fn write_call(call: &Call, out: &mut Vec<u8>) {
    out.put_raw(&call.watch.to_le_bytes());
    out.put_raw(&call.fuel.to_le_bytes());
    out.put_u32(call.mutant);
    write_flags(&[call.trace, call.probe, call.facets, call.inspect], out);
}

fn read_call(reader: &mut Reader<'_>) -> Option<Call> {
    Some(Call {
        watch: read_u64(reader)?,
        fuel: read_u64(reader)?,
        mutant: reader.u32()?,
        trace: read_flag(reader)?,
        probe: read_flag(reader)?,
        facets: read_flag(reader)?,
        inspect: read_flag(reader)?,
    })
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

impl Status {
    /// Whether the input may be a difference.
    #[inline]
    pub fn is_suspect(self) -> bool {
        matches!(self, Self::Unequal | Self::Falsified)
    }
}

/// A [`Status`] in the low byte, and above it a hash of the class of upstream's outcome. The first
/// input of each class gets a `Detail`.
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
        const ALL: [Status; 5] = [Rejected, SameValue, SameFailure, Unequal, Falsified];
        ALL[usize::from(self.0 as u8).min(ALL.len() - 1)]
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
    /// How many probes the side that has the mutants passed: the port, or upstream if it is alone.
    pub fuel_spent: u64,
}

fn write_outcomes(outcomes: &[RawOutcome<'_>; 2], out: &mut Vec<u8>) {
    for raw in outcomes {
        out.put_blob(raw.outcome);
        out.put_blob(raw.message.as_bytes());
    }
}

fn read_outcomes<'a>(reader: &mut Reader<'a>) -> Option<[RawOutcome<'a>; 2]> {
    let mut outcome = || {
        Some(RawOutcome {
            outcome: reader.blob()?,
            message: read_text(reader)?,
        })
    };
    Some([outcome()?, outcome()?])
}

impl<'a> Detail<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_u32(self.index);
        write_outcomes(&self.outcomes, out);
        out.put_blob(self.features);
        for log in self.operands {
            out.put_blob(log);
        }
        out.put_raw(&self.work.to_le_bytes());
        out.put_raw(&self.fuel_spent.to_le_bytes());
    }

    pub fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some(Self {
            index: reader.u32()?,
            outcomes: read_outcomes(reader)?,
            features: reader.blob()?,
            operands: [reader.blob()?, reader.blob()?, reader.blob()?],
            work: read_u64(reader)?,
            fuel_spent: read_u64(reader)?,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flag_of_a_batch_is_read_where_it_was_written() {
        let setters: [fn(&mut Batch); 14] = [
            |batch| batch.calls[0].watch = 1 << 40,
            |batch| batch.calls[1].fuel = 1 << 41,
            |batch| batch.calls[1].mutant = 9,
            |batch| batch.calls[0].trace = true,
            |batch| batch.calls[0].probe = true,
            |batch| batch.calls[1].facets = true,
            |batch| batch.calls[1].inspect = true,
            |batch| batch.skip[1] = true,
            |batch| batch.report_all = true,
            |batch| batch.is_broken = true,
            |batch| batch.ensure = true,
            |batch| batch.stop_at_unequal = true,
            |batch| batch.shortcuts.equal_values = true,
            |batch| batch.shortcuts.add_error_pair(5),
        ];
        for set in setters {
            let mut batch = Batch::default();
            set(&mut batch);
            let mut bytes = Vec::new();
            batch.write(&mut bytes);
            let read = Batch::read(&mut Reader::new(&bytes)).unwrap();
            assert_eq!(format!("{read:?}"), format!("{batch:?}"));
        }
    }

    #[test]
    fn a_setup_is_read_as_it_was_written() {
        let native = SideSetup::Native {
            library: Path::new("side.so"),
            function: "run",
        };
        for other in [SideSetup::None, SideSetup::Interpreted { spec: "{}" }] {
            let setup = Setup {
                sides: [other, native],
                expressions: None,
            };
            let mut bytes = Vec::new();
            setup.write(&mut bytes);
            assert_eq!(Setup::read(&mut Reader::new(&bytes)), Some(setup));
        }
    }
}
