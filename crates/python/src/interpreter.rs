//! Finds the user's interpreter.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::tool::run_tool;
use twinfuzz_side::BuildContext;

const PROBE: &str = include_str!("../guest/probe.py");
const OLDEST: (u32, u32) = (3, 9);
const VENV_NAMES: [&str; 4] = [".venv", "venv", ".env", "env"];

/// What each command stands for in each folder. A shim such as pyenv's takes longer to start than Python itself.
static FOUND: Mutex<BTreeMap<(PathBuf, PathBuf), PathBuf>> = Mutex::new(BTreeMap::new());

/// `--python`, else the active venv, else the nearest one from `folder` or from `file`, else `python3`.
pub fn find(context: &BuildContext, folder: &Path, file: Option<&Path>) -> Result<PathBuf> {
    let active = std::env::var_os("VIRTUAL_ENV")
        .filter(|venv| !venv.is_empty())
        .map(PathBuf::from);
    let folders = folder
        .ancestors()
        .chain(file.into_iter().flat_map(Path::ancestors));
    let mut venvs = folders.flat_map(|folder| VENV_NAMES.map(|name| folder.join(name)));
    let chosen = context
        .python
        .clone()
        .or(active)
        .or_else(|| venvs.find(|venv| venv.join("pyvenv.cfg").is_file()));
    let command = chosen.map_or_else(
        || "python3".into(),
        |path| {
            if path.is_dir() {
                path.join("bin/python")
            } else {
                path
            }
        },
    );
    let command = if command.components().count() > 1 {
        std::path::absolute(&command).unwrap_or(command)
    } else {
        command
    };

    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (command, folder.to_owned());
    if let Some(executable) = found.get(&key) {
        return Ok(executable.clone());
    }
    let executable = probe(&key.0, folder, context)?;
    found.insert(key, executable.clone());
    Ok(executable)
}

fn probe(python: &Path, folder: &Path, context: &BuildContext) -> Result<PathBuf> {
    let shown = python.display();
    let advice = format!(
        "install CPython {}.{} or later, or name one with --python",
        OLDEST.0, OLDEST.1
    );
    let mut command = Command::new(python);
    command
        .args(["-B", "-S", "-c", PROBE])
        .current_dir(folder)
        .env("PYTHONIOENCODING", "utf-8");
    let missing = format!("there is no Python interpreter `{shown}`: {advice}");
    let output = run_tool(
        command,
        &missing,
        Some(Duration::from_secs(60)),
        &context.control,
    )?;
    let text = String::from_utf8_lossy(&output.stdout);
    let read = || {
        let &[.., name, major, minor, executable] = &text.lines().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some((name, (major.parse().ok()?, minor.parse().ok()?), executable))
    };
    match read() {
        Some(("cpython", version, executable)) if version >= OLDEST => Ok(executable.into()),
        Some(("cpython", (major, minor), _)) => Err(Error::Toolchain(format!(
            "`{shown}` is Python {major}.{minor}, which is too old: {advice}"
        ))),
        Some((name, ..)) => Err(Error::Toolchain(format!(
            "`{shown}` is a {name} Python, which cannot host twinfuzz: {advice}"
        ))),
        None => {
            let said = String::from_utf8_lossy(&output.stderr);
            Err(Error::Toolchain(
                format!("`{shown}` does not run as Python: {advice}\n{said}")
                    .trim_end()
                    .to_owned(),
            ))
        }
    }
}
