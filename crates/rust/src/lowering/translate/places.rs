//! Finds, reads and writes places.

use super::value::{Hop, Links, Lowered, Site, Value, coerced, sequence, when};
use super::{Translator, panic};
use crate::lowering::layout::is_opaque;
use crate::lowering::simplify::integer;
use crate::trees::syntax::{Code, Kind};
use crate::trees::ty::Ty;
use twinfuzz_ir::{Argument, Arm, Effect, Expr, Node, Op, Place, Step, Type};

pub fn length(list: Expr) -> Expr {
    Expr::apply(Op::Length, [list], Type::Int)
}

fn slice(list: &Expr, start: Expr, end: Expr) -> Expr {
    Expr::apply(Op::Slice, [list.clone(), start, end], list.ty.clone())
}

fn sum(a: &Expr, b: Expr) -> Expr {
    Expr::apply(Op::Add, [a.clone(), b], Type::Int)
}

impl Site {
    /// The place in the intermediate language, if it has such.
    pub fn place(&self) -> Option<Place> {
        let step = |(hop, _): &(Hop, Type)| match hop {
            Hop::Part(index) => Some(Step::Part(*index)),
            Hop::Item(index) => Some(Step::Item(index.clone())),
            Hop::Payload(variant, field) => Some(Step::Payload(*variant, *field)),
            _ => None,
        };
        let steps = self.steps.iter().map(step).collect::<Option<_>>()?;
        Some(Place {
            local: self.local,
            steps,
        })
    }
}

impl Translator<'_, '_> {
    /// Finds the place that `code` names, by statements that are added to `before`. Code that is no
    /// place gets a temporary one.
    pub(super) fn site(&mut self, code: &Code, before: &mut Vec<Expr>) -> Lowered<Site> {
        match (&code.kind, &code.operands[..]) {
            (Kind::Variable(id), _) => {
                let site = self.frame().variables.get(id).cloned();
                site.ok_or_else(|| self.refusal("a variable that is not modelled"))
            }
            (Kind::Deref, [pointer]) => {
                let site = match &pointer.kind {
                    Kind::Borrow { .. } if !self.may_be_redirected(&pointer.operands[0]) => {
                        return self.site(&pointer.operands[0], before);
                    }
                    _ => self.site(pointer, before)?,
                };
                self.target(site, &self.ty(&pointer.ty))
            }
            (Kind::Field(variant, field), [whole]) => {
                let site = self.site(whole, before)?;
                self.field(
                    &site,
                    &self.ty(&whole.ty),
                    (*variant, *field),
                    &self.ty(&code.ty),
                )
            }
            (Kind::Index, [list, index]) => {
                let site = self.site(list, before)?;
                let index = self.value(index)?.expr;
                let index = self.fixed("index", index, before);
                let count = self.count(&site, &self.ty(&list.ty));
                if integer(&index)
                    .zip(integer(&count))
                    .is_none_or(|(index, count)| index >= count)
                {
                    before.push(when(
                        Expr::test(Op::GreaterEqual, [index.clone(), count]),
                        panic(),
                    ));
                }
                self.item(&site, index)
            }
            _ => {
                let value = self.value(code)?;
                Ok(self.store("value", value, self.ir(&code.ty), before))
            }
        }
    }

    /// Whether the way to a place leads through a shared reference that can be given another target
    /// while the place is borrowed.
    fn may_be_redirected(&self, mut place: &Code) -> bool {
        let mut is_indirect = false;
        loop {
            match (&place.kind, place.operands.first()) {
                (Kind::Deref, Some(inner)) if is_indirect && inner.ty.is("&mut") => return true,
                (Kind::Deref | Kind::Field(..) | Kind::Index, Some(inner)) => {
                    is_indirect |= inner.ty.is("&");
                    place = inner;
                }
                (Kind::Variable(id), _) => return is_indirect && self.frame().mutable.contains(id),
                _ => return false,
            }
        }
    }

    pub(super) fn type_of(&self, site: &Site) -> Type {
        let last = site.steps.last().map(|(_, ty)| ty);
        last.unwrap_or(&self.locals[site.local].ty).clone()
    }

