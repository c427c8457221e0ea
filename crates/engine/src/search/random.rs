//! The few kinds of random choice that the search makes, and tables of weighted choices.

use std::ops::Range;

/// Half of the draws of `pick_early` are among this many first items.
const EARLY_ITEMS: usize = 24;

pub trait RngExt {
    /// A number in `0..bound`, or 0 if that range is empty.
    fn below(&mut self, bound: usize) -> usize;

    #[inline]
    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    /// Like `below`, but each doubling of the result is about equally likely.
    #[inline]
    fn mostly_small(&mut self, bound: usize) -> usize {
        let bits = 1 + self.below((usize::BITS - bound.leading_zeros()) as usize);
        self.below(bound.min(1 << bits))
    }

    /// A range of indices into a sequence of `length` elements. It is usually short.
    #[inline]
    fn subrange(&mut self, length: usize) -> Range<usize> {
        let start = self.below(length);
        start..(start + 1 + self.mostly_small(length - start)).min(length)
    }

    #[inline]
    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Like `pick`, but favours the first items.
    #[inline]
    fn pick_early<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        let most = if self.one_in(2) {
            items.len()
        } else {
            items.len().min(EARLY_ITEMS)
        };
        self.pick(&items[..most])
    }

    /// One of `items`. An item that is listed twice is twice as likely.
    #[inline]
    fn of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)]
    }

    /// A row of a table that `weighted!` declared.
    #[inline]
    fn weighted<T: Weighted>(&mut self) -> T {
        T::SLOTS[self.below(T::SLOTS.len())]
    }
}

impl RngExt for fastrand::Rng {
    #[inline]
    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.u64(..)) * bound as u128) >> 64) as usize
    }
}

/// An enum whose variants are the rows of a table of weights.
pub trait Weighted: Copy + 'static {
    /// Each row with its weight, in the order of declaration.
    const ROWS: &'static [(Self, usize)];
    /// Each row as many times as its weight says, so that a draw is one look-up.
    const SLOTS: &'static [Self];
}

/// Declares a `Weighted` enum, as in `weighted! { enum Coin { Heads: 3, Tails: 1, } }`.
/// A row without a weight is never drawn.
macro_rules! weighted {
    ($(#[$doc:meta])* $visibility:vis enum $name:ident {
        $($(#[$row_doc:meta])* $row:ident $(: $weight:literal)?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name {
            $($(#[$row_doc])* $row,)*
        }

        impl $crate::search::random::Weighted for $name {
            const ROWS: &'static [(Self, usize)] = &[$((Self::$row, 0 $(+ $weight)?),)*];
            const SLOTS: &'static [Self] =
                &$crate::search::random::slots::<Self, { 0 $($(+ $weight)?)* }>();
        }
    };
}
pub(super) use weighted;

/// Computes `Weighted::SLOTS`. `TOTAL` is the sum of the weights.
pub const fn slots<T: Weighted, const TOTAL: usize>() -> [T; TOTAL] {
    let mut slots = [T::ROWS[0].0; TOTAL];
    let mut row = 0;
    let mut slot = 0;
    while slot < TOTAL {
        while slot >= weight_above::<T>(row + 1) {
            row += 1;
        }
        slots[slot] = T::ROWS[row].0;
        slot += 1;
    }
    slots
}

/// The slots of the rows above the one at index `row`.
pub const fn slots_above<T: Weighted>(row: usize) -> &'static [T] {
    T::SLOTS.split_at(weight_above::<T>(row)).0
}

const fn weight_above<T: Weighted>(row: usize) -> usize {
    if row == 0 {
        0
    } else {
        T::ROWS[row - 1].1 + weight_above::<T>(row - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    weighted! {
        enum Coin {
            Heads: 3,
            Edge,
            Tails: 1,
        }
    }

    #[test]
    fn a_row_has_as_many_slots_as_its_weight() {
        use Coin::*;
        assert_eq!(Coin::SLOTS, [Heads, Heads, Heads, Tails]);
        assert_eq!(slots_above::<Coin>(Tails as usize), [Heads; 3]);
    }
}
