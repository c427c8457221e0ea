//! The stages of a run and its verdict.

mod evidence;
mod facts;
mod gaps;
mod given;
mod known;
mod omissions;
mod outlet;
mod record;
mod report;
mod request;
mod run;
mod session;
mod share;
mod stages;
mod verdict;

pub use crate::mutation::waivers::Waiver;
pub use crate::mutation::{Library, Listing, MutantCounts, Survivor};
pub use crate::oracle::DiffPath;
pub use crate::pair::Unpaired;
pub use evidence::{Difference, Ending, Replayed, Shown, Status};
pub use record::{Recorded, Recording};
pub use report::{DeviationHits, GapEntry, Moment, PairReport, Report, Scope, Stored, Verdict};
pub use request::{Command, Given, Request, Shard};
pub use run::{build_context, run};
pub use session::{Judged, News, Session};
