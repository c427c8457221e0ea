//! Has cargo resolve, in the mirror, what a workspace's member depends on, and turns that into the
//! build's list of crates.

use super::features::{self, Resolved, Unification};
use super::manifest::{CargoSettings, write_manifests};
use super::target_folder::PackageFolder;
use super::tools::Tools;
use crate::paths::normalized;
use crate::source::names::last_name;
use crate::source::project::{Crate, Member, is_library};
use crate::source::tree::{self, Overlay};
use crate::source::{cfg, function};
use cargo_metadata::{DependencyKind, Metadata, Node, Package, PackageId};
use std::fs;
use std::path::{Path, PathBuf};
use tracing::debug;
use twinfuzz_base::error::{Context, Error, Result};

pub struct Workspace {
    pub member: Member,
    /// All that building the crate takes, with build scripts' and procedural macros' dependencies.
    pub packages: Vec<Package>,
    pub settings: CargoSettings,
    pub unification: Unification,
    /// Every manifest of the user's that has a say in the features. A `*` in one stands for any
    /// folder.
    pub manifests: Vec<PathBuf>,
    /// Where each of `packages` is.
    pub folders: Vec<PackageFolder>,
}

impl Workspace {
    /// Resolves the member `own`. Returns the workspace and the crates that are linked: `own`, and
    /// then its dependencies, nearest first.
    pub fn resolve(
        member: Member,
        mut settings: CargoSettings,
        mut own: Crate,
        tools: &Tools<'_>,
    ) -> Result<(Self, Vec<Crate>)> {
        let manifest = tools.mirror.path_of(member.package.manifest_path.as_ref());
        let metadata = metadata(&member, &manifest, &settings, tools)?;
        let (resolved, unification) = features::resolve(&member, &metadata, &mut settings, tools)?;
        let graph = Graph {
            metadata: &metadata,
            resolved: &resolved,
            member: &member,
            tools,
        };
        let mut packages = metadata.packages.iter();
        let Some(root) = packages
            .find(|it| it.manifest_path == manifest)
            .and_then(|it| graph.node(&it.id))
        else {
            return Err(Error::Bug("cargo did not resolve the package".into()));
        };
        own.features = resolved
            .of(&metadata[&root.id])
            .cloned()
            .unwrap_or_default();
        own.dependencies.clear();
        let crates = graph.linked_crates(root, own);
        let packages = graph.needed_packages(root);
        debug!(
            crates = crates.len(),
            packages = packages.len(),
            features = ?crates[0].features,
            ?unification,
            "resolved the workspace"
        );
        let folder = |package: &Package| PackageFolder {
            name: package.name.to_string(),
            folder: graph.folder(package),
            published: package.source.is_some(),
        };
        let workspace = Self {
            folders: packages.iter().map(folder).collect(),
            manifests: graph.manifests(),
            packages,
            settings,
            unification,
            member,
        };
        Ok((workspace, crates))
    }

    /// The names of the procedural macros in the user's own packages.
    pub fn procedural_macros(&self, tools: &Tools<'_>, overlay: &Overlay) -> Vec<String> {
        let targets = self
            .packages
            .iter()
            .filter(|package| package.source.is_none())
            .flat_map(|it| &it.targets);
        let roots = targets
            .filter(|target| target.is_proc_macro())
            .map(|it| tools.user_path(it.src_path.as_str()));
        let files: Vec<_> = roots
            .flat_map(|root| tree::read(&root, Vec::new(), overlay))
            .collect();
        let mut names = Vec::new();
        for function in files.iter().flat_map(function::all) {
            for attribute in function.attributes {
                match last_name(attribute.path()).as_deref() {
                    Some("proc_macro" | "proc_macro_attribute") => {
                        names.push(function.signature.ident.to_string())
                    }
                    Some("proc_macro_derive") => {
                        let derived = cfg::arguments(&attribute.meta);
                        names.extend(derived.first().and_then(|name| last_name(name.path())));
                    }
                    _ => {}
                }
            }
        }
        names
    }
}

/// Cargo's graph of dependencies. Each `root` below is the member's node.
struct Graph<'a> {
    metadata: &'a Metadata,
    resolved: &'a Resolved,
    member: &'a Member,
    tools: &'a Tools<'a>,
}

