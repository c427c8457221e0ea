//! Approximates irrational numbers, which solvers give as a root of a polynomial.
//!
//! z3 writes √2 as `(root-obj (+ (^ x 2) (- 2)) 2)`, the second root of x² - 2. The Sturm chain of
//! that polynomial is x² - 2, 2x, 1. Its signs change twice far to the left, once at 0 and never at
//! 2: by Sturm's theorem, one change is lost at each root. That counts the roots below any point,
//! and bisection on the count closes in on the one that is wanted.

use super::Evaluator;
use super::arithmetic::bits_of;
use crate::limits::{Refusable, per_step, refuse};
use crate::term::{Node, Precision, Term};
use num_bigint::{BigInt, Sign};
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

const MAX_DEGREE: usize = 64;
const MAX_POLYNOMIAL_NESTING: usize = 256;
/// The precision of a root. It is far more than a float's 53 bits, so that the nearest float is the
/// right one.
const ROOT_BITS: u64 = 128;

/// Coefficients, the constant first; the last is not zero.
type Polynomial = Vec<BigRational>;

/// A Sturm chain. Only signs are read from it, so each polynomial is scaled to whole coefficients.
type Chain = Vec<Vec<BigInt>>;

/// What the number that comes with a polynomial says about the root.
pub enum RootChoice {
    /// z3 counts the roots from the lowest, which is 1.
    Ordinal,
    /// cvc5 gives a bound just below the root.
    FirstAbove,
}

/// `coefficient` times x to the power of `degree`.
fn monomial(coefficient: BigRational, degree: usize) -> Polynomial {
    let mut polynomial = vec![BigRational::zero(); degree];
    polynomial.push(coefficient);
    polynomial
}

fn trimmed(mut polynomial: Polynomial) -> Polynomial {
    while polynomial.pop_if(|last| last.is_zero()).is_some() {}
    polynomial
}

