//! Finds what a function does beside its result and its arguments, and the values that it tests
//! an argument for. No outcome shows the first, and a form may have no place for the second.

use super::form::Form;
use super::{Binding, Returned, member};
use crate::ast::Node;
use crate::program::Definition;
use std::collections::BTreeSet;
use twinfuzz_value::Unseen;

/// The functions that the macro `errno` calls: glibc's and musl's, and Apple's.
const ERRNO_FUNCTIONS: [&str; 2] = ["__errno_location", "__error"];
const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

/// `reached` are the definitions that the function can reach, itself among them.
pub fn of(binding: &Binding<'_>, reached: &[Definition<'_>], has_partner: bool) -> Vec<Unseen> {
    let mut all = Vec::from_iter(errno(binding, reached, has_partner));
    all.extend(unread_variables(reached));
    all.extend(more_than_booleans(binding));
    all
}

/// The target and the value of each plain assignment.
fn assignments(code: &Node) -> impl Iterator<Item = (&Node, &Node)> {
    code.descendants().filter_map(|node| match &node.inner[..] {
        [target, value] if node.detail == "=" => Some((target.bare(), value.bare())),
        _ => None,
    })
}

fn is_use_of(expression: &Node, declaration: &Node) -> bool {
    let node = expression.bare();
    node.kind == "DeclRefExpr" && node.id == declaration.id
}

fn is_errno(expression: &Node) -> bool {
    let operand = expression
        .inner
        .first()
        .filter(|_| expression.detail == "*");
    let callee = operand.and_then(|it| it.bare().callee());
    callee.is_some_and(|it| ERRNO_FUNCTIONS.contains(&it))
}

/// The constants other than 0 that code gives `errno`. Any other value only restores an old one.
fn errno_values(code: &Node) -> impl Iterator<Item = &str> {
    let values = assignments(code).filter(|(target, _)| is_errno(target));
    values
        .flat_map(|(_, value)| match &*value.kind {
            "ConditionalOperator" => Vec::from_iter(value.inner[1..].iter().map(Node::bare)),
            _ => vec![value],
        })
        .filter(|it| it.kind == "IntegerLiteral" && it.value != "0")
        .map(|it| &*it.value)
}

fn errno(binding: &Binding<'_>, reached: &[Definition<'_>], has_partner: bool) -> Option<Unseen> {
    let own = binding.function.node;
    let values = BTreeSet::from_iter(reached.iter().flat_map(|it| errno_values(it.node)));
    let uses = own.descendants().filter(|it| is_errno(it)).count();
    let writes = assignments(own).filter(|it| is_errno(it.0)).count();
    let is_glue = uses > writes && errno_values(own).next().is_none();
    // In another language, the error itself says all that a lone value does.
    let has_status = matches!(binding.returned, Returned::Status { .. });
    let is_shown = has_partner && has_status && values.len() == 1;
    (!values.is_empty() && !is_glue && !is_shown).then(|| Unseen {
        subject: "errno".into(),
        message: format!(
            "Upstream sets `errno`, which was not compared. Name glue in its place that returns \
             it as the status, and gives the result through a pointer:\n  errno = 0;\n  \
             *result = {}(…);\n  return errno;",
            own.name
        ),
        is_narrowed: false,
    })
}

/// The public variables that are only written. They are there for callers to read.
fn unread_variables(reached: &[Definition<'_>]) -> Vec<Unseen> {
    let code = || reached.iter().map(|it| it.node);
    let mut all = Vec::new();
    for variable in reached
        .iter()
        .filter(|it| !it.is_function() && !it.is_static())
    {
        let name = &variable.node.name;
        let is_it = |node: &Node| node.kind == "DeclRefExpr" && node.name == *name;
        let uses = code()
            .flat_map(Node::descendants)
            .filter(|it| is_it(it))
            .count();
        let writes = code()
            .flat_map(assignments)
            .filter(|it| is_it(owner(it.0)))
            .count();
        if writes > 0 && writes == uses {
            all.push(Unseen {
                subject: format!("changed.{name}"),
                message: format!(
                    "Upstream sets the global variable `{name}` for its callers, which was not \
                     compared. Name glue in its place that makes the call and gives that too, as \
                     the port then must:\n  *out = {name};"
                ),
                is_narrowed: false,
            });
        }
    }
    all
}

/// The variable that `a.b[c]` is a part of.
fn owner(target: &Node) -> &Node {
    match (&*target.kind, target.inner.first()) {
        ("MemberExpr" | "ArraySubscriptExpr", Some(whole)) => owner(whole.bare()),
        _ => target,
    }
}

/// The integer parameters that are booleans to the other side, and are compared with other numbers.
fn more_than_booleans(binding: &Binding<'_>) -> Vec<Unseen> {
    let function = binding.function.node;
    let mut all = Vec::new();
    for (at, parameter) in function.children("ParmVarDecl").enumerate() {
        let mut fields = binding.arguments.iter().map(|it| &it.field);
        if !fields.any(|it| it.member == member(at) && matches!(it.form, Form::Bool)) {
            continue;
        }
        let is_it = |node: &Node| is_use_of(node, parameter);
        let is_compared = function.descendants().any(|node| match &node.inner[..] {
            [subject, cases] if node.kind == "SwitchStmt" && is_it(subject) => cases
                .descendants()
                .any(|it| it.kind == "CaseStmt" && it.inner.first().is_some_and(is_no_boolean)),
            [left, right] if COMPARISONS.contains(&&*node.detail) => {
                (is_it(left) && is_no_boolean(right)) || (is_it(right) && is_no_boolean(left))
            }
            _ => false,
        });
        if is_compared {
            let name = &parameter.name;
            all.push(Unseen {
                subject: name.clone(),
                message: format!(
                    "Upstream compares `{name}` with a number other than 0 and 1. The port takes a \
                     boolean, so that was never tried. Let the port's `{name}` be an integer."
                ),
                is_narrowed: true,
            });
        }
    }
    all
}

fn is_no_boolean(expression: &Node) -> bool {
    let node = expression.bare();
    match &*node.kind {
        "IntegerLiteral" => !matches!(&*node.value, "0" | "1"),
        _ => node.kind == "UnaryOperator" && node.detail == "-" && node.is_constant(),
    }
}

/// Whether a function asks if its caller passed `NULL` for a parameter. An `assert` does not ask.
pub fn tests_for_null(function: &Node, parameter: &Node) -> bool {
    let is_it = |node: &Node| is_use_of(node, parameter);
    if assignments(function).any(|(target, _)| is_it(target)) {
        return false;
    }
    let mut waiting = vec![function];
    while let Some(node) = waiting.pop() {
        let is_branch = matches!(&*node.kind, "IfStmt" | "ConditionalOperator");
        let fails = |it: &Node| {
            it.bare()
                .callee()
                .is_some_and(|it| it.starts_with("__assert"))
        };
        let is_test = match (&*node.detail, &node.inner[..]) {
            _ if node.kind == "UnaryExprOrTypeTraitExpr" => continue,
            _ if is_branch && node.inner.iter().any(fails) => continue,
            (_, [condition, ..]) if is_branch => is_it(condition),
            ("!" | "&&" | "||", operands) => operands.iter().any(is_it),
            ("==" | "!=", [left, right]) => {
                (is_it(left) && right.is_constant()) || (is_it(right) && left.is_constant())
            }
            _ => false,
        };
        if is_test {
            return true;
        }
        waiting.extend(&node.inner);
    }
    false
}
