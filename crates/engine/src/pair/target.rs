//! Reads a target, which is the user's name for one side, such as `port/src/lib.rs:Plan::allows`.
//!
//! The file's extension gives the language. A target without one is a module of the scripting
//! language.

use crate::git::Repository;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use twinfuzz_base::error::suggestion;
use twinfuzz_side::{BuildContext, COMMAND, Language, Languages, Location, Snapshot, Target};

/// Every package or crate has files and folders with these names.
const NAMELESS: [&str; 4] = ["__init__", "lib", "mod", "src"];

/// A side as the user named it.
#[derive(Clone, Debug)]
pub struct TargetSpec {
    pub target: Target,
    /// The file, module or command, as written.
    pub file: String,
    pub function: Option<String>,
    /// The `success` of its table in a manifest.
    pub success: Vec<String>,
}

/// The name of a file's module, which for the top of a package or crate is that one's.
pub(super) fn module_at(path: &Path) -> String {
    let path = path.with_extension("");
    let mut names = path.iter().rev().map(|name| name.to_string_lossy());
    let name = names.find(|name| !NAMELESS.contains(&&**name));
    name.unwrap_or_default().into_owned()
}

fn is_file_of(language: &Language, file: &str) -> bool {
    language
        .extensions
        .iter()
        .any(|extension| file.ends_with(extension))
}

/// Splits a target at the first colon that follows a known extension. It gives the file's language,
/// the file, and what follows the colon.
fn split_at_extension<'a>(
    text: &'a str,
    languages: &Languages,
) -> Option<(&'static Language, &'a str, Option<&'a str>)> {
    let colons = text.match_indices(':').map(|(at, _)| at);
    colons.chain([text.len()]).find_map(|end| {
        let file = &text[..end];
        let language = languages.all.iter().find(|it| is_file_of(it, file))?;
        Some((*language, file, text.get(end + 1..)))
    })
}

/// Whether a word of the command line names code rather than a pair.
pub(super) fn is_target(word: &str, languages: &Languages) -> bool {
    word.contains(':') || split_at_extension(word, languages).is_some()
}

fn is_importable(name: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.chars().all(|c| c == '_' || c.is_alphanumeric());
    name.split('.').all(is_word)
}

fn no_target(text: &str, languages: &Languages) -> String {
    let mut extensions: Vec<_> = languages
        .all
        .iter()
        .flat_map(|language| language.extensions)
        .copied()
        .collect();
    let last = extensions.pop().unwrap_or_default();
    format!(
        "`{text}` is no target: write FILE:FUNCTION with a {} or {last} file, or a {} \
         MODULE:FUNCTION. Other languages run as a `command` in a manifest",
        extensions.join(", "),
        languages.scripting.language().name
    )
}

