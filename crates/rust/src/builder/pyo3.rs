//! What is particular to a crate that is a Python extension module. Its library loads only into
//! Python, so its signatures are read from the source.

use super::artifact::FunctionMetadata;
use super::manifest::CargoSettings;
use crate::harness::export::parameter_names;
use crate::paths::normalized;
use crate::source::cfg;
use crate::source::function::{self, FunctionDef};
use crate::source::mining::Miner;
use crate::source::names::{last_name, type_name, words};
use crate::source::project::Crate;
use crate::source::tree::Overlay;
use num_bigint::BigInt;
use proc_macro2::TokenTree;
use quote::ToTokens;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use syn::{Attribute, FnArg, GenericArgument, Item, PathArguments, ReturnType, Type};
use twinfuzz_side::BuildContext;

/// Aliases of aliases are followed this far.
const MAX_DEPTH: usize = 16;

/// Returns the variables that make pyo3 build for the pair's interpreter.
pub fn environment(context: &BuildContext) -> Vec<(&'static str, OsString)> {
    let python = context
        .python
        .iter()
        .map(|python| ("PYO3_PYTHON", python.into()));
    python
        .chain([("PYO3_BUILD_EXTENSION_MODULE", "1".into())])
        .collect()
}

/// The folder of the `pyproject.toml` that builds the package with maturin, and its
/// `[tool.maturin]`.
fn maturin(manifest: &Path) -> Option<(&Path, toml::Value)> {
    manifest.ancestors().skip(1).find_map(|folder| {
        let project: toml::Table = std::fs::read_to_string(folder.join("pyproject.toml"))
            .ok()?
            .parse()
            .ok()?;
        let maturin = project.get("tool")?.get("maturin")?;
        let built = maturin
            .get("manifest-path")
            .and_then(toml::Value::as_str)
            .unwrap_or("Cargo.toml");
        (normalized(&folder.join(built)) == manifest).then(|| (folder, maturin.clone()))
    })
}

/// How maturin would build the package: alone, and as its table says.
pub fn settings(manifest: &Path) -> CargoSettings {
    let mut settings = CargoSettings {
        alone: true,
        ..CargoSettings::default()
    };
    let Some((_, maturin)) = maturin(manifest) else {
        return settings;
    };
    let features = maturin
        .get("features")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    settings
        .features
        .extend(features.filter_map(toml::Value::as_str).map(str::to_owned));
    for switch in ["all-features", "no-default-features"] {
        if maturin.get(switch).and_then(toml::Value::as_bool) == Some(true) {
            settings.switches.push(format!("--{switch}"));
        }
    }
    if let Some(profile) = maturin.get("profile").and_then(toml::Value::as_str) {
        settings.profile = profile.to_owned();
    }
    settings
}

/// The folder that holds the Python package which maturin would put `module` in.
pub fn packages(manifest: &Path, module: &str) -> Option<PathBuf> {
    let (folder, settings) = maturin(manifest)?;
    let setting = |key: &str| settings.get(key).and_then(toml::Value::as_str);
    let package = setting("module-name").unwrap_or(module).split('.').next()?;
    let sources =
        [setting("python-source").unwrap_or_default(), "src"].map(|source| folder.join(source));
    sources
        .into_iter()
        .find(|source| source.join(package).join("__init__.py").is_file())?
        .canonicalize()
        .ok()
}

/// Returns the name that Python imports the crate by.
pub fn module_name(own: &Crate, overlay: &Overlay) -> String {
    let items = own.files(overlay).iter().flat_map(|file| file.items());
    let modules: Vec<_> = items
        .filter_map(|located| match located.item {
            Item::Fn(it) if has(&it.attrs, "pymodule") => {
                Some(python_name(&it.attrs, &it.sig.ident))
            }
            Item::Mod(it) if has(&it.attrs, "pymodule") => Some(python_name(&it.attrs, &it.ident)),
            _ => None,
        })
        .collect();
    modules
        .iter()
        .find(|name| **name == own.name)
        .or(modules.first())
        .unwrap_or(&own.name)
        .clone()
}

