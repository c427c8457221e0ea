//! Lean sides. Lean compiles the file, the driver in `guest/` derives a caller for each function, and Lean's interpreter
//! runs that.

pub mod audit;
mod compiler;
mod lake;
mod modules;
mod project;
mod syntax;
mod toolchain;
mod words;

pub use compiler::Compiler;
pub use lake::{Lake, Workspace};
pub use modules::{Imports, Module, find_source, module_path};
pub use toolchain::{Runner, Toolchain};
pub use twinfuzz_side::driven::Source;
pub use words::words;

use project::Project;
use std::ffi::OsString;
use std::path::Path;
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::Result;
use twinfuzz_base::files::write;
use twinfuzz_side::driven::{Compiled, Description, Driven};
use twinfuzz_side::{BuildContext, BuildRequest, Language, Quirks};

pub static LEAN: Language = Language {
    name: "Lean",
    extensions: &[".lean"],
    frontend: &Driven(compile),
    quirks: Quirks::NONE,
    syntax: &syntax::SYNTAX,
};

/// A regular expression for the text that holds no constants of the code.
const COMMENTS: &str = r"--.*|/-(?s:.*?)-/";

const KIT: [(&str, &str); 4] = [
    ("Driver", include_str!("../guest/Twinfuzz/Driver.lean")),
    ("Codec", include_str!("../guest/Twinfuzz/Codec.lean")),
    ("StandIns", include_str!("../guest/Twinfuzz/StandIns.lean")),
    ("Describe", include_str!("../guest/Twinfuzz/Describe.lean")),
];

/// Interpreted calls take far more stack than compiled ones.
const STACK: &str = "--tstack=131072";

fn compile(request: &BuildRequest, context: &BuildContext) -> Result<Compiled> {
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
    let kit = project.toolchain.kit(&KIT, cache, control)?;
    let module = Module {
        name: module_name(&source.path),
        source,
    };
    let content = project.key(&module);
    let compiled = cache.entry(&format!("lean/module-{content}"), control, |to| {
        project.compile(&module, to, root, &runner)
    })?;

    let mut search_path = [&[kit.clone(), compiled], &project.search_path[..]].concat();
    let name = format!(
        "lean/entry-{}",
        key(request
            .functions
            .iter()
            .chain([&content, &kit.display().to_string()]))
    );
    let entry = cache.entry(&name, control, |folder| {
        let own: Vec<&str> = project
            .imports
            .iter()
            .map(|module| module.name.as_str())
            .collect();
        let local_csimp = project
            .imports
            .iter()
            .chain([&module])
            .any(has_local_csimp)
            .to_string();
        let mut arguments = project.flags.clone();
        arguments.extend(["--run".into(), kit.join("Main.lean").into(), folder.into()]);
        arguments.extend([&module.name, &own.join(","), &local_csimp].map(OsString::from));
        arguments.extend(request.functions.iter().map(OsString::from));
        let failure = format!("cannot read the functions of {}", module.source.shown(root));
        runner.ask(
            project.toolchain.lean(&search_path, arguments)?.command(),
            &failure,
        )?;
        (0..request.functions.len()).try_for_each(|index| {
            let script =
                format!("import TwinfuzzEntry\n#eval! Twinfuzz.serve Twinfuzz.entry{index}.call\n");
            write(&folder.join(script_name(index)), script)
        })
    })?;

    search_path.push(entry.clone());
    let driver = |index| {
        let own = [STACK.into(), entry.join(script_name(index)).into()];
        project
            .toolchain
            .lean(&search_path, project.flags.iter().cloned().chain(own))
    };
    let drivers = (0..request.functions.len())
        .map(driver)
        .collect::<Result<_>>()?;
    let modules = [module]
        .into_iter()
        .chain(project.imports.into_iter().rev());
    let sources = modules.map(|module| module.source).collect();
    Ok(Compiled {
        comments: COMMENTS,
        sources,
        description: Description::read(&entry)?,
        drivers,
    })
}

/// A compiled module does not record which lemmas had a `local` attribute.
fn has_local_csimp(module: &Module) -> bool {
    words(module.source.code())
        .windows(2)
        .any(|pair| matches!(pair, [(_, "local"), (_, "csimp")]))
}

/// Under a root of its own, the file hides no other module; its panics still name it.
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
