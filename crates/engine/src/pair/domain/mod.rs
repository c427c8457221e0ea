//! Makes a pair's domain from its signatures and its manifest, and tells what of upstream's inputs
//! it leaves out.
//!
//! 1. `parameters` pairs the parameters by position.
//! 2. `intersection` finds the values that both types of each parameter accept.
//! 3. `inferred` gives a parameter that has no type that of its stored values.
//! 4. `narrowing` applies the rules of the manifest's `[inputs]`.
//!
//! Whatever upstream accepts and step 2 leaves out is an `Exclusion`, which becomes a gap, so that
//! a port cannot pass by taking less. Where the signatures do not match at all, `glue` writes the
//! error. "The domain" in docs/values.md has the rules.

mod exclusions;
pub mod glue;
mod inferred;
mod intersection;
mod narrowing;
pub mod parameters;
#[cfg(test)]
mod properties;
mod ranges;
mod side;
mod spelling;
pub mod wording;

pub use side::{PORT, TypedSide, UPSTREAM};

use crate::gap::{Gap, GapKind, Partial};
use crate::pair::manifest::InputRule;
use crate::pair::settings::Segment;
use crate::pair::untyped::FoundType;
use exclusions::{Excluded, Exclusion};
use intersection::{Intersection, MeetResult, StandIns};
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_value::{Parameter, RecordType, Shape, Unseen, same_name};
use twinfuzz_wire::MAX_BYTES;

/// Two supersets of the domain, by which later stages tell who ruled an input out. An input that is
/// `wanted` and not in the domain is one that the port cannot take or a validator refuses.
#[derive(Clone, Debug)]
pub struct WiderDomains {
    /// The domain as if the port's numbers were as wide as upstream's, and as if no validator or
    /// manifest bounded it.
    pub upstream_accepts: Shape,
    /// `upstream_accepts`, narrowed by the manifest's `[inputs]`.
    pub wanted: Shape,
    /// The port's enums for which upstream takes any text or number.
    pub stand_ins: Vec<StandIns>,
}

pub(super) struct Domain {
    /// A record of the parameters.
    pub shape: Shape,
    pub wider: WiderDomains,
    /// What only the port accepts.
    pub notes: Vec<String>,
}

pub(super) struct DomainBuilder<'a> {
    /// The sides that have a signature, upstream first. A command has none.
    pub sides: &'a [TypedSide<'a>],
    pub rules: &'a [InputRule],
    /// Whether floats are to be finite.
    pub finite: bool,
    /// Whether an expression of the manifest reads this name. It would fail on an input that leaves
    /// the name out.
    pub is_read: &'a dyn Fn(&str) -> bool,
    /// Gives the shape of a `type` in `[inputs]`.
    pub shape_of: &'a dyn Fn(&str) -> Result<Shape>,
    /// Finds the type of a parameter for which none is stated.
    pub type_of_untyped: &'a dyn Fn(&str, Option<&Parameter>) -> Result<FoundType>,
}

fn gap_for_unseen(unseen: &Unseen) -> Gap {
    let kind = if unseen.is_narrowed {
        GapKind::Narrowed
    } else {
        GapKind::Uncompared
    };
    Gap::omission(kind, &unseen.subject, &unseen.message)
}

