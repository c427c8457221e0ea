//! Generates small random programs that use every kind of expression and most operators.

use fastrand::Rng;
use std::sync::Arc;
use twinfuzz_ir::{
    Argument, Arm, Datum, EnumType, Expr, Failure, FailureClass, Function, Literal, Local, Node,
    Op, Parameter, Place, Precision, Program, Rounding, Step, Type, Variant, Width,
};

const SMALL: Width = Width::signed(8);
const WIDE: Width = Width::unsigned(16);
/// Each function's variables: three parameters, and three that it assigns first.
const A: usize = 0;
const B: usize = 1;
const ITEMS: usize = 2;
const X: usize = 3;
const Y: usize = 4;
const EACH: usize = 5;
pub const LONGEST_LIST: usize = 3;

pub struct Generator {
    pub rng: Rng,
    locals: Vec<Local>,
    labels: usize,
    /// Whether the function that is being written may call `helper`.
    may_call: bool,
}

fn int_list() -> Type {
    Type::list(Type::Int)
}

fn int_op(op: Op, operands: impl Into<Vec<Expr>>) -> Expr {
    Expr::apply(op, operands, Type::Int)
}

fn whole(local: usize) -> Place {
    let steps = Vec::new();
    Place { local, steps }
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let types = [
            Type::Fixed(SMALL),
            Type::Fixed(WIDE),
            int_list(),
            Type::Int,
            Type::Int,
            Type::Int,
        ];
        let named = ["a", "b", "items", "x", "y", "each"].into_iter().zip(types);
        Self {
            rng: Rng::with_seed(seed),
            locals: Vec::from_iter(named.map(|(name, ty)| Local {
                name: name.into(),
                ty,
            })),
            labels: 0,
            may_call: false,
        }
    }

    /// Its entry `main` and its `helper` take `(a: i8, b: u16, inout items: List<int>)`.
    pub fn program(&mut self) -> Program {
        self.may_call = false;
        let helper = self.function("helper");
        self.may_call = true;
        Program {
            entry: "main".into(),
            functions: vec![helper, self.function("main")],
            defaults: Vec::new(),
        }
    }

    /// The list's items are from -128 to 127.
    pub fn arguments(&mut self) -> Vec<Datum> {
        let rng = &mut self.rng;
        let b = if rng.bool() {
            rng.u16(..)
        } else {
            rng.u16(..4)
        };
        let length = rng.usize(..=LONGEST_LIST);
        let mut small = || {
            Datum::Int(
                if rng.bool() {
                    rng.i8(..)
                } else {
                    rng.i8(-2..4)
                }
                .into(),
            )
        };
        let items = Datum::list((0..length).map(|_| small()).collect());
        vec![small(), Datum::Int(b.into()), items]
    }

    /// Changes one constant or operator.
    pub fn mutate(&mut self, program: &mut Program) {
        let body = &mut program.functions[self.rng.usize(..2)].body;
        let mut count = 0;
        body.visit(&mut |_| count += 1);
        let mut skipped = self.rng.usize(..count);
        body.visit_mut(&mut |expr| {
            let changed = match &expr.node {
                _ if skipped == usize::MAX => None,
                Node::Literal(Literal::Int(number)) => {
                    Some(Node::Literal(Literal::Int(number + 1)))
                }
                Node::Apply(Op::Less, both) => Some(Node::Apply(Op::LessEqual, both.clone())),
                Node::Apply(Op::Max, both) => Some(Node::Apply(Op::Min, both.clone())),
                Node::Assign(Place { local: X | Y, .. }, value)
                    if !matches!(value.node, Node::Literal(_)) =>
                {
                    Some(Node::Block(Vec::new()))
                }
                _ => None,
            };
            match (changed, skipped) {
                (Some(node), 0) => (expr.node, skipped) = (node, usize::MAX),
                (_, 0 | usize::MAX) => {}
                _ => skipped -= 1,
            }
        });
    }

    fn local(&self, local: usize) -> Expr {
        Expr::local(local, &self.locals)
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn function(&mut self, name: &str) -> Function {
        let mut body = Vec::from([X, Y, EACH].map(|local| Expr::assign(local, Expr::int(local))));
        body.extend((0..3).map(|_| self.statement(2)));
        body.push(int_op(Op::Add, [self.local(X), self.integer(2)]));
        let parameter = |local| Parameter {
            local,
            is_in_out: local == ITEMS,
        };
        Function {
            name: name.into(),
            file: None,
            at: None,
            parameters: [A, B, ITEMS].map(parameter).into(),
            locals: self.locals.clone(),
            result: Type::Int,
            body: Expr::block(body),
        }
    }

    /// An integer from 0 to `count - 1`, where `count` is positive.
    fn below(&mut self, count: Expr, depth: usize) -> Expr {
        int_op(Op::FloorRemainder, [self.integer(depth), count])
    }

    fn leaf(&mut self) -> Expr {
        match self.rng.usize(..8) {
            0 | 1 => Expr::int(self.pick(&[-7, -1, 0, 1, 2, 3, 8, 100, 255, -256])),
            2 => int_op(Op::Length, [self.local(ITEMS)]),
            _ => {
                let local = self.pick(&[A, B, X, Y, EACH]);
                Expr::new(Node::Local(local), Type::Int)
            }
        }
    }

    fn integer(&mut self, depth: usize) -> Expr {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf();
        };
        let a = self.integer(depth);
        let width = self.pick(&[SMALL, WIDE, Width::unsigned(5)]);
        match self.rng.usize(..12) {
            0..=2 => {
                let op = self.pick(&[
                    Op::Add,
                    Op::Subtract,
                    Op::Min,
                    Op::Max,
                    Op::BitAnd,
                    Op::BitOr,
                    Op::BitXor,
                ]);
                int_op(op, [a, self.integer(depth)])
            }
            3 => int_op(Op::Wrap(width), [int_op(Op::Multiply, [a, self.leaf()])]),
            4 => {
                let op = self.pick(&[
                    Op::FloorDivide,
                    Op::FloorRemainder,
                    Op::TruncateDivide,
                    Op::TruncateRemainder,
                ]);
                let divisor = self.leaf();
                let is_zero = Expr::test(Op::Equal, [divisor.clone(), Expr::int(0)]);
                Expr::branch(is_zero, Expr::int(0), int_op(op, [a, divisor]))
            }
            5 => int_op(
                self.pick(&[Op::Negate, Op::Abs, Op::Wrap(width), Op::Checked(width)]),
                [a],
            ),
            6 => {
                let op = self.pick(&[Op::ShiftLeft, Op::ShiftRight, Op::Power]);
                int_op(
                    op,
                    [int_op(Op::Wrap(SMALL), [a]), self.below(Expr::int(3), 0)],
                )
            }
            7 => Expr::branch(self.condition(depth), a, self.leaf()),
            8 => {
                let longer = Expr::new(Node::Make(vec![a]), int_list());
                let list = Expr::apply(Op::Concat, [self.list(0), longer], int_list());
                let length = int_op(Op::Length, [list.clone()]);
                int_op(Op::Index, [list, self.below(length, 0)])
            }
            9 => {
                let digits = Expr::apply(Op::Digits, [int_op(Op::Abs, [a])], Type::text());
                let first = Expr::apply(Op::Index, [digits.clone(), Expr::int(0)], Type::Char);
                int_op(Op::Add, [first, int_op(Op::Length, [digits])])
            }
            10 if self.rng.usize(..4) == 0 => self.through_floats(a),
            _ => a,
        }
    }

    fn through_floats(&mut self, a: Expr) -> Expr {
        let float = Type::Float(Precision::Single);
        let half = Expr::new(
            Node::Literal(Literal::Float(0.5f64.to_bits())),
            float.clone(),
        );
        let converted = Expr::apply(Op::ToFloat, [int_op(Op::Wrap(SMALL), [a])], float.clone());
        let op = self.pick(&[Op::Add, Op::Subtract, Op::Multiply]);
        let rounding = self.pick(&[
            Rounding::Down,
            Rounding::Up,
            Rounding::NearestEven,
            Rounding::NearestAway,
        ]);
        let computed = Expr::apply(op, [converted, half], float.clone());
        let rounded = Expr::apply(Op::Round(rounding), [computed], float);
        Expr::apply(Op::ToInteger, [rounded], Type::Fixed(Width::signed(16)))
    }

    fn list(&mut self, depth: usize) -> Expr {
        let of = |op, operands: Vec<Expr>| Expr::apply(op, operands, int_list());
        let items = self.local(ITEMS);
        let length = int_op(Op::Length, [items.clone()]);
        match self.rng.usize(..7) {
            0 => of(Op::Reverse, vec![items]),
            1 => {
                let start = self.below(int_op(Op::Add, [length.clone(), Expr::int(1)]), 0);
                of(Op::Slice, vec![items, start, length])
            }
            2 => of(Op::Range, vec![Expr::int(1), self.below(Expr::int(4), 0)]),
            3 => of(Op::Repeat, vec![self.leaf(), self.below(Expr::int(3), 0)]),
            4 if depth > 0 => of(Op::Concat, vec![self.list(0), self.list(0)]),
            _ => items,
        }
    }

    fn condition(&mut self, depth: usize) -> Expr {
        if self.rng.usize(..6) == 0 {
            return Expr::test(Op::Equal, [self.list(0), self.list(0)]);
        }
        let op = self.pick(&[
            Op::Less,
            Op::Less,
            Op::LessEqual,
            Op::Greater,
            Op::GreaterEqual,
            Op::NotEqual,
        ]);
        Expr::test(op, [self.integer(depth), self.leaf()])
    }

    fn jump(&mut self) -> Expr {
        let node = match self.rng.usize(..4) {
            0 => Node::Raise(Failure::bare(FailureClass::Panic), Vec::new()),
            _ if self.labels > 0 => {
                Node::Exit(self.rng.usize(..self.labels), Box::new(Expr::unit()))
            }
            _ => Node::Return(Box::new(self.leaf())),
        };
        Expr::new(node, Type::Never)
    }

    fn labeled(&mut self, body: impl FnOnce(&mut Self) -> Expr) -> Expr {
        self.labels += 1;
        let body = Box::new(body(self));
        self.labels -= 1;
        Expr::new(Node::Labeled(self.labels, body), Type::UNIT)
    }

    fn body(&mut self, depth: usize) -> Box<Expr> {
        Box::new(self.labeled(|it| Expr::block([it.statement(depth), it.statement(depth)])))
    }

    fn statement(&mut self, depth: usize) -> Expr {
        let unit = |node| Expr::new(node, Type::UNIT);
        let choice = self.rng.usize(..if depth == 0 { 6 } else { 11 });
        let inner = depth.saturating_sub(1);
        match choice {
            0 => Expr::branch(self.condition(1), self.jump(), Expr::unit()),
            1 if depth == 2 => Expr::assign(ITEMS, self.list(1)),
            2 => {
                let length = int_op(Op::Length, [self.local(ITEMS)]);
                let steps = vec![Step::Item(self.below(length.clone(), 0))];
                let assign = unit(Node::Assign(
                    Place {
                        local: ITEMS,
                        steps,
                    },
                    Box::new(self.leaf()),
                ));
                Expr::branch(
                    Expr::test(Op::Equal, [length, Expr::int(0)]),
                    Expr::unit(),
                    assign,
                )
            }
            6 => Expr::branch(self.condition(1), *self.body(inner), self.statement(inner)),
            7 => self.labeled(|it| unit(Node::For(EACH, Box::new(it.list(0)), it.body(0)))),
            8 => self.labeled(|it| {
                let start = Expr::assign(EACH, it.below(Expr::int(4), 0));
                let goes_on = Box::new(Expr::test(Op::Greater, [it.local(EACH), Expr::int(0)]));
                let count =
                    Expr::assign(EACH, int_op(Op::Subtract, [it.local(EACH), Expr::int(1)]));
                let body = Box::new(Expr::block([count, *it.body(0)]));
                Expr::block([start, unit(Node::While(goes_on, body))])
            }),
            9 => self.attempt(inner),
            10 if self.may_call && depth == 2 => {
                let value = |local| Argument::Value(self.local(local));
                let arguments = vec![value(A), value(B), Argument::InOut(whole(ITEMS))];
                Expr::assign(
                    X,
                    Expr::new(Node::Call("helper".into(), arguments), Type::Int),
                )
            }
            _ => Expr::assign(self.pick(&[X, Y]), self.integer(2)),
        }
    }

    fn attempt(&mut self, depth: usize) -> Expr {
        let failure = Failure::bare(self.pick(&[FailureClass::Overflow, FailureClass::Panic]));
        let (name, fields) = ("Caught".to_owned(), Vec::new());
        let variants = vec![Variant {
            name: name.clone(),
            fields,
        }];
        let caught = Type::Enum(Arc::new(EnumType { name, variants }));
        let ty = Type::Result(Arc::new(Type::UNIT), Arc::new(caught));
        let attempt = Expr::new(Node::Attempt(self.body(depth), vec![failure]), ty);
        let arm = Arm {
            variant: Type::ERR,
            bindings: vec![None],
            body: self.statement(0),
        };
        Expr::new(
            Node::Match(Box::new(attempt), vec![arm], Some(Box::new(Expr::unit()))),
            Type::UNIT,
        )
    }
}
