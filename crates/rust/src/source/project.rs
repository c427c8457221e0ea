//! Describes the crates that go into a side, and finds the one that holds a file.
//!
//! A build keeps its crates in one list and knows them by their indexes. The first is the side's
//! own, and the others are what it depends on, nearest first.

use super::cfg::{Features, Options};
use super::tree::{self, File, Overlay};
use crate::paths::normalized;
use crate::toolchain::Toolchain;
use cargo_metadata::{Metadata, Package, Target, TargetKind};
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use tracing::debug;
use twinfuzz_base::error::{Context, Error, Result};

pub struct Crate {
    /// The package's name, which a single file lacks.
    pub package: Option<String>,
    /// Its name in code.
    pub name: String,
    pub folder: PathBuf,
    pub root: PathBuf,
    /// For a library from a registry or from git: what reports call its folder, as `semver-1.0.28`.
    pub published: Option<String>,
    pub features: Features,
    /// Its `cfg` options. Until it has been compiled, they lack what its build script and cargo's
    /// configuration add.
    pub options: RefCell<Options>,
    /// The name in this crate's code of each dependency, and its place in the list of crates.
    pub dependencies: Vec<(String, usize)>,
    pub files: OnceCell<Vec<File>>,
}

impl Crate {
    /// Makes a crate of a file that no package's modules reach.
    pub fn single_file(file: &Path) -> Self {
        Self {
            package: None,
            name: "twinfuzz_side".into(),
            folder: file.parent().unwrap_or(file).to_owned(),
            root: file.to_owned(),
            published: None,
            features: Features::new(),
            options: RefCell::default(),
            dependencies: Vec::new(),
            files: OnceCell::new(),
        }
    }

    /// Returns its files, which are read at the first call.
    pub fn files(&self, overlay: &Overlay) -> &[File] {
        self.files
            .get_or_init(|| tree::read(&self.root, Vec::new(), overlay))
    }

    /// Whether it only connects Rust with Python, and so holds none of the side's logic.
    pub fn is_binding(&self) -> bool {
        self.name == "pyo3" || self.name.starts_with("pyo3_")
    }

    pub fn of(package: &Package, target: &Target, folder: PathBuf, root: PathBuf) -> Self {
        Self {
            package: Some(package.name.to_string()),
            name: target.name.replace('-', "_"),
            folder,
            root,
            published: package
                .source
                .as_ref()
                .map(|_| format!("{}-{}", package.name, package.version)),
            features: Features::new(),
            options: RefCell::default(),
            dependencies: Vec::new(),
            files: OnceCell::new(),
        }
    }
}

/// Where a crate is in its workspace.
#[derive(Clone)]
pub struct Member {
    pub package: Package,
    pub target: Target,
    pub workspace: PathBuf,
}

impl Member {
    /// Whether it is an example, a test or a bench.
    pub fn uses_dev_dependencies(&self) -> bool {
        !is_library(&self.target) && !self.target.is_bin()
    }
}

/// The crate that holds a file.
pub struct OwningCrate {
    pub own: Crate,
    /// It is `None` for a single file.
    pub member: Option<Member>,
    /// The files of crates that do not reach the file, but might after an edit. A cached build
    /// depends on them too.
    pub consulted: Vec<PathBuf>,
}

pub fn is_library(target: &Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib))
}

impl OwningCrate {
    /// Finds the nearest crate whose modules reach the canonical path `file`, or else makes it a
    /// crate of its own.
    pub fn of_file(file: &Path, toolchain: &Toolchain, overlay: &Overlay) -> Result<Self> {
        let mut consulted = Vec::new();
        for folder in file
            .ancestors()
            .skip(1)
            .filter(|folder| folder.join("Cargo.toml").is_file())
        {
            let members = match members(folder, toolchain) {
                // A manifest that cargo refuses matters only to files that are plainly its own.
                Err(error) if error.is_users() && !file.starts_with(folder.join("src")) => continue,
                members => members?,
            };
            for member in members
                .into_iter()
                .filter(|member| may_reach(member.target.src_path.as_ref(), file))
            {
                let owning = Self::of_member(member);
                let files = owning.own.files(overlay);
                if files.iter().any(|reached| reached.is(file)) {
                    return Ok(Self {
                        consulted,
                        ..owning
                    });
                }
                consulted.extend(files.iter().map(|file| file.path.clone()));
            }
        }
        debug!(file = %file.display(), "no crate reaches the file, so it is built alone");
        let own = Crate::single_file(file);
        Ok(Self {
            own,
            member: None,
            consulted,
        })
    }

