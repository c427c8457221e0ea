//! Asks lake, Lean's build tool, about a project: where its sources and packages are, and how a
//! file of it is compiled. A lakefile is a program, so only lake can tell.

use crate::runner::Runner;
use crate::toolchain::Toolchain;
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use twinfuzz_base::error::{Context, Error, Result};

pub struct Lake {
    pub root: PathBuf,
    pub toolchain: Toolchain,
}

/// The folders of a project and of all that it requires.
#[derive(Default)]
pub struct Workspace {
    pub source_folders: Vec<PathBuf>,
    /// Where lake keeps compiled modules.
    pub search_path: Vec<PathBuf>,
    pub packages: Vec<Package>,
}

/// A dependency in lake's folder of packages. One that is required by a path elsewhere is the
/// user's own code.
pub struct Package {
    pub name: String,
    pub folder: PathBuf,
    pub revision: Option<String>,
}

/// What `lake setup-file` prints.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Setup {
    /// The compiled files of each module that is imported, directly or not, by its name.
    pub import_arts: BTreeMap<String, serde_json::Value>,
    dynlibs: Vec<PathBuf>,
    options: BTreeMap<String, serde_json::Value>,
}

/// `lake-manifest.json`, in which lake records what it resolved.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    /// The folder of a package that is required by its path.
    packages_dir: Option<PathBuf>,
    packages: Vec<ManifestEntry>,
}

#[derive(Deserialize)]
struct ManifestEntry {
    name: String,
    /// Of a package that is required by path.
    dir: Option<PathBuf>,
    rev: Option<String>,
}

impl Lake {
    /// The folder of the nearest lakefile above `file`.
    pub fn root_of(file: &Path) -> Option<&Path> {
        let has_lakefile = |folder: &&Path| {
            ["lakefile.lean", "lakefile.toml"]
                .iter()
                .any(|name| folder.join(name).is_file())
        };
        file.ancestors().skip(1).find(has_lakefile)
    }

    fn ask<T: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = T>,
        runner: &Runner,
    ) -> Result<String> {
        let mut command = Command::new(self.toolchain.prefix.join("bin/lake"));
        command.current_dir(&self.root).env_remove("LEAN_SRC_PATH");
        command
            .args(["--quiet", "--no-ansi", "--keep-toolchain"])
            .args(arguments);
        let start = Instant::now();
        tracing::trace!(?command, "asking lake");
        let failure = format!("lake cannot build the project in {}", self.root.display());
        let printed = runner.ask(command, &failure);
        tracing::debug!(root = %self.root.display(), elapsed = ?start.elapsed(), "ran lake");
        printed
    }

    /// The project's folders, from what `lake env` prints. `flags` go to lake.
    pub fn workspace(&self, flags: &[&str], runner: &Runner) -> Result<Workspace> {
        let environment = self.ask(flags.iter().chain(&["env"]), runner)?;
        let folders = |name: &str| -> Vec<PathBuf> {
            let value = environment
                .lines()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
            value
                .into_iter()
                .flat_map(std::env::split_paths)
                .map(|path| self.resolved(&path))
                .collect()
        };
        let mut source_folders = folders("LEAN_SRC_PATH");
        let lean_sources = self.resolved(&self.toolchain.prefix.join("src/lean"));
        source_folders.retain(|folder| !folder.starts_with(&lean_sources));
        Ok(Workspace {
            source_folders,
            search_path: folders("LEAN_PATH"),
            packages: self.packages()?,
        })
    }

    fn packages(&self) -> Result<Vec<Package>> {
        let path = self.root.join("lake-manifest.json");
        let reading = || format!("cannot read {}", path.display());
        let manifest: Manifest =
            serde_json::from_slice(&std::fs::read(&path).context(reading)?).context(reading)?;
        let home = self.root.join(
            manifest
                .packages_dir
                .unwrap_or_else(|| ".lake/packages".into()),
        );
        let mut packages = Vec::new();
        for entry in manifest.packages {
            let name = entry.name.replace(['«', '»'], "");
            let folder = entry
                .dir
                .map_or_else(|| home.join(&name), |dir| self.root.join(dir));
            if folder.starts_with(&home) {
                packages.push(Package {
                    name,
                    folder: self.resolved(&folder),
                    revision: entry.rev,
                });
            }
        }
        Ok(packages)
    }

    /// The absolute form of one of lake's paths. It is canonical, unless it is a build folder that
    /// is not there yet.
    fn resolved(&self, path: &Path) -> PathBuf {
        let path = self.root.join(path);
        path.canonicalize()
            .unwrap_or_else(|_| path.components().collect())
    }

    /// Builds the imports of `file`, and tells how `file` is to be compiled.
    pub fn setup(&self, file: &Path, runner: &Runner) -> Result<Setup> {
        Setup::read(&self.ask([Path::new("setup-file"), file], runner)?)
    }

    /// Builds `imports` in place of those of `file`, which lake then does not read.
    pub fn setup_with(&self, file: &Path, imports: &[&str], runner: &Runner) -> Result<Setup> {
        let import = |module| {
            json!({
                "module": module,
                "importAll": false,
                "isExported": true,
                "isMeta": false,
            })
        };
        let imports: Vec<_> = imports.iter().map(import).collect();
        let header = json!({"imports": imports, "isModule": false}).to_string();
        let arguments = [OsStr::new("setup-file"), file.as_ref(), header.as_ref()];
        Setup::read(&self.ask(arguments, runner)?)
    }

    /// The file that lake compiles for `module`.
    pub fn source_of(&self, module: &str, runner: &Runner) -> Result<PathBuf> {
        let printed = self.ask(["query", "--text", &format!("+{module}:lean")], runner)?;
        Ok(self.resolved(Path::new(printed.lines().last().unwrap_or_default())))
    }
}

