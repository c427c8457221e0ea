//! Asks MSBuild which project compiles a file, and for which framework.

use crate::sdk::Sdk;
use serde::Deserialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::tool::abridged;
use twinfuzz_side::BuildContext;
use twinfuzz_side::driven::Source;
use walkdir::{DirEntry, WalkDir};

/// Folders that hold no project of the user's.
const SKIPPED: [&str; 4] = ["bin", "obj", "target", "node_modules"];

pub struct Project {
    pub file: PathBuf,
    pub framework: String,
    /// The symbols that `#if` sees.
    constants: String,
    is_test: bool,
}

/// What `-getProperty` and `-getItem` print.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Evaluation {
    properties: Properties,
    items: BTreeMap<String, Vec<Item>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Properties {
    target_framework: String,
    target_frameworks: String,
    define_constants: String,
    is_test_project: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Item {
    full_path: PathBuf,
}

impl Project {
    /// The nearest project above `source` that compiles it; else one elsewhere in the context that links to it.
    pub fn of(source: &Source, sdk: &Sdk, context: &BuildContext) -> Result<Option<Self>> {
        let finder = Finder {
            source,
            sdk,
            control: &context.control,
        };
        let mut above = Vec::new();
        for folder in source.path.ancestors().skip(1) {
            let files = projects_in(WalkDir::new(folder).max_depth(1));
            let found = files
                .iter()
                .map(|file| finder.evaluated(file))
                .collect::<Result<Vec<_>>>()?;
            if let Some(project) = finder.only(found.into_iter().flatten().collect())? {
                return Ok(Some(project));
            }
            above.extend(files);
        }
        if source
            .path
            .extension()
            .is_some_and(|extension| extension == "fsx")
        {
            return Ok(None);
        }
        // Targets may add files that evaluation does not show. They are slow to run, so they come second.
        for file in &above {
            if let Some(project) = finder.after_targets(file)? {
                return Ok(Some(project));
            }
        }
        let mut found = Vec::new();
        for file in projects_in(WalkDir::new(&context.root))
            .iter()
            .filter(|file| !above.contains(file))
        {
            match finder.evaluated(file) {
                // A broken project elsewhere is no reason to refuse this file.
                Err(error) if error.is_users() => {}
                evaluated => found.extend(evaluated?),
            }
        }
        finder.only(found)
    }
}

/// `dotnet VERB` on a project, in the configuration that ships. `global.json` is found from the project's folder.
pub fn release_command(sdk: &Sdk, verb: &str, project: &Path) -> Command {
    let mut command = sdk.program([verb]).command();
    command.current_dir(project.with_file_name("")).arg(project);
    command.args(["-p:Configuration=Release", "--disable-build-servers"]);
    command
}

fn projects_in(walk: WalkDir) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || SKIPPED.contains(&&*name))
    };
    let paths = walk
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
        .flatten()
        .map(DirEntry::into_path);
    paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "fsproj")
        })
        .collect()
}

/// Puts first what runs best here: .NET by its version, then .NET Standard, then those tied to a platform.
fn preference(framework: &str) -> Reverse<(u8, Option<(u32, u32)>)> {
    let version = framework
        .trim_start_matches(char::is_alphabetic)
        .split_once('.');
    let version = version.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
    let family = match version {
        None => 0,
        Some(_) if framework.starts_with("netstandard") => 1,
        Some(_) => 2,
    };
    Reverse((family, version))
}

struct Finder<'a> {
    source: &'a Source,
    sdk: &'a Sdk,
    control: &'a Control,
}

impl Finder<'_> {
    /// The project in `file`, if its items hold the source.
    fn evaluated(&self, file: &Path) -> Result<Option<Project>> {
        let evaluation = self.ask(file, None, &[])?;
        if evaluation.properties.target_framework.is_empty() {
            self.first_compiling(file, &evaluation.frameworks(), &[])
        } else {
            Ok(self.compiling(file, evaluation))
        }
    }

    /// Runs the project up to the compiler, as an editor does to list its files.
    fn after_targets(&self, file: &Path) -> Result<Option<Project>> {
        let scratch = tempfile::tempdir().context(|| "cannot make a temporary folder")?;
        let artifacts = format!("-p:ArtifactsPath={}", scratch.path().display());
        let flags = [
            "-t:BeforeBuild;Compile",
            "-p:DesignTimeBuild=true",
            "-p:SkipCompilerExecution=true",
            "-p:BuildProjectReferences=false",
            &artifacts,
        ];
        self.first_compiling(file, &self.ask(file, None, &[])?.frameworks(), &flags)
    }

    fn first_compiling(
        &self,
        file: &Path,
        frameworks: &[String],
        flags: &[&str],
    ) -> Result<Option<Project>> {
        for framework in frameworks {
            let evaluation = self.ask(file, Some(framework), flags)?;
            if let Some(project) = self.compiling(file, evaluation) {
                return Ok(Some(project));
            }
        }
        Ok(None)
    }

    fn compiling(
        &self,
        file: &Path,
        Evaluation { properties, items }: Evaluation,
    ) -> Option<Project> {
        let is_source = |item: &Item| {
            item.full_path
                .canonicalize()
                .is_ok_and(|path| path == self.source.path)
        };
        items.values().flatten().any(is_source).then(|| Project {
            file: file.to_owned(),
            framework: properties.target_framework,
            constants: properties.define_constants,
            is_test: properties.is_test_project == "true",
        })
    }

    fn ask(&self, file: &Path, framework: Option<&str>, flags: &[&str]) -> Result<Evaluation> {
        let mut command = release_command(self.sdk, "msbuild", file);
        command
            .args(framework.map(|framework| format!("-p:TargetFramework={framework}")))
            .args(flags);
        command.arg("-getProperty:TargetFramework,TargetFrameworks,DefineConstants,IsTestProject");
        command.arg("-getItem:CompileBefore,Compile,CompileAfter");
        let reading = || format!("MSBuild cannot read {}", file.display());
        let printed = Sdk::run(command, self.control)?
            .map_err(|errors| abridged(&errors))
            .context(reading)?;
        serde_json::from_slice(&printed).context(reading)
    }

    /// Projects that share a file must compile the same code of it. Tests do not ship, so they yield to others.
    fn only(&self, mut projects: Vec<Project>) -> Result<Option<Project>> {
        if projects.iter().any(|project| !project.is_test) {
            projects.retain(|project| !project.is_test);
        }
        if let Some(other) = projects
            .iter()
            .find(|other| other.constants != projects[0].constants)
        {
            return Err(Error::Usage(format!(
                "both {} and {} compile {}, with other constants. Name a function in a file that only one of them has",
                projects[0].file.display(),
                other.file.display(),
                self.source.path.display(),
            )));
        }
        Ok(projects.into_iter().next())
    }
}

impl Evaluation {
    /// The best first.
    fn frameworks(&self) -> Vec<String> {
        let Properties {
            target_framework: one,
            target_frameworks: several,
            ..
        } = &self.properties;
        let names = if one.is_empty() { several } else { one }
            .split(';')
            .map(str::trim);
        let mut frameworks: Vec<_> = names
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect();
        frameworks.sort_by_key(|framework| preference(framework));
        frameworks
    }
}
