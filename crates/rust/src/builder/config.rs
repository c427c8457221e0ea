//! Finds the files of cargo's configuration, which stable cargo cannot list. They are part of an
//! artifact's key.

use crate::paths::normalized;
use std::path::{Path, PathBuf};

/// Every file that configures a cargo that runs at `start`, or that would if it existed.
pub fn files(start: &Path) -> Vec<PathBuf> {
    let home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let folders = start
        .ancestors()
        .map(|folder| folder.join(".cargo"))
        .chain(home);
    let mut files: Vec<_> = folders
        .flat_map(|folder| ["config.toml", "config"].map(|name| folder.join(name)))
        .collect();
    let mut at = 0;
    while let Some(file) = files.get(at) {
        for included in included_by(file) {
            if !files.contains(&included) {
                files.push(included);
            }
        }
        at += 1;
    }
    files
}

/// Returns the files that a configuration's `include` names. Each is a path from the file's own
/// folder, alone or as the `path` of a table.
fn included_by(file: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let entries = match text
        .trim_start_matches('\u{feff}')
        .parse::<toml::Table>()
        .unwrap_or_default()
        .remove("include")
    {
        Some(toml::Value::Array(entries)) => entries,
        other => other.into_iter().collect(),
    };
    let paths = entries
        .iter()
        .filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
    let paths = paths.filter_map(|path| Some(file.parent()?.join(path)));
    // One name for each file ends a cycle of includes, which cargo then reports.
    paths
        .map(|path| path.canonicalize().unwrap_or_else(|_| normalized(&path)))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn includes_are_followed_in_every_form_even_to_files_that_are_not_there() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join(".cargo")).unwrap();
        fs::write(
            root.join(".cargo/config.toml"),
            "include = ['../shared.toml']",
        )
        .unwrap();
        let nested = "include = ['shared.toml', { path = 'local.toml', optional = true }]";
        fs::write(root.join("shared.toml"), nested).unwrap();
        let files = super::files(&root.join("src/lib.rs"));
        assert!(
            files.contains(&root.join("shared.toml")) && files.contains(&root.join("local.toml")),
            "{files:?}"
        );
    }
}
