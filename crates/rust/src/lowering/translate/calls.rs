//! Lowers calls: of closures, of the user's functions, and of the standard library's models.

use super::intrinsics::is_hashed;
use super::value::{Arguments, Links, Lowered, Site, Value, are_alike, coerced, sequence};
use super::{Translator, panic};
use crate::lowering::resolve::{ITERATOR, Instance, Signature, parent};
use crate::lowering::simplify;
use crate::trees::items::last_word;
use crate::trees::syntax::{Code, Kind};
use crate::trees::ty::{MODELS, Sort, Ty};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use twinfuzz_ir::{Argument, Expr, Node, Op};

/// The most nodes of a model that is inlined for its size.
const SMALL_MODEL: usize = 18;
/// The standard methods whose last argument is, or makes, a message or an error.
const TAKE_ERRORS: [&str; 5] = ["ok_or", "ok_or_else", "map_err", "expect", "expect_err"];
const PANICKING: [&str; 3] = [
    "core::panicking::",
    "std::panicking::begin_panic",
    "std::rt::begin_panic",
];

/// The compiler's name for the operator whose method has this name, as `Shl` is for `shl_assign`.
fn operator(method: &str) -> String {
    let name = method.trim_end_matches("_assign");
    let (prefix, rest) = name
        .strip_prefix("bit")
        .map_or(("", name), |rest| ("Bit", rest));
    format!("{prefix}{}{}", rest[..1].to_uppercase(), &rest[1..])
}

/// Whether it is one of the standard functions behind `format!`, `write!` and `print!`.
fn writes_its_arguments(function: &Ty) -> bool {
    let name = last_word(&function.name);
    !function.name.starts_with("crate::")
        && matches!(name, "format" | "write_fmt" | "_print" | "_eprint")
}

impl Translator<'_, '_> {
    pub(super) fn call(
        &mut self,
        callee: &Code,
        operands: &[Rc<Code>],
        result: &Ty,
    ) -> Lowered<Value> {
        let function = self.ty(&callee.ty);
        match function.name.strip_prefix("#models::intrinsics::") {
            Some("quietly") => return self.quietly(&operands[0], false),
            Some("purely") => return self.quietly(&operands[0], true),
            Some("require_quiet") => {
                self.quietly(&operands[0], false)?;
                return Ok(Expr::unit().into());
            }
            _ => {}
        }
        let is_panic = PANICKING.iter().any(|it| function.name.starts_with(it));
        let takes_error =
            function.name.starts_with("core::") && TAKE_ERRORS.contains(&last_word(&function.name));
        let mut before = Vec::new();
        let mut arguments = Vec::new();
        if function.sort != Sort::Function {
            arguments.push((self.value(callee)?, function.clone()));
        } else if !matches!(callee.kind, Kind::Function) {
            before.push(self.value(callee)?.expr);
        }
        let is_message = self.is_message;
        self.is_written = is_panic || writes_its_arguments(&function);
        for (at, operand) in operands.iter().enumerate() {
            self.is_message = is_message || is_panic || takes_error && at > 0;
            arguments.push((self.value(operand)?, self.ty(&operand.ty)));
        }
        let value = if is_panic && result.is("!") {
            sequence(
                arguments.into_iter().map(|(it, _)| it.expr).collect(),
                panic(),
            )
            .into()
        } else if let Some(value) = self.search_in_any_order(&function, operands, &arguments) {
            value
        } else if function.sort == Sort::Function {
            self.call_function(&function, arguments, result)?
        } else {
            self.unknown_call(
                &Ty::new(Sort::Function, "a function pointer", [function]),
                arguments,
                result,
                None,
            )?
        };
        Ok(value.after(before))
    }

    /// `any` and `all` need no order, unless the items that they leave can still be read.
    fn search_in_any_order(
        &mut self,
        function: &Ty,
        operands: &[Rc<Code>],
        arguments: &Arguments,
    ) -> Option<Value> {
        let name = function.name.strip_prefix(ITERATOR)?;
        let borrow = operands.first()?;
        let is_temporary =
            matches!(borrow.kind, Kind::Borrow { .. }) && !borrow.operands[0].is_place();
        if !matches!(name, "::any" | "::all") || !is_temporary || !is_hashed(&function.args[0]) {
            return None;
        }
        let model = format!("unordered{name}");
        self.call_model(&model, &function.args, arguments.clone())
            .ok()
    }

