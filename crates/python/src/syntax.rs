//! How reports spell Python: types, and glue that calls one of the user's functions.

use twinfuzz_side::syntax::{Glue, Syntax, TypeNames, declarations};

pub static SYNTAX: Syntax = Syntax {
    line_comment: "# ",
    is_clause: |code| code == "finally:" || code.starts_with("except"),
    types: TypeNames {
        unit: "None",
        boolean: "bool",
        integer: |_| "int".into(),
        float: "float",
        character: "str",
        text: "str",
        bytes: "bytes",
        list: "list[$]",
        map: "dict[$, $]",
        option: "$ | None",
        tuple: "tuple[$]",
        tuple_separator: ", ",
    },
    variant: str::to_owned,
    glue,
    declarations: Some(|signature| declarations(signature, true)),
    mutable_parameter: None,
    import: Some(|module, name| format!("from {module} import {name}")),
    script: Some(&crate::script::SCRIPT),
};

/// Writes a function that calls one of the user's. An argument that twinfuzz cannot supply is
/// `...`.
fn glue(glue: &Glue<'_>) -> String {
    let (prefix, wait) = if glue.is_async {
        ("async ", "await ")
    } else {
        ("", "")
    };
    let parameters = glue.parameter_list(|name, annotation| format!("{name}: {annotation}"), ", ");
    let mut code = format!("{prefix}def {}({parameters}){}:\n", glue.name, glue.arrow());
    code += &format!("    return {wait}{}(\n", glue.callee.replace("::", "."));
    for argument in glue.arguments {
        let keyword = argument
            .keyword
            .map(|keyword| format!("{keyword}="))
            .unwrap_or_default();
        code += &match &argument.value {
            Ok(value) => format!("        {keyword}{value},\n"),
            Err(what) => format!("        {keyword}...,  # {what}\n"),
        };
    }
    code + "    )"
}
