//! How reports spell Lean: types, and glue that calls one of the user's functions.

use twinfuzz_side::syntax::{Glue, Syntax, TypeNames, camel_case};

pub static SYNTAX: Syntax = Syntax {
    line_comment: "--",
    is_clause: |_| false,
    types: TypeNames {
        unit: "Unit",
        boolean: "Bool",
        integer: |_| "Int".into(),
        float: "Float",
        character: "Char",
        text: "String",
        bytes: "ByteArray",
        list: "(List $)",
        map: "(List ($ × $))",
        option: "(Option $)",
        tuple: "($)",
        tuple_separator: " × ",
    },
    variant: camel_case,
    glue,
    declarations: None,
    mutable_parameter: None,
    import: None,
    script: None,
};

fn glue(glue: &Glue<'_>) -> String {
    let parameters =
        glue.parameter_list(|name, annotation| format!("({name} : {annotation})"), " ");
    let arguments = glue.argument_list(|what| format!("(_ /- {what} -/)"), " ");
    format!(
        "def {} {parameters} :=\n  {} {arguments}",
        glue.name, glue.callee
    )
}
