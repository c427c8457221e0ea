//! Applies a mutant to a typed body, as `crate::mutants` builds it. Where it is not certain which
//! code is meant or what the build does there, there is no answer.

use super::resolve::parent;
use crate::trees::Trees;
use crate::trees::items::last_word;
use crate::trees::syntax::{Body, Code, Form, Kind, Literal, Pattern, Piece, Span};
use crate::trees::ty::Ty;
use num_bigint::BigInt;
use std::rc::Rc;
use syn::Lit;
use twinfuzz_side::Mutant;

/// Each binary operator's symbol, the compiler's name for it, and its trait's method.
const OPERATORS: [(&str, &str, &str); 14] = [
    ("+", "Add", "core::ops::arith::Add::add"),
    ("-", "Sub", "core::ops::arith::Sub::sub"),
    ("*", "Mul", "core::ops::arith::Mul::mul"),
    ("/", "Div", "core::ops::arith::Div::div"),
    ("%", "Rem", "core::ops::arith::Rem::rem"),
    ("&", "BitAnd", "core::ops::bit::BitAnd::bitand"),
    ("|", "BitOr", "core::ops::bit::BitOr::bitor"),
    ("^", "BitXor", "core::ops::bit::BitXor::bitxor"),
    ("<<", "Shl", "core::ops::bit::Shl::shl"),
    (">>", "Shr", "core::ops::bit::Shr::shr"),
    ("<", "Lt", "core::cmp::PartialOrd::lt"),
    ("<=", "Le", "core::cmp::PartialOrd::le"),
    (">", "Gt", "core::cmp::PartialOrd::gt"),
    (">=", "Ge", "core::cmp::PartialOrd::ge"),
];

struct Change<'a> {
    trees: &'a Trees,
    /// The text of the mutant's file.
    text: &'a str,
    span: Span,
    operator: &'a str,
    replacement: &'a str,
}

/// The body that holds the mutant, with it switched on.
pub fn apply(trees: &Trees, file: &str, mutant: &Mutant) -> Option<Rc<Body>> {
    let span = trees.span(file, mutant.span.clone())?;
    let path = trees.body_around(span)?;
    // Such a constant is a length or a variant's number, of which only some uses change.
    if path.contains("{constant#") {
        return None;
    }
    let change = Change {
        trees,
        text: &trees.sources[span.file].text,
        span,
        operator: &mutant.operator,
        replacement: &mutant.replacement,
    };
    change.text.get(mutant.span.clone())?;
    let mut body = (*trees.body(path)?).clone();
    if change.operator == "body" {
        body.value = Rc::new(Code {
            span: body.value.span,
            ..change.constant(&body.result)?
        });
        return Some(Rc::new(body));
    }
    // A macro may have copied the code.
    (change.rewrite(&mut body.value) == 1).then(|| Rc::new(body))
}

fn truth(flag: bool) -> Code {
    Code::new(
        Kind::Literal(Literal::Bool(flag), None),
        Vec::new(),
        Ty::plain("bool", []),
    )
}

fn negated(code: Code) -> Code {
    let ty = code.ty.clone();
    Code::new(Kind::Unary("Not".into()), vec![Rc::new(code)], ty)
}

fn parse(text: &str) -> Option<Literal> {
    let text = text.trim();
    if let Some(positive) = text.strip_prefix('-') {
        return negative(parse(positive)?);
    }
    Some(match syn::parse_str(text).ok()? {
        Lit::Bool(flag) => Literal::Bool(flag.value),
        Lit::Int(number) if number.suffix().starts_with('f') => {
            Literal::Float(number.base10_digits().into())
        }
        Lit::Int(number) => Literal::Int(number.base10_digits().parse().ok()?),
        Lit::Float(number) => Literal::Float(number.base10_digits().into()),
        Lit::Byte(byte) => Literal::Int(byte.value().into()),
        Lit::Char(letter) => Literal::Int(u32::from(letter.value()).into()),
        Lit::Str(text) => Literal::Text(text.value()),
        Lit::ByteStr(bytes) => Literal::Bytes(bytes.value()),
        _ => return None,
    })
}

fn negative(literal: Literal) -> Option<Literal> {
    Some(match literal {
        Literal::Int(number) => Literal::Int(-number),
        Literal::Float(digits) => Literal::Float(
            digits
                .strip_prefix('-')
                .map_or(format!("-{digits}"), str::to_owned),
        ),
        _ => return None,
    })
}

