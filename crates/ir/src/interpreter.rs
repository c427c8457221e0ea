//! Runs a program on concrete values. This defines the language, and lets a fuzzer test a model
//! against the code that it was lowered from.

use crate::{
    Argument, Datum, Effect, Expr, Failure, FailureClass, Function, Label, NoValue, Node, Op,
    Place, Program, Step, Type,
};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::collections::HashMap;
use std::sync::Arc;

/// How deep expressions and calls may nest. It keeps the interpreter within a thread's stack.
const DEEPEST: usize = 400;

pub struct Interpreter<'a> {
    functions: HashMap<&'a str, &'a Function>,
    /// How many steps one run may take.
    fuel: u64,
}

/// A call that came to an end.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub ending: Ending,
    /// The arguments. The in-out ones are as the call left them.
    pub arguments: Vec<Datum>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Returned(Datum),
    Raised(Arc<Failure>, Vec<Datum>),
}

/// Why a run has no ending.
#[derive(Clone, Debug, PartialEq)]
pub enum Stuck {
    /// It reached code that is not modelled, for this reason.
    Unknown(String),
    /// It needs too many steps, too deep a stack or too large a value.
    Exhausted,
    /// The program broke a rule of the language, so its lowering is wrong.
    Fault(String),
}

/// Every way to leave an expression without a value.
enum Jump {
    Exit(Label, Datum),
    End(Ending),
    Stuck(Stuck),
}

type Evaluated<T = Datum> = Result<T, Jump>;

struct Frame<'a> {
    function: &'a Function,
    locals: Vec<Option<Datum>>,
}

struct Machine<'a, 'b> {
    interpreter: &'b Interpreter<'a>,
    fuel: u64,
    depth: usize,
}

impl<'a> Interpreter<'a> {
    /// The program must have passed [`Program::check`].
    pub fn new(program: &'a Program, fuel: u64) -> Self {
        let functions = program.functions.iter();
        Self {
            functions: functions.map(|it| (it.name.as_str(), it)).collect(),
            fuel,
        }
    }

    pub fn run(&self, function: &str, arguments: Vec<Datum>) -> Result<Run, Stuck> {
        let mut machine = Machine {
            interpreter: self,
            fuel: self.fuel,
            depth: 0,
        };
        machine.run(function, arguments)
    }
}

impl Frame<'_> {
    fn fault(&self, problem: impl std::fmt::Display) -> Jump {
        Jump::Stuck(Stuck::Fault(format!("{}: {problem}", self.function.name)))
    }

    /// The part of a local at `path`, which has an index for each step.
    fn part_mut(&mut self, place: &Place, path: &[usize]) -> Option<&mut Datum> {
        let mut part = self.locals[place.local].as_mut()?;
        for (step, &index) in place.steps.iter().zip(path) {
            part = match (step, part) {
                (Step::Part(_), Datum::Parts(parts)) => parts.get_mut(index)?,
                (Step::Item(_), Datum::List(items)) => Arc::make_mut(items).get_mut(index)?,
                (Step::Payload(wanted, _), Datum::Variant(variant, fields))
                    if wanted == variant =>
                {
                    fields.get_mut(index)?
                }
                _ => return None,
            };
        }
        Some(part)
    }

    fn write(&mut self, place: &Place, path: &[usize], value: Datum) -> Evaluated<()> {
        if path.is_empty() {
            self.locals[place.local] = Some(value);
        } else if let Some(part) = self.part_mut(place, path) {
            *part = value;
        } else {
            return Err(self.fault("it assigns to a part that does not exist"));
        }
        Ok(())
    }
}

