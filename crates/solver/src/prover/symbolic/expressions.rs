//! Evaluates each kind of expression, and runs the functions that it calls.

use super::executor::{Executor, Frame, Loops};
use super::flow::{Doubt, Evaluated, Flow, State, Stop, Target, TooHard};
use super::value::{Value, Values};
use crate::prover::term::Term;
use std::sync::Arc;
use twinfuzz_ir::{Argument, Arm, Expr, Failure, Function, Label, Literal, Node, Type};

/// How many expressions one run may evaluate.
const MOST_STEPS: usize = 1_000_000;

impl<'a> Executor<'a> {
    pub(super) fn evaluate(&mut self, expr: &'a Expr) -> Evaluated {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.values.size() > self.most_terms {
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

    pub(super) fn run_function(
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
