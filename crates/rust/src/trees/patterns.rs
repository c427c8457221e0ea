//! Reads a pattern from the compiler's dump. Its constants are evaluated already.

use super::sources::{Source, read_span};
use super::syntax::{Binding, Form, Literal, Pattern};
use super::term::Term;
use super::ty::Ty;
use twinfuzz_ir::Precision;

pub fn read_pattern(term: Term<'_>, own: &str, sources: &[Source]) -> Pattern {
    let fields = term.parts();
    let ty = fields
        .get("ty")
        .map_or_else(Ty::unknown, |it| Ty::read(it, own));
    let form = fields
        .get("kind")
        .and_then(|kind| read_form(kind, &ty, own));
    let (form, parts) = form.unwrap_or((Form::Unreadable, Vec::new()));
    Pattern {
        form,
        parts: Vec::from_iter(parts.into_iter().map(|it| read_pattern(it, own, sources))),
        ty,
        span: fields.get("span").and_then(|it| read_span(it, sources)),
    }
}

fn read_form<'a>(kind: Term<'a>, ty: &Ty, own: &str) -> Option<(Form, Vec<Term<'a>>)> {
    let parts = kind.parts();
    let fields = || -> Option<(Vec<_>, Vec<_>)> {
        let read = |it: Term<'a>| Some((it.field("field")?.number()?, it.field("pattern")?));
        parts.list("subpatterns")?.into_iter().map(read).collect()
    };
    Some(match kind.head() {
        "Wild" => (Form::Wild, Vec::new()),
        "Binding" => {
            let mode = parts.get("mode")?.parts();
            let binding = Binding {
                id: parts.get("var")?.number()?,
                name: parts.get("name")?.0.trim_matches('"').to_owned(),
                ty: Ty::read(parts.get("ty")?, own),
                borrows_mutably: mode.at(0)?.0.contains("Mut"),
                is_mutable: mode.at(1)?.0 == "Mut",
            };
            (Form::Binding(binding), parts.list("subpattern")?)
        }
        "Deref" => (Form::Deref, vec![parts.get("subpattern")?]),
        // Older compilers wrap a pattern in these, which test nothing more.
        "AscribeUserType" | "ExpandedConstant" => (Form::Or, vec![parts.get("subpattern")?]),
        "Leaf" => fields().map(|(indexes, parts)| (Form::Fields(indexes), parts))?,
        "Variant" => {
            let variant = parts.get("variant_index")?.number()?;
            fields().map(|(indexes, parts)| (Form::Variant(variant, indexes), parts))?
        }
        "Constant" => {
            let value = parts.get("value")?;
            let value = if value.head() == "Ty" {
                value
            } else {
                value.field("valtree")?
            };
            (Form::Constant(constant(value, ty)?), Vec::new())
        }
        "Range" => {
            let range = kind.inner()?.parts();
            let end = |name| match range.get(name)? {
                end if end.head() == "Finite" => constant(end.inner()?, ty).map(Some),
                end => end.head().ends_with("Infinity").then_some(None),
            };
            let form = Form::Range {
                low: end("lo")?,
                high: end("hi")?,
                is_inclusive: range.get("end")?.0 == "Included",
            };
            (form, Vec::new())
        }
        "Slice" | "Array" => {
            let (prefix, middle) = (parts.list("prefix")?, parts.list("slice")?);
            let form = Form::Slice(middle.first().map(|_| prefix.len()));
            (form, [prefix, middle, parts.list("suffix")?].concat())
        }
        "Or" => (Form::Or, parts.list("pats")?),
        _ => return None,
    })
}

/// Reads a constant as older compilers print it, as in `Ty(i8, -1_i8)`.
fn written_constant(term: Term<'_>, ty: &Ty) -> Option<Literal> {
    let text = term.0.split_once(',')?.1.strip_suffix(",)")?;
    Some(match ty.peeled().view().0 {
        "str" => Literal::Text(syn::parse_str::<syn::LitStr>(text).ok()?.value()),
        "char" => {
            Literal::Int(u32::from(syn::parse_str::<syn::LitChar>(text).ok()?.value()).into())
        }
        "bool" => Literal::Bool(text.parse().ok()?),
        "f32" | "f64" => Literal::Float(text.trim_end_matches(&*ty.name).to_owned()),
        _ => match (text.rsplit("::").next()?, ty.width()) {
            ("MIN", Some(width)) => Literal::Int(width.min()),
            ("MAX", Some(width)) => Literal::Int(width.max()),
            _ => Literal::Int(text.split_once('_')?.0.parse().ok()?),
        },
    })
}

fn constant(tree: Term<'_>, ty: &Ty) -> Option<Literal> {
    if tree.head() == "Ty" {
        return written_constant(tree, ty);
    }
    let leaf = |term: Term<'_>| u128::from_str_radix(term.inner()?.0.strip_prefix("0x")?, 16).ok();
    if ty.peeled().is("str") {
        let byte = |term: Term<'_>| match term.0.strip_suffix("_u8") {
            Some(digits) => digits.parse().ok(),
            None => u8::try_from(leaf(term)?).ok(),
        };
        let bytes = tree.inner()?.parts().0.into_iter().map(byte);
        let bytes = bytes.collect::<Option<_>>()?;
        return String::from_utf8(bytes).ok().map(Literal::Text);
    }
    let bits = leaf(tree)?;
    Some(match (ty.precision(), ty.width()) {
        (Some(Precision::Single), _) => Literal::Float(f32::from_bits(bits as u32).to_string()),
        (Some(Precision::Double), _) => Literal::Float(f64::from_bits(bits as u64).to_string()),
        (_, Some(width)) => Literal::Int(width.wrap(&bits.into())),
        _ if ty.is("bool") => Literal::Bool(bits != 0),
        _ if ty.is_scalar() => Literal::Int(bits.into()),
        _ => return None,
    })
}
