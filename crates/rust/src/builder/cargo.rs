//! Compiles a package's crate with cargo, from the mirror of its workspace and into a target folder
//! in the cache.
//!
//! `guest/rustc-wrapper.sh` stands between cargo and rustc. It adds the flags for coverage, and
//! hands rustc the mirror's source for each crate that has a marker file there.

use super::compiler::{Attempt, Built, ChangedFiles, Compiler, errors_among};
use super::fingerprint::BuildInputs;
use super::invocation::Invocation;
use super::manifest::EXAMPLE;
use super::target_folder::PackageFingerprints;
use super::tools::Tools;
use super::trees::Dumping;
use super::workspace::Workspace;
use crate::paths::normalized;
use crate::source::project::{Crate, is_library};
use crate::toolchain::failure;
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Message, Package};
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
    fingerprints: PackageFingerprints,
    lock: fs::File,
    dumping: Option<Dumping>,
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
        // Compilers inherit the lock: if this run is killed, the next waits until none of them can
        // still write.
        fcntl_setfd(&lock, FdFlags::empty()).context(|| "cannot share the lock on the cache")?;
        let target = tools.context.cache.folder.join(name);
        Ok(Self {
            tools,
            workspace,
            crates,
            environment,
            fingerprints: PackageFingerprints::open(&target),
            target,
            lock,
            dumping: None,
        })
    }

    fn command(&self, subcommand: &str) -> Command {
        let Tools {
            toolchain,
            support,
            mirror,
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
        cargo.arg(mirror.path_of(self.workspace.member.package.manifest_path.as_ref()));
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
            .env("TWINFUZZ_MIRROR", &mirror.top)
            .env("TWINFUZZ_SUPPORT", &support.folder);
        if let Some(Dumping { root, folder }) = &self.dumping {
            cargo
                .env("TWINFUZZ_DUMPED", mirror.path_of(root))
                .env("TWINFUZZ_DUMPS", folder);
        }
        cargo.envs(self.environment.iter().cloned());
        cargo
    }

    /// The folder of what is built for the side, as opposed to for the compiler.
    fn output_folder(&self) -> PathBuf {
        self.target
            .join(self.tools.toolchain.fact("host"))
            .join(self.workspace.settings.profile_folder())
    }

    /// Lists a folder in the output folder.
    fn outputs(&self, folder: &str) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.output_folder().join(folder));
        entries.into_iter().flatten().flatten().map(|it| it.path())
    }

    /// Removes what was built from other text than this build's.
    fn discard_stale(&mut self, files: &ChangedFiles) -> Result<()> {
        let stale =
            self.fingerprints
                .begin(&self.workspace.folders, files, &self.tools.mirror.top)?;
        if !stale.is_empty() && self.output_folder().exists() {
            let mut clean = self.command("clean");
            clean.args(stale.iter().flat_map(|name| ["--package", name]));
            self.tools.toolchain.read(clean)?;
        }
        Ok(())
    }

    /// Gathers all that the build of `library` depended on.
    fn inputs(&self, library: &Path) -> BuildInputs {
        let mut read = BuildInputs::default();
        read.add_dep_info(&library.with_extension("d"), |path| {
            self.tools.user_path(path)
        });
        read.paths.retain(|path| !path.starts_with(&self.target));
        // Cargo's own list leaves out the variables that `env!` read, which only rustc's lists
        // have.
        for file in self.outputs("deps").chain(self.outputs("examples")) {
            if file.extension() == Some("d".as_ref()) {
                read.add_variables(&fs::read_to_string(file).unwrap_or_default(), "# env-dep:");
            }
        }
        for package in &self.workspace.packages {
            self.add_package_inputs(package, &mut read);
        }
        read.paths
            .push(self.workspace.member.workspace.join("Cargo.lock"));
        read
    }

    /// Adds a package's manifests, and what its build script depends on.
    fn add_package_inputs(&self, package: &Package, read: &mut BuildInputs) {
        // Each run of a build script has a folder `PACKAGE-HASH`.
        let runs = self.outputs("build").filter(|run| {
            let name = run.file_name().and_then(|it| it.to_str()?.rsplit_once('-'));
            name.is_some_and(|(name, _)| package.name == name)
        });
        let script_output: String = runs
            .filter_map(|run| fs::read_to_string(run.join("output")).ok())
            .collect();
        read.add_variables(&script_output, "rerun-if-env-changed=");
        if package.source.is_some() {
            return;
        }
        let manifest = self.tools.user_path(package.manifest_path.as_str());
        let has_script = package.targets.iter().any(|it| it.is_custom_build());
        if has_script && !script_output.contains("rerun-if-changed=") {
            read.paths.extend(manifest.parent().map(Path::to_owned));
        }
        read.paths
            .extend([manifest.with_file_name("build.rs"), manifest.clone()]);
        // A package may inherit from a workspace of its own.
        let above = manifest.ancestors().skip(2).map(|it| it.join("Cargo.toml"));
        read.paths.extend(above.filter(|it| it.exists()));
    }

    /// Adds the marker files that tell the wrapper which crates to read from the mirror.
    fn with_markers(&self, files: &ChangedFiles) -> ChangedFiles {
        let marker = |krate: &Crate| PathBuf::from(format!("{}.twinfuzz", krate.root.display()));
        let mut all = files.clone();
        for krate in self.crates {
            if krate.published.is_none() || files.keys().any(|path| path.starts_with(&krate.folder))
            {
                all.entry(marker(krate)).or_default();
            }
        }
        // The side's own crate is always compiled anew, so that the record of its invocation is
        // this build's. So is a crate whose trees are wanted.
        let is_dumped = |krate: &&Crate| self.dumping.iter().any(|it| it.root == krate.root);
        for krate in self
            .crates
            .iter()
            .filter(is_dumped)
            .chain(&self.crates[..1])
        {
            all.insert(marker(krate), format!("{:?}", self.tools.started));
        }
        all
    }

    /// Reads cargo's messages. Returns the errors, and a file that was built for each crate.
    fn parse_messages(&self, stdout: &[u8]) -> (Vec<Diagnostic>, BTreeMap<usize, PathBuf>) {
        let mut diagnostics = Vec::new();
        let mut built = BTreeMap::new();
        for message in Message::parse_stream(stdout).flatten() {
            match message {
                Message::CompilerMessage(message) => diagnostics.push(message.message),
                Message::CompilerArtifact(artifact) => {
                    let root = normalized(&self.tools.user_path(artifact.target.src_path.as_str()));
                    let mut files = artifact.filenames.into_iter().map(PathBuf::from);
                    if let Some(at) = self.crates.iter().position(|krate| krate.root == root)
                        && let Some(file) = files.find(|it| it.starts_with(self.output_folder()))
                    {
                        built.insert(at, file);
                    }
                }
                _ => {}
            }
        }
        (errors_among(diagnostics), built)
    }
}

