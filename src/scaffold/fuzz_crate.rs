//! The `fuzz/` folder: new, or the user's with more targets.

use super::Planned;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use toml_edit::DocumentMut;
use twinfuzz_base::error::{Context, Error, Result};

const MANIFEST: &str = "fuzz/Cargo.toml";
const LIBFUZZER: &str = "libfuzzer-sys";
/// The first release whose `fuzz_target!` can build the sides before libFuzzer starts its clocks.
const LIBFUZZER_VERSION: [u32; 3] = [0, 4, 9];
/// Cargo keeps these names for folders of its own.
const RESERVED: [&str; 4] = ["build", "deps", "examples", "incremental"];

pub struct FuzzCrate {
    pub files: Vec<Planned>,
    pub targets: Vec<String>,
    pub warning: Option<String>,
}

pub fn plan(root: &Path, pairs: &[String]) -> Result<FuzzCrate> {
    let old = read(root, MANIFEST)?;
    let mut text = old
        .clone()
        .unwrap_or_else(|| include_str!("Cargo.toml.in").to_owned());
    let mut manifest: DocumentMut = text
        .parse()
        .context(|| format!("cannot extend {MANIFEST}"))?;
    let is_crlf = text.contains("\r\n");
    let version = LIBFUZZER_VERSION.map(|part| part.to_string()).join(".");
    if manifest
        .get("dependencies")
        .and_then(|dependencies| dependencies.get(LIBFUZZER))
        .is_none()
    {
        let dependencies = manifest
            .entry("dependencies")
            .or_insert(toml_edit::table())
            .as_table_like_mut();
        dependencies.map(|table| table.insert(LIBFUZZER, toml_edit::value(&version)));
        text = with_line_ends(&manifest.to_string(), is_crlf);
    }
    let (mut files, mut targets) = (Vec::new(), Vec::new());
    for pair in pairs {
        let name = target_name(pair);
        let path = format!("fuzz_targets/{name}.rs");
        let source =
            include_str!("target.rs.in").replace("@pair@", &pair.escape_debug().to_string());
        let mut bins = manifest
            .get("bin")
            .and_then(|bins| bins.as_array_of_tables())
            .into_iter()
            .flatten();
        let listed = bins.find(|bin| bin.get("name").and_then(|name| name.as_str()) == Some(&name));
        let is_elsewhere =
            listed.is_some_and(|bin| bin.get("path").and_then(|path| path.as_str()) != Some(&path));
        let is_anothers = read(root, &format!("fuzz/{path}"))?
            .is_some_and(|old| !old.contains(&format!("fuzz_pair!({pair:?})")));
        if is_elsewhere || is_anothers || targets.contains(&name) {
            return Err(Error::Usage(format!(
                "fuzz/ has another target named `{name}`: choose another name with --name"
            )));
        }
        if listed.is_none() {
            let gap = if text.ends_with('\n') { "" } else { "\n" };
            let bin = format!(
                "{gap}\n[[bin]]\nname = \"{name}\"\npath = \"{path}\"\ntest = false\ndoc = false\nbench = false\n"
            );
            text += &with_line_ends(&bin, is_crlf);
        }
        files.push(Planned::new(format!("fuzz/{path}"), source));
        targets.push(name);
    }
    text.parse::<DocumentMut>()
        .context(|| format!("cannot add a [[bin]] table to {MANIFEST}"))?;
    files.extend(
        twinfuzz_client::CARGO_FUZZ_MODULE
            .map(|(name, source)| Planned::new(format!("fuzz/twinfuzz/{name}"), source)),
    );
    if old.is_none() {
        files.push(Planned::new(
            "fuzz/.gitignore",
            "/target\n/corpus\n/artifacts\n/coverage\n",
        ));
    }
    files.push(Planned {
        extends: old.is_some_and(|old| old != text),
        ..Planned::new(MANIFEST, text)
    });
    let warning = is_locked_too_old(root)
        .then(|| format!("the target needs {LIBFUZZER} {version} or later: run `cargo update {LIBFUZZER}` in fuzz/"));
    Ok(FuzzCrate {
        files,
        targets,
        warning,
    })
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

fn is_locked_too_old(root: &Path) -> bool {
    let locked = || {
        let lock: DocumentMut = fs::read_to_string(root.join("fuzz/Cargo.lock"))
            .ok()?
            .parse()
            .ok()?;
        let mut packages = lock.get("package")?.as_array_of_tables()?.iter();
        let package = packages.find(|package| {
            package.get("name").and_then(|name| name.as_str()) == Some(LIBFUZZER)
        })?;
        package
            .get("version")?
            .as_str()?
            .split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<Vec<u32>>>()
    };
    locked().is_some_and(|version| version[..] < LIBFUZZER_VERSION[..])
}