impl Evaluator<'_> {
    /// The root of `polynomial` that `which` chooses.
    pub(super) fn root(
        &mut self,
        polynomial: &Term,
        which: &Term,
        choice: RootChoice,
    ) -> Refusable<Term> {
        if polynomial.depth > MAX_POLYNOMIAL_NESTING {
            return refuse("the polynomial of an algebraic number is nested too deeply");
        }
        let polynomial = self.polynomial(polynomial)?;
        let (Node::Number(which, _), [_, .., leading]) = (&**which, &polynomial[..]) else {
            return refuse("an algebraic number is malformed");
        };
        let chain = self.sturm_chain(&polynomial)?;
        // By Cauchy's bound, every root lies between `-radius` and `radius`.
        let radius_bits = polynomial.iter().map(bits_of).max().unwrap_or(0) + bits_of(leading) + 1;
        let one = BigInt::one();
        let radius = &one << radius_bits;
        let leftmost_changes = self.sign_changes(&chain, &-&radius, &one)?;
        let mut roots_up_to = |numerator: &BigInt, denominator: &BigInt| -> Refusable<usize> {
            let changes = self.sign_changes(&chain, numerator, denominator)?;
            Ok(leftmost_changes.saturating_sub(changes))
        };
        let ordinal = match choice {
            RootChoice::Ordinal => which.to_usize().unwrap_or(0),
            RootChoice::FirstAbove => roots_up_to(which.numer(), which.denom())? + 1,
        };
        if ordinal == 0 || roots_up_to(&radius, &one)? < ordinal {
            return refuse("an algebraic number names a root that its polynomial lacks");
        }
        // The root is above `low / scale`, and at most `(low + width) / scale`.
        let mut low = -&radius;
        let mut width: BigInt = radius << 1;
        let mut scale = one;
        while width > BigInt::one() || low.bits() < ROOT_BITS {
            if width.is_one() {
                low <<= 1;
                scale <<= 1;
            } else {
                width >>= 1;
            }
            let middle = &low + &width;
            let roots = roots_up_to(&middle, &scale)?;
            if roots < ordinal {
                low = middle;
            } else if roots == ordinal && sign_at(&chain[0], &middle, &scale) == Sign::NoSign {
                return Ok(Node::Number(BigRational::new(middle, scale), Precision::Exact).into());
            }
        }
        Ok(Node::Number(BigRational::new(low * 2 + 1, scale << 1), Precision::Close).into())
    }

    /// Expands a term into coefficients. Any symbol is the variable.
    fn polynomial(&mut self, term: &Term) -> Refusable<Polynomial> {
        let constant = |number: i32| vec![BigRational::from_integer(number.into())];
        match term.as_apply() {
            Some((_, [])) => Ok(monomial(BigRational::one(), 1)),
            Some(("^", [base, exponent])) if base.as_symbol().is_some() => {
                match exponent.as_integer().and_then(BigInt::to_usize) {
                    Some(degree @ ..=MAX_DEGREE) => Ok(monomial(BigRational::one(), degree)),
                    _ => too_high(),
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
                        "-" => self.add_product(result, &operand, &constant(-1))?,
                        _ => self.add_product(result, &operand, &constant(1))?,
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

    /// The polynomial, its derivative, and then the negated remainder of each two before.
    fn sturm_chain(&mut self, polynomial: &Polynomial) -> Refusable<Chain> {
        let powers = polynomial.iter().enumerate().skip(1);
        let mut divisor: Polynomial = powers.map(|(power, c)| c * BigInt::from(power)).collect();
        let mut dividend = polynomial.clone();
        let mut chain = Vec::new();
        loop {
            chain.push(self.without_denominators(&dividend)?);
            let Some(leading) = divisor.last() else {
                return Ok(chain);
            };
            // Long division, which leaves the remainder in `dividend`.
            while dividend.len() >= divisor.len()
                && let Some(top) = dividend.last()
            {
                self.charge(&[top, leading])?;
                let quotient = monomial(-top / leading, dividend.len() - divisor.len());
                dividend = self.add_product(dividend, &quotient, &divisor)?;
            }
            // Dividing by a positive number keeps the signs, and keeps the coefficients short.
            let size = dividend
                .last()
                .map_or_else(BigRational::one, BigRational::abs);
            let remainder = self.add_product(Vec::new(), &dividend, &[-size.recip()])?;
            dividend = std::mem::replace(&mut divisor, remainder);
        }
    }

    /// The polynomial times the least common multiple of its denominators.
    fn without_denominators(&mut self, polynomial: &Polynomial) -> Refusable<Vec<BigInt>> {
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

    /// How often the signs along the chain change at the point `numerator / denominator`.
    fn sign_changes(
        &mut self,
        chain: &Chain,
        numerator: &BigInt,
        denominator: &BigInt,
    ) -> Refusable<usize> {
        let words_of = |number: &BigInt| (number.bits() / u64::from(u64::BITS)) as usize;
        let point_words = words_of(numerator).max(words_of(denominator)) + 1;
        let mut signs = Vec::new();
        for polynomial in chain {
            let coefficient_words = polynomial.iter().map(words_of).max().unwrap_or(0);
            let sum_words = polynomial.len() * point_words + coefficient_words;
            let steps_each = 1 + sum_words * point_words / per_step::WORD_PRODUCTS;
            self.budget.spend(polynomial.len() * steps_each)?;
            let sign = sign_at(polynomial, numerator, denominator);
            if sign != Sign::NoSign {
                signs.push(sign);
            }
        }
        Ok(signs.windows(2).filter(|pair| pair[0] != pair[1]).count())
    }
}

fn too_high<T>() -> Refusable<T> {
    refuse(format!(
        "an algebraic number has a degree above the limit of {MAX_DEGREE}"
    ))
}

/// The sign of a polynomial at `numerator / denominator`, by Horner's rule with the denominator
/// multiplied out.
fn sign_at(polynomial: &[BigInt], numerator: &BigInt, denominator: &BigInt) -> Sign {
    let mut sum = BigInt::ZERO;
    let mut power = BigInt::one();
    for coefficient in polynomial.iter().rev() {
        sum = sum * numerator + coefficient * &power;
        power *= denominator;
    }
    sum.sign()
}