/// Describes the functions that Python can call, by their names there: `function`,
/// `Class.method`, `Class` for a constructor, or `Class.attribute=` for a setter.
pub fn functions(
    own: &Crate,
    overlay: &Overlay,
    miner: &Miner<'_>,
) -> BTreeMap<String, Result<FunctionMetadata, String>> {
    let files = own.files(overlay);
    let aliases = files
        .iter()
        .flat_map(|file| file.items())
        .filter_map(|located| match located.item {
            Item::Type(alias) => Some((alias.ident.to_string(), &*alias.ty)),
            _ => None,
        });
    let aliases = aliases.collect();
    let is_built = |function: &FunctionDef<'_>| {
        function
            .conditions()
            .iter()
            .all(|it| cfg::holds(it, &own.options.borrow()))
    };
    let mut exposed = BTreeMap::new();
    let mut class_names = BTreeMap::new();
    for located in files.iter().flat_map(|file| file.items()) {
        let (own, attributes) = match located.item {
            Item::Struct(defined) => (&defined.ident, &defined.attrs),
            Item::Enum(defined) => (&defined.ident, &defined.attrs),
            _ => continue,
        };
        if !has(attributes, "pyclass") {
            continue;
        }
        let class = python_name(attributes, own);
        if let Item::Struct(defined) = located.item {
            exposed.extend(field_setters(&class, defined, &aliases));
        }
        class_names.insert(own.to_string(), class);
    }
    for function in files.iter().flat_map(function::all).filter(is_built) {
        if let Some(name) = exposed_name(&function, &class_names) {
            let metadata = FunctionMetadata {
                signature: signature(&function, &aliases),
                dictionary: miner.around(&[&function]),
            };
            exposed.insert(name, Ok(metadata));
        }
    }
    exposed
}

/// Returns the name by which Python calls a function, if it can. `class_names` has Python's name
/// for each class.
fn exposed_name(
    function: &FunctionDef<'_>,
    class_names: &BTreeMap<String, String>,
) -> Option<String> {
    let attributes = function.attributes;
    let name = python_name(attributes, &function.signature.ident);
    let Some(owner) = function.owner else {
        return (has(attributes, "pyfunction") || has(attributes, "pyfn")).then_some(name);
    };
    let own = type_name(&owner.self_ty).filter(|_| has(&owner.attrs, "pymethods"))?;
    let class = class_names.get(&own).unwrap_or(&own);
    if has(attributes, "new") {
        return Some(class.clone());
    }
    let Some(setter) = cfg::expand_cfg_attr(attributes).find(|it| it.path().is_ident("setter"))
    else {
        return Some(format!("{class}.{name}"));
    };
    let given = setter.require_list().map(|list| list.tokens.to_string());
    let attribute = given.unwrap_or_else(|_| name.strip_prefix("set_").unwrap_or(&name).into());
    Some(format!("{class}.{}=", attribute.trim_matches('"')))
}

/// Describes the setters that pyo3 writes for fields.
fn field_setters(
    class: &str,
    defined: &syn::ItemStruct,
    aliases: &BTreeMap<String, &Type>,
) -> Vec<(String, Result<FunctionMetadata, String>)> {
    let sets_all = has_flag(&defined.attrs, "set_all");
    let mut setters = Vec::new();
    for field in &defined.fields {
        if let Some(own) = &field.ident
            && (sets_all || has_flag(&field.attrs, "set"))
        {
            let name = format!("{class}.{}=", python_name(&field.attrs, own));
            let value = json!({"name": "value", "shape": shape(&field.ty, aliases, 0)});
            let metadata = FunctionMetadata {
                signature: json!({"text": name, "parameters": [value]}).to_string(),
                dictionary: Default::default(),
            };
            setters.push((name, Ok(metadata)));
        }
    }
    setters
}

fn has(attributes: &[Attribute], name: &str) -> bool {
    cfg::expand_cfg_attr(attributes)
        .any(|meta| last_name(meta.path()).is_some_and(|found| found == name))
}

