//! How reports spell F#: types, and glue that calls one of the user's functions.

use twinfuzz_side::syntax::{Glue, Syntax, TypeNames, camel_case};

pub static SYNTAX: Syntax = Syntax {
    line_comment: "//",
    is_clause: |_| false,
    types: TypeNames {
        unit: "unit",
        boolean: "bool",
        integer: |_| "bigint".into(),
        float: "float",
        character: "char",
        text: "string",
        bytes: "byte[]",
        list: "List<$>",
        map: "Map<$, $>",
        option: "Option<$>",
        tuple: "($)",
        tuple_separator: " * ",
    },
    variant: camel_case,
    glue,
    declarations: None,
    mutable_parameter: None,
    import: None,
    script: None,
};

fn glue(glue: &Glue<'_>) -> String {
    let parameters = glue.parameter_list(|name, annotation| format!("({name}: {annotation})"), " ");
    let arguments = glue.argument_list(|what| format!("((* {what} *))"), " ");
    format!(
        "let {} {parameters} =\n    {} {arguments}",
        glue.name, glue.callee
    )
}
