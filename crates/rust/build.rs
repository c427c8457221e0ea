//! Hashes this crate's source, so that a cached side is reused only by code that would rewrite it
//! in the same way.

use std::hash::{DefaultHasher, Hasher};

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            hasher.write(&std::fs::read(entry.path())?);
        }
    }
    println!("cargo::rustc-env=SOURCE_HASH={:x}", hasher.finish());
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=guest");
    println!("cargo::rerun-if-changed=models");
    Ok(())
}
