//! Interval arithmetic. An integer term's interval settles many comparisons at once, and says how
//! many bits its bit-vector needs.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive};
use twinfuzz_ir::Type;

/// An end with more bits than this counts as infinite, so that squaring in a loop stays cheap.
const MOST_BITS: u64 = 2048;

/// Both ends are included, and `None` is infinite.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: Option<BigInt>,
    pub high: Option<BigInt>,
}

/// The narrowest bit-vector that holds an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub signed: bool,
    pub bits: u64,
}

impl Layout {
    pub fn signed_bits(self) -> u64 {
        self.bits + u64::from(!self.signed)
    }
}

fn both(
    a: &Option<BigInt>,
    b: &Option<BigInt>,
    combine: impl Fn(&BigInt, &BigInt) -> BigInt,
) -> Option<BigInt> {
    Some(combine(a.as_ref()?, b.as_ref()?))
}

impl Interval {
    pub fn new(low: Option<BigInt>, high: Option<BigInt>) -> Self {
        let kept = |end: Option<BigInt>| end.filter(|it| it.bits() <= MOST_BITS);
        Self {
            low: kept(low),
            high: kept(high),
        }
    }

    pub fn between(low: impl Into<BigInt>, high: impl Into<BigInt>) -> Self {
        Self::new(Some(low.into()), Some(high.into()))
    }

    /// The integers that a type holds.
    pub fn of_type(ty: &Type) -> Self {
        let bounds = ty.bounds();
        bounds.map_or_else(Self::default, |(low, high)| Self::between(low, high))
    }

    pub fn at_least(low: impl Into<BigInt>) -> Self {
        Self::new(Some(low.into()), None)
    }

    pub fn at_most(high: impl Into<BigInt>) -> Self {
        Self::new(None, Some(high.into()))
    }

    pub fn only(&self) -> Option<&BigInt> {
        self.low.as_ref().filter(|_| self.low == self.high)
    }

    pub fn is_empty(&self) -> bool {
        matches!((&self.low, &self.high), (Some(low), Some(high)) if low > high)
    }

    pub fn is_natural(&self) -> bool {
        self.low.as_ref().is_some_and(|low| !low.is_negative())
    }

    pub fn is_negative(&self) -> bool {
        self.high.as_ref().is_some_and(Signed::is_negative)
    }

    /// Its upper end as a count, in which a negative one is zero.
    pub fn most(&self) -> Option<usize> {
        self.high.as_ref()?.max(&BigInt::ZERO).to_usize()
    }

    /// Its member that is nearest to zero.
    pub fn simplest(&self) -> BigInt {
        self.nearest(BigInt::ZERO)
    }

    /// Its member that is nearest to the number.
    pub fn nearest(&self, number: BigInt) -> BigInt {
        let above = self.low.iter().fold(number, |a, b| a.max(b.clone()));
        self.high.iter().fold(above, |a, b| a.min(b.clone()))
    }

    pub fn layout(&self) -> Option<Layout> {
        let (low, high) = (self.low.as_ref()?, self.high.as_ref()?);
        let magnitude = |end: &BigInt| {
            if end.is_negative() {
                (!end).bits()
            } else {
                end.bits()
            }
        };
        let signed = low.is_negative();
        let bits = magnitude(low).max(magnitude(high)) + u64::from(signed);
        Some(Layout {
            signed,
            bits: bits.max(1),
        })
    }

    pub fn meet(&self, other: &Self) -> Self {
        let highs = self.high.iter().chain(&other.high);
        Self {
            low: self.low.clone().max(other.low.clone()),
            high: highs.min().cloned(),
        }
    }

    pub fn join(&self, other: &Self) -> Self {
        Self {
            low: both(&self.low, &other.low, |a, b| a.min(b).clone()),
            high: both(&self.high, &other.high, |a, b| a.max(b).clone()),
        }
    }

