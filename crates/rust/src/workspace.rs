//! Sets up a workspace in the shadow, and has cargo resolve what one of its crates depends on.

use crate::cfg::Features;
use crate::compile::Tools;
use crate::features::Unification;
use crate::ledger::PackageFolder;
use crate::project::{Crate, Member, is_library};
use crate::tree;
use crate::tree::{Overlay, normal};
use crate::{cfg, features, function};
use cargo_metadata::{DependencyKind, Metadata, Node, Package, PackageId};
use std::fs;
use std::path::{Path, PathBuf};
use toml::{Table, Value};
use twinfuzz_base::error::{Context, Error, Result};

/// Cargo builds no binary as a library, but it does so with an example that has the same source.
pub const EXAMPLE: &str = "twinfuzz_side";

/// How cargo is asked to build the member.
#[derive(Clone)]
pub struct Settings {
    /// Beyond the default ones.
    pub features: Features,
    /// Such as `--no-default-features`.
    pub switches: Vec<String>,
    pub profile: String,
    /// Without the features that the workspace's other members ask for.
    pub alone: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            features: Features::new(),
            switches: Vec::new(),
            profile: "release".into(),
            alone: false,
        }
    }
}

impl Settings {
    pub fn feature_flags(&self) -> Vec<String> {
        let features = self
            .features
            .iter()
            .map(|feature| format!("--features={feature}"));
        features.chain(self.switches.iter().cloned()).collect()
    }

    /// The name of the profile's folder in a target folder.
    pub fn profile_folder(&self) -> &str {
        match &*self.profile {
            "dev" | "test" => "debug",
            "bench" => "release",
            name => name,
        }
    }
}

