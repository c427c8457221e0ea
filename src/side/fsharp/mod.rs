//! F# sides. A copy of the user's files is compiled to an assembly, which `runtime/fsharp` reads by reflection.

mod files;
mod sdk;

use super::cache::key;
use super::driven::{Description, Source, abridged, write};
use super::{Order, Side, Target, Workshop};
use crate::control::Progress;
use crate::error::{Context, Error, Result};
use crate::worker::Program;
use files::Files;
use regex::Regex;
use sdk::Sdk;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// In a build's folder: the files at their full paths, so that relative ones between them hold.
const COPIES: &str = "copies";
/// In a build's folder: the path of the assembly from there.
const ASSEMBLY: &str = "assembly";

struct Built {
    sdk: Sdk,
    sources: Vec<Source>,
    driver: PathBuf,
    assembly: PathBuf,
    /// The copy of the target.
    file: PathBuf,
    description: Description,
}

pub fn functions(target: &Target, workshop: &Workshop) -> Result<Vec<String>> {
    Ok(built(target, &[], &BTreeMap::new(), workshop)?.description.functions)
}

pub fn build(order: &Order, workshop: &Workshop) -> Result<Vec<Result<Side>>> {
    let Built { sdk, sources, driver, assembly, file, description } =
        built(&order.target, &order.functions, &order.overlay, workshop)?;
    let program = |index: usize| {
        let arguments = [&driver, Path::new("serve"), &assembly, &file, Path::new(&order.functions[index])];
        Program { folder: Some(order.target.folder.clone()), ..sdk.program(arguments) }
    };
    Ok(description.sides(order, workshop, &sources, program))
}

fn built(
    target: &Target,
    functions: &[String],
    overlay: &BTreeMap<PathBuf, String>,
    workshop: &Workshop,
) -> Result<Built> {
    let Workshop { cache, control, root, .. } = workshop;
    let files = Files::of(Source::of(target, overlay)?, overlay)?;
    let shown = files.sources[0].shown(root);
    let sdk = Sdk::find(control)?;
    let driver = sdk.driver(workshop)?;

    // Paths count from the folder that holds them all, so that a build serves any copy of the project.
    let mut contents: Vec<(&Path, &[u8])> =
        files.sources.iter().map(|file| (&*file.path, file.text.as_bytes())).collect();
    contents.extend(files.others.iter().map(|(path, bytes)| (&**path, &**bytes)));
    let holds_all = |folder: &&Path| contents.iter().all(|(path, _)| path.starts_with(folder));
    let base = files.sources[0].path.ancestors().skip(1).find(holds_all).unwrap_or(Path::new("/"));
    let relative = |path: &Path| Path::new(COPIES).join(path.strip_prefix(base).unwrap_or(path));
    let named =
        contents.iter().flat_map(|(path, bytes)| [relative(path).as_os_str().as_bytes().to_vec(), bytes.to_vec()]);
    let content = key(named.chain([sdk.identity().into_bytes()]));

    let compiled = cache.entry(&format!("fsharp/assembly-{content}"), control, |folder| {
        control.report(Progress::Step(format!("building {shown}")));
        contents.iter().try_for_each(|(path, bytes)| write(&folder.join(relative(path)), bytes))?;
        let copy = |path: &Path| folder.join(relative(path));
        let command = match &files.project {
            Some(project) => project_build(&sdk, &copy(project), files.needs_packages, folder),
            None => file_build(&sdk, &files, &copy(&files.sources[0].path), folder)?,
        };
        let printed = Sdk::run(command, control)?.map_err(|errors| {
            let from_root = base.strip_prefix(root).unwrap_or(base).join("");
            let errors = errors.replace(&format!("{}/", folder.join(COPIES).display()), &from_root.to_string_lossy());
            Error::User(format!("{shown} does not compile:\n{}", abridged(&errors)))
        })?;
        let printed = String::from_utf8_lossy(&printed);
        let built =
            printed.lines().last().and_then(|line| Path::new(line).file_name()).filter(|_| files.project.is_some());
        write(&folder.join(ASSEMBLY), built.map_or(&b"TwinfuzzSide.dll"[..], OsStrExt::as_bytes))
    })?;
    let assembly = compiled.join(std::fs::read_to_string(compiled.join(ASSEMBLY)).context(|| compiled.display())?);
    let file = compiled.join(relative(&files.sources[0].path));

    let name = format!("fsharp/entry-{}", key(functions.iter().chain([&content, &driver.display().to_string()])));
    let entry = cache.entry(&name, control, |folder| {
        let arguments = [&driver, Path::new("describe"), &assembly, &file].map(OsString::from);
        let command = sdk.program(arguments.into_iter().chain(functions.iter().map(OsString::from))).command();
        let description = Sdk::run(command, control)?.map_err(|errors| abridged(&errors));
        write(&folder.join(Description::FILE), description.context(|| format!("cannot read the functions of {shown}"))?)
    })?;
    Ok(Built { sdk, sources: files.sources, driver, assembly, file, description: Description::read(&entry)? })
}

/// Without optimisation, which would drop private functions. Tail calls stay, as in a release build.
fn file_build(sdk: &Sdk, files: &Files, copy: &Path, folder: &Path) -> Result<Command> {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(namespace\s|module\s[^=\n]*(//.*)?$)").expect("valid"));
    let code = files.sources[0].code();
    // A library's `.fs` file must begin with its module or namespace; a program's need not.
    if copy.extension().is_some_and(|extension| extension == "fs") && !HEADER.is_match(code) {
        let stem = copy.file_stem().unwrap_or_default().to_string_lossy().replace(|c: char| !c.is_alphanumeric(), "_");
        let (initial, rest) = stem.split_at(stem.chars().next().map_or(0, char::len_utf8));
        write(copy, format!("module ``{}{rest}``\n#line 1\n{code}", initial.to_uppercase()))?;
    }
    for (path, bytes) in &files.others {
        write(&folder.join(path.file_name().unwrap_or_default()), bytes)?;
    }
    let mut command = sdk.fsc(&folder.join("TwinfuzzSide.dll"));
    command.args(["--target:library", "--optimize-", "--tailcalls+", "--debug-", "--nocopyfsharpcore"]).arg(copy);
    Ok(command)
}

/// Prints the path of the assembly. As a library, its top-level values are computed without running `main`.
fn project_build(sdk: &Sdk, project: &Path, needs_packages: bool, folder: &Path) -> Command {
    let mut command = sdk.program(["build", "--configuration", "Release", "--disable-build-servers"]).command();
    command.current_dir(project.parent().unwrap_or(folder)).arg(project).arg("--output").arg(folder);
    command.args([
        "-t:Build",
        "-getProperty:TargetPath",
        "-p:OutputType=Library",
        "-p:Optimize=false",
        "-p:Tailcalls=true",
    ]);
    command.args(["-p:CopyLocalLockFileAssemblies=true", "-p:TreatWarningsAsErrors=false", "-p:NuGetAudit=false"]);
    if !needs_packages {
        command.arg("-p:RestoreIgnoreFailedSources=true");
    }
    command
}
