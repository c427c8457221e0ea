//! Finds the bytes of the source that each node of the tree stands for.
//!
//! Macros make that hard. With `#define N 1 + 2`, no bytes of `N * 3` are the node `2 * 3`. Such a
//! node is left out, and its logic is listed as hidden. The arguments of a macro are ordinary code.

use crate::ast::{Node, Position, Spot};
use crate::tokens;
use crate::unit::Unit;
use std::collections::HashMap;
use std::ops::Range;

/// Their operands do not run, or must stay constant.
pub const UNEVALUATED: [&str; 9] = [
    "UnaryExprOrTypeTraitExpr",
    "ConstantExpr",
    "OffsetOfExpr",
    "GCCAsmStmt",
    "StaticAssertDecl",
    "TypedefDecl",
    "EnumDecl",
    "RecordDecl",
    "CXXRecordDecl",
];

/// A node with its bytes.
pub struct Code<'a> {
    pub node: &'a Node,
    pub span: Range<usize>,
    /// One for each of the node's own, unless it is a macro. It is `None` if that has no bytes.
    pub inner: Vec<Option<Code<'a>>>,
    /// The name of the macro, if it is one whole use of that.
    pub macro_name: Option<&'a str>,
    /// The expressions in a macro's arguments.
    pub arguments: Vec<Code<'a>>,
}

impl<'a> Code<'a> {
    pub fn part(&self, at: usize) -> Option<&Code<'a>> {
        self.inner.get(at)?.as_ref()
    }

    pub fn parts(&self) -> impl Iterator<Item = &Code<'a>> {
        self.inner.iter().flatten().chain(&self.arguments)
    }

    /// As [`Node::bare`].
    pub fn bare(&self) -> &Code<'a> {
        match self.part(0) {
            Some(only) if !std::ptr::eq(self.node.bare(), self.node) => only.bare(),
            _ => self,
        }
    }
}

/// Logic that cannot be rewritten.
pub struct Hidden<'a> {
    /// The macro that expands to it, or `None` if it is in a file that the function includes.
    pub macro_name: Option<&'a str>,
    pub offset: usize,
    pub has_branches: bool,
}

pub struct Placer<'a> {
    pub unit: &'a Unit,
    /// The file's number in the unit's tree, and its text.
    pub file: usize,
    pub text: &'a str,
    pub hidden: Vec<Hidden<'a>>,
}

