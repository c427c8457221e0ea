//! The state of one program's lowering, and the ways to add variables and statements to it.
//!
//! Lowering a term may *emit* statements, and then gives a value. Data that is no atom must be used
//! or settled before anything else is emitted, which keeps the source's order of evaluation.

use super::types::Types;
use super::values::{Closure, Scope, Value};
use crate::typed::{Span, Term, Tree, Variable};
use std::collections::BTreeSet;
use std::sync::Arc;
use twinfuzz_ir::{
    Argument, Effect, Expr, Failure, Function, Local, LocalId, Location, Node, Op, Parameter,
    Place, Program, Type, Unknown,
};

/// The error says what is not modelled. It makes an `Unknown` of the nearest term.
pub type Lowered<T> = Result<T, String>;

/// How many terms one program may lower. Inlining and the rules of a `match` repeat terms.
const MOST_TERMS: usize = 200_000;

pub struct Lowerer<'a> {
    pub types: Types<'a>,
    /// The user's files, as reports show them.
    files: &'a [String],
    /// The functions that are finished.
    pub program: Program,
    /// Each call that has a function, finished or not, with that function's name.
    pub instances: Vec<(Closure<'a>, String)>,
    /// The full name of the class of each failure so far.
    pub classes: Vec<(Arc<Failure>, String)>,
    names: BTreeSet<String>,
    pub frame: Frame,
    /// How many calls are being lowered, one inside the other.
    pub depth: usize,
    pub terms: usize,
}

/// The function that is being lowered.
#[derive(Default)]
pub struct Frame {
    pub span: Option<Span>,
    /// The nearest place in its file around the present term.
    pub at: Option<Location>,
    pub locals: Vec<Local>,
    roles: Vec<Role>,
    /// Those of the innermost block so far.
    pub statements: Vec<Expr>,
    /// What the tests around the present term have shown of unions, each of which is an atom.
    pub facts: Vec<(Expr, Fact)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Named,
    /// It takes the first name that the user gives to its value.
    Temporary,
    Mutable,
}

pub enum Fact {
    /// It is of this case, with these fields.
    Is(usize, Vec<Expr>),
    IsNot(usize),
}

impl Frame {
    pub fn of(span: Option<Span>) -> Self {
        Self {
            span,
            at: span.map(|it| it.at),
            ..Self::default()
        }
    }

    pub fn declare(&mut self, name: &str, ty: Type, role: Role) -> LocalId {
        let name = name.to_owned();
        self.locals.push(Local { name, ty });
        self.roles.push(role);
        self.locals.len() - 1
    }

    pub fn read(&self, local: LocalId) -> Expr {
        Expr::local(local, &self.locals)
    }

    pub fn role(&self, local: LocalId) -> Role {
        self.roles[local]
    }

    /// The place, if it is in this function's file.
    pub fn locate(&self, span: Option<Span>) -> Option<Location> {
        let (span, own) = span.zip(self.span)?;
        (span.file == own.file).then_some(span.at)
    }

    pub fn is_atom(&self, expr: &Expr) -> bool {
        match &expr.node {
            Node::Literal(_) => true,
            Node::Local(local) => self.roles[*local] != Role::Mutable,
            Node::Part(whole, _) => self.is_atom(whole),
            Node::Make(parts) if matches!(expr.ty, Type::Tuple(_)) => {
                parts.iter().all(|it| self.is_atom(it))
            }
            Node::Variant(_, fields) => fields.iter().all(|it| self.is_atom(it)),
            Node::Unknown(unknown) => {
                unknown.effect == Effect::Pure && unknown.arguments.is_empty()
            }
            _ => false,
        }
    }

    pub fn emit(&mut self, statement: Expr) {
        match statement.node {
            Node::Block(statements) => statements.into_iter().for_each(|it| self.emit(it)),
            _ if self.is_atom(&statement) => {}
            _ => {
                let at = statement.at.or(self.at);
                self.statements.push(statement.located(at));
            }
        }
    }

    /// Emits the assignment of a new variable, and gives that.
    pub fn define(&mut self, name: &str, value: Expr, role: Role) -> LocalId {
        let local = self.declare(name, value.ty.clone(), role);
        let at = value.at;
        self.emit(Expr::assign(local, value).located(at));
        local
    }

    /// Evaluates the expression now, and gives an atom for its value.
    pub fn settle(&mut self, name: &str, mut expr: Expr) -> Expr {
        if self.is_atom(&expr) {
            // Atoms are compared with each other. Only an unknown needs its place.
            expr.visit_mut(&mut |it| it.at = it.at.filter(|_| matches!(it.node, Node::Unknown(_))));
            return expr;
        }
        if let (Node::Make(parts), Type::Tuple(_)) = (&mut expr.node, &expr.ty) {
            let parts = std::mem::take(parts).into_iter();
            let parts = parts.map(|it| self.settle(name, it)).collect();
            return Expr::new(Node::Make(parts), expr.ty);
        }
        let local = self.define(name, expr, Role::Temporary);
        self.read(local)
    }

