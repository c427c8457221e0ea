//! The literals in a `let` that binds a name and may fail. Only a `match` can have a guard, so a lone `if let` and a
//! `let … else` become one. Elsewhere the tests can follow the `let`.

use super::marks::Mark;
use super::patterns::{Hole, Survey, is_literal_test};
use super::syntax::{one_line, range};
use super::walker::Walker;
use syn::{Expr, Pat};

/// A pattern with holes and its guard, on one line.
pub struct Arm {
    pub mark: Mark,
    pub code: String,
}

impl Walker<'_> {
    fn arm_for(&mut self, pattern: &Pat) -> Option<Arm> {
        let holes = self.holes(pattern, &[], true);
        let (mark, whole) = (holes.first()?.mark, range(pattern));
        let (mut code, mut copied) = (String::new(), whole.start);
        for Hole { span, binding, .. } in &holes {
            code += &self.text[copied..span.start];
            code += &format!(" {binding} ");
            copied = span.end;
        }
        let tests = Vec::from_iter(holes.iter().map(|hole| &*hole.test)).join(" && ");
        Some(Arm {
            mark,
            code: format!(
                "{} if {tests}",
                one_line(&(code + &self.text[copied..whole.end]))
            ),
        })
    }

    /// Makes holes in the pattern of a `let`, and gives their test.
    pub fn holes_in_place(&mut self, test: &syn::ExprLet) -> Option<String> {
        let holes = self.holes(&test.pat, &[], true);
        let tests = Vec::from_iter(holes.iter().map(|hole| &*hole.test)).join(" && ");
        holes
            .into_iter()
            .for_each(|hole| self.replace(hole.span, hole.binding));
        (!tests.is_empty()).then_some(tests)
    }

    /// One part of a chain of conditions.
    pub fn link(&mut self, link: &Expr) {
        let tests = match link {
            Expr::Let(test) if !is_literal_test(link) => self.holes_in_place(test),
            _ => None,
        };
        self.condition(link);
        tests
            .into_iter()
            .for_each(|tests| self.insert(range(link).end, format!(" && {tests}")));
    }

    /// `None` if the `if` stays as it is.
    pub fn arm_of_condition(&mut self, condition: &Expr) -> Option<Arm> {
        match condition {
            Expr::Let(test) if !is_literal_test(condition) => self.arm_for(&test.pat),
            _ => None,
        }
    }

    /// `walk` rewrites the value and then the `else` block.
    pub fn let_else(&mut self, local: &syn::Local, mut walk: impl FnMut(&mut Self, bool)) {
        let diverging = local
            .init
            .as_ref()
            .and_then(|init| Some((init.eq_token, init.diverge.as_ref()?)));
        let arm = diverging
            .filter(|_| !matches!(local.pat, Pat::Type(_)))
            .and_then(|_| self.arm_for(&local.pat));
        let (Some((equals, (keyword, otherwise))), Some(Arm { mark, code })) = (diverging, arm)
        else {
            walk(self, false);
            return walk(self, true);
        };
        let (mut declared, mut given) = (String::new(), String::new());
        for binding in Survey::of(&local.pat).bindings() {
            let is_mutable = binding.mutability.is_some() && binding.by_ref.is_none();
            declared += &format!("{}{},", if is_mutable { "mut " } else { "" }, binding.ident);
            given += &format!("{},", binding.ident);
        }
        let head = range(&local.let_token).start..range(&equals).end;
        self.replace(
            head,
            format!("let ({declared}) = {}match (", mark.opening()),
        );
        walk(self, false);
        self.replace(range(keyword), format!(") {{ {code} => ({given}), _ =>"));
        walk(self, true);
        self.insert(range(otherwise).end, format!(" }}{}", Mark::CLOSING));
    }
}
