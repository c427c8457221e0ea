//! Describes the signature of one function, method or constructor.

use super::constants::constant;
use super::hidden::hidden_state;
use super::lookup::{Declared, Lookup};
use super::makers::makers_of;
use super::reader::{Scope, TypeReader, without_default};
use super::shapes::{ShapeWriter, variant_of};
use super::types::{Literal, Table, Type, name_of};
use crate::node::Callable;
use crate::project::Project;
use crate::rewriting::{Place, Rewritten, Routine};
use crate::source::Sources;
use crate::survey::Mentions;
use oxc_ast::ast::*;
use oxc_span::GetSpan;
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;
use std::path::Path;
use twinfuzz_value::Unseen;

/// Code without types that uses one of these on a parameter wants a `Map` there.
const MAP_MEMBERS: [&str; 7] = ["entries", "forEach", "get", "has", "keys", "size", "values"];

pub struct Describer<'d, 'a> {
    pub sources: &'d Sources<'a>,
    pub project: &'d Project<'a>,
    pub rewritten: &'d Rewritten<'a>,
}

/// What a signature is made from.
pub(super) struct Subject<'s, 'a> {
    pub name: &'s str,
    pub scope: Scope<'a>,
    /// `None` if it takes nothing, as a field does.
    pub routine: Option<Routine<'a>>,
    pub result: Option<&'a TSType<'a>>,
    /// The class that it is a member of.
    pub class: Option<&'s str>,
    pub errors: &'s BTreeSet<String>,
}

/// Whether `of` or a type in it passes `test`.
fn holds(table: &Table, of: &Type, test: fn(&Type) -> bool, seen: &mut BTreeSet<String>) -> bool {
    let parts: Vec<&Type> = match of {
        _ if test(of) => return true,
        Type::Named(key) if seen.insert(key.clone()) => table.0.get(key).into_iter().collect(),
        Type::Array(item) | Type::Set(item) => vec![item],
        Type::Map(entry) | Type::Dictionary(entry) => entry.iter().collect(),
        Type::Tuple(parts) | Type::Union(parts) => parts.iter().collect(),
        Type::Object(fields) => fields.iter().map(|it| &it.of).collect(),
        _ => Vec::new(),
    };
    parts.into_iter().any(|part| holds(table, part, test, seen))
}

/// `readonly` binds nobody at run time, so a call can change every object.
fn is_changeable(of: &Type) -> bool {
    use Type::*;
    matches!(
        of,
        Any | Date
            | TypedArray(_)
            | Array(_)
            | Set(_)
            | Map(_)
            | Dictionary(_)
            | Tuple(_)
            | Object(_)
            | Instance(..)
    )
}