/// The canonical path of `relative`, which starts at `folder`.
fn existing(folder: &Path, relative: &str) -> Result<PathBuf, String> {
    let path = folder.join(relative);
    path.canonicalize().map_err(|error| {
        if error.kind() != ErrorKind::NotFound {
            return format!("cannot open {relative}: {error}");
        }
        let beside = path
            .parent()
            .and_then(|parent| parent.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let beside = beside.filter(|entry| entry.path().extension() == path.extension());
        let mut names: Vec<_> = beside
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        names.sort();
        let hint = suggestion(
            &path.file_name().unwrap_or_default().to_string_lossy(),
            &names,
        );
        format!("{relative} does not exist in {}{hint}", folder.display())
    })
}

/// The absolute path of `relative`, which starts at `folder` and may be gone. Links are followed as
/// far as it still exists.
fn former_place(folder: &Path, relative: &str) -> PathBuf {
    let mut place = PathBuf::new();
    for part in folder.join(relative).components() {
        match part {
            Component::ParentDir => drop(place.pop()),
            _ => place.push(part),
        }
        place = place.canonicalize().unwrap_or(place);
    }
    place
}

/// As [`existing`], but in the copy of a revision if there is one.
fn locate(folder: &Path, relative: &str, snapshot: Option<&Snapshot>) -> Result<PathBuf, String> {
    let Some(snapshot) = snapshot else {
        return existing(folder, relative);
    };
    let path = snapshot.then(&former_place(folder, relative));
    path.and_then(|path| path.canonicalize().ok())
        .ok_or_else(|| {
            format!(
                "{relative} does not exist in the revision `{}`",
                snapshot.revision
            )
        })
}

/// Copies `revision` of the repository that holds the target `text`.
pub(super) fn snapshot_for(
    text: &str,
    revision: &str,
    folder: &Path,
    context: &BuildContext,
) -> twinfuzz_base::error::Result<Snapshot> {
    let file = split_at_extension(text, context.languages).map_or("", |(_, file, _)| file);
    Repository::around(&former_place(folder, file), &context.control)?.snapshot(revision, context)
}

impl TargetSpec {
    /// Reads a target whose path starts at `folder`. An `Err` says what to do.
    pub fn parse(text: &str, folder: &Path, languages: &Languages) -> Result<Self, String> {
        Self::parse_in(None, text, folder, languages)
    }

    /// As [`Self::parse`], with the files of `snapshot` in place of the working tree's.
    pub(super) fn parse_in(
        snapshot: Option<Snapshot>,
        text: &str,
        folder: &Path,
        languages: &Languages,
    ) -> Result<Self, String> {
        let (language, location, file, function) = match split_at_extension(text, languages) {
            Some((language, file, function)) => {
                let path = locate(folder, file, snapshot.as_ref())?;
                if !path.is_file() {
                    return Err(format!("{file} is a folder: name a file"));
                }
                (language, Location::File(path), file, function)
            }
            None => {
                let (module, function) = match text.split_once(':') {
                    Some((module, function)) => (module, Some(function)),
                    None => (text, None),
                };
                if !is_importable(module) || folder.join(module).is_file() {
                    return Err(no_target(text, languages));
                }
                let location = Location::Module(module.to_owned());
                (languages.scripting.language(), location, module, function)
            }
        };
        // A second colon is allowed, as in `port.rs::run`.
        let function = function.map(|function| function.trim_start_matches(':').trim());
        if function == Some("") {
            return Err(format!("`{text}` names no function: write {file}:FUNCTION"));
        }
        let function = function.map(str::to_owned);
        let mut spec = Self::new(language, location, folder, file.to_owned(), function);
        spec.target.snapshot = snapshot;
        Ok(spec)
    }

    /// A command is one function, whose name is empty.
    pub(super) fn command(words: Vec<String>, folder: &Path) -> Self {
        let line = words.join(" ");
        Self::new(
            &COMMAND,
            Location::Command(words),
            folder,
            line,
            Some(String::new()),
        )
    }

    fn new(
        language: &'static Language,
        location: Location,
        folder: &Path,
        file: String,
        function: Option<String>,
    ) -> Self {
        let folder = folder.to_owned();
        let target = Target {
            language,
            location,
            folder,
            scope: None,
            inside: None,
            extension_crate: None,
            sources: Vec::new(),
            flags: Vec::new(),
            snapshot: None,
        };
        Self {
            target,
            file,
            function,
            success: Vec::new(),
        }
    }

    fn locate(&self, relative: &str) -> Result<PathBuf, String> {
        locate(&self.target.folder, relative, self.target.snapshot.as_ref())
    }

    pub(super) fn set_inside(&mut self, file: &str) -> Result<(), String> {
        let language = self.target.language;
        if !language.quirks.takes_inside || !is_file_of(language, file) {
            let problem = "`inside` is for Rust glue, and names the .rs file that it is to be a \
                           child module of";
            return Err(problem.into());
        }
        self.target.inside = Some(self.locate(file)?);
        Ok(())
    }

    pub(super) fn set_crate(&mut self, folder: &str) -> Result<(), String> {
        if !self.target.language.quirks.takes_crate {
            let problem = "`crate` is for a Python extension module; a Rust file's crate is found \
                           from the file";
            return Err(problem.into());
        }
        let manifest = Path::new(folder.trim_end_matches("Cargo.toml")).join("Cargo.toml");
        self.target.extension_crate = self
            .locate(&manifest.to_string_lossy())?
            .parent()
            .map(Path::to_owned);
        Ok(())
    }

    pub(super) fn set_sources(&mut self, files: &[String]) -> Result<(), String> {
        let paths = files.iter().map(|file| self.locate(file));
        self.target.sources = paths.collect::<Result<_, _>>()?;
        Ok(())
    }

    /// What the module of all this file's members is called: after the file, or after the package or
    /// crate whose top it is.
    pub fn module_name(&self) -> String {
        let Location::File(path) = &self.target.location else {
            return self.file.clone();
        };
        module_at(path)
    }

    /// How reports show `target`, which names this file.
    pub(super) fn shown(&self, target: &str) -> String {
        match &self.target.snapshot {
            Some(snapshot) => snapshot.shown(target),
            None => target.to_owned(),
        }
    }

    /// The target that names `function` of this file on the command line.
    pub(super) fn naming(&self, function: &str) -> String {
        if function.is_empty() {
            self.file.clone()
        } else {
            format!("{}:{function}", self.file)
        }
    }
}
