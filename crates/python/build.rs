//! Hands the crate a prebuilt native module to embed, if `scripts/wheel` names one.

use std::path::Path;
use std::{env, fs, io};

const VARIABLE: &str = "TWINFUZZ_NATIVE_MODULE";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let mut module = Vec::new();
    if let Some(path) = env::var_os(VARIABLE) {
        println!("cargo::rerun-if-changed={}", path.display());
        module = fs::read(path)?;
    }
    let folder = env::var_os("OUT_DIR").expect("cargo sets it for every build script");
    fs::write(Path::new(&folder).join("native_module"), module)
}
