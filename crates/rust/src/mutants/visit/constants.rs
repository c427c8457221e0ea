//! Mutates literals and named constants in expressions.
//!
//! A mutant is a changed copy of the literal and of as much around it as gives it its meaning:
//! `-128` and `0xFFFF_FFFF as u64` would overflow if taken apart, and `&[1, 2]` lives for ever only
//! while it is constant.

use super::operators;
use crate::mutants::facts::Constant;
use crate::mutants::literals;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::site::Wrapping;
use crate::mutants::syntax::{
    self, INTEGERS, is_capitalised, last_name, one_line, range, tokens, type_name,
};
use crate::mutants::walker::Walker;
use syn::{Expr, ExprPath, Lit, UnOp};
use twinfuzz_side::Unmutated;

/// The most mutants that one copied expression may have. Each is a copy, so the code grows with the
/// square of this.
pub const MAX_COPIES: usize = 128;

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
    /// Plants the mutants of `code` if it is a constant that must stay in one piece, and tells
    /// whether it is.
    pub fn constant(&mut self, code: &Expr) -> bool {
        if let Expr::Path(name) = code
            && self.use_of_table(name)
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
        let in_message = self.position().in_message;
        let Some(mut mutations) = Collector::mutations_of(whole, self, self.file(), in_message)
        else {
            return false;
        };
        if let Expr::Lit(only) = code
            && !in_message
        {
            mutations.extend(literals::letters(&only.lit));
        }
        self.copies(range(code), mutations, |walker| {
            if let Expr::Path(name) = code {
                walker.read_constant(&name.path);
            }
        });
        true
    }

    /// Returns the constant with this name, preferring one in the current file.
    fn constant_named(&self, name: &str) -> Option<&'a Constant<'a>> {
        let all = self.facts().constants.get(name)?;
        all.iter()
            .find(|constant| constant.defined.file == self.file())
            .or(all.first())
    }

    /// If `name` is a table of literals that is small enough to be copied for each mutant at each
    /// use, returns it with its mutations.
    pub fn copied_table(&self, name: &str) -> Option<(&'a Constant<'a>, Vec<Mutation>)> {
        let [table] = self.facts().constants.get(name)?.as_slice() else {
            return None;
        };
        // The copies repeat the type, so it must be one that needs no import.
        let ty = tokens(table.ty);
        let is_plain_aggregate = ty.contains(['[', '(']) && !syntax::words(&ty).any(is_capitalised);
        if !is_plain_aggregate || is_scalar(table.value) {
            return None;
        }
        let mutations = Collector::mutations_of(table.value, self, table.defined.file, false)?;
        Some((table, mutations))
    }

    /// Plants a use of a copied table, and returns whether `path` names one. All uses share its
    /// mutants, since each may read only some entries.
    fn use_of_table(&mut self, path: &ExprPath) -> bool {
        if !self.position().mutating || self.position().in_message {
            return false;
        }
        let name = self.defined_name(&path.path);
        let Some((table, mutations)) = self.copied_table(&name) else {
            return false;
        };
        let file = table.defined.file;
        let Some(site) = self.shared_site(&name, file, false, || mutations) else {
            self.blind_spot(Unmutated::Constant, name, file, table.defined.line);
            return true;
        };
        let ty = tokens(table.ty);
        let value = range(table.value);
        let mutated = site.choose(|mutation| {
            let copy = mutation.applied(self.text_of(file), &value);
            format!("const T: {ty} = {copy}; &T")
        });
        let before = format!("(*if !{} {{ &", site.infects());
        let after = format!(" }} else {mutated})");
        self.wrap(
            range(path),
            Some(Wrapping::new(site.mark(), before, after)),
            |_| {},
        );
        true
    }
}

/// Collects the mutations inside a constant expression.
struct Collector<'w> {
    walker: &'w Walker<'w>,
    /// The text of the file that holds the expression.
    text: &'w str,
    in_message: bool,
    mutations: Vec<Mutation>,
}

impl<'w> Collector<'w> {
    /// Returns `None` unless `code` is constant and has at least one mutation, but not too many.
    fn mutations_of(
        code: &Expr,
        walker: &'w Walker<'w>,
        file: usize,
        in_message: bool,
    ) -> Option<Vec<Mutation>> {
        let mut collector = Self {
            walker,
            text: walker.text_of(file),
            in_message,
            mutations: Vec::new(),
        };
        let is_constant = collector.collect(code);
        let fits = (1..=MAX_COPIES).contains(&collector.mutations.len());
        (is_constant && fits).then_some(collector.mutations)
    }

