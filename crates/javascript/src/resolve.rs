//! Finds the file that an import names, as Node and TypeScript do.
//!
//! A specifier that names no file here is left to Node, which may know it as a built-in module.

use std::path::{Path, PathBuf};
use twinfuzz_side::Snapshot;
use twinfuzz_value::Json;

const PACKAGES: &str = "node_modules";
/// A chain of `extends` that is longer than this is taken for a circle.
const MOST_CONFIGURATIONS: usize = 16;
/// What TypeScript reads where an import names the file that it would compile to.
const SOURCE_ENDINGS: [(&str, &str); 3] = [(".js", "ts"), (".mjs", "mts"), (".cjs", "cts")];

/// What a file is wanted for. Each is also a condition in a package's `exports`.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Import,
    Require,
    Types,
}

pub struct Resolver<'a> {
    importer: &'a Path,
    purpose: Purpose,
    /// The copy of a revision has no packages, so those come from the working tree.
    snapshot: Option<&'a Snapshot>,
}

/// The package that a file was installed with, and the file's path from that package's name on.
pub fn package_of(path: &Path) -> Option<(String, &str)> {
    let (_, inside) = path.to_str()?.rsplit_once(&format!("/{PACKAGES}/"))?;
    Some((split_package(inside).0.to_owned(), inside))
}

pub fn is_typescript(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_ENDINGS.iter().any(|(_, it)| extension == *it)
}

/// Whether the nearest `package.json` makes `.js` files ES modules.
pub fn is_in_module_package(path: &Path) -> bool {
    let package = nearest(path, "package.json");
    package.is_some_and(|(_, json)| json.get("type").and_then(Json::as_text) == Some("module"))
}

/// Splits `@scope/name/deep` into `@scope/name` and `/deep`.
fn split_package(specifier: &str) -> (&str, &str) {
    let mut slashes = specifier.match_indices('/');
    let end = slashes.nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(end.map_or(specifier.len(), |(at, _)| at))
}

fn nearest(path: &Path, name: &str) -> Option<(PathBuf, Json)> {
    let mut folders = path.ancestors().skip(1);
    folders.find_map(|folder| Some((folder.to_owned(), read_json(&folder.join(name))?)))
}

fn read_json(path: &Path) -> Option<Json> {
    let text = std::fs::read_to_string(path).ok()?;
    Json::parse(&strict_json(text.trim_start_matches('\u{feff}'))).ok()
}

/// Drops the comments and final commas that a `tsconfig.json` may have.
fn strict_json(text: &str) -> String {
    const STRING: &str = r#"("(?:[^"\\]|\\.)*")"#;
    let without = |pattern: &str, text: &str, kept: &str| {
        let pattern = regex::Regex::new(&format!("{STRING}|{pattern}")).expect("a valid pattern");
        pattern.replace_all(text, kept).into_owned()
    };
    if Json::parse(text).is_ok() {
        return text.to_owned();
    }
    let text = without(r"//.*|/\*(?s:.*?)\*/", text, "$1");
    without(r",(\s*[\]}])", &text, "$1$2")
}

/// The entry for `wanted` in a map whose keys may have a `*`, and what that star stands for.
fn matching<'a>(map: &'a Json, wanted: &'a str) -> Option<(&'a Json, &'a str)> {
    if let Some(exact) = map.get(wanted) {
        return Some((exact, ""));
    }
    let Json::Object(entries) = map else {
        return None;
    };
    let matches = entries.iter().filter_map(|(key, target)| {
        let (before, after) = key.split_once('*')?;
        let star = wanted.strip_prefix(before)?.strip_suffix(after)?;
        Some(((before.len(), key.len()), (target, star)))
    });
    Some(matches.max_by_key(|(lengths, _)| *lengths)?.1)
}

impl<'a> Resolver<'a> {
    pub fn new(importer: &'a Path, purpose: Purpose, snapshot: Option<&'a Snapshot>) -> Self {
        Self {
            importer,
            purpose,
            snapshot,
        }
    }

    /// Gives a canonical path.
    pub fn resolve(&self, specifier: &str) -> Option<PathBuf> {
        let found = if specifier.starts_with(['.', '/']) {
            self.file_or_folder(&self.importer.parent()?.join(specifier))
        } else if specifier.starts_with('#') {
            self.private_import(specifier)
        } else {
            self.by_configuration(specifier)
                .or_else(|| self.own_package(specifier))
                .or_else(|| self.installed(specifier))
        };
        let found = found?.canonicalize().ok()?;
        // A package of the workspace is a link from `node_modules` back into the working tree.
        let then = self.snapshot.and_then(|snapshot| {
            let is_today = package_of(&found).is_none() && !found.starts_with(&snapshot.copy);
            snapshot.then(&found).filter(|it| is_today && it.is_file())
        });
        Some(then.unwrap_or(found))
    }

    fn file(&self, path: &Path) -> Option<PathBuf> {
        let path = path.to_str()?;
        let wants_types = self.purpose == Purpose::Types;
        let prefers_sources = wants_types || is_typescript(self.importer);
        let mut sources = Vec::new();
        let mut declarations = Vec::new();
        for (compiled, source) in SOURCE_ENDINGS {
            let bare = (compiled == ".js").then_some(path);
            if let Some(stem) = path.strip_suffix(compiled).or(bare) {
                sources.push(format!("{stem}.{source}"));
                declarations.push(format!("{stem}.d.{source}"));
            }
        }
        let plain = ["", ".js", ".json", ".mjs", ".cjs"].map(|it| format!("{path}{it}"));
        let is_installed = package_of(Path::new(path)).is_some();
        let order = match (wants_types, prefers_sources && !is_installed) {
            (true, _) => [&sources, &declarations, &plain[..]],
            (_, true) => [&sources, &plain[..], &declarations],
            _ => [&plain[..], &sources, &declarations],
        };
        let mut candidates = order.into_iter().flatten().map(PathBuf::from);
        candidates.find(|candidate| candidate.is_file())
    }