impl<'a> Graph<'a> {
    fn node(&self, id: &PackageId) -> Option<&'a Node> {
        let nodes = &self.metadata.resolve.as_ref()?.nodes;
        nodes.iter().find(|node| node.id == *id)
    }

    /// Returns the user's path of a package's folder.
    fn folder(&self, package: &Package) -> PathBuf {
        let folder = package.manifest_path.parent();
        self.tools.user_path(folder.map_or("", |it| it.as_str()))
    }

    /// Returns a package's library, if it has one that is linked.
    fn library(&self, id: &PackageId) -> Option<Crate> {
        let package = &self.metadata[id];
        let target = package.targets.iter().find(|target| is_library(target))?;
        let root = normalized(&self.tools.user_path(target.src_path.as_str()));
        Some(Crate {
            features: self.resolved.of(package)?.clone(),
            ..Crate::of(package, target, self.folder(package), root)
        })
    }

    /// Whether a dependency of this kind is linked into `from`.
    fn is_linked(&self, kind: DependencyKind, from: &Node, root: &Node) -> bool {
        match kind {
            DependencyKind::Normal => true,
            DependencyKind::Development => {
                from.id == root.id && self.member.uses_dev_dependencies()
            }
            _ => false,
        }
    }

    /// Walks breadth first from `own`, and records each crate's dependencies.
    fn linked_crates(&self, root: &'a Node, own: Crate) -> Vec<Crate> {
        let mut crates = vec![own];
        // The node of each crate. A binary shares its node with its package's library.
        let mut nodes = vec![root];
        if !is_library(&self.member.target)
            && let Some(library) = self.library(&root.id)
        {
            crates[0].dependencies.push((library.name.clone(), 1));
            crates.push(library);
            nodes.push(root);
        }
        let mut at = 0;
        while let Some(&from) = nodes.get(at) {
            for dependency in &from.deps {
                if dependency
                    .dep_kinds
                    .iter()
                    .any(|it| self.is_linked(it.kind, from, root))
                    && let Some(node) = self.node(&dependency.pkg)
                    && let Some(library) = self.library(&dependency.pkg)
                {
                    let known = nodes.iter().rposition(|it| it.id == dependency.pkg);
                    let index = known.unwrap_or(nodes.len());
                    crates[at]
                        .dependencies
                        .push((dependency.name.clone(), index));
                    if known.is_none() {
                        nodes.push(node);
                        crates.push(library);
                    }
                }
            }
            at += 1;
        }
        crates
    }

    /// Returns every package that the build compiles, for the side or for the compiler.
    fn needed_packages(&self, root: &'a Node) -> Vec<Package> {
        let mut needed = vec![root];
        let mut at = 0;
        while let Some(&from) = needed.get(at) {
            let is_built = |kind| kind == DependencyKind::Build || self.is_linked(kind, from, root);
            for dependency in &from.deps {
                if dependency.dep_kinds.iter().any(|it| is_built(it.kind))
                    && needed.iter().all(|it| it.id != dependency.pkg)
                {
                    needed.extend(self.node(&dependency.pkg));
                }
            }
            at += 1;
        }
        needed
            .iter()
            .map(|node| self.metadata[&node.id].clone())
            .collect()
    }

    /// Returns `Workspace::manifests`.
    fn manifests(&self) -> Vec<PathBuf> {
        let local = self
            .metadata
            .packages
            .iter()
            .filter(|it| it.source.is_none());
        let mut manifests = Vec::from_iter(local.map(|it| self.folder(it).join("Cargo.toml")));
        // A pattern in `members` would take in a package that is added beside the others.
        for package in self.metadata.workspace_packages() {
            if let Some(parent) = self.folder(package).parent()
                && parent.starts_with(&self.member.workspace)
            {
                manifests.push(parent.join("*/Cargo.toml"));
            }
        }
        manifests
    }
}

/// Sets up the mirror's manifests and lockfile, and runs `cargo metadata` there.
fn metadata(
    member: &Member,
    manifest: &Path,
    settings: &CargoSettings,
    tools: &Tools<'_>,
) -> Result<Metadata> {
    write_manifests(member, tools)?;
    // Without a lockfile of the user's, the versions that were chosen last time stay.
    let lockfile = member.workspace.join("Cargo.lock");
    let remembered = tools.mirror.top.with_extension("versions");
    let versions = fs::read_to_string(&lockfile)
        .or_else(|_| fs::read_to_string(&remembered))
        .ok();
    tools.mirror.write(&lockfile, versions.as_deref())?;
    let mut cargo = tools.toolchain.cargo("metadata");
    cargo
        .arg("--format-version=1")
        .args(settings.feature_flags());
    cargo
        .args([
            "--filter-platform",
            tools.toolchain.fact("host"),
            "--manifest-path",
        ])
        .arg(manifest);
    let json = tools
        .toolchain
        .read(cargo)
        .map_err(|error| tools.with_user_paths(error))?;
    fs::rename(tools.mirror.path_of(&lockfile), &remembered)
        .and_then(|()| fs::copy(&remembered, tools.mirror.path_of(&lockfile)))
        .context(|| format!("cannot write {}", remembered.display()))?;
    serde_json::from_str(&json).context(|| "cannot read cargo's metadata")
}
