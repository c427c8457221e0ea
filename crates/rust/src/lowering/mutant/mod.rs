//! Applies a mutant to a typed body, as `crate::mutants` builds it. Where it is not certain which
//! code is meant or what the build does there, there is no answer.

mod operators;
mod values;

use crate::trees::Trees;
use crate::trees::syntax::{Body, Code, Kind, Literal, Pattern, Span};
use crate::trees::ty::Ty;
use std::rc::Rc;
use twinfuzz_side::Mutant;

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

    /// The text from `start` up to the mutant, without spaces and parentheses around it.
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
}

fn is_variable(code: &Code) -> bool {
    code.find(&|it| !matches!(it.kind, Kind::Variable(_) | Kind::Deref | Kind::Field(..)))
        .is_none()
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
