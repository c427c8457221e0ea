//! Compiles a file that belongs to no package, with rustc alone.
//!
//! No manifest gives its edition. So the likeliest is tried first, and only a failure makes it
//! worth finding the one in which the user's own text compiles.

use super::compiler::{Attempt, Built, ChangedFiles, Compiler, errors_among};
use super::fingerprint::BuildInputs;
use super::invocation::Invocation;
use super::tools::Tools;
use super::trees::Dumping;
use crate::source::project::Crate;
use crate::toolchain::{Toolchain, failure};
use crate::trees::{BODY_DUMP, ITEM_DUMP};
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeMap;
use std::process::Output;
use tracing::debug;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::files;

/// The editions, in the order in which they are tried.
const EDITIONS: [&str; 4] = ["2021", "2024", "2018", "2015"];
/// How many of those, from the first, understand today's syntax.
const RECENT_EDITIONS: usize = 2;
/// The codes of imports, paths and crates that were not found.
const UNRESOLVED: [&str; 3] = ["E0432", "E0433", "E0463"];

pub struct SingleFileCompiler<'a> {
    tools: &'a Tools<'a>,
    own: &'a Crate,
    /// The files of a patch.
    overlay: &'a ChangedFiles,
    /// `None` until a failure has made it worth finding out.
    edition: Option<&'static str>,
    dumping: Option<Dumping>,
}

impl<'a> SingleFileCompiler<'a> {
    pub fn new(tools: &'a Tools<'a>, own: &'a Crate, overlay: &'a ChangedFiles) -> Self {
        Self {
            tools,
            own,
            overlay,
            edition: None,
            dumping: None,
        }
    }

    fn rustc(&self, edition: &str, emit: &str) -> Result<Output> {
        let Tools {
            toolchain,
            support,
            mirror,
            ..
        } = self.tools;
        let mut rustc = toolchain.command("rustc");
        rustc.args([
            "--crate-type=cdylib",
            "--crate-name=twinfuzz_side",
            "--error-format=json",
            emit,
        ]);
        rustc
            .args(["--edition", edition])
            .args(Toolchain::flags())
            .args(support.flags());
        rustc
            .arg("--out-dir")
            .arg(self.tools.output)
            .arg(mirror.path_of(&self.own.root));
        if emit.starts_with("-Z") {
            rustc.env("RUSTC_BOOTSTRAP", "1");
        }
        toolchain.run(rustc)
    }

    fn built(&self) -> Built {
        let mut read = BuildInputs::default();
        read.add_dep_info(&self.tools.output.join("twinfuzz_side.d"), |path| {
            self.tools.user_path(path)
        });
        // With no profile to go by, what ships is taken to be optimised.
        let arguments = ["-O".to_owned()]
            .into_iter()
            .chain(Toolchain::flags())
            .collect();
        let invocation = Invocation {
            arguments,
            options: self.own.options.borrow().clone(),
            files: read.paths.clone(),
        };
        let library = self.tools.output.join("libtwinfuzz_side.so");
        Built {
            library,
            read,
            invocations: BTreeMap::from([(0, invocation)]),
        }
    }

    /// The first edition in which the user's text compiles.
    fn find_edition(&self) -> Result<&'static str> {
        self.tools.mirror.sync(self.overlay)?;
        let mut failures = Vec::new();
        for edition in EDITIONS {
            match errors_in(&self.rustc(edition, "--emit=metadata")?) {
                errors if errors.is_empty() => return Ok(edition),
                errors => failures.push(errors),
            }
        }
        // Old editions stop at the first new syntax, so their few errors are not the user's.
        let errors = failures
            .into_iter()
            .take(RECENT_EDITIONS)
            .min_by_key(Vec::len)
            .unwrap_or_default();
        let unresolved = |error: &Diagnostic| {
            error
                .code
                .as_ref()
                .is_some_and(|it| UNRESOLVED.contains(&it.code.as_str()))
        };
        Err(match self.tools.does_not_compile(&errors) {
            Error::Build(message) if errors.iter().any(unresolved) => Error::Build(format!(
                "{message}\n\nNo crate's modules reach {}, so it was built alone, without \
                 dependencies. If it needs any, make it a module of a crate, or set `inside` in \
                 the manifest to a file of one.",
                self.tools.shown
            )),
            other => other,
        })
    }
}

fn errors_in(output: &Output) -> Vec<Diagnostic> {
    errors_among(
        String::from_utf8_lossy(&output.stderr)
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok()),
    )
}

impl Compiler for SingleFileCompiler<'_> {
    fn dump(&mut self, dumping: Dumping) {
        self.dumping = Some(dumping);
    }

    fn compile(&mut self, files: &ChangedFiles) -> Result<Attempt> {
        self.tools.mirror.sync(files)?;
        let edition = self.edition.unwrap_or(EDITIONS[0]);
        let output = self.rustc(edition, "--emit=link,dep-info")?;
        if output.status.success() {
            if let Some(Dumping { folder, .. }) = &self.dumping {
                for name in [BODY_DUMP, ITEM_DUMP] {
                    let output = self.rustc(edition, &format!("-Zunpretty={name}"))?;
                    if output.status.success() {
                        files::write(&folder.join(name), output.stdout)?;
                    }
                }
            }
            return Ok(Attempt::Built(self.built()));
        }
        let errors = errors_in(&output);
        if errors.is_empty() {
            return Ok(Attempt::Aborted(failure("rustc", &output)));
        }
        if self.edition.is_none() {
            let edition = self.find_edition()?;
            debug!(edition, "found the edition of a single file");
            self.edition = Some(edition);
            if edition != EDITIONS[0] {
                return self.compile(files);
            }
            // Blame reads the files as they were compiled.
            self.tools.mirror.sync(files)?;
        }
        Ok(Attempt::Failed(errors))
    }
}
