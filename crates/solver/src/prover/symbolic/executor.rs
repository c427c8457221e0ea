//! Runs expressions, branches and calls on symbolic values.

use super::arbitrary::Input;
use super::flow::{Doubt, Evaluated, Flow, Jump, Site, State, Stop, Target, TooHard};
use super::piece::Pieces;
use super::value::{Value, Values};
use crate::prover::term::{Sort, Term};
use std::sync::Arc;
use twinfuzz_ir::{Argument, Arm, Expr, Failure, Function, Label, Literal, Node, Program, Type};

/// How many expressions one run may evaluate, and how many terms it may make.
const MOST_STEPS: usize = 1_000_000;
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
    pub(super) pieces: Option<&'a Pieces<'a>>,
    /// While the original's piece runs, the expressions in it that the mutant changes.
    pub(super) changes: &'a [&'a Expr],
    /// For each run of a piece, the inputs for which it differs, whether or not they come to it.
    pub local_differences: Vec<Term>,
    pub(super) flow: Flow,
    pub(super) frames: Vec<Frame<'a>>,
    pub steps: usize,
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

    pub(super) fn evaluate(&mut self, expr: &'a Expr) -> Evaluated {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.values.size() > MOST_TERMS {
            return Err(TooHard("the code is too large once its loops are unrolled").into());
        }
        if let Some(piece) = self.pieces.and_then(|it| it.at(expr)) {
            return self.compare_piece(expr, piece);
        }
        self.leave_if(self.is_change(expr).into(), Target::Mark(Doubt::Changed))?;
        let outer_line = self.frame().line;
        self.frame().line = expr.at.map(|it| it.line).or(outer_line);
        let value = match self.evaluate_node(expr) {
            Ok(Value::Absent) => self.impossible(),
            other => other,
        };
        self.frame().line = outer_line;
        value
    }

    pub(super) fn evaluate_all(&mut self, exprs: &'a [Expr]) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|it| self.evaluate(it)).collect()
    }

    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Evaluated<Term> {
        match self.evaluate(expr)? {
            Value::Scalar(term) => Ok(term),
            _ => unreachable!("a checked program has a scalar here"),
        }
    }

    fn evaluate_node(&mut self, expr: &'a Expr) -> Evaluated {
        match &expr.node {
            Node::Literal(literal) => self.literal(literal, &expr.ty),
            Node::Local(local) => Ok(self.flow.state.locals[*local].clone()),
            Node::Make(parts) => {
                let parts = self.evaluate_all(parts)?;
                Ok(match expr.ty {
                    Type::List(..) => self.values.listed(parts),
                    _ => Value::Parts(parts.into()),
                })
            }
            Node::Variant(index, fields) => {
                let fields = self.evaluate_all(fields)?;
                Ok(Value::variant(&mut self.values.terms, *index, fields))
            }
            Node::Part(whole, index) => Ok(self.evaluate(whole)?.part(*index)),
            Node::Apply(op, operands) => {
                let operands = self.evaluate_all(operands)?;
                self.operate(*op, &operands, &expr.ty)
            }
            Node::Call(name, arguments) => self.call(expr, name, arguments),
            Node::Assign(place, value) => self.assign(place, value),
            Node::Block(statements) => statements
                .iter()
                .try_fold(Value::unit(), |_, it| self.evaluate(it)),
            Node::If(condition, then, otherwise) => {
                let condition = self.scalar(condition)?;
                self.branch(
                    condition,
                    |it| it.evaluate(then),
                    |it| it.evaluate(otherwise),
                )
            }
            Node::Match(subject, arms, otherwise) => {
                let subject = self.evaluate(subject)?;
                self.choose_arm(&subject, arms, otherwise.as_deref())
            }
            Node::For(local, list, body) => self.for_each(expr, *local, list, body),
            Node::While(condition, body) => self.repeat(expr, condition, body),
            Node::Labeled(label, body) => self.labeled(*label, body),
            Node::Exit(label, value) => {
                let value = self.evaluate(value)?;
                self.jump(Target::Label(*label), value)
            }
            Node::Return(value) => {
                let value = self.evaluate(value)?;
                self.jump(Target::Return, value)
            }
            Node::Raise(failure, fields) => {
                let fields = self.evaluate_all(fields)?;
                self.raise_if(Term::TRUE, failure.clone(), fields)
                    .and(Err(Stop::Jumped))
            }
            Node::Attempt(body, failures) => self.attempt(body, failures),
            Node::Unknown(unknown) => self.unknown(expr, unknown),
        }
    }

    fn labeled(&mut self, label: Label, body: &'a Expr) -> Evaluated {
        self.catching(&Target::Label(label), |it| it.evaluate(body))
    }

    fn literal(&mut self, literal: &Literal, ty: &Type) -> Evaluated {
        let terms = &mut self.values.terms;
        Ok(Value::Scalar(match (literal, ty) {
            (Literal::Bool(flag), _) => Term::from(*flag),
            (Literal::Int(number), _) => terms.int(number.clone()),
            (Literal::Text(text), _) => {
                let chars = text
                    .chars()
                    .map(|it| Value::Scalar(terms.int(u32::from(it))));
                let chars = chars.collect();
                return Ok(self.values.listed(chars));
            }
            (Literal::Float(bits), Type::Float(precision)) if self.values.over_reals => {
                match terms.real_of_float(f64::from_bits(*bits), *precision) {
                    Some(real) => real,
                    None => return self.unmodelled("an infinity or NaN, over the reals"),
                }
            }
            (Literal::Float(bits), Type::Float(precision)) => {
                terms.float(f64::from_bits(*bits), *precision)
            }
            (Literal::Float(_), _) => unreachable!("a checked literal has its type"),
        }))
    }

    pub(super) fn unmodelled(&mut self, reason: &str) -> Evaluated {
        let doubt = Doubt::Unmodelled(self.site(reason));
        self.jump(Target::Abandon(doubt), Value::unit())
    }

    fn choose_arm(
        &mut self,
        subject: &Value,
        arms: &'a [Arm],
        otherwise: Option<&'a Expr>,
    ) -> Evaluated {
        let Value::Variant(tag, payloads) = subject else {
            unreachable!("a checked program matches only variants")
        };
        let is_possible = |arm: &Arm| payloads.contains_key(&arm.variant);
        let Some(at) = arms.iter().position(is_possible) else {
            return otherwise.map_or(Ok(Value::Absent), |it| self.evaluate(it));
        };
        let (arm, later) = (&arms[at], &arms[at + 1..]);
        let is_last = otherwise.is_none() && !later.iter().any(is_possible);
        let matches = if is_last {
            Term::TRUE
        } else {
            self.values.terms.is(*tag, arm.variant)
        };
        let run_arm = |it: &mut Self| {
            for (binding, field) in arm.bindings.iter().zip(payloads[&arm.variant].parts()) {
                if let Some(local) = binding {
                    it.flow.state.locals[*local] = field.clone();
                }
            }
            it.evaluate(&arm.body)
        };
        self.branch(matches, run_arm, |it| {
            it.choose_arm(subject, later, otherwise)
        })
    }

    fn attempt(&mut self, body: &'a Expr, failures: &[Arc<Failure>]) -> Evaluated {
        self.frame().attempts += 1;
        let ran = self.scoped(self.flow.state.clone(), |it| {
            let value = it.evaluate(body)?;
            Ok(Value::variant(&mut it.values.terms, Type::OK, vec![value]))
        });
        self.frame().attempts -= 1;
        let (mut flow, mut value) = ran?;
        if flow.guard_of(&Target::UnknownFailure) != Term::FALSE {
            return Err(TooHard("a failure of unknown code could be caught").into());
        }
        for (index, failure) in failures.iter().enumerate() {
            let as_error = |values: &mut Values, raised: Value| {
                let caught = Value::variant(&mut values.terms, index, raised.parts()[1..].to_vec());
                Value::variant(&mut values.terms, Type::ERR, vec![caught])
            };
            flow.catch(
                self.values,
                &Target::Raise(failure.clone()),
                &mut value,
                as_error,
            );
        }
        self.resume(flow, value)
    }

    fn run_function(
        &mut self,
        function: &'a Function,
        arguments: &[Value],
    ) -> Result<(Flow, Value), TooHard> {
        let mut state = State {
            locals: vec![Value::Absent; function.locals.len()],
            world: self.flow.state.world,
        };
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            state.locals[parameter.local] = argument.clone();
        }
        self.frames.push(Frame {
            function,
            line: function.at.map(|it| it.line),
            attempts: 0,
        });
        let ran = self.scoped(state, |it| {
            let value = it.evaluate(&function.body)?;
            it.flow.state = it.state_for(&Target::Return, &it.flow.state);
            Ok(value)
        });
        self.frames.pop();
        let (mut flow, mut value) = ran?;
        flow.catch(self.values, &Target::Return, &mut value, |_, it| it);
        Ok((flow, value))
    }

    fn call(&mut self, expr: &'a Expr, name: &str, arguments: &'a [Argument]) -> Evaluated {
        let function = self
            .program
            .function(name)
            .expect("a checked program has its callees");
        let arguments = self.arguments(arguments)?;
        let depth = self
            .frames
            .iter()
            .filter(|it| it.function.name == name)
            .count();
        match self.loops {
            Loops::Summarised if depth > 0 => {
                return self.recursive_call(expr, function, &arguments);
            }
            Loops::Unrolled(most) if depth > most => {
                return self.jump(Target::Abandon(Doubt::Iterations), Value::unit());
            }
            _ => {}
        }
        let (mut flow, value) = self.run_function(function, &arguments.values)?;
        let in_caller = |it: &mut Self, state: &State| {
            it.copy_out(&arguments, state.world, |_, position| {
                let last = state.locals.get(function.parameters[position].local);
                last.cloned().unwrap_or(Value::Absent)
            })
        };
        flow.state = in_caller(self, &flow.state);
        for jump in &mut flow.jumps {
            let state = in_caller(self, &jump.state);
            jump.state = self.state_for(&jump.target, &state);
        }
        self.resume(flow, value)
    }
}
