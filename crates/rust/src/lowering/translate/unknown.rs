//! Writes the `Unknown`s: each gets all that the code can read as arguments, and all that it can
//! change in and out.

use super::Translator;
use super::functions::plain_name;
use super::value::{Hop, Links, Lowered, Site, Value};
use crate::lowering::layout::{is_opaque, standard_name};
use crate::lowering::resolve::{owner, parent};
use crate::trees::items::last_word;
use crate::trees::ty::{Sort, Ty};
use twinfuzz_ir::{Argument, Effect, Expr, Node, Type, Unknown};

/// What some values give unknown code access to.
#[derive(Default)]
struct Reach {
    read: Vec<Expr>,
    changed: Vec<Site>,
}

impl Translator<'_, '_> {
    pub(super) fn unknown(
        &self,
        reason: String,
        code: String,
        effect: Effect,
        arguments: Vec<Argument>,
        ty: Type,
    ) -> Expr {
        let unknown = Unknown {
            reason,
            code,
            effect,
            arguments,
        };
        self.placed(Expr::new(Node::Unknown(Box::new(unknown)), ty))
    }

    /// The links of a value that unknown code has made, and that may hold on to `loans`.
    pub(super) fn foreign_links(&self, ty: &Ty, loans: Vec<Site>) -> Links {
        let layout = self.world.layout(ty);
        if layout.has_links || layout.may_borrow {
            Links::Loans(loans)
        } else {
            Links::None
        }
    }

    /// The identity of unknown code that has this type or is this function. It differs from the
    /// real code's wherever the mutant may run inside.
    pub(super) fn code_of(&self, function: &Ty) -> String {
        let Some(mutated) = &self.world.mutated else {
            return function.to_string();
        };
        let is_users = |ty: &Ty| {
            !ty.is_concrete() && ty.name.starts_with("crate::")
                || matches!(ty.sort, Sort::Alias | Sort::Other | Sort::Parameter(_))
                || ty.is("fn")
                || self.world.is_users(ty)
        };
        let holds_it = |ty: &Ty| ty.sort == Sort::Closure && mutated.path.starts_with(&*ty.name);
        // If the entry is unchanged as long as its calls of itself are, then it is unchanged.
        let is_inside = if owner(&mutated.path) == self.output.entry {
            function.mentions(&holds_it)
        } else {
            function.mentions(&is_users)
        };
        format!(
            "{function}{}",
            if is_inside { " with the mutant" } else { "" }
        )
    }

    /// A call that is not modelled. `function` is the type of the callee. If it has a model,
    /// `obstacle` is what kept that from being used.
    pub(super) fn unknown_call(
        &mut self,
        function: &Ty,
        arguments: Vec<(Value, Ty)>,
        result: &Ty,
        obstacle: Option<String>,
    ) -> Lowered<Value> {
        let name = self.name_in_reports(function);
        // The model of a value leaves out its address and its capacity.
        let is_raw = |it: &Ty| it.is("*") || it.is("std::ptr::NonNull");
        let types = arguments.iter().map(|(_, ty)| ty).chain([result]);
        if types.into_iter().any(|it| it.mentions(&is_raw))
            || last_word(&function.name) == "capacity" && !function.name.starts_with("crate::")
        {
            return self.refuse(format!("the call of `{name}`"));
        }
        let is_method = |module: &str| function.name.starts_with(module);
        let is_float = self
            .world
            .models
            .number_of(&function.name)
            .is_some_and(|it| it.precision().is_some());
        let is_pure = is_float
            || is_method("core::char::methods") && last_word(&function.name).starts_with("is_");
        let effect = if is_pure { Effect::Pure } else { Effect::Any };
        let reason = match obstacle {
            Some(obstacle) => format!("the call of `{name}` with {obstacle}"),
            None => format!("the call of `{name}`"),
        };
        self.unknown_of(
            reason,
            self.code_of(function),
            effect,
            arguments,
            result,
            is_method("core::iter::"),
        )
    }

    fn name_in_reports(&self, function: &Ty) -> String {
        let (path, name) = (parent(&function.name), last_word(&function.name));
        match self.world.models.number_of(&function.name) {
            Some(number) => format!("{number}::{name}"),
            None if path.starts_with("crate") => plain_name(self.world, &function.name),
            None => {
                let mut words = path
                    .rsplit("::")
                    .filter(|it| !it.starts_with('{') && *it != "methods");
                words
                    .next()
                    .map_or(name.to_owned(), |word| format!("{word}::{name}"))
            }
        }
    }

