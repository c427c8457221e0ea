//! Checks that a program is well typed and assigns each variable before it reads it.
//!
//! Everything that reads a program relies on this, so a mistake in a lowering is an error here and
//! not a wrong proof later.

use crate::{Argument, Expr, Function, Label, Literal, LocalId, Node, Op, Place, Program, Step};
use crate::{Effect, Type};
use std::collections::{BTreeSet, HashSet};

type Checked<T = ()> = Result<T, String>;

/// The variables that surely have a value, or `None` where no path leads.
type Assigned = Option<BTreeSet<LocalId>>;

struct Checker<'a> {
    program: &'a Program,
    function: &'a Function,
    assigned: Assigned,
    /// The labels around the present code, each with what its exits so far have assigned.
    labels: Vec<(Label, &'a Type, Assigned)>,
    line: Option<usize>,
}

impl Program {
    /// The error names the first rule that is broken.
    pub fn check(&self) -> Checked {
        let mut names = HashSet::new();
        if let Some(repeated) = self.functions.iter().find(|it| !names.insert(&it.name)) {
            return Err(format!("two functions are called {}", repeated.name));
        }
        let defaults = self.defaults.iter().map(|it| &it.function);
        if let Some(name) = defaults.chain([&self.entry]).find(|it| !names.contains(it)) {
            return Err(format!("there is no function {name}"));
        }
        for function in &self.functions {
            let mut checker = Checker {
                program: self,
                function,
                assigned: Some(function.parameters.iter().map(|it| it.local).collect()),
                labels: Vec::new(),
                line: None,
            };
            let checked = checker.expect(&function.result, &function.body);
            checked.map_err(|problem| match checker.line {
                Some(line) => format!("{}, near line {line}: {problem}", function.name),
                None => format!("{}: {problem}", function.name),
            })?;
        }
        Ok(())
    }
}

fn meet(a: Assigned, b: Assigned) -> Assigned {
    match (a, b) {
        (Some(a), Some(b)) => Some(&a & &b),
        (a, b) => a.or(b),
    }
}

fn require(wanted: &Type, found: &Type) -> Checked {
    if wanted.accepts(found) {
        return Ok(());
    }
    Err(format!("{found} stands where {wanted} is wanted"))
}

impl<'a> Checker<'a> {
    fn expect(&mut self, wanted: &Type, expr: &'a Expr) -> Checked {
        self.check(expr)?;
        if self.assigned.is_none() {
            return Ok(());
        }
        require(wanted, &expr.ty)
    }

    fn expect_all(&mut self, wanted: Option<Vec<&Type>>, exprs: &'a [Expr]) -> Checked {
        let wanted = wanted.filter(|it| it.len() == exprs.len());
        let wanted = wanted.ok_or("the parts are not those of the type")?;
        let mut typed = wanted.into_iter().zip(exprs);
        typed.try_for_each(|(ty, expr)| self.expect(ty, expr))
    }

