//! Reads what the definitions of a function's types tell their users: how they sort, what their
//! `Default` is, and whether they have a constructor. The engine compares that with the other side's.

use super::function::FunctionDef;
use super::names::{last_name, type_name, words};
use super::tree::LocatedItem;
use quote::ToTokens;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::{
    Attribute, Expr, ImplItem, ImplItemFn, Item, ItemEnum, ItemStruct, Lit, ReturnType, Stmt, UnOp,
};
use twinfuzz_value::TypeDeclaration;

const INTEGERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Describes each of `items` that the function's signature names, directly or through the others.
pub fn of(function: &FunctionDef<'_>, items: &[LocatedItem<'_>]) -> Vec<TypeDeclaration> {
    let mut waiting = words(function.signature.to_token_stream());
    if let Some(owner) = function.owner {
        waiting.extend(words(owner.self_ty.to_token_stream()));
    }
    let mut seen = BTreeSet::new();
    let mut declarations = Vec::new();
    while let Some(name) = waiting.pop() {
        if !seen.insert(name.clone()) {
            continue;
        }
        for item in items.iter().map(|located| located.item) {
            match item {
                Item::Struct(defined) if defined.ident == name => {
                    declarations.push(of_struct(defined, items));
                }
                Item::Enum(defined) if defined.ident == name => {
                    let mut declaration = named(&name.to_string(), items);
                    if derives(&defined.attrs, "PartialOrd") {
                        declaration.sorted_by = variants_by_number(defined).unwrap_or_default();
                    }
                    declarations.push(declaration);
                }
                Item::Type(alias) if alias.ident == name => {}
                _ => continue,
            }
            waiting.extend(words(item.to_token_stream()));
        }
    }
    declarations
}

fn named(name: &str, items: &[LocatedItem<'_>]) -> TypeDeclaration {
    let makes_one = |function: &ImplItemFn| {
        let ReturnType::Type(_, returned) = &function.sig.output else {
            return false;
        };
        let returned = words(returned.to_token_stream());
        function.sig.receiver().is_none()
            && !function.sig.inputs.is_empty()
            && returned.iter().any(|word| word == "Self" || word == name)
    };
    TypeDeclaration {
        name: name.to_owned(),
        has_constructor: associated_functions(name, items).any(makes_one),
        ..TypeDeclaration::default()
    }
}

fn of_struct(defined: &ItemStruct, items: &[LocatedItem<'_>]) -> TypeDeclaration {
    let name = defined.ident.to_string();
    let mut declaration = named(&name, items);
    if derives(&defined.attrs, "PartialEq") {
        declaration.ignored_by_equality = Some(Vec::new());
    }
    for field in &defined.fields {
        let Some(field_name) = field.ident.as_ref().map(|it| it.unraw().to_string()) else {
            continue;
        };
        if derives(&defined.attrs, "PartialOrd") {
            declaration.sorted_by.push(field_name.clone());
        }
        if derives(&defined.attrs, "Default")
            && let Some(zero) = zero_of(&field.ty)
        {
            declaration.defaults.push((field_name, zero));
        }
    }
    let default = associated_functions(&name, items).find(|it| it.sig.ident == "default");
    if let Some([Stmt::Expr(Expr::Struct(made), None)]) = default.map(|it| &it.block.stmts[..]) {
        for field in &made.fields {
            if let (syn::Member::Named(name), Some(value)) = (&field.member, literal(&field.expr)) {
                declaration.defaults.push((name.unraw().to_string(), value));
            }
        }
    }
    declaration
}

/// A derived `<` goes by the variants' numbers. There is no answer if one takes computing.
fn variants_by_number(defined: &ItemEnum) -> Option<Vec<String>> {
    let mut numbered = Vec::new();
    let mut next = 0.0;
    for variant in &defined.variants {
        if let Some((_, written)) = &variant.discriminant {
            next = literal(written)?.as_f64()?;
        }
        numbered.push((next, variant.ident.to_string()));
        next += 1.0;
    }
    numbered.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(numbered.into_iter().map(|(_, name)| name).collect())
}

/// The functions of all the `impl` blocks of a type, those of traits too.
fn associated_functions<'a>(
    owner: &str,
    items: &[LocatedItem<'a>],
) -> impl Iterator<Item = &'a ImplItemFn> + use<'a> {
    let mut functions = Vec::new();
    for located in items {
        if let Item::Impl(block) = located.item
            && type_name(&block.self_ty).is_some_and(|name| name == owner)
        {
            for item in &block.items {
                if let ImplItem::Fn(function) = item {
                    functions.push(function);
                }
            }
        }
    }
    functions.into_iter()
}

pub fn derives(attributes: &[Attribute], name: &str) -> bool {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"))
        .flat_map(|attribute| words(attribute.to_token_stream()))
        .any(|word| word == name)
}

/// What a derived `Default` gives a field of a plain type.
fn zero_of(field: &syn::Type) -> Option<Value> {
    match type_name(field)?.as_str() {
        "bool" => Some(json!(false)),
        "String" | "str" => Some(json!("")),
        "f32" | "f64" => Some(json!(0.0)),
        name if INTEGERS.contains(&name) => Some(json!(0)),
        _ => None,
    }
}

/// The value of `-3`, `true` or `"text".into()`. Anything that takes computing has none.
fn literal(expression: &Expr) -> Option<Value> {
    match expression {
        Expr::Lit(written) => match &written.lit {
            Lit::Bool(flag) => Some(json!(flag.value)),
            Lit::Str(text) => Some(json!(text.value())),
            Lit::Int(number) => Some(json!(number.base10_parse::<i64>().ok()?)),
            Lit::Float(number) => Some(json!(number.base10_parse::<f64>().ok()?)),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
            Some(json!(-literal(&unary.expr)?.as_f64()?))
        }
        Expr::MethodCall(call)
            if ["into", "to_owned", "to_string"]
                .iter()
                .any(|it| call.method == it) =>
        {
            literal(&call.receiver).filter(Value::is_string)
        }
        Expr::Call(call) if call.args.len() == 1 => match &*call.func {
            Expr::Path(callee) if last_name(&callee.path)? == "from" => {
                literal(&call.args[0]).filter(Value::is_string)
            }
            _ => None,
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::source::function;
    use crate::source::tree::read_texts;
    use serde_json::json;

    #[test]
    fn only_the_types_that_the_signature_leads_to_are_described() {
        let files = read_texts(&[(
            "lib.rs",
            r#"#[derive(PartialEq, PartialOrd)] enum Level { Low, High }
            #[derive(Default, PartialEq, PartialOrd)] struct Policy { tries: u8, level: Level }
            struct Limits { low: i8, unit: String, high: u8 }
            impl Default for Limits {
                fn default() -> Self { Self { low: -1, unit: "ms".into(), high: MAX } }
            }
            impl Limits { fn new(low: i8) -> Option<Self> { None } }
            #[derive(Default)] struct Unrelated { on: bool }
            pub fn run(policy: &Policy) -> Limits { todo!() }"#,
        )]);
        let functions = function::all(&files[0]);
        let run = functions.iter().find(|it| it.signature.ident == "run");
        let found = super::of(run.unwrap(), &files[0].items());
        let found: Vec<_> = found
            .iter()
            .map(|it| json!([it.name, it.sorted_by, it.defaults, it.has_constructor]))
            .collect();
        let expected = [
            json!(["Limits", [], [["low", -1.0], ["unit", "ms"]], true]),
            json!(["Policy", ["tries", "level"], [["tries", 0]], false]),
            json!(["Level", ["Low", "High"], [], false]),
        ];
        assert_eq!(found, expected);
    }
}