impl Compiler for Cargo<'_> {
    fn dump(&mut self, dumping: Dumping) {
        self.dumping = Some(dumping);
    }

    fn compile(&mut self, files: &ChangedFiles) -> Result<Attempt> {
        let tools = self.tools;
        let files = self.with_markers(files);
        tools.mirror.sync(&files)?;
        self.discard_stale(&files)?;
        let mut cargo = self.command("rustc");
        // With `--keep-going`, one round shows the errors of every library that does not wait for
        // another.
        cargo.args(["--message-format=json", "--keep-going"]);
        cargo.args(self.workspace.settings.feature_flags());
        if is_library(&self.workspace.member.target) {
            cargo.args(["--lib", "--crate-type=cdylib"]);
        } else {
            cargo.args(["--example", EXAMPLE]);
        }
        let output = tools.toolchain.run(cargo)?;
        let (errors, built) = self.parse_messages(&output.stdout);
        if !errors.is_empty() {
            return Ok(Attempt::Failed(errors));
        }
        let library = match built.get(&0) {
            Some(library) if output.status.success() => library.clone(),
            _ => {
                return Ok(Attempt::Aborted(
                    tools.with_user_paths(failure("cargo", &output)),
                ));
            }
        };
        let read = self.inputs(&library);
        self.fingerprints.finish(
            &self.workspace.folders,
            &files,
            &read.paths,
            &tools.mirror.top,
            tools.started,
        )?;
        let mut invocations = BTreeMap::new();
        for (at, file) in built {
            if let Some(mut invocation) = Invocation::recorded(&file, |path| tools.user_path(path))
            {
                invocation
                    .files
                    .retain(|path| !path.starts_with(&self.target));
                invocations.insert(at, invocation);
            }
        }
        Ok(Attempt::Built(Built {
            library,
            read,
            invocations,
        }))
    }
}
