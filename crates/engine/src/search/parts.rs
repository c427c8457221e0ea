//! Addresses the parts of an input by their paths, and edits them.
//!
//! A part is any value inside the input: an argument, an element, a field, or a key or value of a
//! map. In `(xs = [4, 5], n = 6)`, the path `[0, 1]` leads to the 5. The children of a map are its
//! keys and values in turn.

use std::ops::Range;
use twinfuzz_value::{Shape, Value};

/// Indices into `Value::children`, from the input down.
pub type Path = Vec<usize>;

pub struct Part<'a> {
    pub path: Path,
    /// The declared shape, which for the content of an option is the option's. See `bare`.
    pub shape: &'a Shape,
    pub value: &'a Value,
}

/// The shape of `value` itself, without the options that it is the bare content of.
pub fn bare<'a>(shape: &'a Shape, value: &Value) -> &'a Shape {
    match (shape.resolved(), value) {
        (shape @ Shape::Omittable(_), Value::Absent)
        | (shape @ Shape::Option(_), Value::Null | Value::Some(_)) => shape,
        (Shape::Omittable(inner) | Shape::Option(inner), _) => bare(inner, value),
        (shape, _) => shape,
    }
}

pub fn child_shape<'a>(shape: &'a Shape, value: &Value, index: usize) -> Option<&'a Shape> {
    match (bare(shape, value), value) {
        (Shape::List(item, _) | Shape::Set(item, _) | Shape::Option(item), _) => Some(item),
        (Shape::Map(entry, _), _) => Some([&entry.0, &entry.1][index % 2]),
        (Shape::Tuple(shapes) | Shape::Record(_, shapes), _) => shapes.get(index),
        (Shape::Enum(shape), Value::Variant(name, _)) => shape.variant(name)?.1.payload.as_ref(),
        _ => None,
    }
}

pub fn child(value: &Value, index: usize) -> Option<&Value> {
    match value {
        Value::List(items) | Value::Set(items) => items.get(index),
        Value::Record(record) => record.values.get(index),
        Value::Map(pairs) => pairs
            .get(index / 2)
            .map(|(key, value)| [key, value][index % 2]),
        Value::Variant(_, Some(inner)) | Value::Some(inner) if index == 0 => Some(inner),
        _ => None,
    }
}

pub fn child_mut(value: &mut Value, index: usize) -> Option<&mut Value> {
    match value {
        Value::List(items) | Value::Set(items) => items.get_mut(index),
        Value::Record(record) => record.values.get_mut(index),
        Value::Map(pairs) => pairs
            .get_mut(index / 2)
            .map(|(key, value)| if index.is_multiple_of(2) { key } else { value }),
        Value::Variant(_, Some(inner)) | Value::Some(inner) if index == 0 => Some(inner),
        _ => None,
    }
}

pub fn child_count(value: &Value) -> usize {
    match value {
        Value::List(items) | Value::Set(items) => items.len(),
        Value::Record(record) => record.values.len(),
        Value::Map(pairs) => 2 * pairs.len(),
        Value::Variant(_, Some(_)) | Value::Some(_) => 1,
        _ => 0,
    }
}

/// Every part of `input` but itself, each before its own parts.
pub fn parts<'a>(domain: &'a Shape, input: &'a Value) -> Vec<Part<'a>> {
    fn collect<'a>(shape: &'a Shape, value: &'a Value, path: &mut Path, found: &mut Vec<Part<'a>>) {
        for (index, child) in value.children().enumerate() {
            let Some(shape) = child_shape(shape, value, index) else {
                continue;
            };
            path.push(index);
            found.push(Part {
                path: path.clone(),
                shape,
                value: child,
            });
            collect(shape, child, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    collect(domain, input, &mut Path::new(), &mut found);
    found
}

/// The part at `path`, with its declared shape.
pub fn part<'a>(
    domain: &'a Shape,
    input: &'a Value,
    path: &[usize],
) -> Option<(&'a Shape, &'a Value)> {
    path.iter()
        .try_fold((domain, input), |(shape, value), &at| {
            Some((child_shape(shape, value, at)?, child(value, at)?))
        })
}

/// The path as a manifest writes it, such as `orders[].price`.
pub fn label(domain: &Shape, input: &Value, path: &[usize]) -> String {
    let mut label = String::new();
    for (depth, &index) in path.iter().enumerate() {
        let Some((shape, value)) = part(domain, input, &path[..depth]) else {
            break;
        };
        label += &match (bare(shape, value), value) {
            (_, Value::Record(record)) => format!(".{}", record.of.fields[index]),
            (_, Value::Variant(name, _)) => format!(".{name}"),
            (Shape::Tuple(_), _) => format!("[{index}]"),
            (Shape::Map(..), _) if index % 2 == 0 => "[key]".into(),
            (Shape::Option(_), _) => String::new(),
            _ => "[]".into(),
        };
    }
    let label = label.trim_start_matches('.');
    // A manifest names the parameter of a method without the list that its calls are in.
    let in_call = label.strip_prefix("calls[].");
    let in_call = in_call.filter(|_| domain.as_sequence().is_some());
    in_call.unwrap_or(label).to_owned()
}

/// Whether `copies` of `value` surely fit in one input. A part takes at most about 32 bytes on the
/// wire, beside its text.
pub fn fit_in_an_input(value: &Value, copies: f64) -> bool {
    fn bytes(value: &Value) -> usize {
        const OF_A_NUMBER: usize = 10;
        const OF_ANY_PART: usize = 32;
        match value {
            Value::Int(number) if i64::try_from(*number).is_ok() => OF_A_NUMBER,
            Value::Float(_) | Value::Bool(_) | Value::Null => OF_A_NUMBER,
            Value::Text(text) => OF_A_NUMBER + text.len(),
            Value::Bytes(string) => OF_A_NUMBER + string.len(),
            _ => OF_ANY_PART + value.children().map(bytes).sum::<usize>(),
        }
    }
    bytes(value) as f64 * copies <= twinfuzz_wire::MAX_BYTES as f64
}

/// Puts `new` at `path`, if `input` has such a part.
pub fn replace(input: &mut Value, path: &[usize], new: Value) {
    if let Some(part) = path
        .iter()
        .try_fold(input, |value, &index| child_mut(value, index))
    {
        *part = new;
    }
}

pub fn replaced(input: &Value, path: &[usize], new: Value) -> Value {
    let mut copy = input.clone();
    replace(&mut copy, path, new);
    copy
}

/// A copy with every text in it rewritten.
pub fn with_texts(input: &Value, rewrite: &impl Fn(&str) -> String) -> Value {
    fn apply(value: &mut Value, rewrite: &impl Fn(&str) -> String) {
        if let Value::Text(text) = value {
            *text = rewrite(text);
        }
        for index in 0..child_count(value) {
            if let Some(child) = child_mut(value, index) {
                apply(child, rewrite);
            }
        }
    }
    let mut copy = input.clone();
    apply(&mut copy, rewrite);
    copy
}

pub fn each_text(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::Text(text) => visit(text),
        _ => value.children().for_each(|child| each_text(child, visit)),
    }
}

