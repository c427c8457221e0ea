//! Conversions between integers, floats, chars and enums.

use super::exceptions::raise_if;
use super::lowerer::{Lowered, Lowerer};
use super::matches::matching;
use super::numbers::wrapped;
use super::terms::{constant, integer};
use num_bigint::BigInt;
use twinfuzz_ir::{Arm, Expr, Node, Op, Precision, Type, Width};

/// The names of the functions that convert to a number or a char.
pub const CONVERSIONS: [&str; 19] = [
    "byte",
    "char",
    "double",
    "float",
    "float32",
    "int",
    "int16",
    "int32",
    "int64",
    "int8",
    "nativeint",
    "sbyte",
    "single",
    "uint",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "unativeint",
];

fn is_within(number: &Expr, min: impl Into<BigInt>, max: impl Into<BigInt>) -> Expr {
    let compared = |op, bound| Expr::test(op, [number.clone(), Expr::int(bound)]);
    compared(Op::GreaterEqual, min.into()).and(compared(Op::LessEqual, max.into()))
}

fn is_finite(number: &Expr) -> Expr {
    let test = |op| Expr::test(op, [number.clone()]);
    Expr::test(Op::Not, [test(Op::IsNan).or(test(Op::IsInfinite))])
}

/// The number of an enum's value.
pub fn number_of(value: Expr, constants: Vec<BigInt>) -> Expr {
    let arms = constants
        .into_iter()
        .enumerate()
        .map(|(variant, number)| Arm {
            variant,
            bindings: Vec::new(),
            body: Expr::int(number),
        });
    matching(value, arms.collect(), None, &Type::Int)
}

impl Lowerer<'_> {
    pub fn convert(&mut self, value: Expr, to: &Type, is_checked: bool) -> Lowered<Expr> {
        let from = value.ty.clone();
        Ok(match (&from, to) {
            _ if from == *to && (to.is_integer() || matches!(to, Type::Float(_))) => value,
            (Type::Float(_), Type::Float(_)) => Expr::apply(Op::ToFloat, [value], to.clone()),
            (Type::Float(_), Type::Fixed(width)) => {
                self.float_to_integer(value, *width, is_checked)
            }
            _ if !from.is_integer() => return Err(format!("the conversion of `{from}`")),
            (_, Type::Int) => Expr::apply(Op::Cast, [value], Type::Int),
            (_, Type::Fixed(width)) => {
                // A char is one unit of UTF-16.
                let from = match from {
                    Type::Char => Type::Fixed(Width::unsigned(16)),
                    other => other,
                };
                let fits = from
                    .bounds()
                    .is_some_and(|(min, max)| width.holds(&min) && width.holds(&max));
                match constant(&value) {
                    Some(known) if width.holds(known) => integer(known.clone(), to),
                    _ if fits && value.ty != Type::Char => {
                        Expr::apply(Op::Cast, [value], to.clone())
                    }
                    _ if from == Type::Int || (is_checked && !fits) => self.checked(value, *width),
                    _ => wrapped(value, *width),
                }
            }
            (_, Type::Float(precision)) => self.integer_to_float(value, *precision),
            (Type::Fixed(_), Type::Char) if !is_checked => {
                let unit = self
                    .frame
                    .settle("unit", wrapped(value, Width::unsigned(16)));
                let is_whole = Expr::test(Op::Not, [is_within(&unit, 0xD800, 0xDFFF)]);
                let char = Expr::apply(Op::Cast, [unit], Type::Char);
                self.frame.guard(is_whole, char, "half of a surrogate pair")
            }
            _ => return Err(format!("the conversion to `{to}`")),
        })
    }

    /// .NET rounds to the nearest only where the processor converts in one step. It cuts a `bigint`.
    fn integer_to_float(&mut self, value: Expr, precision: Precision) -> Expr {
        let to = Type::Float(precision);
        let exact = match (&value.ty, precision) {
            (Type::Fixed(width), _) if width.bits < 64 => None,
            (Type::Fixed(width), Precision::Double) if width.signed => None,
            (Type::Fixed(_), Precision::Double) => Some(i64::MAX),
            (Type::Char, _) => None,
            _ => Some(1 << f64::MANTISSA_DIGITS),
        };
        let Some(most) = exact else {
            return Expr::apply(Op::ToFloat, [value], to);
        };
        let value = self.frame.settle("number", value);
        let is_small = is_within(&value, -most, most);
        let reason = "the conversion of so large an integer to a float";
        self.frame
            .guard(is_small, Expr::apply(Op::ToFloat, [value], to), reason)
    }

    /// Without a check it saturates, and NaN gives zero. For the narrow types that depends on the
    /// version of .NET.
    fn float_to_integer(&mut self, value: Expr, width: Width, is_checked: bool) -> Expr {
        let to = Type::Fixed(width);
        let value = self.frame.settle("number", value);
        let whole = Expr::apply(Op::ToInteger, [value.clone()], Type::Int);
        if is_checked {
            let is_special = Expr::test(Op::Not, [is_finite(&value)]);
            self.frame.emit(raise_if(is_special, "OverflowException"));
            return self.checked(whole, width);
        }
        if width.bits < 32 {
            let fits = is_finite(&value).and(is_within(&whole, width.min(), width.max()));
            let reason = "the conversion of a float that does not fit 8 or 16 bits";
            return self
                .frame
                .guard(fits, Expr::apply(Op::Cast, [whole], to), reason);
        }
        let [min, max, zero] = [width.min(), width.max(), 0.into()].map(|it| integer(it, &to));
        let test = |op| Expr::test(op, [value.clone()]);
        let raised = Expr::apply(Op::Max, [whole, min.clone()], Type::Int);
        let clamped = Expr::apply(Op::Min, [raised, max.clone()], to);
        let farthest = Expr::branch(test(Op::IsSignNegative), min, max);
        let number = Expr::branch(test(Op::IsInfinite), farthest, clamped);
        Expr::branch(test(Op::IsNan), zero, number)
    }

    /// `enum number`.
    pub fn number_to_enum(&mut self, number: Expr, constants: Vec<BigInt>, to: &Type) -> Expr {
        let number = self.frame.settle("number", number);
        let unnamed = self
            .frame
            .unknown("a value of an enum that has no name", to.clone());
        let variants = constants.into_iter().enumerate().rev();
        variants.fold(unnamed, |others, (variant, constant)| {
            let is_it = Expr::test(Op::Equal, [number.clone(), Expr::int(constant)]);
            let value = Expr::new(Node::Variant(variant, Vec::new()), to.clone());
            Expr::branch(is_it, value, others)
        })
    }
}
