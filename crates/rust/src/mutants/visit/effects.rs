//! Tells whether a statement can be deleted, from what it does and the type that it has.

use super::operators::is_compound_assignment;
use crate::mutants::known_macros::{DIVERGING, UNOBSERVABLE};
use crate::mutants::syntax::{last_name, range, words};
use crate::mutants::walker::Walker;
use syn::{Expr, Macro};

/// Calls that change only how much memory is held.
pub const CAPACITY_CALLS: [&str; 7] = [
    "with_capacity",
    "reserve",
    "reserve_exact",
    "try_reserve",
    "shrink_to",
    "shrink_to_fit",
    "drop",
];

pub enum Effect {
    /// It is never deleted, as no outcome could show that, or the result would not compile.
    Spared,
    /// It has the type `()`, so it can always be deleted.
    Unit,
    /// It may have a value, so it can be deleted only where that is not used.
    Value,
    /// It never returns, so it can be deleted only where `()` will do for its block.
    Diverges,
}

impl Effect {
    pub fn of_macro(call: &Macro) -> Self {
        match last_name(&call.path).as_str() {
            name if DIVERGING.contains(&name) => Self::Diverges,
            name if UNOBSERVABLE.contains(&name) => Self::Spared,
            "assert" | "assert_eq" | "assert_ne" | "ensure" => Self::Unit,
            "write" | "writeln" => Self::Value,
            // It may declare what later statements use.
            _ => Self::Spared,
        }
    }

    pub fn of_expression(code: &Expr, walker: &Walker<'_>) -> Self {
        match code {
            Expr::Assign(assignment) => {
                let mut targets = words(&walker.text()[range(&assignment.left)]);
                if targets.any(|name| walker.is_deferred(name)) {
                    Self::Spared
                } else {
                    Self::Unit
                }
            }
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => Self::Unit,
            Expr::ForLoop(_) => Self::Unit,
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => Self::Diverges,
            Expr::MethodCall(call) => Self::of_call(&call.method.to_string()),
            Expr::Call(call) => match &*call.func {
                Expr::Path(callee) => match last_name(&callee.path).as_str() {
                    "exit" | "abort" => Self::Diverges,
                    name => Self::of_call(name),
                },
                _ => Self::Value,
            },
            Expr::Try(_) | Expr::Await(_) => Self::Value,
            Expr::Macro(call) => Self::of_macro(&call.mac),
            _ => Self::Spared,
        }
    }

    fn of_call(name: &str) -> Self {
        if CAPACITY_CALLS.contains(&name) {
            Self::Spared
        } else {
            Self::Value
        }
    }
}
