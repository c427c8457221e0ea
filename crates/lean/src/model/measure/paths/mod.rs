//! Runs a function on unknown numbers along each of its paths, and notes how its variables change
//! from one round of a loop or of the recursion to the next.
//!
//! It may know too little, but never too much: each real run is one of its paths. Paths that raise
//! are dropped, as an `Attempt` assumes the worst of its body.

mod repeating;

use super::arithmetic::{Known, Unknowns};
use super::linear::{Linear, follows};
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_ir::{
    Arm, Expr, Function, Label, Literal, LocalId, Node, Op, Place, Program, Step, Type,
};

/// More paths than these are joined into one.
const MOST_PATHS: usize = 48;
const MOST_STEPS: usize = 300_000;
/// Calls are followed this deep.
const DEEPEST_CALL: usize = 4;

/// An integer, or the length of a list, in a variable.
#[derive(Clone, PartialEq)]
pub struct Gauge {
    pub local: LocalId,
    pub parts: Vec<usize>,
}

/// One way from the start of a round to that of the next.
pub struct Round {
    /// The loop, or `None` for the recursion.
    pub of: Option<*const Expr>,
    /// Terms that are at least zero, and those among them that the round's own tests gave.
    pub facts: Vec<Linear>,
    pub tests: Vec<Linear>,
    /// Each gauge, by its index, at the two starts.
    pub values: BTreeMap<usize, [Linear; 2]>,
}

#[derive(Clone, Default)]
struct Path {
    locals: Vec<Option<Known>>,
    facts: Vec<Linear>,
    tests: Vec<Linear>,
}

/// Paths that have come to one place, each with the value that it brings.
type Arrivals<T = Known> = Vec<(Path, T)>;

struct Walker<'a> {
    program: &'a Program,
    /// The function that was asked for, and then those that are being called.
    stack: Vec<&'a Function>,
    unknowns: Unknowns,
    /// The paths that are on their way to a label, or out of the function.
    leaving: Vec<(Option<Label>, Path, Known)>,
    at_entry: Vec<Option<Known>>,
    gauges: Vec<Gauge>,
    rounds: Vec<Round>,
    steps: usize,
}

/// `None` if the function has too many paths.
pub fn rounds(program: &Program, function: &Function) -> Option<(Vec<Gauge>, Vec<Round>)> {
    let mut walker = Walker {
        program,
        stack: vec![function],
        unknowns: Unknowns::default(),
        leaving: Vec::new(),
        at_entry: Vec::new(),
        gauges: Vec::new(),
        rounds: Vec::new(),
        steps: 0,
    };
    let mut path = Path {
        locals: vec![None; function.locals.len()],
        ..Path::default()
    };
    for parameter in &function.parameters {
        path.locals[parameter.local] = Some(walker.any(parameter.local, &mut path));
    }
    walker.at_entry.clone_from(&path.locals);
    walker.run(&function.body, path);
    (walker.steps <= MOST_STEPS).then_some((walker.gauges, walker.rounds))
}

/// The numbers in a value, each with the parts that lead to it.
fn numbers(value: &Known) -> Vec<(Vec<usize>, Linear)> {
    match value {
        Known::Int(number) | Known::List(number) => vec![(Vec::new(), number.clone())],
        Known::Parts(parts) => {
            let inner = parts.iter().enumerate().flat_map(|(at, it)| {
                numbers(it)
                    .into_iter()
                    .map(move |(path, it)| ([vec![at], path].concat(), it))
            });
            inner.collect()
        }
        _ => Vec::new(),
    }
}

/// The numbers that a variable has at two times.
fn changes(before: &Option<Known>, after: &Option<Known>) -> Vec<(Vec<usize>, [Linear; 2])> {
    let after = BTreeMap::from_iter(after.iter().flat_map(numbers));
    let both = |(parts, old)| {
        let new = after.get(&parts)?.clone();
        Some((parts, [old, new]))
    };
    before.iter().flat_map(numbers).filter_map(both).collect()
}

/// The part of a variable that a place names, if only parts lead to it.
fn part_mut<'a>(path: &'a mut Path, place: &Place) -> Option<&'a mut Known> {
    let step = |whole: &'a mut Known, step: &Step| match (whole, step) {
        (Known::Parts(parts), Step::Part(index)) => parts.get_mut(*index),
        _ => None,
    };
    place
        .steps
        .iter()
        .try_fold(path.locals[place.local].as_mut()?, step)
}

