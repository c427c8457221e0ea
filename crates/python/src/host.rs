//! Puts what runs inside the interpreter into the cache: the Python files, and the native module, built once.

use include_dir::{Dir, include_dir};
use std::fs;
use std::path::PathBuf;
use twinfuzz_base::cache::key_of_files;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::{Embedded, embedded, write_all};
use twinfuzz_rust::toolchain::Toolchain;
use twinfuzz_side::BuildContext;
use twinfuzz_side::worker::Program;

static GUEST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");

/// The cargo workspace of the native module: its own crate in `native/`, with `wire` and `executor` inside that.
fn crate_files() -> Vec<Embedded> {
    let mut files = embedded(&GUEST, &["rs"], "");
    // Cargo leaves a folder that has a Cargo.toml out of a package, so the manifests end in `.in` here.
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

/// The folder of the Python files.
pub fn scripts(context: &BuildContext) -> Result<PathBuf> {
    let files = embedded(&GUEST, &["py"], "");
    let name = format!("python/host-{}", key_of_files(&files));
    context
        .cache
        .entry(&name, &context.control, |folder| write_all(&files, folder))
}

/// The folder of the native module. One build serves every interpreter, as it keeps to the stable ABI.
fn native_module(context: &BuildContext) -> Result<PathBuf> {
    let files = crate_files();
    context.cache.entry(
        &format!("python/native-{}", key_of_files(&files)),
        &context.control,
        |done| {
            context.control.report(Progress::Step(
                "building the module for Python (once)".into(),
            ));
            // Every version builds in one place, so that pyo3 is compiled only for the first.
            let _lock = context.cache.lock("python/build", &context.control)?;
            let folder = context.cache.folder.join("python/build");
            write_all(&files, &folder)?;
            let folder = folder.join("native");
            let toolchain = Toolchain::of(&folder, &context.control)?;
            let (host, target) = (toolchain.fact("host"), folder.join("target"));
            let mut cargo = toolchain.command("cargo");
            cargo
                .args([
                    "build",
                    "--release",
                    "--locked",
                    "--target",
                    host,
                    "--target-dir",
                ])
                .arg(&target);
            cargo
                .env("PYO3_NO_PYTHON", "1")
                .env("PYO3_BUILD_EXTENSION_MODULE", "1")
                .env_remove("PYO3_CONFIG_FILE");
            toolchain
                .read(cargo)
                .context(|| "cannot build the module through which Python runs")?;
            let built = target.join(host).join("release/libtwinfuzz_native.so");
            fs::copy(&built, done.join("twinfuzz_native.abi3.so"))
                .map(drop)
                .context(|| format!("cannot copy {}", built.display()))
        },
    )
}

/// Makes `python` a worker; with a file as one more argument, it answers the question in it.
pub fn program(python: PathBuf, context: &BuildContext) -> Result<Program> {
    let settings = [
        ("PYTHONHASHSEED", "0"),
        ("PYTHONDONTWRITEBYTECODE", "1"),
        // Printing must not fail, whatever the text and the locale.
        ("PYTHONIOENCODING", "utf-8:backslashreplace"),
        // A pool of threads would keep the worker from forking.
        ("OPENBLAS_NUM_THREADS", "1"),
        ("OMP_NUM_THREADS", "1"),
    ];
    Ok(Program {
        path: python,
        arguments: vec![
            scripts(context)?.join("main.py").into(),
            native_module(context)?.into(),
        ],
        environment: settings
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
        folder: None,
    })
}