    /// The length of the list in a place of this type.
    pub(super) fn count(&mut self, site: &Site, ty: &Ty) -> Expr {
        match ty.view() {
            ("[;]", [_, count]) if count.count().is_some() => Expr::int(count.count().unwrap_or(0)),
            _ => length(self.read(site).expr),
        }
    }

    /// Where the pointer in a place leads.
    pub(super) fn target(&mut self, pointer: Site, ty: &Ty) -> Lowered<Site> {
        match (ty.view(), &pointer.links) {
            (("&" | "std::boxed::Box", [_]), _) => Ok(pointer),
            (("&mut", _), Links::Target(target)) => Ok((**target).clone()),
            (("&mut", [target]), Links::Loans(loans)) => {
                let site = pointer.step(Hop::Foreign(loans.clone()), self.world.ir(target));
                Ok(Site {
                    links: self.foreign_links(target, loans.clone()),
                    ..site
                })
            }
            _ => self.refuse(format!("the target of a `{ty}`")),
        }
    }

    pub(super) fn field(
        &self,
        site: &Site,
        whole: &Ty,
        at: (usize, usize),
        ty: &Ty,
    ) -> Lowered<Site> {
        let (variant, field) = at;
        let held = self.type_of(site);
        let payload = held
            .variants()
            .and_then(|it| it.get(variant)?.get(field).copied());
        let part = held.parts().and_then(|it| it.get(field).copied());
        let (hop, stored) = match (payload, part) {
            (Some(stored), _) => (Hop::Payload(variant, field), stored.clone()),
            (_, Some(stored)) => (Hop::Part(field), stored.clone()),

            _ if is_opaque(&held) => (Hop::Hidden(variant, field), self.world.ir(ty)),
            _ => return self.refuse(format!("a field of `{whole}`")),
        };
        if !super::value::are_alike(&self.world.ir(ty), &stored) {
            return self.refuse(format!("a field of type `{ty}`"));
        }
        Ok(self.narrowed(site.step(hop, stored), ty))
    }

    /// Forgets the loans of a place that cannot hold any.
    fn narrowed(&self, mut site: Site, ty: &Ty) -> Site {
        if matches!(site.links, Links::Loans(_)) && self.world.layout(ty).is_data() {
            site.links = Links::None;
        }
        site
    }

    /// The item at an index that is known to be inside the list.
    pub(super) fn item(&self, list: &Site, index: Expr) -> Lowered<Site> {
        let Some(item) = self.type_of(list).item().cloned() else {
            return self.refuse("an item of what is no list");
        };
        Ok(match list.steps.last() {
            Some((Hop::Window(start, _), _)) => {
                let whole = list.prefix(list.steps.len() - 1);
                Site {
                    links: list.links.clone(),
                    ..whole.step(Hop::Item(sum(start, index)), item)
                }
            }
            _ => list.step(Hop::Item(index), item),
        })
    }

    pub(super) fn window(&self, list: &Site, start: Expr, end: Expr) -> Site {
        list.step(Hop::Window(start, end), self.type_of(list))
    }

    pub(super) fn read(&mut self, site: &Site) -> Value {
        let mut expr = Expr::local(site.local, &self.locals);
        for (hop, ty) in &site.steps {
            expr = match hop {
                Hop::Part(index) => expr.part(*index),
                Hop::Item(index) => Expr::apply(Op::Index, [expr, index.clone()], ty.clone()),
                Hop::Payload(variant, field) => self.payload(expr, *variant, *field, ty),
                Hop::Window(start, end) => slice(&expr, start.clone(), end.clone()),
                Hop::Hidden(variant, field) => {
                    let reason = format!("a field of {}", expr.ty);
                    let code = format!("field {variant}.{field} of {}", expr.ty);
                    self.unknown(
                        reason,
                        code,
                        Effect::Pure,
                        vec![Argument::Value(expr)],
                        ty.clone(),
                    )
                }
                Hop::Foreign(loans) => self.access("read", vec![expr], loans, ty.clone()),
            };
        }
        Value {
            expr,
            links: site.links.clone(),
        }
    }

