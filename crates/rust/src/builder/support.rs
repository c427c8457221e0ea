//! Compiles `guest/` into the support crate that every side links, once for each toolchain. It also
//! holds the flags that sides are compiled with.

use crate::source::cfg::Options;
use crate::toolchain::Toolchain;
use include_dir::{Dir, include_dir};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use twinfuzz_base::cache::{key, key_of_files};
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::{Embedded, embedded, write_all};
use twinfuzz_side::BuildContext;

static GUEST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");

/// The crates to compile, in order, each with the folder of its source.
const CRATES: [(&str, &str); 2] = [("twinfuzz_wire", "wire"), ("twinfuzz_support", "rust")];

/// The flags for all code in a side. They come after cargo's and the user's, and so win.
const SIDE_FLAGS: [&str; 10] = [
    "--cap-lints=allow",
    "-Copt-level=2",
    "-Coverflow-checks=on",
    "-Cpanic=unwind",
    "-Cdebuginfo=0",
    "-Cstrip=debuginfo",
    // Two sides in one process must each call their own hooks.
    "-Clink-arg=-Wl,-Bsymbolic",
    "-Clink-arg=-Wl,--wrap=memcmp,--wrap=bcmp",
    "--extern",
    "twinfuzz_support",
];

/// SanitizerCoverage, as libFuzzer uses it: a counter for each edge, and a hook for each
/// comparison.
const COVERAGE_FLAGS: [&str; 8] = [
    "-Ccodegen-units=1",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=3",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    // Keeps branches apart, and comparisons with string literals as calls.
    "-Cllvm-args=-simplifycfg-branch-fold-threshold=0",
    "-Cllvm-args=-max-loads-per-memcmp=0",
    "-Cllvm-args=-max-loads-per-memcmp-opt-size=0",
];

pub struct Support {
    pub folder: PathBuf,
}

impl Support {
    /// Hashes the toolchain's version, the guest's source and the flags.
    pub fn key(toolchain: &Toolchain) -> String {
        let flags = [SIDE_FLAGS.join(" "), COVERAGE_FLAGS.join(" ")];
        let source = key_of_files(&source_files());
        key([&toolchain.version, &source].into_iter().chain(&flags))
    }

    pub fn build(toolchain: &Toolchain, context: &BuildContext) -> Result<Self> {
        // The flags name the folder, so a cache that has moved needs new ones.
        let cache = context.cache.folder.to_string_lossy();
        let name = format!(
            "rust/support/{}",
            key([Self::key(toolchain).as_str(), &cache])
        );
        let folder = context.cache.entry(&name, &context.control, |partial| {
            write_all(&source_files(), partial)?;
            write_flags(partial, &context.cache.folder.join(&name))
                .context(|| format!("cannot write to {}", partial.display()))?;
            for (index, (name, source)) in CRATES.iter().enumerate() {
                let mut rustc = toolchain.command("rustc");
                rustc.args([
                    "--edition=2024",
                    "--crate-type=rlib",
                    "--crate-name",
                    name,
                    "-Copt-level=2",
                ]);
                rustc.args([
                    "--cap-lints=allow",
                    "-Ccodegen-units=1",
                    "-Cembed-bitcode=no",
                ]);
                rustc.arg("--out-dir").arg(partial).arg("-L").arg(partial);
                for (earlier, _) in &CRATES[..index] {
                    rustc.args(["--extern", earlier]);
                }
                rustc.arg(partial.join(source).join("lib.rs"));
                toolchain.read(rustc)?;
            }
            Ok(())
        })?;
        Ok(Self { folder })
    }

    /// Returns the arguments that give rustc both sets of flags.
    pub fn flags(&self) -> [String; 2] {
        ["side.flags", "coverage.flags"]
            .map(|name| format!("@{}", self.folder.join(name).display()))
    }

    /// The configuration options of a side that is compiled by rustc alone.
    pub fn options(&self, toolchain: &Toolchain) -> Result<Options> {
        let mut rustc = toolchain.command("rustc");
        rustc
            .args(["--print=cfg", "--crate-type=cdylib"])
            .args(Toolchain::flags())
            .args(self.flags());
        Ok(toolchain.read(rustc)?.lines().map(str::to_owned).collect())
    }

    pub fn wrapper(&self) -> PathBuf {
        self.folder.join("rust/rustc-wrapper.sh")
    }
}

fn source_files() -> Vec<Embedded> {
    [
        embedded(&twinfuzz_wire::SOURCE, &["rs"], "wire"),
        embedded(&GUEST, &["rs", "sh"], "rust"),
    ]
    .concat()
}

/// Writes the flags that name the `finished` folder, and lets cargo run the wrapper.
fn write_flags(partial: &Path, finished: &Path) -> std::io::Result<()> {
    fs::set_permissions(
        partial.join("rust/rustc-wrapper.sh"),
        fs::Permissions::from_mode(0o755),
    )?;
    fs::write(
        partial.join("side.flags"),
        format!("{}\n-Lall={}", SIDE_FLAGS.join("\n"), finished.display()),
    )?;
    fs::write(partial.join("coverage.flags"), COVERAGE_FLAGS.join("\n"))
}
