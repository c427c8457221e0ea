//! Mutates the numbers that an enum gives its variants, as in `enum Level { Low = 1, High = 5 }`.
//!
//! A discriminant cannot be switched at run time, so the mutants go where it is read. Each cast
//! such as `level as u8` checks whether its operand is of that enum, and then replaces 5 by 4 or 6.

use crate::mutants::literals;
use crate::mutants::marks::Mark;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::site::{RUNTIME, Wrapping};
use crate::mutants::syntax::{INTEGERS, range, tokens};
use crate::mutants::walker::Walker;
use syn::visit::Visit;
use syn::{Expr, ExprCast, ItemEnum};

fn may_be_enum(value: &Expr) -> bool {
    match value {
        Expr::Paren(inner) => may_be_enum(&inner.expr),
        Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Reference(_) | Expr::Macro(_) => {
            false
        }
        _ => true,
    }
}

/// Returns the mutations of an enum's discriminants. The code of each maps `__number` to its
/// mutated value, and has `as _` where the cast's type goes.
fn discriminant_mutations(definition: &ItemEnum) -> Vec<Mutation> {
    let mut mutations = Vec::new();
    for variant in &definition.variants {
        let Some((_, Expr::Lit(number))) = &variant.discriminant else {
            continue;
        };
        let Some(value) = literals::ordinal(&number.lit) else {
            continue;
        };
        for (operator, to) in [
            (Operator::MinusOne, value - 1),
            (Operator::PlusOne, value + 1),
        ] {
            let code =
                format!("if __number as i128 == {value} {{ {to}i128 as _ }} else {{ __number }}");
            let mutation = Mutation::new(operator, range(number), to.to_string()).built_as(code);
            mutations.push(mutation.labelled(format!("{}={value}", variant.ident)));
        }
    }
    mutations
}

impl<'a> Walker<'a> {
    /// Plants a cast. Only the compiler knows what is cast, so the name of its type is tested at
    /// run time.
    pub fn cast(&mut self, cast: &ExprCast) {
        let enums = self.enums_that_may_be_cast(cast);
        if enums.is_empty() {
            return self.visit_expr(&cast.expr);
        }
        let to = tokens(&cast.ty);
        let number = self.new_probe();
        let mut chain = String::new();
        for (file, definition) in enums {
            let name = &definition.ident;
            let mutations = || discriminant_mutations(definition);
            if let Some(site) = self.shared_site(&format!("{name}[as]"), file, true, mutations) {
                let is_on = site.is_on();
                let mutated = site.choose(|it| it.code.replace("as _", &format!("as {to}")));
                chain += &format!(
                    "if {RUNTIME}::is_named(__type, \"{name}\") && {is_on} {mutated} else "
                );
            }
        }
        if self.is_site_withdrawn(number) {
            return self.visit_expr(&cast.expr);
        }
        let arm = format!(
            ") {{ __value => {{ let __type = {RUNTIME}::type_name_of_val(&__value); \
             let __number = __value as {to}; {chain} {{ __number }} }} }}"
        );
        let wrapping = Wrapping::new(Mark::Site(number), "(match (", ")");
        self.wrap(range(cast), Some(wrapping), |walker| {
            walker.visit_expr(&cast.expr);
            walker.replace(range(&cast.as_token).start..range(cast).end, arm);
        });
    }

    /// Returns the numbered enums, with their files, whose mutants belong at this cast. In a
    /// library, those are only the enums of the same file.
    fn enums_that_may_be_cast(&self, cast: &ExprCast) -> Vec<(usize, &'a ItemEnum)> {
        let is_mutable = self.position().mutating && !self.position().in_message;
        if !is_mutable || !may_be_enum(&cast.expr) || !INTEGERS.contains(&tokens(&cast.ty).as_str())
        {
            return Vec::new();
        }
        let here = self.file();
        let is_near = |file| file == here || !self.is_published(file) && !self.is_published(here);
        let enums = self.facts().numbered_enums.iter().copied();
        enums.filter(|&(file, _)| is_near(file)).collect()
    }
}
