//! Finds what a Lean side's file needs in order to compile: a toolchain, its imports, and flags.
//! They come from the nearest lake project. Without one, imports are sought in the file's own
//! folder.

use crate::compiler::Compiler;
use crate::imports::{Imports, Module};
use crate::lake::Lake;
use crate::module_names::{find_source, module_path};
use crate::runner::Runner;
use crate::toolchain::Toolchain;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use twinfuzz_base::cache::key;
use twinfuzz_base::error::Result;
use twinfuzz_base::files::stamp;
use twinfuzz_side::driven::Source;

pub struct Project {
    pub toolchain: Toolchain,
    /// The user's own modules that the file needs, each after its imports.
    pub imports: Vec<Module>,
    /// Where lake keeps compiled modules.
    pub search_path: Vec<PathBuf>,
    /// What the lakefile asks of `lean`.
    pub flags: Vec<OsString>,
    /// The stamps of the modules that lake compiled, for the cache key.
    stamps: Vec<String>,
    /// Whether lake has compiled `imports` as they stand. It has not if a mutant patches one.
    imports_are_built: bool,
}

impl Project {
    /// The project of `file`. `overlay` has the patched text of any file that a mutant changes.
    ///
    /// Lake builds the file's imports in the project's own `.lake`, as a library such as Mathlib is
    /// too large to build a second time.
    pub fn around(
        file: &Source,
        overlay: &BTreeMap<PathBuf, String>,
        runner: &Runner,
    ) -> Result<Self> {
        let root = Lake::root_of(&file.path);
        let toolchain = Toolchain::of_folder(root.unwrap_or(file.folder()), runner)?;
        let own_imports = |folders: &[PathBuf]| {
            let read = |name: &str| {
                find_source(name, folders)
                    .map(|path| Source::read(&path, overlay))
                    .transpose()
            };
            Imports::of(file, &toolchain, runner, read).map(|imports| imports.own)
        };
        let Some(root) = root else {
            return Ok(Self {
                imports: own_imports(&[file.folder().to_owned()])?,
                toolchain,
                search_path: Vec::new(),
                flags: Vec::new(),
                stamps: Vec::new(),
                imports_are_built: false,
            });
        };
        let lake = Lake {
            root: root.to_owned(),
            toolchain: toolchain.clone(),
        };
        let setup = lake.setup(&file.path, runner)?;
        let workspace = lake.workspace(&[], runner)?;
        let imports = own_imports(&workspace.own_folders())?;
        let search_path = workspace.search_path;
        let mut stamps = Vec::new();
        for name in setup.import_arts.keys() {
            let compiled = module_path(name, "olean");
            stamps.extend(
                search_path
                    .iter()
                    .map(|folder| stamp(&folder.join(&compiled))),
            );
        }
        let flags = [setup.option_flags(), setup.library_flags(&lake)].concat();
        let imports_are_built = !imports
            .iter()
            .any(|module| overlay.contains_key(&module.source.path));
        Ok(Self {
            toolchain,
            imports,
            search_path,
            flags,
            stamps,
            imports_are_built,
        })
    }

    /// The cache key for what [`Self::compile`] makes of `module`.
    pub fn key(&self, module: &Module) -> String {
        let Self {
            toolchain,
            imports,
            search_path,
            flags,
            stamps,
            imports_are_built,
        } = self;
        let settings = format!(
            "{} {flags:?} {search_path:?} {imports_are_built}",
            toolchain.identity()
        );
        let modules = imports
            .iter()
            .chain([module])
            .flat_map(|module| [&module.name, &module.source.text]);
        key(modules.chain(stamps).chain([&settings]))
    }

    /// Compiles `module` into `folder`, with those of its imports that lake has not. Paths are
    /// shown from `root`.
    pub fn compile(
        &self,
        module: &Module,
        folder: &Path,
        root: &Path,
        runner: &Runner,
    ) -> Result<()> {
        let search_path = [&[folder.to_owned()], &self.search_path[..]].concat();
        let compiler = Compiler {
            toolchain: &self.toolchain,
            search_path: &search_path,
            copies: folder,
            root,
        };
        let unbuilt = if self.imports_are_built {
            &[]
        } else {
            &self.imports[..]
        };
        for module in unbuilt.iter().chain([module]) {
            compiler.compile(module, &self.flags, folder, runner)?;
        }
        Ok(())
    }
}
