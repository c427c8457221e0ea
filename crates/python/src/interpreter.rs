//! Finds the user's interpreter, and checks that it can host twinfuzz.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::tool::run_tool;
use twinfuzz_side::BuildContext;

const IDENTIFY: &str = include_str!("../guest/identify.py");
const IDENTIFY_LIMIT: Duration = Duration::from_secs(60);
const OLDEST: (u32, u32) = (3, 9);
const VENV_NAMES: [&str; 4] = [".venv", "venv", ".env", "env"];

/// The executable that each command stands for in each folder. It is remembered because a shim,
/// such as pyenv's, takes longer to start than Python itself.
static EXECUTABLES: Mutex<BTreeMap<(PathBuf, PathBuf), PathBuf>> = Mutex::new(BTreeMap::new());

/// Gives the executable for a target in `file`, whose manifest is in `folder`.
pub fn find(context: &BuildContext, folder: &Path, file: Option<&Path>) -> Result<PathBuf> {
    let active_venv = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    let (mut command, reason) = choose(context.python.clone(), active_venv, folder, file);
    // It will run in another folder. A bare name is left for the search of PATH.
    if command.components().count() > 1 {
        command = std::path::absolute(&command).unwrap_or(command);
    }

    let mut executables = EXECUTABLES.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (command.clone(), folder.to_owned());
    if let Some(executable) = executables.get(&key) {
        return Ok(executable.clone());
    }
    tracing::debug!(command = %command.display(), reason, "chose a Python interpreter");
    let executable = identify(&command, folder, context)?;
    executables.insert(key, executable.clone());
    Ok(executable)
}

/// Picks the command to run, and says why.
fn choose(
    given: Option<PathBuf>,
    active_venv: Option<PathBuf>,
    folder: &Path,
    file: Option<&Path>,
) -> (PathBuf, &'static str) {
    let program_in = |path: PathBuf| {
        if path.is_dir() {
            path.join("bin/python")
        } else {
            path
        }
    };
    if let Some(given) = given {
        return (program_in(given), "--python names it");
    }
    if let Some(venv) = active_venv
        && !venv.as_os_str().is_empty()
    {
        return (program_in(venv), "VIRTUAL_ENV names it");
    }
    match nearest_venv(folder).or_else(|| nearest_venv(file?)) {
        Some(venv) => (program_in(venv), "it is the nearest venv"),
        None => ("python3".into(), "there is no --python and no venv"),
    }
}

fn nearest_venv(start: &Path) -> Option<PathBuf> {
    start
        .ancestors()
        .flat_map(|folder| VENV_NAMES.map(|name| folder.join(name)))
        .find(|venv| venv.join("pyvenv.cfg").is_file())
}

/// What `guest/identify.py` prints.
#[derive(Debug, PartialEq)]
struct Identity<'a> {
    implementation: &'a str,
    version: (u32, u32),
    executable: &'a str,
}

impl<'a> Identity<'a> {
    /// Reads the last four lines, since a wrapper script may print before them.
    fn parse(output: &'a str) -> Option<Self> {
        let lines: Vec<_> = output.lines().collect();
        let &[.., implementation, major, minor, executable] = &lines[..] else {
            return None;
        };
        Some(Self {
            implementation,
            version: (major.parse().ok()?, minor.parse().ok()?),
            executable,
        })
    }
}

/// Runs a command to learn which Python it is, and gives the real executable behind it.
fn identify(python: &Path, folder: &Path, context: &BuildContext) -> Result<PathBuf> {
    let shown = python.display();
    let advice = format!(
        "install CPython {}.{} or later, or name one with --python",
        OLDEST.0, OLDEST.1
    );
    let mut command = Command::new(python);
    command
        .args(["-B", "-S", "-c", IDENTIFY])
        .current_dir(folder)
        .env("PYTHONIOENCODING", "utf-8");
    let missing = format!("there is no Python interpreter `{shown}`: {advice}");
    let output = run_tool(command, &missing, Some(IDENTIFY_LIMIT), &context.control)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let Some(Identity {
        implementation,
        version,
        executable,
    }) = Identity::parse(&text)
    else {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let problem = format!("`{shown}` does not run as Python: {advice}\n{stderr}");
        return Err(Error::Toolchain(problem.trim_end().to_owned()));
    };
    let (major, minor) = version;
    tracing::debug!(
        implementation,
        major,
        minor,
        executable,
        "identified the interpreter"
    );
    if implementation != "cpython" {
        return Err(Error::Toolchain(format!(
            "`{shown}` is a {implementation} Python, which cannot host twinfuzz: {advice}"
        )));
    }
    if version < OLDEST {
        return Err(Error::Toolchain(format!(
            "`{shown}` is Python {major}.{minor}, which is too old: {advice}"
        )));
    }
    Ok(executable.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn the_option_comes_before_the_active_venv_and_that_before_the_nearest() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for venv in ["pair/.venv", "code/venv", "active"] {
            fs::create_dir_all(at(venv)).unwrap();
            fs::write(at(venv).join("pyvenv.cfg"), "").unwrap();
        }
        let file = at("code/src/slug.py");
        let chosen = |given, active, folder| choose(given, active, &at(folder), Some(&file)).0;

        let active = Some(at("active"));
        let given = Some(PathBuf::from("python3.12"));
        assert_eq!(
            chosen(given, active.clone(), "pair"),
            Path::new("python3.12")
        );
        assert_eq!(chosen(None, active, "pair"), at("active/bin/python"));
        let empty = Some(PathBuf::new());
        assert_eq!(
            chosen(None, empty, "pair/inner"),
            at("pair/.venv/bin/python")
        );
        assert_eq!(chosen(None, None, "elsewhere"), at("code/venv/bin/python"));
    }

    #[test]
    fn a_banner_before_the_identity_is_ignored() {
        let identity = Identity {
            implementation: "cpython",
            version: (3, 12),
            executable: "/bin/py",
        };
        assert_eq!(
            Identity::parse("Welcome!\ncpython\n3\n12\n/bin/py"),
            Some(identity)
        );
        assert_eq!(Identity::parse("this\nis\nno\nPython"), None);
    }
}
