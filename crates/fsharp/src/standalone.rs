//! Compiles a copy of a file that is in no project, with those that it loads.

use crate::Assembly;
use crate::files::Files;
use crate::sdk::Sdk;
use regex::Regex;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::files::write;
use twinfuzz_base::tool::abridged;
use twinfuzz_side::BuildContext;

/// In a build's folder: the files, laid out as the user's are, so that relative paths between them hold.
const COPIES: &str = "copies";
const ASSEMBLY: &str = "TwinfuzzSide.dll";

pub fn build(files: &Files, sdk: &Sdk, context: &BuildContext) -> Result<Assembly> {
    let BuildContext {
        cache,
        control,
        root,
        ..
    } = context;
    let target = &files.sources[0];
    // Paths count from the folder that holds them all, so that a build serves any copy of the files.
    let holds_all = |folder: &&Path| files.contents().all(|(path, _)| path.starts_with(folder));
    let base = target
        .path
        .ancestors()
        .skip(1)
        .find(holds_all)
        .unwrap_or(Path::new("/"));
    let relative = |path: &Path| Path::new(COPIES).join(path.strip_prefix(base).unwrap_or(path));
    let named = files.contents().flat_map(|(path, bytes)| {
        [
            relative(path).as_os_str().as_bytes().to_vec(),
            bytes.to_vec(),
        ]
    });
    let key = key(named.chain([sdk.identity().into_bytes()]));

    let folder = cache.entry(&format!("fsharp/assembly-{key}"), control, |folder| {
        let shown = target.shown(root);
        control.report(Progress::Step(format!("building {shown}")));
        let copy = |path: &Path| folder.join(relative(path));
        files
            .contents()
            .try_for_each(|(path, bytes)| write(&copy(path), bytes))?;
        let Err(errors) = Sdk::run(command(sdk, files, &copy(&target.path), folder)?, control)?
        else {
            return Ok(());
        };
        let (copies, originals) = (
            folder.join(COPIES).join(""),
            base.strip_prefix(root).unwrap_or(base).join(""),
        );
        let errors = errors.replace(&*copies.to_string_lossy(), &originals.to_string_lossy());
        Err(Error::Build(format!(
            "{shown} does not compile:\n{}",
            abridged(&errors)
        )))
    })?;
    let source = folder.join(relative(&target.path));
    Ok(Assembly {
        key,
        path: folder.join(ASSEMBLY),
        source,
        sources: files.sources.clone(),
    })
}

/// Without optimisation, which would drop private functions. Tail calls stay, as in a release build.
fn command(sdk: &Sdk, files: &Files, copy: &Path, folder: &Path) -> Result<Command> {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(namespace\s|module\s[^=\n]*(//.*)?$)").expect("valid"));
    let code = files.sources[0].code();
    // A library's `.fs` file must begin with its module or namespace; a program's need not.
    if copy.extension().is_some_and(|extension| extension == "fs") && !HEADER.is_match(code) {
        let stem = copy
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(|c: char| !c.is_alphanumeric(), "_");
        let (initial, rest) = stem.split_at(stem.chars().next().map_or(0, char::len_utf8));
        write(
            copy,
            format!(
                "module ``{}{rest}``\n#line 1\n{code}",
                initial.to_uppercase()
            ),
        )?;
    }
    for (path, bytes) in &files.others {
        write(&folder.join(path.file_name().unwrap_or_default()), bytes)?;
    }
    let mut command = sdk.fsc(&folder.join(ASSEMBLY));
    command
        .args([
            "--target:library",
            "--optimize-",
            "--tailcalls+",
            "--debug-",
            "--nocopyfsharpcore",
        ])
        .arg(copy);
    Ok(command)
}
