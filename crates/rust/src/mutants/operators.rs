//! Comparisons; arithmetic, bit and logical operators; negations. The real code evaluates each operand once.

use super::syntax;
use super::syntax::{last_name, range, tokens};
use super::walker::{Change, Walker};
use syn::visit::Visit;
use syn::{BinOp, Expr, ExprBinary, Lit, UnOp};

const SWAPS: [(&str, &str, &str); 12] = [
    ("+", "-", "arithmetic"),
    ("-", "+", "arithmetic"),
    ("*", "/", "arithmetic"),
    ("/", "*", "arithmetic"),
    ("%", "/", "arithmetic"),
    ("&", "|", "arithmetic"),
    ("|", "&", "arithmetic"),
    ("^", "&", "arithmetic"),
    ("<<", ">>", "arithmetic"),
    (">>", "<<", "arithmetic"),
    ("&&", "||", "logic"),
    ("||", "&&", "logic"),
];
/// Each with its boundary neighbour and its negation.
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

/// Text can be added to, but not subtracted from.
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

/// The swap of an arithmetic, bit or logical operator, unless it could change nothing.
pub fn swap(binary: &ExprBinary) -> Option<Change> {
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
    let pointless = match bare {
        "+" => right == Some(0.0) || is_text(&binary.left) || is_text(&binary.right),
        "-" | "<<" | ">>" => right == Some(0.0),
        "*" | "/" => right == Some(1.0),
        _ => false,
    };
    (!pointless).then(|| Change::new(operator, range(&binary.op), format!("{other}{suffix}")))
}

