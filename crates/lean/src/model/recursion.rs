//! Finds out how a function calls itself, and gives Lean something that falls.

use super::flow::{Arm, Block, End, Kind, Loop, Pattern, Term};
use super::forms::natural;
use twinfuzz_ir::{Function, LocalId, Op};

pub fn parameters_of(function: &Function) -> Vec<LocalId> {
    function.parameters.iter().map(|it| it.local).collect()
}

pub fn calls(block: &Block, function: &Function) -> bool {
    block.has_term(&|it| matches!(&it.kind, Kind::Call(name) if *name == function.name))
}

pub fn loops(block: &Block) -> Vec<&Loop> {
    let all = block.all().into_iter().filter_map(|it| match &it.end {
        End::Loop(it) => Some(&**it),
        _ => None,
    });
    all.collect()
}

/// The parameter for which each call of the function itself passes a part that a match took off.
pub fn shrinking_list(function: &Function, body: &Block) -> Option<LocalId> {
    let assigned = body.assignments();
    let sets = |local: LocalId| assigned.iter().filter(|it| **it == local).count();
    let shrinks = |&(at, list): &(usize, LocalId)| {
        let mut parts = vec![Kind::Local(list)];
        for block in body.all() {
            if let End::Match(subject, arms) = &block.end
                && parts.contains(&subject.kind)
            {
                let rests = arms.iter().filter(|it| it.pattern == Pattern::Cons);
                let rests = rests.filter_map(|it| it.bindings[1].filter(|&it| sets(it) == 1));
                parts.extend(rests.map(Kind::Local));
            }
        }
        let is_other = |call: &Term| {
            if !matches!(&call.kind, Kind::Call(name) if *name == function.name) {
                return false;
            }
            let mut passed = &call.operands[at];
            while passed.kind == Kind::Apply(Op::Cast) {
                passed = &passed.operands[0];
            }
            !parts[1..].contains(&passed.kind)
        };
        sets(list) == 0 && !body.has_term(&is_other)
    };
    let found = parameters_of(function)
        .into_iter()
        .enumerate()
        .find(shrinks);
    found.map(|(_, list)| list)
}

pub fn counted_down(fuel: LocalId, body: &Block) -> Block {
    let arm = |pattern, bindings, body| Arm {
        pattern,
        bindings,
        body,
    };
    let arms = vec![
        arm(Pattern::Zero, Vec::new(), Block::of(End::Unreachable)),
        arm(Pattern::Successor, vec![Some(fuel)], body.clone()),
    ];
    Block::of(End::Match(
        Term::new(Kind::Local(fuel), [], natural()),
        arms,
    ))
}
