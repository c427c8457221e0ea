//! Reads the JSON in which every language reports a function's signature.
//!
//! ```json
//! {"text": "f(xs: list[Id])",
//!  "parameters": [{"name": "xs",
//!                  "shape": {"kind": "list", "item": {"kind": "named", "name": "Id"}}}],
//!  "types": {"Id": {"kind": "int", "min": "0"}}}
//! ```
//!
//! The structs here are that format, and [`Signature`] says what their fields mean. Named types are
//! written out where they are used, and a recursive one is closed with a link.

use crate::{
    ClassMember, ClassSignature, EnumShape, FloatRange, IntRange, Length, LinkTable, Parameter,
    Pattern, RecordType, Shape, Signature, TextFormat, TextRule, TypeDeclaration, Value,
    VariantShape,
};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Deserialize)]
struct DescribedSignature {
    text: String,
    parameters: Vec<DescribedParameter>,
    #[serde(default)]
    fallible: bool,
    #[serde(default)]
    members: Vec<DescribedVariant>,
    #[serde(default)]
    variadics: Vec<String>,
    #[serde(default)]
    errors: Vec<String>,
    #[serde(default)]
    enum_values: Vec<DescribedVariant>,
    #[serde(default)]
    counted_enum_values: Vec<DescribedVariant>,
    #[serde(default)]
    field_defaults: Vec<(String, String, String)>,
    #[serde(default)]
    untried: Vec<(String, String)>,
    #[serde(default)]
    unseen: Vec<crate::Unseen>,
    #[serde(default)]
    takes_two_nulls: bool,
    #[serde(default)]
    derived_properties: Vec<(String, String)>,
    #[serde(default)]
    declarations: Vec<TypeDeclaration>,
    class: Option<ClassSignature>,
    unicode_version: Option<(u8, u8)>,
    /// What `{"kind": "named"}` refers to.
    #[serde(default)]
    types: BTreeMap<String, DescribedType>,
}

#[derive(Deserialize)]
struct DescribedParameter {
    name: String,
    shape: DescribedType,
    #[serde(default)]
    has_default: bool,
    #[serde(default)]
    defaults_to_none: bool,
    default: Option<DescribedVariant>,
    default_json: Option<String>,
    #[serde(default)]
    by_name: bool,
    #[serde(default)]
    only_by_name: bool,
    #[serde(default)]
    mutable: bool,
    #[serde(default)]
    consumed: bool,
    #[serde(default)]
    takes_object: bool,
    #[serde(default)]
    makers: Vec<crate::Maker>,
}

/// A type. Its integers are decimal text, as JSON numbers may not hold them.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum DescribedType {
    Any,
    Unsupported {
        name: String,
    },
    Unit,
    Bool,
    Int {
        min: Option<String>,
        max: Option<String>,
    },
    Float {
        single: Option<bool>,
        min: Option<f64>,
        max: Option<f64>,
    },
    Text {
        min_len: Option<usize>,
        max_len: Option<usize>,
        pattern: Option<String>,
        format: Option<TextFormat>,
    },
    Bytes {
        min_len: Option<usize>,
        max_len: Option<usize>,
    },
    List {
        item: Box<DescribedType>,
        min_len: Option<usize>,
        max_len: Option<usize>,
    },
    Set {
        item: Box<DescribedType>,
    },
    Map {
        key: Box<DescribedType>,
        value: Box<DescribedType>,
    },
    Tuple {
        items: Vec<DescribedType>,
    },
    Option {
        item: Box<DescribedType>,
    },
    Record {
        name: String,
        fields: Vec<(String, DescribedType)>,
    },
    Enum {
        name: String,
        variants: Vec<DescribedVariant>,
    },
    Named {
        name: String,
    },
    /// A type with and without the bounds that a validator checks.
    Validated {
        item: Box<DescribedType>,
        unvalidated: Box<DescribedType>,
    },
}

/// A variant of an enum. The same form carries a parameter's default.
#[derive(Deserialize)]
struct DescribedVariant {
    name: String,
    payload: Option<DescribedType>,
    text: Option<String>,
    int: Option<String>,
}

impl DescribedVariant {
    /// The integer or text that it stands for.
    fn value(&self) -> Result<Option<Value>, String> {
        Ok(match integer(&self.int)? {
            Some(number) => Some(number.into()),
            None => self.text.clone().map(Value::Text),
        })
    }
}

