//! Mutates comparisons, arithmetic, bit and logical operators, and negations.
//!
//! Operands are bound by a `match`, which evaluates each once and keeps its temporaries alive. So
//! `a + b` becomes `match (a, b) { (l, r) => if !on { l + r } else { l - r } }`, and nested
//! operators grow the code only linearly.

use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::site::{RUNTIME, Site, Wrapping};
use crate::mutants::syntax::{self, last_name, range, tokens};
use crate::mutants::walker::Walker;
use syn::visit::Visit;
use syn::{BinOp, Expr, ExprBinary, Lit, UnOp};

/// Each symbol, with what it is swapped for.
const SWAPS: [(&str, &str, Operator); 12] = [
    ("+", "-", Operator::Arithmetic),
    ("-", "+", Operator::Arithmetic),
    ("*", "/", Operator::Arithmetic),
    ("/", "*", Operator::Arithmetic),
    ("%", "/", Operator::Arithmetic),
    ("&", "|", Operator::Arithmetic),
    ("|", "&", Operator::Arithmetic),
    ("^", "&", Operator::Arithmetic),
    ("<<", ">>", Operator::Arithmetic),
    (">>", "<<", Operator::Arithmetic),
    ("&&", "||", Operator::Logic),
    ("||", "&&", Operator::Logic),
];
/// Each ordering, with its boundary neighbour and its negation.
const ORDERINGS: [(&str, &str, &str); 4] = [
    ("<", "<=", ">="),
    ("<=", "<", ">"),
    (">", ">=", "<="),
    (">=", ">", "<"),
];

pub fn is_compound_assignment(operator: &BinOp) -> bool {
    let symbol = tokens(operator);
    symbol
        .strip_suffix('=')
        .is_some_and(|symbol| SWAPS.iter().any(|swap| swap.0 == symbol))
}

/// Whether an operand is plainly text, which can be added to but not subtracted from.
fn is_text(operand: &Expr) -> bool {
    match operand {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Str(_)),
        Expr::Macro(call) => last_name(&call.mac.path) == "format",
        Expr::MethodCall(call) => {
            let text_methods = [
                "to_string",
                "as_str",
                "to_lowercase",
                "to_uppercase",
                "join",
                "repeat",
                "trim",
            ];
            text_methods.iter().any(|name| call.method == name)
        }
        Expr::Call(call) => tokens(&call.func).starts_with("String ::"),
        Expr::Reference(inner) => is_text(&inner.expr),
        Expr::Binary(sum) => {
            matches!(sum.op, BinOp::Add(_)) && (is_text(&sum.right) || is_text(&sum.left))
        }
        _ => false,
    }
}

/// Returns the swap of an arithmetic, bit or logical operator, unless it is plainly equivalent, as
/// `n - 0` is to `n + 0`.
pub fn swap(binary: &ExprBinary) -> Option<Mutation> {
    let symbol = tokens(&binary.op);
    let (bare, suffix) = symbol
        .strip_suffix('=')
        .map_or((&*symbol, ""), |bare| (bare, "="));
    let (_, other, operator) = SWAPS.iter().find(|swap| swap.0 == bare)?;
    let right = match &*binary.right {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(number),
            ..
        }) => number.base10_parse::<f64>().ok(),
        Expr::Lit(syn::ExprLit {
            lit: Lit::Float(number),
            ..
        }) => number.base10_parse().ok(),
        _ => None,
    };
    let is_equivalent = match bare {
        "+" => right == Some(0.0) || is_text(&binary.left) || is_text(&binary.right),
        "-" | "<<" | ">>" => right == Some(0.0),
        "*" | "/" => right == Some(1.0),
        _ => false,
    };
    (!is_equivalent)
        .then(|| Mutation::new(*operator, range(&binary.op), format!("{other}{suffix}")))
}

/// The code around a binary expression, and the code that replaces its operator.
type Schema = (Wrapping, String);

/// Comparisons take their operands by reference. A mutant infects only if its answer differs.
fn ordering_schema(site: &Site, symbol: &str) -> Schema {
    let real = format!("*__left {symbol} *__right");
    let mutated = site.choose(|mutation| format!("*__left {} *__right", mutation.code));
    let is_on = site.is_on();
    let test = format!("if !{is_on} {{ {real} }} else {{ {RUNTIME}::instead({real}, {mutated}) }}");
    let after = format!(")) {{ (__left, __right) => {test} }})");
    (
        Wrapping::new(site.mark(), "(match (&(", after),
        "), &(".to_owned(),
    )
}

/// `a == b` becomes `(a == b) != on`.
fn equality_schema(site: &Site, symbol: &str) -> Schema {
    let after = format!(") != {})", site.infects());
    (Wrapping::new(site.mark(), "((", after), symbol.to_owned())
}

/// `a && b` becomes `if a != on { b } else { on }`, which is `a || b` while the mutant is on, and
/// short-circuits either way.
fn logic_schema(site: &Site, symbol: &str) -> Schema {
    let (test, negation) = if symbol == "&&" {
        ("!=", "")
    } else {
        ("==", "!")
    };
    let between = format!(") {test} {} {{ (", site.infects());
    let after = format!(") }} else {{ {negation}{RUNTIME}::is({}) }})", site.probe);
    (Wrapping::new(site.mark(), "(if (", after), between)
}

fn arithmetic_schema(site: &Site, symbol: &str) -> Schema {
    let mutated = site.choose(|mutation| format!("__left {} __right", mutation.code));
    let result = format!(
        "if !{} {{ __left {symbol} __right }} else {mutated}",
        site.infects()
    );
    let after = format!(") {{ (__left, __right) => {result} }})");
    (
        Wrapping::new(site.mark(), "(match (", after),
        ",".to_owned(),
    )
}