    fn type_of(&self, local: LocalId) -> Checked<&'a Type> {
        let local = self.function.locals.get(local);
        Ok(&local.ok_or("there is no such variable")?.ty)
    }

    fn read(&self, local: LocalId) -> Checked<&'a Type> {
        let ty = self.type_of(local)?;
        if self
            .assigned
            .as_ref()
            .is_some_and(|it| !it.contains(&local))
        {
            let name = &self.function.locals[local].name;
            return Err(format!("{name} may be read before it has a value"));
        }
        Ok(ty)
    }

    fn bind(&mut self, local: LocalId, value: &Type) -> Checked {
        let ty = self.type_of(local)?;
        if let Some(assigned) = &mut self.assigned {
            assigned.insert(local);
            require(ty, value)?;
        }
        Ok(())
    }

    fn place(&mut self, place: &'a Place) -> Checked<&'a Type> {
        let mut ty = self.read(place.local)?;
        for step in &place.steps {
            let inner = match step {
                Step::Part(index) => ty.parts().and_then(|it| it.get(*index).copied()),
                Step::Item(index) => self.expect(&Type::Int, index).map(|()| ty.item())?,
                Step::Payload(variant, field) => ty
                    .variants()
                    .and_then(|it| it.get(*variant)?.get(*field).copied()),
            };
            ty = inner.ok_or_else(|| format!("{ty} has no such part"))?;
        }
        Ok(ty)
    }

    /// Checks the expression, and that its node gives the type that it claims.
    fn check(&mut self, expr: &'a Expr) -> Checked {
        self.line = expr.at.map(|it| it.line).or(self.line);
        let found = self.node(expr)?;
        if self.assigned.is_some() {
            require(&expr.ty, &found)?;
        }
        if expr.ty == Type::Never {
            self.assigned = None;
        }
        Ok(())
    }

    fn node(&mut self, expr: &'a Expr) -> Checked<Type> {
        let ty = &expr.ty;
        match &expr.node {
            Node::Literal(literal) => return literal_type(literal, ty),
            Node::Local(local) => return self.read(*local).cloned(),
            Node::Make(parts) => {
                let items = ty.item().map(|item| vec![item; parts.len()]);
                self.expect_all(items.or_else(|| ty.parts()), parts)?;
            }
            Node::Variant(index, fields) => {
                let variant = ty.variants().and_then(|it| it.into_iter().nth(*index));
                self.expect_all(variant, fields)?;
            }
            Node::Part(whole, index) => {
                self.check(whole)?;
                let part = whole.ty.parts().and_then(|it| it.get(*index).copied());
                let part = part.or(self.assigned.is_none().then_some(ty));
                return Ok(part.ok_or("there is no such part")?.clone());
            }
            Node::Apply(op, operands) => {
                operands.iter().try_for_each(|it| self.check(it))?;
                let types = Vec::from_iter(operands.iter().map(|it| &it.ty));
                if self.assigned.is_some() && !gives(*op, &types, ty) {
                    let types = Vec::from_iter(types.iter().map(ToString::to_string));
                    return Err(format!("{op:?} of {} is no {ty}", types.join(", ")));
                }
            }
            Node::Call(name, arguments) => return self.call(name, arguments),
            Node::Assign(place, value) => {
                self.check(value)?;
                if place.steps.is_empty() {
                    self.bind(place.local, &value.ty)?;
                } else {
                    require(self.place(place)?, &value.ty)?;
                }
                return Ok(Type::UNIT);
            }
            Node::Block(statements) => {
                statements.iter().try_for_each(|it| self.check(it))?;
                return Ok(statements.last().map_or(Type::UNIT, |it| it.ty.clone()));
            }
            Node::If(condition, then, otherwise) => {
                self.expect(&Type::Bool, condition)?;
                let before = self.assigned.clone();
                self.expect(ty, then)?;
                let after_then = std::mem::replace(&mut self.assigned, before);
                self.expect(ty, otherwise)?;
                self.assigned = meet(after_then, self.assigned.take());
            }
            Node::Match(subject, arms, otherwise) => {
                self.arms(subject, arms, otherwise.as_deref(), ty)?;
            }
            Node::For(_, first, body) | Node::While(first, body) => {
                self.check(first)?;
                let before = self.assigned.clone();
                match (&expr.node, first.ty.item()) {
                    (Node::For(local, ..), Some(item)) => self.bind(*local, item)?,
                    (Node::For(..), None) => require(&Type::list(Type::Never), &first.ty)?,
                    _ => require(&Type::Bool, &first.ty)?,
                }
                self.check(body)?;
                let is_endless = first.node == Node::Literal(Literal::Bool(true));
                self.assigned = before.filter(|_| !is_endless);
                return Ok(Type::UNIT);
            }
            Node::Labeled(label, body) => {
                self.labels.push((*label, ty, None));
                self.expect(ty, body)?;
                let at_exits = self.labels.pop().and_then(|(.., assigned)| assigned);
                self.assigned = meet(at_exits, self.assigned.take());
            }
            Node::Exit(label, value) => {
                let at = self.labels.iter().rposition(|(it, ..)| it == label);
                let at = at.ok_or("an exit is outside its label")?;
                self.expect(self.labels[at].1, value)?;
                self.labels[at].2 = meet(self.labels[at].2.take(), self.assigned.take());
            }
            Node::Return(value) => {
                self.expect(&self.function.result, value)?;
                self.assigned = None;
            }
            Node::Raise(failure, fields) => {
                let types = failure.fields.iter().map(|it| &it.ty);
                self.expect_all(Some(types.collect()), fields)?;
                self.assigned = None;
            }
            Node::Attempt(body, failures) => {
                let Type::Result(ok, error) = ty else {
                    return Err("an attempt is no result".into());
                };
                let fields = failures.iter().map(|it| it.fields.iter().map(|it| &it.ty));
                if error.variants() != Some(fields.map(Vec::from_iter).collect()) {
                    return Err("an attempt's error has other variants than its failures".into());
                }
                let before = self.assigned.clone();
                self.expect(ok, body)?;
                self.assigned = before;
            }
            Node::Unknown(unknown) => {
                for argument in &unknown.arguments {
                    match argument {
                        Argument::Value(value) => self.check(value)?,
                        Argument::InOut(place) => self.place(place).map(drop)?,
                    }
                }
                if unknown.effect == Effect::Message {
                    return Ok(Type::text());
                }
                if *ty == Type::Never && unknown.effect == Effect::Pure {
                    return Err("a pure unknown must give a value".into());
                }
            }
        }
        Ok(ty.clone())
    }

    fn call(&mut self, name: &str, arguments: &'a [Argument]) -> Checked<Type> {
        let callee = self.program.function(name);
        let callee = callee.filter(|it| it.parameters.len() == arguments.len());
        let callee = callee.ok_or_else(|| format!("no function {name} takes these arguments"))?;
        for (parameter, argument) in callee.parameters.iter().zip(arguments) {
            let local = callee.locals.get(parameter.local);
            let wanted = &local.ok_or("a parameter is no variable")?.ty;
            match (argument, parameter.is_in_out) {
                (Argument::Value(value), false) => self.expect(wanted, value)?,
                (Argument::InOut(place), true) => {
                    let found = self.place(place)?;
                    require(wanted, found).and(require(found, wanted))?;
                }
                _ => return Err(format!("{name} takes an argument in another way")),
            }
        }
        Ok(callee.result.clone())
    }

    fn arms(
        &mut self,
        subject: &'a Expr,
        arms: &'a [crate::Arm],
        otherwise: Option<&'a Expr>,
        ty: &Type,
    ) -> Checked {
        self.check(subject)?;
        if self.assigned.is_none() {
            return Ok(());
        }
        let variants = subject.ty.variants().ok_or("it matches what is no enum")?;
        let matched: BTreeSet<_> = arms.iter().map(|arm| arm.variant).collect();
        if matched.len() < arms.len() || (otherwise.is_none() && matched.len() < variants.len()) {
            return Err("a variant has two arms, or none".into());
        }
        let before = self.assigned.clone();
        let mut after = None;
        for arm in arms {
            let fields = variants.get(arm.variant);
            let fields = fields.filter(|it| it.len() == arm.bindings.len());
            let fields = fields.ok_or("an arm does not fit its variant")?;
            for (binding, field) in arm.bindings.iter().zip(fields) {
                binding.map_or(Ok(()), |local| self.bind(local, field))?;
            }
            self.expect(ty, &arm.body)?;
            after = meet(after, std::mem::replace(&mut self.assigned, before.clone()));
        }
        if let Some(otherwise) = otherwise {
            self.expect(ty, otherwise)?;
            after = meet(after, self.assigned.take());
        }
        self.assigned = after;
        Ok(())
    }
}

