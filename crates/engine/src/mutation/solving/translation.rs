//! Translates a member's code, with and without changes.

use super::question::Question;
use crate::mutation::campaign::Campaign;
use crate::proof::{Entry, SideModel};
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Program, Type};
use twinfuzz_side::{LoweringJob, Mutant};
use twinfuzz_value::Shape;

pub fn whole_program(member: &Campaign<'_>, side: usize) -> Result<Option<Program>> {
    Ok(lower_whole(member, side, &[None])?.pop().flatten())
}

/// The questions are about one side.
pub fn changed_programs(
    member: &Campaign<'_>,
    model: &SideModel<'_>,
    questions: &[&Question],
) -> Result<Vec<Option<Program>>> {
    let Some(side) = questions.first().map(|it| it.side) else {
        return Ok(Vec::new());
    };
    let mutants = Vec::from_iter(questions.iter().filter_map(|it| it.mutant()).map(Some));
    let mut programs = lower_whole(member, side, &mutants)?.into_iter();
    let mut next = || programs.next().flatten();
    Ok(Vec::from_iter(
        questions
            .iter()
            .map(|it| it.changed(Some(&model.program), &mut next)),
    ))
}

/// Translates a member's whole function, once with each of the mutants.
fn lower_whole(
    member: &Campaign<'_>,
    side: usize,
    mutants: &[Option<(&str, &Mutant)>],
) -> Result<Vec<Option<Program>>> {
    let pair = member.job().pair;
    let signature = pair.sides().nth(side).and_then(|it| it.signature.as_ref());
    if signature.is_none() || pair.object.is_some() || mutants.is_empty() {
        return Ok(vec![None; mutants.len()]);
    }
    let entry = Entry::of(pair, side);
    let root = entry.root();
    let jobs = Vec::from_iter(mutants.iter().map(|&mutant| LoweringJob { root, mutant }));
    lower(member, side, &jobs)
}

/// Gives `None` for each job without a program. The solver only helps a check, so a translator that
/// fails does not stop one.
pub fn lower(
    member: &Campaign<'_>,
    side: usize,
    jobs: &[LoweringJob<'_>],
) -> Result<Vec<Option<Program>>> {
    let (pair, context) = (member.job().pair, member.job().context);
    match pair.lower(side, jobs, context) {
        Ok(programs) => Ok(programs.into_iter().map(Result::ok).collect()),
        Err(error) => {
            tracing::debug!(%error, "the translation failed");
            context.control.check().map(|()| vec![None; jobs.len()])
        }
    }
}

/// The ranges that upstream's signature gives the integer parameters. A port in a dynamic language
/// does not repeat them.
pub fn integer_bounds(member: &Campaign<'_>, program: &Program) -> Vec<Option<Shape>> {
    let Shape::Record(_, shapes) = &member.job().pair.wider_domains.upstream_accepts else {
        return Vec::new();
    };
    let parameters = program.entry_function().parameter_locals().zip(shapes);
    Vec::from_iter(parameters.map(|(local, shape)| {
        (local.ty == Type::Int && matches!(shape, Shape::Int(_))).then(|| shape.clone())
    }))
}
