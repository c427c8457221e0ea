//! Rewrites single nodes whose outcome is plain: needless blocks, labels and casts, and the tests
//! that a model makes of constants.

use super::{Simplifier, definition, integer, is_unit, take};
use num_bigint::BigInt;
use std::collections::{BTreeSet, HashMap};
use twinfuzz_ir::{Arm, Datum, Expr, Label, Literal, LocalId, Node, Op, Type};

/// No list in memory is longer. It serves only to drop a model's guard against a huge allocation.
const LONGEST: u64 = 1 << 36;

type Interval = (BigInt, BigInt);

/// What is known of the variables that are set once.
struct Known {
    writes: Vec<usize>,
    intervals: HashMap<LocalId, Interval>,
}

fn interval(expr: &Expr, known: &Known) -> Option<Interval> {
    let of = |it| interval(it, known);
    let narrow = match &expr.node {
        Node::Literal(Literal::Int(number)) => Some((number.clone(), number.clone())),
        Node::Local(local) => known.intervals.get(local).cloned(),
        Node::Apply(Op::Length, _) => Some((BigInt::ZERO, LONGEST.into())),
        Node::Apply(Op::Cast | Op::Checked(_), only) => of(&only[0]),
        Node::Apply(op @ (Op::Add | Op::Subtract | Op::Multiply), both) => {
            of(&both[0]).zip(of(&both[1])).and_then(|(a, b)| match op {
                Op::Add => Some((a.0 + b.0, a.1 + b.1)),
                Op::Subtract => Some((a.0 - b.1, a.1 - b.0)),
                _ => (a.0 >= BigInt::ZERO && b.0 >= BigInt::ZERO).then(|| (a.0 * b.0, a.1 * b.1)),
            })
        }
        _ => None,
    };
    match (narrow, expr.ty.bounds()) {
        (Some(a), Some(b)) => Some((a.0.max(b.0), a.1.min(b.1))),
        (a, b) => a.or(b),
    }
}

/// The answer to a comparison, if it is the same all over the intervals.
fn decided(op: Op, a: Interval, b: Interval) -> Option<bool> {
    match op {
        Op::Less if a.1 < b.0 || a.0 >= b.1 => Some(a.1 < b.0),
        Op::Greater => decided(Op::Less, b, a),
        Op::GreaterEqual => decided(Op::Less, a, b).map(|it| !it),
        Op::LessEqual => decided(Op::Less, b, a).map(|it| !it),
        Op::Equal | Op::NotEqual if a.1 < b.0 || b.1 < a.0 => Some(op == Op::NotEqual),
        _ => None,
    }
}

/// A boolean that lowering has added, as opposed to one in the user's text.
fn flag(expr: &Expr) -> Option<bool> {
    match expr.node {
        Node::Literal(Literal::Bool(flag)) if expr.at.is_none() => Some(flag),
        _ => None,
    }
}

/// The expressions directly inside whose value becomes its own.
fn last_parts(expr: &mut Expr) -> Vec<&mut Expr> {
    match expr.node {
        Node::Block(_) => Vec::from_iter(expr.children_mut().pop()),
        Node::If(..) | Node::Match(..) => expr.children_mut().split_off(1),
        _ => Vec::new(),
    }
}

/// Whether each way to its end makes a variant there. Those are added to `made`.
fn last_variants(expr: &mut Expr, made: &mut Vec<usize>) -> bool {
    match expr.node {
        _ if expr.ty == Type::Never => true,
        Node::Variant(variant, _) => {
            made.push(variant);
            true
        }
        _ => {
            let parts = last_parts(expr);
            !parts.is_empty() && parts.into_iter().all(|it| last_variants(it, made))
        }
    }
}

/// Replaces the exits to the label that are the last thing that `expr` does.
fn drop_last_exits(expr: &mut Expr, label: Label, ty: &Type) {
    if let Node::Exit(left, value) = &mut expr.node
        && *left == label
    {
        let at = expr.at.or(value.at);
        return *expr = take(value).located(at);
    }
    let mut comes_back = false;
    for child in last_parts(expr) {
        drop_last_exits(child, label, ty);
        comes_back |= child.ty != Type::Never;
    }
    if comes_back && expr.ty == Type::Never {
        expr.ty = ty.clone();
    }
}

/// Splices each block that is a statement into the block around it, with its location.
pub fn flatten_all(expr: &mut Expr) {
    expr.children_mut().into_iter().for_each(flatten_all);
    let Node::Block(statements) = &mut expr.node else {
        return;
    };
    let count = statements.len();
    for (at, statement) in std::mem::take(statements).into_iter().enumerate() {
        match statement.node {
            Node::Block(mut inner)
                if !inner.is_empty()
                    && (at + 1 < count || expr.ty.accepts(&inner[inner.len() - 1].ty)) =>
            {
                inner[0].at = inner[0].at.or(statement.at);
                statements.append(&mut inner);
            }
            _ => statements.push(statement),
        }
    }
}

