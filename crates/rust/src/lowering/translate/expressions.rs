//! Lowers an expression: it makes values and closures itself, and hands other kinds to their
//! modules.

use super::Translator;
use super::value::{Closure, Links, Lowered, Shared, Site, Value, are_alike, coerced, sequence};
use crate::lowering::layout::is_opaque;
use crate::lowering::resolve::Signature;
use crate::trees::items::last_word;
use crate::trees::syntax::{Code, Id, Kind, Literal};
use crate::trees::ty::{Sort, Ty};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use twinfuzz_ir::{self as ir, Effect, Expr, Node, Op, Precision, Type};

/// Lowering gives up on a program after so many expressions.
const MOST_WORK: usize = 100_000;

/// A place that a closure captures.
struct Capture {
    variable: Id,
    is_borrowed: bool,
    is_changed: bool,
    /// Whether the way to it leads through a shared reference, which may be replaced meanwhile.
    is_indirect: bool,
}

pub fn literal(literal: &Literal, ty: &Type) -> Option<Expr> {
    let made = |literal| Expr::new(Node::Literal(literal), ty.clone());
    let float = |number: f64| made(ir::Literal::Float(number.to_bits()));
    Some(match (literal, ty) {
        (Literal::Bool(flag), _) => Expr::bool(*flag),
        (Literal::Int(number), Type::Fixed(width)) => made(ir::Literal::Int(width.wrap(number))),
        (Literal::Int(number), Type::Int | Type::Char) => made(ir::Literal::Int(number.clone())),
        (Literal::Int(number), _) => return self::literal(&Literal::Float(number.to_string()), ty),
        (Literal::Float(digits), Type::Float(Precision::Single)) => {
            float(digits.parse::<f32>().ok()?.into())
        }
        (Literal::Float(digits), Type::Float(_)) => float(digits.parse().ok()?),
        (Literal::Float(_), _) => return None,
        (Literal::Text(text), _) => Expr::text(text),
        (Literal::Bytes(bytes), _) => {
            let byte = |it: &u8| self::literal(&Literal::Int((*it).into()), ty.item()?);
            Expr::new(
                Node::Make(bytes.iter().map(byte).collect::<Option<_>>()?),
                ty.clone(),
            )
        }
    })
}

impl Translator<'_, '_> {
    pub(super) fn value(&mut self, code: &Code) -> Lowered<Value> {
        self.output.work += 1;
        if self.output.work > MOST_WORK {
            return self.refuse("so much code");
        }
        let at = self.location(code.span);
        let outer = (self.here, self.is_message, self.is_written);
        self.here = at.and(code.span).or(self.here);
        let ty = self.ty(&code.ty);
        let lowered = self
            .unlocated(code, &ty)
            .and_then(|it| self.fitted(it, &ty));
        (self.here, self.is_message, self.is_written) = outer;
        Ok(lowered?.map(|expr| {
            let at = at.or(expr.at);
            expr.located(at)
        }))
    }

    /// Gives the value the type that the compiler says it has.
    pub(super) fn fitted(&self, mut value: Value, ty: &Ty) -> Lowered<Value> {
        let layout = self.world.layout(ty);
        if layout.is_data() && matches!(value.links, Links::Loans(_)) {
            value.links = Links::None;
        }
        if layout.ty == Type::Never {
            value.expr.ty = Type::Never;
        }
        if !are_alike(&layout.ty, &value.expr.ty) {
            return self.refuse(format!("a value of type `{ty}`"));
        }
        Ok(value.map(|expr| coerced(expr, &layout.ty)))
    }

