//! Turns TypeScript into JavaScript. Types are removed here, and `desugar` writes out the rest.
//!
//! A file is stripped alone, without knowing which of its imports are types. So each top-level type
//! leaves a variable of its name, which `export { Shape } from "./shape"` can then find.

use super::edits::Edits;
use crate::source::{Format, Parsed};
use crate::survey::{Survey, declaration_of, is_erased};
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use std::collections::BTreeSet;
use twinfuzz_base::error::{Error, Result};

const MODIFIERS: &str = "abstract declare override private protected public readonly";
/// What TypeScript for CommonJS has without importing it, and where `import.meta` has that.
const COMMONJS_NAMES: [(&str, &str); 3] = [
    ("require", "require"),
    ("__dirname", "dirname"),
    ("__filename", "filename"),
];

pub fn strip(file: &Parsed<'_>, survey: &Survey) -> Result<Edits> {
    let mut stripper = Stripper {
        file,
        survey,
        edits: Edits::default(),
        variables: BTreeSet::new(),
        refusal: None,
    };
    if let Some(hashbang) = &file.program.hashbang {
        stripper.edits.replace(hashbang.span, "");
    }
    if file.is_typescript() {
        stripper.top_level();
    }
    stripper.refusal.map_or(Ok(stripper.edits), Err)
}

pub(super) struct Stripper<'s, 'a> {
    pub file: &'s Parsed<'a>,
    pub survey: &'s Survey,
    pub edits: Edits,
    /// The top-level names that stripped code has declared.
    variables: BTreeSet<&'a str>,
    refusal: Option<Error>,
}

impl<'a> Stripper<'_, 'a> {
    pub fn text(&self, span: Span) -> &'a str {
        span.source_text(self.file.text)
    }

    fn top_level(&mut self) {
        for (name, property) in COMMONJS_NAMES {
            let is_free =
                self.survey.mentions.names.contains(name) && self.survey.named(name).is_empty();
            let is_used = is_free || (name == "require" && self.needs_require());
            if is_used && self.file.format == Format::Module {
                self.edits
                    .insert(0, format!("const {name} = import.meta.{property};"));
            }
        }
        for statement in &self.file.program.body {
            let declaration = declaration_of(statement).filter(|_| is_erased(statement));
            match declaration
                .and_then(Declaration::id)
                .map(|it| it.name.as_str())
            {
                Some(name) if self.is_only_a_type(name, statement) => {
                    let export = if statement.is_module_declaration() {
                        "export "
                    } else {
                        ""
                    };
                    self.edits
                        .replace(statement.span(), format!("{export}var {name};"));
                }
                _ => self.visit_statement(statement),
            }
        }
    }

    fn needs_require(&self) -> bool {
        let mut statements = self.file.program.body.iter();
        let has_import = statements.any(|it| matches!(it, Statement::TSImportEqualsDeclaration(_)));
        self.survey.named("require").is_empty()
            && (has_import || !self.survey.mentions.required.is_empty())
    }

    /// Whether a type of this name needs a variable, and has none yet.
    fn is_only_a_type(&mut self, name: &'a str, statement: &Statement<'a>) -> bool {
        let is_type = matches!(
            declaration_of(statement),
            Some(Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_))
        );
        // A type may be named like a global, such as `Map`, which the code must still find.
        let may_hide =
            self.survey.mentions.names.contains(name) && self.survey.named(name).is_empty();
        is_type && !may_hide && !self.survey.declared.contains(name) && self.variables.insert(name)
    }

    fn remove_modifiers(&mut self, start: u32, end: u32) {
        let text = self.text(Span::new(start, end));
        let is_kept = |word: &&str| MODIFIERS.split(' ').all(|it| it != *word);
        if !text.split_whitespace().all(|word| is_kept(&word)) {
            let kept = Vec::from_iter(text.split_whitespace().filter(is_kept));
            self.edits
                .replace(Span::new(start, end), kept.join(" ") + " ");
        }
    }

    /// Removes the first `symbol` from `start` on.
    fn remove_next(&mut self, symbol: char, start: u32) {
        if let Some(offset) = self.file.text[start as usize..].find(symbol) {
            let at = start + offset as u32;
            self.edits.remove(at, at + 1);
        }
    }

    /// Removes an item of a list, with the comma after it.
    fn remove_item(&mut self, span: Span) {
        self.edits.remove(span.start, span.end);
        if self.file.text[span.end as usize..]
            .trim_start()
            .starts_with(',')
        {
            self.remove_next(',', span.end);
        }
    }

    fn import(&mut self, import: &ImportDeclaration<'a>) {
        let Some(specifiers) = &import.specifiers else {
            return;
        };
        let mut named = Vec::new();
        let mut parts = Vec::new();
        for specifier in specifiers.iter().filter(|it| self.survey.keeps(it)) {
            match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => named.push(self.text(it.span)),
                other => parts.push(self.text(other.span()).to_owned()),
            }
        }
        if !named.is_empty() {
            parts.push(format!("{{ {} }}", named.join(", ")));
        }
        let code = match parts.is_empty() {
            true => ";".into(),
            false => format!(
                "import {} from {};",
                parts.join(", "),
                self.text(import.source.span)
            ),
        };
        self.edits.replace(import.span, code);
    }

    pub fn refuse(&mut self, span: Span, what: &str) {
        let problem = format!(
            "twinfuzz cannot run {what} without a compiler. Compile this file, and name the \
             JavaScript as the target"
        );
        self.refusal
            .get_or_insert(self.file.malformed(span.start, &problem));
    }
}

