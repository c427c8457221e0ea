//! Follows loops and calls, where the rounds are noted.

use super::super::arithmetic::Known;
use super::super::linear::{Linear, follows};
use super::{Arrivals, DEEPEST_CALL, Gauge, Path, Round, Walker, changes, numbers, part_mut};
use std::collections::BTreeMap;
use twinfuzz_ir::{Argument, Expr, LocalId, Node, Step};

impl<'a> Walker<'a> {
    /// Runs one round of a loop, from any state that the loop may have made.
    pub(super) fn repeat(&mut self, whole: &'a Expr, before: Path) -> Arrivals {
        let (assigned, read) = (whole.assigned(), whole.read());
        let mut head = before.clone();
        self.forget(&assigned, &mut head);
        // The other variables get unknowns of their own too, so that a test shows which it is on.
        for &local in read.difference(&assigned) {
            let old = head.locals[local].clone();
            if old
                .iter()
                .flat_map(numbers)
                .all(|(_, it)| it.as_constant().is_some())
            {
                continue;
            }
            self.forget(&[local].into(), &mut head);
            for (_, [old, new]) in changes(&old, &head.locals[local]) {
                head.facts.extend([&old - &new, &new - &old]);
            }
        }
        let (earlier, outer_rounds) = (self.leaving.len(), self.rounds.len());
        let (mut again, mut done) = match &whole.node {
            Node::While(condition, body) => {
                let [yes, no] = self.test(condition, head.clone());
                (self.run_from(body, yes), no)
            }
            Node::For(local, _, body) => {
                let mut inside = head.clone();
                inside.locals[*local] = Some(self.any(*local, &mut inside));
                (self.run(body, inside), vec![head.clone()])
            }
            _ => unreachable!("it is a loop"),
        };
        // A number that never falls below its first value, or never rises above it, is an invariant.
        let mut invariants = Vec::new();
        for &local in &assigned {
            for (parts, [first, now]) in changes(&before.locals[local], &head.locals[local]) {
                for sign in [1.into(), (-1).into()] {
                    let claim = (&now - &first).times(&sign);
                    let is_kept = |(path, _): &(Path, Known)| {
                        let mut next = path.locals[local].iter().flat_map(numbers);
                        let facts = [&path.facts[..], std::slice::from_ref(&claim)].concat();
                        next.any(|it| {
                            it.0 == parts && follows(&(&it.1 - &first).times(&sign), &facts)
                        })
                    };
                    if again.iter().all(is_kept) {
                        invariants.push(claim);
                    }
                }
            }
        }
        let left = self.leaving[earlier..].iter_mut().map(|it| &mut it.1);
        let paths = again
            .iter_mut()
            .map(|it| &mut it.0)
            .chain(&mut done)
            .chain(left);
        let inner_rounds = self.rounds[outer_rounds..]
            .iter_mut()
            .map(|it| &mut it.facts);
        for facts in paths.map(|it| &mut it.facts).chain(inner_rounds) {
            facts.extend_from_slice(&invariants);
        }
        if self.stack.len() == 1 && matches!(whole.node, Node::While(..)) {
            for (path, _) in &again {
                let tests = path.tests.iter().filter(|it| !head.tests.contains(it));
                let values = read
                    .iter()
                    .map(|&it| (it, changes(&head.locals[it], &path.locals[it])));
                self.note(
                    Some(whole),
                    path,
                    tests.cloned().collect(),
                    values.collect(),
                );
            }
        }
        done.into_iter().map(|it| (it, Known::Anything)).collect()
    }

    #[expect(
        clippy::type_complexity,
        reason = "it is what `changes` gives for each variable"
    )]
    fn note(
        &mut self,
        of: Option<&Expr>,
        path: &Path,
        tests: Vec<Linear>,
        changed: Vec<(LocalId, Vec<(Vec<usize>, [Linear; 2])>)>,
    ) {
        let mut values = BTreeMap::new();
        for (local, numbers) in changed {
            for (parts, both) in numbers {
                let gauge = Gauge { local, parts };
                let index = self.gauges.iter().take_while(|it| **it != gauge).count();
                self.gauges
                    .extend((index == self.gauges.len()).then_some(gauge));
                values.insert(index, both);
            }
        }
        let (of, facts) = (of.map(std::ptr::from_ref), path.facts.clone());
        self.rounds.push(Round {
            of,
            facts,
            tests,
            values,
        });
    }

    /// `values` has each value that is passed, and each index of a place.
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &[Argument],
        mut path: Path,
        values: Vec<Known>,
    ) -> Arrivals {
        let callee = self
            .program
            .function(name)
            .expect("the program was checked");
        let mut locals = vec![None; callee.locals.len()];
        let (mut values, mut places) = (values.into_iter(), Vec::new());
        for (argument, parameter) in arguments.iter().zip(&callee.parameters) {
            locals[parameter.local] = match argument {
                Argument::Value(_) => values.next(),
                Argument::InOut(place) => {
                    let indices = place.steps.iter().filter(|it| matches!(it, Step::Item(_)));
                    values.by_ref().take(indices.count()).for_each(drop);
                    places.push((place, parameter.local));
                    let known = part_mut(&mut path, place).map(|it| it.clone());
                    let ty = &callee.locals[parameter.local].ty;
                    Some(known.unwrap_or_else(|| self.unknowns.any(ty, &mut path.facts)))
                }
            };
        }
        if self.stack.len() == 1 && self.function().name == name {
            let each = callee.parameters.iter().map(|it| it.local);
            let changed = each.map(|it| (it, changes(&self.at_entry[it], &locals[it])));
            self.note(None, &path, path.tests.clone(), changed.collect());
        }
        if self.stack.len() > DEEPEST_CALL || self.stack.iter().any(|it| it.name == name) {
            self.forget(&places.iter().map(|it| it.0.local).collect(), &mut path);
            return vec![(path, Known::Anything)];
        }
        let (outer, earlier) = (
            std::mem::replace(&mut path.locals, locals),
            self.leaving.len(),
        );
        self.stack.push(callee);
        let mut arrivals = [self.run(&callee.body, path), self.landed(None, earlier)].concat();
        self.stack.pop();
        for (path, _) in &mut arrivals {
            let mut inner = std::mem::replace(&mut path.locals, outer.clone());
            for (place, local) in &places {
                self.write(path, place, inner[*local].take().unwrap_or(Known::Anything));
            }
        }
        arrivals
    }
}