    pub fn add(&self, other: &Self) -> Self {
        Self::new(
            both(&self.low, &other.low, |a, b| a + b),
            both(&self.high, &other.high, |a, b| a + b),
        )
    }

    pub fn scale(&self, factor: &BigInt) -> Self {
        let [low, high] = [&self.low, &self.high].map(|end| end.as_ref().map(|it| it * factor));
        if factor.is_negative() {
            Self::new(high, low)
        } else {
            Self::new(low, high)
        }
    }

    pub fn multiply(&self, other: &Self) -> Self {
        match (&other.low, &other.high, self.layout()) {
            (Some(low), Some(high), Some(_)) => self.scale(low).join(&self.scale(high)),
            _ if self.is_natural() && other.is_natural() => Self::at_least(0),
            _ => Self::default(),
        }
    }

    /// Rounds down. The divisor must be positive.
    pub fn divide(&self, divisor: &Self) -> Self {
        let least = divisor.low.clone().unwrap_or_else(BigInt::one);
        let quotients = |end: &BigInt| {
            let by_most = match &divisor.high {
                Some(most) => end.div_floor(most),
                None => -BigInt::from(end.is_negative()),
            };
            (end.div_floor(&least), by_most)
        };
        Self::new(
            self.low.as_ref().map(quotients).map(|(a, b)| a.min(b)),
            self.high.as_ref().map(quotients).map(|(a, b)| a.max(b)),
        )
    }

    /// The divisor must be positive.
    pub fn remainder(&self, divisor: &Self) -> Self {
        let below_divisor = Self::new(Some(BigInt::ZERO), divisor.high.as_ref().map(|it| it - 1));
        if self.is_natural() {
            return below_divisor.meet(&Self::new(None, self.high.clone()));
        }
        below_divisor
    }

    /// What `|` and `^` can give.
    pub fn bitwise(&self, other: &Self) -> Self {
        match self.join(other).layout() {
            Some(Layout { signed: true, bits }) => {
                let half = BigInt::one() << (bits - 1);
                Self::between(-&half, half - 1)
            }
            Some(Layout { bits, .. }) => Self::between(0, (BigInt::one() << bits) - 1),
            None => Self::default(),
        }
    }

    /// What `&` can give. It only clears bits of an operand that is not negative.
    pub fn masked(&self, other: &Self) -> Self {
        let naturals = [self, other].into_iter().filter(|it| it.is_natural());
        naturals.fold(self.bitwise(other), |all, it| {
            all.meet(&Self::new(Some(BigInt::ZERO), it.high.clone()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operation_holds_all_its_results() {
        let ends = [-9i64, -4, -1, 0, 1, 3, 8];
        let ranges = ends.iter().flat_map(|&a| ends.map(|b| a..=b));
        let ranges = Vec::from_iter(ranges.filter(|it| !it.is_empty()));
        let interval =
            |it: &std::ops::RangeInclusive<i64>| Interval::between(*it.start(), *it.end());
        let holds = |it: Interval, n: i64| !it.meet(&Interval::between(n, n)).is_empty();
        for (xs, ys) in ranges
            .iter()
            .flat_map(|a| ranges.iter().map(move |b| (a, b)))
        {
            let (a, b) = (interval(xs), interval(ys));
            for (x, y) in xs.clone().flat_map(|x| ys.clone().map(move |y| (x, y))) {
                assert!(holds(a.add(&b), x + y) && holds(a.multiply(&b), x * y));
                assert!(holds(a.bitwise(&b), x | y) && holds(a.bitwise(&b), x ^ y));
                assert!(holds(a.masked(&b), x & y));
                if *ys.start() > 0 {
                    assert!(holds(a.divide(&b), x.div_euclid(y)));
                    assert!(holds(a.divide(&Interval::at_least(1)), x.div_euclid(y)));
                    assert!(holds(a.remainder(&b), x.rem_euclid(y)));
                }
            }
        }
    }
}
