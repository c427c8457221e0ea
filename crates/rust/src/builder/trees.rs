//! What a build leaves for a proof: the compiler's trees of one crate, and where to find things in
//! them.

use super::scope::{Scope, shown_in};
use super::tools::Tools;
use crate::harness::target::TargetDef;
use crate::source::project::Crate;
use crate::source::tree::Overlay;
use crate::trees::Trees;
use crate::trees::items::OWN;
use crate::trees::sources::Source;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::Result;
use twinfuzz_side::BuildRequest;

/// The most bytes of source whose trees are printed. They take some hundred times as many.
const LARGEST_CRATE: usize = 2 << 20;

/// What a build is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Product {
    Side,
    /// The trees of the crate with this index. The side's own is the first.
    Trees(usize),
}

/// Asks a compiler to print the trees of the crate at `root` into `folder`.
pub struct Dumping {
    pub root: PathBuf,
    pub folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TreeIndex {
    /// For each of the request's plain functions, its file as reports show it, and the byte at
    /// which its body starts.
    pub functions: BTreeMap<String, (String, usize)>,
    /// The index of the crate that each file in scope belongs to.
    pub crates: BTreeMap<String, usize>,
}

impl TreeIndex {
    /// `found` has the definition of each of the request's functions.
    pub(super) fn new(
        request: &BuildRequest,
        found: &[Result<TargetDef<'_>, String>],
        scope: &Scope<'_>,
        root: &Path,
    ) -> Self {
        let mut index = Self::default();
        for (at, krate) in scope.crates_in_scope() {
            for file in krate.files(&request.overlay) {
                index
                    .crates
                    .entry(shown_in(krate, &file.path, root))
                    .or_insert(at);
            }
        }
        for (name, defined) in request.functions.iter().zip(found) {
            // A pair calls `Display` as `to_string`, which has no body of its own.
            if let Ok(TargetDef::Function(function)) = defined
                && !function.implements_display()
            {
                let file = function.located.file;
                let shebang = file.syntax.as_ref().ok().and_then(|it| it.shebang.as_ref());
                let brace = function.body.brace_token.span.open().byte_range();
                let start = brace.start + shebang.map_or(0, String::len);
                let shown = crate::paths::shown(&file.path, root);
                index.functions.insert(name.clone(), (shown, start));
            }
        }
        index
    }
}

pub fn is_small_enough(krate: &Crate, overlay: &Overlay) -> bool {
    let sizes = krate.files(overlay).iter().map(|file| file.text.len());
    sizes.sum::<usize>() <= LARGEST_CRATE
}

/// Reads what the compiler printed for the crate, and stores it in `folder`.
pub fn store(krate: &Crate, overlay: &Overlay, tools: &Tools<'_>, folder: &Path) -> Result<()> {
    let sources = krate.files(overlay).iter().map(|file| {
        let shown = shown_in(krate, &file.path, &tools.context.root);
        Source::new(&tools.mirror.path_of(&file.path), shown, &file.text)
    });
    Trees::from_dumps(tools.output, OWN, sources.collect()).store(folder)
}
