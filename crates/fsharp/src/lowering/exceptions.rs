//! Lowers the making, raising and catching of exceptions.
//!
//! The driver reports an exception by the name of its class, with the fields of an `exception` of
//! the user's. A handler is lowered once for each failure that can reach it, so its tests of the
//! class are decided while lowering.

use super::failures::failure;
use super::lowerer::{Lowered, Lowerer, Role};
use super::matches::matching;
use super::text::effects;
use super::types::enumeration;
use super::values::{Scope, Thrown, Value};
use crate::typed::types::{Content, Ty};
use crate::typed::{Kind, Term, Variable};
use std::sync::Arc;
use twinfuzz_ir::{Arm, Effect, Expr, Failure, FailureClass, Node, Type, Variant};

const EXCEPTION: &str = "System.Exception";
const SYSTEM: &str = "System.SystemException";
const ARGUMENT: &str = "System.ArgumentException";
const ARITHMETIC: &str = "System.ArithmeticException";

/// The library's exceptions that are modelled, each with the class that it inherits from.
const CLASSES: [(&str, &str); 17] = [
    (EXCEPTION, "System.Object"),
    (SYSTEM, EXCEPTION),
    (ARGUMENT, SYSTEM),
    (ARITHMETIC, SYSTEM),
    ("Microsoft.FSharp.Core.MatchFailureException", EXCEPTION),
    ("System.ApplicationException", EXCEPTION),
    ("System.ArgumentNullException", ARGUMENT),
    ("System.ArgumentOutOfRangeException", ARGUMENT),
    ("System.Collections.Generic.KeyNotFoundException", SYSTEM),
    ("System.DivideByZeroException", ARITHMETIC),
    ("System.FormatException", SYSTEM),
    ("System.IndexOutOfRangeException", SYSTEM),
    ("System.InvalidOperationException", SYSTEM),
    ("System.NotImplementedException", SYSTEM),
    ("System.NotSupportedException", SYSTEM),
    ("System.NullReferenceException", SYSTEM),
    ("System.OverflowException", ARITHMETIC),
];

fn library_class(failure: &Failure) -> Option<&'static str> {
    let mut classes = CLASSES.iter().map(|(class, _)| *class);
    classes.find(|class| class.rsplit('.').next() == failure.name.as_deref())
}

fn inherits(class: &str, ancestor: &str) -> bool {
    let parent = CLASSES.iter().find(|(it, _)| *it == class);
    class == ancestor || ancestor == EXCEPTION || parent.is_some_and(|it| inherits(it.1, ancestor))
}

/// The statement that raises one of the library's exceptions if the condition holds.
pub fn raise_if(condition: Expr, name: &str) -> Expr {
    let raise = Expr::raise(failure(name), Vec::new());
    Expr::branch(condition, raise, Expr::unit())
}

impl Thrown {
    fn of_library(class: &str) -> Self {
        Self {
            class: class.to_owned(),
            failure: failure(class.rsplit('.').next().unwrap_or(class)),
            fields: Vec::new(),
        }
    }

    fn raise(self) -> Expr {
        Expr::raise(self.failure, self.fields)
    }
}

impl<'a> Lowerer<'a> {
    pub fn new_exception(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Thrown> {
        let class = term.ty.name().unwrap_or_default();
        let declaration = self.types.declaration(&term.ty).ok_or("this exception")?;
        let (Content::Exception(members), Kind::Make) = (&declaration.content, &term.kind) else {
            if !CLASSES.iter().any(|(known, _)| *known == class) {
                return Err(format!("the exception `{}`", term.ty));
            }
            return self.library_exception(class, &term.parts, scope);
        };
        let failure = Arc::new(Failure {
            class: FailureClass::Error,
            name: Some(declaration.name.clone()),
            fields: self.types.fields(&term.ty, members, true),
        });
        match self.class_of(&failure) {
            None => self.classes.push((failure.clone(), class.to_owned())),
            Some(known) if known == class => {}
            Some(_) => return Err(format!("a second exception that is called `{}`", term.ty)),
        }
        let fields = self.all_data(&term.parts, scope)?.into_iter();
        Ok(Thrown {
            class: class.to_owned(),
            failure,
            fields: fields.map(|it| self.frame.settle("field", it)).collect(),
        })
    }

    fn class_of(&self, failure: &Failure) -> Option<&str> {
        let own = self.classes.iter().find(|(it, _)| **it == *failure);
        own.map(|(_, class)| class.as_str())
            .or(library_class(failure))
    }

    /// Nothing compares the arguments of such an exception, so only what may fail in them is kept.
    fn library_exception(
        &mut self,
        class: &str,
        arguments: &'a [Term],
        scope: &Scope<'a>,
    ) -> Lowered<Thrown> {
        for argument in arguments {
            if let Value::Data(message) = self.value(argument.uncoerced(), scope) {
                effects(message)
                    .into_iter()
                    .for_each(|it| self.frame.emit(it));
            }
        }
        Ok(Thrown::of_library(class))
    }

    /// Lowers the call, if it is of one of the library's functions on exceptions.
    pub fn exception_call(
        &mut self,
        key: &str,
        term: &'a Term,
        scope: &Scope<'a>,
    ) -> Lowered<Option<Value<'a>>> {
        let parts = &term.parts;
        let thrown = match key {
            "Operators.failwith" => self.library_exception(EXCEPTION, parts, scope)?,
            "Operators.invalidArg" => self.library_exception(ARGUMENT, parts, scope)?,
            "Operators.invalidOp" => {
                self.library_exception("System.InvalidOperationException", parts, scope)?
            }
            "Operators.nullArg" => {
                self.library_exception("System.ArgumentNullException", parts, scope)?
            }
            "Operators.raise" => self.thrown(&parts[0], scope)?,
            "Operators.reraise" => scope.caught.clone().ok_or("this `reraise`")?,
            "Operators.Failure" => {
                let thrown = self.library_exception(EXCEPTION, parts, scope)?;
                return Ok(Some(Value::Exception(thrown)));
            }
            "IntrinsicFunctions.UnboxFast" => {
                let thrown = self.thrown(&parts[0], scope)?;
                let fits = term.ty.name().is_some_and(|it| inherits(&thrown.class, it));
                return Ok(fits.then_some(Value::Exception(thrown)));
            }
            "Operators.|Failure|_|" => {
                let variant = if self.thrown(&parts[0], scope)?.class == EXCEPTION {
                    let (reason, text) = ("the message of an exception", Type::text());
                    let message = self
                        .frame
                        .unknown_with(reason, Effect::Pure, Vec::new(), text);
                    Node::Variant(Type::SOME, vec![message])
                } else {
                    Node::Variant(Type::NONE, Vec::new())
                };
                return Ok(Some(Value::Data(Expr::new(
                    variant,
                    self.type_of(term, scope),
                ))));
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::Data(thrown.raise())))
    }

