//! Plants block probes, which tell which statements, arms and short-circuited operands ran.

use crate::mutants::marks::Mark;
use crate::mutants::site::hit;
use crate::mutants::syntax::{self, range};
use crate::mutants::walker::Walker;
use proc_macro2::Span;
use std::ops::Range;
use syn::Expr;
use syn::spanned::Spanned;
use twinfuzz_side::{Block, Unmutated};

impl Walker<'_> {
    /// Lists the code from `first` to `last` as a block, and returns the statement that hits its
    /// probe, if it gets one. `operand` is set for a block that is only part of an expression.
    pub fn block_probe(
        &mut self,
        first: Span,
        last: Span,
        operand: Option<Range<usize>>,
    ) -> Option<String> {
        let probe = self.new_probe();
        let first_line = first.start().line;
        if self.position().frozen {
            return None;
        }
        if self.is_block_withdrawn(probe) {
            if !self.with_mutants() {
                self.blind_spot(
                    Unmutated::Unprobed,
                    self.qualified_name(),
                    self.file(),
                    first_line,
                );
            }
            return None;
        }
        self.list_block(Block {
            function: self.position().function,
            probe,
            first_line,
            last_line: last.end().line,
            operand,
        });
        Some(Mark::Block(probe).around(&hit(probe)))
    }

    /// Returns a condition that hits a probe and always holds, to go before `operand` in a chain of
    /// `&&`.
    pub fn operand_probe(&mut self, operand: &Expr) -> Option<String> {
        if syntax::is_unreachable(operand) {
            return None;
        }
        let span = operand.span();
        self.block_probe(span, span, Some(span.byte_range()))
            .map(|hit| format!("({{ {hit}true }})"))
    }

    /// Probes the right operand of `&&` or `||`, whose inside `walk` rewrites.
    pub fn lazy_operand(&mut self, binary: &syn::ExprBinary, walk: impl FnOnce(&mut Self)) {
        // No input decides whether what follows a `cfg!` runs.
        let probe = if syntax::is_cfg_test(&binary.left) {
            None
        } else {
            self.operand_probe(&binary.right)
        };
        let Some(probe) = probe else {
            return walk(self);
        };
        let span = range(&binary.right);
        self.insert(span.start, format!(" ({probe} && ("));
        walk(self);
        self.insert(span.end, "))");
    }

    /// Probes an arm that has no statements. It does nothing, but it keeps the other arms from
    /// running.
    pub fn probe_if_empty(&mut self, arm: &syn::Block) {
        let span = arm.brace_token.span.join();
        if arm.stmts.is_empty()
            && let Some(hit) = self.block_probe(span, span, Some(span.byte_range()))
        {
            self.insert(span.byte_range().end - 1, hit);
        }
    }
}
