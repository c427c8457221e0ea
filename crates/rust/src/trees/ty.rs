//! Rust's types as the compiler prints them, with substitution and matching.

use super::term::{Term, split};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::rc::Rc;
use twinfuzz_ir::{Precision, Width};

/// The name of the crate of models in paths. No real crate can have it.
pub const MODELS: &str = "#models";
/// What `i128` is in the crate of models: an integer of any size.
pub const EXACT: &str = "#int";
/// The arguments that the standard collections have by default, and that types leave out.
const DEFAULTS: [&str; 2] = ["std::alloc::Global", "std::hash::RandomState"];

/// A type, or another generic argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ty {
    pub sort: Sort,
    /// A path, a primitive's name, a constant, or one of `&`, `&mut`, `*`, `()`, `[]`, `[;]`, `fn`
    /// and `'`.
    pub name: Rc<str>,
    pub args: Rc<[Ty]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sort {
    Plain,
    /// A struct or enum with lifetime arguments, which `args` leaves out.
    Borrowing,
    Parameter(usize),
    /// Its arguments are its function's, and then its kind, its signature and its captures.
    Closure,
    /// The type of one function.
    Function,
    /// An associated type, or an `impl Trait` in a result.
    Alias,
    /// A `dyn Trait`, or something that could not be read.
    Other,
}

/// What the parameters of a pattern stand for, by their indexes.
#[derive(Clone, Default)]
pub struct Bindings(Vec<Option<Ty>>);

impl Ty {
    pub fn new(sort: Sort, name: &str, args: impl Into<Rc<[Self]>>) -> Self {
        let (name, args) = (name.into(), args.into());
        Self { sort, name, args }
    }

    pub fn plain(name: &str, args: impl Into<Rc<[Self]>>) -> Self {
        Self::new(Sort::Plain, name, args)
    }

    pub fn unit() -> Self {
        Self::plain("()", [])
    }

    pub fn unknown() -> Self {
        Self::new(Sort::Other, "?", [])
    }

    /// A struct or enum. A standard one is always named from `std`.
    pub fn nominal(path: &str, mut args: Vec<Self>) -> Self {
        let borrows = args.iter().any(|it| it.is("'"));
        args.retain(|it| !it.is("'"));
        while args.last().is_some_and(|it| DEFAULTS.contains(&&*it.name)) {
            args.pop();
        }
        let sort = if borrows {
            Sort::Borrowing
        } else {
            Sort::Plain
        };
        match path.split_once("::") {
            Some(("core" | "alloc", rest)) => Self::new(sort, &format!("std::{rest}"), args),
            _ => Self::new(sort, path, args),
        }
    }

    /// Reads a type in the dump of the crate `own`.
    pub fn read(term: Term<'_>, own: &str) -> Self {
        Self::try_read(term, own).unwrap_or_else(|| Self::new(Sort::Other, term.0, []))
    }

    pub fn read_all(list: Term<'_>, own: &str) -> Vec<Self> {
        let parts = list.parts().0;
        parts.into_iter().map(|it| Self::read(it, own)).collect()
    }

    fn try_read(term: Term<'_>, own: &str) -> Option<Self> {
        let text = term.0;
        let read = |text| Self::read(Term(text), own);
        if let Some(mut rest) = text.strip_prefix('&') {
            if rest.starts_with('\'') {
                rest = rest[split(rest, b' ').first()?.0.len()..].trim_start();
            }
            return Some(match rest.strip_prefix("mut ") {
                Some(target) => Self::plain("&mut", [read(target)]),
                None => Self::plain("&", [read(rest)]),
            });
        }
        let index = text.rsplit_once("/#");
        let index = index.and_then(|(name, index)| Some((name, index.parse().ok()?)));
        let after_head = &text[term.head().len()..];
        Some(match (term.head(), after_head.bytes().next(), index) {
            ("", Some(b'\''), _) => Self::plain("'", []),
            ("", Some(b'*'), _) => Self::plain("*", [read(text.split_once(' ')?.1)]),
            (_, _, Some((name, index))) => Self::new(Sort::Parameter(index), name, []),
            ("", Some(b'('), _) => Self::plain("()", Self::read_all(term, own)),
            ("", Some(b'['), _) => match split(&text[1..text.len() - 1], b';')[..] {
                [item] => Self::plain("[]", [read(item.0)]),
                [item, length] => Self::plain("[;]", [read(item.0), read(length.0)]),
                _ => return None,
            },
            (head @ ("FnDef" | "Closure"), Some(b'('), _) => {
                let is_closure = head == "Closure";
                let sort = if is_closure {
                    Sort::Closure
                } else {
                    Sort::Function
                };
                let args = Self::read_all(term.parts().at(1)?, own);
                Self::new(sort, &term.definition(own)?, args)
            }
            ("Alias", Some(b'('), _) => {
                let alias = term.parts().headed("AliasTy")?.parts();
                let definition = alias.get("def_id").or(alias.get("kind"))?;
                let args = Self::read_all(alias.get("args")?, own);
                Self::new(Sort::Alias, &definition.definition(own)?, args)
            }
            ("Binder", Some(b' '), _) => Self::read_signature(term.field("value")?, own)?,
            ("dyn", ..) if text.contains("::error::Error)") => Self::plain("dyn Error", []),
            (_, Some(b' ' | b'('), _) => return None,
            ("i128", None, _) if own == MODELS => Self::plain(EXACT, []),
            _ => {
                let path = text.split('<').next()?;
                match path.strip_prefix("intrinsics::").filter(|_| own == MODELS) {
                    Some(name) => Self::nominal(&format!("#{name}"), Self::read_all(term, own)),
                    None => Self::nominal(path, Self::read_all(term, own)),
                }
            }
        })
    }

