//! [`Writer`] writes one function of the claim, and keeps it short by folding what is constant.
//!
//! The expressions that its methods take must be free of effects, as they may be repeated or
//! dropped. Only [`Writer::bind`] takes any.

use std::cell::RefCell;
use std::sync::Arc;
use twinfuzz_ir::{
    Argument, Arm, Effect, EnumType, Expr, Failure, Function, Literal, Local, LocalId, Node, Op,
    Parameter, Program, Type, Unknown, Variant,
};

pub(super) struct Writer {
    locals: RefCell<Vec<Local>>,
    parameters: usize,
}

impl Writer {
    pub fn new(parameters: &[Local]) -> Self {
        Self {
            locals: RefCell::new(parameters.to_vec()),
            parameters: parameters.len(),
        }
    }

    pub fn finish(self, name: &str, body: Expr) -> Function {
        let parameter = |local| Parameter {
            local,
            is_in_out: false,
        };
        Function {
            name: name.into(),
            file: None,
            at: None,
            parameters: (0..self.parameters).map(parameter).collect(),
            locals: self.locals.into_inner(),
            result: body.ty.clone(),
            body,
        }
    }

    pub fn parameters(&self) -> Vec<Expr> {
        (0..self.parameters).map(|local| self.read(local)).collect()
    }

    pub fn declare(&self, name: &str, ty: Type) -> LocalId {
        let mut locals = self.locals.borrow_mut();
        let name = name.to_owned();
        locals.push(Local { name, ty });
        locals.len() - 1
    }

    pub fn read(&self, local: LocalId) -> Expr {
        Expr::local(local, &self.locals.borrow())
    }

    /// Evaluates `value` once, and then what `body` makes of it.
    pub fn bind(&self, name: &str, value: Expr, body: impl FnOnce(Expr) -> Expr) -> Expr {
        if matches!(value.node, Node::Local(_)) {
            return body(value);
        }
        let local = self.declare(name, value.ty.clone());
        sequence(vec![Expr::assign(local, value)], body(self.read(local)))
    }

    /// A match whose arms `arm` makes from each variant's index and fields. Arms that give the same
    /// literal as the last one are joined.
    pub fn by_variant(
        &self,
        subject: &Expr,
        ty: &Type,
        arm: impl Fn(usize, Vec<Expr>) -> Expr,
    ) -> Expr {
        let mut arms = Vec::new();
        for (variant, fields) in subject.ty.variants().into_iter().flatten().enumerate() {
            let declare = |(at, field): (usize, &Type)| {
                self.declare(field_name(&subject.ty, variant, at), field.clone())
            };
            let locals: Vec<_> = fields.into_iter().enumerate().map(declare).collect();
            let body = arm(variant, locals.iter().map(|&it| self.read(it)).collect());
            let read = body.read();
            let bindings = locals.iter().map(|it| read.get(it).copied()).collect();
            arms.push(Arm {
                variant,
                bindings,
                body,
            });
        }
        let mut literals = arms
            .iter()
            .map(|it| &it.body)
            .filter(|it| truth(it).is_some());
        let common = literals.next_back().cloned();
        let is_common = |arm: &Arm| Some(&arm.body) == common.as_ref();
        let count = arms.iter().filter(|arm| is_common(arm)).count();
        if let Some(only) = common.as_ref().filter(|_| count == arms.len()) {
            return only.clone();
        }
        arms.retain(|arm| count < 2 || !is_common(arm));
        let otherwise = common.filter(|_| count >= 2).map(Box::new);
        let node = Node::Match(Box::new(subject.clone()), arms, otherwise);
        Expr::new(node, ty.clone())
    }

    /// Starts from `first`, and gives `step` the result so far with each item.
    pub fn fold(
        &self,
        list: &Expr,
        name: &str,
        first: Expr,
        step: impl FnOnce(Expr, Expr) -> Expr,
    ) -> Expr {
        let result = self.declare(name, first.ty.clone());
        let each = self.for_each(list, |item| {
            Expr::assign(result, step(self.read(result), item))
        });
        Expr::block([Expr::assign(result, first), each, self.read(result)])
    }

