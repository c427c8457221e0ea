//! How reports spell TypeScript: types, and glue that calls one of the user's functions.

use crate::rewriting::quoted;
use crate::script::SCRIPT;
use twinfuzz_side::syntax::{Glue, Syntax, TypeNames};

pub static SYNTAX: Syntax = Syntax {
    line_comment: "//",
    is_clause: |line| matches!(line.trim(), "}" | "} else {" | "} finally {"),
    types: TypeNames {
        unit: "undefined",
        boolean: "boolean",
        integer: |_| "number".into(),
        float: "number",
        character: "string",
        text: "string",
        bytes: "Uint8Array",
        list: "Array<$>",
        map: "Map<$, $>",
        option: "$ | undefined",
        tuple: "[$]",
        tuple_separator: ", ",
    },
    variant: quoted,
    glue,
    declarations: None,
    mutable_parameter: None,
    import: None,
    script: Some(&SCRIPT),
};

fn glue(glue: &Glue<'_>) -> String {
    let parameters = glue.parameter_list(|name, annotation| format!("{name}: {annotation}"), ", ");
    let arguments = glue.argument_list(|what| format!("undefined /* {what} */"), ", ");
    format!(
        "export function {}({parameters}) {{\n  return {}({arguments});\n}}",
        glue.name, glue.callee
    )
}
