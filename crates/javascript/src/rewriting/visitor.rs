//! Leads the walk over a file's tree to the [`Rewriter`]'s method for each kind of node.

use super::Routine;
use super::rewriter::Rewriter;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::ScopeFlags;

impl<'a> Visit<'a> for Rewriter<'_, 'a> {
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, Statement<'a>>) {
        self.statements(it);
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        self.statement(it);
    }

    fn visit_catch_clause(&mut self, it: &CatchClause<'a>) {
        self.catch(it);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.expression(it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.call(it);
    }

    fn visit_computed_member_expression(&mut self, it: &ComputedMemberExpression<'a>) {
        self.lookup(it);
    }

    fn visit_assignment_pattern(&mut self, it: &AssignmentPattern<'a>) {
        self.default(it);
    }

    fn visit_binding_property(&mut self, it: &BindingProperty<'a>) {
        self.visit_binding_pattern(&it.value);
    }

    fn visit_assignment_target_property_property(
        &mut self,
        it: &AssignmentTargetPropertyProperty<'a>,
    ) {
        self.visit_assignment_target_maybe_default(&it.binding);
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        let around = std::mem::replace(&mut self.at.around, it.span);
        if it.computed {
            self.visit_property_key(&it.key);
        }
        self.name(&it.value, &it.key.name().unwrap_or_default());
        self.naming.is_method = it.method || it.kind != PropertyKind::Init;
        self.visit_expression(&it.value);
        self.at.around = around;
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        let it = self.alloc(it);
        self.visit_binding_pattern(&it.id);
        if let Some(value) = &it.init {
            self.name(value, &it.id.get_identifier_name().unwrap_or(Atom::empty()));
            self.naming.declared = it.id.type_annotation.as_ref().map(|it| &it.type_annotation);
            self.visit_expression(value);
        }
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.class(self.alloc(it));
    }

    fn visit_function(&mut self, it: &Function<'a>, _: ScopeFlags) {
        let it = self.alloc(it);
        let Some(body) = &it.body else { return };
        let routine = Routine {
            span: it.span,
            generics: it.type_parameters.as_deref(),
            parameters: &it.params,
            result: it.return_type.as_ref().map(|it| &it.type_annotation),
            body,
            is_concise: false,
            is_generator: it.generator,
            declared: None,
        };
        self.routine(routine, it.id.as_ref());
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        let it = self.alloc(it);
        let routine = Routine {
            span: it.span,
            generics: it.type_parameters.as_deref(),
            parameters: &it.params,
            result: it.return_type.as_ref().map(|it| &it.type_annotation),
            body: &it.body,
            is_concise: it.expression,
            is_generator: false,
            declared: None,
        };
        self.routine(routine, None);
    }

    fn visit_tagged_template_expression(&mut self, it: &TaggedTemplateExpression<'a>) {
        // The tag is given the pieces of the text, so those must stay as they are.
        self.visit_expression(&it.tag);
        walk::walk_template_literal(self, &it.quasi);
    }
}