    pub fn for_each(&self, list: &Expr, body: impl FnOnce(Expr) -> Expr) -> Expr {
        let is_range = matches!(list.node, Node::Apply(Op::Range, _));
        let name = if is_range { "index" } else { "item" };
        let item = self.declare(name, item_type(list));
        let body = body(self.read(item));
        let node = Node::For(item, Box::new(list.clone()), Box::new(body));
        Expr::new(node, Type::UNIT)
    }

    pub fn every(&self, list: &Expr, test: impl FnOnce(Expr) -> Expr) -> Expr {
        let mut constant = None;
        let folded = self.fold(list, "all", Expr::bool(true), |all, item| {
            let holds = test(item);
            constant = truth(&holds);
            all.and(holds)
        });
        match constant {
            Some(true) => Expr::bool(true),
            Some(false) => is_empty(list),
            None => folded,
        }
    }

    pub fn some(&self, list: &Expr, test: impl FnOnce(Expr) -> Expr) -> Expr {
        self.fold(list, "any", Expr::bool(false), |any, item| {
            any.or(test(item))
        })
    }

    /// The list of type `ty` that has an item for each of `list`.
    pub fn map(&self, list: &Expr, ty: &Type, convert: impl FnOnce(Expr) -> Expr) -> Expr {
        self.fold(list, "items", make(Vec::new(), ty), |items, item| {
            concat(items, make(vec![convert(item)], ty))
        })
    }

    /// The UTF-8 of a text.
    pub fn utf8(&self, text: &Expr) -> Expr {
        let ty = Type::bytes();
        self.fold(text, "bytes", make(Vec::new(), &ty), |bytes, letter| {
            let number = |op, a: Expr, b: u32| Expr::apply(op, [a, Expr::int(b)], Type::Int);
            let byte = |marker: u32, later: u32| {
                let mut bits = number(Op::FloorDivide, letter.clone(), 64_u32.pow(later));
                if marker == 0x80 {
                    bits = number(Op::FloorRemainder, bits, 64);
                }
                cast(number(Op::Add, bits, marker), &item_type(&bytes))
            };
            let encoded = |marker: u32, later: u32| {
                let rest = (0..later).rev().map(|later| byte(0x80, later));
                make([byte(marker, later)].into_iter().chain(rest).collect(), &ty)
            };
            let shorter = [(0x10000, 0xE0, 2), (0x800, 0xC0, 1), (0x80, 0, 0)].into_iter();
            let chosen = shorter.fold(encoded(0xF0, 3), |longer, (end, marker, later)| {
                let fits = Expr::test(Op::Less, [letter.clone(), Expr::int(end)]);
                Expr::branch(fits, encoded(marker, later), longer)
            });
            concat(bytes, chosen)
        })
    }
}

fn field_name(of: &Type, variant: usize, field: usize) -> &str {
    match of {
        Type::Enum(of) => of.variants[variant].fields[field].name.as_deref(),
        Type::Result(..) if variant == Type::ERR => Some("error"),
        _ => None,
    }
    .unwrap_or("value")
}

/// The statements and then `last`, in one block.
pub(super) fn sequence(mut statements: Vec<Expr>, last: Expr) -> Expr {
    match last.node {
        _ if statements.is_empty() => return last,
        Node::Block(later) if !later.is_empty() => statements.extend(later),
        _ => statements.push(last),
    }
    Expr::block(statements)
}

/// The value of a boolean literal.
pub(super) fn truth(expr: &Expr) -> Option<bool> {
    match expr.node {
        Node::Literal(Literal::Bool(flag)) => Some(flag),
        _ => None,
    }
}

pub(super) fn all_of(tests: impl IntoIterator<Item = Expr>) -> Expr {
    chain(tests, true, Expr::and)
}

pub(super) fn any_of(tests: impl IntoIterator<Item = Expr>) -> Expr {
    chain(tests, false, Expr::or)
}

fn chain(
    tests: impl IntoIterator<Item = Expr>,
    neutral: bool,
    join: fn(Expr, Expr) -> Expr,
) -> Expr {
    let mut tests = Vec::from_iter(tests);
    tests.retain(|test| truth(test) != Some(neutral));
    if tests.iter().any(|test| truth(test).is_some()) {
        return Expr::bool(!neutral);
    }
    let joined = tests
        .into_iter()
        .rev()
        .reduce(|later, test| join(test, later));
    joined.unwrap_or(Expr::bool(neutral))
}

