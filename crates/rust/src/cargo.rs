//! Builds a crate with cargo, from its workspace's shadow, so that the user's lockfile and target folder stay as
//! they are. `guest/rustc-wrapper.sh` hands rustc the rewritten sources, those of libraries too.

use crate::compile::{Attempt, Built, Compiler, Files, Tools, errors_among};
use crate::inputs::Read;
use crate::invocation::Invocation;
use crate::ledger::Ledger;
use crate::project::{Crate, is_library};
use crate::toolchain::failure;
use crate::tree::normal;
use crate::workspace::{EXAMPLE, Workspace};
use cargo_metadata::Message;
use rustix::fs::{FlockOperation, flock};
use rustix::io::{FdFlags, fcntl_setfd};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Context, Result};

pub struct Cargo<'a> {
    tools: &'a Tools<'a>,
    workspace: &'a Workspace,
    crates: &'a [Crate],
    environment: Vec<(&'static str, OsString)>,
    target: PathBuf,
    ledger: Ledger,
    lock: fs::File,
}

impl Drop for Cargo<'_> {
    fn drop(&mut self) {
        // Closing would not be enough, as children hold it too.
        let _ = flock(&self.lock, FlockOperation::Unlock);
    }
}

impl<'a> Cargo<'a> {
    pub fn new(
        tools: &'a Tools<'a>,
        workspace: &'a Workspace,
        crates: &'a [Crate],
        environment: Vec<(&'static str, OsString)>,
    ) -> Result<Self> {
        // Projects with the same libraries share their builds.
        let libraries = workspace
            .packages
            .iter()
            .filter(|package| package.source.is_some())
            .map(|it| it.id.repr.clone());
        let name = format!(
            "rust/targets/{}",
            key(libraries.chain([tools.support.folder.display().to_string()]))
        );
        let lock = tools.context.cache.lock(&name, &tools.context.control)?;
        // Compilers inherit the lock: if this run is killed, the next waits until none of them can still write.
        fcntl_setfd(&lock, FdFlags::empty()).context(|| "cannot share the lock on the cache")?;
        let target = tools.context.cache.folder.join(name);
        Ok(Self {
            tools,
            workspace,
            crates,
            environment,
            ledger: Ledger::open(&target),
            target,
            lock,
        })
    }

    fn command(&self, subcommand: &str) -> Command {
        let Tools {
            toolchain,
            support,
            shadow,
            ..
        } = self.tools;
        let mut cargo = toolchain.cargo(subcommand);
        let profile = &self.workspace.settings.profile;
        cargo.args([
            "--profile",
            profile,
            "--target",
            toolchain.fact("host"),
            "--manifest-path",
        ]);
        cargo.arg(shadow.place(self.workspace.member.package.manifest_path.as_ref()));
        cargo
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_BUILD_BUILD_DIR", &self.target);
        cargo.env(
            format!(
                "CARGO_PROFILE_{}_LTO",
                profile.to_uppercase().replace('-', "_")
            ),
            "off",
        );
        cargo.env_remove("CARGO_CACHE_RUSTC_INFO");
        cargo
            .env("CARGO_INCREMENTAL", "0")
            .env("RUSTC_WORKSPACE_WRAPPER", "")
            .env("RUSTC_WRAPPER", support.wrapper());
        cargo
            .env("TWINFUZZ_SHADOW", &shadow.top)
            .env("TWINFUZZ_SUPPORT", &support.folder);
        cargo.envs(self.environment.iter().cloned());
        cargo
    }

    /// The folder of what is built for the side, as opposed to for the compiler.
    fn products(&self) -> PathBuf {
        self.target
            .join(self.tools.toolchain.fact("host"))
            .join(self.workspace.settings.profile_folder())
    }

    /// Removes what was built from other text than this build's.
    fn discard_stale(&mut self, files: &Files) -> Result<()> {
        let stale = self
            .ledger
            .begin(&self.workspace.folders(), files, &self.tools.shadow.top)?;
        if !stale.is_empty() && self.products().exists() {
            let mut clean = self.command("clean");
            clean.args(stale.iter().flat_map(|name| ["--package", name]));
            self.tools.toolchain.read(clean)?;
        }
        Ok(())
    }

    fn read(&self, library: &Path) -> Read {
        let mut read = Read::default();
        read.add_listed(&library.with_extension("d"), |path| self.tools.real(path));
        read.paths.retain(|path| !path.starts_with(&self.target));
        let products = self.products();
        let entries = |folder| {
            fs::read_dir(products.join(folder))
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.path())
        };
        let listings = entries("deps")
            .chain(entries("examples"))
            .filter(|path| path.extension() == Some("d".as_ref()));
        for listing in listings {
            read.add_variables(
                &fs::read_to_string(listing).unwrap_or_default(),
                "# env-dep:",
            );
        }
        for package in &self.workspace.packages {
            let runs = entries("build").filter(|run| {
                run.file_name()
                    .and_then(|name| name.to_str()?.rsplit_once('-'))
                    .is_some_and(|it| package.name == it.0)
            });
            let said: String = runs
                .filter_map(|run| fs::read_to_string(run.join("output")).ok())
                .collect();
            read.add_variables(&said, "rerun-if-env-changed=");
            if package.source.is_some() {
                continue;
            }
            let manifest = self.tools.shadow.real(package.manifest_path.as_ref());
            if package
                .targets
                .iter()
                .any(|target| target.is_custom_build())
                && !said.contains("rerun-if-changed=")
            {
                read.paths.extend(manifest.parent().map(Path::to_owned));
            }
            read.paths
                .extend([manifest.with_file_name("build.rs"), manifest.clone()]);
            // A package may inherit from a workspace of its own.
            read.paths.extend(
                manifest
                    .ancestors()
                    .skip(2)
                    .map(|it| it.join("Cargo.toml"))
                    .filter(|it| it.exists()),
            );
        }
        read.paths
            .push(self.workspace.member.workspace.join("Cargo.lock"));
        read
    }
}

