//! Condenses the functions of the claim, so that a statement is as short as its meaning allows.
//!
//! The sides' own functions keep their structure, and never come here.

use super::effects::Effects;
use super::flatten::Flat;
use super::flow::{Arm, Block, End, Kind, Pattern, Step, Term, Variable};
use super::forms::form;
use super::simplify::simplify;
use std::collections::BTreeMap;
use twinfuzz_ir::{Function, LocalId, Op, Type};

/// A function that is one term.
pub struct Inlined {
    parameters: Vec<LocalId>,
    variables: Vec<Variable>,
    term: Term,
}

/// What a body gives, if it is one term. That is a result if the body is in the monad.
pub fn only_term(function: &Function, body: &Block, effects: &Effects) -> Option<Term> {
    let (End::Return(term), outcome) = (&body.end, effects.outcome(function)) else {
        return None;
    };
    match &body.steps[..] {
        [] if effects.is_monadic(&function.name) => {
            Some(Term::new(Kind::Variant(Type::OK), [term.clone()], outcome))
        }
        [] => Some(term.clone()),
        [(Step::Bind(Some(local), call), _)] if term.kind == Kind::Local(*local) => {
            Some(call.clone())
        }
        _ => None,
    }
}

impl Inlined {
    pub fn of(function: &Function, flat: &Flat, effects: &Effects) -> Option<Self> {
        let term = only_term(function, &flat.body, effects)?;
        Some(Self {
            parameters: function.parameters.iter().map(|it| it.local).collect(),
            variables: flat.variables.clone(),
            term: Term::apply(Op::Cast, [term], effects.outcome(function)).without_idle_cast(),
        })
    }

    /// The term for a call, whose function gets the variables that the term binds.
    fn applied(&self, arguments: &[Term], variables: &mut Vec<Variable>) -> Term {
        let (offset, mut term) = (variables.len(), self.term.clone());
        variables.extend_from_slice(&self.variables);
        term.visit_mut(&mut |it| {
            if let Kind::Local(local) | Kind::Every(local) | Kind::FlatMap(local) = &mut it.kind {
                *local += offset;
            }
        });
        for (parameter, argument) in self.parameters.iter().zip(arguments) {
            let ty = self.variables[*parameter].ty.clone();
            let argument = Term::apply(Op::Cast, [argument.clone()], ty).without_idle_cast();
            term.replace(parameter + offset, &argument);
        }
        term
    }
}

pub fn condense(flat: &mut Flat, parameters: &[LocalId], inlined: &BTreeMap<String, Inlined>) {
    let Flat {
        body, variables, ..
    } = flat;
    body.visit_mut(&mut |block| {
        for term in block.terms_mut() {
            term.visit_mut(&mut |it| {
                if let Kind::Call(name) = &it.kind
                    && let Some(callee) = inlined.get(name)
                {
                    *it = callee.applied(&it.operands, variables);
                }
            });
        }
    });
    loop {
        simplify(flat, parameters);
        let before = flat.body.clone();
        while substitute(&mut flat.body, parameters) {}
        flat.body.visit_mut(&mut to_term);
        flat.body.visit_mut(&mut drop_rebuilding_match);
        flat.body.visit_mut(&mut drop_repacking);
        if flat.body == before {
            return;
        }
    }
}

/// Puts the value of one variable where it is read, if it depends only on the parameters and is
/// short or is read once.
fn substitute(body: &mut Block, parameters: &[LocalId]) -> bool {
    let assigned = body.assignments();
    let count = |all: &[LocalId], local| all.iter().filter(|it| **it == local).count();
    let is_constant = |local: &LocalId| parameters.contains(local) && !assigned.contains(local);
    let has_loop = body.all().iter().any(|it| matches!(it.end, End::Loop(_)));
    let mut steps = body.all().into_iter().flat_map(|it| &it.steps);
    let found = steps.find_map(|(step, _)| match step {
        Step::Set(local, term) if count(&assigned, *local) == 1 && !parameters.contains(local) => {
            let is_movable = term.reads().iter().all(is_constant) && body.reads_of(*local) == 1;
            let is_exact = !term.ty.contains(&|it| *it == Type::Never);
            (is_movable && is_exact && !has_loop).then(|| (*local, term.clone()))
        }
        _ => None,
    });
    let Some((local, term)) = found else {
        return false;
    };
    body.visit_mut(&mut |block| {
        block
            .steps
            .retain(|(step, _)| !matches!(step, Step::Set(it, _) if *it == local));
        block
            .terms_mut()
            .into_iter()
            .for_each(|it| it.replace(local, &term));
    });
    true
}

