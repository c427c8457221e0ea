//! Asks cargo which features each crate is built with, and has it build one member with those of
//! the whole workspace.
//!
//! `cargo build --workspace` gives a crate every feature that any member asks of it. Cargo has no
//! stable way to build one library so, and therefore the member's manifest in the mirror asks for
//! the features that it would lack.

use super::manifest::{CargoSettings, edit_manifest};
use super::tools::Tools;
use crate::source::cfg::Features;
use crate::source::project::Member;
use cargo_metadata::{Dependency, Metadata, Package};
use std::collections::BTreeMap;
use toml::Table;
use tracing::debug;
use twinfuzz_base::error::Result;

/// The dependencies that ask for features go under this condition, which always holds and is in no
/// user's manifest.
const CONDITION: &str = "cfg(not(twinfuzz_never))";

/// The features of each package that is linked.
#[derive(Clone, PartialEq)]
pub struct Resolved(BTreeMap<String, Features>);

impl Resolved {
    pub fn of(&self, package: &Package) -> Option<&Features> {
        self.0
            .get(&format!("{} v{}", package.name, package.version))
    }

    /// Asks `cargo tree`. `cargo metadata` would not do, as it also counts what only tests, build
    /// scripts or other platforms ask for.
    fn ask(member: &Member, arguments: &[String], tools: &Tools<'_>) -> Result<Self> {
        let edges = if member.uses_dev_dependencies() {
            "normal,dev,no-proc-macro"
        } else {
            "normal,no-proc-macro"
        };
        let mut cargo = tools.toolchain.cargo("tree");
        cargo.args([
            "--prefix=none",
            "--format={f}|{p}",
            "--edges",
            edges,
            "--target",
            tools.toolchain.fact("host"),
        ]);
        cargo
            .args(arguments)
            .arg("--manifest-path")
            .arg(tools.mirror.path_of(member.package.manifest_path.as_ref()));
        let tree = tools
            .toolchain
            .read(cargo)
            .map_err(|error| tools.with_user_paths(error))?;
        let mut packages = BTreeMap::<_, Features>::new();
        for (features, package) in tree.lines().filter_map(|line| line.split_once('|')) {
            let name_and_version = package.split(' ').take(2).collect::<Vec<_>>().join(" ");
            packages
                .entry(name_and_version)
                .or_default()
                .extend(features.split_terminator(',').map(str::to_owned));
        }
        Ok(Self(packages))
    }
}

/// What came of giving the member its workspace's features.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unification {
    /// It has them all by itself, or is built alone.
    Unneeded,
    Done,
    /// Cargo refused, so it has only its own.
    Failed,
}

/// Resolves the member's features. Unless it is to be built alone, it gets those of its workspace,
/// and `settings` and the mirror's manifest are changed to ask for them.
pub fn resolve(
    member: &Member,
    metadata: &Metadata,
    settings: &mut CargoSettings,
    tools: &Tools<'_>,
) -> Result<(Resolved, Unification)> {
    declare(member, &Table::new(), tools)?;
    let alone = Resolved::ask(member, &settings.feature_flags(), tools)?;
    if settings.alone || metadata.workspace_members.len() < 2 {
        return Ok((alone, Unification::Unneeded));
    }
    let mut widened = settings.clone();
    match unify(alone.clone(), member, metadata, &mut widened, tools) {
        Ok(resolved) if resolved == alone => Ok((alone, Unification::Unneeded)),
        Ok(resolved) => {
            *settings = widened;
            Ok((resolved, Unification::Done))
        }
        Err(error) if error.is_users() => {
            debug!(%error, "cargo refused the features of the workspace");
            declare(member, &Table::new(), tools)?;
            Ok((alone, Unification::Failed))
        }
        Err(other) => Err(other),
    }
}

