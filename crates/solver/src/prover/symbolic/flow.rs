//! The state of a symbolic run, and the jumps by which paths leave the code that is running.
//!
//! A guard says which inputs come to some point. It is relative to the start of the innermost
//! scope, and only on leaving the scope is it joined with the guard from outside. So a function's
//! terms do not depend on who calls it, and two sides that compute alike get the same terms.

use super::value::{Value, Values};
use crate::prover::term::Term;
use std::sync::Arc;
use twinfuzz_ir::{Failure, Label};

/// The variables of the running function. One that has no value yet is `Value::Absent`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct State {
    pub locals: Vec<Value>,
    /// The digest of all that unknown code has done so far.
    pub world: Term,
}

/// Code that is not modelled, and where the user's code comes to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub reason: String,
    pub file: Option<String>,
    pub line: Option<usize>,
}

/// Why the terms say nothing about some inputs.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// A loop or recursion goes on past the limit.
    Iterations,
    /// Two lists are longer than the limit, and equal up to it.
    Length,
    /// A number passes the limit of its bits.
    Bits,
    Unmodelled(Site),
    /// A mutant's piece does something else than the original's.
    Differs,
    /// Code runs that the mutant changes.
    Changed,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    Label(Label),
    LoopEnd,
    Return,
    /// Its value is the line of the raise, and then the failure's fields.
    Raise(Arc<Failure>),
    /// Unknown code fails.
    UnknownFailure,
    /// A loop never ends.
    Divergence,
    /// The path contradicts what was assumed of an arbitrary value, so no real run takes it.
    Infeasible,
    /// The path is given up.
    Abandon(Doubt),
    /// The path goes on, and is only marked. That keeps its later guards small.
    Mark(Doubt),
}

#[derive(Clone, Debug)]
pub(super) struct Jump {
    pub target: Target,
    pub guard: Term,
    pub value: Value,
    pub state: State,
}

/// All the ways in which some code ends. Each target has at most one jump.
pub(super) struct Flow {
    /// The inputs that come to the end, and the state there.
    pub guard: Term,
    pub state: State,
    pub jumps: Vec<Jump>,
}

/// The program cannot be run symbolically, for the reason in this clause.
#[derive(Clone, Debug)]
pub struct TooHard(pub &'static str);

/// Why an expression has no value.
pub(super) enum Stop {
    /// Every path through it has jumped.
    Jumped,
    TooHard(TooHard),
}

pub(super) type Evaluated<T = Value> = Result<T, Stop>;

impl From<TooHard> for Stop {
    fn from(reason: TooHard) -> Self {
        Self::TooHard(reason)
    }
}

impl State {
    fn merge(&self, values: &mut Values, condition: Term, other: &Self) -> Self {
        let both = self.locals.iter().zip(&other.locals);
        Self {
            locals: both.map(|(a, b)| values.merge(condition, a, b)).collect(),
            world: values.terms.choose(condition, self.world, other.world),
        }
    }
}

impl Flow {
    pub fn start(state: State) -> Self {
        Self {
            guard: Term::TRUE,
            state,
            jumps: Vec::new(),
        }
    }

    /// Adds a jump whose guard is relative to the start of this flow.
    pub fn add(&mut self, values: &mut Values, jump: Jump) {
        if jump.guard == Term::FALSE {
            return;
        }
        match self.jumps.iter_mut().find(|it| it.target == jump.target) {
            Some(earlier) => {
                earlier.value = values.merge(earlier.guard, &earlier.value, &jump.value);
                earlier.state = earlier.state.merge(values, earlier.guard, &jump.state);
                earlier.guard = values.terms.or(earlier.guard, jump.guard);
            }
            None => self.jumps.push(jump),
        }
    }

    /// Goes on after `next`, which started where this flow is now.
    pub fn append(&mut self, values: &mut Values, next: Self) {
        for mut jump in next.jumps {
            jump.guard = values.terms.and(self.guard, jump.guard);
            self.add(values, jump);
        }
        self.guard = values.terms.and(self.guard, next.guard);
        self.state = next.state;
    }

    /// The flow that is `self` if the condition holds, else `other`.
    pub fn or_else(self, values: &mut Values, condition: Term, other: Self) -> Self {
        let guard = values.terms.choose(condition, self.guard, other.guard);
        let state = match (self.guard, other.guard) {
            (Term::FALSE, _) => other.state,
            (_, Term::FALSE) => self.state,
            _ => self.state.merge(values, condition, &other.state),
        };
        let (mut jumps, mut others) = (self.jumps, other.jumps);
        for jump in &mut jumps {
            let twin = others.iter().position(|it| it.target == jump.target);
            let twin = twin.map(|at| others.remove(at));
            let twins_guard = twin.as_ref().map_or(Term::FALSE, |it| it.guard);
            jump.guard = values.terms.choose(condition, jump.guard, twins_guard);
            if let Some(twin) = twin {
                jump.value = values.merge(condition, &jump.value, &twin.value);
                jump.state = jump.state.merge(values, condition, &twin.state);
            }
        }
        for mut jump in others {
            jump.guard = values.terms.and_not(jump.guard, condition);
            jumps.push(jump);
        }
        Self {
            guard,
            state,
            jumps,
        }
    }

    /// Lets the jump to `target`, if there is one, arrive at the end. `value` is that of the paths
    /// which came there already, and `convert` makes the jump's value into such a one.
    pub fn catch(
        &mut self,
        values: &mut Values,
        target: &Target,
        value: &mut Value,
        convert: impl FnOnce(&mut Values, Value) -> Value,
    ) {
        let Some(at) = self.jumps.iter().position(|it| it.target == *target) else {
            return;
        };
        let jump = self.jumps.remove(at);
        let is_jump = if self.guard == Term::FALSE {
            Term::TRUE
        } else {
            jump.guard
        };
        let caught = convert(values, jump.value);
        *value = values.merge(is_jump, &caught, value);
        self.state = jump.state.merge(values, is_jump, &self.state);
        // Naming the paths that do not arrive gives plain `true` where all do.
        let leaving = self
            .jumps
            .iter()
            .filter(|it| !matches!(it.target, Target::Mark(_)));
        let leaves = values.terms.any(leaving.map(|it| it.guard));
        self.guard = values.terms.not(leaves);
    }

    /// The inputs that jump to the target.
    pub fn guard_of(&self, target: &Target) -> Term {
        let jump = self.jumps.iter().find(|it| it.target == *target);
        jump.map_or(Term::FALSE, |it| it.guard)
    }
}
