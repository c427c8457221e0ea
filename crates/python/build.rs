//! Has cargo embed the guest's files again when one is added, which `include_dir!` alone does not notice.

fn main() {
    println!("cargo::rerun-if-changed=guest");
}
