//! Builds the sides of a recipe and joins them into a pair.

use super::domain;
use super::domain::{Domain, Draft, PORT, Signed, UPSTREAM, glue, parameters};
use super::recipe::{Parts, Recipe};
use super::{Pair, Projection, Segment, enum_values};
use crate::gap::Partial;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side::{BuildContext, Instrumentation, Side};
use twinfuzz_value::{Shape, same_name};
use twinfuzz_wire::call::Call;

pub(super) fn assemble(
    recipe: &Recipe,
    parts: &Parts,
    context: &BuildContext,
) -> Result<Partial<Pair>> {
    let Parts {
        builders,
        function,
        section,
    } = parts;
    if builders.len() == 1 && section.ensure.is_none() {
        return Err(Error::Usage(format!(
            "{} has neither a `port` nor an `ensure`: give it one",
            recipe.name
        )));
    }
    let scripting = context.languages.scripting;
    let scripted = builders
        .iter()
        .map(|builder| &builder.written.target)
        .find(|target| target.language == scripting.language());
    if let (Some(origin), None) = (&section.reals_origin, scripted) {
        return Err(
            origin.error("`over = \"reals\"` needs a Python side, whose comparisons tell rounding from a mistake")
        );
    }
    let sides = builders
        .iter()
        .map(|builder| builder.side(context, Instrumentation::Plain, *function));
    let sides: Vec<Side> = sides.collect::<Result<_>>()?;
    let signed =
        sides
            .iter()
            .zip(builders)
            .zip([UPSTREAM, PORT])
            .filter_map(|((side, builder), role)| {
                let (file, function) = (&*builder.written.file, &*builder.functions[*function]);
                Some(Signed {
                    role,
                    language: side.language,
                    file,
                    function,
                    signature: side.signature.as_ref()?,
                    constants: &side.constants,
                })
            });
    let signed: Vec<_> = signed.collect();
    check_shared_rules(parts, context)?;

    let folder = &builders[0].written.target.folder;
    let annotated = |annotation: &str| scripting.shape_of(annotation, context, folder, scripted);
    let is_read = |name: &str| {
        section
            .expressions()
            .any(|text| text.split(is_no_letter).any(|word| word == name))
    };
    let finite = section.compare.over_reals;
    let draft = Draft {
        sides: &signed,
        rules: &section.inputs,
        finite,
        is_read: &is_read,
        annotated: &annotated,
    };
    let mut gaps = Vec::new();
    let Domain {
        shape: domain,
        surroundings,
        notes,
    } = draft.domain()?.take(&mut gaps);
    let enum_conflicts = match signed.as_slice() {
        [upstream, port] => enum_values::conflicts(
            [upstream.signature, port.signature],
            upstream.language == port.language,
            &domain,
        )
        .take(&mut gaps),
        _ => Vec::new(),
    };
    let project = |side: &Side| match &side.signature {
        Some(signature) => Projection::onto(&domain, signature).ok_or_else(|| {
            let problem = "a type in [inputs], or one side's, cannot be given to both".to_owned();
            glue::for_mismatch([signed[0], signed[signed.len() - 1]], problem)
        }),
        None => Ok(Projection::self_describing(&domain)),
    };
    let projections = [project(&sides[0])?, project(&sides[sides.len() - 1])?];
    let changeable = [0, 1].map(|at| sides.get(at).map_or(0, |side| changeable(&domain, side)));
    let watch = changeable[0] & changeable[1];
    let watched: Vec<_> = Call::watched(watch, parameters::names(&domain))
        .map(|(_, name)| name.clone())
        .collect();
    check_unordered(parts, &watched)?;

    let mut sides = sides.iter().cloned();
    let mut pair = Pair {
        name: recipe.name.clone(),
        family: recipe.family.clone(),
        domain,
        upstream: sides
            .next()
            .ok_or_else(|| Error::Bug("a pair without upstream".into()))?,
        port: sides.next(),
        projections,
        surroundings,
        enum_conflicts,
        changeable,
        watch,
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
    if pair.has_expressions() && scripted.is_none() {
        pair.expression_host = Some(scripting.worker(context, folder)?);
    }
    Ok(Partial::new(pair, gaps))
}

fn is_no_letter(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}

/// A bit for each parameter that the side can change. A command may change any.
fn changeable(domain: &Shape, side: &Side) -> u64 {
    let Shape::Record(_, shapes) = domain else {
        return 0;
    };
    let can_change = |&(at, shape): &(usize, &Shape)| {
        side.signature
            .as_ref()
            .is_none_or(|signature| parameters::can_change(side.language, signature, at, shape))
    };
    Call::watched(u64::MAX, shapes)
        .filter(can_change)
        .map(|(at, _)| 1 << at)
        .sum()
}

/// A rule for all the functions of a manifest must fit at least one.
fn check_shared_rules(
    Parts {
        builders, section, ..
    }: &Parts,
    context: &BuildContext,
) -> Result<()> {
    if section.inputs.iter().all(|rule| !rule.shared) {
        return Ok(());
    }
    let mut names = Vec::new();
    for function in 0..builders[0].functions.len() {
        // The function that cannot be built may be the one, and has an error of its own.
        let Ok(side) = builders[0].side(context, Instrumentation::Plain, function) else {
            return Ok(());
        };
        names.extend(
            side.signature
                .into_iter()
                .flat_map(|signature| signature.parameters)
                .map(|parameter| parameter.name),
        );
    }
    names.sort();
    names.dedup();
    match section
        .inputs
        .iter()
        .find(|rule| rule.shared && !names.iter().any(|name| domain::is_for(rule, name)))
    {
        Some(rule) => {
            let hint = suggestion(&rule.name, &names);
            Err(rule.origin.error(format!(
                "in [inputs], `{}`: no function has such a parameter{hint}",
                rule.name
            )))
        }
        None => Ok(()),
    }
}

fn check_unordered(
    Parts {
        builders, section, ..
    }: &Parts,
    watched: &[String],
) -> Result<()> {
    for (path, origin) in section
        .compare
        .unordered
        .iter()
        .zip(&section.unordered_origins)
    {
        if let ([Segment::Name(start), Segment::Name(name), ..], [_]) =
            (path.as_slice(), builders[0].functions.as_slice())
            && start == "changed"
            && !watched.iter().any(|known| same_name(known, name))
        {
            return Err(origin.error(format!(
                "`{name}` is no argument that both sides can change{}",
                suggestion(name, watched)
            )));
        }
    }
    Ok(())
}
