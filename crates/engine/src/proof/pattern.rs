//! The test that a text matches a `pattern`, as a position automaton (Glushkov's construction).
//!
//! Each char class of the pattern is a *position*. After each char of the text, a flag for each
//! position says whether the text so far can end there.

use super::writer::{Writer, all_of, any_of, at_most, is_empty, make, parts};
use regex_syntax::hir::{Class, Hir, HirKind, Look};
use twinfuzz_ir::{Expr, Op, Type};

/// A larger pattern is not modelled.
const MOST_POSITIONS: usize = 128;

/// Ascending ranges of code points, with both ends included.
type Ranges = Vec<(u32, u32)>;

pub(super) struct Automaton {
    positions: Vec<Position>,
    whole: Piece,
}

struct Position {
    class: Ranges,
    /// The positions that can come just before it.
    after: Vec<usize>,
}

/// What is known of a part of the pattern.
#[derive(Clone)]
struct Piece {
    can_be_empty: bool,
    first: Vec<usize>,
    last: Vec<usize>,
    /// The most chars that it matches.
    longest: Option<usize>,
}

const EMPTY: Piece = Piece {
    can_be_empty: true,
    first: Vec::new(),
    last: Vec::new(),
    longest: Some(0),
};

impl Automaton {
    /// `None` if the pattern is too large, or has an assertion such as `\b`.
    pub fn of(pattern: &str) -> Option<Self> {
        let parsed = regex_syntax::parse(pattern).ok()?;
        let mut parts = match parsed.kind() {
            HirKind::Concat(parts) => &parts[..],
            _ => std::slice::from_ref(&parsed),
        };
        // The whole text must match, so anchors at the ends say nothing.
        let is = |part: &Hir, look| *part.kind() == HirKind::Look(look);
        if parts.first().is_some_and(|it| is(it, Look::Start)) {
            parts = &parts[1..];
        }
        if parts.last().is_some_and(|it| is(it, Look::End)) {
            parts = &parts[..parts.len() - 1];
        }
        let mut automaton = Self {
            positions: Vec::new(),
            whole: EMPTY,
        };
        automaton.whole = automaton.sequence(parts)?;
        Some(automaton)
    }

    /// The most chars in a text that matches.
    pub fn longest(&self) -> Option<usize> {
        self.whole.longest
    }

    fn piece(&mut self, part: &Hir) -> Option<Piece> {
        match part.kind() {
            HirKind::Empty => Some(EMPTY),
            HirKind::Literal(literal) => {
                let mut letters = str::from_utf8(&literal.0).ok()?.chars();
                letters.try_fold(EMPTY, |earlier, letter| {
                    let next = self.position(vec![(letter.into(), letter.into())])?;
                    Some(self.join(earlier, next))
                })
            }
            HirKind::Class(Class::Unicode(class)) => {
                let ranges = class.iter().map(|it| (it.start().into(), it.end().into()));
                self.position(ranges.collect())
            }
            HirKind::Class(Class::Bytes(class)) if class.is_ascii() => {
                let ranges = class.iter().map(|it| (it.start().into(), it.end().into()));
                self.position(ranges.collect())
            }
            HirKind::Class(_) | HirKind::Look(_) => None,
            HirKind::Capture(capture) => self.piece(&capture.sub),
            HirKind::Concat(parts) => self.sequence(parts),
            HirKind::Alternation(choices) => {
                let (first, others) = choices.split_first()?;
                let mut all = self.piece(first)?;
                for choice in others {
                    let piece = self.piece(choice)?;
                    all.can_be_empty |= piece.can_be_empty;
                    all.first.extend(piece.first);
                    all.last.extend(piece.last);
                    all.longest = all.longest.zip(piece.longest).map(|(a, b)| a.max(b));
                }
                Some(all)
            }
            HirKind::Repetition(it) => self.repetition(&it.sub, it.min as usize, it.max),
        }
    }

    fn sequence(&mut self, parts: &[Hir]) -> Option<Piece> {
        parts.iter().try_fold(EMPTY, |earlier, part| {
            let next = self.piece(part)?;
            Some(self.join(earlier, next))
        })
    }

    /// `x{1,3}` is `x(x(x)?)?`, and `x{2,}` is `xx+`.
    fn repetition(&mut self, part: &Hir, min: usize, max: Option<u32>) -> Option<Piece> {
        let copies = max.map_or(min.max(1), |max| max as usize);
        if copies > MOST_POSITIONS {
            return None;
        }
        let mut later = EMPTY;
        for copy in (0..copies).rev() {
            let mut piece = self.piece(part)?;
            if max.is_none() && copy + 1 == copies {
                self.link(&piece, &piece);
                piece.longest = None;
            }
            later = self.join(piece, later);
            later.can_be_empty |= copy >= min;
        }
        Some(later)
    }

