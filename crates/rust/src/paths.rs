//! Lexical work on paths.

use std::path::{Component, Path, PathBuf};

/// Removes `.` and `..` without asking the file system, so that links stay as they are.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            result.pop();
        } else {
            result.push(part);
        }
    }
    result
}

/// Spells a path as reports show it: from the project's root, going up if need be. It stays
/// absolute if the two share only `/`.
pub fn shown(path: &Path, root: &Path) -> String {
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    for (ups, above) in root.ancestors().enumerate() {
        if above.parent().is_some()
            && let Ok(rest) = path.strip_prefix(above)
            && let Some(rest) = rest.to_str()
        {
            return "../".repeat(ups) + rest;
        }
    }
    path.display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_shown_from_the_root_unless_the_two_share_nothing() {
        let show = |path: &str| shown(&normalized(path.as_ref()), "/no/such/root".as_ref());
        assert_eq!(show("/no/such/root/./a/../src/lib.rs"), "src/lib.rs");
        assert_eq!(show("/no/other/lib.rs"), "../../other/lib.rs");
        assert_eq!(show("/usr/lib.rs"), "/usr/lib.rs");
    }
}
