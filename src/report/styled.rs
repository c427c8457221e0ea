//! Builds text with colours, which can also be had without them.
//!
//! Everything that is added is escaped by `visible`, so the only control codes in the text are
//! those of its own styles.

use super::text::visible;
use anstyle::{AnsiColor, Style};
use std::fmt::Write;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Prose is wrapped here. Values and commands never are.
const WIDTH: usize = 100;

#[derive(Default)]
pub struct StyledText(String);

impl StyledText {
    pub fn of(text: &str) -> Self {
        let mut styled = Self::default();
        styled.line(PLAIN, text.trim_end());
        styled
    }

    pub fn error(message: &str) -> Self {
        let mut styled = Self::default();
        styled
            .put(RED.bold(), "error: ")
            .line(PLAIN, message.replace("\r\n", "\n").trim_end());
        styled
    }

    /// Adds text to the current line.
    pub fn put(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        let _ = write!(self.0, "{style}{}{style:#}", visible(text.as_ref()));
        self
    }

    pub fn line(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.put(style, text).end()
    }

    /// Ends the current line, or adds an empty one.
    pub fn end(&mut self) -> &mut Self {
        self.0.push('\n');
        self
    }

    /// Starts a line with `label` in a column that is `width` wide.
    pub fn label(&mut self, width: usize, label: &str) -> &mut Self {
        self.put(DIM, format!("  {label:width$}  "))
    }

    /// Each of `lines` in the column after `label`.
    pub fn rows<T: AsRef<str>>(
        &mut self,
        width: usize,
        label: &str,
        lines: impl IntoIterator<Item = T>,
    ) -> &mut Self {
        for (index, line) in lines.into_iter().enumerate() {
            self.label(width, if index == 0 { label } else { "" })
                .line(PLAIN, line);
        }
        self
    }

    /// Indented prose. A line that is itself indented is code, and stays whole.
    pub fn paragraph(&mut self, text: &str) -> &mut Self {
        let options = textwrap::Options::new(WIDTH)
            .initial_indent("  ")
            .subsequent_indent("  ")
            .break_words(false)
            // Other crates switch on features of textwrap that change these two defaults.
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in text.lines() {
            if line.starts_with(' ') {
                self.line(PLAIN, format!("  {line}"));
            } else {
                self.line(PLAIN, textwrap::fill(line, &options));
            }
        }
        self
    }

    pub fn styled(&self) -> &str {
        &self.0
    }

    pub fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
    }
}
