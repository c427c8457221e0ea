//! Turns an input into data of the intermediate language, and back. The data are of the types that
//! `type_of` gives.

use super::types::payload_fields;
use twinfuzz_ir::{Datum, Type};
use twinfuzz_value::{Record, Shape, Value};

/// `None` if the value is not of the shape's form.
pub(super) fn datum_of(value: &Value, shape: &Shape) -> Option<Datum> {
    let some = |content| Datum::Variant(Type::SOME, vec![content]);
    Some(match (shape.resolved(), value) {
        (Shape::Omittable(_), Value::Absent) | (Shape::Option(_), Value::Null) => {
            Datum::Variant(Type::NONE, Vec::new())
        }
        (Shape::Omittable(given), _) => some(datum_of(value, given)?),
        (Shape::Option(content), _) => some(datum_of(value.content(), content)?),
        (Shape::Unit, _) => Datum::UNIT,
        (Shape::Bool, Value::Bool(flag)) => Datum::Bool(*flag),
        (Shape::Int(_), _) => Datum::Int(value.to_bigint()?),
        (Shape::Float(_), Value::Float(number)) => Datum::Float(*number),
        (Shape::Text(_), Value::Text(text)) => Datum::text(text),
        (Shape::Bytes(_), Value::Bytes(bytes)) => {
            Datum::list(bytes.iter().map(|&it| Datum::Int(it.into())).collect())
        }
        (Shape::List(item, _) | Shape::Set(item, _), _) => {
            Datum::list(data_of(value.children(), std::iter::repeat(&**item))?)
        }
        (Shape::Map(entry, _), Value::Map(entries)) => {
            let each = entries
                .iter()
                .map(|(key, value)| data_of([key, value], [&entry.0, &entry.1]).map(Datum::Parts));
            Datum::list(each.collect::<Option<_>>()?)
        }
        (Shape::Tuple(parts) | Shape::Record(_, parts), _) => {
            Datum::Parts(data_of(value.children(), parts)?)
        }
        (Shape::Enum(of), Value::Variant(name, payload)) => {
            let (index, variant) = of.variant(name)?;
            let fields = match variant.payload.as_ref().zip(payload.as_deref()) {
                Some((shape, payload)) if is_spread(shape) => {
                    datum_of(payload, shape)?.children().to_vec()
                }
                Some((shape, payload)) => vec![datum_of(payload, shape)?],
                None => Vec::new(),
            };
            Datum::Variant(index, fields)
        }
        _ => return None,
    })
}

/// `None` if the datum is no value, as a text with a surrogate is not. It may be outside the shape's
/// bounds.
pub(super) fn value_of(datum: &Datum, shape: &Shape) -> Option<Value> {
    let inner = datum.children();
    Some(match (shape.resolved(), datum) {
        (Shape::Omittable(_), Datum::Variant(Type::NONE, _)) => Value::Absent,
        (Shape::Option(_), Datum::Variant(Type::NONE, _)) | (Shape::Unit, _) => Value::Null,
        (Shape::Omittable(given), _) => value_of(inner.first()?, given)?,
        (Shape::Option(content), _) => Value::some(value_of(inner.first()?, content)?),
        (Shape::Bool, Datum::Bool(flag)) => Value::Bool(*flag),
        (Shape::Int(_), Datum::Int(number)) => number.clone().into(),
        (Shape::Float(range), Datum::Float(number)) => Value::Float(range.round(*number)),
        (Shape::Text(_), _) => datum.to_value(&Type::text())?,
        (Shape::Bytes(_), _) => datum.to_value(&Type::bytes())?,
        (Shape::List(item, _), _) => Value::List(values_of(inner, std::iter::repeat(&**item))?),
        (Shape::Set(item, _), _) => Value::Set(values_of(inner, std::iter::repeat(&**item))?),
        (Shape::Map(entry, _), _) => {
            let each = inner.iter().map(|it| {
                let both = values_of(it.children(), [&entry.0, &entry.1])?;
                <[Value; 2]>::try_from(both).ok().map(Into::into)
            });
            Value::Map(each.collect::<Option<_>>()?)
        }
        (Shape::Tuple(parts), _) => Value::List(values_of(inner, parts)?),
        (Shape::Record(of, parts), _) => Value::Record(Record {
            of: of.clone(),
            values: values_of(inner, parts)?,
        }),
        (Shape::Enum(of), Datum::Variant(index, fields)) => {
            let variant = of.variants.get(*index)?;
            let payload = match &variant.payload {
                Some(shape) if is_spread(shape) => {
                    Some(value_of(&Datum::Parts(fields.clone()), shape)?)
                }
                Some(shape) => Some(value_of(fields.first()?, shape)?),
                None => None,
            };
            Value::Variant(variant.name.clone(), payload.map(Box::new))
        }
        _ => return None,
    })
}

/// Whether the parts of a payload are the fields of its variant.
pub(super) fn is_spread(payload: &Shape) -> bool {
    !matches!(payload_fields(payload)[..], [(None, _)])
}

fn data_of<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    shapes: impl IntoIterator<Item = &'a Shape>,
) -> Option<Vec<Datum>> {
    let shaped = values.into_iter().zip(shapes);
    shaped
        .map(|(value, shape)| datum_of(value, shape))
        .collect()
}

fn values_of<'a>(
    data: &[Datum],
    shapes: impl IntoIterator<Item = &'a Shape>,
) -> Option<Vec<Value>> {
    let shaped = data.iter().zip(shapes);
    shaped
        .map(|(datum, shape)| value_of(datum, shape))
        .collect()
}