    /// Adds the mutations inside `code`, and returns whether it is constant.
    fn collect(&mut self, code: &Expr) -> bool {
        match code {
            Expr::Lit(literal) => {
                self.mutations
                    .extend(literals::mutations(&literal.lit, self.in_message));
                true
            }
            Expr::Path(name) => {
                self.mutations.extend(self.mutations_of_name(name));
                is_capitalised(&last_name(&name.path))
            }
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Repeat(syn::ExprRepeat { expr, .. }) => self.collect(expr),
            Expr::Reference(reference) => {
                reference.mutability.is_none() && self.collect(&reference.expr)
            }
            Expr::Unary(unary) => {
                if matches!(unary.op, UnOp::Not(_) | UnOp::Neg(_)) && tokens(unary) != "- 0" {
                    self.mutations.push(Mutation::new(
                        Operator::DropNegation,
                        range(&unary.op),
                        "",
                    ));
                }
                self.collect(&unary.expr)
            }
            Expr::Binary(binary) => {
                let is_constant = self.collect(&binary.left) && self.collect(&binary.right);
                let swap = operators::swap(binary).filter(|it| it.operator == Operator::Arithmetic);
                self.mutations.extend(swap);
                is_constant
            }
            Expr::Array(list) => list.elems.iter().all(|item| self.collect(item)),
            Expr::Tuple(list) => list.elems.iter().all(|item| self.collect(item)),
            Expr::Range(ends) => ends
                .start
                .iter()
                .chain(&ends.end)
                .all(|end| self.collect(end)),
            Expr::Struct(record) => {
                record.rest.is_none() && record.fields.iter().all(|field| self.collect(&field.expr))
            }
            Expr::Call(call) => {
                let is_constructor =
                    matches!(&*call.func, Expr::Path(it) if is_capitalised(&last_name(&it.path)));
                is_constructor && call.args.iter().all(|argument| self.collect(argument))
            }
            _ => false,
        }
    }

    /// Returns the mutations of one use of a named constant, such as `LIMIT` to `(LIMIT + 1)`.
    fn mutations_of_name(&self, path: &ExprPath) -> Vec<Mutation> {
        let span = range(path);
        let name = last_name(&path.path);
        let written = one_line(&self.text[span.clone()]);
        let minus = |one| {
            Mutation::new(
                Operator::MinusOne,
                span.clone(),
                format!("({written} - {one})"),
            )
        };
        let plus = |one| {
            Mutation::new(
                Operator::PlusOne,
                span.clone(),
                format!("({written} + {one})"),
            )
        };
        let both = |one| vec![minus(one), plus(one)];

        // First come the constants of the standard library.
        let owner = path.path.segments.iter().nth_back(1);
        let owner = owner.map(|it| it.ident.to_string()).unwrap_or_default();
        match (owner.as_str(), name.as_str()) {
            (owner, "MAX") if INTEGERS.contains(&owner) => return vec![minus("1")],
            (owner, "MIN") if INTEGERS.contains(&owner) => return vec![plus("1")],
            (owner, "BITS") if INTEGERS.contains(&owner) => return both("1"),
            ("consts", _) if !self.walker.facts().constants.contains_key(&name) => {
                return both("1.0");
            }
            ("f32" | "f64" | "char", _) => return Vec::new(),
            _ => {}
        }
        let Some(constant) = self.walker.constant_named(&name) else {
            return Vec::new();
        };
        let literal = match constant.value {
            Expr::Lit(value) => Some(&value.lit),
            _ => None,
        };
        match (type_name(constant.ty).as_str(), literal) {
            ("f32" | "f64", _) | (_, Some(Lit::Float(_))) => both("1.0"),
            (ty, _) if INTEGERS.contains(&ty) => both("1"),
            (_, Some(Lit::Int(_))) => both("1"),
            ("bool", _) => vec![Mutation::new(Operator::Flip, span, format!("(!{written})"))],
            (_, Some(text)) => {
                let mut mutations = literals::mutations(text, self.in_message);
                for mutation in &mut mutations {
                    mutation.span = span.clone();
                }
                mutations
            }
            _ => Vec::new(),
        }
    }
}
