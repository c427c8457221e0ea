//! The flags that each file is compiled with: those of the nearest `compile_commands.json`, and
//! then the manifest's.

use serde::Deserialize;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{Snapshot, Target};

const DATABASE: &str = "compile_commands.json";
/// The options that take a path, joined to them or as the next word.
const WITH_PATH: [&str; 7] = [
    "-I",
    "-L",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
];
/// The options whose value is the next word, and that are kept.
const WITH_VALUE: [&str; 8] = [
    "-D",
    "-U",
    "-l",
    "-x",
    "-Xclang",
    "-Xlinker",
    "-target",
    "-isysroot",
];
/// The same for those that are dropped.
const DROPPED_WITH_VALUE: [&str; 6] = ["-o", "-MF", "-MT", "-MQ", "-MJ", "--param"];
/// The starts of the options about output, warnings and optimisation, which twinfuzz decides.
const DROPPED: [&str; 17] = [
    "-o",
    "-O",
    "-g",
    "-M",
    "-W",
    "-pedantic",
    "-flto",
    "-fsanitize",
    "-fno-sanitize",
    "-fprofile",
    "--coverage",
    "-fdiagnostics",
    "-fcolor",
    "-fpie",
    "-fPIE",
    "-static",
    "-save-temps",
];
const LIBRARY_ENDINGS: [&str; 3] = [".a", ".so", ".o"];
/// What every program may link with, without logic of its own in it.
const SYSTEM_LIBRARIES: [&str; 6] = ["-lm", "-lc", "-lpthread", "-ldl", "-lrt", "-lstdc++"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags {
    pub compiler: Vec<String>,
    pub linker: Vec<String>,
}

impl Flags {
    /// Adds the options among `words`, with their paths made absolute.
    fn add(&mut self, words: &[String], folder: &Path, snapshot: Option<&Snapshot>) {
        // Files that a build generates are in no revision, so today's stand in for them.
        let absolute = |path: &str| {
            let now = folder
                .join(path)
                .canonicalize()
                .unwrap_or(folder.join(path));
            let then = snapshot
                .and_then(|it| it.then(&now))
                .filter(|it| it.exists());
            Vec::from_iter(
                then.into_iter()
                    .chain([now])
                    .map(|it| it.display().to_string()),
            )
        };
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let with_path = WITH_PATH.iter().find(|it| word.starts_with(**it));
            let mut added = vec![word.to_owned()];
            if let Some(&option) = with_path {
                let joined = Some(&word[option.len()..]).filter(|path| !path.is_empty());
                let path = joined.or_else(|| words.next()).unwrap_or_default();
                let mut paths = absolute(path);
                if matches!(option, "-include" | "-imacros") {
                    // A name that is not in the folder is sought like any header.
                    paths.truncate(1);
                    paths.retain(|it| Path::new(it).exists());
                    paths.extend(paths.is_empty().then(|| path.to_owned()));
                }
                added = paths
                    .into_iter()
                    .flat_map(|it| [option.to_owned(), it])
                    .collect();
            } else if WITH_VALUE.contains(&word) {
                added.extend(words.next().map(str::to_owned));
            } else if DROPPED_WITH_VALUE.contains(&word) {
                words.next();
                continue;
            } else if is_library_file(word) {
                self.linker.push(absolute(word).swap_remove(0));
                continue;
            } else if is_dropped(word) {
                continue;
            }
            if ["-l", "-L", "-Wl,", "-Xlinker"]
                .iter()
                .any(|it| word.starts_with(it))
            {
                self.linker.extend(added);
            } else {
                self.compiler.extend(added);
            }
        }
    }

    /// The compiled libraries that it links with, beyond the system's.
    pub fn libraries(&self) -> impl Iterator<Item = &str> {
        let is_library = |word: &&str| word.starts_with("-l") || is_library_file(word);
        let libraries = self.linker.iter().map(String::as_str).filter(is_library);
        libraries.filter(|word| !SYSTEM_LIBRARIES.contains(word))
    }
}

fn is_library_file(word: &str) -> bool {
    !word.starts_with('-') && LIBRARY_ENDINGS.iter().any(|it| word.ends_with(it))
}

