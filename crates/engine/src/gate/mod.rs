//! Runs the stages of a command for each pair, and gives the verdict.
//!
//! A front end fills in a [`Request`] and calls [`run`], which selects the pairs. Those of one
//! manifest or of two files are the members of a `module`, and go through these `stages` together,
//! as far as the command asks:
//!
//! | stage | module | asks |
//! |---|---|---|
//! | replay | `known_inputs`, `replay` | Do the sides agree on the stored and given inputs? |
//! | search | `crate::search` | Is there any input on which they differ? |
//! | survey | `omissions` | Does upstream do something that the comparison cannot see? |
//! | mutation | `crate::mutation` | Would a broken port have been caught? |
//! | proof | `proving`, `crate::proof` | Can a solver show that no input tells them apart? |
//! | models | `crate::model` | Does a proof assistant accept a proof of that? |
//!
//! Stages only add to each pair's `facts`. The pure function in `verdict` turns those into the
//! [`PairReport`]s. [`Session`] and [`Recording`] are two other ways in, which give no verdict.

mod baseline;
mod diagnosis;
mod difference_file;
mod evidence;
mod facts;
mod gaps;
mod known_inputs;
mod module;
mod omissions;
mod proving;
mod record;
mod replay;
mod report;
mod request;
mod run;
mod runs;
mod session;
mod shards;
mod stages;
mod stale;
mod time_pool;
mod verdict;

pub use crate::mutation::waivers::UsedWaiver;
pub use crate::mutation::{
    Group, GroupKind, Library, Listing, MutantCounts, PORT, Survivor, UPSTREAM,
};
pub use crate::oracle::DiffPath;
pub use crate::pair::Unpaired;
pub use crate::proof::{Bounds, ModelTest, ModelTests, Proof, ProofStatus};
pub use evidence::{Difference, Ending, InputStatus, Replayed, ShownOutcome, describe_failure};
pub use record::{Recorded, Recording};
pub use report::{
    CoveragePoint, DeviationHits, GapEntry, PairReport, Report, Scope, Stored, Verdict,
};
pub use request::{Baselining, Command, InputSource, Request, Shard};
pub use run::{build_context, run};
pub use runs::with_runs_counted;
pub use session::{InputVerdict, SearchEvent, Session};
pub use stale::StaleWaiver;