/// Asks for features until the packages of `resolved` have all that the workspace gives them.
fn unify(
    mut resolved: Resolved,
    member: &Member,
    metadata: &Metadata,
    settings: &mut CargoSettings,
    tools: &Tools<'_>,
) -> Result<Resolved> {
    let mut selection = vec!["--workspace".to_owned()];
    // What a procedural macro asks for is built apart, for the compiler.
    let members = metadata.workspace_packages().into_iter();
    let macros =
        members.filter(|package| package.targets.iter().any(|target| target.is_proc_macro()));
    selection.extend(macros.map(|package| format!("--exclude={}", package.name)));
    let unified = Resolved::ask(member, &selection, tools)?;

    let mut asked = Vec::new();
    let mut dependencies = Table::new();
    // A feature may bring in an optional dependency, of which the workspace asks more again.
    loop {
        let before = asked.len();
        for package in &metadata.packages {
            let (Some(features), Some(wanted)) = (resolved.of(package), unified.of(package)) else {
                continue;
            };
            if wanted.is_subset(features) || asked.contains(&&package.id) {
                continue;
            }
            asked.push(&package.id);
            if package.name == member.package.name && package.source.is_none() {
                settings.features.extend(wanted.iter().cloned());
            } else {
                dependencies.extend(dependency_on(
                    package,
                    wanted,
                    member,
                    metadata,
                    asked.len(),
                ));
            }
        }
        if asked.len() == before {
            return Ok(resolved);
        }
        declare(member, &dependencies, tools)?;
        resolved = Resolved::ask(member, &settings.feature_flags(), tools)?;
    }
}

/// Writes the dependencies that ask for features into the mirror's manifest, in place of earlier
/// ones.
fn declare(member: &Member, dependencies: &Table, tools: &Tools<'_>) -> Result<()> {
    edit_manifest(member.package.manifest_path.as_ref(), tools, |manifest| {
        if let Some(targets) = manifest
            .entry("target")
            .or_insert(Table::new().into())
            .as_table_mut()
        {
            let only = Table::from_iter([("dependencies".to_owned(), dependencies.clone().into())]);
            targets.insert(CONDITION.to_owned(), only.into());
        }
    })
}

/// An entry of a manifest that asks `package` for `features`. `number` makes its name unique.
fn dependency_on(
    package: &Package,
    features: &Features,
    member: &Member,
    metadata: &Metadata,
    number: usize,
) -> Option<(String, toml::Value)> {
    let leads_there = |dependency: &&Dependency| {
        let any_version = dependency.req.comparators.is_empty();
        package.name == dependency.name && (any_version || dependency.req.matches(&package.version))
    };
    // The member's own declaration is that in the mirror, which may have lost those for
    // development.
    let own = metadata
        .workspace_packages()
        .into_iter()
        .find(|it| it.name == member.package.name)?;
    // Cargo wants one name and one source for a package, wherever a manifest declares it.
    let (name, declared) = match own.dependencies.iter().find(leads_there) {
        Some(direct) => (
            direct.rename.clone().unwrap_or_else(|| direct.name.clone()),
            direct,
        ),
        None => {
            let mut all = metadata
                .packages
                .iter()
                .flat_map(|other| &other.dependencies);
            (format!("twinfuzz_unified_{number}"), all.find(leads_there)?)
        }
    };
    let mut entry = source_of(declared, package);
    if name != declared.name {
        entry.insert("package".into(), declared.name.clone().into());
    }
    entry.insert("default-features".into(), false.into());
    entry.insert(
        "features".into(),
        Vec::from_iter(features.iter().cloned()).into(),
    );
    Some((name, entry.into()))
}

/// The keys of a dependency that say where `package` comes from.
fn source_of(declared: &Dependency, package: &Package) -> Table {
    let mut keys = Table::new();
    let repository = declared
        .source
        .as_ref()
        .and_then(|source| source.repr.strip_prefix("git+"));
    if let Some(path) = &declared.path {
        keys.insert("path".into(), path.as_str().into());
    } else if let Some(repository) = repository {
        let (address, query) = repository.split_once('?').unwrap_or((repository, ""));
        keys.insert("git".into(), address.into());
        // It is a `branch`, a `tag` or a `rev`.
        if let Some((kind, reference)) = query.split_once('=') {
            keys.insert(kind.into(), reference.replace("%2F", "/").into());
        }
    } else {
        keys.insert("version".into(), format!("={}", package.version).into());
        keys.extend(
            declared
                .registry
                .clone()
                .map(|index| ("registry-index".to_owned(), index.into())),
        );
    }
    keys
}