impl Signature {
    /// Reads a description. Keys that are not a signature's are ignored.
    pub fn from_description(json: &str) -> Result<Self, String> {
        let described: DescribedSignature =
            serde_json::from_str(json).map_err(|error| error.to_string())?;
        let mut validated = ShapeBuilder::new(&described.types, true);
        let mut unvalidated = ShapeBuilder::new(&described.types, false);
        let mut parameters = Vec::new();
        for parameter in described.parameters {
            let default = match &parameter.default {
                Some(default) => default.value()?,
                None => None,
            };
            parameters.push(Parameter {
                name: parameter.name,
                shape: validated.shape(&parameter.shape)?,
                unvalidated: unvalidated.shape(&parameter.shape)?,
                has_default: parameter.has_default,
                defaults_to_none: parameter.defaults_to_none,
                default,
                default_json: parameter.default_json,
                by_name: parameter.by_name,
                only_by_name: parameter.only_by_name,
                mutable: parameter.mutable,
                consumed: parameter.consumed,
                takes_object: parameter.takes_object,
                makers: parameter.makers,
            });
        }
        let mut members: Vec<_> = values_of(&described.members)?
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        let field_defaults = described
            .field_defaults
            .into_iter()
            .map(|(class, name, default)| (ClassMember { class, name }, default));
        Ok(Self {
            text: described.text,
            parameters,
            variadics: described.variadics,
            fallible: described.fallible,
            errors: described.errors,
            members,
            declarations: described.declarations.clone(),
            class: described.class,
            unicode_version: described.unicode_version,
            enum_values: values_of(&described.enum_values)?,
            counted_enum_values: values_of(&described.counted_enum_values)?,
            field_defaults: field_defaults.collect(),
            untried: class_members(described.untried),
            unseen: described.unseen,
            takes_two_nulls: described.takes_two_nulls,
            derived_properties: class_members(described.derived_properties),
        })
    }
}

fn values_of(variants: &[DescribedVariant]) -> Result<Vec<(String, Option<Value>)>, String> {
    variants
        .iter()
        .map(|variant| Ok((variant.name.clone(), variant.value()?)))
        .collect()
}

fn class_members(names: Vec<(String, String)>) -> Vec<ClassMember> {
    names
        .into_iter()
        .map(|(class, name)| ClassMember { class, name })
        .collect()
}

struct ShapeBuilder<'a> {
    types: &'a BTreeMap<String, DescribedType>,
    links: LinkTable<&'a str>,
    /// Whether shapes keep the bounds that a validator checks.
    validates: bool,
}

impl<'a> ShapeBuilder<'a> {
    fn new(types: &'a BTreeMap<String, DescribedType>, validates: bool) -> Self {
        Self {
            types,
            links: LinkTable::default(),
            validates,
        }
    }

    fn shapes<'t>(
        &mut self,
        described: impl IntoIterator<Item = &'t DescribedType>,
    ) -> Result<Vec<Shape>, String> {
        described.into_iter().map(|it| self.shape(it)).collect()
    }

    fn record(&mut self, name: &str, fields: &[(String, DescribedType)]) -> Result<Shape, String> {
        let of = RecordType {
            name: name.to_owned(),
            fields: fields.iter().map(|(name, _)| name.clone()).collect(),
        };
        let parts = self.shapes(fields.iter().map(|(_, field)| field))?;
        Ok(Shape::Record(Arc::new(of), parts))
    }

    fn shape(&mut self, described: &DescribedType) -> Result<Shape, String> {
        let length = |min: &Option<usize>, max: &Option<usize>| Length {
            min: min.unwrap_or(Length::ANY.min),
            max: max.unwrap_or(Length::ANY.max),
        };
        Ok(match described {
            DescribedType::Any => Shape::Any,
            DescribedType::Unsupported { name } => Shape::Unsupported(name.clone()),
            DescribedType::Unit => Shape::Unit,
            DescribedType::Bool => Shape::Bool,
            DescribedType::Int { min, max } => Shape::Int(IntRange {
                min: integer(min)?,
                max: integer(max)?,
            }),
            DescribedType::Float { single, min, max } => Shape::Float(FloatRange {
                single: single.unwrap_or(false),
                min: *min,
                max: *max,
            }),
            DescribedType::Text {
                min_len,
                max_len,
                pattern,
                format,
            } => Shape::Text(TextRule {
                length: length(min_len, max_len),
                // A pattern in another dialect only goes unused: the side still refuses what it
                // does not match.
                pattern: pattern
                    .as_deref()
                    .and_then(|source| Pattern::new(source).ok()),
                format: *format,
            }),
            DescribedType::Bytes { min_len, max_len } => Shape::Bytes(length(min_len, max_len)),
            DescribedType::List {
                item,
                min_len,
                max_len,
            } => Shape::List(Box::new(self.shape(item)?), length(min_len, max_len)),
            DescribedType::Set { item } => Shape::Set(Box::new(self.shape(item)?), Length::ANY),
            DescribedType::Map { key, value } => Shape::Map(
                Box::new((self.shape(key)?, self.shape(value)?)),
                Length::ANY,
            ),
            DescribedType::Tuple { items } => Shape::Tuple(self.shapes(items)?),
            DescribedType::Option { item } => Shape::Option(Box::new(self.shape(item)?)),
            DescribedType::Record { name, fields } => self.record(name, fields)?,
            DescribedType::Enum { name, variants } => Shape::Enum(EnumShape {
                name: name.clone(),
                variants: variants
                    .iter()
                    .map(|variant| self.variant(variant))
                    .collect::<Result<_, _>>()?,
            }),
            DescribedType::Named { name } => self.named(name)?,
            DescribedType::Validated { item, unvalidated } => {
                self.shape(if self.validates { item } else { unvalidated })?
            }
        })
    }

    fn variant(&mut self, variant: &DescribedVariant) -> Result<VariantShape, String> {
        Ok(VariantShape {
            name: variant.name.as_str().into(),
            payload: variant
                .payload
                .as_ref()
                .map(|payload| self.shape(payload))
                .transpose()?,
            stands_for: variant.value()?,
        })
    }

    fn named(&mut self, name: &str) -> Result<Shape, String> {
        let (name, described) = self
            .types
            .get_key_value(name)
            .ok_or_else(|| format!("the type {name} is not described"))?;
        if let Some(link) = self.links.link(&name.as_str()) {
            return Ok(link);
        }
        self.links.open(name, name);
        let shape = self.shape(described)?;
        if self.links.close(name, &shape) {
            return Ok(shape);
        }
        // The type is nothing but itself, as `struct Ring(Box<Ring>)`, and so has no value. The
        // message wants its bare name, and descriptions name types by their paths.
        let path = name.split('<').next().unwrap_or(name);
        let bare = path.rsplit("::").next().unwrap_or(path);
        Ok(Shape::Unsupported(bare.to_owned()))
    }
}

