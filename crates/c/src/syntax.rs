//! How reports spell C: types, and glue that calls one of the user's functions.

use crate::program::Definition;
use twinfuzz_base::error::Error;
use twinfuzz_side::syntax::{Argument, Glue, Syntax, TypeNames};
use twinfuzz_value::{IntRange, Shape, Signature};

/// What the spelling of a list ends with. Glue makes a second parameter of it.
const LENGTH: &str = ", size_t";

pub static SYNTAX: Syntax = Syntax {
    line_comment: "//",
    is_clause: |line| matches!(line, "{" | "}"),
    types: TypeNames {
        unit: "void",
        boolean: "bool",
        integer,
        float: "double",
        character: "char",
        text: "const char *",
        bytes: "const uint8_t *, size_t",
        list: "const $ *, size_t",
        map: "const struct { $ key; $ value; } *, size_t",
        option: "const $ *",
        tuple: "struct { $; }",
        tuple_separator: "; ",
    },
    variant: str::to_uppercase,
    glue,
    declarations: None,
    mutable_parameter: Some(|name| format!("T *{name}")),
    import: None,
    script: None,
};

/// Names the narrowest type of at most 64 bits that holds the range.
fn integer(range: &IntRange) -> String {
    let (min, max) = range.narrow();
    let fits = |bits: &u32| {
        let end = 1 << (bits - u32::from(min < 0));
        -end <= min && max < end
    };
    let bits = [8, 16, 32].into_iter().find(fits).unwrap_or(64);
    format!("{}int{bits}_t", if min < 0 { "" } else { "u" })
}

fn declared(name: &str, of: &str) -> String {
    match of.strip_suffix(LENGTH) {
        Some(pointer) => format!("{pointer}{name}, size_t {name}_len"),
        None if of.ends_with('*') => format!("{of}{name}"),
        None => format!("{of} {name}"),
    }
}

fn glue(glue: &Glue<'_>) -> String {
    let parameters = glue.parameter_list(declared, ", ");
    let arguments = glue.argument_list(|what| format!("/* {what} */"), ", ");
    let head = declared(glue.name, glue.returned.unwrap_or("/* its result */ int"));
    let keyword = if glue.returned == Some("void") {
        ""
    } else {
        "return "
    };
    format!(
        "{head}({parameters}) {{\n    {keyword}{}({arguments});\n}}",
        glue.callee
    )
}

fn spelt(shape: &Shape) -> String {
    let types = &SYNTAX.types;
    match shape.resolved() {
        Shape::Bool => types.boolean.into(),
        Shape::Int(range) => integer(range),
        Shape::Float(_) => types.float.into(),
        Shape::Text(_) => types.text.into(),
        Shape::Bytes(_) => types.bytes.into(),
        Shape::List(item, _) | Shape::Set(item, _) => types
            .list
            .replace('$', spelt(item).trim_start_matches("const ")),
        Shape::Record(of, _) => format!("struct {}", of.name),
        Shape::Enum(of) => format!("enum {}", of.name),
        _ => "/* its type */ int".into(),
    }
}

/// The error for a function that cannot be called as it is. Its glue takes what `partner` takes.
pub fn needs_glue(
    function: &Definition<'_>,
    declaration: &str,
    problem: &str,
    partner: Option<&Signature>,
) -> Error {
    let theirs = partner.iter().flat_map(|it| &it.parameters);
    let mut parameters: Vec<_> = theirs
        .map(|it| (it.name.clone(), spelt(&it.shape)))
        .collect();
    let mut arguments = Vec::new();
    let mut length = None;
    for node in function.node.children("ParmVarDecl") {
        if partner.is_none() && node.is_number() {
            parameters.push((node.name.clone(), node.written_type.clone()));
        }
        let given = parameters.iter().find(|(name, _)| *name == node.name);
        let value = match (given, length.take()) {
            (Some((name, of)), _) => {
                length = of.ends_with(LENGTH).then(|| format!("{name}_len"));
                Ok(name.clone())
            }
            (None, Some(length)) if node.is_number() => Ok(length),
            _ => Err(node.name.clone()),
        };
        arguments.push(Argument {
            keyword: None,
            value,
        });
    }
    let code = glue(&Glue {
        name: &format!("{}_glue", function.node.name),
        parameters: &parameters,
        returned: function.node.written_type.split('(').next().map(str::trim),
        callee: &function.name,
        is_async: false,
        arguments: &arguments,
    });
    let file = function
        .file
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    Error::Signature(format!(
        "{problem}\n  {declaration}\nWrite glue with the types that docs/c.md lists, in a file \
         beside {file}, and name that as the target:\n\n    #include \"{file}\"\n\n    {}",
        code.replace('\n', "\n    ")
    ))
}