pub struct Workspace {
    pub member: Member,
    /// All that building the crate takes, with build scripts' and procedural macros' dependencies.
    pub packages: Vec<Package>,
    pub settings: Settings,
    pub unification: Unification,
    /// Every manifest of the user's that has a say in the features. A `*` in one stands for any folder.
    pub manifests: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Workspace {
    /// Appends to `crates`, which holds the member's own, those that are linked with it, the nearest first.
    pub fn resolve(
        member: Member,
        mut settings: Settings,
        crates: &mut Vec<Crate>,
        tools: &Tools<'_>,
    ) -> Result<Self> {
        let manifest = tools.shadow.place(member.package.manifest_path.as_ref());
        let metadata = metadata(&member, &manifest, &settings, tools)?;
        let (resolved, unification) = features::resolve(&member, &metadata, &mut settings, tools)?;
        let nodes = metadata
            .resolve
            .as_ref()
            .map_or(&[][..], |resolve| &resolve.nodes);
        let node = |id: &PackageId| nodes.iter().find(|node| node.id == *id);
        let own = metadata
            .packages
            .iter()
            .find(|package| package.manifest_path == manifest);
        let own = own
            .and_then(|own| node(&own.id))
            .ok_or_else(|| Error::Bug("cargo did not resolve the package".into()))?;
        let folder = |package: &Package| {
            tools.shadow.real(
                package
                    .manifest_path
                    .parent()
                    .map_or(Path::new(""), AsRef::as_ref),
            )
        };
        let library = |id: &PackageId| {
            let package = &metadata[id];
            let target = package.targets.iter().find(|target| is_library(target))?;
            let root = normal(&tools.shadow.real(target.src_path.as_ref()));
            Some(Crate {
                features: resolved.of(package)?.clone(),
                ..Crate::of(package, target, folder(package), root)
            })
        };
        let follows = |from: &Node, kind| match kind {
            DependencyKind::Development => from.id == own.id && uses_development(&member),
            kind => kind == DependencyKind::Normal,
        };

        crates[0].features = resolved.of(&metadata[&own.id]).cloned().unwrap_or_default();
        let mut linked = vec![own];
        if !is_library(&member.target)
            && let Some(library) = library(&own.id)
        {
            crates[0].dependencies.push((library.name.clone(), 1));
            crates.push(library);
            linked.push(own);
        }
        let mut at = 0;
        while let Some(&from) = linked.get(at) {
            for dependency in from
                .deps
                .iter()
                .filter(|it| it.dep_kinds.iter().any(|kind| follows(from, kind.kind)))
            {
                let known = linked.iter().rposition(|node| node.id == dependency.pkg);
                let (Some(to), Some(found)) = (node(&dependency.pkg), library(&dependency.pkg))
                else {
                    continue;
                };
                crates[at]
                    .dependencies
                    .push((dependency.name.clone(), known.unwrap_or(linked.len())));
                if known.is_none() {
                    linked.push(to);
                    crates.push(found);
                }
            }
            at += 1;
        }

        let mut needed = vec![own];
        let mut at = 0;
        while let Some(&from) = needed.get(at) {
            let builds = |kind| kind == DependencyKind::Build || follows(from, kind);
            let dependencies = from
                .deps
                .iter()
                .filter(|it| it.dep_kinds.iter().any(|kind| builds(kind.kind)));
            let new = dependencies
                .filter_map(|it| node(&it.pkg))
                .filter(|to| needed.iter().all(|it| it.id != to.id));
            needed.extend(new.collect::<Vec<_>>());
            at += 1;
        }
        let packages: Vec<_> = needed
            .iter()
            .map(|node| metadata[&node.id].clone())
            .collect();
        let local = metadata
            .packages
            .iter()
            .filter(|package| package.source.is_none());
        let mut manifests: Vec<_> = local
            .map(|package| folder(package).join("Cargo.toml"))
            .collect();
        // A pattern in `members` takes in a package that is added beside the others.
        let parents = metadata
            .workspace_packages()
            .into_iter()
            .filter_map(|it| Some(folder(it).parent()?.to_owned()));
        manifests.extend(
            parents
                .filter(|it| it.starts_with(&member.workspace))
                .map(|it| it.join("*/Cargo.toml")),
        );
        Ok(Self {
            folders: packages.iter().map(folder).collect(),
            packages,
            settings,
            unification,
            manifests,
            member,
        })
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
            .map(|it| tools.real(it.src_path.as_str()));
        let files: Vec<_> = roots
            .flat_map(|root| tree::read(&root, Vec::new(), overlay))
            .collect();
        let mut names = Vec::new();
        for function in files.iter().flat_map(function::all) {
            for attribute in function.attributes {
                match function::last_name(attribute.path()).as_deref() {
                    Some("proc_macro" | "proc_macro_attribute") => {
                        names.push(function.signature.ident.to_string())
                    }
                    Some("proc_macro_derive") => {
                        let derived = cfg::arguments(&attribute.meta);
                        names.extend(
                            derived
                                .first()
                                .and_then(|name| function::last_name(name.path())),
                        );
                    }
                    _ => {}
                }
            }
        }
        names
    }

    pub fn folders(&self) -> Vec<PackageFolder> {
        let each = |(package, folder): (&Package, &PathBuf)| PackageFolder {
            name: package.name.to_string(),
            folder: folder.clone(),
            published: package.source.is_some(),
        };
        self.packages.iter().zip(&self.folders).map(each).collect()
    }
}

pub fn uses_development(member: &Member) -> bool {
    !is_library(&member.target) && !member.target.is_bin()
}

fn metadata(
    member: &Member,
    manifest: &Path,
    settings: &Settings,
    tools: &Tools<'_>,
) -> Result<Metadata> {
    write_manifests(member, tools)?;
    // Without a lockfile of the user's, the versions that were chosen last time stay.
    let (lockfile, remembered) = (
        member.workspace.join("Cargo.lock"),
        tools.shadow.top.with_extension("versions"),
    );
    let versions = fs::read_to_string(&lockfile)
        .or_else(|_| fs::read_to_string(&remembered))
        .ok();
    tools.shadow.write(&lockfile, versions.as_deref())?;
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
        .map_err(|error| tools.retold(error))?;
    fs::rename(tools.shadow.place(&lockfile), &remembered)
        .and_then(|()| fs::copy(&remembered, tools.shadow.place(&lockfile)))
        .context(|| format!("cannot write {}", remembered.display()))?;
    serde_json::from_str(&json).context(|| "cannot read cargo's metadata")
}

/// Changes the shadow's copy of a manifest.
pub fn edit_manifest(
    path: &Path,
    tools: &Tools<'_>,
    change: impl FnOnce(&mut Table),
) -> Result<()> {
    tools.shadow.open_around(path)?;
    let text = fs::read_to_string(tools.shadow.place(path)).context(|| path.display())?;
    let mut manifest: Table = text
        .trim_start_matches('\u{feff}')
        .parse()
        .context(|| path.display())?;
    change(&mut manifest);
    tools.shadow.write(path, Some(&manifest.to_string()))
}

fn write_manifests(member: &Member, tools: &Tools<'_>) -> Result<()> {
    // Else cargo would look further up, and might take a workspace around the cache for this package's.
    edit_manifest(&member.workspace.join("Cargo.toml"), tools, |manifest| {
        let entries = fs::read_dir(&member.workspace)
            .into_iter()
            .flatten()
            .flatten();
        let folders = entries
            .filter(|it| it.path().is_dir())
            .filter_map(|it| it.file_name().into_string().ok());
        let alone = Table::from_iter([("exclude".to_owned(), folders.collect::<Vec<_>>().into())]);
        manifest.entry("workspace").or_insert(alone.into());
    })?;
    edit_manifest(member.package.manifest_path.as_ref(), tools, |manifest| {
        // They would be downloaded, and built for an example. A feature that names one needs it declared.
        let is_development = |name: &str| {
            let mut named = member
                .package
                .dependencies
                .iter()
                .filter(|it| it.rename.as_ref().unwrap_or(&it.name) == name);
            named.all(|dependency| dependency.kind == DependencyKind::Development)
        };
        let mut features = member
            .package
            .features
            .values()
            .flatten()
            .filter_map(|it| it.split_once('/'));
        if !uses_development(member)
            && !features.any(|(name, _)| is_development(name.trim_end_matches('?')))
        {
            manifest.remove("dev-dependencies");
        }
        if !is_library(&member.target) {
            let example = Table::from_iter([
                ("name".to_owned(), EXAMPLE.into()),
                ("path".to_owned(), member.target.src_path.as_str().into()),
                ("crate-type".to_owned(), vec!["cdylib"].into()),
            ]);
            manifest.insert("example".into(), Value::Array(vec![example.into()]));
        }
    })
}
