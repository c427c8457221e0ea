//! Makes closures and calls them: by inlining, or by lambda lifting.
//!
//! A closure can capture only values that never change, so the function that is lifted from it takes
//! them as its first parameters.

use super::lowerer::{Frame, Lowered, Lowerer, Role, fitted};
use super::values::{Closure, Code, Scope, Value, Written};
use crate::typed::types::{ARRAY, Form, Ty};
use crate::typed::{Definition, Kind, Term, Variable};
use std::collections::BTreeMap;
use twinfuzz_ir::{Argument, Expr, Local, Node, Type};

/// How many calls may be lowered inside each other. Only a recursion that makes ever new closures or
/// types comes near it.
const DEEPEST: usize = 100;

impl<'a> Written<'a> {
    /// The code of a lambda, with the parameters of the lambdas directly inside it.
    fn of_lambda(term: &'a Term) -> Lowered<Self> {
        let (generic, mut body) = match &term.kind {
            Kind::Generic(variables) => (&variables[..], &term.parts[0]),
            _ => (&[][..], term),
        };
        let mut parameters = Vec::new();
        while let Kind::Lambda(parameter) = &body.kind {
            parameters.push(parameter);
            body = &body.parts[0];
        }
        if parameters.is_empty() {
            return Err("a local value that is generic or recursive".into());
        }
        Ok(Self {
            name: None,
            span: term.span,
            generic,
            parameters,
            body,
            group: None,
        })
    }
}

impl Closure<'_> {
    /// The closure of `let variable = term`. Only a function that the user defines so has a name.
    pub fn named(mut self, variable: &Variable, term: &Term) -> Self {
        if let Code::Written(written) = &mut self.code
            && matches!(term.kind, Kind::Lambda(_) | Kind::Generic(_))
            && !variable.is_generated
        {
            written.name = Some(variable.name.clone());
        }
        self
    }
}

impl<'a> Scope<'a> {
    fn captured_by(&self, terms: &[Term]) -> BTreeMap<usize, Value<'a>> {
        let values = self.values.iter();
        let used = values.filter(|(id, _)| terms.iter().any(|term| term.mentions(**id)));
        used.map(|(id, value)| (*id, value.clone())).collect()
    }

    pub fn closure(&self, term: &'a Term) -> Lowered<Closure<'a>> {
        Ok(Closure {
            captured: self.captured_by(&term.parts),
            types: self.types.clone(),
            ..Closure::of(Code::Written(Written::of_lambda(term)?))
        })
    }

    /// Defines the functions of a `let rec`, which all capture the same.
    pub fn bind_group(&mut self, group: &'a Term) -> Lowered<()> {
        let Kind::LetRec(variables) = &group.kind else {
            return Ok(());
        };
        let captured = self.captured_by(&group.parts[..variables.len()]);
        for (variable, term) in variables.iter().zip(&group.parts) {
            let code = Code::Written(Written {
                name: Some(variable.name.clone()),
                group: Some(group),
                ..Written::of_lambda(term)?
            });
            let closure = Closure {
                captured: captured.clone(),
                types: self.types.clone(),
                ..Closure::of(code)
            };
            self.values.insert(variable.id, Value::Function(closure));
        }
        Ok(())
    }
}

