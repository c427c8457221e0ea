//! Reads the JSON in which every language reports a function's signature.

use crate::{
    ClassMember, EnumShape, FloatRange, IntRange, Length, Parameter, Pattern, RecordType, Shape,
    Signature, TextFormat, TextRule, Ties, Value, VariantShape,
};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Deserialize)]
struct Described {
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
    derived_properties: Vec<(String, String)>,
    /// What `{"kind": "named"}` refers to.
    #[serde(default)]
    types: BTreeMap<String, Type>,
}

#[derive(Deserialize)]
struct DescribedParameter {
    name: String,
    shape: Type,
    #[serde(default)]
    has_default: bool,
    #[serde(default)]
    defaults_to_none: bool,
    default: Option<DescribedVariant>,
    #[serde(default)]
    by_name: bool,
    #[serde(default)]
    only_by_name: bool,
    #[serde(default)]
    mutable: bool,
    #[serde(default)]
    consumed: bool,
}

/// Integers are decimal text, as JSON numbers may not hold them.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Type {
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
        item: Box<Type>,
        min_len: Option<usize>,
        max_len: Option<usize>,
    },
    Set {
        item: Box<Type>,
    },
    Map {
        key: Box<Type>,
        value: Box<Type>,
    },
    Tuple {
        items: Vec<Type>,
    },
    Option {
        item: Box<Type>,
    },
    Record {
        name: String,
        fields: Vec<(String, Type)>,
    },
    Enum {
        name: String,
        variants: Vec<DescribedVariant>,
    },
    Named {
        name: String,
    },
    Validated {
        item: Box<Type>,
        unvalidated: Box<Type>,
    },
}

#[derive(Deserialize)]
struct DescribedVariant {
    name: String,
    payload: Option<Type>,
    text: Option<String>,
    int: Option<String>,
}

impl Signature {
    /// Keys that are not a signature's are ignored.
    pub fn from_description(json: &str) -> Result<Self, String> {
        let described: Described = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let builder = |validates| Builder {
            types: &described.types,
            ties: Ties::default(),
            validates,
        };
        let (mut builder, mut unvalidating) = (builder(true), builder(false));
        let mut parameters = Vec::new();
        for parameter in &described.parameters {
            let default = match &parameter.default {
                Some(default) => builder.variant(default)?.stands_for,
                None => None,
            };
            parameters.push(Parameter {
                default,
                by_name: parameter.by_name,
                only_by_name: parameter.only_by_name,
                name: parameter.name.clone(),
                shape: builder.shape(&parameter.shape)?,
                unvalidated: unvalidating.shape(&parameter.shape)?,
                has_default: parameter.has_default,
                defaults_to_none: parameter.defaults_to_none,
                mutable: parameter.mutable,
                consumed: parameter.consumed,
            });
        }
        let mut members = Vec::new();
        for member in &described.members {
            members.extend(
                builder
                    .variant(member)?
                    .stands_for
                    .map(|content| (member.name.clone(), content)),
            );
        }
        members.sort_by(|a, b| a.0.cmp(&b.0));
        let mut values_of = |variants: &[DescribedVariant]| -> Result<Vec<_>, String> {
            let mut values = Vec::new();
            for variant in variants {
                values.push((variant.name.clone(), builder.variant(variant)?.stands_for));
            }
            Ok(values)
        };
        let enum_values = values_of(&described.enum_values)?;
        let counted_enum_values = values_of(&described.counted_enum_values)?;
        let member = |(class, name)| ClassMember { class, name };
        let field_defaults = described.field_defaults.into_iter();
        Ok(Self {
            text: described.text,
            parameters,
            variadics: described.variadics,
            fallible: described.fallible,
            errors: described.errors,
            members,
            enum_values,
            counted_enum_values,
            field_defaults: field_defaults
                .map(|(class, name, default)| (member((class, name)), default))
                .collect(),
            untried: described.untried.into_iter().map(member).collect(),
            derived_properties: described
                .derived_properties
                .into_iter()
                .map(member)
                .collect(),
        })
    }
}

