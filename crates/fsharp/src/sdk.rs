//! Finds the .NET SDK, runs its tools, and compiles twinfuzz's driver with it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use twinfuzz_base::cache::key;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::{find_program, stamp, write};
use twinfuzz_base::tool::{abridged, printed, run_tool};
use twinfuzz_side::BuildContext;
use twinfuzz_side::worker::Program;

const MISSING: &str = "F# needs the .NET SDK, which is not installed, or neither on PATH nor in \
                       DOTNET_ROOT. Install it from https://dotnet.microsoft.com/download, or \
                       with `conda install -c conda-forge dotnet-sdk`.";

const UNFIT: &str = "twinfuzz is made for .NET 10, and its driver does not compile with this SDK";

/// The driver's files, in the order in which they are compiled.
const DRIVER: [(&str, &str); 6] = [
    ("Tokens.fs", include_str!("../guest/Tokens.fs")),
    ("Kinds.fs", include_str!("../guest/Kinds.fs")),
    ("Inputs.fs", include_str!("../guest/Inputs.fs")),
    ("Results.fs", include_str!("../guest/Results.fs")),
    ("Functions.fs", include_str!("../guest/Functions.fs")),
    ("Driver.fs", include_str!("../guest/Driver.fs")),
];

/// A tool that ran and failed. The caller knows whose fault that is, and makes the error.
pub struct ToolFailure {
    /// All that it printed.
    pub printed: String,
}

impl ToolFailure {
    pub fn abridged(&self) -> String {
        abridged(&self.printed)
    }
}

pub struct Sdk {
    dotnet: PathBuf,
    /// The folder of the newest SDK's F# compiler.
    compiler: PathBuf,
}

impl Sdk {
    pub fn find(control: &Control) -> Result<Self> {
        let root = std::env::var_os("DOTNET_ROOT").map(PathBuf::from);
        let home = std::env::home_dir().map(|home| home.join(".dotnet"));
        // conda-forge's package puts nothing in `bin`.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let conda =
            std::env::split_paths(&path).map(|folder| folder.with_file_name("lib").join("dotnet"));
        let dotnet = find_program("dotnet", root.into_iter().chain(home).chain(conda));
        let mut sdk = Self {
            dotnet: dotnet.ok_or_else(|| Error::Toolchain(MISSING.into()))?,
            compiler: PathBuf::new(),
        };
        let listed = run_tool(
            sdk.program(["--list-sdks"]).command(),
            MISSING,
            None,
            control,
        )?;
        sdk.compiler = newest_compiler(&String::from_utf8_lossy(&listed.stdout))
            .ok_or_else(|| Error::Toolchain(MISSING.into()))?;
        tracing::debug!(compiler = %sdk.compiler.display(), "found the .NET SDK");
        Ok(sdk)
    }

    /// A part of cache keys, which changes when the compiler does.
    pub fn identity(&self) -> String {
        stamp(&self.compiler.join("fsc.dll"))
    }

    /// `dotnet` with `arguments`, and with its banners, telemetry and diagnostics switched off.
    pub fn program<T: Into<OsString>>(&self, arguments: impl IntoIterator<Item = T>) -> Program {
        let quiet = [
            ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
            ("DOTNET_NOLOGO", "1"),
            ("DOTNET_EnableDiagnostics", "0"),
            ("DOTNET_gcServer", "0"),
        ];
        Program {
            path: self.dotnet.clone(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            environment: quiet
                .map(|(name, value)| (name.into(), value.into()))
                .into(),
            folder: None,
        }
    }

    /// The compiler, to be given its flags and files.
    pub fn fsc(&self, output: &Path) -> Command {
        let mut command = self.program([self.compiler.join("fsc.dll")]).command();
        command.args([
            "--nologo",
            "--targetprofile:netcore",
            "--fullpaths",
            "--flaterrors",
            "--warn:0",
        ]);
        command
            .arg(format!("--out:{}", output.display()))
            .arg(format!("--compilertool:{}", self.compiler.display()));
        command
    }

    /// Runs `command` and gives its stdout. The outer error is for a command that could not be run.
    pub fn run(command: Command, control: &Control) -> Result<Result<Vec<u8>, ToolFailure>> {
        let output = run_tool(command, MISSING, None, control)?;
        if output.status.success() {
            return Ok(Ok(output.stdout));
        }
        // The compiler writes a group separator for each line end inside a message.
        let printed = printed(&output).replace('\x1d', " ");
        Ok(Err(ToolFailure { printed }))
    }

    /// The folder of the compiler and its libraries.
    pub fn compiler(&self) -> &Path {
        &self.compiler
    }

    /// The path of the driver's assembly.
    pub fn driver(&self, context: &BuildContext) -> Result<PathBuf> {
        self.guest("TwinfuzzDriver", &DRIVER, &[], context)
    }

    /// The path of one of our programs, which is compiled once for each SDK. `libraries` are among
    /// the compiler's.
    pub fn guest(
        &self,
        name: &str,
        files: &[(&str, &str)],
        libraries: &[&str],
        context: &BuildContext,
    ) -> Result<PathBuf> {
        let texts = files.iter().map(|(_, text)| *text);
        let entry = format!("fsharp/kit-{}", key(texts.chain([&*self.identity()])));
        let assembly = format!("{name}.dll");
        let folder = context.cache.entry(&entry, &context.control, |folder| {
            context
                .control
                .report(Progress::Step("preparing F# (only once)".into()));
            let mut command = self.fsc(&folder.join(&assembly));
            for library in libraries {
                command.arg(format!("-r:{}", self.compiler.join(library).display()));
            }
            for (name, text) in files {
                write(&folder.join(name), text)?;
                command.arg(folder.join(name));
            }
            Self::run(command, &context.control)?
                .map_err(|failure| failure.abridged())
                .context(|| UNFIT)?;
            // It runs on the runtime that the compiler runs on.
            let runtime = self.compiler.join("fsc.runtimeconfig.json");
            let runtime = std::fs::read(&runtime).context(|| runtime.display())?;
            write(&folder.join(format!("{name}.runtimeconfig.json")), runtime)
        })?;
        Ok(folder.join(assembly))
    }
}

/// The F# compiler's folder, from what `dotnet --list-sdks` prints: a line `VERSION [FOLDER]` for
/// each SDK, the oldest first.
fn newest_compiler(listed: &str) -> Option<PathBuf> {
    let (version, folder) = listed
        .lines()
        .rev()
        .find_map(|line| line.strip_suffix(']')?.split_once(" ["))?;
    Some(Path::new(folder).join(version).join("FSharp"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_sdk_that_is_listed_is_taken() {
        let listed = "9.0.100 [/usr/sdk]\n10.0.401 [/my [own] sdk]\nSee the docs.\n";
        assert_eq!(
            newest_compiler(listed),
            Some("/my [own] sdk/10.0.401/FSharp".into())
        );
        assert_eq!(newest_compiler(""), None);
    }
}
