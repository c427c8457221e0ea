//! Removes from a flattened function what a person would not have written: jumps to code that has
//! one way in, copies, tests whose answer is known, and values that nothing reads.

use super::flatten::Flat;
use super::flow::{Block, End, Kind, Liveness, Locals, Step, Term, Variable};
use super::matches::{drop_repeated_matches, is_trivial, thread_flag, thread_flag_into_scope};
use twinfuzz_ir::{LocalId, Type};

pub fn simplify(flat: &mut Flat, parameters: &[LocalId]) {
    loop {
        let before = flat.body.clone();
        flat.body.visit_mut(&mut inline_scopes);
        flat.body.visit_mut(&mut inline_exits);
        flat.body.visit_mut(&mut thread_flag);
        flat.body.visit_mut(&mut thread_flag_into_scope);
        drop_repeated_matches(&mut flat.body, parameters);
        drop_known_tests(&mut flat.body, Vec::new());
        while propagate_copy(flat, parameters) {}
        let mut at = flat.body.liveness();
        flat.body.visit_mut(&mut |block| {
            drop_dead_steps(block, &mut at);
            inline_last_step(block, &flat.variables, &mut at);
        });
        if flat.body == before {
            return;
        }
    }
}

/// Moves the code after a scope to where the scope jumps to it, unless that repeats it.
fn inline_scopes(block: &mut Block) {
    for at in (0..block.steps.len()).rev() {
        let Step::Scope(target, inner) = &block.steps[at].0 else {
            continue;
        };
        let after = Block {
            steps: block.steps[at + 1..].to_vec(),
            end: block.end.clone(),
            line: block.line,
        };
        let is_bare = after.steps.is_empty();
        let leaves_otherwise = || inner.returns() || inner.outer_targets().len() > 1;
        if inner.jumps_to(*target) > 1 && !(is_trivial(&after) && (is_bare || leaves_otherwise())) {
            continue;
        }
        let mut inner = inner.clone();
        inner.inline(*target, &after);
        block.steps.truncate(at);
        block.steps.append(&mut inner.steps);
        (block.end, block.line) = (inner.end, inner.line);
    }
}

/// Joins the exits of a loop that go to one place. If it still has several, and they all end the
/// function, it gives the function's result itself.
fn inline_exits(block: &mut Block) {
    let End::Loop(it) = &mut block.end else {
        return;
    };
    it.exits.retain(|(target, _)| it.body.jumps_to(*target) > 0);
    for at in (1..it.exits.len()).rev() {
        let (target, exit) = &it.exits[at];
        let is_same = |other: &Block| {
            other.steps.is_empty() && exit.steps.is_empty() && other.end == exit.end
        };
        if let Some((first, _)) = it.exits[..at].iter().find(|(_, other)| is_same(other)) {
            it.body.inline(*target, &Block::of(End::Jump(*first)));
            it.exits.remove(at);
        }
    }
    let can_move = |(target, exit): &(_, Block)| {
        exit.outer_targets().is_empty() && (is_trivial(exit) || it.body.jumps_to(*target) == 1)
    };
    if it.exits.len() > 1 && it.exits.iter().all(can_move) {
        for (target, exit) in std::mem::take(&mut it.exits) {
            it.body.inline(target, &exit);
        }
    }
}

/// `known` has conditions with their values, and checks that have passed.
fn drop_known_tests(block: &mut Block, mut known: Vec<(Term, bool)>) {
    let without = |known: &[(Term, bool)], assigned: &[LocalId]| {
        let holds = |it: &&(Term, bool)| !it.0.reads().iter().any(|it| assigned.contains(it));
        Vec::from_iter(known.iter().filter(holds).cloned())
    };
    block.steps.retain_mut(|(step, _)| {
        match step {
            Step::Bind(None, check) if known.iter().any(|(it, _)| it == check) => return false,
            Step::Bind(None, check) => known.push((check.clone(), true)),
            Step::Scope(_, inner) => {
                drop_known_tests(inner, known.clone());
                known = without(&known, &inner.assignments());
            }
            _ => known = without(&known, &step.sets()),
        }
        true
    });
    match &mut block.end {
        End::If(condition, branches) => {
            let found = known.iter().find(|(it, _)| it == condition);
            if let Some(flag) = condition.as_bool().or(found.map(|it| it.1)) {
                let mut taken = branches[usize::from(!flag)].clone();
                block.steps.append(&mut taken.steps);
                (block.end, block.line) = (taken.end, taken.line);
                return;
            }
            for (branch, flag) in branches.iter_mut().zip([true, false]) {
                drop_known_tests(branch, [&known[..], &[(condition.clone(), flag)]].concat());
            }
        }
        End::Match(_, arms) => {
            for arm in arms {
                let bound = Vec::from_iter(arm.bindings.iter().flatten().copied());
                drop_known_tests(&mut arm.body, without(&known, &bound));
            }
        }
        End::Loop(it) => {
            drop_known_tests(&mut it.body, Vec::new());
            for (_, exit) in &mut it.exits {
                drop_known_tests(exit, Vec::new());
            }
        }
        _ => {}
    }
}

