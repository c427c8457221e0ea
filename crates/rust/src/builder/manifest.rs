//! What cargo is told: the settings on its command line, and the edits to the mirror's copies of
//! the manifests.

use super::tools::Tools;
use crate::source::cfg::Features;
use crate::source::project::{Member, is_library};
use cargo_metadata::DependencyKind;
use std::fs;
use std::path::Path;
use toml::{Table, Value};
use twinfuzz_base::error::{Context, Result};

/// Cargo builds no binary as a library, but it does so with an example. So a binary is built as an
/// example of this name, with the same source.
pub const EXAMPLE: &str = "twinfuzz_side";

/// How cargo is asked to build the member.
#[derive(Clone)]
pub struct CargoSettings {
    /// The features to switch on beyond the default ones.
    pub features: Features,
    /// More arguments, such as `--no-default-features`.
    pub switches: Vec<String>,
    pub profile: String,
    /// Whether to leave out the features that the workspace's other members ask for.
    pub alone: bool,
}

impl Default for CargoSettings {
    fn default() -> Self {
        Self {
            features: Features::new(),
            switches: Vec::new(),
            profile: "release".into(),
            alone: false,
        }
    }
}

impl CargoSettings {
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

/// Changes the mirror's copy of a manifest.
pub fn edit_manifest(
    path: &Path,
    tools: &Tools<'_>,
    change: impl FnOnce(&mut Table),
) -> Result<()> {
    tools.mirror.materialize_parents(path)?;
    let text = fs::read_to_string(tools.mirror.path_of(path)).context(|| path.display())?;
    let mut manifest: Table = text
        .trim_start_matches('\u{feff}')
        .parse()
        .context(|| path.display())?;
    change(&mut manifest);
    tools.mirror.write(path, Some(&manifest.to_string()))
}

/// Makes the mirror's manifests build the member as a library, and nothing else.
pub fn write_manifests(member: &Member, tools: &Tools<'_>) -> Result<()> {
    // Without a `[workspace]`, cargo would look further up, and might take a workspace around the
    // cache for this package's.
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
        // Dev-dependencies would be downloaded, and built for an example. So they are removed,
        // unless the member uses them or a feature names one.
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
        if !member.uses_dev_dependencies()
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
