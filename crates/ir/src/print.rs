//! Prints a program for people: in the debug log, in messages and in snapshot tests.
//!
//! Locations and the numbers of locals are left out, so moving code does not change the text.

use crate::{Argument, Expr, Failure, Function, ListKind, Literal, Node, Op, Place};
use crate::{Precision, Program, Step, Type, Width};
use std::fmt::{self, Display, Formatter};

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ")
}

impl Display for Width {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Int => write!(f, "int"),
            Self::Fixed(width) => write!(f, "{width}"),
            Self::Char => write!(f, "char"),
            Self::Float(Precision::Single) => write!(f, "f32"),
            Self::Float(Precision::Double) => write!(f, "f64"),
            Self::Tuple(parts) => write!(f, "({})", listed(parts)),
            Self::Record(of) => write!(f, "{}", of.name),
            Self::Enum(of) => write!(f, "{}", of.name),
            Self::Option(content) => write!(f, "Option<{content}>"),
            Self::Result(ok, error) => write!(f, "Result<{ok}, {error}>"),
            Self::List(ListKind::Text, _) => write!(f, "text"),
            Self::List(ListKind::Bytes, _) => write!(f, "bytes"),
            Self::List(kind, item) => write!(f, "{kind:?}<{item}>"),
            Self::Never => write!(f, "never"),
            Self::Opaque(name) => write!(f, "opaque `{name}`"),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name}"),
            None => write!(f, "{:?}", self.class),
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.functions.iter().try_for_each(|it| writeln!(f, "{it}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(|parameter| {
            let mode = if parameter.is_in_out { "inout " } else { "" };
            let ty = &self.locals[parameter.local].ty;
            format!("{mode}{}: {ty}", self.local_name(parameter.local))
        });
        let (parameters, body) = (listed(parameters), self.show(&self.body));
        write!(
            f,
            "fn {}({parameters}) -> {} = {body}",
            self.name, self.result
        )
    }
}

impl Function {
    /// A local's name, with a prime for each earlier one that has the same.
    fn local_name(&self, local: usize) -> String {
        let name = &self.locals[local].name;
        let earlier = self.locals[..local].iter().filter(|it| it.name == *name);
        format!("{name}{}", "'".repeat(earlier.count()))
    }

    fn show_place(&self, place: &Place) -> String {
        let steps = place.steps.iter().map(|step| match step {
            Step::Part(index) => format!(".{index}"),
            Step::Item(index) => format!("[{}]", self.show(index)),
            Step::Payload(variant, field) => format!(".#{variant}.{field}"),
        });
        self.local_name(place.local) + &String::from_iter(steps)
    }

    fn show_arguments(&self, arguments: &[Argument]) -> String {
        listed(arguments.iter().map(|argument| match argument {
            Argument::Value(value) => self.show(value),
            Argument::InOut(place) => format!("inout {}", self.show_place(place)),
        }))
    }

    /// One of this function's expressions, as text.
    pub fn show(&self, expr: &Expr) -> String {
        let show = |expr| self.show(expr);
        let all = |exprs: &[Expr]| listed(exprs.iter().map(|it| self.show(it)));
        match &expr.node {
            Node::Literal(Literal::Bool(flag)) => flag.to_string(),
            Node::Literal(Literal::Int(number)) => number.to_string(),
            Node::Literal(Literal::Float(bits)) => format!("{:?}", f64::from_bits(*bits)),
            Node::Literal(Literal::Text(text)) => format!("{text:?}"),
            Node::Local(local) => self.local_name(*local),
            Node::Make(items) if expr.ty.item().is_some() => format!("[{}]", all(items)),
            Node::Make(parts) => format!("({})", all(parts)),
            Node::Variant(index, fields) => {
                format!("{}({})", variant_name(&expr.ty, *index), all(fields))
            }
            Node::Part(whole, index) => format!("{}.{index}", show(whole)),
            Node::Apply(Op::Wrap(width), only) => format!("Wrap<{width}>({})", all(only)),
            Node::Apply(Op::Checked(width), only) => format!("Checked<{width}>({})", all(only)),
            Node::Apply(op @ (Op::Cast | Op::ToFloat), only) => {
                format!("{op:?}<{}>({})", expr.ty, all(only))
            }
            Node::Apply(op, operands) => format!("{op:?}({})", all(operands)),
            Node::Call(name, arguments) => format!("{name}({})", self.show_arguments(arguments)),
            Node::Assign(place, value) => format!("{} = {}", self.show_place(place), show(value)),
            Node::Block(statements) => braced(statements.iter().map(show)),
            Node::If(condition, then, otherwise) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|it| show(it));
                format!("if {condition} then {then} else {otherwise}")
            }
            Node::Match(subject, arms, otherwise) => {
                let name = |it: &Option<usize>| it.map_or("_".into(), |it| self.local_name(it));
                let arms = arms.iter().map(|arm| {
                    let variant = variant_name(&subject.ty, arm.variant);
                    let bindings = listed(arm.bindings.iter().map(name));
                    format!("{variant}({bindings}) => {}", show(&arm.body))
                });
                let otherwise = otherwise.iter().map(|it| format!("_ => {}", show(it)));
                format!("match {} {}", show(subject), braced(arms.chain(otherwise)))
            }
            Node::For(local, list, body) => {
                let name = self.local_name(*local);
                format!("for {name} in {} do {}", show(list), show(body))
            }
            Node::While(condition, body) => format!("while {} do {}", show(condition), show(body)),
            Node::Labeled(label, body) => format!("label {label}: {}", show(body)),
            Node::Exit(label, value) => format!("exit {label} with {}", show(value)),
            Node::Return(value) => format!("return {}", show(value)),
            Node::Raise(failure, fields) => format!("raise {failure}({})", all(fields)),
            Node::Attempt(body, failures) => {
                format!("attempt {} catching {}", show(body), listed(failures))
            }
            Node::Unknown(unknown) => {
                let arguments = self.show_arguments(&unknown.arguments);
                format!(
                    "unknown<{:?}> `{}`({arguments})",
                    unknown.effect, unknown.code
                )
            }
        }
    }
}

fn braced(lines: impl Iterator<Item = String>) -> String {
    let lines = lines.map(|line| format!("\n{line}").replace('\n', "\n  "));
    format!("{{{}\n}}", String::from_iter(lines))
}

fn variant_name(ty: &Type, index: usize) -> &str {
    let name = match ty {
        Type::Enum(of) => of.variants.get(index).map(|it| it.name.as_str()),
        Type::Option(_) => ["None", "Some"].get(index).copied(),
        _ => ["Ok", "Err"].get(index).copied(),
    };
    name.unwrap_or("?")
}