    fn unlocated(&mut self, code: &Code, ty: &Ty) -> Lowered<Value> {
        let mut before = Vec::new();
        let value = match (&code.kind, &code.operands[..]) {
            (Kind::Variable(_) | Kind::Deref | Kind::Field(..) | Kind::Index, _) => {
                let site = self.site(code, &mut before)?;
                before.extend(self.dropping("a move of", ty, &[&site]));
                self.read(&site)
            }
            (Kind::Borrow { is_mutable: false }, [target]) if !target.is_place() => {
                self.value(target)?
            }
            (Kind::Borrow { is_mutable: false }, [target])
                if matches!(target.kind, Kind::Deref) && target.operands[0].ty.is("&") =>
            {
                self.value(&target.operands[0])?
            }
            (Kind::Borrow { is_mutable }, [target]) => {
                let site = self.site(target, &mut before)?;
                if *is_mutable {
                    Value::reference(site)
                } else {
                    self.read(&site)
                }
            }
            (Kind::Literal(written, _), _) => {
                let made = literal(written, &self.world.ir(ty));
                made.ok_or_else(|| self.refusal("this literal"))?.into()
            }
            (Kind::Function, _) if ty.sort == Sort::Function => Expr::unit().into(),
            (Kind::Constant(path, args), _) => {
                let args = Vec::from_iter(args.iter().map(|it| self.ty(it)));
                self.constant(path, &args, ty)?
            }
            (Kind::ConstantParameter(parameter), _) => {
                self.argument_value(parameter, &self.world.ir(ty))?.into()
            }
            (Kind::Sequence, parts) => {
                let parts = self.values(parts)?;
                self.make(ty, 0, parts)?
            }
            (Kind::Repeat(count), [item]) => {
                let operands = [self.data(item)?, self.argument_value(count, &Type::Int)?];
                Expr::apply(Op::Repeat, operands, self.world.ir(ty)).into()
            }
            (Kind::Construct { variant, fields }, operands) => {
                self.construct(ty, *variant, fields, operands)?
            }
            (Kind::Closure, captures) => self.closure(ty, captures)?,
            (Kind::Coerce, [source]) => self.coercion(source, ty)?,
            (Kind::Call, [callee, arguments @ ..]) => self.call(callee, arguments, ty)?,
            // The model makes the text at once, and the real code only if it is asked for.
            (Kind::Format(_), _) if !self.is_written => {
                self.is_written = true;
                let quiet = self.quietly(code, false);
                quiet.or_else(|_| self.refuse("a `format_args!` that is kept, and may panic"))?
            }
            (Kind::Format(pieces), operands) => self.format(pieces, operands)?.into(),
            (Kind::Opaque(reason), _) => self
                .unknown(
                    reason.clone(),
                    reason.clone(),
                    Effect::Any,
                    Vec::new(),
                    self.world.ir(ty),
                )
                .into(),
            (Kind::Unreadable(name), _) => {
                return self.refuse(format!("an expression of the kind `{name}`"));
            }
            (Kind::Unary(_) | Kind::Binary(_) | Kind::Update(_) | Kind::Assign | Kind::Cast, _) => {
                self.operation(code, ty)?.into()
            }
            _ => self.control(code, ty)?,
        };
        Ok(value.after(before))
    }

    pub(super) fn values(&mut self, codes: &[Rc<Code>]) -> Lowered<Vec<(Value, Ty)>> {
        let typed = |it: &Rc<Code>| Ok((self.value(it)?, self.ty(&it.ty)));
        codes.iter().map(typed).collect()
    }

    /// A value that may be put into a list, where links cannot follow.
    pub(super) fn data(&mut self, code: &Code) -> Lowered<Expr> {
        let value = self.value(code)?;
        self.unlinked(value)
    }

    pub(super) fn unlinked(&self, value: Value) -> Lowered<Expr> {
        if !value.links.are_portable() {
            return self.refuse("a list of `&mut`s or closures");
        }
        Ok(value.expr)
    }

    /// The value of a constant generic argument.
    fn argument_value(&self, argument: &Ty, ty: &Type) -> Lowered<Expr> {
        let number = self
            .ty(argument)
            .count()
            .and_then(|it| literal(&Literal::Int(it.into()), ty));
        number.ok_or_else(|| self.refusal("a generic constant"))
    }

    fn constant(&mut self, path: &str, args: &[Ty], ty: &Ty) -> Lowered<Value> {
        // A static with something opaque inside may change, and has an identity.
        let is_shared = ty.is("&") && self.world.ir(ty).contains(&is_opaque);
        let instance = self.world.resolve(path, args, Signature(&[], Some(ty)));
        let known = instance
            .filter(|_| !is_shared)
            .map(|it| self.run(&it, Vec::new()));
        if let Some(Ok(value)) = known {
            return Ok(value);
        }
        let code = self.code_of(&Ty::new(Sort::Function, path, args.to_vec()));
        let reason = format!("the constant `{}`", last_word(path));
        self.unknown_of(reason, code, Effect::Any, Vec::new(), ty, false)
    }

