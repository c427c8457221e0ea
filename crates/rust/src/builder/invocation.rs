//! What rustc was told and what it read when it compiled one crate. Cargo has no stable way to be
//! asked for the flags that its profiles, configuration and build scripts come to, so
//! `rustc-wrapper.sh` writes them down.

use super::fingerprint::BuildInputs;
use crate::source::cfg::Options;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Invocation {
    /// The arguments of the build that ships, without twinfuzz's own.
    pub arguments: Vec<String>,
    pub options: Options,
    /// The files that it read, by the user's paths.
    pub files: Vec<PathBuf>,
}

impl Invocation {
    /// Reads the wrapper's record beside `artifact`, a file that cargo says it made. `user_path`
    /// maps the paths that rustc names.
    pub fn recorded(artifact: &Path, user_path: impl Fn(&str) -> PathBuf) -> Option<Self> {
        let read = |extension| fs::read_to_string(artifact.with_extension(extension)).ok();
        let record = read("arguments")?;
        let mut arguments = record.split_terminator('\0').map(str::to_owned);
        let mut listed = BuildInputs::default();
        listed.add_dep_info(arguments.next()?.as_ref(), user_path);
        let options = read("cfg")?.lines().map(str::to_owned).collect();
        Some(Self {
            arguments: arguments.collect(),
            options,
            files: listed.paths,
        })
    }

    /// Whether the build that ships checks for overflow. Unless a flag says, that follows debug
    /// assertions, which are on in a build that is not optimised.
    pub fn checks_overflow(&self) -> bool {
        let switch = |name| {
            self.codegen_option(name)
                .map(|value| ["", "y", "yes", "on", "true"].contains(&value))
        };
        let is_optimised = self
            .codegen_option("opt-level")
            .is_some_and(|level| level != "0");
        switch("overflow-checks")
            .or(switch("debug-assertions"))
            .unwrap_or(!is_optimised)
    }

    pub fn aborts_on_panic(&self) -> bool {
        self.codegen_option("panic")
            .is_some_and(|strategy| strategy != "unwind")
    }

    /// The canonical paths of the files that it read.
    pub fn canonical_files(&self) -> BTreeSet<PathBuf> {
        self.files
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect()
    }

    /// The last value that `-C` gives the option.
    fn codegen_option(&self, name: &str) -> Option<&str> {
        let mut found = None;
        let mut arguments = self.arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let setting = match argument {
                "-C" | "--codegen" => arguments.next(),
                "-O" => Some("opt-level=3"),
                _ => argument
                    .strip_prefix("-C")
                    .or(argument.strip_prefix("--codegen=")),
            };
            let Some(setting) = setting else { continue };
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            if key.replace('_', "-") == name {
                found = Some(value);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overflow_checks_follow_the_last_flag_then_debug_assertions_then_the_level() {
        let cases = [
            ("-C opt-level=3", false),
            ("", true),
            ("-C debug-assertions=off", false),
            ("-C opt-level=3 -C debug-assertions=on", true),
            (
                "-C opt-level=3 -C debug-assertions=on -C overflow-checks=off",
                false,
            ),
            ("-O -C overflow-checks=off -Coverflow_checks", true),
            ("-O --codegen=overflow-checks=yes", true),
        ];
        for (flags, expected) in cases {
            let arguments = flags.split(' ').map(str::to_owned).collect();
            let invocation = Invocation {
                arguments,
                options: Options::new(),
                files: Vec::new(),
            };
            assert_eq!(invocation.checks_overflow(), expected, "{flags}");
        }
    }
}
