//! Makes the mutants of literals, of named constants and of the entries of tables.
//!
//! An initialiser outside a function must stay constant. So a constant is changed where it is used,
//! and an entry where it is read.

use super::placing::Code;
use super::{Walker, placer};
use crate::ast::{Flag, Node};
use crate::program::Definition;
use crate::tokens;
use std::collections::HashMap;
use std::ops::Range;
use twinfuzz_side::Unmutated;

const MOST_ENTRIES: usize = 1024;
/// What a text gets at its start, as `strncmp` would not see its end. It is also what an entry
/// becomes, as in `twinfuzz_rename`.
const OTHER_TEXT: &str = "\"XX\"";
const SHIFTS: [(&str, &str); 2] = [("plus-one", "+"), ("minus-one", "-")];

/// A table whose entries have mutants, as `twinfuzz_shift` is told of it.
#[derive(Clone, Copy)]
pub struct Table {
    probe: u32,
    entries: usize,
    /// How many mutants each entry has.
    each: usize,
}

/// The variables of a function whose initialisers cannot be rewritten.
pub fn own_constants<'a>(function: &Definition<'a>) -> HashMap<u64, &'a Node> {
    // C++ lets a `const` integer be the length of an array.
    let is_fixed = |node: &Node| {
        let is_const = node.written_type.starts_with("const ") && node.is_number();
        let is_known = is_const && node.initialiser().is_some_and(Node::is_constant);
        node.detail == "static"
            || node.has(Flag::Constexpr)
            || (function.unit.compilation.is_cpp && is_known)
    };
    let variables = function
        .node
        .descendants()
        .filter(|it| it.kind == "VarDecl" && is_fixed(it));
    variables.map(|it| (it.id, it)).collect()
}