impl Compiler for Cargo<'_> {
    fn compile(&mut self, files: &Files) -> Result<Attempt> {
        // These tell the wrapper which crates to read from the shadow.
        let differs = |home: &&Crate| {
            home.published.is_none() || files.keys().any(|path| path.starts_with(&home.folder))
        };
        let mark = |home: &Crate| PathBuf::from(format!("{}.twinfuzz", home.root.display()));
        let marks = self
            .crates
            .iter()
            .filter(differs)
            .map(|home| (mark(home), String::new()));
        let mut files: Files = marks.chain(files.clone()).collect();
        // The side's own crate is always compiled anew, so that the record of its invocation is this build's.
        files.insert(mark(&self.crates[0]), format!("{:?}", self.tools.started));
        self.tools.shadow.show(&files)?;
        self.discard_stale(&files)?;
        let mut cargo = self.command("rustc");
        // One round then shows the errors of every library that does not wait for another.
        cargo
            .args(["--message-format=json", "--keep-going"])
            .args(self.workspace.settings.feature_flags());
        cargo.args(match is_library(&self.workspace.member.target) {
            true => ["--lib", "--crate-type=cdylib"],
            false => ["--example", EXAMPLE],
        });
        let output = self.tools.toolchain.run(cargo)?;
        let (mut diagnostics, mut artifacts) = (Vec::new(), BTreeMap::new());
        for message in Message::parse_stream(&output.stdout[..]).flatten() {
            match message {
                Message::CompilerMessage(told) => diagnostics.push(told.message),
                Message::CompilerArtifact(built) => {
                    let root = normal(&self.tools.real(built.target.src_path.as_str()));
                    let home = self.crates.iter().position(|home| home.root == root);
                    let mut made = built.filenames.into_iter().map(PathBuf::from);
                    artifacts.extend(home.zip(made.find(|file| file.starts_with(self.products()))));
                }
                _ => {}
            }
        }
        let errors = errors_among(diagnostics);
        if !errors.is_empty() {
            return Ok(Attempt::Failed(errors));
        }
        let (true, Some(library)) = (output.status.success(), artifacts.get(&0).cloned()) else {
            return Ok(Attempt::Aborted(
                self.tools.retold(failure("cargo", &output)),
            ));
        };
        let read = self.read(&library);
        self.ledger
            .finish(&self.workspace.folders(), &files, &read.paths, self.tools)?;
        let mut invocations = BTreeMap::new();
        for (home, artifact) in artifacts {
            let Some(mut invocation) =
                Invocation::recorded(&artifact, |path| self.tools.real(path))
            else {
                continue;
            };
            invocation
                .files
                .retain(|path| !path.starts_with(&self.target));
            invocations.insert(home, invocation);
        }
        Ok(Attempt::Built(Built {
            library,
            read,
            invocations,
        }))
    }
}