impl<'a> Visit<'a> for Stripper<'_, 'a> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        if is_erased(it) {
            return self.edits.replace(it.span(), ";");
        }
        match (declaration_of(it), it) {
            (Some(Declaration::TSEnumDeclaration(declaration)), _) => {
                self.enumeration(declaration, it)
            }
            (Some(Declaration::TSModuleDeclaration(declaration)), _) => {
                self.namespace(declaration, it)
            }
            (Some(Declaration::TSImportEqualsDeclaration(import)), _) => {
                let value = self.text(import.module_reference.span());
                self.edits
                    .replace(import.span, format!("const {} = {value};", import.id.name));
            }
            (_, Statement::ImportDeclaration(import)) => self.import(import),
            (_, Statement::TSExportAssignment(export)) => {
                let head = Span::new(export.span.start, export.expression.span().start);
                self.edits.replace(head, "module.exports = ");
                self.visit_expression(&export.expression);
            }
            _ => walk::walk_statement(self, it),
        }
    }

    fn visit_export_specifier(&mut self, it: &ExportSpecifier<'a>) {
        if it.export_kind.is_type() {
            self.remove_item(it.span);
        }
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.refuse(it.span, "a decorator");
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_ts_type_annotation(&mut self, it: &TSTypeAnnotation<'a>) {
        self.edits.replace(it.span, "");
    }

    fn visit_ts_type_parameter_declaration(&mut self, it: &TSTypeParameterDeclaration<'a>) {
        self.edits.replace(it.span, "");
    }

    fn visit_ts_type_parameter_instantiation(&mut self, it: &TSTypeParameterInstantiation<'a>) {
        self.edits.replace(it.span, "");
    }

    fn visit_ts_this_parameter(&mut self, it: &TSThisParameter<'a>) {
        self.remove_item(it.span);
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.visit_expression(&it.expression);
        self.edits.remove(it.expression.span().end, it.span.end);
    }

    fn visit_ts_satisfies_expression(&mut self, it: &TSSatisfiesExpression<'a>) {
        self.visit_expression(&it.expression);
        self.edits.remove(it.expression.span().end, it.span.end);
    }

    fn visit_ts_non_null_expression(&mut self, it: &TSNonNullExpression<'a>) {
        self.visit_expression(&it.expression);
        self.edits.remove(it.expression.span().end, it.span.end);
    }

    fn visit_ts_type_assertion(&mut self, it: &TSTypeAssertion<'a>) {
        // Without brackets, an object would be taken for the block of an arrow function.
        self.edits
            .replace(Span::new(it.span.start, it.expression.span().start), "(");
        self.visit_expression(&it.expression);
        self.edits.insert(it.span.end, ")");
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if it.definite {
            self.remove_next('!', it.span.start);
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        self.remove_modifiers(it.span.start, it.pattern.span().start);
        if it.pattern.optional {
            self.remove_next('?', it.pattern.span().start);
        }
        walk::walk_formal_parameter(self, it);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        let head = self.text(Span::new(it.span.start, it.body.span.start));
        if it.r#abstract {
            let keyword = head.find("class").unwrap_or(0) as u32;
            self.remove_modifiers(it.span.start, it.span.start + keyword);
        }
        if let Some(first) = it.implements.first() {
            let before = &head[..(first.span.start - it.span.start) as usize];
            let keyword = before.rfind("implements").unwrap_or(0) as u32;
            self.edits
                .remove(it.span.start + keyword, it.body.span.start);
        }
        walk::walk_class(self, it);
    }

    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}

    fn visit_class_body(&mut self, it: &ClassBody<'a>) {
        if self.parameter_properties(it).is_none() {
            walk::walk_class_body(self, it);
        }
    }

    fn visit_class_element(&mut self, it: &ClassElement<'a>) {
        let (key, mark) = match it {
            _ if is_erased_element(it) => return self.edits.replace(it.span(), ";"),
            ClassElement::MethodDefinition(method) => (&method.key, method.optional.then_some('?')),
            ClassElement::PropertyDefinition(field) => {
                self.edits.end_with(self.file.text, field.span, ";");
                (
                    &field.key,
                    field
                        .optional
                        .then_some('?')
                        .or(field.definite.then_some('!')),
                )
            }
            ClassElement::AccessorProperty(field) => return self.refuse(field.span, "`accessor`"),
            _ => return walk::walk_class_element(self, it),
        };
        self.remove_modifiers(it.span().start, key.span().start);
        if let Some(mark) = mark {
            self.remove_next(mark, key.span().end);
        }
        walk::walk_class_element(self, it);
    }
}

/// Whether an element of a TypeScript class leaves no code. A field without a value would only
/// undo what a base class assigned.
pub fn is_erased_element(element: &ClassElement<'_>) -> bool {
    match element {
        ClassElement::MethodDefinition(method) => method.value.body.is_none(),
        ClassElement::PropertyDefinition(field) => {
            field.value.is_none()
                && !field.key.is_private_identifier()
                && field.decorators.is_empty()
        }
        ClassElement::TSIndexSignature(_) => true,
        _ => false,
    }
}
