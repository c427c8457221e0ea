//! Compiles a file that is in no project, with those that it loads. The compiler is given copies in
//! the cache, so that a mutant can patch any of them.

use crate::assembly::{Assembly, Compilation};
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

/// In a build's folder: the files, laid out as the user's are, so that relative paths between them
/// hold.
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
    // Paths count from the folder that holds them all, so that a build serves any copy of the
    // files.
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
        let target_copy = copy(&target.path);
        if let Some(code) = with_module_header(&target_copy, target.code()) {
            write(&target_copy, code)?;
        }
        // The runtime looks for referenced assemblies beside the one that it loads.
        for (path, bytes) in &files.others {
            write(&folder.join(path.file_name().unwrap_or_default()), bytes)?;
        }
        let Err(failure) = Sdk::run(command(sdk, &target_copy, folder), control)? else {
            return Ok(());
        };
        let copies = folder.join(COPIES).join("");
        let originals = base.strip_prefix(root).unwrap_or(base).join("");
        let errors = failure
            .printed
            .replace(&*copies.to_string_lossy(), &originals.to_string_lossy());
        Err(Error::Build(format!(
            "{shown} does not compile:\n{}",
            abridged(&errors)
        )))
    })?;
    let source = folder.join(relative(&target.path));
    let lines = |code: &str| code.matches('\n').count();
    let with_header = with_module_header(&source, target.code());
    let compilation = Compilation {
        arguments: library_arguments(ASSEMBLY, &source),
        folder: folder.clone(),
        target: source.clone(),
        copies: folder.join(COPIES),
        originals: base.to_owned(),
        added_lines: with_header.map_or(0, |it| lines(&it) - lines(target.code())),
    };
    Ok(Assembly {
        key,
        path: folder.join(ASSEMBLY),
        source,
        sources: files.sources.clone(),
        compilation,
    })
}

/// Those of the compiler's arguments for a file alone that decide what its code means, one a line.
pub fn library_arguments(assembly: &str, file: &Path) -> String {
    let file = file.display();
    format!("--targetprofile:netcore\n--target:library\n--out:{assembly}\n{file}\n")
}

/// The code with the header that it lacks, if it lacks one. A library's `.fs` file must begin with
/// its module or namespace, while a program's gets a module that is named after the file.
fn with_module_header(file: &Path, code: &str) -> Option<String> {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(namespace\s|module\s[^=\n]*(//.*)?$)").expect("valid"));
    if file.extension()? != "fs" || HEADER.is_match(code) {
        return None;
    }
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.replace(|c: char| !c.is_alphanumeric(), "_");
    let (initial, rest) = stem.split_at(stem.chars().next().map_or(0, char::len_utf8));
    let initial = initial.to_uppercase();
    Some(format!("module ``{initial}{rest}``\n#line 1\n{code}"))
}

/// Compiles without optimisation, which would drop private functions. Tail calls stay, as in a
/// release build.
fn command(sdk: &Sdk, file: &Path, folder: &Path) -> Command {
    let mut command = sdk.fsc(&folder.join(ASSEMBLY));
    command.args([
        "--target:library",
        "--optimize-",
        "--tailcalls+",
        "--debug-",
        "--nocopyfsharpcore",
    ]);
    command.arg(file);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_without_a_header_gets_one_and_keeps_its_line_numbers() {
        assert_eq!(
            with_module_header(Path::new("a/my-rules.fs"), "module Inner =\n  let x = 1").unwrap(),
            "module ``My_rules``\n#line 1\nmodule Inner =\n  let x = 1"
        );
    }

    #[test]
    fn a_script_and_a_file_with_a_header_stay_as_they_are() {
        for (file, code) in [
            ("a.fsx", "let x = 1"),
            ("a.fs", "// A\nnamespace A"),
            ("a.fs", "module A.B // x = 1\n"),
        ] {
            assert_eq!(with_module_header(Path::new(file), code), None, "{code}");
        }
    }
}
