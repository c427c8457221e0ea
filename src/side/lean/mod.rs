//! Lean sides. Lean compiles the file, `runtime/lean` derives a caller for each function, and Lean's interpreter
//! runs that.

mod project;
mod toolchain;

pub use super::driven::Source;
pub use project::{Module, Project, is_dependency};
pub use toolchain::Runner;

use super::cache::key;
use super::driven::{Description, write};
use super::{Order, Side, Target, Workshop};
use crate::control::Progress;
use crate::error::Result;
use crate::worker::Program;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

const KIT: [(&str, &str); 3] = [
    ("Driver", include_str!("../../runtime/lean/Twinfuzz/Driver.lean")),
    ("Codec", include_str!("../../runtime/lean/Twinfuzz/Codec.lean")),
    ("Describe", include_str!("../../runtime/lean/Twinfuzz/Describe.lean")),
];

/// Interpreted calls take far more stack than compiled ones.
const STACK: &str = "--tstack=131072";

struct Built {
    project: Project,
    file: Source,
    /// Holds the description, and a script for each function.
    entry: PathBuf,
    search_path: Vec<PathBuf>,
}

pub fn functions(target: &Target, workshop: &Workshop) -> Result<Vec<String>> {
    Ok(Description::read(&built(target, &[], &BTreeMap::new(), workshop)?.entry)?.functions)
}

pub fn build(order: &Order, workshop: &Workshop) -> Result<Vec<Result<Side>>> {
    let Built { project, file, entry, search_path } = built(&order.target, &order.functions, &order.overlay, workshop)?;
    let lean = project.toolchain.lean(&search_path, project.flags.iter().cloned().chain([STACK.into()]))?;
    let program = |index| {
        let arguments = [&lean.arguments[..], &[entry.join(format!("Serve{index}.lean")).into()]].concat();
        Program { arguments, folder: Some(order.target.folder.clone()), ..lean.clone() }
    };
    let sources: Vec<_> =
        [file].into_iter().chain(project.imports.into_iter().rev().map(|module| module.source)).collect();
    Ok(Description::read(&entry)?.sides(order, workshop, &sources, program))
}

fn built(
    target: &Target,
    functions: &[String],
    overlay: &BTreeMap<PathBuf, String>,
    workshop: &Workshop,
) -> Result<Built> {
    let Workshop { cache, control, root, .. } = workshop;
    let runner = Runner { control: control.clone(), deadline: None };
    let file = Source::of(target, overlay)?;
    control.report(Progress::Step(format!("building {}", file.shown(root))));
    let project = Project::around(&file, overlay, &runner)?;
    let kit = project.toolchain.kit(&KIT, cache, control)?;

    // Under a root of its own, it hides no other module; its panics still name the file.
    let stem =
        file.path.file_stem().unwrap_or_default().to_string_lossy().replace(|c: char| !c.is_ascii_alphabetic(), "");
    let module = Module { name: format!("Source{stem}"), source: file };
    let settings =
        format!("{} {:?} {:?} {}", project.toolchain.identity(), project.flags, project.search_path, overlay.len());
    let modules = project.imports.iter().chain([&module]).flat_map(|module| [&module.name, &module.source.text]);
    let content = key(modules.chain(&project.stamps).chain([&settings]));
    let compiled =
        cache.entry(&format!("lean/module-{content}"), control, |to| project.compile(&module, to, root, &runner))?;

    let mut search_path = [&[kit.clone(), compiled], &project.search_path[..]].concat();
    let name = format!("lean/entry-{}", key(functions.iter().chain([&content, &kit.display().to_string()])));
    let entry = cache.entry(&name, control, |folder| {
        let own: Vec<&str> = project.imports.iter().map(|module| module.name.as_str()).collect();
        let fixed =
            ["--run".into(), kit.join("Main.lean").into(), folder.into(), (&module.name).into(), own.join(",").into()];
        let arguments = project.flags.iter().cloned().chain(fixed).chain(functions.iter().map(OsString::from));
        let failure = format!("cannot read the functions of {}", module.source.shown(root));
        runner.ask(project.toolchain.lean(&search_path, arguments)?.command(), &failure)?;
        (0..functions.len()).try_for_each(|index| {
            let script = format!("import TwinfuzzEntry\n#eval! Twinfuzz.serve Twinfuzz.entry{index}.call\n");
            write(&folder.join(format!("Serve{index}.lean")), script)
        })
    })?;
    search_path.push(entry.clone());
    Ok(Built { project, file: module.source, entry, search_path })
}
