//! Writes a function that calls a side, in that side's language.

use super::Signed;
use twinfuzz_side::Language;

pub struct Argument<'a> {
    pub keyword: Option<&'a str>,
    /// An `Err` is what the user has to fill in.
    pub value: Result<String, String>,
}

/// Each of `parameters` is a name and a type.
pub fn write(
    side: Signed<'_>,
    name: &str,
    parameters: &[(String, String)],
    arguments: &[Argument<'_>],
    returned: Option<&str>,
) -> String {
    let declare = |form: fn(&str, &str) -> String, between: &str| {
        parameters.iter().map(|(name, annotation)| form(name, annotation)).collect::<Vec<_>>().join(between)
    };
    let pass = |blank: fn(&str) -> String, between: &str| {
        let value = |argument: &Argument<'_>| argument.value.clone().unwrap_or_else(|what| blank(&what));
        arguments.iter().map(value).collect::<Vec<_>>().join(between)
    };
    let arrow = returned.map(|returned| format!(" -> {returned}")).unwrap_or_default();
    let is_async =
        side.signature.text.split('(').next().is_some_and(|head| head.split(' ').any(|word| word == "async"));
    let prefix = if is_async { "async " } else { "" };
    let function = side.function;
    match side.language {
        Language::Rust => {
            let parameters = declare(|name, annotation| format!("{name}: {annotation}"), ", ");
            let call = format!("{}({})", function.replace('.', "::"), pass(|what| format!("/* {what} */"), ", "));
            format!(
                "pub {prefix}fn {name}({parameters}){arrow} {{\n    {call}{}\n}}",
                if is_async { ".await" } else { "" }
            )
        }
        Language::FSharp => {
            let parameters = declare(|name, annotation| format!("({name}: {annotation})"), " ");
            format!("let {name} {parameters} =\n    {function} {}", pass(|what| format!("((* {what} *))"), " "))
        }
        Language::Lean => {
            let parameters = declare(|name, annotation| format!("({name} : {annotation})"), " ");
            format!("def {name} {parameters} :=\n  {function} {}", pass(|what| format!("(_ /- {what} -/)"), " "))
        }
        Language::Python | Language::Command => {
            let parameters = declare(|name, annotation| format!("{name}: {annotation}"), ", ");
            let line = |argument: &Argument<'_>| {
                let keyword = argument.keyword.map(|keyword| format!("{keyword}=")).unwrap_or_default();
                match &argument.value {
                    Ok(value) => format!("        {keyword}{value},\n"),
                    Err(what) => format!("        {keyword}...,  # {what}\n"),
                }
            };
            let call =
                format!("{}(\n{}    )", function.replace("::", "."), arguments.iter().map(line).collect::<String>());
            format!(
                "{prefix}def {name}({parameters}){arrow}:\n    return {}{call}",
                if is_async { "await " } else { "" }
            )
        }
    }
}
