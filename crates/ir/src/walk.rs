//! Walks over expressions, and the questions about a program that such a walk answers.

use crate::{
    Argument, Expr, Failure, FailureClass, Function, LocalId, Node, Op, Place, Program, Step, Type,
};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Defines a method that lists an expression's operands, by shared or by unique reference.
macro_rules! children {
    ($name:ident $(, $mutable:tt)?) => {
        /// The expressions directly inside it, in the order in which they can run.
        pub fn $name(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
            fn indices(place: &$($mutable)? Place) -> Vec<&$($mutable)? Expr> {
                let mut all = Vec::new();
                for step in &$($mutable)? place.steps {
                    if let Step::Item(index) = step {
                        all.push(index);
                    }
                }
                all
            }
            fn given(arguments: &$($mutable)? [Argument]) -> Vec<&$($mutable)? Expr> {
                let mut all = Vec::new();
                for argument in arguments {
                    match argument {
                        Argument::Value(value) => all.push(value),
                        Argument::InOut(place) => all.extend(indices(place)),
                    }
                }
                all
            }
            match &$($mutable)? self.node {
                Node::Literal(_) | Node::Local(_) => Vec::new(),
                Node::Make(all)
                | Node::Variant(_, all)
                | Node::Apply(_, all)
                | Node::Block(all)
                | Node::Raise(_, all) => Vec::from_iter(all),
                Node::Part(only, _)
                | Node::Labeled(_, only)
                | Node::Exit(_, only)
                | Node::Return(only)
                | Node::Attempt(only, _) => vec![only],
                Node::Call(_, arguments) => given(arguments),
                Node::Unknown(unknown) => given(&$($mutable)? unknown.arguments),
                Node::Assign(place, value) => {
                    let mut all = indices(place);
                    all.insert(0, value);
                    all
                }
                Node::If(condition, then, otherwise) => vec![condition, then, otherwise],
                Node::Match(subject, arms, otherwise) => {
                    let mut all: Vec<&$($mutable)? Expr> = vec![subject];
                    for arm in arms {
                        all.push(&$($mutable)? arm.body);
                    }
                    if let Some(otherwise) = otherwise {
                        all.push(otherwise);
                    }
                    all
                }
                Node::For(_, first, body) | Node::While(first, body) => vec![first, body],
            }
        }
    };
}

impl Expr {
    children!(children);
    children!(children_mut, mut);

    /// Visits it and all that is inside it, outermost first. Calls are not followed.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        for child in self.children() {
            child.visit(visitor);
        }
    }

    pub fn visit_mut(&mut self, visitor: &mut impl FnMut(&mut Expr)) {
        visitor(self);
        for child in self.children_mut() {
            child.visit_mut(visitor);
        }
    }

    /// The places that this node itself passes in and out.
    pub fn in_out_places(&self) -> impl Iterator<Item = &Place> {
        let arguments = match &self.node {
            Node::Call(_, arguments) => &arguments[..],
            Node::Unknown(unknown) => &unknown.arguments,
            _ => &[],
        };
        arguments.iter().filter_map(|argument| match argument {
            Argument::InOut(place) => Some(place),
            Argument::Value(_) => None,
        })
    }

    /// The variables that it may assign, in whole or in part.
    pub fn assigned(&self) -> BTreeSet<LocalId> {
        let mut locals = BTreeSet::new();
        self.visit(&mut |expr| match &expr.node {
            Node::Assign(Place { local, .. }, _) | Node::For(local, ..) => {
                locals.insert(*local);
            }
            Node::Match(_, arms, _) => {
                locals.extend(arms.iter().flat_map(|arm| &arm.bindings).flatten());
            }
            _ => locals.extend(expr.in_out_places().map(|place| place.local)),
        });
        locals
    }

    /// The variables that it may read.
    pub fn read(&self) -> BTreeSet<LocalId> {
        let mut locals = BTreeSet::new();
        self.visit(&mut |expr| locals.extend(expr.read_by_node()));
        locals
    }

    /// The variables that this node itself reads. To assign a part of one reads the rest.
    pub fn read_by_node(&self) -> Vec<LocalId> {
        match &self.node {
            Node::Local(local) => vec![*local],
            Node::Assign(place, _) if !place.steps.is_empty() => vec![place.local],
            _ => self.in_out_places().map(|place| place.local).collect(),
        }
    }
}

impl Function {
    /// The function must have passed its check.
    pub fn type_of(&self, place: &Place) -> &Type {
        let whole = &self.locals[place.local].ty;
        let part = place.steps.iter().try_fold(whole, |ty, step| match step {
            Step::Part(index) => Some(ty.parts()?[*index]),
            Step::Item(_) => ty.item(),
            Step::Payload(variant, field) => Some(ty.variants()?[*variant][*field]),
        });
        part.expect("a checked place has its parts")
    }
}

impl Program {
    /// The functions that `expr` calls, directly or through others, in the order of their first
    /// call.
    pub fn called_by<'a>(&'a self, expr: &'a Expr) -> Vec<&'a Function> {
        let mut found: Vec<&Function> = Vec::new();
        let mut next = Some(expr);
        let mut searched = 0;
        while let Some(body) = next {
            body.visit(&mut |expr| {
                if let Node::Call(name, _) = &expr.node
                    && !found.iter().any(|it| it.name == *name)
                {
                    found.extend(self.function(name));
                }
            });
            next = found.get(searched).map(|function| &function.body);
            searched += 1;
        }
        found
    }

    /// Whether the function calls itself, directly or through others.
    pub fn is_recursive(&self, name: &str) -> bool {
        let callees = self.function(name).map(|it| self.called_by(&it.body));
        callees.is_some_and(|all| all.iter().any(|it| it.name == name))
    }

    /// Visits `expr`, and the bodies of all the functions that it leads to.
    pub fn visit_through_calls<'a>(&'a self, expr: &'a Expr, visitor: &mut impl FnMut(&'a Expr)) {
        expr.visit(visitor);
        for function in self.called_by(expr) {
            function.body.visit(visitor);
        }
    }

    /// The failures that `expr` or a function behind it may raise, caught or not.
    pub fn failures_of(&self, expr: &Expr) -> Vec<Arc<Failure>> {
        let mut failures = Vec::new();
        self.visit_through_calls(expr, &mut |expr| {
            let failure = match &expr.node {
                Node::Raise(failure, _) => failure.clone(),
                Node::Apply(Op::Checked(_), _) => Failure::bare(FailureClass::Overflow),
                _ => return,
            };
            if !failures.contains(&failure) {
                failures.push(failure);
            }
        });
        failures
    }

    /// Puts `prefix` before the name of each function, so that two programs can be joined.
    pub fn prefixed(mut self, prefix: &str) -> Self {
        self.entry.insert_str(0, prefix);
        for default in &mut self.defaults {
            default.function.insert_str(0, prefix);
        }
        for function in &mut self.functions {
            function.name.insert_str(0, prefix);
            function.body.visit_mut(&mut |expr| {
                if let Node::Call(name, _) = &mut expr.node {
                    name.insert_str(0, prefix);
                }
            });
        }
        self
    }
}