/// Whether a term only puts these variables, or units in the place of missing ones, in a row.
fn is_made_of(term: &Term, locals: &[Option<LocalId>]) -> bool {
    let is_it = |(part, local): (&Term, &Option<LocalId>)| match local {
        Some(local) => part.clone().without_idle_cast().kind == Kind::Local(*local),
        None => *part == Term::unit(),
    };
    term.operands.len() == locals.len() && term.operands.iter().zip(locals).all(is_it)
}

/// The tuple that an arm gives, with the subject for its first part, if that part is the subject.
fn with_subject(arm: &Arm, subject: &Term) -> Option<Term> {
    let (Pattern::Variant(index), [], End::Return(tuple)) =
        (arm.pattern, &arm.body.steps[..], &arm.body.end)
    else {
        return None;
    };
    let mut tuple = tuple.clone().without_idle_cast();
    let first = tuple.operands.first()?.clone().without_idle_cast();
    let is_subject = tuple.kind == Kind::Make
        && first.kind == Kind::Variant(index)
        && form(&first.ty) == form(&subject.ty)
        && is_made_of(&first, &arm.bindings);
    let mut others = tuple.operands[1..].iter().flat_map(Term::reads);
    if !is_subject || others.any(|it| arm.bindings.contains(&Some(it))) {
        return None;
    }
    tuple.operands[0] = subject.clone();
    Some(tuple)
}

/// Removes a match whose arms only build its subject again, as a run with changed arguments has.
fn drop_rebuilding_match(block: &mut Block) {
    let End::Match(subject, arms) = &block.end else {
        return;
    };
    let tuples = Vec::from_iter(arms.iter().map(|it| with_subject(it, subject)));
    if let Some(Some(tuple)) = tuples.first()
        && tuples.iter().all(|it| it.as_ref() == Some(tuple))
    {
        block.end = End::Return(tuple.clone());
    }
}

/// Gives a tuple as it is, where it would be taken apart and put together.
fn drop_repacking(block: &mut Block) {
    if let (Some((Step::Unpack(locals, whole), _)), End::Return(tuple)) =
        (block.steps.last(), &block.end)
        && tuple.kind == Kind::Make
        && form(&tuple.ty) == form(&whole.ty)
        && is_made_of(tuple, &Vec::from_iter(locals.iter().copied().map(Some)))
    {
        block.end = End::Return(whole.clone());
        block.steps.pop();
    }
}

fn returned(block: &Block) -> Option<&Term> {
    match (&block.steps[..], &block.end) {
        ([], End::Return(term)) if term.ty == Type::Bool => Some(term),
        _ => None,
    }
}

/// Turns a branch between tests into one test, and a match that accepts one value into an equation.
fn to_term(block: &mut Block) {
    let term = match &block.end {
        End::If(condition, branches) => {
            let [Some(then), Some(otherwise)] = branches.each_ref().map(returned) else {
                return;
            };
            Term::new(
                Kind::If,
                [condition.clone(), then.clone(), otherwise.clone()],
                Type::Bool,
            )
        }
        End::Match(subject, arms) => {
            let is_false = |body| returned(body).and_then(Term::as_bool) == Some(false);
            let accepting = Vec::from_iter(arms.iter().filter(|it| !is_false(&it.body)));
            let [arm] = accepting[..] else {
                return;
            };
            let (Pattern::Variant(index), Some(test)) = (arm.pattern, returned(&arm.body)) else {
                return;
            };
            let fields = match (&arm.bindings[..], &test.kind, &test.operands[..]) {
                ([], _, _) if test.as_bool() == Some(true) => Vec::new(),
                (&[Some(field)], Kind::Apply(Op::Equal), [a, b]) => {
                    let is_solved = |(ours, other): &(&Term, &Term)| {
                        ours.kind == Kind::Local(field) && !other.reads().contains(&field)
                    };
                    match [(a, b), (b, a)].into_iter().find(is_solved) {
                        Some((_, other)) => vec![other.clone()],
                        None => return,
                    }
                }
                _ => return,
            };
            let expected = Term::new(Kind::Variant(index), fields, subject.ty.clone());
            Term::apply(Op::Equal, [subject.clone(), expected], Type::Bool)
        }
        _ => return,
    };
    block.end = End::Return(term);
}
