//! `twinfuzz init`: has `scaffold` write a pair's files, and says what to run next.

use super::console::{self, Audience};
use super::{exit, output};
use crate::languages::LANGUAGES;
use crate::report::StyledText;
use crate::scaffold::{self, Scaffold};
use clap::ValueHint;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::Result;
use twinfuzz_engine::gate;

#[derive(clap::Args)]
pub struct Flags {
    /// The upstream target (FILE:FUNCTION) or file; or, alone, a pair that needs only its
    /// cargo-fuzz target
    #[arg(value_hint = ValueHint::AnyPath)]
    upstream: String,
    /// The port's target or file
    #[arg(value_hint = ValueHint::AnyPath)]
    port: Option<String>,
    /// The pair's name [default: that of upstream's function or file]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// Write no cargo-fuzz target
    #[arg(long, requires = "port")]
    manifest_only: bool,
    /// The Python interpreter that checks the targets [default: the active or nearest venv, else
    /// python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
}

pub fn run(flags: Flags) -> Result<u8> {
    let words: Vec<_> = [flags.upstream].into_iter().chain(flags.port).collect();
    let (scaffold, root) = console::with_progress(Audience::Person, |control| {
        let context = gate::build_context(&LANGUAGES, flags.python, control)?;
        let scaffold = scaffold::init(
            &words,
            flags.name.as_deref(),
            !flags.manifest_only,
            &context,
        );
        scaffold.map(|scaffold| (scaffold, context.root))
    })??;
    let here = twinfuzz_base::files::current_folder()?;
    output::print(&StyledText::of(&summary(scaffold, &root, &here)))?;
    Ok(exit::SUCCESS)
}

/// What was written and what to run next, with paths that start at `here`.
fn summary(scaffold: Scaffold, root: &Path, here: &Path) -> String {
    let shown = |path: PathBuf| {
        pathdiff::diff_paths(&path, here)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    let mut text = String::new();
    for (done, path) in scaffold.files {
        let _ = writeln!(text, "{done:<8} {}", shown(root.join(path)));
    }
    let next = if scaffold.warnings.is_empty() {
        "Next"
    } else {
        "Put that right, and then"
    };
    for warning in scaffold.warnings {
        let _ = writeln!(text, "\nwarning: {warning}");
    }
    // cargo-fuzz looks for fuzz/ beside the nearest Cargo.toml.
    let nearest = here
        .ancestors()
        .find(|folder| folder.join("Cargo.toml").is_file() && *folder != root.join("fuzz"));
    let folder = if nearest == Some(root) {
        String::new()
    } else {
        format!(" --fuzz-dir {}", shown(root.join("fuzz")))
    };
    let _ = writeln!(text, "\n{next}:\n  twinfuzz check {}", scaffold.name);
    for target in scaffold.targets {
        let _ = writeln!(
            text,
            "  cargo fuzz run -s none{folder} {target} -- -max_total_time=60"
        );
    }
    text
}