    fn file_or_folder(&self, path: &Path) -> Option<PathBuf> {
        let main = || {
            let package = read_json(&path.join("package.json"))?;
            let keys: &[&str] = match self.purpose {
                Purpose::Types => &["types", "typings", "main"],
                _ => &["main"],
            };
            let main = path.join(keys.iter().find_map(|key| package.get(key)?.as_text())?);
            self.file(&main).or_else(|| self.file(&main.join("index")))
        };
        self.file(path)
            .or_else(main)
            .or_else(|| self.file(&path.join("index")))
    }

    /// The text that a target of `exports` or `imports` has under our conditions.
    fn chosen<'j>(&self, target: &'j Json) -> Option<&'j str> {
        let conditions: &[&str] = match self.purpose {
            Purpose::Import => &["node", "import", "default"],
            Purpose::Require => &["node", "require", "default"],
            Purpose::Types => &["types", "node", "import", "default"],
        };
        match target {
            Json::List(targets) => targets.iter().find_map(|it| self.chosen(it)),
            Json::Object(entries) => entries
                .iter()
                .filter(|(key, _)| conditions.contains(&key.as_str()))
                .find_map(|(_, it)| self.chosen(it)),
            other => other.as_text(),
        }
    }

    fn exported(&self, folder: &Path, exports: &Json, subpath: &str) -> Option<PathBuf> {
        let wanted = format!(".{subpath}");
        let whole = subpath.is_empty().then_some((exports, ""));
        let (target, star) = matching(exports, &wanted).or(whole)?;
        self.file(&folder.join(self.chosen(target)?.replace('*', star)))
    }

    fn private_import(&self, specifier: &str) -> Option<PathBuf> {
        let (folder, package) = nearest(self.importer, "package.json")?;
        let (target, star) = matching(package.get("imports")?, specifier)?;
        let target = self.chosen(target)?.replace('*', star);
        self.file(&folder.join(&target))
            .or_else(|| self.installed(&target))
    }

    fn own_package(&self, specifier: &str) -> Option<PathBuf> {
        let (name, subpath) = split_package(specifier);
        let (folder, package) = nearest(self.importer, "package.json")?;
        let is_own = package.get("name")?.as_text() == Some(name);
        self.exported(&folder, package.get("exports").filter(|_| is_own)?, subpath)
    }

    fn installed(&self, specifier: &str) -> Option<PathBuf> {
        let (name, subpath) = split_package(specifier);
        let today = self.snapshot.map(|snapshot| snapshot.now(self.importer));
        let importers = today.as_deref().into_iter().chain([self.importer]);
        let mut folders = importers.flat_map(|it| it.ancestors().skip(1));
        folders.find_map(|folder| {
            let packages = folder.join(PACKAGES);
            let package = read_json(&packages.join(name).join("package.json"));
            match package.as_ref().and_then(|it| it.get("exports")) {
                Some(exports) => self.exported(&packages.join(name), exports, subpath),
                None => self.file_or_folder(&packages.join(specifier)),
            }
        })
    }

    /// Applies `paths` and `baseUrl` of the nearest `tsconfig.json`.
    fn by_configuration(&self, specifier: &str) -> Option<PathBuf> {
        if package_of(self.importer).is_some() || !is_typescript(self.importer) {
            return None;
        }
        let base = self.option("baseUrl");
        let base = base.and_then(|(folder, url)| Some(folder.join(url.as_text()?)));
        if let Some((folder, paths)) = self.option("paths")
            && let Some((Json::List(targets), star)) = matching(&paths, specifier)
        {
            let folder = base.as_ref().unwrap_or(&folder);
            let mut targets = targets.iter().filter_map(Json::as_text);
            let found =
                targets.find_map(|it| self.file_or_folder(&folder.join(it.replace('*', star))));
            if found.is_some() {
                return found;
            }
        }
        self.file_or_folder(&base?.join(specifier))
    }

    /// A compiler option, with the folder of the file that sets it.
    fn option(&self, name: &str) -> Option<(PathBuf, Json)> {
        let (mut folder, mut json) = nearest(self.importer, "tsconfig.json")?;
        for _ in 0..MOST_CONFIGURATIONS {
            if let Some(value) = json.get("compilerOptions").and_then(|it| it.get(name)) {
                return Some((folder, value.clone()));
            }
            let extended = folder.join(json.get("extends")?.as_text()?);
            json = read_json(&extended).or_else(|| read_json(&extended.with_extension("json")))?;
            folder = extended.parent()?.to_owned();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_configuration_may_have_comments_and_final_commas() {
        let text = "{ // one\n \"a\": [\"x//y\", \"@/*\", ], /* two */ }";
        let expected = Json::parse(r#"{"a": ["x//y", "@/*"]}"#).unwrap();
        assert_eq!(Json::parse(&strict_json(text)).unwrap(), expected);
    }

    #[test]
    fn the_longest_pattern_wins() {
        let map = Json::parse(r#"{"./*": "a", "./deep/*.js": "b"}"#).unwrap();
        let (target, star) = matching(&map, "./deep/x.js").unwrap();
        assert_eq!((target.as_text(), star), (Some("b"), "x"));
    }

    #[test]
    fn a_file_belongs_to_the_innermost_package() {
        let path = Path::new("/p/node_modules/a/node_modules/@s/b/lib/c.js");
        assert_eq!(package_of(path), Some(("@s/b".into(), "@s/b/lib/c.js")));
        assert_eq!(package_of(Path::new("/p/src/c.js")), None);
    }
}
