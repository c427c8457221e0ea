//! Finds the project that compiles a file, and the framework to build it for.
//!
//! A project file is a program, with imports, conditions and globs, so MSBuild is asked to evaluate
//! each candidate.

use crate::sdk::Sdk;
use serde::Deserialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};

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
    /// The nearest project above `source` that compiles it, else one elsewhere under the root that
    /// links to it. `None` if the file stands alone.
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
                .map(|file| finder.by_evaluation(file))
                .collect::<Result<Vec<_>>>()?;
            if let Some(project) = finder.choose(found.into_iter().flatten().collect())? {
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
        // Targets may add files that evaluation does not show. They are slow to run, so they come
        // second.
        for file in &above {
            if let Some(project) = finder.by_running_targets(file)? {
                return Ok(Some(project));
            }
        }
        let mut found = Vec::new();
        for file in projects_in(WalkDir::new(&context.root))
            .iter()
            .filter(|file| !above.contains(file))
        {
            match finder.by_evaluation(file) {
                // A broken project elsewhere is no reason to refuse this file.
                Err(error) if error.is_users() => {
                    tracing::debug!(%error, "skipped an F# project");
                }
                project => found.extend(project?),
            }
        }
        finder.choose(found)
    }
}

/// `dotnet VERB` on a project, in the configuration that ships. `global.json` is found from the
/// project's folder.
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

/// The families of target frameworks, from the one that runs worst here to the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    /// Such as `net48` or `net8.0-windows`.
    PlatformBound,
    Standard,
    Net,
}

/// A sort key that puts first the framework that runs best here, and the newest of its family.
fn preference(framework: &str) -> Reverse<(Family, Option<(u32, u32)>)> {
    let version = framework
        .trim_start_matches(char::is_alphabetic)
        .split_once('.');
    let version = version.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
    let family = match version {
        None => Family::PlatformBound,
        Some(_) if framework.starts_with("netstandard") => Family::Standard,
        Some(_) => Family::Net,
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
    fn by_evaluation(&self, file: &Path) -> Result<Option<Project>> {
        let evaluation = self.evaluate(file, None, &[])?;
        if evaluation.properties.target_framework.is_empty() {
            self.first_compiling(file, &evaluation.frameworks(), &[])
        } else {
            Ok(self.compiling(file, evaluation))
        }
    }

    /// The project in `file`, if it holds the source after running up to the compiler. An editor
    /// lists a project's files in the same way.
    fn by_running_targets(&self, file: &Path) -> Result<Option<Project>> {
        let scratch = tempfile::tempdir().context(|| "cannot make a temporary folder")?;
        let artifacts = format!("-p:ArtifactsPath={}", scratch.path().display());
        let flags = [
            "-t:BeforeBuild;Compile",
            "-p:DesignTimeBuild=true",
            "-p:SkipCompilerExecution=true",
            "-p:BuildProjectReferences=false",
            &artifacts,
        ];
        self.first_compiling(file, &self.evaluate(file, None, &[])?.frameworks(), &flags)
    }

    /// The project for the first of `frameworks` under which it holds the source.
    fn first_compiling(
        &self,
        file: &Path,
        frameworks: &[String],
        flags: &[&str],
    ) -> Result<Option<Project>> {
        for framework in frameworks {
            let evaluation = self.evaluate(file, Some(framework), flags)?;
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
        if !items.values().flatten().any(is_source) {
            return None;
        }
        Some(Project {
            file: file.to_owned(),
            framework: properties.target_framework,
            constants: properties.define_constants,
            is_test: properties.is_test_project == "true",
        })
    }

    fn evaluate(&self, file: &Path, framework: Option<&str>, flags: &[&str]) -> Result<Evaluation> {
        let start = Instant::now();
        let mut command = release_command(self.sdk, "msbuild", file);
        command
            .args(framework.map(|framework| format!("-p:TargetFramework={framework}")))
            .args(flags);
        command.arg("-getProperty:TargetFramework,TargetFrameworks,DefineConstants,IsTestProject");
        command.arg("-getItem:CompileBefore,Compile,CompileAfter");
        let reading = || format!("MSBuild cannot read {}", file.display());
        let printed = Sdk::run(command, self.control)?
            .map_err(|failure| failure.abridged())
            .context(reading)?;
        tracing::debug!(
            project = %file.display(),
            framework,
            runs_targets = !flags.is_empty(),
            elapsed = ?start.elapsed(),
            "evaluated an F# project"
        );
        serde_json::from_slice(&printed).context(reading)
    }

    /// Chooses among projects that share the file. Tests do not ship, so they yield to others. The
    /// rest must define the same constants, or they would compile different code of it.
    fn choose(&self, mut projects: Vec<Project>) -> Result<Option<Project>> {
        if projects.iter().any(|project| !project.is_test) {
            projects.retain(|project| !project.is_test);
        }
        if let Some(other) = projects
            .iter()
            .find(|other| other.constants != projects[0].constants)
        {
            return Err(Error::Usage(format!(
                "both {} and {} compile {}, with other constants. Name a function in a file that \
                 only one of them has",
                projects[0].file.display(),
                other.file.display(),
                self.source.path.display(),
            )));
        }
        Ok(projects.into_iter().next())
    }
}

impl Evaluation {
    /// The project's target frameworks, the best first.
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

#[cfg(test)]
mod tests {
    use super::*;

    fn frameworks(one: &str, several: &str) -> Vec<String> {
        let printed = serde_json::json!({
            "Properties": {
                "TargetFramework": one,
                "TargetFrameworks": several,
                "DefineConstants": "",
                "IsTestProject": "",
            },
            "Items": {},
        });
        Evaluation::deserialize(printed).unwrap().frameworks()
    }

    #[test]
    fn the_newest_portable_framework_comes_first() {
        assert_eq!(
            frameworks("", "net48;netstandard2.1; net9.0;net11.0-windows;net10.0;"),
            [
                "net10.0",
                "net9.0",
                "netstandard2.1",
                "net48",
                "net11.0-windows"
            ]
        );
    }

    #[test]
    fn a_single_framework_hides_the_list() {
        assert_eq!(frameworks("net8.0", "net9.0;net10.0"), ["net8.0"]);
    }
}
