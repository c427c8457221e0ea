//! Puts what runs inside the interpreter into the cache: the Python files, and the native module, built once.

use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_rust::toolchain::Toolchain;
use twinfuzz_side::Workshop;
use twinfuzz_base::cache;
use twinfuzz_side::worker::Program;
use include_dir::{Dir, DirEntry, include_dir};
use std::fs;
use std::path::{Path, PathBuf};

static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/runtime/python");
static EXECUTOR: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/runtime/executor");

macro_rules! shared_files {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../runtime/", $name)).as_slice())),*] };
}

type Files = Vec<(PathBuf, &'static [u8])>;

fn files_in(folder: &'static Dir<'static>, extension: &str) -> Files {
    let of = |entry: &'static DirEntry<'static>| match entry {
        DirEntry::Dir(inner) => files_in(inner, extension),
        DirEntry::File(file) if file.path().extension().is_some_and(|its| its == extension) => {
            vec![(file.path().to_owned(), file.contents())]
        }
        DirEntry::File(_) => Vec::new(),
    };
    folder.entries().iter().flat_map(of).collect()
}

/// The crate of the native module, as `runtime/python/lib.rs` expects it.
fn crate_files() -> Files {
    let shared = shared_files!("call.rs", "callee.rs", "coverage.rs", "native.rs", "operands.rs", "wire.rs");
    let mut files: Files = shared.map(|(name, text)| (Path::new("runtime").join(name), text)).into();
    files.extend(
        files_in(&EXECUTOR, "rs").into_iter().map(|(path, text)| (Path::new("runtime/executor").join(path), text)),
    );
    files.extend(files_in(&PYTHON, "in").into_iter().map(|(path, text)| (path.with_extension(""), text)));
    for (path, text) in files_in(&PYTHON, "rs") {
        files.push((if path == Path::new("lib.rs") { path } else { Path::new("runtime/python").join(path) }, text));
    }
    files
}

fn key(files: &Files) -> String {
    cache::key(files.iter().flat_map(|(path, text)| [path.as_os_str().as_encoded_bytes(), text]))
}

fn write(files: &Files, folder: &Path) -> Result<()> {
    files.iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        written.context(|| format!("cannot write {}", path.display()))
    })
}

/// The folder of the Python files.
pub fn scripts(workshop: &Workshop) -> Result<PathBuf> {
    let files = files_in(&PYTHON, "py");
    workshop.cache.entry(&format!("python/host-{}", key(&files)), &workshop.control, |folder| write(&files, folder))
}

/// The folder of the native module. One build serves every interpreter, as it keeps to the stable ABI.
fn native_module(workshop: &Workshop) -> Result<PathBuf> {
    let files = crate_files();
    workshop.cache.entry(&format!("python/native-{}", key(&files)), &workshop.control, |done| {
        workshop.control.report(Progress::Step("building the module for Python (once)".into()));
        // Every version builds in one place, so that pyo3 is compiled only for the first.
        let _lock = workshop.cache.lock("python/build", &workshop.control)?;
        let folder = workshop.cache.folder.join("python/build");
        write(&files, &folder)?;
        let toolchain = Toolchain::of(&folder, &workshop.control)?;
        let (host, target) = (toolchain.fact("host"), folder.join("target"));
        let mut cargo = toolchain.command("cargo");
        cargo.args(["build", "--release", "--locked", "--target", host, "--target-dir"]).arg(&target);
        cargo.env("PYO3_NO_PYTHON", "1").env("PYO3_BUILD_EXTENSION_MODULE", "1").env_remove("PYO3_CONFIG_FILE");
        toolchain.read(cargo).context(|| "cannot build the module through which Python runs")?;
        let built = target.join(host).join("release/libtwinfuzz_native.so");
        fs::copy(&built, done.join("twinfuzz_native.abi3.so"))
            .map(drop)
            .context(|| format!("cannot copy {}", built.display()))
    })
}

/// Makes `python` a worker; with a file as one more argument, it answers the question in it.
pub fn program(python: PathBuf, workshop: &Workshop) -> Result<Program> {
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
        arguments: vec![scripts(workshop)?.join("main.py").into(), native_module(workshop)?.into()],
        environment: settings.map(|(name, value)| (name.into(), value.into())).into(),
        folder: None,
    })
}