fn is_dropped(word: &str) -> bool {
    let is_passed_on = word.starts_with("-Wl,") || word.starts_with("-Wp,-D");
    let is_unwanted = DROPPED.iter().any(|start| word.starts_with(start));
    !word.starts_with('-') || matches!(word, "-c" | "--") || (is_unwanted && !is_passed_on)
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

/// How the project of a target is built.
pub struct Project<'a> {
    target: &'a Target,
    /// Their paths are absolute, and in the working tree.
    entries: Vec<Entry>,
}

impl<'a> Project<'a> {
    pub fn of(target: &'a Target, file: &Path) -> Result<Self> {
        let mut project = Self {
            target,
            entries: Vec::new(),
        };
        // A build writes the database, so it is seldom in a revision.
        let file = project.now(file);
        let places = file
            .ancestors()
            .flat_map(|it| [it.to_owned(), it.join("build")]);
        let Some(path) = places.map(|it| it.join(DATABASE)).find(|it| it.is_file()) else {
            return Ok(project);
        };
        let text = std::fs::read_to_string(&path).context(|| path.display())?;
        let entries = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        project.entries = entries.map_err(|error| Error::Malformed {
            file: path.display().to_string(),
            line: error.line(),
            problem: error.to_string(),
        })?;
        for entry in &mut project.entries {
            entry.directory = path.with_file_name("").join(&entry.directory);
            let file = entry.directory.join(&entry.file);
            entry.file = file.canonicalize().unwrap_or(file);
        }
        Ok(project)
    }

    fn now(&self, path: &Path) -> PathBuf {
        let snapshot = self.target.snapshot.as_ref();
        snapshot.map_or(path.to_owned(), |it| it.now(path))
    }

    /// A file without an entry, such as glue, gets the flags of the nearest file in its language.
    pub fn flags_of(&self, file: &Path) -> Result<Flags> {
        let file = self.now(file);
        let nearness = |entry: &&Entry| {
            let parts = entry.file.iter().zip(&file);
            let is_namesake = entry.file.file_stem() == file.file_stem();
            (parts.take_while(|(a, b)| a == b).count(), is_namesake)
        };
        let alike = self
            .entries
            .iter()
            .filter(|it| is_cpp(&it.file) == is_cpp(&file));
        let snapshot = self.target.snapshot.as_ref();
        let mut flags = Flags::default();
        if let Some(entry) = alike.rev().max_by_key(nearness) {
            flags.add(&entry.words()?, &entry.directory, snapshot);
        }
        flags.add(&self.target.flags, &self.target.folder, snapshot);
        Ok(flags)
    }

    /// The files that the database lists, as they are in the target's revision.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.entries.iter().map(|entry| {
            let then = self
                .target
                .snapshot
                .as_ref()
                .and_then(|it| it.then(&entry.file));
            then.unwrap_or_else(|| entry.file.clone())
        })
    }
}

impl Entry {
    /// Its command line, with the words of each `@FILE` in that one's place.
    fn words(&self) -> Result<Vec<String>> {
        let split = |text: &str| {
            let file = self.file.display();
            let unclosed = || {
                Error::Usage(format!(
                    "a quote is not closed in the {DATABASE} entry for {file}"
                ))
            };
            shlex::split(text).ok_or_else(unclosed)
        };
        let mut words = Vec::new();
        for word in [self.arguments.clone(), split(&self.command)?].concat() {
            match word.strip_prefix('@').map(|name| self.directory.join(name)) {
                Some(file) => {
                    let text = std::fs::read_to_string(&file).context(|| file.display())?;
                    words.extend(split(&text)?);
                }
                None => words.push(word),
            }
        }
        Ok(words)
    }
}

pub fn is_header(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "h" || it == "hpp")
}

pub fn is_cpp(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    ["cpp", "cc", "cxx", "hpp"]
        .iter()
        .any(|it| extension == *it)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_changes_the_meaning_of_the_code_is_kept() {
        let line = "ccache cc -O2 -Wall -Iinc -isystem /opt/x -D N=2 -fwrapv -MF a.d -o a.o -c a.c -lz b.a";
        let mut flags = Flags::default();
        flags.add(&shlex::split(line).unwrap(), Path::new("/p"), None);
        assert_eq!(
            flags.compiler.join(" "),
            "-I /p/inc -isystem /opt/x -D N=2 -fwrapv"
        );
        assert_eq!(Vec::from_iter(flags.libraries()), ["-lz", "/p/b.a"]);
    }
}
