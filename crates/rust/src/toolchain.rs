//! Runs cargo and rustc as the user would in a folder, without the settings that a calling cargo
//! leaves behind.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::tool::run_tool;

/// The first release with naked functions, which the support crate needs.
const OLDEST_MINOR: u32 = 88;
/// Variables that a calling cargo, make or fuzzer leaves behind, and that no tool here may see.
const SCRUBBED: [&str; 10] = [
    "RUSTC",
    "RUSTFLAGS",
    "RUSTDOCFLAGS",
    "RUSTC_WRAPPER",
    "RUSTC_WORKSPACE_WRAPPER",
    "OUT_DIR",
    "MAKEFLAGS",
    "ASAN_OPTIONS",
    "TSAN_OPTIONS",
    "RUST_RECURSION_COUNT",
];
/// The variables of cargo that say where packages come from. Its others describe a caller, or say
/// how to build: `build_variables` has those that apply to the user's code.
const KEPT_OF_CARGO: [&str; 7] = [
    "HOME",
    "REGISTR",
    "HTTP_",
    "NET_",
    "SOURCE_",
    "BUILD_JOBS",
    "RESOLVER_INCOMPATIBLE_RUST_VERSIONS",
];
/// Flags with one of these are from a tool such as cargo-fuzz or cargo-llvm-cov, and not those of a
/// build that ships.
const INSTRUMENTING: [&str; 3] = ["sanitizer", "sancov", "instrument-coverage"];

pub struct Toolchain {
    /// Toolchain files and cargo's configuration are sought from here.
    folder: PathBuf,
    control: Control,
    /// What `rustc -vV` says.
    pub version: String,
}

impl Toolchain {
    /// Finds the toolchain that applies in `folder`, and refuses one that is too old.
    pub fn of(folder: &Path, control: &Control) -> Result<Self> {
        let mut toolchain = Self {
            folder: folder.to_owned(),
            control: control.clone(),
            version: String::new(),
        };
        let mut rustc = toolchain.command("rustc");
        rustc.arg("-vV");
        toolchain.version = toolchain.read(rustc)?;
        let release = toolchain.fact("release");
        let minor = release
            .split('.')
            .nth(1)
            .and_then(|it| it.parse::<u32>().ok());
        if minor.is_none_or(|minor| minor < OLDEST_MINOR) {
            return Err(Error::Toolchain(format!(
                "Rust sides need Rust 1.{OLDEST_MINOR} or later, and {} uses {release}: \
                 run `rustup update`, or choose a toolchain for this run with \
                 RUSTUP_TOOLCHAIN=stable",
                folder.display()
            )));
        }
        Ok(toolchain)
    }

    /// Returns a field of `rustc -vV`, such as `host`.
    pub fn fact(&self, name: &str) -> &str {
        self.version
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
            .unwrap_or_default()
    }

    /// Prepares to run a tool with a scrubbed environment.
    pub fn command(&self, tool: &str) -> Command {
        let mut command = Command::new(tool);
        command.current_dir(&self.folder);
        for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
            let of_cargo = name.strip_prefix("CARGO_");
            let builds = of_cargo
                .is_some_and(|rest| !KEPT_OF_CARGO.iter().any(|kept| rest.starts_with(kept)));
            if builds || SCRUBBED.contains(&name.as_str()) {
                command.env_remove(name);
            }
        }
        // Under `cargo run` or `cargo +nightly fuzz` these name the caller's toolchain, not one
        // that the user chose.
        if std::env::var_os("CARGO").is_some() {
            for name in ["CARGO", "RUSTUP_TOOLCHAIN", "RUSTUP_TOOLCHAIN_SOURCE"] {
                command.env_remove(name);
            }
        }
        command.env("CARGO_TERM_COLOR", "never");
        command
    }

    /// The variables by which the user gives cargo flags, a linker or a profile's settings.
    pub fn build_variables() -> BTreeMap<String, String> {
        let under_cargo = std::env::var_os("CARGO").is_some();
        let applies = |(name, value): &(String, String)| {
            if name.ends_with("RUSTFLAGS") && (name == "RUSTFLAGS" || name.starts_with("CARGO_")) {
                // Unstable flags are for the calling cargo's toolchain, which `command` does not
                // use.
                let is_unstable = under_cargo && value.contains("-Z");
                return !is_unstable && !INSTRUMENTING.iter().any(|word| value.contains(word));
            }
            name.starts_with("CARGO_PROFILE_")
                || name.starts_with("CARGO_TARGET_") && name.ends_with("_LINKER")
        };
        let all = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        all.filter(applies).collect()
    }

    /// Returns the user's `RUSTFLAGS`, for a build without cargo.
    pub fn flags() -> Vec<String> {
        let variables = Self::build_variables();
        if let Some(encoded) = variables.get("CARGO_ENCODED_RUSTFLAGS") {
            return encoded
                .split_terminator('\x1f')
                .map(str::to_owned)
                .collect();
        }
        variables
            .get("RUSTFLAGS")
            .iter()
            .flat_map(|flags| flags.split_whitespace())
            .map(str::to_owned)
            .collect()
    }

    /// Prepares to run cargo on the user's code, with the user's build variables.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.command("cargo");
        cargo.arg(subcommand).envs(Self::build_variables());
        // Cargo would keep that cache in the user's target folder.
        cargo.env("CARGO_CACHE_RUSTC_INFO", "0");
        cargo
    }

    pub fn run(&self, command: Command) -> Result<Output> {
        let tool = command.get_program().to_string_lossy().into_owned();

        let missing = format!(
            "a Rust side needs cargo and rustc, and there is no {tool} on PATH: \
             install Rust from https://rustup.rs"
        );
        run_tool(command, &missing, None, &self.control)
    }

    /// Runs a command that must succeed, and returns its output.
    pub fn read(&self, command: Command) -> Result<String> {
        let tool = command.get_program().to_string_lossy().into_owned();
        let output = self.run(command)?;
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        } else {
            Err(failure(&tool, &output))
        }
    }
}

/// Says why a tool failed, in its own words from its first error on.
pub fn failure(tool: &str, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = &said[said.find("error").unwrap_or(0)..];
    Error::Build(format!(
        "{tool} failed ({}):\n{}",
        output.status,
        said.trim_end()
    ))
}
