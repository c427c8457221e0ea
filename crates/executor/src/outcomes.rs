//! What a worker can tell from the bytes of two outcomes, without decoding them.
//!
//! This is a filter in front of the oracle, never a second oracle. It takes two outcomes for an
//! agreement only where the oracle's [`Shortcuts`] say that it would too.

use crate::protocol::{Shortcuts, Status};
use twinfuzz_wire::{Ending, Reader, Tag};

/// The hash of a class has this many bits, so that it fits a `Summary` and a `Feature`.
const CLASS_BITS: u32 = 24;
/// 2^32 divided by the golden ratio, the multiplier of Fibonacci hashing.
const FIBONACCI: u32 = 0x9e37_79b1;

/// Compares upstream's outcome with the port's. If the port did not run, upstream agrees with
/// itself.
#[inline]
pub(crate) fn compare([upstream, port]: [&[u8]; 2], shortcuts: &Shortcuts) -> Status {
    let is_alone = port.is_empty();
    let equal = is_alone || upstream == port;
    match Ending::of(upstream) {
        Some(Ending::Returned) if is_alone || (equal && shortcuts.equal_values) => {
            Status::SameValue
        }
        Some(Ending::Panic | Ending::OverflowPanic) if equal => Status::SameFailure,
        Some(Ending::Error | Ending::Accident) => {
            let agree = is_alone
                || (equal && shortcuts.equal_errors)
                || shortcuts
                    .error_pairs
                    .contains(&Shortcuts::key_of([upstream, port]));
            if agree {
                Status::SameFailure
            } else {
                Status::Unequal
            }
        }
        _ => Status::Unequal,
    }
}

/// Hashes the class of an outcome: how it ended, and the boolean, variant or error that it was.
/// Outcomes for which `Outcome::class` differs get different hashes.
#[inline]
pub(crate) fn class(outcome: &[u8]) -> u32 {
    let reader_at = |offset: usize| Reader::new(outcome.get(offset..).unwrap_or_default());
    let name_at = |offset: usize| reader_at(offset).blob().unwrap_or_default();
    // The ending is at offset 0. A value's tag or an error's name is at 1, and a variant's name at
    // 2.
    let name: &[u8] = match (Ending::of(outcome), reader_at(1).peek()) {
        (Some(Ending::Returned), Some(Tag::True | Tag::False | Tag::Null)) => &outcome[1..2],
        (Some(Ending::Returned), Some(Tag::UnitVariant | Tag::Variant)) => name_at(2),
        (Some(ending), _) if ending.is_error() || ending == Ending::Crash => name_at(1),
        _ => &[],
    };
    let mut hash = outcome.first().map_or(0, |&ending| u32::from(ending) + 1);
    for &byte in name {
        hash = hash.rotate_left(5) ^ u32::from(byte);
    }
    hash.wrapping_mul(FIBONACCI) >> (u32::BITS - CLASS_BITS)
}

/// Hashes the classes of both sides, so that the search keeps an input for each way in which errors
/// pair up.
#[inline]
pub(crate) fn class_pair([upstream, port]: [u32; 2]) -> u32 {
    (upstream.wrapping_mul(31) ^ port) & ((1 << CLASS_BITS) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use twinfuzz_wire::Put;

    fn returned(number: i64) -> Vec<u8> {
        let mut outcome = vec![Ending::Returned as u8];
        outcome.put_i64(number);
        outcome
    }

    fn error(ending: Ending, name: &str, field: i64) -> Vec<u8> {
        let mut outcome = vec![ending as u8];
        outcome.put_blob(name.as_bytes());
        outcome.put_i64(field);
        outcome
    }

    fn compare([upstream, port]: &[Vec<u8>; 2], shortcuts: &Shortcuts) -> Status {
        super::compare([upstream, port], shortcuts)
    }

    const TRUSTING: Shortcuts = Shortcuts {
        equal_values: true,
        equal_errors: true,
        error_pairs: [0; 32],
    };

    #[test]
    fn equal_values_agree_only_where_the_oracle_allows_it() {
        let equal = [returned(1), returned(1)];
        assert_eq!(compare(&equal, &TRUSTING), Status::SameValue);
        assert_eq!(compare(&equal, &Shortcuts::default()), Status::Unequal);
        assert_eq!(
            compare(&[returned(1), returned(2)], &TRUSTING),
            Status::Unequal
        );
    }

    #[test]
    fn defects_and_timeouts_reach_the_oracle_even_when_equal() {
        for outcome in [
            error(Ending::Defect, "NameError", 0),
            vec![Ending::Timeout as u8],
        ] {
            assert_eq!(
                compare(&[outcome.clone(), outcome], &TRUSTING),
                Status::Unequal
            );
        }
    }

    #[test]
    fn a_known_pair_of_errors_agrees_whatever_its_fields_hold() {
        let pair = |port, field| {
            [
                error(Ending::Error, "A", 0),
                error(Ending::Error, port, field),
            ]
        };
        let mut shortcuts = Shortcuts::default();
        let [upstream, port] = pair("B", 1);
        shortcuts.add_error_pair(Shortcuts::key_of([&upstream, &port]));
        assert_eq!(compare(&pair("B", 2), &shortcuts), Status::SameFailure);
        assert_eq!(compare(&pair("C", 1), &shortcuts), Status::Unequal);
    }

    #[test]
    fn a_class_tells_errors_apart_but_not_numbers() {
        assert_eq!(class(&returned(1)), class(&returned(2)));
        assert_ne!(
            class(&error(Ending::Error, "A", 0)),
            class(&error(Ending::Error, "B", 0))
        );
    }
}
