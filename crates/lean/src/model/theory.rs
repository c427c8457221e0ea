//! Prepares a theory's program for Lean: one type for all failures, and a function for each
//! hypothesis and each conclusion of the theorems.

use super::effects::Effects;
use super::names::is_in_claim;
use std::sync::Arc;
use twinfuzz_ir::{
    Argument, Arm, Expr, Failure, Function, Literal, Local, Node, Op, Program, Type,
};
use twinfuzz_side::assistant::Theory;

/// No list in a machine's memory is longer.
const LONGEST_LIST: u64 = 1 << 48;
/// The theorem for all that is claimed and has no name of its own.
const OTHER_CLAIMS: &str = "well_defined";

/// Each name is that of a function in `program` which takes the input's parts.
pub struct Outline {
    pub program: Program,
    pub hypotheses: Vec<String>,
    /// Each theorem's name, and the function for what it concludes.
    pub theorems: Vec<(String, String)>,
    /// For each side, a function that calls its run.
    pub runs: Vec<String>,
    /// The enums that the type of all failures has replaced, each with its failures.
    pub replaced: Vec<(Type, Vec<Arc<Failure>>)>,
}

fn conjuncts(test: &Expr) -> Vec<&Expr> {
    match &test.node {
        Node::Literal(Literal::Bool(true)) => Vec::new(),
        Node::If(first, second, no) if no.node == Node::Literal(Literal::Bool(false)) => {
            [conjuncts(first), conjuncts(second)].concat()
        }
        _ => vec![test],
    }
}

fn all_of(tests: Vec<Expr>) -> Expr {
    let joined = tests
        .into_iter()
        .rev()
        .reduce(|later, test| test.and(later));
    joined.unwrap_or(Expr::bool(true))
}

impl Outline {
    pub fn of(theory: &Theory<'_>) -> Self {
        let mut program = theory.program.clone();
        let replaced = share_failures(&mut program);
        let function = |name| program.function(name).expect("the theory has it").clone();
        let (domain, claim) = (function(theory.domain), function(&program.entry));
        let runs = Vec::from_iter(theory.runs.iter().map(|it| function(it)));
        let mut ranges = Ranges {
            locals: domain.locals.clone(),
            longest: longest_list(&program),
        };
        let parameters = Vec::from_iter(
            domain
                .parameters
                .iter()
                .map(|it| Expr::local(it.local, &domain.locals)),
        );
        let in_range = Vec::from_iter(parameters.iter().flat_map(|it| ranges.tests(it)));
        let domain = Function {
            locals: ranges.locals,
            ..domain
        };
        let mut add = |name: String, like: &Function, body: Expr| {
            let result = body.ty.clone();
            program.functions.push(Function {
                name: name.clone(),
                result,
                body,
                ..like.clone()
            });
            name
        };

        let tests = in_range.iter().chain(conjuncts(&domain.body));
        let hypothesis = |(number, test): (usize, &Expr)| {
            add(format!("hypothesis{number}"), &domain, test.clone())
        };
        let hypotheses = (1..).zip(tests).map(hypothesis).collect();
        let mut claimed = conjuncts(&claim.body);
        let mut theorems = Vec::new();
        for (function, theorem) in theory.theorems {
            let is_it =
                |it: &mut &Expr| matches!(&it.node, Node::Call(name, _) if name == function);
            let tests = Vec::from_iter(claimed.extract_if(.., is_it).cloned());
            theorems.extend((!tests.is_empty()).then_some((*theorem, tests)));
        }
        theorems.extend(
            (!claimed.is_empty()).then(|| (OTHER_CLAIMS, claimed.into_iter().cloned().collect())),
        );
        let theorem = |(name, tests): (&str, _)| {
            (
                name.to_owned(),
                add(format!("{name}_holds"), &claim, all_of(tests)),
            )
        };
        let theorems = theorems.into_iter().map(theorem).collect();
        let run = |run: &Function| {
            let arguments = parameters.iter().cloned().map(Argument::Value).collect();
            let call = Expr::new(Node::Call(run.name.clone(), arguments), run.result.clone());
            add(format!("{}_once", run.name), &domain, call)
        };
        let runs = runs.iter().map(run).collect();
        Self {
            program,
            hypotheses,
            theorems,
            runs,
            replaced,
        }
    }
}

