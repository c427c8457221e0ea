//! Seeded properties: whatever two types are matched, each side gets a value of its own type.

use super::intersection::Intersection;
use super::record;
use crate::pair::projection::Projection;
use fastrand::Rng;
use serde_json::json;
use twinfuzz_value::{Parameter, Record, Shape, Signature, Value};
use twinfuzz_wire::{Reader, Token};

/// A type in the form in which sides describe theirs. Few names and widths make many pairs of them
/// match.
fn described(rng: &mut Rng, depth: usize) -> serde_json::Value {
    const LEAVES: usize = 7;
    const ALL: usize = 15;
    let choice = rng.usize(..if depth == 0 { LEAVES } else { ALL });
    let flag = rng.bool();
    let count = rng.usize(1..3);
    let names = if flag { ["a_b", "c"] } else { ["C", "aB"] };
    let mut inner = || described(rng, depth - 1);
    match choice {
        0 => json!({"kind": "any"}),
        1 => json!({"kind": "int", "min": if flag { "0" } else { "-3" }, "max": "255"}),
        2 => json!({"kind": "float", "single": flag}),
        3 => json!({"kind": "text", "min_len": flag.then_some(1), "max_len": flag.then_some(1)}),
        4 => json!({"kind": "bytes"}),
        5 => json!({"kind": "enum", "name": "E", "variants": [
            {"name": names[0], "int": "1"}, {"name": names[1]}]}),
        6 => json!({"kind": "named", "name": "Tree"}),
        7 => json!({"kind": "list", "item": inner()}),
        8 => json!({"kind": "set", "item": inner()}),
        9 => json!({"kind": "map", "key": inner(), "value": inner()}),
        10 => json!({"kind": "tuple", "items": Vec::from_iter((0..count).map(|_| inner()))}),
        11 => json!({"kind": "option", "item": inner()}),
        12 => json!({"kind": "record", "name": "R",
            "fields": Vec::from_iter(names[..count].iter().map(|name| (name, inner())))}),
        13 => json!({"kind": "enum", "name": "E", "variants": [
            {"name": names[0], "payload": inner()}, {"name": names[1]}]}),
        _ => json!({"kind": "enum", "name": "U", "variants": [
            {"name": "int", "payload": {"kind": "int"}},
            {"name": "str", "payload": {"kind": "text"}}]}),
    }
}

fn signature(rng: &mut Rng) -> Signature {
    let children = json!({"kind": "list", "item": {"kind": "named", "name": "Tree"}});
    let types = json!({"Tree": {"kind": "record", "name": "Tree",
        "fields": [["c", children], ["ab", {"kind": "bool"}]]}});
    let description = json!({"text": "",
        "parameters": [{"name": "x", "shape": described(rng, 2)}], "types": types});
    Signature::from_description(&description.to_string()).unwrap()
}

fn member(shape: &Shape, rng: &mut Rng, depth: usize) -> Option<Value> {
    let is_full = depth > 0 && rng.u8(..4) > 0;
    let mut of = |shape: &Shape| member(shape, rng, depth.saturating_sub(1));
    Some(match shape.resolved() {
        Shape::List(item, _) if is_full => Value::List(vec![of(item)?, of(item)?]),
        Shape::Set(item, _) if is_full => Value::Set(vec![of(item)?]),
        Shape::Map(entry, _) if is_full => Value::Map(vec![(of(&entry.0)?, of(&entry.1)?)]),
        Shape::Option(content) if is_full => Value::some(of(content)?),
        Shape::Text(_) if is_full => Value::Text("é".into()),
        Shape::Bytes(_) if is_full => Value::Bytes(vec![200]),
        Shape::Tuple(parts) => Value::List(parts.iter().map(of).collect::<Option<_>>()?),
        Shape::Record(names, parts) => Value::Record(Record {
            of: names.clone(),
            values: parts.iter().map(of).collect::<Option<_>>()?,
        }),
        Shape::Enum(shape) => {
            let variant = &shape.variants[usize::from(is_full) % shape.variants.len()];
            Value::Variant(
                variant.name.clone(),
                variant.payload.as_ref().and_then(of).map(Box::new),
            )
        }
        other => other.simplest()?,
    })
}

/// Reads one value as a hosted side does, by its own shape.
fn read(shape: &Shape, reader: &mut Reader<'_>) -> Option<()> {
    let mut after = *reader;
    let parts: Vec<&Shape> = match (shape.resolved(), after.token()?) {
        (Shape::Option(_), Token::Null) => Vec::new(),
        (Shape::Option(content), Token::Some) => vec![content],
        (Shape::Option(content), _) => return read(content, reader),
        (Shape::List(item, _), Token::List(count)) | (Shape::Set(item, _), Token::Set(count)) => {
            vec![item; count]
        }
        (Shape::Map(entry, _), Token::Map(count)) => [&entry.0, &entry.1].repeat(count),
        (Shape::Tuple(parts) | Shape::Record(_, parts), Token::Tuple(count))
            if count == parts.len() =>
        {
            parts.iter().collect()
        }
        (Shape::Enum(shape), Token::Choice(index)) => {
            shape.variants.get(index)?.payload.iter().collect()
        }
        (shape, _) => return shape.contains(&Value::decode(reader)?).then_some(()),
    };
    *reader = after;
    parts.into_iter().try_for_each(|part| read(part, reader))
}

#[test]
fn each_side_can_read_every_projection_of_the_domain() {
    let mut rng = Rng::with_seed(1);
    let mut matched = 0;
    for _ in 0..3000 {
        let sides = [signature(&mut rng), signature(&mut rng)];
        let [a, b] = sides.each_ref().map(|side| &side.parameters[0].shape);
        let Ok(shape) = Intersection::new(["", ""], false).meet("x", a, b) else {
            continue;
        };
        let domain = record(vec!["x".into()], vec![shape]);
        let Some(input) = member(&domain, &mut rng, 4).filter(|input| domain.contains(input))
        else {
            continue;
        };
        matched += 1;
        for side in &sides {
            let Parameter { shape, .. } = &side.parameters[0];
            let case = format!("{a:?}\nwith {b:?}\ngave {domain:?}\nand {input:?}");
            let projection = Projection::onto(&domain, side).expect(&case);
            let mut bytes = Vec::new();
            projection.encode(&input, &mut bytes);
            let mut reader = Reader::new(&bytes);
            assert!(
                read(shape, &mut reader).is_some() && reader.rest.is_empty(),
                "{case}"
            );
            assert!(
                shape.contains(projection.adapt(&input).children().next().unwrap()),
                "{case}"
            );
        }
    }
    assert!(matched > 250, "only {matched} pairs of types matched");
}
