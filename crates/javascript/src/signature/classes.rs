//! Describes a class: its constructor, and its public methods, accessors and fields.
//!
//! Node lists the methods and accessors. Fields, and what TypeScript makes private, are read from
//! the source.

use super::functions::{Describer, Subject};
use super::reader::{TypeReader, constructor_of, without_default};
use crate::node::{ClassDescription, MemberDescription};
use crate::rewriting::{Place, Routine};
use crate::survey::{Mentions, is_function};
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;
use twinfuzz_value::MemberKind;

/// The usual names of the members that serve a protocol of other languages.
const ROLES: [(&str, &str); 7] = [
    ("equals", "eq"),
    ("has", "contains"),
    ("includes", "contains"),
    ("iter", "iter"),
    ("length", "len"),
    ("size", "len"),
    ("toString", "str"),
];

fn is_hidden(accessibility: Option<TSAccessibility>) -> bool {
    accessibility.is_some_and(|it| it != TSAccessibility::Public)
}

/// The members that TypeScript hides from callers, and that are like any other at run time.
pub fn private_names(class: &Class<'_>) -> Vec<String> {
    let elements = class
        .body
        .body
        .iter()
        .filter(|it| is_hidden(it.accessibility()));
    let parameters = constructor_of(class)
        .into_iter()
        .flat_map(|it| &it.value.params.items);
    let properties = parameters.filter(|it| is_hidden(it.accessibility));
    let properties = properties.filter_map(|it| it.pattern.get_identifier_name());
    let names = elements.filter_map(|it| it.static_name().map(String::from));
    names.chain(properties.map(String::from)).collect()
}

/// A member, with the code that says what it takes and gives.
struct Member<'a> {
    key: String,
    kind: MemberKind,
    /// The standard class that it comes from.
    base: Option<String>,
    file: usize,
    routine: Option<Routine<'a>>,
    result: Option<&'a TSType<'a>>,
}

struct ClassReader<'c, 'a> {
    describer: &'c Describer<'c, 'a>,
    class: &'c ClassDescription,
    /// The class and its bases, as far as they are written as classes, each with its file.
    lineage: Vec<(usize, &'a Class<'a>)>,
    errors: &'c BTreeSet<String>,
}

/// The description of the constructor, with that of the whole class in it.
pub fn describe_class(
    describer: &Describer<'_, '_>,
    class: &ClassDescription,
    errors: &BTreeSet<String>,
) -> Json {
    let written = |place: &Place| Some((place.0, *describer.rewritten.classes.get(place)?));
    let reader = ClassReader {
        describer,
        class,
        lineage: class.lineage.iter().filter_map(written).collect(),
        errors,
    };
    let constructor = reader.constructor();
    let mut description = reader.signature(&constructor);
    let hidden = Vec::from_iter(reader.lineage.iter().flat_map(|(_, it)| private_names(it)));
    let is_closed = hidden.iter().any(|it| it == "constructor");
    let mut members = Vec::from_iter(class.members.iter().map(|it| reader.method(it)));
    for field in reader.fields() {
        if members.iter().all(|it| it.key != field.key) {
            members.push(field);
        }
    }
    members.retain(|it| !it.key.starts_with('_') && !hidden.contains(&it.key));
    // Where callers cannot construct it, its static methods do.
    members.insert(if is_closed { members.len() } else { 0 }, constructor);
    let takes_two_nulls = |it| reader.signature(it)["takes_two_nulls"] == true;
    description["takes_two_nulls"] = members.iter().any(takes_two_nulls).into();
    let members = Vec::from_iter(members.iter().map(|it| reader.member(it, is_closed)));
    description["class"] = json!({"name": class.name, "members": members});
    description
}

