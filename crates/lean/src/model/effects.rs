//! What each function of a program can do beside giving a value: fail, and change an argument.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use twinfuzz_ir::{
    Argument, EnumType, Expr, Failure, FailureClass, Function, Literal, Node, Op, Program, Type,
    Variant,
};

/// The failure of a model that divides by zero over the reals, where the code would go on with an
/// infinity or NaN. Nothing catches it, so a theorem must show that no input gets there.
pub fn not_finite() -> Arc<Failure> {
    Arc::new(Failure {
        class: FailureClass::Panic,
        name: Some("notFinite".into()),
        fields: Vec::new(),
    })
}

pub struct Effects {
    /// The variants of `failure_type`.
    pub failures: Vec<Arc<Failure>>,
    pub failure_type: Type,
    of_functions: BTreeMap<String, Summary>,
}

#[derive(Clone, Default, PartialEq)]
struct Summary {
    /// The failures that it may raise and not catch, by their index.
    escaping: BTreeSet<usize>,
    /// The positions of the in-out parameters that it may assign.
    changed: Vec<usize>,
}

/// The failure that this node itself may raise.
fn raised_by(expr: &Expr) -> Option<Arc<Failure>> {
    match &expr.node {
        Node::Raise(failure, _) => Some(failure.clone()),
        Node::Apply(Op::Checked(_), _) => Some(Failure::bare(FailureClass::Overflow)),
        Node::Apply(Op::Divide, operands) if !is_nonzero(&operands[1]) => Some(not_finite()),
        _ => None,
    }
}

pub fn is_nonzero(divisor: &Expr) -> bool {
    match &divisor.node {
        Node::Literal(Literal::Float(bits)) => f64::from_bits(*bits) != 0.0,
        Node::Literal(Literal::Int(number)) => *number != 0.into(),
        Node::Apply(Op::ToFloat | Op::Negate, operands) => is_nonzero(&operands[0]),
        _ => false,
    }
}

fn variant_of(failure: &Failure) -> Variant {
    let unnamed = match failure.class {
        FailureClass::Error => "error",
        FailureClass::Accident => "accident",
        FailureClass::Panic => "panic",
        FailureClass::Overflow => "overflow",
    };
    Variant {
        name: failure.name.as_deref().unwrap_or(unnamed).to_owned(),
        fields: failure.fields.clone(),
    }
}

impl Effects {
    pub fn of(program: &Program) -> Self {
        let mut failures = Vec::new();
        for function in &program.functions {
            function.body.visit(&mut |expr| {
                failures.extend(raised_by(expr).filter(|it| !failures.contains(it)));
            });
        }
        let failure_type = Type::Enum(Arc::new(EnumType {
            name: "Failure".into(),
            variants: failures.iter().map(|it| variant_of(it)).collect(),
        }));
        let blank = |it: &Function| (it.name.clone(), Summary::default());
        let mut effects = Self {
            failures,
            failure_type,
            of_functions: program.functions.iter().map(blank).collect(),
        };
        loop {
            let summarized = |it: &Function| (it.name.clone(), effects.summarize(it));
            let next = program.functions.iter().map(summarized).collect();
            if next == effects.of_functions {
                return effects;
            }
            effects.of_functions = next;
        }
    }

    pub fn can_fail(&self, function: &str) -> bool {
        !self.of_functions[function].escaping.is_empty()
    }

    pub fn changed(&self, function: &str) -> &[usize] {
        &self.of_functions[function].changed
    }

    /// Whether it is written in the monad `Except`. One that changes an argument is not, as it
    /// gives that back also when it fails.
    pub fn is_monadic(&self, function: &str) -> bool {
        self.can_fail(function) && self.changed(function).is_empty()
    }

    pub fn index_of(&self, failure: &Failure) -> Option<usize> {
        self.failures.iter().position(|it| **it == *failure)
    }

    /// A value or a failure.
    pub fn fallible(&self, value: Type) -> Type {
        Type::Result(Arc::new(value), Arc::new(self.failure_type.clone()))
    }

    /// The type of what a function gives, without the arguments that it changes.
    pub fn ending(&self, function: &Function) -> Type {
        if self.can_fail(&function.name) {
            self.fallible(function.result.clone())
        } else {
            function.result.clone()
        }
    }

    /// The type of a call in Lean: the ending, and then each argument that may have changed.
    pub fn outcome(&self, function: &Function) -> Type {
        let changed = self.changed(&function.name);
        if changed.is_empty() {
            return self.ending(function);
        }
        let argument = |&at: &usize| function.locals[function.parameters[at].local].ty.clone();
        let parts = [self.ending(function)].into_iter();
        Type::Tuple(parts.chain(changed.iter().map(argument)).collect())
    }

    fn summarize(&self, function: &Function) -> Summary {
        let mut assigned = BTreeSet::new();
        function.body.visit(&mut |expr| match &expr.node {
            Node::Call(name, arguments) => {
                for &at in self.changed(name) {
                    if let Argument::InOut(place) = &arguments[at] {
                        assigned.insert(place.local);
                    }
                }
            }
            Node::Assign(place, _) => assigned.extend([place.local]),
            Node::For(local, ..) => assigned.extend([*local]),
            Node::Match(_, arms, _) => {
                assigned.extend(arms.iter().flat_map(|arm| &arm.bindings).flatten());
            }
            _ => assigned.extend(expr.in_out_places().map(|place| place.local)),
        });
        let parameters = function.parameters.iter().enumerate();
        let changed = parameters.filter(|(_, it)| it.is_in_out && assigned.contains(&it.local));
        Summary {
            escaping: self.escaping(&function.body),
            changed: changed.map(|(at, _)| at).collect(),
        }
    }

    /// The failures that may leave an expression, by their index.
    pub fn escaping(&self, expr: &Expr) -> BTreeSet<usize> {
        let children = expr.children().into_iter();
        let mut all = BTreeSet::from_iter(children.flat_map(|it| self.escaping(it)));
        match &expr.node {
            Node::Call(name, _) => all.extend(&self.of_functions[name].escaping),
            Node::Attempt(_, caught) => all.retain(|&it| !caught.contains(&self.failures[it])),
            _ => all.extend(raised_by(expr).and_then(|it| self.index_of(&it))),
        }
        all
    }
}