/// The bound that the sides' fixed widths take the length of a list to keep, if they count items.
fn longest_list(program: &Program) -> Option<num_bigint::BigInt> {
    let (mut has_width, mut counts, mut longest) = (false, false, LONGEST_LIST.into());
    for function in program.functions.iter().filter(|it| !is_in_claim(it)) {
        let (mut has_loop, mut has_check) = (false, false);
        function.body.visit(&mut |expr| {
            has_width |= matches!(expr.ty, Type::Fixed(width) if width.bits >= 32);
            has_loop |= matches!(expr.node, Node::For(..));
            has_check |= matches!(expr.node, Node::Apply(Op::Checked(width), _) if !width.signed && width.bits >= 64);
            if let Node::Apply(Op::Length, _) = expr.node {
                counts = true;
                longest = expr.ty.bounds().map(|it| it.1).into_iter().fold(std::mem::take(&mut longest), Ord::min);
            }
        });
        counts |= has_loop && has_check;
    }
    (has_width && counts).then_some(longest)
}

/// Writes the tests for what a type says of its values and Lean's type does not.
struct Ranges {
    locals: Vec<Local>,
    longest: Option<num_bigint::BigInt>,
}

impl Ranges {
    fn declare(&mut self, name: &str, ty: &Type) -> (usize, Expr) {
        self.locals.push(Local {
            name: name.into(),
            ty: ty.clone(),
        });
        let local = self.locals.len() - 1;
        (local, Expr::local(local, &self.locals))
    }

    fn tests(&mut self, value: &Expr) -> Vec<Expr> {
        let at_most = |a, b| Expr::test(Op::LessEqual, [a, b]);
        if let Some((min, max)) = value.ty.bounds() {
            return vec![
                at_most(Expr::int(min), value.clone()),
                at_most(value.clone(), Expr::int(max)),
            ];
        }
        if let Some(parts) = value.ty.parts() {
            return (0..parts.len())
                .flat_map(|at| self.tests(&value.clone().part(at)))
                .collect();
        }
        if let Some(item) = value.ty.item() {
            let length = Expr::apply(Op::Length, [value.clone()], Type::Int);
            let mut tests = Vec::from_iter(
                self.longest
                    .clone()
                    .map(|it| at_most(length, Expr::int(it))),
            );
            let (local, item) = self.declare("item", item);
            let inner = self.tests(&item);
            if !inner.is_empty() {
                let (all, so_far) = self.declare("all", &Type::Bool);
                let round = Expr::assign(all, so_far.clone().and(all_of(inner)));
                let each = Expr::new(
                    Node::For(local, value.clone().into(), round.into()),
                    Type::UNIT,
                );
                tests.push(Expr::block([
                    Expr::assign(all, Expr::bool(true)),
                    each,
                    so_far,
                ]));
            }
            return tests;
        }
        let mut arms = Vec::new();
        for (variant, fields) in value.ty.variants().into_iter().flatten().enumerate() {
            let fields = Vec::from_iter(fields.into_iter().map(|it| self.declare("field", it)));
            let body = all_of(fields.iter().flat_map(|it| self.tests(&it.1)).collect());
            let bindings = fields.iter().map(|it| Some(it.0)).collect();
            arms.push(Arm {
                variant,
                bindings,
                body,
            });
        }
        if arms.iter().all(|it| conjuncts(&it.body).is_empty()) {
            return Vec::new();
        }
        vec![Expr::new(
            Node::Match(value.clone().into(), arms, None),
            Type::Bool,
        )]
    }
}