    /// Makes a tuple, a list, a struct or a variant from all its fields.
    pub(super) fn make(
        &mut self,
        ty: &Ty,
        variant: usize,
        fields: Vec<(Value, Ty)>,
    ) -> Lowered<Value> {
        let made = self.world.ir(ty);
        if is_opaque(&made) {
            let code = format!("variant {variant} of {ty}");
            return self.unknown_of(
                format!("a value of type `{ty}`"),
                code,
                Effect::Any,
                fields,
                ty,
                false,
            );
        }
        let payload = made.variants().and_then(|it| it.into_iter().nth(variant));
        let is_enum = payload.is_some();
        let wanted = payload
            .or(made.parts())
            .or(made.item().map(|it| vec![it; fields.len()]));
        let fits = |wanted: &Vec<&Type>| {
            wanted.len() == fields.len()
                && wanted
                    .iter()
                    .zip(&fields)
                    .all(|(ty, (it, _))| are_alike(ty, &it.expr.ty))
        };
        let Some(wanted) = wanted.filter(fits).filter(|_| is_enum || variant == 0) else {
            return self.refuse(format!("a value of type `{ty}`"));
        };
        let (mut exprs, mut links) = (Vec::new(), Vec::new());
        for ((mut value, _), wanted) in fields.into_iter().zip(wanted) {
            if made.item().is_some() {
                value = self.unlinked(value)?.into();
            }
            exprs.push(coerced(value.expr, wanted));
            links.push(value.links);
        }
        let node = if is_enum {
            Node::Variant(variant, exprs)
        } else {
            Node::Make(exprs)
        };
        Ok(Value {
            expr: Expr::new(node, made.clone()),
            links: Links::of_parts(variant, links),
        })
    }

    fn construct(
        &mut self,
        ty: &Ty,
        variant: usize,
        fields: &[usize],
        operands: &[Rc<Code>],
    ) -> Lowered<Value> {
        self.is_message |= ty.is("std::result::Result") && variant == Type::ERR;
        let values = self.values(&operands[..fields.len()])?;
        let has_base = operands.len() > fields.len();
        if !has_base && fields.iter().any(|it| *it >= fields.len()) {
            return self.refuse("a union");
        }
        if fields.is_sorted() && !has_base {
            return self.make(ty, variant, values);
        }
        let mut before = Vec::new();
        let mut sites = HashMap::new();
        for (field, (value, ty)) in fields.iter().zip(values) {
            sites.insert(
                *field,
                (
                    self.store("field", value, self.world.ir(&ty), &mut before),
                    ty,
                ),
            );
        }
        if let Some(base) = operands.get(fields.len()) {
            let base = self.site(base, &mut before)?;
            let defined = self
                .world
                .definition(ty)
                .ok_or_else(|| self.refusal(format!("a value of type `{ty}`")))?;
            for (at, (_, field)) in defined.variants[variant].fields.iter().enumerate() {
                let field = field.substituted(&ty.args);
                let site = self.field(&base, ty, (variant, at), &field)?;
                sites.entry(at).or_insert((site, field));
            }
        }
        let ordered = Vec::from_iter((0..sites.len()).filter_map(|at| sites.remove(&at)));
        let values = ordered
            .into_iter()
            .map(|(site, ty)| (self.read(&site), ty))
            .collect();
        Ok(self.make(ty, variant, values)?.after(before))
    }

    fn coercion(&mut self, source: &Code, ty: &Ty) -> Lowered<Value> {
        let (value, from) = (self.value(source)?, self.ty(&source.ty));
        let is_to = |name| ty.args.first().is_some_and(|it| it.is(name));
        if is_to("[]") && !ty.is("fn") && !ty.is("*") {
            return Ok(value);
        }
        let conversion = Ty::new(Sort::Function, "a conversion", [from.clone(), ty.clone()]);
        if ty.mentions(&|it| it.is("*")) {
            return self.refuse("a raw pointer");
        }
        let is_message = is_to("dyn Error") && !ty.is("&mut") && !ty.is("fn");
        let effect = if is_message {
            Effect::Message
        } else {
            Effect::Any
        };
        let reason = format!(
            "the conversion to `{}`",
            ty.to_string().split(" [").next().unwrap_or("")
        );
        self.unknown_of(
            reason,
            self.code_of(&conversion),
            effect,
            vec![(value, from)],
            ty,
            false,
        )
    }

