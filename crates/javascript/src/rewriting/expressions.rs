//! Gives a probe to each operand that can be skipped, and logs what is compared or sought.

use super::rewriter::Rewriter;
use super::statements::is_impossible_value;
use crate::survey::is_function;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use twinfuzz_side::Unmutated;

/// The methods that look for their first argument, by its relation to a text that they look in.
const SEARCHES: [(&str, &str); 4] = [
    ("prefix", "startsWith"),
    ("suffix", "endsWith"),
    ("equal", "delete get has hasOwnProperty localeCompare"),
    (
        "contains",
        "exec includes indexOf lastIndexOf match matchAll replace replaceAll search split test",
    ),
];
const FILE_READERS: [&str; 2] = ["readFile", "readFileSync"];
/// The functions and classes that run code which is not in the project's files.
const CODE_RUNNERS: &str = "eval execFile execFileSync execSync Function require runInContext \
    runInNewContext runInThisContext spawn spawnSync Worker";

fn is_error_class(callee: &Expression<'_>) -> bool {
    let class = callee.get_identifier_reference();
    let class = class.filter(|it| it.name.starts_with(char::is_uppercase));
    class.is_some_and(|it| it.name.ends_with("Error") || it.name.ends_with("Exception"))
}

pub(super) fn is_text(value: &Expression<'_>) -> bool {
    match value.get_inner_expression() {
        Expression::StringLiteral(_) | Expression::TemplateLiteral(_) => true,
        Expression::ConditionalExpression(it) => is_text(&it.consequent) || is_text(&it.alternate),
        Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
            is_text(&it.right) || is_text(&it.left)
        }
        _ => false,
    }
}

/// Whether evaluating it once more, to log its keys, is as good as certain to change nothing.
fn is_plain_place(value: &Expression<'_>) -> bool {
    match value {
        Expression::Identifier(_) | Expression::ThisExpression(_) => true,
        Expression::StaticMemberExpression(it) => !it.optional && is_plain_place(&it.object),
        Expression::PrivateFieldExpression(it) => !it.optional && is_plain_place(&it.object),
        _ => false,
    }
}

