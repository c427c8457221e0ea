//! How a language spells the code that reports suggest: types, and glue that calls one of the
//! user's functions.

use crate::script::ScriptSyntax;
use twinfuzz_value::IntRange;

pub struct Syntax {
    /// What starts a comment that runs to the end of its line. The ids of unreached lines leave
    /// comments out, so a change here would change stored waivers' meaning.
    pub line_comment: &'static str,
    /// Whether a line only leads from one block to the next, as `finally:` does.
    pub is_clause: fn(&str) -> bool,
    pub types: TypeNames,
    /// Spells a variant that another language calls by this name.
    pub variant: fn(&str) -> String,
    pub glue: fn(&Glue<'_>) -> String,
    /// Reads the text of a signature, so that glue can keep the user's own spelling of types.
    pub declarations: Option<fn(&str) -> Declarations>,
    /// Declares the parameter of this name so that the function can change it, where that takes a
    /// declaration.
    pub mutable_parameter: Option<fn(&str) -> String>,
    /// Imports a name (the second argument) from a module, where a target can be a module without a
    /// file.
    pub import: Option<fn(&str, &str) -> String>,
    /// Spells calls on objects, where a target can be a class.
    pub script: Option<&'static ScriptSyntax>,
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

/// Reads a signature of the form `name(a: A, b: B) -> R`, as far as brackets and commas tell. With
/// `has_defaults`, what follows a parameter's `=` is left out.
pub fn declarations(signature: &str, has_defaults: bool) -> Declarations {
    // In `pub(crate) fn name(…)`, the first bracket is not the parameters'.
    let keyword = signature.find("fn ").unwrap_or(0);
    let Some((_, after_bracket)) = signature[keyword..].split_once('(') else {
        return (Vec::new(), None);
    };
    let (parameters, rest) = split_parameters(after_bracket);
    let mut declared = Vec::new();
    let mut by_keyword = false;
    for mut parameter in parameters {
        // In Python, the parameters after `*` or `*args` can be given only by keyword.
        by_keyword |= parameter.starts_with('*');
        if has_defaults && let Some((before_default, _)) = parameter.split_once('=') {
            parameter = before_default;
        }
        let (name, annotation) = match parameter.split_once(':') {
            Some((name, annotation)) => (name, Some(annotation.trim().to_owned())),
            None => (parameter, None),
        };
        let name = name.trim().trim_start_matches("mut ").to_owned();
        declared.push(Declaration {
            name,
            annotation,
            by_keyword,
        });
    }
    let returned = rest.split_once("->").map(|(_, returned)| {
        let returned = returned.split(" where ").next().unwrap_or(returned);
        returned.trim().trim_end_matches(':').to_owned()
    });
    (declared, returned)
}

/// Splits `a: (A, B), b) -> R` at the commas outside brackets, up to the bracket that closes the
/// list. Gives the parts, and the text after them.
fn split_parameters(text: &str) -> (Vec<&str>, &str) {
    let mut parts = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (at, character) in text.char_indices() {
        match character {
            ',' | ')' if depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
                if character == ')' {
                    break;
                }
            }
            '(' | '[' | '{' | '<' => depth += 1,
            // The head of an arrow closes nothing.
            '>' if text[..at].ends_with('-') => {}
            ')' | ']' | '}' | '>' => depth -= 1,
            _ => {}
        }
    }
    (parts, &text[start..])
}

/// `ReadOnly` for `READ_ONLY` or `read-only`.
pub fn camel_case(name: &str) -> String {
    let has_lowercase = name.chars().any(char::is_lowercase);
    let mut result = String::new();
    for word in name.split(['_', '-', ' ']) {
        let mut characters = word.chars();
        if let Some(first) = characters.next() {
            result.extend(first.to_uppercase());
        }
        if has_lowercase {
            result.push_str(characters.as_str());
        } else {
            result.push_str(&characters.as_str().to_lowercase());
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shows each parameter as `name: annotation`, with a `*` if it is given by keyword, and then
    /// the result.
    fn read(signature: &str, has_defaults: bool) -> Vec<String> {
        let (declared, returned) = declarations(signature, has_defaults);
        let show = |Declaration {
                        name,
                        annotation,
                        by_keyword,
                    }| {
            let mark = if by_keyword { "*" } else { "" };
            format!("{mark}{name}: {}", annotation.unwrap_or_default())
        };
        declared.into_iter().map(show).chain(returned).collect()
    }

    #[test]
    fn commas_and_arrows_inside_a_type_end_no_parameter() {
        let signature = "pub(crate) fn f<T>(mut a: Map<u8, T>, g: fn(u8) -> u8) -> T where T: Ord";
        assert_eq!(
            read(signature, false),
            ["a: Map<u8, T>", "g: fn(u8) -> u8", "T"]
        );
    }

    #[test]
    fn defaults_are_dropped_and_keywords_noted() {
        let signature = "def f(a=(1, 2), *, b: int = 3) -> str:";
        assert_eq!(read(signature, true), ["a: ", "**: ", "*b: int", "str"]);
    }

    #[test]
    fn camel_case_keeps_capitals_only_in_a_name_of_mixed_case() {
        assert_eq!(camel_case("READ_ONLY"), "ReadOnly");
        assert_eq!(camel_case("plain-HTTP"), "PlainHTTP");
    }
}
