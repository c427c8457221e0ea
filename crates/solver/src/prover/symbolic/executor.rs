//! [`Executor`]: the state of a symbolic run, and the scopes, branches and jumps that change it.

use super::arbitrary::Input;
use super::flow::{Doubt, Evaluated, Flow, Jump, Site, State, Stop, Target, TooHard};
use super::piece::Pieces;
use super::value::{Value, Values};
use crate::prover::term::{Sort, Term};
use std::sync::Arc;
use twinfuzz_ir::{Expr, Failure, Function, Program};

const MOST_TERMS: usize = 1_000_000;

/// What becomes of a loop or recursion whose number of rounds depends on the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loops {
    /// It runs up to so many rounds, and longer paths are abandoned.
    Unrolled(usize),
    /// One round is run, from an arbitrary state. The terms then hold for any number of rounds, but
    /// allow more than the code can do.
    Summarised,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unknowns {
    Abandoned,
    Uninterpreted,
}

/// What one call does.
pub struct Called {
    /// The inputs for which it returns true, and those for which it returns false or fails.
    pub is_true: Term,
    pub is_not_true: Term,
    /// The inputs about which that says nothing, by the reason.
    pub doubts: Vec<(Doubt, Term)>,
}

/// A call that is running.
pub(super) struct Frame<'a> {
    pub function: &'a Function,
    /// The line of the innermost expression that has one.
    pub line: Option<usize>,
    /// How many attempts are open. Outside of one, a failure needs no variables but the in-out ones.
    pub attempts: usize,
}

pub struct Executor<'a> {
    pub(super) values: &'a mut Values,
    pub(super) program: &'a Program,
    pub(super) loops: Loops,
    pub(super) unknowns: Unknowns,
    pub pieces: Option<&'a Pieces<'a>>,
    /// While the original's piece runs, the expressions in it that the mutant changes.
    pub(super) changes: &'a [&'a Expr],
    /// For each run of a piece, the inputs for which it differs, whether or not they come to it.
    pub local_differences: Vec<Term>,
    pub(super) flow: Flow,
    pub(super) frames: Vec<Frame<'a>>,
    pub steps: usize,
    /// The run is given up once there are more terms.
    pub most_terms: usize,
}

impl<'a> Executor<'a> {
    pub fn new(
        values: &'a mut Values,
        program: &'a Program,
        loops: Loops,
        unknowns: Unknowns,
    ) -> Self {
        let world = values.terms.symbol("world", &[], Sort::Digest);
        Self {
            values,
            program,
            loops,
            unknowns,
            pieces: None,
            changes: &[],
            local_differences: Vec::new(),
            flow: Flow::start(State {
                locals: Vec::new(),
                world,
            }),
            frames: Vec::new(),
            steps: 0,
            most_terms: MOST_TERMS,
        }
    }

