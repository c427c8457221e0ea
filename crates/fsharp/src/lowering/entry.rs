//! Makes a program's entry, which takes the signature's parameters and calls the function as the
//! driver does.

use super::lowerer::{Frame, Lowered, Lowerer, Role, fitted};
use super::matches::matching;
use super::types::RESULT;
use super::values::{Closure, Code, Value};
use crate::build::Layout;
use crate::typed::types::{Form, Ty, UNIT};
use crate::typed::{Definition, Tree};
use std::collections::BTreeSet;
use std::sync::Arc;
use twinfuzz_ir::{Arm, Expr, Node, Program, Type};

/// The definition of the method that the driver runs.
pub fn definition<'a>(code: &'a Tree, layout: &Layout) -> Option<&'a Definition> {
    // A module's value is compiled to a property.
    let plain = |method: &str| method.replace(".get_", ".");
    let mut all = code.definitions.values();
    let is_wanted = |it: &&Definition| plain(&it.method) == plain(&layout.method);
    let found = all.find(is_wanted)?;
    all.find(is_wanted).is_none().then_some(found)
}

impl<'a> Lowerer<'a> {
    pub fn program(mut self, definition: &'a Definition, layout: &Layout) -> Lowered<Program> {
        self.frame = Frame::of(definition.span);
        let (arguments, parameters, result) = self.entry_arguments(definition, layout)?;
        let closure = Closure::of(Code::of_definition(definition, &definition.name));
        let is_plain = layout.arity == definition.parameters.len()
            && layout.arity == parameters.len()
            && layout.parameters.iter().all(|it| it.parts == 1)
            && !result.is(RESULT);
        let entry = if is_plain {
            self.lift(closure.with(arguments)).0
        } else {
            let name = self.unique_name(&definition.name);
            let body = self.block(|this| {
                let returned = this.call_in_entry(closure, arguments)?;
                this.outcome(returned, &result)
            })?;
            self.finish_function(name.clone(), parameters, body.ty.clone(), body);
            name
        };
        if self.is_exhausted() {
            return Err("a function that needs this much inlining".into());
        }
        let program = without_unused(Program {
            entry,
            ..self.program
        });
        let fault = |problem| format!("code that twinfuzz translates wrongly ({problem})");
        program.check().map_err(fault)?;
        Ok(program)
    }

    /// Declares the entry's parameters. Gives the function's arguments, those parameters, and the
    /// type of the last result.
    fn entry_arguments(
        &mut self,
        definition: &Definition,
        layout: &Layout,
    ) -> Lowered<(Vec<Value<'a>>, Vec<usize>, Ty)> {
        let unfit =
            || "a function whose compiled parameters are not those of its source".to_owned();
        let mut types = Vec::from_iter(definition.parameters.iter().map(|it| it.ty.clone()));
        // A method has no parameter for a lone `()`.
        let lacks_unit = types.len() == layout.arity + 1 && types[layout.arity].is(UNIT);
        if lacks_unit {
            types.pop();
        }
        if types.len() != layout.arity {
            return Err(unfit());
        }
        let mut result = definition.body.ty.clone();
        while *result.form == Form::Function {
            types.push(result.arguments[0].clone());
            result = result.arguments[1].clone();
        }
        if types.len() != layout.parameters.iter().map(|it| it.parts).sum::<usize>() {
            return Err(unfit());
        }
        let mut types = Vec::from_iter(types.iter().map(|ty| self.types.lowered(ty)));
        let (mut arguments, mut parameters) = (Vec::new(), Vec::new());
        for parameter in &layout.parameters {
            let mut parts = Vec::from_iter(types.drain(..parameter.parts));
            let ty = match parameter.parts {
                1 => parts.remove(0),
                _ => Type::Tuple(parts),
            };
            let local = self.frame.declare(&parameter.name, ty, Role::Named);
            let whole = self.frame.read(local);
            parameters.push(local);
            match parameter.parts {
                1 => arguments.push(whole),
                count => arguments.extend((0..count).map(|index| whole.clone().part(index))),
            }
        }
        if lacks_unit {
            arguments.insert(layout.arity, Expr::unit());
        }
        let arguments = arguments.into_iter().map(Value::Data).collect();
        Ok((arguments, parameters, result))
    }

    fn call_in_entry(&mut self, closure: Closure<'a>, mut given: Vec<Value<'a>>) -> Lowered<Expr> {
        let later = given.split_off(closure.arity());
        let returned = self.inline(closure.with(given))?;
        self.apply(returned, later)?.data()
    }

    /// The returned value as the driver reports it, for which an `Error` is a failure.
    fn outcome(&mut self, returned: Expr, ty: &Ty) -> Lowered<Expr> {
        let returned = fitted(returned, &self.types.lowered(ty));
        if !ty.is(RESULT) {
            return Ok(returned);
        }
        if ty.arguments[0].is(RESULT) {
            return Err("a `Result` inside a `Result` that is returned".into());
        }
        let [ok, error] = [0, 1].map(|at| self.types.lowered(&ty.arguments[at]));
        let result = Type::Result(Arc::new(ok.clone()), Arc::new(error.clone()));
        let cases = [(Type::OK, "value", ok), (Type::ERR, "error", error)];
        let arms = cases.map(|(variant, name, ty)| {
            let local = self.frame.declare(name, ty, Role::Named);
            let same = Node::Variant(variant, vec![self.frame.read(local)]);
            Arm {
                variant,
                bindings: vec![Some(local)],
                body: Expr::new(same, result.clone()),
            }
        });
        Ok(matching(returned, arms.into(), None, &result))
    }
}

/// The program with only the functions that its entry leads to.
fn without_unused(mut program: Program) -> Program {
    let call = Expr::new(Node::Call(program.entry.clone(), Vec::new()), Type::UNIT);
    let used = BTreeSet::from_iter(program.called_by(&call).iter().map(|it| it.name.clone()));
    program.functions.retain(|it| used.contains(&it.name));
    program
}
