//! How reports spell a sequence of calls in Python.

use std::fmt::Write;
use std::ops::Range;
use twinfuzz_side::script::{COUNTER, ScriptSyntax, Statement};
use twinfuzz_value::{EnumShape, Maker, MakerKind, MemberKind, Shape, TextFormat, Value};

pub static SCRIPT: ScriptSyntax = ScriptSyntax {
    preamble,
    argument: |parameter, value| made(&parameter.makers, Some(0), &parameter.shape, value),
    statement,
    repeat: |count, body| block(&format!("for _ in range({count})"), body),
    count: |Range { start, end }, body| {
        block(&format!("for {COUNTER} in range({start}, {end})"), body)
    },
};

/// What `completion_of` in `signatures/classes.py` relies on, each after the code that needs it.
const PREAMBLES: [(&str, &str); 2] = [
    ("asyncio.run(", "import asyncio"),
    (
        "asyncio.run(collect(",
        "async def collect(items): return [item async for item in items]",
    ),
];

fn preamble(code: &str) -> Vec<&'static str> {
    let needed = PREAMBLES.iter().filter(|(usage, _)| code.contains(usage));
    needed.map(|(_, line)| *line).collect()
}

fn block(head: &str, body: &str) -> String {
    format!("{head}:\n    {}", body.replace('\n', "\n    "))
}

/// What callers write for a role. `@` is the receiver, and each `$` an argument.
const OPERATORS: [(&str, &str); 19] = [
    ("eq", "@ == $"),
    ("ne", "@ != $"),
    ("lt", "@ < $"),
    ("le", "@ <= $"),
    ("gt", "@ > $"),
    ("ge", "@ >= $"),
    ("add", "@ + $"),
    ("sub", "@ - $"),
    ("mul", "@ * $"),
    ("contains", "$ in @"),
    ("getitem", "@[$]"),
    ("setitem", "@[$] = $"),
    ("delitem", "del @[$]"),
    ("len", "len(@)"),
    ("str", "str(@)"),
    ("bool", "bool(@)"),
    ("iter", "list(@)"),
    ("reversed", "list(reversed(@))"),
    ("next", "next(@, None)"),
];

fn statement(statement: &Statement<'_>) -> String {
    let mut code = expression(statement);
    if let Some(completion) = &statement.member.completion {
        code = completion.replacen('$', &code, 1);
    }
    if statement.binds_result {
        code = format!("{} = {code}", statement.receiver);
    }
    match statement.failure {
        Some(failure) => {
            let error = failure.name.as_deref().unwrap_or("Exception");
            format!("try: {code}\nexcept {error}: pass")
        }
        None => code,
    }
}

fn expression(statement: &Statement<'_>) -> String {
    let Statement {
        class,
        member,
        receiver,
        ..
    } = statement;
    let mut by_name = false;
    let mut arguments = Vec::new();
    for (parameter, argument) in &statement.arguments {
        by_name |= argument.is_none() || parameter.only_by_name;
        arguments.extend(argument.as_ref().map(|argument| {
            if by_name {
                format!("{}={argument}", parameter.name)
            } else {
                argument.clone()
            }
        }));
    }
    let role = member.role.as_deref();
    if let Some((_, form)) = OPERATORS.iter().find(|(known, _)| Some(*known) == role) {
        let mut arguments = arguments.iter();
        let piece = |symbol| match symbol {
            '@' => receiver.to_string(),
            '$' => arguments.next().cloned().unwrap_or_default(),
            other => String::from(other),
        };
        return form.chars().map(piece).collect();
    }
    let (name, arguments) = (&member.name, arguments.join(", "));
    match member.kind {
        MemberKind::Constructor => format!("{class}({arguments})"),
        MemberKind::Static if role == Some("default") => format!("{class}()"),
        MemberKind::Static => format!("{class}.{name}({arguments})"),
        MemberKind::Method | MemberKind::Operator => format!("{receiver}.{name}({arguments})"),
        MemberKind::Property | MemberKind::Attribute => format!("{receiver}.{name}"),
        MemberKind::Setter => {
            let property = name.strip_prefix("set_").unwrap_or(name);
            format!("{receiver}.{property} = {arguments}")
        }
    }
}

