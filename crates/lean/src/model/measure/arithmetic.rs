//! What is known of a value on one path, and what each operator makes of that.

use super::linear::Linear;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use twinfuzz_ir::{Op, Type};

#[derive(Clone, PartialEq)]
pub enum Known {
    Int(Linear),
    Bool(bool),
    /// A list of this length.
    List(Linear),
    Parts(Vec<Known>),
    Variant(usize, Vec<Known>),
    Anything,
}

/// One way in which an operator can go: terms that are then at least zero, and its value.
pub type Case = (Vec<Linear>, Known);

/// Hands out the unknowns.
#[derive(Default)]
pub struct Unknowns(usize);

fn between(least: &Linear, number: &Linear, most: &Linear) -> Vec<Linear> {
    vec![number - least, most - number]
}

fn within(number: &Linear, (least, most): (BigInt, BigInt)) -> Vec<Linear> {
    between(&Linear::constant(least), number, &Linear::constant(most))
}

impl Unknowns {
    pub fn next(&mut self) -> Linear {
        self.0 += 1;
        Linear::unknown(self.0)
    }

    /// Any value of a type. What the type says of it is added to `facts`.
    pub fn any(&mut self, ty: &Type, facts: &mut Vec<Linear>) -> Known {
        if let Some(parts) = ty.parts() {
            return Known::Parts(parts.into_iter().map(|it| self.any(it, facts)).collect());
        }
        let number = self.next();
        if ty.is_integer() {
            facts.extend(ty.bounds().into_iter().flat_map(|it| within(&number, it)));
            return Known::Int(number);
        }
        if ty.item().is_none() {
            return Known::Anything;
        }
        facts.push(number.clone());
        Known::List(number)
    }

    /// The cases together cover all operands for which the operator gives a value.
    pub fn apply(&mut self, op: Op, operands: &[Known]) -> Vec<Case> {
        use Known::{Anything, Bool, Int, List};
        let only = |value| vec![(Vec::new(), value)];
        match (op, operands) {
            (Op::Cast, [value]) => only(value.clone()),
            (Op::Not, [Bool(flag)]) => only(Bool(!flag)),
            (Op::Negate, [Int(a)]) => only(Int(-a)),
            (Op::Abs, [Int(a)]) => [a.clone(), -a].map(|it| (vec![it.clone()], Int(it))).into(),
            (Op::Checked(width), [Int(a)]) => {
                vec![(within(a, (width.min(), width.max())), Int(a.clone()))]
            }
            (Op::Wrap(width), [Int(a)]) => {
                let fits = within(a, (width.min(), width.max()));
                let mut cases =
                    Vec::from_iter(fits.iter().map(|it| (vec![(-it).plus(-1)], Anything)));
                cases.push((fits, Int(a.clone())));
                cases
            }
            (Op::Length, [List(length)]) => only(Int(length.clone())),
            (Op::Reverse, [List(length)]) => only(List(length.clone())),
            (Op::Concat, [List(a), List(b)]) => only(List(a + b)),
            (Op::Repeat, [_, Int(count)]) => only(List(count.clone())),
            (Op::Slice, [_, Int(start), Int(stop)]) => only(List(stop - start)),
            (Op::Uncons, [List(length)]) => {
                let both = Known::Parts(vec![Anything, List(length.plus(-1))]);
                vec![
                    (vec![-length], Known::Variant(Type::NONE, Vec::new())),
                    (
                        vec![length.plus(-1)],
                        Known::Variant(Type::SOME, vec![both]),
                    ),
                ]
            }
            (Op::Equal | Op::NotEqual, [List(a), List(b)]) if *b == Linear::default() => {
                self.on_integers(op, a, b)
            }
            (_, [Int(a), Int(b)]) => self.on_integers(op, a, b),
            _ => only(Anything),
        }
    }