    /// Reads `fn(A, B) -> C` as a type whose arguments are `A`, `B` and `C`.
    pub fn read_signature(term: Term<'_>, own: &str) -> Option<Self> {
        let text = &term.0[term.0.find("fn(")?..];
        let inputs = *split(text, b' ').first()?;
        let output = text[inputs.0.len()..].strip_prefix(" -> ");
        let mut args = Self::read_all(inputs, own);
        args.push(output.map_or_else(Self::unit, |it| Self::read(Term(it), own)));
        Some(Self::plain("fn", args))
    }

    pub fn is(&self, name: &str) -> bool {
        &*self.name == name && self.is_concrete()
    }

    /// Whether its name says what it is.
    pub fn is_concrete(&self) -> bool {
        matches!(self.sort, Sort::Plain | Sort::Borrowing)
    }

    /// Its name and arguments, to match on. The name is empty unless it is concrete.
    pub fn view(&self) -> (&str, &[Self]) {
        (if self.is_concrete() { &self.name } else { "" }, &self.args)
    }

    /// What is behind all its shared references.
    pub fn peeled(&self) -> &Self {
        match self.view() {
            ("&", [target]) => target.peeled(),
            _ => self,
        }
    }

    pub fn width(&self) -> Option<Width> {
        let (sign, bits) = self.view().0.split_at_checked(1)?;
        let bits = match bits {
            "size" => usize::BITS,
            "8" | "16" | "32" | "64" | "128" => bits.parse().ok()?,
            _ => return None,
        };
        let signed = sign == "i";
        (signed || sign == "u").then_some(Width { signed, bits })
    }

    pub fn precision(&self) -> Option<Precision> {
        match self.view().0 {
            "f32" => Some(Precision::Single),
            "f64" => Some(Precision::Double),
            _ => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        let is_number = self.width().is_some() || self.precision().is_some();
        is_number || matches!(self.view().0, "bool" | "char" | EXACT)
    }

    /// The value of a constant argument such as `2_usize`.
    pub fn count(&self) -> Option<u128> {
        self.view().0.split_once('_')?.0.parse().ok()
    }

    /// Whether it, or a type inside it, passes the test.
    pub fn mentions(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.args.iter().any(|it| it.mentions(test))
    }

    pub fn with_args(&self, args: impl IntoIterator<Item = Self>) -> Self {
        let args = args.into_iter().collect();
        Self {
            args,
            ..self.clone()
        }
    }

    pub fn substituted(&self, generics: &[Self]) -> Self {
        match self.sort {
            Sort::Parameter(index) => generics.get(index).cloned().unwrap_or_else(Self::unknown),
            _ if self.args.is_empty() => self.clone(),
            _ => self.with_args(self.args.iter().map(|it| it.substituted(generics))),
        }
    }

    /// How much a pattern says. Of two that match a type, the one that says more is nearer.
    pub fn detail(&self) -> usize {
        let own = usize::from(!matches!(self.sort, Sort::Parameter(_)));
        own + self.args.iter().map(Self::detail).sum::<usize>()
    }
}

impl Bindings {
    /// Whether `pattern` becomes `ty` for some choice of its parameters, which is noted. A part of
    /// the pattern that is an alias or is unknown matches anything.
    pub fn unify(&mut self, pattern: &Ty, ty: &Ty) -> bool {
        match pattern.sort {
            Sort::Parameter(index) => {
                if self.0.len() <= index {
                    self.0.resize(index + 1, None);
                }
                self.0[index].get_or_insert_with(|| ty.clone()) == ty
            }
            Sort::Alias => true,
            Sort::Other if &*pattern.name == "?" => true,
            _ => {
                let is_alike = pattern.sort == ty.sort || pattern.is_concrete() && ty.is_concrete();
                is_alike && pattern.name == ty.name && self.unify_all(&pattern.args, &ty.args)
            }
        }
    }

    pub fn unify_all(&mut self, patterns: &[Ty], types: &[Ty]) -> bool {
        let mut pairs = patterns.iter().zip(types);
        patterns.len() == types.len() && pairs.all(|(pattern, ty)| self.unify(pattern, ty))
    }

    pub fn generics(self) -> Vec<Ty> {
        let all = self.0.into_iter();
        all.map(|it| it.unwrap_or_else(Ty::unknown)).collect()
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |types: &[Self]| {
            let shown = types.iter().filter(|it| !it.is("'"));
            Vec::from_iter(shown.map(Self::to_string)).join(", ")
        };
        match self.view() {
            ("&", [target]) => write!(f, "&{target}"),
            ("&mut", [target]) => write!(f, "&mut {target}"),
            ("()", parts) => write!(f, "({})", listed(parts)),
            ("fn", [inputs @ .., output]) => write!(f, "fn({}) -> {output}", listed(inputs)),
            ("[]", [item]) => write!(f, "[{item}]"),
            ("[;]", [item, length]) => write!(f, "[{item}; {length}]"),
            (_, args) => {
                let hidden = if self.sort == Sort::Closure { 3 } else { 0 };
                match listed(&args[..args.len().saturating_sub(hidden)]).as_str() {
                    "" => write!(f, "{}", self.name),
                    args => write!(f, "{}<{args}>", self.name),
                }
            }
        }
    }
}
