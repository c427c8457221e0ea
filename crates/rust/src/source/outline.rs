//! Outlines a Rust file, from which `--against` tells the functions that changed.
//!
//! Names are not resolved: a definition is taken to use every definition whose name it mentions.
//! Methods count as parts of their type, since a caller cannot get a value of it without
//! mentioning something that leads to the type's name.

use super::names::{last_name, type_name, words};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::ffi::OsStr;
use std::path::Path;
use syn::ext::IdentExt;
use syn::{Attribute, ImplItem, Item, UseTree, Visibility};
use twinfuzz_side::{Definition, DefinitionKind, Outline};

/// The folders in which cargo looks for code that is no part of the library.
const SUPPORT_FOLDERS: [&str; 3] = ["tests", "benches", "examples"];
/// These files choose features, dependencies and generated code, so any function may depend on them.
const BUILD_FILES: [&str; 3] = ["Cargo.toml", "Cargo.lock", "build.rs"];
/// Code that mentions one of these may write files, start programs or use the network.
const EFFECTS: [&str; 10] = [
    "fs",
    "File",
    "OpenOptions",
    "process",
    "TcpStream",
    "TcpListener",
    "UdpSocket",
    "UnixStream",
    "reqwest",
    "ureq",
];

/// `in_repository` is the file's path from the top of its repository.
pub fn of(path: &Path, in_repository: &Path) -> Outline {
    let is_support = |part: &OsStr| SUPPORT_FOLDERS.iter().any(|folder| part == *folder);
    // Below `src`, those are the names of ordinary modules.
    let mut above_source = in_repository.iter().take_while(|part| *part != "src");
    if above_source.any(|part| is_support(part) || part == "build.rs") {
        return Ok(Vec::new());
    }
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let mut definitions = of_text(&text)?;
    definitions.push(Definition {
        foreign_names: BUILD_FILES.map(str::to_owned).into(),
        ..Definition::default()
    });
    // A module of tests is told by its declaration, which is in another file.
    let is_support = in_repository.with_extension("").iter().any(is_support);
    for definition in &mut definitions {
        definition.is_support = is_support;
    }
    Ok(definitions)
}

fn of_text(text: &str) -> Outline {
    let file = syn::parse_file(text)
        .map_err(|error| format!("line {}: {error}", error.span().start().line))?;
    let mut definitions = Vec::new();
    add_items(&file.items, "", &mut definitions);
    Ok(definitions)
}

