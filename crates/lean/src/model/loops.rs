//! Writes each loop as a definition of its own, and the call of that.

use super::bodies::{Bodies, Context, Definition, Jump, wrapped};
use super::flow::Loop;
use super::layout::Lines;
use super::phrase::Phrase;
use super::types::enclosed;
use std::collections::BTreeMap;
use twinfuzz_ir::LocalId;

impl Bodies<'_> {
    /// Defines a loop, and gives its first call. `inside` lacks only the jump to its head.
    fn define_loop(&mut self, it: &Loop, mut inside: Context, line: Option<usize>) -> Phrase {
        let (driver, assigned) = (it.start[0].0, it.body.assignments());
        let mut parameters = Vec::from_iter(self.liveness[&it.head].iter().copied());
        // What only the code after the loop reads stays with the caller.
        parameters.retain(|local| assigned.contains(local) || it.body.reads_of(*local) > 0);
        parameters.sort_by_key(|local| {
            (
                *local == driver || assigned.contains(local),
                *local != driver,
            )
        });
        let name = self.loop_names[&it.head].clone();
        let head = self.head(
            &self.visible(&name),
            &parameters,
            self.is_generic(&parameters, &it.body, &inside),
        );
        let again = Phrase::apply(&head, parameters.iter().map(|&it| self.name(it)));
        inside.jumps.insert(it.head, Jump::Call(again));
        let text = self.define(&name, &parameters, &it.body, &inside, line);
        self.definitions.push(Definition {
            name,
            text,
            is_recursive: true,
        });
        let first = |&local: &LocalId| match it.start.iter().find(|(set, _)| *set == local) {
            Some((_, term)) => self.terms.argument(term, &self.variables[local].ty),
            None => self.name(local),
        };
        Phrase::apply(head, parameters.iter().map(first))
    }

    /// A loop gives the state at its exit. Several exits are told apart by `Sum`.
    pub fn call_loop(&mut self, it: &Loop, line: Option<usize>, context: &Context) -> Lines {
        let is_monadic = it.body.can_fail();
        let mut inside = Context {
            gives: context.gives.clone(),
            is_monadic,
            jumps: BTreeMap::new(),
        };
        let (mut types, mut states, mut patterns) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (target, _)) in it.exits.iter().enumerate() {
            let state = self.state(&it.body, *target);
            let mut around = vec![".inr"; at];
            around.extend((at + 1 < it.exits.len()).then_some(".inl"));
            types.push(self.type_of(&state));
            patterns.push(wrapped(&around, self.tuple(&state)));
            inside
                .jumps
                .insert(*target, Jump::Value(state.clone(), around));
            states.push(state);
        }
        match types.len() {
            0 => {}
            1 => inside.gives = types.remove(0),
            _ => inside.gives = Vec::from_iter(types.into_iter().map(enclosed)).join(" ⊕ "),
        }
        let call = self.define_loop(it, inside, line);
        let is_last = match &it.exits[..] {
            [(_, exit)] => context.passed_on(exit).as_ref() == states.first(),
            exits => exits.is_empty(),
        };
        if is_last {
            return Lines::one(if is_monadic { call } else { context.give(call) }, line);
        }
        let arrow = if is_monadic { "←" } else { ":=" };
        if let [(_, exit)] = &it.exits[..] {
            let pattern = if states[0].is_empty() {
                "_".into()
            } else {
                patterns[0].to_string()
            };
            return Lines::one(format!("let {pattern} {arrow} {call}"), line)
                .then(self.block(exit, context));
        }
        let left = self.names.take("loopExit");
        let mut lines = Lines::one(format!("let {left} {arrow} {call}"), line);
        lines = lines.then(Lines::one(format!("match {left} with"), None));
        for (pattern, (_, exit)) in patterns.iter().zip(&it.exits) {
            let arm = Lines::one(format!("| {pattern} =>"), None);
            lines = lines.then(arm.with(self.block(exit, context)));
        }
        lines
    }
}
