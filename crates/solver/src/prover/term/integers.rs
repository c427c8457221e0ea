//! Constructors of integer terms. They keep terms linear where they can, as solvers decide linear
//! arithmetic quickly and other arithmetic seldom.

use super::{Interval, Kind, Node, Sort, Term, Terms};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use std::collections::BTreeMap;
use twinfuzz_ir::{Op, Width};

/// An operator is applied to each constant of a choice, if that makes at most so many cases.
const MOST_CASES: u32 = 24;
/// Longer sums are not flattened, or each partial sum of a loop would be added up anew.
const MOST_SUMMANDS: usize = 6;
const MOST_FACTOR_BITS: u64 = 256;

/// A constant, and the coefficient of each summand.
#[derive(Default)]
struct Linear(BigInt, BTreeMap<Term, BigInt>);

impl Linear {
    fn add(&mut self, term: Term, coefficient: BigInt) {
        let sum = self.1.remove(&term).unwrap_or_default() + coefficient;
        if !sum.is_zero() {
            self.1.insert(term, sum);
        }
    }
}

impl Terms {
    pub fn int(&mut self, number: impl Into<BigInt>) -> Term {
        let number = number.into();
        self.intern(Node {
            interval: Interval::between(number.clone(), number.clone()),
            kind: Kind::Int(number),
            operands: Vec::new(),
            sort: Sort::Int,
        })
    }

    pub fn constant(&self, term: Term) -> Option<&BigInt> {
        match &self[term].kind {
            Kind::Int(number) => Some(number),
            _ => None,
        }
    }

    pub(super) fn integer(&mut self, kind: Kind, operands: &[Term], interval: Interval) -> Term {
        if interval.is_empty() || interval.only().is_some() {
            return self.int(interval.simplest());
        }
        self.intern(Node {
            kind,
            operands: operands.to_vec(),
            sort: Sort::Int,
            interval,
        })
    }

    /// All uses of one name must have the same interval, which must not be empty.
    pub fn integer_symbol(&mut self, name: &str, operands: &[Term], interval: Interval) -> Term {
        self.integer(Kind::Symbol(name.into()), operands, interval)
    }

    fn widened(&self, term: Term) -> Term {
        match self[term].kind {
            Kind::Narrowed => self[term].operands[0],
            _ => term,
        }
    }

    /// The term, for use only on paths where it is known to be in the interval.
    pub fn narrow(&mut self, term: Term, interval: &Interval) -> Term {
        let narrower = self[term].interval.meet(interval);
        if narrower == self[term].interval {
            return term;
        }
        self.integer(Kind::Narrowed, &[self.widened(term)], narrower)
    }

    pub fn is_within(&mut self, term: Term, interval: &Interval) -> Term {
        let mut within = Term::TRUE;
        if let Some(low) = &interval.low {
            let low = self.int(low.clone());
            let below = self.less(term, low);
            within = self.and_not(within, below);
        }
        if let Some(high) = &interval.high {
            let high = self.int(high.clone());
            let above = self.less(high, term);
            within = self.and_not(within, above);
        }
        within
    }

    /// Applies `operate` to each case of an operand that is a choice among a few constants. Unless
    /// `with_any`, the other operand must be such a choice too, or a constant.
    fn by_cases(
        &mut self,
        [a, b]: [Term; 2],
        with_any: [bool; 2],
        operate: &impl Fn(&mut Self, Term, Term) -> Term,
    ) -> Option<Term> {
        let operands = [self.widened(a), self.widened(b)];
        let counts = operands.map(|it| self.choices(it));
        let at = (0..2).find(|&at| {
            let others = counts[1 - at].max(u32::from(with_any[at]));
            counts[at] > 1 && (1..=MOST_CASES).contains(&counts[at].saturating_mul(others))
        })?;
        let choice = self[operands[at]].clone();
        let [then, otherwise] = [1, 2].map(|case| {
            let mut operands = [a, b];
            operands[at] = choice.operands[case];
            operate(self, operands[0], operands[1])
        });
        Some(self.choose(choice.operands[0], then, otherwise))
    }

    fn linear(&self, summands: &[(Term, &BigInt)], flatten: bool) -> Linear {
        let mut linear = Linear::default();
        for &(term, factor) in summands {
            let term = if flatten { self.widened(term) } else { term };
            match &self[term].kind {
                Kind::Int(number) => linear.0 += number * factor,
                Kind::Sum(constant, coefficients) if flatten => {
                    linear.0 += constant * factor;
                    for (&operand, coefficient) in self[term].operands.iter().zip(coefficients) {
                        linear.add(operand, coefficient * factor);
                    }
                }
                _ => linear.add(term, factor.clone()),
            }
        }
        linear
    }