impl DomainBuilder<'_> {
    pub fn build(&self) -> Result<Partial<Domain>> {
        let may_omit = |name: &str| !(self.is_read)(name);
        let mut both = self.intersection(&may_omit);
        let mut shape = self.of_signatures(&mut both)?;
        let mut widened = self.intersection(&may_omit);
        widened.keeps_first_ranges = true;
        let mut upstream_accepts = self.of_signatures(&mut widened)?;
        let inferred = self.infer_types([&mut shape, &mut upstream_accepts])?;
        let mut wanted = upstream_accepts.clone();

        // A rule for all the functions of a manifest may be for another one's parameter.
        let names = parameters::names(&shape);
        let is_for_this =
            |rule: &&InputRule| !rule.is_common || names.iter().any(|name| rule.is_for(name));
        let mut rules: Vec<_> = self.rules.iter().filter(is_for_this).collect();
        // A type comes before the rules for its parts.
        rules.sort_by_key(|rule| rule.path.len());
        for rule in rules {
            let given_type = self.type_of(rule)?;
            self.apply(rule, given_type.as_ref(), &mut shape, &mut both.exclusions)?;
            self.apply(rule, given_type.as_ref(), &mut wanted, &mut Vec::new())?;
        }
        if !inferred.is_open {
            self.check_usable(&shape)?;
        }

        let mut gaps = self.gaps(&both.exclusions);
        gaps.extend(inferred.gaps);
        if let [upstream, _] = self.sides {
            gaps.extend(upstream.signature.unseen.iter().map(gap_for_unseen));
        }
        let wider = WiderDomains {
            upstream_accepts,
            wanted,
            stand_ins: both.stand_ins,
        };
        let notes = [both.notes, inferred.notes].concat();
        Ok(Partial::new(
            Domain {
                shape,
                wider,
                notes,
            },
            gaps,
        ))
    }

    /// One gap for each different exclusion.
    fn gaps(&self, exclusions: &[Exclusion]) -> Vec<Gap> {
        let port = self
            .sides
            .last()
            .map_or(&twinfuzz_side::COMMAND, |side| side.language);
        let mut gaps = Vec::new();
        for exclusion in exclusions {
            let gap = exclusion.gap(port);
            if !gaps.contains(&gap) {
                tracing::trace!(subject = exclusion.subject(), "left out of the domain");
                gaps.push(gap);
            }
        }
        gaps
    }

    /// Checks that values can be made for all of the domain.
    fn check_usable(&self, domain: &Shape) -> Result<()> {
        if let Some((path, shape)) = narrowing::first_unusable(domain) {
            // The path starts with the dot before the parameter's name.
            let path = &path[1..];
            if let Shape::Unsupported(name) = shape {
                return Err(glue::for_unsupported(self.sides, path, &name));
            }
            let quoted = |side: &TypedSide<'_>| format!("`{}`", side.signature.text);
            let mut signatures = Vec::from_iter(self.sides.iter().map(quoted));
            signatures.dedup();
            let signatures = signatures.join(" or ");
            return Err(Error::Signature(format!(
                "no side states the type of `{path}`. Annotate it in {signatures}, store calls \
                 that show it with `twinfuzz record`, or add to the pair's manifest:\n\n    [inputs]\n    {path:?} = {{ type = \"int\" }}"
            )));
        }
        if narrowing::least_size(domain) > MAX_BYTES {
            return Err(Error::Signature(format!(
                "even the smallest input is past the limit of {} MiB: lower a `min_len` in \
                 [inputs], or write glue that takes less",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }

    fn intersection<'a>(&'a self, may_omit: &'a dyn Fn(&str) -> bool) -> Intersection<'a> {
        let role = |side: Option<&TypedSide<'a>>| side.map_or("", |side| side.role);
        let mut intersection = Intersection::new(
            [role(self.sides.first()), role(self.sides.last())],
            self.finite,
        );
        intersection.sides = self.sides.try_into().ok();
        intersection.may_omit = may_omit;
        intersection.has_one_number_type = [self.sides.first(), self.sides.last()]
            .map(|side| side.is_some_and(|it| it.language.quirks.has_one_number_type));
        intersection
    }

    /// For the shape that the sides' code takes, and then a type from elsewhere.
    fn intersection_with(&self, other: &'static str) -> Intersection<'static> {
        let mut intersection = Intersection::new(["the code", other], self.finite);
        let mut sides = self.sides.iter();
        intersection.has_one_number_type[0] =
            sides.any(|it| it.language.quirks.has_one_number_type);
        intersection
    }

    /// The record of the parameters that both sides have. A lone signature meets itself.
    fn of_signatures(&self, intersection: &mut Intersection<'_>) -> Result<Shape> {
        let (Some(first), Some(last)) = (self.sides.first(), self.sides.last()) else {
            return self.of_rules();
        };
        let mismatch = |problem| glue::for_mismatch([*first, *last], problem);
        let count = parameters::shared(first.signature, last.signature).map_err(mismatch)?;
        let mut fields = Vec::new();
        let mut shapes = Vec::new();
        for (ours, theirs) in first
            .signature
            .parameters
            .iter()
            .zip(&last.signature.parameters)
        {
            let gives_type =
                |rule: &InputRule| rule.annotation.is_some() && rule.is_for(&ours.name);
            let is_typed = self.rules.iter().any(gives_type);
            intersection.overruled =
                [first, last].map(|side| is_typed && side.language.quirks.is_dynamic);
            let shape = self.parameter(intersection, ours, theirs);
            shapes.push(shape.map_err(mismatch)?);
            fields.push(ours.name.clone());
        }
        for side in self.sides {
            if count == 0
                && let Some(name) = side.signature.variadics.first()
            {
                let role = side.role;
                let problem =
                    format!("{role} takes only `{name}`, so there is no parameter to vary");
                return Err(glue::for_variadic(*side, problem));
            }
            let unshared = &side.signature.parameters[count..];
            if side.role == UPSTREAM {
                let port_has_one = !last.signature.variadics.is_empty();
                for name in &side.signature.variadics {
                    intersection.exclude(name, Excluded::Variadic { port_has_one });
                }
                for Parameter { name, shape, .. } in unshared {
                    intersection.exclude(name, Excluded::Parameter(shape.clone()));
                }
            } else {
                let names = unshared.iter().map(|parameter| &parameter.name);
                for name in names.chain(&side.signature.variadics) {
                    let note = format!("Only the port has `{name}`, which is given nothing.");
                    intersection.notes.push(note);
                }
            }
        }
        Ok(record(fields, shapes))
    }

    /// The domain of one parameter. A validator of the port does not narrow it: what that refuses
    /// is a difference.
    fn parameter(
        &self,
        intersection: &mut Intersection<'_>,
        ours: &Parameter,
        theirs: &Parameter,
    ) -> MeetResult {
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
        // Where a language has no defaults, a port takes `None` for an argument that upstream's
        // callers leave out.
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
            for excluded in parameters::lost_ways_to_pass(ours, theirs) {
                intersection.exclude(name, excluded);
            }
        }
        if is_omittable {
            // A default of `None` lets callers pass that too, whatever the annotation says.
            let port_takes_null = theirs.defaults_to_none || takes_null(&theirs.unvalidated);
            if ours.defaults_to_none && !takes_null(accepted) && !port_takes_null {
                intersection.exclude(name, Excluded::Null(offered.clone()));
            }
            return Ok(Shape::Omittable(Box::new(shape)));
        }
        // A rule of the manifest says on purpose which values are tried.
        if let Some(default) = &ours.default
            && parameters::is_too_narrow_for(&shape, default)
            && accepted.contains(default)
            && !self.rules.iter().any(|rule| rule.is_for(name))
        {
            intersection.exclude(name, Excluded::DefaultValue(default.clone()));
        }
        if ours.has_default && port_has_defaults {
            intersection.exclude(name, Excluded::Default);
        } else if ours.defaults_to_none && !takes_null(accepted) && !takes_null(offered) {
            intersection.exclude(name, Excluded::Null(offered.clone()));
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

    /// The shape of the rule's `type`, if it has one.
    fn type_of(&self, rule: &InputRule) -> Result<Option<Shape>> {
        let Some(annotation) = &rule.annotation else {
            return Ok(None);
        };
        let shape = match (self.shape_of)(annotation) {
            Ok(shape) => shape,
            Err(problem) if problem.is_users() => return Err(rule.error(problem)),
            Err(other) => return Err(other),
        };
        if let Some((_, Shape::Unsupported(name))) = narrowing::first_unusable(&shape) {
            return Err(rule.error(format!("twinfuzz cannot make values of `{name}`")));
        }
        Ok(Some(shape))
    }

    /// Narrows `domain` by one rule. What the rule's `given_type` rules out as well is left out on
    /// purpose, so it is taken off `exclusions`.
    fn apply(
        &self,
        rule: &InputRule,
        given_type: Option<&Shape>,
        domain: &mut Shape,
        exclusions: &mut Vec<Exclusion>,
    ) -> Result<()> {
        let refuse = |problem: String| rule.error(problem);
        let names = parameters::names(domain);
        if let Segment::Name(name) = &rule.path[0]
            && !names.iter().any(|known| same_name(known, name))
        {
            let hint = suggestion(name, names);
            return Err(refuse(format!("the pair has no such parameter{hint}")));
        }
        let shape = narrowing::shape_at(domain, &rule.path).map_err(refuse)?;
        if let Some(given_type) = given_type {
            let mut intersection = self.intersection_with("the manifest's type");
            let narrowed = intersection
                .meet(&rule.name, shape, given_type)
                .map_err(refuse)?;
            // With the roles swapped, the exclusions are what the user wants tried and the domain
            // does not have.
            let mut swapped = Intersection::new(["the manifest's type", "the code"], self.finite);
            swapped
                .meet(&rule.name, given_type, shape)
                .map_err(refuse)?;
            let wanted: Vec<_> = swapped.exclusions.iter().map(Exclusion::subject).collect();
            exclusions.retain(|exclusion| {
                let subject = exclusion.subject();
                !exclusion.is_within(&rule.path) || wanted.iter().any(|it| same_name(it, &subject))
            });
            *shape = narrowed;
        }
        narrowing::narrow(shape, rule).map_err(refuse)
    }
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
