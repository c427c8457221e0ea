//! Lists a file's public functions and types, and tells which methods those functions use.
//!
//! When two whole files are compared, only their functions are paired. The engine reports a public
//! method that none of them uses as the gap `uncompared`.

use super::function::{self, FunctionDef};
use super::names::{brings, type_name, words};
use super::trait_methods;
use super::tree::{File, LocatedItem};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::{ImplItem, Item, Visibility};
use twinfuzz_side::{Class, Members, Method};

/// Lists the members of the first of `files`. The others are its modules.
pub fn of(files: &[File]) -> Members {
    let functions = function::public(&files[0], &files[1..]);
    let items: Vec<LocatedItem<'_>> = files.iter().flat_map(File::items).collect();
    let definitions: Vec<_> = files.iter().flat_map(function::all).collect();
    let used = names_used_by(&functions, &definitions, &items);
    let mut members = Members {
        functions,
        ..Members::default()
    };
    for located in &items {
        let (name, visibility) = match located.item {
            Item::Struct(defined) => (&defined.ident, &defined.vis),
            Item::Enum(defined) => {
                members.variants.extend(
                    defined
                        .variants
                        .iter()
                        .map(|variant| variant.ident.to_string()),
                );
                (&defined.ident, &defined.vis)
            }
            _ => continue,
        };
        let name = name.to_string();
        if *visibility != Visibility::Inherited && is_offered(&files[0], located, &name) {
            let methods = public_methods(&name, &items).map(|name| Method {
                is_used: used.contains(&name),
                name,
            });
            let mut methods: Vec<_> = methods.collect();
            let code = trait_methods::Code {
                items: &items,
                functions: &definitions,
                compared: &members.functions,
                used: &used,
            };
            for method in trait_methods::of(&name, &code) {
                // A pair that lists this name would call the inherent method.
                if methods.iter().all(|it| it.name != method.name) {
                    methods.push(method);
                }
            }
            members.classes.push(Class {
                is_error: false,
                is_used: used.contains(&name),
                methods,
                name,
            });
        }
    }
    members
}

/// Whether the item is at the top of `root`, or re-exported there.
fn is_offered(root: &File, located: &LocatedItem<'_>, name: &str) -> bool {
    let mut path = located.module().split_off(root.module.len());
    path.push(name.to_owned());
    let re_exports = |other: &LocatedItem<'_>| match other.item {
        Item::Use(used) => {
            other.inline.is_empty()
                && used.vis != Visibility::Inherited
                && brings(&used.tree, &path)
        }
        _ => false,
    };
    path.len() == 1 || root.items().iter().any(re_exports)
}

