//! Takes apart text that Rust's `Debug` printed, one level at a time.

/// The text of one value, as in `Name { field: 1 }`, `Name(1, 2)` or `[1, 2]`.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a>(pub &'a str);

/// The values directly inside a [`Term`].
pub struct Parts<'a>(pub Vec<Term<'a>>);

impl<'a> Term<'a> {
    /// The name that it starts with.
    pub fn head(self) -> &'a str {
        let mut bytes = self.0.bytes();
        let end = bytes.position(|it| !it.is_ascii_alphanumeric() && it != b'_');
        &self.0[..end.unwrap_or(self.0.len())]
    }

    /// What is between its first bracket and its last character.
    pub fn parts(self) -> Parts<'a> {
        let open = self.0.bytes().position(|it| b"([{<".contains(&it));
        let inside = open.and_then(|open| self.0.get(open + 1..self.0.len() - 1));
        Parts(split(inside.unwrap_or_default(), b','))
    }

    /// The only value inside it, as in `Some(value)`. It is `None` for `None`.
    pub fn inner(self) -> Option<Self> {
        self.parts().at(0)
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.parts().get(name)
    }

    /// The number that it ends with, as in `e12`, `Node(3)` or `HirId(DefId(…).7)`.
    pub fn number(self) -> Option<usize> {
        let text = self.0.trim_end_matches([')', ',']);
        let before = text.trim_end_matches(|it: char| it.is_ascii_digit());
        text[before.len()..].parse().ok()
    }

    /// The path in its first `DefId(0:4 ~ name[1a2b]::f)`. The dumped crate is called `own`.
    pub fn definition(self, own: &str) -> Option<String> {
        let (_, rest) = self.0.split_once("DefId(")?;
        let (number, rest) = rest.split_once(" ~ ")?;
        let (krate, rest) = rest.split_once('[')?;
        let (path, _) = rest.split_once(']')?.1.split_once(')')?;
        let krate = if number.starts_with("0:") { own } else { krate };
        Some(format!("{krate}{path}"))
    }
}

impl<'a> Parts<'a> {
    pub fn at(&self, index: usize) -> Option<Term<'a>> {
        self.0.get(index).copied()
    }

    pub fn get(&self, name: &str) -> Option<Term<'a>> {
        let value = |part: &Term<'a>| part.0.strip_prefix(name)?.strip_prefix(": ");
        self.0.iter().find_map(value).map(Term)
    }

    /// The first part with this head.
    pub fn headed(&self, head: &str) -> Option<Term<'a>> {
        self.0.iter().copied().find(|it| it.head() == head)
    }

    /// The items of the list in a field.
    pub fn list(&self, name: &str) -> Option<Vec<Term<'a>>> {
        Some(self.get(name)?.parts().0)
    }
}

/// Splits at each separator that is outside all brackets and quotes.
pub fn split(text: &str, separator: u8) -> Vec<Term<'_>> {
    let bytes = text.as_bytes();
    let mut parts = Vec::new();
    let (mut at, mut start, mut depth) = (0, 0, 0);
    while at < bytes.len() {
        match bytes[at] {
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b'>' if at > 0 && bytes[at - 1] == b'-' => {}
            b')' | b']' | b'}' | b'>' => depth -= 1,
            // Any other apostrophe starts a lifetime.
            b'\'' if bytes[..at].ends_with(b"Char(") || bytes[..at].ends_with(b"Ty(char,") => {
                at = closing_quote(bytes, at)
            }
            b'"' => at = closing_quote(bytes, at),
            byte if byte == separator && depth == 0 => {
                parts.push(Term(text[start..at].trim()));
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    let last = text[start..].trim();
    if !last.is_empty() {
        parts.push(Term(last));
    }
    parts
}

fn closing_quote(bytes: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while at < bytes.len() && bytes[at] != bytes[opening] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_quotes_and_arrows_do_not_nest() {
        let term = Term(r#"A {a: Char('(',),b: Str("\",]",),c: fn(&'x T) -> B<u8, u8>,d: e12,}"#);
        assert_eq!(term.parts().0.len(), 4);
        assert_eq!(term.field("c").unwrap().0, "fn(&'x T) -> B<u8, u8>");
        assert_eq!(term.field("d").unwrap().number(), Some(12));
    }
}