impl Walker<'_> {
    /// Walks a binary expression. It `is_operand` if it stands inside another without parentheses.
    pub fn binary(&mut self, binary: &ExprBinary, is_operand: bool) {
        let symbol = tokens(&binary.op);
        let whole = range(binary);
        let context = Some(whole.clone());
        let to = |operator, other: &str| Mutation::new(operator, range(&binary.op), other);
        let ordering = ORDERINGS.iter().find(|ordering| ordering.0 == symbol);
        let schema = if let Some((_, boundary, negation)) = ordering {
            let mutations = [
                to(Operator::Boundary, boundary),
                to(Operator::Negate, negation),
            ];
            if self.right_may_change_left(binary) {
                return self.copies(whole, mutations, |walker| walker.operands(binary, None));
            }
            self.site(context, mutations)
                .map(|site| ordering_schema(&site, &symbol))
        } else if symbol == "==" || symbol == "!=" {
            let negation = if symbol == "==" { "!=" } else { "==" };
            self.site(context, [to(Operator::Negate, negation)])
                .map(|site| equality_schema(&site, &symbol))
        } else if is_compound_assignment(&binary.op) {
            return self.copies(whole, swap(binary), |walker| walker.operands(binary, None));
        } else {
            let mutation = swap(binary).map(|it| self.keep_grouping(binary, it, is_operand));
            self.site(context, mutation).map(|site| match binary.op {
                BinOp::And(_) | BinOp::Or(_) => logic_schema(&site, &symbol),
                _ => arithmetic_schema(&site, &symbol),
            })
        };
        let (wrapping, between) = schema.unzip();
        self.wrap(whole, wrapping, |walker| walker.operands(binary, between));
    }

    /// Walks both operands, and replaces the operator by `between` if that is given.
    fn operands(&mut self, binary: &ExprBinary, between: Option<String>) {
        self.operand(&binary.left, &binary.op);
        if let Some(between) = between {
            self.replace(range(&binary.op), between);
        }
        let right = |walker: &mut Self| walker.operand(&binary.right, &binary.op);
        match binary.op {
            BinOp::And(_) | BinOp::Or(_) => self.lazy_operand(binary, right),
            _ => right(self),
        }
    }

    fn operand(&mut self, operand: &Expr, parent: &BinOp) {
        let Expr::Binary(inner) = operand else {
            return self.visit_expr(operand);
        };
        let is_operand = !is_compound_assignment(parent);
        self.within(
            |position| position.context = Some(range(inner)),
            |walker| walker.binary(inner, is_operand),
        );
    }

    /// Adds parentheses to the replacement that reports show, where the new operator binds
    /// differently. In `a || b || c`, the text `a || b && c` is not the mutant that is built, which
    /// is `(a || b) && c`.
    fn keep_grouping(&self, binary: &ExprBinary, mutation: Mutation, is_operand: bool) -> Mutation {
        let rank = |operator: &BinOp| match operator {
            BinOp::And(_) | BinOp::Or(_) => Some("logical"),
            BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) => Some("bit"),
            _ => None,
        };
        let regroups = |operand: &Expr| match operand {
            Expr::Binary(inner) => rank(&inner.op) == rank(&binary.op),
            _ => false,
        };
        let loosens = is_operand && matches!(binary.op, BinOp::And(_) | BinOp::BitAnd(_));
        if rank(&binary.op).is_none()
            || !(loosens || regroups(&binary.left) || regroups(&binary.right))
        {
            return mutation;
        }
        let grouped = |code: &str, needed: bool| {
            if needed {
                format!("({code})")
            } else {
                code.to_owned()
            }
        };
        let [left, right] = [&binary.left, &binary.right]
            .map(|side| grouped(&self.text()[range(side)], regroups(side)));
        let replacement = grouped(&format!("{left} {} {right}", mutation.code), loosens);
        Mutation {
            span: range(binary),
            replacement,
            ..mutation
        }
    }

    /// Whether the comparison is like `self.at < self.advance()`, where the left operand cannot
    /// stay borrowed while the right one runs.
    fn right_may_change_left(&self, binary: &ExprBinary) -> bool {
        let left = &self.text()[range(&binary.left)];
        let right = &self.text()[range(&binary.right)];
        let is_place = matches!(
            &*binary.left,
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)
        );
        let root = syntax::words(left).next();
        is_place
            && right.replace("len()", "").contains(['(', '{'])
            && syntax::words(right).any(|word| Some(word) == root)
    }

    /// Walks a unary expression. `!a` becomes `match (a) { it => if !on { !it } else { it } }`.
    pub fn unary(&mut self, unary: &syn::ExprUnary) {
        if !matches!(unary.op, UnOp::Not(_) | UnOp::Neg(_)) {
            return self.visit_expr(&unary.expr);
        }
        let mutation = Mutation::new(Operator::DropNegation, range(&unary.op), "");
        let Some(site) = self.site(Some(range(unary)), [mutation]) else {
            return self.visit_expr(&unary.expr);
        };
        let symbol = tokens(&unary.op);
        let result = format!(
            "if !{} {{ {symbol}__operand }} else {{ __operand }}",
            site.infects()
        );
        let after = format!(") {{ __operand => {result} }})");
        let wrapping = Wrapping::new(site.mark(), "(match (", after);
        self.wrap(range(unary), Some(wrapping), |walker| {
            walker.replace(range(&unary.op), "");
            walker.visit_expr(&unary.expr);
        });
    }
}