    fn capture(&self, code: &Code) -> Lowered<Capture> {
        let (borrow, mut place) = match &code.kind {
            Kind::Borrow { is_mutable } => (Some(*is_mutable), &*code.operands[0]),
            _ => (None, code),
        };
        let mut is_indirect = false;
        loop {
            match (&place.kind, &place.operands[..]) {
                (Kind::Variable(variable), _) => {
                    let (is_borrowed, is_changed) = (borrow.is_some(), borrow == Some(true));
                    return Ok(Capture {
                        variable: *variable,
                        is_borrowed,
                        is_changed,
                        is_indirect,
                    });
                }
                (Kind::Deref | Kind::Field(..), [inner]) => {
                    // Only the target of a `&mut` that is a whole variable can be copied.
                    let is_variable = matches!(inner.kind, Kind::Variable(_));
                    if is_indirect && inner.ty.is("&mut") && !is_variable {
                        return self.refuse("this closure");
                    }
                    is_indirect |= inner.ty.is("&");
                    place = inner;
                }
                _ => return self.refuse("this closure"),
            }
        }
    }

    /// A closure's body names the variables around it. So it gets those themselves, or a copy of
    /// each that may change behind its back.
    fn closure(&mut self, ty: &Ty, captures: &[Rc<Code>]) -> Lowered<Value> {
        let captures: Vec<_> = captures
            .iter()
            .map(|it| self.capture(it))
            .collect::<Lowered<_>>()?;
        // The compiler writes `Fn`, `FnMut` and `FnOnce` as `i8`, `i16` and `i32`.
        let kind = ty.args.iter().nth_back(2);
        let changes_itself = kind.is_none_or(|it| it.is("i16"));
        let is_used_up = kind.is_some_and(|it| it.is("i32"));
        let mut closure = Closure {
            ty: ty.clone(),
            captured: HashMap::new(),
            uses: Vec::new(),
            mutable: HashSet::new(),
            consumed: Vec::new(),
        };
        let mut before = Vec::new();
        for Capture { variable, .. } in &captures {
            if closure.captured.contains_key(variable) {
                continue;
            }
            let any = |test: fn(&Capture) -> bool| {
                captures
                    .iter()
                    .any(|it| it.variable == *variable && test(it))
            };
            let (is_changed, is_moved) = (any(|it| it.is_changed), any(|it| !it.is_borrowed));
            let is_detached = is_moved || any(|it| it.is_indirect);
            let is_mutable = self.frame().mutable.contains(variable);
            let Some(mut site) = self.frame().variables.get(variable).cloned() else {
                return self.refuse("a variable that is not modelled");
            };
            if is_changed && is_detached || is_moved && is_mutable && changes_itself {
                return self.refuse("a closure with a state of its own");
            }
            if let Links::Target(target) = &site.links
                && is_detached
                && !is_moved
            {
                let copy = Value::reference(self.snapshot(target, &mut before));
                site = self.store("target", copy, Type::Int, &mut before);
            } else if is_detached && is_mutable {
                site = self.snapshot(&site, &mut before);
            }
            if is_mutable {
                closure.mutable.insert(*variable);
            }
            if is_mutable && is_moved && is_used_up {
                closure.consumed.push(*variable);
            }
            closure.captured.insert(*variable, site);
            closure.uses.push((*variable, is_changed));
        }
        let links = Links::Closure(Shared(Rc::new(closure)));
        Ok(Value {
            expr: sequence(before, Expr::unit()),
            links,
        })
    }

    pub(super) fn snapshot(&mut self, site: &Site, before: &mut Vec<Expr>) -> Site {
        let (name, value) = (self.locals[site.local].name.clone(), self.read(site));
        self.store(&name, value, self.type_of(site), before)
    }
}
