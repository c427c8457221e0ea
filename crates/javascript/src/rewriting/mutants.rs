//! The mutation operators. Each lists its mutants, and puts them into the code behind their switches.
//!
//! Their names are part of mutants' ids, and are the same as for Rust and Python.

use super::expressions::{between, is_text};
use super::rewriter::{Rewriter, range};
use super::{Routine, quoted};
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use std::collections::BTreeSet;
use twinfuzz_side::Mutant;

const BOUNDARIES: [[&str; 2]; 2] = [["<", "<="], [">", ">="]];
const NEGATIONS: [[&str; 2]; 4] = [["<", ">="], [">", "<="], ["==", "!="], ["===", "!=="]];
/// Each arithmetic operator, and what takes its place.
const ARITHMETIC: [[&str; 2]; 12] = [
    ["+", "-"],
    ["-", "+"],
    ["*", "+"],
    ["/", "*"],
    ["%", "/"],
    ["**", "*"],
    ["&", "|"],
    ["|", "&"],
    ["^", "&"],
    ["<<", ">>"],
    [">>", "<<"],
    [">>>", "<<"],
];
const METHODS: [[&str; 2]; 9] = [
    ["min", "max"],
    ["some", "every"],
    ["floor", "ceil"],
    ["startsWith", "endsWith"],
    ["toLowerCase", "toUpperCase"],
    ["trimStart", "trimEnd"],
    ["padStart", "padEnd"],
    ["find", "findLast"],
    ["findIndex", "findLastIndex"],
];
/// Ids are made from the code around a literal, unless that is a table of more bytes than this.
const LONGEST_CONTEXT: u32 = 200;
const ALPHABET_SIZES: std::ops::RangeInclusive<usize> = 10..=256;
/// A text of distinct characters that is this long is an alphabet even if most are letters.
const LONG_ALPHABET: usize = 16;