    /// Finds the library of the package in `folder`.
    pub fn of_library(folder: &Path, toolchain: &Toolchain) -> Result<Self> {
        let library = members(folder, toolchain)?
            .into_iter()
            .find(|member| is_library(&member.target));
        let lacking = || {
            format!(
                "{} has no library: `crate` names the folder of a pyo3 package",
                folder.display()
            )
        };
        library
            .map(Self::of_member)
            .ok_or_else(|| Error::Usage(lacking()))
    }

    fn of_member(member: Member) -> Self {
        let Member {
            package, target, ..
        } = &member;
        let folder = package
            .manifest_path
            .parent()
            .unwrap_or(&package.manifest_path);
        let own = Crate::of(
            package,
            target,
            folder.into(),
            normalized(target.src_path.as_ref()),
        );
        let wanted: Vec<_> = target
            .required_features
            .iter()
            .cloned()
            .chain(["default".to_owned()])
            .collect();
        let mut owning = Self {
            own,
            member: Some(member),
            consulted: Vec::new(),
        };
        owning.enable(wanted);
        owning
    }

    /// Switches on those of the features that the package has, and what they imply.
    fn enable(&mut self, mut features: Vec<String>) {
        let Some(member) = &self.member else { return };
        while let Some(feature) = features.pop() {
            let name = feature.split('/').next().unwrap_or_default();
            if let Some(implied) = member.package.features.get(name)
                && self.own.features.insert(name.to_owned())
            {
                features.extend(implied.iter().cloned());
            }
        }
    }
}

/// The crates of the package in `folder`, its library first. This resolves nothing, and so writes
/// no lockfile.
fn members(folder: &Path, toolchain: &Toolchain) -> Result<Vec<Member>> {
    let manifest = folder.join("Cargo.toml");
    let mut cargo = toolchain.cargo("metadata");
    cargo
        .args(["--format-version=1", "--no-deps", "--manifest-path"])
        .arg(&manifest);
    let metadata: Metadata =
        serde_json::from_str(&toolchain.read(cargo)?).context(|| "cannot read cargo's metadata")?;
    let Some(package) = metadata
        .packages
        .iter()
        .find(|package| package.manifest_path == manifest)
    else {
        return Ok(Vec::new());
    };
    let targets = package
        .targets
        .iter()
        .filter(|target| !target.is_custom_build() && !target.is_proc_macro());
    let workspace = PathBuf::from(&metadata.workspace_root);
    let member = |target: &Target| Member {
        package: package.clone(),
        target: target.clone(),
        workspace: workspace.clone(),
    };
    let mut members: Vec<_> = targets.map(member).collect();
    members.sort_by_key(|member| !is_library(&member.target));
    Ok(members)
}

/// Whether the crate at `root` could reach `file`. This cheap test saves parsing a crate that has
/// no way to a file outside its own folder.
fn may_reach(root: &Path, file: &Path) -> bool {
    let folder = root.parent().unwrap_or(root);
    if file.starts_with(normalized(folder)) {
        return true;
    }
    let mut entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.any(|entry| {
        let source = entry.path();
        source.extension() == Some("rs".as_ref())
            && std::fs::read_to_string(source)
                .is_ok_and(|text| text.lines().any(|line| leads_towards(file, source, line)))
    })
}

/// Whether a line of `source` has a `#[path]` or an `include!` into a folder that holds `file`.
fn leads_towards(file: &Path, source: &Path, line: &str) -> bool {
    if !line.contains("path") && !line.contains("include!") {
        return false;
    }
    let Some(written) = line.split('"').nth(1).filter(|it| it.ends_with(".rs")) else {
        return false;
    };
    let named = normalized(&source.with_file_name(written));
    named
        .parent()
        .is_some_and(|folder| file.starts_with(folder))
}