fn literal_type(literal: &Literal, claimed: &Type) -> Checked<Type> {
    let fits = match (literal, claimed) {
        (Literal::Bool(_), _) => return Ok(Type::Bool),
        (Literal::Text(_), _) => return Ok(Type::text()),
        (Literal::Int(number), _) => {
            let is_within = |(min, max)| min <= *number && *number <= max;
            claimed.is_integer() && claimed.bounds().is_none_or(is_within)
        }
        (Literal::Float(bits), Type::Float(precision)) => {
            let number = f64::from_bits(*bits);
            number.is_nan() || precision.round(number) == number
        }
        (Literal::Float(_), _) => false,
    };
    if !fits {
        return Err(format!("{literal:?} is no {claimed}"));
    }
    Ok(claimed.clone())
}

/// Whether the values of two types are built alike, whatever their integers' widths and their
/// lists' kinds.
fn same_form(a: &Type, b: &Type) -> bool {
    let all = |a: &[&Type], b: &[&Type]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_form(a, b))
    };
    if let (Some(a), Some(b)) = (a.parts(), b.parts()) {
        return all(&a, &b);
    }
    if let (Some(a), Some(b)) = (a.variants(), b.variants()) {
        return a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| all(a, b));
    }
    match (a, b) {
        (Type::List(_, a), Type::List(_, b)) => same_form(a, b),
        (Type::Never, _) | (_, Type::Never) => true,
        _ => (a.is_integer() && b.is_integer()) || a.accepts(b),
    }
}

