//! Applies the rules of `[inputs]` to a domain, and checks that values can be made of what is left.
//!
//! An `Err` here is a problem with a rule, to which the caller adds the line of the manifest.

use super::{ranges, wording};
use crate::pair::correspondence::{BuiltinType, pair_fields, union_member};
use crate::pair::manifest::{Bound, InputRule};
use crate::pair::settings::Segment;
use num_bigint::BigInt;
use num_traits::FromPrimitive;
use twinfuzz_base::error::suggestion;
use twinfuzz_value::{BYTE, FloatRange, IntRange, Length, Shape, TextRule, VariantShape};

/// The shape at `path`. A recursive type is unrolled on the way, so a rule narrows only the level
/// that it names.
pub fn shape_at<'a>(shape: &'a mut Shape, path: &[Segment]) -> Result<&'a mut Shape, String> {
    if matches!(shape, Shape::Link(_)) {
        *shape = shape.resolved().clone();
    }
    if let (Shape::Bytes(length), Some(Segment::Element)) = (&*shape, path.first()) {
        *shape = Shape::List(Box::new(BYTE.clone()), *length);
    }
    let Some((step, rest)) = path.split_first() else {
        return if let Shape::Omittable(inner) = shape {
            shape_at(inner, path)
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
        (Shape::Option(inner) | Shape::Omittable(inner), _) => return shape_at(inner, path),
        (Shape::Record(of, parts), Segment::Name(name)) => {
            let fields: Vec<_> = of.fields.iter().map(String::as_str).collect();
            Some(&mut parts[find(name, &fields)?])
        }
        (Shape::Enum(shape), Segment::Name(name)) => {
            let variants: Vec<_> = shape.variants.iter().map(|it| &*it.name).collect();
            let at = find(name, &variants)?;
            shape.variants[at].payload.as_mut()
        }
        (Shape::Tuple(parts) | Shape::Record(_, parts), Segment::Index(at)) => parts.get_mut(*at),
        (Shape::List(item, _) | Shape::Set(item, _), Segment::Element) => Some(&mut **item),
        (Shape::Map(entry, _), Segment::Key) => Some(&mut entry.0),
        (Shape::Map(entry, _), Segment::Element) => Some(&mut entry.1),
        _ => None,
    };
    let Some(inner) = inner else {
        return Err(format!(
            "the path does not fit {described}: `.name` is a field or variant, `[]` an element or \
             a map's value, `[0]` a part of a tuple, `[key]` a key"
        ));
    };
    shape_at(inner, rest)
}

/// Applies the rule's bounds, lengths and pattern.
pub fn narrow(shape: &mut Shape, rule: &InputRule) -> Result<(), String> {
    let has_bounds = rule.bounds.iter().any(Option::is_some);
    let has_lengths = rule.lengths.iter().any(Option::is_some);
    let has_pattern = rule.pattern.is_some();
    if !has_bounds && !has_lengths && !has_pattern {
        return Ok(());
    }
    let is_for_numbers = !has_lengths && !has_pattern;
    let described = wording::describe(shape);
    let empty = || {
        format!("no value is left of {described}: the rule contradicts itself or the signatures")
    };
    let length = Length {
        min: rule.lengths[0].unwrap_or(Length::ANY.min),
        max: rule.lengths[1].unwrap_or(Length::ANY.max),
    };
    let wanted_text = TextRule {
        length,
        pattern: rule.pattern.clone(),
        format: None,
    };
    match &mut *shape {
        Shape::Option(inner) => return narrow(shape_at(inner, &[])?, rule),
        // The bounds of `int | float` are those of both, and a member of which nothing is left is
        // dropped.
        Shape::Enum(union) if has_bounds && union.variants.iter().all(is_number_member) => {
            union
                .variants
                .retain_mut(|member| match &mut member.payload {
                    Some(payload) => narrow(payload, rule).is_ok(),
                    None => false,
                });
            if union.variants.is_empty() {
                return Err(empty());
            }
        }
        Shape::Int(range) if is_for_numbers => {
            *range = ranges::ints(range, &int_bounds(rule)).ok_or_else(empty)?
        }
        Shape::Float(range) if is_for_numbers => {
            *range = ranges::floats(*range, float_bounds(rule), false).ok_or_else(empty)?
        }
        Shape::Text(text) if !has_bounds => {
            let narrowed = ranges::texts(&wanted_text, text);
            *text = narrowed.filter(could_match).ok_or_else(empty)?;
        }
        // A pattern makes text, which each side gets as bytes.
        Shape::Bytes(_) if !has_bounds && has_pattern => {
            let narrowed = ranges::text_in(&wanted_text, shape);
            *shape = Shape::Text(narrowed.filter(could_match).ok_or_else(empty)?);
        }
        Shape::Bytes(own) | Shape::List(_, own) | Shape::Set(_, own) | Shape::Map(_, own)
            if !has_bounds && !has_pattern =>
        {
            *own = ranges::lengths(*own, length).ok_or_else(empty)?;
        }
        other => return Err(misapplied(other, rule)),
    }
    Ok(())
}