impl<'a> ClassReader<'_, 'a> {
    fn own_file(&self) -> usize {
        self.class.lineage.first().map_or(0, |place| place.0)
    }

    fn constructor(&self) -> Member<'a> {
        let of = |place: &Place| match self.describer.rewritten.classes.get(place) {
            Some(class) => self
                .describer
                .routine(Some((place.0, constructor_of(class)?.value.span.start))),
            None => self.describer.routine(Some(*place)),
        };
        let found = self.class.lineage.iter().find_map(of);
        Member {
            key: "constructor".into(),
            kind: MemberKind::Constructor,
            base: None,
            file: found.map_or(self.own_file(), |(file, _)| file),
            routine: found.map(|(_, routine)| routine),
            result: None,
        }
    }

    fn method(&self, member: &MemberDescription) -> Member<'a> {
        let found = self.describer.routine(member.place);
        Member {
            key: member.name.clone(),
            kind: member.kind,
            base: member.base.clone(),
            file: found.map_or(self.own_file(), |(file, _)| file),
            routine: found.map(|(_, routine)| routine),
            result: found.and_then(|(_, routine)| routine.result),
        }
    }

    /// Those that are declared, and in JavaScript also those that a method assigns.
    fn fields(&self) -> Vec<Member<'a>> {
        let mut fields = Vec::new();
        let mut add = |file,
                       key: &str,
                       annotation: Option<&'a TSTypeAnnotation<'a>>,
                       value: Option<&Expression<'a>>| {
            let function = value
                .filter(|it| is_function(it))
                .map(Expression::get_inner_expression);
            let routine =
                function.and_then(|it| self.describer.routine(Some((file, it.span().start))));
            fields.push(Member {
                key: key.to_owned(),
                kind: if routine.is_some() {
                    MemberKind::Method
                } else {
                    MemberKind::Attribute
                },
                base: None,
                file,
                routine: routine.map(|(_, it)| it),
                result: routine.map_or(annotation.map(|it| &it.type_annotation), |(_, it)| {
                    it.result
                }),
            });
        };
        for &(file, class) in &self.lineage {
            for element in &class.body.body {
                if let ClassElement::PropertyDefinition(field) = element
                    && let Some(key) = field.key.static_name().filter(|_| !field.r#static)
                {
                    add(
                        file,
                        &key,
                        field.type_annotation.as_deref(),
                        field.value.as_ref(),
                    );
                }
            }
            let parameters = constructor_of(class)
                .into_iter()
                .flat_map(|it| &it.value.params.items);
            for (pattern, _) in parameters
                .filter(|it| it.has_modifier())
                .map(without_default)
            {
                let key = pattern.get_identifier_name().unwrap_or(Atom::empty());
                add(file, &key, pattern.type_annotation.as_deref(), None);
            }
        }
        let constructor = self.constructor();
        let methods = self
            .class
            .members
            .iter()
            .filter(|it| it.kind != MemberKind::Static);
        let methods = methods.filter_map(|it| self.describer.routine(it.place));
        for (file, routine) in constructor
            .routine
            .map(|it| (constructor.file, it))
            .into_iter()
            .chain(methods)
        {
            let mut mentions = Mentions::shallow();
            mentions.visit_function_body(routine.body);
            mentions
                .assigned_fields
                .iter()
                .for_each(|key| add(file, key, None, None));
        }
        fields
    }

    fn signature(&self, member: &Member<'a>) -> Json {
        let mut reader = TypeReader::new(self.describer.sources);
        let mut scope = self.describer.scope(member.file);
        for (_, class) in self
            .lineage
            .iter()
            .filter(|(file, _)| *file == member.file)
            .rev()
        {
            reader.bind(&mut scope, class.type_parameters.as_deref(), &[]);
        }
        let is_constructor = member.kind == MemberKind::Constructor;
        let subject = Subject {
            name: if is_constructor {
                &self.class.name
            } else {
                &member.key
            },
            scope,
            routine: member.routine,
            result: member.result,
            class: (!is_constructor).then_some(&self.class.name),
            errors: self.errors,
        };
        self.describer.signature(subject, &mut reader)
    }

    fn member(&self, member: &Member<'a>, is_closed: bool) -> Json {
        let Member { key, kind, .. } = member;
        let signature = self.signature(member);
        let returns_object = signature["returns_object"] == true;
        let role = ROLES
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, role)| role);
        let is_readable = !matches!(kind, MemberKind::Static | MemberKind::Setter);
        let is_written = member.routine.is_some()
            || matches!(kind, MemberKind::Attribute | MemberKind::Constructor);
        let signature =
            match is_written || *kind == MemberKind::Property || *kind == MemberKind::Operator {
                true => Ok(signature.to_string()),
                false => Err(format!(
                    "`{key}` is built in, and does not say what it takes"
                )),
            };
        json!({
            "name": if *kind == MemberKind::Setter { format!("set_{key}") } else { key.clone() },
            "key": key,
            "kind": kind,
            "role": role.filter(|_| is_readable),
            "constructs": *kind == MemberKind::Constructor || (is_closed && returns_object && *kind == MemberKind::Static),
            "inherited_from": member.base,
            "returns_object": returns_object,
            "signature": signature,
        })
    }
}
