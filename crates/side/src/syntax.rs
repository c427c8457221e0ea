//! How a language spells the code that reports suggest: types, and glue that calls one of the user's functions.

use twinfuzz_value::IntRange;

pub struct Syntax {
    pub types: TypeNames,
    /// Spells a variant that another language calls by this name.
    pub variant: fn(&str) -> String,
    pub glue: fn(&Glue<'_>) -> String,
    /// Reads the text of a signature, so that glue can keep the user's own spelling of types.
    pub declarations: Option<fn(&str) -> Declarations>,
    /// Declares the parameter of this name so that the function can change it, where that takes a declaration.
    pub mutable_parameter: Option<fn(&str) -> String>,
    /// Imports a name (the second argument) from a module, where a target can be a module without a file.
    pub import: Option<fn(&str, &str) -> String>,
}

/// The plainest type for each shape. Each `$` stands for an inner type.
pub struct TypeNames {
    pub unit: &'static str,
    pub boolean: &'static str,
    pub integer: fn(&IntRange) -> String,
    pub float: &'static str,
    pub character: &'static str,
    pub text: &'static str,
    pub bytes: &'static str,
    pub list: &'static str,
    pub map: &'static str,
    pub option: &'static str,
    /// Its one `$` stands for all the parts, with `tuple_separator` between them.
    pub tuple: &'static str,
    pub tuple_separator: &'static str,
}

/// A function to write, which only calls another.
pub struct Glue<'a> {
    pub name: &'a str,
    /// Each is a name and a type.
    pub parameters: &'a [(String, String)],
    pub returned: Option<&'a str>,
    /// The function that it calls, as the user named it.
    pub callee: &'a str,
    pub is_async: bool,
    pub arguments: &'a [Argument<'a>],
}

pub struct Argument<'a> {
    pub keyword: Option<&'a str>,
    /// An `Err` describes what the user has to fill in.
    pub value: Result<String, String>,
}

impl Glue<'_> {
    /// The parameters, each written by `form` from its name and type.
    pub fn parameter_list(&self, form: fn(&str, &str) -> String, separator: &str) -> String {
        let declared: Vec<_> = self
            .parameters
            .iter()
            .map(|(name, annotation)| form(name, annotation))
            .collect();
        declared.join(separator)
    }

    /// The arguments, with a placeholder from `blank` for each that the user has to fill in.
    pub fn argument_list(&self, blank: fn(&str) -> String, separator: &str) -> String {
        let value =
            |argument: &Argument<'_>| argument.value.clone().unwrap_or_else(|what| blank(&what));
        self.arguments
            .iter()
            .map(value)
            .collect::<Vec<_>>()
            .join(separator)
    }

    /// ` -> Type`, if the result's type is known.
    pub fn arrow(&self) -> String {
        self.returned
            .map(|returned| format!(" -> {returned}"))
            .unwrap_or_default()
    }
}

/// A parameter as the user declared it.
pub struct Declaration {
    pub name: String,
    pub annotation: Option<String>,
    pub by_keyword: bool,
}

/// The parameters of a signature, and the type of its result.
pub type Declarations = (Vec<Declaration>, Option<String>);

/// Reads a signature of the form `name(a: A, b: B) -> R`, as far as brackets and commas tell.
pub fn declarations(signature: &str, has_defaults: bool) -> Declarations {
    let opening = signature.find("fn ").unwrap_or(0);
    let Some((_, rest)) = signature[opening..].split_once('(') else {
        return (Vec::new(), None);
    };
    let (mut declared, mut depth, mut start, mut by_keyword) = (Vec::new(), 0, 0, false);
    for (at, c) in rest.char_indices() {
        match c {
            ',' | ')' if depth == 0 => {
                let part = rest[start..at].trim();
                by_keyword |= part.starts_with('*');
                let part = if has_defaults {
                    part.split('=').next().unwrap_or(part)
                } else {
                    part
                };
                let (name, annotation) =
                    part.split_once(':').map_or((part, None), |(name, rest)| {
                        (name, Some(rest.trim().to_owned()))
                    });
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
    let returned = rest[start..]
        .split_once("->")
        .and_then(|(_, returned)| returned.split(" where ").next());
    (
        declared,
        returned.map(|returned| returned.trim().trim_end_matches(':').to_owned()),
    )
}

/// `ReadOnly` for `READ_ONLY` or `read-only`.
pub fn camel_case(name: &str) -> String {
    let is_shouted = !name.chars().any(char::is_lowercase);
    let capitalised = |word: &str| {
        let mut chars = word.chars();
        let first: String = chars
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .collect();
        first
            + &if is_shouted {
                chars.as_str().to_lowercase()
            } else {
                chars.as_str().to_owned()
            }
    };
    name.split(['_', '-', ' ']).map(capitalised).collect()
}
