//! The crates that go into a side: the one that holds its function, and those which that one depends on.

use crate::cfg::{Features, Options};
use crate::toolchain::Toolchain;
use crate::tree;
use crate::tree::{File, Overlay};
use cargo_metadata::{Metadata, Package, Target, TargetKind};
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result};

pub struct Crate {
    /// The package's name, which a lone file lacks.
    pub package: Option<String>,
    /// Its name in code.
    pub name: String,
    pub folder: PathBuf,
    pub root: PathBuf,
    /// For a library from a registry or from git: what reports call its folder, as `semver-1.0.28`.
    pub published: Option<String>,
    pub features: Features,
    /// Until it has been compiled, these lack what its build script and cargo's configuration add.
    pub options: RefCell<Options>,
    /// The name in this crate's code of each dependency, and its place in the list of crates.
    pub dependencies: Vec<(String, usize)>,
    pub files: OnceCell<Vec<File>>,
}

impl Crate {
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

/// The crate that holds a file.
pub struct Home {
    pub own: Crate,
    /// `None` for a lone file.
    pub member: Option<Member>,
    /// The files of crates that do not reach this one, but would after an edit.
    pub consulted: Vec<PathBuf>,
}

pub fn is_library(target: &Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|kind| matches!(kind, Lib | RLib | DyLib | CDyLib | StaticLib))
}

impl Home {
    /// `file` is canonical.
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
                let home = Self::of_member(member);
                let files = home.own.files(overlay);
                if files.iter().any(|reached| reached.is(file)) {
                    return Ok(Self { consulted, ..home });
                }
                consulted.extend(files.iter().map(|file| file.path.clone()));
            }
        }
        let own = Crate {
            package: None,
            name: "twinfuzz_side".into(),
            folder: file.parent().unwrap_or(file).to_owned(),
            root: file.to_owned(),
            published: None,
            features: Features::new(),
            options: RefCell::default(),
            dependencies: Vec::new(),
            files: OnceCell::new(),
        };
        Ok(Self {
            own,
            member: None,
            consulted,
        })
    }

    /// The library of the package in `folder`.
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
            tree::normal(target.src_path.as_ref()),
        );
        let wanted: Vec<_> = target
            .required_features
            .iter()
            .cloned()
            .chain(["default".to_owned()])
            .collect();
        let mut home = Self {
            own,
            member: Some(member),
            consulted: Vec::new(),
        };
        home.enable(wanted);
        home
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

/// The crates of the package in `folder`, its library first. This resolves nothing, and so writes no lockfile.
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

/// Saves parsing a crate that has no way to a file outside its own folder.
fn may_reach(root: &Path, file: &Path) -> bool {
    let folder = root.parent().unwrap_or(root);
    let leads_there = |source: &Path, line: &str| {
        let written = line
            .split('"')
            .nth(1)
            .filter(|_| line.contains("path") || line.contains("include!"));
        let named = written
            .filter(|it| it.ends_with(".rs"))
            .map(|it| tree::normal(&source.with_file_name(it)));
        named.is_some_and(|named| {
            named
                .parent()
                .is_some_and(|beside| file.starts_with(beside))
        })
    };
    let leads_out = |source: PathBuf| {
        std::fs::read_to_string(&source)
            .is_ok_and(|text| text.lines().any(|line| leads_there(&source, line)))
    };
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    file.starts_with(tree::normal(folder))
        || entries
            .filter(|it| it.extension() == Some("rs".as_ref()))
            .any(leads_out)
}