pub(super) fn not(test: Expr) -> Expr {
    match truth(&test) {
        Some(flag) => Expr::bool(!flag),
        None => Expr::test(Op::Not, [test]),
    }
}

pub(super) fn equal(a: Expr, b: Expr) -> Expr {
    Expr::test(Op::Equal, [a, b])
}

pub(super) fn at_most(a: Expr, b: Expr) -> Expr {
    Expr::test(Op::LessEqual, [a, b])
}

pub(super) fn float(number: f64, ty: &Type) -> Expr {
    Expr::new(Node::Literal(Literal::Float(number.to_bits())), ty.clone())
}

/// An integer or a float as a float of type `ty`.
pub(super) fn to_float(number: Expr, ty: &Type) -> Expr {
    if number.ty == *ty {
        return number;
    }
    Expr::apply(Op::ToFloat, [number], ty.clone())
}

pub(super) fn cast(value: Expr, ty: &Type) -> Expr {
    if ty.accepts(&value.ty) {
        return value;
    }
    Expr::apply(Op::Cast, [value], ty.clone())
}

pub(super) fn make(parts: Vec<Expr>, ty: &Type) -> Expr {
    Expr::new(Node::Make(parts), ty.clone())
}

pub(super) fn variant(index: usize, fields: Vec<Expr>, ty: &Type) -> Expr {
    Expr::new(Node::Variant(index, fields), ty.clone())
}

/// The parts of a tuple or record.
pub(super) fn parts(whole: &Expr) -> Vec<Expr> {
    if let Node::Make(parts) = &whole.node {
        return parts.clone();
    }
    let count = whole.ty.parts().map_or(0, |parts| parts.len());
    (0..count).map(|at| whole.clone().part(at)).collect()
}

pub(super) fn item_type(list: &Expr) -> Type {
    list.ty.item().cloned().unwrap_or(Type::Never)
}

pub(super) fn length(list: &Expr) -> Expr {
    Expr::apply(Op::Length, [list.clone()], Type::Int)
}

pub(super) fn is_empty(list: &Expr) -> Expr {
    equal(length(list), Expr::int(0))
}

pub(super) fn item(list: &Expr, index: Expr) -> Expr {
    Expr::apply(Op::Index, [list.clone(), index], item_type(list))
}

/// The integers from 0 up to, and without, `end`.
pub(super) fn below(end: Expr) -> Expr {
    Expr::apply(Op::Range, [Expr::int(0), end], Type::list(Type::Int))
}

fn concat(first: Expr, later: Expr) -> Expr {
    let ty = first.ty.clone();
    Expr::apply(Op::Concat, [first, later], ty)
}

pub(super) fn call(function: &Function, arguments: Vec<Expr>) -> Expr {
    let arguments = arguments.into_iter().map(Argument::Value).collect();
    let node = Node::Call(function.name.clone(), arguments);
    Expr::new(node, function.result.clone())
}

/// Catches all that `body` can raise. It is `body` itself if that is nothing.
pub(super) fn catching(body: Expr, program: &Program) -> (Expr, Vec<Arc<Failure>>) {
    let failures = program.failures_of(&body);
    if failures.is_empty() {
        return (body, failures);
    }
    let mut variants: Vec<Variant> = Vec::new();
    for failure in &failures {
        let mut name = failure.to_string();
        while variants.iter().any(|known| known.name == name) {
            name.push('_');
        }
        let fields = failure.fields.clone();
        variants.push(Variant { name, fields });
    }
    let name = "Failure".into();
    let error = Type::Enum(Arc::new(EnumType { name, variants }));
    let ty = Type::Result(Arc::new(body.ty.clone()), Arc::new(error));
    let node = Node::Attempt(Box::new(body), failures.clone());
    (Expr::new(node, ty), failures)
}

/// Stands for what the claim cannot express. A proof gives up if an input reaches it.
pub(super) fn unknown(reason: impl Into<String>, ty: &Type) -> Expr {
    let reason = reason.into();
    let unknown = Unknown {
        code: reason.clone(),
        reason,
        effect: Effect::Any,
        arguments: Vec::new(),
    };
    Expr::new(Node::Unknown(Box::new(unknown)), ty.clone())
}