    fn on_integers(&mut self, op: Op, a: &Linear, b: &Linear) -> Vec<Case> {
        use Known::{Anything, Bool, Int};
        let (zero, new) = (Linear::default(), self.next());
        let below = |a: &Linear, b: &Linear| (b - a).plus(-1);
        let test = |holds: Linear| {
            vec![
                (vec![(-&holds).plus(-1)], Bool(false)),
                (vec![holds], Bool(true)),
            ]
        };
        let only = |value| vec![(Vec::new(), Int(value))];
        let divisor = b.as_constant().filter(|it| it.is_positive());
        match op {
            Op::Add => only(a + b),
            Op::Subtract => only(a - b),
            Op::Multiply => match (a.as_constant(), b.as_constant()) {
                (Some(factor), _) => only(b.times(factor)),
                (_, Some(factor)) => only(a.times(factor)),
                _ if a == b => vec![(vec![&new - a, &new + a], Int(new))],
                _ => vec![(Vec::new(), Anything)],
            },
            Op::Less => test(below(a, b)),
            Op::LessEqual => test(b - a),
            Op::Greater => test(below(b, a)),
            Op::GreaterEqual => test(a - b),
            Op::Equal | Op::Same | Op::NotEqual => {
                let differs = Bool(op == Op::NotEqual);
                let same = (between(b, a, b), Bool(op != Op::NotEqual));
                vec![
                    same,
                    (vec![below(a, b)], differs.clone()),
                    (vec![below(b, a)], differs),
                ]
            }
            Op::Min => vec![(vec![b - a], Int(a.clone())), (vec![a - b], Int(b.clone()))],
            Op::Max => vec![(vec![a - b], Int(a.clone())), (vec![b - a], Int(b.clone()))],
            Op::ShiftLeft | Op::ShiftRight => match b.as_constant().and_then(ToPrimitive::to_u8) {
                Some(amount) => {
                    let op = if op == Op::ShiftLeft {
                        Op::Multiply
                    } else {
                        Op::FloorDivide
                    };
                    self.on_integers(op, a, &Linear::constant(BigInt::from(1) << amount))
                }
                None => vec![(Vec::new(), Anything)],
            },
            Op::FloorDivide | Op::FloorRemainder | Op::TruncateDivide | Op::TruncateRemainder
                if divisor.is_some() =>
            {
                let rest = a - &new.times(&b.constant);
                let is_quotient = matches!(op, Op::FloorDivide | Op::TruncateDivide);
                let value = Int(if is_quotient { new } else { rest.clone() });
                let down = between(&zero, &rest, &b.plus(-1));
                if matches!(op, Op::FloorDivide | Op::FloorRemainder) {
                    return vec![(down, value)];
                }
                let up = between(&(-b).plus(1), &rest, &zero);
                vec![
                    ([down, vec![a.clone()]].concat(), value.clone()),
                    ([up, vec![below(a, &zero)]].concat(), value),
                ]
            }
            Op::FloorDivide | Op::TruncateDivide => {
                let shrinks = [between(&zero, &new, &a.plus(-1)), vec![b.plus(-2)]].concat();
                vec![
                    (shrinks, Int(new)),
                    (vec![-a], Anything),
                    (vec![(-b).plus(1)], Anything),
                ]
            }
            // A remainder is nearer to zero than the divisor.
            Op::FloorRemainder | Op::TruncateRemainder => {
                let case = |size: Linear| {
                    (
                        between(&(-&size).plus(1), &new, &size.plus(-1)),
                        Int(new.clone()),
                    )
                };
                vec![case(b.clone()), case(-b)]
            }
            Op::BitAnd => {
                let masked = [between(&zero, &new, a), between(&zero, &new, b)].concat();
                vec![
                    (masked, Int(new)),
                    (vec![below(a, &zero)], Anything),
                    (vec![below(b, &zero)], Anything),
                ]
            }
            _ => vec![(Vec::new(), Anything)],
        }
    }
}
