//! Reads annotations into [`Type`]s.
//!
//! It knows the forms in which data is usually declared, and is no type checker. Anything else, such
//! as a conditional type, is unsupported.

use super::constants::constant;
use super::lookup::{Declared, Found, Lookup};
use super::types::{Field, Literal, Table, Type, intersection, merged};
use crate::source::{Parsed, Sources};
use oxc_ast::ast::*;
use oxc_span::GetSpan;
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A generic type that makes ever larger types of itself is cut off at this depth.
const MOST_DEPTH: usize = 48;

/// Where an annotation stands.
#[derive(Clone)]
pub struct Scope<'a> {
    pub file: Rc<Parsed<'a>>,
    /// What each type parameter stands for.
    pub generics: BTreeMap<String, Type>,
}

impl<'a> Scope<'a> {
    pub fn of(file: Rc<Parsed<'a>>) -> Self {
        let generics = BTreeMap::new();
        Self { file, generics }
    }
}

pub struct TypeReader<'s, 'a> {
    pub sources: &'s Sources<'a>,
    pub table: Table,
    /// Each unit variant of the enums that were read, and whether the source gives its value.
    pub enum_members: Vec<(Literal, bool)>,
    /// The classes that were read, each with the text of its file.
    pub classes: Vec<(&'a Class<'a>, &'a str)>,
    /// The key of each declaration, by its file, name and type arguments.
    keys: BTreeMap<String, String>,
    depth: usize,
}

/// A parameter's pattern without its default, and that default.
pub fn without_default<'p, 'a>(
    parameter: &'p FormalParameter<'a>,
) -> (&'p BindingPattern<'a>, Option<&'p Expression<'a>>) {
    match &parameter.pattern.kind {
        BindingPatternKind::AssignmentPattern(it) => (&it.left, Some(&it.right)),
        _ => (&parameter.pattern, None),
    }
}

pub fn constructor_of<'p, 'a>(class: &'p Class<'a>) -> Option<&'p MethodDefinition<'a>> {
    class.body.body.iter().find_map(|element| match element {
        ClassElement::MethodDefinition(it)
            if it.kind.is_constructor() && it.value.body.is_some() =>
        {
            Some(&**it)
        }
        _ => None,
    })
}

impl<'s, 'a> TypeReader<'s, 'a> {
    pub fn new(sources: &'s Sources<'a>) -> Self {
        Self {
            sources,
            table: Table::default(),
            enum_members: Vec::new(),
            classes: Vec::new(),
            keys: BTreeMap::new(),
            depth: 0,
        }
    }

    /// Adds type parameters. One without an argument stands for its default or its bound.
    pub fn bind(
        &mut self,
        scope: &mut Scope<'a>,
        generics: Option<&TSTypeParameterDeclaration<'a>>,
        arguments: &[Type],
    ) {
        for (at, parameter) in generics.iter().flat_map(|it| &it.params).enumerate() {
            let name = parameter.name.name.to_string();
            scope.generics.insert(name.clone(), Type::Any);
            let fallback = parameter.default.as_ref().or(parameter.constraint.as_ref());
            let of = arguments.get(at).cloned();
            let of = of.or_else(|| Some(self.read(fallback?, scope)));
            scope.generics.insert(name, of.unwrap_or(Type::Any));
        }
    }

    /// TypeScript takes the type of a parameter without an annotation from its default.
    pub fn parameter(&mut self, parameter: &FormalParameter<'a>, scope: &Scope<'a>) -> Type {
        let (pattern, default) = without_default(parameter);
        let of = match (&pattern.type_annotation, default) {
            (Some(annotation), _) => self.read(&annotation.type_annotation, scope),
            (None, Some(default)) if scope.file.is_typescript() => {
                self.of_value(default, scope, false)
            }
            _ => Type::Any,
        };
        match pattern.optional {
            true => Type::Union(vec![of, Type::Undefined]),
            false => of,
        }
    }

    pub fn read(&mut self, annotation: &TSType<'a>, scope: &Scope<'a>) -> Type {
        self.depth += 1;
        let read = (self.depth < MOST_DEPTH).then(|| self.try_read(annotation, scope));
        self.depth -= 1;
        let text = || annotation.span().source_text(scope.file.text).to_owned();
        read.flatten().unwrap_or_else(|| Type::Unsupported(text()))
    }

    fn read_all<'t>(
        &mut self,
        all: impl IntoIterator<Item = &'t TSType<'a>>,
        scope: &Scope<'a>,
    ) -> Vec<Type>
    where
        'a: 't,
    {
        all.into_iter().map(|it| self.read(it, scope)).collect()
    }

