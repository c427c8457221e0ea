//! Writes the harness of a type that is a target, and describes its members.
//!
//! Each member is exported by itself, so the compiler may refuse one and keep the others. The type
//! is also exported as a function, which is its constructor.

use super::export::{Generics, call_by, parameter_names, result_annotation};
use super::signature::{self, Library};
use crate::source::class::{ClassDef, MemberDef};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use syn::{FnArg, ReceiverKind, Type};
use twinfuzz_base::error::Result;
use twinfuzz_executor::native::{member_name, symbol_suffix};
use twinfuzz_value::MemberKind;

/// How a member gets an object of its own type.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Borrowed,
    BorrowedMutably,
    Moved,
}

/// It is `None` for a parameter that is no such object.
fn passing(class: &ClassDef<'_>, member: &MemberDef<'_>, input: &FnArg) -> Option<Passing> {
    let of_type = |written: &Type| {
        // In `impl Trait for &T`, `Self` is a reference too.
        let is_self = matches!(written, Type::Path(named) if named.path.is_ident("Self"));
        let owner = member.function.owner.filter(|_| is_self);
        match owner.map_or(written, |owner| &owner.self_ty) {
            Type::Reference(it) if it.mutability.is_some() => Passing::BorrowedMutably,
            Type::Reference(_) => Passing::Borrowed,
            _ => Passing::Moved,
        }
    };
    match input {
        FnArg::Typed(typed) => {
            (class.is_own(&typed.ty) && !member.constructs).then(|| of_type(&typed.ty))
        }
        FnArg::Receiver(receiver) => Some(match &receiver.kind {
            ReceiverKind::Reference(_, _, None) => Passing::Borrowed,
            ReceiverKind::Reference(..) => Passing::BorrowedMutably,
            ReceiverKind::Typed(_, written) => of_type(written),
            _ => of_type(&syn::parse_quote!(Self)),
        }),
    }
}

fn generics_of<'a>(class: &ClassDef<'a>, member: &MemberDef<'a>) -> Generics<'a> {
    let mut generics = Generics::of(&member.function);
    generics.choose(&class.arguments);
    for other in &class.members {
        if let Some(block) = other.function.owner.filter(|it| it.trait_.is_none()) {
            generics.unite(block);
        }
    }
    generics
}

