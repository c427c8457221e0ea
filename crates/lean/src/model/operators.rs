//! Writes the operators, with core Lean's where those mean exactly the same.

use super::flow::{Kind, Term};
use super::helpers::Helper;
use super::phrase::{Level, Phrase};
use super::terms::{Terms, integer};
use num_bigint::BigInt;
use twinfuzz_ir::{Literal, Op, Type};

fn constant(term: &Term) -> Option<&BigInt> {
    match &term.kind {
        Kind::Literal(Literal::Int(number)) => Some(number),
        Kind::Apply(Op::Cast) => constant(&term.operands[0]),
        _ => None,
    }
}

fn is_natural(term: &Term) -> bool {
    let least = constant(term).cloned().or(term.ty.bounds().map(|it| it.0));
    let is_widened = term.kind == Kind::Apply(Op::Cast) && is_natural(&term.operands[0]);
    is_widened || least.is_some_and(|it| it >= BigInt::ZERO)
}

/// The power of two of which a mask has all the lower bits.
fn modulus_of(mask: &Term) -> Option<BigInt> {
    let next: BigInt = constant(mask)? + 1;
    (next > BigInt::ZERO && next.trailing_zeros() == Some(next.bits() - 1)).then_some(next)
}

fn relation(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Equal | Op::Same => "=",
        Op::NotEqual => "≠",
        Op::Less => "<",
        Op::LessEqual => "≤",
        Op::Greater => ">",
        Op::GreaterEqual => "≥",
        _ => return None,
    })
}

/// The two operands of a short-circuit operator, and whether it is "and".
pub fn connective(term: &Term) -> Option<(&Term, &Term, bool)> {
    match (&term.kind, &term.operands[..]) {
        (Kind::If, [first, second, no]) if no.as_bool() == Some(false) => {
            Some((first, second, true))
        }
        (Kind::If, [first, yes, second]) if yes.as_bool() == Some(true) => {
            Some((first, second, false))
        }
        _ => None,
    }
}

