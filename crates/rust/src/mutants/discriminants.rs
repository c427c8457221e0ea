//! An enum whose variants are given numbers is a table, which `as` reads.

use super::functions::INTEGERS;
use super::literals;
use super::marks::Mark;
use super::syntax::{range, tokens};
use super::walker::{Change, Place, Site, Walker};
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

impl Walker<'_> {
    /// All casts share its mutants. It is listed as a function, which is entered when one of its values is cast.
    fn numbered_variants(&mut self, file: usize, of: &ItemEnum) -> Option<Site> {
        let name = format!("{}[as]", of.ident);
        if !self.tables.contains_key(&name) {
            let mut changes = Vec::new();
            for variant in &of.variants {
                let Some((_, Expr::Lit(number))) = &variant.discriminant else {
                    continue;
                };
                let Some(value) = literals::ordinal(&number.lit) else {
                    continue;
                };
                for (operator, to) in [("minus-one", value - 1), ("plus-one", value + 1)] {
                    let change = Change::new(operator, range(number), to.to_string());
                    let change = change.built_as(format!(
                        "if __number as i128 == {value} {{ {to}i128 as _ }} else {{ __number }}"
                    ));
                    changes.push(Change {
                        label: Some(format!("{}={value}", variant.ident)),
                        ..change
                    });
                }
            }
            let (function, mut site) = (
                self.list_function(name.clone(), file, self.next_probe()),
                None,
            );
            self.inventory.functions[function].is_table = true;
            let enter = |place: &mut Place| (place.function, place.frozen) = (function, false);
            self.within(enter, |walker| site = walker.site(None, changes));
            self.tables.insert(name.clone(), site);
        }
        self.tables[&name].clone()
    }

    /// Only the compiler knows what is cast, so the name of its type is tested at run time.
    pub fn cast(&mut self, cast: &ExprCast) {
        let (to, facts) = (tokens(&cast.ty), self.facts);
        let is_own = |file: usize| !self.sources[file].is_published();
        let is_mutable = self.place.mutating
            && !self.place.in_message
            && may_be_enum(&cast.expr)
            && INTEGERS.contains(&&*to);
        let may_be_cast = |(file, _): &&(usize, &ItemEnum)| {
            *file == self.file || is_own(*file) && is_own(self.file)
        };
        let enums = Vec::from_iter(
            facts
                .numbered_enums
                .iter()
                .filter(|_| is_mutable)
                .filter(may_be_cast),
        );
        if enums.is_empty() {
            return self.visit_expr(&cast.expr);
        }
        let (number, mut chain) = (self.new_probe(), String::new());
        for (file, of) in enums {
            if let Some(site) = self.numbered_variants(*file, of) {
                let changed =
                    site.choose(|change| change.code.replace("as _", &format!("as {to}")));
                chain += &format!(
                    "if {}::is_named(__type, \"{}\") && {} {changed} else ",
                    self.runtime,
                    of.ident,
                    site.on()
                );
            }
        }
        if self.withdrawn.has_site(number) {
            return self.visit_expr(&cast.expr);
        }
        let mark = Mark::Site(number);
        self.wrap(range(cast), Some((mark, "(match (".into(), ")".into())), |walker| {
            walker.visit_expr(&cast.expr);
            let typed = format!("let __type = {}::type_name_of_val(&__value);", walker.runtime);
            let arm =
                format!(") {{ __value => {{ {typed} let __number = __value as {to}; {chain} {{ __number }} }} }}");
            walker.replace(range(&cast.as_token).start..range(cast).end, arm);
        });
    }
}
