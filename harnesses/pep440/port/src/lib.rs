//! Versions and specifiers, by the pep440_rs crate.

use pep440_rs::{Version, VersionSpecifier};

#[derive(Debug)]
pub enum Error {
    InvalidSpecifier,
    InvalidVersion,
}

fn parse(version: &str) -> Result<Version, Error> {
    version.parse().map_err(|_| Error::InvalidVersion)
}

pub fn normalize(version: &str) -> Result<String, Error> {
    Ok(parse(version)?.to_string())
}

pub fn compare(a: &str, b: &str) -> Result<i8, Error> {
    Ok(parse(a)?.cmp(&parse(b)?) as i8)
}

pub fn contains(specifier: &str, version: &str) -> Result<bool, Error> {
    let specifier: VersionSpecifier = specifier.parse().map_err(|_| Error::InvalidSpecifier)?;
    Ok(specifier.contains(&parse(version)?))
}