struct Builder<'a> {
    types: &'a BTreeMap<String, Type>,
    ties: Ties<&'a str>,
    /// Whether shapes keep the bounds that a validator checks.
    validates: bool,
}

impl Builder<'_> {
    fn shape(&mut self, described: &Type) -> Result<Shape, String> {
        let length = |min: &Option<usize>, max: &Option<usize>| Length {
            min: min.unwrap_or(Length::ANY.min),
            max: max.unwrap_or(Length::ANY.max),
        };
        Ok(match described {
            Type::Any => Shape::Any,
            Type::Unsupported { name } => Shape::Unsupported(name.clone()),
            Type::Unit => Shape::Unit,
            Type::Bool => Shape::Bool,
            Type::Int { min, max } => Shape::Int(IntRange {
                min: integer(min)?,
                max: integer(max)?,
            }),
            Type::Float { single, min, max } => Shape::Float(FloatRange {
                single: single.unwrap_or(false),
                min: *min,
                max: *max,
            }),
            Type::Text {
                min_len,
                max_len,
                pattern,
                format,
            } => Shape::Text(TextRule {
                length: length(min_len, max_len),
                // A pattern in another dialect only goes unused: the side still refuses what it does not match.
                pattern: pattern
                    .as_deref()
                    .and_then(|source| Pattern::new(source).ok()),
                format: *format,
            }),
            Type::Bytes { min_len, max_len } => Shape::Bytes(length(min_len, max_len)),
            Type::List {
                item,
                min_len,
                max_len,
            } => Shape::List(Box::new(self.shape(item)?), length(min_len, max_len)),
            Type::Set { item } => Shape::Set(Box::new(self.shape(item)?), Length::ANY),
            Type::Map { key, value } => Shape::Map(
                Box::new((self.shape(key)?, self.shape(value)?)),
                Length::ANY,
            ),
            Type::Tuple { items } => Shape::Tuple(
                items
                    .iter()
                    .map(|item| self.shape(item))
                    .collect::<Result<_, _>>()?,
            ),
            Type::Option { item } => Shape::Option(Box::new(self.shape(item)?)),
            Type::Record { name, fields } => Shape::Record(
                Arc::new(RecordType {
                    name: name.clone(),
                    fields: fields.iter().map(|(name, _)| name.clone()).collect(),
                }),
                fields
                    .iter()
                    .map(|(_, field)| self.shape(field))
                    .collect::<Result<_, _>>()?,
            ),
            Type::Enum { name, variants } => Shape::Enum(EnumShape {
                name: name.clone(),
                variants: variants
                    .iter()
                    .map(|variant| self.variant(variant))
                    .collect::<Result<_, _>>()?,
            }),
            Type::Named { name } => self.named(name)?,
            Type::Validated { item, unvalidated } => {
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
            stands_for: integer(&variant.int)?
                .map(Value::from)
                .or(variant.text.clone().map(Value::Text)),
        })
    }

    fn named(&mut self, name: &str) -> Result<Shape, String> {
        let (name, described) = self
            .types
            .get_key_value(name)
            .ok_or_else(|| format!("the type {name} is not described"))?;
        if let Some(link) = self.ties.link(&name.as_str()) {
            return Ok(link);
        }
        self.ties.open(name, name);
        let shape = self.shape(described)?;
        if self.ties.close(name, &shape) {
            return Ok(shape);
        }
        // As `struct Ring(Box<Ring>)`, which has no value. Descriptions name types by their paths.
        let without_arguments = name.split('<').next().unwrap_or(name);
        Ok(Shape::Unsupported(
            without_arguments
                .rsplit("::")
                .next()
                .unwrap_or(name)
                .to_owned(),
        ))
    }
}

fn integer(text: &Option<String>) -> Result<Option<num_bigint::BigInt>, String> {
    text.as_ref()
        .map(|text| text.parse().map_err(|_| format!("{text} is no integer")))
        .transpose()
}
