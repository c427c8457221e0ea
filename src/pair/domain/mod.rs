//! Makes a pair's domain from its signatures and its manifest.

pub mod glue;
mod glue_code;
mod intersection;
mod named;
mod narrowing;
pub mod parameters;
#[cfg(test)]
mod properties;
mod ranges;
mod spelling;
pub mod wording;

use crate::error::{Error, Result, suggestion};
use crate::pair::Segment;
use crate::pair::manifest::InputRule;
use crate::runtime::wire::MAX_BYTES;
use crate::side::Language;
use crate::value::{Parameter, RecordType, Shape, Signature, same_name};
use intersection::Intersection;
use std::sync::Arc;

/// A side that has a signature.
#[derive(Clone, Copy)]
pub struct Signed<'a> {
    /// `upstream` or `the port`.
    pub role: &'static str,
    pub language: Language,
    /// The file or module, as the user wrote it.
    pub file: &'a str,
    pub function: &'a str,
    pub signature: &'a Signature,
}

impl Signed<'_> {
    /// Python's `*args` or `**kwargs`, which signatures leave out of their parameters.
    fn variadic(&self) -> Option<String> {
        let mut names = spelling::declarations(self.language, &self.signature.text).0.into_iter().map(|it| it.name);
        names.find(|name| name.starts_with('*') && name != "*")
    }
}

pub(super) struct Draft<'a> {
    /// Upstream's first. A command has none.
    pub sides: &'a [Signed<'a>],
    pub rules: &'a [InputRule],
    /// Whether floats are to be finite.
    pub finite: bool,
    /// The shape of a Python annotation.
    pub annotated: &'a dyn Fn(&str) -> Result<Shape>,
}

impl Draft<'_> {
    /// The record of the parameters, and notes on what it leaves out.
    pub fn domain(&self) -> Result<(Shape, Vec<String>)> {
        let (mut domain, mut notes) = self.of_signatures()?;
        let Shape::Record(of, _) = domain.clone() else { return Ok((domain, notes)) };
        let mut rules: Vec<_> =
            self.rules.iter().filter(|rule| !rule.shared || of.fields.iter().any(|name| is_for(rule, name))).collect();
        // A type comes before the rules for its parts.
        rules.sort_by_key(|rule| rule.path.len());
        for rule in rules {
            self.apply(rule, &of, &mut domain)?;
        }
        match narrowing::first_hole("", &domain, &mut Vec::new()) {
            Some((path, Shape::Unsupported(name))) => Err(glue::for_unsupported(self.sides, &path[1..], &name)),
            Some((path, _)) => Err(Error::User(format!(
                "no side states the type of `{}`. Annotate it in {}, or add to the pair's manifest:\n\n    \
                 [inputs]\n    {:?} = {{ type = \"int\" }}",
                &path[1..],
                self.sides.iter().map(|side| format!("`{}`", side.signature.text)).collect::<Vec<_>>().join(" or "),
                &path[1..],
            ))),
            None if narrowing::least_size(&domain) > MAX_BYTES => Err(Error::User(format!(
                "even the smallest input is past the limit of {} MiB: lower a `min_len` in [inputs], or write glue \
                 that takes less",
                MAX_BYTES >> 20
            ))),
            None => {
                notes.dedup();
                Ok((domain, notes))
            }
        }
    }

    fn of_signatures(&self) -> Result<(Shape, Vec<String>)> {
        let (Some(first), Some(last)) = (self.sides.first(), self.sides.last()) else { return self.of_rules() };
        let mismatch = |problem| glue::for_mismatch([*first, *last], problem);
        let count = parameters::shared(first.signature, last.signature).map_err(mismatch)?;
        let mut intersection = Intersection::new([first.role, last.role], self.finite);
        let (mut fields, mut shapes) = (Vec::new(), Vec::new());
        for (ours, theirs) in first.signature.parameters.iter().zip(&last.signature.parameters) {
            let is_typed = self.rules.iter().any(|rule| rule.annotation.is_some() && is_for(rule, &ours.name));
            intersection.overruled = [first, last].map(|side| is_typed && side.language == Language::Python);
            let shape = intersection.meet(&ours.name, &ours.shape, &theirs.shape).map_err(mismatch)?;
            let is_omittable = self.sides.len() == 2 && ours.has_default && theirs.has_default;
            shapes.push(if is_omittable { Shape::Omittable(Box::new(shape)) } else { shape });
            fields.push(ours.name.clone());
        }
        let mut notes = intersection.notes;
        for side in self.sides {
            if let Some(name) = side.variadic() {
                if count == 0 {
                    let problem = format!("{} takes only `{name}`, so there is no parameter to vary", side.role);
                    return Err(glue::for_variadic(*side, problem));
                }
                notes.push(format!("Nothing is given for `{name}` of {}. To test it, write glue.", side.role));
            }
            let kept = |parameter: &Parameter| {
                format!("Only {} has `{}`, which keeps its default.", side.role, parameter.name)
            };
            notes.extend(side.signature.parameters[count..].iter().map(kept));
        }
        Ok((record(fields, shapes), notes))
    }

    /// Between commands, the parameters are those that `[inputs]` gives a type.
    fn of_rules(&self) -> Result<(Shape, Vec<String>)> {
        let typed = self.rules.iter().filter(|rule| rule.annotation.is_some() && rule.path.len() == 1);
        let fields: Vec<_> = typed.map(|rule| rule.name.clone()).collect();
        if fields.is_empty() {
            let example = "[inputs]\n    count = { type = \"int\" }\n    words = { type = \"list[str]\" }";
            return Err(Error::User(format!("a command has no signature: list its parameters, as\n\n    {example}")));
        }
        let shapes = vec![Shape::Any; fields.len()];
        Ok((record(fields, shapes), Vec::new()))
    }

    fn apply(&self, rule: &InputRule, parameters: &RecordType, domain: &mut Shape) -> Result<()> {
        let refuse = |problem: String| rule.origin.error(format!("in [inputs], `{}`: {problem}", rule.name));
        if let Segment::Name(name) = &rule.path[0]
            && !parameters.fields.iter().any(|known| same_name(known, name))
        {
            return Err(refuse(format!("the pair has no such parameter{}", suggestion(name, &parameters.fields))));
        }
        let shape = narrowing::place(domain, &rule.path).map_err(refuse)?;
        if let Some(annotation) = &rule.annotation {
            let wanted = (self.annotated)(annotation).map_err(|error| match error {
                Error::User(problem) => refuse(problem),
                other => other,
            })?;
            if let Some((_, Shape::Unsupported(name))) = narrowing::first_hole("", &wanted, &mut Vec::new()) {
                return Err(refuse(format!("twinfuzz cannot make values of `{name}`")));
            }
            let mut intersection = Intersection::new(["the code", "the manifest's type"], self.finite);
            *shape = intersection.meet(&rule.name, shape, &wanted).map_err(refuse)?;
        }
        narrowing::narrow(shape, rule).map_err(refuse)
    }
}

/// Whether the rule is about the parameter `name`, or a part of it.
pub(super) fn is_for(rule: &InputRule, name: &str) -> bool {
    matches!(&rule.path[0], Segment::Name(own) if same_name(own, name))
}

fn record(fields: Vec<String>, shapes: Vec<Shape>) -> Shape {
    Shape::Record(Arc::new(RecordType { name: String::new(), fields }), shapes)
}