impl<'a> Placer<'a> {
    fn word_at(&self, at: Position) -> &'a str {
        self.text
            .get(at.offset..at.offset + at.length)
            .unwrap_or_default()
    }

    fn span(&self, node: &Node) -> Option<Range<usize>> {
        let [first, last] = node.ends?;
        if first.at.file != self.file || last.at.file != self.file {
            return None;
        }
        let mut end = last.at.offset + last.at.length;
        let defined = self.unit.preprocessed.macros.get(self.word_at(last.at));
        if last.spelling.is_some() && defined.is_some_and(|it| it.takes_arguments) {
            end = tokens::end_of_arguments(self.text, end).unwrap_or(end);
        }
        self.text
            .get(first.at.offset..end)
            .map(|_| first.at.offset..end)
    }

    pub fn place(&mut self, node: &'a Node) -> Option<Code<'a>> {
        let (span, [first, last]) = (self.span(node)?, node.ends?);
        let mut code = Code {
            node,
            span,
            inner: Vec::new(),
            macro_name: None,
            arguments: Vec::new(),
        };
        if first.spelling.is_some() && first.at == last.at {
            let name = self.word_at(first.at);
            code.macro_name = Some(name);
            if name != "assert" {
                self.place_arguments(&mut code, name);
            }
        } else if !UNEVALUATED.contains(&&*node.kind) {
            code.inner = self.place_parts(node, [first, last], code.span.start);
        }
        Some(code)
    }

    fn place_parts(
        &mut self,
        node: &'a Node,
        own: [Spot; 2],
        start: usize,
    ) -> Vec<Option<Code<'a>>> {
        // How many of the parts start or end in each use of a macro.
        let mut counts = HashMap::<usize, usize>::new();
        for [first, last] in node.inner.iter().filter_map(|it| it.ends) {
            *counts.entry(first.at.offset).or_default() += 1;
            *counts.entry(last.at.offset).or_default() += usize::from(last.at != first.at);
        }
        // The declarations of one statement share their type, which may be a macro such as `bool`.
        let is_whole = |end: Spot, outer: Spot| {
            let is_alone = counts[&end.at.offset] == 1 && (outer.at != end.at || outer == end);
            end.spelling.is_none() || is_alone || node.kind == "DeclStmt"
        };
        let mut parts = Vec::new();
        for part in &node.inner {
            let ends = part
                .ends
                .filter(|ends| is_whole(ends[0], own[0]) && is_whole(ends[1], own[1]));
            let placed = ends.and_then(|_| self.place(part));
            if let (None, Some(ends)) = (&placed, part.ends) {
                let is_macro = |it: &Spot| it.spelling.is_some() && it.at.file == self.file;
                let at = ends.into_iter().find(is_macro).map(|it| it.at);
                let name = at.map(|it| self.word_at(it));
                // A statement that is cut off from its neighbours may be a whole branch.
                let is_branch = node.kind.ends_with("Stmt")
                    && node.kind != "CompoundStmt"
                    && part.kind.ends_with("Stmt");
                self.hide(
                    part.descendants(),
                    name,
                    at.map_or(start, |it| it.offset),
                    is_branch,
                );
            }
            parts.push(placed);
        }
        parts
    }

    fn place_arguments(&mut self, code: &mut Code<'a>, name: &'a str) {
        let defined = self.unit.preprocessed.macros.get(name);
        let may_rewrite = defined.is_some_and(|it| it.takes_arguments && !it.text.contains('#'));
        let mut rest = Vec::new();
        let mut waiting = vec![code.node];
        while let Some(node) = waiting.pop() {
            if UNEVALUATED.contains(&&*node.kind) {
                continue;
            }
            match self.argument(node, &code.span).filter(|_| may_rewrite) {
                Some(found) => {
                    let is_apart = |it: &Code<'_>| {
                        it.span.end <= found.span.start || found.span.end <= it.span.start
                    };
                    if code.arguments.iter().all(is_apart) {
                        code.arguments.push(found);
                    }
                }
                None => {
                    rest.push(node);
                    waiting.extend(node.inner.iter().rev());
                }
            }
        }
        // A constant gets mutants where it is used.
        if !code.node.is_constant() {
            self.hide(rest.into_iter(), Some(name), code.span.start, false);
        }
    }

    /// Places an expression that is written, without further macros, in one argument of a macro.
    fn argument(&self, node: &'a Node, whole: &Range<usize>) -> Option<Code<'a>> {
        let [first, last] = node.ends?;
        let (first, last) = (first.spelling?, last.spelling?);
        let span = first.offset..last.offset + last.length;
        let is_inside =
            first.file == self.file && last.file == self.file && whole.start < span.start;
        if !is_inside || span.is_empty() || span.end >= whole.end || node.written_type.is_empty() {
            return None;
        }
        let mut depth = 0;
        let is_one = tokens::within(self.text, &span).all(|token| {
            depth += tokens::nesting(token.text);
            depth > 0 || (depth == 0 && token.text != ",")
        });
        let parts = node
            .inner
            .iter()
            .filter(|_| !UNEVALUATED.contains(&&*node.kind));
        let inner = parts
            .map(|it| self.argument(it, whole).map(Some))
            .collect::<Option<_>>()?;
        (is_one && depth == 0).then_some(Code {
            node,
            span,
            inner,
            macro_name: None,
            arguments: Vec::new(),
        })
    }

    /// Lists the logic among `nodes`, but for that of the C library's macros.
    fn hide(
        &mut self,
        nodes: impl Iterator<Item = &'a Node>,
        macro_name: Option<&'a str>,
        offset: usize,
        is_branch: bool,
    ) {
        let is_own = |spot: &Spot| {
            let file = spot.spelling.unwrap_or(spot.at).file;
            file == self.file
                || self
                    .unit
                    .preprocessed
                    .own_files
                    .contains(&self.unit.tree.files[file])
        };
        let own: Vec<_> = nodes
            .filter(|it| it.ends.is_some_and(|ends| ends.iter().all(is_own)))
            .collect();
        let has_branches = is_branch || own.iter().any(|it| branches(it));
        if has_branches || own.iter().any(|it| computes(it)) {
            self.hidden.push(Hidden {
                macro_name,
                offset,
                has_branches,
            });
        }
    }
}

fn branches(node: &Node) -> bool {
    match &*node.kind {
        "IfStmt" | "SwitchStmt" | "ForStmt" | "WhileStmt" => true,
        "DoStmt" => !node.inner.last().is_some_and(Node::is_constant),
        "ConditionalOperator" | "BinaryConditionalOperator" => !node.is_constant(),
        "BinaryOperator" => matches!(&*node.detail, "&&" | "||") && !node.is_constant(),
        _ => false,
    }
}

fn computes(node: &Node) -> bool {
    let is_operator = node.kind.ends_with("Operator") && !node.is_constant();
    let only_moves = matches!(&*node.detail, "=" | "," | "__extension__")
        || node.kind == "UnaryOperator" && matches!(&*node.detail, "*" | "&");
    is_operator && !only_moves
}
