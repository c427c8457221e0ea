//! Text: `string`, `sprintf`, interpolation, and the messages of exceptions.
//!
//! A string is modelled by its code points, while .NET counts units of UTF-16. The two agree on
//! equality and concatenation. `Models.fs` has the functions for which they do not.

use super::failures::failure;
use super::lowerer::{Lowered, Lowerer};
use super::values::{Closure, Code, Scope, Value};
use crate::typed::types::Form;
use crate::typed::{Kind, Term};
use regex::Regex;
use std::sync::LazyLock;
use twinfuzz_ir::{Argument, Effect, Expr, Literal, Node, Op, Type};

/// The model that writes an integer.
const DECIMAL: &str = "Text.ofInteger";
/// The specifiers that write an integer or a text as it is. The last is a hole of an interpolation.
const PLAIN: [&str; 4] = ["d", "i", "s", "P()"];

pub fn concatenated(pieces: Vec<Expr>) -> Expr {
    let empty = Node::Literal(Literal::Text(String::new()));
    let pieces = pieces.into_iter().filter(|it| it.node != empty);
    let whole = pieces.reduce(|front, back| Expr::apply(Op::Concat, [front, back], Type::text()));
    whole.unwrap_or_else(|| Expr::text(""))
}

/// The statements that do what evaluating a text does, without making that text.
pub fn effects(text: Expr) -> Vec<Expr> {
    let of_arguments = |arguments: Vec<Argument>| {
        Vec::from_iter(arguments.into_iter().flat_map(|argument| match argument {
            Argument::Value(value) => effects(value),
            Argument::InOut(_) => Vec::new(),
        }))
    };
    match text.node {
        Node::Local(_) => Vec::new(),
        Node::Apply(Op::Concat | Op::Cast, parts) => parts.into_iter().flat_map(effects).collect(),
        Node::Unknown(unknown) if unknown.effect == Effect::Pure => of_arguments(unknown.arguments),
        Node::Call(name, arguments) if name == DECIMAL => of_arguments(arguments),
        Node::Block(mut statements) => {
            let last = statements.pop();
            statements.extend(last.into_iter().flat_map(effects));
            statements
        }
        _ => vec![text],
    }
}

/// The texts between the holes of a format, if all holes are plain.
fn between_holes(format: &str) -> Option<Vec<String>> {
    let mut texts = vec![String::new()];
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        texts.last_mut()?.push_str(before);
        if let Some(after) = after.strip_prefix('%') {
            texts.last_mut()?.push('%');
            rest = after;
            continue;
        }
        let after = PLAIN.iter().find_map(|it| after.strip_prefix(it))?;
        // In an interpolation, a specifier is followed by its hole.
        let is_typed = !rest[before.len()..].starts_with("%P");
        rest = after
            .strip_prefix("%P()")
            .filter(|_| is_typed)
            .unwrap_or(after);
        texts.push(String::new());
    }
    texts.last_mut()?.push_str(rest);
    Some(texts)
}

/// Whether the format has a width that is an argument, or a .NET specifier other than those that all
/// numbers take.
fn may_fail(format: &str) -> bool {
    static HARMLESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%P\(([EFGNP]\d{0,2})?\)").expect("valid"));
    let rest = HARMLESS.replace_all(format, "");
    rest.contains('*') || rest.contains("P(")
}

/// Whether writing a value of this type runs none of the user's code.
fn is_written_by_library(ty: &Type) -> bool {
    !ty.contains(&|it| matches!(it, Type::Record(_) | Type::Enum(_) | Type::Opaque(_)))
}

impl<'a> Lowerer<'a> {
    /// Lowers a call of `sprintf` or, if it `fails`, of `failwithf`.
    pub fn formatter(
        &mut self,
        term: &'a Term,
        fails: bool,
        scope: &Scope<'a>,
    ) -> Lowered<Value<'a>> {
        let format = term.parts[0].uncoerced();
        let (Kind::New, Some(Kind::Text(text))) =
            (&format.kind, format.parts.first().map(|it| &it.kind))
        else {
            return Err("a format that is no constant".into());
        };
        if let Some(holes) = format.parts.get(1) {
            let mut values = Vec::new();
            for boxed in &holes.parts {
                let is_box = boxed.callee() == Some("Operators.box");
                let hole = if is_box { &boxed.parts[0] } else { boxed };
                values.push(Value::Data(self.data(hole, scope)?));
            }
            return self.format(text, fails, values).map(Value::Data);
        }
        // The format's first type has a parameter for each hole, and then gives the fourth.
        let (mut printer, result) = (&format.ty.arguments[0], &format.ty.arguments[3]);
        let mut count = 0;
        while printer != result && *printer.form == Form::Function {
            printer = &printer.arguments[1];
            count += 1;
        }
        let closure = Closure::of(Code::Format(text, count, fails));
        if count == 0 {
            return self.enter(closure);
        }
        Ok(Value::Function(closure))
    }

    pub fn format(&mut self, format: &str, fails: bool, values: Vec<Value<'a>>) -> Lowered<Expr> {
        let values: Vec<_> = values
            .into_iter()
            .map(Value::data)
            .collect::<Lowered<_>>()?;
        let is_plain = |it: &Expr| it.ty.is_integer() || it.ty == Type::text();
        let texts = between_holes(format).filter(|texts| texts.len() == values.len() + 1);
        let text = match texts.filter(|_| values.iter().all(is_plain)) {
            Some(texts) => {
                let mut pieces = vec![Expr::text(&texts[0])];
                for (value, after) in values.into_iter().zip(&texts[1..]) {
                    pieces.extend([self.written(value)?, Expr::text(after)]);
                }
                concatenated(pieces)
            }
            None if may_fail(format) => return Err(format!("the format {format:?}")),
            None => self.some_text(&format!("the format {format:?}"), values)?,
        };
        if !fails {
            return Ok(text);
        }
        effects(text).into_iter().for_each(|it| self.frame.emit(it));
        Ok(Expr::raise(failure("Exception"), Vec::new()))
    }

    /// `string value`.
    pub fn written(&mut self, value: Expr) -> Lowered<Expr> {
        Ok(match &value.ty {
            Type::Bool => Expr::branch(value, Expr::text("True"), Expr::text("False")),
            Type::Char => Expr::new(Node::Make(vec![value]), Type::text()),
            Type::Int | Type::Fixed(_) => self.call_model(DECIMAL, value)?,
            ty if *ty == Type::text() => value,
            ty => self.some_text(&format!("the text of `{ty}`"), vec![value])?,
        })
    }

    /// A text that is not modelled. It does no harm in the message of an exception.
    fn some_text(&self, reason: &str, values: Vec<Expr>) -> Lowered<Expr> {
        if !values.iter().all(|it| is_written_by_library(&it.ty)) {
            return Err("the text of a record, a union or an object".into());
        }
        let arguments = values.into_iter().map(Argument::Value).collect();
        Ok(self
            .frame
            .unknown_with(reason, Effect::Pure, arguments, Type::text()))
    }

    /// The chars of a text.
    pub fn utf16_units(&mut self, text: Expr) -> Lowered<Expr> {
        self.call_model("Text.chars", text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_holes_split_a_format() {
        let texts = between_holes("a%db%%%s%P()%P()%P()").unwrap();
        assert_eq!(texts, ["a", "b%", "", "", ""]);
        for format in ["%5d", "%x", "%A", "%P(N2)", "%"] {
            assert_eq!(between_holes(format), None, "{format}");
        }
    }
}
