//! Turns the name of a Lean module into the path of its files: `Data.«a.b».List` is
//! `Data/a.b/List.lean`.

use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Error, Result};

/// The module's file, below a source folder or a build folder.
pub fn module_path(name: &str, extension: &str) -> PathBuf {
    format!("{}.{extension}", components(name).join("/")).into()
}

/// A dot between `«` and `»` belongs to its component.
fn components(name: &str) -> Vec<String> {
    let mut is_quoted = false;
    let is_separator = |c| {
        is_quoted = (is_quoted || c == '«') && c != '»';
        c == '.' && !is_quoted
    };
    name.split(is_separator)
        .map(|component| component.replace(['«', '»'], ""))
        .collect()
}

/// The module's source in the first of `folders` that has it.
pub fn find_source(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    folders
        .iter()
        .map(|folder| folder.join(module_path(name, "lean")))
        .find(|path| path.is_file())
}

/// Refuses a name such as `«..».Other`, whose path would leave the folders that are searched.
pub fn checked_name(name: String, importer: &Path) -> Result<String> {
    let is_path = |component: &String| {
        ["", ".", ".."].contains(&component.as_str()) || component.contains('/')
    };
    if components(&name).iter().any(is_path) {
        return Err(Error::Build(format!(
            "{} imports {name}, which is a path and no module",
            importer.display()
        )));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dot_outside_quotes_separates_folders() {
        assert_eq!(
            module_path("Data.«a.b».List", "olean"),
            Path::new("Data/a.b/List.olean")
        );
    }

    #[test]
    fn a_name_that_is_a_path_is_refused() {
        let is_accepted = |name: &str| checked_name(name.into(), Path::new("A.lean")).is_ok();
        assert!(is_accepted("Data.«a..b»"));
        for name in ["«..».Other", "A.«.».B", "«/tmp/A»", "«».A"] {
            assert!(!is_accepted(name), "{name}");
        }
    }
}
