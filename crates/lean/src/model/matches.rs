//! Joins a test for a variant and the match that takes it apart, as `if x is not None` and a later
//! use of `x` are, into one match.

use super::flow::{Arm, Block, End, Kind, Pattern, Step, Term};
use twinfuzz_ir::{LocalId, Op, Type};

/// Whether a block is as short as a jump to it.
pub fn is_trivial(block: &Block) -> bool {
    let computes = |it: &Term| {
        !matches!(
            it.kind,
            Kind::Local(_) | Kind::Literal(_) | Kind::Make | Kind::Variant(_)
        )
    };
    let only_wraps = |(step, _): &(Step, _)| matches!(step, Step::Set(_, it) if !it.any(&computes));
    match &block.end {
        End::Jump(_) | End::Unreachable => {
            block.steps.len() < 2 && block.steps.iter().all(only_wraps)
        }
        End::Return(term) | End::Fail(term) => block.steps.is_empty() && !term.any(&computes),
        _ => false,
    }
}

/// Where a scope only chooses a flag for the branch after it, it goes to that side of the branch
/// itself, unless that repeats code.
pub fn thread_flag(block: &mut Block) {
    let (Some((Step::Scope(target, inner), _)), End::If(condition, branches)) =
        (block.steps.last(), &block.end)
    else {
        return;
    };
    let (flag, is_negated) = match (&condition.kind, &condition.operands[..]) {
        (Kind::Apply(Op::Not), [flag]) => (flag, true),
        _ => (condition, false),
    };
    let chosen_by = |jumper: &Block| match jumper.steps.last()? {
        (Step::Set(local, value), _) if flag.kind == Kind::Local(*local) => {
            Some(usize::from(value.as_bool()? == is_negated))
        }
        _ => None,
    };
    let jumps = |it: &Block| it.end == End::Jump(*target);
    let jumpers = inner.all().into_iter().filter(|it| jumps(it));
    let Some(choices) = jumpers.map(chosen_by).collect::<Option<Vec<_>>>() else {
        return;
    };
    let is_repeated = |side: usize| {
        choices.iter().filter(|it| **it == side).count() > 1 && !is_trivial(&branches[side])
    };
    if (0..branches.len()).any(is_repeated) {
        return;
    }
    let mut inner = inner.clone();
    inner.visit_mut(&mut |jumper| {
        if let Some(side) = chosen_by(jumper).filter(|_| jumps(jumper)) {
            go_on_with(jumper, branches[side].clone());
        }
    });
    block.steps.pop();
    go_on_with(block, inner);
}

/// As [`thread_flag`], where the branch starts the next scope, as in `x is None or x > 0`.
pub fn thread_flag_into_scope(block: &mut Block) {
    for at in (1..block.steps.len()).rev() {
        let [
            first @ (Step::Scope(..), _),
            (Step::Scope(target, second), _),
        ] = &block.steps[at - 1..=at]
        else {
            continue;
        };
        if !second.steps.is_empty() {
            continue;
        }
        let joined = Block {
            steps: vec![first.clone()],
            ..second.clone()
        };
        let mut threaded = joined.clone();
        thread_flag(&mut threaded);
        if threaded != joined {
            block.steps[at].0 = Step::Scope(*target, threaded);
            block.steps.remove(at - 1);
        }
    }
}

fn go_on_with(block: &mut Block, mut rest: Block) {
    block.steps.append(&mut rest.steps);
    (block.end, block.line) = (rest.end, rest.line);
}

/// Inside an arm, a match on the same value has only one arm that can run.
pub fn drop_repeated_matches(body: &mut Block, parameters: &[LocalId]) {
    let places = [&body.assignments(), parameters].concat();
    let is_set_once = |local: &LocalId| places.iter().filter(|it| *it == local).count() == 1;
    body.visit_mut(&mut |block| {
        let End::Match(subject, arms) = &mut block.end else {
            return;
        };
        // A cast may hide variants that the arms' fields have no type for.
        if subject.ty.contains(&|it| *it == Type::Never) {
            return;
        }
        for arm in arms {
            let (assigned, reads) = (arm.body.assignments(), subject.reads());
            let mut bound = arm.bindings.iter().flatten();
            let is_stable = reads.iter().all(|it| !assigned.contains(it))
                && bound.all(|it| !assigned.contains(it) && !reads.contains(it));
            if is_stable {
                take_known_arms(subject, arm, &is_set_once);
            }
        }
    });
}

