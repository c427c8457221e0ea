//! Builds a Lean side: compiles the user's file, and gives the command that serves each function.

use crate::imports::Module;
use crate::project::Project;
use crate::runner::Runner;
use crate::words::words;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_base::files::write;
use twinfuzz_side::driven::{Compiled, Description, Source};
use twinfuzz_side::{BuildContext, BuildRequest};

/// A regular expression for the text that holds no constants of the code.
const COMMENTS: &str = r"--.*|/-(?s:.*?)-/";

/// The guest modules of a side, each after its imports.
const GUEST: [(&str, &str); 4] = [
    ("Driver", include_str!("../guest/Twinfuzz/Driver.lean")),
    ("Codec", include_str!("../guest/Twinfuzz/Codec.lean")),
    (
        "Overrides",
        include_str!("../guest/Twinfuzz/Overrides.lean"),
    ),
    ("Describe", include_str!("../guest/Twinfuzz/Describe.lean")),
];

/// A stack of 128 MiB, as interpreted calls take far more than compiled ones.
const STACK_FLAG: &str = "--tstack=131072";

/// The user's file once it is compiled.
struct Built {
    project: Project,
    module: Module,
    /// The folder of the compiled guest modules.
    guest: PathBuf,
    search_path: Vec<PathBuf>,
}

pub fn compile(request: &BuildRequest, context: &BuildContext) -> Result<Compiled> {
    let BuildContext {
        cache,
        control,
        root,
        ..
    } = context;
    let runner = Runner::new(control, None);
    let source = Source::of(request)?;
    control.report(Progress::Step(format!("building {}", source.shown(root))));
    let project = Project::around(&source, &request.overlay, &runner)?;
    let guest = project.toolchain.cached_guest(&GUEST, cache, control)?;
    let module = Module {
        name: module_name(&source.path),
        source,
    };
    let module_key = project.key(&module);
    let compiled = cache.entry(&format!("lean/module-{module_key}"), control, |folder| {
        project.compile(&module, folder, root, &runner)
    })?;

    let guest_name = guest.display().to_string();
    let entry_key = key(request.functions.iter().chain([&module_key, &guest_name]));
    let search_path = [&[guest.clone(), compiled], &project.search_path[..]].concat();
    let built = Built {
        project,
        module,
        guest,
        search_path,
    };
    let entry = cache.entry(&format!("lean/entry-{entry_key}"), control, |folder| {
        built.write_entry(&request.functions, folder, root, &runner)
    })?;

    let Built {
        project,
        module,
        mut search_path,
        ..
    } = built;
    search_path.push(entry.clone());
    let mut drivers = Vec::new();
    for index in 0..request.functions.len() {
        let mut arguments = project.flags.clone();
        arguments.extend([STACK_FLAG.into(), entry.join(script_name(index)).into()]);
        drivers.push(project.toolchain.lean(&search_path, arguments)?);
    }
    let modules = [module]
        .into_iter()
        .chain(project.imports.into_iter().rev());
    Ok(Compiled {
        comments: COMMENTS,
        sources: modules.map(|module| module.source).collect(),
        description: Description::read(&entry)?,
        drivers,
    })
}

impl Built {
    /// Has `Describe.lean` write the signatures and the callers of `functions` into `folder`, and
    /// adds a script that serves each. Paths are shown from `root`.
    fn write_entry(
        &self,
        functions: &[String],
        folder: &Path,
        root: &Path,
        runner: &Runner,
    ) -> Result<()> {
        let Self {
            project,
            module,
            guest,
            search_path,
        } = self;
        let imports: Vec<&str> = project.imports.iter().map(|import| &*import.name).collect();
        let mut own_modules = project.imports.iter().chain([module]);
        let local_csimp = own_modules.any(|module| has_local_csimp(module.source.code()));

        let mut arguments = project.flags.clone();
        arguments.extend([
            "--run".into(),
            guest.join("Main.lean").into(),
            folder.into(),
        ]);
        arguments.extend(
            [&module.name, &imports.join(","), &local_csimp.to_string()].map(OsString::from),
        );
        arguments.extend(functions.iter().map(OsString::from));
        let failure = format!("cannot read the functions of {}", module.source.shown(root));
        runner.ask(
            project.toolchain.lean(search_path, arguments)?.command(),
            &failure,
        )?;

        for index in 0..functions.len() {
            let script =
                format!("import TwinfuzzEntry\n#eval! Twinfuzz.serve Twinfuzz.entry{index}.call\n");
            write(&folder.join(script_name(index)), script)?;
        }
        Ok(())
    }
}

/// Whether the code has a `local csimp` attribute, which a compiled module does not record.
fn has_local_csimp(code: &str) -> bool {
    words(code)
        .windows(2)
        .any(|pair| matches!(pair, [(_, "local"), (_, "csimp")]))
}

/// The name under which the user's file is compiled. The prefix keeps a file such as `Std.lean`
/// from hiding another module, and the stem lets its panics name it.
fn module_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    format!(
        "Source{}",
        stem.replace(|c: char| !c.is_ascii_alphabetic(), "")
    )
}

/// The script that serves the request's function at `index`.
fn script_name(index: usize) -> String {
    format!("Serve{index}.lean")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_csimp_is_found_in_code_and_not_in_comments() {
        assert!(has_local_csimp(
            "@[simp, local /- why -/\n csimp] theorem t"
        ));
        assert!(!has_local_csimp("@[csimp] theorem t -- not local csimp"));
    }

    #[test]
    fn any_file_name_gives_a_module_name() {
        assert_eq!(module_name(Path::new("a/my-spec.v2.lean")), "Sourcemyspecv");
    }
}
