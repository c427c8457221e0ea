//! Plans the cargo-fuzz crate in `fuzz/`: a new one, or the user's own with more targets.

use super::PlannedFile;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use toml_edit::{DocumentMut, Item, Table};
use twinfuzz_base::error::{Context, Error, Result};

const MANIFEST: &str = "fuzz/Cargo.toml";
const LIBFUZZER: &str = "libfuzzer-sys";
/// The first release whose `fuzz_target!` can build the sides before libFuzzer starts its clocks.
const LIBFUZZER_VERSION: [u32; 3] = [0, 4, 9];
/// Cargo keeps these names for folders of its own.
const RESERVED: [&str; 4] = ["build", "deps", "examples", "incremental"];

pub struct FuzzCrate {
    pub files: Vec<PlannedFile>,
    pub targets: Vec<String>,
    pub warning: Option<String>,
}

pub fn plan(root: &Path, pairs: &[String]) -> Result<FuzzCrate> {
    let old = read(root, MANIFEST)?;
    let mut manifest = Manifest::parse(old.as_deref().unwrap_or(include_str!("Cargo.toml.in")))?;
    manifest.add_libfuzzer();
    let mut files = Vec::new();
    let mut targets = Vec::new();
    for pair in pairs {
        let name = target_name(pair);
        let path = format!("fuzz_targets/{name}.rs");
        let old_source = read(root, &format!("fuzz/{path}"))?;
        let is_anothers =
            old_source.is_some_and(|old| !old.contains(&format!("fuzz_pair!({pair:?})")));
        if is_anothers || targets.contains(&name) || !manifest.add_target(&name, &path) {
            return Err(Error::Usage(format!(
                "fuzz/ has another target named `{name}`: choose another name with --name"
            )));
        }
        let source =
            include_str!("target.rs.in").replace("@pair@", &pair.escape_debug().to_string());
        files.push(PlannedFile::new(format!("fuzz/{path}"), source));
        targets.push(name);
    }
    let text = manifest.finish()?;
    for (name, source) in twinfuzz_client::CARGO_FUZZ_MODULE {
        files.push(PlannedFile::new(format!("fuzz/twinfuzz/{name}"), source));
    }
    if old.is_none() {
        let ignored = "/target\n/corpus\n/artifacts\n/coverage\n";
        files.push(PlannedFile::new("fuzz/.gitignore", ignored));
    }
    files.push(PlannedFile {
        extends: old.is_some_and(|old| old != text),
        ..PlannedFile::new(MANIFEST, text)
    });
    let mut warning = None;
    if locked_libfuzzer(root).is_some_and(|version| version[..] < LIBFUZZER_VERSION[..]) {
        warning = Some(format!(
            "the target needs {LIBFUZZER} {} or later: run `cargo update {LIBFUZZER}` in fuzz/",
            libfuzzer_version()
        ));
    }
    Ok(FuzzCrate {
        files,
        targets,
        warning,
    })
}

/// The crate's Cargo.toml. Targets are appended as text, which keeps the user's own layout.
struct Manifest {
    document: DocumentMut,
    text: String,
    is_crlf: bool,
}

impl Manifest {
    fn parse(text: &str) -> Result<Self> {
        Ok(Self {
            document: text
                .parse()
                .context(|| format!("cannot extend {MANIFEST}"))?,
            text: text.to_owned(),
            is_crlf: text.contains("\r\n"),
        })
    }

    /// It writes the text anew, so it must come before any target is added.
    fn add_libfuzzer(&mut self) {
        let dependencies = self
            .document
            .entry("dependencies")
            .or_insert(toml_edit::table());
        if let Some(table) = dependencies.as_table_like_mut()
            && !table.contains_key(LIBFUZZER)
        {
            table.insert(LIBFUZZER, toml_edit::value(libfuzzer_version()));
            self.text = with_line_ends(&self.document.to_string(), self.is_crlf);
        }
    }

    /// Adds a `[[bin]]` table unless there is one. Returns false if the name is another file's.
    fn add_target(&mut self, name: &str, path: &str) -> bool {
        if let Some(bin) = table_named(&self.document, "bin", name) {
            return bin.get("path").and_then(Item::as_str) == Some(path);
        }
        let line_end = if self.text.ends_with('\n') { "" } else { "\n" };
        let bin = format!(
            "{line_end}\n[[bin]]\nname = \"{name}\"\npath = \"{path}\"\n\
             test = false\ndoc = false\nbench = false\n"
        );
        self.text += &with_line_ends(&bin, self.is_crlf);
        true
    }

    fn finish(self) -> Result<String> {
        let parsed = self.text.parse::<DocumentMut>();
        parsed.context(|| format!("cannot add a [[bin]] table to {MANIFEST}"))?;
        Ok(self.text)
    }
}

/// The one of the tables `[[array]]` that has this `name`.
fn table_named<'a>(document: &'a DocumentMut, array: &str, name: &str) -> Option<&'a Table> {
    let mut tables = document.get(array)?.as_array_of_tables()?.iter();
    tables.find(|table| table.get("name").and_then(Item::as_str) == Some(name))
}

fn libfuzzer_version() -> String {
    LIBFUZZER_VERSION.map(|part| part.to_string()).join(".")
}

fn target_name(pair: &str) -> String {
    let name = pair.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if RESERVED.contains(&&*name) {
        name + "_pair"
    } else {
        name
    }
}

fn with_line_ends(text: &str, is_crlf: bool) -> String {
    if is_crlf {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text.to_owned()
    }
}

fn read(root: &Path, path: &str) -> Result<Option<String>> {
    match fs::read_to_string(root.join(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).context(|| format!("cannot read {path}")),
    }
}

/// The version of libfuzzer-sys in the crate's Cargo.lock, if it has one.
fn locked_libfuzzer(root: &Path) -> Option<Vec<u32>> {
    let text = fs::read_to_string(root.join("fuzz/Cargo.lock")).ok()?;
    let lock: DocumentMut = text.parse().ok()?;
    let version = table_named(&lock, "package", LIBFUZZER)?.get("version")?;
    version
        .as_str()?
        .split('.')
        .map(|part| part.parse().ok())
        .collect()
}