impl Workspace {
    pub fn is_in_package(&self, path: &Path) -> bool {
        self.packages
            .iter()
            .any(|package| path.starts_with(&package.folder))
    }

    /// The source folders of the user's own modules.
    pub fn own_folders(&self) -> Vec<PathBuf> {
        self.source_folders
            .iter()
            .filter(|folder| !self.is_in_package(folder))
            .cloned()
            .collect()
    }
}

impl Setup {
    fn read(printed: &str) -> Result<Self> {
        serde_json::from_str(printed.lines().last().unwrap_or_default()).map_err(|error| {
            Error::Toolchain(format!(
                "twinfuzz is made for Lean 4.33, and cannot read this lake: {error}"
            ))
        })
    }

    /// The flags of `lean` that set the lakefile's options. With `weak.`, an option that no import
    /// declares is ignored.
    pub fn option_flags(&self) -> Vec<OsString> {
        let flag = |(name, value): (&String, &serde_json::Value)| {
            let value = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            format!("-Dweak.{}={value}", name.trim_start_matches("weak.")).into()
        };
        self.options.iter().map(flag).collect()
    }

    /// The flags of `lean` that load the native code of imports.
    pub fn library_flags(&self, lake: &Lake) -> Vec<OsString> {
        let flag = |library| format!("--load-dynlib={}", lake.root.join(library).display()).into();
        self.dynlibs.iter().map(flag).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_read_from_the_last_line_and_each_is_made_weak_once() {
        let printed = r#"Build completed
{"options": {"autoImplicit": false, "weak.linter.style": "all"}}"#;
        assert_eq!(
            Setup::read(printed).unwrap().option_flags(),
            ["-Dweak.autoImplicit=false", "-Dweak.linter.style=all"]
        );
        assert!(matches!(
            Setup::read("usage: lake"),
            Err(Error::Toolchain(_))
        ));
    }

    #[test]
    fn a_folder_beside_a_package_is_the_users_own() {
        let workspace = Workspace {
            source_folders: vec!["/p/lib/src".into(), "/p/library".into()],
            search_path: Vec::new(),
            packages: vec![Package {
                name: "lib".into(),
                folder: "/p/lib".into(),
                revision: None,
            }],
        };
        assert_eq!(workspace.own_folders(), [Path::new("/p/library")]);
    }
}