    /// Runs a function on the inputs. The input of index `n` has the name `n`.
    pub fn run(&mut self, function: &'a Function, inputs: &[Input<'_>]) -> Result<Called, TooHard> {
        let named = inputs.iter().enumerate();
        let arguments = named.map(|(at, it)| self.values.input(*it, &at.to_string(), &[]));
        let arguments = Vec::from_iter(arguments);
        let (flow, value) = self.run_function(function, &arguments)?;
        let terms = &mut self.values.terms;
        let is_true = match value {
            Value::Scalar(result) if terms[result].sort == Sort::Bool => result,
            _ => Term::FALSE,
        };
        let mut called = Called {
            is_true: terms.and(flow.guard, is_true),
            is_not_true: terms.and_not(flow.guard, is_true),
            doubts: Vec::new(),
        };
        for jump in flow.jumps {
            match jump.target {
                Target::Abandon(doubt) | Target::Mark(doubt) => {
                    called.doubts.push((doubt, jump.guard))
                }
                Target::Infeasible => {}
                _ => called.is_not_true = terms.or(called.is_not_true, jump.guard),
            }
        }
        Ok(called)
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("code runs in a function")
    }

    /// Runs code in a scope of its own. The value is absent if no path comes to its end.
    pub(super) fn scoped(
        &mut self,
        state: State,
        run: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Result<(Flow, Value), TooHard> {
        let outer = std::mem::replace(&mut self.flow, Flow::start(state));
        let value = run(self);
        let mut inner = std::mem::replace(&mut self.flow, outer);
        match value {
            Ok(value) => Ok((inner, value)),
            Err(Stop::TooHard(reason)) => Err(reason),
            Err(Stop::Jumped) => {
                inner.guard = Term::FALSE;
                Ok((inner, Value::Absent))
            }
        }
    }

    /// Goes on after a scope.
    pub(super) fn resume(&mut self, inner: Flow, value: Value) -> Evaluated {
        self.flow.append(self.values, inner);
        if self.flow.guard == Term::FALSE {
            return Err(Stop::Jumped);
        }
        Ok(value)
    }

    /// Runs code, and lets its jumps to `target` arrive at its end.
    pub(super) fn catching(
        &mut self,
        target: &Target,
        run: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Evaluated {
        let (mut flow, mut value) = self.scoped(self.flow.state.clone(), run)?;
        flow.catch(self.values, target, &mut value, |_, it| it);
        self.resume(flow, value)
    }

    pub(super) fn branch(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Evaluated,
        otherwise: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Evaluated {
        match condition {
            Term::TRUE => return then(self),
            Term::FALSE => return otherwise(self),
            _ => {}
        }
        let (first, a) = self.scoped(self.flow.state.clone(), then)?;
        let (second, b) = self.scoped(self.flow.state.clone(), otherwise)?;
        let flow = first.or_else(self.values, condition, second);
        let value = self.values.merge(condition, &a, &b);
        self.resume(flow, value)
    }

    /// A state in which only the variables that a jump to the target needs have values.
    pub(super) fn state_for(&self, target: &Target, state: &State) -> State {
        let mut kept = State {
            locals: vec![Value::Absent; state.locals.len()],
            world: state.world,
        };
        let frame = self.frames.last().expect("code runs in a function");
        match target {
            Target::Label(_) | Target::LoopEnd => return state.clone(),
            Target::Raise(_) if frame.attempts > 0 => return state.clone(),
            Target::Raise(_) | Target::Return | Target::UnknownFailure => {
                for parameter in frame.function.parameters.iter().filter(|it| it.is_in_out) {
                    kept.locals[parameter.local] = state.locals[parameter.local].clone();
                }
            }
            _ => kept.locals.clear(),
        }
        kept
    }

    /// Sends the paths on which the condition holds to the target.
    pub(super) fn jump_if(
        &mut self,
        condition: Term,
        target: Target,
        value: Value,
    ) -> Evaluated<()> {
        if condition == Term::FALSE {
            return Ok(());
        }
        let guard = self.values.terms.and(self.flow.guard, condition);
        if !matches!(target, Target::Mark(_)) {
            self.flow.guard = self.values.terms.and_not(self.flow.guard, condition);
        }
        let state = self.state_for(&target, &self.flow.state);
        let jump = Jump {
            target,
            guard,
            value,
            state,
        };
        self.flow.add(self.values, jump);
        if self.flow.guard == Term::FALSE {
            return Err(Stop::Jumped);
        }
        Ok(())
    }

    pub(super) fn leave_if(&mut self, condition: Term, target: Target) -> Evaluated<()> {
        self.jump_if(condition, target, Value::unit())
    }

    pub(super) fn jump(&mut self, target: Target, value: Value) -> Evaluated {
        self.jump_if(Term::TRUE, target, value)
            .and(Err(Stop::Jumped))
    }

    pub(super) fn raise_if(
        &mut self,
        condition: Term,
        failure: Arc<Failure>,
        mut fields: Vec<Value>,
    ) -> Evaluated<()> {
        // The line stands for the message, which a mutant must not change either.
        let line = self.site("").line;
        fields.insert(0, Value::Scalar(self.values.terms.int(line.unwrap_or(0))));
        self.jump_if(
            condition,
            Target::Raise(failure),
            Value::Parts(fields.into()),
        )
    }

    /// Where the user's code is now.
    pub(super) fn site(&self, reason: &str) -> Site {
        let frame = self.frames.iter().rfind(|it| it.function.file.is_some());
        Site {
            reason: reason.to_owned(),
            file: frame.and_then(|it| it.function.file.clone()),
            line: frame.and_then(|it| it.line),
        }
    }

    fn misuse(&self) -> Doubt {
        Doubt::Unmodelled(self.site("an operation for which twinfuzz's model lacks a check"))
    }

    /// States what an operator needs. The lowering has tested for it, but a proof takes that on trust
    /// only after a summarised loop, which forgets why it holds.
    pub(super) fn need(&mut self, condition: Term) -> Evaluated<()> {
        let fails = self.values.terms.not(condition);
        match self.loops {
            Loops::Summarised => self.leave_if(fails, Target::Infeasible),
            Loops::Unrolled(_) => self.leave_if(fails, Target::Mark(self.misuse())),
        }
    }

    /// Ends a path that only a broken need could lead to.
    pub(super) fn impossible(&mut self) -> Evaluated {
        match self.loops {
            Loops::Summarised => self.jump(Target::Infeasible, Value::unit()),
            Loops::Unrolled(_) => self.jump(Target::Abandon(self.misuse()), Value::unit()),
        }
    }

    pub(super) fn unmodelled(&mut self, reason: &str) -> Evaluated {
        let doubt = Doubt::Unmodelled(self.site(reason));
        self.jump(Target::Abandon(doubt), Value::unit())
    }
}
