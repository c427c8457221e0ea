//! Makes the pair of two classes from a pair for each method that both have.

use super::matching::{Match, Matcher};
use super::settings::Settings;
use super::{CONSTRUCTOR, Method, Object};
use crate::gap::{Gap, GapKind, Partial};
use crate::pair::assembly::PairSpec;
use crate::pair::{Pair, Projection, declarations};
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{BuildContext, Side};
use twinfuzz_value::sequence::{self, NEW};
use twinfuzz_value::{ClassSignature, Length, MemberKind, Shape, Signature, VariantShape};
use twinfuzz_wire::sequence::Action;

/// The two classes, if both sides are one.
pub fn classes_of(sides: &[Side]) -> Option<[&ClassSignature; 2]> {
    let [upstream, port] = sides else {
        return None;
    };
    let [upstream, port] = [upstream, port].map(|side| side.signature.as_ref()?.class.as_ref());
    Some([upstream?, port?])
}

/// `sides` are those of `classes`.
pub fn assemble(
    spec: &PairSpec,
    sides: &[Side],
    classes: [&ClassSignature; 2],
    context: &BuildContext,
) -> Result<Partial<Pair>> {
    let matcher = Matcher {
        classes,
        rules: &spec.section.methods,
        is_one_language: sides[0].language == sides[1].language,
    };
    let joiner = Joiner {
        spec,
        sides,
        classes,
        context,
    };
    let (settings, constructor, mut gaps) = joiner.constructor(&matcher)?;
    let length = settings.check(spec.has_siblings())?;
    let mut notes = constructor.pair.notes.clone();
    let matches = matcher.methods(settings.constructor, &mut notes)?;
    let mut methods = vec![constructor];
    for found in matches.take(&mut gaps) {
        match joiner.method(&found, &settings) {
            Ok(method) => {
                let mut own_gaps = Vec::new();
                let method = method.take(&mut own_gaps);
                gaps.extend(own_gaps.into_iter().map(|gap| gap.within(&found.name)));
                let own_notes = method.pair.notes.iter();
                notes.extend(own_notes.map(|note| format!("In `{}`: {note}", found.name)));
                methods.push(method);
            }
            Err(Error::Signature(problem)) => {
                if matcher.is_required(&classes[0].members[found.indices[0]]) {
                    gaps.push(unpaired(&found.name, &problem));
                }
            }
            Err(other) => return Err(other),
        }
    }
    for gap in methods
        .iter()
        .flat_map(|it| declarations::of_pair(&it.pair))
    {
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }
    let is_stored = |&index: &usize| {
        let mut members = classes.iter().zip(methods[index].indices);
        members.all(|(class, at)| class.members[at as usize].kind == MemberKind::Attribute)
    };
    let object = Object {
        class: classes[0].name.clone(),
        attributes: (0..methods.len()).filter(is_stored).collect(),
        methods,
    };
    let pair = Pair {
        notes,
        upstream: sides[0].clone(),
        port: Some(sides[1].clone()),
        compare: spec.section.compare.clone(),
        ..pair_of(Arc::new(object), length)
    };
    Ok(Partial::new(pair, gaps))
}

/// The constructor's pair, with all that depends on the domain made for sequences.
fn pair_of(object: Arc<Object>, length: Length) -> Pair {
    let mut pair = object.methods[CONSTRUCTOR].pair.clone();
    pair.domain = object.domain(|pair| &pair.domain, length);
    let wider = &mut pair.wider_domains;
    wider.wanted = object.domain(|pair| &pair.wider_domains.wanted, length);
    wider.upstream_accepts = object.domain(|it| &it.wider_domains.upstream_accepts, Length::ANY);
    for Method { pair: own, .. } in &object.methods[CONSTRUCTOR + 1..] {
        wider
            .stand_ins
            .extend_from_slice(&own.wider_domains.stand_ins);
        pair.enum_conflicts.extend_from_slice(&own.enum_conflicts);
        for (any, changeable) in pair.changeable.iter_mut().zip(own.changeable) {
            *any |= changeable;
        }
    }
    pair.watch = 0;
    pair.projections = [0, 1].map(|side| Projection::of_object(object.clone(), side));
    pair.object = Some(object);
    pair
}

impl Object {
    /// The sequences of the methods' domains. Another object is built by calls that need no third.
    fn domain(&self, of: fn(&Pair) -> &Shape, length: Length) -> Shape {
        let sequences = |other: Option<&Shape>, length| {
            let methods = self.methods[CONSTRUCTOR + 1..].iter();
            let possible = methods.filter(|it| other.is_some() || it.operands.is_empty());
            let calls = possible.map(|method| VariantShape {
                name: method.name.clone(),
                payload: Some(method.arguments(of(&method.pair), other.unwrap_or(&Shape::Unit))),
                stands_for: None,
            });
            let new = of(&self.methods[CONSTRUCTOR].pair).clone();
            sequence::shape(new, calls.collect(), length)
        };
        let other = sequences(None, Length { min: 0, ..length });
        sequences(Some(&other), length)
    }
}

struct Joiner<'a> {
    spec: &'a PairSpec,
    sides: &'a [Side],
    classes: [&'a ClassSignature; 2],
    context: &'a BuildContext,
}