/// What follows `key =` in pyo3's attributes.
fn option(attributes: &[Attribute], key: &str) -> Option<TokenTree> {
    let own = cfg::expand_cfg_attr(attributes)
        .filter(|meta| last_name(meta.path()).is_some_and(|name| name.starts_with("py")));
    let mut lists = own.filter_map(|meta| Some(meta.require_list().ok()?.tokens.clone()));
    lists.find_map(|tokens| {
        tokens
            .into_iter()
            .skip_while(|token| token.to_string() != key)
            .nth(2)
    })
}

fn python_name(attributes: &[Attribute], own: &syn::Ident) -> String {
    let name = option(attributes, "name").map_or(own.to_string(), |name| name.to_string());
    name.trim_matches('"').trim_start_matches("r#").to_owned()
}

/// Returns the JSON that `Signature::from_description` reads, without the parameters that pyo3
/// fills in itself.
fn signature(function: &FunctionDef<'_>, aliases: &BTreeMap<String, &Type>) -> String {
    let declared = match option(function.attributes, "signature") {
        Some(TokenTree::Group(group)) => group
            .stream()
            .into_iter()
            .map(|token| token.to_string())
            .collect(),
        _ => Vec::new(),
    };
    let follows =
        |first: &str, second: &str| declared.windows(2).any(|pair| pair == [first, second]);
    let implicit = usize::from(
        has(function.attributes, "classmethod") || has_flag(function.attributes, "pass_module"),
    );
    let inputs = function
        .signature
        .inputs
        .iter()
        .zip(parameter_names(function))
        .skip(implicit);
    let parameters = inputs.filter_map(|(input, name)| {
        let shape = match input {
            FnArg::Typed(typed)
                if type_name(&typed.ty).is_some_and(|it| it == "Python") || follows("*", &name) =>
            {
                return None;
            }
            FnArg::Typed(typed) => shape(&typed.ty, aliases, 0),
            FnArg::Receiver(_) => json!({"kind": "any"}),
        };
        let mut parameter =
            json!({"name": name, "shape": shape, "has_default": follows(&name, "=")});
        if matches!(input, FnArg::Typed(typed) if is_own_class(&typed.ty, function)) {
            parameter["takes_object"] = true.into();
        }
        Some(parameter)
    });
    let fallible = match &function.signature.output {
        ReturnType::Type(_, result) => type_name(result).is_some_and(|it| it.ends_with("Result")),
        ReturnType::Default => false,
    };
    let parameters: Vec<_> = parameters.collect();
    json!({"text": function.text(), "parameters": parameters, "fallible": fallible}).to_string()
}

/// Whether a type is the class of a method, bare or behind one of pyo3's pointers.
fn is_own_class(written: &Type, method: &FunctionDef<'_>) -> bool {
    const POINTERS: [&str; 5] = ["PyRef", "PyRefMut", "Bound", "Py", "Borrowed"];
    let Some(class) = method.owner_name() else {
        return false;
    };
    let is_own = |word: &syn::Ident| word == "Self" || *word == class;
    match type_name(written) {
        Some(name) if POINTERS.contains(&name.as_str()) => {
            words(written.to_token_stream()).last().is_some_and(is_own)
        }
        name => name.is_some_and(|name| name == "Self" || name == class),
    }
}

fn has_flag(attributes: &[Attribute], flag: &str) -> bool {
    cfg::expand_cfg_attr(attributes).any(|meta| {
        cfg::arguments(&meta)
            .iter()
            .any(|it| it.path().is_ident(flag))
    })
}

