//! Lists what the top-level statements of a file define, import and fill.

use super::mentions::{Mentions, is_function};
use crate::resolve::Purpose;
use crate::source::{Format, Parsed};
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use std::collections::{BTreeMap, BTreeSet};

/// The name of a definition that offers other files whatever they ask for, as `export *` does.
pub const EVERY_NAME: &str = "*";
const DEFAULT: &str = "default";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    Function,
    Class,
    Value,
    /// It stands for a definition elsewhere.
    Import,
    /// It declares nothing, and its names are those of the variables that it fills.
    #[default]
    Code,
}

#[derive(Default)]
pub struct Definition {
    pub names: Vec<String>,
    pub kind: Kind,
    pub is_exported: bool,
    /// The index of its statement.
    pub statement: usize,
    /// Its own code. An import has none.
    pub span: Span,
    /// The specifier of the file that it comes from, and its name there unless it is that whole.
    pub origin: Option<(String, Option<String>)>,
    /// What it mentions on loading.
    pub shallow: Mentions,
    /// What it and its functions mention.
    pub deep: Mentions,
}

#[derive(Default)]
pub struct Survey {
    pub definitions: Vec<Definition>,
    /// The names that the file declares as values, and does not import.
    pub declared: BTreeSet<String>,
    /// What the whole file mentions.
    pub mentions: Mentions,
    /// The files that it loads.
    pub specifiers: Vec<(String, Purpose)>,
    by_name: BTreeMap<String, Vec<usize>>,
    /// The index of the statement that is being read.
    statement: usize,
}

/// The declaration that a statement is or exports.
pub fn declaration_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Declaration<'a>> {
    match statement {
        Statement::ExportNamedDeclaration(export) => export.declaration.as_ref(),
        other => other.as_declaration(),
    }
}

/// Whether a statement only tells TypeScript something, and leaves no code.
pub fn is_erased(statement: &Statement<'_>) -> bool {
    if let Some(declaration) = declaration_of(statement) {
        return match declaration {
            Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => true,
            Declaration::FunctionDeclaration(function) => function.body.is_none(),
            Declaration::TSImportEqualsDeclaration(import) => import.import_kind.is_type(),
            other => other.declare(),
        };
    }
    match statement {
        Statement::ImportDeclaration(import) => import.import_kind.is_type(),
        Statement::ExportNamedDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportAllDeclaration(export) => export.export_kind.is_type(),
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => true,
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.body.is_none(),
            _ => false,
        },
        Statement::TSNamespaceExportDeclaration(_) => true,
        _ => false,
    }
}

fn kind_of(value: &Expression<'_>) -> Kind {
    match value.get_inner_expression() {
        Expression::ClassExpression(_) => Kind::Class,
        _ if is_function(value) => Kind::Function,
        _ => Kind::Value,
    }
}

/// The specifier in `require("x")`, and the property in `require("x").name`.
fn required(value: &Expression<'_>) -> Option<(String, Option<String>)> {
    match value.get_inner_expression() {
        Expression::CallExpression(call) => Some((call.common_js_require()?.value.into(), None)),
        Expression::StaticMemberExpression(member) => Some((
            required(&member.object)?.0,
            Some(member.property.name.into()),
        )),
        _ => None,
    }
}

impl Survey {
    pub fn of(file: &Parsed<'_>) -> Self {
        let mut survey = Self {
            mentions: Mentions::deep(),
            ..Self::default()
        };
        let statements = file.program.body.iter().enumerate();
        let statements = Vec::from_iter(statements.filter(|(_, it)| !is_erased(it)));
        for (_, statement) in &statements {
            survey.mentions.visit_statement(statement);
        }
        for (index, statement) in statements {
            survey.statement = index;
            survey.read(statement, file.is_typescript());
        }
        if file.format == Format::Json {
            survey.add(Kind::Value, vec![EVERY_NAME.into()], true);
        }
        let required = survey
            .mentions
            .required
            .iter()
            .map(|it| (it.clone(), Purpose::Require));
        let imported = survey
            .mentions
            .imported
            .iter()
            .map(|it| (it.clone(), Purpose::Import));
        survey.specifiers.extend(required.chain(imported));
        survey.index();
        survey.name_fillers();
        survey.index();
        survey
    }

    /// The indices of the definitions that have this name.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether TypeScript keeps the import of this name. It drops those that only types use.
    pub fn keeps(&self, specifier: &ImportDeclarationSpecifier<'_>) -> bool {
        let is_type = matches!(specifier,
            ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type());
        !is_type
            && self
                .mentions
                .names
                .contains(specifier.local().name.as_str())
    }

    fn index(&mut self) {
        self.by_name.clear();
        for (index, definition) in self.definitions.iter().enumerate() {
            for name in &definition.names {
                self.by_name.entry(name.clone()).or_default().push(index);
            }
        }
    }

