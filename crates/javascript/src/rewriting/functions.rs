//! Rewrites functions and classes, and decides which are functions of the inventory.
//!
//! One at the top of a file is. A closure is a block of the function or table that holds it, so that
//! it is a gap if that was entered and the closure never ran.

use super::Routine;
use super::rewriter::{Naming, Rewriter};
use super::strip::is_erased_element;
use crate::survey::{Mentions, is_function};
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

impl<'a> Rewriter<'_, 'a> {
    /// Gives `value` its name, if it is a function or a class.
    pub fn name(&mut self, value: &Expression<'a>, name: &str) {
        self.naming = Naming {
            start: value.get_inner_expression().span().start,
            name: name.to_owned(),
            ..Naming::default()
        };
    }

    fn naming_of(&mut self, span: Span, own: Option<&BindingIdentifier<'a>>) -> Naming<'a> {
        let mut naming = std::mem::take(&mut self.naming);
        if naming.start != span.start {
            naming = Naming::default();
        }
        if let Some(own) = own.filter(|_| matches!(&*naming.name, "" | "exports")) {
            naming.name = own.name.into();
        }
        naming
    }

    /// The comment by which `guest/targets.mjs` tells where a function or class was defined.
    fn marker(&self, span: Span) -> String {
        format!(" /*$tf:{}:{}*/", self.index, span.start)
    }

    pub fn routine(&mut self, mut routine: Routine<'a>, own: Option<&BindingIdentifier<'a>>) {
        let naming = self.naming_of(routine.span, own);
        routine.declared = naming.declared;
        self.out
            .routines
            .insert((self.index, routine.span.start), routine);
        let jumps = self.jumps;
        self.scoped(|this| {
            let probe = this.new_probe();
            let is_wrapper = this.wrappers.contains(&routine.span.start);
            let is_entry = this.at.is_in_table && !naming.is_method;
            let is_own = this.at.is_loading && !is_wrapper && !is_entry;
            if is_own {
                let name = if naming.name.is_empty() {
                    "<function>"
                } else {
                    &naming.name
                };
                this.begin_function(name, probe, false);
                if let Some(function) = this.current_function() {
                    function.is_public_method = naming.is_public;
                }
            } else if is_entry
                && !is_wrapper
                && let Some(function) = this.current_function()
            {
                function.is_table = false;
            }
            this.at.probe = probe;
            this.at.is_loading = is_wrapper;
            this.at.is_in_table = false;
            this.at.is_in_chain = false;
            this.at.is_message = false;
            if this.is_listed {
                this.note_reads(
                    &Mentions::shallow().with_function(routine.parameters, routine.body),
                );
            }
            this.visit_formal_parameters(routine.parameters);
            this.body(&routine, is_own && !naming.has_no_result);
        });
        self.jumps = jumps;
    }

    fn body(&mut self, routine: &Routine<'a>, may_replace: bool) {
        let body = routine.body;
        let marker = self.marker(routine.span);
        let probe = self.at.probe;
        let constants = if may_replace {
            self.constant_bodies(routine)
        } else {
            Vec::new()
        };
        if let (true, [Statement::ExpressionStatement(it)]) =
            (routine.is_concise, &body.statements[..])
        {
            self.add_block(it.expression.span(), true);
            self.at.around = it.span;
            let choices =
                String::from_iter(constants.iter().map(|(on, value)| format!("{on}?{value}:")));
            self.wrap(
                &it.expression,
                &format!("($tf.hit({probe}),{choices}"),
                &format!("{marker})"),
            );
            return;
        }
        let returns = constants
            .iter()
            .map(|(on, value)| format!("if({on})return {value};"));
        let start = body
            .directives
            .last()
            .map_or(body.span.start + 1, |it| it.span.end);
        self.edits.insert(
            start,
            format!(";$tf.hit({probe});{}", String::from_iter(returns)),
        );
        self.list_block(&body.statements);
        self.statements(&body.statements);
        self.edits.insert(body.span.end - 1, marker);
    }

    pub fn class(&mut self, class: &'a Class<'a>) {
        let naming = self.naming_of(class.span, class.id.as_ref());
        self.out
            .classes
            .insert((self.index, class.span.start), class);
        self.scoped(|this| {
            this.at.class = naming.name;
            let base = class.super_class.as_ref();
            let is_error = base.is_some_and(|it| this.text(it.span()).ends_with("Error"));
            base.iter().for_each(|it| this.visit_expression(it));
            for element in &class.body.body {
                if is_erased_element(element) {
                    continue;
                }
                this.scoped(|this| {
                    // Making an error only gives it its name, its message and its fields.
                    let kind = element.method_definition_kind();
                    this.at.is_unmutated |= is_error && kind.is_none_or(|it| it.is_constructor());
                    this.element(element);
                });
            }
        });
        self.edits
            .insert(class.span.end - 1, self.marker(class.span));
    }

    fn element(&mut self, element: &ClassElement<'a>) {
        let key = element.property_key();
        let own = key
            .and_then(PropertyKey::name)
            .unwrap_or("<computed>".into());
        let is_public = element
            .accessibility()
            .is_none_or(|it| it == TSAccessibility::Public)
            && !key.is_some_and(PropertyKey::is_private_identifier)
            && !own.starts_with('_');
        let mut naming = Naming {
            name: format!("{}.{own}", self.at.class),
            is_method: true,
            is_public,
            ..Naming::default()
        };
        match element {
            ClassElement::MethodDefinition(method) => {
                naming.start = method.value.span.start;
                naming.has_no_result = method.kind.is_constructor() || method.kind.is_set();
                naming.is_public &= !method.kind.is_constructor();
                self.naming = naming;
                self.visit_function(&method.value, method.kind.scope_flags());
            }
            ClassElement::PropertyDefinition(field) => match &field.value {
                Some(value) if is_function(value) => {
                    naming.start = value.get_inner_expression().span().start;
                    self.naming = naming;
                    self.visit_expression(value);
                }
                Some(value) => self.initializer(value, &naming.name, field.span),
                None => {}
            },
            other => walk::walk_class_element(self, other),
        }
    }

    /// Rewrites a default or the value of a field. It is a table, which is entered when it is used.
    pub fn initializer(&mut self, value: &Expression<'a>, name: &str, around: Span) {
        self.scoped(|this| {
            let probe = this.new_probe();
            this.begin_function(name, probe, true);
            this.at.is_loading = false;
            this.at.around = around;
            let mut mentions = Mentions::shallow();
            mentions.visit_expression(value);
            this.note_reads(&mentions);
            this.wrap(value, &format!("($tf.hit({probe}),"), ")");
        });
    }

    pub fn default(&mut self, pattern: &AssignmentPattern<'a>) {
        self.visit_binding_pattern(&pattern.left);
        let function = self.current_function().map(|it| it.local_name().to_owned());
        let own = pattern
            .left
            .get_identifier_name()
            .map_or("default", |it| it.as_str());
        let name = format!("{}.{own}", function.unwrap_or_default());
        self.initializer(&pattern.right, &name, pattern.span);
    }

    /// Notes a function that is called where it is defined, and those that it is given. On loading,
    /// that is how a table is made and how a bundler wraps a whole file.
    pub fn note_wrappers(&mut self, call: &CallExpression<'a>) {
        let mut callee = call.callee.get_inner_expression();
        if let Expression::StaticMemberExpression(member) = callee {
            callee = member.object.get_inner_expression();
        }
        if self.at.is_loading && callee.is_function() {
            let arguments = call.arguments.iter().filter_map(Argument::as_expression);
            let all = arguments
                .map(Expression::get_inner_expression)
                .chain([callee]);
            self.wrappers.extend(all.map(|it| it.span().start));
        }
    }
}
