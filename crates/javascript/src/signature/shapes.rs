//! Writes [`Type`]s as the shapes of a signature's description, which `twinfuzz_value` reads.
//!
//! The guest reads the same JSON. These further keys tell it how to make the values:
//!
//! | key | of | says |
//! |---|---|---|
//! | `class` | an integer, list, map or record | what makes it, such as `BigInt` or `Map` |
//! | `none` | an option | whether none is `null`, `undefined` or an `absent` field |
//! | `takes_null` | an option | whether `null` is allowed, whatever `none` is |
//! | `value`, `is_member` | a variant | the literal or tag, and whether that is an enum's member |
//! | `tag`, `whole` | a variant | the field that holds the tag, and the shape of the whole object |

use super::types::{Field, Literal, Table, Type, name_of};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use std::path::Path;

/// A `Date` holds this many milliseconds before and after 1970.
const LAST_MILLISECOND: i64 = 8_640_000_000_000_000;

fn integers(min: impl ToString, max: impl ToString) -> Json {
    json!({"kind": "int", "min": min.to_string(), "max": max.to_string()})
}

/// The shape of an element of the typed array with this name.
pub fn element_of(class: &str) -> Option<Json> {
    Some(match class {
        "Buffer" | "Uint8Array" | "Uint8ClampedArray" => integers(0, u8::MAX),
        "Uint16Array" => integers(0, u16::MAX),
        "Uint32Array" => integers(0, u32::MAX),
        "Int8Array" => integers(i8::MIN, i8::MAX),
        "Int16Array" => integers(i16::MIN, i16::MAX),
        "Int32Array" => integers(i32::MIN, i32::MAX),
        "Float32Array" => json!({"kind": "float", "single": true}),
        "Float64Array" => json!({"kind": "float"}),
        _ => return None,
    })
}

/// The keys of a variant that stands for a literal.
pub fn variant_of(literal: &Literal) -> Json {
    json!({
        "name": literal.name,
        "value": literal.value,
        "text": literal.value.as_str(),
        "int": literal.value.as_i64().map(|it| it.to_string()),
    })
}

pub struct ShapeWriter<'t> {
    table: &'t Table,
    /// The index of a file among those that the guest loads.
    index_of: &'t dyn Fn(&Path) -> Option<usize>,
    /// What `named` refers to.
    pub types: BTreeMap<String, Json>,
    /// The optional fields that no input gives, each with its type's name.
    pub untried: Vec<(String, String)>,
    /// Whether it has written a type that allows both `null` and `undefined`.
    pub has_two_nulls: bool,
}

impl<'t> ShapeWriter<'t> {
    pub fn new(table: &'t Table, index_of: &'t dyn Fn(&Path) -> Option<usize>) -> Self {
        Self {
            table,
            index_of,
            types: BTreeMap::new(),
            untried: Vec::new(),
            has_two_nulls: false,
        }
    }

    pub fn shape(&mut self, of: &Type) -> Json {
        self.shape_named(of, "")
    }

    /// Writes a type of the table once, however often it is used.
    fn shared(&mut self, key: &str, write: impl FnOnce(&mut Self) -> Json) -> Json {
        if !self.types.contains_key(key) {
            self.types.insert(key.to_owned(), Json::Null);
            let shape = write(self);
            self.types.insert(key.to_owned(), shape);
        }
        json!({"kind": "named", "name": key})
    }

