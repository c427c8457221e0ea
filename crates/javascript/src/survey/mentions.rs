//! Gathers the names and literals in a piece of code. Types are skipped, as they never run.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::ScopeFlags;
use std::collections::BTreeSet;
use twinfuzz_value::Value;

/// The methods by which the standard collections change themselves.
const CHANGING_METHODS: &str =
    "add clear copyWithin delete fill pop push reverse set shift sort splice unshift";
/// The functions of `Object` that change their first argument.
const CHANGING_FUNCTIONS: [&str; 3] = ["assign", "defineProperty", "defineProperties"];
const LARGEST_SAFE_INTEGER: f64 = ((1u64 << f64::MANTISSA_DIGITS) - 1) as f64;

#[derive(Clone, Default)]
pub struct Mentions {
    pub names: BTreeSet<String>,
    /// Each `object.property`. The object is empty unless it is a name, `this` or `module.exports`.
    pub members: BTreeSet<(String, String)>,
    /// The names that it assigns to, or whose objects it changes.
    pub changed: BTreeSet<String>,
    /// The fields of `this` that it assigns to, in order.
    pub assigned_fields: Vec<String>,
    /// The specifiers of `require(…)`.
    pub required: BTreeSet<String>,
    /// The specifiers of `import(…)`.
    pub imported: BTreeSet<String>,
    /// The classes whose objects it throws.
    pub errors: BTreeSet<String>,
    pub constants: Vec<Value>,
    pub patterns: Vec<String>,
    /// Whether it has `object[key]` or `key in object`.
    pub looks_up_keys: bool,
    /// Whether the code of inner functions counts.
    is_deep: bool,
}

impl Mentions {
    /// For the code that runs at once, without that of the functions which it defines.
    pub fn shallow() -> Self {
        Self::default()
    }

    pub fn deep() -> Self {
        Self {
            is_deep: true,
            ..Self::default()
        }
    }

    /// Adds a function's own code. Its parameters hide whatever else has their names.
    pub fn with_function(
        mut self,
        parameters: &FormalParameters<'_>,
        body: &FunctionBody<'_>,
    ) -> Self {
        self.visit_formal_parameters(parameters);
        self.visit_function_body(body);
        let bound = parameters.iter_bindings();
        for name in bound.flat_map(BindingPattern::get_binding_identifiers) {
            self.names.remove(name.name.as_str());
        }
        self
    }

    pub fn properties(&self) -> impl Iterator<Item = &String> {
        self.members.iter().map(|(_, property)| property)
    }

    fn add_number(&mut self, number: f64) {
        let is_whole = number.fract() == 0.0 && number.abs() <= LARGEST_SAFE_INTEGER;
        self.constants.push(match is_whole {
            true => Value::Int(number as i128),
            false => Value::Float(number),
        });
    }

    fn note_change(&mut self, target: &Expression<'_>) {
        self.changed.extend(root_of(target).map(str::to_owned));
    }
}

pub fn is_function(expression: &Expression<'_>) -> bool {
    expression.get_inner_expression().is_function()
}

/// The name that `a.b[c]` starts with.
fn root_of<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression.get_inner_expression() {
        Expression::Identifier(name) => Some(name.name.as_str()),
        other => root_of(other.as_member_expression()?.object()),
    }
}

/// The value of arithmetic on literals, such as `24 * 60` or `-1`.
fn folded(expression: &Expression<'_>) -> Option<f64> {
    match expression.get_inner_expression() {
        Expression::NumericLiteral(number) => Some(number.value),
        Expression::UnaryExpression(it) if it.operator == UnaryOperator::UnaryNegation => {
            Some(-folded(&it.argument)?)
        }
        Expression::BinaryExpression(it) => {
            let right = folded(&it.right)?;
            let left = folded(&it.left)?;
            match it.operator {
                BinaryOperator::Addition => Some(left + right),
                BinaryOperator::Subtraction => Some(left - right),
                BinaryOperator::Multiplication => Some(left * right),
                BinaryOperator::Exponential => Some(left.powf(right)),
                BinaryOperator::ShiftLeft => Some(left * right.exp2()),
                _ => None,
            }
        }
        _ => None,
    }
}

