//! Questions about types, as Lean sees them.

use twinfuzz_ir::{Field, Type};

/// The type of what a recursion counts down. No lowering makes a type of this name.
pub fn natural() -> Type {
    Type::Opaque("a natural number".into())
}

pub fn has_reals(ty: &Type) -> bool {
    ty.contains(&|it| matches!(it, Type::Float(_)))
}

pub fn inner_types(ty: &Type) -> Vec<&Type> {
    let variants = ty.variants().into_iter().flatten().flatten();
    let parts = ty.parts().into_iter().flatten();
    variants.chain(parts).chain(ty.item()).collect()
}

/// A text that two types share if they are one type in Lean.
pub fn form(ty: &Type) -> String {
    let fields = |fields: &[Field]| Vec::from_iter(fields.iter().map(|it| it.name.clone()));
    let head = match ty {
        Type::Int | Type::Fixed(_) | Type::Char => "int".into(),
        Type::Bool => "bool".into(),
        Type::Float(_) => "real".into(),
        Type::Opaque(_) if *ty == natural() => "natural".into(),
        Type::Tuple(_) | Type::Never | Type::Opaque(_) => "tuple".into(),
        Type::Option(_) => "option".into(),
        Type::Result(..) => "result".into(),
        Type::List(..) => "list".into(),
        Type::Record(of) => format!("record {:?} {:?}", of.name, fields(&of.fields)),
        Type::Enum(of) => {
            let variants = of.variants.iter().map(|it| (&it.name, fields(&it.fields)));
            format!("enum {:?} {:?}", of.name, Vec::from_iter(variants))
        }
    };
    let inner = Vec::from_iter(inner_types(ty).into_iter().map(form));
    format!("{head}({})", inner.join(","))
}