impl<'a> Lowerer<'a> {
    /// Lowers arguments. Those that are data are still to be evaluated, in their order.
    pub fn arguments(&mut self, terms: &'a [Term], scope: &Scope<'a>) -> Lowered<Vec<Value<'a>>> {
        let mut values = Vec::new();
        for term in terms {
            if !self.types.is_static(&term.ty.substituted(&scope.types)) {
                values.push(Value::Data(self.data(term, scope)?));
                continue;
            }
            // To make a closure may emit statements, which must come after the earlier arguments.
            let earlier = values.into_iter();
            values = earlier
                .map(|it| self.frame.settle_value("value", it))
                .collect();
            values.push(self.value(term, scope));
        }
        Ok(values)
    }

    pub fn application(
        &mut self,
        term: &'a Term,
        types: &[Ty],
        scope: &Scope<'a>,
    ) -> Lowered<Value<'a>> {
        let mut callee = self.value(&term.parts[0], scope);
        if let Value::Function(closure) = &mut callee
            && let Code::Written(written) = &closure.code
        {
            let given = types.iter().map(|ty| ty.substituted(&scope.types));
            closure
                .types
                .extend(written.generic.iter().copied().zip(given));
        }
        if term.parts.len() == 1 {
            return Ok(callee);
        }
        let callee = self.frame.settle_value("function", callee);
        let arguments = self.arguments(&term.parts[1..], scope)?;
        self.apply(callee, arguments)
    }

    pub fn apply(&mut self, callee: Value<'a>, mut given: Vec<Value<'a>>) -> Lowered<Value<'a>> {
        if given.is_empty() {
            return Ok(callee);
        }
        let Value::Function(closure) = callee else {
            return Err("the call of a function that is not known before the code runs".into());
        };
        let missing = closure.arity() - closure.arguments.len();
        if given.len() != missing {
            let all = given.into_iter();
            given = all.map(|it| self.frame.settle_value("value", it)).collect();
        }
        if given.len() < missing {
            return Ok(Value::Function(closure.with(given)));
        }
        let later = given.split_off(missing);
        let returned = self.enter(closure.with(given))?;
        if later.is_empty() {
            return Ok(returned);
        }
        let returned = self.frame.settle_value("function", returned);
        self.apply(returned, later)
    }

    /// Lowers the call of one of the user's definitions, or of a model.
    pub fn call_definition(
        &mut self,
        definition: &'a Definition,
        name: &str,
        term: &'a Term,
        scope: &Scope<'a>,
    ) -> Lowered<Value<'a>> {
        let mut closure = Closure::of(Code::of_definition(definition, name));
        let mut result = term.ty.substituted(&scope.types);
        let mut given = Vec::from_iter(term.parts.iter().map(|it| it.ty.substituted(&scope.types)));
        // A model of a function that returns a function has that one's parameters too.
        while given.len() < definition.parameters.len() && *result.form == Form::Function {
            given.push(result.arguments[0].clone());
            result = result.arguments[1].clone();
        }
        let mut types = definition.parameters.iter().zip(&given);
        let fits = definition.parameters.len() == given.len()
            && types.all(|(declared, actual)| declared.ty.unify(actual, &mut closure.types))
            && definition.body.ty.unify(&result, &mut closure.types);
        if !fits {
            return Err(format!("this call of `{name}`"));
        }
        if definition.parameters.is_empty() && self.may_change(definition) {
            return Err(format!("the value `{name}`, which other code can change"));
        }
        match self.arguments(&term.parts, scope)? {
            arguments if arguments.len() == closure.arity() => self.enter(closure.with(arguments)),
            arguments => self.apply(Value::Function(closure), arguments),
        }
    }

    /// Whether code that runs before a call may have changed this value of a module.
    fn may_change(&self, value: &Definition) -> bool {
        let ty = &value.body.ty;
        let is_only_read = ty.is(ARRAY) && !value.is_handed_on;
        (self.types.is_mutable(ty) && !is_only_read)
            || self.types.holds(ty, &|inner| self.types.is_mutable(inner))
    }

    /// Lowers the call of a closure that has all its arguments.
    pub fn enter(&mut self, closure: Closure<'a>) -> Lowered<Value<'a>> {
        let written = match &closure.code {
            Code::Written(written) => written,
            Code::Format(format, _, fails) => {
                return self
                    .format(format, *fails, closure.arguments)
                    .map(Value::Data);
            }
        };
        if self.depth >= DEEPEST {
            return Err("a recursion that makes ever new functions".into());
        }
        let is_model = written.span.is_none();
        let gives_known = self
            .types
            .is_static(&written.body.ty.substituted(&closure.types));
        let takes_known = closure
            .arguments
            .iter()
            .any(|it| !matches!(it, Value::Data(_)));
        // A function has the lines of one file only.
        let is_elsewhere = !is_model && self.frame.locate(written.span).is_none();
        let is_lifted = (written.name.is_some() || is_elsewhere) && !(is_model && takes_known);
        if !is_lifted || gives_known || self.captures_mutable(&closure) {
            return self.inline(closure);
        }
        let (name, call) = self.lift(closure.clone());
        // A model has no lines, so one with an unknown is inlined, to get that of its call.
        if is_model && self.has_unknown(&name) {
            return self.inline(closure);
        }
        Ok(Value::Data(call))
    }

    fn has_unknown(&self, function: &str) -> bool {
        let mut found = false;
        if let Some(function) = self.program.function(function) {
            function
                .body
                .visit(&mut |it| found |= matches!(it.node, Node::Unknown(_)));
        }
        found
    }

    /// Only the lambdas that the compiler makes of a comprehension do.
    fn captures_mutable(&self, closure: &Closure<'a>) -> bool {
        let mut locals = closure.known_locals().into_iter();
        locals.any(|local| self.frame.role(local) == Role::Mutable)
    }

    /// Lowers the body of a closure that has all its arguments, in the present block.
    pub fn inline(&mut self, closure: Closure<'a>) -> Lowered<Value<'a>> {
        let Code::Written(written) = closure.code else {
            return self.enter(closure);
        };
        let mut scope = Scope {
            values: closure.captured,
            types: closure.types,
            ..Scope::default()
        };
        if let Some(group) = written.group {
            scope.bind_group(group)?;
        }
        for (parameter, argument) in written.parameters.iter().zip(closure.arguments) {
            self.bind(parameter, argument, &mut scope);
        }
        self.depth += 1;
        let value = self.value(written.body, &scope);
        self.depth -= 1;
        Ok(value)
    }

    /// Gives the name of the function for a closure that has all its arguments, and its call.
    pub fn lift(&mut self, mut closure: Closure<'a>) -> (String, Expr) {
        let Code::Written(written) = closure.code.clone() else {
            unreachable!("a format is never lifted");
        };
        let mut frame = Frame::of(written.span);
        let mut passed = self.pass_captured(&mut closure, &mut frame);
        let declared = |ty: &Ty| self.types.lowered(&ty.substituted(&closure.types));
        for (parameter, argument) in written.parameters.iter().zip(&mut closure.arguments) {
            if let Value::Data(expr) = argument
                && !(expr.ty == Type::UNIT && matches!(expr.node, Node::Make(_)))
            {
                let ty = declared(&parameter.ty);
                let local = frame.declare(&parameter.name, ty.clone(), Role::Temporary);
                let given = std::mem::replace(expr, frame.read(local));
                passed.push(fitted(given, &ty));
            }
        }
        let result = declared(&written.body.ty);
        let known = self.instances.iter().find(|(other, _)| *other == closure);
        let name = match known {
            Some((_, name)) => name.clone(),
            None => self.instantiate(closure, &written, frame, &result),
        };
        let arguments = passed.into_iter().map(Argument::Value).collect();
        (name.clone(), Expr::new(Node::Call(name, arguments), result))
    }

    /// Makes each variable that the closure knows a parameter in `frame`, and gives the arguments for
    /// them. They keep their order, so a recursive call gives an equal closure.
    fn pass_captured(&self, closure: &mut Closure<'a>, frame: &mut Frame) -> Vec<Expr> {
        let mut inner = BTreeMap::new();
        for outer in closure.known_locals() {
            let Local { name, ty } = &self.frame.locals[outer];
            inner.insert(outer, frame.declare(name, ty.clone(), Role::Named));
        }
        for value in closure.known_mut() {
            value.visit_mut(&mut |expr| {
                if let Node::Local(local) = &mut expr.node {
                    *local = inner[local];
                }
            });
        }
        inner.into_keys().map(|it| self.frame.read(it)).collect()
    }

    /// Adds the function for a closure whose variables are the parameters in `frame`.
    fn instantiate(
        &mut self,
        closure: Closure<'a>,
        written: &Written,
        frame: Frame,
        result: &Type,
    ) -> String {
        let name = self.unique_name(written.name.as_deref().unwrap_or("lambda"));
        self.instances.push((closure.clone(), name.clone()));
        let parameters = (0..frame.locals.len()).collect();
        let outer = std::mem::replace(&mut self.frame, frame);
        let body = self.block(|this| this.inline(closure)?.data());
        let body = match body {
            Ok(body) => fitted(body, result),
            Err(reason) => self.frame.unknown(&reason, result.clone()),
        };
        self.finish_function(name.clone(), parameters, result.clone(), body);
        self.frame = outer;
        name
    }
}
