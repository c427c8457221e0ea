//! Types as a side sees them, and the JSON in which it reports a signature.

use crate::Region;
use std::collections::{BTreeMap, BTreeSet};

type Lazy = fn() -> Type;

pub enum Type {
    /// JSON for a type without parts.
    Plain(&'static str),
    /// With its least value and its greatest.
    Int(i128, u128),
    /// Text in one of the formats that descriptions know.
    Formatted(&'static str),
    Bytes(Option<usize>),
    List(Lazy, Option<usize>),
    Set(Lazy),
    Map(Lazy, Lazy),
    Option(Lazy),
    Tuple(&'static [Lazy]),
    /// With a name that tells it from other types, and from other instances of a generic one.
    Defined(&'static str, &'static Definition),
    Unsupported(&'static str),
}

/// A struct, which has one variant, or an enum.
pub struct Definition {
    pub name: &'static str,
    pub is_enum: bool,
    /// A library's type with private fields. It has invariants that values made field by field
    /// would break.
    pub sealed: bool,
    pub variants: &'static [Variant],
}

pub struct Variant {
    pub name: &'static str,
    pub layout: Layout,
    pub discriminant: Option<i128>,
    pub fields: &'static [(&'static str, Lazy)],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// An enum's variant without fields.
    Unit,
    /// One unnamed field, which stands for the whole.
    Single,
    Tuple,
    Named,
}

/// The JSON of `value::description`, less what only the source tells, and with
/// `returns_object` and `unsupported_result`.
pub fn signature(parameters: &[(Type, bool)], result: Type, error: Option<Type>) -> Region {
    let mut inputs = Writer {
        for_input: true,
        ..Writer::default()
    };
    let parameters = join(parameters.iter().map(|(parameter, mutable)| {
        let shape = inputs.write(parameter);
        format!(r#"{{"shape":{shape},"mutable":{mutable}}}"#)
    }));
    let types = join(
        inputs
            .defined
            .iter()
            .map(|(name, json)| format!("{}:{json}", quoted(name))),
    );
    let mut outputs = Writer::default();
    outputs.write(&result);
    let unsupported = outputs
        .unsupported
        .map_or("null".to_owned(), |name| quoted(&readable(name)));
    let returns_object = outputs.has_object;
    let fallible = error.is_some();
    let mut errors = BTreeSet::new();
    if let Some(error) = &error {
        collect_error_names(error, &mut errors);
        outputs.write(error);
    }
    let errors = join(errors.into_iter().map(quoted));
    let enum_values = join(inputs.enum_values.into_iter().chain(outputs.enum_values));
    let (major, minor, _) = char::UNICODE_VERSION;
    Region::leak(format!(
        r#"{{"parameters":[{parameters}],"types":{{{types}}},"fallible":{fallible},"errors":[{errors}],
            "unicode_version":[{major},{minor}],"enum_values":[{enum_values}],
            "returns_object":{returns_object},"unsupported_result":{unsupported}}}"#
    ))
}

/// The names that an error of this type can have: its variants, with those of the enums that they
/// wrap or hold as their `kind`.
fn collect_error_names(error: &Type, names: &mut BTreeSet<&'static str>) {
    let Type::Defined(_, definition) = error else {
        return;
    };
    for variant in definition.variants {
        // A name that is already known ends the walk through a recursive type.
        if !names.insert(variant.name) {
            continue;
        }
        for (label, field) in variant.fields {
            let field = field();
            let is_enum = matches!(field, Type::Defined(_, inner) if inner.is_enum);
            if is_enum && (variant.layout == Layout::Single || *label == "kind") {
                collect_error_names(&field, names);
            }
        }
    }
}

#[derive(Default)]
struct Writer {
    for_input: bool,
    defined: BTreeMap<&'static str, String>,
    unsupported: Option<&'static str>,
    /// Whether it met the marker of a method's result that is another object.
    has_object: bool,
    /// Each variant without fields, with its number if the source gives it one.
    enum_values: Vec<String>,
}

impl Writer {
    fn write(&mut self, described: &Type) -> String {
        let exactly = |length: Option<_>| {
            length.map_or(String::new(), |n| {
                format!(r#","min_len":{n},"max_len":{n}"#)
            })
        };
        match *described {
            Type::Plain(json) => {
                self.has_object |= json == crate::sequence::OBJECT;
                json.to_owned()
            }
            Type::Int(min, max) => format!(r#"{{"kind":"int","min":"{min}","max":"{max}"}}"#),
            Type::Formatted(format) => format!(r#"{{"kind":"text","format":"{format}"}}"#),
            Type::Bytes(length) => format!(r#"{{"kind":"bytes"{}}}"#, exactly(length)),
            Type::List(item, length) => {
                format!(
                    r#"{{"kind":"list","item":{}{}}}"#,
                    self.write(&item()),
                    exactly(length)
                )
            }
            Type::Set(item) => format!(r#"{{"kind":"set","item":{}}}"#, self.write(&item())),
            Type::Map(key, value) => {
                format!(
                    r#"{{"kind":"map","key":{},"value":{}}}"#,
                    self.write(&key()),
                    self.write(&value())
                )
            }
            Type::Option(item) => format!(r#"{{"kind":"option","item":{}}}"#, self.write(&item())),
            Type::Tuple(items) => self.tuple(items.iter().copied()),
            Type::Defined(name, definition) if definition.sealed && self.for_input => {
                self.write(&Type::Unsupported(name))
            }
            Type::Defined(name, definition) => {
                if !self.defined.contains_key(name) {
                    self.defined.insert(name, String::new());
                    let json = self.definition(definition);
                    self.defined.insert(name, json);
                }
                format!(r#"{{"kind":"named","name":{}}}"#, quoted(name))
            }
            Type::Unsupported(name) => {
                self.unsupported.get_or_insert(name);
                format!(
                    r#"{{"kind":"unsupported","name":{}}}"#,
                    quoted(&readable(name))
                )
            }
        }
    }

    fn tuple(&mut self, items: impl Iterator<Item = Lazy>) -> String {
        format!(
            r#"{{"kind":"tuple","items":[{}]}}"#,
            join(items.map(|item| self.write(&item())))
        )
    }

    fn definition(&mut self, definition: &Definition) -> String {
        if !definition.is_enum {
            return self.payload(&definition.variants[0]);
        }
        let variants = join(definition.variants.iter().map(|variant| {
            let int = variant
                .discriminant
                .map_or(String::new(), |number| format!(r#","int":"{number}""#));
            if variant.layout == Layout::Unit {
                self.enum_values
                    .push(format!(r#"{{"name":{}{int}}}"#, quoted(variant.name)));
            }
            format!(
                r#"{{"name":{},"payload":{}{int}}}"#,
                quoted(variant.name),
                self.payload(variant)
            )
        }));
        format!(
            r#"{{"kind":"enum","name":{},"variants":[{variants}]}}"#,
            quoted(definition.name)
        )
    }

    fn payload(&mut self, variant: &Variant) -> String {
        match variant.layout {
            Layout::Unit => "null".to_owned(),
            Layout::Single => self.write(&variant.fields[0].1()),
            Layout::Tuple => self.tuple(variant.fields.iter().map(|field| field.1)),
            Layout::Named => {
                let field = |(name, field): &(&str, Lazy)| {
                    format!("[{},{}]", quoted(name), self.write(&field()))
                };
                let fields = join(variant.fields.iter().map(field));
                format!(
                    r#"{{"kind":"record","name":{},"fields":[{fields}]}}"#,
                    quoted(variant.name)
                )
            }
        }
    }
}

/// A type's name with the paths that a user would write.
pub(crate) fn readable(name: &str) -> String {
    let prelude = [
        "alloc::vec::",
        "alloc::string::",
        "alloc::boxed::",
        "core::option::",
        "core::result::",
    ];
    let short = prelude
        .iter()
        .fold(name.to_owned(), |name, path| name.replace(path, ""));
    short.replace("twinfuzz_side::", "")
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(",")
}

/// Names of types and fields hold no control characters.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}
