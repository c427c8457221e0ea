//! Changes to a text, each by its bytes in the original.

use oxc_span::Span;

/// The order of edits that start at one place. Within a rank, they keep the order of their making.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Insertion,
    /// It goes after all that the code before it is wrapped in.
    Ending,
    /// Line feeds that earlier edits removed are put back here.
    Realignment,
    Replacement,
}

#[derive(Clone)]
struct Edit {
    span: Span,
    rank: Rank,
    text: String,
}

#[derive(Clone, Default)]
pub struct Edits(Vec<Edit>);

impl Edits {
    fn push(&mut self, span: Span, rank: Rank, text: impl Into<String>) {
        let text = text.into();
        self.0.push(Edit { span, rank, text });
    }

    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.push(Span::empty(at), Rank::Insertion, text);
    }

    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.push(span, Rank::Replacement, text);
    }

    pub fn remove(&mut self, start: u32, end: u32) {
        self.replace(Span::new(start, end), " ");
    }

    /// Ends a statement or a field with `text`, which takes the place of its semicolon.
    pub fn end_with(&mut self, source: &str, span: Span, text: impl Into<String>) {
        if span.source_text(source).ends_with(';') {
            self.replace(Span::new(span.end - 1, span.end), text);
        } else {
            self.push(Span::empty(span.end), Rank::Ending, text);
        }
    }

    /// Lets the code from `at` on be on its old line, so that Node's messages name that one.
    pub fn realign(&mut self, at: u32) {
        self.push(Span::empty(at), Rank::Realignment, "");
    }

    /// The text of `span`, with the edits that are inside it.
    pub fn apply(&self, source: &str, span: Span) -> String {
        let inside = self.0.iter().filter(|it| span.contains_inclusive(it.span));
        let mut edits = Vec::from_iter(inside);
        edits.sort_by_key(|edit| (edit.span.start, edit.rank));
        let lines = |text: &str| text.matches('\n').count() as isize;
        let mut result = String::new();
        let mut done = span.start;
        let mut lost_lines = 0;
        for edit in edits {
            if edit.span.start > done {
                result += Span::new(done, edit.span.start).source_text(source);
            }
            done = done.max(edit.span.end);
            lost_lines += lines(edit.span.source_text(source)) - lines(&edit.text);
            if edit.rank == Rank::Realignment && lost_lines > 0 {
                result += &"\n".repeat(std::mem::take(&mut lost_lines) as usize);
            }
            // `return"a"` must not become `return$tf.…`.
            if edit.text.starts_with("$tf") && result.ends_with(char::is_alphanumeric) {
                result.push(' ');
            }
            result += &edit.text;
        }
        result + Span::new(done, span.end).source_text(source)
    }
}
