//! Applies the rules of `[inputs]` to a domain.

use super::{ranges, wording};
use crate::pair::Segment;
use crate::pair::likeness::{Kind, pair_fields, union_member};
use crate::pair::manifest::{Bound, InputRule};
use num_bigint::BigInt;
use num_traits::FromPrimitive;
use twinfuzz_base::error::suggestion;
use twinfuzz_value::{BYTE, FloatRange, IntRange, Length, Shape, TextRule, VariantShape};

/// The shape at `path`. A recursive type is unrolled on the way, so a rule narrows only the level that it names.
pub fn place<'a>(shape: &'a mut Shape, path: &[Segment]) -> Result<&'a mut Shape, String> {
    if matches!(shape, Shape::Link(_)) {
        *shape = shape.resolved().clone();
    }
    if let (Shape::Bytes(length), Some(Segment::Element)) = (&*shape, path.first()) {
        *shape = Shape::List(Box::new(BYTE.clone()), *length);
    }
    let Some((step, rest)) = path.split_first() else {
        return if let Shape::Omittable(inner) = shape {
            place(inner, path)
        } else {
            Ok(shape)
        };
    };
    let described = wording::describe(shape);
    let find = |name: &str, known: &[&str]| {
        pair_fields(&[name], known)[0]
            .ok_or_else(|| format!("there is no `{name}`{}", suggestion(name, known)))
    };
    let inner = match (shape, step) {
        (Shape::Option(inner) | Shape::Omittable(inner), _) => return place(inner, path),
        (Shape::Record(of, parts), Segment::Name(name)) => Some(
            &mut parts[find(
                name,
                &of.fields.iter().map(String::as_str).collect::<Vec<_>>(),
            )?],
        ),
        (Shape::Enum(shape), Segment::Name(name)) => {
            let at = find(
                name,
                &shape
                    .variants
                    .iter()
                    .map(|variant| &*variant.name)
                    .collect::<Vec<_>>(),
            )?;
            shape.variants[at].payload.as_mut()
        }
        (Shape::Tuple(parts) | Shape::Record(_, parts), Segment::Index(at)) => parts.get_mut(*at),
        (Shape::List(item, _) | Shape::Set(item, _), Segment::Element) => Some(&mut **item),
        (Shape::Map(entry, _), Segment::Key) => Some(&mut entry.0),
        (Shape::Map(entry, _), Segment::Element) => Some(&mut entry.1),
        _ => None,
    };
    let advice = "`.name` is a field or variant, `[]` an element or a map's value, `[0]` a part of a tuple, `[key]` a key";
    place(
        inner.ok_or_else(|| format!("the path does not fit {described}: {advice}"))?,
        rest,
    )
}

/// Applies the rule's bounds, lengths and pattern.
pub fn narrow(shape: &mut Shape, rule: &InputRule) -> Result<(), String> {
    let has_bounds = rule.bounds.iter().any(Option::is_some);
    let has_lengths = rule.lengths.iter().any(Option::is_some);
    if !has_bounds && !has_lengths && rule.pattern.is_none() {
        return Ok(());
    }
    let described = wording::describe(shape);
    let empty = || {
        format!("no value is left of {described}: the rule contradicts itself or the signatures")
    };
    let [min, max] = &rule.bounds;
    let length = Length {
        min: rule.lengths[0].unwrap_or(0),
        max: rule.lengths[1].unwrap_or(usize::MAX),
    };
    match (&mut *shape, has_bounds, has_lengths, rule.pattern.is_some()) {
        (Shape::Option(inner), ..) => return narrow(place(inner, &[])?, rule),
        // The bounds of `int | float` are those of both.
        (Shape::Enum(union), true, ..) if union.variants.iter().all(is_number_member) => {
            union.variants.retain_mut(|member| {
                member
                    .payload
                    .as_mut()
                    .is_some_and(|it| narrow(it, rule).is_ok())
            });
            if union.variants.is_empty() {
                return Err(empty());
            }
        }
        (Shape::Enum(union), ..)
            if union
                .variants
                .iter()
                .any(|variant| variant.payload.is_some()) =>
        {
            let name = &union
                .variants
                .iter()
                .find(|variant| variant.payload.is_some())
                .unwrap_or(&union.variants[0])
                .name;
            return Err(format!(
                "it is {described}: name one variant, as in \"{}.{name}\"",
                rule.name
            ));
        }
        (Shape::Int(range), _, false, false) => {
            let whole = |bound: &Bound, round: fn(f64) -> f64| {
                bound
                    .whole
                    .clone()
                    .or_else(|| BigInt::from_f64(round(bound.nearest)))
            };
            let min = min.as_ref().and_then(|min| whole(min, f64::ceil));
            let max = max.as_ref().and_then(|max| whole(max, f64::floor));
            *range = ranges::ints(range, &IntRange { min, max }).ok_or_else(empty)?;
        }
        (Shape::Float(range), _, false, false) => {
            let [min, max] = [min, max].map(|bound| bound.as_ref().map(|bound| bound.nearest));
            *range = ranges::floats(
                *range,
                FloatRange {
                    single: false,
                    min,
                    max,
                },
                false,
            )
            .ok_or_else(empty)?;
        }
        (Shape::Text(text), false, ..) => {
            let wanted = TextRule {
                length,
                pattern: rule.pattern.clone(),
                format: None,
            };
            *text = ranges::texts(&wanted, text)
                .filter(could_match)
                .ok_or_else(empty)?;
        }
        // A pattern makes text, which each side gets as bytes.
        (Shape::Bytes(_), false, _, true) => {
            let wanted = TextRule {
                length,
                pattern: rule.pattern.clone(),
                format: None,
            };
            *shape = Shape::Text(
                ranges::text_in(&wanted, shape)
                    .filter(could_match)
                    .ok_or_else(empty)?,
            );
        }
        (
            Shape::Bytes(own) | Shape::List(_, own) | Shape::Set(_, own) | Shape::Map(_, own),
            false,
            _,
            false,
        ) => {
            *own = ranges::lengths(*own, length).ok_or_else(empty)?;
        }
        (other, ..) => {
            let instead = match other {
                Shape::Bytes(_) | Shape::List(..) | Shape::Set(..) | Shape::Map(..) => {
                    format!("; for its elements, write \"{}[]\"", rule.name)
                }
                Shape::Any => "; give its `type` too".into(),
                _ => "; for anything else, use `assume`".into(),
            };
            return Err(format!(
                "it is {described}, but `min` and `max` are for integers and floats, `min_len` and `max_len` for text \
                 and collections, and `pattern` for text{instead}"
            ));
        }
    }
    Ok(())
}

