//! Finds clang and its sanitizer runtime, and compiles the guest's runtime with it.

use include_dir::{Dir, include_dir};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use twinfuzz_base::cache::{self, Cache};
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::files::{self, embedded, find_program, stamp};
use twinfuzz_base::tool::{printed, run_tool};
use twinfuzz_side::BuildContext;

static GUEST: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/guest");

const VARIABLE: &str = "TWINFUZZ_CLANG";
const NO_CLANG: &str = "a side in C needs clang 14 or later, and there is none on PATH. Install it \
    with its sanitizers (`apt-get install clang libclang-rt-dev`, or conda-forge's `clang` and \
    `compiler-rt`), or name it in TWINFUZZ_CLANG";

pub struct Toolchain<'a> {
    clang: PathBuf,
    /// AddressSanitizer's runtime, as a shared library.
    pub sanitizer: PathBuf,
    /// The folder with the guest's header and its compiled runtime.
    guest: PathBuf,
    /// What stands for all of this in the keys of builds.
    pub key: String,
    pub cache: &'a Cache,
    pub control: &'a Control,
    /// The compiler's messages show paths from here.
    pub root: &'a Path,
}

impl<'a> Toolchain<'a> {
    pub fn find(context: &'a BuildContext) -> Result<Self> {
        Self::new(&context.cache, &context.control, &context.root)
    }

    pub fn new(cache: &'a Cache, control: &'a Control, root: &'a Path) -> Result<Self> {
        let named = std::env::var(VARIABLE).ok().filter(|name| !name.is_empty());
        let clang = match &named {
            Some(name) => find_program(name, [PathBuf::new()]).ok_or_else(|| {
                Error::Toolchain(format!("{VARIABLE} names `{name}`, which does not exist"))
            })?,
            None => find_program("clang", []).ok_or(Error::Toolchain(NO_CLANG.into()))?,
        };
        let sources = embedded(&GUEST, &["c", "h"], "");
        let mut toolchain = Self {
            key: cache::key([stamp(&clang), cache::key_of_files(&sources)]),
            clang,
            sanitizer: PathBuf::new(),
            guest: PathBuf::new(),
            cache,
            control,
            root,
        };
        let entry = format!("c/runtime-{}", toolchain.key);
        toolchain.guest = cache.entry(&entry, control, |folder| {
            let sanitizer = toolchain.find_sanitizer()?;
            files::write(
                &folder.join("sanitizer"),
                sanitizer.to_string_lossy().as_bytes(),
            )?;
            files::write_all(&sources, folder)?;
            toolchain.compile_runtime(folder)
        })?;
        // Asking clang takes longer than all else in a build that is cached.
        let noted = std::fs::read_to_string(toolchain.guest.join("sanitizer")).map(PathBuf::from);
        toolchain.sanitizer = match noted {
            Ok(path) if path.is_file() => path,
            _ => toolchain.find_sanitizer()?,
        };
        Ok(toolchain)
    }

    /// Runs clang. A failing status is no error here.
    pub fn run(&self, add_arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output> {
        let mut command = Command::new(&self.clang);
        add_arguments(&mut command);
        run_tool(command, NO_CLANG, None, self.control)
    }

    fn find_sanitizer(&self) -> Result<PathBuf> {
        // Installations differ in whether the file or its folder is named after the machine.
        for suffix in [&format!("-{}", std::env::consts::ARCH), ""] {
            let question = format!("-print-file-name=libclang_rt.asan{suffix}.so");
            let answer = self.run(|it| it.arg(question))?.stdout;
            let path = Path::new(str::from_utf8(&answer).unwrap_or_default().trim());
            if path.is_absolute() && path.is_file() {
                return Ok(path.to_owned());
            }
        }
        Err(Error::Toolchain(format!(
            "{} lacks the runtime of AddressSanitizer, which a side in C needs. Install it: \
             `apt-get install libclang-rt-dev`, or conda-forge's `compiler-rt`",
            self.clang.display()
        )))
    }

    fn compile_runtime(&self, folder: &Path) -> Result<()> {
        let flags = "-c -O2 -fPIC -fno-builtin -fno-omit-frame-pointer -fvisibility=hidden -U_FORTIFY_SOURCE";
        let output = self.run(|it| {
            it.current_dir(folder)
                .args(flags.split(' '))
                .arg("runtime.c")
        })?;
        if !output.status.success() {
            return Err(Error::Toolchain(format!(
                "{} cannot compile a C program. Are the C library's headers installed \
                 (`apt-get install libc6-dev`)?\n{}",
                self.clang.display(),
                printed(&output)
            )));
        }
        Ok(())
    }

    pub fn header(&self) -> PathBuf {
        self.guest.join("twinfuzz.h")
    }

    pub fn runtime(&self) -> PathBuf {
        self.guest.join("runtime.o")
    }
}

/// The functions that the guest's `WRAP`s stand in for.
pub fn wrapped_functions() -> impl Iterator<Item = &'static str> {
    let source = GUEST
        .get_file("wrappers.c")
        .and_then(|it| it.contents_utf8());
    let lines = source.unwrap_or_default().lines();
    lines.filter_map(|line| line.strip_prefix("WRAP(")?.split(", ").nth(1))
}