/// Spells a value as the maker at the index `at` builds it.
fn made(makers: &[Maker], at: Option<usize>, shape: &Shape, value: &Value) -> String {
    let maker = at.and_then(|at| makers.get(at));
    let part = |index: usize| maker.and_then(|it| it.parts.get(index).copied());
    let code = maker.map(|it| it.code.as_str()).filter(|it| !it.is_empty());
    match (maker.map(|it| it.kind), code) {
        (Some(MakerKind::Conversion), code) => {
            let content = made(makers, part(0), shape, value);
            return code.unwrap_or("$").replacen('$', &content, 1);
        }
        (Some(MakerKind::Constant), Some(code)) => return code.into(),
        (Some(MakerKind::Flags), Some(class)) if value.children().next().is_none() => {
            return format!("{class}(0)");
        }
        _ => {}
    }
    let spelt_part = |(index, child): (usize, &Value)| {
        let (index, shape) = part_of(shape, value, index).unwrap_or((index, &Shape::Any));
        made(makers, part(index), shape, child)
    };
    let parts = || Vec::from_iter(value.children().enumerate().map(spelt_part));
    match (shape.resolved(), value) {
        (_, Value::Null | Value::Absent) => "None".into(),
        (Shape::Option(content), _) => made(makers, part(0), content, value.content()),
        _ if maker.is_some_and(|it| it.kind == MakerKind::Flags) => {
            let flags = parts();
            // An operator binds more tightly than `|`, or may.
            if flags.len() > 1 {
                format!("({})", flags.join(" | "))
            } else {
                flags.concat()
            }
        }
        (Shape::Enum(variants), Value::Variant(name, None)) => {
            let own = variants
                .variant(name)
                .and_then(|(index, _)| makers.get(part(index)?));
            match own.filter(|it| it.kind == MakerKind::Constant && !it.code.is_empty()) {
                Some(constant) => constant.code.clone(),
                None => unit_variant(variants, name),
            }
        }
        _ => literal(shape, value, code, parts),
    }
}

/// For the child of `value` at `index`: which of the shape's parts it belongs to, and that part.
fn part_of<'a>(shape: &'a Shape, value: &Value, index: usize) -> Option<(usize, &'a Shape)> {
    match (shape.resolved(), value) {
        (Shape::List(item, _) | Shape::Set(item, _), _) => Some((0, item)),
        (Shape::Map(entry, _), _) => Some((index % 2, [&entry.0, &entry.1][index % 2])),
        (Shape::Tuple(parts) | Shape::Record(_, parts), _) => Some((index, parts.get(index)?)),
        (Shape::Enum(shape), Value::Variant(name, _)) => {
            let (index, variant) = shape.variant(name)?;
            Some((index, variant.payload.as_ref()?))
        }
        _ => None,
    }
}

fn plain(shape: &Shape, value: &Value) -> String {
    made(&[], None, shape, value)
}

