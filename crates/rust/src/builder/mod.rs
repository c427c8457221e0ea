//! Builds a side's library, or finds it in the cache.
//!
//! # The steps
//!
//! [`obtain`] looks for a finished `artifact`. If none is fresh, `pipeline` makes one:
//!
//! 1. It finds the crate that holds the function. If that is a package's, `workspace` and
//!    `features` have cargo resolve its dependencies.
//! 2. `scope` says which files get probes and mutants.
//! 3. `compile_loop` writes those files and the harness into the `mirror`, and compiles them with
//!    `cargo` or as a `single_file`. It withdraws what the compiler refuses, until the build
//!    succeeds. Every side links the `support` crate.
//! 4. `opaque` lists the code that got no probes, and the library is asked for its signatures.
//!
//! For a proof, the same steps compile the user's text without a harness, and leave the `trees` of
//! one crate.
//!
//! # The mirror
//!
//! The rewritten files must be compiled in place of the user's, which are never written to. A copy
//! of the project would not do, as `#[path]`, `include!` and path dependencies may lead anywhere.
//! So the build happens in a mirror of the whole file system, made of symbolic links, in which only
//! the folders on the way to a changed file are real:
//!
//! ```text
//! MIRROR/home/me/app/src/lib.rs      the rewritten text
//! MIRROR/home/me/app/src/data.txt -> /home/me/app/src/data.txt
//! MIRROR/home/me/shared           -> /home/me/shared
//! ```
//!
//! Cargo reads published libraries from its own folder, so `guest/rustc-wrapper.sh` redirects rustc
//! to the mirror for those that are rewritten.
//!
//! # Freshness
//!
//! A stale build could pass a wrong port. So one rule holds: **only content decides whether
//! something is reused, never a file's time.** `fingerprint` hashes content for two caches:
//!
//! | cache | holds | is reused if |
//! |---|---|---|
//! | `artifact` | a finished side | its key and its input fingerprints match |
//! | `target_folder` | what cargo built, by package | the package's fingerprint matches |
//!
//! An artifact's *key* hashes what is known before the build: the request, the toolchain, the
//! side's own file and the settings files above it. Its *input fingerprints* hash what the build
//! turned out to read. A hit runs no cargo at all.
//!
//! After a miss, cargo should still reuse the dependencies that it has built. But cargo goes by
//! times, and those mislead it both ways. The mirror is made anew for each build, so its files
//! would always look changed: they are therefore given one fixed time in the past. With that, they
//! never look changed: so before each compile, `target_folder` names the packages whose content
//! differs from what they were built from, and `cargo clean` removes those.
//!
//! The log says what each cache decided, and because of which input.

mod artifact;
mod bisect;
mod cargo;
mod compile_loop;
mod compiler;
mod config;
mod features;
mod fingerprint;
mod invocation;
mod manifest;
mod mirror;
mod opaque;
mod pipeline;
pub mod pyo3;
mod scope;
mod single_file;
mod subject;
mod support;
mod target_folder;
mod tools;
mod trees;
mod workspace;

use crate::toolchain::Toolchain;
use artifact::Artifact;
use twinfuzz_base::error::Result;
use twinfuzz_side::{BuildContext, BuildRequest};

pub use subject::Subject;
pub use trees::{Product, TreeIndex};

/// Returns a fresh artifact for the request, from the cache if there is one.
pub fn obtain(
    subject: &Subject,
    request: &BuildRequest,
    context: &BuildContext,
) -> Result<Artifact> {
    obtain_product(subject, Product::Side, request, context)
}

/// As [`obtain`], for either kind of product.
pub fn obtain_product(
    subject: &Subject,
    product: Product,
    request: &BuildRequest,
    context: &BuildContext,
) -> Result<Artifact> {
    let start = subject.start();
    let toolchain = Toolchain::of(start.parent().unwrap_or(start), &context.control)?;
    Artifact::obtain(request, product, start, &toolchain, context, |folder| {
        pipeline::build(request, product, subject, &toolchain, context, folder)
    })
}
