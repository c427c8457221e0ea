//! Asks a built side what a function takes and gives. If that cannot be made or compared, it writes
//! the glue that the user needs into the message.

use super::export::parameter_names;
use crate::source::declarations;
use crate::source::function::FunctionDef;
use crate::source::tree::LocatedItem;
use serde_json::Value;
use std::path::Path;
use syn::spanned::Spanned;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::worker::{self, Hosted, Launch};

/// A built side, which can be asked about its functions.
pub struct Library<'a> {
    pub path: &'a Path,
    /// Those of the user's own crates.
    pub items: &'a [LocatedItem<'a>],
    pub control: &'a Control,
}

impl Library<'_> {
    /// Returns the JSON that `Signature::from_description` reads. The inner `Err` is a message for
    /// the user about this one function.
    pub fn describe(
        &self,
        function: &FunctionDef<'_>,
        name: &str,
    ) -> Result<Result<String, String>> {
        Ok(self.ask(function, name)?.and_then(|mut described| {
            if let Some(problem) = problem_with_result(function, &described) {
                return Err(problem);
            }
            name_parameters(function, &mut described);
            Ok(described.to_string())
        }))
    }

    /// Loads the library in a worker, and returns what it says of the function exported as `name`.
    pub(super) fn ask(
        &self,
        function: &FunctionDef<'_>,
        name: &str,
    ) -> Result<Result<Value, String>> {
        let side = Hosted::Native {
            library: self.path.to_owned(),
            function: name.to_owned(),
        };
        let launch = Launch {
            sides: [Some(side), None],
            ..Launch::default()
        };
        let [described, _] = match worker::describe(&launch, self.control) {
            Err(Error::NotInBuild { .. }) => {
                return Ok(Err(format!(
                    "`{}` is not in the build: a `cfg` switches its module off",
                    function.text()
                )));
            }
            described => described?,
        };
        let mut described: Value =
            serde_json::from_str(&described.unwrap_or_default()).map_err(|error| {
                Error::Bug(format!("the description of {name} is no JSON: {error}"))
            })?;
        described["declarations"] = serde_json::json!(declarations::of(function, self.items));
        described["text"] = function.text().into();
        Ok(Ok(described))
    }
}

pub(super) fn name_parameters(function: &FunctionDef<'_>, described: &mut Value) {
    for (at, name) in parameter_names(function).into_iter().enumerate() {
        described["parameters"][at]["name"] = name.into();
        described["parameters"][at]["consumed"] =
            is_consumed(&function.signature.inputs[at]).into();
    }
}

/// The message for a result that cannot be compared.
pub(super) fn problem_with_result(function: &FunctionDef<'_>, described: &Value) -> Option<String> {
    let unsupported = described["unsupported_result"].as_str()?;
    let fallible = described["fallible"].as_bool() == Some(true);
    Some(unsupported_result(function, unsupported, fallible))
}

/// Whether the function takes the argument by value, so that its caller never sees it again.
pub(super) fn is_consumed(input: &syn::FnArg) -> bool {
    match input {
        syn::FnArg::Typed(typed) => !matches!(*typed.ty, syn::Type::Reference(_)),
        syn::FnArg::Receiver(receiver) => {
            !matches!(receiver.kind, syn::ReceiverKind::Reference(..))
        }
    }
}

fn unsupported_result(function: &FunctionDef<'_>, unsupported: &str, fallible: bool) -> String {
    let problem = format!("returns a `{unsupported}`, which cannot be compared");
    let (returned, shown) = if fallible {
        (
            "Result<String, String>",
            "result.map(|value| value.to_string()).map_err(|error| error.to_string())",
        )
    } else {
        ("String", "result.to_string()")
    };
    let head = format!("({}) -> {returned}", parameters(function).join(", "));
    let body = format!(
        "let result = {};\n    {shown} // or a tuple of the parts that matter",
        call(function)
    );
    advice(function, &problem, &head, &body)
}

/// Returns the message for a function with a type parameter that no known type meets.
pub fn no_stand_in(function: &FunctionDef<'_>, generic: &str) -> String {
    with_concrete_types(
        function,
        &format!("takes an `{generic}`, for which no values can be made"),
    )
}

/// Returns the message for a function whose export the compiler refused with `error`.
pub fn cannot_call(function: &FunctionDef<'_>, error: &str) -> String {
    let generics = function
        .owner
        .map(|owner| &owner.generics)
        .into_iter()
        .chain([&function.signature.generics]);
    let constants: Vec<_> = generics
        .flat_map(syn::Generics::const_params)
        .map(|it| format!("`{}`", it.ident))
        .collect();
    let problem = if constants.is_empty() {
        format!("cannot be called on generated arguments ({error})")
    } else {
        format!(
            "is generic over {}, for which you must choose values",
            constants.join(" and ")
        )
    };
    with_concrete_types(function, &problem)
}

fn with_concrete_types(function: &FunctionDef<'_>, problem: &str) -> String {
    let result = function
        .signature
        .output
        .span()
        .source_text()
        .unwrap_or_default();
    let head = format!("({}) {result}", parameters(function).join(", "));
    let body = format!(
        "// Take plain values above, and build the other arguments here.\n    {}",
        call(function)
    );
    advice(function, problem, head.trim_end(), &body)
}

fn advice(function: &FunctionDef<'_>, problem: &str, head: &str, body: &str) -> String {
    let name = &function.signature.ident;
    let keyword = if function.signature.asyncness.is_some() {
        "async fn"
    } else {
        "fn"
    };
    format!(
        "`{}` {problem}. Write glue, and name `{name}_glue` as the target:\n\n\
         {keyword} {name}_glue{head} {{\n    {body}\n}}\n\n\
         Put it beside the function, or in a file of its own that starts with `use super::*;`, \
         with `inside` in the manifest.",
        function.text()
    )
}

/// Returns the parameters of the glue, in which the receiver becomes `this`.
fn parameters(function: &FunctionDef<'_>) -> Vec<String> {
    let owner = function
        .owner
        .and_then(|owner| owner.self_ty.span().source_text())
        .unwrap_or_default();
    let parameter = |(input, name): (&syn::FnArg, String)| match input {
        syn::FnArg::Typed(typed) => format!(
            "{name}: {}",
            typed.ty.span().source_text().unwrap_or_default()
        ),
        syn::FnArg::Receiver(receiver) => match &receiver.kind {
            syn::ReceiverKind::Reference(_, _, Some(_)) => format!("this: &mut {owner}"),
            syn::ReceiverKind::Reference(..) => format!("this: &{owner}"),
            _ => format!("this: {owner}"),
        },
    };
    function
        .signature
        .inputs
        .iter()
        .zip(parameter_names(function))
        .map(parameter)
        .collect()
}

/// Returns the glue's call of the function.
fn call(function: &FunctionDef<'_>) -> String {
    let owner = function
        .owner_name()
        .map(|name| name + "::")
        .unwrap_or_default();
    let arguments = parameter_names(function)
        .into_iter()
        .map(|name| if name == "self" { "this".into() } else { name });
    let awaited = if function.signature.asyncness.is_some() {
        ".await"
    } else {
        ""
    };
    format!(
        "{owner}{}({}){awaited}",
        function.signature.ident,
        arguments.collect::<Vec<_>>().join(", ")
    )
}