    pub fn settle_value<'a>(&mut self, name: &str, value: Value<'a>) -> Value<'a> {
        match value {
            Value::Data(expr) => Value::Data(self.settle(name, expr)),
            known => known,
        }
    }

    /// Code of this type that is not modelled, and that reads no variable.
    pub fn unknown(&self, reason: &str, ty: Type) -> Expr {
        self.unknown_with(reason, Effect::Any, Vec::new(), ty)
    }

    pub fn unknown_with(
        &self,
        reason: &str,
        effect: Effect,
        arguments: Vec<Argument>,
        ty: Type,
    ) -> Expr {
        let place = self.span.zip(self.at);
        let unknown = Unknown {
            reason: reason.to_owned(),
            code: format!("{reason} {:?}", place.map(|(own, at)| (own.file, at))),
            effect,
            arguments,
        };
        Expr::new(Node::Unknown(Box::new(unknown)), ty).located(self.at)
    }

    /// `value` where the condition holds. Elsewhere the code is not modelled.
    pub fn guard(&self, condition: Expr, value: Expr, reason: &str) -> Expr {
        let unknown = self.unknown(reason, value.ty.clone());
        Expr::branch(condition, value, unknown)
    }
}

/// The expression as one of this type, which may be another kind of list.
pub fn fitted(expr: Expr, ty: &Type) -> Expr {
    if expr.ty == Type::Never {
        return Expr {
            ty: ty.clone(),
            ..expr
        };
    }
    if expr.ty == *ty || expr.ty.contains(&|it| matches!(it, Type::Opaque(_))) {
        return expr;
    }
    let at = expr.at;
    Expr::apply(Op::Cast, [expr], ty.clone()).located(at)
}

impl<'a> Lowerer<'a> {
    pub fn new(code: &'a Tree, models: &'a Tree, files: &'a [String]) -> Self {
        Self {
            types: Types { code, models },
            files,
            program: Program {
                entry: String::new(),
                functions: Vec::new(),
                defaults: Vec::new(),
            },
            instances: Vec::new(),
            classes: Vec::new(),
            names: BTreeSet::new(),
            frame: Frame::default(),
            depth: 0,
            terms: 0,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.terms > MOST_TERMS
    }

    pub fn unique_name(&mut self, name: &str) -> String {
        let mut unique = name.to_owned();
        let mut number = 1;
        while !self.names.insert(unique.clone()) {
            number += 1;
            unique = format!("{name}_{number}");
        }
        unique
    }

    /// Adds the present frame to the program.
    pub fn finish_function(&mut self, name: String, given: Vec<LocalId>, result: Type, body: Expr) {
        let Frame { span, locals, .. } = std::mem::take(&mut self.frame);
        let is_in_out = false;
        self.program.functions.push(Function {
            name,
            file: span.map(|it| self.files[it.file].clone()),
            at: span.map(|it| it.at),
            parameters: Vec::from_iter(
                given
                    .into_iter()
                    .map(|local| Parameter { local, is_in_out }),
            ),
            locals,
            result,
            body,
        });
    }

    /// One expression for all that `lower` emits and gives.
    pub fn block(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<Expr>) -> Lowered<Expr> {
        let outer = std::mem::take(&mut self.frame.statements);
        let last = lower(self);
        let mut statements = std::mem::replace(&mut self.frame.statements, outer);
        let last = last?;
        let ends_in_unit = statements.last().is_some_and(|it| it.ty == Type::UNIT);
        if !(ends_in_unit && last.ty == Type::UNIT && self.frame.is_atom(&last)) {
            statements.push(last);
        }
        Ok(match statements.len() {
            1 => statements.remove(0),
            _ => Expr::block(statements),
        })
    }

    pub fn type_of(&self, term: &Term, scope: &Scope) -> Type {
        self.types.lowered(&term.ty.substituted(&scope.types))
    }

    /// Makes the variable stand for the value. A name that is not the user's is only an alias.
    pub fn bind(&mut self, variable: &Variable, value: Value<'a>, scope: &mut Scope<'a>) {
        let Value::Data(expr) = value else {
            scope.values.insert(variable.id, value);
            return;
        };
        let expr = fitted(
            expr,
            &self.types.lowered(&variable.ty.substituted(&scope.types)),
        );
        let frame = &mut self.frame;
        let atom = match expr.node {
            _ if variable.is_mutable => {
                let local = frame.define(&variable.name, expr, Role::Mutable);
                frame.read(local)
            }
            _ if variable.is_generated => frame.settle(&variable.name, expr),
            Node::Local(local) if frame.roles[local] == Role::Temporary => {
                frame.locals[local].name.clone_from(&variable.name);
                frame.roles[local] = Role::Named;
                frame.read(local)
            }
            _ => {
                let local = frame.define(&variable.name, expr, Role::Named);
                frame.read(local)
            }
        };
        scope.values.insert(variable.id, Value::Data(atom));
    }

    /// An unknown in place of code that may use any variable in the scope.
    pub fn unknown_in(&self, reason: &str, scope: &Scope, ty: Type) -> Expr {
        let mut locals = BTreeSet::new();
        for value in scope.values.values() {
            value.clone().visit_mut(&mut |it| locals.extend(it.read()));
        }
        let arguments = locals
            .into_iter()
            .map(|local| match self.frame.role(local) {
                Role::Mutable => Argument::InOut(Place {
                    local,
                    steps: Vec::new(),
                }),
                _ => Argument::Value(self.frame.read(local)),
            });
        self.frame
            .unknown_with(reason, Effect::Any, arguments.collect(), ty)
    }
}