/// `class` is the full name of a record's class, and `parts` spells the value's children.
fn literal(
    shape: &Shape,
    value: &Value,
    class: Option<&str>,
    parts: impl Fn() -> Vec<String>,
) -> String {
    match (shape.resolved(), value) {
        (_, Value::Null | Value::Absent) => "None".into(),
        (_, Value::Bool(true)) => "True".into(),
        (_, Value::Bool(false)) => "False".into(),
        (_, Value::Float(number)) if !number.is_finite() => format!("float(\"{number}\")"),
        (_, Value::Int(_) | Value::Big(_) | Value::Float(_)) => value.to_json(),
        (Shape::Text(rule), Value::Text(text)) => formatted(rule.format, &quoted(text)),
        (_, Value::Text(text) | Value::Decimal(text)) => quoted(text),
        (_, Value::Bytes(bytes)) => format!("b\"{}\"", bytes.escape_ascii()),
        (Shape::Tuple(only), _) if only.len() == 1 => format!("({},)", parts().concat()),
        (Shape::Tuple(_), _) => format!("({})", parts().join(", ")),
        (_, Value::List(_)) => format!("[{}]", parts().join(", ")),
        (_, Value::Set(items)) if items.is_empty() => "set()".into(),
        (_, Value::Set(_)) => format!("{{{}}}", parts().join(", ")),
        (_, Value::Map(_)) => {
            let entries: Vec<_> = parts().chunks(2).map(|entry| entry.join(": ")).collect();
            format!("{{{}}}", entries.join(", "))
        }
        (shape, Value::Record(record)) => {
            let fields = record.fields().zip(parts());
            let given = fields.filter(|((_, value), _)| **value != Value::Absent);
            let given = Vec::from_iter(given.map(|((name, _), part)| format!("{name}={part}")));
            // Without an annotation, a record reaches the function as a dict.
            let is_class = matches!(shape, Shape::Record(..));
            let class = class.unwrap_or(if is_class { &record.of.name } else { "dict" });
            format!("{class}({})", given.join(", "))
        }
        (_, Value::Variant(name, None)) => quoted(name),
        (_, Value::Variant(..) | Value::Some(_)) => parts().concat(),
    }
}

/// A member of an enum, a value of a `Literal`, or a class without fields in a union.
fn unit_variant(shape: &EnumShape, name: &twinfuzz_value::Name) -> String {
    let is_class = |c: char| c.is_alphanumeric() || "_.".contains(c);
    match shape
        .variant(name)
        .and_then(|(_, it)| it.stands_for.as_ref())
    {
        _ if shape.name.chars().all(is_class) => format!("{}.{name}", shape.name),
        Some(value) => plain(&Shape::Any, value),
        None => format!("{name}()"),
    }
}

fn formatted(format: Option<TextFormat>, quoted: &str) -> String {
    let maker = match format {
        Some(TextFormat::Decimal) => "Decimal",
        Some(TextFormat::Fraction) => "Fraction",
        Some(TextFormat::Uuid) => "UUID",
        Some(TextFormat::Path) => "Path",
        Some(TextFormat::Date) => "date.fromisoformat",
        Some(TextFormat::Time) => "time.fromisoformat",
        Some(TextFormat::Datetime) => "datetime.fromisoformat",
        _ => return quoted.to_owned(),
    };
    format!("{maker}({quoted})")
}

/// Escapes all that a terminal or an editor might act on or hide.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for symbol in text.chars() {
        let code = u32::from(symbol);
        let _ = match symbol {
            '"' | '\\' => write!(quoted, "\\{symbol}"),
            '\n' | '\r' | '\t' => write!(quoted, "{}", symbol.escape_default()),
            ' '..='~' => write!(quoted, "{symbol}"),
            '\0'..='\u{ff}' => write!(quoted, "\\x{code:02x}"),
            '\u{100}'..='\u{ffff}' => write!(quoted, "\\u{code:04x}"),
            _ => write!(quoted, "\\U{code:08x}"),
        };
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_is_plain_ascii_that_python_reads_back() {
        let text = Value::Text("a\"\\\n\u{1b}é\u{202e}😀".into());
        let tuple = Shape::Tuple(vec![Shape::Any]);
        for (shape, value, expected) in [
            (&Shape::Any, text, r#""a\"\\\n\x1b\xe9\u202e\U0001f600""#),
            (&Shape::Any, Value::Bytes(vec![13, 200]), r#"b"\r\xc8""#),
            (&Shape::Any, Value::Float(f64::NAN), r#"float("NaN")"#),
            (&Shape::Any, Value::Set(Vec::new()), "set()"),
            (&tuple, Value::List(vec![Value::Bool(true)]), "(True,)"),
        ] {
            assert_eq!(plain(shape, &value), expected);
        }
    }
}