impl Walker<'_> {
    /// `is_operand`: it stands, without parentheses, inside another binary expression.
    pub fn binary(&mut self, binary: &ExprBinary, is_operand: bool) {
        let (symbol, whole, at) = (tokens(&binary.op), range(binary), range(&binary.op));
        let runtime = self.runtime;
        let context = Some(whole.clone());
        // What goes before the left operand, between the two, and after the right one.
        let parts = if let Some(&(_, boundary, negation)) =
            ORDERINGS.iter().find(|ordering| ordering.0 == symbol)
        {
            let changes = vec![
                Change::new("boundary", at.clone(), boundary),
                Change::new("negate", at.clone(), negation),
            ];
            if self.right_may_change_left(binary) {
                return self.copies(whole, changes, |walker| walker.operands(binary, None));
            }
            self.site(context, changes).map(|site| {
                let real = format!("*__left {symbol} *__right");
                let mutated = site.choose(|change| format!("*__left {} *__right", change.code));
                let test = format!(
                    "if !{} {{ {real} }} else {{ {runtime}::instead({real}, {mutated}) }}",
                    site.on()
                );
                (
                    site.mark,
                    "(match (&(".to_owned(),
                    "), &(".to_owned(),
                    format!(")) {{ (__left, __right) => {test} }})"),
                )
            })
        } else if let "==" | "!=" = &*symbol {
            let site = self.site(
                context,
                vec![Change::new(
                    "negate",
                    at,
                    if symbol == "==" { "!=" } else { "==" },
                )],
            );
            site.map(|site| {
                (
                    site.mark,
                    "((".to_owned(),
                    symbol,
                    format!(") != {})", site.hot()),
                )
            })
        } else if is_compound_assignment(&binary.op) {
            return self.copies(whole, swap(binary).into_iter().collect(), |walker| {
                walker.operands(binary, None)
            });
        } else {
            let change = swap(binary).map(|change| self.keep_grouping(binary, change, is_operand));
            self.site(context, change.into_iter().collect())
                .map(|site| {
                    let (hot, is_on) = (site.hot(), format!("{runtime}::is({})", site.probe));
                    match &*symbol {
                        "&&" => (
                            site.mark,
                            "(if (".to_owned(),
                            format!(") != {hot} {{ ("),
                            format!(") }} else {{ {is_on} }})"),
                        ),
                        "||" => (
                            site.mark,
                            "(if (".to_owned(),
                            format!(") == {hot} {{ ("),
                            format!(") }} else {{ !{is_on} }})"),
                        ),
                        _ => {
                            let mutated =
                                site.choose(|change| format!("__left {} __right", change.code));
                            let result =
                                format!("if !{hot} {{ __left {symbol} __right }} else {mutated}");
                            (
                                site.mark,
                                "(match (".to_owned(),
                                ",".to_owned(),
                                format!(") {{ (__left, __right) => {result} }})"),
                            )
                        }
                    }
                })
        };
        let (around, between) = parts
            .map(|(mark, before, between, after)| ((mark, before, after), between))
            .unzip();
        self.wrap(whole, around, |walker| walker.operands(binary, between));
    }

    fn operands(&mut self, binary: &ExprBinary, between: Option<String>) {
        self.operand(&binary.left, &binary.op);
        between
            .into_iter()
            .for_each(|between| self.replace(range(&binary.op), between));
        let right = |walker: &mut Self| walker.operand(&binary.right, &binary.op);
        match binary.op {
            BinOp::And(_) | BinOp::Or(_) => self.lazy_operand(binary, right),
            _ => right(self),
        }
    }

    fn operand(&mut self, operand: &Expr, of: &BinOp) {
        let Expr::Binary(inner) = operand else {
            return self.visit_expr(operand);
        };
        let is_operand = !is_compound_assignment(of);
        self.within(
            |place| place.context = Some(range(inner)),
            |walker| walker.binary(inner, is_operand),
        );
    }

    /// In `a || b || c`, the text `a || b && c` would not be the mutant that is built; this shows `(a || b) && c`.
    fn keep_grouping(&self, binary: &ExprBinary, change: Change, is_operand: bool) -> Change {
        let rank = |operator: &BinOp| match operator {
            BinOp::And(_) | BinOp::Or(_) => Some("logical"),
            BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) => Some("bit"),
            _ => None,
        };
        let regroups = |operand: &Expr| matches!(operand, Expr::Binary(inner) if rank(&inner.op) == rank(&binary.op));
        let loosens = is_operand && matches!(binary.op, BinOp::And(_) | BinOp::BitAnd(_));
        if rank(&binary.op).is_none()
            || !(loosens || regroups(&binary.left) || regroups(&binary.right))
        {
            return change;
        }
        let grouped = |code: &str, needed: bool| {
            if needed {
                format!("({code})")
            } else {
                code.to_owned()
            }
        };
        let [left, right] = [&binary.left, &binary.right]
            .map(|side| grouped(&self.text[range(side)], regroups(side)));
        let replacement = grouped(&format!("{left} {} {right}", change.code), loosens);
        Change {
            span: range(binary),
            replacement,
            ..change
        }
    }

    /// In `self.at < self.advance()`, the left operand cannot stay borrowed while the right one runs.
    fn right_may_change_left(&self, binary: &ExprBinary) -> bool {
        let (left, right) = (
            &self.text[range(&binary.left)],
            &self.text[range(&binary.right)],
        );
        let is_place = matches!(
            &*binary.left,
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)
        );
        let root = syntax::words(left).next();
        is_place
            && right.replace("len()", "").contains(['(', '{'])
            && syntax::words(right).any(|word| Some(word) == root)
    }

    pub fn unary(&mut self, unary: &syn::ExprUnary) {
        let (symbol, at) = (tokens(&unary.op), range(&unary.op));
        let change = matches!(unary.op, UnOp::Not(_) | UnOp::Neg(_))
            .then(|| Change::new("drop-negation", at.clone(), ""));
        let around = self
            .site(Some(range(unary)), change.into_iter().collect())
            .map(|site| {
                let result = format!(
                    "if !{} {{ {symbol}__operand }} else {{ __operand }}",
                    site.hot()
                );
                (
                    site.mark,
                    "(match (".to_owned(),
                    format!(") {{ __operand => {result} }})"),
                )
            });
        let planted = around.is_some();
        self.wrap(range(unary), around, |walker| {
            if planted {
                walker.replace(at, "");
            }
            walker.visit_expr(&unary.expr);
        });
    }
}