    /// `name` is that of the declaration which has this type, if any.
    fn shape_named(&mut self, of: &Type, name: &str) -> Json {
        let table = self.table;
        match of {
            Type::Any => json!({"kind": "any"}),
            Type::Unsupported(text) => json!({"kind": "unsupported", "name": text}),
            Type::Boolean => json!({"kind": "bool"}),
            Type::Number => json!({"kind": "float"}),
            Type::BigInt => json!({"kind": "int", "class": "BigInt"}),
            Type::Text => json!({"kind": "text"}),
            Type::Date => {
                let mut shape = integers(-LAST_MILLISECOND, LAST_MILLISECOND);
                shape["class"] = "Date".into();
                shape
            }
            Type::TypedArray(class) if class == "Buffer" || class == "Uint8Array" => {
                json!({"kind": "bytes", "class": class})
            }
            Type::TypedArray(class) => {
                json!({"kind": "list", "item": element_of(class), "class": class})
            }
            Type::Array(item) => json!({"kind": "list", "item": self.shape(item)}),
            Type::Set(item) => json!({"kind": "set", "item": self.shape(item)}),
            Type::Map(entry) | Type::Dictionary(entry) => {
                let class = matches!(of, Type::Map(_)).then_some("Map");
                let [key, value] = entry.each_ref().map(|it| self.shape(it));
                json!({"kind": "map", "key": key, "value": value, "class": class})
            }
            Type::Tuple(items) => {
                json!({"kind": "tuple", "items": Vec::from_iter(items.iter().map(|it| self.shape(it)))})
            }
            Type::Object(fields) => self.record(name, fields),
            Type::Instance(path, fields) => {
                let mut shape = self.record(name, fields);
                shape["class"] = json!([(self.index_of)(path), name]);
                shape
            }
            Type::Named(key) => match table.resolved(of) {
                Type::Named(_) => json!({"kind": "unsupported", "name": name_of(key)}),
                _ => self.shared(key, |this| this.shape_named(&table.0[key], name_of(key))),
            },
            Type::Null | Type::Undefined | Type::Literal(_) | Type::Union(_) => {
                self.union(of, name)
            }
        }
    }

    fn record(&mut self, name: &str, fields: &[Field]) -> Json {
        let mut shapes = Vec::new();
        for field in fields {
            let shape = match (self.table.resolved(&field.of), field.is_optional) {
                (_, false) => self.shape(&field.of),
                (Type::Union(members), true) if members.is_empty() => continue,
                (Type::Unsupported(_), true) => {
                    self.untried.push((name.to_owned(), field.name.clone()));
                    continue;
                }
                (_, true) => {
                    let mut shape =
                        self.shape(&Type::Union(vec![field.of.clone(), Type::Undefined]));
                    shape["none"] = "absent".into();
                    shape
                }
            };
            shapes.push((&field.name, shape));
        }
        json!({"kind": "record", "name": name, "fields": shapes})
    }

    fn union(&mut self, of: &Type, name: &str) -> Json {
        let mut members = self.table.members(of);
        let none = [(Type::Undefined, "undefined"), (Type::Null, "null")];
        let none = none
            .into_iter()
            .find(|(it, _)| members.contains(it))
            .map(|(_, word)| word);
        let takes_null = members.contains(&Type::Null);
        self.has_two_nulls |= takes_null && members.contains(&Type::Undefined);
        members.retain(|it| !matches!(it, Type::Null | Type::Undefined));
        let flags = [true, false].map(|flag| Type::Literal(Literal::of(flag.into())));
        if flags.iter().all(|it| members.contains(it)) {
            members.retain(|it| !flags.contains(it) && *it != Type::Boolean);
            members.push(Type::Boolean);
        }
        // `"auto" | string` is any text.
        let all = members.clone();
        members.retain(|member| match member {
            Type::Literal(it) if it.value.is_string() => !all.contains(&Type::Text),
            Type::Literal(it) if it.value.is_number() => !all.contains(&Type::Number),
            _ => true,
        });
        // `Color | undefined` keeps the name `Color`.
        let inner_name = match of {
            Type::Union(parts) if name.is_empty() => match &parts[..] {
                [Type::Named(key), Type::Null | Type::Undefined] => name_of(key),
                _ => "",
            },
            _ => name,
        };
        let shape = match &members[..] {
            _ if members.contains(&Type::Any) => return json!({"kind": "any"}),
            [] if none.is_some() => {
                return json!({"kind": "unit", "none": none, "takes_null": takes_null});
            }
            [] => json!({"kind": "unsupported", "name": "never"}),
            [only] if !matches!(only, Type::Literal(_)) => self.shape_named(only, name),
            _ => json!({"kind": "enum", "name": inner_name, "variants": self.variants(&members)}),
        };
        match none {
            Some(none) => {
                json!({"kind": "option", "item": shape, "none": none, "takes_null": takes_null})
            }
            None => shape,
        }
    }