impl<'a> Visit<'a> for Mentions {
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}
    fn visit_ts_interface_declaration(&mut self, _: &TSInterfaceDeclaration<'a>) {}

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if self.is_deep {
            walk::walk_function(self, it, flags);
        }
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        if self.is_deep {
            walk::walk_arrow_function_expression(self, it);
        }
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.names.insert(it.name.into());
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        let object = match it.object.get_inner_expression() {
            Expression::Identifier(name) => name.name.as_str(),
            Expression::ThisExpression(_) => "this",
            other if other.is_specific_member_access("module", "exports") => "exports",
            _ => "",
        };
        self.members
            .insert((object.into(), it.property.name.into()));
        self.visit_expression(&it.object);
    }

    fn visit_computed_member_expression(&mut self, it: &ComputedMemberExpression<'a>) {
        self.looks_up_keys |= !it.expression.is_literal();
        walk::walk_computed_member_expression(self, it);
    }

    fn visit_binary_expression(&mut self, it: &BinaryExpression<'a>) {
        self.looks_up_keys |= it.operator == BinaryOperator::In;
        walk::walk_binary_expression(self, it);
    }

    fn visit_binding_property(&mut self, it: &BindingProperty<'a>) {
        let name = it.key.static_name();
        self.members
            .extend(name.map(|it| (String::new(), it.into())));
        walk::walk_binding_property(self, it);
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        // The keys of a table are what inputs must be to find something in it.
        if let PropertyKey::StaticIdentifier(key) = &it.key {
            self.constants.push(Value::Text(key.name.into()));
        }
        walk::walk_object_property(self, it);
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        if let Some(member) = it.as_member_expression() {
            self.note_change(member.object());
            if let (Expression::ThisExpression(_), Some(field)) =
                (member.object(), member.static_property_name())
            {
                self.assigned_fields.push(field.into());
            }
        } else if let SimpleAssignmentTarget::AssignmentTargetIdentifier(name) = it {
            self.changed.insert(name.name.into());
        }
        walk::walk_simple_assignment_target(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        let first = it.arguments.first().and_then(Argument::as_expression);
        if let Some(Expression::StringLiteral(specifier)) = first
            && it.callee.is_specific_id("require")
        {
            self.required.insert(specifier.value.into());
            return;
        }
        if let Some(member) = it.callee.get_member_expr()
            && let Some(method) = member.static_property_name()
        {
            if member.object().is_specific_id("Object") && CHANGING_FUNCTIONS.contains(&method) {
                first.into_iter().for_each(|it| self.note_change(it));
            } else if CHANGING_METHODS.split(' ').any(|it| it == method) {
                self.note_change(member.object());
            }
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        match &it.source {
            Expression::StringLiteral(specifier) => {
                _ = self.imported.insert(specifier.value.into())
            }
            _ => walk::walk_import_expression(self, it),
        }
    }

    fn visit_throw_statement(&mut self, it: &ThrowStatement<'a>) {
        if let Expression::NewExpression(new) = it.argument.get_inner_expression()
            && let Expression::Identifier(class) = &new.callee
        {
            self.errors.insert(class.name.into());
        }
        walk::walk_throw_statement(self, it);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::StringLiteral(text) => self.constants.push(Value::Text(text.value.into())),
            Expression::BigIntLiteral(number) => {
                self.constants.extend(number.value.parse().map(Value::Int));
            }
            Expression::TemplateLiteral(template) => {
                let texts = template.quasis.iter().filter_map(|it| it.value.cooked);
                let texts = texts.filter(|text| !text.is_empty());
                self.constants
                    .extend(texts.map(|it| Value::Text(it.into())));
            }
            Expression::RegExpLiteral(literal) => {
                let ignores_case = literal.regex.flags.contains(RegExpFlags::I);
                let flags = if ignores_case { "(?i)" } else { "" };
                self.patterns
                    .push(format!("{flags}{}", literal.regex.pattern.text));
            }
            Expression::NewExpression(new) if new.callee.is_specific_id("RegExp") => {
                if let Some(Argument::StringLiteral(pattern)) = new.arguments.first() {
                    self.patterns.push(pattern.value.into());
                }
            }
            Expression::ParenthesizedExpression(_) => {}
            other => folded(other).into_iter().for_each(|it| self.add_number(it)),
        }
        walk::walk_expression(self, it);
    }
}
