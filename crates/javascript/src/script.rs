//! How reports spell a sequence of calls in JavaScript.

use crate::rewriting::quoted;
use oxc_syntax::identifier::is_identifier_name;
use std::ops::Range;
use twinfuzz_side::script::{COUNTER, ScriptSyntax, Statement};
use twinfuzz_value::{Maker, MakerKind, MemberKind, Shape, Value};

pub static SCRIPT: ScriptSyntax = ScriptSyntax {
    preamble: |_| Vec::new(),
    argument: |parameter, value| literal(&parameter.makers, Some(0), &parameter.shape, value),
    statement,
    repeat: |count, body| count_up(0..count as i128, body),
    count: count_up,
};

fn count_up(Range { start, end }: Range<i128>, body: &str) -> String {
    format!("for (let {COUNTER} = {start}; {COUNTER} < {end}; {COUNTER}++) {body}")
}

fn statement(statement: &Statement<'_>) -> String {
    let Statement {
        class,
        member,
        receiver,
        ..
    } = statement;
    let given = statement.arguments.iter().rposition(|(_, it)| it.is_some());
    let arguments = statement.arguments[..given.map_or(0, |last| last + 1)].iter();
    let arguments = Vec::from_iter(arguments.map(|(_, it)| it.as_deref().unwrap_or("undefined")));
    let (name, arguments) = (&member.name, arguments.join(", "));
    let code = match member.kind {
        MemberKind::Constructor => return format!("let {receiver} = new {class}({arguments});"),
        MemberKind::Static => format!("{class}.{name}({arguments})"),
        MemberKind::Method => format!("{receiver}.{name}({arguments})"),
        MemberKind::Operator => format!("[...{receiver}]"),
        MemberKind::Property | MemberKind::Attribute => format!("{receiver}.{name}"),
        MemberKind::Setter => format!(
            "{receiver}.{} = {arguments}",
            name.trim_start_matches("set_")
        ),
    };
    match (statement.binds_result, statement.failure) {
        (_, Some(_)) => format!("try {{ {code}; }} catch {{}}"),
        (true, None) if member.constructs => format!("var {receiver} = {code};"),
        (true, None) => format!("{receiver} = {code};"),
        (false, None) => format!("{code};"),
    }
}

fn object(fields: impl Iterator<Item = String>) -> String {
    match Vec::from_iter(fields).join(", ") {
        fields if fields.is_empty() => "{}".into(),
        fields => format!("{{ {fields} }}"),
    }
}

fn field(name: &str, value: &str) -> String {
    match name {
        "__proto__" => format!("[\"__proto__\"]: {value}"),
        _ if is_identifier_name(name) => format!("{name}: {value}"),
        _ => format!("{}: {value}", quoted(name)),
    }
}

/// Spells a value as the maker at the index `at` builds it. `signature/makers.rs` lists those.
fn literal(makers: &[Maker], at: Option<usize>, shape: &Shape, value: &Value) -> String {
    let maker = at.and_then(|at| makers.get(at));
    let class = maker.map_or("", |it| &it.code);
    let part = |index: usize| maker.and_then(|it| it.parts.get(index).copied());
    let shape = shape.resolved();
    let part_of = |(index, child): (usize, &Value)| {
        let (index, shape) = match shape {
            Shape::List(item, _) | Shape::Set(item, _) => (0, &**item),
            Shape::Map(entry, _) => (index % 2, [&entry.0, &entry.1][index % 2]),
            Shape::Tuple(parts) | Shape::Record(_, parts) => (index, &parts[index]),
            _ => (index, &Shape::Any),
        };
        literal(makers, part(index), shape, child)
    };
    let parts = || Vec::from_iter(value.children().enumerate().map(part_of));
    let list = || format!("[{}]", parts().join(", "));
    match (shape, value) {
        (_, Value::Null | Value::Absent) => {
            if class == "null" { class } else { "undefined" }.into()
        }
        (Shape::Option(content), _) => literal(makers, part(0), content, value.content()),
        (Shape::Enum(variants), Value::Variant(name, payload)) => {
            let Some((index, variant)) = variants.variant(name) else {
                return quoted(name);
            };
            let maker = part(index).and_then(|at| makers.get(at));
            let (code, inner) =
                maker.map_or(("", None), |it| (&it.code, it.parts.first().copied()));
            let payload = variant.payload.as_ref().zip(payload.as_deref());
            let payload = payload.map(|(shape, value)| literal(makers, inner, shape, value));
            match (maker.map(|it| it.kind), payload) {
                (Some(MakerKind::Conversion), Some(rest)) => format!("{{ {code},{}", &rest[1..]),
                (Some(MakerKind::Conversion), None) => format!("{{ {code} }}"),
                (_, payload) => payload.unwrap_or_else(|| code.to_owned()),
            }
        }
        (_, Value::Int(_) | Value::Big(_)) if class == "BigInt" => value.to_json() + "n",
        (_, Value::Int(_)) if class == "Date" => format!("new Date({})", value.to_json()),
        (_, Value::Float(_)) => value
            .to_json()
            .trim_matches('"')
            .trim_end_matches(".0")
            .into(),
        (_, Value::Bytes(bytes)) => format!(
            "{}.from({bytes:?})",
            if class.is_empty() {
                "Uint8Array"
            } else {
                class
            }
        ),
        (_, Value::List(_)) if class.is_empty() => list(),
        (_, Value::List(_)) => format!("{class}.from({})", list()),
        (_, Value::Set(_)) => format!("new Set({})", list()),
        (_, Value::Map(_)) => {
            let parts = parts();
            let entries = parts
                .chunks(2)
                .map(|entry| format!("[{}]", entry.join(", ")));
            let maker = if class.is_empty() {
                "Object.fromEntries"
            } else {
                "new Map"
            };
            format!("{maker}([{}])", Vec::from_iter(entries).join(", "))
        }
        (_, Value::Record(record)) if class.is_empty() => object(
            record
                .of
                .fields
                .iter()
                .zip(parts())
                .map(|(name, value)| field(name, &value)),
        ),
        (_, Value::Record(_)) => format!("new {class}({})", parts().join(", ")),
        _ => value.to_json(),
    }
}
