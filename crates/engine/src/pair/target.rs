//! Reads a target such as `port/src/lib.rs:Plan::allows`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::suggestion;
use twinfuzz_side::{COMMAND, Language, Languages, Location, Target};

/// A side as the user named it.
#[derive(Clone, Debug)]
pub struct TargetSpec {
    pub target: Target,
    /// The file, module or command, as written.
    pub file: String,
    pub function: Option<String>,
}

/// The file's language, the file, and what follows its colon.
fn split_at_extension<'a>(
    text: &'a str,
    languages: &Languages,
) -> Option<(&'static Language, &'a str, Option<&'a str>)> {
    let ends = text
        .match_indices(':')
        .map(|(at, _)| at)
        .chain([text.len()]);
    ends.into_iter().find_map(|end| {
        let is_its_file = |language: &&&Language| {
            language
                .extensions
                .iter()
                .any(|ending| text[..end].ends_with(ending))
        };
        let language = languages.all.iter().find(is_its_file)?;
        Some((*language, &text[..end], text.get(end + 1..)))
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
        "`{text}` is no target: write FILE:FUNCTION with a {} or {last} file, or a {} MODULE:FUNCTION. Other \
         languages run as a `command` in a manifest",
        extensions.join(", "),
        languages.scripting.language().name
    )
}

/// The canonical path of `written`, which starts at `folder`.
fn existing(folder: &Path, written: &str) -> Result<PathBuf, String> {
    let path = folder.join(written);
    path.canonicalize().map_err(|error| {
        if error.kind() != ErrorKind::NotFound {
            return format!("cannot open {written}: {error}");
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
        format!("{written} does not exist in {}{hint}", folder.display())
    })
}

impl TargetSpec {
    /// Paths start at `folder`. An `Err` says what to do.
    pub fn parse(text: &str, folder: &Path, languages: &Languages) -> Result<Self, String> {
        let (language, location, file, function) =
            if let Some((language, file, function)) = split_at_extension(text, languages) {
                let path = Some(existing(folder, file)?).filter(|path| path.is_file());
                (
                    language,
                    Location::File(path.ok_or_else(|| format!("{file} is a folder: name a file"))?),
                    file,
                    function,
                )
            } else {
                let (module, function) = text
                    .split_once(':')
                    .map_or((text, None), |(module, rest)| (module, Some(rest)));
                if !is_importable(module) || folder.join(module).is_file() {
                    return Err(no_target(text, languages));
                }
                (
                    languages.scripting.language(),
                    Location::Module(module.to_owned()),
                    module,
                    function,
                )
            };
        // As in `port.rs::run`.
        let function = function.map(|function| function.trim_start_matches(':').trim());
        if function == Some("") {
            return Err(format!("`{text}` names no function: write {file}:FUNCTION"));
        }
        Ok(Self::new(
            language,
            location,
            folder,
            file.to_owned(),
            function.map(str::to_owned),
        ))
    }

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
        };
        Self {
            target,
            file,
            function,
        }
    }

    pub(super) fn set_inside(&mut self, file: &str) -> Result<(), String> {
        if !self.target.language.quirks.takes_inside
            || !self
                .target
                .language
                .extensions
                .iter()
                .any(|ending| file.ends_with(ending))
        {
            return Err("`inside` is for Rust glue, and names the .rs file that it is to be a child module of".into());
        }
        self.target.inside = Some(existing(&self.target.folder, file)?);
        Ok(())
    }

    pub(super) fn set_crate(&mut self, folder: &str) -> Result<(), String> {
        if !self.target.language.quirks.takes_crate {
            return Err("`crate` is for a Python extension module; a Rust file's crate is found from the file".into());
        }
        let manifest = Path::new(folder.trim_end_matches("Cargo.toml")).join("Cargo.toml");
        self.target.extension_crate = existing(&self.target.folder, &manifest.to_string_lossy())?
            .parent()
            .map(Path::to_owned);
        Ok(())
    }

    /// As the command line would name `function` of it.
    pub(super) fn naming(&self, function: &str) -> String {
        if function.is_empty() {
            self.file.clone()
        } else {
            format!("{}:{function}", self.file)
        }
    }
}