impl<'a> Walker<'a> {
    fn function(&self) -> &'a Function {
        self.stack[self.stack.len() - 1]
    }

    fn any(&mut self, local: LocalId, path: &mut Path) -> Known {
        let ty = &self.function().locals[local].ty;
        self.unknowns.any(ty, &mut path.facts)
    }

    fn forget(&mut self, locals: &BTreeSet<LocalId>, path: &mut Path) {
        for &local in locals {
            if path.locals[local].is_some() {
                path.locals[local] = Some(self.any(local, path));
            }
        }
    }

    fn write(&mut self, path: &mut Path, place: &Place, value: Known) {
        let first_other = place.steps.iter().find(|it| !matches!(it, Step::Part(_)));
        if place.steps.is_empty() {
            path.locals[place.local] = Some(value);
        } else if let Some(part) = part_mut(path, place) {
            *part = value;
        } else if !matches!(first_other, Some(Step::Item(_))) {
            self.forget(&[place.local].into(), path);
        }
    }

    /// One path with what all of these have in common.
    fn joined(&mut self, mut paths: Vec<Path>) -> Option<Path> {
        let mut common = paths.pop()?;
        common
            .facts
            .retain(|fact| paths.iter().all(|it| it.facts.contains(fact)));
        common
            .tests
            .retain(|test| paths.iter().all(|it| it.tests.contains(test)));
        for local in 0..common.locals.len() {
            if paths.iter().any(|it| it.locals[local].is_none()) {
                common.locals[local] = None;
            } else if paths
                .iter()
                .any(|it| it.locals[local] != common.locals[local])
            {
                self.forget(&[local].into(), &mut common);
            }
        }
        Some(common)
    }

    fn run(&mut self, expr: &'a Expr, path: Path) -> Arrivals {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Vec::new();
        }
        let mut arrivals = self.node(expr, path);
        if arrivals.len() > MOST_PATHS && expr.ty != Type::Bool {
            let paths = arrivals.into_iter().map(|it| it.0).collect();
            arrivals = Vec::from_iter(self.joined(paths).map(|it| (it, Known::Anything)));
        }
        for (path, value) in arrivals.iter_mut().filter(|it| it.1 == Known::Anything) {
            *value = self.unknowns.any(&expr.ty, &mut path.facts);
        }
        arrivals
    }

    fn run_all(&mut self, exprs: Vec<&'a Expr>, path: Path) -> Arrivals<Vec<Known>> {
        let mut arrivals = vec![(path, Vec::new())];
        for expr in exprs {
            for (path, earlier) in std::mem::take(&mut arrivals) {
                let later = self.run(expr, path).into_iter();
                arrivals
                    .extend(later.map(|(path, value)| (path, [&earlier[..], &[value]].concat())));
            }
        }
        arrivals
    }

    /// The paths on which a condition may be true, and those on which it may be false.
    fn test(&mut self, condition: &'a Expr, path: Path) -> [Vec<Path>; 2] {
        let arrivals = self.run(condition, path);
        [true, false].map(|flag| {
            let possible = arrivals.iter().filter(|it| it.1 != Known::Bool(!flag));
            possible.map(|it| it.0.clone()).collect()
        })
    }

    fn run_from(&mut self, expr: &'a Expr, paths: Vec<Path>) -> Arrivals {
        paths
            .into_iter()
            .flat_map(|it| self.run(expr, it))
            .collect()
    }

    /// Takes the paths that have left for a label or the caller since there were `earlier`.
    fn landed(&mut self, label: Option<Label>, earlier: usize) -> Arrivals {
        let landed = self.leaving.extract_if(earlier.., |it| it.0 == label);
        landed.map(|(_, path, value)| (path, value)).collect()
    }

    fn node(&mut self, expr: &'a Expr, mut path: Path) -> Arrivals {
        let earlier = self.leaving.len();
        match &expr.node {
            Node::Block(statements) => {
                let mut arrivals = vec![(path, Known::Anything)];
                for statement in statements {
                    let mut paths = Vec::from_iter(arrivals.into_iter().map(|it| it.0));
                    if paths.len() > MOST_PATHS {
                        paths = Vec::from_iter(self.joined(paths));
                    }
                    arrivals = self.run_from(statement, paths);
                }
                arrivals
            }
            Node::If(condition, then, otherwise) => {
                let [yes, no] = self.test(condition, path);
                [self.run_from(then, yes), self.run_from(otherwise, no)].concat()
            }
            Node::Match(subject, arms, otherwise) => {
                let subjects = self.run(subject, path).into_iter();
                let each = |(path, value)| self.choose(path, &value, arms, otherwise.as_deref());
                subjects.flat_map(each).collect()
            }
            Node::For(_, list, _) => {
                let paths = self.run(list, path).into_iter();
                paths.flat_map(|it| self.repeat(expr, it.0)).collect()
            }
            Node::While(..) => self.repeat(expr, path),
            Node::Labeled(label, body) => {
                [self.run(body, path), self.landed(Some(*label), earlier)].concat()
            }
            Node::Attempt(body, _) => {
                let fine = self.run(body, path.clone()).into_iter();
                let fine = fine.map(|(path, value)| (path, Known::Variant(Type::OK, vec![value])));
                self.forget(&body.assigned(), &mut path);
                fine.chain([(path, Known::Variant(Type::ERR, vec![Known::Anything]))])
                    .collect()
            }
            _ => {
                let operands = self.run_all(expr.children(), path).into_iter();
                operands
                    .flat_map(|(path, values)| self.operate(expr, path, values))
                    .collect()
            }
        }
    }

    /// A node whose operands have all been evaluated.
    fn operate(&mut self, expr: &'a Expr, mut path: Path, mut values: Vec<Known>) -> Arrivals {
        let value = match &expr.node {
            Node::Literal(Literal::Bool(flag)) => Known::Bool(*flag),
            Node::Literal(Literal::Int(number)) => Known::Int(Linear::constant(number.clone())),
            Node::Literal(Literal::Text(text)) => {
                Known::List(Linear::constant(text.chars().count()))
            }
            Node::Local(local) => path.locals[*local].clone().unwrap_or(Known::Anything),
            Node::Make(_) if expr.ty.item().is_some() => {
                Known::List(Linear::constant(values.len()))
            }
            Node::Make(_) => Known::Parts(values),
            Node::Variant(index, _) => Known::Variant(*index, values),
            Node::Part(_, index) => match values.remove(0) {
                Known::Parts(mut parts) => parts.swap_remove(*index),
                _ => Known::Anything,
            },
            Node::Apply(op, _) => return self.apply(*op, &path, &values),
            Node::Call(name, arguments) => return self.call(name, arguments, path, values),
            Node::Assign(place, _) => {
                self.write(&mut path, place, values.swap_remove(0));
                Known::Anything
            }
            Node::Exit(_, _) | Node::Return(_) => {
                let label = if let Node::Exit(label, _) = expr.node {
                    Some(label)
                } else {
                    None
                };
                self.leaving.push((label, path, values.remove(0)));
                return Vec::new();
            }
            Node::Raise(..) => return Vec::new(),
            _ => {
                self.forget(
                    &expr.in_out_places().map(|it| it.local).collect(),
                    &mut path,
                );
                Known::Anything
            }
        };
        vec![(path, value)]
    }

    fn apply(&mut self, op: Op, path: &Path, operands: &[Known]) -> Arrivals {
        let cases = self.unknowns.apply(op, operands);
        let forks = cases.len() > 1;
        let mut arrivals = Vec::new();
        for (facts, value) in cases {
            let mut path = path.clone();
            if matches!(value, Known::Bool(_) | Known::Variant(..)) {
                path.tests.extend_from_slice(&facts);
            }
            path.facts.extend(facts);
            self.steps += if forks { 10 } else { 0 };
            if !(forks && follows(&Linear::constant(-1), &path.facts)) {
                arrivals.push((path, value));
            }
        }
        arrivals
    }

    fn choose(
        &mut self,
        path: Path,
        subject: &Known,
        arms: &'a [Arm],
        otherwise: Option<&'a Expr>,
    ) -> Arrivals {
        let known = match subject {
            Known::Variant(index, fields) => Some((*index, fields)),
            _ => None,
        };
        let mut arrivals = Vec::new();
        for arm in arms
            .iter()
            .filter(|arm| known.is_none_or(|it| it.0 == arm.variant))
        {
            let mut path = path.clone();
            for (at, local) in arm.bindings.iter().enumerate() {
                if let Some(local) = *local {
                    let field = known
                        .map(|it| it.1[at].clone())
                        .filter(|it| *it != Known::Anything);
                    path.locals[local] = Some(field.unwrap_or_else(|| self.any(local, &mut path)));
                }
            }
            arrivals.extend(self.run(&arm.body, path));
        }
        let has_arm = known.is_some_and(|it| arms.iter().any(|arm| arm.variant == it.0));
        if let Some(otherwise) = otherwise.filter(|_| !has_arm) {
            arrivals.extend(self.run(otherwise, path));
        }
        arrivals
    }
}
