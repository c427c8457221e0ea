//! The few kinds of random choice that the search makes.

pub trait Dice {
    /// 0 if `bound` is.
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

    #[inline]
    fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Favours the first items.
    #[inline]
    fn pick_early<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        let most = if self.one_in(2) {
            items.len()
        } else {
            items.len().min(24)
        };
        self.pick(&items[..most])
    }

    #[inline]
    fn of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)]
    }
}

impl Dice for fastrand::Rng {
    #[inline]
    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.u64(..)) * bound as u128) >> 64) as usize
    }
}
