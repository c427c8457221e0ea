//! Errors for signatures that cannot be used as they are, each with the glue to write.
//!
//! Glue is an ordinary function of the user's that takes what one side takes and calls the other.
//! Here `glued` is the side that it calls, and `model` the side whose parameters it has.

use super::intersection::Intersection;
use super::narrowing::first_unusable;
use super::side::TypedSide;
use super::spelling;
use crate::pair::correspondence::pair_fields;
use twinfuzz_base::error::Error;
use twinfuzz_side::syntax::{Argument, Declaration, Glue};
use twinfuzz_value::{Parameter, Shape};

/// The error for two signatures that share no domain.
pub fn for_mismatch([upstream, port]: [TypedSide<'_>; 2], problem: String) -> Error {
    // Glue goes on the port, unless upstream has variadics, or only its language lets glue keep the
    // spelling of types.
    let reads_declarations = |side: TypedSide<'_>| side.language.syntax.declarations.is_some();
    let glues_upstream = !upstream.signature.variadics.is_empty()
        || reads_declarations(upstream) && !reads_declarations(port);
    let (glued, model) = if glues_upstream {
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

/// The error for the type `name` at `path`, of which no values can be made.
pub fn for_unsupported(sides: &[TypedSide<'_>], path: &str, name: &str) -> Error {
    let has_it = |side: &&TypedSide<'_>| {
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
    let role = glued.role;
    let signatures = signatures(sides);
    let problem =
        format!("twinfuzz cannot make values of `{name}`, which {role} takes for `{path}`");
    Error::Signature(format!("{problem}\n{signatures}\n{}", advice(glued, model)))
}

/// The error for a side that takes nothing but `*args` or the like.
pub fn for_variadic(side: TypedSide<'_>, problem: String) -> Error {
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
    matches!(first_unusable(shape), Some((_, Shape::Unsupported(_))))
}

fn signatures(sides: &[TypedSide<'_>]) -> String {
    let line = |side: &TypedSide<'_>| {
        format!(
            "  {:9} {}\n",
            format!("{}:", side.role.trim_start_matches("the ")),
            side.signature.text
        )
    };
    sides.iter().map(line).collect()
}

/// Says how to add glue, in the language of `glued`, that takes what `model` takes.
fn advice(glued: TypedSide<'_>, model: TypedSide<'_>) -> String {
    let (declared, returned) = match glued.language.syntax.declarations {
        Some(read) => read(&glued.signature.text),
        None => (Vec::new(), None),
    };
    let own = &glued.signature.parameters;
    let given = &model.signature.parameters;
    let bridge = Bridge {
        glued,
        own,
        given,
        sources: sources(own, given),
        declared,
    };
    to_paste(glued, |name| {
        write(
            glued,
            name,
            &bridge.parameters(),
            &bridge.arguments(),
            returned.as_deref(),
        )
    })
}

/// How the parameters of the glue, `given`, become those of the glued function, `own`.
struct Bridge<'a> {
    glued: TypedSide<'a>,
    own: &'a [Parameter],
    given: &'a [Parameter],
    /// For each of `own`, the index in `given` of what it is made from.
    sources: Vec<Option<usize>>,
    /// `own` as the user declared them.
    declared: Vec<Declaration>,
}

impl<'a> Bridge<'a> {
    /// The name and type of each parameter of the glue. One that can be passed on as it is keeps
    /// the user's spelling of its type.
    fn parameters(&self) -> Vec<(String, String)> {
        let mut parameters = Vec::new();
        for (source, parameter) in self.given.iter().enumerate() {
            let user = self.sources.iter().position(|&it| it == Some(source));
            if user.is_none() && parameter.has_default {
                continue;
            }
            let declared = match user {
                Some(at) if self.fits(at) => self.annotation(at),
                _ => None,
            };
            let annotation = declared
                .unwrap_or_else(|| spelling::of_shape(self.glued.language, &parameter.shape));
            parameters.push((name_in_glue(parameter), annotation));
        }
        parameters
    }

    /// What the glue passes to the glued function, with a blank for each value that the user has to
    /// make.
    fn arguments(&self) -> Vec<Argument<'a>> {
        let mut arguments = Vec::new();
        for (at, parameter) in self.own.iter().enumerate() {
            let name = parameter.name.as_str();
            let value = match self.sources[at].map(|it| name_in_glue(&self.given[it])) {
                Some(source) if self.fits(at) => Ok(source),
                Some(source) => Err(match self.annotation(at) {
                    Some(annotation) => format!("make the {annotation} from `{source}`"),
                    None => format!("make `{name}` from `{source}`"),
                }),
                None if parameter.has_default => continue,
                None => Err(format!("make `{name}`")),
            };
            let by_keyword =
                parameter.has_default || self.declaration(at).is_some_and(|it| it.by_keyword);
            arguments.push(Argument {
                keyword: by_keyword.then_some(name),
                value,
            });
        }
        // A variadic function takes all that is left.
        if !self.glued.signature.variadics.is_empty() {
            for (at, parameter) in self.given.iter().enumerate() {
                if !parameter.has_default && !self.sources.contains(&Some(at)) {
                    arguments.push(Argument {
                        keyword: None,
                        value: Ok(name_in_glue(parameter)),
                    });
                }
            }
        }
        arguments
    }

    /// Whether `own[at]` takes its source as it is.
    fn fits(&self, at: usize) -> bool {
        let Some(source) = self.sources[at] else {
            return false;
        };
        let mut intersection = Intersection::new(["", ""], false);
        let met = intersection.meet("", &self.own[at].shape, &self.given[source].shape);
        met.is_ok_and(|shape| !is_unsupported(&shape))
    }

    fn declaration(&self, at: usize) -> Option<&Declaration> {
        self.declared.iter().find(|it| it.name == self.own[at].name)
    }

    /// The type of `own[at]` as the user wrote it. That of `&self` in `Plan::fits` is `&Plan`.
    fn annotation(&self, at: usize) -> Option<String> {
        if self.own[at].name == "self"
            && let Some((owner, _)) = self.glued.function.rsplit_once(['.', ':'])
        {
            let receiver = self.declared.first();
            let borrow = receiver
                .and_then(|it| it.name.strip_suffix("self"))
                .unwrap_or_default();
            return Some(format!("{borrow}{}", owner.trim_end_matches(':')));
        }
        self.declaration(at)?.annotation.clone()
    }
}

/// Glue is no method, so it cannot have a parameter `self`.
fn name_in_glue(parameter: &Parameter) -> String {
    if parameter.name == "self" {
        "receiver".into()
    } else {
        parameter.name.clone()
    }
}

/// Writes the function `name`, which calls the side. Each of `parameters` is a name and a type.
fn write(
    side: TypedSide<'_>,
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

/// Says where the glue goes, and shows it. `code` writes the function of the name that it is given.
fn to_paste(glued: TypedSide<'_>, code: impl FnOnce(&str) -> String) -> String {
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

/// For each of `own`, which of `given` it is to be made from: the one of its name, else the next
/// that is left.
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