fn integer(text: &Option<String>) -> Result<Option<num_bigint::BigInt>, String> {
    text.as_ref()
        .map(|text| text.parse().map_err(|_| format!("{text} is no integer")))
        .transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The only parameter of a signature.
    fn parameter(shape: &str, types: &str) -> Result<Parameter, String> {
        let parameter = format!(r#"{{"name": "x", "shape": {shape}}}"#);
        let json = format!(r#"{{"text": "", "parameters": [{parameter}], "types": {{{types}}}}}"#);
        Ok(Signature::from_description(&json)?.parameters.remove(0))
    }

    #[test]
    fn only_the_validated_shape_has_a_validators_bounds() {
        let shape = r#"{"kind": "validated", "item": {"kind": "int", "min": "1"},
                        "unvalidated": {"kind": "int"}}"#;
        let parameter = parameter(shape, "").unwrap();
        assert!(!parameter.shape.contains(&Value::Int(0)));
        assert!(parameter.unvalidated.contains(&Value::Int(0)));
    }

    #[test]
    fn a_recursive_type_has_values_unless_it_is_nothing_but_itself() {
        let named = r#"{"kind": "named", "name": "a::T<u8>"}"#;
        let nested = format!(r#""a::T<u8>": {{"kind": "list", "item": {named}}}"#);
        let shape = parameter(named, &nested).unwrap().shape;
        assert!(shape.contains(&Value::List(vec![Value::List(Vec::new())])));
        assert!(!shape.contains(&Value::List(vec![Value::Int(0)])));

        let ring = parameter(named, &format!(r#""a::T<u8>": {named}"#)).unwrap();
        assert!(matches!(ring.shape, Shape::Unsupported(name) if name == "T"));
    }

    #[test]
    fn a_faulty_description_is_refused() {
        let refusal = |shape| parameter(shape, "").unwrap_err();
        assert_eq!(
            refusal(r#"{"kind": "named", "name": "T"}"#),
            "the type T is not described"
        );
        assert_eq!(
            refusal(r#"{"kind": "int", "min": "1.5"}"#),
            "1.5 is no integer"
        );
    }

    #[test]
    fn members_are_sorted_and_each_has_a_value() {
        let json = r#"{"text": "", "parameters": [], "members":
            [{"name": "B", "int": "2"}, {"name": "C"}, {"name": "A", "text": "a"}]}"#;
        let expected = [
            ("A".into(), Value::Text("a".into())),
            ("B".into(), Value::Int(2)),
        ];
        assert_eq!(Signature::from_description(json).unwrap().members, expected);
    }
}