/// Where the claim catches all that a side can raise, it has an enum of its own for that. This puts
/// the type of all failures in its place, so that the claim can match on a model's own result.
fn share_failures(program: &mut Program) -> Vec<(Type, Vec<Arc<Failure>>)> {
    let effects = Effects::of(program);
    let (mut replaced, mut kept) = (Vec::<(Type, Vec<_>)>::new(), Vec::new());
    for function in &program.functions {
        let is_claim = is_in_claim(function);
        function
            .body
            .visit(&mut |expr| match (&expr.node, &expr.ty) {
                (Node::Attempt(body, caught), Type::Result(_, error)) if is_claim => {
                    let is_other = replaced.iter().any(|it| it.0 == **error && it.1 != *caught);
                    if is_other || *caught != program.failures_of(body) {
                        kept.push((**error).clone());
                    }
                    replaced.push(((**error).clone(), caught.clone()));
                }
                (Node::Variant(..), Type::Enum(_)) => kept.push(expr.ty.clone()),
                _ => {}
            });
        kept.extend(
            function
                .locals
                .iter()
                .filter(|_| !is_claim)
                .map(|it| it.ty.clone()),
        );
    }
    replaced.retain(|(ty, _)| !kept.iter().any(|it| it.contains(&|it| it == ty)));
    let failures_of = |ty: &Type| replaced.iter().find(|it| it.0 == *ty).map(|it| &it.1);
    let retype = |ty: &mut Type| {
        *ty = substituted(ty, &|it| {
            failures_of(it).map(|_| effects.failure_type.clone())
        })
    };
    for function in program.functions.iter_mut().filter(|it| is_in_claim(it)) {
        function.locals.iter_mut().for_each(|it| retype(&mut it.ty));
        retype(&mut function.result);
        function.body.visit_mut(&mut |expr| {
            match (&mut expr.node, &expr.ty) {
                (Node::Attempt(_, caught), Type::Result(_, error))
                    if failures_of(error).is_some() =>
                {
                    caught.clone_from(&effects.failures);
                }
                (Node::Match(subject, arms, otherwise), ty) => {
                    if let Some(failures) = failures_of(&subject.ty) {
                        rematch(arms, otherwise, ty, failures, &effects);
                    }
                }
                _ => {}
            }
            retype(&mut expr.ty);
        });
    }
    replaced
}

/// Makes the arms for `failures` those of a match on the type of all failures. No run gives another
/// one, unless it divides a real by zero, which the theorem rules out by itself.
fn rematch(
    arms: &mut Vec<Arm>,
    otherwise: &mut Option<Box<Expr>>,
    ty: &Type,
    failures: &[Arc<Failure>],
    effects: &Effects,
) {
    let refused = match ty {
        Type::Bool => Expr::bool(false),
        _ => Expr::new(Node::Block(Vec::new()), Type::Never),
    };
    for (variant, failure) in failures.iter().enumerate() {
        if let Some(body) = otherwise
            .as_deref()
            .filter(|_| arms.iter().all(|it| it.variant != variant))
        {
            let bindings = vec![None; failure.fields.len()];
            arms.push(Arm {
                variant,
                bindings,
                body: body.clone(),
            });
        }
    }
    arms.retain(|arm| arm.body != refused);
    for arm in arms {
        arm.variant = effects
            .index_of(&failures[arm.variant])
            .expect("something raises it");
    }
    *otherwise = Some(Box::new(refused));
}

/// An enum of failures is only ever inside results and tuples.
fn substituted(ty: &Type, new: &impl Fn(&Type) -> Option<Type>) -> Type {
    let inner = |it: &Type| substituted(it, new);
    new(ty).unwrap_or_else(|| match ty {
        Type::Tuple(parts) => Type::Tuple(parts.iter().map(inner).collect()),
        Type::Result(ok, error) => Type::Result(inner(ok).into(), inner(error).into()),
        other => other.clone(),
    })
}
