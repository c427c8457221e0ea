//! The binary form of the exchange, for a driver that must be fast or that serves classes.
//!
//! Inputs and outcomes have the bytes of `twinfuzz_wire`, as on a hosted side. Each message is a
//! frame: its length as a `u32`, and then these parts.
//!
//! | frame | parts |
//! |---|---|
//! | greeting | `ready options` |
//! | request | flags and mutant (`u32`), fuel and watch (`u64`), the input |
//! | answer | the fuel spent (`f64`), then as blobs: outcome, message, edges, probes, operand log |
//!
//! An edge or probe is a `u32`: its number, shifted left by a byte that holds its hits.
//!
//! A system call for each answer would cost more than most calls do. So a driver may hold answers
//! back while it has more requests, for a few milliseconds, unless the request has [`AT_ONCE`].

use super::answer::{Answer, excerpt};
use super::feedback::Feedback;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_executor::coverage::Counter;
use twinfuzz_value::{FailureKind, Outcome};
use twinfuzz_wire::call::Call;
use twinfuzz_wire::{Ending, Put, Reader};

const TRACE: u32 = 1;
const PROBE: u32 = 2;
const FACETS: u32 = 4;
/// The driver is to load the user's code anew before this call.
pub const FRESH: u32 = 8;
/// The driver is to write this answer before it begins the next call.
pub const AT_ONCE: u32 = 16;
/// Where a type has two nulls, the driver is to pass the other one.
const OTHER_NULL: u32 = 32;

/// The bytes of a request before its input.
const HEADER_BYTES: usize = 24;

pub fn put_request(input: &[u8], call: &Call, flags: u32, out: &mut Vec<u8>) {
    let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
    out.put_u32((HEADER_BYTES + input.len()) as u32);
    out.put_u32(
        flags
            | flag(call.trace, TRACE)
            | flag(call.probe, PROBE)
            | flag(call.facets, FACETS)
            | flag(call.inspect, OTHER_NULL),
    );
    out.put_u32(call.mutant);
    out.put_raw(&call.fuel.to_le_bytes());
    out.put_raw(&call.watch.to_le_bytes());
    out.put_raw(input);
}

/// `watched` names the arguments that the outcome carries.
pub fn read_answer(frame: &[u8], call: &Call, watched: &[String]) -> Result<Answer> {
    let garbled = || Error::Bug(format!("a driver answered {}", excerpt(frame)));
    let mut reader = Reader::new(frame);
    let fuel_spent = f64::from_le_bytes(reader.array().ok_or_else(garbled)?);
    let mut blob = || reader.blob().ok_or_else(garbled);
    let [outcome, message, edges, probes, operands] = [blob()?, blob()?, blob()?, blob()?, blob()?];
    let message = String::from_utf8_lossy(message);
    let hits = [(Counter::Edge, edges), (Counter::Probe, probes)];
    let outcome = match Ending::of(outcome) {
        Some(Ending::Unbuildable) => None,
        // A mutant is broken on purpose, so this is its failure and no fault of the pair.
        Some(Ending::Unsupported) if call.mutant != 0 => {
            Some(Outcome::failed(FailureKind::Crash, message))
        }
        Some(Ending::Unsupported) => return Err(Error::Signature(message.into_owned())),
        _ => Some(Outcome::decode(outcome, &message, watched).ok_or_else(garbled)?),
    };
    let feedback = Feedback::of_frame(hits, operands, fuel_spent as u64);
    Ok(Answer { outcome, feedback })
}