/// What a report shows for a number that is changed by one.
fn shifted(text: &str, sign: &str) -> String {
    match text.parse::<i128>() {
        Ok(number) if !text.starts_with('0') || number == 0 => {
            (number + if sign == "+" { 1 } else { -1 }).to_string()
        }
        _ => format!("({text} {sign} 1)"),
    }
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn is_fixed_variable(&self, node: &Node) -> bool {
        node.kind == "VarDecl" && self.constants.contains_key(&node.id)
    }

    /// The definition of the static or global variable that `node` names, if it has an initialiser.
    fn variable(&self, node: &Node) -> Option<Definition<'a>> {
        if node.kind != "DeclRefExpr" || node.detail != "VarDecl" {
            return None;
        }
        let found =
            match self.constants.get(&node.id) {
                Some(own) => Definition {
                    node: own,
                    name: format!("{}.{}", self.definition.name, own.name),
                    ..self.definition.clone()
                },
                None if self.definition.node.descendants().any(|it| {
                    it.id == node.id && it.kind == "VarDecl" && it.detail != "extern"
                }) =>
                {
                    return None;
                }
                None => {
                    let all = self.rewriter.job.definitions.iter();
                    let namesakes = all.filter(|it| {
                        it.node.name == node.name
                            && !it.is_function()
                            && it.node.initialiser().is_some()
                    });
                    namesakes
                        .min_by_key(|it| !std::ptr::eq(it.unit, self.definition.unit))?
                        .clone()
                }
            };
        found
            .node
            .initialiser()
            .filter(|_| self.rewriter.job.scope.has(&found))?;
        Some(found)
    }

    /// Makes the mutants of a literal or a named constant. Gives whether `code` needs no more.
    pub(super) fn mutate_constant(&mut self, code: &Code<'_>, context: &Range<usize>) -> bool {
        let (node, bare) = (code.node, code.node.bare());
        let text = || self.text(&code.span);
        let is_named = code.macro_name.is_some() && node.is_constant();
        let read = self
            .variable(bare)
            .filter(|_| node.kind == "ImplicitCastExpr" || node.kind == "DeclRefExpr");
        let is_value = matches!(&*node.detail, "LValueToRValue" | "ArrayToPointerDecay");
        let holds_text = |it: &Definition<'_>| {
            it.node
                .initialiser()
                .is_some_and(|it| it.bare().kind == "StringLiteral")
        };
        let changes: Vec<(&str, String)> = match &*node.kind {
            _ if node.detail == "NullToPointer" || node.kind == "ConstantExpr" => Vec::new(),
            _ if matches!(code.macro_name, Some("true" | "false"))
                || node.kind == "CXXBoolLiteralExpr" =>
            {
                vec![("flip", (text() == "false").to_string())]
            }
            _ if bare.kind == "StringLiteral" && node.detail == "ArrayToPointerDecay" => {
                vec![("text", format!("{OTHER_TEXT} {}", text()))]
            }
            _ if is_value
                && read.as_ref().is_some_and(holds_text)
                && node.plain_type.starts_with("const ") =>
            {
                vec![("text", OTHER_TEXT.into())]
            }
            "CharacterLiteral" if !is_named => vec![("text", shifted(&text(), "+"))],
            "IntegerLiteral" | "FloatingLiteral" => SHIFTS
                .map(|(name, sign)| (name, shifted(&text(), sign)))
                .into(),
            _ if node.is_number()
                && (is_named || node.kind == "DeclRefExpr" && node.is_constant()) =>
            {
                SHIFTS
                    .map(|(name, sign)| (name, shifted(&text(), sign)))
                    .into()
            }
            _ if is_value
                && bare.is_number()
                && bare.plain_type.starts_with("const ")
                && read.is_some() =>
            {
                SHIFTS
                    .map(|(name, sign)| (name, shifted(&text(), sign)))
                    .into()
            }
            // C++ does not add to an enumerator, so it becomes its neighbour by a cast.
            "DeclRefExpr" if node.is_constant() => SHIFTS
                .map(|(name, sign)| (name, format!("decltype({0})(int({0}) {sign} 1)", text())))
                .into(),
            "DeclRefExpr" => {
                self.note_data(read, code);
                Vec::new()
            }
            _ if code.macro_name.is_some() => {
                // A table that a macro reads has no mutants there.
                for used in node.descendants().filter(|it| it.is_pointer()) {
                    self.note_data(self.variable(used), code);
                }
                return false;
            }
            _ => return false,
        };
        for (operator, replacement) in changes {
            let switch = self.mutant(operator, &code.span, &replacement, context);
            self.alternative(&code.span, switch, &replacement);
        }
        true
    }

    /// Lists a table or struct that is used other than by reading one entry.
    fn note_data(&mut self, variable: Option<Definition<'_>>, code: &Code<'_>) {
        let is_data = |it: &&Node| {
            it.kind.ends_with("Literal") && it.value != "0" || it.detail == "EnumConstantDecl"
        };
        if let Some(variable) = variable
            && let Some(initialiser) = variable.node.initialiser()
            && initialiser.bare().kind == "InitListExpr"
            && initialiser.descendants().any(|it| is_data(&it))
        {
            let kind = if initialiser.inner.len() > MOST_ENTRIES {
                Unmutated::LargeTable
            } else {
                Unmutated::Constant
            };
            self.blind_spot(kind, &variable.name, code.span.start);
        }
    }

    /// Lets mutants change what `TABLE[index]` reads. Gives the index, if it is such a read.
    pub(super) fn mutate_entry<'c, 't>(&mut self, read: &'c Code<'t>) -> Option<&'c Code<'t>> {
        if read.node.kind != "ArraySubscriptExpr" {
            return None;
        }
        let (base, index) = (read.part(0)?, read.part(1)?);
        let variable = self.variable(base.node.bare())?;
        let is_text = read.node.plain_type.starts_with("const char *")
            && !read.node.plain_type.contains("**");
        if !is_text && !read.node.is_number() {
            return None;
        }
        let Table {
            probe,
            entries,
            each,
        } = match self.rewriter.tables.get(&variable.place()) {
            Some(known) => (*known)?,
            None => {
                let table = self.list_table(&variable, is_text);
                self.rewriter.tables.insert(variable.place(), table);
                table?
            }
        };
        if is_text {
            self.edits().wrap(
                &read.span,
                "twinfuzz_rename(".into(),
                &format!(", {probe}, {entries})"),
            );
        } else {
            let before = format!("(({})(", read.node.plain_type);
            self.edits().wrap(
                &read.span,
                before,
                &format!(" + twinfuzz_shift({probe}, {entries}, {each})))"),
            );
        }
        self.edits()
            .wrap(&index.span, "twinfuzz_row((long long)(".into(), "))");
        Some(index)
    }

    fn list_table(&mut self, table: &Definition<'_>, is_text: bool) -> Option<Table> {
        let source = self.rewriter.job.program.source(table.file);
        let mut placer = placer(table, &source);
        let initialiser = placer
            .place(table.node.initialiser()?.bare())
            .filter(|it| it.macro_name.is_none())?;
        let mut spans = Vec::new();
        let is_alphabet = initialiser.node.kind == "StringLiteral";
        if is_alphabet {
            for piece in tokens::within(&source.text, &initialiser.span) {
                let letters = piece
                    .text
                    .strip_prefix('"')
                    .filter(|it| it.is_ascii() && !it.contains('\\'))?;
                spans.extend(
                    (1..letters.len()).map(|at| Some(piece.start + at..piece.start + at + 1)),
                );
            }
        } else if initialiser.node.kind == "InitListExpr" {
            for (node, code) in initialiser.node.inner.iter().zip(&initialiser.inner) {
                let is_left_out = node.kind == "ImplicitValueInitExpr";
                spans.push(if is_left_out {
                    None
                } else {
                    Some(code.as_ref()?.span.clone())
                });
            }
        }
        if spans.is_empty() || spans.len() > MOST_ENTRIES {
            return None;
        }
        let function = self.rewriter.list(table, true);
        let probe = self.rewriter.last_probe;
        let each = if is_alphabet || is_text {
            1
        } else {
            SHIFTS.len()
        };
        for (at, span) in spans.iter().enumerate() {
            for (shift, sign) in &SHIFTS[..each] {
                let Some(span) = span.clone() else {
                    self.rewriter.probe();
                    continue;
                };
                let text = &source.text[span.clone()];
                let (operator, replacement) = match text.as_bytes() {
                    [letter] if is_alphabet => ("letter", char::from(letter + 1).to_string()),
                    _ if is_text => ("text", OTHER_TEXT.into()),
                    _ => (*shift, shifted(text, sign)),
                };
                self.rewriter
                    .mutant(function, operator, span, replacement, format!("[{at}]"));
            }
        }
        Some(Table {
            probe,
            entries: spans.len(),
            each,
        })
    }
}