/// Whether the operator takes such operands, and may claim such a result.
fn gives(op: Op, operands: &[&Type], result: &Type) -> bool {
    let are_integers = |count| operands.len() == count && operands.iter().all(|it| it.is_integer());
    let are_floats = |count| {
        let is_first = |it: &&Type| matches!(it, Type::Float(_)) && *it == operands[0];
        operands.len() == count && operands.iter().all(is_first)
    };
    let on_integers = |count| are_integers(count) && result.is_integer();
    let on_floats = |count| are_floats(count) && result == operands[0];
    let holds = |item: &Type| result.item().is_some_and(|it| it.accepts(item));
    let is_test = *result == Type::Bool;
    match (op, operands) {
        (Op::Not, [Type::Bool]) => is_test,
        (Op::Equal | Op::NotEqual | Op::Same, [a, b]) => {
            is_test && same_form(a, b) && !a.contains(&|it| matches!(it, Type::Opaque(_)))
        }
        (Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual, _) => {
            is_test && (are_integers(2) || are_floats(2))
        }
        (Op::Add | Op::Subtract | Op::Multiply, _) => on_integers(2) || on_floats(2),
        (Op::Negate | Op::Abs, _) => on_integers(1) || on_floats(1),
        (Op::Power, [base @ Type::Float(_), exponent]) => *base == result && exponent.is_integer(),
        (Op::Power | Op::Min | Op::Max | Op::BitAnd | Op::BitOr | Op::BitXor, _)
        | (Op::FloorDivide | Op::FloorRemainder | Op::ShiftLeft | Op::ShiftRight, _)
        | (Op::TruncateDivide | Op::TruncateRemainder, _) => on_integers(2),
        (Op::Wrap(_) | Op::Checked(_), _) => on_integers(1),
        (Op::Cast, [from]) => same_form(from, result),
        (Op::Divide, _) => on_floats(2),
        (Op::SquareRoot | Op::Round(_), _) => on_floats(1),
        (Op::IsNan | Op::IsInfinite | Op::IsSignNegative, _) => is_test && are_floats(1),
        (Op::ToFloat, _) => (are_integers(1) || are_floats(1)) && matches!(result, Type::Float(_)),
        (Op::ToInteger, _) => are_floats(1) && result.is_integer(),
        (Op::Length, [Type::List(..)]) => result.is_integer(),
        (Op::Index, [Type::List(_, item), index]) => index.is_integer() && result.accepts(item),
        (Op::Concat, [Type::List(_, a), Type::List(_, b)]) => holds(a) && holds(b),
        (Op::Slice, [Type::List(_, item), start, end]) => {
            holds(item) && start.is_integer() && end.is_integer()
        }
        (Op::Reverse, [Type::List(_, item)]) => holds(item),
        (Op::Repeat, [item, count]) => holds(item) && count.is_integer(),
        (Op::Range, _) => are_integers(2) && result.item().is_some_and(Type::is_integer),
        (Op::Uncons, [list @ Type::List(_, item)]) => {
            let both = Type::Tuple(vec![(**item).clone(), (*list).clone()]);
            result.accepts(&Type::option(both))
        }
        (Op::Digits, _) => are_integers(1) && *result == Type::text(),
        _ => false,
    }
}
