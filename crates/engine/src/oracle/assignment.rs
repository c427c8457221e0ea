//! Finds partners for the elements of two unordered collections, in the time of a sort.
//!
//! This is bipartite matching. Taking the first partner that fits is not enough: under a tolerance
//! of 1, `{2, 1}` agrees with `{2, 3}`, but only if the first 2 leaves the other 2 to the 1.
//!
//! Sorting by a [`SortKey`] puts nearly all partners side by side. The key is only a guess: what it
//! leaves over is matched in full, so it decides the speed and never the answer.

use super::numbers;
use rustc_hash::FxBuildHasher;
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use twinfuzz_value::Value;

/// How far out of order a tolerance is expected to put partners.
const NEAR: usize = 32;

/// A summary of a value that is equal, or close, for values that agree.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SortKey {
    /// A hash of the content that ignores order, case and the kinds of containers.
    coarse: u64,
    /// Under a tolerance, numbers go here in place of `coarse`: a small change to one is a small
    /// change to this.
    position: f64,
    /// A hash that tells apart values which differ only in order or case.
    fine: u64,
}

fn hash(content: impl Hash) -> u64 {
    const SPLITMIX_MULTIPLIER: u64 = 0xbf58_476d_1ce4_e5b9;
    // Hashes are added up, so the bits must be mixed more than Fx mixes them.
    let plain = FxBuildHasher.hash_one(content);
    (plain ^ (plain >> 29))
        .wrapping_mul(SPLITMIX_MULTIPLIER)
        .rotate_left(31)
}

/// A hash that ignores case and underscores, as the comparison of names does.
fn name_hash(name: &[u8]) -> u64 {
    const FNV_PRIME: u64 = 0x0100_0000_01b3;
    let letters = name
        .iter()
        .filter(|&&byte| byte != b'_')
        .map(u8::to_ascii_lowercase);
    hash(letters.fold(1u64, |sum, byte| {
        sum.wrapping_mul(FNV_PRIME) ^ u64::from(byte)
    }))
}

impl SortKey {
    pub fn of(value: &Value, has_tolerance: bool) -> Self {
        let text = |bytes: &[u8]| Self {
            coarse: name_hash(bytes),
            position: 0.0,
            fine: hash(bytes),
        };
        let of = |value| Self::of(value, has_tolerance);
        match value {
            Value::Null | Value::Absent => Self::default(),
            Value::Bool(flag) => Self {
                coarse: hash(u8::from(*flag) + 2),
                ..Self::default()
            },
            Value::Int(_) | Value::Big(_) | Value::Float(_) | Value::Decimal(_) => {
                Self::of_number(value, has_tolerance)
            }
            Value::Text(content) => text(content.as_bytes()),
            Value::Bytes(content) => text(content),
            Value::Variant(name, None) => text(name.as_bytes()),
            Value::Variant(_, Some(inner)) | Value::Some(inner) => of(inner),
            Value::List(items) => Self::sum((1u64..).map(hash).zip(items.iter().map(of))),
            Value::Set(items) => Self::sum(items.iter().map(|item| (1, of(item)))),
            Value::Record(record) => Self::sum(
                record
                    .fields()
                    .map(|(name, field)| (name_hash(name.as_bytes()), of(field))),
            ),
            Value::Map(entries) => Self::sum(
                entries
                    .iter()
                    .map(|(key, value)| (of(key).coarse, of(value))),
            ),
        }
    }

    fn of_number(number: &Value, has_tolerance: bool) -> Self {
        let nearest = numbers::approximate(number);
        let exact = match numbers::whole(number) {
            Some(whole) => hash((1, whole)),
            None => hash(Value::Float(nearest)),
        };
        if has_tolerance && nearest.is_finite() {
            // `asinh` keeps the order of numbers, and keeps a large one from drowning the rest of a
            // sum.
            return Self {
                coarse: 1,
                position: nearest.asinh(),
                fine: exact,
            };
        }
        Self {
            coarse: exact,
            ..Self::default()
        }
    }

    /// The key of a container. Each part comes with a hash of its position or name.
    fn sum(parts: impl Iterator<Item = (u64, Self)>) -> Self {
        parts.fold(Self::default(), |sum, (slot, part)| Self {
            coarse: sum.coarse.wrapping_add(part.coarse),
            position: sum.position
                + part.position * (1.0 + f64::from(slot as u32) / f64::from(u32::MAX)),
            fine: sum.fine.wrapping_add(hash((slot, part.coarse, part.fine))),
        })
    }

    fn order(&self, other: &Self) -> Ordering {
        self.coarse
            .cmp(&other.coarse)
            .then(self.position.total_cmp(&other.position))
            .then(self.fine.cmp(&other.fine))
    }
}

/// Gives each of `ours` the index of its own partner among `theirs`. An `Err` is the index of one
/// that can have none.
pub(super) fn assign(
    ours: &[SortKey],
    theirs: &[SortKey],
    agree: impl Fn(usize, usize) -> bool,
) -> Result<Vec<usize>, usize> {
    let sorted = |keys: &[SortKey]| {
        let mut indices: Vec<usize> = (0..keys.len()).collect();
        indices.sort_by(|&a, &b| keys[a].order(&keys[b]));
        indices
    };
    let mut matching = Matching {
        partner: vec![0; ours.len()],
        free: sorted(theirs).into(),
        taken: Vec::new(),
    };
    for our in sorted(ours) {
        if !matching.extend(our, &agree) {
            return Err(our);
        }
    }
    Ok(matching.partner)
}

struct Matching {
    /// For each of ours that is in `taken`, the index of its partner.
    partner: Vec<usize>,
    /// Theirs that have no partner yet, in the order of their keys, so that the first is usually
    /// the one.
    free: VecDeque<usize>,
    /// Ours that have a partner.
    taken: Vec<usize>,
}

impl Matching {
    /// Finds `newcomer` a partner, if need be by moving others on to theirs (an augmenting path,
    /// breadth first).
    fn extend(&mut self, newcomer: usize, agree: impl Fn(usize, usize) -> bool) -> bool {
        // Each seeker, with the index in this list of the one that wants its partner.
        let mut seekers = vec![(newcomer, None)];
        let mut unvisited = None;
        let mut next = 0;
        while let Some(&(seeker, _)) = seekers.get(next) {
            let found = self.free.iter().position(|&their| agree(seeker, their));
            if let Some(mut their) = found.and_then(|at| self.free.remove(at)) {
                // Many that were passed over are strays, which later seekers should not have to
                // pass again.
                self.free
                    .rotate_left(found.unwrap_or(0).saturating_sub(NEAR));
                // Walk back along the path: each seeker passes its old partner to the one that
                // wanted it.
                let mut link = Some(next);
                while let Some(at) = link {
                    their = std::mem::replace(&mut self.partner[seekers[at].0], their);
                    link = seekers[at].1;
                }
                self.taken.push(newcomer);
                return true;
            }
            // No free partner fits, so each holder of a partner that fits must seek another.
            unvisited
                .get_or_insert_with(|| self.taken.clone())
                .retain(|&our| {
                    let wanted = agree(seeker, self.partner[our]);
                    if wanted {
                        seekers.push((our, Some(next)));
                    }
                    !wanted
                });
            next += 1;
        }
        false
    }
}