/// The integers within the rule's bounds, which need not be whole.
fn int_bounds(rule: &InputRule) -> IntRange {
    let whole = |bound: &Bound, round: fn(f64) -> f64| {
        bound
            .whole
            .clone()
            .or_else(|| BigInt::from_f64(round(bound.nearest)))
    };
    let [min, max] = &rule.bounds;
    IntRange {
        min: min.as_ref().and_then(|min| whole(min, f64::ceil)),
        max: max.as_ref().and_then(|max| whole(max, f64::floor)),
    }
}

fn float_bounds(rule: &InputRule) -> FloatRange {
    let [min, max] = rule
        .bounds
        .each_ref()
        .map(|bound| bound.as_ref().map(|bound| bound.nearest));
    FloatRange {
        single: false,
        min,
        max,
    }
}

/// Says that the rule's keys are not for a shape such as this, and what to write instead.
fn misapplied(shape: &Shape, rule: &InputRule) -> String {
    let described = wording::describe(shape);
    let path = &rule.name;
    if let Shape::Enum(union) = shape
        && let Some(variant) = union.variants.iter().find(|it| it.payload.is_some())
    {
        let name = &variant.name;
        return format!("it is {described}: name one variant, as in \"{path}.{name}\"");
    }
    let instead = match shape {
        Shape::Bytes(_) | Shape::List(..) | Shape::Set(..) | Shape::Map(..) => {
            format!("for its elements, write \"{path}[]\"")
        }
        Shape::Any => "give its `type` too".into(),
        _ => "for anything else, use `assume`".into(),
    };
    format!(
        "it is {described}, but `min` and `max` are for integers and floats, `min_len` and \
         `max_len` for text and collections, and `pattern` for text; {instead}"
    )
}

fn is_number_member(variant: &VariantShape) -> bool {
    matches!(
        union_member(variant),
        Some(BuiltinType::Int | BuiltinType::Float)
    )
}

/// False only if the pattern surely matches nothing of a permitted length.
fn could_match(rule: &TextRule) -> bool {
    const MOST_BYTES_IN_A_CHAR: usize = 4;
    let Some(grammar) = rule.grammar() else {
        return true;
    };
    let Ok(tree) = regex_syntax::parse(&grammar) else {
        return true;
    };
    if Shape::Text(rule.clone()).simplest().is_some() {
        return true;
    }
    let Some(fewest_bytes) = tree.properties().minimum_len() else {
        return false;
    };
    let most_bytes = tree.properties().maximum_len();
    // The rule's lengths count chars.
    let is_ascii = grammar.is_ascii() && !grammar.contains(r"\u");
    let fewest_chars = if is_ascii {
        fewest_bytes
    } else {
        fewest_bytes.div_ceil(MOST_BYTES_IN_A_CHAR)
    };
    fewest_chars <= rule.length.max && most_bytes.is_none_or(|most| most >= rule.length.min)
}

/// The path to the first part for which no values can be made, with the `Any` or `Unsupported` that
/// is there.
pub fn first_unusable(shape: &Shape) -> Option<(String, Shape)> {
    unusable_below("", shape, &mut Vec::new())
}

/// `followed` has the links that were followed, which ends the walk through recursive types.
fn unusable_below(
    path: &str,
    shape: &Shape,
    followed: &mut Vec<*const Shape>,
) -> Option<(String, Shape)> {
    let mut below =
        |step: &str, inner: &Shape| unusable_below(&format!("{path}{step}"), inner, followed);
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
            unusable_below(path, shape.resolved(), followed)
        }
        _ => None,
    }
}

/// A lower bound on the bytes that a value of the shape takes.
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
