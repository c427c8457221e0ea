//! How reports spell a sequence of calls in Rust.
//!
//! A shape does not tell `Vec` from `VecDeque`, nor a newtype from its content, so such an argument
//! may need a conversion by hand.

use twinfuzz_side::script::{COUNTER, ScriptSyntax, Statement, spelt_parts};
use twinfuzz_value::{MemberKind, Parameter, Shape, Value};

pub static SCRIPT: ScriptSyntax = ScriptSyntax {
    preamble: |_| Vec::new(),
    argument,
    statement,
    repeat: |count, body| format!("for _ in 0..{count} {{ {body} }}"),
    count: |range, body| format!("for {COUNTER} in {range:?} {{ {body} }}"),
};

fn borrow(parameter: &Parameter) -> &'static str {
    match (parameter.consumed, parameter.mutable) {
        (true, _) => "",
        (false, true) => "&mut ",
        (false, false) => "&",
    }
}

fn argument(parameter: &Parameter, value: &Value) -> String {
    match (borrow(parameter), value) {
        ("&", Value::Text(text)) => format!("{text:?}"),
        ("&", Value::Bytes(bytes)) => format!("b\"{}\"", bytes.escape_ascii()),
        (borrow, _) => format!("{borrow}{}", literal(&parameter.shape, value)),
    }
}

fn statement(statement: &Statement<'_>) -> String {
    let Statement {
        class,
        member,
        receiver,
        ..
    } = statement;
    let mut arguments = Vec::new();
    for (parameter, argument) in &statement.arguments {
        let mut argument = argument.clone().unwrap_or_default();
        if parameter.takes_object {
            argument.insert_str(0, borrow(parameter));
        }
        if member.kind == MemberKind::Constructor {
            argument = format!("{}: {argument}", parameter.name);
        }
        arguments.push(argument);
    }
    let (name, arguments) = (&member.name, arguments.join(", "));
    let code = match member.kind {
        MemberKind::Constructor => format!("{class} {{ {arguments} }}"),
        MemberKind::Static => format!("{class}::{name}({arguments})"),
        MemberKind::Attribute => format!("{receiver}.{name}"),
        _ => format!("{receiver}.{name}({arguments})"),
    };
    let is_fallible = member.signature.as_ref().is_ok_and(|it| it.fallible);
    let unwrap = if is_fallible { ".unwrap()" } else { "" };
    if statement.failure.is_some() {
        format!("let _ = {code};")
    } else if !statement.binds_result {
        format!("{code};")
    } else if member.constructs {
        format!("let mut {receiver} = {code}{unwrap};")
    } else {
        format!("{receiver} = {code}{unwrap};")
    }
}

fn literal(shape: &Shape, value: &Value) -> String {
    let parts = || spelt_parts(shape, value, literal);
    match (shape.resolved(), value) {
        (Shape::Unit, _) => "()".into(),
        (_, Value::Null | Value::Absent) => "None".into(),
        (Shape::Option(content), _) => format!("Some({})", literal(content, value.content())),
        (_, Value::Float(number)) if !number.is_finite() => {
            format!("\"{number}\".parse().unwrap()")
        }
        (Shape::Text(rule), Value::Text(text)) if rule.format.is_some() || rule.length.max == 1 => {
            format!("{text:?}.parse().unwrap()")
        }
        (_, Value::Text(text) | Value::Decimal(text)) => format!("{text:?}.into()"),
        (_, Value::Bytes(bytes)) => format!("b\"{}\".to_vec()", bytes.escape_ascii()),
        (Shape::Tuple(_), _) => format!("({})", parts().join(", ")),
        (_, Value::List(_)) => format!("vec![{}]", parts().join(", ")),
        (_, Value::Set(_)) => format!("[{}].into()", parts().join(", ")),
        (_, Value::Map(_)) => {
            let entry = |entry: &[String]| format!("({})", entry.join(", "));
            let entries: Vec<_> = parts().chunks(2).map(entry).collect();
            format!("[{}].into()", entries.join(", "))
        }
        (_, Value::Record(record)) => {
            let fields = record.of.fields.iter().zip(parts());
            let fields = Vec::from_iter(fields.map(|(name, part)| format!("{name}: {part}")));
            format!("{} {{ {} }}", record.of.name, fields.join(", "))
        }
        (Shape::Enum(shape), Value::Variant(name, payload)) => {
            let (of, content) = (&shape.name, parts().concat());
            match payload.as_deref() {
                None => format!("{of}::{name}"),
                Some(Value::Record(record)) if *record.of.name == **name => {
                    format!("{of}::{content}")
                }
                Some(Value::List(_)) if content.starts_with('(') => {
                    format!("{of}::{name}{content}")
                }
                Some(_) => format!("{of}::{name}({content})"),
            }
        }
        _ => value.to_json(),
    }
}
