//! Gives probes to the parts of expressions that can be skipped, and makes the mutants of operators
//! and calls.

use super::Walker;
use super::placing::Code;
use crate::ast::Node;
use crate::tokens;
use std::ops::Range;
use twinfuzz_side::Unmutated;

/// Each operator, with its mutation operator and what that makes of it.
const SWAPS: [(&str, &str, &str); 22] = [
    ("+", "arithmetic", "-"),
    ("-", "arithmetic", "+"),
    ("*", "arithmetic", "/"),
    ("/", "arithmetic", "*"),
    ("%", "arithmetic", "/"),
    ("&", "arithmetic", "|"),
    ("|", "arithmetic", "&"),
    ("^", "arithmetic", "&"),
    ("<<", "arithmetic", ">>"),
    (">>", "arithmetic", "<<"),
    ("&&", "logic", "||"),
    ("||", "logic", "&&"),
    ("<", "boundary", "<="),
    ("<=", "boundary", "<"),
    (">", "boundary", ">="),
    (">=", "boundary", ">"),
    ("<", "negate", ">="),
    ("<=", "negate", ">"),
    (">", "negate", "<="),
    (">=", "negate", "<"),
    ("==", "negate", "!="),
    ("!=", "negate", "=="),
];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
const OPPOSITE_FUNCTIONS: [[&str; 2]; 6] = [
    ["fmin", "fmax"],
    ["fminf", "fmaxf"],
    ["floor", "ceil"],
    ["floorf", "ceilf"],
    ["toupper", "tolower"],
    ["strchr", "strrchr"],
];
/// No outcome shows what these are given: they print, or manage memory.
const UNSEEN: [&str; 10] = [
    "printf", "puts", "putchar", "perror", "fflush", "syslog", "free", "malloc", "calloc",
    "realloc",
];

pub fn is_unseen(call: &Node) -> bool {
    // Another stream may be memory, from which the result is made.
    let is_terminal = |it: &Node| matches!(&*it.bare().name, "stdout" | "stderr");
    call.callee().is_some_and(|it| UNSEEN.contains(&it)) || call.inner.iter().any(is_terminal)
}

impl Walker<'_, '_> {
    /// `context` is the expression or statement around it, from which ids are made.
    pub(super) fn expression(&mut self, code: &Code<'_>, context: &Range<usize>) {
        let node = code.node;
        if self.is_fixed_variable(node) || (self.mutates && self.mutate_constant(code, context)) {
            return;
        }
        if self.guards.truth(node).is_some() {
            return;
        }
        let mutated = self.mutates;
        let mut parts: Vec<_> = code.parts().collect();
        match (&*node.kind, &code.inner[..]) {
            _ if code.macro_name.is_some() => {}
            ("StmtExpr", [Some(body)]) => return self.statements(body, None, true),
            ("LambdaExpr", [.., Some(body)]) => return self.statements(body, None, false),
            ("ConditionalOperator", [Some(test), if_true, if_false]) => {
                self.choice(test, [if_true.as_ref(), if_false.as_ref()]);
                parts.remove(0);
            }
            ("BinaryConditionalOperator", [first, .., last]) => {
                parts = first.iter().chain(last).collect();
                last.iter().for_each(|it| self.operand(it));
            }
            ("BinaryOperator" | "CompoundAssignOperator", [Some(left), Some(right)]) => {
                self.binary(code, left, right)
            }
            ("UnaryOperator", [Some(operand)]) if mutated => self.unary(code, operand),
            ("CXXThrowExpr", _) => self.mutates = false,
            ("CallExpr", _) if is_unseen(node) => self.mutates = false,
            ("CallExpr", [Some(callee), ..]) if mutated => self.swap_function(code, callee),
            ("ImplicitCastExpr", [Some(read)]) if mutated && node.detail == "LValueToRValue" => {
                if let Some(index) = self.mutate_entry(read.bare()) {
                    return self.expression(index, &read.span);
                }
            }
            // C++ evaluates these without their being written as operands.
            ("CXXOperatorCallExpr", [Some(_), ..]) => drop(parts.remove(0)),
            _ => {}
        }
        let is_transparent = !std::ptr::eq(node.bare(), node) || node.kind == "CStyleCastExpr";
        let context = if is_transparent { context } else { &code.span };
        let mut last_end = 0;
        parts.sort_by_key(|it| it.span.start);
        for part in parts {
            // An initialiser with a range of indices has one expression many times.
            if part.span.start >= last_end || node.kind == "DeclStmt" {
                self.expression(part, context);
                last_end = part.span.end;
            }
        }
        self.mutates = mutated;
    }

    /// Has `text` computed in place of `span` while the mutant is on.
    pub(super) fn alternative(&mut self, span: &Range<usize>, switch: u32, text: &str) {
        self.edits()
            .wrap(span, format!("(twinfuzz_on({switch}) ? ({text}) : ("), "))");
    }

