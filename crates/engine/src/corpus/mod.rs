//! Inputs in files: a pair's stored corpus in `corpora/`, and the findings in `--out`.
//!
//! Stored inputs are JSON that the user commits, and every run replays them. They are not the
//! search's own corpus, which lives in memory.

mod folder;
mod saving;
mod stored;

pub use folder::Corpus;
pub use saving::{write_inputs, write_whole};
