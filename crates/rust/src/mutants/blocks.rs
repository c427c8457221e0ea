//! The probes that tell which statements, arms and operands ran.

use super::marks::Mark;
use super::syntax;
use super::syntax::range;
use super::walker::Walker;
use proc_macro2::Span;
use std::ops::Range;
use syn::Expr;
use syn::spanned::Spanned;
use twinfuzz_side::{Block, Unmutated};

impl Walker<'_> {
    /// Lists the code from `first` to `last`, and gives the statement that hits its probe. `None` if it gets none.
    pub fn block_probe(
        &mut self,
        first: Span,
        last: Span,
        operand: Option<Range<usize>>,
    ) -> Option<String> {
        let (function, probe) = (self.place.function, self.new_probe());
        let (first_line, last_line) = (first.start().line, last.end().line);
        if self.place.frozen {
            return None;
        }
        if self.withdrawn.has(Mark::Block(probe)) {
            if !self.with_mutants {
                self.blind_spot(
                    Unmutated::Unprobed,
                    self.path.join("::"),
                    self.file,
                    first_line,
                );
            }
            return None;
        }
        self.inventory.blocks.push(Block {
            function,
            probe,
            first_line,
            last_line,
            operand,
        });
        Some(Mark::Block(probe).around(&self.hit(probe)))
    }

    /// A condition that always holds, to go before `operand` in a chain of `&&`.
    pub fn operand_probe(&mut self, operand: &Expr) -> Option<String> {
        if syntax::is_unreachable(operand) {
            return None;
        }
        let span = operand.span();
        self.block_probe(span, span, Some(span.byte_range()))
            .map(|hit| format!("({{ {hit}true }})"))
    }

    /// The right operand of `&&` or `||`, whose inside `walk` rewrites.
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

    /// An arm without statements still keeps the other arms from running.
    pub fn probe_if_empty(&mut self, arm: &syn::Block) {
        let span = arm.brace_token.span.join();
        if arm.stmts.is_empty()
            && let Some(hit) = self.block_probe(span, span, Some(span.byte_range()))
        {
            self.insert(span.byte_range().end - 1, hit);
        }
    }
}
