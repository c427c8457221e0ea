//! Gives a probe to each run of statements that can be skipped.

use super::rewriter::{Position, Rewriter};
use crate::survey::{Kind, declaration_of, is_erased};
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use twinfuzz_side::Unmutated;

/// A table with more literals than this has no mutants. A package's has fewer, as nobody can judge
/// them.
const MOST_LITERALS: usize = 2048;
const MOST_PUBLISHED_LITERALS: usize = 256;
/// The usual names of a function whose call says that the code cannot be reached.
const NEVER_CALLED: [&str; 4] = ["absurd", "assertNever", "assertUnreachable", "unreachable"];
const LOG_LEVELS: [&str; 6] = ["debug", "error", "info", "log", "trace", "warn"];

fn is_never(annotation: &TSType<'_>) -> bool {
    matches!(annotation, TSType::TSNeverKeyword(_))
}

/// Whether the code says that it never runs, as `assertNever(x)` and `x satisfies never` do.
pub(super) fn is_impossible_value(value: &Expression<'_>) -> bool {
    let of_arguments = |arguments: &[Argument<'_>]| {
        arguments
            .iter()
            .filter_map(Argument::as_expression)
            .any(is_impossible_value)
    };
    match value.without_parentheses() {
        Expression::TSSatisfiesExpression(it) => is_never(&it.type_annotation),
        Expression::TemplateLiteral(it) => it.expressions.iter().any(is_impossible_value),
        Expression::NewExpression(it) => of_arguments(&it.arguments),
        Expression::CallExpression(call) => {
            let is_false =
                matches!(call.arguments.first(), Some(Argument::BooleanLiteral(it)) if !it.value);
            NEVER_CALLED
                .iter()
                .any(|name| call.callee.is_specific_id(name))
                || call.callee.is_specific_member_access("assert", "fail")
                || (call.callee.is_specific_id("assert") && is_false)
        }
        _ => false,
    }
}

/// Whether code that starts with this statement never runs.
pub(super) fn is_impossible(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.first().is_some_and(is_impossible),
        Statement::ExpressionStatement(it) => is_impossible_value(&it.expression),
        Statement::ReturnStatement(it) => it.argument.as_ref().is_some_and(is_impossible_value),
        Statement::ThrowStatement(it) => is_impossible_value(&it.argument),
        Statement::VariableDeclaration(it) => it.declarations.iter().any(|variable| {
            let annotation = variable.id.type_annotation.as_ref();
            annotation.is_some_and(|it| is_never(&it.type_annotation))
        }),
        _ => false,
    }
}

/// Whether a statement does something where it stands.
fn is_action(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::FunctionDeclaration(_) | Statement::EmptyStatement(_) => false,
        Statement::BlockStatement(block) => block.body.iter().any(is_action),
        other => !is_erased(other),
    }
}

fn is_logging(code: &Expression<'_>) -> bool {
    let Expression::CallExpression(call) = code else {
        return false;
    };
    let Expression::StaticMemberExpression(method) = &call.callee else {
        return call.callee.is_specific_id("debug");
    };
    let is_logger = match &method.object {
        Expression::StaticMemberExpression(field) => field.property.name == "logger",
        other => other.is_specific_id("logger"),
    };
    method.object.is_specific_id("console")
        || (is_logger && LOG_LEVELS.contains(&method.property.name.as_str()))
}

