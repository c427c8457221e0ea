//! Finds a measure for each `while` loop and for a recursion: an integer that is positive whenever
//! another round follows, and smaller in that round. So it bounds the number of rounds.
//!
//! `paths` runs the function on unknown numbers, and notes each way from one round to the next.
//! This module tries some likely measures, and `linear` proves one on all those ways.

mod arithmetic;
mod linear;
mod paths;

use linear::{Linear, follows};
use num_traits::{One, Signed, Zero};
use paths::{Gauge, Round};
use std::collections::BTreeSet;
use twinfuzz_ir::{Expr, Function, Node, Op, Program, Type};

/// No more measures are tried for one loop.
const MOST_TRIED: usize = 400;

#[derive(Default)]
pub struct Measures {
    /// By the address of the loop.
    of_loops: Vec<(*const Expr, Expr)>,
    pub of_recursion: Option<Expr>,
}

/// A sum of gauges, or the absolute value of one.
struct Candidate {
    sum: Linear,
    is_absolute: bool,
}

impl Measures {
    pub fn of(program: &Program, function: &Function) -> Self {
        let (mut loops, mut is_recursive) = (Vec::new(), false);
        function.body.visit(&mut |expr| match &expr.node {
            Node::While(..) => loops.push(expr),
            Node::Call(name, _) => is_recursive |= *name == function.name,
            _ => {}
        });
        let is_needed = is_recursive || !loops.is_empty();
        let Some((gauges, rounds)) = is_needed
            .then(|| paths::rounds(program, function))
            .flatten()
        else {
            return Self::default();
        };
        let measure = |of: Option<*const Expr>| {
            let rounds = Vec::from_iter(rounds.iter().filter(|it| it.of == of));
            let mut tried = candidates(&rounds).into_iter().take(MOST_TRIED);
            let found = tried.find(|candidate| rounds.iter().all(|it| candidate.falls_in(it)))?;
            Some(found.expr(&gauges, function))
        };
        let loops = loops.into_iter().map(std::ptr::from_ref);
        Self {
            of_loops: loops
                .filter_map(|it| Some((it, measure(Some(it))?)))
                .collect(),
            of_recursion: is_recursive.then(|| measure(None)).flatten(),
        }
    }

    pub fn of_loop(&self, expr: &Expr) -> Option<&Expr> {
        let found = self.of_loops.iter().find(|it| std::ptr::eq(it.0, expr));
        found.map(|it| &it.1)
    }
}

/// First the distances that the code's own tests keep positive, then those between any two gauges.
fn candidates(rounds: &[&Round]) -> Vec<Candidate> {
    let mut sums = Vec::from_iter(rounds.is_empty().then(Linear::default));
    let (mut changed, mut all) = (BTreeSet::new(), BTreeSet::new());
    for round in rounds {
        let gauge_of = |unknown| {
            let is_it = |(_, values): &(_, &[Linear; 2])| values[0] == Linear::unknown(unknown);
            round
                .values
                .iter()
                .find(is_it)
                .map(|(&gauge, _)| Linear::unknown(gauge))
        };
        sums.extend(
            round
                .tests
                .iter()
                .filter_map(|it| it.plus(1).with(gauge_of)),
        );
        for (&gauge, [before, after]) in &round.values {
            all.insert(gauge);
            changed.extend((before != after).then_some(gauge));
        }
    }
    let mut seen = BTreeSet::new();
    sums.retain(|it| seen.insert(it.clone()));
    let plain = |sum| Candidate {
        sum,
        is_absolute: false,
    };
    let mut found = Vec::from_iter(sums.into_iter().map(plain));
    for is_absolute in [false, true] {
        found.extend(changed.iter().map(|&it| Candidate {
            sum: Linear::unknown(it),
            is_absolute,
        }));
    }
    for (&moving, &other) in changed.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
        let [moving, other] = [moving, other].map(Linear::unknown);
        found.extend(
            [&other - &moving, &moving - &other, &moving + &other].map(|it| plain(it.plus(1))),
        );
    }
    found
}

impl Candidate {
    fn falls_in(&self, round: &Round) -> bool {
        let at = |when: usize| {
            self.sum
                .with(|gauge| Some(round.values.get(&gauge)?[when].clone()))
        };
        let (Some(before), Some(after)) = (at(0), at(1)) else {
            return false;
        };
        if !self.is_absolute {
            let goals = [(&before - &after).plus(-1), before.plus(-1)];
            return goals.iter().all(|it| follows(it, &round.facts));
        }
        [-&before, before].iter().all(|before| {
            let facts = [&round.facts[..], std::slice::from_ref(before)].concat();
            [before - &after, before + &after]
                .iter()
                .all(|it| follows(&it.plus(-1), &facts))
        })
    }

    fn expr(&self, gauges: &[Gauge], function: &Function) -> Expr {
        let apply = |op, operands: Vec<Expr>| Expr::apply(op, operands, Type::Int);
        let mut terms = Vec::new();
        for (&gauge, factor) in &self.sum.factors {
            let Gauge { local, parts } = &gauges[gauge];
            let mut value = parts
                .iter()
                .fold(Expr::local(*local, &function.locals), |it, &at| it.part(at));
            if !value.ty.is_integer() {
                value = apply(Op::Length, vec![value]);
            }
            if !factor.abs().is_one() {
                value = apply(Op::Multiply, vec![Expr::int(factor.abs()), value]);
            }
            terms.push((factor.is_negative(), value));
        }
        let constant = &self.sum.constant;
        if !constant.is_zero() {
            terms.push((constant.is_negative(), Expr::int(constant.abs())));
        }
        terms.sort_by_key(|(is_negative, _)| *is_negative);
        let mut terms = terms.into_iter().peekable();
        let first = terms
            .next_if(|(is_negative, _)| !is_negative)
            .map_or(Expr::int(0), |it| it.1);
        let sum = terms.fold(first, |sum, (is_negative, term)| {
            apply(
                if is_negative { Op::Subtract } else { Op::Add },
                vec![sum, term],
            )
        });
        if self.is_absolute {
            apply(Op::Abs, vec![sum])
        } else {
            sum
        }
    }
}