fn partner(pairs: &[[&'static str; 2]], symbol: &str) -> Option<&'static str> {
    pairs.iter().find_map(|&[a, b]| {
        let other = if symbol == a { b } else { a };
        (symbol == a || symbol == b).then_some(other)
    })
}

fn other_arithmetic(symbol: &str) -> Option<&'static str> {
    Some(ARITHMETIC.iter().find(|[known, _]| *known == symbol)?[1])
}

fn is_alphabet(letters: &[char]) -> bool {
    let alphabetic = letters.iter().filter(|it| it.is_alphabetic()).count();
    ALPHABET_SIZES.contains(&letters.len())
        && BTreeSet::from_iter(letters).len() == letters.len()
        && (letters.len() >= LONG_ALPHABET || 2 * alphabetic <= letters.len())
}

/// The text with another first character.
fn other_text(text: &str) -> String {
    let first = if text.starts_with(['X', 'x']) {
        'Y'
    } else {
        'X'
    };
    [first].into_iter().chain(text.chars().skip(1)).collect()
}

impl<'a> Rewriter<'_, 'a> {
    /// Lists a mutant, and gives its switch. It is `None` where the code is to have no mutants.
    fn add_mutant(
        &mut self,
        operator: &str,
        span: Span,
        replacement: &str,
        context: Span,
    ) -> Option<u32> {
        if !self.has_mutants || self.at.is_unmutated || self.at.is_impossible {
            return None;
        }
        let switch = self.out.inventory.mutants.len() as u32 + 1;
        let context = self.text(context).to_owned();
        self.out.inventory.mutants.push(Mutant {
            function: self.at.function,
            switch: Some(switch),
            compiler_error: None,
            probe: self.at.probe,
            operator: operator.to_owned(),
            span: range(span),
            replacement: replacement.to_owned(),
            skips: None,
            context,
        });
        Some(switch)
    }

    fn last_mutant(&mut self) -> &mut Mutant {
        self.out
            .inventory
            .mutants
            .last_mut()
            .expect("one was just added")
    }

    /// The bytes of `symbol` in the space between two operands.
    fn symbol_in(&self, gap: Span, symbol: &str) -> Span {
        let offset = self.text(gap).rfind(symbol).unwrap_or(0);
        Span::sized(gap.start + offset as u32, symbol.len() as u32)
    }

    /// Mutates a literal, and tells whether `value` is one.
    pub fn literal(&mut self, value: &Expression<'a>) -> bool {
        let Some(others) = self.other_literals(value) else {
            return false;
        };
        let span = value.span();
        let context = if self.at.around.size() > LONGEST_CONTEXT {
            span
        } else {
            self.at.around
        };
        let mut choices = String::new();
        for (operator, other, label) in others {
            if let Some(switch) = self.add_mutant(operator, span, &other, context) {
                choices += &format!("$tf.on==={switch}?$tf.infect({other}):");
                if let Some(label) = label {
                    self.last_mutant().context = label;
                }
            }
        }
        if !choices.is_empty() {
            self.edits.insert(span.start, format!("({choices}"));
            self.edits.insert(span.end, ")");
        }
        true
    }

    /// Each operator with its replacement, and what its id is made from if not the code around it.
    fn other_literals(
        &self,
        value: &Expression<'a>,
    ) -> Option<Vec<(&'static str, String, Option<String>)>> {
        let (sign, bare) = match value {
            Expression::UnaryExpression(it)
                if it.operator == UnaryOperator::UnaryNegation
                    && it.argument.is_number_literal() =>
            {
                (-1, &it.argument)
            }
            other => (1, other),
        };
        let steps = [("minus-one", -1), ("plus-one", 1)].into_iter();
        Some(match bare {
            _ if !self.has_mutants => return bare.is_literal().then(Vec::new),
            Expression::BooleanLiteral(it) => vec![("flip", (!it.value).to_string(), None)],
            Expression::NumericLiteral(it) => {
                let number = f64::from(sign) * it.value;
                let others = steps.map(|(operator, step)| (operator, number + f64::from(step)));
                let same_sign = |other: f64| self.at.is_comparator && other * number > 0.0;
                let others = others.filter(|&(_, other)| other != number && !same_sign(other));
                let spelt = |other: f64| match self.text(it.span).starts_with("0x") && other >= 0.0
                {
                    true => format!("{:#x}", other as u64),
                    false => other.to_string(),
                };
                others
                    .map(|(operator, other)| (operator, spelt(other), None))
                    .collect()
            }
            Expression::BigIntLiteral(it) => {
                let number = sign * it.value.parse::<num_bigint::BigInt>().ok()?;
                steps
                    .map(|(operator, step)| (operator, format!("{}n", &number + step), None))
                    .collect()
            }
            Expression::RegExpLiteral(it) => {
                vec![("text", format!("/X{}", &self.text(it.span)[1..]), None)]
            }
            Expression::StringLiteral(it) if self.at.is_message || it.lone_surrogates => Vec::new(),
            Expression::StringLiteral(it) => {
                let mut others = vec![("text", quoted(&other_text(&it.value)), None)];
                let letters = Vec::from_iter(it.value.chars());
                // An alphabet is a table in all but name, so each letter gives way to a neighbour.
                for at in (0..letters.len()).filter(|_| is_alphabet(&letters)) {
                    let mut changed = letters.clone();
                    changed[at] = letters[at.checked_sub(1).unwrap_or(1)];
                    let label = quoted(&letters[at].to_string());
                    others.push(("letter", quoted(&String::from_iter(changed)), Some(label)));
                }
                others
            }
            _ => return None,
        })
    }

    pub fn template(&mut self, it: &TemplateLiteral<'a>) {
        for (index, piece) in it.quasis.iter().enumerate() {
            let longer = format!("X{}", piece.value.raw);
            if !piece.value.raw.is_empty()
                && !self.at.is_message
                && let Some(switch) = self.add_mutant("text", piece.span, &longer, it.span)
            {
                let choice = format!("${{$tf.on==={switch}?$tf.infect(\"X\"):\"\"}}");
                self.edits.replace(piece.span, choice + &piece.value.raw);
            }
            it.expressions
                .get(index)
                .into_iter()
                .for_each(|it| self.visit_expression(it));
        }
    }

    /// The start of a conditional expression that chooses another operator's function.
    pub fn other_operators(&mut self, it: &BinaryExpression<'a>) -> String {
        let symbol = it.operator.as_str();
        let joins_text =
            it.operator == BinaryOperator::Addition && (is_text(&it.right) || is_text(&it.left));
        let others = [
            ("boundary", partner(&BOUNDARIES, symbol)),
            ("negate", partner(&NEGATIONS, symbol)),
            (
                "arithmetic",
                other_arithmetic(symbol).filter(|_| !joins_text),
            ),
        ];
        let span = self.symbol_in(between(&it.left, &it.right), symbol);
        let mut choices = String::new();
        for (operator, other) in others {
            if let Some(other) = other
                && let Some(switch) = self.add_mutant(operator, span, other, it.span)
            {
                choices += &format!("$tf.on==={switch}?$tf.instead(\"{symbol}\",\"{other}\"):");
            }
        }
        choices
    }

    pub fn swapped_logic(&mut self, it: &LogicalExpression<'a>) -> Option<u32> {
        let symbol = it.operator.as_str();
        let other = partner(&[["&&", "||"]], symbol)?;
        let span = self.symbol_in(between(&it.left, &it.right), symbol);
        self.add_mutant("logic", span, other, it.span)
    }

    /// Puts a copy of `whole` before it, with `other` in place of `symbol`. Gives the code that must
    /// follow it.
    fn copy_with(&mut self, whole: Span, symbol: Span, other: &str) -> &'static str {
        let Some(switch) = self.add_mutant("arithmetic", symbol, other, whole) else {
            return "";
        };
        let [before, after] = [
            Span::new(whole.start, symbol.start),
            Span::new(symbol.end, whole.end),
        ]
        .map(|span| self.stripped.apply(self.file.parsed.text, span));
        let choice = format!("($tf.on==={switch}?$tf.infect({before}{other}{after}):");
        self.edits.insert(whole.start, choice);
        ")"
    }

    pub fn other_assignment(&mut self, it: &AssignmentExpression<'a>) -> &'static str {
        let symbol = it.operator.as_str();
        match other_arithmetic(symbol.trim_end_matches('=')) {
            Some(other) if !is_text(&it.right) => {
                let span = self.symbol_in(between(&it.left, &it.right), symbol);
                self.copy_with(it.span, span, &format!("{other}="))
            }
            _ => "",
        }
    }

    pub fn update(&mut self, it: &UpdateExpression<'a>) {
        let symbol = it.operator.as_str();
        let start = if it.prefix {
            it.span.start
        } else {
            it.span.end - 2
        };
        let other = if symbol == "++" { "--" } else { "++" };
        let ending = self.copy_with(it.span, Span::sized(start, 2), other);
        walk::walk_update_expression(self, it);
        self.edits.insert(it.span.end, ending);
    }

    pub fn unary(&mut self, it: &UnaryExpression<'a>) {
        let symbol = it.operator.as_str();
        let span = Span::sized(it.span.start, 1);
        if it.operator.is_void() && it.argument.is_literal() {
            return;
        }
        // `!!x` has one mutant, as dropping either sign does the same.
        let is_doubled = matches!(&it.argument, Expression::UnaryExpression(inner) if inner.operator == it.operator);
        if ["!", "-", "~"].contains(&symbol)
            && !is_doubled
            && let Some(switch) = self.add_mutant("drop-negation", span, "", it.span)
        {
            self.edits
                .replace(span, format!("$tf.unary({switch},\"{symbol}\","));
            return self.wrap(&it.argument, "", ")");
        }
        self.visit_expression(&it.argument);
    }

    /// Rewrites a condition. `forced` has each value to force it to, with the branch that is then
    /// skipped.
    pub fn condition(&mut self, test: &Expression<'a>, forced: &[(bool, Option<Span>)]) {
        if test.is_literal() {
            return;
        }
        let (mut before, mut after) = (String::new(), String::new());
        for &(value, skipped) in forced {
            let (span, text) = (test.span(), value.to_string());
            if let Some(switch) = self.add_mutant(&format!("force-{value}"), span, &text, span) {
                self.last_mutant().skips = skipped.map(range);
                before += &format!("$tf.force({switch},{value},(");
                after += "))";
            }
        }
        self.wrap(test, &before, &after);
    }

    /// Rewrites the label of a `case`.
    pub fn arm(&mut self, label: &Expression<'a>, case: Span) {
        let span = label.span();
        let Some(switch) = self.add_mutant("disable-arm", span, "NaN", span) else {
            return self.visit_expression(label);
        };
        self.last_mutant().skips = Some(range(Span::new(span.end, case.end)));
        // Another text would do no more than this mutant does.
        self.at.is_unmutated |= label.is_string_literal();
        self.wrap(label, &format!("$tf.on==={switch}?$tf.nothing:("), ")");
    }

    pub fn disable(&mut self, it: &ExpressionStatement<'a>) {
        // On loading, most statements only define or export something.
        let defines = match it.expression.get_inner_expression() {
            Expression::AssignmentExpression(it) => {
                self.text(it.left.span()).contains("exports") || it.right.is_function()
            }
            Expression::CallExpression(call) => !self.text(call.callee.span()).contains('.'),
            _ => true,
        };
        let is_needed = it.expression.is_super_call_expression() || (self.at.is_loading && defines);
        if !is_needed && let Some(switch) = self.add_mutant("disable", it.span, ";", it.span) {
            self.edits.insert(
                it.span.start,
                format!("if($tf.on==={switch})$tf.infect();else "),
            );
        }
    }

    pub fn swap_method(&mut self, call: &CallExpression<'a>, member: &StaticMemberExpression<'a>) {
        let name = member.property.name;
        if let Some(other) = partner(&METHODS, &name)
            && let Some(switch) =
                self.add_mutant("swap-method", member.property.span, other, call.span)
        {
            let optional = if member.optional { "?." } else { "" };
            let choice =
                format!("{optional}[$tf.on==={switch}?$tf.infect(\"{other}\"):\"{name}\"]");
            self.edits
                .replace(Span::new(member.object.span().end, member.span.end), choice);
        }
    }

    /// The mutants that replace a function's body, each as its condition and its result.
    pub fn constant_bodies(&mut self, routine: &Routine<'a>) -> Vec<(String, String)> {
        let is_constant = |value: &Expression<'_>| value.is_literal() || value.is_undefined();
        let (first, last) = match &routine.body.statements[..] {
            [] => return Vec::new(),
            [Statement::ReturnStatement(only)]
                if only.argument.as_ref().is_none_or(is_constant) =>
            {
                return Vec::new();
            }
            [Statement::ExpressionStatement(only)] if is_constant(&only.expression) => {
                return Vec::new();
            }
            [first, .., last] | [first @ last] => (first.span(), last.span()),
        };
        let results: &[&str] = match routine.result.filter(|_| !routine.is_generator) {
            Some(TSType::TSBooleanKeyword(_)) => &["true", "false"],
            Some(TSType::TSNumberKeyword(_)) => &["0", "1"],
            Some(TSType::TSBigIntKeyword(_)) => &["0n", "1n"],
            Some(TSType::TSStringKeyword(_)) => &["\"\"", "\"X\""],
            Some(TSType::TSArrayType(_)) => &["[]"],
            _ => &["undefined"],
        };
        let keyword = if routine.is_concise { "" } else { "return " };
        let mutant = |result| {
            let replacement = format!("{keyword}{result}");
            let switch =
                self.add_mutant("body", first.merge(last), &replacement, Span::default())?;
            Some((
                format!("$tf.on==={switch}"),
                format!("$tf.infect({result})"),
            ))
        };
        results.iter().filter_map(mutant).collect()
    }
}
