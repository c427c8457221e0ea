//! Lines of Lean, each with the line of the source that it stands for.
//!
//! Those numbers are only ever comments, and change nothing else of the layout.

use std::fmt;

/// Two short pieces share a line up to this many characters.
const WIDTH: usize = 90;

#[derive(Clone, Default)]
pub struct Lines(Vec<Line>);

#[derive(Clone)]
struct Line {
    depth: usize,
    text: String,
    source: Option<usize>,
}

impl Lines {
    pub fn one(text: impl ToString, source: Option<usize>) -> Self {
        let text = text.to_string();
        Self(vec![Line {
            depth: 0,
            text,
            source,
        }])
    }

    pub fn then(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }

    /// Puts `inner` below the last line, and indents it.
    pub fn around(self, mut inner: Self) -> Self {
        let depth = self.0.last().map_or(0, |it| it.depth) + 1;
        inner.0.iter_mut().for_each(|it| it.depth += depth);
        self.then(inner)
    }

    /// As `around`, but one short line goes at the end of the last.
    pub fn with(mut self, inner: Self) -> Self {
        match (self.0.last_mut(), inner.only()) {
            (Some(last), Some(text))
                if last.text.chars().count() + text.chars().count() < WIDTH =>
            {
                last.text += &format!(" {text}");
                last.source = last.source.or(inner.0[0].source);
                self
            }
            _ => self.around(inner),
        }
    }

    pub fn ending_in(mut self, text: &str) -> Self {
        if let Some(last) = self.0.last_mut() {
            last.text += text;
        }
        self
    }

    /// The text, if it is one line.
    fn only(&self) -> Option<&str> {
        match &self.0[..] {
            [only] => Some(&only.text),
            _ => None,
        }
    }

    pub fn branch(condition: &str, source: Option<usize>, then: Self, otherwise: Self) -> Self {
        let head = Self::one(format!("if {condition} then"), source);
        let is_plain = |text: &str| !text.starts_with("if ") && !text.starts_with("match ");
        if then.only().is_some_and(is_plain) {
            let guard = head.clone().with(then.clone()).ending_in(" else");
            let whole = guard.clone().with(otherwise.clone());
            if whole.only().is_some() {
                return whole;
            }
            // The code after a guard is not indented, as it is not in the source.
            if guard.only().is_some() {
                return guard.then(otherwise);
            }
        }
        head.around(then)
            .then(Self::one("else", None).around(otherwise))
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = None;
        for (
            at,
            Line {
                depth,
                text,
                source,
            },
        ) in self.0.iter().enumerate()
        {
            let separator = if at == 0 { "" } else { "\n" };
            write!(formatter, "{separator}{}{text}", "  ".repeat(*depth))?;
            if let Some(line) = source.filter(|_| *source != shown) {
                write!(formatter, "  -- line {line}")?;
                shown = *source;
            }
        }
        Ok(())
    }
}
