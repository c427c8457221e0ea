//! The `shlex` crate, with its `None` turned into an error, as Python raises one.

pub fn split(line: &str) -> Result<Vec<String>, &'static str> {
    shlex::split(line).ok_or("a quotation or an escape is not closed")
}
