//! The types that are computed from others: `keyof`, `typeof`, `Partial` and their kin.

use super::constants::constant;
use super::lookup::{Declared, Lookup};
use super::reader::{Scope, TypeReader};
use super::types::{Field, Literal, Type};
use oxc_ast::ast::*;
use serde_json::Value as Json;

fn texts<'t>(all: impl Iterator<Item = &'t str>) -> Type {
    Type::Union(
        all.map(|text| Type::Literal(Literal::of(text.into())))
            .collect(),
    )
}

impl<'a> TypeReader<'_, 'a> {
    pub fn built_in(&self, name: &str, arguments: &[Type]) -> Option<Type> {
        let table = &self.table;
        let with_fields = |of: &Type, change: &dyn Fn(&Field) -> Option<Field>| {
            Some(Type::Object(
                table.fields(of)?.iter().filter_map(change).collect(),
            ))
        };
        let with_members = |of: &Type, keep: &dyn Fn(&Type) -> bool| {
            Type::Union(table.members(of).into_iter().filter(keep).collect())
        };
        Some(match (name, arguments) {
            ("Array" | "ReadonlyArray" | "Iterable" | "ArrayLike" | "IterableIterator", [item])
            | ("Generator" | "AsyncGenerator", [item, ..]) => Type::Array(item.clone().into()),
            ("Set" | "ReadonlySet", [item]) => Type::Set(item.clone().into()),
            ("Map" | "ReadonlyMap", [key, value]) => Type::Map([key.clone(), value.clone()].into()),
            ("Record", [key, value]) => self.record(key, value),
            ("Readonly" | "Awaited" | "NoInfer", [inner]) => inner.clone(),
            ("Partial", [of]) if matches!(table.resolved(of), Type::Dictionary(_)) => of.clone(),
            ("Partial" | "Required", [of]) => {
                let is_optional = name == "Partial";
                with_fields(of, &|it| {
                    Some(Field {
                        is_optional,
                        ..it.clone()
                    })
                })?
            }
            ("Pick" | "Omit", [of, keys]) => {
                let keys = table.keys(keys)?;
                with_fields(of, &|it| {
                    (keys.contains(&it.name) == (name == "Pick")).then(|| it.clone())
                })?
            }
            ("NonNullable", [of]) => {
                with_members(of, &|it| !matches!(it, Type::Null | Type::Undefined))
            }
            ("Exclude" | "Extract", [of, other]) if table.keys(other).is_some() => {
                let others = table.members(other);
                with_members(of, &|it| others.contains(it) == (name == "Extract"))
            }
            ("Date", []) => Type::Date,
            _ if super::shapes::element_of(name).is_some() => Type::TypedArray(name.into()),
            _ => return None,
        })
    }

    /// An object with a field for each of `keys` if they are few, and else a dictionary.
    fn record(&self, keys: &Type, value: &Type) -> Type {
        let Some(names) = self.table.keys(keys) else {
            return Type::Dictionary([keys.clone(), value.clone()].into());
        };
        let fields = names.into_iter().map(|name| Field {
            name,
            of: value.clone(),
            is_optional: false,
        });
        Type::Object(fields.collect())
    }

    /// Reads `{ [K in Keys]: Value }`, where the value does not depend on the key.
    pub fn mapped(&mut self, it: &TSMappedType<'a>, scope: &Scope<'a>) -> Option<Type> {
        let keys = self.read(it.type_parameter.constraint.as_ref()?, scope);
        let value = self.read(it.type_annotation.as_ref()?, scope);
        let record = self.record(&keys, &value);
        match it.optional {
            None | Some(TSMappedTypeModifierOperator::Minus) => Some(record),
            Some(_) => self.built_in("Partial", &[record]),
        }
    }

    pub fn key_of(&self, operand: &Type) -> Option<Type> {
        Some(texts(
            self.table
                .fields(operand)?
                .iter()
                .map(|it| it.name.as_str()),
        ))
    }

    pub fn indexed(&self, object: &Type, index: &Type) -> Option<Type> {
        match (self.table.resolved(object), self.table.resolved(index)) {
            (Type::Array(item), Type::Number) => Some((**item).clone()),
            (Type::Tuple(items), Type::Number) => Some(Type::Union(items.clone())),
            _ => {
                let keys = self.table.keys(index)?;
                let mut found = Vec::new();
                for member in self.table.members(object) {
                    let fields = self.table.fields(&member)?.iter();
                    for field in fields.filter(|it| keys.contains(&it.name)) {
                        found.push(field.of.clone());
                        found.extend(field.is_optional.then_some(Type::Undefined));
                    }
                }
                Some(Type::Union(found))
            }
        }
    }

    /// Reads `typeof NAME`.
    pub fn type_of(&mut self, name: &TSTypeName<'a>, scope: &Scope<'a>) -> Option<Type> {
        let (file, declarations) = self.find(name, scope)?;
        let own = Scope::of(file);
        declarations
            .into_iter()
            .find_map(|declared| match declared {
                Declared::Variable(variable) => Some(match &variable.id.type_annotation {
                    Some(annotation) => self.read(&annotation.type_annotation, &own),
                    None => {
                        let value = variable.init.as_ref()?;
                        self.of_value(value, &own, value.is_literal())
                    }
                }),
                Declared::Enum(declaration) => {
                    let whole = self.named(&declaration.id.name, &[], &own)?;
                    let field = |member: Type| match &member {
                        Type::Literal(it) => Some(Field {
                            name: it.name.clone(),
                            of: member.clone(),
                            is_optional: false,
                        }),
                        _ => None,
                    };
                    Some(Type::Object(
                        self.table
                            .members(&whole)
                            .into_iter()
                            .filter_map(field)
                            .collect(),
                    ))
                }
                _ => None,
            })
    }

    /// The type that TypeScript gives a value. With `is_exact`, a literal is a type of its own.
    pub fn of_value(&mut self, value: &Expression<'a>, scope: &Scope<'a>, is_exact: bool) -> Type {
        if let Some(constant) =
            constant(value, &[]).filter(|_| !matches!(value, Expression::TSAsExpression(_)))
        {
            return match constant {
                _ if is_exact => Type::Literal(Literal::of(constant)),
                Json::String(_) => Type::Text,
                Json::Bool(_) => Type::Boolean,
                _ => Type::Number,
            };
        }
        match value {
            Expression::BigIntLiteral(_) => Type::BigInt,
            Expression::TemplateLiteral(_) => Type::Text,
            Expression::TSSatisfiesExpression(it) => self.of_value(&it.expression, scope, is_exact),
            Expression::TSAsExpression(it) if it.type_annotation.is_const_type_reference() => {
                self.of_value(&it.expression, scope, true)
            }
            Expression::TSAsExpression(it) => self.read(&it.type_annotation, scope),
            Expression::ArrayExpression(it) if is_exact => {
                let items = it
                    .elements
                    .iter()
                    .map(ArrayExpressionElement::as_expression);
                let items =
                    items.map(|it| it.map_or(Type::Any, |it| self.of_value(it, scope, true)));
                Type::Tuple(items.collect())
            }
            Expression::ObjectExpression(it) if !it.properties.is_empty() => {
                let fields = it.properties.iter().map(|property| {
                    let property = property.as_property()?;
                    Some(Field {
                        name: property.key.static_name()?.into(),
                        of: self.of_value(&property.value, scope, is_exact),
                        is_optional: false,
                    })
                });
                fields
                    .collect::<Option<_>>()
                    .map_or(Type::Any, Type::Object)
            }
            Expression::StaticMemberExpression(it) => {
                let name = it
                    .object
                    .get_identifier_reference()
                    .map_or("", |it| it.name.as_str());
                match Lookup::new(self.sources).local(&scope.file, name) {
                    Some((_, declared)) if matches!(declared[..], [Declared::Enum(_)]) => {
                        self.named(name, &[], scope).unwrap_or(Type::Any)
                    }
                    _ => Type::Any,
                }
            }
            _ => Type::Any,
        }
    }
}