    fn try_read(&mut self, annotation: &TSType<'a>, scope: &Scope<'a>) -> Option<Type> {
        Some(match annotation {
            TSType::TSAnyKeyword(_) | TSType::TSUnknownKeyword(_) | TSType::TSObjectKeyword(_) => {
                Type::Any
            }
            TSType::TSNullKeyword(_) => Type::Null,
            TSType::TSUndefinedKeyword(_) | TSType::TSVoidKeyword(_) => Type::Undefined,
            TSType::TSNeverKeyword(_) => Type::Union(Vec::new()),
            TSType::TSBooleanKeyword(_) | TSType::TSTypePredicate(_) => Type::Boolean,
            TSType::TSNumberKeyword(_) => Type::Number,
            TSType::TSBigIntKeyword(_) => Type::BigInt,
            TSType::TSStringKeyword(_) => Type::Text,
            TSType::TSLiteralType(it) => {
                let value = match &it.literal {
                    TSLiteral::StringLiteral(text) => text.value.as_str().into(),
                    TSLiteral::TemplateLiteral(text) => text.single_quasi()?.as_str().into(),
                    _ => it
                        .span
                        .source_text(scope.file.text)
                        .replace('_', "")
                        .parse()
                        .ok()?,
                };
                Type::Literal(Literal::of(value))
            }
            TSType::TSParenthesizedType(it) => self.read(&it.type_annotation, scope),
            TSType::TSArrayType(it) => Type::Array(self.read(&it.element_type, scope).into()),
            TSType::TSNamedTupleMember(it) if !it.optional => {
                self.read(it.element_type.as_ts_type()?, scope)
            }
            TSType::TSTupleType(it) => {
                let items = it.element_types.iter().map(TSTupleElement::as_ts_type);
                Type::Tuple(self.read_all(items.collect::<Option<Vec<_>>>()?, scope))
            }
            TSType::TSUnionType(it) => Type::Union(self.read_all(&it.types, scope)),
            TSType::TSIntersectionType(it) => {
                let parts = self.read_all(&it.types, scope);
                intersection(&self.table, &parts)?
            }
            TSType::TSTypeLiteral(it) => self.object(&it.members, scope)?,
            TSType::TSTypeOperatorType(it) => {
                let operand = self.read(&it.type_annotation, scope);
                match it.operator {
                    TSTypeOperatorOperator::Keyof => self.key_of(&operand)?,
                    _ => operand,
                }
            }
            TSType::TSIndexedAccessType(it) => {
                let [object, index] =
                    [&it.object_type, &it.index_type].map(|it| self.read(it, scope));
                self.indexed(&object, &index)?
            }
            TSType::TSMappedType(it) if it.name_type.is_none() => self.mapped(it, scope)?,
            TSType::TSTypeQuery(it) => self.type_of(it.expr_name.as_ts_type_name()?, scope)?,
            TSType::TSTypeReference(it) => {
                let arguments =
                    self.read_all(it.type_arguments.iter().flat_map(|it| &it.params), scope);
                self.reference(&it.type_name, &arguments, scope)?
            }
            _ => return None,
        })
    }