    /// The field of a variant that the value is known to be.
    fn payload(&mut self, whole: Expr, variant: usize, field: usize, ty: &Type) -> Expr {
        let count = whole.ty.variants().map_or(0, |it| it[variant].len());
        let local = self.local("field", ty.clone(), false);
        let bindings = Vec::from_iter((0..count).map(|at| (at == field).then_some(local)));
        let arm = Arm {
            variant,
            bindings,
            body: Expr::local(local, &self.locals),
        };
        Expr::new(
            Node::Match(Box::new(whole), vec![arm], Some(Box::new(panic()))),
            ty.clone(),
        )
    }

    /// A place keeps its links for life, so a new value must have none that it lacks.
    pub(super) fn assign(&mut self, site: &Site, value: Value) -> Lowered<Expr> {
        let is_foreign = matches!(&value.links, Links::Loans(loans) if loans.is_empty());
        let is_harmless = is_foreign && site.links == Links::None && !self.holds_handle(site);
        if !is_harmless && self.join(&site.links, &value.links)? != site.links {
            return self.refuse("a variable that is given another `&mut` or closure");
        }
        Ok(self.write(site, value.expr))
    }

    fn holds_handle(&self, site: &Site) -> bool {
        self.type_of(site).contains(&|it| *it == Type::Int)
    }

    pub(super) fn write(&mut self, site: &Site, value: Expr) -> Expr {
        let value = coerced(value, &self.type_of(site));
        if let Some(place) = site.place() {
            return Expr::new(Node::Assign(place, Box::new(value)), Type::UNIT);
        }
        // The last step that the language lacks is made on a copy, which is then written back.
        let is_lacking = |(hop, _): &(Hop, Type)| {
            matches!(hop, Hop::Window(..) | Hop::Hidden(..) | Hop::Foreign(_))
        };
        let at = site.steps.iter().rposition(is_lacking).unwrap_or(0);
        let (outer, part) = (site.prefix(at), site.prefix(at + 1));
        let mut before = Vec::new();
        let mut value = self.fixed("value", value, &mut before);
        if at + 1 < site.steps.len() {
            let old = self.read(&part);
            let mut copy = self.store("part", old, self.type_of(&part), &mut before);
            let whole = Expr::local(copy.local, &self.locals);
            copy.steps = site.steps[at + 1..].to_vec();
            before.push(self.write(&copy, value));
            value = whole;
        }
        let old = self.read(&outer).expr;
        let ty = old.ty.clone();
        let new = match &site.steps[at].0 {
            Hop::Foreign(loans) => {
                return sequence(
                    before,
                    self.access("write", vec![old, value], loans, Type::UNIT),
                );
            }
            Hop::Window(start, end) => {
                let head = slice(&old, Expr::int(0), start.clone());
                let tail = slice(&old, end.clone(), length(old.clone()));
                let front = Expr::apply(Op::Concat, [head, value], ty.clone());
                Expr::apply(Op::Concat, [front, tail], ty)
            }
            hop => {
                let (variant, field) = if let Hop::Hidden(variant, field) = hop {
                    (*variant, *field)
                } else {
                    (0, 0)
                };
                let code = format!("{ty} with another field {variant}.{field}");
                let arguments = vec![Argument::Value(old), Argument::Value(value)];
                self.unknown(format!("a field of {ty}"), code, Effect::Any, arguments, ty)
            }
        };
        sequence(before, self.write(&outer, new))
    }

    /// Passes a place in and out as a value of this type. Where that needs a copy, statements are
    /// added to `before` and `after`.
    pub(super) fn in_out(
        &mut self,
        site: &Site,
        ty: &Type,
        before: &mut Vec<Expr>,
        after: &mut Vec<Expr>,
    ) -> Argument {
        if let Some(place) = site.place().filter(|_| self.type_of(site) == *ty) {
            return Argument::InOut(place);
        }
        let old = self.read(site);
        let local = self.store("copy", old, ty.clone(), before).local;
        after.push(self.write(site, Expr::local(local, &self.locals)));
        Argument::InOut(Place {
            local,
            steps: Vec::new(),
        })
    }

    /// The value of `call`, with the statements around it.
    pub(super) fn between(&mut self, mut before: Vec<Expr>, call: Expr, after: Vec<Expr>) -> Expr {
        if after.is_empty() {
            return sequence(before, call);
        }
        let result = self.fixed("result", call, &mut before);
        before.extend(after);
        sequence(before, result)
    }
}