    /// Names each statement after the variables that it changes, also through the file's functions.
    fn name_fillers(&mut self) {
        for index in 0..self.definitions.len() {
            let filler = &self.definitions[index];
            if filler.kind != Kind::Code {
                continue;
            }
            let mut changed = filler.deep.changed.clone();
            // Any method of one of the file's own objects may change it.
            changed.extend(
                filler
                    .shallow
                    .members
                    .iter()
                    .map(|(object, _)| object.clone()),
            );
            let mut waiting = Vec::from_iter(&filler.shallow.names);
            let mut called = BTreeSet::new();
            while let Some(name) = waiting.pop() {
                for &callee in self.named(name).iter().filter(|&&it| called.insert(it)) {
                    let callee = &self.definitions[callee];
                    if callee.kind == Kind::Function {
                        changed.extend(callee.deep.changed.iter().cloned());
                        waiting.extend(&callee.deep.names);
                    }
                }
            }
            changed
                .retain(|name| self.declared.contains(name) || filler.deep.changed.contains(name));
            changed.retain(|name| !self.named(name).is_empty());
            self.definitions[index].names = changed.into_iter().collect();
        }
    }

    fn add(&mut self, kind: Kind, names: Vec<String>, is_exported: bool) -> &mut Definition {
        let index = self.definitions.len();
        self.definitions.push(Definition {
            names,
            kind,
            is_exported,
            statement: self.statement,
            deep: Mentions::deep(),
            ..Definition::default()
        });
        &mut self.definitions[index]
    }

    fn add_import(&mut self, name: &str, origin: (&str, Option<&str>), is_exported: bool) {
        let origin = (origin.0.to_owned(), origin.1.map(str::to_owned));
        self.add(Kind::Import, vec![name.into()], is_exported)
            .origin = Some(origin);
    }

    fn add_code(
        &mut self,
        kind: Kind,
        names: Vec<String>,
        code: &Statement<'_>,
        is_exported: bool,
    ) {
        let definition = self.add(kind, names, is_exported);
        definition.span = code.span();
        definition.shallow.visit_statement(code);
        definition.deep.visit_statement(code);
    }

    fn add_value(&mut self, names: Vec<String>, value: &Expression<'_>, is_exported: bool) {
        let origin = required(value);
        let kind = if origin.is_some() {
            Kind::Import
        } else {
            kind_of(value)
        };
        let definition = self.add(kind, names, is_exported);
        definition.origin = origin;
        definition.span = value.span();
        definition.shallow.visit_expression(value);
        definition.deep.visit_expression(value);
    }