impl<'a> Rewriter<'_, 'a> {
    pub fn wrap(&mut self, value: &Expression<'a>, before: &str, after: &str) {
        self.edits.insert(value.span().start, before);
        self.visit_expression(value);
        self.edits.insert(value.span().end, after);
    }

    pub fn expression(&mut self, value: &Expression<'a>) {
        if self.literal(value) {
            return;
        }
        let around = std::mem::replace(&mut self.at.around, value.span());
        match value {
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::LogicalExpression(it) => self.logical(it),
            Expression::ConditionalExpression(it) => self.conditional(it),
            Expression::UnaryExpression(it) => self.unary(it),
            Expression::UpdateExpression(it) => self.update(it),
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::TemplateLiteral(it) => self.template(it),
            Expression::NewExpression(it) => self.construction(it),
            Expression::ChainExpression(it) => self.scoped(|this| {
                this.at.is_in_chain = true;
                walk::walk_chain_expression(this, it);
            }),
            Expression::ImportExpression(it) if it.source.is_string_literal() => {}
            Expression::ImportExpression(it) => {
                self.add_blind_spot(Unmutated::Unprobed, "import(…)", it.span);
            }
            other => walk::walk_expression(self, other),
        }
        self.at.around = around;
    }

    fn operand(&mut self, value: &Expression<'a>) {
        self.scoped(|this| {
            this.at.probe = this.new_probe();
            this.at.is_impossible |= is_impossible_value(value);
            this.add_block(value.without_parentheses().span(), true);
            this.wrap(value, &format!("($tf.hit({}),", this.at.probe), ")");
        });
    }

    fn conditional(&mut self, it: &ConditionalExpression<'a>) {
        let skipped = [(true, &it.alternate), (false, &it.consequent)].into_iter();
        let possible = skipped.filter(|(_, arm)| !is_impossible_value(arm));
        let forced = possible.map(|(value, arm)| (value, Some(arm.without_parentheses().span())));
        self.condition(&it.test, &Vec::from_iter(forced));
        self.operand(&it.consequent);
        self.operand(&it.alternate);
    }

    fn logical(&mut self, it: &LogicalExpression<'a>) {
        let Some(mutant) = self.swapped_logic(it) else {
            self.visit_expression(&it.left);
            return self.operand(&it.right);
        };
        let is_or = it.operator == LogicalOperator::Or;
        self.edits
            .insert(it.span.start, format!("($tf.decides({mutant},{is_or},"));
        self.visit_expression(&it.left);
        self.edits
            .replace(between(&it.left, &it.right), ")?$tf.kept:");
        self.operand(&it.right);
        self.edits.insert(it.span.end, ")");
    }

    fn binary(&mut self, it: &BinaryExpression<'a>) {
        let symbol = it.operator.as_str();
        let choices = self.other_operators(it);
        let is_logged =
            it.operator.is_equality() || it.operator.is_compare() || it.operator.is_in();
        if choices.is_empty() && !is_logged {
            return walk::walk_binary_expression(self, it);
        }
        let site = self.new_site();
        self.edits.insert(
            it.span.start,
            format!("({choices}$tf[\"{symbol}\"])({site},"),
        );
        self.visit_expression(&it.left);
        self.edits.replace(between(&it.left, &it.right), ",");
        self.wrap(&it.right, "", ")");
    }

    fn assignment(&mut self, it: &AssignmentExpression<'a>) {
        let ending = self.other_assignment(it);
        self.visit_assignment_target(&it.left);
        let target = self.text(it.left.span());
        let name = target.replace("prototype.", "").replace("module.", "");
        self.name(&it.right, name.strip_prefix("exports.").unwrap_or(&name));
        if it.operator.is_logical() {
            self.operand(&it.right);
        } else {
            self.visit_expression(&it.right);
        }
        self.edits.insert(it.span.end, ending);
    }

    /// Rewrites what is thrown or given to an error, whose text no outcome shows.
    pub fn message(&mut self, value: &Expression<'a>) {
        self.scoped(|this| {
            this.at.is_message = true;
            this.at.is_unmutated |= is_text(value);
            this.visit_expression(value);
        });
    }

    fn error(&mut self, span: Span, callee: &Expression<'a>, arguments: &[Argument<'a>]) {
        // This tells it from a `TypeError` that the engine throws.
        let is_marked = ["TypeError", "ReferenceError"]
            .iter()
            .any(|it| callee.is_specific_id(it));
        if is_marked {
            self.edits.insert(span.start, "$tf.intended(");
        }
        self.visit_expression(callee);
        for argument in arguments {
            match argument.as_expression() {
                Some(value) => self.message(value),
                None => self.visit_argument(argument),
            }
        }
        if is_marked {
            self.edits.insert(span.end, ")");
        }
    }

    fn note_foreign_code(&mut self, callee: &Expression<'a>) {
        let text = self.text(callee.span());
        let name = match callee {
            Expression::StaticMemberExpression(it)
                if it.property.name.contains(char::is_uppercase) =>
            {
                it.property.name.as_str()
            }
            _ => text,
        };
        if text.starts_with("WebAssembly.") || CODE_RUNNERS.split(' ').any(|it| it == name) {
            self.add_blind_spot(Unmutated::Unprobed, &format!("{text}(…)"), callee.span());
        }
    }

    fn construction(&mut self, it: &NewExpression<'a>) {
        self.note_foreign_code(&it.callee);
        if self.at.is_message || is_error_class(&it.callee) {
            self.error(it.span, &it.callee, &it.arguments);
        } else {
            walk::walk_new_expression(self, it);
        }
    }

    pub fn call(&mut self, call: &CallExpression<'a>) {
        let name = call.callee_name().unwrap_or_default();
        if call.common_js_require().is_some() {
            return;
        }
        self.note_foreign_code(&call.callee);
        if FILE_READERS.contains(&name) {
            self.add_blind_spot(Unmutated::File, name, call.span);
        }
        if self.at.is_message || is_error_class(&call.callee) {
            return self.error(call.span, &call.callee, &call.arguments);
        }
        self.note_wrappers(call);
        let Expression::StaticMemberExpression(member) = &call.callee else {
            return walk::walk_call_expression(self, call);
        };
        let mut arguments = call.arguments.iter();
        let is_on_object = member.object.is_specific_id("Object") && name == "hasOwn";
        let search = SEARCHES
            .iter()
            .find(|(_, names)| names.split(' ').any(|it| it == name));
        let can_wrap = !self.at.is_in_chain && !member.object.is_super();
        let first = call.arguments.first().and_then(Argument::as_expression);
        let second = call.arguments.get(1).and_then(Argument::as_expression);
        match (search, first, second) {
            (Some((relation, _)), Some(sought), _) if can_wrap => {
                self.search(&member.object, sought, relation, |this| {
                    this.swap_method(call, member)
                });
                arguments.next();
            }
            (_, Some(subject), Some(sought)) if is_on_object => {
                self.search(subject, sought, "equal", |_| {});
                arguments.nth(1);
            }
            _ => {
                self.visit_expression(&member.object);
                self.swap_method(call, member);
            }
        }
        self.scoped(|this| {
            this.at.is_in_chain = false;
            this.at.is_comparator =
                matches!(name, "sort" | "toSorted") && first.is_some_and(is_function);
            arguments.for_each(|argument| this.visit_argument(argument));
        });
    }

    /// Logs a search. `between` rewrites what stands between its two parts.
    fn search(
        &mut self,
        subject: &Expression<'a>,
        sought: &Expression<'a>,
        relation: &str,
        between: impl FnOnce(&mut Self),
    ) {
        let site = self.new_site();
        self.wrap(subject, &format!("$tf.subject({site},"), ")");
        between(self);
        self.wrap(sought, &format!("$tf.sought({site},\"{relation}\","), ")");
    }

    pub fn lookup(&mut self, it: &ComputedMemberExpression<'a>) {
        self.visit_expression(&it.object);
        let is_index = matches!(
            it.expression,
            Expression::BinaryExpression(_) | Expression::UpdateExpression(_)
        );
        if is_index || it.expression.is_literal() || !is_plain_place(&it.object) {
            return self.visit_expression(&it.expression);
        }
        let (site, object) = (self.new_site(), self.text(it.object.span()));
        self.wrap(
            &it.expression,
            &format!("$tf.key({site},$tf.tracing&&{object},("),
            "))",
        );
    }
}

/// The operator between two operands, with the space around it.
pub(super) fn between(left: &impl GetSpan, right: &impl GetSpan) -> Span {
    Span::new(left.span().end, right.span().start)
}
