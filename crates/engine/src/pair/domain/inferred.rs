//! Gives the parameters that nobody has typed the types of their values in the stored inputs.

use super::{DomainBuilder, narrowing, parameters};
use crate::gap::{Gap, GapKind};
use crate::pair::untyped::FoundType;
use twinfuzz_base::error::Result;
use twinfuzz_value::Shape;

#[derive(Default)]
pub(super) struct Inferred {
    /// Some parameter is left without a type on purpose.
    pub is_open: bool,
    pub gaps: Vec<Gap>,
    pub notes: Vec<String>,
}

impl DomainBuilder<'_> {
    /// Fills in each of `domains`, which are records of the same parameters.
    pub(super) fn infer_types(&self, mut domains: [&mut Shape; 2]) -> Result<Inferred> {
        let mut inferred = Inferred::default();
        let mut lines = String::new();
        for (at, name) in parameters::names(domains[0]).to_vec().iter().enumerate() {
            let is_stated = self
                .rules
                .iter()
                .any(|rule| rule.annotation.is_some() && rule.is_for(name));
            let unusable = narrowing::first_unusable(parameter(domains[0], at));
            if is_stated || !matches!(unusable, Some((_, Shape::Any))) {
                continue;
            }
            let declared = self
                .sides
                .first()
                .and_then(|it| it.signature.parameters.get(at));
            let annotation = match (self.type_of_untyped)(name, declared)? {
                FoundType::Annotation(annotation) => annotation,
                FoundType::OnlyNull(annotation) => {
                    inferred.gaps.push(never_given(name));
                    annotation
                }
                FoundType::Unknown => continue,
                FoundType::LeftOpen => {
                    inferred.is_open = true;
                    continue;
                }
            };
            let found = (self.shape_of)(&annotation)?;
            for domain in &mut domains {
                let shape = parameter(domain, at);
                let mut intersection = self.intersection_with("the stored inputs");
                // If the two do not fit, the parameter stays without a type, which is an error later.
                if let Ok(met) = intersection.meet(name, shape, &found) {
                    *shape = met;
                }
            }
            lines += &format!("\n  {name} = {{ type = {annotation:?} }}");
        }
        if !lines.is_empty() {
            inferred.notes.push(format!(
                "These types come from the stored inputs. If callers pass more, annotate the code \
                 or widen them in a manifest:\n  [inputs]{lines}"
            ));
        }
        Ok(inferred)
    }
}

fn never_given(name: &str) -> Gap {
    let message = format!(
        "`{name}` has no type and no stored input gives it a value, so it was only `None`. Record \
         a call that gives it one, annotate it, or state its type in a manifest:\n  [inputs]\n  \
         {name} = {{ type = \"int | None\" }}"
    );
    Gap::omission(GapKind::Missing, name, message)
}

/// The shape of the values that are given for the parameter at an index.
fn parameter(domain: &mut Shape, at: usize) -> &mut Shape {
    let Shape::Record(_, shapes) = domain else {
        unreachable!("a domain is a record");
    };
    match &mut shapes[at] {
        Shape::Omittable(given) => given,
        shape => shape,
    }
}