impl Simplifier<'_> {
    pub(super) fn fold_all(&self, body: &mut Expr) {
        let mut known = Known {
            writes: self.uses(body).writes,
            intervals: HashMap::new(),
        };
        self.fold(body, &mut known);
    }

    fn fold(&self, expr: &mut Expr, known: &mut Known) {
        for child in expr.children_mut() {
            self.fold(child, known);
        }
        if let Some((local, value)) = definition(expr)
            && known.writes[local] == 1
            && !self.is_parameter(local)
        {
            known
                .intervals
                .extend(interval(value, known).map(|it| (local, it)));
        }
        let is_users = expr.at.is_some();
        let folded = match &mut expr.node {
            Node::Block(statements) => self.block(statements, &expr.ty),
            Node::Labeled(label, body) => {
                drop_last_exits(body, *label, &expr.ty);
                let mut is_used = false;
                body.visit(&mut |it| {
                    is_used |= matches!(it.node, Node::Exit(left, _) if left == *label)
                });
                (!is_used).then(|| take(body))
            }
            Node::Assign(place, value) if !self.is_kept[place.local] || value.at.is_none() => {
                match &mut value.node {
                    Node::Block(statements) if statements.len() > 1 => {
                        let mut statements = std::mem::take(statements);
                        let last = Box::new(statements.pop().unwrap_or_else(Expr::unit));
                        statements[0].at = statements[0].at.or(value.at);
                        statements.push(Expr::new(Node::Assign(place.clone(), last), Type::UNIT));
                        Some(Expr::block(statements))
                    }
                    _ => None,
                }
            }
            Node::Part(whole, index)
                if matches!(whole.node, Node::Make(_)) && self.is_pure(whole) =>
            {
                Some(take(whole.children_mut().swap_remove(*index)))
            }
            Node::If(condition, then, otherwise) => {
                match (flag(condition), flag(then), flag(otherwise)) {
                    (Some(is_true), ..) => {
                        Some(Expr::block([take(if is_true { then } else { otherwise })]))
                    }
                    (_, Some(true), Some(false)) => Some(take(condition)),
                    (_, Some(a), Some(b)) if a == b && self.is_pure(condition) => Some(take(then)),
                    _ if [&*then, &*otherwise]
                        .iter()
                        .all(|it| is_unit(it) && it.at.is_none()) =>
                    {
                        Some(Expr::block([take(condition), Expr::unit()]))
                    }
                    _ => None,
                }
            }
            Node::Match(subject, arms, otherwise) => {
                self.choice(subject, arms, otherwise, &expr.ty)
            }
            Node::Apply(op, operands) => {
                self.operation(*op, operands, &expr.ty, (!is_users).then_some(known))
            }
            _ => None,
        };
        if let Some(folded) = folded {
            let at = folded.at.or(expr.at);
            let is_never = expr.ty == Type::Never;
            *expr = folded.located(at);
            if is_never {
                expr.ty = Type::Never;
            }
        }
    }

    fn is_parameter(&self, local: LocalId) -> bool {
        self.parameters.contains(&local)
    }

    fn block(&self, statements: &mut Vec<Expr>, ty: &Type) -> Option<Expr> {
        let mut flat = Vec::new();
        for statement in std::mem::take(statements) {
            match statement.node {
                Node::Block(inner) if statement.at.is_none() && !inner.is_empty() => {
                    flat.extend(inner)
                }
                _ => flat.push(statement),
            }
        }
        let end = flat.iter().position(|it| it.ty == Type::Never);
        flat.truncate(end.map_or(flat.len(), |at| at + 1));
        let last = flat.pop().unwrap_or_else(Expr::unit);
        flat.retain(|it| it.at.is_some() && !is_unit(it) || !self.is_pure(it));
        if !is_unit(&last) || last.at.is_some() || flat.last().is_none_or(|it| it.ty != Type::UNIT)
        {
            flat.push(last);
        }
        *statements = flat;
        match &mut statements[..] {
            [only] if ty.accepts(&only.ty) => Some(take(only)),
            _ => None,
        }
    }

    /// Joins a `Match` with one on the same subject that comes next, and chooses a known variant.
    fn choice(
        &self,
        subject: &mut Expr,
        arms: &mut Vec<Arm>,
        otherwise: &mut Option<Box<Expr>>,
        ty: &Type,
    ) -> Option<Expr> {
        if let Some(next) = otherwise
            && next.at.is_none()
            && let Node::Match(other, more, last) = &mut next.node
            && other.node == subject.node
            && self.is_pure(subject)
        {
            more.retain(|it| arms.iter().all(|arm| arm.variant != it.variant));
            arms.append(more);
            *otherwise = last.take();
        }
        if subject
            .ty
            .variants()
            .is_some_and(|it| it.len() == arms.len())
        {
            *otherwise = None;
        }
        let mut made = Vec::new();
        if !matches!(subject.node, Node::Variant(..)) && last_variants(subject, &mut made) {
            // Each arm is needed at most once, so it can go where its variant is made.
            let arm_of = |variant: &usize| arms.iter().position(|it| it.variant == *variant);
            if BTreeSet::from_iter(made.iter().map(arm_of)).len() == made.len() {
                self.push_choice(subject, arms, otherwise, ty);
                return Some(take(subject));
            }
        }
        let Node::Variant(variant, fields) = &mut subject.node else {
            return None;
        };
        let (bindings, body) = match arms.iter_mut().find(|it| it.variant == *variant) {
            Some(arm) => (arm.bindings.clone(), take(&mut arm.body)),
            None => (vec![None; fields.len()], take(otherwise.as_mut()?)),
        };
        let bound = fields
            .drain(..)
            .zip(bindings)
            .map(|(field, local)| match local {
                Some(local) => Expr::assign(local, field),
                None => field,
            });
        Some(Expr::block(Vec::from_iter(bound.chain([body]))))
    }

    /// Makes the choice at each place where `subject` makes a variant.
    fn push_choice(
        &self,
        subject: &mut Expr,
        arms: &mut Vec<Arm>,
        otherwise: &mut Option<Box<Expr>>,
        ty: &Type,
    ) {
        if subject.ty == Type::Never {
            return;
        }
        if !matches!(subject.node, Node::Variant(..)) {
            subject.ty = ty.clone();
            return last_parts(subject)
                .into_iter()
                .for_each(|it| self.push_choice(it, arms, otherwise, ty));
        }
        if let Some(chosen) = self.choice(subject, arms, otherwise, ty) {
            *subject = chosen.located(subject.at);
        }
    }

    /// The user's own operators get no `known`, and are not computed.
    fn operation(
        &self,
        op: Op,
        operands: &mut [Expr],
        ty: &Type,
        known: Option<&mut Known>,
    ) -> Option<Expr> {
        if let (Op::Cast, [only]) = (op, &mut *operands) {
            let takes_any_type = match &only.node {
                Node::Apply(Op::Cast | Op::Slice | Op::Concat | Op::Reverse | Op::Repeat, _)
                | Node::Make(_) => {
                    only.ty.item() == ty.item() && ty.item().is_some() || only.ty.is_integer()
                }
                Node::Apply(op, _) => only.ty == Type::Int && *op != Op::Index,
                _ => integer(only).is_some(),
            };
            if only.ty == *ty || takes_any_type {
                let retyped = Expr {
                    ty: ty.clone(),
                    ..take(only)
                };
                return Some(match retyped.node {
                    Node::Apply(Op::Cast, mut inner) if inner[0].ty == *ty => inner.remove(0),
                    _ => retyped,
                });
            }
            return None;
        }
        // These operators take lists of every kind.
        if matches!(
            op,
            Op::Length | Op::Index | Op::Slice | Op::Concat | Op::Reverse
        ) {
            for operand in operands.iter_mut() {
                if let Node::Apply(Op::Cast, inner) = &mut operand.node
                    && operand
                        .ty
                        .item()
                        .is_some_and(|it| inner[0].ty.item() == Some(it))
                {
                    *operand = inner.remove(0);
                }
            }
        }
        let known = &*known?;
        let literal = |it: &Expr| match &it.node {
            Node::Literal(literal) => Some(Datum::of_literal(literal)),
            _ => None,
        };
        if let Some(data) = operands.iter().map(literal).collect::<Option<Vec<_>>>() {
            return match op.apply(&data, ty) {
                Ok(Datum::Bool(flag)) => Some(Expr::bool(flag)),
                Ok(Datum::Int(number))
                    if ty
                        .bounds()
                        .is_none_or(|(min, max)| min <= number && number <= max) =>
                {
                    Some(Expr {
                        ty: ty.clone(),
                        ..Expr::int(number)
                    })
                }
                _ => None,
            };
        }
        match (op, operands) {
            (Op::Add | Op::Subtract, [only, zero])
                if integer(zero) == Some(&BigInt::ZERO) && ty.accepts(&only.ty) =>
            {
                Some(take(only))
            }
            (_, [a, b]) if *ty == Type::Bool && self.is_pure(a) && self.is_pure(b) => {
                decided(op, interval(a, known)?, interval(b, known)?).map(Expr::bool)
            }
            _ => None,
        }
    }
}
