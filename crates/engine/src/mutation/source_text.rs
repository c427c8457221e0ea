//! Reads lines of the user's source, for the ids and messages of findings.

/// The number of the line that holds the byte at `offset`, counted from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset.min(text.len())];
    before.iter().filter(|&&byte| byte == b'\n').count() + 1
}

/// A line without its indentation, and without the comment that starts with `marker`.
pub fn code_of<'a>(line: &'a str, marker: &str) -> &'a str {
    let line = line.trim();
    if line.starts_with(marker) {
        return "";
    }
    match line.split_once(&format!(" {marker}")) {
        Some((code, _)) => code.trim(),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_cut_by_the_marker_of_its_language() {
        assert_eq!(code_of("  return n // 2  # half", "# "), "return n // 2");
        assert_eq!(code_of("  n / 2 // half", "//"), "n / 2");
        assert_eq!(code_of("  // half", "//"), "");
    }
}