impl<'a> Rewriter<'_, 'a> {
    pub fn top_level(&mut self, index: usize, statement: &Statement<'a>) {
        let definitions = &self.file.survey.definitions;
        let first = definitions.partition_point(|it| it.statement < index);
        let own = definitions[first..]
            .iter()
            .take_while(|it| it.statement == index);
        let probe = self.file.first_probe + index as u32;
        let is_variable = matches!(
            declaration_of(statement),
            Some(Declaration::VariableDeclaration(_))
        );
        let holds_a_value = own.clone().any(|it| it.kind == Kind::Value);
        self.at = Position {
            statement: probe,
            is_loading: true,
            is_in_table: is_variable && holds_a_value,
            ..Position::default()
        };
        let name = own
            .clone()
            .find_map(|it| it.names.first().filter(|_| it.kind != Kind::Import));
        let name = match name {
            Some(name) if own.clone().all(|it| it.kind != Kind::Function) => name,
            _ => "<module>",
        };
        let is_function = matches!(
            declaration_of(statement),
            Some(Declaration::FunctionDeclaration(_))
        );
        if !is_function
            && !is_erased(statement)
            && !matches!(statement, Statement::ImportDeclaration(_))
        {
            self.begin_function(name, probe, true);
            self.edits
                .insert(statement.span().start, format!("$tf.statement({probe});"));
            let mut literals = 0;
            for definition in own {
                literals += definition.shallow.constants.len();
                // A statement that exports several things is not read as a whole.
                if definition.kind != Kind::Import {
                    self.note_reads(&definition.shallow);
                }
            }
            let is_published = self.file.package.is_some();
            if literals
                > if is_published {
                    MOST_PUBLISHED_LITERALS
                } else {
                    MOST_LITERALS
                }
            {
                self.add_blind_spot(Unmutated::LargeTable, name, statement.span());
                self.at.is_unmutated = true;
            }
        }
        self.visit_statement(statement);
    }

    /// Starts a block with the first of `statements`, and gives the code of its probe.
    fn begin_block(&mut self, statements: &[Statement<'a>]) -> String {
        self.at.probe = self.new_probe();
        self.list_block(statements);
        format!("$tf.hit({});", self.at.probe)
    }

    pub fn list_block(&mut self, statements: &[Statement<'a>]) {
        let mut actions = statements.iter().filter(|it| is_action(it));
        let Some(first) = actions.next() else {
            return;
        };
        if let (Statement::BlockStatement(block), None) = (first, actions.clone().next()) {
            return self.list_block(&block.body);
        }
        self.at.is_impossible |= is_impossible(first);
        self.add_block(
            first
                .span()
                .merge(actions.next_back().unwrap_or(first).span()),
            false,
        );
    }

    /// Rewrites a list of statements. After one that may jump away, the rest is a block by itself.
    pub fn statements(&mut self, statements: &[Statement<'a>]) {
        self.scoped(|this| {
            let mut may_have_jumped = false;
            for (index, statement) in statements.iter().enumerate() {
                if may_have_jumped && is_action(statement) {
                    may_have_jumped = false;
                    let is_dead = statements[index - 1].is_jump_statement();
                    // A `break` after a `return` is there for the look of it.
                    this.at.is_impossible |= is_dead;
                    let probe = this.begin_block(&statements[index..]);
                    this.edits.insert(statement.span().start, probe);
                }
                let jumps = this.jumps;
                this.visit_statement(statement);
                may_have_jumped |= this.jumps > jumps;
            }
        });
    }

    /// Rewrites the body of an `if`, an `else`, a loop or a `catch`.
    pub fn branch(&mut self, body: &Statement<'a>) {
        self.scoped(|this| {
            let probe = this.begin_block(std::slice::from_ref(body));
            this.edits.insert(body.span().start, format!("{{{probe}"));
            this.visit_statement(body);
            this.edits.insert(body.span().end, "}");
        });
    }

    pub fn catch(&mut self, clause: &CatchClause<'a>) {
        self.scoped(|this| {
            let probe = this.begin_block(&clause.body.body);
            this.edits.insert(clause.body.span.start + 1, probe);
            this.statements(&clause.body.body);
        });
    }

    pub fn statement(&mut self, statement: &Statement<'a>) {
        let span = statement.span();
        self.edits.realign(span.start);
        let is_enum = matches!(
            declaration_of(statement),
            Some(Declaration::TSEnumDeclaration(_))
        );
        if is_enum || is_erased(statement) {
            return;
        }
        self.jumps += usize::from(statement.is_jump_statement());
        self.scoped(|this| {
            this.at.around = span;
            match statement {
                Statement::IfStatement(it) => this.if_statement(it),
                Statement::SwitchStatement(it) => this.switch(it),
                Statement::WhileStatement(it) => {
                    this.loop_condition(&it.test, &it.body);
                    this.branch(&it.body);
                }
                Statement::DoWhileStatement(it) => {
                    this.branch(&it.body);
                    this.loop_condition(&it.test, &it.body);
                }
                Statement::ForStatement(it) => {
                    it.init
                        .iter()
                        .for_each(|it| this.visit_for_statement_init(it));
                    it.test
                        .iter()
                        .for_each(|test| this.loop_condition(test, &it.body));
                    it.update.iter().for_each(|it| this.visit_expression(it));
                    this.branch(&it.body);
                }
                Statement::ForOfStatement(it) => this.each(&it.left, &it.right, &it.body),
                Statement::ForInStatement(it) => this.each(&it.left, &it.right, &it.body),
                Statement::ThrowStatement(it) => this.message(&it.argument),
                Statement::ExpressionStatement(it) => {
                    this.at.is_unmutated |= is_logging(&it.expression);
                    this.disable(it);
                    this.visit_expression(&it.expression);
                }
                other => walk::walk_statement(this, other),
            }
        });
        // Without it, a bracket that now starts the next line would continue this statement.
        let needs_end = match (declaration_of(statement), statement) {
            (Some(declaration), _) => matches!(declaration, Declaration::VariableDeclaration(_)),
            (_, Statement::ExportDefaultDeclaration(_) | Statement::ExpressionStatement(_)) => true,
            (_, other) => other.is_jump_statement(),
        };
        if needs_end && !self.text(span).ends_with(';') {
            self.edits.insert(span.end, ";");
        }
    }

    fn each(&mut self, left: &ForStatementLeft<'a>, right: &Expression<'a>, body: &Statement<'a>) {
        self.visit_for_statement_left(left);
        self.visit_expression(right);
        self.branch(body);
    }

    fn loop_condition(&mut self, test: &Expression<'a>, body: &Statement<'a>) {
        self.condition(test, &[(false, Some(body.span()))]);
    }

    fn if_statement(&mut self, it: &IfStatement<'a>) {
        let otherwise = it.alternate.as_ref();
        let only_logs = |branch: &Statement<'_>| {
            let statements = match branch {
                Statement::BlockStatement(block) => &block.body[..],
                other => std::slice::from_ref(other),
            };
            statements.iter().all(
                |it| matches!(it, Statement::ExpressionStatement(it) if is_logging(&it.expression)),
            )
        };
        // A mutant that only skips a branch which never runs changes nothing.
        let mut forced = Vec::new();
        if !otherwise.is_some_and(is_impossible) {
            forced.push((true, otherwise.map(GetSpan::span)));
        }
        if !is_impossible(&it.consequent) {
            forced.push((false, Some(it.consequent.span())));
        }
        self.scoped(|this| {
            this.at.is_unmutated |= only_logs(&it.consequent) && otherwise.is_none_or(only_logs);
            this.at.is_unmutated |= is_impossible(&it.consequent);
            this.condition(&it.test, &forced);
        });
        self.branch(&it.consequent);
        match otherwise {
            Some(otherwise) => self.branch(otherwise),
            None => {
                let probe = self.new_probe();
                self.edits
                    .insert(it.span.end, format!("else $tf.hit({probe});"));
            }
        }
    }

    fn switch(&mut self, it: &SwitchStatement<'a>) {
        let site = self.new_site();
        self.wrap(&it.discriminant, &format!("$tf.subject({site},("), "))");
        for (index, case) in it.cases.iter().enumerate() {
            if let Some(test) = &case.test {
                self.edits
                    .insert(test.span().start, format!("$tf.sought({site},\"equal\",("));
                self.scoped(|this| {
                    // Labels that lead on to `default` choose what it would.
                    let mut same = it.cases[index..].iter();
                    let last = same.find(|it| it.test.is_none() || !it.consequent.is_empty());
                    this.at.is_unmutated |= last.is_none_or(|it| it.test.is_none());
                    this.at.around = test.span();
                    this.arm(test, case.span);
                });
                self.edits.insert(test.span().end, "))");
            }
            self.scoped(|this| {
                let probe = this.begin_block(&case.consequent);
                let start = case
                    .consequent
                    .first()
                    .map_or(case.span.end, |it| it.span().start);
                this.edits.insert(start, probe);
                this.statements(&case.consequent);
            });
        }
    }
}
