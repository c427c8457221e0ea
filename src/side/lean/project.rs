//! A Lean file among its imports: in the nearest lake project, else beside them in its folder.

use super::toolchain::{Runner, Toolchain, tool};
use crate::error::{Error, Result};
use crate::side::cache::key;
use crate::side::driven::{Source, abridged, printed, stamp, write};
use regex::Regex;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub struct Module {
    /// With dots.
    pub name: String,
    pub source: Source,
}

pub struct Project {
    pub toolchain: Toolchain,
    /// The user's own modules that the file needs, each after its imports.
    pub imports: Vec<Module>,
    /// Where lake keeps compiled modules.
    pub search_path: Vec<PathBuf>,
    /// What the lakefile asks of `lean`.
    pub flags: Vec<OsString>,
    /// Changes when a module that lake compiled does.
    stamps: Vec<String>,
    /// Whether lake has compiled `imports` as they stand.
    imports_are_built: bool,
}

/// What `lake setup-file` prints.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Setup {
    import_arts: BTreeMap<String, serde_json::Value>,
    dynlibs: Vec<PathBuf>,
    options: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    severity: String,
    pos: Position,
    data: String,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

/// Whether lake fetched what is at `path` as a dependency.
pub fn is_dependency(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with(".lake/packages"))
}

impl Project {
    pub fn around(file: &Source, overlay: &BTreeMap<PathBuf, String>, runner: &Runner) -> Result<Self> {
        let folder = file.path.parent().unwrap_or(Path::new("/"));
        let has_lakefile =
            |folder: &&Path| ["lakefile.lean", "lakefile.toml"].iter().any(|name| folder.join(name).is_file());
        match folder.ancestors().find(has_lakefile) {
            Some(root) => Self::of_lake(root, file, overlay, runner),
            None => Self::of_folder(folder, file, overlay, runner),
        }
    }

    fn of_folder(folder: &Path, file: &Source, overlay: &BTreeMap<PathBuf, String>, runner: &Runner) -> Result<Self> {
        let mut command = tool("lean", folder)?;
        command.arg("--print-prefix");
        let toolchain = Toolchain { prefix: runner.ask(command, "Lean does not start")?.trim().into() };
        let imports = own_imports(file, &[folder.to_owned()], &toolchain, overlay)?;
        let (search_path, flags, stamps) = Default::default();
        Ok(Self { toolchain, imports, search_path, flags, stamps, imports_are_built: false })
    }

    /// Lake builds the file's imports in the project's own `.lake`, as a library such as Mathlib is too large to build
    /// a second time.
    fn of_lake(root: &Path, file: &Source, overlay: &BTreeMap<PathBuf, String>, runner: &Runner) -> Result<Self> {
        let lake = |arguments: &[&Path]| {
            let mut command = tool("lake", root)?;
            command.args(["--quiet", "--no-ansi"]).args(arguments);
            runner.ask(command, &format!("lake cannot build the project in {}", root.display()))
        };
        let setup = lake(&[Path::new("setup-file"), &file.path])?;
        let setup: Setup = serde_json::from_str(setup.lines().last().unwrap_or_default()).map_err(|error| {
            Error::User(format!("twinfuzz is made for Lean 4.33, and cannot read this lake: {error}"))
        })?;
        let environment = lake(&[Path::new("env")])?;
        let paths = |name: &str| -> Vec<PathBuf> {
            let value = environment.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
            value
                .into_iter()
                .flat_map(std::env::split_paths)
                .map(|path| root.join(path).components().collect())
                .collect()
        };
        let toolchain = Toolchain { prefix: paths("LEAN_SYSROOT").pop().unwrap_or_default() };
        let mut folders = paths("LEAN_SRC_PATH");
        folders.retain(|folder| !is_dependency(folder) && !folder.starts_with(toolchain.prefix.join("src/lean")));
        let imports = own_imports(file, &folders, &toolchain, overlay)?;
        let search_path = paths("LEAN_PATH");
        let compiled = setup.import_arts.keys().map(|name| module_path(name, "olean"));
        let stamps =
            compiled.flat_map(|file| search_path.iter().map(move |folder| stamp(&folder.join(&file)))).collect();
        let options = setup.options.iter().map(|(name, value)| {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            format!("-Dweak.{}={value}", name.trim_start_matches("weak."))
        });
        let libraries = setup.dynlibs.iter().map(|library| format!("--load-dynlib={}", root.join(library).display()));
        let flags = options.chain(libraries).map(OsString::from).collect();
        let imports_are_built = !imports.iter().any(|module| overlay.contains_key(&module.source.path));
        Ok(Self { toolchain, imports, search_path, flags, stamps, imports_are_built })
    }

