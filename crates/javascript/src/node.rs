//! Finds Node, and runs the guest in it.

use crate::rewriting::Place;
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use twinfuzz_base::cache::key_of_files;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::files::{embedded, find_program, write_all};
use twinfuzz_base::tool::{abridged, printed, run_tool};
use twinfuzz_side::BuildContext;
use twinfuzz_side::worker::Program;
use twinfuzz_value::MemberKind;

static GUEST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");

const OLDEST_VERSION: u32 = 20;
const HOW_TO_INSTALL: &str = "Install Node 20 or later, as from nodejs.org or as conda-forge's \
    `nodejs`, and put `node` on PATH";
const LOADING_LIMIT: Duration = Duration::from_secs(30);
/// Moves the pipes to the descriptors of `guest/main.mjs`, out of reach of the user's code.
const REDIRECTION: &str = r#"exec "$@" 3<&0 4>&1 0</dev/null 1>&2"#;
const OPTIONS: [&str; 3] = [
    "--experimental-vm-modules",
    "--no-warnings",
    // The pair's own limit on memory is to come first.
    "--max-old-space-size=65536",
];

/// What the guest says of the code that it has loaded.
#[derive(Deserialize)]
pub struct Description {
    pub exports: Vec<(String, Callable)>,
    /// One for each name that was asked for. It is `None` if that is no function or class.
    pub targets: Vec<Option<Callable>>,
    /// The top-level names of the target's file.
    pub private_names: Vec<String>,
    /// The specifiers that were loaded without probes, each with the index of its importer.
    pub unbundled: Vec<(usize, String)>,
}

#[derive(Deserialize)]
pub struct Callable {
    /// It is `None` if the function is not in the rewritten code.
    pub place: Option<Place>,
    pub arity: usize,
    pub class: Option<ClassDescription>,
}

#[derive(Deserialize)]
pub struct ClassDescription {
    pub name: String,
    pub is_error: bool,
    /// The class, and then those of its bases that are in the rewritten code.
    pub lineage: Vec<Place>,
    pub members: Vec<MemberDescription>,
}

#[derive(Deserialize)]
pub struct MemberDescription {
    pub name: String,
    pub kind: MemberKind,
    /// The standard class that it comes from.
    pub base: Option<String>,
    pub place: Option<Place>,
}

pub struct Node {
    program: PathBuf,
    main: PathBuf,
}

impl Node {
    pub fn find(context: &BuildContext) -> Result<Self> {
        static FIT: OnceLock<PathBuf> = OnceLock::new();
        let program = match FIT.get() {
            Some(known) => known.clone(),
            None => {
                let program = Self::checked_program(context)?;
                FIT.get_or_init(|| program).clone()
            }
        };
        let files = embedded(&GUEST, &["mjs"], "");
        let name = format!("javascript/guest-{}", key_of_files(&files));
        let guest = context
            .cache
            .entry(&name, &context.control, |it| write_all(&files, it))?;
        let main = guest.join("main.mjs");
        Ok(Self { program, main })
    }

    fn checked_program(context: &BuildContext) -> Result<PathBuf> {
        let missing = format!("a JavaScript or TypeScript side needs Node. {HOW_TO_INSTALL}");
        let program = find_program("node", []).ok_or_else(|| Error::Toolchain(missing.clone()))?;
        let mut command = Command::new(&program);
        command.arg("--version");
        let version = printed(&run_tool(
            command,
            &missing,
            Some(LOADING_LIMIT),
            &context.control,
        )?);
        let major = version.trim_start_matches('v').split('.').next();
        match major.and_then(|it| it.parse::<u32>().ok()) {
            Some(OLDEST_VERSION..) => Ok(program),
            _ => Err(Error::Toolchain(format!(
                "{} is too old or broken: it gives its version as `{version}`. {HOW_TO_INSTALL}",
                program.display()
            ))),
        }
    }

    /// The guest with these arguments, to be run in `folder`.
    pub fn guest(&self, arguments: impl IntoIterator<Item = OsString>, folder: &Path) -> Program {
        let mut all = Vec::from(["-c", REDIRECTION, "sh"].map(OsString::from));
        all.push(self.program.clone().into());
        all.extend(OPTIONS.map(OsString::from));
        all.push(self.main.clone().into());
        all.extend(arguments);
        Program {
            path: "/bin/sh".into(),
            arguments: all,
            // Reading these certificates can double the time that Node takes to start.
            environment: vec![("NODE_EXTRA_CA_CERTS".into(), "".into())],
            folder: Some(folder.to_owned()),
        }
    }

    /// Loads a bundle. `file` is what messages call its first file.
    pub fn describe(
        &self,
        bundle: &Path,
        names: &[String],
        (file, folder): (&str, &Path),
        context: &BuildContext,
    ) -> Result<Description> {
        let arguments = ["describe".into(), bundle.into()].into_iter();
        let mut command = self
            .guest(arguments.chain(names.iter().map(OsString::from)), folder)
            .command();
        if let Some(sandbox) = &context.control.sandbox {
            sandbox.confine(&mut command)?;
        }
        let failed =
            |problem: &str| Error::Load(format!("{file} failed to load: {}", abridged(problem)));
        let output = match run_tool(
            command,
            "/bin/sh is missing",
            Some(LOADING_LIMIT),
            &context.control,
        ) {
            Err(Error::ToolTimeout { limit, .. }) => {
                return Err(failed(&format!("it took more than {} s", limit.as_secs())));
            }
            other => other?,
        };
        match serde_json::from_slice::<Result<Description, String>>(&output.stdout) {
            Ok(answer) => answer.map_err(|problem| failed(&problem)),
            Err(_) => Err(failed(&printed(&output))),
        }
    }
}