/// `module` is the path of the inline module that holds `items`, with `::` at its end.
fn add_items(items: &[Item], module: &str, all: &mut Vec<Definition>) {
    for item in items {
        let named = |name: &syn::Ident| definition(format!("{module}{}", name.unraw()), item);
        match item {
            Item::Fn(function) if is_test(&function.attrs) || function.sig.ident == "main" => {}
            Item::Fn(function) => all.push(Definition {
                kind: DefinitionKind::Function,
                is_public: function.vis != Visibility::Inherited,
                ..named(&function.sig.ident)
            }),
            Item::Mod(inner) if !is_test(&inner.attrs) => {
                // Its attributes may choose its file.
                let attributes = &inner.attrs;
                all.push(Definition {
                    modules: vec![inner.ident.unraw().to_string()],
                    ..definition(format!("{module}{}", inner.ident), &quote!(#(#attributes)*))
                });
                if let Some((_, items)) = &inner.content {
                    add_items(items, &format!("{module}{}::", inner.ident), all);
                }
            }
            Item::Impl(block) if !is_test(&block.attrs) => add_implementation(block, module, all),
            Item::Use(used) if !is_test(&used.attrs) => {
                let first = all.len();
                add_imports(&used.tree, &[], module, all);
                let attributes = &used.attrs;
                let conditions = without_docs(quote!(#(#attributes)*)).to_string();
                for import in &mut all[first..] {
                    import.is_local = used.vis == Visibility::Inherited;
                    import.is_public = matches!(used.vis, Visibility::Public(_));
                    import.code += &conditions;
                }
            }
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Union(syn::ItemUnion { ident, .. })
            | Item::Type(syn::ItemType { ident, .. })
            | Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Macro(syn::ItemMacro {
                ident: Some(ident), ..
            }) => all.push(named(ident)),
            // A macro's call may define anything.
            Item::Macro(_) => all.push(definition(String::new(), item)),
            _ => {}
        }
    }
}

fn add_implementation(block: &syn::ItemImpl, module: &str, all: &mut Vec<Definition>) {
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    });
    let mut whole = definition(String::new(), block);
    if let Some(name) = type_name(&block.self_ty) {
        whole.name = format!("{module}{name}");
    }
    if methods
        .clone()
        .any(|method| method.vis != Visibility::Inherited)
    {
        whole.kind = DefinitionKind::Class;
        whole.is_public = true;
    }
    // A trait of the user's may be implemented for a type that no definition leads to, such as a
    // slice. Callers then mention only the method.
    if let Some((path, _)) = &block.trait_ {
        for method in methods {
            let mut part = definition(format!("{module}{}", method.sig.ident), method);
            part.foreign_names.extend(last_name(path));
            all.push(part);
        }
    }
    all.push(whole);
}

/// Adds a definition for each name that a `use` brings in. `path` leads to `tree`.
fn add_imports(tree: &UseTree, path: &[String], module: &str, all: &mut Vec<Definition>) {
    let (name, original) = match tree {
        UseTree::Path(step) => {
            let path = [path, &[step.ident.to_string()]].concat();
            return add_imports(&step.tree, &path, module, all);
        }
        UseTree::Group(group) => {
            for tree in &group.items {
                add_imports(tree, path, module, all);
            }
            return;
        }
        UseTree::Name(name) => (format!("{module}{}", name.ident), name.ident.to_string()),
        UseTree::Rename(alias) => (format!("{module}{}", alias.rename), alias.ident.to_string()),
        UseTree::Glob(_) => (String::new(), "*".to_owned()),
    };
    let is_effect = |name: &&String| EFFECTS.contains(&name.as_str());
    let effect = path.iter().chain([&original]).find(is_effect).cloned();
    let import = Definition {
        name,
        kind: DefinitionKind::Import,
        code: format!("use {}::{original}", path.join("::")),
        effect,
        foreign_names: [path, &[original]].concat(),
        ..Definition::default()
    };
    if import.name.is_empty() && module.is_empty() {
        all.push(Definition {
            name: "*".into(),
            ..import.clone()
        });
    }
    all.push(import);
}

fn definition(name: String, item: &impl ToTokens) -> Definition {
    let tokens = without_docs(item.to_token_stream());
    let mut names: Vec<_> = words(tokens.clone())
        .iter()
        .map(|word| word.unraw().to_string())
        .collect();
    let code = tokens.to_string();
    // Followed by `::`, a word is a module or a type, and not a variable of the same name.
    let is_effect =
        |name: &&String| EFFECTS.contains(&name.as_str()) && code.contains(&format!("{name} ::"));
    let effect = names.iter().find(is_effect).cloned();
    names.extend(names_in_texts(tokens));
    Definition {
        name,
        code,
        foreign_names: names,
        effect,
        ..Definition::default()
    }
}

fn is_test(attributes: &[Attribute]) -> bool {
    let says_test = |attribute: &Attribute| {
        let code = attribute.meta.to_token_stream().to_string();
        code == "cfg (test)" || last_name(attribute.path()).is_some_and(|name| name == "test")
    };
    attributes.iter().any(says_test)
}

/// Drops doc comments, which are attributes among the tokens.
fn without_docs(tokens: TokenStream) -> TokenStream {
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        let follows_hash = matches!(kept.last(), Some(TokenTree::Punct(it)) if it.as_char() == '#');
        let first = group.stream().into_iter().next();
        let is_doc = matches!(first, Some(TokenTree::Ident(word)) if word == "doc");
        if follows_hash && is_doc && group.delimiter() == Delimiter::Bracket {
            kept.pop();
        } else {
            let inner = without_docs(group.stream());
            kept.push(proc_macro2::Group::new(group.delimiter(), inner).into());
        }
    }
    kept.into_iter().collect()
}

/// What the texts may name: a file, as `rates.csv` in `include_str!("data/rates.csv")`, and any
/// definition, as in `format!("{n} {UNIT}")` or `#[serde(default = "usual")]`.
fn names_in_texts(tokens: TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) => names.extend(names_in_texts(group.stream())),
            TokenTree::Literal(literal) => {
                let syn::Lit::Str(text) = syn::Lit::new(literal) else {
                    continue;
                };
                let text = text.value();
                let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
                let is_path = !text.contains(char::is_whitespace);
                let arguments = text.split('{').skip(usize::from(!is_path));
                let arguments = arguments.filter_map(|rest| rest.split('}').next());
                let words = arguments.flat_map(|part| part.split(is_separator));
                let file = text.rsplit('/').next().filter(|it| it.contains('.'));
                let found = words.chain(file).filter(|word| !word.is_empty());
                names.extend(found.map(str::to_owned));
            }
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_layout_are_no_part_of_the_code() {
        let code = |text| of_text(text).unwrap().remove(0).code;
        assert_eq!(
            code("/// Halves.\npub fn half(n: u8) -> u8 {\n    n / 2 // down\n}"),
            code("pub fn half(n:u8)->u8{n/2}")
        );
    }

    #[test]
    fn tests_are_left_out_and_effects_and_files_are_seen() {
        let text = r#"
            use std::fs::write as store;
            mod rates { pub fn all(process: u8) -> &'static str { include_str!("data/rates.csv") } }
            #[cfg(test)] mod tests { fn helper() {} }
            pub fn wipe(path: &str) { std::fs::remove_file(path); }"#;
        let all = of_text(text).unwrap();
        let effects: Vec<_> = all
            .iter()
            .filter(|it| it.modules.is_empty())
            .map(|it| (&*it.name, it.effect.is_some()))
            .collect();
        assert_eq!(
            effects,
            [("store", true), ("rates::all", false), ("wipe", true)]
        );
        assert!(all[2].foreign_names.contains(&"rates.csv".to_owned()));
    }
}
