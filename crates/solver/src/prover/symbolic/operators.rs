//! The primitive operators on symbolic values. `twinfuzz_ir::Op` says what each means.

use super::executor::{Executor, Loops};
use super::flow::{Doubt, Evaluated, Target};
use super::value::{Comparison, Items, ListId, Value};
use crate::prover::term::{Interval, Kind, Sort, Term, Terms};
use num_bigint::BigInt;
use num_traits::One;
use twinfuzz_ir::{Failure, FailureClass, Op, Rounding, Type, Width};

/// An operator that needs a bounded operand abandons the paths on which that has more bits, and so
/// does a shift or a power by more than this.
pub const MOST_BITS: usize = Terms::FLOAT_TO_INTEGER_BITS;
/// How many items of two long lists are compared where loops are summarised.
const SUMMARY_DEPTH: usize = 2;

/// It holds every finite float that is whole.
static WHOLE_FLOAT: Type = Type::Fixed(Width::signed(f64::MAX_EXP as u32 + 1));

impl Executor<'_> {
    /// Where loops are summarised no path is abandoned: a result past the limits is uninterpreted.
    pub(super) fn operate(&mut self, op: Op, operands: &[Value], ty: &Type) -> Evaluated {
        if self.loops != Loops::Summarised {
            return self.apply(op, operands, ty);
        }
        let state = self.flow.state.clone();
        let (mut flow, mut value) = self.scoped(state.clone(), |it| it.apply(op, operands, ty))?;
        while let Some(jump) = flow
            .jumps
            .iter_mut()
            .find(|it| matches!(it.target, Target::Abandon(_)))
        {
            jump.state = state.clone();
            let target = jump.target.clone();
            flow.catch(self.values, &target, &mut value, |values, _| {
                let name = format!("{op:?} to {ty}");
                let digest = values.digest_as(&name, operands);
                // With a bound on it, the query can still be written in bit-vectors.
                let is_whole_float = op == Op::ToInteger && *ty == Type::Int;
                values.arbitrary(
                    if is_whole_float { &WHOLE_FLOAT } else { ty },
                    &name,
                    &[digest],
                )
            });
        }
        self.resume(flow, value)
    }

    fn apply(&mut self, op: Op, operands: &[Value], ty: &Type) -> Evaluated {
        let term = match (op, operands) {
            (Op::Equal | Op::Same, [a, b]) => self.equal(op, a, b)?,
            (Op::NotEqual, [a, b]) => {
                let equal = self.equal(Op::Equal, a, b)?;
                self.values.terms.not(equal)
            }
            (Op::Cast, &[Value::Scalar(a)]) if ty.is_integer() => self.cast(a, ty)?,
            (Op::Cast, [only]) => return Ok(only.clone()),
            (Op::Repeat, &[ref item, Value::Scalar(count)]) => {
                let count = self.need_within(count, &Interval::at_least(0))?;
                return Ok(self.values.list(count, Items::Repeated(item.clone())));
            }
            (Op::Range, &[Value::Scalar(start), Value::Scalar(end)]) => {
                return Ok(self.values.range(start, end));
            }
            (Op::Digits, &[Value::Scalar(number)]) => {
                let number = self.need_within(number, &Interval::at_least(0))?;
                let number = self.bounded(number)?;
                return Ok(self.values.digits(number));
            }
            (_, &[Value::List(list), ref rest @ ..]) => return self.on_list(op, list, rest),
            (Op::Not, &[Value::Scalar(a)]) => self.values.terms.not(a),
            _ => {
                let scalars = operands.iter().map(|it| match it {
                    Value::Scalar(term) => *term,
                    _ => unreachable!("a checked program has scalars here"),
                });
                let scalars = Vec::from_iter(scalars);
                match (self.values.terms[scalars[0]].sort, ty) {
                    (Sort::Real, _) => self.on_reals(op, &scalars)?,
                    (_, Type::Float(_)) if self.values.over_reals => {
                        self.values.terms.integer_as_real(scalars[0])
                    }
                    (Sort::Float(_), _) | (_, Type::Float(_)) => {
                        self.on_floats(op, &scalars, ty)?
                    }
                    _ => self.on_integers(op, &scalars)?,
                }
            }
        };
        Ok(Value::Scalar(term))
    }

    fn equal(&mut self, op: Op, a: &Value, b: &Value) -> Evaluated<Term> {
        let depth = match self.loops {
            Loops::Unrolled(rounds) => rounds,
            Loops::Summarised => SUMMARY_DEPTH,
        };
        let likeness = self.values.compare(Comparison { op, depth }, a, b);
        let is_unsure = self
            .values
            .terms
            .and(likeness.seems_equal, likeness.is_unsure);
        if self.loops != Loops::Summarised || is_unsure == Term::FALSE {
            self.leave_if(is_unsure, Target::Abandon(Doubt::Length))?;
            return Ok(likeness.seems_equal);
        }
        let both = self
            .values
            .digest_as(&format!("{op:?}"), &[a.clone(), b.clone()]);
        let terms = &mut self.values.terms;
        let is_equal = terms.symbol("is equal", &[both], Sort::Bool);
        Ok(terms.choose(is_unsure, is_equal, likeness.seems_equal))
    }

    fn need_within(&mut self, a: Term, interval: &Interval) -> Evaluated<Term> {
        let is_within = self.values.terms.is_within(a, interval);
        self.need(is_within)?;
        Ok(self.values.terms.narrow(a, interval))
    }

    fn cast(&mut self, a: Term, ty: &Type) -> Evaluated<Term> {
        self.need_within(a, &Interval::of_type(ty))
    }

    /// Abandons the paths on which a number is outside the interval.
    fn limited(&mut self, a: Term, interval: &Interval) -> Evaluated<Term> {
        let is_within = self.values.terms.is_within(a, interval);
        let is_outside = self.values.terms.not(is_within);
        self.leave_if(is_outside, Target::Abandon(Doubt::Bits))?;
        Ok(self.values.terms.narrow(a, interval))
    }

    fn bounded(&mut self, a: Term) -> Evaluated<Term> {
        if self.values.terms[a].interval.layout().is_some() {
            return Ok(a);
        }
        let limit = BigInt::one() << MOST_BITS;
        self.limited(a, &Interval::between(-&limit, limit - 1))
    }

    /// Chooses among the results for each exponent or amount of a shift.
    fn for_each_count(
        &mut self,
        count: Term,
        mut result: impl FnMut(&mut Terms, usize) -> Term,
    ) -> Evaluated<Term> {
        let mut count = self.need_within(count, &Interval::at_least(0))?;
        let most = match self.values.terms.constant(count) {
            Some(_) => 16 * MOST_BITS,
            None => MOST_BITS,
        };
        count = self.limited(count, &Interval::at_most(most))?;
        let terms = &mut self.values.terms;
        let interval = terms[count].interval.clone();
        let least = usize::try_from(interval.simplest()).unwrap_or(0);
        let mut chosen = result(terms, least);
        for each in least + 1..=interval.most().unwrap_or(0) {
            let (limit, next) = (terms.int(each), result(terms, each));
            let is_less = terms.less(count, limit);
            chosen = terms.choose(is_less, chosen, next);
        }
        Ok(chosen)
    }

    fn power(&mut self, base: Term, exponent: Term, one: Term) -> Evaluated<Term> {
        let mut powers = vec![one];
        self.for_each_count(exponent, |terms, exponent| {
            while let Some(&last) = powers.last().filter(|_| powers.len() <= exponent) {
                powers.push(match terms[base].sort {
                    _ if powers.len() == 1 => base,
                    Sort::Real => terms.on_reals(Kind::Multiply, last, base),
                    _ => terms.multiply(last, base),
                });
            }
            powers[exponent]
        })
    }

    fn shift(&mut self, op: Op, a: Term, mut amount: Term) -> Evaluated<Term> {
        let terms = &mut self.values.terms;
        // A shift to the right by all of a number's bits leaves only its sign, as any longer one does.
        if let (Op::ShiftRight, Some(layout)) = (op, terms[a].interval.layout()) {
            let bits = terms.int(layout.bits);
            let is_longer = terms.less(bits, amount);
            amount = terms.choose(is_longer, bits, amount);
        }
        self.for_each_count(amount, |terms, amount| {
            let power = terms.int(BigInt::one() << amount);
            match op {
                Op::ShiftLeft => terms.multiply(a, power),
                _ => terms.divide(Op::FloorDivide, a, power),
            }
        })
    }

    fn on_integers(&mut self, op: Op, operands: &[Term]) -> Evaluated<Term> {
        let terms = &mut self.values.terms;
        Ok(match (op, operands) {
            (Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual, &[a, b]) => {
                ordered(terms, op, a, b, Terms::less)
            }
            (Op::Add, &[a, b]) => terms.add(a, b),
            (Op::Subtract, &[a, b]) => terms.subtract(a, b),
            (Op::Multiply, &[a, b]) => terms.multiply(a, b),
            (Op::Negate, &[a]) => terms.negate(a),
            (Op::Abs, &[a]) => terms.abs(a),
            (Op::Wrap(width), &[a]) => terms.wrap(a, width),
            (Op::Min | Op::Max, &[a, b]) => {
                let (a, b) = (a.min(b), a.max(b));
                let is_less = terms.less(a, b);
                let (then, otherwise) = if op == Op::Min { (a, b) } else { (b, a) };
                terms.choose(is_less, then, otherwise)
            }
            (Op::Power, &[base, exponent]) => {
                let one = terms.int(1);
                self.power(base, exponent, one)?
            }
            (Op::ShiftLeft | Op::ShiftRight, &[a, amount]) => self.shift(op, a, amount)?,
            (Op::BitAnd | Op::BitOr | Op::BitXor, &[mut a, mut b]) => {
                if terms.constant(a).or(terms.constant(b)).is_none() {
                    (a, b) = (self.bounded(a)?, self.bounded(b)?);
                }
                self.values.terms.bitwise(op, a, b)
            }
            (Op::Checked(width), &[a]) => {
                let interval = Interval::of_type(&Type::Fixed(width));
                let fits = terms.is_within(a, &interval);
                let overflows = terms.not(fits);
                self.raise_if(overflows, Failure::bare(FailureClass::Overflow), Vec::new())?;
                self.values.terms.narrow(a, &interval)
            }
            (_, &[a, b]) => {
                let is_zero = terms.is(b, 0);
                let is_divisor = terms.not(is_zero);
                self.need(is_divisor)?;
                self.values.terms.divide(op, a, b)
            }
            _ => unreachable!("{op:?} is no operator of integers"),
        })
    }

    fn on_floats(&mut self, op: Op, operands: &[Term], ty: &Type) -> Evaluated<Term> {
        match (op, operands, self.values.terms[operands[0]].sort) {
            (Op::Power, ..) => self.unmodelled_if(Term::TRUE, "a power of a float")?,
            (Op::ToFloat, &[a], Sort::Int) => {
                let a = self.bounded(a)?;
                return Ok(self.values.terms.ieee(op, &[a], ty));
            }
            (Op::ToInteger, &[a], Sort::Float(precision)) => {
                let terms = &mut self.values.terms;
                let limit = terms.float(2f64.powi(MOST_BITS as i32 - 1), precision);
                let magnitude = terms.ieee(Op::Abs, &[a], &Type::Float(precision));
                let is_small = terms.ieee(Op::Less, &[magnitude, limit], &Type::Bool);
                let is_large = terms.not(is_small);
                self.leave_if(is_large, Target::Abandon(Doubt::Bits))?;
                let whole = self.values.terms.ieee(op, operands, ty);
                return self.cast(whole, ty);
            }
            _ => {}
        }
        Ok(self.values.terms.ieee(op, operands, ty))
    }

    fn unmodelled_if(&mut self, condition: Term, reason: &str) -> Evaluated<()> {
        self.leave_if(
            condition,
            Target::Abandon(Doubt::Unmodelled(self.site(reason))),
        )
    }

    fn on_reals(&mut self, op: Op, operands: &[Term]) -> Evaluated<Term> {
        let terms = &mut self.values.terms;
        Ok(match (op, operands) {
            (Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual, &[a, b]) => {
                ordered(terms, op, a, b, |terms, a, b| {
                    terms.on_reals(Kind::Less, a, b)
                })
            }
            (Op::Add, &[a, b]) => terms.on_reals(Kind::RealAdd, a, b),
            (Op::Subtract, &[a, b]) => {
                let negated = terms.negate_real(b);
                terms.on_reals(Kind::RealAdd, a, negated)
            }
            (Op::Multiply, &[a, b]) => terms.on_reals(Kind::Multiply, a, b),
            (Op::Negate, &[a]) => terms.negate_real(a),
            (Op::Abs, &[a]) => {
                let (is_negative, negated) = (terms.is_negative_real(a), terms.negate_real(a));
                terms.choose(is_negative, negated, a)
            }
            (Op::IsNan | Op::IsInfinite, _) => Term::FALSE,
            (Op::IsSignNegative, &[a]) => terms.is_negative_real(a),
            (Op::ToFloat, &[a]) => a,
            (Op::ToInteger, &[a]) => terms.round_real(a, Rounding::TowardZero),
            (Op::Round(rounding), &[a]) => {
                let whole = terms.round_real(a, rounding);
                terms.integer_as_real(whole)
            }
            (Op::Power, &[base, exponent]) => {
                let one = terms.whole_real(1);
                self.power(base, exponent, one)?
            }
            (Op::Divide, &[a, b]) => {
                let zero = terms.whole_real(0);
                let is_zero = terms.same(b, zero);
                self.unmodelled_if(is_zero, "a division by zero, over the reals")?;
                self.values.terms.on_reals(Kind::RealDivide, a, b)
            }
            _ => {
                self.unmodelled_if(Term::TRUE, "a square root, over the reals")?;
                operands[0]
            }
        })
    }

    pub(super) fn need_index(&mut self, list: ListId, at: Term) -> Evaluated<()> {
        let length = self.values.length(list);
        let terms = &mut self.values.terms;
        let (is_before_end, is_negative) = (terms.less(at, length), terms.is_negative(at));
        let is_inside = terms.and_not(is_before_end, is_negative);
        self.need(is_inside)
    }

    fn on_list(&mut self, op: Op, list: ListId, rest: &[Value]) -> Evaluated {
        let length = self.values.length(list);
        let zero = self.values.terms.int(0);
        Ok(match (op, rest) {
            (Op::Length, []) => Value::Scalar(length),
            (Op::Index, &[Value::Scalar(at)]) => {
                self.need_index(list, at)?;
                self.values.item(list, at)
            }
            (Op::Concat, &[Value::List(later)]) => self.values.concat(list, later),
            (Op::Slice, &[Value::Scalar(start), Value::Scalar(end)]) => {
                let terms = &mut self.values.terms;
                let disorder = [(start, zero), (end, start), (length, end)];
                let disorder = disorder.map(|(a, b)| terms.less(a, b));
                let is_disordered = terms.any(disorder);
                let is_ordered = terms.not(is_disordered);
                self.need(is_ordered)?;
                self.values.slice(list, start, end)
            }
            (Op::Reverse, []) => self.values.list(length, Items::Reverse(list)),
            (Op::Uncons, []) => {
                let one = self.values.terms.int(1);
                let both = [
                    self.values.item(list, zero),
                    self.values.slice(list, one, length),
                ];
                let terms = &mut self.values.terms;
                let some = Value::variant(terms, Type::SOME, vec![Value::Parts(both.into())]);
                let none = Value::variant(terms, Type::NONE, Vec::new());
                let has_items = terms.less(zero, length);
                self.values.merge(has_items, &some, &none)
            }
            _ => unreachable!("{op:?} is no operator of lists"),
        })
    }
}

/// Any comparison of a total order, by way of its `less`.
fn ordered(
    terms: &mut Terms,
    op: Op,
    a: Term,
    b: Term,
    less: impl Fn(&mut Terms, Term, Term) -> Term,
) -> Term {
    let is_less = match op {
        Op::Less | Op::GreaterEqual => less(terms, a, b),
        _ => less(terms, b, a),
    };
    match op {
        Op::Less | Op::Greater => is_less,
        _ => terms.not(is_less),
    }
}
