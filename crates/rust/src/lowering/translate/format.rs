//! Lowers `format_args!` to the text that it stands for.

use super::Translator;
use super::value::{Lowered, Value, sequence};
use crate::trees::syntax::{Code, Count, Options, Piece};
use crate::trees::ty::{Sort, Ty};
use std::rc::Rc;
use twinfuzz_ir::{Effect, Expr, Op, Type};

/// The bits of a placeholder's flags, as the standard library encodes them.
const FILL: u32 = (1 << 21) - 1;
const ZERO_PADDED: u32 = 1 << 24;
const HAS_WIDTH: u32 = 1 << 27;
const ALIGNMENT_SHIFT: u32 = 29;
const NOT_ALIGNED: u32 = 3;

impl Translator<'_, '_> {
    pub(super) fn format(&mut self, pieces: &[Piece], operands: &[Rc<Code>]) -> Lowered<Expr> {
        let mut before = Vec::new();
        let mut shown = Vec::new();
        for (value, ty) in self.values(operands)? {
            let site = self.store("shown", value, self.world.ir(&ty), &mut before);
            shown.push((self.read(&site), ty));
        }
        let mut texts = Vec::new();
        for piece in pieces {
            texts.push(match piece {
                Piece::Text(text) => Expr::text(text),
                Piece::Value {
                    operand,
                    style,
                    options,
                } => match self.exact_text(&shown, *operand, style, options) {
                    Some(text) => text,
                    None => self.unknown_text(&shown, *operand, style, options)?,
                },
            });
        }
        let joined = texts
            .into_iter()
            .reduce(|a, b| Expr::apply(Op::Concat, [a, b], Type::text()));
        Ok(sequence(before, joined.unwrap_or_else(|| Expr::text(""))))
    }

    fn exact_text(
        &mut self,
        shown: &[(Value, Ty)],
        operand: usize,
        style: &str,
        options: &Options,
    ) -> Option<Expr> {
        let value = shown.get(operand)?.clone();
        let ty = value.1.peeled().clone();
        let is_integer = ty.width().is_some();
        let model = match style {
            "display" => "format::display",
            "debug" if is_integer || ty.is("bool") => "format::display",
            "debug" if !self.is_message && self.is_enum_of_names(&ty) => "format::debug",
            "lower_hex" if is_integer => "format::lower_hex",
            "upper_hex" if is_integer => "format::upper_hex",
            "binary" if is_integer => "format::binary",
            _ => return None,
        };
        let value = (value.0, Ty::plain("&", [ty.clone()]));
        let text = self
            .call_model(model, std::slice::from_ref(&ty), vec![value])
            .ok()?;
        if *options == Options::default() {
            return Some(text.expr);
        }
        let flags = options.flags?;
        let is_standard =
            is_integer || matches!(ty.view().0, "str" | "std::string::String" | "char" | "bool");
        let known = FILL
            | HAS_WIDTH
            | NOT_ALIGNED << ALIGNMENT_SHIFT
            | if is_integer { ZERO_PADDED } else { 0 };
        // A width that is computed panics if it is too large.
        let (Some(Count::Literal(width)), true) =
            (options.width, is_standard && flags & !known == 0)
        else {
            return None;
        };
        let model = match flags >> ALIGNMENT_SHIFT {
            _ if flags & ZERO_PADDED != 0 => "format::zero_padded",
            0 => "format::left_aligned",
            2 => "format::centred",
            NOT_ALIGNED if !is_integer => "format::left_aligned",
            _ => "format::right_aligned",
        };
        let fill = Expr {
            ty: Type::Char,
            ..Expr::int(flags & FILL)
        };
        let arguments = vec![
            (text, Ty::plain("#List", [Ty::plain("char", [])])),
            (
                Expr::int(width).into(),
                Ty::plain(crate::trees::ty::EXACT, []),
            ),
            (fill.into(), Ty::plain("char", [])),
        ];
        Some(self.call_model(model, &[], arguments).ok()?.expr)
    }

    /// Whether it is one of the user's enums, and no variant has a field.
    fn is_enum_of_names(&self, ty: &Ty) -> bool {
        let defined = self.world.trees.items.types.get(ty.view().0);
        defined.is_some_and(|it| it.is_enum && it.variants.iter().all(|it| it.fields.is_empty()))
    }

    fn unknown_text(
        &mut self,
        shown: &[(Value, Ty)],
        operand: usize,
        style: &str,
        options: &Options,
    ) -> Lowered<Expr> {
        let counts =
            [options.width, options.precision]
                .into_iter()
                .filter_map(|count| match count {
                    Some(Count::Operand(at)) => Some(at),
                    _ => None,
                });
        let arguments = Vec::from_iter(
            [operand]
                .into_iter()
                .chain(counts)
                .map(|at| shown[at].clone()),
        );
        let ty = arguments[0].1.peeled().clone();
        let effect = self.effect_of_showing(&ty, style == "debug", arguments.len() == 1);
        let code = self.code_of(&Ty::new(
            Sort::Function,
            &format!("{style} {options:?}"),
            [ty.clone()],
        ));
        let reason = format!("the formatting of `{ty}`");
        Ok(self
            .unknown_of(
                reason,
                code,
                effect,
                arguments,
                &Ty::plain("str", []),
                false,
            )?
            .expr)
    }

    /// `is_total` says that the options cannot make it panic.
    pub(super) fn effect_of_showing(&self, ty: &Ty, is_debug: bool, is_total: bool) -> Effect {
        let is_users = ty.mentions(&|it| self.world.is_users(it));
        let is_quiet =
            is_total && (is_debug || !is_users) && self.world.is_structural(ty, &["Debug"]);
        match (is_quiet, self.is_message) {
            (true, true) => Effect::Message,
            (true, false) => Effect::Pure,
            _ => Effect::Any,
        }
    }
}
