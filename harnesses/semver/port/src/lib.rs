//! The order of two versions, by the `semver` crate.

use semver::{Error, Version};

/// -1, 0 or 1. Build metadata does not count.
pub fn compare(a: &str, b: &str) -> Result<i8, Error> {
    Ok(Version::parse(a)?.cmp_precedence(&Version::parse(b)?) as i8)
}