/// Returns the shape of the Python values that pyo3 converts to a type. For a type that it does not
/// know, that is `any`.
fn shape(written: &Type, aliases: &BTreeMap<String, &Type>, depth: usize) -> Value {
    let inner = |written: &Type| shape(written, aliases, depth + 1);
    let is_byte = |item: &Type| type_name(item).is_some_and(|name| name == "u8");
    let list = |item: &Type| {
        if is_byte(item) {
            json!({"kind": "bytes"})
        } else {
            json!({"kind": "list", "item": inner(item)})
        }
    };
    let last = match written {
        _ if depth > MAX_DEPTH => None,
        Type::Reference(reference) => return inner(&reference.elem),
        Type::Slice(slice) => return list(&slice.elem),
        Type::Tuple(tuple) => {
            let items: Vec<_> = tuple.elems.iter().map(inner).collect();
            return json!({"kind": "tuple", "items": items});
        }
        Type::Path(named) => named.path.segments.last(),
        _ => None,
    };
    let Some(last) = last else {
        return json!({"kind": "any"});
    };
    let arguments: Vec<_> = match &last.arguments {
        PathArguments::AngleBracketed(given) => given
            .args
            .iter()
            .filter_map(|it| {
                if let GenericArgument::Type(it) = it {
                    Some(it)
                } else {
                    None
                }
            })
            .collect(),
        _ => Vec::new(),
    };
    match (last.ident.to_string().as_str(), &arguments[..]) {
        (name, []) if aliases.contains_key(name) => inner(aliases[name]),
        ("bool" | "PyBool", _) => json!({"kind": "bool"}),
        ("f64" | "PyFloat", _) => json!({"kind": "float"}),
        ("f32", _) => json!({"kind": "float", "single": true}),
        ("str" | "String" | "PyString" | "PyBackedStr", _) => json!({"kind": "text"}),
        ("char", _) => json!({"kind": "text", "min_len": 1, "max_len": 1}),
        ("PyBytes" | "PyBackedBytes", _) => json!({"kind": "bytes"}),
        ("BigInt" | "PyInt", _) => json!({"kind": "int"}),
        ("BigUint", _) => json!({"kind": "int", "min": "0"}),
        ("Cow" | "Bound" | "Py", [content]) => inner(content),
        ("Vec", [item]) => list(item),
        ("Option", [item]) => json!({"kind": "option", "item": inner(item)}),
        ("HashSet" | "BTreeSet", [item, ..]) => json!({"kind": "set", "item": inner(item)}),
        ("HashMap" | "BTreeMap" | "IndexMap", [key, value, ..]) => {
            json!({"kind": "map", "key": inner(key), "value": inner(value)})
        }
        (name, _) => integer(name).unwrap_or(json!({"kind": "any"})),
    }
}

/// Returns the shape of an integer type such as `u8`.
fn integer(name: &str) -> Option<Value> {
    let (sign, width) = name
        .split_at_checked(1)
        .filter(|(sign, _)| ["i", "u"].contains(sign))?;
    let bits = if width == "size" {
        usize::BITS
    } else {
        width.parse().ok().filter(|bits| (8..=128).contains(bits))?
    };
    let end = BigInt::from(1) << (bits - u32::from(sign == "i"));
    let min = if sign == "i" { -&end } else { BigInt::ZERO };
    Some(json!({"kind": "int", "min": min.to_string(), "max": (end - 1u8).to_string()}))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tree::read_texts;

    #[test]
    fn a_signature_has_what_python_passes_and_the_bounds_of_its_types() {
        let code = r#"#[pyfunction] #[pyo3(name = "g", signature = (a, b = None, *rest))]
            fn f(py: Python<'_>, a: Vec<i8>, b: Option<&[u8]>, rest: T) -> PyResult<u8> {}"#;
        let files = read_texts(&[("lib.rs", code)]);
        let function = &function::all(&files[0])[0];
        assert_eq!(exposed_name(function, &BTreeMap::new()).unwrap(), "g");
        let found: Value = serde_json::from_str(&signature(function, &BTreeMap::new())).unwrap();
        let list = json!({"kind": "list", "item": {"kind": "int", "min": "-128", "max": "127"}});
        let option = json!({"kind": "option", "item": {"kind": "bytes"}});
        let expected = json!([
            {"name": "a", "shape": list, "has_default": false},
            {"name": "b", "shape": option, "has_default": true},
        ]);
        assert_eq!(found["parameters"], expected);
        assert_eq!(found["fallible"], true);
    }
}
