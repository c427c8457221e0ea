//! The log of the operands that a call compared (cmplog).
//!
//! A side appends to an [`OperandLog`] while a traced call runs. The search reads the log with
//! [`entries`], and puts one operand into the input where it finds the other (input-to-state).
//!
//! An entry is a site (`u32`), a byte for the kind of operands, a byte for their width or relation,
//! and the two operands.

use crate::{Put, Reader};

/// Of a longer operand, only this many bytes are kept.
const MAX_OPERAND: usize = 320;
/// The same limit for a regular expression, which is useless once it is cut.
const MAX_PATTERN: usize = 4096;
/// A log of this many bytes takes no more entries.
const MAX_LOG: usize = 48 << 10;
/// The most entries for one site, so that a loop does not crowd out what comes after it.
const MAX_PER_SITE: u8 = 40;
/// Entries are counted by a hash of their site, which has this many bits.
const SLOT_BITS: u32 = 10;
/// 2^32 divided by the golden ratio, the multiplier of Fibonacci hashing.
const FIBONACCI: u32 = 0x9e37_79b1;

// The kinds of operands.
const INTEGERS: u8 = 0;
const FLOATS: u8 = 1;
const STRINGS: u8 = 2;

/// How two strings were compared. `left` is the subject, and `right` what was sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Relation {
    /// `==`, an ordering, or one candidate of `in`, `match` or a dict lookup. Either may be the
    /// subject.
    Equal,
    Prefix,
    Suffix,
    /// `right in left`, `find`, `split`, `partition`, `replace`, `count` and the like.
    Contains,
    /// `right` is the source of a regular expression.
    Pattern,
}

/// The two sides of one comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operands<'a> {
    /// `width` is the size in bytes of machine integers whose sign is unknown (they are logged as
    /// unsigned), else 0.
    Integers {
        left: i128,
        right: i128,
        width: u8,
    },
    Floats {
        left: f64,
        right: f64,
    },
    /// UTF-8 text, or bytes.
    Strings {
        left: &'a [u8],
        right: &'a [u8],
        relation: Relation,
    },
}

/// The comparisons of one call. A site is any number that names one comparison in the code, and is
/// the same in every worker.
pub struct OperandLog {
    bytes: Vec<u8>,
    /// Where the latest entry starts.
    last_entry: usize,
    entries_by_slot: [u8; 1 << SLOT_BITS],
}

impl Default for OperandLog {
    fn default() -> Self {
        Self::new()
    }
}

impl OperandLog {
    pub const fn new() -> Self {
        Self {
            bytes: Vec::new(),
            last_entry: 0,
            entries_by_slot: [0; 1 << SLOT_BITS],
        }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.last_entry = 0;
        self.entries_by_slot.fill(0);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Appends an entry, unless it repeats the one before it or a limit has been reached.
    ///
    /// The hooks of `memcmp` and `bcmp` call this, so it must call neither of them.
    pub fn push(&mut self, site: u32, operands: Operands<'_>) {
        let slot = (site.wrapping_mul(FIBONACCI) >> (u32::BITS - SLOT_BITS)) as usize;
        if self.entries_by_slot[slot] >= MAX_PER_SITE || self.bytes.len() >= MAX_LOG {
            return;
        }
        let start = self.bytes.len();
        write_entry(site, operands, &mut self.bytes);
        if equal_without_memcmp(&self.bytes[self.last_entry..start], &self.bytes[start..]) {
            self.bytes.truncate(start);
        } else {
            self.last_entry = start;
            self.entries_by_slot[slot] += 1;
        }
    }
}

fn write_entry(site: u32, operands: Operands<'_>, out: &mut Vec<u8>) {
    out.put_u32(site);
    match operands {
        Operands::Integers { left, right, width } => {
            out.put_raw(&[INTEGERS, width]);
            out.put_raw(&left.to_le_bytes());
            out.put_raw(&right.to_le_bytes());
        }
        Operands::Floats { left, right } => {
            out.put_raw(&[FLOATS, 0]);
            out.put_raw(&left.to_le_bytes());
            out.put_raw(&right.to_le_bytes());
        }
        Operands::Strings {
            left,
            right,
            relation,
        } => {
            let right_limit = match relation {
                Relation::Pattern => MAX_PATTERN,
                _ => MAX_OPERAND,
            };
            out.put_raw(&[STRINGS, relation as u8]);
            out.put_blob(&left[..left.len().min(MAX_OPERAND)]);
            out.put_blob(&right[..right.len().min(right_limit)]);
        }
    }
}

/// `==` on slices compiles to a call of `bcmp`, and this loop does not.
fn equal_without_memcmp(left: &[u8], right: &[u8]) -> bool {
    let pairs = left.iter().zip(right);
    left.len() == right.len() && pairs.fold(0, |bits, (a, b)| bits | (a ^ b)) == 0
}

/// The entries of a log, in the order of the comparisons. Logs can be concatenated.
pub fn entries(log: &[u8]) -> impl Iterator<Item = (u32, Operands<'_>)> {
    let mut reader = Reader::new(log);
    std::iter::from_fn(move || {
        let site = reader.u32()?;
        let operands = match reader.array()? {
            [INTEGERS, width] => Operands::Integers {
                left: i128::from_le_bytes(reader.array()?),
                right: i128::from_le_bytes(reader.array()?),
                width,
            },
            [FLOATS, _] => Operands::Floats {
                left: f64::from_le_bytes(reader.array()?),
                right: f64::from_le_bytes(reader.array()?),
            },
            [_, relation] => {
                use Relation::*;
                let relation =
                    *[Equal, Prefix, Suffix, Contains, Pattern].get(usize::from(relation))?;
                Operands::Strings {
                    left: reader.blob()?,
                    right: reader.blob()?,
                    relation,
                }
            }
        };
        Some((site, operands))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn integers(left: i128) -> Operands<'static> {
        Operands::Integers {
            left,
            right: -7,
            width: 0,
        }
    }

    #[test]
    fn entries_are_read_in_order_without_immediate_repeats() {
        let floats = Operands::Floats {
            left: 0.5,
            right: 2.0,
        };
        let strings = Operands::Strings {
            left: b"abc",
            right: b"c",
            relation: Relation::Suffix,
        };
        let mut log = OperandLog::new();
        for (site, operands) in [
            (1, integers(3)),
            (1, integers(3)),
            (2, floats),
            (3, strings),
        ] {
            log.push(site, operands);
        }
        let read: Vec<_> = entries(log.bytes()).collect();
        assert_eq!(read, [(1, integers(3)), (2, floats), (3, strings)]);
    }

    #[test]
    fn a_loop_leaves_room_for_later_sites() {
        let mut log = OperandLog::new();
        for turn in 0..100_000 {
            log.push(1, integers(turn));
        }
        log.push(2, integers(0));
        assert_eq!(entries(log.bytes()).count(), usize::from(MAX_PER_SITE) + 1);
        assert_eq!(entries(log.bytes()).last(), Some((2, integers(0))));
    }
}
