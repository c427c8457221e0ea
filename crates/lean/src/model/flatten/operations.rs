//! Flattens operators, calls and assignments.

use super::super::effects::{is_nonzero, not_finite};
use super::super::flow::{Block, End, Kind, Pattern, Step, Term};
use super::{Flattener, Flow, Handler};
use twinfuzz_ir::{Argument, Expr, Literal, LocalId, Op, Place, Type};

/// A place whose indices have been evaluated.
struct Path<'a> {
    place: &'a Place,
    indices: Vec<Term>,
}

impl Flattener<'_> {
    pub(super) fn apply(&mut self, op: Op, exprs: &[Expr], ty: Type) -> Flow {
        let mut operands = self.values(exprs)?;
        let first = operands[0].ty.clone();
        let zero = Term::literal(Literal::Float(0), first.clone());
        Ok(match op {
            Op::Checked(width) => {
                let number = self.repeatable(operands.remove(0));
                let outcome = self.effects.fallible(Type::UNIT);
                self.bind(
                    Term::new(Kind::Check(width), [number.clone()], outcome),
                    None,
                )?;
                Term::apply(Op::Cast, [number], ty)
            }
            Op::Divide if !is_nonzero(&exprs[1]) => {
                let divisor = self.repeatable(operands.remove(1));
                let is_zero = Term::apply(Op::Equal, [divisor.clone(), zero], Type::Bool);
                self.scope(&Type::UNIT, None, |this, (target, _)| {
                    let failed = this.block(|this| Ok(this.raise(&not_finite(), Vec::new())));
                    Ok(End::If(
                        is_zero,
                        Box::new([failed, Block::of(End::Jump(target))]),
                    ))
                })?;
                Term::apply(op, [operands.remove(0), divisor], ty)
            }
            Op::SquareRoot | Op::Round(_) | Op::ToInteger => {
                self.check_type(&first);
                let what = if op == Op::SquareRoot {
                    "a square root"
                } else {
                    "rounding"
                };
                return Err(self.refuse(format!("{what}, which an ordered field does not have")));
            }
            Op::IsNan | Op::IsInfinite => Term::bool(false),
            Op::IsSignNegative => Term::apply(Op::Less, [operands.remove(0), zero], ty),
            Op::ToFloat if !first.is_integer() => operands.remove(0),
            Op::Not => match operands[0].as_bool() {
                Some(flag) => Term::bool(!flag),
                None => Term::apply(op, operands, ty),
            },
            _ => Term::apply(op, operands, ty),
        })
    }

    /// The value of a term that may be a failure.
    fn bind(&mut self, outcome: Term, wanted: Option<LocalId>) -> Flow {
        let Type::Result(ty, failure) = outcome.ty.clone() else {
            unreachable!("what may fail is a result");
        };
        let is_exact = !ty.contains(&|it| *it == Type::Never);
        let mut variable = wanted.filter(|_| is_exact);
        if *ty == Type::UNIT {
            variable = None;
        } else if variable.is_none() {
            variable = Some(self.temporary("value", (*ty).clone()));
        }
        if let Handler::Monad = self.handler {
            self.push(Step::Bind(variable, outcome));
        } else {
            let failure = match self.handler {
                Handler::Jump(_, variable) => variable,
                _ => self.temporary("failure", (*failure).clone()),
            };
            self.scope(&Type::UNIT, None, |this, (target, _)| {
                let failed = this.arm(Pattern::Variant(Type::ERR), [Some(failure)], |this| {
                    Ok(this.fail(this.local(failure)))
                });
                let fine = this.arm(Pattern::Variant(Type::OK), [variable], |_| {
                    Ok(End::Jump(target))
                });
                Ok(End::Match(outcome, vec![failed, fine]))
            })?;
        }
        Ok(variable.map_or_else(Term::unit, |it| self.local(it)))
    }

    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &[Argument],
        wanted: Option<LocalId>,
    ) -> Flow {
        let ending = self.ending_of_call(name, arguments)?;
        if self.effects.can_fail(name) {
            return self.bind(ending, wanted);
        }
        Ok(ending)
    }

    /// The call's value, inside a result if it can fail.
    pub(super) fn ending_of_call(&mut self, name: &str, arguments: &[Argument]) -> Flow {
        let (effects, program) = (self.effects, self.program);
        let callee = program.function(name).expect("the program was checked");
        let exprs = arguments.iter().flat_map(|argument| match argument {
            Argument::Value(value) => vec![value],
            Argument::InOut(place) => indices_of(place),
        });
        let mut terms = self.values(exprs)?.into_iter();
        let (mut operands, mut paths) = (Vec::new(), Vec::new());
        for (at, argument) in arguments.iter().enumerate() {
            let Argument::InOut(place) = argument else {
                operands.extend(terms.next());
                continue;
            };
            // An index may read a variable that the call changes.
            let indices = terms.by_ref().take(indices_of(place).len());
            let indices = Vec::from_iter(indices.map(|it| self.saved(it)));
            let path = Path { place, indices };
            operands.extend(self.along(&path).pop());
            if effects.changed(name).contains(&at) {
                paths.push(path);
            }
        }
        if self.flat.problem.is_none() {
            self.flat.calls.push((name.to_owned(), self.line));
        }
        let mut ending = Term::new(
            Kind::Call(name.to_owned()),
            operands,
            effects.outcome(callee),
        );
        if !paths.is_empty() {
            ending = self.write_back(ending, &paths);
        }
        Ok(ending)
    }

    /// Puts the arguments that a call gives back in their places, and gives its ending.
    fn write_back(&mut self, call: Term, paths: &[Path<'_>]) -> Term {
        let types = call.ty.parts().expect("it gives a tuple");
        let mut parts = vec![self.temporary("ending", types[0].clone())];
        for (path, ty) in paths.iter().zip(&types[1..]) {
            parts.push(match path.place.steps[..] {
                [] => path.place.local,
                _ => self.temporary("changed", (*ty).clone()),
            });
        }
        self.push(Step::Unpack(parts.clone(), call));
        for (path, &part) in paths.iter().zip(&parts[1..]) {
            self.write(path, self.local(part));
        }
        self.local(parts[0])
    }

    pub(super) fn assign(&mut self, place: &Place, value: &Expr) -> Flow {
        if place.steps.is_empty() {
            let value = self.value_for(value, Some(place.local))?;
            self.set(place.local, value);
        } else {
            let mut indices = self.values([value].into_iter().chain(indices_of(place)))?;
            let value = indices.remove(0);
            self.write(&Path { place, indices }, value);
        }
        Ok(Term::unit())
    }

    /// The variable of a place, and then what each step of it leads to.
    fn along(&self, path: &Path<'_>) -> Vec<Term> {
        let mut indices = path.indices.iter().cloned();
        let mut all = vec![self.local(path.place.local)];
        for step in &path.place.steps {
            let whole = all[all.len() - 1].clone();
            all.push(match step {
                twinfuzz_ir::Step::Part(index) => whole.part(*index),
                twinfuzz_ir::Step::Item(_) => {
                    let ty = whole.ty.item().expect("the program was checked").clone();
                    let operands = [whole].into_iter().chain(indices.next());
                    Term::apply(Op::Index, Vec::from_iter(operands), ty)
                }
                twinfuzz_ir::Step::Payload(variant, field) => {
                    let variants = whole.ty.variants().expect("the program was checked");
                    let ty = variants[*variant][*field].clone();
                    Term::new(Kind::Payload(*variant, *field), [whole], ty)
                }
            });
        }
        all
    }

    fn write(&mut self, path: &Path<'_>, mut value: Term) {
        let wholes = self.along(path);
        for pair in wholes.windows(2).rev() {
            let (whole, part) = (pair[0].clone(), &pair[1]);
            let ty = whole.ty.clone();
            value = match part.kind {
                Kind::Part(index) => {
                    let count = ty.parts().map_or(0, |it| it.len());
                    let mut parts = Vec::from_iter((0..count).map(|at| whole.clone().part(at)));
                    parts[index] = value;
                    Term::new(Kind::Make, parts, ty)
                }
                Kind::Payload(variant, field) => {
                    Term::new(Kind::WithPayload(variant, field), [whole, value], ty)
                }
                _ => Term::new(Kind::WithItem, [whole, part.operands[1].clone(), value], ty),
            };
        }
        self.set(path.place.local, value);
    }
}

fn indices_of(place: &Place) -> Vec<&Expr> {
    let indices = place.steps.iter().filter_map(|step| match step {
        twinfuzz_ir::Step::Item(index) => Some(index),
        _ => None,
    });
    indices.collect()
}
