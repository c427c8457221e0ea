//! The mutants that swap or drop an operator, or call another function.

use super::values::negative;
use super::{Change, negated};
use crate::lowering::resolve::parent;
use crate::trees::items::last_word;
use crate::trees::syntax::{Code, Kind};
use std::rc::Rc;

/// Each binary operator's symbol, the compiler's name for it, and its trait's method.
const OPERATORS: [(&str, &str, &str); 14] = [
    ("+", "Add", "core::ops::arith::Add::add"),
    ("-", "Sub", "core::ops::arith::Sub::sub"),
    ("*", "Mul", "core::ops::arith::Mul::mul"),
    ("/", "Div", "core::ops::arith::Div::div"),
    ("%", "Rem", "core::ops::arith::Rem::rem"),
    ("&", "BitAnd", "core::ops::bit::BitAnd::bitand"),
    ("|", "BitOr", "core::ops::bit::BitOr::bitor"),
    ("^", "BitXor", "core::ops::bit::BitXor::bitxor"),
    ("<<", "Shl", "core::ops::bit::Shl::shl"),
    (">>", "Shr", "core::ops::bit::Shr::shr"),
    ("<", "Lt", "core::cmp::PartialOrd::lt"),
    ("<=", "Le", "core::cmp::PartialOrd::le"),
    (">", "Gt", "core::cmp::PartialOrd::gt"),
    (">=", "Ge", "core::cmp::PartialOrd::ge"),
];

/// The same call of another function.
fn calling(call: &Code, path: &str) -> Code {
    let mut changed = call.clone();
    Rc::make_mut(&mut changed.operands[0]).ty.name = path.into();
    changed
}

impl Change<'_> {
    /// The new symbol, if the mutant changes the operator of this code.
    fn symbol(&self, code: &Code) -> Option<&str> {
        let whole = code.span.filter(|it| it.contains(self.span))?;
        let operands = code
            .operands
            .iter()
            .skip(usize::from(code.callee().is_some()));
        let inside = |it: &Rc<Code>| {
            it.span
                .is_some_and(|it| it != whole && it.contains(self.span))
        };
        if operands.clone().count() != 2 || operands.clone().any(inside) {
            return None;
        }
        if self.original().len() > 3 || self.original().contains(char::is_alphanumeric) {
            // The mutant spells out the whole expression, to show how it is grouped.
            return match &code.kind {
                _ if !self.is_at(code.span) => None,
                Kind::And => Some("||"),
                Kind::Or => Some("&&"),
                Kind::Binary(name) if name == "BitAnd" => Some("|"),
                Kind::Binary(name) if name.starts_with("Bit") => Some("&"),
                _ => None,
            };
        }
        // The symbol may be in a macro's arguments, and an operand from a macro has no span.
        let touches = |it: &Rc<Code>| {
            let span = it.span.filter(|it| it.file == whole.file);
            let gaps = span.map(|it| [it.end..self.span.start, self.span.end..it.start]);
            gaps.into_iter()
                .flatten()
                .any(|gap| self.text.get(gap).is_some_and(|it| it.trim().is_empty()))
        };
        if !operands.clone().any(touches) {
            return None;
        }
        // In a table the symbol is replaced as text, which may group its neighbours anew.
        let line = self.text[..whole.start]
            .rsplit([',', ';', '=', '{', '['])
            .next()?
            .to_owned()
            + self.text[whole.start..]
                .split([',', ';', '{', ']'])
                .next()?;
        let may_regroup = matches!(self.original(), "&" | "|" | "^")
            && !line.contains('(')
            && line
                .replace("&&", "")
                .replace("||", "")
                .matches(['&', '|', '^'])
                .count()
                > 1;
        (!may_regroup).then_some(self.replacement)
    }

    pub(super) fn swapped_operator(&self, code: &Code) -> Option<Code> {
        let symbol = self.symbol(code)?;
        let is_update = self.operator == "arithmetic" && symbol.ends_with('=');
        let named = |symbol: &str| {
            let symbol = if is_update {
                symbol.trim_end_matches('=')
            } else {
                symbol
            };
            let (_, name, method) = OPERATORS.iter().find(|it| it.0 == symbol)?;
            let update = format!("{}Assign::{}_assign", parent(method), last_word(method));
            Some((
                name.to_string(),
                if is_update {
                    update
                } else {
                    method.to_string()
                },
            ))
        };
        let is_equality = |name: &str| {
            matches!(last_word(name), "Eq" | "Ne" | "eq" | "ne") && matches!(symbol, "==" | "!=")
        };
        let kind = match &code.kind {
            Kind::And if symbol == "||" && !code.has_test() => Kind::Or,
            Kind::Or if symbol == "&&" => Kind::And,
            Kind::Binary(name) if is_equality(name) => return Some(negated(code.clone())),
            Kind::Call if is_equality(&code.callee()?.name) => return Some(negated(code.clone())),
            Kind::Binary(name)
                if *name == named(self.original()).map_or(name.clone(), |it| it.0) =>
            {
                Kind::Binary(named(symbol)?.0)
            }
            Kind::Update(_) if is_update => Kind::Update(named(symbol)?.0),
            Kind::Call if *code.callee()?.name == named(self.original())?.1 => {
                return Some(calling(code, &named(symbol)?.1));
            }
            _ => return None,
        };
        Some(Code {
            kind,
            ..code.clone()
        })
    }

    pub(super) fn without_negation(&self, code: &Code) -> Option<Code> {
        let whole = code.span.filter(|it| it.contains(self.span))?;
        self.lead(whole.start).filter(|it| it.is_empty())?;
        let is_overloaded = |name: &str| {
            name.starts_with("core::ops::") && matches!(last_word(name), "neg" | "not")
        };
        match &code.kind {
            Kind::Literal(literal, at) => Some(Code {
                kind: Kind::Literal(negative(literal.clone())?, *at),
                ..code.clone()
            }),
            Kind::Unary(_) => Some((*code.operands[0]).clone()),
            Kind::Call if is_overloaded(&code.callee()?.name) => Some((*code.operands[1]).clone()),
            _ => None,
        }
    }

    pub(super) fn swapped_function(&self, code: &Code) -> Option<Code> {
        let callee = code
            .callee()
            .filter(|it| last_word(&it.name) == self.original())?;
        let is_named_here = code.operands[0]
            .span
            .is_some_and(|it| it.contains(self.span) && it.end == self.span.end);
        // The other name may be that of a method or function of the user's, and mean that.
        let is_taken = self
            .trees
            .paths()
            .any(|it| last_word(it) == self.replacement);
        let is_standard = ["core::", "std::", "alloc::"]
            .iter()
            .any(|it| callee.name.starts_with(it));
        let other = format!("{}::{}", parent(&callee.name), self.replacement);
        (is_named_here && is_standard && !is_taken).then(|| calling(code, &other))
    }
}
