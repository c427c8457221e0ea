//! Which files an F# target is built from: its project's, or its own and those that it loads.

use crate::error::{Context, Result};
use crate::side::driven::Source;
use regex::Regex;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// What MSBuild and NuGet look for in every folder above a project.
const INHERITED: [&str; 7] = [
    "Directory.Build.props",
    "Directory.Build.targets",
    "Directory.Packages.props",
    "global.json",
    "nuget.config",
    "NuGet.config",
    "NuGet.Config",
];

#[derive(Default)]
pub struct Files {
    /// The `.fsproj` that compiles the target.
    pub project: Option<PathBuf>,
    pub needs_packages: bool,
    /// The target first.
    pub sources: Vec<Source>,
    /// Projects, their settings and resources, and referenced assemblies.
    pub others: BTreeMap<PathBuf, Vec<u8>>,
}

impl Files {
    pub fn of(target: Source, overlay: &BTreeMap<PathBuf, String>) -> Result<Self> {
        let project = project_of(&target.path);
        let mut waiting = project.clone().map_or_else(|| named_by_script(&target), |project| vec![project]);
        let mut files = Self { project, sources: vec![target], ..Self::default() };
        while let Some(path) = waiting.pop() {
            // The compiler will say what is missing, and where it was asked for.
            let Some(path) = path.canonicalize().ok().filter(|path| path.is_file()) else { continue };
            if files.others.contains_key(&path) || files.sources.iter().any(|source| source.path == path) {
                continue;
            }
            let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
            if ["fs", "fsi", "fsx"].contains(&extension) {
                let source = Source::read(&path, overlay)?;
                waiting.extend(named_by_script(&source));
                files.sources.push(source);
                continue;
            }
            let bytes = fs::read(&path).context(|| format!("cannot read {}", path.display()))?;
            if ["fsproj", "csproj", "props", "targets"].contains(&extension) {
                let text = String::from_utf8_lossy(&bytes);
                let is_other_package = |rest: &str| !rest.split('>').next().unwrap_or(rest).contains("\"FSharp.Core\"");
                files.needs_packages |= text.split("<PackageReference").skip(1).any(is_other_package);
                waiting.extend(named_by_project(&path, &text));
                waiting.extend(path.ancestors().skip(1).flat_map(|folder| INHERITED.map(|name| folder.join(name))));
            }
            files.others.insert(path, bytes);
        }
        Ok(files)
    }

    /// Every file, with its content.
    pub fn contents(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        let sources = self.sources.iter().map(|source| (&*source.path, source.text.as_bytes()));
        sources.chain(self.others.iter().map(|(path, bytes)| (&**path, &**bytes)))
    }
}

/// The nearest project that names `file`.
fn project_of(file: &Path) -> Option<PathBuf> {
    let compiles_it = |project: &PathBuf| {
        let named = named_by_project(project, &fs::read_to_string(project).unwrap_or_default());
        named.iter().any(|path| path.canonicalize().is_ok_and(|path| path == file))
    };
    let folders = file.ancestors().skip(1).filter(|_| file.extension().is_some_and(|extension| extension == "fs"));
    let neighbours = folders.flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten());
    let mut projects =
        neighbours.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|e| e == "fsproj"));
    projects.find(compiles_it)
}

/// The paths in `#load` and `#r` lines.
fn named_by_script(script: &Source) -> Vec<PathBuf> {
    let lines =
        script.code().lines().map(str::trim_start).filter(|line| line.starts_with("#load") || line.starts_with("#r"));
    let quoted = lines.flat_map(|line| line.split('"').skip(1).step_by(2));
    quoted.map(|path| script.path.with_file_name(path)).collect()
}

/// The paths that a project includes or imports. A wildcard stands for every such file below it.
fn named_by_project(project: &Path, text: &str) -> Vec<PathBuf> {
    static PATHS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\b(?:Include|Project)\s*=\s*["']([^"']+)|<HintPath>([^<]+)"#).expect("valid"));
    let lists = PATHS.captures_iter(text).map(|found| found.extract::<1>().1[0]);
    let implied = project.extension().is_some_and(|extension| extension == "csproj").then_some("*.cs");
    let mut paths = Vec::new();
    for item in lists.flat_map(|list| list.split(';')).chain(implied) {
        let item = item.trim().replace('\\', "/").replace("$(MSBuildThisFileDirectory)", "./");
        let Some((before, _)) = item.split_once('*') else {
            paths.push(project.with_file_name(item));
            continue;
        };
        let folder = project.with_file_name(before.rsplit_once('/').map_or(".", |(folder, _)| folder));
        let is_output =
            |entry: &walkdir::DirEntry| ["bin", "obj", ".git"].iter().any(|name| entry.file_name() == *name);
        let below = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| !is_output(entry)).flatten();
        let ending = item.rsplit('*').next().unwrap_or_default();
        paths.extend(below.map(walkdir::DirEntry::into_path).filter(|path| path.to_string_lossy().ends_with(ending)));
    }
    paths
}
