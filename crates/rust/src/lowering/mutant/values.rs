//! The mutants that put one constant for another, in an expression or in a pattern.

use super::{Change, negated, with_last_resort};
use crate::trees::syntax::{Code, Form, Kind, Literal, Pattern};
use crate::trees::ty::Ty;
use num_bigint::BigInt;
use std::rc::Rc;
use syn::Lit;

fn parse(text: &str) -> Option<Literal> {
    let text = text.trim();
    if let Some(positive) = text.strip_prefix('-') {
        return negative(parse(positive)?);
    }
    Some(match syn::parse_str(text).ok()? {
        Lit::Bool(flag) => Literal::Bool(flag.value),
        Lit::Int(number) if number.suffix().starts_with('f') => {
            Literal::Float(number.base10_digits().into())
        }
        Lit::Int(number) => Literal::Int(number.base10_digits().parse().ok()?),
        Lit::Float(number) => Literal::Float(number.base10_digits().into()),
        Lit::Byte(byte) => Literal::Int(byte.value().into()),
        Lit::Char(letter) => Literal::Int(u32::from(letter.value()).into()),
        Lit::Str(text) => Literal::Text(text.value()),
        Lit::ByteStr(bytes) => Literal::Bytes(bytes.value()),
        _ => return None,
    })
}

pub(super) fn negative(literal: Literal) -> Option<Literal> {
    Some(match literal {
        Literal::Int(number) => Literal::Int(-number),
        Literal::Float(digits) => Literal::Float(
            digits
                .strip_prefix('-')
                .map_or(format!("-{digits}"), str::to_owned),
        ),
        _ => return None,
    })
}

impl Change<'_> {
    pub(super) fn constant(&self, ty: &Ty) -> Option<Code> {
        let kind = match self.replacement {
            "()" => Kind::Sequence,
            "None" if ty.is("std::option::Option") => Kind::Construct {
                variant: 0,
                fields: Vec::new(),
            },
            text => Kind::Literal(parse(text)?, None),
        };
        Some(Code::new(kind, Vec::new(), ty.clone()))
    }

    pub(super) fn other_value(&self, code: &Code) -> Option<Code> {
        let kind = match &code.kind {
            Kind::Literal(literal, token) if *token == Some(self.span) => {
                let is_negated = self.lead(code.span?.start)? == "-";
                let signed = |literal| {
                    if is_negated {
                        negative(literal)
                    } else {
                        Some(literal)
                    }
                };
                // The compiler folds some literals into format strings.
                let is_number = matches!(literal, Literal::Float(_));
                signed(parse(self.original())?).filter(|it| is_number || it == literal)?;
                Kind::Literal(signed(parse(self.replacement)?)?, *token)
            }
            Kind::Constant(..) if self.is_at(code.span) => {
                let step = match self.operator {
                    "flip" => return Some(negated(code.clone())),
                    "text" => {
                        return Some(Code::new(
                            Kind::Literal(parse(self.replacement)?, None),
                            Vec::new(),
                            code.ty.clone(),
                        ));
                    }
                    "minus-one" => "Sub",
                    _ => "Add",
                };
                let one = Code::new(
                    Kind::Literal(Literal::Int(BigInt::from(1)), None),
                    Vec::new(),
                    code.ty.clone(),
                );
                let operands = vec![Rc::new(code.clone()), Rc::new(one)];
                return code
                    .ty
                    .is_scalar()
                    .then(|| Code::new(Kind::Binary(step.into()), operands, code.ty.clone()));
            }

            _ => return None,
        };
        Some(Code {
            kind,
            ..code.clone()
        })
    }

    pub(super) fn other_pattern(&self, code: &Code) -> Option<Code> {
        let mut changed = code.clone();
        if let Kind::Test(pattern) = &mut changed.kind {
            return self.change_pattern(pattern).map(|()| changed);
        }
        let arms = changed
            .operands
            .iter_mut()
            .skip(1)
            .filter(|_| matches!(code.kind, Kind::Match));
        arms.map(Rc::make_mut).find_map(|arm| match &mut arm.kind {
            Kind::Arm(pattern) => self.change_pattern(pattern),
            _ => None,
        })?;
        Some(with_last_resort(changed))
    }

    fn change_pattern(&self, pattern: &mut Pattern) -> Option<()> {
        let Some(whole) = pattern.span.filter(|it| it.contains(self.span)) else {
            return pattern
                .parts
                .iter_mut()
                .find_map(|it| self.change_pattern(it));
        };
        let (is_first, is_last) = (whole.start == self.span.start, whole.end == self.span.end);
        let literal = match &mut pattern.form {
            Form::Constant(literal) if is_first && is_last => literal,
            Form::Range {
                low: Some(literal), ..
            } if is_first => literal,
            Form::Range {
                high: Some(literal),
                ..
            } if is_last => literal,
            _ => {
                return pattern
                    .parts
                    .iter_mut()
                    .find_map(|it| self.change_pattern(it));
            }
        };
        let new =
            parse(self.replacement).filter(|_| parse(self.original()).as_ref() == Some(literal))?;
        let fits = match (&new, pattern.ty.width()) {
            (Literal::Int(number), Some(width)) => width.holds(number),
            _ => true,
        };
        fits.then(|| *literal = new)
    }
}
