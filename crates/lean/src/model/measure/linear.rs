//! Linear terms over integer unknowns, and a small prover of inequalities between them.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Neg, Sub};

/// The prover gives up on more inequalities.
const MOST_INEQUALITIES: usize = 400;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linear {
    /// The factor of each unknown, which is never zero.
    pub factors: BTreeMap<usize, BigInt>,
    pub constant: BigInt,
}

impl Linear {
    pub fn constant(number: impl Into<BigInt>) -> Self {
        let constant = number.into();
        Self {
            constant,
            ..Self::default()
        }
    }

    pub fn unknown(index: usize) -> Self {
        let factors = [(index, 1.into())].into();
        Self {
            factors,
            ..Self::default()
        }
    }

    pub fn as_constant(&self) -> Option<&BigInt> {
        self.factors.is_empty().then_some(&self.constant)
    }

    pub fn times(&self, factor: &BigInt) -> Self {
        let factors = self.factors.iter().filter(|_| !factor.is_zero());
        Self {
            factors: factors
                .map(|(&unknown, it)| (unknown, it * factor))
                .collect(),
            constant: &self.constant * factor,
        }
    }

    pub fn plus(&self, number: i32) -> Self {
        self + &Self::constant(number)
    }

    /// The term with a value for each unknown, if all have one.
    pub fn with(&self, value: impl Fn(usize) -> Option<Self>) -> Option<Self> {
        let start = Self::constant(self.constant.clone());
        let add = |sum, (&unknown, factor)| Some(&sum + &value(unknown)?.times(factor));
        self.factors.iter().try_fold(start, add)
    }

    /// A term with the smallest factors that is at least zero for the same integers.
    fn tightened(mut self) -> Self {
        let divisor = self
            .factors
            .values()
            .fold(BigInt::ZERO, |all, it| all.gcd(it));
        if !divisor.is_zero() {
            self.factors.values_mut().for_each(|it| *it /= &divisor);
            self.constant = self.constant.div_floor(&divisor);
        }
        self
    }
}

impl Add for &Linear {
    type Output = Linear;

    fn add(self, other: Self) -> Linear {
        let mut sum = self.clone();
        for (&unknown, factor) in &other.factors {
            *sum.factors.entry(unknown).or_default() += factor;
        }
        sum.factors.retain(|_, it| !it.is_zero());
        sum.constant += &other.constant;
        sum
    }
}

impl Neg for &Linear {
    type Output = Linear;

    fn neg(self) -> Linear {
        self.times(&(-1).into())
    }
}

impl Sub for &Linear {
    type Output = Linear;

    fn sub(self, other: Self) -> Linear {
        self + &-other
    }
}

/// Whether `goal` is surely at least zero where each of `facts` is.
///
/// It is Fourier-Motzkin elimination, which here looks for a contradiction.
pub fn follows(goal: &Linear, facts: &[Linear]) -> bool {
    let denial = (-goal).plus(-1);
    let mut all = BTreeSet::from_iter(facts.iter().cloned().chain([denial]).map(Linear::tightened));
    while all.len() <= MOST_INEQUALITIES {
        if all
            .iter()
            .any(|it| it.as_constant().is_some_and(Signed::is_negative))
        {
            return true;
        }
        let mut bounds: BTreeMap<usize, [usize; 2]> = BTreeMap::new();
        for (&unknown, factor) in all.iter().flat_map(|it| &it.factors) {
            bounds.entry(unknown).or_default()[usize::from(factor.is_negative())] += 1;
        }
        let Some((unknown, _)) = bounds
            .iter()
            .min_by_key(|(_, [lower, upper])| lower * upper)
        else {
            return false;
        };
        let (bounding, others) = all
            .into_iter()
            .partition(|it| it.factors.contains_key(unknown));
        all = others;
        let bounding: BTreeSet<Linear> = bounding;
        for lower in bounding
            .iter()
            .filter(|it| it.factors[unknown].is_positive())
        {
            for upper in bounding
                .iter()
                .filter(|it| it.factors[unknown].is_negative())
            {
                let sum =
                    &lower.times(&-&upper.factors[unknown]) + &upper.times(&lower.factors[unknown]);
                all.insert(sum.tightened());
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_of_two_numbers_is_below_the_upper_one_only() {
        let [low, high, middle] = [0, 1, 2].map(Linear::unknown);
        let rest = &(&low + &high) - &middle.times(&2.into());
        let facts = [(&high - &low).plus(-1), (-&rest).plus(1), rest];
        assert!(follows(&(&high - &middle).plus(-1), &facts));
        assert!(!follows(&(&middle - &low).plus(-1), &facts));
    }
}
