//! Makes a pair's domain from its signatures and its manifest, and tells what of upstream's inputs it leaves out.

pub mod glue;
mod intersection;
mod lacks;
mod named;
mod narrowing;
pub mod parameters;
#[cfg(test)]
mod properties;
mod ranges;
mod spelling;
pub mod wording;

use crate::gap::Partial;
use crate::pair::Segment;
use crate::pair::manifest::InputRule;
use intersection::Intersection;
use lacks::{Lack, Lacking};
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side::Language;
use twinfuzz_value::{Name, Parameter, RecordType, Shape, Signature, Value, same_name};
use twinfuzz_wire::MAX_BYTES;

pub const UPSTREAM: &str = "upstream";
pub const PORT: &str = "the port";

/// A side that has a signature.
#[derive(Clone, Copy)]
pub struct Signed<'a> {
    /// `upstream` or `the port`.
    pub role: &'static str,
    pub language: &'static Language,
    /// The file or module, as the user wrote it.
    pub file: &'a str,
    pub function: &'a str,
    pub signature: &'a Signature,
    /// The literals of its source.
    pub constants: &'a [Value],
}

/// What lies just outside a domain, so that later stages can tell who ruled an input out.
#[derive(Clone, Debug)]
pub struct Surroundings {
    /// The domain as if the port's numbers were as wide as upstream's, and as if no validator or manifest bounded it.
    pub upstreams: Shape,
    /// That, narrowed by `[inputs]`.
    pub wanted: Shape,
    pub stand_ins: Vec<StandIns>,
}

/// An enum of the port, with the text or number that upstream gets for each variant.
#[derive(Clone, Debug)]
pub struct StandIns {
    pub enum_name: String,
    pub values: Vec<(Name, Value)>,
}

pub(super) struct Domain {
    /// A record of the parameters.
    pub shape: Shape,
    pub surroundings: Surroundings,
    /// What only the port accepts.
    pub notes: Vec<String>,
}

pub(super) struct Draft<'a> {
    /// Upstream's first. A command has none.
    pub sides: &'a [Signed<'a>],
    pub rules: &'a [InputRule],
    /// Whether floats are to be finite.
    pub finite: bool,
    /// Whether an expression of the manifest reads this name. It would fail on an input that leaves the name out.
    pub is_read: &'a dyn Fn(&str) -> bool,
    /// The shape of a Python annotation.
    pub annotated: &'a dyn Fn(&str) -> Result<Shape>,
}

