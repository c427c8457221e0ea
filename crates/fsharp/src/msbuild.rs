//! Has MSBuild build a project where it stands, with all that it writes sent to the cache.
//!
//! Only MSBuild knows what a build depends on, so it is asked on every run. The two `.targets`
//! files of `guest/` make it compile patches, list its sources, and notice every change of content.

use crate::assembly::{Assembly, Compilation};
use crate::project::{Project, release_command};
use crate::sdk::Sdk;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::write;
use twinfuzz_base::tool::abridged;
use twinfuzz_side::BuildContext;
use twinfuzz_side::driven::Source;
use walkdir::WalkDir;

const TARGETS: [(&str, &str); 2] = [
    ("Before.targets", include_str!("../guest/Before.targets")),
    ("After.targets", include_str!("../guest/After.targets")),
];

/// In the cache entry of the assembly: the copy of the target's file.
const SOURCE: &str = "twinfuzz-source";

pub fn build(
    project: &Project,
    target: Source,
    overlay: &BTreeMap<PathBuf, String>,
    sdk: &Sdk,
    context: &BuildContext,
) -> Result<Assembly> {
    let BuildContext {
        cache,
        control,
        root,
        ..
    } = context;
    let identity = format!(
        "{:?} {} {overlay:?} {TARGETS:?} {}",
        project.file,
        project.framework,
        sdk.identity()
    );
    let name = format!("fsharp/project-{}", key([identity]));
    let _lock = cache.lock(&name, control)?;
    let folder = cache.folder.join(name);
    prepare(&folder, overlay)?;

    let shown = target.shown(root);
    control.report(Progress::Step(format!("building {shown}")));
    let printed = Sdk::run(command(project, &folder, sdk), control)?.map_err(|failure| {
        // Messages should name the user's files, and not the patched copies.
        let errors = failure
            .printed
            .replace(&*folder.join("patched").to_string_lossy(), "");
        let errors = errors.replace(&*root.join("").to_string_lossy(), "");
        Error::Build(format!("{shown} does not compile:\n{}", abridged(&errors)))
    })?;
    let printed = String::from_utf8_lossy(&printed);
    let assembly = Path::new(printed.lines().last().unwrap_or_default())
        .file_name()
        .unwrap_or_default();

    let others = other_sources(project, &target, &folder, overlay, root)?;

    // The next build changes the folder, so the side runs from a copy that is named by its content.
    let source = Path::new(SOURCE).join(target.path.file_name().unwrap_or_default());
    let mut files = contents(&folder.join("out"))?;
    files.insert(source.clone(), target.text.clone().into_bytes());
    let key = key(files
        .iter()
        .flat_map(|(path, bytes)| [path.as_os_str().as_bytes(), bytes]));
    let entry = cache.entry(&format!("fsharp/assembly-{key}"), control, |entry| {
        files
            .iter()
            .try_for_each(|(path, bytes)| write(&entry.join(path), bytes))
    })?;
    let compilation = Compilation {
        // Only a proof needs them, and it says so if they are missing.
        arguments: fs::read_to_string(folder.join("arguments")).unwrap_or_default(),
        folder: project.file.with_file_name(""),
        target: target.path.clone(),
        copies: folder.join("patched"),
        originals: "/".into(),
        added_lines: 0,
    };
    let sources = [target].into_iter().chain(others).collect();
    Ok(Assembly {
        key,
        path: entry.join(assembly),
        source: entry.join(source),
        sources,
        compilation,
    })
}

/// The user's files that MSBuild compiled besides `target`, which must be among them.
fn other_sources(
    project: &Project,
    target: &Source,
    folder: &Path,
    overlay: &BTreeMap<PathBuf, String>,
    root: &Path,
) -> Result<Vec<Source>> {
    let paths = compiled_files(folder)?;
    if !paths.contains(&target.path) {
        return Err(Error::Build(format!(
            "MSBuild did not report {} among the files that it compiled for {}. Does the project \
             set CustomBeforeMicrosoftCommonTargets, which twinfuzz needs?",
            target.shown(root),
            project.file.display()
        )));
    }
    let others = paths.iter().filter(|path| **path != target.path);
    others.map(|path| Source::read(path, overlay)).collect()
}

/// Writes the `.targets` files and the patched sources into the build's folder, and removes the
/// last build's lists of sources.
fn prepare(folder: &Path, overlay: &BTreeMap<PathBuf, String>) -> Result<()> {
    let targets = TARGETS
        .iter()
        .map(|(name, text)| (folder.join(name), *text));
    let patches = overlay.iter().map(|(path, text)| {
        let relative = path.strip_prefix("/").unwrap_or(path);
        (folder.join("patched").join(relative), text.as_str())
    });
    for (path, text) in targets.chain(patches) {
        // A file that is written again would make MSBuild compile again.
        if !fs::read_to_string(&path).is_ok_and(|held| held == text) {
            write(&path, text)?;
        }
    }
    let lists = folder.join("sources");
    if lists.exists() {
        fs::remove_dir_all(&lists).context(|| lists.display())?;
    }
    Ok(())
}

/// The command that builds the project, and prints the path of its assembly.
fn command(project: &Project, folder: &Path, sdk: &Sdk) -> Command {
    let mut command = release_command(sdk, "build", &project.file);
    command
        .args(["--framework", &project.framework, "--artifacts-path"])
        .arg(folder.join("artifacts"));
    command.args([
        "-t:Build",
        "-getProperty:TargetPath",
        "-p:CopyLocalLockFileAssemblies=true",
    ]);
    command.args([
        "-p:GeneratePackageOnBuild=false",
        "-p:NuGetAudit=false",
        "-p:RestoreIgnoreFailedSources=true",
    ]);
    // As variables, these yield to a project that sets them itself, whose build is then still its
    // own.
    command.env(
        "CustomBeforeMicrosoftCommonTargets",
        folder.join("Before.targets"),
    );
    command.env(
        "CustomBeforeMicrosoftCommonCrossTargetingTargets",
        folder.join("Before.targets"),
    );
    command
        .env("TwinfuzzProject", &project.file)
        .env("TwinfuzzFramework", &project.framework);
    command
}

/// The user's F# files in every project that was built.
fn compiled_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = folder.canonicalize().context(|| folder.display())?;
    let mut paths = Vec::new();
    for list in contents(&folder.join("sources"))?.values() {
        for line in String::from_utf8_lossy(list).lines() {
            let path = Path::new(line).canonicalize().context(|| line)?;
            let is_fsharp = [".fs", ".fsi", ".fsx"]
                .iter()
                .any(|ending| line.ends_with(ending));
            if is_fsharp && !path.starts_with(&folder) && !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    Ok(paths)
}

/// The files below `folder`, by their path from there.
fn contents(folder: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let path = entry.path();
        files.insert(
            path.strip_prefix(folder).unwrap_or(path).to_owned(),
            fs::read(path).context(|| path.display())?,
        );
    }
    Ok(files)
}
