//! Literals and named constants in expressions.
//!
//! A mutant is a changed copy of the literal and of as much around it as gives it its meaning: `-128` and
//! `0xFFFF_FFFF as u64` would overflow if taken apart, and `&[1, 2]` lives for ever only while it is constant.

use super::facts::Constant;
use super::functions::{INTEGERS, type_name};
use super::syntax;
use super::syntax::{is_capitalised, last_name, one_line, range, tokens};
use super::walker::{Change, Place, Walker};
use super::{literals, operators};
use syn::{Expr, ExprPath, UnOp};
use twinfuzz_side::Unmutated;

/// Each mutant is a copy, so the code grows with the square of this.
pub const MOST_COPIES: usize = 128;

fn is_scalar(code: &Expr) -> bool {
    match code {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Paren(inner) => is_scalar(&inner.expr),
        Expr::Cast(cast) => is_scalar(&cast.expr),
        Expr::Unary(unary) => is_scalar(&unary.expr),
        _ => false,
    }
}

impl<'a> Walker<'a> {
    /// Plants the mutants of `code` if it is a constant that must stay in one piece, and tells whether it is.
    pub fn constant(&mut self, code: &Expr) -> bool {
        if let Expr::Path(name) = code
            && self.table(name)
        {
            return true;
        }
        let whole = match code {
            Expr::Reference(reference) if reference.mutability.is_none() => &reference.expr,
            Expr::MethodCall(call)
                if matches!(&*call.receiver, Expr::Array(_)) && call.method == "iter" =>
            {
                &call.receiver
            }
            _ if is_scalar(code) => code,
            _ => return false,
        };
        let mut changes = Vec::new();
        let is_constant =
            self.gather(whole, &mut changes) && (1..=MOST_COPIES).contains(&changes.len());
        if is_constant {
            if let Expr::Lit(only) = code {
                changes.extend(
                    literals::letters(&only.lit)
                        .into_iter()
                        .filter(|_| !self.place.in_message),
                );
            }
            self.copies(range(code), changes, |walker| {
                if let Expr::Path(name) = code {
                    walker.read(&name.path);
                }
            });
        }
        is_constant
    }

    /// Adds the changes inside `code`, and tells whether it is constant.
    fn gather(&self, code: &Expr, changes: &mut Vec<Change>) -> bool {
        let mut all = |parts: Vec<&Expr>| parts.into_iter().all(|part| self.gather(part, changes));
        match code {
            Expr::Lit(literal) => {
                changes.extend(literals::changes(&literal.lit, self.place.in_message));
                true
            }
            Expr::Path(name) => {
                changes.extend(self.named(name));
                is_capitalised(&last_name(&name.path))
            }
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Repeat(syn::ExprRepeat { expr, .. })
            | Expr::Reference(syn::ExprReference {
                expr,
                mutability: None,
                ..
            }) => self.gather(expr, changes),
            Expr::Unary(unary) => {
                if matches!(unary.op, UnOp::Not(_) | UnOp::Neg(_)) && tokens(unary) != "- 0" {
                    changes.push(Change::new("drop-negation", range(&unary.op), ""));
                }
                self.gather(&unary.expr, changes)
            }
            Expr::Binary(binary) => {
                let is_constant =
                    self.gather(&binary.left, changes) && self.gather(&binary.right, changes);
                changes
                    .extend(operators::swap(binary).filter(|swap| swap.operator == "arithmetic"));
                is_constant
            }
            Expr::Array(list) => all(list.elems.iter().collect()),
            Expr::Tuple(list) => all(list.elems.iter().collect()),
            Expr::Range(ends) => all(ends
                .start
                .iter()
                .chain(&ends.end)
                .map(|end| &**end)
                .collect()),
            Expr::Struct(record) => {
                record.rest.is_none()
                    && all(record.fields.iter().map(|field| &field.expr).collect())
            }
            Expr::Call(call) => {
                matches!(&*call.func, Expr::Path(made) if is_capitalised(&last_name(&made.path)))
                    && all(call.args.iter().collect())
            }
            _ => false,
        }
    }

