//! Lowers `for` loops and ranges.

use super::lowerer::{Lowered, Lowerer, Role};
use super::terms::constant;
use super::values::{Scope, Value};
use crate::typed::{Term, Variable};
use num_bigint::{BigInt, Sign};
use twinfuzz_ir::{Expr, Node, Op, Type};

/// `first .. step .. last`, whose step is not zero.
struct Range {
    first: Expr,
    step: BigInt,
    last: Expr,
}

fn exact(op: Op, left: Expr, right: Expr) -> Expr {
    Expr::apply(op, [left, right], Type::Int)
}

impl Range {
    /// `operands` are those of `..` or of `.. ..`.
    fn of(operands: Vec<Expr>) -> Lowered<Self> {
        let (first, step, last) = match &operands[..] {
            [first, last] => (first, Some(1.into()), last),
            [first, step, last] => (first, constant(step).cloned(), last),
            _ => return Err("this range".into()),
        };
        if !matches!(first.ty, Type::Int | Type::Fixed(_)) {
            return Err("a range of what are no integers".into());
        }
        let step = step.filter(|it| it.sign() != Sign::NoSign);
        Ok(Self {
            first: first.clone(),
            step: step.ok_or("a range whose step is no constant")?,
            last: last.clone(),
        })
    }

    /// Its list, if its step is one.
    fn as_list(&self) -> Option<Expr> {
        let end = match constant(&self.last) {
            Some(last) => Expr::int(last + 1),
            None => exact(Op::Add, self.last.clone(), Expr::int(1)),
        };
        let ty = Type::list(self.first.ty.clone());
        (self.step == 1.into()).then(|| Expr::apply(Op::Range, [self.first.clone(), end], ty))
    }
}

impl<'a> Lowerer<'a> {
    pub fn count(
        &mut self,
        counter: &Variable,
        is_up: bool,
        parts: &'a [Term],
        scope: &Scope<'a>,
    ) -> Lowered<Expr> {
        let range = Range {
            first: self.data(&parts[0], scope)?,
            step: if is_up { 1 } else { -1 }.into(),
            last: self.data(&parts[1], scope)?,
        };
        self.over_range(range, |this, item| {
            this.round(counter, item, &parts[2], scope)
        })
    }

    pub fn for_each(
        &mut self,
        item: &Variable,
        parts: &'a [Term],
        scope: &Scope<'a>,
    ) -> Lowered<Expr> {
        let round = |this: &mut Self, value| this.round(item, value, &parts[1], scope);
        let items = parts[0].uncoerced();
        if matches!(
            items.callee(),
            Some("Operators.op_Range" | "Operators.op_RangeStep")
        ) {
            let range = Range::of(self.all_data(&items.parts, scope)?)?;
            return self.over_range(range, round);
        }
        let mut items = self.value(items, scope).data()?;
        if items.ty == Type::text() {
            items = self.utf16_units(items)?;
        }
        self.over_list(items, round)
    }

    fn round(
        &mut self,
        variable: &Variable,
        item: Expr,
        body: &'a Term,
        scope: &Scope<'a>,
    ) -> Lowered<Expr> {
        let mut inner = scope.clone();
        self.bind(variable, Value::Data(item), &mut inner);
        self.value(body, &inner).data()
    }

    fn over_list(
        &mut self,
        items: Expr,
        round: impl FnOnce(&mut Self, Expr) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        let ty = items.ty.item().cloned();
        let ty = ty.ok_or_else(|| format!("a loop over `{}`", items.ty))?;
        let local = self.frame.declare("item", ty, Role::Temporary);
        let item = self.frame.read(local);
        let body = self.block(|this| round(this, item))?;
        let node = Node::For(local, Box::new(items), Box::new(body));
        Ok(Expr::new(node, Type::UNIT))
    }

    fn over_range(
        &mut self,
        range: Range,
        round: impl FnOnce(&mut Self, Expr) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        if let Some(list) = range.as_list() {
            return self.over_list(list, round);
        }
        let first = self.frame.settle("first", range.first);
        let step = Expr::int(range.step);
        let distance = exact(Op::Subtract, range.last, first.clone());
        let steps = exact(Op::FloorDivide, distance, step.clone());
        let ends = [Expr::int(0), exact(Op::Add, steps, Expr::int(1))];
        let rounds = Expr::apply(Op::Range, ends, Type::list(Type::Int));
        self.over_list(rounds, |this, done| {
            let ty = first.ty.clone();
            let item = exact(Op::Add, first, exact(Op::Multiply, done, step));
            round(this, Expr::apply(Op::Cast, [item], ty))
        })
    }

    /// The list of a range's numbers. `operands` are those of `..` or of `.. ..`.
    pub fn range(&mut self, operands: Vec<Expr>) -> Lowered<Expr> {
        let range = Range::of(operands)?;
        if let Some(list) = range.as_list() {
            return Ok(list);
        }
        let ty = Type::list(range.first.ty.clone());
        let list = |items| Expr::new(Node::Make(items), ty.clone());
        let numbers = self
            .frame
            .define("numbers", list(Vec::new()), Role::Mutable);
        let filling = self.over_range(range, |this, item| {
            let both = [this.frame.read(numbers), list(vec![item])];
            Ok(Expr::assign(
                numbers,
                Expr::apply(Op::Concat, both, ty.clone()),
            ))
        })?;
        self.frame.emit(filling);
        Ok(self.frame.read(numbers))
    }
}
