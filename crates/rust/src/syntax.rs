//! How reports spell Rust: types, and glue that calls one of the user's functions.

use twinfuzz_side::syntax::{Glue, Syntax, TypeNames, camel_case, declarations};
use twinfuzz_value::IntRange;

pub static SYNTAX: Syntax = Syntax {
    line_comment: "//",
    is_clause: |_| false,
    types: TypeNames {
        unit: "()",
        boolean: "bool",
        integer: smallest_integer,
        float: "f64",
        character: "char",
        text: "String",
        bytes: "Vec<u8>",
        list: "Vec<$>",
        map: "Vec<($, $)>",
        option: "Option<$>",
        tuple: "($)",
        tuple_separator: ", ",
    },
    variant: camel_case,
    glue,
    declarations: Some(|signature| declarations(signature, false)),
    mutable_parameter: Some(|name| {
        if name == "self" {
            "&mut self".into()
        } else {
            format!("{name}: &mut …")
        }
    }),
    import: None,
    script: Some(&crate::script::SCRIPT),
};

fn glue(glue: &Glue<'_>) -> String {
    let (prefix, wait) = if glue.is_async {
        ("async ", ".await")
    } else {
        ("", "")
    };
    let parameters = glue.parameter_list(|name, annotation| format!("{name}: {annotation}"), ", ");
    let arguments = glue.argument_list(|what| format!("/* {what} */"), ", ");
    let call = format!("{}({arguments}){wait}", glue.callee.replace('.', "::"));
    format!(
        "pub {prefix}fn {}({parameters}){} {{\n    {call}\n}}",
        glue.name,
        glue.arrow()
    )
}

/// Names the narrowest type of at most 64 bits that holds the range.
fn smallest_integer(range: &IntRange) -> String {
    let (min, max) = range.narrow();
    let is_signed = min < 0;
    let fits = |bits: &u32| {
        let end = 1 << (bits - u32::from(is_signed));
        -end <= min && max < end
    };
    let bits = [8, 16, 32].into_iter().find(fits).unwrap_or(64);
    format!("{}{bits}", if is_signed { 'i' } else { 'u' })
}