impl<'a> Machine<'a, '_> {
    fn run(&mut self, name: &str, mut arguments: Vec<Datum>) -> Result<Run, Stuck> {
        let function = self.interpreter.functions[name];
        let mut frame = Frame {
            function,
            locals: vec![None; function.locals.len()],
        };
        for (parameter, argument) in function.parameters.iter().zip(&arguments) {
            frame.locals[parameter.local] = Some(argument.clone());
        }
        let ending = match self.evaluate(&function.body, &mut frame) {
            Ok(value) => Ending::Returned(value),
            Err(Jump::End(ending)) => ending,
            Err(Jump::Stuck(stuck)) => return Err(stuck),
            Err(Jump::Exit(..)) => return Err(Stuck::Fault(format!("{name}: a stray exit"))),
        };
        for (parameter, argument) in function.parameters.iter().zip(&mut arguments) {
            if parameter.is_in_out
                && let Some(last) = frame.locals[parameter.local].take()
            {
                *argument = last;
            }
        }
        Ok(Run { ending, arguments })
    }

    fn spend(&mut self, steps: usize) -> Evaluated<()> {
        match self.fuel.checked_sub(steps as u64) {
            Some(left) if self.depth <= DEEPEST => {
                self.fuel = left;
                Ok(())
            }
            _ => Err(Jump::Stuck(Stuck::Exhausted)),
        }
    }

    fn evaluate(&mut self, expr: &'a Expr, frame: &mut Frame<'a>) -> Evaluated {
        self.spend(1)?;
        self.depth += 1;
        let value = self.evaluate_node(expr, frame);
        self.depth -= 1;
        // Proofs rely on these bounds, so a lowering that breaks them must not go unseen.
        let fits = match (&value, &expr.ty) {
            (Ok(Datum::Int(number)), Type::Fixed(width)) => width.holds(number),
            (Ok(Datum::Int(number)), Type::Char) => {
                number.to_u32().is_some_and(|it| it <= Type::LAST_CHAR)
            }
            (Ok(_), Type::Never) => false,
            _ => true,
        };
        if !fits {
            return Err(frame.fault(format_args!("a value does not fit its type {}", expr.ty)));
        }
        value
    }

    fn evaluate_all(&mut self, exprs: &'a [Expr], frame: &mut Frame<'a>) -> Evaluated<Vec<Datum>> {
        exprs.iter().map(|it| self.evaluate(it, frame)).collect()
    }

    fn test(&mut self, condition: &'a Expr, frame: &mut Frame<'a>) -> Evaluated<bool> {
        Ok(self.evaluate(condition, frame)? == Datum::Bool(true))
    }

    fn evaluate_node(&mut self, expr: &'a Expr, frame: &mut Frame<'a>) -> Evaluated {
        match &expr.node {
            Node::Literal(literal) => Ok(Datum::of_literal(literal)),
            Node::Local(local) => frame.locals[*local]
                .clone()
                .ok_or_else(|| frame.fault("it reads a variable that has no value")),
            Node::Make(parts) if expr.ty.item().is_some() => {
                self.evaluate_all(parts, frame).map(Datum::list)
            }
            Node::Make(parts) => self.evaluate_all(parts, frame).map(Datum::Parts),
            Node::Variant(index, fields) => {
                Ok(Datum::Variant(*index, self.evaluate_all(fields, frame)?))
            }
            Node::Part(whole, index) => Ok(self.evaluate(whole, frame)?.children()[*index].clone()),
            Node::Apply(op, operands) => self.apply(*op, operands, &expr.ty, frame),
            Node::Call(name, arguments) => self.call(name, arguments, frame),
            Node::Assign(place, value) => self.assign(place, value, frame),
            Node::Block(statements) => statements
                .iter()
                .try_fold(Datum::UNIT, |_, it| self.evaluate(it, frame)),
            Node::If(condition, then, otherwise) => {
                let is_true = self.test(condition, frame)?;
                self.evaluate(if is_true { then } else { otherwise }, frame)
            }
            Node::Match(subject, arms, otherwise) => {
                let arm = self.choose_arm(subject, arms, frame)?;
                match arm.or(otherwise.as_deref()) {
                    Some(body) => self.evaluate(body, frame),
                    None => Err(frame.fault("no arm matches")),
                }
            }
            Node::For(local, list, body) => self.for_each(*local, list, body, frame),
            Node::While(condition, body) => {
                while self.test(condition, frame)? {
                    self.evaluate(body, frame)?;
                }
                Ok(Datum::UNIT)
            }
            Node::Labeled(label, body) => match self.evaluate(body, frame) {
                Err(Jump::Exit(left, value)) if left == *label => Ok(value),
                other => other,
            },
            Node::Exit(label, value) => Err(Jump::Exit(*label, self.evaluate(value, frame)?)),
            Node::Return(value) => Err(Jump::End(Ending::Returned(self.evaluate(value, frame)?))),
            Node::Raise(failure, fields) => {
                let fields = self.evaluate_all(fields, frame)?;
                Err(Jump::End(Ending::Raised(failure.clone(), fields)))
            }
            Node::Attempt(body, failures) => self.attempt(body, failures, frame),
            Node::Unknown(unknown) => self.unknown(unknown, frame),
        }
    }

    fn assign(&mut self, place: &'a Place, value: &'a Expr, frame: &mut Frame<'a>) -> Evaluated {
        let value = self.evaluate(value, frame)?;
        let path = self.path(place, frame)?;
        frame.write(place, &path, value).map(|()| Datum::UNIT)
    }

    fn unknown(&mut self, unknown: &'a crate::Unknown, frame: &mut Frame<'a>) -> Evaluated {
        for argument in &unknown.arguments {
            if let Argument::Value(value) = argument {
                self.evaluate(value, frame)?;
            }
        }
        match unknown.effect {
            Effect::Message => Ok(Datum::text("")),
            _ => Err(Jump::Stuck(Stuck::Unknown(unknown.reason.clone()))),
        }
    }

    fn apply(
        &mut self,
        op: Op,
        operands: &'a [Expr],
        ty: &Type,
        frame: &mut Frame<'a>,
    ) -> Evaluated {
        let operands = self.evaluate_all(operands, frame)?;
        match op.apply(&operands, ty) {
            Ok(value) => {
                // Copying an item costs far less than a step does.
                self.spend(value.children().len() / 4)?;
                Ok(value)
            }
            Err(NoValue::Overflow) => {
                let overflow = Failure::bare(FailureClass::Overflow);
                Err(Jump::End(Ending::Raised(overflow, Vec::new())))
            }
            Err(NoValue::TooLarge) => Err(Jump::Stuck(Stuck::Exhausted)),
            Err(NoValue::Misused) => Err(frame.fault(format_args!("{op:?} of {operands:?}"))),
        }
    }

    fn path(&mut self, place: &'a Place, frame: &mut Frame<'a>) -> Evaluated<Vec<usize>> {
        let mut path = Vec::new();
        for step in &place.steps {
            path.push(match step {
                Step::Part(index) | Step::Payload(_, index) => *index,
                Step::Item(index) => match self.evaluate(index, frame)? {
                    Datum::Int(index) => index.to_usize().unwrap_or(usize::MAX),
                    _ => return Err(frame.fault("an index is no integer")),
                },
            });
        }
        Ok(path)
    }

    fn call(&mut self, name: &str, arguments: &'a [Argument], frame: &mut Frame<'a>) -> Evaluated {
        let mut values = Vec::new();
        let mut places = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            values.push(match argument {
                Argument::Value(value) => self.evaluate(value, frame)?,
                Argument::InOut(place) => {
                    places.push((position, place, self.path(place, frame)?));
                    Datum::UNIT
                }
            });
        }
        // A later argument may change a place, so the places are read last.
        for (position, place, path) in &places {
            let Some(part) = frame.part_mut(place, path) else {
                return Err(frame.fault("it passes a part that does not exist"));
            };
            values[*position] = part.clone();
        }
        let run = self.run(name, values).map_err(Jump::Stuck)?;
        for (position, place, path) in &places {
            frame.write(place, path, run.arguments[*position].clone())?;
        }
        match run.ending {
            Ending::Returned(value) => Ok(value),
            raised => Err(Jump::End(raised)),
        }
    }

    fn choose_arm(
        &mut self,
        subject: &'a Expr,
        arms: &'a [crate::Arm],
        frame: &mut Frame<'a>,
    ) -> Evaluated<Option<&'a Expr>> {
        let Datum::Variant(variant, fields) = self.evaluate(subject, frame)? else {
            return Err(frame.fault("it matches what is no variant"));
        };
        let Some(arm) = arms.iter().find(|arm| arm.variant == variant) else {
            return Ok(None);
        };
        for (binding, field) in arm.bindings.iter().zip(fields) {
            if let Some(local) = binding {
                frame.locals[*local] = Some(field);
            }
        }
        Ok(Some(&arm.body))
    }

    fn for_each(
        &mut self,
        local: usize,
        list: &'a Expr,
        body: &'a Expr,
        frame: &mut Frame<'a>,
    ) -> Evaluated {
        // A range is not made into a list, as a loop may leave a long one early.
        let items: Box<dyn Iterator<Item = Datum>> = match &list.node {
            Node::Apply(Op::Range, ends) => match self.evaluate_all(ends, frame)?.as_slice() {
                [Datum::Int(start), Datum::Int(end)] => {
                    let end: BigInt = end.clone();
                    let all = std::iter::successors(Some(start.clone()), |it| Some(it + 1));
                    Box::new(all.take_while(move |it| *it < end).map(Datum::Int))
                }
                _ => return Err(frame.fault("a range's ends are no integers")),
            },
            _ => {
                let list = self.evaluate(list, frame)?;
                Box::new((0..list.children().len()).map(move |at| list.children()[at].clone()))
            }
        };
        for item in items {
            frame.locals[local] = Some(item);
            self.evaluate(body, frame)?;
        }
        Ok(Datum::UNIT)
    }

    fn attempt(
        &mut self,
        body: &'a Expr,
        failures: &[Arc<Failure>],
        frame: &mut Frame<'a>,
    ) -> Evaluated {
        match self.evaluate(body, frame) {
            Ok(value) => Ok(Datum::Variant(Type::OK, vec![value])),
            Err(Jump::End(Ending::Raised(failure, fields))) => {
                match failures.iter().position(|it| *it == failure) {
                    Some(at) => Ok(Datum::Variant(Type::ERR, vec![Datum::Variant(at, fields)])),
                    None => Err(Jump::End(Ending::Raised(failure, fields))),
                }
            }
            Err(other) => Err(other),
        }
    }
}