    fn thrown(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Thrown> {
        match self.value(term.uncoerced(), scope) {
            Value::Exception(thrown) => Ok(thrown),
            Value::Data(Expr {
                node: Node::Unknown(unknown),
                ..
            }) => Err(unknown.reason),
            _ => Err("an object whose class is not known before the code runs".into()),
        }
    }

    pub fn is_type(&mut self, class: &Ty, subject: &'a Term, scope: &Scope<'a>) -> Lowered<Expr> {
        let name = class.name().filter(|_| self.types.is_exception(class));
        let name = name.ok_or_else(|| format!("the test for the type `{class}`"))?;
        Ok(Expr::bool(inherits(
            &self.thrown(subject, scope)?.class,
            name,
        )))
    }

    /// What the code may raise, or `None` if it leads to a function that is not finished.
    pub fn failures_of(&self, code: &Expr) -> Option<Vec<Arc<Failure>>> {
        let mut is_complete = true;
        self.program.visit_through_calls(code, &mut |it| {
            if let Node::Call(name, _) = &it.node {
                is_complete &= self.program.function(name).is_some();
            }
        });
        is_complete.then(|| self.program.failures_of(code))
    }

    pub fn try_with(
        &mut self,
        caught: &Variable,
        term: &'a Term,
        scope: &Scope<'a>,
    ) -> Lowered<Expr> {
        let ty = self.type_of(term, scope);
        let body = self.data(&term.parts[0], scope)?;
        let raised = self.failures_of(&body);
        let raised = raised.ok_or("a `try` around a recursive call")?;
        let (mut failures, mut arms) = (Vec::new(), Vec::new());
        for failure in raised {
            let arm = self.handler(&failure, arms.len(), caught, term, scope)?;
            if arm.body.node != Node::Raise(failure.clone(), Vec::new()) {
                failures.push(failure);
                arms.push(arm);
            }
        }
        if arms.is_empty() {
            return Ok(body);
        }
        let variants = failures.iter().map(|failure| Variant {
            name: failure.name.clone().unwrap_or_default(),
            fields: failure.fields.clone(),
        });
        let error_type = enumeration("Caught", variants.collect());
        let attempt = Type::Result(Arc::new(ty.clone()), Arc::new(error_type.clone()));
        let attempt = Expr::new(Node::Attempt(Box::new(body), failures), attempt);
        let value = self.frame.declare("value", ty.clone(), Role::Named);
        let error = self.frame.declare("error", error_type, Role::Named);
        let handled = matching(self.frame.read(error), arms, None, &ty);
        let outcomes = [
            (Type::OK, value, self.frame.read(value)),
            (Type::ERR, error, handled),
        ];
        let outcomes = outcomes.map(|(variant, local, body)| Arm {
            variant,
            bindings: vec![Some(local)],
            body,
        });
        Ok(matching(attempt, outcomes.into(), None, &ty))
    }

    /// What the handler of a `try` does with one failure.
    fn handler(
        &mut self,
        failure: &Arc<Failure>,
        variant: usize,
        caught: &Variable,
        term: &'a Term,
        scope: &Scope<'a>,
    ) -> Lowered<Arm> {
        let class = self.class_of(failure).ok_or("this failure")?.to_owned();
        let locals = Vec::from_iter(failure.fields.iter().map(|field| {
            self.frame
                .declare("field", field.ty.clone(), Role::Temporary)
        }));
        let thrown = Thrown {
            class,
            failure: failure.clone(),
            fields: locals.iter().map(|it| self.frame.read(*it)).collect(),
        };
        let mut inner = scope.clone();
        inner
            .values
            .insert(caught.id, Value::Exception(thrown.clone()));
        inner.caught = Some(thrown);
        Ok(Arm {
            variant,
            bindings: locals.into_iter().map(Some).collect(),
            body: self.branch(&term.parts[1], &inner, &self.type_of(term, scope))?,
        })
    }
}