pub fn any_text(value: &Value, test: &mut impl FnMut(&str) -> bool) -> bool {
    match value {
        Value::Text(text) => test(text),
        _ => value.children().any(|child| any_text(child, test)),
    }
}

/// The number of chars, bytes, elements or entries of a value whose length can change.
pub fn length(shape: &Shape, value: &Value) -> Option<usize> {
    match (bare(shape, value), value) {
        (_, Value::Text(text)) => Some(text.chars().count()),
        (_, Value::Bytes(bytes)) => Some(bytes.len()),
        (Shape::List(..) | Shape::Set(..), Value::List(items) | Value::Set(items)) => {
            Some(items.len())
        }
        (_, Value::Map(pairs)) => Some(pairs.len()),
        _ => None,
    }
}

/// The sequence made of the elements of `value` at `indices`.
pub fn selection(value: &Value, indices: impl Iterator<Item = usize>) -> Value {
    fn pick<T: Clone, C: FromIterator<T>>(items: &[T], indices: impl Iterator<Item = usize>) -> C {
        indices
            .filter_map(|index| items.get(index).cloned())
            .collect()
    }
    match value {
        Value::Text(text) => Value::Text(pick(&text.chars().collect::<Vec<_>>(), indices)),
        Value::Bytes(bytes) => Value::Bytes(pick(bytes, indices)),
        Value::List(items) => Value::List(pick(items, indices)),
        Value::Set(items) => Value::Set(pick(items, indices)),
        Value::Map(pairs) => Value::Map(pick(pairs, indices)),
        other => other.clone(),
    }
}

/// A sequence of `length` elements without those in `gap`.
pub fn without(value: &Value, length: usize, gap: Range<usize>) -> Value {
    selection(value, (0..gap.start).chain(gap.end..length))
}

/// A sequence of `length` elements brought to `wanted`, by repeating the one at `pivot` or by
/// dropping those up to it.
pub fn resized(value: &Value, length: usize, wanted: usize, pivot: usize) -> Value {
    match value {
        Value::Text(_) if length == 0 => Value::Text("a".repeat(wanted)),
        Value::Bytes(_) if length == 0 => Value::Bytes(vec![0; wanted]),
        _ if wanted <= length => {
            let start = (pivot + 1).min(length).saturating_sub(length - wanted);
            without(value, length, start..start + length - wanted)
        }
        _ => {
            let pivot = pivot.min(length.saturating_sub(1));
            selection(
                value,
                (0..pivot)
                    .chain(std::iter::repeat_n(pivot, wanted - length))
                    .chain(pivot..length),
            )
        }
    }
}

/// Where `text` has runs of ASCII digits.
pub fn digit_runs(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
        .filter_map(move |run| {
            end += run.len();
            run[0].is_ascii_digit().then_some(end - run.len()..end)
        })
}

/// Text or bytes, as bytes.
pub fn string_bytes(value: &Value) -> Option<&[u8]> {
    match value {
        Value::Text(text) => Some(text.as_bytes()),
        Value::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

/// Text or bytes with a range of its bytes replaced. `None` if that leaves no valid text.
pub fn spliced(value: &Value, range: Range<usize>, new: &[u8]) -> Option<Value> {
    let old = string_bytes(value)?;
    let bytes = [old.get(..range.start)?, new, old.get(range.end..)?].concat();
    if matches!(value, Value::Text(_)) {
        String::from_utf8(bytes).ok().map(Value::Text)
    } else {
        Some(Value::Bytes(bytes))
    }
}