/// The type that a promise gives, or else the type itself.
fn awaited<'t, 'a>(result: &'t TSType<'a>) -> &'t TSType<'a> {
    if let TSType::TSTypeReference(reference) = result
        && matches!(&*reference.type_name.to_string(), "Promise" | "PromiseLike")
        && let Some(inner) = reference
            .type_arguments
            .iter()
            .flat_map(|it| &it.params)
            .next()
    {
        return inner;
    }
    result
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn scope(&self, file: usize) -> Scope<'a> {
        Scope::of(self.project.files[file].parsed.clone())
    }

    pub(super) fn routine(&self, place: Option<Place>) -> Option<(usize, Routine<'a>)> {
        let place = place?;
        Some((place.0, *self.rewritten.routines.get(&place)?))
    }

    /// The function that says what a target takes. For `const f = memoize(g)`, that is `g`.
    pub fn routine_of(&self, name: &str, callable: &Callable) -> Option<(usize, Routine<'a>)> {
        let own = self.routine(callable.place);
        if own.is_some_and(|(_, it)| !it.parameters.items.is_empty()) {
            return own;
        }
        let wrapped = || {
            let lookup = |file, name| Lookup::new(self.sources).exported(file, name);
            let (file, declared) = lookup(&self.project.files[0].parsed, name)?;
            let [Declared::Variable(variable)] = declared[..] else {
                return None;
            };
            let Expression::CallExpression(call) = variable.init.as_ref()?.get_inner_expression()
            else {
                return None;
            };
            let start = match call.arguments.first()?.as_expression()? {
                Expression::Identifier(inner) => {
                    match Lookup::new(self.sources).local(&file, &inner.name)?.1[..] {
                        [.., Declared::Function(function)] => function.span.start,
                        [Declared::Variable(inner)] => inner.init.as_ref()?.span().start,
                        _ => return None,
                    }
                }
                other => other.span().start,
            };
            self.routine(Some((self.index_of(&file.path)?, start)))
        };
        wrapped().or(own)
    }

    fn index_of(&self, path: &Path) -> Option<usize> {
        self.project
            .files
            .iter()
            .position(|it| it.parsed.path == path)
    }

    pub fn function(&self, name: &str, callable: &Callable, errors: &BTreeSet<String>) -> Json {
        let Some((file, routine)) = self.routine_of(name, callable) else {
            // It is built in or bound, and tells only how many arguments it takes.
            let names = Vec::from_iter((1..=callable.arity).map(|it| format!("argument{it}")));
            let parameter = |name| json!({"name": name, "shape": {"kind": "any"}});
            return json!({
                "text": format!("{name}({})", names.join(", ")),
                "parameters": Vec::from_iter(names.iter().map(parameter)),
                "result": {"kind": "any"},
                "types": {},
            });
        };
        let subject = Subject {
            name,
            scope: self.scope(file),
            routine: Some(routine),
            result: routine.result,
            class: None,
            errors,
        };
        self.signature(subject, &mut TypeReader::new(self.sources))
    }

    /// The function type of the variable that a function is assigned to, and where that stands.
    fn declared_type(
        reader: &TypeReader<'_, 'a>,
        declared: &'a TSType<'a>,
        scope: &Scope<'a>,
    ) -> Option<(&'a TSFunctionType<'a>, Scope<'a>)> {
        match declared {
            TSType::TSFunctionType(function) => Some((function, scope.clone())),
            TSType::TSTypeReference(it) if it.type_arguments.is_none() => {
                let (file, declared) = reader.find(&it.type_name, scope)?;
                match declared[..] {
                    [
                        Declared::Alias(TSTypeAliasDeclaration {
                            type_annotation: TSType::TSFunctionType(function),
                            ..
                        }),
                    ] => Some((function, Scope::of(file))),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The signatures without a body that stand before a top-level function.
    fn overloads(&self, subject: &Subject<'_, 'a>) -> Vec<&'a Function<'a>> {
        let found = Lookup::new(self.sources).local(&subject.scope.file, subject.name);
        let declarations = found.into_iter().flat_map(|(_, declared)| declared);
        let functions = declarations.filter_map(|declared| match declared {
            Declared::Function(function) => Some(function),
            _ => None,
        });
        let (bodies, overloads): (Vec<_>, Vec<_>) = functions.partition(|it| it.body.is_some());
        let span = subject.routine.map(|it| it.parameters.span);
        let is_its_own = bodies.iter().any(|it| Some(it.params.span) == span);
        if is_its_own { overloads } else { Vec::new() }
    }

    /// The private state that an outcome leaves out of the objects in the declared result.
    fn hidden_in_result(&self, subject: &Subject<'_, 'a>) -> Vec<Unseen> {
        let mut reader = TypeReader::new(self.sources);
        if let Some(result) = subject.result {
            reader.read(awaited(result), &subject.scope);
        }
        // Later calls of a sequence show the state of the target's own class.
        let mut classes = reader.classes;
        classes.retain(|(class, _)| class.name().as_deref() != subject.class);
        let hidden = classes
            .iter()
            .map(|(class, text)| hidden_state(class, text));
        hidden.flatten().collect()
    }

    pub(super) fn signature(
        &self,
        mut subject: Subject<'_, 'a>,
        reader: &mut TypeReader<'_, 'a>,
    ) -> Json {
        let routine = subject.routine;
        reader.bind(&mut subject.scope, routine.and_then(|it| it.generics), &[]);
        let scope = &subject.scope;
        let declared = routine.and_then(|it| Self::declared_type(reader, it.declared?, scope));
        let written = routine.iter().flat_map(|it| &it.parameters.items);
        let overloads = self.overloads(&subject);
        let mut types = Vec::new();
        for (at, parameter) in written.clone().enumerate() {
            let contextual = declared
                .as_ref()
                .and_then(|(it, scope)| Some((it.params.items.get(at)?, scope)));
            let is_annotated = without_default(parameter).0.type_annotation.is_some();
            let (parameter, scope) = contextual
                .filter(|_| !is_annotated)
                .unwrap_or((parameter, scope));
            types.push(match reader.parameter(parameter, scope) {
                // Callers see the overloads, and not the loose type of the code behind them.
                of if reader.table.members(&of).contains(&Type::Any) && !overloads.is_empty() => {
                    overloaded_parameter(reader, &overloads, at, scope)
                }
                of => of,
            });
        }
        let result = match (subject.result, &declared) {
            (Some(result), _) => reader.read(awaited(result), scope),
            (None, Some((it, scope))) => {
                reader.read(awaited(&it.return_type.type_annotation), scope)
            }
            (None, None) => Type::Any,
        };

        let table = &reader.table;
        let is_own_object = |of: &Type| {
            let is_instance = matches!(
                table.resolved(of),
                Type::Instance(..) | Type::Unsupported(_)
            );
            is_instance && matches!(of, Type::Named(key) if Some(name_of(key)) == subject.class)
        };
        let mut mentions = Mentions::deep();
        if let Some(it) = routine {
            mentions = mentions.with_function(it.parameters, it.body);
        }
        let index_of = |path: &Path| self.index_of(path);
        let mut writer = ShapeWriter::new(table, &index_of);
        let mut parameters = Vec::new();
        for (at, (parameter, of)) in written.zip(&types).enumerate() {
            let mut described = parameter_of(parameter, at, &mentions);
            let name = described["name"].as_str().unwrap_or_default().to_owned();
            if is_own_object(of) {
                described["takes_object"] = true.into();
                described["shape"] = json!({"kind": "unit"});
                described["mutable"] = mentions.changed.contains(&name).into();
            } else {
                let holds = |test| holds(table, of, test, &mut BTreeSet::new());
                described["shape"] = writer.shape(of);
                described["mutable"] = (*of != Type::Any && holds(is_changeable)).into();
                described["holds_class"] = holds(|it| matches!(it, Type::Instance(..))).into();
                described["makers"] = makers_of(&described["shape"], &writer.types).into();
            }
            parameters.push(described);
        }
        let untried = writer.untried.clone();
        let takes_two_nulls = writer.has_two_nulls;
        let enum_values = |is_written: bool| {
            let members = reader.enum_members.iter();
            Vec::from_iter(
                members.map(|(member, has_value)| match *has_value == is_written {
                    true => variant_of(member),
                    false => json!({"name": member.name}),
                }),
            )
        };
        json!({
            "text": text_of(&subject),
            "parameters": parameters,
            "variadics": variadic_of(&subject, &mentions).as_slice(),
            "result": writer.shape(&result),
            "returns_object": is_own_object(&result),
            "types": writer.types,
            "untried": untried,
            "takes_two_nulls": takes_two_nulls,
            "unseen": self.hidden_in_result(&subject),
            "errors": subject.errors,
            "members": Vec::from_iter(reader.enum_members.iter().map(|(it, _)| variant_of(it))),
            "enum_values": enum_values(true),
            "counted_enum_values": enum_values(false),
        })
    }
}

/// What any of a function's overloads takes at a position.
fn overloaded_parameter<'a>(
    reader: &mut TypeReader<'_, 'a>,
    overloads: &[&'a Function<'a>],
    at: usize,
    scope: &Scope<'a>,
) -> Type {
    let mut types = Vec::new();
    for overload in overloads {
        let mut scope = scope.clone();
        reader.bind(&mut scope, overload.type_parameters.as_deref(), &[]);
        types.push(match overload.params.items.get(at) {
            Some(parameter) => reader.parameter(parameter, &scope),
            None if overload.params.rest.is_some() => Type::Any,
            None => Type::Undefined,
        });
    }
    Type::Union(types)
}

/// All of a parameter's description that does not depend on its type.
fn parameter_of(parameter: &FormalParameter<'_>, position: usize, mentions: &Mentions) -> Json {
    let (pattern, default) = without_default(parameter);
    let name = match &pattern.kind {
        BindingPatternKind::BindingIdentifier(it) => it.name.to_string(),
        _ => format!("argument{}", position + 1),
    };
    let value = default.and_then(|it| constant(it, &[]));
    let is_none = default.map_or(pattern.optional, Expression::is_null_or_undefined);
    let uses = |member: &&str| {
        mentions
            .members
            .contains(&(name.clone(), member.to_string()))
    };
    json!({
        "wants_map": MAP_MEMBERS.iter().any(uses),
        "name": name,
        "has_default": default.is_some() || pattern.optional,
        "defaults_to_none": is_none,
        "default_json": value.as_ref().map(Json::to_string),
        "default": value.map(|it| variant_of(&Literal::of(it))),
    })
}

fn variadic_of(subject: &Subject<'_, '_>, mentions: &Mentions) -> Option<String> {
    match &subject.routine?.parameters.rest {
        Some(rest) => Some(format!(
            "...{}",
            rest.argument.get_identifier_name().unwrap_or(Atom::empty())
        )),
        None => mentions
            .names
            .contains("arguments")
            .then(|| "arguments".into()),
    }
}

/// The signature as the user wrote it, on one line.
fn text_of(subject: &Subject<'_, '_>) -> String {
    let text = |span: Span| span.source_text(subject.scope.file.text);
    let parameters = subject.routine.map_or("()", |it| text(it.parameters.span));
    let parameters = parameters
        .strip_prefix('(')
        .and_then(|it| it.strip_suffix(')'))
        .unwrap_or(parameters);
    let result = subject.result.map(|it| format!(": {}", text(it.span())));
    let whole = format!(
        "{}({}){}",
        subject.name,
        parameters.trim().trim_end_matches(','),
        result.unwrap_or_default()
    );
    Vec::from_iter(whole.split_whitespace()).join(" ")
}