impl Draft<'_> {
    pub fn domain(&self) -> Result<Partial<Domain>> {
        let may_omit = |name: &str| !(self.is_read)(name);
        let mut shared = self.intersection(&may_omit);
        let mut shape = self.of_signatures(&mut shared)?;
        let mut widened = self.intersection(&may_omit);
        widened.keeps_first_ranges = true;
        let upstreams = self.of_signatures(&mut widened)?;
        let mut wanted = upstreams.clone();

        let Shape::Record(of, _) = shape.clone() else {
            return Err(Error::Bug("a domain is no record".into()));
        };
        let mut rules: Vec<_> = self
            .rules
            .iter()
            .filter(|rule| !rule.shared || of.fields.iter().any(|name| is_for(rule, name)))
            .collect();
        // A type comes before the rules for its parts.
        rules.sort_by_key(|rule| rule.path.len());
        for rule in rules {
            let annotated = self.type_of(rule)?;
            self.apply(rule, annotated.as_ref(), &of, &mut shape, &mut shared.lacks)?;
            self.apply(rule, annotated.as_ref(), &of, &mut wanted, &mut Vec::new())?;
        }
        self.check_usable(&shape)?;

        let port = self
            .sides
            .last()
            .map_or(&twinfuzz_side::COMMAND, |side| side.language);
        let mut gaps = Vec::new();
        for gap in shared.lacks.iter().map(|lack| lack.gap(port)) {
            if !gaps.contains(&gap) {
                gaps.push(gap);
            }
        }
        let surroundings = Surroundings {
            upstreams,
            wanted,
            stand_ins: shared.stand_ins,
        };
        Ok(Partial::new(
            Domain {
                shape,
                surroundings,
                notes: shared.notes,
            },
            gaps,
        ))
    }

    fn check_usable(&self, domain: &Shape) -> Result<()> {
        match narrowing::first_hole("", domain, &mut Vec::new()) {
            Some((path, Shape::Unsupported(name))) => {
                Err(glue::for_unsupported(self.sides, &path[1..], &name))
            }
            Some((path, _)) => Err(Error::Signature(format!(
                "no side states the type of `{}`. Annotate it in {}, or add to the pair's manifest:\n\n    \
                 [inputs]\n    {:?} = {{ type = \"int\" }}",
                &path[1..],
                self.sides
                    .iter()
                    .map(|side| format!("`{}`", side.signature.text))
                    .collect::<Vec<_>>()
                    .join(" or "),
                &path[1..],
            ))),
            None if narrowing::least_size(domain) > MAX_BYTES => Err(Error::Signature(format!(
                "even the smallest input is past the limit of {} MiB: lower a `min_len` in [inputs], or write glue \
                 that takes less",
                MAX_BYTES >> 20
            ))),
            None => Ok(()),
        }
    }

    fn intersection<'a>(&'a self, may_omit: &'a dyn Fn(&str) -> bool) -> Intersection<'a> {
        let role = |side: Option<&Signed<'a>>| side.map_or("", |side| side.role);
        let mut intersection = Intersection::new(
            [role(self.sides.first()), role(self.sides.last())],
            self.finite,
        );
        intersection.sides = self.sides.try_into().ok();
        intersection.may_omit = may_omit;
        intersection
    }

    fn of_signatures(&self, intersection: &mut Intersection<'_>) -> Result<Shape> {
        let (Some(first), Some(last)) = (self.sides.first(), self.sides.last()) else {
            return self.of_rules();
        };
        let mismatch = |problem| glue::for_mismatch([*first, *last], problem);
        let count = parameters::shared(first.signature, last.signature).map_err(mismatch)?;
        let (mut fields, mut shapes) = (Vec::new(), Vec::new());
        for (ours, theirs) in first
            .signature
            .parameters
            .iter()
            .zip(&last.signature.parameters)
        {
            let is_typed = self
                .rules
                .iter()
                .any(|rule| rule.annotation.is_some() && is_for(rule, &ours.name));
            intersection.overruled =
                [first, last].map(|side| is_typed && side.language.quirks.is_dynamic);
            shapes.push(
                self.parameter(intersection, ours, theirs)
                    .map_err(mismatch)?,
            );
            fields.push(ours.name.clone());
        }
        for side in self.sides {
            if let (0, Some(name)) = (count, side.signature.variadics.first()) {
                let problem = format!(
                    "{} takes only `{name}`, so there is no parameter to vary",
                    side.role
                );
                return Err(glue::for_variadic(*side, problem));
            }
            let unshared = &side.signature.parameters[count..];
            if side.role == UPSTREAM {
                let port_has_one = !last.signature.variadics.is_empty();
                for name in &side.signature.variadics {
                    intersection.lack(name, Lacking::Variadic { port_has_one });
                }
                for parameter in unshared {
                    intersection.lack(&parameter.name, Lacking::Parameter(parameter.shape.clone()));
                }
            } else {
                let names = unshared
                    .iter()
                    .map(|parameter| &parameter.name)
                    .chain(&side.signature.variadics);
                intersection
                    .notes
                    .extend(names.map(|name| {
                        format!("Only the port has `{name}`, which is given nothing.")
                    }));
            }
        }
        Ok(record(fields, shapes))
    }

    /// The domain of one parameter. A validator of the port does not narrow it: what that refuses is a difference.
    fn parameter(
        &self,
        intersection: &mut Intersection<'_>,
        ours: &Parameter,
        theirs: &Parameter,
    ) -> Result<Shape, String> {
        let name = &ours.name;
        let accepted = if intersection.keeps_first_ranges {
            &ours.unvalidated
        } else {
            &ours.shape
        };
        let [upstream, port] = self.sides else {
            return intersection.meet(name, accepted, accepted);
        };
        let takes_null = |shape: &Shape| matches!(shape.resolved(), Shape::Option(_) | Shape::Unit);
        let port_has_defaults = port.language.quirks.has_defaults;
        // Where a language has no defaults, a port takes `None` for an argument that upstream's callers leave out.
        let null_is_default = ours.has_default
            && !port_has_defaults
            && !takes_null(accepted)
            && !(self.is_read)(name);
        let (offered, is_omittable) = match theirs.unvalidated.resolved() {
            Shape::Option(content) if null_is_default => (&**content, true),
            whole => (whole, ours.has_default && theirs.has_default),
        };
        let shape = intersection.meet(name, accepted, offered)?;
        if parameters::has_same_callers(upstream, port) {
            for lacking in parameters::lost_ways_to_pass(ours, theirs) {
                intersection.lack(name, lacking);
            }
        }
        if is_omittable {
            return Ok(Shape::Omittable(Box::new(shape)));
        }
        // A rule of the manifest says on purpose which values are tried.
        if let Some(default) = &ours.default
            && parameters::is_too_narrow_for(&shape, default)
            && accepted.contains(default)
            && !self.rules.iter().any(|rule| is_for(rule, name))
        {
            intersection.lack(name, Lacking::DefaultValue(default.clone()));
        }
        if ours.has_default && port_has_defaults {
            intersection.lack(name, Lacking::Default);
        } else if ours.defaults_to_none && !takes_null(accepted) && !takes_null(offered) {
            intersection.lack(name, Lacking::Null(offered.clone()));
        }
        Ok(shape)
    }

    /// Between commands, the parameters are those that `[inputs]` gives a type.
    fn of_rules(&self) -> Result<Shape> {
        let typed = self
            .rules
            .iter()
            .filter(|rule| rule.annotation.is_some() && rule.path.len() == 1);
        let fields: Vec<_> = typed.map(|rule| rule.name.clone()).collect();
        if fields.is_empty() {
            let example =
                "[inputs]\n    count = { type = \"int\" }\n    words = { type = \"list[str]\" }";
            return Err(Error::Signature(format!(
                "a command has no signature: list its parameters, as\n\n    {example}"
            )));
        }
        let shapes = vec![Shape::Any; fields.len()];
        Ok(record(fields, shapes))
    }

    /// The shape of the rule's `type`.
    fn type_of(&self, rule: &InputRule) -> Result<Option<Shape>> {
        let Some(annotation) = &rule.annotation else {
            return Ok(None);
        };
        let shape = (self.annotated)(annotation).map_err(|error| match error {
            problem if problem.is_users() => refusal(rule, problem.to_string()),
            other => other,
        })?;
        match narrowing::first_hole("", &shape, &mut Vec::new()) {
            Some((_, Shape::Unsupported(name))) => Err(refusal(
                rule,
                format!("twinfuzz cannot make values of `{name}`"),
            )),
            _ => Ok(Some(shape)),
        }
    }

    /// Narrows `domain`, and takes off `lacks` what the rule's type, `annotated`, rules out as well.
    fn apply(
        &self,
        rule: &InputRule,
        annotated: Option<&Shape>,
        parameters: &RecordType,
        domain: &mut Shape,
        lacks: &mut Vec<Lack>,
    ) -> Result<()> {
        let refuse = |problem| refusal(rule, problem);
        if let Segment::Name(name) = &rule.path[0]
            && !parameters.fields.iter().any(|known| same_name(known, name))
        {
            return Err(refuse(format!(
                "the pair has no such parameter{}",
                suggestion(name, &parameters.fields)
            )));
        }
        let shape = narrowing::place(domain, &rule.path).map_err(refuse)?;
        if let Some(annotated) = annotated {
            let mut intersection =
                Intersection::new(["the code", "the manifest's type"], self.finite);
            let narrowed = intersection
                .meet(&rule.name, shape, annotated)
                .map_err(refuse)?;
            // With the roles swapped, the lacks are what the user wants tried and the domain does not have.
            let mut swapped = Intersection::new(["the manifest's type", "the code"], self.finite);
            swapped.meet(&rule.name, annotated, shape).map_err(refuse)?;
            let is_wanted = |lack: &Lack| {
                swapped
                    .lacks
                    .iter()
                    .any(|it| same_name(&it.subject(), &lack.subject()))
            };
            lacks.retain(|lack| !lack.is_within(&rule.path) || is_wanted(lack));
            *shape = narrowed;
        }
        narrowing::narrow(shape, rule).map_err(refuse)
    }
}

fn refusal(rule: &InputRule, problem: String) -> Error {
    rule.origin
        .error(format!("in [inputs], `{}`: {problem}", rule.name))
}

/// Whether the rule is about the parameter `name`, or a part of it.
pub(super) fn is_for(rule: &InputRule, name: &str) -> bool {
    matches!(&rule.path[0], Segment::Name(own) if same_name(own, name))
}

fn record(fields: Vec<String>, shapes: Vec<Shape>) -> Shape {
    Shape::Record(
        Arc::new(RecordType {
            name: String::new(),
            fields,
        }),
        shapes,
    )
}