    fn position(&mut self, class: Ranges) -> Option<Piece> {
        let (at, after) = (self.positions.len(), Vec::new());
        self.positions.push(Position { class, after });
        (at < MOST_POSITIONS).then(|| Piece {
            can_be_empty: false,
            first: vec![at],
            last: vec![at],
            longest: Some(1),
        })
    }

    fn link(&mut self, earlier: &Piece, later: &Piece) {
        for &at in &later.first {
            let after = &mut self.positions[at].after;
            after.extend(&earlier.last);
            after.sort_unstable();
            after.dedup();
        }
    }

    fn join(&mut self, mut earlier: Piece, mut later: Piece) -> Piece {
        self.link(&earlier, &later);
        if earlier.can_be_empty {
            earlier.first.append(&mut later.first);
        }
        if later.can_be_empty {
            later.last.append(&mut earlier.last);
        }
        Piece {
            can_be_empty: earlier.can_be_empty && later.can_be_empty,
            first: earlier.first,
            last: later.last,
            longest: earlier.longest.zip(later.longest).map(|(a, b)| a + b),
        }
    }

    pub fn matches(&self, writer: &Writer, text: &Expr) -> Expr {
        // The last flag is that of the start, before any char.
        let start = self.positions.len();
        let ty = Type::Tuple(vec![Type::Bool; start + 1]);
        let at_start = (0..=start).map(|at| Expr::bool(at == start));
        let at_start = make(at_start.collect(), &ty);
        let at_end = writer.fold(text, "positions", at_start, |flags, letter| {
            let flags = parts(&flags);
            let each = self.positions.iter().enumerate().map(|(at, position)| {
                let from_start = self.whole.first.contains(&at).then_some(&start);
                let earlier = position.after.iter().chain(from_start);
                let is_next = any_of(earlier.map(|&it| flags[it].clone()));
                all_of([is_next, is_in(&letter, &position.class)])
            });
            make(each.chain([Expr::bool(false)]).collect(), &ty)
        });
        writer.bind("ends", at_end, |flags| {
            let ends = self.whole.last.iter().map(|&it| flags.clone().part(it));
            any_of(ends.chain(self.whole.can_be_empty.then(|| is_empty(text))))
        })
    }
}

/// A binary search, as a class such as `\w` has hundreds of ranges.
fn is_in(letter: &Expr, ranges: &[(u32, u32)]) -> Expr {
    match *ranges {
        [] => Expr::bool(false),
        [(start, end)] => all_of([
            at_most(Expr::int(start), letter.clone()),
            at_most(letter.clone(), Expr::int(end)),
        ]),
        _ => {
            let (lower, upper) = ranges.split_at(ranges.len() / 2);
            let is_lower = Expr::test(Op::Less, [letter.clone(), Expr::int(upper[0].0)]);
            Expr::branch(is_lower, is_in(letter, lower), is_in(letter, upper))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use twinfuzz_ir::{Datum, Ending, Interpreter, Local, Program};
    use twinfuzz_value::Pattern;

    #[test]
    fn the_automaton_accepts_what_the_regular_expression_does() {
        let patterns = [
            "",
            "^ab?$",
            "a{2,}|é",
            "(a|b1?)*é?",
            "(a?b?){1,2}1",
            r"(?i)A\d{0,2}",
            r"\w+[^a]",
            "(a*b*)+.",
            "[a&&b]|1{3}",
        ];
        let mut texts = vec![String::new()];
        for at in 0..341 {
            let longer = "ab1é".chars().map(|it| format!("{}{it}", texts[at]));
            texts.extend(Vec::from_iter(longer));
        }
        for source in patterns {
            let automaton = Automaton::of(source).unwrap();
            let (name, ty) = ("text".into(), Type::text());
            let writer = Writer::new(&[Local { name, ty }]);
            let body = automaton.matches(&writer, &writer.read(0));
            let program = Program {
                entry: "matches".into(),
                functions: vec![writer.finish("matches", body)],
                defaults: Vec::new(),
            };
            program.check().unwrap();
            let interpreter = Interpreter::new(&program, u64::MAX);
            let pattern = Pattern::new(source).unwrap();
            for text in &texts {
                let run = interpreter.run("matches", vec![Datum::text(text)]).unwrap();
                let matches = pattern.matches(text);
                let expected = Ending::Returned(Datum::Bool(matches));
                assert_eq!(run.ending, expected, "{source} on {text:?}");
                let longest = automaton.longest().unwrap_or(usize::MAX);
                assert!(!matches || text.chars().count() <= longest);
            }
        }
        for unmodelled in [r"a\b", "a^b", "a{200}"] {
            assert!(Automaton::of(unmodelled).is_none());
        }
    }
}
