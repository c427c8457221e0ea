//! Lists a file's public functions and types, and tells which methods those functions use.
//!
//! A type with a constructor is compared over sequences of calls. Of any other, the engine reports
//! a public method that no function uses as the gap `uncompared`.

use super::exports::{self, Export};
use super::function::{self, FunctionDef};
use super::names::{last_name, type_name, words};
use super::tree::{File, LocatedItem};
use super::{cfg, class, trait_methods};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::ext::IdentExt;
use syn::{ImplItem, Item, Visibility};
use twinfuzz_side::{Behaviour, Class, Members, Method};
use twinfuzz_value::MemberKind;

/// Lists the members of the first of `files`. The others are its modules.
pub fn of(files: &[File]) -> Members {
    let items: Vec<LocatedItem<'_>> = files.iter().flat_map(File::items).collect();
    let definitions: Vec<_> = files.iter().flat_map(function::all).collect();
    let exports = exports::of(&files[0], files).into_iter();
    let (mut functions, types): (Vec<_>, Vec<_>) = exports.partition(is_function);
    functions.retain(|it| it.name() != "main");
    let mut private_functions = Vec::new();
    if functions.is_empty() {
        let has_methods = |export: &Export<'_>| {
            let name = export.defined_at().and_then(|mut path| path.pop());
            name.is_some_and(|name| public_methods(&name, &items).next().is_some())
        };
        if types.iter().any(has_methods) {
            private_functions = own_functions(&files[0]);
        } else {
            functions = own_functions(&files[0]);
        }
    }
    let own_names = functions.iter().filter_map(|it| it.defined_at()?.pop());
    let own_names: Vec<String> = own_names.collect();
    let code = trait_methods::Code {
        items: &items,
        functions: &definitions,
        compared: &own_names,
        used: &names_used_by(&own_names, &definitions, &items),
    };
    let enums = items.iter().filter_map(|located| match located.item {
        Item::Enum(defined) => Some(&defined.variants),
        _ => None,
    });
    let classes = types.iter().filter_map(|it| describe(it, &code, files));
    Members {
        functions: functions.iter().map(Export::name).collect(),
        private_functions: private_functions.iter().map(Export::name).collect(),
        classes: classes.collect(),
        variants: enums.flatten().map(|it| it.ident.to_string()).collect(),
    }
}

fn is_function(export: &Export<'_>) -> bool {
    match &export.definition {
        Some(located) => matches!(located.item, Item::Fn(_)),
        // Of an item of another crate, only the name is known.
        None => export.path[export.path.len() - 1].starts_with(char::is_lowercase),
    }
}

/// All the file's top-level functions but `main`, which stand in where none is public.
fn own_functions(file: &File) -> Vec<Export<'_>> {
    let mut functions = function::all(file);
    functions.retain(|it| it.owner.is_none() && it.located.inline.is_empty());
    functions.retain(|it| it.signature.ident != "main");
    functions.dedup_by_key(|it| &it.signature.ident);
    let exports = functions.into_iter().map(|function| Export {
        path: vec![function.signature.ident.unraw().to_string()],
        definition: Some(function.located),
    });
    exports.collect()
}

/// It is `None` for a type of another crate.
fn describe(export: &Export<'_>, code: &trait_methods::Code<'_>, files: &[File]) -> Option<Class> {
    let located = export.definition.as_ref()?;
    let class = class::of(located, files, &cfg::possible)?;
    let methods = public_methods(&class.name, code.items).map(|name| Method {
        is_used: code.used.contains(&name),
        name,
    });
    let mut methods: Vec<_> = methods.collect();
    for method in trait_methods::of(&class.name, code) {
        // A pair that lists this name would call the inherent method.
        if methods.iter().all(|it| it.name != method.name) {
            methods.push(method);
        }
    }
    let written = class.members.iter();
    let written = written.filter(|it| !it.is_implied && it.kind != MemberKind::Attribute);
    let written: Vec<_> = written.collect();
    // The `Default` of an enum is only one of its variants.
    let has_constructor = match located.item {
        Item::Enum(_) => written.iter().any(|member| member.constructs),
        _ => class.members.iter().any(|member| member.constructs),
    };
    Some(Class {
        name: export.name(),
        is_error: false,
        is_used: code.used.contains(&class.name),
        can_construct: has_constructor && !implements_error(&class.name, code.items),
        behaviour: if written.iter().any(|member| !member.constructs) {
            Behaviour::Methods
        } else if written.is_empty() {
            Behaviour::None
        } else {
            Behaviour::Constructor
        },
        methods,
    })
}

fn implements_error(owner: &str, items: &[LocatedItem<'_>]) -> bool {
    items.iter().any(|located| match located.item {
        Item::Impl(block) => {
            let implemented = block.trait_.as_ref().and_then(|(path, _)| last_name(path));
            implemented.is_some_and(|name| name == "Error")
                && type_name(&block.self_ty).is_some_and(|name| name == owner)
        }
        _ => false,
    })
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
    fn a_file_with_nothing_public_to_call_offers_all_its_functions_but_main() {
        let offered = |code| super::of(&read_texts(&[("lib.rs", code)])).functions;
        assert_eq!(offered("pub fn a() {} fn b() {}"), ["a"]);
        assert_eq!(offered("pub struct T; fn a() {} fn main() {}"), ["a"]);
        assert!(offered("pub struct T; impl T { pub fn m() {} } fn a() {}").is_empty());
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