    /// The field in which each of the objects among `members` has another literal.
    fn tag_of(&self, members: &[Type]) -> Option<String> {
        let objects = Vec::from_iter(members.iter().filter_map(|it| self.table.fields(it)));
        let tells_apart = |name: &&str| {
            let mut seen = Vec::new();
            objects.iter().all(|fields| {
                let tags = self.tags(fields, name);
                let is_new = !tags.is_empty() && tags.iter().all(|it| !seen.contains(it));
                seen.extend(tags);
                is_new
            })
        };
        let name = objects
            .first()?
            .iter()
            .map(|it| it.name.as_str())
            .find(tells_apart)?;
        Some(name.to_owned())
    }

    /// The literals that a field can hold. There are none if it can hold anything else.
    fn tags(&self, fields: &[Field], name: &str) -> Vec<Literal> {
        let field = fields.iter().find(|it| it.name == name && !it.is_optional);
        let members = field.into_iter().flat_map(|it| self.table.members(&it.of));
        let literals = members.map(|member| match member {
            Type::Literal(literal) => Some(literal),
            _ => None,
        });
        literals.collect::<Option<_>>().unwrap_or_default()
    }

    fn variants(&mut self, members: &[Type]) -> Vec<Json> {
        let tag = self.tag_of(members);
        let mut variants: Vec<Json> = Vec::new();
        for member in members {
            match (member, self.table.fields(member).zip(tag.as_deref())) {
                (_, Some((fields, tag))) => variants.extend(self.tagged(member, fields, tag)),
                (Type::Literal(literal), _) => {
                    let mut variant = variant_of(literal);
                    variant["is_member"] = literal.is_member.into();
                    variants.push(variant);
                }
                _ => {
                    let mut name = self.member_name(member).to_owned();
                    if variants.iter().any(|it| it["name"] == name) {
                        name += &(variants.len() + 1).to_string();
                    }
                    variants.push(json!({"name": name, "payload": self.shape(member)}));
                }
            }
        }
        variants
    }

    /// The variants of an object with a tag: one for each literal that the tag can be.
    fn tagged(&mut self, member: &Type, fields: &[Field], tag: &str) -> Vec<Json> {
        let rest = Vec::from_iter(fields.iter().filter(|it| it.name != tag).cloned());
        let payload = match member {
            _ if rest.is_empty() => Json::Null,
            Type::Named(key) => self.shared(&format!("{key}#{tag}"), |this| {
                this.record(name_of(key), &rest)
            }),
            _ => self.record("", &rest),
        };
        let whole = self.shape(member);
        let variant = |literal: Literal| json!({"name": literal.name, "value": literal.value, "tag": tag, "payload": payload, "whole": whole});
        self.tags(fields, tag).into_iter().map(variant).collect()
    }

    /// A built-in member has the name by which the engine knows such members of unions.
    fn member_name<'m>(&self, member: &'m Type) -> &'m str {
        match (self.table.resolved(member), member) {
            (Type::Boolean, _) => "boolean",
            (Type::Number, _) => "number",
            (Type::BigInt, _) => "int",
            (Type::Text, _) => "string",
            (Type::TypedArray(_), _) => "bytes",
            (Type::Array(_) | Type::Tuple(_), _) => "array",
            (Type::Set(_), _) => "set",
            (Type::Map(_) | Type::Dictionary(_), _) => "map",
            (Type::Date, _) => "Date",
            (_, Type::Named(key)) => name_of(key),
            _ => "Object",
        }
    }
}
