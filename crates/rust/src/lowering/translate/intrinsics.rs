//! Gives the functions of `models/intrinsics.rs` their meaning. That file says what each does.

use super::expressions::literal;
use super::value::{Arguments, Links, Lowered, Value, coerced, sequence};
use super::{Translator, overflow, panic};
use crate::lowering::layout::{is_opaque, standard_name};
use crate::lowering::resolve::ITERATOR;
use crate::trees::items::last_word;
use crate::trees::syntax::{Code, Literal};
use crate::trees::ty::{Sort, Ty};
use twinfuzz_ir::{self as ir, Effect, Expr, Node, Op, Rounding, Type};

fn primitive(name: &str) -> Option<Op> {
    Some(match name {
        "equal" => Op::Equal,
        "same" => Op::Same,
        "smaller" => Op::Min,
        "larger" => Op::Max,
        "magnitude" => Op::Abs,
        "power" => Op::Power,
        "floor_divide" => Op::FloorDivide,
        "floor_remainder" => Op::FloorRemainder,
        "square_root" => Op::SquareRoot,
        "round_down" => Op::Round(Rounding::Down),
        "round_up" => Op::Round(Rounding::Up),
        "round_toward_zero" => Op::Round(Rounding::TowardZero),
        "round_to_even" => Op::Round(Rounding::NearestEven),
        "round_away" => Op::Round(Rounding::NearestAway),
        "not_a_number" => Op::IsNan,
        "infinite" => Op::IsInfinite,
        "sign_is_negative" => Op::IsSignNegative,
        "truncated" => Op::ToInteger,
        "len" => Op::Length,
        "at" => Op::Index,
        "join" => Op::Concat,
        "slice" => Op::Slice,
        "reversed" => Op::Reverse,
        "repeated" => Op::Repeat,
        "range" => Op::Range,
        "uncons" => Op::Uncons,
        "digits" => Op::Digits,
        _ => return None,
    })
}

/// Whether the iterator takes its items from one over a hash table.
pub fn is_hashed(ty: &Ty) -> bool {
    ty.mentions(&|it| it.name.starts_with("std::collections::hash_"))
}

/// Whether the standard library may index into the iterator instead of running it, and so skip a
/// closure that a model would call.
fn may_skip_closures(ty: &Ty) -> bool {
    fn is_indexed(ty: &Ty) -> bool {
        match standard_name(ty) {
            "Map" | "Enumerate" | "Zip" | "Skip" | "Cloned" | "Copied" => is_indexed(&ty.args[0]),
            name => matches!(
                name,
                "Iter"
                    | "IterMut"
                    | "IntoIter"
                    | "Range"
                    | "Bytes"
                    | "Chunks"
                    | "ChunksExact"
                    | "Windows"
            ),
        }
    }
    is_indexed(ty) && ty.mentions(&|it| standard_name(it) == "Map")
}

/// Whether the standard library may know how many items the iterator has. It then need not ask for
/// the one after the last that it uses.
fn may_be_counted(ty: &Ty) -> bool {
    match standard_name(ty) {
        "&mut" | "Map" | "Enumerate" | "Zip" | "Skip" | "Take" | "Cloned" | "Copied" | "Rev"
        | "Chain" | "Peekable" => may_be_counted(&ty.args[0]),
        "Filter" | "FilterMap" | "TakeWhile" | "SkipWhile" | "MapWhile" | "Scan" | "Successors"
        | "Chars" | "CharIndices" | "Lines" => false,
        name => !name.starts_with("Split"),
    }
}

