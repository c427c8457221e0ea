//! Shows without a solver that a goal can be true, by finding values for its symbols.
//!
//! Most pieces of a mutant do differ from the original's, and often on values that showed the last
//! difference too. So earlier values are tried again (a counterexample cache), and then changed at
//! random. A find only ever ends an attempt at a proof, so a mistake here cannot give one.

use super::smtlib::Model;
use super::term::{Assignment, Evaluator, Kind, Node, Sort, Term, Terms};
use fastrand::Rng;
use num_bigint::BigInt;
use std::collections::VecDeque;
use twinfuzz_ir::Datum;

const MOST_KEPT: usize = 24;
/// The most assignments that are tried for one goal, and the most terms that they evaluate in all.
const MOST_TRIES: usize = 1000;
const FUEL: usize = 60_000;
/// Where an earlier assignment is changed, one symbol in this many gets a new value.
const SYMBOLS_PER_CHANGE: u32 = 4;

/// The assignments that have made a goal true, the latest first.
#[derive(Default)]
pub struct Witnesses {
    kept: VecDeque<Assignment>,
    /// How many terms have been evaluated.
    pub steps: usize,
}

/// Makes up values, many of them near a goal's own constants.
struct Guesser<'a> {
    rng: Rng,
    integers: Vec<&'a BigInt>,
    floats: Vec<f64>,
    /// The integer that it gave last. Many goals need two that are about as large.
    last: BigInt,
}

impl Witnesses {
    /// Whether values were found that make the goal true.
    pub fn satisfy(&mut self, terms: &Terms, goal: Term) -> bool {
        let mut guesser = Guesser::of(terms, goal);
        let mut fuel = FUEL;
        for turn in 0..MOST_TRIES {
            let is_unchanged = turn < self.kept.len();
            // The index past the last one starts from nothing.
            let at = turn % (self.kept.len() + 1);
            let earlier = self.kept.get(at);
            let mut evaluator = Evaluator::new(terms, fuel, |term, key| {
                let keeps = is_unchanged || guesser.rng.u32(..SYMBOLS_PER_CHANGE) > 0;
                match earlier.and_then(|it| it.get(&key)) {
                    Some(value) if keeps => Some(value.clone()),
                    _ => guesser.value(&terms[term]),
                }
            });
            let holds = evaluator.holds(goal) == Some(true);
            self.steps += fuel - evaluator.fuel;
            fuel = evaluator.fuel;
            if holds {
                let found = evaluator.assignment;
                let mut assignment = earlier.cloned().unwrap_or_default();
                if is_unchanged {
                    self.kept.remove(at);
                }
                assignment.extend(found);
                self.keep(assignment);
                return true;
            } else if fuel == 0 {
                break;
            }
        }
        false
    }

    /// Keeps the solver's model of a goal.
    pub fn learn(&mut self, terms: &Terms, goal: Term, model: &Model) {
        let mut evaluator = Evaluator::new(terms, FUEL, |term, _| model.value(term).cloned());
        for term in terms.reachable(&[goal]) {
            if matches!(terms[term].kind, Kind::Symbol(_)) {
                evaluator.value(term);
            }
        }
        self.keep(evaluator.assignment);
    }

    fn keep(&mut self, assignment: Assignment) {
        self.kept.push_front(assignment);
        self.kept.truncate(MOST_KEPT);
    }
}

impl<'a> Guesser<'a> {
    fn of(terms: &'a Terms, goal: Term) -> Self {
        let mut guesser = Self {
            rng: Rng::with_seed(0),
            integers: Vec::new(),
            floats: Vec::new(),
            last: BigInt::ZERO,
        };
        for term in terms.reachable(&[goal]) {
            match &terms[term].kind {
                Kind::Int(number) | Kind::Sum(number, _) => guesser.integers.push(number),
                Kind::Float(bits) => guesser.floats.push(f64::from_bits(*bits)),
                _ => {}
            }
        }
        guesser
    }

    fn value(&mut self, symbol: &Node) -> Option<Datum> {
        Some(match symbol.sort {
            Sort::Bool => Datum::Bool(self.rng.bool()),
            Sort::Int => {
                self.last = symbol.interval.nearest(self.integer());
                Datum::Int(self.last.clone())
            }
            Sort::Float(precision) => Datum::Float(precision.round(self.float())),
            Sort::Real | Sort::Digest => return None,
        })
    }

    fn integer(&mut self) -> BigInt {
        let rng = &mut self.rng;
        match (rng.u8(..8), rng.choice(&self.integers)) {
            (0..=2, Some(&constant)) => constant + rng.i8(-1..=1),
            (3, _) => BigInt::from(rng.i128(..) >> rng.u32(60..128)),
            (4, _) => &self.last + rng.i8(-1..=1),
            (5, _) => &self.last * rng.u8(..) / 128,
            _ => BigInt::from(rng.u8(..5)),
        }
    }

    fn float(&mut self) -> f64 {
        let rng = &mut self.rng;
        match (rng.u8(..4), rng.choice(&self.floats)) {
            (0, Some(&constant)) => constant,
            (1, Some(&constant)) => constant * 2.0 * rng.f64(),
            (2, _) => f64::from_bits(rng.u64(..)),
            _ => f64::from(rng.i16(..)) / 8.0,
        }
    }
}