impl Terms<'_> {
    /// A boolean term as a `Prop`.
    pub fn proposition(&self, term: &Term) -> Phrase {
        if let Some((first, second, is_and)) = connective(term) {
            let (operator, level) = if is_and {
                ("∧", Level::And)
            } else {
                ("∨", Level::Or)
            };
            let [first, second] = [first, second].map(|it| self.proposition(it));
            // Both operators are associative, so a chain needs no parentheses.
            return Phrase::new(
                format!("{} {operator} {}", first.at(level), second.at(level)),
                level,
                true,
            );
        }
        match (&term.kind, &term.operands[..]) {
            (Kind::Every(item), [items, test]) => {
                let (item, items) = (&self.variables[*item], self.typed(items).at(Level::Sum));
                Phrase::new(
                    format!("∀ {item} ∈ {items}, {}", self.proposition(test)),
                    Level::Open,
                    true,
                )
            }
            (Kind::Apply(Op::Not), [inner]) => {
                let inner = self.proposition(inner).at(Level::Application);
                Phrase::new(format!("¬{inner}"), Level::Not, true)
            }
            (Kind::Apply(op), [left, right]) if relation(*op).is_some() => {
                let is_made = matches!(left.kind, Kind::Make | Kind::Variant(_));
                let ty = if is_made { &right.ty } else { &left.ty };
                self.types.need_equality(ty);
                let [mut left, right] = [left, right].map(|it| self.as_type(it, ty));
                let is_number = ty.is_integer() || matches!(ty, Type::Float(_));
                if !(is_number && right.is_typed) {
                    left = self.with_type(left, ty);
                }
                left.infix(relation(*op).unwrap_or_default(), Level::Relation, &right)
            }
            _ => self.typed(term),
        }
    }

    /// A test as a `Bool`.
    pub fn truth(&self, term: &Term) -> Phrase {
        if term.kind == Kind::If && connective(term).is_none() {
            return self.conditional(term, &Type::Bool);
        }
        Phrase::apply("decide", [self.proposition(term)])
    }

    /// Applies an operator, and gives its value as one of type `ty`.
    pub fn operation(&self, op: Op, term: &Term, ty: &Type) -> Phrase {
        let helper = |name| self.types.helper(Helper::Written(name));
        let list = |it| self.with_type(self.as_type(it, ty), ty);
        match (op, &term.operands[..]) {
            _ if op == Op::Not || relation(op).is_some() => self.truth(term),
            (Op::Length, _) => self.count(term).ascribed("Int"),
            (Op::Index, [items, index]) => {
                let item = Phrase::apply(helper("itemAt"), [self.typed(items), self.value(index)]);
                self.convert(item, items.ty.item().expect("it is a list"), ty, 0)
            }
            (Op::Concat, [first, second]) => {
                list(first).infix("++", Level::Sum, &self.as_type(second, ty))
            }
            (Op::Slice, [items, start, stop]) => Phrase::apply(
                helper("sliceOf"),
                [list(items), self.value(start), self.value(stop)],
            ),
            (Op::Reverse, [items]) => list(items).field("reverse"),
            (Op::Repeat, [item, count]) => {
                let item = self.as_type(item, ty.item().expect("it is a list"));
                Phrase::apply("List.replicate", [self.count(count), item]).untyped()
            }
            (Op::Range, ends) => {
                Phrase::apply(helper("rangeOf"), ends.iter().map(|it| self.value(it)))
            }
            (Op::Digits, [number]) => Phrase::apply(helper("digitsOf"), [self.value(number)]),
            (Op::Uncons, [items]) => {
                let item = items.ty.item().expect("it is a list").clone();
                let own = Type::option(Type::Tuple(vec![item, items.ty.clone()]));
                self.convert(
                    Phrase::apply(helper("unconsOf"), [self.typed(items)]),
                    &own,
                    ty,
                    0,
                )
            }
            (_, [only]) => self.unary(op, only),
            (_, [left, right]) => self.binary(op, left, right),
            _ => unreachable!("the program was checked"),
        }
    }

    fn unary(&self, op: Op, operand: &Term) -> Phrase {
        let value = self.value(operand);
        match op {
            Op::Negate => {
                let text = format!("-{}", value.at(Level::Application));
                Phrase::new(text, Level::Sum, value.is_typed)
            }
            Op::Abs if operand.ty.is_integer() => {
                self.typed(operand).field("natAbs").ascribed("Int")
            }
            Op::Abs => Phrase::apply(
                self.types.helper(Helper::Written("absOf")),
                [self.typed(operand)],
            ),
            Op::Wrap(width) => Phrase::apply(
                self.types.helper(Helper::Wrap(width.signed, width.bits)),
                [value],
            ),
            Op::ToFloat if constant(operand).is_some() => value,
            Op::ToFloat => Phrase::apply("Int.cast", [value]).ascribed("α"),
            _ => unreachable!("flattening leaves no {op:?}"),
        }
    }

    fn binary(&self, op: Op, left: &Term, right: &Term) -> Phrase {
        let (a, b) = (self.value(left), self.value(right));
        let call = |name: &str| Phrase::apply(name, [a.clone(), b.clone()]);
        let helper = |name| call(&self.types.helper(Helper::Written(name)));
        // Lean's `/` and `%` round down for a positive divisor.
        let is_plain = match op {
            Op::TruncateDivide | Op::TruncateRemainder => is_natural(left) && is_natural(right),
            _ => is_natural(right),
        };
        let power_of_two =
            || Phrase::name("(2 : Int)").infix("^", Level::Power, &self.count(right));
        match op {
            Op::Add => a.infix("+", Level::Sum, &b),
            Op::Subtract => a.infix("-", Level::Sum, &b),
            Op::Multiply => a.infix("*", Level::Product, &b),
            Op::Divide => a.infix("/", Level::Product, &b),
            Op::Power => self
                .typed(left)
                .infix("^", Level::Power, &self.count(right)),
            Op::Min | Op::Max => {
                let name = if op == Op::Min { "min" } else { "max" };
                if a.is_typed || b.is_typed {
                    call(name)
                } else {
                    call(name).untyped()
                }
            }
            Op::FloorDivide | Op::TruncateDivide if is_plain => a.infix("/", Level::Product, &b),
            Op::FloorRemainder | Op::TruncateRemainder if is_plain => {
                a.infix("%", Level::Product, &b)
            }
            Op::FloorDivide => call("Int.fdiv"),
            Op::FloorRemainder => call("Int.fmod"),
            Op::TruncateDivide => call("Int.tdiv"),
            Op::TruncateRemainder => call("Int.tmod"),
            Op::BitAnd => match modulus_of(right) {
                Some(modulus) => a.infix("%", Level::Product, &integer(&modulus)),
                None => helper("bitAnd"),
            },
            Op::BitOr => helper("bitOr"),
            Op::BitXor => helper("bitXor"),
            Op::ShiftLeft => a.infix("*", Level::Product, &power_of_two()),
            Op::ShiftRight if constant(right).is_some_and(|it| it.bits() <= 8) => {
                a.infix("/", Level::Product, &power_of_two())
            }
            Op::ShiftRight => Phrase::apply("Int.shiftRight", [a, self.count(right)]),
            _ => unreachable!("the program was checked"),
        }
    }
}