    /// `keeps_links` says that the code cannot make a `&mut` in an argument lead elsewhere.
    pub(super) fn unknown_of(
        &mut self,
        reason: String,
        code: String,
        effect: Effect,
        arguments: Vec<(Value, Ty)>,
        result: &Ty,
        keeps_links: bool,
    ) -> Lowered<Value> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let mut reach = Reach::default();
        let (mut holders, mut lenders) = (0, 0);
        for (value, ty) in arguments {
            let site = self.store("argument", value, self.world.ir(&ty), &mut before);
            if !matches!(site.links, Links::Target(_) | Links::Closure(_)) {
                reach.read.push(self.read(&site).expr);
            }
            let changed = reach.changed.len();
            self.follow(&site.links, &mut reach)?;
            let is_holder = ty.is("&mut") && !self.world.layout(&ty.args[0]).is_data();
            let holds_known =
                matches!(&site.links, Links::Target(it) if self.check_returned(&it.links).is_err());
            if holds_known && !keeps_links {
                return self.refuse(reason);
            }
            holders += usize::from(is_holder);
            lenders += usize::from(reach.changed.len() > changed && !is_holder);
        }
        // One argument could keep the `&mut` of another, and change its target in a later call.
        if holders > 0 && lenders > 0 && !keeps_links {
            return self.refuse(reason);
        }
        let links = self.foreign_links(result, reach.changed.clone());
        let arguments = self.passed(reach, &mut before, &mut after);
        let call = self.unknown(reason, code, effect, arguments, self.world.ir(result));
        Ok(Value {
            expr: self.between(before, call, after),
            links,
        })
    }

    /// Moves and assignments decide which opaque value is dropped when, and that may run any code.
    /// `sites` hold values of the type `ty`.
    pub(super) fn dropping(&mut self, action: &str, ty: &Ty, sites: &[&Site]) -> Option<Expr> {
        if !self.owns_opaque(ty) {
            return None;
        }
        let values = sites.iter().map(|it| Argument::Value(self.read(it).expr));
        let (code, arguments) = (format!("{action} `{ty}`"), values.collect());
        Some(self.unknown(code.clone(), code, Effect::Any, arguments, Type::UNIT))
    }

    fn owns_opaque(&self, ty: &Ty) -> bool {
        let is_holder = matches!(standard_name(ty), "()" | "Option" | "Result");
        self.world.ir(ty).contains(&is_opaque)
            && !ty.is("&")
            && (!is_holder || ty.args.iter().any(|it| self.owns_opaque(it)))
    }

    /// Reads or writes through a `&mut` whose target is not known.
    pub(super) fn access(&mut self, verb: &str, read: Vec<Expr>, loans: &[Site], ty: Type) -> Expr {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let arguments = self.passed(
            Reach {
                read,
                changed: loans.to_vec(),
            },
            &mut before,
            &mut after,
        );
        let reason = "a `&mut` whose target is not known".to_owned();
        let call = self.unknown(
            reason,
            format!("{verb} through a &mut"),
            Effect::Any,
            arguments,
            ty,
        );
        self.between(before, call, after)
    }

    fn follow(&mut self, links: &Links, reach: &mut Reach) -> Lowered<()> {
        match links {
            Links::None => {}
            Links::Target(site) => self.lend(site, reach)?,
            Links::Loans(loans) => loans.iter().try_for_each(|it| self.lend(it, reach))?,
            Links::Parts(parts) => parts.values().try_for_each(|it| self.follow(it, reach))?,
            Links::Closure(closure) => {
                for (id, is_changed) in &closure.0.uses {
                    let site = &closure.0.captured[id];
                    if *is_changed && !matches!(site.links, Links::Target(_)) {
                        self.lend(site, reach)?;
                    } else {
                        reach.read.push(self.read(site).expr);
                        self.follow(&site.links, reach)?;
                    }
                }
            }
            Links::LoopBody(_) => return self.refuse("an iterator that is not modelled"),
        }
        Ok(())
    }

    fn lend(&mut self, site: &Site, reach: &mut Reach) -> Lowered<()> {
        if !reach.changed.contains(site) {
            reach.changed.push(site.clone());
            self.follow(&site.links, reach)?;
        }
        Ok(())
    }

    /// A part of a variable that may not exist at the call, or that shares the variable with
    /// another, is passed as the whole variable and the way into it.
    fn passed(
        &mut self,
        reach: Reach,
        before: &mut Vec<Expr>,
        after: &mut Vec<Expr>,
    ) -> Vec<Argument> {
        let mut arguments = Vec::from_iter(reach.read.into_iter().map(Argument::Value));
        let mut whole = Vec::new();
        let mut pending = reach.changed;
        let mut at = 0;
        while let Some(site) = pending.get(at).cloned() {
            at += 1;
            let is_alone = pending.iter().filter(|it| it.local == site.local).count() == 1;
            if is_alone
                && site
                    .steps
                    .iter()
                    .all(|(hop, _)| matches!(hop, Hop::Part(_)))
            {
                arguments.push(self.in_out(&site, &self.type_of(&site), before, after));
                continue;
            }
            for (hop, _) in &site.steps {
                let way = match hop {
                    Hop::Part(field) => vec![Expr::int(*field)],
                    Hop::Payload(variant, field) | Hop::Hidden(variant, field) => {
                        vec![Expr::int(*variant), Expr::int(*field)]
                    }
                    Hop::Item(index) => vec![index.clone()],
                    Hop::Window(start, end) => vec![start.clone(), end.clone()],
                    Hop::Foreign(loans) => {
                        let new = Vec::from_iter(
                            loans.iter().filter(|it| !pending.contains(it)).cloned(),
                        );
                        pending.extend(new);
                        Vec::new()
                    }
                };
                arguments.extend(way.into_iter().map(Argument::Value));
            }
            if !whole.contains(&site.local) {
                whole.push(site.local);
                let variable = site.prefix(0);
                arguments.push(self.in_out(&variable, &self.type_of(&variable), before, after));
            }
        }
        arguments
    }
}