fn public_methods(owner: &str, items: &[LocatedItem<'_>]) -> impl Iterator<Item = String> {
    let blocks = items.iter().filter_map(move |located| match located.item {
        Item::Impl(block) if type_name(&block.self_ty).is_some_and(|name| name == owner) => {
            Some(block)
        }
        _ => None,
    });
    blocks
        .flat_map(|block| &block.items)
        .filter_map(|item| match item {
            ImplItem::Fn(method) if method.vis != Visibility::Inherited => {
                Some(method.sig.ident.to_string())
            }
            _ => None,
        })
}

/// The names that the functions mention, and in turn those that the definitions of these names
/// mention.
fn names_used_by(
    functions: &[String],
    all: &[FunctionDef<'_>],
    items: &[LocatedItem<'_>],
) -> BTreeSet<String> {
    let mut definitions = BTreeMap::<String, Vec<&dyn ToTokens>>::new();
    for FunctionDef {
        signature, body, ..
    } in all
    {
        definitions
            .entry(signature.ident.to_string())
            .or_default()
            .extend([*signature as &dyn ToTokens, *body]);
    }
    for located in items {
        let name = match located.item {
            Item::Struct(item) => &item.ident,
            Item::Enum(item) => &item.ident,
            Item::Type(item) => &item.ident,
            Item::Const(item) => &item.ident,
            Item::Static(item) => &item.ident,
            _ => continue,
        };
        definitions
            .entry(name.to_string())
            .or_default()
            .push(located.item);
    }
    let mut used = BTreeSet::new();
    let mut waiting = functions.to_vec();
    while let Some(name) = waiting.pop() {
        let code = definitions.remove(&name).unwrap_or_default();
        waiting.extend(
            code.iter()
                .flat_map(|part| words(part.to_token_stream()))
                .map(|word| word.to_string()),
        );
        used.insert(name);
    }
    used
}

#[cfg(test)]
mod tests {
    use crate::source::tree::read_texts;

    const MONEY: &str = "#[derive(Clone, Debug)] pub struct Money { pub cents: u32 }
        fn make(cents: u32) -> Money { Money { cents } }";
    const DISPLAY: &str = "impl fmt::Display for Money { fn fmt(&self, f: &mut F) {} }";
    const FROM_STR: &str = "impl FromStr for Money { fn from_str(s: &str) -> R {} }";
    const EQ: &str = "impl PartialEq for Money { fn eq(&self, other: &Self) -> bool {} }";
    const ORD: &str = "impl Ord for Money { fn cmp(&self, other: &Self) -> Ordering {} }
        impl PartialOrd for Money { fn partial_cmp(&self, o: &Self) -> O { Some(self.cmp(o)) } }";
    const ITERATOR: &str = "impl Iterator for Money { fn next(&mut self) -> Option<u8> {} }";

    /// Returns each method of `Money`, and whether it is used.
    fn methods(code: &str) -> Vec<(String, bool)> {
        let members = super::of(&read_texts(&[("lib.rs", &format!("{MONEY} {code}"))]));
        let methods = members.classes[0].methods.iter();
        methods.map(|it| (it.name.clone(), it.is_used)).collect()
    }

    /// Checks that `implementation` is listed as `name`, and which of the functions use it.
    fn check(implementation: &str, name: &str, using: &[&str], not_using: &[&str]) {
        for (functions, is_used) in [(using, true), (not_using, false)] {
            for function in functions {
                let found = methods(&format!("{implementation} pub fn f{function}"));
                assert_eq!(found, [(name.to_owned(), is_used)], "{function}");
            }
        }
    }

    #[test]
    fn a_public_method_is_used_if_a_public_function_leads_to_its_name() {
        let code = "impl Money { pub fn a(&self) {} pub fn b(&self) {} fn c(&self) { self.a() } }
            pub fn f(m: Money) { m.c() }";
        assert_eq!(methods(code), [("a".into(), true), ("b".into(), false)]);
    }

    #[test]
    fn display_is_used_only_where_a_value_of_the_type_is_displayed() {
        let using = [
            "(n: u32) -> String { make(n).to_string() }",
            r#"(n: u32) -> String { let m = make(n); format!("{m:>8}") }"#,
            r#"(m: &Money) -> String { format!("{:?} {}", 1, m) }"#,
            "(all: Vec<Money>) -> V { all.iter().map(|m| m.to_string()).collect() }",
            r#"(o: Order) -> String { o.to_string() } struct Order { sum: Money }
             impl Display for Order { fn fmt(&self, f: F) { write!(f, "{}", self.sum) } }"#,
        ];
        let not_using = [
            "(n: u32) -> Money { make(n) }",
            r#"(m: Money) -> String { format!("{} {m:?} {{m}}", m.cents) }"#,
            "(m: Money) -> String { let m = m.cents; m.to_string() }",
            "(all: Vec<Money>) -> String { all.len().to_string() }",
            "(all: Vec<Money>) -> String { all.iter().map(|m| m.cents).max().to_string() }",
            "(all: &[Money]) { for (i, m) in all.iter().enumerate() { i.to_string(); } }",
            "() -> String { Money::SCALE.to_string() }",
            r#"(m: Money) { panic!("{m}") }"#,
            "(m: Money) {} fn unreached(m: Money) -> String { m.to_string() }",
        ];
        check(DISPLAY, "to_string", &using, &not_using);
    }

    #[test]
    fn from_str_is_used_only_where_the_type_is_parsed() {
        let using = [
            "(s: &str) -> bool { s.parse::<Money>().is_ok() }",
            "(s: &str) -> Option<Money> { s.trim().parse().ok() }",
            "(s: &str) -> R { let m: Money = s.parse()?; Ok(m.cents) }",
            "(s: &str) -> R { Money::from_str(s) }",
        ];
        let not_using = ["(s: &str) -> Option<Money> { s.parse().ok().map(make) }"];
        check(FROM_STR, "from_str", &using, &not_using);
    }

    #[test]
    fn comparisons_are_used_only_where_values_of_the_type_are_compared() {
        let fields = "(a: Money, b: Money) -> bool { a.cents == b.cents || a.cents < 9 }";
        let not_using = [
            fields,
            "(a: Option<Money>) -> bool { a == None }",
            "(a: Money) -> bool { a.contains(1) } impl Money { fn contains(&self) {} }",
        ];
        check(
            EQ,
            "eq",
            &["(a: Money) -> bool { a != make(1) }"],
            &not_using,
        );
        let using = [
            "(a: Money, b: Money) -> bool { a < b }",
            "(mut all: Vec<Money>) { all.sort() }",
        ];
        check(ORD, "cmp", &using, &[fields]);
    }

    #[test]
    fn an_iterator_is_used_where_it_is_driven_or_returned() {
        let using = [
            "(m: Money) { for _ in m {} }",
            "(m: Money) -> usize { m.count() }",
            "() -> Money { make(1) }",
            "() -> impl Iterator { make(1) }",
        ];
        let not_using = [
            "(m: Money) -> u32 { m.cents }",
            "(all: Vec<Money>) -> usize { for _ in &all {} all.iter().count() }",
        ];
        check(ITERATOR, "next", &using, &not_using);
    }

    #[test]
    fn derived_traits_and_the_display_of_an_error_are_not_listed() {
        assert_eq!(methods(&format!("{DISPLAY} impl Error for Money {{}}")), []);
    }
}
