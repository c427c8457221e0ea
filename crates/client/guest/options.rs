//! What libFuzzer was asked to do, from its command line.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Search,
    /// Runs the files that it is given.
    Reproduce,
    /// A round of `tmin`.
    Shrink,
    /// `cmin`, or the process that directs `tmin`.
    Other,
}

/// The last value that `-name=` was given.
pub fn flag(name: &str) -> Option<String> {
    let prefix = format!("-{name}=");
    std::env::args_os()
        .filter_map(|word| Some(word.to_str()?.strip_prefix(&prefix)?.to_owned()))
        .next_back()
}

pub fn is_set(name: &str) -> bool {
    flag(name).is_some_and(|value| value != "0")
}

pub fn mode() -> Mode {
    let mut paths = std::env::args_os()
        .skip(1)
        .filter(|word| !word.to_string_lossy().starts_with('-'));
    if is_set("minimize_crash_internal_step") {
        Mode::Shrink
    } else if [
        "merge",
        "merge_inner",
        "set_cover_merge",
        "minimize_crash",
        "cleanse_crash",
    ]
    .into_iter()
    .any(is_set)
    {
        Mode::Other
    } else if paths.next().is_some_and(|path| Path::new(&path).is_file()) {
        Mode::Reproduce
    } else {
        Mode::Search
    }
}