    fn read(&mut self, statement: &Statement<'_>, is_typescript: bool) {
        if let Some(declaration) = declaration_of(statement) {
            return self.read_declaration(declaration, statement);
        }
        match statement {
            Statement::ImportDeclaration(import) => self.read_import(import, is_typescript),
            Statement::ExportNamedDeclaration(export) => self.read_export(export),
            Statement::ExportAllDeclaration(export) => {
                let name = export
                    .exported
                    .as_ref()
                    .map_or(EVERY_NAME, |it| it.name().as_str());
                self.add_import(name, (&export.source.value, None), true);
                self.specifiers
                    .push((export.source.value.into(), Purpose::Import));
            }
            Statement::ExportDefaultDeclaration(export) => {
                let (kind, id) = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                        (Kind::Function, &it.id)
                    }
                    ExportDefaultDeclarationKind::ClassDeclaration(it) => (Kind::Class, &it.id),
                    other => (other.as_expression().map_or(Kind::Value, kind_of), &None),
                };
                let own = id.iter().map(|it| it.name.to_string());
                self.declared.extend(own.clone());
                self.add_code(kind, own.chain([DEFAULT.into()]).collect(), statement, true);
            }
            Statement::TSExportAssignment(export) => self.read_exports(&export.expression),
            Statement::ExpressionStatement(code) if self.read_assignment(&code.expression) => {}
            _ => self.add_code(Kind::Code, Vec::new(), statement, false),
        }
    }

    fn read_declaration(&mut self, declaration: &Declaration<'_>, statement: &Statement<'_>) {
        let is_exported = statement.is_module_declaration();
        let (kind, name) = match declaration {
            Declaration::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    self.read_variable(variable, is_exported);
                }
                return;
            }
            Declaration::TSImportEqualsDeclaration(import) => {
                if let TSModuleReference::ExternalModuleReference(it) = &import.module_reference {
                    self.add_import(&import.id.name, (&it.expression.value, None), false);
                    self.specifiers
                        .push((it.expression.value.into(), Purpose::Require));
                }
                return;
            }
            Declaration::TSModuleDeclaration(namespace) => (Kind::Value, Some(namespace.id.name())),
            Declaration::FunctionDeclaration(it) => (Kind::Function, it.name()),
            Declaration::ClassDeclaration(it) => (Kind::Class, it.name()),
            other => (Kind::Value, other.id().map(|it| it.name)),
        };
        let names = Vec::from_iter(name.map(String::from));
        self.declared.extend(names.clone());
        self.add_code(kind, names, statement, is_exported);
    }

    fn read_variable(&mut self, variable: &VariableDeclarator<'_>, is_exported: bool) {
        let bound = variable.id.get_binding_identifiers().into_iter();
        let names = Vec::from_iter(bound.map(|it| it.name.to_string()));
        self.declared.extend(names.clone());
        let Some(value) = &variable.init else {
            self.add(Kind::Value, names, is_exported);
            return;
        };
        if let BindingPatternKind::ObjectPattern(pattern) = &variable.id.kind
            && let Some((specifier, _)) = required(value)
        {
            for property in &pattern.properties {
                let name = property
                    .value
                    .get_identifier_name()
                    .unwrap_or(Atom::empty());
                let origin = (&*specifier, property.key.static_name());
                self.add_import(&name, (origin.0, origin.1.as_deref()), is_exported);
            }
        } else {
            self.add_value(names, value, is_exported);
            if let Some(definition) = self.definitions.last_mut() {
                definition.span = variable.span;
                definition.shallow.visit_binding_pattern(&variable.id);
                definition.deep.visit_binding_pattern(&variable.id);
            }
        }
    }

    fn read_import(&mut self, import: &ImportDeclaration<'_>, is_typescript: bool) {
        let mut is_loaded = import.specifiers.is_none() || !is_typescript;
        for specifier in import.specifiers.iter().flatten() {
            if is_typescript && !self.keeps(specifier) {
                continue;
            }
            is_loaded = true;
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    Some(it.imported.name().as_str())
                }
                _ => None,
            };
            self.add_import(&specifier.local().name, (&import.source.value, name), false);
        }
        if import.specifiers.is_none() {
            let definition = self.add(Kind::Code, Vec::new(), false);
            definition.origin = Some((import.source.value.into(), None));
        }
        if is_loaded {
            self.specifiers
                .push((import.source.value.into(), Purpose::Import));
        }
    }

    fn read_export(&mut self, export: &ExportNamedDeclaration<'_>) {
        for specifier in export
            .specifiers
            .iter()
            .filter(|it| it.export_kind.is_value())
        {
            let [local, name] = [&specifier.local, &specifier.exported].map(|it| it.name());
            match &export.source {
                Some(source) => self.add_import(&name, (&source.value, Some(&local)), true),
                None => self.add_alias(&name, &local),
            }
        }
        let source = export.source.iter();
        self.specifiers
            .extend(source.map(|it| (it.value.into(), Purpose::Import)));
    }

    /// Exports one of the file's own names.
    fn add_alias(&mut self, name: &str, local: &str) {
        let definition = self.add(Kind::Import, vec![name.into()], true);
        definition.shallow.names.insert(local.into());
        definition.deep.names.insert(local.into());
    }

    /// Reads an assignment to `module.exports` or one of its properties, if this is one.
    fn read_assignment(&mut self, code: &Expression<'_>) -> bool {
        let is_exports = |it: &Expression<'_>| {
            it.is_specific_id("exports") || it.is_specific_member_access("module", "exports")
        };
        let Expression::AssignmentExpression(assignment) = code else {
            return false;
        };
        let Some(target) = assignment.left.as_member_expression() else {
            return false;
        };
        if target.is_specific_member_access("module", "exports") {
            self.read_exports(&assignment.right);
            return true;
        }
        let name = target
            .static_property_name()
            .filter(|_| is_exports(target.object()));
        name.inspect(|&name| self.add_value(vec![name.into()], &assignment.right, true))
            .is_some()
    }

    /// Reads the value of `module.exports`.
    fn read_exports(&mut self, value: &Expression<'_>) {
        let Expression::ObjectExpression(object) = value.get_inner_expression() else {
            let mut names = vec![DEFAULT.into()];
            match value.get_inner_expression() {
                Expression::FunctionExpression(it) => {
                    names.splice(..0, it.name().map(String::from))
                }
                Expression::ClassExpression(it) => names.splice(..0, it.name().map(String::from)),
                _ => names.splice(..0, Some(EVERY_NAME.into())),
            };
            return self.add_value(names, value, true);
        };
        for property in &object.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(it) => {
                    let name = it.key.static_name().map_or(EVERY_NAME.into(), String::from);
                    match &it.value {
                        Expression::Identifier(local) => self.add_alias(&name, &local.name),
                        value => self.add_value(vec![name], value, true),
                    }
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    self.add_value(vec![EVERY_NAME.into()], &spread.argument, true);
                }
            }
        }
    }
}
