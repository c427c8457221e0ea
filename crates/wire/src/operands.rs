//! The log of what a call compared. It is compiled into every side, so it has no dependencies.

use crate::{Put, Reader};

/// Longer operands keep only their start.
const MAX_OPERAND: usize = 320;
const MAX_PATTERN: usize = 4096;
const MAX_LOG: usize = 48 << 10;
/// A loop must not crowd out what comes after it.
const MAX_PER_SITE: u8 = 40;
const SITE_SLOTS: usize = 1024;

/// How two strings were compared. `left` is the subject, and `right` what was sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Relation {
    /// `==`, an ordering, or one candidate of `in`, `match` or a dict lookup. Either may be the subject.
    Equal,
    Prefix,
    Suffix,
    /// `right in left`, `find`, `split`, `partition`, `replace`, `count` and the like.
    Contains,
    /// `right` is the source of a regular expression.
    Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operands<'a> {
    /// `width` is the size in bytes of machine integers whose sign is unknown (they are logged as unsigned), else 0.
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

/// A site is any number that names one comparison in the code, the same in every worker.
pub struct OperandLog {
    bytes: Vec<u8>,
    last: usize,
    logged: [u8; SITE_SLOTS],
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
            last: 0,
            logged: [0; SITE_SLOTS],
        }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.last = 0;
        self.logged.fill(0);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Calls neither `memcmp` nor `bcmp`, whose hooks call it.
    pub fn push(&mut self, site: u32, operands: Operands<'_>) {
        let logged = &mut self.logged[(site.wrapping_mul(0x9e37_79b1) >> 22) as usize];
        if *logged >= MAX_PER_SITE || self.bytes.len() >= MAX_LOG {
            return;
        }
        let out = &mut self.bytes;
        let start = out.len();
        out.put_u32(site);
        match operands {
            Operands::Integers { left, right, width } => {
                out.put_raw(&[0, width]);
                out.put_raw(&left.to_le_bytes());
                out.put_raw(&right.to_le_bytes());
            }
            Operands::Floats { left, right } => {
                out.put_raw(&[1, 0]);
                out.put_raw(&left.to_le_bytes());
                out.put_raw(&right.to_le_bytes());
            }
            Operands::Strings {
                left,
                right,
                relation,
            } => {
                let most = if relation == Relation::Pattern {
                    MAX_PATTERN
                } else {
                    MAX_OPERAND
                };
                out.put_raw(&[2, relation as u8]);
                out.put_blob(&left[..left.len().min(MAX_OPERAND)]);
                out.put_blob(&right[..right.len().min(most)]);
            }
        }
        let (before, entry) = out[self.last..].split_at(start - self.last);
        if before.len() == entry.len()
            && before
                .iter()
                .zip(entry)
                .fold(0, |bits, (a, b)| bits | (a ^ b))
                == 0
        {
            out.truncate(start);
        } else {
            self.last = start;
            *logged += 1;
        }
    }
}

/// The entries of a log, in the order of the comparisons. Logs can be concatenated.
pub fn entries(log: &[u8]) -> impl Iterator<Item = (u32, Operands<'_>)> {
    let mut reader = Reader::new(log);
    std::iter::from_fn(move || {
        let site = reader.u32()?;
        let operands = match reader.array()? {
            [0, width] => Operands::Integers {
                left: i128::from_le_bytes(reader.array()?),
                right: i128::from_le_bytes(reader.array()?),
                width,
            },
            [1, _] => Operands::Floats {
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