    /// Changes when what [`Self::compile`] makes of `module` may.
    pub fn key(&self, module: &Module) -> String {
        let Self { toolchain, imports, search_path, flags, stamps, imports_are_built } = self;
        let settings = format!("{} {flags:?} {search_path:?} {imports_are_built}", toolchain.identity());
        let modules = imports.iter().chain([module]).flat_map(|module| [&module.name, &module.source.text]);
        key(modules.chain(stamps).chain([&settings]))
    }

    /// Compiles `module` into `folder`, with those of its imports that lake has not. Paths are shown from `root`.
    pub fn compile(&self, module: &Module, folder: &Path, root: &Path, runner: &Runner) -> Result<()> {
        let search_path = [&[folder.to_owned()], &self.search_path[..]].concat();
        for Module { name, source } in self.imports.iter().filter(|_| !self.imports_are_built).chain([module]) {
            let [copy, compiled] = ["lean", "olean"].map(|extension| folder.join(module_path(name, extension)));
            write(&copy, source.code())?;
            // A constant that Lean hoists out of a function would panic on its first call only.
            let fixed = ["--json", "-Dcompiler.extract_closed=false", "-R"].map(OsString::from);
            let files = [folder, Path::new("-o"), &compiled, &copy].map(OsString::from);
            let arguments = self.flags.iter().cloned().chain(fixed).chain(files);
            let output = runner.run(self.toolchain.lean(&search_path, arguments)?.command())?;
            if !output.status.success() || !compiled.is_file() {
                let (file, all) = (source.shown(root), printed(&output));
                let messages = all.lines().filter_map(|line| serde_json::from_str::<Message>(line).ok());
                let errors = messages.filter(|message| message.severity == "error");
                let errors: String = errors
                    .map(|Message { pos, data, .. }| format!("{file}:{}:{}: {data}\n", pos.line, pos.column))
                    .collect();
                let errors = abridged(if errors.is_empty() { &all } else { &errors });
                return Err(Error::User(format!("{file} does not compile:\n{errors}")));
            }
        }
        Ok(())
    }
}

fn module_path(name: &str, extension: &str) -> PathBuf {
    format!("{}.{extension}", name.replace('.', "/").replace(['«', '»'], "")).into()
}

/// The modules that `file` imports, directly or not, whose source is in one of `folders`.
fn own_imports(
    file: &Source,
    folders: &[PathBuf],
    toolchain: &Toolchain,
    overlay: &BTreeMap<PathBuf, String>,
) -> Result<Vec<Module>> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)--.*|/-(?s:.*?)-/|^\s*(?:(?:public|meta)\s+)*import\s+(?:all\s+)?((?:[\w.']|«[^»/]*»)+)")
            .expect("valid")
    });
    let imported = |source: &Source| -> Vec<String> {
        IMPORT.captures_iter(source.code()).filter_map(|found| Some(found.get(1)?.as_str().to_owned())).collect()
    };
    let (mut seen, mut finished) = (vec![file.path.clone()], Vec::new());
    let mut open = vec![(None, imported(file))];
    while let Some((_, waiting)) = open.last_mut() {
        let Some(name) = waiting.pop() else {
            finished.extend(open.pop().and_then(|(module, _)| module));
            continue;
        };
        let is_standard = toolchain.library().join(module_path(&name, "olean")).exists();
        let path = folders.iter().map(|folder| folder.join(module_path(&name, "lean"))).find(|path| path.is_file());
        let Some(path) = path.filter(|_| !is_standard) else { continue };
        let source = Source::read(&path, overlay)?;
        if !seen.contains(&source.path) {
            seen.push(source.path.clone());
            let waiting = imported(&source);
            open.push((Some(Module { name, source }), waiting));
        }
    }
    Ok(finished)
}
