//! Tidies a function after inlining, so that it reads like its source.
//!
//! Only what lowering added is taken out: its temporary variables, labels and tuples. The user's
//! variables stay, and so does a location wherever it tells that a statement or an arm has begun.

mod folding;
mod forwarding;
mod liveness;
mod splitting;

use num_bigint::BigInt;
use std::collections::{BTreeSet, HashSet};
use twinfuzz_ir::{Argument, Effect, Expr, Function, Literal, Local, LocalId, Node, Op, Type};

/// Each round may uncover work for the next. A function that needs more is merely less tidy.
const ROUNDS: usize = 12;

struct Simplifier<'a> {
    locals: &'a mut Vec<Local>,
    is_kept: Vec<bool>,
    parameters: Vec<LocalId>,
    /// The functions whose calls can be dropped.
    quiet: &'a HashSet<String>,
}

/// How often each variable is read, and how often it is set in whole or in part.
struct Uses {
    reads: Vec<usize>,
    writes: Vec<usize>,
}

/// `is_kept` tells the user's variables and the parameters from temporary ones.
pub fn function(function: &mut Function, is_kept: Vec<bool>, quiet: &HashSet<String>) {
    let Function {
        locals,
        body,
        parameters,
        ..
    } = function;
    let parameters = Vec::from_iter(parameters.iter().map(|it| it.local));
    let mut simplifier = Simplifier {
        locals,
        is_kept,
        parameters,
        quiet,
    };
    let mut last = None;
    for _ in 0..ROUNDS {
        simplifier.fold_all(body);
        simplifier.forward_all(body);
        simplifier.split_tuples(body);
        simplifier.drop_dead_stores(body);
        let state = Some((size(body), simplifier.locals.len()));
        if std::mem::replace(&mut last, state) == state {
            break;
        }
    }
    simplifier.fold_all(body);
    simplifier.name_bindings(body);
    // A `&mut` inside an option keeps its indexes in variables that are set only if it is there.
    let mut unset = simplifier.drop_dead_stores(body);
    unset.retain(|local| !simplifier.parameters.contains(local));
    let defaults = unset
        .iter()
        .filter_map(|&it| Some(Expr::assign(it, zero(&simplifier.locals[it].ty)?)));
    let defaults = Vec::from_iter(defaults);
    if !defaults.is_empty() {
        let (whole, ty) = (take(body), function.result.clone());
        *body = Expr::new(Node::Block([defaults, vec![whole]].concat()), ty);
    }
    folding::flatten_all(body);
    renumber(function);
}

pub fn integer(expr: &Expr) -> Option<&BigInt> {
    match &expr.node {
        Node::Literal(Literal::Int(number)) => Some(number),
        _ => None,
    }
}

/// Whether this node itself always ends, never fails and sets none of the caller's variables.
fn is_quiet_node(expr: &Expr, quiet: &HashSet<String>) -> bool {
    match &expr.node {
        Node::Apply(Op::Checked(_), _) | Node::While(..) | Node::Raise(..) => false,
        Node::Call(name, _) => quiet.contains(name),
        Node::Unknown(unknown) => {
            unknown.effect != Effect::Any && expr.in_out_places().count() == 0
        }
        _ => true,
    }
}

/// Whether a function with this body always ends and never fails.
pub fn is_quiet(body: &Expr, quiet: &HashSet<String>) -> bool {
    is_quiet_node(body, quiet) && body.children().iter().all(|it| is_quiet(it, quiet))
}