fn take_known_arms(subject: &Term, outer: &mut Arm, is_set_once: &impl Fn(&LocalId) -> bool) {
    let (Pattern::Variant(index), Some(variants)) = (outer.pattern, subject.ty.variants()) else {
        return;
    };
    let (pattern, bindings) = (outer.pattern, &mut outer.bindings);
    outer.body.visit_mut(&mut |block| {
        let End::Match(other, arms) = &block.end else {
            return;
        };
        let is_taken = |it: &&Arm| it.pattern == pattern || it.pattern == Pattern::Otherwise;
        let Some(arm) = arms.iter().find(is_taken).filter(|_| other == subject) else {
            return;
        };
        // The outer arm may bind a field in the inner one's place only if nothing else sets it.
        if !arm.bindings.iter().flatten().all(is_set_once) {
            return;
        }
        let arm = arm.clone();
        for (at, inner) in arm.bindings.into_iter().enumerate() {
            match (bindings[at], inner) {
                (Some(bound), Some(inner)) => {
                    let field = Term::new(Kind::Local(bound), [], variants[index][at].clone());
                    block.steps.push((Step::Set(inner, field), block.line));
                }
                (None, inner) => bindings[at] = inner,
                (Some(_), None) => {}
            }
        }
        go_on_with(block, arm.body);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPTION: LocalId = 0;
    const FLAG: LocalId = 1;
    const CONTENT: LocalId = 2;

    fn read(local: LocalId, ty: Type) -> Term {
        Term::new(Kind::Local(local), [], ty)
    }

    fn option() -> Term {
        read(OPTION, Type::Option(Type::Bool.into()))
    }

    fn after(step: Step, mut block: Block) -> Block {
        block.steps.insert(0, (step, None));
        block
    }

    fn by_option(none: Block, content: Option<LocalId>, some: Block) -> Block {
        let arm = |index, bindings, body| Arm {
            pattern: Pattern::Variant(index),
            bindings,
            body,
        };
        let arms = vec![arm(0, Vec::new(), none), arm(1, vec![content], some)];
        Block::of(End::Match(option(), arms))
    }

    fn gives(term: Term) -> Block {
        Block::of(End::Return(term))
    }

    fn unwrapped() -> Block {
        let content = gives(read(CONTENT, Type::Bool));
        by_option(Block::of(End::Unreachable), Some(CONTENT), content)
    }

    #[test]
    fn a_test_for_none_and_a_use_of_the_content_become_one_match() {
        let flagged = |flag, block| after(Step::Set(FLAG, Term::bool(flag)), block);
        let jump = |flag| flagged(flag, Block::of(End::Jump(0)));
        let is_some = Term::apply(Op::Not, [read(FLAG, Type::Bool)], Type::Bool);
        let branches = [unwrapped(), gives(Term::bool(false))];
        let mut body = after(
            Step::Scope(0, by_option(jump(true), None, jump(false))),
            Block::of(End::If(is_some, branches.into())),
        );
        thread_flag(&mut body);
        drop_repeated_matches(&mut body, &[OPTION]);
        let none = flagged(true, gives(Term::bool(false)));
        let some = flagged(false, gives(read(CONTENT, Type::Bool)));
        assert_eq!(body, by_option(none, Some(CONTENT), some));
    }

    #[test]
    fn a_test_that_starts_a_condition_moves_into_its_scope() {
        let jump = |target, flag| {
            after(
                Step::Set(FLAG, Term::bool(flag)),
                Block::of(End::Jump(target)),
            )
        };
        let branches = [Block::of(End::Jump(1)), unwrapped()];
        let condition = Block::of(End::If(read(FLAG, Type::Bool), branches.into()));
        let rest = gives(Term::bool(true));
        let mut body = after(
            Step::Scope(0, by_option(jump(0, true), None, jump(0, false))),
            after(Step::Scope(1, condition), rest.clone()),
        );
        thread_flag_into_scope(&mut body);
        let some = after(Step::Set(FLAG, Term::bool(false)), unwrapped());
        let joined = Step::Scope(1, by_option(jump(1, true), None, some));
        assert_eq!(body, after(joined, rest));
    }

    #[test]
    fn a_value_that_has_changed_is_matched_again() {
        let emptied = Step::Set(OPTION, Term::new(Kind::Variant(0), [], option().ty));
        let original = by_option(gives(Term::bool(false)), None, after(emptied, unwrapped()));
        let mut body = original.clone();
        drop_repeated_matches(&mut body, &[OPTION]);
        assert_eq!(body, original);
    }
}