    /// Calls the function that has this type. In the user's code, one without a model is unknown.
    pub(super) fn call_function(
        &mut self,
        function: &Ty,
        arguments: Arguments,
        result: &Ty,
    ) -> Lowered<Value> {
        if function
            .name
            .starts_with(&format!("{MODELS}::intrinsics::"))
        {
            return self.intrinsic(function, arguments, result);
        }
        let modelled = self.modelled_call(function, arguments.clone(), result);
        match modelled.and_then(|it| it.map(|value| self.fitted(value, result)).transpose()) {
            Ok(Some(value)) => Ok(value),
            // A model that fails makes the user's own call unknown.
            Err(refusal) if self.frame().instance.is_model() => Err(refusal),
            Ok(None)
                if self.frame().instance.is_model()
                    && function.name.starts_with("core::iter::") =>
            {
                self.refuse("an iterator that is not modelled")
            }
            failed => {
                let obstacle = failed.err().map(|it| it.reason);
                self.unknown_call(function, arguments, result, obstacle)
            }
        }
    }

    /// Calls a helper in `models/`, by its path there.
    pub(super) fn call_model(
        &mut self,
        path: &str,
        args: &[Ty],
        arguments: Arguments,
    ) -> Lowered<Value> {
        let types = Vec::from_iter(arguments.iter().map(|(_, ty)| ty.clone()));
        match self
            .world
            .resolve(&format!("{MODELS}::{path}"), args, Signature(&types, None))
        {
            Some(instance) => self.run(&instance, arguments),
            None => self.refuse("code that has no model"),
        }
    }

    fn modelled_call(
        &mut self,
        function: &Ty,
        arguments: Arguments,
        result: &Ty,
    ) -> Lowered<Option<Value>> {
        if let Some((_, variant)) = self.world.constructor(function) {
            return self.make(result, variant, arguments).map(Some);
        }
        if function.name.starts_with("core::ops::function::Fn") {
            return self.call_value(arguments, result);
        }
        if let Some(value) = self.built_in(function, &arguments)? {
            return Ok(Some(value));
        }
        let types = Vec::from_iter(arguments.iter().map(|(_, ty)| ty.clone()));
        let instance = self.world.resolve(
            &function.name,
            &function.args,
            Signature(&types, Some(result)),
        );
        instance.map(|it| self.run(&it, arguments)).transpose()
    }

    /// The traits that are primitives for many types: operators on numbers, `==` and `Clone`.
    fn built_in(&mut self, function: &Ty, arguments: &[(Value, Ty)]) -> Lowered<Option<Value>> {
        let (of_trait, name) = (parent(&function.name), last_word(&function.name));
        let are_all = |traits: &[&str]| {
            function
                .args
                .iter()
                .all(|it| self.world.is_structural(it, traits))
        };
        let is_operator = ["core::ops::arith::", "core::ops::bit::"]
            .iter()
            .any(|it| of_trait.starts_with(it))
            || of_trait.starts_with("core::cmp::Partial") && name.len() == 2;
        let on_scalars = is_operator && function.args.iter().all(|it| it.peeled().is_scalar());
        Ok(Some(match (of_trait, arguments) {
            ("core::clone::Clone", [(only, _)]) if are_all(&["Clone"]) => only.clone(),
            (_, [(only, ty)]) if on_scalars => self
                .unary(&operator(name), only.expr.clone(), ty.peeled())?
                .into(),
            (_, [(left, ty), (right, _)]) if on_scalars && ty.is("&mut") => {
                let mut before = Vec::new();
                let pointer = self.store("target", left.clone(), self.world.ir(ty), &mut before);
                let right = self.fixed("operand", right.expr.clone(), &mut before);
                let site = self.target(pointer, ty)?;
                let old = self.read(&site).expr;
                let new = self.binary(&operator(name), [old, right], &ty.args[0])?;
                sequence(before, self.write(&site, new)).into()
            }
            (_, [(left, ty), (right, _)]) if on_scalars => self
                .binary(
                    &operator(name),
                    [left.expr.clone(), right.expr.clone()],
                    ty.peeled(),
                )?
                .into(),
            ("core::cmp::PartialEq", [(left, _), (right, _)])
                if are_all(&["PartialEq"]) && are_alike(&left.expr.ty, &right.expr.ty) =>
            {
                let op = if name == "eq" {
                    Op::Equal
                } else {
                    Op::NotEqual
                };
                Expr::test(op, [left.expr.clone(), right.expr.clone()]).into()
            }
            _ => return Ok(None),
        }))
    }

