//! Builds the sides of a recipe and joins them into a pair.

use super::domain::{self, Draft, Signed, glue, parameters};
use super::recipe::{Parts, Recipe};
use super::{Pair, Projection, Segment};
use crate::error::{Error, Result, suggestion};
use crate::side::{self, Instrumentation, Language, Side, Workshop};
use crate::value::{Shape, same_name};

const ROLES: [&str; 2] = ["upstream", "the port"];

pub(super) fn assemble(recipe: &Recipe, parts: &Parts, workshop: &Workshop) -> Result<Pair> {
    let Parts { builders, function, section } = parts;
    if builders.len() == 1 && section.ensure.is_none() {
        return Err(Error::User(format!("{} has neither a `port` nor an `ensure`: give it one", recipe.name)));
    }
    let python =
        builders.iter().map(|builder| &builder.written.target).find(|target| target.language == Language::Python);
    if let (Some(origin), None) = (&section.reals_origin, python) {
        return Err(
            origin.error("`over = \"reals\"` needs a Python side, whose comparisons tell rounding from a mistake")
        );
    }
    let sides = builders.iter().map(|builder| builder.side(workshop, Instrumentation::Plain, *function));
    let sides: Vec<Side> = sides.collect::<Result<_>>()?;
    let signed = sides.iter().zip(builders).zip(ROLES).filter_map(|((side, builder), role)| {
        let (file, function) = (&*builder.written.file, &*builder.functions[*function]);
        Some(Signed { role, language: side.language, file, function, signature: side.signature.as_ref()? })
    });
    let signed: Vec<_> = signed.collect();
    check_shared_rules(parts, workshop)?;

    let folder = &builders[0].written.target.folder;
    let annotated = |annotation: &str| side::python::shape_of_annotation(annotation, workshop, folder, python);
    let draft =
        Draft { sides: &signed, rules: &section.inputs, finite: section.compare.over_reals, annotated: &annotated };
    let (domain, notes) = draft.domain()?;
    let project = |side: &Side| match &side.signature {
        Some(signature) => Projection::onto(&domain, signature).ok_or_else(|| {
            let problem = "a type in [inputs], or one side's, cannot be given to both".to_owned();
            glue::for_mismatch([signed[0], signed[signed.len() - 1]], problem)
        }),
        None => Ok(Projection::self_describing(&domain)),
    };
    let projections = [project(&sides[0])?, project(&sides[sides.len() - 1])?];
    let (watch, watched) = if sides.len() == 2 { watch(&domain, &signed) } else { (0, Vec::new()) };
    check_unordered(parts, &watched)?;

    let mut sides = sides.iter().cloned();
    let mut pair = Pair {
        name: recipe.name.clone(),
        family: recipe.family.clone(),
        domain,
        upstream: sides.next().ok_or_else(|| Error::Bug("a pair without upstream".into()))?,
        port: sides.next(),
        projections,
        watch: [watch; 2],
        watched,
        limits: section.limits,
        compare: section.compare.clone(),
        assume: section.assume.clone(),
        ensure: section.ensure.clone(),
        deviations: section.deviations.clone(),
        solver: section.solver.clone(),
        notes,
        expression_host: None,
        builders: builders.clone(),
        function: *function,
    };
    if pair.has_expressions() && python.is_none() {
        pair.expression_host = Some(side::python::host(workshop, folder)?);
    }
    Ok(pair)
}

/// The parameters that both sides can change: a bit for each, and their names. A command may change any.
fn watch(domain: &Shape, sides: &[Signed<'_>]) -> (u64, Vec<String>) {
    let Shape::Record(of, shapes) = domain else { return (0, Vec::new()) };
    let can_change =
        |&at: &usize| sides.iter().all(|side| parameters::can_change(side.language, side.signature, at, &shapes[at]));
    let positions = (0..shapes.len().min(u64::BITS as usize)).filter(can_change);
    (positions.clone().map(|at| 1 << at).sum(), positions.map(|at| of.fields[at].clone()).collect())
}

/// A rule for all the functions of a manifest must fit at least one.
fn check_shared_rules(Parts { builders, section, .. }: &Parts, workshop: &Workshop) -> Result<()> {
    if section.inputs.iter().all(|rule| !rule.shared) {
        return Ok(());
    }
    let mut names = Vec::new();
    for function in 0..builders[0].functions.len() {
        // The function that cannot be built may be the one, and has an error of its own.
        let Ok(side) = builders[0].side(workshop, Instrumentation::Plain, function) else { return Ok(()) };
        names.extend(
            side.signature.into_iter().flat_map(|signature| signature.parameters).map(|parameter| parameter.name),
        );
    }
    names.sort();
    names.dedup();
    match section.inputs.iter().find(|rule| rule.shared && !names.iter().any(|name| domain::is_for(rule, name))) {
        Some(rule) => {
            let hint = suggestion(&rule.name, &names);
            Err(rule.origin.error(format!("in [inputs], `{}`: no function has such a parameter{hint}", rule.name)))
        }
        None => Ok(()),
    }
}

fn check_unordered(Parts { builders, section, .. }: &Parts, watched: &[String]) -> Result<()> {
    for (path, origin) in section.compare.unordered.iter().zip(&section.unordered_origins) {
        if let ([Segment::Name(start), Segment::Name(name), ..], [_]) =
            (path.as_slice(), builders[0].functions.as_slice())
            && start == "changed"
            && !watched.iter().any(|known| same_name(known, name))
        {
            return Err(origin
                .error(format!("`{name}` is no argument that both sides can change{}", suggestion(name, watched))));
        }
    }
    Ok(())
}
