//! Errors for signatures that cannot be used as they are, each with the glue to write.

use super::Signed;
use super::intersection::Intersection;
use super::narrowing::first_hole;
use super::spelling;
use crate::pair::likeness::pair_fields;
use twinfuzz_base::error::Error;
use twinfuzz_side::syntax::{Argument, Declaration, Glue};
use twinfuzz_value::{Parameter, Shape};

pub fn for_mismatch([upstream, port]: [Signed<'_>; 2], problem: String) -> Error {
    let is_handy = |side: Signed<'_>| side.language.syntax.declarations.is_some();
    let is_upstreams =
        !upstream.signature.variadics.is_empty() || is_handy(upstream) && !is_handy(port);
    let (glued, model) = if is_upstreams {
        (upstream, port)
    } else {
        (port, upstream)
    };
    let signatures = signatures(&[upstream, port]);
    Error::Signature(format!(
        "the signatures do not match: {problem}\n{signatures}\n{}",
        advice(glued, model)
    ))
}

pub fn for_unsupported(sides: &[Signed<'_>], path: &str, name: &str) -> Error {
    let has_it = |side: &&Signed<'_>| {
        side.signature
            .parameters
            .iter()
            .any(|parameter| is_unsupported(&parameter.shape))
    };
    let glued = *sides.iter().find(has_it).unwrap_or(&sides[0]);
    let model = *sides
        .iter()
        .find(|side| side.role != glued.role)
        .unwrap_or(&glued);
    let (role, signatures) = (glued.role, signatures(sides));
    let problem =
        format!("twinfuzz cannot make values of `{name}`, which {role} takes for `{path}`");
    Error::Signature(format!("{problem}\n{signatures}\n{}", advice(glued, model)))
}

pub fn for_variadic(side: Signed<'_>, problem: String) -> Error {
    let star = Argument {
        keyword: None,
        value: Ok("*items".into()),
    };
    let code = |name: &str| {
        write(
            side,
            name,
            &[("items".into(), "list[int]".into())],
            &[star],
            None,
        )
    };
    Error::Signature(format!(
        "{problem}\n{}\n{}",
        signatures(&[side]),
        to_paste(side, code)
    ))
}

fn is_unsupported(shape: &Shape) -> bool {
    matches!(
        first_hole("", shape, &mut Vec::new()),
        Some((_, Shape::Unsupported(_)))
    )
}

fn signatures(sides: &[Signed<'_>]) -> String {
    let line = |side: &Signed<'_>| {
        format!(
            "  {:9} {}\n",
            format!("{}:", side.role.trim_start_matches("the ")),
            side.signature.text
        )
    };
    sides.iter().map(line).collect()
}

/// Glue in the language of `glued` that takes what `model` takes.
fn advice(glued: Signed<'_>, model: Signed<'_>) -> String {
    let (declared, returned) = glued
        .language
        .syntax
        .declarations
        .map(|read| read(&glued.signature.text))
        .unwrap_or_default();
    let (own, given) = (&glued.signature.parameters, &model.signature.parameters);
    let sources = sources(own, given);
    let declaration = |at: usize| {
        declared
            .iter()
            .find(|declaration| declaration.name == own[at].name)
    };
    let annotation = |at: usize| match glued
        .function
        .rsplit_once(['.', ':'])
        .filter(|_| own[at].name == "self")
    {
        Some((owner, _)) => {
            let borrow = declared
                .first()
                .and_then(|receiver| receiver.name.strip_suffix("self"))
                .unwrap_or_default();
            Some(format!("{borrow}{}", owner.trim_end_matches(':')))
        }
        None => declaration(at)?.annotation.clone(),
    };
    let wanted = |at: usize| {
        annotation(at).map_or_else(
            || format!("`{}`", own[at].name),
            |name| format!("the {name}"),
        )
    };
    let rename = |parameter: &Parameter| {
        if parameter.name == "self" {
            "receiver".into()
        } else {
            parameter.name.clone()
        }
    };
    let fits = |at: usize| {
        let met = sources[at].map(|source| {
            Intersection::new(["", ""], false).meet("", &own[at].shape, &given[source].shape)
        });
        met.is_some_and(|met| met.is_ok_and(|shape| !is_unsupported(&shape)))
    };
    let parameters = given.iter().enumerate().filter_map(|(source, parameter)| {
        let user = sources.iter().position(|&used| used == Some(source));
        let kept = user.filter(|&at| fits(at)).and_then(annotation);
        let annotation =
            kept.unwrap_or_else(|| spelling::of_shape(glued.language, &parameter.shape));
        (user.is_some() || !parameter.has_default).then(|| (rename(parameter), annotation))
    });
    let parameters: Vec<_> = parameters.collect();
    let arguments = (0..own.len())
        .filter(|&at| sources[at].is_some() || !own[at].has_default)
        .map(|at| {
            let value = match sources[at].map(|source| rename(&given[source])) {
                Some(source) if fits(at) => Ok(source),
                Some(source) => Err(format!("make {} from `{source}`", wanted(at))),
                None => Err(format!("make `{}`", own[at].name)),
            };
            let by_keyword = own[at].has_default
                || declaration(at).is_some_and(|found: &Declaration| found.by_keyword);
            Argument {
                keyword: by_keyword.then_some(&*own[at].name),
                value,
            }
        });
    let spare = (0..given.len())
        .filter(|&at| !glued.signature.variadics.is_empty() && !sources.contains(&Some(at)));
    let spare = spare.filter(|&at| !given[at].has_default);
    let arguments = arguments.chain(spare.map(|at| Argument {
        keyword: None,
        value: Ok(rename(&given[at])),
    }));
    to_paste(glued, |name| {
        write(
            glued,
            name,
            &parameters,
            &arguments.collect::<Vec<_>>(),
            returned.as_deref(),
        )
    })
}

/// Writes the function `name`, which calls the side. Each of `parameters` is a name and a type.
fn write(
    side: Signed<'_>,
    name: &str,
    parameters: &[(String, String)],
    arguments: &[Argument<'_>],
    returned: Option<&str>,
) -> String {
    let head = side.signature.text.split('(').next().unwrap_or_default();
    let is_async = head.split(' ').any(|word| word == "async");
    (side.language.syntax.glue)(&Glue {
        name,
        parameters,
        returned,
        callee: side.function,
        is_async,
        arguments,
    })
}

/// `code` writes the function of the name that it is given.
fn to_paste(glued: Signed<'_>, code: impl FnOnce(&str) -> String) -> String {
    let name = format!(
        "{}_glue",
        glued.function.rsplit(['.', ':']).next().unwrap_or_default()
    );
    let code = code(&name);
    let extension = glued
        .language
        .extensions
        .first()
        .copied()
        .unwrap_or_default();
    let (file, code) = match glued.language.syntax.import {
        // The target is an installed module, so the glue needs a file of its own.
        Some(import) if !glued.file.ends_with(extension) => {
            let top = glued.function.split('.').next().unwrap_or_default();
            (
                format!("glue{extension}"),
                format!("{}\n\n{code}", import(glued.file, top)),
            )
        }
        _ => (glued.file.to_owned(), code),
    };
    let indented: Vec<_> = code
        .lines()
        .map(|line| format!("    {line}").trim_end().to_owned())
        .collect();
    format!(
        "Add this glue to {file}, and name {file}:{name} as {}:\n\n{}",
        glued.role,
        indented.join("\n")
    )
}

/// For each of `own`, which of `given` it is to be made from: the one of its name, else the next that is left.
fn sources(own: &[Parameter], given: &[Parameter]) -> Vec<Option<usize>> {
    let names = |parameters: &[Parameter]| {
        parameters
            .iter()
            .map(|p| p.name.clone())
            .collect::<Vec<_>>()
    };
    let by_name = pair_fields(&names(own), &names(given));
    let mut left = (0..given.len()).filter(|&at| !by_name.contains(&Some(at)));
    by_name
        .iter()
        .zip(own)
        .map(|(source, own)| source.or_else(|| if own.has_default { None } else { left.next() }))
        .collect()
}