    fn sum(&mut self, summands: &[(Term, &BigInt)]) -> Term {
        let mut linear = self.linear(summands, true);
        if linear.1.len() > MOST_SUMMANDS {
            linear = self.linear(summands, false);
        }
        let total = |constant: &BigInt, summands: &mut dyn Iterator<Item = (Term, &BigInt)>| {
            let start = Interval::between(constant.clone(), constant.clone());
            summands.fold(start, |sum, (term, factor)| {
                sum.add(&self[term].interval.scale(factor))
            })
        };
        let on_this_path = total(&BigInt::ZERO, &mut summands.iter().copied());
        let interval = total(
            &linear.0,
            &mut linear.1.iter().map(|(&term, it)| (term, it)),
        );
        let (operands, coefficients): (Vec<_>, Vec<_>) = linear.1.into_iter().unzip();
        let sum = match (&operands[..], &coefficients[..]) {
            ([], _) => self.int(linear.0),
            (&[only], [one]) if one.is_one() && linear.0.is_zero() => only,
            _ => self.integer(Kind::Sum(linear.0, coefficients), &operands, interval),
        };
        self.narrow(sum, &on_this_path)
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        let one = BigInt::one();
        self.by_cases([a, b], [false; 2], &Self::add)
            .unwrap_or_else(|| self.sum(&[(a, &one), (b, &one)]))
    }

    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        let difference = self.sum(&[(a, &BigInt::one()), (b, &-BigInt::one())]);
        if self.constant(difference).is_some() {
            return difference;
        }
        self.by_cases([a, b], [false; 2], &Self::subtract)
            .unwrap_or(difference)
    }

    pub fn offset(&mut self, a: Term, by: impl Into<BigInt>) -> Term {
        let by = self.int(by);
        self.add(a, by)
    }

    pub fn negate(&mut self, a: Term) -> Term {
        let zero = self.int(0);
        self.subtract(zero, a)
    }

    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        if let Some(product) = self.by_cases([a, b], [true; 2], &Self::multiply) {
            return product;
        }
        for (factor, other) in [(a, b), (b, a)] {
            if let Some(factor) = self.constant(factor).cloned() {
                return self.sum(&[(other, &factor)]);
            }
        }
        let interval = self[a].interval.multiply(&self[b].interval);
        self.integer(Kind::Multiply, &[a.min(b), a.max(b)], interval)
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        let difference = self.sum(&[(a, &BigInt::one()), (b, &-BigInt::one())]);
        match &self[difference].interval {
            interval if interval.is_negative() => Term::TRUE,
            interval if interval.is_natural() => Term::FALSE,
            _ => self
                .by_cases([a, b], [false; 2], &Self::less)
                .unwrap_or_else(|| self.make(Kind::Less, [a, b], Sort::Bool)),
        }
    }

    pub(super) fn same_integers(&mut self, a: Term, b: Term) -> Term {
        let difference = self.sum(&[(a, &BigInt::one()), (b, &-BigInt::one())]);
        match self[difference].interval.meet(&Interval::between(0, 0)) {
            zero if zero.is_empty() => Term::FALSE,
            _ if self.constant(difference).is_some() => Term::TRUE,
            _ => self
                .by_cases([a, b], [false; 2], &Self::same)
                .unwrap_or_else(|| self.make(Kind::Same, [a.min(b), a.max(b)], Sort::Bool)),
        }
    }

    pub fn is(&mut self, a: Term, number: impl Into<BigInt>) -> Term {
        let number = self.int(number);
        self.same(a, number)
    }

    pub fn is_negative(&mut self, a: Term) -> Term {
        let zero = self.int(0);
        self.less(a, zero)
    }

    fn negate_if(&mut self, condition: Term, a: Term) -> Term {
        let negated = self.negate(a);
        self.choose(condition, negated, a)
    }

    pub fn abs(&mut self, a: Term) -> Term {
        let is_negative = self.is_negative(a);
        let magnitude = self.negate_if(is_negative, a);
        self.narrow(magnitude, &Interval::at_least(0))
    }

    /// `Kind::Divide` or `Kind::Remainder`, by a divisor that is positive on this path.
    fn by_positive(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let again = |terms: &mut Self, a, b| terms.by_positive(kind.clone(), a, b);
        let b = self.narrow(b, &Interval::at_least(1));
        if self[b].interval.most() == Some(0) {
            return b;
        }
        if let Some(result) = self.by_cases([a, b], [false, true], &again) {
            return result;
        }
        let (dividend, divisor) = (&self[a].interval, &self[b].interval);
        let (quotient, remainder) = (dividend.divide(divisor), dividend.remainder(divisor));
        let quotient = match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => self.int(a.div_floor(b)),
            (_, Some(b)) if b.is_one() => a,
            (_, Some(divisor)) if self.rounds_dividends => {
                let least = self.least_dividend(a, &divisor.clone());
                self.integer(Kind::Divide, &[least, b], quotient)
            }
            _ => self.integer(Kind::Divide, &[a, b], quotient),
        };
        if kind == Kind::Divide {
            return quotient;
        }
        if quotient == a || self.constant(quotient).is_some() {
            let product = self.multiply(quotient, b);
            let difference = self.subtract(a, product);
            return self.narrow(difference, &remainder);
        }
        self.integer(Kind::Remainder, &[a, b], remainder)
    }

    /// One of the four division operators. The divisor is not zero on this path.
    pub fn divide(&mut self, op: Op, a: Term, b: Term) -> Term {
        let [is_a_negative, is_b_negative] = [a, b].map(|it| self.is_negative(it));
        let divisor = self.abs(b);
        let dividend = match op {
            Op::FloorDivide | Op::FloorRemainder => self.negate_if(is_b_negative, a),
            _ => self.abs(a),
        };
        let (kind, is_negated) = match op {
            Op::FloorDivide => (Kind::Divide, Term::FALSE),
            Op::FloorRemainder => (Kind::Remainder, is_b_negative),
            Op::TruncateRemainder => (Kind::Remainder, is_a_negative),
            _ => {
                let same_sign = self.same(is_a_negative, is_b_negative);
                (Kind::Divide, self.not(same_sign))
            }
        };
        let magnitude = self.by_positive(kind, dividend, divisor);
        self.negate_if(is_negated, magnitude)
    }

    pub fn wrap(&mut self, a: Term, width: Width) -> Term {
        let modulus = self.int(BigInt::one() << width.bits);
        let above_least = self.offset(a, -width.min());
        let wrapped = self.by_positive(Kind::Remainder, above_least, modulus);
        self.offset(wrapped, width.min())
    }

    pub(super) fn factor_of(&self, node: &Node) -> BigInt {
        let factor = |term: &Term| &self.factors[term.index()];
        match (&node.kind, &node.operands[..]) {
            (Kind::Int(number), _) => number.abs(),
            (Kind::Narrowed, [only]) => factor(only).clone(),
            (Kind::IfThenElse, [_, a, b]) => factor(a).gcd(factor(b)),
            (Kind::Sum(constant, _), _) => self.factor_of_summands(node).gcd(constant),
            _ => BigInt::one(),
        }
    }

    /// A number that divides a sum without its constant.
    fn factor_of_summands(&self, sum: &Node) -> BigInt {
        let Kind::Sum(_, coefficients) = &sum.kind else {
            return BigInt::one();
        };
        let summands = sum.operands.iter().zip(coefficients);
        let factors = summands.map(|(term, coefficient)| &self.factors[term.index()] * coefficient);
        let factor = factors.fold(BigInt::ZERO, |all, it| all.gcd(&it));
        // A loop that multiplies would make it ever larger.
        if factor.bits() > MOST_FACTOR_BITS {
            BigInt::one()
        } else {
            factor
        }
    }

    /// The least dividend of this form that has the same quotient. As 25 divides both `725 * x` and
    /// 10000, `(725 * x + 5001) / 10000` is `(725 * x + 5000) / 10000`, which no solver finds out.
    fn least_dividend(&mut self, dividend: Term, divisor: &BigInt) -> Term {
        let sum = self[self.widened(dividend)].clone();
        let Kind::Sum(constant, _) = &sum.kind else {
            return dividend;
        };
        let excess = constant.mod_floor(&self.factor_of_summands(&sum).gcd(divisor));
        self.offset(dividend, -excess)
    }

    /// How many of a term's low bits are surely zero.
    fn trailing_zeros(&self, term: Term) -> u64 {
        self.factors[term.index()]
            .trailing_zeros()
            .unwrap_or(u64::MAX)
    }

    /// `Op::BitAnd`, `BitOr` or `BitXor`. Unless an operand is constant, both must be bounded.
    pub fn bitwise(&mut self, op: Op, a: Term, b: Term) -> Term {
        if let (Some(a), Some(b)) = (self.constant(a), self.constant(b)) {
            return self.int(match op {
                Op::BitAnd => a & b,
                Op::BitOr => a | b,
                _ => a ^ b,
            });
        }
        let again = |terms: &mut Self, a, b| terms.bitwise(op, a, b);
        if let Some(result) = self.by_cases([a, b], [false; 2], &again) {
            return result;
        }
        for (high, low) in [(a, b), (b, a)] {
            let modulus = self.constant(low).map(|mask| mask + 1u8);
            if let Some(modulus) = modulus.filter(|it| logarithm(it).is_some() && op == Op::BitAnd)
            {
                let modulus = self.int(modulus);
                return self.by_positive(Kind::Remainder, high, modulus);
            }
            let layout = self[low].interval.layout();
            if layout.is_some_and(|it| !it.signed && it.bits <= self.trailing_zeros(high)) {
                return if op == Op::BitAnd {
                    self.int(0)
                } else {
                    self.add(a, b)
                };
            }
        }
        let (first, second) = (&self[a].interval, &self[b].interval);
        let interval = match op {
            Op::BitAnd => first.masked(second),
            _ => first.bitwise(second),
        };
        self.integer(Kind::Bitwise(op), &[a.min(b), a.max(b)], interval)
    }
}

/// The exponent, if the number is a power of two.
pub fn logarithm(number: &BigInt) -> Option<u64> {
    let zeros = number.trailing_zeros()?;
    (number.is_positive() && zeros + 1 == number.bits()).then_some(zeros)
}