/// Removes one variable that only copies others. All of them are set in one place, so each has the
/// same value wherever the copy is read.
fn propagate_copy(flat: &mut Flat, parameters: &[LocalId]) -> bool {
    let mut places = vec![0; flat.variables.len()];
    for local in flat.body.assignments().iter().chain(parameters) {
        places[*local] += 1;
    }
    let is_fixed = |it: &Term| {
        let is_exact = !it.ty.contains(&|it| *it == Type::Never);
        is_exact && matches!(it.kind, Kind::Local(local) if places[local] == 1)
    };
    let mut steps = flat.body.all().into_iter().flat_map(|it| &it.steps);
    let found = steps.find_map(|(step, _)| {
        let Step::Set(copy, term) = step else {
            return None;
        };
        let is_tuple = term.kind == Kind::Make && flat.variables[*copy].is_temporary;
        let is_copy = is_fixed(&term.clone().without_idle_cast())
            || (is_tuple && term.operands.iter().all(is_fixed));
        (places[*copy] == 1 && is_copy).then(|| (*copy, term.clone()))
    });
    let Some((copy, term)) = found else {
        return false;
    };
    if let Kind::Local(original) = term.clone().without_idle_cast().kind
        && !flat.variables[copy].is_temporary
        && !parameters.contains(&original)
        && (flat.variables[original].is_temporary || flat.body.reads_of(original) == 1)
    {
        flat.variables[original].name = flat.variables[copy].name.clone();
        flat.variables[original].is_temporary = false;
    }
    flat.body.visit_mut(&mut |block| {
        block
            .steps
            .retain(|(step, _)| !matches!(step, Step::Set(it, _) if *it == copy));
        for it in block.terms_mut() {
            it.replace(copy, &term);
        }
    });
    true
}

fn drop_dead_steps(block: &mut Block, at: &mut Liveness) {
    if let End::Match(_, arms) = &mut block.end {
        for arm in arms {
            let live = arm.body.live(at);
            for binding in &mut arm.bindings {
                binding.take_if(|it| !live.contains(it));
            }
        }
    }
    let mut live: Locals = block.live_at_end(at);
    for index in (0..block.steps.len()).rev() {
        let step = &mut block.steps[index].0;
        let is_read = step.sets().iter().any(|it| live.contains(it));
        match step {
            Step::Set(..) | Step::Unpack(..) if !is_read => {
                block.steps.remove(index);
                continue;
            }
            Step::Bind(local, _) if !is_read => *local = None,
            _ => {}
        }
        step.carry_back(&mut live, at);
    }
}

/// Writes a temporary's value in the one place that reads it, if that is the block's end.
fn inline_last_step(block: &mut Block, variables: &[Variable], at: &mut Liveness) {
    let Some((Step::Set(local, value), line)) = block.steps.last() else {
        return;
    };
    let is_exact = !value.ty.contains(&|it| *it == Type::Never);
    let (term, is_read_later) = match &mut block.end {
        End::Return(term) | End::Fail(term) => (term, false),
        End::If(term, branches) => (term, branches.iter().any(|it| it.live(at).contains(local))),
        End::Match(term, arms) if is_exact => {
            (term, arms.iter().any(|it| it.body.live(at).contains(local)))
        }
        _ => return,
    };
    let reads = term.reads().into_iter().filter(|it| it == local).count();
    let is_nameless = variables[*local].is_temporary || term.kind == Kind::Local(*local);
    if is_nameless && reads == 1 && !is_read_later {
        term.replace(*local, value);
        block.line = *line;
        block.steps.pop();
    }
}