    fn named(&self, name: &ExprPath) -> Vec<Change> {
        let (span, last) = (range(name), last_name(&name.path));
        let written = one_line(&self.text[span.clone()]);
        let steps = |one: &str| {
            let step = |operator, sign| {
                Change::new(operator, span.clone(), format!("({written} {sign} {one})"))
            };
            vec![step("minus-one", '-'), step("plus-one", '+')]
        };
        let owner = name
            .path
            .segments
            .iter()
            .nth_back(1)
            .map(|owner| owner.ident.to_string())
            .unwrap_or_default();
        match (&*owner, &*last) {
            (owner, "MAX") if INTEGERS.contains(&owner) => return steps("1").drain(..1).collect(),
            (owner, "MIN") if INTEGERS.contains(&owner) => return steps("1").split_off(1),
            (owner, "BITS") if INTEGERS.contains(&owner) => return steps("1"),
            ("consts", _) if !self.facts.constants.contains_key(&last) => return steps("1.0"),
            ("f32" | "f64" | "char", _) => return Vec::new(),
            _ => {}
        }
        let Some(constant) = self.definition(&last) else {
            return Vec::new();
        };
        let literal = if let Expr::Lit(value) = constant.value {
            Some(&value.lit)
        } else {
            None
        };
        match (&*type_name(constant.of), literal) {
            ("f32" | "f64", _) | (_, Some(syn::Lit::Float(_))) => steps("1.0"),
            (of, _) if INTEGERS.contains(&of) => steps("1"),
            (_, Some(syn::Lit::Int(_))) => steps("1"),
            ("bool", _) => vec![Change::new("flip", span, format!("(!{written})"))],
            (_, Some(text)) => {
                let changes = literals::changes(text, self.place.in_message).into_iter();
                changes
                    .map(|change| Change {
                        span: span.clone(),
                        ..change
                    })
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// The one in this file, if there is one.
    pub fn definition(&self, name: &str) -> Option<&Constant<'_>> {
        let all = self.facts.constants.get(name)?;
        all.iter()
            .find(|constant| constant.home.file == self.file)
            .or(all.first())
    }

    /// A table of literals that is small enough to be copied for each mutant, at each use, with its changes.
    pub fn copied_table(&mut self, name: &str) -> Option<(&'a Constant<'a>, Vec<Change>)> {
        let [table] = self.facts.constants.get(name)?.as_slice() else {
            return None;
        };
        let of = tokens(table.of);
        let is_table = of.contains(['[', '('])
            && !syntax::words(&of).any(is_capitalised)
            && !is_scalar(table.value);
        let mut changes = Vec::new();
        let user = std::mem::replace(&mut self.text, &self.sources[table.home.file].file.text);
        let in_message = std::mem::take(&mut self.place.in_message);
        let is_small = is_table
            && self.gather(table.value, &mut changes)
            && (1..=MOST_COPIES).contains(&changes.len());
        (self.text, self.place.in_message) = (user, in_message);
        is_small.then_some((table, changes))
    }

    /// Plants a use of a copied table, and tells whether `name` is one. All uses share its mutants, since each may
    /// read only some entries.
    fn table(&mut self, name: &ExprPath) -> bool {
        let last = self.defined_name(&name.path);
        let is_mutable = self.place.mutating && !self.place.in_message;
        let Some((table, changes)) = is_mutable.then(|| self.copied_table(&last)).flatten() else {
            return false;
        };
        if !self.tables.contains_key(&last) {
            // It is listed as a function, which is entered when the table is read.
            let (function, mut site) = (
                self.list_function(last.clone(), table.home.file, self.next_probe()),
                None,
            );
            let enter = |place: &mut Place| (place.function, place.frozen) = (function, false);
            self.within(enter, |walker| site = walker.site(None, changes));
            self.tables.insert(last.clone(), site);
        }
        let (text, value, of) = (
            &self.sources[table.home.file].file.text,
            range(table.value),
            tokens(table.of),
        );
        let around = self.tables[&last].as_ref().map(|site| {
            let changed = site
                .choose(|change| format!("const T: {of} = {}; &T", change.applied(text, &value)));
            (
                site.mark,
                format!("(*if !{} {{ &", site.hot()),
                format!(" }} else {changed})"),
            )
        });
        if around.is_none() {
            self.blind_spot(Unmutated::Constant, last, table.home.file, table.home.line);
        }
        self.wrap(range(name), around, |_| {});
        true
    }
}
