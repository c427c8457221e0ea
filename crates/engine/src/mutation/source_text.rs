//! Reads lines of the user's source, for the ids and messages of findings.
//!
//! The constants here are all that mutation testing knows of how source is spelt.

/// The marker of a line comment, by the file's ending, where it is not the usual one.
const COMMENT_MARKERS: [(&str, &str); 1] = [(".py", "# ")];
const USUAL_COMMENT_MARKER: &str = "//";
/// Lines that only lead from one block to the next: one that is whole, and the start of another.
const CLEANUP_CLAUSE: &str = "finally:";
const HANDLER_CLAUSE: &str = "except";
/// The name of the blind spot whose logic is in another file.
pub const INCLUDED_CODE: &str = "include!";

/// The number of the line that holds the byte at `offset`, counted from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset.min(text.len())];
    before.iter().filter(|&&byte| byte == b'\n').count() + 1
}

/// A line of the file at `path`, without its indentation and its comment.
pub fn code_of<'a>(line: &'a str, path: &str) -> &'a str {
    let own_marker = COMMENT_MARKERS
        .iter()
        .find(|(ending, _)| path.ends_with(ending));
    let marker = own_marker.map_or(USUAL_COMMENT_MARKER, |(_, marker)| marker);
    let line = line.trim();
    if line.starts_with(marker) {
        return "";
    }
    match line.split_once(&format!(" {marker}")) {
        Some((code, _)) => code.trim(),
        None => line,
    }
}

/// Whether a line's code does nothing by itself, so that the blocks around it are adjacent.
pub fn is_filler(code: &str) -> bool {
    code.is_empty() || code == CLEANUP_CLAUSE || code.starts_with(HANDLER_CLAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_cut_by_the_marker_of_its_file() {
        assert_eq!(code_of("  return n // 2  # half", "a.py"), "return n // 2");
        assert_eq!(code_of("  n / 2 // half", "a.rs"), "n / 2");
        assert_eq!(code_of("  // half", "a.rs"), "");
    }
}