impl Translator<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        function: &Ty,
        mut arguments: Arguments,
        result: &Ty,
    ) -> Lowered<Value> {
        let name = last_word(&function.name);
        let generics = Vec::from_iter(function.args.iter().filter(|it| !it.is("'")).cloned());
        let ty = self.world.ir(result);
        if arguments.is_empty() {
            if name == "is_same" {
                return Ok(Expr::bool(generics[0] == generics[1]).into());
            }
            return self
                .nullary(name, generics.first().unwrap_or(result), &ty)
                .map(Value::from);
        }
        if let Some(op) = primitive(name) {
            let mut operands = Vec::new();
            for (value, _) in arguments {
                operands.push(self.unlinked(value)?);
            }
            let is_hidden = |it: &Expr| {
                if op == Op::Equal {
                    it.ty.contains(&is_opaque)
                } else {
                    op != Op::Repeat && is_opaque(&it.ty)
                }
            };
            if operands.iter().any(is_hidden) {
                return self.refuse("a value that is not modelled");
            }
            let links = self.foreign_links(result, Vec::new());
            return Ok(Value {
                expr: Expr::apply(op, operands, ty),
                links,
            });
        }
        let (first, first_ty) = arguments.remove(0);
        let Links::None = first.links else {
            return self.on_links(name, (first, first_ty), arguments, result);
        };
        Ok(match (name, &ty) {
            ("wrap", Type::Fixed(width)) => Expr::apply(Op::Wrap(*width), [first.expr], ty),
            ("checked", Type::Fixed(width)) => Expr::apply(Op::Checked(*width), [first.expr], ty),
            ("convert", _) => self.cast(first.expr, first_ty.peeled(), result)?,
            ("discriminant", _) => coerced(self.discriminant(first.expr, first_ty.peeled())?, &ty),
            ("require", _) => match first.expr.node {
                Node::Literal(ir::Literal::Bool(true)) => Expr::unit(),
                _ => return self.refuse("these types"),
            },
            ("unknown" | "unspecified" | "shown" | "message", _) => {
                let Node::Literal(ir::Literal::Text(reason)) = first.expr.node else {
                    return self.refuse("code that has no model");
                };
                let effect = match name {
                    "unknown" => Effect::Pure,
                    "shown" => self.effect_of_showing(&generics[0], false, true),
                    "message" => Effect::Message,
                    _ => Effect::Any,
                };
                let code = self.code_of(&Ty::new(
                    Sort::Function,
                    &format!("{reason} in {}", self.frame().instance.body.path),
                    generics,
                ));
                return self.unknown_of(reason, code, effect, arguments, result, true);
            }
            _ => return self.on_links(name, (first, first_ty), arguments, result),
        }
        .into())
    }

    /// The intrinsics that have no operands. Most ask about the type `of`.
    fn nullary(&mut self, name: &str, of: &Ty, ty: &Type) -> Lowered<Expr> {
        let layout = self.world.ir(of);
        let width = || of.width().ok_or_else(|| self.refusal("these types"));
        Ok(match name {
            "panic" => panic(),
            "overflow" => overflow(),
            "nothing" if *ty == Type::Never => panic(),
            "empty" | "nothing" if ty.item().is_some() || *ty == Type::UNIT => {
                Expr::new(Node::Make(Vec::new()), ty.clone())
            }
            "least" => Expr::int(width()?.min()),
            "most" => Expr::int(width()?.max()),
            "bits" => Expr::int(width()?.bits),
            "is_signed" => Expr::bool(width()?.signed),
            "is_integer" => Expr::bool(of.peeled().width().is_some()),
            "is_float" => Expr::bool(of.peeled().precision().is_some()),
            "is_single" => Expr::bool(of.is("f32")),
            "is_scalar" => Expr::bool(of.peeled().is_scalar()),
            "is_list" => Expr::bool(layout.item().is_some()),
            "is_key" => Expr::bool(self.world.is_key(of)),
            "is_copied" => Expr::bool(self.world.is_structural(of, &["Clone"])),
            "is_compared" => Expr::bool(self.world.is_structural(of, &["PartialEq"])),
            "is_text" => Expr::bool(self.is_text(of)),
            "is_users" => Expr::bool(self.world.is_users(of)),
            "is_iterator" => Expr::bool(self.world.is_iterator(of)),
            "is_hashed" => Expr::bool(is_hashed(of)),
            "has_text" => {
                let is_simple = of.peeled().is_scalar() && of.peeled().precision().is_none();
                Expr::bool(is_simple || self.is_text(of) || self.world.is_users(of.peeled()))
            }
            "has_default_operators" => {
                let mut orders = self
                    .world
                    .trees
                    .items
                    .impls
                    .iter()
                    .filter(|it| it.is_of("PartialOrd"));
                Expr::bool(orders.all(|it| it.members.len() == 1))
            }
            "is_in_order" => Expr::bool(!may_skip_closures(of)),
            "is_asked_once_more" => {
                let may_show = |it: &Ty| {
                    matches!(
                        standard_name(it),
                        "Map" | "RangeFrom" | "Repeat" | "FlatMap"
                    ) || it.is("&mut") && self.world.is_iterator(it)
                };
                Expr::bool(
                    self.world.is_users(of) || !may_be_counted(of) || !of.mentions(&may_show),
                )
            }
            "has_users_iterator" => {
                Expr::bool(of.mentions(&|it| self.world.is_users(it) && self.world.is_iterator(it)))
            }
            "may_resume" => Expr::bool(of.mentions(&|it| {
                matches!(standard_name(it), "MapWhile" | "Scan")
                    || self.world.is_users(it) && self.world.is_iterator(it)
            })),
            "borrows_a_range" => Expr::bool(
                of.mentions(&|it| it.is("&mut") && standard_name(&it.args[0]) == "Range"),
            ),
            "takes_space" => {
                let holds_bits = layout.contains(&|it| {
                    let has_cases = it.variants().is_some_and(|all| all.len() > 1);
                    has_cases
                        || it.is_integer()
                        || matches!(it, Type::Bool | Type::Float(_) | Type::Opaque(_))
                });
                Expr::bool(holds_bits && !of.mentions(&|it| it.count() == Some(0)))
            }
            "has_only_next" => {
                let is_basic = |member: &String| matches!(member.as_str(), "Item" | "next");
                let impls = self.world.impls(ITERATOR, std::slice::from_ref(of));
                Expr::bool(matches!(&impls[..], [(block, _)] if block.members.iter().all(is_basic)))
            }
            "size" => literal(
                &Literal::Int(
                    of.count()
                        .ok_or_else(|| self.refusal("a generic constant"))?
                        .into(),
                ),
                ty,
            )
            .unwrap_or_else(panic),
            _ => return self.refuse("code that has no model"),
        })
    }

    /// A `dyn Error` is only its message, unless showing it may run the user's code.
    fn is_text(&self, ty: &Ty) -> bool {
        let mut impls = self.world.trees.items.impls.iter();
        let is_users = ty.mentions(&|it| it.is("dyn Error")) && impls.any(|it| it.is_of("Error"));
        self.world.ir(ty) == Type::text() && !is_users
    }

    /// The intrinsics whose first operand may have links.
    fn on_links(
        &mut self,
        name: &str,
        first: (Value, Ty),
        others: Arguments,
        result: &Ty,
    ) -> Lowered<Value> {
        let (first, first_ty) = first;
        let mut before = Vec::new();
        let value = match (name, first.links.clone()) {
            ("cast" | "int" | "narrow" | "state" | "state_mut" | "make" | "copy" | "refer", _) => {
                let target = |ty: &Ty| self.world.ir(if ty.is("&mut") { &ty.args[0] } else { ty });
                // A type that has no representation is opaque, and cannot be looked into.
                if is_opaque(&target(&first_ty)) != is_opaque(&target(result)) {
                    return self.refuse("a value that is not modelled");
                }
                self.fitted(first, result)?
            }
            ("one", _) => self.make(result, 0, vec![(first, first_ty)])?,
            ("item_mut" | "window_mut", _) => {
                let pointer = self.store("list", first, Type::Int, &mut before);
                let list = self.target(pointer, &first_ty)?;
                let mut indexes = others
                    .into_iter()
                    .map(|(it, _)| self.fixed("index", it.expr, &mut before));
                let (start, end) = (indexes.next(), indexes.next());
                let start = start.ok_or_else(|| self.refusal("code that has no model"))?;
                Value::reference(match end {
                    Some(end) => self.window(&list, start, end),
                    None => self.item(&list, start)?,
                })
            }
            ("give", Links::LoopBody(body)) => {
                let Some((item, ty)) = others.into_iter().next() else {
                    return self.refuse("code that has no model");
                };
                let site = self.store("item", item, self.world.ir(&ty), &mut before);
                self.round(&body.0, &site)?.into()
            }
            _ => return self.refuse("code that has no model"),
        };
        Ok(value.map(|it| sequence(before, it)))
    }

    /// Lowers code, but refuses it if it changes a variable from outside or runs unknown code. Unless
    /// it `may_fail`, it must not panic either.
    pub(super) fn quietly(&mut self, code: &Code, may_fail: bool) -> Lowered<Value> {
        let older = self.locals.len();
        let value = self.value(code)?;
        let functions = self.output.functions.clone();
        let program = ir::Program {
            entry: String::new(),
            functions,
            defaults: Vec::new(),
        };
        let mut is_unknown = false;
        program.visit_through_calls(&value.expr, &mut |it| match &it.node {
            Node::Unknown(unknown) => is_unknown |= unknown.effect == Effect::Any,
            Node::Call(name, _) => is_unknown |= program.function(name).is_none(),
            _ => {}
        });
        let fails = !may_fail && !program.failures_of(&value.expr).is_empty();
        if is_unknown || fails || value.expr.assigned().first().is_some_and(|it| *it < older) {
            return self.refuse(match may_fail {
                true => "a closure or an iterator that has effects",
                false => "a closure or an iterator that has effects or may panic",
            });
        }
        Ok(value)
    }
}