/// The class as a type, for one member's module.
fn owner_type(member: &MemberDef<'_>, generics: &Generics<'_>) -> Result<TokenStream, String> {
    match member.function.owner.map(|it| &*it.self_ty) {
        Some(Type::Reference(syn::TypeReference { elem, .. })) => {
            generics.concrete(quote!(#elem), 0)
        }
        _ => generics.concrete(quote!(Self), 0),
    }
}

/// An expression that can be called with the member's arguments.
fn callee(
    class: &ClassDef<'_>,
    member: &MemberDef<'_>,
    generics: &Generics<'_>,
) -> Result<TokenStream, String> {
    let function = &member.function;
    let name = &function.signature.ident;
    Ok(match member.kind {
        MemberKind::Attribute => {
            let owner = owner_type(member, generics)?;
            quote!((|twinfuzz_object: *const #owner| &(*twinfuzz_object).#name))
        }
        MemberKind::Constructor => {
            let fields = function.signature.inputs.iter().filter_map(|it| match it {
                FnArg::Typed(typed) => Some(&typed.pat),
                FnArg::Receiver(_) => None,
            });
            let fields: Vec<_> = fields.collect();
            let name = format_ident!("{}", class.name);
            quote!((|#(#fields),*| #name { #(#fields),* }))
        }
        _ => generics.path_of(function)?,
    })
}

/// Returns the items that export the type as a function, and the number of its members. An `Err`
/// names a type that nothing can stand in for.
pub fn export(
    class: &ClassDef<'_>,
    maker: &MemberDef<'_>,
    wanted: &str,
) -> Result<TokenStream, String> {
    let generics = generics_of(class, maker);
    let callee = callee(class, maker, &generics)?;
    let function = call_by(&maker.function, &generics, &callee, wanted)?;
    let symbol = format!("twinfuzz_members_{}", symbol_suffix(wanted));
    let count = Literal::usize_unsuffixed(class.members.len());
    Ok(quote!(#function ::twinfuzz_support::export_type! { #symbol #count }))
}

/// Returns the item that exports the member of this index.
pub fn export_member(
    class: &ClassDef<'_>,
    index: usize,
    wanted: &str,
) -> Result<TokenStream, String> {
    let member = &class.members[index];
    let function = &member.function;
    let generics = generics_of(class, member);
    let owner = owner_type(member, &generics)?;
    let types = generics.parameter_types(function)?;
    let exchange = quote!(twinfuzz_exchange);
    let option = quote!(::twinfuzz_support::std::option::Option);
    let mut sources = Vec::new();
    let mut described = Vec::new();
    let mut operands = 0usize;
    for (input, written) in function.signature.inputs.iter().zip(&types) {
        let is_receiver = matches!(input, FnArg::Receiver(_));
        let Some(passing) = passing(class, member, input) else {
            described.push(written.clone());
            sources.push(quote!(::twinfuzz_support::slot!(#written).twinfuzz_argument(#exchange)));
            continue;
        };
        let mut position = quote!(#option::None);
        if !is_receiver {
            described.push(quote!(()));
            position = quote!(#option::Some(#operands));
            operands += 1;
        }
        let lent = quote!(*#exchange.lend_object::<#owner>(#position));
        sources.push(match passing {
            Passing::Borrowed => quote!(&#lent),
            Passing::BorrowedMutably => quote!(&mut #lent),
            Passing::Moved if class.is_copy => lent,
            Passing::Moved => quote!(#exchange.take_object::<#owner>(#position)),
        });
    }
    let callee = callee(class, member, &generics)?;
    let annotation = result_annotation(function);
    let arguments = (0..types.len()).map(|at| format_ident!("twinfuzz_{at}"));
    let suffix = symbol_suffix(&member_name(wanted, index));
    let [describe, symbol] = ["describe", "member"].map(|role| format!("twinfuzz_{role}_{suffix}"));
    Ok(quote!(::twinfuzz_support::export_member! {
        #describe #symbol [#owner] [#callee] [#annotation] [#(#described),*]
        #exchange #(#arguments: #types = #sources),*
    }))
}

/// Returns the JSON of the type's signature, which is that of `maker` with the key `class`.
/// `refused` has the message of each member that is not in the library.
pub fn describe(
    class: &ClassDef<'_>,
    maker: &MemberDef<'_>,
    wanted: &str,
    refused: &BTreeMap<usize, String>,
    library: &Library<'_>,
) -> Result<Result<String, String>> {
    let mut described = match library.ask(&maker.function, wanted)? {
        Ok(described) => described,
        Err(message) => return Ok(Err(message)),
    };
    let mut members = Vec::new();
    for (index, member) in class.members.iter().enumerate() {
        let signature = match refused.get(&index) {
            Some(message) => Err(message.clone()),
            None => library.ask(&member.function, &member_name(wanted, index))?,
        };
        members.push(describe_member(class, member, signature));
    }
    signature::name_parameters(&maker.function, &mut described);
    described["class"] = json!({
        "name": class.name,
        "members": members,
        "unusable_result": signature::problem_with_result(&maker.function, &described),
    });
    Ok(Ok(described.to_string()))
}

/// Returns a `twinfuzz_value::Member`, as serde reads it.
fn describe_member(
    class: &ClassDef<'_>,
    member: &MemberDef<'_>,
    signature: Result<Value, String>,
) -> Value {
    let function = &member.function;
    let inputs = &function.signature.inputs;
    let receiver = inputs.first().filter(|it| matches!(it, FnArg::Receiver(_)));
    let is_moved = |input| passing(class, member, input) == Some(Passing::Moved) && !class.is_copy;
    let returns_object = signature
        .as_ref()
        .is_ok_and(|it| it["returns_object"] == true);
    let signature = signature.and_then(|mut described| {
        if let Some(problem) = signature::problem_with_result(function, &described) {
            return Err(problem);
        }
        let named = inputs.iter().zip(parameter_names(function));
        for (at, (input, name)) in named.skip(receiver.is_some().into()).enumerate() {
            let parameter = &mut described["parameters"][at];
            parameter["name"] = name.into();
            parameter["consumed"] = signature::is_consumed(input).into();
            if let Some(passing) = passing(class, member, input) {
                parameter["takes_object"] = true.into();
                parameter["mutable"] = (passing == Passing::BorrowedMutably).into();
            }
        }
        Ok(described.to_string())
    });
    json!({
        "name": member.name(),
        "kind": member.kind,
        "role": member.role,
        "constructs": member.constructs,
        "is_implied": member.is_implied,
        "consumes_receiver": receiver.is_some_and(is_moved),
        "returns_object": returns_object,
        "signature": signature,
    })
}