    pub fn find(&self, name: &TSTypeName<'a>, scope: &Scope<'a>) -> Option<Found<'a>> {
        let mut lookup = Lookup::new(self.sources);
        match name {
            TSTypeName::IdentifierReference(it) => lookup.local(&scope.file, &it.name),
            TSTypeName::QualifiedName(it) => match self.find(&it.left, scope)? {
                (file, declared) if matches!(declared[..], [Declared::File]) => {
                    lookup.exported(&file, &it.right.name)
                }
                _ => None,
            },
            TSTypeName::ThisExpression(_) => None,
        }
    }

    fn reference(
        &mut self,
        name: &TSTypeName<'a>,
        arguments: &[Type],
        scope: &Scope<'a>,
    ) -> Option<Type> {
        match name {
            TSTypeName::IdentifierReference(it) => self.named(&it.name, arguments, scope),
            TSTypeName::QualifiedName(it) => match self.find(name, scope) {
                Some(found) => self.declared(&it.right.name, found, arguments),
                None => {
                    let whole = self.reference(&it.left, &[], scope)?;
                    let is_it = |member: &Type| matches!(member, Type::Literal(own) if own.name == *it.right.name);
                    self.table.members(&whole).into_iter().find(is_it)
                }
            },
            TSTypeName::ThisExpression(_) => None,
        }
    }

    pub fn named(&mut self, name: &str, arguments: &[Type], scope: &Scope<'a>) -> Option<Type> {
        if let Some(bound) = scope.generics.get(name) {
            return Some(bound.clone());
        }
        let found = Lookup::new(self.sources).local(&scope.file, name);
        let declared = found.and_then(|found| self.declared(name, found, arguments));
        declared.or_else(|| self.built_in(name, arguments))
    }

    /// Puts a declared type into the table, and gives its key there.
    fn declared(
        &mut self,
        name: &str,
        (file, mut declarations): Found<'a>,
        arguments: &[Type],
    ) -> Option<Type> {
        declarations.retain(|it| {
            !matches!(
                it,
                Declared::Variable(_) | Declared::Function(_) | Declared::File
            )
        });
        let name = match *declarations.first()? {
            Declared::Class(class) => class.name().map_or(name, |it| it.as_str()),
            _ => name,
        };
        let identity = format!("{:?}", (&file.path, name, arguments));
        if let Some(key) = self.keys.get(&identity) {
            return Some(Type::Named(key.clone()));
        }
        let namesakes = self
            .keys
            .values()
            .filter(|key| super::types::name_of(key) == name);
        let key = match namesakes.count() {
            0 => name.to_owned(),
            count => format!("{name}#{}", count + 1),
        };
        self.keys.insert(identity, key.clone());
        let mut parts = Vec::new();
        for declaration in declarations {
            let mut scope = Scope::of(file.clone());
            parts.push(self.declaration(declaration, &mut scope, arguments));
        }
        let parts = parts.into_iter().collect::<Option<Vec<_>>>();
        let whole = parts.and_then(|parts| match &parts[..] {
            [only] => Some(only.clone()),
            _ => intersection(&self.table, &parts),
        });
        self.table.0.insert(
            key.clone(),
            whole.unwrap_or(Type::Unsupported(name.to_owned())),
        );
        Some(Type::Named(key))
    }

    fn declaration(
        &mut self,
        declared: Declared<'a>,
        scope: &mut Scope<'a>,
        arguments: &[Type],
    ) -> Option<Type> {
        match declared {
            Declared::Alias(alias) => {
                self.bind(scope, alias.type_parameters.as_deref(), arguments);
                Some(self.read(&alias.type_annotation, scope))
            }
            Declared::Interface(interface) => {
                self.bind(scope, interface.type_parameters.as_deref(), arguments);
                let own = self.object(&interface.body.body, scope)?;
                if interface.extends.is_empty() {
                    return Some(own);
                }
                let mut fields = Vec::new();
                for base in &interface.extends {
                    let arguments =
                        self.read_all(base.type_arguments.iter().flat_map(|it| &it.params), scope);
                    let base = self.named(
                        &base.expression.get_identifier_reference()?.name,
                        &arguments,
                        scope,
                    )?;
                    fields = merged(&fields, self.table.fields(&base)?);
                }
                Some(Type::Object(merged(&fields, self.table.fields(&own)?)))
            }
            Declared::Enum(declaration) => self.enumeration(declaration),
            Declared::Class(class) if !class.r#abstract && !class.declare => {
                self.bind(scope, class.type_parameters.as_deref(), arguments);
                self.classes.push((class, scope.file.text));
                self.instance(class, scope)
            }
            _ => None,
        }
    }

    fn enumeration(&mut self, declaration: &TSEnumDeclaration<'a>) -> Option<Type> {
        let mut members: Vec<Literal> = Vec::new();
        for member in &declaration.body.members {
            let value = match (&member.initializer, members.last()) {
                (Some(value), _) => constant(value, &members)?,
                (None, Some(last)) => Json::from(last.value.as_i64()? + 1),
                (None, None) => Json::from(0),
            };
            let literal = Literal {
                name: member.id.static_name().into(),
                value,
                is_member: true,
            };
            self.enum_members
                .push((literal.clone(), member.initializer.is_some()));
            members.push(literal);
        }
        Some(Type::Union(
            members.into_iter().map(Type::Literal).collect(),
        ))
    }

    /// An object is made by its constructor, so it needs one whose parameters are known.
    fn instance(&mut self, class: &Class<'a>, scope: &Scope<'a>) -> Option<Type> {
        let path = scope.file.path.clone();
        let Some(constructor) = constructor_of(class) else {
            let is_bare =
                class.super_class.is_none() && class.body.body.iter().all(|it| !it.is_property());
            return is_bare.then(|| Type::Instance(path, Vec::new()));
        };
        let mut fields = Vec::new();
        for parameter in &constructor.value.params.items {
            fields.push(Field {
                name: parameter
                    .pattern
                    .get_identifier_name()
                    .map_or("options", |it| it.as_str())
                    .into(),
                of: self.parameter(parameter, scope),
                is_optional: false,
            });
        }
        constructor
            .value
            .params
            .rest
            .is_none()
            .then_some(Type::Instance(path, fields))
    }

    fn object(&mut self, members: &[TSSignature<'a>], scope: &Scope<'a>) -> Option<Type> {
        if let [TSSignature::TSIndexSignature(it)] = members {
            let entry = [&it.parameters.first()?.type_annotation, &it.type_annotation];
            return Some(Type::Dictionary(
                entry.map(|it| self.read(&it.type_annotation, scope)).into(),
            ));
        }
        let mut fields = Vec::new();
        for member in members {
            let (key, of, is_optional) = match member {
                TSSignature::TSPropertySignature(it) => {
                    let annotation = it.type_annotation.as_ref();
                    let of =
                        annotation.map_or(Type::Any, |it| self.read(&it.type_annotation, scope));
                    (&it.key, of, it.optional)
                }
                TSSignature::TSMethodSignature(it) => {
                    let text = it
                        .span
                        .source_text(scope.file.text)
                        .trim_end_matches([';', ',']);
                    (&it.key, Type::Unsupported(text.into()), it.optional)
                }
                _ => return None,
            };
            fields.push(Field {
                name: key.static_name().unwrap_or("[symbol]".into()).into(),
                of,
                is_optional,
            });
        }
        Some(Type::Object(fields))
    }
}
