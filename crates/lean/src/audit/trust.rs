//! The trust base of an audit: the toolchain and the packages of the statement's project. Nothing
//! else is believed.

use super::report::Trusted;
use crate::lake::{Lake, Workspace};
use crate::module_names::find_source;
use crate::runner::Runner;
use crate::toolchain::Toolchain;
use rustix::fs::{FlockOperation, flock};
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::driven::Source;

pub struct TrustBase {
    pub toolchain: Toolchain,
    /// The statement's project, if it is in one.
    pub lake: Option<Lake>,
    /// The modules that twinfuzz has just written out. No file takes the place of one.
    pub generated: Vec<Source>,
    workspace: Workspace,
    statement: PathBuf,
}

impl TrustBase {
    pub fn of(statement: &Source, asks_lake: bool, runner: &Runner) -> Result<Self> {
        let root = Lake::root_of(&statement.path).filter(|_| asks_lake);
        let toolchain = Toolchain::of_folder(root.unwrap_or(statement.folder()), runner)?;
        let lake = root.map(|root| Lake {
            root: root.to_owned(),
            toolchain: toolchain.clone(),
        });
        let workspace = match &lake {
            Some(lake) => {
                // Lake fails if two runs reconfigure at once, so audits take turns.
                let turn = File::open(&lake.root).context(|| lake.root.display())?;
                flock(&turn, FlockOperation::LockExclusive).context(|| lake.root.display())?;
                // The compiled lakefile in `.lake` is a build like any other, and is not believed.
                lake.workspace(&["--reconfigure"], runner)?
            }
            None => Workspace {
                source_folders: vec![statement.folder().to_owned()],
                ..Workspace::default()
            },
        };
        Ok(Self {
            toolchain,
            lake,
            generated: Vec::new(),
            workspace,
            statement: statement.path.clone(),
        })
    }

    /// Where the user's own modules are, in the statement's project.
    pub fn own_folders(&self) -> Vec<PathBuf> {
        self.workspace.own_folders()
    }

    /// Where the packages' compiled modules are. The project's own build folder is not among these.
    pub fn package_builds(&self) -> Vec<PathBuf> {
        self.workspace
            .search_path
            .iter()
            .filter(|folder| self.workspace.is_in_package(folder))
            .cloned()
            .collect()
    }

    /// Whether `module` is a package's. A file of that name takes its place only if the statement's
    /// lakefile says so.
    pub fn has_in_package(&self, module: &str, runner: &Runner) -> Result<bool> {
        let Some(lake) = &self.lake else {
            return Ok(false);
        };
        let mut folders = self.workspace.source_folders.clone();
        folders.retain(|folder| self.workspace.is_in_package(folder));
        if find_source(module, &folders).is_none() {
            return Ok(false);
        }
        if find_source(module, &self.own_folders()).is_none() {
            return Ok(true);
        }
        Ok(self
            .workspace
            .is_in_package(&lake.source_of(module, runner)?))
    }

    /// Has lake bring the packages' modules among `imports` up to date. Gives the flags that load
    /// their native code.
    pub fn build_packages<'a>(
        &self,
        imports: impl Iterator<Item = &'a String>,
        runner: &Runner,
    ) -> Result<Vec<OsString>> {
        let mut modules = Vec::new();
        for module in imports {
            // Lake runs outside the sandbox, so it is never asked for a module that is not trusted.
            if !self.toolchain.has(module) && self.has_in_package(module, runner)? {
                modules.push(module.as_str());
            }
        }
        match &self.lake {
            Some(lake) if !modules.is_empty() => Ok(lake
                .setup_with(&self.statement, &modules, runner)?
                .library_flags(lake)),
            _ => Ok(Vec::new()),
        }
    }

    /// The flags that set the options of the statement's lakefile for `file`.
    pub fn option_flags(&self, file: &Path, runner: &Runner) -> Result<Vec<OsString>> {
        let Some(lake) = &self.lake else {
            return Ok(Vec::new());
        };
        Ok(lake.setup_with(file, &[], runner)?.option_flags())
    }

    /// The parts of the trust base, for the report. Paths are shown from `root`.
    pub fn listed(&self, root: &Path, runner: &Runner) -> Result<Vec<Trusted>> {
        let shown = |path: &Path| {
            path.strip_prefix(root)
                .unwrap_or(path)
                .display()
                .to_string()
        };
        let toolchain = Trusted {
            kind: "toolchain",
            name: "Lean".into(),
            version: Some(self.toolchain.version(runner)?),
            path: shown(&self.toolchain.prefix),
        };
        let packages = self.workspace.packages.iter().map(|package| Trusted {
            kind: "package",
            name: package.name.clone(),
            version: package.revision.clone(),
            path: shown(&package.folder),
        });
        Ok([toolchain].into_iter().chain(packages).collect())
    }
}