impl Change<'_> {
    /// Changes the code that the mutant is for, and returns in how many places it did so.
    fn rewrite(&self, code: &mut Rc<Code>) -> usize {
        if let Some(changed) = self.changed(code) {
            *code = Rc::new(Code {
                span: code.span,
                ..changed
            });
            return 1;
        }
        let operands = Rc::make_mut(code).operands.iter_mut();
        operands.map(|it| self.rewrite(it)).sum()
    }

    fn original(&self) -> &str {
        &self.text[self.span.start..self.span.end]
    }

    /// Whether the span is the mutant's, but for parentheses, a semicolon or a comma.
    fn is_at(&self, span: Option<Span>) -> bool {
        let Some(span) = span.filter(|it| it.file == self.span.file) else {
            return false;
        };
        let is_blank = |a: usize, b: usize, marks: &str| {
            self.text[a.min(b)..a.max(b)]
                .chars()
                .all(|it| it.is_whitespace() || marks.contains(it))
        };
        let overlaps = span.start < self.span.end && self.span.start < span.end;
        let is_wrapped = span.start < self.span.start || span.end <= self.span.end;
        overlaps
            && is_wrapped
            && is_blank(span.start, self.span.start, "(")
            && is_blank(span.end, self.span.end, ");,")
    }

    /// The text from the end of `before`, or else the start of `whole`, up to the mutant.
    fn lead(&self, start: usize) -> Option<&str> {
        Some(
            self.text
                .get(start..self.span.start)?
                .trim_matches(|it: char| it.is_whitespace() || it == '('),
        )
    }

    fn changed(&self, code: &Code) -> Option<Code> {
        match self.operator {
            "boundary" | "negate" | "arithmetic" | "logic" => self.swapped_operator(code),
            "drop-negation" => self.without_negation(code),
            "force-true" | "force-false" => self.forced(code),
            "minus-one" | "plus-one" | "flip" | "text" | "letter" => {
                self.other_value(code).or_else(|| self.other_pattern(code))
            }
            "disable" => self.disabled(code),
            "disable-arm" => self.without_arm(code),
            "swap-method" => self.swapped_function(code),
            _ => None,
        }
    }

    fn constant(&self, ty: &Ty) -> Option<Code> {
        let kind = match self.replacement {
            "()" => Kind::Sequence,
            "None" if ty.is("std::option::Option") => Kind::Construct {
                variant: 0,
                fields: Vec::new(),
            },
            text => Kind::Literal(parse(text)?, None),
        };
        Some(Code::new(kind, Vec::new(), ty.clone()))
    }

    /// The new symbol, if the mutant changes the operator of this code.
    fn symbol(&self, code: &Code) -> Option<&str> {
        let whole = code.span.filter(|it| it.contains(self.span))?;
        let operands = code
            .operands
            .iter()
            .skip(usize::from(code.callee().is_some()));
        let inside = |it: &Rc<Code>| {
            it.span
                .is_some_and(|it| it != whole && it.contains(self.span))
        };
        if operands.clone().count() != 2 || operands.clone().any(inside) {
            return None;
        }
        if self.original().len() > 3 || self.original().contains(char::is_alphanumeric) {
            // The mutant spells out the whole expression, to show how it is grouped.
            return match &code.kind {
                _ if !self.is_at(code.span) => None,
                Kind::And => Some("||"),
                Kind::Or => Some("&&"),
                Kind::Binary(name) if name == "BitAnd" => Some("|"),
                Kind::Binary(name) if name.starts_with("Bit") => Some("&"),
                _ => None,
            };
        }
        // In a table the symbol is replaced as text, which may group its neighbours anew.
        let line = self.text[..whole.start]
            .rsplit([',', ';', '=', '{', '['])
            .next()?
            .to_owned()
            + self.text[whole.start..]
                .split([',', ';', '{', ']'])
                .next()?;
        let may_regroup = matches!(self.original(), "&" | "|" | "^")
            && !line.contains('(')
            && line.matches(['&', '|', '^']).count() > 1;
        (!may_regroup).then_some(self.replacement)
    }

    fn swapped_operator(&self, code: &Code) -> Option<Code> {
        let symbol = self.symbol(code)?;
        let is_update = self.operator == "arithmetic" && symbol.ends_with('=');
        let named = |symbol: &str| {
            let symbol = if is_update {
                symbol.trim_end_matches('=')
            } else {
                symbol
            };
            let (_, name, method) = OPERATORS.iter().find(|it| it.0 == symbol)?;
            let update = format!("{}Assign::{}_assign", parent(method), last_word(method));
            Some((
                name.to_string(),
                if is_update {
                    update
                } else {
                    method.to_string()
                },
            ))
        };
        let is_equality = |name: &str| {
            matches!(last_word(name), "Eq" | "Ne" | "eq" | "ne") && matches!(symbol, "==" | "!=")
        };
        let kind = match &code.kind {
            Kind::And if symbol == "||" && !code.has_test() => Kind::Or,
            Kind::Or if symbol == "&&" => Kind::And,
            Kind::Binary(name) if is_equality(name) => return Some(negated(code.clone())),
            Kind::Call if is_equality(&code.callee()?.name) => return Some(negated(code.clone())),
            Kind::Binary(name)
                if *name == named(self.original()).map_or(name.clone(), |it| it.0) =>
            {
                Kind::Binary(named(symbol)?.0)
            }
            Kind::Update(_) if is_update => Kind::Update(named(symbol)?.0),
            Kind::Call if *code.callee()?.name == named(self.original())?.1 => {
                return Some(calling(code, &named(symbol)?.1));
            }
            _ => return None,
        };
        Some(Code {
            kind,
            ..code.clone()
        })
    }

    fn without_negation(&self, code: &Code) -> Option<Code> {
        let whole = code.span.filter(|it| it.contains(self.span))?;
        self.lead(whole.start).filter(|it| it.is_empty())?;
        let is_overloaded = |name: &str| {
            name.starts_with("core::ops::") && matches!(last_word(name), "neg" | "not")
        };
        match &code.kind {
            Kind::Literal(literal, at) => Some(Code {
                kind: Kind::Literal(negative(literal.clone())?, *at),
                ..code.clone()
            }),
            Kind::Unary(_) => Some((*code.operands[0]).clone()),
            Kind::Call if is_overloaded(&code.callee()?.name) => Some((*code.operands[1]).clone()),
            _ => None,
        }
    }

    fn forced(&self, code: &Code) -> Option<Code> {
        let whole = code.span.filter(|it| it.contains(self.span))?;
        let (at, start) = match &code.kind {
            Kind::If => (0, whole.start),
            Kind::Arm(pattern) => (1, pattern.span.filter(|it| it.file == whole.file)?.end),
            _ => return None,
        };
        let keyword = self.lead(start)?.rsplit([':', ' ', '\n']).next()?;
        let is_first = self.lead(start)?.split(':').next_back()?.trim() == keyword;
        let condition = code
            .operands
            .get(at)
            .filter(|_| is_first && matches!(keyword, "if" | "while"))?;
        let flag = truth(self.operator == "force-true");
        let binds = |it: &Code| matches!(&it.kind, Kind::Test(pattern) if pattern.binds(&|_| true));
        let boolean = flag.ty.clone();
        let mut changed = code.clone();
        changed.operands[at] = Rc::new(
            if !condition.has_test()
                || matches!(condition.kind, Kind::Test(_))
                    && !binds(condition)
                    && is_variable(&condition.operands[0])
            {
                // The real condition still runs.
                let real = if condition.has_test() {
                    Rc::new(Code::unit())
                } else {
                    condition.clone()
                };
                Code::new(Kind::Block(None), vec![real, Rc::new(flag)], boolean)
            } else if self.operator == "force-false" && condition.find(&binds).is_some() && at == 0
            {
                // An `if let` is skipped before its test, and a `while let` is left after it.
                let mut operands = vec![Rc::new(flag), condition.clone()];
                operands.rotate_left(usize::from(keyword == "while"));
                Code::new(Kind::And, operands, boolean)
            } else {
                return None;
            },
        );
        Some(changed)
    }

    fn other_value(&self, code: &Code) -> Option<Code> {
        let kind = match &code.kind {
            Kind::Literal(literal, token) if *token == Some(self.span) => {
                let is_negated = self.lead(code.span?.start)? == "-";
                let signed = |literal| {
                    if is_negated {
                        negative(literal)
                    } else {
                        Some(literal)
                    }
                };
                // The compiler folds some literals into format strings.
                let is_number = matches!(literal, Literal::Float(_));
                signed(parse(self.original())?).filter(|it| is_number || it == literal)?;
                Kind::Literal(signed(parse(self.replacement)?)?, *token)
            }
            Kind::Constant(..) if self.is_at(code.span) => {
                let step = match self.operator {
                    "flip" => return Some(negated(code.clone())),
                    "text" => {
                        return Some(Code::new(
                            Kind::Literal(parse(self.replacement)?, None),
                            Vec::new(),
                            code.ty.clone(),
                        ));
                    }
                    "minus-one" => "Sub",
                    _ => "Add",
                };
                let one = Code::new(
                    Kind::Literal(Literal::Int(BigInt::from(1)), None),
                    Vec::new(),
                    code.ty.clone(),
                );
                let operands = vec![Rc::new(code.clone()), Rc::new(one)];
                return code
                    .ty
                    .is_scalar()
                    .then(|| Code::new(Kind::Binary(step.into()), operands, code.ty.clone()));
            }
            Kind::Format(pieces) if self.is_template_of(code) => {
                Kind::Format([&[Piece::Text("X".into())], &pieces[..]].concat())
            }
            _ => return None,
        };
        Some(Code {
            kind,
            ..code.clone()
        })
    }

    fn is_template_of(&self, code: &Code) -> bool {
        let prefixed = match parse(self.original()) {
            Some(Literal::Text(template)) => Some(Literal::Text(format!("X{template}"))),
            _ => None,
        };
        code.span == Some(self.span) && prefixed.is_some() && prefixed == parse(self.replacement)
    }

    fn other_pattern(&self, code: &Code) -> Option<Code> {
        let mut changed = code.clone();
        if let Kind::Test(pattern) = &mut changed.kind {
            return self.change_pattern(pattern).map(|()| changed);
        }
        let arms = changed
            .operands
            .iter_mut()
            .skip(1)
            .filter(|_| matches!(code.kind, Kind::Match));
        arms.map(Rc::make_mut).find_map(|arm| match &mut arm.kind {
            Kind::Arm(pattern) => self.change_pattern(pattern),
            _ => None,
        })?;
        Some(with_last_resort(changed))
    }

    fn change_pattern(&self, pattern: &mut Pattern) -> Option<()> {
        let Some(whole) = pattern.span.filter(|it| it.contains(self.span)) else {
            return pattern
                .parts
                .iter_mut()
                .find_map(|it| self.change_pattern(it));
        };
        let (is_first, is_last) = (whole.start == self.span.start, whole.end == self.span.end);
        let literal = match &mut pattern.form {
            Form::Constant(literal) if is_first && is_last => literal,
            Form::Range {
                low: Some(literal), ..
            } if is_first => literal,
            Form::Range {
                high: Some(literal),
                ..
            } if is_last => literal,
            _ => {
                return pattern
                    .parts
                    .iter_mut()
                    .find_map(|it| self.change_pattern(it));
            }
        };
        let new =
            parse(self.replacement).filter(|_| parse(self.original()).as_ref() == Some(literal))?;
        let fits = match (&new, pattern.ty.width()) {
            (Literal::Int(number), Some(width)) => width.holds(number),
            _ => true,
        };
        fits.then(|| *literal = new)
    }

    fn disabled(&self, code: &Code) -> Option<Code> {
        let has_value = |it: &Code| !it.ty.is("()") && !it.ty.is("!");
        if self.is_at(code.span)
            && !has_value(code)
            && !matches!(code.kind, Kind::Arm(_) | Kind::Let(_))
        {
            return Some(Code::unit());
        }
        let Kind::Block(_) = code.kind else {
            return None;
        };
        let at = code.operands.iter().position(|it| self.is_at(it.span))?;
        if has_value(code) && at + 1 == code.operands.len() {
            return None;
        }
        // A block that ended in a jump now comes to its end.
        let mut changed = code.clone();
        changed.operands[at] = Rc::new(Code::unit());
        if changed.ty.is("!") {
            changed.operands.push(Rc::new(Code::unit()));
            changed.ty = Ty::unit();
        }
        Some(changed)
    }

    fn without_arm(&self, code: &Code) -> Option<Code> {
        let Kind::Match = code.kind else { return None };
        let at = code
            .operands
            .iter()
            .skip(1)
            .position(|it| self.is_at(it.span))?;
        let mut changed = code.clone();
        changed.operands.remove(1 + at);
        Some(with_last_resort(changed))
    }

    fn swapped_function(&self, code: &Code) -> Option<Code> {
        let callee = code
            .callee()
            .filter(|it| last_word(&it.name) == self.original())?;
        let is_named_here = code.operands[0]
            .span
            .is_some_and(|it| it.contains(self.span) && it.end == self.span.end);
        // The other name may be that of a method or function of the user's, and mean that.
        let is_taken = self
            .trees
            .paths()
            .any(|it| last_word(it) == self.replacement);
        let is_standard = ["core::", "std::", "alloc::"]
            .iter()
            .any(|it| callee.name.starts_with(it));
        let other = format!("{}::{}", parent(&callee.name), self.replacement);
        (is_named_here && is_standard && !is_taken).then(|| calling(code, &other))
    }
}

fn is_variable(code: &Code) -> bool {
    code.find(&|it| !matches!(it.kind, Kind::Variable(_) | Kind::Deref | Kind::Field(..)))
        .is_none()
}

/// The same call of another function.
fn calling(call: &Code, path: &str) -> Code {
    let mut changed = call.clone();
    Rc::make_mut(&mut changed.operands[0]).ty.name = path.into();
    changed
}

/// Adds an arm for the values that a changed `match` no longer covers. The build stops there.
fn with_last_resort(mut choice: Code) -> Code {
    let stop = Code::new(
        Kind::Opaque("a `match` without an arm".into()),
        Vec::new(),
        Ty::plain("!", []),
    );
    let kind = Kind::Arm(Pattern::wild(choice.operands[0].ty.clone()));
    choice
        .operands
        .push(Rc::new(Code::new(kind, vec![Rc::new(stop)], Ty::unit())));
    choice
}
