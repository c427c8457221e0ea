//! Types as each language spells them, for glue.

use super::wording::type_name;
use twinfuzz_side::Language;
use twinfuzz_value::{IntRange, Length, Shape};

/// A parameter as the user declared it.
pub struct Declaration {
    pub name: String,
    pub annotation: Option<String>,
    pub by_keyword: bool,
}

/// The parameters and the result of a Python or Rust signature, as far as brackets and commas tell.
pub fn declarations(language: Language, signature: &str) -> (Vec<Declaration>, Option<String>) {
    let opening = signature.find("fn ").unwrap_or(0);
    let (Language::Python | Language::Rust, Some((_, rest))) = (language, signature[opening..].split_once('(')) else {
        return (Vec::new(), None);
    };
    let (mut declared, mut depth, mut start, mut by_keyword) = (Vec::new(), 0, 0, false);
    for (at, c) in rest.char_indices() {
        match c {
            ',' | ')' if depth == 0 => {
                let part = rest[start..at].trim();
                by_keyword |= part.starts_with('*');
                let part = if language == Language::Python { part.split('=').next().unwrap_or(part) } else { part };
                let (name, annotation) =
                    part.split_once(':').map_or((part, None), |(name, rest)| (name, Some(rest.trim().to_owned())));
                declared.push(Declaration {
                    name: name.trim().trim_start_matches("mut ").to_owned(),
                    annotation,
                    by_keyword,
                });
                start = at + 1;
                if c == ')' {
                    break;
                }
            }
            '(' | '[' | '{' | '<' => depth += 1,
            '>' if rest[..at].ends_with('-') => {}
            ')' | ']' | '}' | '>' => depth -= 1,
            _ => {}
        }
    }
    let returned = rest[start..].split_once("->").and_then(|(_, returned)| returned.split(" where ").next());
    (declared, returned.map(|returned| returned.trim().trim_end_matches(':').to_owned()))
}

/// A type of `language` that takes `shape`. Where the shape says nothing it is text, from which most things parse.
pub fn of_shape(language: Language, shape: &Shape) -> String {
    let pick = |[python, rust, fsharp, lean]: [&str; 4]| match language {
        Language::Python | Language::Command => python.to_owned(),
        Language::Rust => rust.to_owned(),
        Language::FSharp => fsharp.to_owned(),
        Language::Lean => lean.to_owned(),
    };
    let around = |forms: [&str; 4], inner: &[&Shape]| {
        inner.iter().fold(pick(forms), |form, inner| form.replacen('$', &of_shape(language, inner), 1))
    };
    match shape {
        Shape::Unit => pick(["None", "()", "unit", "Unit"]),
        Shape::Bool => pick(["bool", "bool", "bool", "Bool"]),
        Shape::Int(range) => pick(["int", &rust_integer(range), "bigint", "Int"]),
        Shape::Float(_) => pick(["float", "f64", "float", "Float"]),
        Shape::Text(rule) if rule.length == (Length { min: 1, max: 1 }) => pick(["str", "char", "char", "Char"]),
        Shape::Any | Shape::Unsupported(_) | Shape::Text(_) => pick(["str", "String", "string", "String"]),
        Shape::Bytes(_) => pick(["bytes", "Vec<u8>", "byte[]", "ByteArray"]),
        Shape::List(item, _) | Shape::Set(item, _) => around(["list[$]", "Vec<$>", "List<$>", "(List $)"], &[item]),
        Shape::Map(entry, _) => {
            around(["dict[$, $]", "Vec<($, $)>", "Map<$, $>", "(List ($ × $))"], &[&entry.0, &entry.1])
        }
        Shape::Option(inner) => around(["$ | None", "Option<$>", "Option<$>", "(Option $)"], &[inner]),
        Shape::Omittable(inner) => of_shape(language, inner),
        // A record matches a tuple, which needs no definition.
        Shape::Tuple(parts) | Shape::Record(_, parts) => match parts.as_slice() {
            [only] if matches!(shape, Shape::Record(..)) => of_shape(language, only),
            _ => {
                let parts: Vec<_> = parts.iter().map(|part| of_shape(language, part)).collect();
                pick(["tuple[$]", "($)", "($)", "($)"]).replace('$', &parts.join(&pick([", ", ", ", " * ", " × "])))
            }
        },
        Shape::Enum(of) if of.variants.iter().all(|variant| variant.payload.is_none()) => {
            of_shape(language, &Shape::Any)
        }
        Shape::Enum(_) | Shape::Link(_) => type_name(shape).unwrap_or("Choice").to_owned(),
    }
}

fn rust_integer(range: &IntRange) -> String {
    let (min, max) = range.narrow();
    let fitting = [8, 16, 32, 64].into_iter().find_map(|bits| match min {
        0.. => (max < 1 << bits).then(|| format!("u{bits}")),
        _ => (-(1 << (bits - 1)) <= min && max < 1 << (bits - 1)).then(|| format!("i{bits}")),
    });
    fitting.unwrap_or_else(|| if min >= 0 { "u64" } else { "i64" }.to_owned())
}

/// `ReadOnly` for `READ_ONLY` or `read-only`.
pub fn camel_case(name: &str) -> String {
    let is_shouted = !name.chars().any(char::is_lowercase);
    let capitalised = |word: &str| {
        let mut chars = word.chars();
        let first: String = chars.next().into_iter().flat_map(char::to_uppercase).collect();
        first + &if is_shouted { chars.as_str().to_lowercase() } else { chars.as_str().to_owned() }
    };
    name.split(['_', '-', ' ']).map(capitalised).collect()
}
