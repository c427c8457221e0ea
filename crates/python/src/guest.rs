//! Puts the code of `guest/` into the cache, and makes the command that runs it.
//!
//! The Python files are only written out, and so is the native module if the binary holds it, as a
//! wheel's does. Otherwise cargo builds it, once for all interpreters. Each goes into a folder named
//! by its content, so versions never mix.

use include_dir::{Dir, include_dir};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;
use twinfuzz_base::cache::{Cache, key_of_files};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::{Embedded, embedded, write_all};
use twinfuzz_rust::toolchain::Toolchain;
use twinfuzz_side::BuildContext;
use twinfuzz_side::worker::Program;

static GUEST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");
/// It is empty unless `build.rs` was given a module.
static PREBUILT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/native_module"));
const MODULE_FILE: &str = "twinfuzz_native.abi3.so";

/// Lists the native module's cargo workspace: its crate in `native/`, with `wire` and `executor`
/// inside that.
fn crate_files() -> Vec<Embedded> {
    let mut files = embedded(&GUEST, &["rs"], "");
    // Cargo leaves a folder that has a Cargo.toml out of a package, so here the manifests end in
    // `.in`.
    for (path, content) in embedded(&GUEST, &["in"], "") {
        files.push((path.with_extension(""), content));
    }
    files.extend(embedded(&twinfuzz_wire::SOURCE, &["rs"], "native/wire/src"));
    files.extend(embedded(
        &twinfuzz_executor::SOURCE,
        &["rs"],
        "native/executor/src",
    ));
    files
}

/// Gives the folder of the Python files.
pub fn scripts(context: &BuildContext) -> Result<PathBuf> {
    let files = embedded(&GUEST, &["py"], "");
    let name = format!("python/host-{}", key_of_files(&files));
    context
        .cache
        .entry(&name, &context.control, |folder| write_all(&files, folder))
}

/// Gives the path of the native module. It keeps to the stable ABI, so one build serves every
/// interpreter.
pub fn native_module(cache: &Cache, control: &Control) -> Result<PathBuf> {
    let files = crate_files();
    let name = format!("python/native-{}", key_of_files(&files));
    let folder = cache.entry(&name, control, |folder| {
        if PREBUILT.is_empty() {
            return build_native_module(&files, folder, cache, control);
        }
        let path = folder.join(MODULE_FILE);
        fs::write(&path, PREBUILT).context(|| format!("cannot write {}", path.display()))
    })?;
    Ok(folder.join(MODULE_FILE))
}

fn build_native_module(
    files: &[Embedded],
    into: &Path,
    cache: &Cache,
    control: &Control,
) -> Result<()> {
    let step = "building the module for Python (once)";
    control.report(Progress::Step(step.into()));
    let start = Instant::now();
    // Every version builds in one folder, so that pyo3 is compiled only for the first.
    let _lock = cache.lock("python/build", control)?;
    let folder = cache.folder.join("python/build");
    write_all(files, &folder)?;
    let folder = folder.join("native");
    let toolchain = Toolchain::of(&folder, control)?;
    let triple = toolchain.fact("host");
    let target_folder = folder.join("target");
    let mut cargo = toolchain.command("cargo");
    cargo
        .args(["build", "--release", "--locked", "--target", triple])
        .arg("--target-dir")
        .arg(&target_folder)
        .env("PYO3_NO_PYTHON", "1")
        .env("PYO3_BUILD_EXTENSION_MODULE", "1")
        .env_remove("PYO3_CONFIG_FILE");
    toolchain
        .read(cargo)
        .context(|| "cannot build the module through which Python runs")?;
    let built = target_folder
        .join(triple)
        .join("release/libtwinfuzz_native.so");
    fs::copy(&built, into.join(MODULE_FILE))
        .context(|| format!("cannot copy {}", built.display()))?;
    tracing::debug!(elapsed = ?start.elapsed(), "built the native module for Python");
    Ok(())
}

/// Makes the command that turns `python` into a worker. With a file as one more argument, it
/// answers the query in that file instead.
pub fn program(python: PathBuf, context: &BuildContext) -> Result<Program> {
    let settings = [
        // The order of a set must be the same in every process.
        ("PYTHONHASHSEED", "0"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        // Printing must not fail, whatever the text and the locale.
        ("PYTHONIOENCODING", "utf-8:backslashreplace"),
        // A pool of threads would keep the worker from forking.
        ("OPENBLAS_NUM_THREADS", "1"),
        ("OMP_NUM_THREADS", "1"),
    ];
    let mut module_folder = native_module(&context.cache, &context.control)?;
    module_folder.pop();
    Ok(Program {
        path: python,
        arguments: vec![
            scripts(context)?.join("main.py").into(),
            module_folder.into(),
        ],
        environment: settings
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
        folder: None,
    })
}
