//! Finds the declarations that a name in a type stands for, through imports and exports.

use crate::resolve::Purpose;
use crate::source::{Parsed, Sources};
use crate::survey::declaration_of;
use oxc_ast::ast::*;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Alias(&'a TSTypeAliasDeclaration<'a>),
    Interface(&'a TSInterfaceDeclaration<'a>),
    Enum(&'a TSEnumDeclaration<'a>),
    Class(&'a Class<'a>),
    Variable(&'a VariableDeclarator<'a>),
    Function(&'a Function<'a>),
    /// The whole file, as `import * as name` gives it.
    File,
}

/// A file, and all its declarations of one name. A type and a value may share a name, and
/// interfaces of one name are merged.
pub type Found<'a> = (Rc<Parsed<'a>>, Vec<Declared<'a>>);

pub struct Lookup<'s, 'a> {
    sources: &'s Sources<'a>,
    /// The exports that have been asked for. It ends a circle of imports.
    asked: BTreeSet<(PathBuf, String)>,
}

fn declarations<'a>(statement: &'a Statement<'a>, name: &str) -> Vec<Declared<'a>> {
    if let Statement::ExportDefaultDeclaration(export) = statement {
        let (declared, id) = match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(it) => {
                (Declared::Class(it), it.id.as_ref())
            }
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => {
                (Declared::Interface(it), Some(&it.id))
            }
            _ => return Vec::new(),
        };
        let is_named = name == "default" || id.is_some_and(|it| it.name == name);
        return Vec::from_iter(is_named.then_some(declared));
    }
    match declaration_of(statement) {
        Some(Declaration::VariableDeclaration(variables)) => {
            let all = variables.declarations.iter();
            let named = all.filter(|it| it.id.get_identifier_name().is_some_and(|it| it == name));
            named.map(Declared::Variable).collect()
        }
        Some(declaration) if declaration.id().is_some_and(|it| it.name == name) => {
            match declaration {
                Declaration::TSTypeAliasDeclaration(it) => vec![Declared::Alias(it)],
                Declaration::TSInterfaceDeclaration(it) => vec![Declared::Interface(it)],
                Declaration::TSEnumDeclaration(it) => vec![Declared::Enum(it)],
                Declaration::ClassDeclaration(it) => vec![Declared::Class(it)],
                Declaration::FunctionDeclaration(it) => vec![Declared::Function(it)],
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

impl<'s, 'a> Lookup<'s, 'a> {
    pub fn new(sources: &'s Sources<'a>) -> Self {
        Self {
            sources,
            asked: BTreeSet::new(),
        }
    }

    /// What `name` means at the top of `file`.
    pub fn local(&mut self, file: &Rc<Parsed<'a>>, name: &str) -> Option<Found<'a>> {
        let body = &file.program.body;
        let own = Vec::from_iter(body.iter().flat_map(|it| declarations(it, name)));
        if !own.is_empty() {
            return Some((file.clone(), own));
        }
        body.iter().find_map(|statement| {
            let Statement::ImportDeclaration(import) = statement else {
                return None;
            };
            let mut specifiers = import.specifiers.iter().flatten();
            let specifier = specifiers.find(|it| it.local().name == name)?;
            let origin = self.imported(file, &import.source)?;
            match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    self.exported(&origin, &it.imported.name())
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                    self.exported(&origin, "default")
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {
                    Some((origin, vec![Declared::File]))
                }
            }
        })
    }

    pub fn exported(&mut self, file: &Rc<Parsed<'a>>, name: &str) -> Option<Found<'a>> {
        if !self.asked.insert((file.path.clone(), name.to_owned())) {
            return None;
        }
        let mut forwarded = Vec::new();
        for statement in &file.program.body {
            match statement {
                Statement::ExportNamedDeclaration(export) => {
                    let Some(specifier) = export
                        .specifiers
                        .iter()
                        .find(|it| it.exported.name() == name)
                    else {
                        continue;
                    };
                    let local = specifier.local.name();
                    return match &export.source {
                        Some(source) => self.exported(&self.imported(file, source)?, &local),
                        None => self.local(file, &local),
                    };
                }
                Statement::ExportDefaultDeclaration(export) if name == "default" => {
                    if let ExportDefaultDeclarationKind::Identifier(local) = &export.declaration {
                        return self.local(file, &local.name);
                    }
                }
                Statement::ExportAllDeclaration(export) => match &export.exported {
                    None => forwarded.push(&export.source),
                    Some(it) if it.name() == name => {
                        return Some((self.imported(file, &export.source)?, vec![Declared::File]));
                    }
                    Some(_) => {}
                },
                _ => {}
            }
        }
        self.local(file, name).or_else(|| {
            let mut sources = forwarded.into_iter();
            sources.find_map(|source| self.exported(&self.imported(file, source)?, name))
        })
    }

    fn imported(&self, file: &Parsed<'a>, source: &StringLiteral<'_>) -> Option<Rc<Parsed<'a>>> {
        let path = self
            .sources
            .resolve(&file.path, &source.value, Purpose::Types)?;
        self.sources.read(&path).ok()
    }
}
