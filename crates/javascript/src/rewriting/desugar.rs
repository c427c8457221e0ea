//! Writes out the parts of TypeScript that run: enums, namespaces and parameter properties.

use super::quoted;
use super::strip::Stripper;
use crate::survey::{Mentions, is_erased};
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use oxc_syntax::identifier::is_identifier_name;

impl<'a> Stripper<'_, 'a> {
    /// Declares the object of an enum or a namespace, unless another declaration has made it.
    fn declare(&mut self, name: &'a str, statement: &Statement<'a>) -> String {
        let definitions = self.survey.named(name).iter();
        let earlier =
            definitions.map(|&it| &self.file.program.body[self.survey.definitions[it].statement]);
        let is_top_level = earlier.clone().any(|it| it.span() == statement.span());
        let is_earlier = |it: &Statement<'_>| it.span().end <= statement.span().start;
        if is_top_level && earlier.into_iter().any(is_earlier) {
            return String::new();
        }
        let is_exported = is_top_level && statement.is_module_declaration();
        format!("{}var {name};", if is_exported { "export " } else { "" })
    }

    pub fn enumeration(&mut self, declaration: &TSEnumDeclaration<'a>, statement: &Statement<'a>) {
        let name = declaration.id.name.as_str();
        let mut code = self.declare(name, statement) + "(($enum) => { let $last = -1;";
        for member in &declaration.body.members {
            let own = member.id.static_name();
            let value = member
                .initializer
                .as_ref()
                .map_or("$last + 1", |it| self.text(it.span()));
            let key = quoted(&own);
            code += &format!("$last = $enum[{key}] = {value};");
            code += &format!("if (typeof $last === \"number\") $enum[$last] = {key};");
            // Later members may name this one.
            let mut later = declaration
                .body
                .members
                .iter()
                .filter_map(|it| it.initializer.as_ref());
            let names_it = |value| {
                let mut mentions = Mentions::shallow();
                mentions.visit_expression(value);
                mentions.names.contains(own.as_str())
            };
            if is_identifier_name(&own) && later.any(names_it) {
                code += &format!("const {own} = $last;");
            }
        }
        self.edits
            .replace(statement.span(), format!("{code}}})({name} ||= {{}});"));
    }

    pub fn namespace(&mut self, declaration: &TSModuleDeclaration<'a>, statement: &Statement<'a>) {
        let name = declaration.id.name().as_str();
        let Some(TSModuleDeclarationBody::TSModuleBlock(block)) = &declaration.body else {
            return self.refuse(declaration.span, "a namespace with a dot in its name");
        };
        let head = self.declare(name, statement) + "(() => ";
        self.edits
            .replace(Span::new(statement.span().start, block.span.start), head);
        let start = Span::sized(block.span.start, 1);
        self.edits.replace(start, format!("{{ {name} ||= {{}};"));
        for inner in &block.body {
            self.visit_statement(inner);
            let Statement::ExportNamedDeclaration(export) = inner else {
                continue;
            };
            let Some(exported) = export.declaration.as_ref().filter(|_| !is_erased(inner)) else {
                continue;
            };
            let names = match exported {
                Declaration::VariableDeclaration(it) => {
                    let variables = it.declarations.iter();
                    let names = variables.flat_map(|it| it.id.get_binding_identifiers());
                    names.map(|it| it.name).collect()
                }
                Declaration::TSModuleDeclaration(it) => vec![it.id.name()],
                other => Vec::from_iter(other.id().map(|it| it.name)),
            };
            if !matches!(
                exported,
                Declaration::TSEnumDeclaration(_) | Declaration::TSModuleDeclaration(_)
            ) {
                self.edits.remove(export.span.start, exported.span().start);
            }
            // A getter lets the namespace show later changes of a variable.
            let getters = String::from_iter(names.iter().map(|it| {
                format!("Object.defineProperty({name}, \"{it}\", {{ get: () => {it}, enumerable: true }});")
            }));
            self.edits.insert(export.span.start, getters);
        }
        self.edits
            .replace(Span::new(block.span.end - 1, block.span.end), "})();");
    }

    /// Assigns the parameter properties. Fields may read them, so those that mention `this` become
    /// methods, which run after that.
    pub fn parameter_properties(&mut self, class: &ClassBody<'a>) -> Option<()> {
        let constructor = class.body.iter().find_map(|element| match element {
            ClassElement::MethodDefinition(it) if it.kind.is_constructor() => {
                Some((&it.value.params, it.value.body.as_ref()?))
            }
            _ => None,
        });
        let (parameters, body) = constructor?;
        let properties = parameters.items.iter().filter(|it| it.has_modifier());
        let names = properties.filter_map(|it| it.pattern.get_identifier_name());
        let mut code = String::from_iter(names.map(|name| format!("this.{name} = {name};")));
        if code.is_empty() {
            return None;
        }
        let mut is_late = false;
        for element in &class.body {
            if let ClassElement::PropertyDefinition(field) = element
                && let Some(value) = field
                    .value
                    .as_ref()
                    .filter(|_| !field.r#static && !field.computed)
            {
                is_late |= self.text(value.span()).contains("this");
                if is_late {
                    let (key, method) = (
                        self.text(field.key.span()),
                        format!("#$tf{}", field.span.start),
                    );
                    let place = match field.key {
                        PropertyKey::StaticIdentifier(_) | PropertyKey::PrivateIdentifier(_) => {
                            format!(".{key}")
                        }
                        _ => format!("[{key}]"),
                    };
                    let head = format!("{key}; {method}() {{ this{place} = ");
                    self.edits
                        .replace(Span::new(field.span.start, value.span().start), head);
                    self.edits.end_with(self.file.text, field.span, "}");
                    self.visit_expression(value);
                    code += &format!("this.{method}();");
                    continue;
                }
            }
            self.visit_class_element(element);
        }
        let is_super = |it: &&Statement<'_>| matches!(it, Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
        match body.statements.iter().find(is_super) {
            Some(call) => self
                .edits
                .end_with(self.file.text, call.span(), format!(";{code}")),
            None => self
                .edits
                .replace(Span::sized(body.span.start, 1), format!("{{{code}")),
        }
        Some(())
    }
}