impl<'a> Joiner<'a> {
    /// Of the constructors that can be paired, the two that leave out least.
    fn constructor(&self, matcher: &Matcher<'_>) -> Result<(Settings<'a>, Method, Vec<Gap>)> {
        let mut paired = Vec::new();
        let mut first_error = None;
        for indices in matcher.constructors()? {
            let settings = Settings {
                section: &self.spec.section,
                class: self.classes[0],
                constructor: indices[0],
            };
            let name = NEW.to_owned();
            match self.method(&Match { name, indices }, &settings) {
                Ok(method) => {
                    let mut gaps = Vec::new();
                    let method = Method {
                        action: Action::Construct,
                        may_keep_receiver: false,
                        ..method.take(&mut gaps)
                    };
                    paired.push((settings, method, gaps));
                }
                Err(error) => _ = first_error.get_or_insert(without_glue(error)),
            }
        }
        let best = paired.into_iter().min_by_key(|(.., gaps)| gaps.len());
        best.ok_or_else(|| first_error.unwrap_or_else(|| self.no_constructor()))
    }

    fn no_constructor(&self) -> Error {
        let [upstream, port] = self.classes;
        let message = if upstream.members.iter().any(|member| member.constructs) {
            format!(
                "the port's `{}` has no usual constructor. Name the function that makes one in \
                 the pair's manifest:\n\n    [methods]\n    new = \"…\"",
                port.name
            )
        } else {
            format!(
                "upstream's `{}` has no usual constructor: give it `new`",
                upstream.name
            )
        };
        Error::Signature(message)
    }

    /// Pairs two members. `Error::Signature` says that they cannot be called alike.
    fn method(&self, found: &Match, settings: &Settings<'_>) -> Result<Partial<Method>> {
        let members = [0, 1].map(|side| &self.classes[side].members[found.indices[side]]);
        let [ours, theirs] = members.map(|it| it.signature.clone().map_err(Error::Signature));
        let mut signatures = [ours?, theirs?];
        let mut gaps = Vec::new();
        let operands = self.mark_operands(&mut signatures)?.take(&mut gaps);
        if matches!(members[0].kind, MemberKind::Operator | MemberKind::Setter) {
            // Callers never write the names of its parameters.
            let parameters = signatures[0].parameters.iter_mut();
            parameters.for_each(|parameter| parameter.by_name = false);
        }
        let mut sides = self.sides.to_vec();
        for (side, signature) in sides.iter_mut().zip(signatures) {
            side.signature = Some(signature);
        }
        let section = settings.of_member(found.indices[0]);
        let pair = self
            .spec
            .join(&sides, &section, Some(&found.name), self.context)?;
        let is_consumed = members.iter().any(|member| member.consumes_receiver);
        let gives_another = members.iter().any(|member| member.returns_object);
        let method = Method {
            name: found.name.as_str().into(),
            pair: pair.take(&mut gaps),
            member: members[0].clone(),
            indices: found.indices.map(|index| index as u32),
            operands,
            action: if is_consumed {
                Action::Consume
            } else {
                Action::Call
            },
            may_keep_receiver: gives_another
                && !is_consumed
                && members[0].kind != MemberKind::Static,
        };
        Ok(Partial::new(method, gaps))
    }

    /// Finds the parameters that take another object, and gives them a shape that holds nothing, as
    /// earlier steps build that object.
    fn mark_operands(&self, [ours, theirs]: &mut [Signature; 2]) -> Result<Partial<Vec<usize>>> {
        let mut operands = Vec::new();
        let mut gaps = Vec::new();
        let shared = ours.parameters.iter_mut().zip(&mut theirs.parameters);
        for (position, (ours, theirs)) in shared.enumerate() {
            if !ours.takes_object && !theirs.takes_object {
                continue;
            }
            let name = ours.name.clone();
            let mut is_changed = false;
            for (parameter, side) in [ours, theirs].into_iter().zip(self.sides) {
                if !parameter.takes_object && !matches!(parameter.shape, Shape::Any) {
                    return Err(Error::Signature(format!(
                        "for `{name}`, only one side takes an object of its own class"
                    )));
                }
                // The survey asks a side that can inspect its calls whether it does change one.
                is_changed |= parameter.mutable && !side.language.quirks.can_inspect;
                parameter.takes_object = true;
                parameter.shape = Shape::Unit;
                parameter.unvalidated = Shape::Unit;
                parameter.mutable = false;
                parameter.has_default = false;
            }
            if is_changed {
                let message = format!(
                    "A side can change `{name}`, another object of the class. No later call uses \
                     that object, so the change was not compared. Test it apart, and waive this."
                );
                let subject = format!("changed.{name}");
                gaps.push(Gap::omission(GapKind::Uncompared, subject, message));
            }
            operands.push(position);
        }
        Ok(Partial::new(operands, gaps))
    }
}

/// Changes the advice for two constructors that do not match. A function of glue as a target would
/// leave all the methods out.
fn without_glue(error: Error) -> Error {
    let Error::Signature(message) = &error else {
        return error;
    };
    let Some((problem, _)) = message.split_once("Add this glue") else {
        return error;
    };
    Error::Signature(format!(
        "{problem}Give the port's type a function that makes one from upstream's parameters, and \
         name that in the pair's manifest:\n\n    [methods]\n    new = \"…\""
    ))
}

/// The gap for a method that both have. `problem` goes on with advice for a function, which is left
/// out.
fn unpaired(name: &str, problem: &str) -> Gap {
    let line = problem.lines().next().unwrap_or_default();
    let sentence = line.split(". ").next().unwrap_or(line);
    let message = format!(
        "`{name}` was never called: {sentence}. Let both sides take and give types that can be \
         compared, or state a parameter's `type` in the manifest's [inputs]. Or leave the method \
         out there:\n  [methods]\n  {name} = false"
    );
    Gap::omission(GapKind::Uncompared, name, message)
}