fn is_number_member(variant: &VariantShape) -> bool {
    matches!(union_member(variant), Some(Kind::Int | Kind::Float))
}

/// False only if the pattern surely matches nothing of a permitted length.
fn could_match(rule: &TextRule) -> bool {
    let Some(tree) = rule
        .grammar()
        .and_then(|grammar| regex_syntax::parse(&grammar).ok())
    else {
        return true;
    };
    // These count bytes, of which a char may have four.
    let (shortest, longest) = (
        tree.properties().minimum_len(),
        tree.properties().maximum_len(),
    );
    let per_char = if rule
        .grammar()
        .is_some_and(|grammar| grammar.is_ascii() && !grammar.contains(r"\u"))
    {
        1
    } else {
        4
    };
    Shape::Text(rule.clone()).simplest().is_some()
        || shortest.is_some_and(|shortest| shortest.div_ceil(per_char) <= rule.length.max)
            && longest.is_none_or(|longest| longest >= rule.length.min)
}

/// The path to the first place for which no values can be made, with the `Any` or `Unsupported` that is there.
pub fn first_hole(
    path: &str,
    shape: &Shape,
    followed: &mut Vec<*const Shape>,
) -> Option<(String, Shape)> {
    let mut below =
        |step: &str, inner: &Shape| first_hole(&format!("{path}{step}"), inner, followed);
    match shape {
        Shape::Any | Shape::Unsupported(_) => Some((path.to_owned(), shape.clone())),
        Shape::List(item, _) | Shape::Set(item, _) => below("[]", item),
        Shape::Map(entry, _) => below("[key]", &entry.0).or_else(|| below("[]", &entry.1)),
        Shape::Option(inner) | Shape::Omittable(inner) => below("", inner),
        Shape::Tuple(parts) => parts
            .iter()
            .enumerate()
            .find_map(|(at, part)| below(&format!("[{at}]"), part)),
        Shape::Record(of, parts) => of
            .fields
            .iter()
            .zip(parts)
            .find_map(|(name, part)| below(&format!(".{name}"), part)),
        Shape::Enum(shape) => shape
            .variants
            .iter()
            .find_map(|variant| below(&format!(".{}", variant.name), variant.payload.as_ref()?)),
        Shape::Link(_) if !followed.contains(&std::ptr::from_ref(shape.resolved())) => {
            followed.push(shape.resolved());
            first_hole(path, shape.resolved(), followed)
        }
        _ => None,
    }
}

/// No member takes fewer bytes.
pub fn least_size(shape: &Shape) -> usize {
    match shape {
        Shape::Text(TextRule { length, .. }) | Shape::Bytes(length) => length.min.max(1),
        Shape::List(item, length) | Shape::Set(item, length) => {
            length.min.saturating_mul(least_size(item)).max(1)
        }
        Shape::Map(entry, length) => length
            .min
            .saturating_mul(least_size(&entry.0).saturating_add(least_size(&entry.1)))
            .max(1),
        Shape::Tuple(parts) | Shape::Record(_, parts) => {
            parts.iter().map(least_size).fold(1, usize::saturating_add)
        }
        _ => 1,
    }
}
