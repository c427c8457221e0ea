//! The literals in an `if let` that binds a name, and in `let … else`. Only a `match` can have a guard, so each
//! becomes one.

use super::blame::Mark;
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
        Some(Arm { mark, code: format!("{} if {tests}", one_line(&(code + &self.text[copied..whole.end]))) })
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
        let diverging = local.init.as_ref().and_then(|init| Some((init.eq_token, init.diverge.as_ref()?)));
        let arm = diverging.filter(|_| !matches!(local.pat, Pat::Type(_))).and_then(|_| self.arm_for(&local.pat));
        let (Some((equals, (keyword, otherwise))), Some(Arm { mark, code })) = (diverging, arm) else {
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
        self.replace(head, format!("let ({declared}) = {}match ", mark.opening()));
        walk(self, false);
        self.replace(range(keyword), format!("{{ {code} => ({given}), _ =>"));
        walk(self, true);
        self.insert(range(otherwise).end, format!(" }}{}", Mark::CLOSING));
    }
}