    fn choice(&mut self, test: &Code<'_>, arms: [Option<&Code<'_>>; 2]) {
        if self.probes && !test.node.is_constant() && self.guards.truth(test.node).is_none() {
            let [if_true, if_false] = arms.map(|arm| {
                let probe = self.rewriter.probe();
                arm.map(|it| self.block(&it.span, probe, true));
                probe
            });
            // A probe in an arm would keep `NULL` there from being a null pointer.
            self.edits().wrap(
                &test.span,
                "twinfuzz_branch(!!(".into(),
                &format!("), {if_true}, {if_false})"),
            );
        }
        self.condition(test, arms.map(|it| Some(it?.span.clone())), true);
    }

    fn operand(&mut self, code: &Code<'_>) {
        if self.probes && !code.node.is_constant() {
            let probe = self.rewriter.probe();
            self.block(&code.span, probe, true);
            self.edits()
                .wrap(&code.span, format!("(twinfuzz_hit({probe}), "), ")");
        }
    }

    fn binary(&mut self, code: &Code<'_>, left: &Code<'_>, right: &Code<'_>) {
        let symbol = &*code.node.detail;
        if self.mutates {
            self.swap_operator(code, left, right);
        }
        if matches!(symbol, "&&" | "||") {
            self.operand(right);
        }
        if COMPARISONS.contains(&symbol)
            && left.node.is_float()
            && right.node.is_float()
            && !code.node.is_constant()
        {
            let of = &left.node.plain_type;
            self.edits()
                .wrap(&left.span, format!("twinfuzz_left(({of})("), "))");
            self.edits()
                .wrap(&right.span, format!("twinfuzz_right(({of})("), "))");
        }
    }

    /// Whether the code can be copied to one line, which a directive, a static or a label prevents.
    fn can_copy(&mut self, code: &Code<'_>) -> bool {
        let mut words = tokens::within(&self.source.text, &code.span);
        let can = words.all(|it| !matches!(it.text, "#" | "static" | "goto"));
        if !can {
            self.blind_spot(Unmutated::Unprobed, &self.definition.name, code.span.start);
        }
        can
    }

    fn swap_operator(&mut self, code: &Code<'_>, left: &Code<'_>, right: &Code<'_>) {
        let symbol = &*code.node.detail;
        let is_assignment = code.node.kind == "CompoundAssignOperator";
        let (bare, suffix) = symbol.split_at(symbol.len() - usize::from(is_assignment));
        let number = right.node.bare().value.parse::<f64>().ok();
        let is_pointless = match bare {
            "+" | "-" => number == Some(0.0) || right.node.is_pointer(),
            "<<" | ">>" => number == Some(0.0),
            "*" | "/" => number == Some(1.0),
            _ => false,
        };
        let swaps: Vec<_> = SWAPS
            .iter()
            .filter(|it| it.0 == bare && !is_pointless)
            .collect();
        let between = left.span.end..right.span.start;
        let token = tokens::within(&self.source.text, &between).find(|it| it.text == symbol);
        // Without the token, a macro such as `and` has the operator.
        let span = token.map_or(between, |it| it.span());
        if swaps.is_empty() || !self.can_copy(code) {
            return;
        }
        let [left, right] = [left, right].map(|it| self.text(&it.span));
        for (_, operator, other) in swaps {
            let other = format!("{other}{suffix}");
            let switch = self.mutant(operator, &span, &other, &code.span);
            self.alternative(&code.span, switch, &format!("({left}) {other} ({right})"));
        }
    }

    fn unary(&mut self, code: &Code<'_>, operand: &Code<'_>) {
        let is_prefix = code.span.start < operand.span.start;
        let span = if is_prefix {
            code.span.start..operand.span.start
        } else {
            operand.span.end..code.span.end
        };
        let (operator, shown, built) = match &*code.node.detail {
            "!" => ("drop-negation", "", "!!"),
            "-" | "~" => ("drop-negation", "", "+"),
            "++" => ("arithmetic", "--", "--"),
            "--" => ("arithmetic", "++", "++"),
            _ => return,
        };
        if self.can_copy(code) {
            let text = self.text(&operand.span);
            let text = if is_prefix {
                format!("{built}({text})")
            } else {
                format!("({text}){built}")
            };
            let switch = self.mutant(operator, &span, shown, &code.span);
            self.alternative(&code.span, switch, &text);
        }
    }

    fn swap_function(&mut self, call: &Code<'_>, callee: &Code<'_>) {
        let name = self.text(&callee.span);
        let pair = OPPOSITE_FUNCTIONS.iter().find(|it| it.contains(&&*name));
        let other = pair.and_then(|it| it.iter().find(|it| **it != name));
        if let Some(other) = other.filter(|_| self.can_copy(call)) {
            let switch = self.mutant("swap-method", &callee.span, other, &call.span);
            let arguments = self.text(&(callee.span.end..call.span.end));
            self.alternative(&call.span, switch, &format!("{other}{arguments}"));
        }
    }
}