    /// Calls a closure or a function that is a value, with a tuple of arguments.
    fn call_value(&mut self, arguments: Arguments, result: &Ty) -> Lowered<Option<Value>> {
        let Ok([(callee, mut ty), (tuple, types)]) = <[_; 2]>::try_from(arguments) else {
            return Ok(None);
        };
        let mut before = Vec::new();
        let mut site = self.store("callee", callee, self.world.ir(&ty), &mut before);
        while ty.is("&") || ty.is("&mut") {
            site = self.target(site, &ty)?;
            ty = ty.args[0].clone();
        }
        let tuple = self.store("arguments", tuple, self.world.ir(&types), &mut before);
        let mut arguments = Vec::new();
        for (at, part) in types.args.iter().enumerate() {
            let site = self.field(&tuple, &types, (0, at), part)?;
            arguments.push((self.read(&site), part.clone()));
        }
        let value = match &site.links {
            _ if ty.sort == Sort::Function => self.call_function(&ty, arguments, result)?,
            Links::Closure(closure) => {
                let Ty { name, args, .. } = &closure.0.ty;
                let Some(instance) = self.world.instance(name, args) else {
                    return Ok(None);
                };
                let values = arguments.into_iter().map(|(value, _)| value).collect();
                let mut captured = closure.0.captured.clone();
                for id in &closure.0.consumed {
                    captured.insert(*id, self.snapshot(&closure.0.captured[id], &mut before));
                }
                self.inline(&instance, values, captured, closure.0.mutable.clone())?
            }
            _ => return Ok(None),
        };
        Ok(Some(value.after(before)))
    }

    /// Calls the instance as a function, or inlines it.
    pub(super) fn run(&mut self, instance: &Instance, arguments: Arguments) -> Lowered<Value> {
        let result = self
            .world
            .concrete(&instance.body.result, &instance.generics);
        let layout = self.world.layout(&result);
        let target = |(value, ty): &(Value, Ty)| match &value.links {
            Links::Target(site) if ty.is("&mut") => Some(Rc::clone(site)),
            _ => None,
        };
        let is_portable = |it: &(Value, Ty)| match target(it) {
            Some(site) => site.links.are_portable(),
            None => it.0.links.are_portable() && !it.1.is("&mut"),
        };
        let lends = arguments.iter().any(|it| target(it).is_some());
        let keeps_links = layout.has_links || layout.may_borrow && lends;
        if keeps_links
            || !arguments.iter().all(is_portable)
            || self.reads_better_in_place(instance)?
        {
            let values = arguments.into_iter().map(|(value, _)| value).collect();
            return self.inline(instance, values, HashMap::new(), HashSet::new());
        }
        let name = self.function_of(instance)?;
        let (mut before, mut after, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        let mut targets: Vec<(usize, Rc<Site>, Ty)> = Vec::new();
        for (argument, parameter) in arguments.into_iter().zip(&instance.body.parameters) {
            let ty = self.world.concrete(&parameter.ty, &instance.generics);
            targets.extend(target(&argument).map(|site| (passed.len(), site, ty.clone())));
            let mut value = coerced(argument.0.expr, &self.world.ir(&ty));
            if lends {
                value = self.fixed("argument", value, &mut before);
            }
            passed.push(Argument::Value(value));
        }
        for (at, site, ty) in targets {
            passed[at] = self.in_out(&site, &self.world.ir(&ty.args[0]), &mut before, &mut after);
        }
        let call = self.placed(Expr::new(Node::Call(name, passed), layout.ty));
        let links = self.foreign_links(&result, Vec::new());
        Ok(Value {
            expr: self.between(before, call, after),
            links,
        })
    }

    /// Whether it is a model that only calls others, or that is small and has no loop.
    fn reads_better_in_place(&mut self, instance: &Instance) -> Lowered<bool> {
        if !instance.is_model() {
            return Ok(false);
        }
        let is_variable = |code: &Code| matches!(code.kind, Kind::Variable(_));
        let branches = |code: &Code| match code.kind {
            // A question about types is answered while lowering.
            Kind::If => code.operands[0].find(&is_variable).is_some(),
            Kind::Match | Kind::Loop(_) | Kind::For(..) | Kind::Try => true,
            _ => false,
        };
        if instance.body.value.find(&branches).is_none() {
            return Ok(true);
        }
        let name = self.function_of(instance)?;
        let Some(function) = self.output.functions.iter().find(|it| it.name == name) else {
            return Ok(false);
        };
        let (mut jumps, mut has_guard) = (false, false);
        function.body.visit(&mut |it| {
            jumps |= matches!(it.node, Node::For(..) | Node::While(..) | Node::Return(_));
            has_guard |= matches!(it.node, Node::Unknown(_));
        });
        // In place, a constant argument may rule out the part that is not modelled.
        Ok(!jumps && (has_guard || simplify::size(&function.body) <= SMALL_MODEL))
    }
}