impl Simplifier<'_> {
    /// Whether it only computes a value.
    fn is_pure(&self, expr: &Expr) -> bool {
        let acts = matches!(
            expr.node,
            Node::Assign(..) | Node::For(..) | Node::Exit(..) | Node::Return(_)
        );
        !acts
            && expr.ty != Type::Never
            && is_quiet_node(expr, self.quiet)
            && expr.children().iter().all(|it| self.is_pure(it))
    }

    fn uses(&self, body: &Expr) -> Uses {
        let mut uses = Uses {
            reads: vec![0; self.locals.len()],
            writes: vec![0; self.locals.len()],
        };
        body.visit(&mut |expr| match &expr.node {
            Node::Local(local) => uses.reads[*local] += 1,
            Node::Assign(place, _) => uses.writes[place.local] += 1,
            Node::For(local, ..) => uses.writes[*local] += 1,
            Node::Match(_, arms, _) => arms
                .iter()
                .flat_map(|it| &it.bindings)
                .flatten()
                .for_each(|it| uses.writes[*it] += 1),
            _ => expr
                .in_out_places()
                .for_each(|it| uses.writes[it.local] += 1),
        });
        uses
    }

    fn temporary(&mut self, name: String, ty: Type) -> LocalId {
        self.locals.push(Local { name, ty });
        self.is_kept.push(false);
        self.locals.len() - 1
    }
}

fn take(expr: &mut Expr) -> Expr {
    std::mem::replace(expr, Expr::unit())
}

fn is_unit(expr: &Expr) -> bool {
    expr.ty == Type::UNIT && matches!(expr.node, Node::Make(_))
}

pub fn size(expr: &Expr) -> usize {
    let mut count = 0;
    expr.visit(&mut |_| count += 1);
    count
}

/// The variable and the value, if it sets a whole variable.
fn definition(expr: &Expr) -> Option<(LocalId, &Expr)> {
    match &expr.node {
        Node::Assign(place, value) if place.steps.is_empty() => Some((place.local, value)),
        _ => None,
    }
}

/// Some value of the type.
fn zero(ty: &Type) -> Option<Expr> {
    let all = |types: &[&Type]| types.iter().map(|it| zero(it)).collect::<Option<_>>();
    let node = match ty {
        Type::Bool => Node::Literal(Literal::Bool(false)),
        Type::Float(_) => Node::Literal(Literal::Float(0)),
        Type::List(..) => Node::Make(Vec::new()),
        Type::Tuple(_) | Type::Record(_) => Node::Make(all(&ty.parts()?)?),
        _ if ty.is_integer() => Node::Literal(Literal::Int(BigInt::ZERO)),
        _ => Node::Variant(0, all(ty.variants()?.first()?)?),
    };
    Some(Expr::new(node, ty.clone()))
}

/// Calls `change` with each variable that this node itself names.
fn change_locals(expr: &mut Expr, change: &mut impl FnMut(&mut LocalId)) {
    let mut given = |arguments: &mut [Argument]| {
        for argument in arguments {
            if let Argument::InOut(place) = argument {
                change(&mut place.local);
            }
        }
    };
    match &mut expr.node {
        Node::Call(_, arguments) => given(arguments),
        Node::Unknown(unknown) => given(&mut unknown.arguments),
        Node::Local(local) | Node::For(local, ..) => change(local),
        Node::Assign(place, _) => change(&mut place.local),
        Node::Match(_, arms, _) => arms
            .iter_mut()
            .flat_map(|it| &mut it.bindings)
            .flatten()
            .for_each(change),
        _ => {}
    }
}

/// Drops the variables that are no longer used, and numbers the labels in their order.
fn renumber(function: &mut Function) {
    let mut used = BTreeSet::from_iter(function.parameters.iter().map(|it| it.local));
    used.extend(function.body.read().union(&function.body.assigned()));
    let used = Vec::from_iter(used);
    let mut change = |local: &mut LocalId| *local = used.partition_point(|it| it < local);
    let mut labels = Vec::new();
    function
        .parameters
        .iter_mut()
        .for_each(|it| change(&mut it.local));
    function.body.visit_mut(&mut |expr| {
        change_locals(expr, &mut change);
        if let Node::Labeled(label, _) | Node::Exit(label, _) = &mut expr.node {
            if !labels.contains(label) {
                labels.push(*label);
            }
            *label = labels.iter().position(|it| it == label).unwrap_or(0);
        }
    });
    function.locals = Vec::from_iter(used.iter().map(|&it| function.locals[it].clone()));
}
