//! Irrational numbers, which solvers give as a root of a polynomial. Sturm's theorem counts the roots below
//! a point, and bisection on that count finds one.

use super::Evaluator;
use super::arithmetic::bits_of;
use crate::limits::{Refusable, refuse};
use crate::term::{Node, Precision, Term};
use num_bigint::{BigInt, Sign};
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

const MAX_DEGREE: usize = 64;
const MAX_POLYNOMIAL_NESTING: usize = 256;
/// Far more than a float's 53, so that the nearest float is the right one.
const ROOT_BITS: u64 = 128;

/// Coefficients, the constant first; the last is not zero.
type Polynomial = Vec<BigRational>;

fn trimmed(mut polynomial: Polynomial) -> Polynomial {
    while polynomial.pop_if(|last| last.is_zero()).is_some() {}
    polynomial
}

impl Evaluator<'_> {
    /// z3 names a root by its ordinal from 1; cvc5 by a bound below it.
    pub(super) fn root(
        &mut self,
        polynomial: &Term,
        which: &Term,
        is_ordinal: bool,
    ) -> Refusable<Term> {
        if polynomial.depth > MAX_POLYNOMIAL_NESTING {
            return refuse("the polynomial of an algebraic number is nested too deeply");
        }
        let polynomial = self.polynomial(polynomial)?;
        let (Node::Number(which, _), [_, .., leading]) = (&**which, &polynomial[..]) else {
            return refuse("an algebraic number is malformed");
        };
        let chain = self.sturm_chain(&polynomial)?;
        // By Cauchy's bound, every root lies between -2^bound and 2^bound.
        let bound = polynomial.iter().map(bits_of).max().unwrap_or(0) + bits_of(leading) + 1;
        let (one, mut low, mut width) = (
            BigInt::one(),
            -(BigInt::one() << bound),
            BigInt::one() << (bound + 1),
        );
        let below_all = self.sign_changes(&chain, &low, &one)?;
        let ordinal = match is_ordinal {
            true => which.to_usize().unwrap_or(0),
            false => {
                below_all.saturating_sub(self.sign_changes(&chain, which.numer(), which.denom())?)
                    + 1
            }
        };
        if ordinal == 0
            || below_all.saturating_sub(self.sign_changes(&chain, &-&low, &one)?) < ordinal
        {
            return refuse("an algebraic number names a root that its polynomial lacks");
        }
        // The root is above `low` and at most `low + width`, both over `scale`.
        let mut scale = one;
        while width > BigInt::one() || low.bits() < ROOT_BITS {
            if width.is_one() {
                (low, scale) = (low << 1, scale << 1);
            } else {
                width >>= 1;
            }
            let middle = &low + &width;
            let roots_so_far =
                below_all.saturating_sub(self.sign_changes(&chain, &middle, &scale)?);
            if roots_so_far < ordinal {
                low = middle;
            } else if roots_so_far == ordinal && sign_at(&chain[0], &middle, &scale) == Sign::NoSign
            {
                return Ok(Node::Number(BigRational::new(middle, scale), Precision::Exact).into());
            }
        }
        Ok(Node::Number(BigRational::new(low * 2 + 1, scale << 1), Precision::Close).into())
    }

    fn polynomial(&mut self, term: &Term) -> Refusable<Polynomial> {
        let constant = |number: i32| vec![BigRational::from_integer(number.into())];
        match term.as_apply() {
            Some((_, [])) => Ok(vec![BigRational::zero(), BigRational::one()]),
            Some(("^", [base, exponent])) if base.as_symbol().is_some() => {
                match exponent
                    .as_integer()
                    .and_then(BigInt::to_usize)
                    .filter(|&degree| degree <= MAX_DEGREE)
                {
                    Some(degree) => Ok([vec![BigRational::zero(); degree], constant(1)].concat()),
                    None => too_high(),
                }
            }
            Some((name @ ("+" | "-" | "*"), [first, rest @ ..])) => {
                let mut result = self.polynomial(first)?;
                if name == "-" && rest.is_empty() {
                    return self.add_product(Vec::new(), &result, &constant(-1));
                }
                for operand in rest {
                    let operand = self.polynomial(operand)?;
                    result = match name {
                        "*" => self.add_product(Vec::new(), &result, &operand)?,
                        _ => self.add_product(
                            result,
                            &operand,
                            &constant(if name == "-" { -1 } else { 1 }),
                        )?,
                    };
                }
                Ok(result)
            }
            _ => match &*self.value(term)? {
                Node::Number(number, _) => Ok(trimmed(vec![number.clone()])),
                _ => refuse("an algebraic number is malformed"),
            },
        }
    }

    /// `sum + a * b`.
    fn add_product(
        &mut self,
        mut sum: Polynomial,
        a: &[BigRational],
        b: &[BigRational],
    ) -> Refusable<Polynomial> {
        if a.len() + b.len() > MAX_DEGREE + 2 {
            return too_high();
        }
        sum.resize(sum.len().max(a.len() + b.len()), BigRational::zero());
        self.budget.spend(a.len() * b.len())?;
        for (i, a) in a.iter().enumerate().filter(|(_, a)| !a.is_zero()) {
            for (j, b) in b.iter().enumerate().filter(|(_, b)| !b.is_zero()) {
                self.charge(&[&sum[i + j], a, b])?;
                sum[i + j] += a * b;
            }
        }
        Ok(trimmed(sum))
    }

    /// With whole coefficients, as only signs are read from it.
    fn sturm_chain(&mut self, polynomial: &Polynomial) -> Refusable<Vec<Vec<BigInt>>> {
        let derivative = polynomial
            .iter()
            .enumerate()
            .skip(1)
            .map(|(power, c)| c * BigInt::from(power))
            .collect();
        let (mut chain, mut dividend, mut divisor): (_, _, Polynomial) =
            (Vec::new(), polynomial.clone(), derivative);
        loop {
            chain.push(self.cleared(&dividend)?);
            let Some(leading) = divisor.last() else {
                return Ok(chain);
            };
            while let Some(top) = dividend.last().filter(|_| dividend.len() >= divisor.len()) {
                self.charge(&[top, leading])?;
                let quotient = [
                    vec![BigRational::zero(); dividend.len() - divisor.len()],
                    vec![-top / leading],
                ]
                .concat();
                dividend = self.add_product(dividend, &quotient, &divisor)?;
            }
            let size = dividend
                .last()
                .map_or_else(BigRational::one, BigRational::abs);
            let remainder = self.add_product(Vec::new(), &dividend, &[-size.recip()])?;
            dividend = std::mem::replace(&mut divisor, remainder);
        }
    }

    fn cleared(&mut self, polynomial: &Polynomial) -> Refusable<Vec<BigInt>> {
        let mut multiple = BigRational::one();
        for coefficient in polynomial {
            self.charge(&[coefficient, &multiple])?;
            multiple *= (coefficient * &multiple).denom();
        }
        Ok(polynomial
            .iter()
            .map(|coefficient| coefficient.numer() * (multiple.numer() / coefficient.denom()))
            .collect())
    }

    fn sign_changes(
        &mut self,
        chain: &[Vec<BigInt>],
        numerator: &BigInt,
        denominator: &BigInt,
    ) -> Refusable<usize> {
        let point_words = (numerator.bits().max(denominator.bits()) / 64 + 1) as usize;
        let mut signs = Vec::new();
        for polynomial in chain {
            let words = polynomial.len() * point_words
                + polynomial.iter().map(BigInt::bits).max().unwrap_or(0) as usize / 64;
            self.budget
                .spend(polynomial.len() * (1 + words * point_words / 64))?;
            signs.extend(
                Some(sign_at(polynomial, numerator, denominator))
                    .filter(|&sign| sign != Sign::NoSign),
            );
        }
        Ok(signs.windows(2).filter(|pair| pair[0] != pair[1]).count())
    }
}

fn too_high<T>() -> Refusable<T> {
    refuse(format!(
        "an algebraic number has a degree above the limit of {MAX_DEGREE}"
    ))
}

/// Horner's rule, with the denominator multiplied out.
fn sign_at(polynomial: &[BigInt], numerator: &BigInt, denominator: &BigInt) -> Sign {
    let (mut sum, mut power) = (BigInt::ZERO, BigInt::one());
    for coefficient in polynomial.iter().rev() {
        sum = sum * numerator + coefficient * &power;
        power *= denominator;
    }
    sum.sign()
}
