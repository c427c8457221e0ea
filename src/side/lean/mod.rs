//! Lean sides. Lean compiles the file, `runtime/lean` derives a caller for each function, and Lean's interpreter
//! runs that.

mod project;
mod toolchain;

pub use super::driven::Source;
pub use project::{Module, Project, is_dependency};
pub use toolchain::{Runner, Toolchain};

use super::cache::key;
use super::driven::{Compiled, Description, write};
use super::{Order, Workshop};
use crate::control::Progress;
use crate::error::Result;
use std::ffi::OsString;
use std::path::Path;

const KIT: [(&str, &str); 3] = [
    ("Driver", include_str!("../../runtime/lean/Twinfuzz/Driver.lean")),
    ("Codec", include_str!("../../runtime/lean/Twinfuzz/Codec.lean")),
    ("Describe", include_str!("../../runtime/lean/Twinfuzz/Describe.lean")),
];

/// Interpreted calls take far more stack than compiled ones.
const STACK: &str = "--tstack=131072";

pub(super) fn compile(order: &Order, workshop: &Workshop) -> Result<Compiled> {
    let Workshop { cache, control, root, .. } = workshop;
    let runner = Runner { control: control.clone(), deadline: None };
    let source = Source::of(order)?;
    control.report(Progress::Step(format!("building {}", source.shown(root))));
    let project = Project::around(&source, &order.overlay, &runner)?;
    let kit = project.toolchain.kit(&KIT, cache, control)?;
    let module = Module { name: module_name(&source.path), source };
    let content = project.key(&module);
    let compiled =
        cache.entry(&format!("lean/module-{content}"), control, |to| project.compile(&module, to, root, &runner))?;

    let mut search_path = [&[kit.clone(), compiled], &project.search_path[..]].concat();
    let name = format!("lean/entry-{}", key(order.functions.iter().chain([&content, &kit.display().to_string()])));
    let entry = cache.entry(&name, control, |folder| {
        let own: Vec<&str> = project.imports.iter().map(|module| module.name.as_str()).collect();
        let fixed =
            ["--run".into(), kit.join("Main.lean").into(), folder.into(), (&module.name).into(), own.join(",").into()];
        let arguments = project.flags.iter().cloned().chain(fixed).chain(order.functions.iter().map(OsString::from));
        let failure = format!("cannot read the functions of {}", module.source.shown(root));
        runner.ask(project.toolchain.lean(&search_path, arguments)?.command(), &failure)?;
        (0..order.functions.len()).try_for_each(|index| {
            let script = format!("import TwinfuzzEntry\n#eval! Twinfuzz.serve Twinfuzz.entry{index}.call\n");
            write(&folder.join(script_name(index)), script)
        })
    })?;

    search_path.push(entry.clone());
    let driver = |index| {
        let own = [STACK.into(), entry.join(script_name(index)).into()];
        project.toolchain.lean(&search_path, project.flags.iter().cloned().chain(own))
    };
    let drivers = (0..order.functions.len()).map(driver).collect::<Result<_>>()?;
    let modules = [module].into_iter().chain(project.imports.into_iter().rev());
    let sources = modules.map(|module| module.source).collect();
    Ok(Compiled { language_name: "Lean", sources, description: Description::read(&entry)?, drivers })
}

/// Under a root of its own, the file hides no other module; its panics still name it.
fn module_name(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    format!("Source{}", stem.replace(|c: char| !c.is_ascii_alphabetic(), ""))
}

/// The script that serves the order's function at `index`.
fn script_name(index: usize) -> String {
    format!("Serve{index}.lean")
}
